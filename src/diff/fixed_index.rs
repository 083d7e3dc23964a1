//! Finds the number in an index register, where a move just before its use decides it.
//!
//! A call such as `printf` loads its target this way: `MOV R0, 0x48; LDC.64 R8, c[0x4][R0]`.

use std::cell::OnceCell;

use ptxls_syntax::sass::{OperandKind, Register};
use rustc_hash::FxHashSet;

use super::shape::Spelling;
use crate::ir::{File, Function};
use crate::isa::sass::{Flow, Opcode};
use crate::model::elf::Elf;
use crate::model::sass::{Listed, Listing};

/// How many instructions before the use the move may stand.
const WINDOW: usize = 32;

pub struct FixedIndexes<'a> {
    listing: &'a Listing,
    spellings: &'a [Spelling],
    elf: &'a Elf,
    function: &'a dyn Fn() -> &'a Function,
    /// The instructions that a branch can go to, or `None` if that may be any.
    entries: OnceCell<Option<FxHashSet<usize>>>,
}

impl<'a> FixedIndexes<'a> {
    /// `function` is called only if there is such a move.
    pub fn new(
        listing: &'a Listing,
        spellings: &'a [Spelling],
        elf: &'a Elf,
        function: &'a dyn Fn() -> &'a Function,
    ) -> FixedIndexes<'a> {
        FixedIndexes { listing, spellings, elf, function, entries: OnceCell::new() }
    }

    /// What the register holds before instruction `index`, if that is certain.
    pub fn value(&self, register: Register, index: usize) -> Option<u32> {
        let (code, number) = (&self.listing.instructions, u32::from(register.index?));
        let (from, value) = (index.saturating_sub(WINDOW)..index)
            .rev()
            .find_map(|at| Some((at, moved_number(&code[at], register)?)))?;
        // nvdisasm lists no relocations for code, but it prints a symbol in the number's place.
        let patches = self.elf.code(self.listing.name.as_ref()?);
        let entries = self.entries.get_or_init(|| self.find_entries()).as_ref()?;
        let keeps_it = |at: usize| {
            let written = (self.function)().mentions(at).iter().filter(|it| it.is_written);
            let mut written = written.flat_map(|it| it.registers());
            code[at].opcode.is_some()
                && code[at].flow == Flow::Next
                && !written.any(|it| it.file == File::General && it.index() == number)
        };
        let is_certain = patches.is_none_or(|it| it.relocation_at(code[from].address).is_none())
            && !(from + 1..=index).any(|at| entries.contains(&at))
            && (from + 1..index).all(keeps_it);
        is_certain.then_some(value)
    }

    fn find_entries(&self) -> Option<FxHashSet<usize>> {
        let mut entries = FxHashSet::default();
        for (listed, spelling) in self.listing.instructions.iter().zip(self.spellings) {
            if listed.flow == Flow::IndirectJump && listed.indirect_targets.is_empty() {
                return None;
            }
            entries.extend(spelling.target);
            entries
                .extend(listed.indirect_targets.iter().flat_map(|&it| self.listing.index_at(it)));
        }
        Some(entries)
    }
}

fn moved_number(listed: &Listed, register: Register) -> Option<u32> {
    let operands = &listed.syntax.operands;
    let is_move = match listed.opcode? {
        Opcode::MOV | Opcode::MOV32I => operands.len() == 2,
        Opcode::IMAD => {
            matches!(operands.get(1)?.kind, OperandKind::Register(it) if it.index.is_none())
                && listed.syntax.has_modifier("MOV")
        }
        _ => false,
    };
    let writes_it = matches!(operands.first()?.kind, OperandKind::Register(it) if it == register);
    let last = operands.last().filter(|it| !it.is_negated && !it.is_inverted)?;
    let value = match last.kind {
        OperandKind::Hex(value) => u32::try_from(value).ok()?,
        OperandKind::Register(it) if it.index.is_none() => 0,
        _ => return None,
    };
    (is_move && writes_it && !listed.is_conditional()).then_some(value)
}
