//! The values of a program, each made once from other values.
//!
//! A pure value belongs to no block until it is scheduled, and two that are made alike are the same node.

use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::{Computation, Mode, SymbolId, Test};
use crate::isa::Space;
use crate::isa::ptx::Type;

/// A node's number is greater than those of its arguments, unless the argument is a [`Op::Merge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

impl Id {
    pub const NONE: Id = Id(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u64),
    /// What a register holds before it is written.
    Undefined,
    /// A special register, and for a vector such as `%tid`, its component.
    Special(&'static str, Option<u8>),
    /// The bytes at this offset from the start of the kernel's parameters.
    Parameter(u32),
    /// The bytes at this offset in a constant bank.
    InBank(u8, u32),
    Address(Base),
    /// The generic address of a 32-bit address in a space.
    ToGeneric(Space),

    /// A value that each edge into this block supplies.
    Merge(u32),
    /// What a caller passes to a routine.
    Input,
    /// The statement with this index. It has no value itself.
    Statement(u32),
    /// One of the results of the statement that is its argument.
    Result(u32),

    /// Two halves side by side, the low one first.
    Pack,
    /// As many of the low bits as the node has.
    Low,
    High,
    /// The low `from` bits, widened.
    Extend {
        from: u32,
        is_signed: bool,
    },
    /// A computation that has one meaning for every type of the node's width.
    Bits(Computation),
    Compute(Computation, Mode),
    /// A conversion to the mode's type, from the second.
    Convert(Mode, Type),
    Compare(Test, Mode),
}

/// Where an address points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Symbol(SymbolId),
    /// The first byte of the kernel's own shared memory.
    Shared,
    /// The lowest byte of the stack.
    Stack,
    /// The variable that starts at this offset in a constant bank, or among the parameters.
    Variable(Space, u32),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub args: SmallVec<[Id; 4]>,
    /// A predicate has 1.
    pub bits: u32,
    /// The SASS instruction that first computed it.
    pub instruction: u32,
    /// The block in which that happened.
    pub home: u32,
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    known: FxHashMap<(Op, [Id; 4], u32), Id>,
    /// What new nodes are noted as coming from.
    pub instruction: u32,
    pub block: u32,
    /// The first node of the machine code's current block.
    pub block_start: u32,
    /// What a value would be better said as, once the code gets as far as computing it.
    pub(super) foreseen: FxHashMap<Id, Id>,
    /// For a 64-bit sum, the 32-bit sum that the machine computed as its low word.
    pub(super) low_words: FxHashMap<Id, Id>,
    /// Each 64-bit merge whose edges have no arguments for it yet, with the two merges that it replaces.
    pub(super) joined_merges: Vec<(Id, [Id; 2])>,
    /// For a merge, one of its values that is no constant.
    pub(super) samples: FxHashMap<Id, Id>,
    /// Whether a generic address of shared memory is its 32-bit address under a fixed high word.
    pub has_aligned_windows: bool,
    /// The bytes of shared memory that the system keeps below a kernel's variables.
    pub reserved_shared: u32,
    /// Whether the code names its shared variables, as it does until it is linked.
    pub names_shared_variables: bool,
    /// Whether generic addresses count from the first shared variable, though the target's variables start elsewhere.
    /// Machine code splits and joins such an address at will, so it is only corrected where it is used.
    pub has_relative_generics: bool,
    /// Where bank 0 has the reciprocals of a cluster's sizes.
    pub cluster_reciprocals: Option<u32>,
    /// Where the variables of each constant bank start, and the parameters, in order. No value spans two.
    pub variable_starts: FxHashMap<Space, Vec<u32>>,
    /// The instructions that are approximate alone, and that a rewriting has made exact.
    pub made_exact: FxHashSet<u32>,
    /// The results of loads that leave their upper bits zero, with the number of the others.
    pub(super) narrow_results: FxHashMap<Id, u32>,
}

/// What follows the name of a special register that is a vector.
pub fn axis_suffix(axis: Option<u8>) -> &'static str {
    axis.map_or("", |axis| [".x", ".y", ".z", ".w"][usize::from(axis)])
}

pub fn mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

pub fn sign_extended(value: u64, bits: u32) -> i64 {
    let spare = 64 - bits.clamp(1, 64);
    (value << spare) as i64 >> spare
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    /// A node that equals no other.
    pub fn fresh(&mut self, op: Op, args: &[Id], bits: u32) -> Id {
        let (instruction, home) = (self.instruction, self.block);
        self.nodes.push(Node { op, args: args.into(), bits, instruction, home });
        Id(self.nodes.len() as u32 - 1)
    }

    /// The node as it is asked for, with no simplification. It has at most four arguments.
    pub fn intern(&mut self, op: Op, args: &[Id], bits: u32) -> Id {
        self.find(op, args, bits).unwrap_or_else(|| {
            let id = self.fresh(op, args, bits);
            self.known.insert((op, padded(args), bits), id);
            id
        })
    }

    pub(super) fn find(&self, op: Op, args: &[Id], bits: u32) -> Option<Id> {
        let id = self.known.get(&(op, padded(args), bits))?;
        Some(*self.foreseen.get(id).unwrap_or(id))
    }

    /// Makes every later node a new one, so that no two routines share any.
    pub(super) fn start_routine(&mut self) {
        self.known = FxHashMap::default();
    }

    /// Where the variable starts that holds an offset.
    pub fn variable_start(&self, space: Space, offset: i64) -> u32 {
        let starts = self.variable_starts.get(&space).map_or(&[][..], Vec::as_slice);
        let count = starts.partition_point(|&start| i64::from(start) <= offset);
        starts.get(count.saturating_sub(1)).copied().unwrap_or(0)
    }

    pub(super) fn node_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id.index()]
    }

    /// Makes an existing node stand for something else.
    pub(super) fn redefine(&mut self, id: Id, op: Op, args: &[Id]) {
        let node = &mut self.nodes[id.index()];
        (node.op, node.args) = (op, args.into());
        self.known.insert((op, padded(args), node.bits), id);
    }

    /// A node's operation and first arguments, in a form that patterns can match.
    pub fn parts(&self, id: Id) -> (Op, [Id; 4]) {
        (self[id].op, padded(&self[id].args))
    }

    pub fn bits(&self, id: Id) -> u32 {
        self[id].bits
    }

    pub fn constant(&mut self, value: u64, bits: u32) -> Id {
        self.intern(Op::Constant(value & mask(bits)), &[], bits)
    }

    pub fn undefined(&mut self, bits: u32) -> Id {
        self.intern(Op::Undefined, &[], bits)
    }

    pub fn number(&self, id: Id) -> Option<u64> {
        if let Op::Constant(value) = self[id].op { Some(value) } else { None }
    }

    pub fn signed_number(&self, id: Id) -> Option<i64> {
        Some(sign_extended(self.number(id)?, self.bits(id)))
    }

    pub fn is_undefined(&self, id: Id) -> bool {
        self[id].op == Op::Undefined
    }

    /// A predicate without its negation, and the value for which the whole is true.
    pub fn polarity(&self, predicate: Id) -> (Id, bool) {
        match self.parts(predicate) {
            (Op::Bits(Computation::Not), [inner, ..]) => (inner, false),
            _ => (predicate, true),
        }
    }

    /// The comparison that a predicate is, with any negation folded into its test.
    pub fn comparison(&self, predicate: Id) -> Option<(Test, Mode, [Id; 2])> {
        let (inner, holds) = self.polarity(predicate);
        let (Op::Compare(test, mode), [first, second, ..]) = self.parts(inner) else { return None };
        Some((if holds { test } else { opposite(test, mode) }, mode, [first, second]))
    }

    /// Splits off the constant that a value ends by adding.
    pub fn split_offset(&self, id: Id) -> (Id, i64) {
        match self.parts(id) {
            (Op::Bits(Computation::Add), [base, offset, ..])
                if let Some(offset) = self.signed_number(offset) =>
            {
                (base, offset)
            }
            _ => (id, 0),
        }
    }
}

fn padded(args: &[Id]) -> [Id; 4] {
    std::array::from_fn(|position| args.get(position).copied().unwrap_or(Id::NONE))
}

/// The test that holds exactly when this one does not.
pub fn opposite(test: Test, mode: Mode) -> Test {
    use Test::*;
    const OF_INTEGERS: [(Test, Test); 3] =
        [(Equal, NotEqual), (Less, GreaterOrEqual), (Greater, LessOrEqual)];
    const OF_FLOATS: [(Test, Test); 7] = [
        (Equal, NotEqualOrUnordered),
        (NotEqual, EqualOrUnordered),
        (Less, GreaterOrEqualOrUnordered),
        (LessOrEqual, GreaterOrUnordered),
        (Greater, LessOrEqualOrUnordered),
        (GreaterOrEqual, LessOrUnordered),
        (Ordered, Unordered),
    ];
    let pairs = OF_INTEGERS.iter().filter(|_| mode.ty.is_integer_or_bits()).chain(&OF_FLOATS);
    let mut both_ways = pairs.flat_map(|&(one, other)| [(one, other), (other, one)]);
    both_ways.find(|pair| pair.0 == test).expect("every test has an opposite").1
}

/// The test that gives the same result with its sources exchanged.
pub fn mirrored(test: Test) -> Test {
    use Test::*;
    match test {
        Less => Greater,
        Greater => Less,
        LessOrEqual => GreaterOrEqual,
        GreaterOrEqual => LessOrEqual,
        LessOrUnordered => GreaterOrUnordered,
        GreaterOrUnordered => LessOrUnordered,
        LessOrEqualOrUnordered => GreaterOrEqualOrUnordered,
        GreaterOrEqualOrUnordered => LessOrEqualOrUnordered,
        same => same,
    }
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}
