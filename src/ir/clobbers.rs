//! The calling convention of machine code: the registers that a call may change, and those it keeps.

use super::flow::RegisterId;
use super::function::{Function, Operation, Source};
use super::operator::Transfer;
use super::register::{File, Register};

pub struct Clobbers<'a> {
    function: &'a Function,
    /// The instruction at which each callee starts, in order, with what it writes if it calls no other.
    callees: Vec<(usize, Option<Vec<RegisterId>>)>,
    /// What the calling convention lets any function change.
    by_convention: Vec<RegisterId>,
    /// What a callee that calls others may change.
    by_any: Vec<RegisterId>,
}

/// The convention gives every function at least this many registers.
const FEWEST_REGISTERS: u32 = 24;

/// The caller writes these before each call, so they keep nothing of its own.
const RETURN_ADDRESS: [u32; 2] = [20, 21];

fn general_registers(function: &Function) -> impl Iterator<Item = Register> {
    let named = function.highest_general_register().map_or(0, |highest| highest + 1);
    (0..named.clamp(FEWEST_REGISTERS, 255)).map(|index| Register::new(File::General, index))
}

fn is_preserved(register: Register) -> bool {
    let index = register.index();
    matches!(index, 2 | 16..32) || index >= 32 && index % 8 >= 4
}

/// The registers that a function which is compiled on its own must give back unchanged.
pub fn preserved_registers(function: &Function) -> Vec<RegisterId> {
    general_registers(function).filter(|&it| is_preserved(it)).filter_map(Register::id).collect()
}

fn is_call(operation: &Operation) -> bool {
    operation.operator.transfer() == Some(Transfer::Call)
}

impl<'a> Clobbers<'a> {
    pub fn new(function: &'a Function) -> Clobbers<'a> {
        let mut clobbers = Clobbers {
            function,
            callees: Vec::new(),
            by_convention: Vec::new(),
            by_any: Vec::new(),
        };
        let mut calls =
            function.operations().iter().filter(|operation| is_call(operation)).peekable();
        if calls.peek().is_none() {
            return clobbers;
        }
        if matches!(function.source, Source::Sass(_)) {
            let general = general_registers(function)
                .filter(|&register| register != Register::STACK_POINTER)
                .filter(|&register| {
                    !is_preserved(register) || RETURN_ADDRESS.contains(&register.index())
                });
            let uniform = (0..36).map(|index| Register::new(File::Uniform, index));
            clobbers.by_convention = general
                .chain(uniform)
                .filter_map(Register::id)
                .chain(File::Predicate.ids())
                .collect();
        }
        if !function.has_return() {
            return clobbers;
        }
        let mut starts: Vec<usize> = calls.flat_map(|call| function.labels(call)).collect();
        starts.sort_unstable();
        starts.dedup();
        let mut by_any = clobbers.by_convention.clone();
        let ends = starts.iter().copied().skip(1).chain([function.instruction_count()]);
        for (&start, end) in starts.iter().zip(ends) {
            let operations =
                || (start..end).flat_map(|instruction| function.operations_of(instruction));
            let written = written_by(function, operations());
            by_any.extend(&written);
            clobbers.callees.push((start, (!operations().any(is_call)).then_some(written)));
        }
        clobbers.by_any = without_repeats(by_any);
        clobbers
    }

    /// The result is empty for an operation that is no call.
    pub fn of(&self, operation: &Operation) -> &[RegisterId] {
        if !is_call(operation) {
            return &[];
        }
        let mut targets = self.function.labels(operation);
        match (targets.next(), targets.next()) {
            (None, _) => &self.by_convention,
            (Some(target), None) => {
                match self.callees.binary_search_by_key(&target, |callee| callee.0) {
                    Ok(position) => self.callees[position].1.as_ref().unwrap_or(&self.by_any),
                    Err(_) => &[],
                }
            }
            _ => &self.by_any,
        }
    }
}

fn written_by<'a>(
    function: &Function,
    operations: impl Iterator<Item = &'a Operation>,
) -> Vec<RegisterId> {
    let keeps_stack_pointer = !function.is_tesla();
    let mut written = Vec::new();
    for operation in operations {
        function.visit_writes(operation, |register, _| {
            let is_kept = register.is_temporary()
                || keeps_stack_pointer && register == Register::STACK_POINTER;
            written.extend(register.id().filter(|_| !is_kept));
        });
    }
    without_repeats(written)
}

fn without_repeats(mut registers: Vec<RegisterId>) -> Vec<RegisterId> {
    registers.sort_unstable();
    registers.dedup();
    registers
}
