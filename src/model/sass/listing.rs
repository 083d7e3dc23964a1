//! One function of a listing, with what its neighbouring lines and its ELF say about each instruction.

use ptxls_syntax::sass::{Instruction, OperandKind};
use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::remarks::Remark;
use super::scheduling::{BARRIER_COUNT, Scheduling};
use crate::isa::sass::{Flow, Opcode, tesla};
use crate::isa::{Generation, Target};
use crate::model::origin::Origin;

pub struct Listing {
    /// Pasted lines have no name.
    pub name: Option<SmolStr>,
    pub name_range: TextRange,
    pub target: Target,
    /// Whether the target was guessed from the instructions.
    pub is_target_inferred: bool,
    /// For a target that ptxls does not know, the instructions decide this.
    pub generation: Generation,
    /// A function counts as a kernel unless something says that it is none.
    pub is_kernel: bool,
    pub registers: Option<u64>,
    /// The static shared memory in bytes, if the ELF or `cuobjdump -res-usage` says.
    pub shared_size: Option<u64>,
    /// Whether the instructions' addresses are known. Pasted lines could lie anywhere.
    pub is_placed: bool,
    /// Where the function starts on the device, if a debugger or a profiler printed the listing.
    pub loaded_at: Option<u64>,
    pub instructions: Vec<Listed>,
    /// In the order of the text.
    pub remarks: Vec<Remark>,
    /// Each label, with the index of the instruction after it.
    pub labels: FxHashMap<SmolStr, (usize, TextRange)>,
    /// The functions that lie inside this one's listing, in order.
    pub callees: Vec<Callee>,
}

pub struct Listed {
    pub syntax: Instruction,
    /// `None` if it is unknown, and on Tesla, which has a table of its own.
    pub opcode: Option<Opcode>,
    /// What the opcode table says that it does to control.
    pub flow: Flow,
    /// Whether it carries the `.S` of Fermi and Kepler, which adds a `SYNC` to any instruction.
    pub rejoins: bool,
    /// Its offset in the function, as printed or counted. In an excerpt of a profile, where the
    /// function's start is unknown, it is the address on the device.
    pub address: u64,
    /// Its own line, and the line of its second word.
    pub range: TextRange,
    pub scheduling: Option<Scheduling>,
    /// The first word of its encoding, if the listing prints that.
    pub encoding: Option<u64>,
    /// Where an indirect branch or a `SYNC` can go, by the ELF or by nvdisasm's annotation.
    pub indirect_targets: Vec<u64>,
    /// For a `SYNC`, a `BRK` or a `CONT`, the instruction at the address that it pops.
    pub popped_target: Option<usize>,
    pub is_spill: bool,
    /// What the listing's comments say that it was compiled from.
    pub origin: Option<Origin>,
    /// Its line in the PTX that the cubin embeds.
    pub ptx_line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    /// The ELF spells it `$kernel$callee`.
    pub symbol: SmolStr,
    pub first_instruction: usize,
}

impl Callee {
    /// The symbol without its kernel.
    pub fn name(&self) -> &str {
        self.symbol.rsplit('$').next().unwrap_or(&self.symbol)
    }
}

impl Listed {
    /// For a `DEPBAR`: a scoreboard with how many instructions may still hold it, and a set that must be free.
    pub fn counted_wait(&self) -> (Option<(u8, u8)>, u8) {
        let operands = || self.syntax.operands.iter();
        let named = operands().find_map(|it| it.word()?.strip_prefix("SB")?.parse().ok());
        let allowed = operands().find_map(|it| u8::try_from(it.integer()?).ok());
        let emptied = operands().find_map(|it| match it.kind {
            OperandKind::Set(set) => Some(set as u8),
            _ => None,
        });
        (named.filter(|&it| it < BARRIER_COUNT).zip(allowed), emptied.unwrap_or(0))
    }

    /// Whether a guard, or a jump's own condition, can keep it from taking effect.
    pub fn is_conditional(&self) -> bool {
        let syntax = &self.syntax;
        let is_guarded = tesla::guard(syntax).is_some_and(|(_, test)| test != "TRUE")
            || syntax.guard.is_some_and(|guard| {
                guard.is_negated || guard.register.is_none_or(|register| register.index.is_some())
            });
        if is_guarded || self.flow == Flow::Next || self.rejoins {
            return is_guarded;
        }
        syntax.modifiers().any(|modifier| matches!(modifier, "DIV" | "CONV"))
            || syntax.operands.iter().any(|operand| match &operand.kind {
                OperandKind::Register(register) if register.is_predicate() => {
                    register.index.is_some() || operand.is_inverted
                }

                OperandKind::Word(word) => word.starts_with("CC.") && word != "CC.T",
                _ => false,
            })
    }
}

impl Listing {
    pub fn is_tesla(&self) -> bool {
        self.generation == Generation::Tesla
    }

    /// The bytes of the kernel's own static variables. From sm_90 on, the stated size also has the
    /// part that the system reserves.
    pub fn static_shared_bytes(&self) -> Option<u64> {
        let reserved = self.target.limits().map_or(0, |limits| limits.reserved_shared);
        self.shared_size.map(|stated| stated.checked_sub(reserved).unwrap_or(stated))
    }

    /// The instruction that the last operand of instruction `index` names.
    pub fn named_target(&self, index: usize) -> Option<usize> {
        self.index_of_target(&self.instructions[index].syntax.operands.last()?.kind)
    }

    /// The instructions that a jump or a push names. Only a rule can tell where a call goes.
    pub fn stated_targets(&self, index: usize) -> impl Iterator<Item = usize> {
        let listed = &self.instructions[index];
        let named =
            matches!(listed.flow, Flow::Jump | Flow::Push(_)).then(|| self.named_target(index));
        let indirect = listed.indirect_targets.iter().filter(|_| listed.flow == Flow::IndirectJump);
        indirect.filter_map(|&address| self.index_at(address)).chain(named.flatten())
    }

    /// The instruction that runs first on a jump to `address`, which may be a scheduling word's.
    pub fn index_at(&self, address: u64) -> Option<usize> {
        let index = self.instructions.partition_point(|listed| listed.address < address);
        let skipped = self.instructions.get(index)?.address.checked_sub(address)?;
        let has_scheduling_words =
            matches!(self.generation, Generation::Kepler | Generation::Maxwell);
        (skipped == 0 || (skipped == 8 && has_scheduling_words)).then_some(index)
    }

    pub fn address_of(&self, label: &str) -> Option<u64> {
        Some(self.instructions.get(self.labels.get(label)?.0)?.address)
    }

    /// The instruction that an operand names as a branch target, by address or by label.
    pub fn index_of_target(&self, operand: &OperandKind) -> Option<usize> {
        let label = match operand {
            OperandKind::Hex(address) if self.is_placed => return self.index_at(*address as u64),
            OperandKind::Symbol(name) => &name.text,
            OperandKind::Word(word) => word,
            _ => return None,
        };
        // A listing in lower case has had its operands put in capitals, but not its labels.
        let found =
            self.labels.get(label).or_else(|| self.labels.get(&*label.to_ascii_lowercase()));
        let own_start = || (Some(label) == self.name.as_ref()).then_some(0);
        found.map(|it| it.0).or_else(own_start).filter(|&index| index < self.instructions.len())
    }

    /// The instruction whose text holds `offset`.
    pub fn index_at_offset(&self, offset: TextSize) -> Option<usize> {
        let index = self.instructions.partition_point(|listed| listed.range.end() < offset);
        self.instructions.get(index)?.range.contains_inclusive(offset).then_some(index)
    }

    /// The callee that an instruction belongs to, if it is not the function's own.
    pub fn callee_of(&self, index: usize) -> Option<&Callee> {
        self.callees[..self.callees.partition_point(|callee| callee.first_instruction <= index)]
            .last()
    }
}
