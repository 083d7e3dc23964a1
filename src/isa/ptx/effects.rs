//! What an instruction does besides writing its results, which a compiler cannot see in an `asm` string.

use super::duties::CARRY_READERS;
use super::{Mnemonic, Signature, SpecialRegister};
use crate::isa::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    ReadsCarry,
    SetsCarry,
    ReadsClock,
    /// Its result depends on what other threads have done by then.
    Polls,
    /// It waits for other threads or for work in flight, or orders their accesses.
    Synchronises,
    Loads,
    Stores,
}

/// Each name stands for itself and for every opcode that adds words to it.
const BY_OPCODE: [(Effect, &[&str]); 3] = [
    (Effect::ReadsCarry, &CARRY_READERS),
    (Effect::Polls, &["atom", "mbarrier.test_wait", "mbarrier.try_wait"]),
    (
        Effect::Synchronises,
        &[
            "bar",
            "barrier",
            "membar",
            "fence",
            "griddepcontrol",
            "mbarrier.arrive",
            "mbarrier.arrive_drop",
            "mbarrier.test_wait",
            "mbarrier.try_wait",
            "cp.async.wait_all",
            "cp.async.wait_group",
            "cp.async.bulk.wait_group",
            "wgmma.wait_group",
            "tcgen05.wait::ld",
            "tcgen05.wait::st",
        ],
    ),
];

/// A load with one of these is meant to see another thread's store.
const POLLING_MODIFIERS: [&str; 4] = ["volatile", "relaxed", "acquire", "mmio"];

/// How the names of the special registers that count time or events start.
const CLOCKS: [&str; 3] = ["%clock", "%globaltimer", "%pm"];

impl Mnemonic {
    /// In the order in which they happen.
    pub fn effects(&self, signature: &Signature) -> Vec<Effect> {
        let is_named = |name: &&str| self.opcode.is_named(name);
        let listed = BY_OPCODE.iter().filter(|(_, names)| names.iter().any(is_named));
        let mut effects: Vec<Effect> = listed.map(|&(effect, _)| effect).collect();
        effects.extend(self.has("cc").then_some(Effect::SetsCarry));
        let is_polling =
            self.opcode.name == "ld" && POLLING_MODIFIERS.iter().any(|it| self.has(it));
        effects.extend(is_polling.then_some(Effect::Polls));
        for spec in &signature.operands {
            // The host language has no other way to reach these spaces, or cannot write them.
            let is_apart = |space| matches!(space, Space::Const | Space::Param | Space::Tensor);
            if spec.access().is_some_and(|access| !is_apart(access.space)) {
                effects.extend((spec.role.reads() && !self.has("nc")).then_some(Effect::Loads));
                effects.extend(spec.role.writes().then_some(Effect::Stores));
            }
        }
        effects
    }
}

impl SpecialRegister {
    pub fn is_clock(&self) -> bool {
        CLOCKS.iter().any(|start| self.name.starts_with(start))
    }
}
