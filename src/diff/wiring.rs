//! Which instruction's result each operand reads. That is all that the numbers of registers mean.
//!
//! The IR's own data flow treats a call by the calling convention. A comparison must not miss any
//! way that a value takes, so here a call leads into its callee, and a return to every caller.

use ptxls_syntax::sass::OperandKind;
use smallvec::SmallVec;

use super::bits::Bits;
use super::shape::{Spelling, digest};
use crate::ir::flow::{Accesses, Graph, GraphBuilder, RegisterId, Ssa, ValueId};
use crate::ir::{Fidelity, File, Function, Operator, Register, Transfer};
use crate::isa::InstructionKind as Kind;
use crate::model::Instructions;
use crate::model::sass::Listing;

pub struct Wiring {
    /// Its steps are instructions, and so are those of `ssa`.
    pub graph: Graph,
    pub ssa: Ssa,
    /// For each instruction, a digest of its shape, of how many registers each operand stands
    /// for, and of the names that cannot change.
    pub forms: Vec<u64>,
    /// Whether code that the listing does not show may use any register, so that none can be renamed.
    pub has_fixed_names: bool,
    /// Whether the registers hold something when the function starts.
    pub has_inputs: bool,
    /// For each instruction, how many of its reads do not come from its encoding alone.
    shown_reads: Vec<u32>,
    writes: Vec<Source>,
    block_of_merge: Vec<u32>,
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// It is an instruction's result at this position. If it is partial, the old value may survive.
    Write {
        instruction: usize,
        position: usize,
        is_partial: bool,
    },
    Entry(RegisterId),
    Merge {
        merge: usize,
        block: usize,
    },
}

impl Wiring {
    pub fn new(
        listing: &Listing,
        function: &Function,
        spellings: &[Spelling],
        bits: &[Bits],
    ) -> Option<Wiring> {
        let count = spellings.len();
        let (graph, leaves) = whole_graph(function, spellings);
        let is_unknown = |index: usize| {
            let kind = Instructions::Sass(listing).kind(index);
            matches!(function.fidelity(index), Fidelity::Untranslated(_))
                && matches!(kind, Kind::Tensor | Kind::Async | Kind::Texture | Kind::Other)
                && !function.mentions(index).is_empty()
        };
        let has_fixed_names = leaves || !function.is_kernel || (0..count).any(is_unknown);
        let (mut accesses, mut writes) = (Accesses::for_steps(count), Vec::new());
        let (mut forms, mut shown_reads) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for (instruction, spelling) in spellings.iter().enumerate() {
            add_accesses(listing, function, instruction, &mut accesses);
            let pair = bits[instruction].descriptor.into_iter().flat_map(|it| [it, it + 1]);
            let hidden = pair.filter_map(|it| Register::new(File::Uniform, it.into()).id());
            let hidden_count = hidden.clone().count();
            hidden.for_each(|id| accesses.read(id));
            accesses.end_step();
            shown_reads.push((accesses.reads(instruction).len() - hidden_count) as u32);
            writes.extend(accesses.writes(instruction).iter().enumerate().map(
                |(position, write)| Source::Write {
                    instruction,
                    position,
                    is_partial: write.is_partial,
                },
            ));
            let can_run = graph.is_reachable(graph.block_of(instruction));
            let names = fixed_names(listing, function, instruction, has_fixed_names || !can_run);
            forms.push(digest((spelling.shape, names, (!can_run).then_some(instruction))));
        }
        let ssa = Ssa::new(graph.refined(|step| step), accesses, |_| true)?;
        let blocks = 0..graph.block_count();
        let block_of_merge =
            blocks.flat_map(|block| ssa.merges_of(block).map(move |_| block as u32)).collect();
        let has_inputs = has_fixed_names || listing.is_tesla();
        Some(Wiring {
            graph,
            ssa,
            forms,
            has_fixed_names,
            has_inputs,
            shown_reads,
            writes,
            block_of_merge,
        })
    }

    pub fn source(&self, value: ValueId) -> Source {
        let value = value as usize;
        match (self.writes.get(value), value.checked_sub(self.ssa.merge_value(0))) {
            (Some(&write), _) => write,
            (None, Some(merge)) => {
                Source::Merge { merge, block: self.block_of_merge[merge] as usize }
            }
            (None, None) => Source::Entry((value - self.writes.len()) as RegisterId),
        }
    }

    /// The values that an instruction reads, in the order of its operands.
    pub fn inputs(&self, instruction: usize) -> impl Iterator<Item = ValueId> {
        let count = self.shown_reads[instruction] as usize;
        self.ssa.reads_of(instruction).take(count).map(|(_, _, value)| value)
    }

    /// The values of the descriptor that only its encoding names.
    pub fn descriptor(&self, instruction: usize) -> impl Iterator<Item = ValueId> {
        let count = self.shown_reads[instruction] as usize;
        self.ssa.reads_of(instruction).skip(count).map(|(_, _, value)| value)
    }

    /// For each of its inputs, the instruction that wrote it, if only one can have.
    pub fn producers(&self, instruction: usize) -> impl Iterator<Item = Option<usize>> {
        self.inputs(instruction).map(|value| self.producer(value))
    }

    /// The instruction that wrote what this one reads from a register, if only one can have.
    pub fn producer_of(&self, instruction: usize, register: Register) -> Option<usize> {
        let id = register.id()?;
        self.producer(self.ssa.reads_of(instruction).find(|read| read.1 == id)?.2)
    }

    fn producer(&self, value: ValueId) -> Option<usize> {
        match self.source(value) {
            Source::Write { instruction, .. } => Some(instruction),
            _ => None,
        }
    }

    pub fn has_blocks_of(&self, other: &Wiring) -> bool {
        let (own, other) = (&self.graph, &other.graph);
        own.block_count() == other.block_count()
            && (0..own.block_count()).all(|block| {
                own.steps(block) == other.steps(block)
                    && own.successors(block).eq(other.successors(block))
            })
    }
}

/// Also says whether control can go to code that the listing does not show.
fn whole_graph(function: &Function, spellings: &[Spelling]) -> (Graph, bool) {
    let count = spellings.len();
    let mut graph = GraphBuilder::new(count);
    let (mut stops, mut leaving) = (vec![false; count], Vec::new());
    let (mut calls, mut returns, mut blind_jumps) = (Vec::new(), Vec::new(), Vec::new());
    for operation in function.operations() {
        let from = operation.instruction as usize;
        let Some(transfer) = operation.operator.transfer().filter(|_| from < count) else {
            continue;
        };
        let labels: SmallVec<[usize; 2]> = function.labels(operation).collect();
        labels.iter().for_each(|&target| graph.jump(from, target.min(count)));
        let is_indirect =
            matches!(operation.operator, Operator::BranchIndirect | Operator::Opaque { .. });
        match transfer {
            Transfer::Jump if labels.is_empty() && is_indirect => blind_jumps.push(from),
            Transfer::Jump | Transfer::Call if labels.is_empty() => leaving.push(from),
            Transfer::Call => calls.push(from),
            Transfer::Return => returns.push(from),
            Transfer::Jump | Transfer::Exit => {}
        }
        let comes_back = matches!(operation.operator, Operator::Trap) || transfer == Transfer::Call;
        stops[from] |= !operation.is_conditional() && !comes_back;
    }
    // Only the first leads to every target, and the others lead to it, which keeps the edges few.
    let mut lead = |sources: &[usize], targets: &mut dyn Iterator<Item = usize>| {
        let Some((&first, others)) = sources.split_first() else { return };
        others.iter().for_each(|&other| graph.jump(other, first));
        targets.for_each(|target| graph.jump(first, target));
    };
    lead(&returns, &mut calls.iter().map(|call| call + 1));
    lead(&blind_jumps, &mut (1..count).filter(|&index| stops[index - 1]));
    // Nothing may move past a transfer of control, or past a place that an instruction names.
    let named = spellings.iter().filter_map(|spelling| spelling.target?.checked_sub(1));
    let transfers = function.operations().iter().filter(|it| it.operator.transfer().is_some());
    for last in named.chain(transfers.map(|it| it.instruction as usize)).filter(|&it| it < count) {
        if stops[last] { graph.stop(last) } else { graph.jump(last, last + 1) }
    }
    leaving.extend(count.checked_sub(1).filter(|&last| !stops[last] && !function.is_tesla()));
    let graph = graph.finish();
    let leaves = leaving.iter().any(|&from| graph.is_reachable(graph.block_of(from)));
    (graph, leaves || !returns.is_empty() && returns_to_outside(function))
}

/// Without an ELF, only a return that no call leads to tells a device function from a kernel.
fn returns_to_outside(function: &Function) -> bool {
    let graph = function.graph();
    let (mut is_seen, mut pending) = (vec![false; graph.block_count()], vec![0]);
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut is_seen[block], true) {
            continue;
        }
        let mut operations = graph.steps(block).flat_map(|step| function.operations_of(step));
        if operations.any(|it| it.operator.transfer() == Some(Transfer::Return)) {
            return !function.is_tesla();
        }
        pending.extend(graph.successors(block));
    }
    false
}

/// The registers that the operands name come first, and then those that only the rule knows, such as the carry.
fn add_accesses(
    listing: &Listing,
    function: &Function,
    instruction: usize,
    accesses: &mut Accesses,
) {
    let mentions = function.mentions(instruction);
    let named = |is_written| {
        mentions.iter().filter(move |it| it.is_written == is_written).flat_map(|it| it.ids())
    };
    let mut reads: SmallVec<[RegisterId; 16]> = named(false).collect();
    let mut writes: SmallVec<[RegisterId; 8]> = named(true).collect();
    let guard = listing.instructions[instruction].syntax.guard;
    let predicate = guard.and_then(|guard| Register::of(guard.register?));
    let (mut written, mut surely_written) =
        (SmallVec::<[RegisterId; 8]>::new(), SmallVec::<[RegisterId; 8]>::new());
    for operation in function.operations_of(instruction) {
        let id = |register: Register| register.id().filter(|_| !register.is_temporary());
        function.visit_reads(operation, |register| {
            reads.extend(id(register).filter(|id| !reads.contains(id) && !written.contains(id)));
        });
        let is_sure = operation.guard.is_none_or(|own| Some(own.register) == predicate);
        function.visit_writes(operation, |register, is_whole| {
            written.extend(id(register));
            surely_written.extend(id(register).filter(|_| is_whole && is_sure));
            writes.extend(id(register).filter(|id| !writes.contains(id)));
        });
    }
    reads.into_iter().for_each(|id| accesses.read(id));
    let is_guarded = listing.instructions[instruction].is_conditional();
    let is_whole = |id: &RegisterId| surely_written.contains(id) || !written.contains(id);
    writes.iter().for_each(|id| accesses.write(*id, is_guarded || !is_whole(id)));
    if let Some((guard, id)) = guard.zip(predicate.and_then(Register::id))
        && writes.iter().all(is_whole)
        && predicate.is_some_and(|it| it.file.holds_predicates())
        && !listing.is_tesla()
    {
        accesses.guard(id, guard.is_negated);
    }
}

/// For each register in the text, how many it stands for. Its number counts too if `are_all_fixed`,
/// or if data flow does not follow it.
fn fixed_names(
    listing: &Listing,
    function: &Function,
    instruction: usize,
    are_all_fixed: bool,
) -> u64 {
    let (syntax, mentions) =
        (&listing.instructions[instruction].syntax, function.mentions(instruction));
    let in_operands = syntax.operands.iter().flat_map(|operand| {
        let registers = match &operand.kind {
            OperandKind::Memory { descriptor, address, .. } => {
                [*descriptor, address.base, address.uniform]
            }
            OperandKind::Constant { address, .. } => [None, address.base, address.uniform],
            _ => [operand.register(), None, None],
        };
        registers.into_iter().flatten().map(|register| (register, operand.range))
    });
    let in_guard = syntax.guard.and_then(|guard| Some((guard.register?, guard.range)));
    in_guard.into_iter().chain(in_operands).fold(0, |all: u64, (named, range)| {
        let register = Register::of(named).filter(|it| it.id().is_some());
        let mention = mentions
            .iter()
            .find(|it| it.range == range && it.first == register && register.is_some());
        let number =
            named.index.filter(|_| are_all_fixed || mention.is_none()).map_or(0, |it| it + 1);
        let role = mention.map_or(0, |it| u64::from(it.count) << 1 | u64::from(it.is_written));
        (all.rotate_left(23) ^ (role << 9 | u64::from(number))).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}
