//! Follows a function once from top to bottom, and gives each value and each path its formula.

use rustc_hash::FxHashMap;

use super::formula::{Formula, Scope, Store};
use super::nest::Nest;
use super::recurrence::Substitution;
use super::wide::Wide;
use crate::ir::flow::{Dominators, Graph, Ssa, ValueId};
use crate::ir::{Function, Operator, Structure};
use crate::isa::Space;
use crate::model::poll_cancellation;

/// A merge of more paths than this is not followed, and neither is a condition that spans more blocks.
pub(super) const MOST_PATHS: usize = 32;

/// What following a function finds. Values, reads and steps are numbered as its [`Ssa`] numbers them.
pub(super) struct Trace {
    pub store: Store,
    pub values: Vec<Option<Wide>>,
    /// What each write under a guard gives when it takes effect.
    pub effective: FxHashMap<ValueId, Wide>,
    pub addresses: Vec<Address>,
    /// For each loop, the condition under which a thread that starts an iteration starts another.
    pub repeats: FxHashMap<Scope, Formula>,
}

/// What each read sees.
pub(super) type Reads = Vec<Option<Wide>>;

/// What an operand that leads to memory holds.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub step: usize,
    pub position: usize,
    pub value: Wide,
    /// The condition under which a thread accesses it.
    pub condition: Formula,
}

/// The conditions of one block.
#[derive(Clone, Copy)]
pub(super) struct Passage {
    /// A thread comes here, given that it came to the nearest dominator.
    pub from_dominator: Formula,
    /// A thread comes here at all.
    pub reached: Formula,
    /// A thread that comes here does not end here.
    pub survives: Formula,
    /// The condition under which its last step jumps, and the block that it jumps to.
    pub jump: Option<(Formula, usize)>,
}

/// A loop whose blocks are being followed.
pub(super) struct OpenLoop {
    pub scope: Scope,
    /// Where its blocks start in the order, and where its addresses start.
    pub first_block: usize,
    pub first_address: usize,
    /// Each merge of its header, with its placeholders and its first value.
    pub carried: Vec<(usize, Wide, Wide)>,
}

pub(super) struct Tracer<'a> {
    pub trace: Trace,
    pub reads: Reads,
    pub function: &'a Function,
    pub ssa: &'a Ssa,
    pub graph: &'a Graph,
    pub dominators: &'a Dominators,
    pub post_dominators: &'a Dominators,
    pub nest: &'a Nest,
    pub follows_frame: bool,
    pub passages: Vec<Option<Passage>>,
    /// From the outermost inwards.
    pub open: Vec<OpenLoop>,
    /// The last value of each closed loop's counter, and what its formulas become after it.
    pub closed: FxHashMap<Scope, (Formula, Option<Substitution>)>,
}

pub(super) fn trace(
    function: &Function,
    structure: &Structure,
    ssa: &Ssa,
) -> Option<(Trace, Reads)> {
    let graph = &structure.graph;
    let nest = Nest::new(graph, structure.loops.as_ref()?)?;
    let mut tracer = Tracer {
        trace: Trace {
            store: Store::default(),
            values: vec![None; ssa.value_count()],
            effective: FxHashMap::default(),
            addresses: Vec::new(),
            repeats: FxHashMap::default(),
        },
        reads: vec![None; ssa.read_count()],
        function,
        ssa,
        graph,
        dominators: structure.dominators.as_ref()?,
        post_dominators: structure.post_dominators.as_ref()?,
        nest: &nest,
        follows_frame: !has_indexed_frame(function),
        passages: vec![None; graph.block_count()],
        open: Vec::new(),
        closed: FxHashMap::default(),
    };
    for (position, &block) in nest.order.iter().enumerate() {
        poll_cancellation();
        tracer.enter(position, block);
        tracer.follow_block(block);
    }
    tracer.close_loops(0, nest.order.len());
    tracer.trace.store.finish();
    Some((tracer.trace, tracer.reads))
}

/// Whether the frame can be written otherwise than at a constant offset.
fn has_indexed_frame(function: &Function) -> bool {
    function.operations().iter().any(|operation| match operation.operator {
        Operator::Store(access) => {
            access.space() == Space::Local && function.frame_slots(operation).is_none()
        }
        Operator::ToGeneric(window, _) => window.space == Space::Local,
        _ => false,
    })
}
