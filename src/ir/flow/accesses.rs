//! The registers that each step reads and writes. A step is an operation, or for some analyses a whole instruction.

use super::lists::Lists;

/// Registers are numbered densely, by whoever describes the code.
pub type RegisterId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    pub register: RegisterId,
    /// Whether the old value may survive: under a guard, or in the part that is not written.
    pub is_partial: bool,
}

/// It is filled step by step. A step reads before it writes.
#[derive(Clone, Debug, Default)]
pub struct Accesses {
    pub(super) reads: Lists<RegisterId>,
    pub(super) writes: Lists<Write>,
    pub(super) register_count: usize,
    /// Each guarded step, with its predicate and whether that is negated.
    pub(super) guards: Vec<(u32, RegisterId, bool)>,
}

impl Accesses {
    /// Reserves what that many steps usually need.
    pub fn for_steps(count: usize) -> Accesses {
        let mut accesses = Accesses::default();
        accesses.reads.ends.reserve(count);
        accesses.reads.items.reserve(2 * count);
        accesses.writes.ends.reserve(count);
        accesses.writes.items.reserve(count);
        accesses
    }

    pub fn read(&mut self, register: RegisterId) {
        self.register_count = self.register_count.max(register as usize + 1);
        self.reads.items.push(register);
    }

    /// Adds a read, unless this step has one of the register already.
    pub fn read_once(&mut self, register: RegisterId) {
        let start = self.reads.ends.last().map_or(0, |&end| end as usize);
        if !self.reads.items[start..].contains(&register) {
            self.read(register);
        }
    }

    pub fn write(&mut self, register: RegisterId, is_partial: bool) {
        self.register_count = self.register_count.max(register as usize + 1);
        self.writes.items.push(Write { register, is_partial });
    }

    /// Says that the step runs only if a predicate that it reads is true, or is false.
    pub fn guard(&mut self, predicate: RegisterId, is_negated: bool) {
        self.guards.push((self.reads.ends.len() as u32, predicate, is_negated));
    }

    pub fn end_step(&mut self) {
        self.reads.end_list();
        self.writes.end_list();
    }

    pub fn reads(&self, step: usize) -> &[RegisterId] {
        self.reads.get(step)
    }

    pub fn writes(&self, step: usize) -> &[Write] {
        self.writes.get(step)
    }
}
