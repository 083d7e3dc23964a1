//! Formulas, and the store that holds each of their parts once.

use std::hash::BuildHasher;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::partial::{Binary, Partial, Unary};
use super::special::Special;
use crate::analysis::pointers::WINDOW_BITS;
use crate::ir::SymbolId;
use crate::isa::{Space, Word};

/// Anything deeper is not followed, so that the walks over a formula may recurse.
const DEEPEST: u8 = 120;
/// A search through a formula gives up after this many nodes.
pub(super) const LONGEST_SEARCH: usize = 200;

/// `factor * node + offset`, modulo 2³². Scaling and adding a constant thus make no new node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula {
    pub node: NodeId,
    pub factor: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

pub type Inputs = SmallVec<[Formula; 2]>;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub inputs: Inputs,
    /// What holds in every thread of every launch.
    pub summary: Partial,
    /// The innermost loop whose iterations change it.
    pub scope: Scope,
    /// Whether the threads of a block may disagree about it.
    pub varies: bool,
    depth: u8,
}

/// A loop. The default stands for the code outside every loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope {
    /// It is 1 for an outermost loop.
    pub depth: u8,
    /// The first instruction of its header.
    pub start: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Zero,
    Special(Special),
    /// A thread's number in its block. What is not followed has it as an input, and so differs in each lane.
    Thread,
    /// A warp's number in its block.
    Warp,
    /// Up to four bytes of a kernel's parameter.
    Parameter {
        symbol: SymbolId,
        offset: u32,
        bytes: u8,
    },
    Address(SymbolId, Word),
    /// The generic address at which a space starts.
    Window(Space, Word),
    /// How many iterations of a loop have ended.
    Counter(Scope),
    /// The bytes of a constant bank at the input's address.
    Constant {
        space: Space,
        bytes: u8,
    },
    /// Its inputs have no offsets, are in order, and are no sums themselves unless they are long.
    Sum,
    Unary(Unary),
    Binary(Binary),
    /// The second input if the first is 1, and else the third.
    Select,
    /// The first input, as the lane that the second names holds it.
    Shuffle,
    /// Some function of the inputs, which are thus the only way in which lanes can differ about it.
    Unknown(Unknown),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unknown {
    pub cause: Cause,
    pub instruction: u32,
    /// The bits that may be set.
    pub open: u32,
    /// It tells apart the unknowns of one instruction.
    serial: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// It was loaded. If the address is known, that is the first input.
    Memory,
    /// An instruction whose arithmetic is not followed made it.
    Instruction,
    /// It is in a register when the function starts.
    Entry,
    /// A loop changes it in a way that has no formula. The inputs start with the loop's counter
    /// and the first iteration's value.
    Carried,
    /// It is a loop's counter in the last iteration, as seen after the loop.
    Iterations,
    /// The control flow or the formula is too involved.
    Involved,
}

pub struct Store {
    nodes: Vec<Node>,
    /// It finds a node by its kind and inputs, without a second copy of those.
    known: HashTable<NodeId>,
    unknowns: u32,
    /// The instruction that is being followed, for the unknowns that it makes.
    pub(super) instruction: u32,
}

pub const ZERO: Formula = Formula::constant(0);
pub const ONE: Formula = Formula::constant(1);

impl Formula {
    pub const fn constant(offset: u32) -> Formula {
        Formula { node: NodeId(0), factor: 0, offset }
    }

    pub fn of(node: NodeId) -> Formula {
        Formula { node, factor: 1, offset: 0 }
    }

    pub fn exact(self) -> Option<u32> {
        (self.factor == 0).then_some(self.offset)
    }

    pub fn plus(self, constant: u32) -> Formula {
        Formula { offset: self.offset.wrapping_add(constant), ..self }
    }

    pub fn scaled(self, by: u32) -> Formula {
        let offset = self.offset.wrapping_mul(by);
        match self.factor.wrapping_mul(by) {
            0 => Formula::constant(offset),
            factor => Formula { node: self.node, factor, offset },
        }
    }

    pub fn negated(self) -> Formula {
        self.scaled(u32::MAX)
    }

    /// Every bit flipped.
    pub fn inverted(self) -> Formula {
        self.negated().plus(u32::MAX)
    }

    pub fn without_offset(self) -> Formula {
        Formula { offset: 0, ..self }
    }

    /// Its value, given its node's.
    #[inline]
    pub fn apply(self, node: Partial) -> Partial {
        let scaled = if self.factor == 1 { node } else { node.scaled(self.factor) };
        Partial { known: scaled.known.wrapping_add(self.offset), ..scaled }
    }
}

impl Default for Store {
    fn default() -> Store {
        let zero = Node {
            kind: Kind::Zero,
            inputs: Inputs::new(),
            summary: Partial::exactly(0),
            scope: Scope::default(),
            varies: false,
            depth: 0,
        };
        Store { nodes: vec![zero], known: HashTable::new(), unknowns: 0, instruction: 0 }
    }
}

impl Store {
    pub fn summary(&self, formula: Formula) -> Partial {
        formula.apply(self[formula].summary)
    }

    pub fn possible_bits(&self, formula: Formula) -> u32 {
        self.summary(formula).possible_bits()
    }

    /// The node that a formula is, if it neither scales it nor adds to it.
    pub fn bare(&self, formula: Formula) -> Option<(Kind, &[Formula])> {
        (formula == Formula::of(formula.node))
            .then(|| (self[formula].kind, &self[formula].inputs[..]))
    }

    /// What a formula adds up, besides its offset.
    pub fn terms(&self, formula: Formula) -> impl Iterator<Item = Formula> {
        let is_sum = self[formula].kind == Kind::Sum;
        let parts = if is_sum { &self[formula].inputs[..] } else { &[] };
        let parts = parts.iter().map(move |part| part.scaled(formula.factor));
        parts.chain((!is_sum).then(|| formula.without_offset())).filter(|term| term.factor != 0)
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        (0..).map(NodeId).zip(&self.nodes)
    }

    /// The loops whose counters some formulas use, from the outermost inwards. The search is bounded.
    pub fn counters(&self, formulas: impl IntoIterator<Item = Formula>) -> Vec<Scope> {
        let (mut pending, mut found) = (Vec::from_iter(formulas), Vec::new());
        for _ in 0..LONGEST_SEARCH {
            let Some(node) = pending.pop().map(|formula| &self[formula]) else { break };
            match node.kind {
                Kind::Counter(scope) => found.push(scope),
                Kind::Unknown(unknown) if unknown.cause == Cause::Memory => {
                    pending.push(node.inputs[0])
                }
                Kind::Unknown(_) => {}
                _ => pending.extend(node.inputs.iter().filter(|&&it| self[it].scope.depth > 0)),
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Whether any formula has `tid.y`.
    pub fn reads_second_index(&self) -> bool {
        self.nodes.iter().any(|node| node.kind == Kind::Special(Special::thread_index(1)))
    }

    pub(super) fn leaf(&mut self, kind: Kind) -> Formula {
        self.make(kind, [])
    }

    /// The counter of the default scope is zero.
    pub(super) fn counter(&mut self, scope: Scope) -> Formula {
        if scope.depth == 0 { ZERO } else { self.leaf(Kind::Counter(scope)) }
    }

    pub(super) fn unknown(
        &mut self,
        cause: Cause,
        open: u32,
        inputs: impl IntoIterator<Item = Formula>,
    ) -> Formula {
        self.unknowns += 1;
        let (instruction, serial) = (self.instruction, self.unknowns);
        self.make(Kind::Unknown(Unknown { cause, instruction, open, serial }), inputs)
    }

    /// An unknown that may differ in each lane, and in each iteration of `scope`.
    pub(super) fn anything(&mut self, cause: Cause, open: u32, scope: Scope) -> Formula {
        let inputs = [self.leaf(Kind::Thread), self.counter(scope)];
        self.unknown(cause, open, inputs)
    }

    /// Finds or adds a node as it is given. One whose value is certain becomes a constant.
    pub(super) fn make(
        &mut self,
        kind: Kind,
        inputs: impl IntoIterator<Item = Formula>,
    ) -> Formula {
        let inputs: Inputs = inputs.into_iter().collect();
        let hash = hash_of(kind, &inputs);
        let is_same = |&node: &NodeId| self[node].kind == kind && self[node].inputs == inputs;
        if let Some(&node) = self.known.find(hash, is_same) {
            return Formula::of(node);
        }
        let id = NodeId(self.nodes.len() as u32);
        let summary = self.summarize(id, kind, &inputs);
        if let Some(value) = summary.exact() {
            return Formula::constant(value);
        }
        let scope = match kind {
            Kind::Counter(scope) => scope,
            _ => inputs.iter().map(|&input| self[input].scope).max().unwrap_or_default(),
        };
        let depth = inputs.iter().map(|&input| self[input].depth + 1).max().unwrap_or(0);
        if depth > DEEPEST {
            return self.anything(Cause::Involved, summary.possible_bits(), scope);
        }
        let varies = match kind {
            Kind::Thread | Kind::Warp => true,
            // While its loop is followed, nothing is known yet of what it depends on.
            Kind::Unknown(Unknown { cause: Cause::Carried, .. }) => true,
            Kind::Special(special) => special.varies(),
            _ => inputs.iter().any(|&input| self[input].varies),
        };
        self.nodes.push(Node { kind, inputs, summary, scope, varies, depth });
        self.known.insert_unique(hash, id, |&NodeId(other)| {
            let other = &self.nodes[other as usize];
            hash_of(other.kind, &other.inputs)
        });
        Formula::of(id)
    }

    fn summarize(&self, id: NodeId, kind: Kind, inputs: &[Formula]) -> Partial {
        let input = |position: usize| self.summary(inputs[position]);
        let open = match kind {
            Kind::Zero => 0,
            Kind::Sum => {
                return (0..inputs.len()).map(input).fold(Partial::exactly(0), Partial::plus);
            }
            Kind::Unary(operator) => return input(0).unary(operator),
            Kind::Binary(operator) => return input(0).binary(operator, input(1)),
            Kind::Select => input(1).possible_bits() | input(2).possible_bits(),
            Kind::Shuffle => input(0).possible_bits(),
            Kind::Special(special) => special.possible_bits(),
            Kind::Parameter { bytes, .. } | Kind::Constant { bytes, .. } => {
                u32::MAX >> (32 - 8 * u32::from(bytes))
            }
            Kind::Window(_, Word::Low) => u32::MAX << WINDOW_BITS,
            Kind::Unknown(unknown) => unknown.open,
            Kind::Thread | Kind::Warp | Kind::Address(..) | Kind::Window(..) | Kind::Counter(_) => {
                u32::MAX
            }
        };
        Partial::unknown(id, open)
    }

    /// Drops what only the making of formulas needs.
    pub(super) fn finish(&mut self) {
        self.known = HashTable::new();
        self.nodes.shrink_to_fit();
    }
}

fn hash_of(kind: Kind, inputs: &[Formula]) -> u64 {
    FxBuildHasher.hash_one((kind, inputs))
}

impl Index<NodeId> for Store {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0 as usize]
    }
}

impl Index<Formula> for Store {
    type Output = Node;

    fn index(&self, formula: Formula) -> &Node {
        &self[formula.node]
    }
}
