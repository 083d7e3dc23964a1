//! Runs machine code on symbols: each register holds the node that says what its value is.
//!
//! A guarded computation becomes a choice between the new value and the old. Guarded statements
//! become a block of their own, a **region**, which goes on for as long as the guard stays the same.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::carries::Carries;
use super::code::{Action, Block, Edge, Effect, End, Instruction, Program, Slot, Statement};
use super::forms::mnemonic_of;
use super::graph::{Graph, Id, Op};
use super::outline::Outlines;
use crate::ir::Computation::{And, Select};
use crate::ir::{Condition, File, Function, Guard, Operator, Register};
use crate::isa::Target;
use crate::model::memory::Layout;
use crate::model::sass::Listing;

pub(super) struct Machine<'a> {
    pub listing: &'a Listing,
    pub layout: &'a Layout<'a>,
    pub function: &'a Function,
    pub outlines: &'a Outlines,
    /// The functions that the module defines.
    pub defined: &'a FxHashSet<SmolStr>,
    /// The target that is to run the program.
    pub target: Target,
    /// Whether two blocks share their tensor cores.
    pub pairs_blocks: bool,
    /// Whether a kernel may reach its shared variables without naming them.
    pub needs_reservation: bool,
    pub program: Program,
    pub carries: Carries,
    /// The routine that is being run.
    pub routine: usize,
    /// In a callee, the words of the kernel's parameters that it was passed.
    pub parameter_words: FxHashMap<u32, Id>,
    /// Whether every lane of the warp that has not exited is known to run this code.
    pub is_converged: bool,
    /// The instructions among which a lane may read what another wrote, after no more than a `NOP`.
    pub exchange_through_memory: Range<usize>,
    /// The last access to shared memory since a barrier: whether it wrote, and its address.
    pub last_shared: Option<(bool, (Id, i64))>,
    /// A predicate that is true wherever the current operation has an effect.
    pub assumed: Option<Id>,
    values: Vec<Id>,
    /// The instruction that last wrote each register.
    writers: Vec<Option<u32>>,
    region: Option<Region>,
    /// What registers held before the guarded code that is being run first wrote them.
    saved: Option<Vec<(usize, Id)>>,
    /// For a merge that ends a region: the guard, and its value where that is true and where it is false.
    either_way: FxHashMap<Id, (Id, [Id; 2])>,
}

struct Region {
    guard: Id,
    /// The block that tests the guard.
    head: usize,
    first_node: usize,
    saved: Vec<(usize, Id)>,
}

pub(super) fn width_of(id: usize) -> u32 {
    let is_in = |file: File| file.ids().contains(&(id as u32));
    match () {
        () if id >= File::Uniform.ids().start as usize => 32,
        () if is_in(File::WideTemporary) => 64,
        () if File::DECLARED.into_iter().any(|file| file.holds_predicates() && is_in(file)) => 1,
        () => 32,
    }
}

impl<'a> Machine<'a> {
    pub fn new(
        listing: &'a Listing,
        layout: &'a Layout<'a>,
        function: &'a Function,
        outlines: &'a Outlines,
        defined: &'a FxHashSet<SmolStr>,
    ) -> Machine<'a> {
        let count = Register::FIRST_FREE_ID as usize;
        let traces = vec![Default::default(); function.instruction_count()];
        Machine {
            listing,
            layout,
            function,
            outlines,
            defined,
            target: listing.target,
            pairs_blocks: false,
            needs_reservation: false,
            program: Program { traces, ..Program::default() },
            carries: Carries::default(),
            routine: 0,
            parameter_words: FxHashMap::default(),
            is_converged: false,
            exchange_through_memory: 0..0,
            last_shared: None,
            assumed: None,
            values: vec![Id::NONE; count],
            writers: vec![None; count],
            region: None,
            saved: None,
            either_way: FxHashMap::default(),
        }
    }

    pub fn graph(&mut self) -> &mut Graph {
        &mut self.program.graph
    }

    pub fn block(&self) -> usize {
        self.program.blocks.len() - 1
    }

    pub fn start_block(&mut self) -> usize {
        self.program.blocks.push(Block { is_reachable: true, ..Block::default() });
        self.program.graph.block = self.block() as u32;
        self.block()
    }

    pub fn forget_registers(&mut self) {
        self.values.fill(Id::NONE);
        self.writers.fill(None);
    }

    pub fn forget_temporaries(&mut self) {
        let ids = File::Temporary.ids().start..File::PredicateTemporary.ids().end;
        self.values[ids.start as usize..ids.end as usize].fill(Id::NONE);
    }

    /// Notes that the code cannot work without something that the current instruction needs.
    pub fn fault(&mut self, reason: impl Into<SmolStr>) {
        self.program.faults.push((self.program.graph.instruction, reason.into()));
    }

    /// What a register holds in every lane.
    pub fn held(&mut self, id: usize) -> Id {
        match self.values[id] {
            Id::NONE => self.graph().undefined(width_of(id)),
            value => value,
        }
    }

    /// What a register holds in the lanes where the current operation has an effect.
    pub fn get(&mut self, id: usize) -> Id {
        if let Some(writer) = self.writers[id].filter(|&it| it != self.program.graph.instruction) {
            self.program.traces[writer as usize]
                .reader
                .get_or_insert(self.program.graph.instruction);
        }
        let (value, Some(assumed)) = (self.held(id), self.assumed) else { return self.held(id) };
        let graph = &self.program.graph;
        let facts = match graph.parts(assumed) {
            (Op::Bits(And), [first, second, ..]) => [assumed, first, second],
            _ => [assumed; 3],
        }
        .map(|fact| graph.polarity(fact));
        self.given(value, &facts)
    }

    /// What a value is where each of these conditions has its truth.
    fn given(&self, mut value: Id, facts: &[(Id, bool)]) -> Id {
        let graph = &self.program.graph;
        loop {
            let (condition, arms) = match (graph.parts(value), self.either_way.get(&value)) {
                (_, Some(&known)) => known,
                ((Op::Bits(Select), [first, second, condition, _]), _) => {
                    (condition, [first, second])
                }
                _ => return value,
            };
            let (condition, holds) = graph.polarity(condition);
            let Some(fact) = facts.iter().find(|fact| fact.0 == condition) else { return value };
            value = arms[usize::from(fact.1 != holds)];
        }
    }

    /// Gives a register a value that no instruction wrote.
    pub fn preset(&mut self, id: usize, value: Id) {
        self.values[id] = value;
    }

    pub fn set(&mut self, id: usize, value: Id) {
        let is_temporary =
            (File::Temporary.ids().start..File::Uniform.ids().start).contains(&(id as u32));
        if self.saved.as_ref().is_some_and(|saved| saved.iter().all(|it| it.0 != id)) {
            let old = self.held(id);
            self.saved.iter_mut().for_each(|saved| saved.push((id, old)));
        }
        self.values[id] = value;
        if !is_temporary {
            let graph = &self.program.graph;
            let whole = if matches!(graph[value].op, Op::Low | Op::High) {
                graph[value].args[0]
            } else {
                value
            };
            self.writers[id] = Some(graph.instruction);
            self.program.traces[graph.instruction as usize].node.get_or_insert(whole);
        }
    }

    pub fn read_register(&mut self, register: Register) -> Id {
        match register.id() {
            Some(id) => self.get(id as usize),
            None => {
                self.fault("no chip has this register");
                self.graph().undefined(if register.file.holds_predicates() { 1 } else { 32 })
            }
        }
    }

    pub fn write_register(&mut self, register: Register, value: Id, is_signed: bool) {
        let Some(id) = register.id() else { return self.fault("no chip has this register") };
        let value = self.graph().resize(value, width_of(id as usize), is_signed);
        self.set(id as usize, value);
    }

    pub fn predicate_of(&mut self, guard: Guard) -> Id {
        let predicate = self.read_register(guard.register);
        if guard.condition == Condition::False { self.graph().not(predicate) } else { predicate }
    }

    /// Adds a PTX instruction that stands for none of the machine's, and gives its results.
    pub fn add_instruction(
        &mut self,
        operator: Operator,
        operands: Vec<Slot>,
        effect: Effect,
        args: &[Id],
        widths: &[u32],
    ) -> SmallVec<[Id; 2]> {
        let instruction = Instruction { mnemonic: mnemonic_of(&operator), operator, operands };
        self.add_statement(Action::Instruction(instruction), effect, args, widths)
    }

    /// Adds a statement, and gives its results, which have these widths.
    pub fn add_statement(
        &mut self,
        action: Action,
        effect: Effect,
        args: &[Id],
        widths: &[u32],
    ) -> SmallVec<[Id; 2]> {
        let index = self.program.statements.len() as u32;
        let graph = &mut self.program.graph;
        let node = graph.fresh(Op::Statement(index), args, 0);
        let results: SmallVec<[Id; 2]> = (0..)
            .zip(widths)
            .map(|(at, &bits)| graph.fresh(Op::Result(at), &[node], bits))
            .collect();
        self.program.statements.push(Statement { action, effect, results: results.clone() });
        self.program.traces[graph.instruction as usize].node = Some(node);
        let block = self.block();
        self.program.blocks[block].statements.push(node);
        results
    }

    /// Runs code that only computes, in the lanes where `guard` is true.
    pub fn choosing(&mut self, guard: Id, run: impl FnOnce(&mut Self)) {
        let outer = (self.assumed.replace(guard), self.saved.replace(Vec::new()));
        run(self);
        self.assumed = outer.0;
        for (id, old) in std::mem::replace(&mut self.saved, outer.1).unwrap_or_default() {
            let new = std::mem::replace(&mut self.values[id], old);
            let chosen = self.graph().select(guard, new, old);
            self.set(id, chosen);
        }
    }

    /// Runs any code in the lanes where `guard` is true, and leaves its region open.
    pub fn in_region(&mut self, guard: Id, run: impl FnOnce(&mut Self)) {
        if !self.is_region_of(guard) {
            self.close_region();
            let (head, first_node) = (self.block(), self.program.graph.len());
            let body = self.start_block();
            self.program.blocks[body].is_predicated = true;
            self.region = Some(Region { guard, head, first_node, saved: Vec::new() });
        }
        self.saved = self.region.as_mut().map(|region| std::mem::take(&mut region.saved));
        self.assumed = Some(guard);
        run(self);
        self.assumed = None;
        if let (Some(region), Some(saved)) = (&mut self.region, self.saved.take()) {
            region.saved = saved;
        }
    }

    pub fn is_region_of(&self, guard: Id) -> bool {
        self.region.as_ref().is_some_and(|region| region.guard == guard)
    }

    /// Whether the open region has written a register, whose value outside it is not known yet.
    pub fn is_pending(&self, register: Register) -> bool {
        let mut saved = self.region.iter().flat_map(|region| &region.saved);
        !register.is_temporary() && saved.any(|it| Some(it.0 as u32) == register.id())
    }

    pub fn close_region(&mut self) {
        let Some(Region { guard, head, first_node, saved }) = self.region.take() else { return };
        let (body, join) = (self.block(), self.start_block());
        let (condition, holds) = self.program.graph.polarity(guard);
        // Without this, a run of regions under one guard would chain their merges, and each read walk them all.
        let outside: Vec<Id> =
            saved.iter().map(|&(_, old)| self.given(old, &[(condition, !holds)])).collect();
        let graph = &mut self.program.graph;
        let mut is_inner = Vec::with_capacity(graph.len() - first_node);
        let depends = |is_inner: &[bool], id: Id| {
            id.index().checked_sub(first_node).and_then(|at| is_inner.get(at)).is_some_and(|&it| it)
        };
        for node in (first_node..graph.len()).map(|index| &graph[Id(index as u32)]) {
            is_inner.push(
                matches!(node.op, Op::Statement(_))
                    || node.args.iter().any(|&arg| depends(&is_inner, arg)),
            );
        }
        let (mut merges, mut taken, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for ((id, old), outside) in saved.into_iter().zip(outside) {
            let (new, bits) = (self.values[id], graph.bits(old));
            if new == Id::NONE {
                continue;
            }
            if !depends(&is_inner, new) {
                self.values[id] = graph.select(guard, new, old);
                continue;
            }
            // Code under the same guard gets a merge of its own, which does not keep the old value alive.
            let [whole, alone] = [old, graph.undefined(bits)].map(|otherwise| {
                taken.push(new);
                skipped.push(otherwise);
                *merges.push_mut(graph.fresh(Op::Merge(join as u32), &[], bits))
            });
            self.either_way.insert(whole, (guard, [alone, outside]));
            self.values[id] = if graph.is_undefined(old) { alone } else { whole };
        }
        let mut edges =
            vec![Edge { target: body, args: Vec::new() }, Edge { target: join, args: skipped }];
        edges.rotate_left(usize::from(!holds));
        let blocks = &mut self.program.blocks;
        (blocks[head].end, blocks[head].edges) = (End::Branch(condition), edges);
        (blocks[body].end, blocks[body].edges) =
            (End::Jump, vec![Edge { target: join, args: taken }]);
        blocks[join].merges = merges;
    }
}
