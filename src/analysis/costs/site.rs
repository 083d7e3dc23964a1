//! The accesses to global and shared memory that have a cost.

use crate::analysis::formulas::{Address, Formula, Formulas, Kind, Wide};
use crate::ir::{Function, Operator, SymbolKind};
use crate::isa::Space;

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub instruction: usize,
    /// It is `None` for a generic address that may lead to either.
    pub memory: Option<Memory>,
    pub is_written: bool,
    /// What each lane accesses, and what its address is a multiple of.
    pub bytes: u32,
    pub address: Wide,
    pub condition: Formula,
    /// The lanes that give an address.
    pub lanes: u32,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Global,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Manner {
    Plain,
    Atomic,
    /// Each lane names one row of a matrix.
    Rows,
}

/// The generic operations in which each lane accesses the bytes at its own address. A bulk copy does not.
const PER_LANE: [(&str, Manner); 8] = [
    ("ld", Manner::Plain),
    ("ldu", Manner::Plain),
    ("st", Manner::Plain),
    ("cp.async", Manner::Plain),
    ("atom", Manner::Atomic),
    ("red", Manner::Atomic),
    ("ldmatrix", Manner::Rows),
    ("stmatrix", Manner::Rows),
];

pub fn sites(function: &Function, formulas: &Formulas) -> impl Iterator<Item = Site> {
    formulas.addresses().iter().filter_map(|address| site(function, formulas, address))
}

fn site(function: &Function, formulas: &Formulas, address: &Address) -> Option<Site> {
    let operation = &function.operations()[address.step];
    let reach = function.reach(operation, address.position)?;
    let (manner, lanes) = match &operation.operator {
        Operator::Atomic(..) | Operator::Reduce(..) => (Manner::Atomic, 32),
        Operator::Generic(mnemonic) => {
            let manner = PER_LANE.iter().find(|row| row.0 == mnemonic.opcode.name)?.1;
            let matrices = [("x1", 1), ("x2", 2)].into_iter().find(|(word, _)| mnemonic.has(word));
            let rows = if mnemonic.has("m16n16") { 16 } else { 8 };
            (manner, matrices.map_or(32, |(_, count)| count * rows))
        }
        _ => (Manner::Plain, 32),
    };
    let space = match reach.space {
        Space::Generic if manner == Manner::Rows => Space::Shared,
        Space::Generic => destination(function, formulas, address.value),
        space => space,
    };
    let is_operand = !function.operands(operation)[address.position].is_address();
    let memory = match space {
        Space::Global => Some(Memory::Global),
        // Tesla reads its parameters and its scalars from fixed places in shared memory, which is no news.
        Space::Shared if is_operand && address.value.low.exact().is_some() => return None,
        Space::Shared => Some(Memory::Shared),
        Space::Generic => None,
        _ => return None,
    };
    Some(Site {
        instruction: operation.instruction as usize,
        memory,
        is_written: reach.is_written,
        bytes: reach.bytes.filter(|bytes| bytes.is_power_of_two())?,
        address: address.value,
        condition: address.condition,
        lanes: u32::MAX >> (32 - lanes),
        manner,
    })
}

/// Where a generic address leads. A pointer that the host passes can only lead to global memory.
fn destination(function: &Function, formulas: &Formulas, address: Wide) -> Space {
    let store = formulas.store();
    let by_base = store.terms(address.low).find_map(|term| match store[term].kind {
        Kind::Address(symbol, _)
            if let SymbolKind::Variable { space, .. } = function[symbol].kind =>
        {
            space
        }
        _ => formulas.is_pointer(term.node).then_some(Space::Global),
    });
    store.window_of(address).or(by_base).unwrap_or(Space::Generic)
}
