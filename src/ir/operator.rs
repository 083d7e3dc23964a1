//! What an operation does. Each operator has the meaning, and the order of operands, of its PTX instruction.

use std::sync::Arc;

use super::access::{Access, Update, Window};
use super::mode::Mode;
use super::words::words;
use crate::isa::ptx::{Mnemonic, Type};

#[derive(Clone, Debug)]
pub enum Operator {
    /// A function of the sources alone, all in one mode.
    Compute(Computation, Mode),
    /// A conversion to the mode's type, from the second.
    Convert(Mode, Type),
    /// A comparison that sets a predicate. With a logic, it is combined with a last predicate.
    Compare(Test, Option<Logic>, Mode),
    /// The same for a result of the mode's type, which is all ones or 1.0 for true.
    CompareToNumber(Test, Option<Logic>, Mode, Type),

    Load(Access),
    Store(Access),
    Atomic(Update, Access),
    /// An atomic update that gives no result.
    Reduce(Update, Access),
    ToGeneric(Window, Type),
    FromGeneric(Window, Type),
    IsIn(Window),
    /// The address of the same place in the shared memory of another block of the cluster.
    MapToBlock(Window, Type),

    ActiveLanes,
    Shuffle(Shuffle, Members),
    Vote(Vote, Members),
    WarpBarrier,
    Barrier(Barrier),

    /// A jump to a label.
    Branch,
    /// A jump to an address in a register, for which no targets are known.
    BranchIndirect,
    /// The operands are a selector, a vector of keys and a vector of labels. It jumps to the first
    /// label whose key the selector passes the test against, or else to the last.
    Switch(Test),
    /// A call of machine code, which shares the caller's registers.
    Call,
    /// A call of the label that a [`Operator::Switch`] with these operands would pick.
    CallSwitch(Test),
    Return,
    Exit,
    Trap,
    /// It names the label where lanes that diverge after it meet again.
    Meet,
    Nothing,

    /// Any other instruction of PTX, such as a tensor or an asynchronous one. The PTX tables say
    /// which operands it reads and writes.
    Generic(Arc<Mnemonic>),
    /// An instruction that is not understood. Only its reads and writes are known, and where it may lead.
    Opaque {
        transfer: Option<Transfer>,
        may_go_on: bool,
    },
}

words! {
    Computation {
        Move = "mov",
        /// The first source if a last predicate is true, and else the second.
        Select = "selp",
        Negate = "neg",
        Absolute = "abs",
        Add = "add",
        /// Tesla's addition of the carry in a register of flags.
        AddCarry = "addp",
        Subtract = "sub",
        /// The distance between two sources, plus a third.
        AddDistance = "sad",
        Divide = "div",
        Remainder = "rem",
        Minimum = "min",
        Maximum = "max",

        MultiplyLow = "mul.lo",
        MultiplyHigh = "mul.hi",
        MultiplyWide = "mul.wide",
        MultiplyAddLow = "mad.lo",
        MultiplyAddHigh = "mad.hi",
        MultiplyAddWide = "mad.wide",
        MultiplyAddCarryLow = "madp.lo",
        MultiplyAddCarryWide = "madp.wide",
        Multiply24Low = "mul24.lo",
        Multiply24High = "mul24.hi",
        MultiplyAdd24Low = "mad24.lo",
        MultiplyAdd24High = "mad24.hi",

        MultiplyFloats = "mul",
        MultiplyAddFloats = "mad",
        FusedMultiplyAdd = "fma",
        Reciprocal = "rcp",
        Root = "sqrt",
        ReciprocalRoot = "rsqrt",
        Exponential = "ex2",
        Logarithm = "lg2",
        Sine = "sin",
        Cosine = "cos",
        HyperbolicTangent = "tanh",

        Not = "not",
        And = "and",
        Or = "or",
        Xor = "xor",
        AndNot = "andn",
        OrNot = "orn",
        ShiftLeft = "shl",
        ShiftRight = "shr",
        FunnelLeft = "shf.l",
        FunnelRight = "shf.r",
        ExtractField = "bfe",
        InsertField = "bfi",
        MakeMask = "bmsk",
        ExtendField = "szext",
        CountOnes = "popc",
        CountLeadingZeros = "clz",
        FindHighestBit = "bfind",
        ReverseBits = "brev",
        PermuteBytes = "prmt",
    }
}

words! {
    /// A test that ends in `Unordered` is also true if a source is a NaN.
    Test {
        Equal = "eq",
        NotEqual = "ne",
        Less = "lt",
        LessOrEqual = "le",
        Greater = "gt",
        GreaterOrEqual = "ge",
        EqualOrUnordered = "equ",
        NotEqualOrUnordered = "neu",
        LessOrUnordered = "ltu",
        LessOrEqualOrUnordered = "leu",
        GreaterOrUnordered = "gtu",
        GreaterOrEqualOrUnordered = "geu",
        Ordered = "num",
        Unordered = "nan",
    }
}

words! {
    Logic {
        And = "and",
        Or = "or",
        Xor = "xor",
    }
}

words! {
    /// How a shuffle finds the lane that it reads.
    Shuffle {
        Index = "idx",
        Up = "up",
        Down = "down",
        Butterfly = "bfly",
    }
}

words! {
    Vote {
        All = "all",
        Any = "any",
        Same = "uni",
        Ballot = "ballot",
    }
}

words! {
    /// A barrier of the block. The last three also reduce a predicate over its threads.
    Barrier {
        Wait = "sync",
        Arrive = "arrive",
        Count = "red.popc.u32",
        All = "red.and.pred",
        Any = "red.or.pred",
    }
}

/// Which lanes take part in a shuffle or a vote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Members {
    /// A last operand is their mask.
    Named,
    Active,
}

/// A way for control to leave the straight line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// It goes to one of the labels among the operands. With none, it may go anywhere.
    Jump,
    Call,
    Return,
    Exit,
}

impl Operator {
    pub fn transfer(&self) -> Option<Transfer> {
        match self {
            Operator::Branch | Operator::BranchIndirect | Operator::Switch(_) => {
                Some(Transfer::Jump)
            }
            Operator::Call | Operator::CallSwitch(_) => Some(Transfer::Call),
            Operator::Return => Some(Transfer::Return),
            Operator::Exit | Operator::Trap => Some(Transfer::Exit),
            Operator::Opaque { transfer, .. } => *transfer,
            _ => None,
        }
    }

    pub fn access(&self) -> Option<Access> {
        match *self {
            Operator::Load(access)
            | Operator::Store(access)
            | Operator::Atomic(_, access)
            | Operator::Reduce(_, access) => Some(access),
            _ => None,
        }
    }

    /// Whether the first operand is a result. A generic or an opaque operator cannot tell.
    pub(super) fn has_result(&self) -> bool {
        match self {
            Operator::Barrier(kind) => !matches!(kind, Barrier::Wait | Barrier::Arrive),
            Operator::Store(_)
            | Operator::Reduce(..)
            | Operator::WarpBarrier
            | Operator::Meet
            | Operator::Nothing => false,
            _ => self.transfer().is_none(),
        }
    }
}

impl From<(Computation, Mode)> for Operator {
    fn from((computation, mode): (Computation, Mode)) -> Operator {
        Operator::Compute(computation, mode)
    }
}

impl From<(Test, Mode)> for Operator {
    fn from((test, mode): (Test, Mode)) -> Operator {
        Operator::Compare(test, None, mode)
    }
}

impl From<(Test, Logic, Mode)> for Operator {
    fn from((test, logic, mode): (Test, Logic, Mode)) -> Operator {
        Operator::Compare(test, Some(logic), mode)
    }
}

impl Logic {
    /// Applies it to each bit of two truth tables.
    pub fn table(self, left: u8, right: u8) -> u8 {
        match self {
            Logic::And => left & right,
            Logic::Or => left | right,
            Logic::Xor => left ^ right,
        }
    }

    pub fn computation(self) -> Computation {
        match self {
            Logic::And => Computation::And,
            Logic::Or => Computation::Or,
            Logic::Xor => Computation::Xor,
        }
    }
}
