//! The modifiers that name an atomic update or a comparison, which every generation spells alike.

use crate::ir::access::Update;
use crate::ir::operator::Test::{self, *};

pub(super) const UPDATES: &[(&str, Update)] = &[
    ("ADD", Update::Add),
    ("MIN", Update::Minimum),
    ("MAX", Update::Maximum),
    ("INC", Update::Increment),
    ("DEC", Update::Decrement),
    ("AND", Update::And),
    ("OR", Update::Or),
    ("XOR", Update::Xor),
    ("EXCH", Update::Exchange),
    ("CAS", Update::CompareAndSwap),
];

/// The first six apply to integers too.
pub(super) const TESTS: &[(&str, Test)] = &[
    ("EQ", Equal),
    ("NE", NotEqual),
    ("LT", Less),
    ("LE", LessOrEqual),
    ("GT", Greater),
    ("GE", GreaterOrEqual),
    ("EQU", EqualOrUnordered),
    ("NEU", NotEqualOrUnordered),
    ("LTU", LessOrUnordered),
    ("LEU", LessOrEqualOrUnordered),
    ("GTU", GreaterOrUnordered),
    ("GEU", GreaterOrEqualOrUnordered),
    ("NUM", Ordered),
    ("NAN", Unordered),
];
