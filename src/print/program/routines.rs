//! Runs each routine from its first stretch to its last, and merges the registers where ways meet.

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::calls::keys_for;
use super::code::{Action, Edge, End, Routine, Slot};
use super::convention;
use super::graph::{Base, Id, Op};
use super::machine::{Machine, width_of};
use super::outline::{Stretch, convergence_test};
use crate::ir::Computation::{Add, ShiftLeft};
use crate::ir::{Operand, Operation, Operator, Transfer, Value};
use crate::isa::Space;
use crate::isa::ptx::Type;
use crate::model::poll_cancellation;

/// What is known of the start of a stretch.
#[derive(Clone, Default)]
struct Entrance {
    /// The edges that lead to it, each as a block and a position there, with the live registers' values.
    arrivals: Vec<(usize, usize, Vec<Id>)>,
    /// Its block and the registers that it merges, once it has been run.
    started: Option<(usize, Vec<usize>)>,
}

impl Machine<'_> {
    pub fn run_routine(&mut self, index: usize) {
        let outline = &self.outlines.routines[index];
        self.routine = index;
        self.graph().start_routine();
        self.forget_registers();
        let first_block = self.start_block();
        let inputs = self.take_inputs(index);
        if index == 0 && self.needs_reservation {
            self.reserve_shared_memory();
        }
        let mut entrances = vec![Entrance::default(); outline.stretches.len()];
        for (position, stretch) in outline.stretches.iter().enumerate() {
            poll_cancellation();
            let only_follows = position > 0
                && outline.stretches[position - 1].successors == [position]
                && entrances[position].arrivals.len() == 1
                && stretch.carried.is_none();
            if position > 0 {
                self.enter(stretch, &mut entrances[position]);
            }
            self.is_converged = (self.is_converged && only_follows)
                || (stretch.is_run_by_all && index == 0 && self.function.is_kernel);
            stretch.instructions.clone().for_each(|instruction| self.run_instruction(instruction));
            self.close_region();
            self.leave(stretch, &mut entrances);
        }
        self.supply_joined_merges(first_block);
        let is_exported = index == 0;
        self.program.routines.push(Routine {
            name: self.routine_name(outline.entry),
            blocks: first_block..self.program.blocks.len(),
            inputs,
            result_count: if is_exported {
                self.returned().len()
            } else {
                outline.written.ids().count()
            },
            is_used: is_exported,
            is_exported,
        });
    }

    fn routine_name(&self, entry: usize) -> SmolStr {
        let callees = &self.listing.callees;
        match callees.binary_search_by_key(&entry, |callee| callee.first_instruction) {
            Ok(position) => callees[position].name().into(),
            Err(_) => format_smolstr!(
                "function_{:x}",
                self.listing.instructions.get(entry).map_or(0, |it| it.address)
            ),
        }
    }

    fn take_inputs(&mut self, index: usize) -> Vec<Id> {
        let outline = &self.outlines.routines[index];
        let registers: Vec<usize> = match index {
            0 if self.function.is_kernel => Vec::new(),
            0 => {
                convention::argument_registers().filter_map(|it| Some(it.id()? as usize)).collect()
            }
            _ => outline.touched.ids().collect(),
        };
        let words = outline.parameter_words.iter().copied().filter(|_| index > 0);
        let count = registers.len() + words.clone().count();
        let inputs: Vec<Id> = (0..count).map(|_| self.graph().fresh(Op::Input, &[], 32)).collect();
        self.parameter_words = words.zip(inputs[registers.len()..].iter().copied()).collect();
        for (id, &input) in registers.into_iter().zip(&inputs) {
            let value = self.word_for(id, input);
            self.preset(id, value);
        }
        inputs
    }

    /// The registers that the current routine gives back.
    fn returned(&self) -> Vec<usize> {
        match self.routine {
            0 if self.function.is_kernel => Vec::new(),
            0 => convention::result_registers().filter_map(|it| Some(it.id()? as usize)).collect(),
            index => self.outlines.routines[index].written.ids().collect(),
        }
    }

    fn enter(&mut self, stretch: &Stretch, entrance: &mut Entrance) {
        let (block, arrivals) = (self.start_block(), std::mem::take(&mut entrance.arrivals));
        self.program.graph.block_start = self.program.graph.len() as u32;
        let mut merged = Vec::new();
        for (position, id) in stretch.live_in.ids().enumerate() {
            let values = || arrivals.iter().map(|arrival| arrival.2[position]);
            let first = arrivals[0].2[position];
            let known = match stretch.carried.is_some_and(|carried| carried.has(id)) {
                true => None,
                false if values().all(|value| value == first) => Some(first),
                false => self.helped_operation(&values().collect::<Vec<_>>()),
            };
            let value = known.unwrap_or_else(|| {
                let merge = self.graph().fresh(Op::Merge(block as u32), &[], width_of(id));
                for ((from, edge, _), value) in arrivals.iter().zip(values()) {
                    self.program.blocks[*from].edges[*edge].args.push(value);
                }
                merged.push(id);
                let graph = self.graph();
                let sample = values().find(|&value| graph.number(value).is_none());
                graph.samples.extend(sample.map(|value| (merge, value)));
                *self.program.blocks[block].merges.push_mut(merge)
            });
            self.preset(id, value);
        }
        arrivals
            .iter()
            .for_each(|&(from, edge, _)| self.program.blocks[from].edges[edge].target = block);
        entrance.started = Some((block, merged));
    }

    /// The one operation that two ways compute, the first quickly and the second by calling a helper.
    fn helped_operation(&mut self, values: &[Id]) -> Option<Id> {
        let &[first, second] = values else { return None };
        [(first, second), (second, first)].into_iter().find_map(|(quick, slow)| {
            let call = self.program.source_of(slow)?;
            let Action::Call(callee) = self.program.statement(call)?.action else { return None };
            let helper = self.routine_name(self.outlines.routines[callee].entry);
            self.graph().instruction = self.program.graph[quick].instruction;
            self.graph().rounded_operation(quick, &helper)
        })
    }

    /// Adds an edge from the current block to a stretch.
    fn lead_to(&mut self, next: usize, entrances: &mut [Entrance]) {
        let (block, live_in) =
            (self.block(), self.outlines.routines[self.routine].stretches[next].live_in);
        let edge = match &entrances[next].started {
            Some((target, merged)) => {
                Edge { target: *target, args: merged.iter().map(|&id| self.held(id)).collect() }
            }
            None => {
                let values = live_in.ids().map(|id| self.held(id)).collect();
                entrances[next].arrivals.push((
                    block,
                    self.program.blocks[block].edges.len(),
                    values,
                ));
                Edge { target: usize::MAX, args: Vec::new() }
            }
        };
        self.program.blocks[block].edges.push(edge);
    }

    fn end_block(&mut self, end: End, by: Option<u32>) {
        let block = self.block();
        (self.program.blocks[block].end, self.program.blocks[block].ended_by) = (end, by);
    }

    fn leave(&mut self, stretch: &Stretch, entrances: &mut [Entrance]) {
        let function = self.function;
        let last =
            stretch.instructions.clone().last().and_then(|it| function.operations_of(it).last());
        let jump = last.filter(|last| match last.operator {
            Operator::Opaque { transfer, may_go_on } => {
                transfer.is_some_and(|it| it != Transfer::Call) && !may_go_on
            }
            ref operator => operator.transfer().is_some_and(|it| it != Transfer::Call),
        });
        let jump = jump.filter(|it| {
            convergence_test(self.listing, function, it.instruction as usize).is_none()
        });
        let (Some(jump), by) = (jump, last.map(|it| it.instruction)) else {
            stretch.successors.iter().for_each(|&next| self.lead_to(next, entrances));
            let end = if stretch.successors.is_empty() { self.returning() } else { End::Jump };
            return self.end_block(end, None);
        };
        let Some(guard) = jump.guard else {
            return self.take_jump(jump, &stretch.successors, entrances);
        };
        let (&next, targets) = stretch.successors.split_last().expect("a guarded jump may run on");
        let (guard, head) = (self.predicate_of(guard), self.block());
        let (condition, holds) = self.graph().polarity(guard);
        self.end_block(End::Branch(condition), by);
        let is_direct = matches!(jump.operator, Operator::Branch) && targets.len() == 1;
        for is_taken in [holds, !holds] {
            match is_taken {
                true if !is_direct => self.program.blocks[head]
                    .edges
                    .push(Edge { target: head + 1, args: Vec::new() }),
                _ => self.lead_to(if is_taken { targets[0] } else { next }, entrances),
            }
        }
        if !is_direct {
            let inner = self.start_block();
            self.program.blocks[inner].is_predicated = true;
            self.take_jump(jump, targets, entrances);
        }
    }

    fn returning(&mut self) -> End {
        match self.routine == 0 && self.function.is_kernel {
            true => End::Exit,
            false => {
                End::Return(self.returned().into_iter().map(|id| self.word_from(id)).collect())
            }
        }
    }

    fn take_jump(&mut self, jump: &Operation, targets: &[usize], entrances: &mut [Entrance]) {
        let end = match (&jump.operator, self.function.operands(jump)) {
            (Operator::Branch, _) if !targets.is_empty() => End::Jump,
            (&Operator::Switch(test), [selector, keys, _]) => {
                let selector = self.read_operand(selector, Type::U32);
                let keys: Vec<Vec<u32>> = keys.values().map(|key| keys_for(key, test)).collect();
                self.table_switch(selector, &keys).unwrap_or(End::Switch(selector, keys))
            }
            (Operator::Return, _) => self.returning(),
            (Operator::Exit, _) => End::Exit,
            (Operator::Branch, &[Operand::Value(Value::Symbol(place, _))]) => {
                self.fault(format_smolstr!(
                    "it jumps to `{}`, which the listing does not show",
                    self.function[place].name
                ));
                End::Trap
            }
            (Operator::BranchIndirect, _) => {
                self.fault("without the ELF the targets of this jump are unknown");
                End::Trap
            }
            _ => End::Trap,
        };
        targets.iter().for_each(|&target| self.lead_to(target, entrances));
        self.end_block(end, Some(jump.instruction));
    }

    /// A switch on the index of a jump table, in place of one on the address that is loaded from it.
    fn table_switch(&mut self, selector: Id, keys: &[Vec<u32>]) -> Option<End> {
        let (load, bank) =
            (self.program.source_of(selector)?, self.listing.generation.literal_bank());
        let &Slot::Address { offset, space: Space::Const, .. } =
            self.program.instruction(load)?.operands.last()?
        else {
            return None;
        };
        let graph = &mut self.program.graph;
        let (Op::Bits(Add), [first, second, ..]) = graph.parts(graph[load].args[0]) else {
            return None;
        };
        let (start, distance) = [(first, second), (second, first)].into_iter().find_map(
            |(table, distance)| match graph[table].op {
                Op::Address(Base::Variable(Space::Bank(own), start)) if own == bank => {
                    Some((start, distance))
                }
                _ => None,
            },
        )?;
        let (section, mut indexes) = (self.layout.bank(bank)?, vec![Vec::new(); keys.len()]);
        let positions: FxHashMap<u32, usize> = keys
            .iter()
            .enumerate()
            .flat_map(|(at, own)| own.iter().map(move |&key| (key, at)))
            .collect();
        let table = u64::try_from(i64::from(start) + offset).ok()?;
        let entries = (0..).map_while(|index: u32| {
            positions.get(&(section.read(table + 4 * u64::from(index), 4)? as u32))
        });
        (0..).zip(entries).for_each(|(index, &position)| indexes[position].push(index));
        indexes.iter().all(|own| !own.is_empty()).then_some(())?;
        let index = match graph.parts(distance) {
            // An index that is out of the table leads nowhere, so its top bits need not be dropped.
            (Op::Bits(ShiftLeft), [index, count, ..]) if graph.number(count) == Some(2) => index,
            _ => graph.shift_right_by(distance, 2, false),
        };
        Some(End::Switch(index, indexes))
    }

    /// Gives each 64-bit merge that took the place of two others its values. That may join more.
    fn supply_joined_merges(&mut self, first_block: usize) {
        let (blocks, graph) = (&mut self.program.blocks, &mut self.program.graph);
        let mut incoming = vec![Vec::new(); blocks.len() - first_block];
        for (from, block) in blocks.iter().enumerate().skip(first_block) {
            (0..).zip(&block.edges).for_each(|(at, edge): (usize, _)| {
                incoming[edge.target - first_block].push((from, at))
            });
        }
        while let Some((whole, halves)) = graph.joined_merges.pop() {
            let Op::Merge(block) = graph[whole].op else { continue };
            let merges = &mut blocks[block as usize].merges;
            let [low, high] = halves.map(|half| {
                merges.iter().position(|&it| it == half).expect("a merge is in its block")
            });
            merges.push(whole);
            for &(from, at) in &incoming[block as usize - first_block] {
                let args = &mut blocks[from].edges[at].args;
                (graph.block, graph.instruction) = (from as u32, graph[args[high]].instruction);
                args.push(graph.pack(args[low], args[high]));
            }
        }
    }
}
