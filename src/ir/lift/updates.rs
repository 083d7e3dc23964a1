//! The modifiers that name an atomic update, which every generation spells alike.

use crate::ir::access::Update;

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
