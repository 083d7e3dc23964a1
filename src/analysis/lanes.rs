//! Lane values: what a formula comes to in each lane of one warp, once the block's shape is given.
//!
//! Each lane has an exact part and an unknown part with its alignment. Lanes whose unknown parts
//! are the same, as they mostly are, lie at exact distances from each other.

use std::array;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::formulas::{
    Binary, Cause, Formula, Formulas, GivenValues, Kind, NodeId, Partial, Role, Scope, Special,
};
use crate::ir::{Function, Operator};
use crate::isa::{WARP_SIZE, Word};
use crate::model::launch::Shape;

pub const LANES: usize = WARP_SIZE as usize;
/// `cudaMalloc` aligns to this, and a pointer among a kernel's parameters is taken to come from it.
pub const POINTER_ALIGNMENT: u32 = 256;

pub type Lanes = [Partial; LANES];

/// Which block and which iterations are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The first block, in the first iteration of every loop.
    First,
    /// The same, except that so many iterations of one loop have ended.
    Later(Scope, u32),
    Any,
}

/// Sets of lanes, with a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Members {
    pub certain: u32,
    /// It includes the certain ones.
    pub possible: u32,
}

#[derive(Clone)]
enum Evaluated {
    Same(Partial),
    Each(Rc<Lanes>),
}

/// A function, with what is known of its launch.
#[derive(Clone, Copy)]
pub struct Launched<'a> {
    pub function: &'a Function,
    pub formulas: &'a Formulas,
    pub block: Shape,
    pub given: &'a GivenValues,
}

pub struct Warp<'a> {
    launched: Launched<'a>,
    pub number: u32,
    pub moment: Moment,
    evaluated: FxHashMap<NodeId, Evaluated>,
}

/// The lanes in a set.
pub fn lanes_in(set: u32) -> impl Iterator<Item = usize> + Clone {
    (0..LANES).filter(move |lane| set >> lane & 1 == 1)
}

impl Evaluated {
    #[inline]
    fn lane(&self, lane: usize) -> Partial {
        match self {
            Evaluated::Same(value) => *value,
            Evaluated::Each(lanes) => lanes[lane],
        }
    }

    fn from_fn(value: impl FnMut(usize) -> Partial) -> Evaluated {
        let lanes: Lanes = array::from_fn(value);
        match lanes.iter().all(|lane| *lane == lanes[0]) {
            true => Evaluated::Same(lanes[0]),
            false => Evaluated::Each(Rc::new(lanes)),
        }
    }
}

impl<'a> Launched<'a> {
    pub fn warp_count(self) -> u32 {
        self.block.warp_count()
    }

    pub fn warp(self, number: u32, moment: Moment) -> Warp<'a> {
        Warp { launched: self, number, moment, evaluated: FxHashMap::default() }
    }
}

impl Warp<'_> {
    /// A lane's `tid`.
    pub fn thread_index(&self, lane: usize) -> [u32; 3] {
        self.launched.block.thread_index(self.thread(lane))
    }

    fn thread(&self, lane: usize) -> u32 {
        self.number * WARP_SIZE + lane as u32
    }

    pub fn values(&mut self, formula: Formula) -> Lanes {
        let node = self.evaluate(formula.node);
        array::from_fn(|lane| formula.apply(node.lane(lane)))
    }

    /// The lanes in which a condition holds. The last warp of a block may lack some.
    pub fn members(&mut self, condition: Formula) -> Members {
        let (values, threads) = (self.values(condition), self.launched.block.threads());
        let lanes = (0..LANES).filter(|&lane| self.thread(lane) < threads);
        lanes.fold(Members { certain: 0, possible: 0 }, |all, lane| Members {
            certain: all.certain
                | u32::from(values[lane].exact().is_some_and(|it| it != 0)) << lane,
            possible: all.possible | u32::from(values[lane].exact() != Some(0)) << lane,
        })
    }

    /// Whether a condition holds in one lane at most, as `tid.x == n` and the result of `elect` do.
    pub fn picks_one_lane(&mut self, condition: Formula) -> bool {
        let Launched { function, formulas, .. } = self.launched;
        let (mut pending, mut seen) = (vec![condition], FxHashSet::default());
        while let Some(own) = pending.pop() {
            let does_pick = match formulas.store().bare(own).filter(|_| seen.insert(own.node)) {
                Some((Kind::Binary(Binary::And), parts)) => {
                    pending.extend(parts);
                    false
                }
                Some((Kind::Binary(Binary::Equal), &[left, right])) => {
                    let (left, right) = (self.values(left), self.values(right));
                    let mut gaps: Lanes = array::from_fn(|lane| left[lane].minus(right[lane]));
                    gaps.sort_unstable_by_key(|gap| gap.known);
                    gaps.windows(2).all(|it| it[0].fingerprint == it[1].fingerprint && it[0].known != it[1].known)
                }
                Some((Kind::Unknown(unknown), _)) if unknown.cause == Cause::Instruction => {
                    function.operations_of(unknown.instruction as usize).iter().any(|operation| {
                        matches!(&operation.operator, Operator::Generic(it) if it.opcode.name.starts_with("elect"))
                    })
                }
                _ => false,
            };
            if does_pick {
                return true;
            }
        }
        false
    }

    fn evaluate(&mut self, id: NodeId) -> Evaluated {
        if let Some(known) = self.evaluated.get(&id) {
            return known.clone();
        }
        let node = &self.launched.formulas.store()[id];
        let value = match node.kind {
            Kind::Thread => Evaluated::from_fn(|lane| Partial::exactly(self.thread(lane))),
            Kind::Special(special) if node.varies => {
                Evaluated::from_fn(|lane| Partial::exactly(self.own_index(special, lane)))
            }
            _ if node.inputs.is_empty() => Evaluated::Same(self.leaf(id)),
            kind => {
                let inputs: SmallVec<[_; 4]> =
                    node.inputs.iter().map(|&input| (input, self.evaluate(input.node))).collect();
                let at = |lane| combine(kind, node.summary.open, &inputs, lane);
                match inputs.iter().all(|input| matches!(input.1, Evaluated::Same(_))) {
                    true => Evaluated::Same(at(0)),
                    false => Evaluated::from_fn(at),
                }
            }
        };
        self.evaluated.insert(id, value.clone());
        value
    }

    fn own_index(&self, special: Special, lane: usize) -> u32 {
        match special.role {
            Role::ThreadIndex => self.thread_index(lane)[usize::from(special.axis.unwrap_or(0))],
            _ => lane as u32,
        }
    }

    fn leaf(&self, id: NodeId) -> Partial {
        let node = &self.launched.formulas.store()[id];
        let aligned = |bytes: u64| Partial::unknown(id, (bytes.max(1) as u32).wrapping_neg());
        match (node.kind, self.moment) {
            (Kind::Warp, _) => Partial::exactly(self.number),
            (Kind::Special(special), moment) => match special.role {
                Role::BlockSize => {
                    Partial::exactly(self.launched.block.0[usize::from(special.axis.unwrap_or(0))])
                }
                Role::BlockIndex | Role::BlockRank if moment != Moment::Any => Partial::exactly(0),
                _ => node.summary,
            },
            (Kind::Counter(own), Moment::Later(scope, count)) if own == scope => {
                Partial::exactly(count)
            }
            (Kind::Counter(_), Moment::First | Moment::Later(..)) => Partial::exactly(0),
            (Kind::Parameter { .. }, _)
                if let Some(&value) = self.launched.given.words.get(&id) =>
            {
                Partial::exactly(value)
            }
            (Kind::Parameter { .. }, _) if self.launched.formulas.is_pointer(id) => {
                aligned(POINTER_ALIGNMENT.into())
            }
            (Kind::Address(symbol, Word::Low), _) => {
                aligned(1 << self.launched.function[symbol].alignment.trailing_zeros().min(24))
            }
            _ => node.summary,
        }
    }

    /// Why the unknown parts of a formula differ among `lanes`. It is the one thing that is not
    /// followed, or else the unknown numbers, such as a pitch, that the lanes use differently.
    pub fn dividers(&mut self, mut formula: Formula, lanes: u32) -> Vec<NodeId> {
        let store = self.launched.formulas.store();
        loop {
            let node = &store[formula];
            let cause =
                if let Kind::Unknown(unknown) = node.kind { Some(unknown.cause) } else { None };
            let divided = node.inputs.iter().copied().find(|&input| {
                let values = self.values(input);
                let mut fingerprints = lanes_in(lanes).map(|lane| values[lane].fingerprint);
                fingerprints.next().is_some_and(|first| fingerprints.any(|other| other != first))
            });
            match (cause, divided) {
                (Some(Cause::Memory | Cause::Iterations), _) | (Some(_), None) => {
                    return vec![formula.node];
                }
                (_, Some(input)) => formula = input,
                (None, None) => return self.unknowns_in([formula]),
            }
        }
    }

    /// The parameters, loads and other unknowns that keep formulas from being exact.
    pub fn unknowns_in(&mut self, formulas: impl IntoIterator<Item = Formula>) -> Vec<NodeId> {
        let (store, mut pending) = (self.launched.formulas.store(), Vec::from_iter(formulas));
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(formula) = pending.pop() {
            if !seen.insert(formula.node) || self.is_exact(formula) {
                continue;
            }
            let node = &store[formula];
            let is_computed = match node.kind {
                Kind::Unknown(unknown) => unknown.cause == Cause::Instruction,
                kind => !matches!(kind, Kind::Constant { .. }),
            };
            match is_computed && node.inputs.iter().any(|&input| !self.is_exact(input)) {
                true => pending.extend(&node.inputs),
                false => found.push(formula.node),
            }
        }
        found.sort_unstable();
        found
    }

    fn is_exact(&mut self, formula: Formula) -> bool {
        self.values(formula).iter().all(|lane| lane.exact().is_some())
    }
}

/// One lane's value of a node that has inputs.
#[inline]
fn combine(kind: Kind, open: u32, inputs: &[(Formula, Evaluated)], lane: usize) -> Partial {
    let of_lane = |position: usize, lane| inputs[position].0.apply(inputs[position].1.lane(lane));
    let input = |position| of_lane(position, lane);
    let all = (0..inputs.len()).map(input);
    match kind {
        Kind::Sum => all.fold(Partial::exactly(0), Partial::plus),
        Kind::Unary(operator) => input(0).unary(operator),
        Kind::Binary(operator) => input(0).binary(operator, input(1)),
        Kind::Select => input(0).select(input(1), input(2)),
        Kind::Shuffle if let Some(source) = input(1).exact() => of_lane(0, source as usize % LANES),
        Kind::Shuffle if matches!(inputs[0].1, Evaluated::Same(_)) => input(0),
        Kind::Shuffle => {
            let sources: Lanes = array::from_fn(|lane| of_lane(0, lane));
            Partial::unknown((sources, input(1)), open)
        }
        Kind::Unknown(unknown)
            if unknown.cause == Cause::Carried && input(0).exact() == Some(0) =>
        {
            input(1)
        }
        _ => all.fold(Partial::unknown(kind, open), |so_far, input| {
            Partial::unknown((so_far.fingerprint, input), open)
        }),
    }
}
