//! Works out each instruction's offset in its function, where a tool prints none, or prints the
//! addresses at which the driver loaded the code.

use ptxls_syntax::sass::{OperandKind, ToolAddress};

use super::infer::is_prologue;
use super::listing::{Listed, Listing};
use super::remarks::{Remark, RemarkKind};
use crate::isa::Generation;
use crate::isa::sass::{Flow, Opcode};

/// No function is this long, so a number further from its start is not one of its addresses.
const LONGEST_FUNCTION: u64 = 1 << 24;

/// Every generation starts a function at a multiple of this, though a scheduling word may come first.
const FUNCTION_ALIGNMENT: u64 = 64;

fn is_on_device(address: u64) -> bool {
    address > u64::from(u32::MAX)
}

/// The address that a jump or a `BSSY` names as a number.
pub(super) fn numbered_target(listed: &Listed) -> Option<u64> {
    let names_code =
        matches!(listed.flow, Flow::Jump | Flow::Push(_)) || listed.opcode == Some(Opcode::BSSY);
    match listed.syntax.operands.last()?.kind {
        OperandKind::Hex(address @ 0..) if names_code => Some(address as u64),
        _ => None,
    }
}

impl Listing {
    /// `printed` is what a tool put before the first instruction.
    pub(super) fn place(&mut self, printed: Option<ToolAddress>) {
        let Some(first) = self.instructions.first() else { return };
        let starts_function = self.name.is_some() || is_prologue(&first.syntax);
        if self.instructions.iter().all(|listed| listed.syntax.address.is_none()) {
            let start = self.start_by_targets(starts_function);
            self.is_placed = start.is_some();
            for listed in &mut self.instructions {
                listed.address = listed.address.wrapping_add(start.unwrap_or(0));
            }
        }
        let first = self.instructions[0].address;
        let stated = printed.and_then(|it| it.printed.checked_sub(it.offset?));
        // A profiler that groups instructions by source file repeats the heading over each group.
        let is_whole = first % FUNCTION_ALIGNMENT <= 8 && self.first_gap().is_none();
        let is_start = is_prologue(&self.instructions[0].syntax) || (starts_function && is_whole);
        let loaded_at = stated.or(is_start.then_some(first));
        self.loaded_at = loaded_at.filter(|&address| is_on_device(address));
        if let Some(loaded_at) = self.loaded_at {
            self.instructions.iter_mut().for_each(|listed| make_relative(listed, loaded_at));
        }
    }

    /// Whoever filters a disassembler's listing knows of its gaps, but a tool leaves them unasked.
    pub(super) fn remark_on_order(&mut self, is_from_tool: bool) {
        let gap = is_from_tool.then(|| self.first_gap()).flatten();
        let remarks = [(RemarkKind::Gap, gap), (RemarkKind::Repeat, self.first_repeat())]
            .map(|(kind, listed)| Some(Remark { kind, range: listed?.syntax.code_range }));
        self.remarks.extend(remarks.into_iter().flatten());
    }

    /// The first instruction that does not lie right after the one above it.
    fn first_gap(&self) -> Option<&Listed> {
        let step = self.generation.instruction_bytes();
        // Only these generations put scheduling words between instructions.
        let has_words = matches!(self.generation, Generation::Kepler | Generation::Maxwell);
        let longest = if has_words { 2 * step } else { step };
        self.first_after(|above, own| own.address > above.address.saturating_add(longest))
    }

    /// The first instruction whose printed address is that of the one above it, or an earlier one.
    fn first_repeat(&self) -> Option<&Listed> {
        self.first_after(|above, own| {
            own.syntax.address.is_some() && own.syntax.address <= above.syntax.address
        })
    }

    fn first_after(&self, is_wanted: impl Fn(&Listed, &Listed) -> bool) -> Option<&Listed> {
        self.instructions.windows(2).find(|pair| is_wanted(&pair[0], &pair[1])).map(|pair| &pair[1])
    }

    /// The address of the first of some lines that have none, if their jumps settle it.
    fn start_by_targets(&self, starts_function: bool) -> Option<u64> {
        let mut targets = self.instructions.iter().filter_map(numbered_target);
        let known = (starts_function && !targets.any(is_on_device)).then_some(0);
        if self.generation != Generation::Volta {
            return known;
        }
        let start = match (known, self.start_by_closing_loop()) {
            // A mismatch means that lines are missing, and then no count is right.
            (Some(known), Some(shown)) => (known == shown).then_some(known),
            (known, shown) => known.or(shown).or_else(|| self.start_by_meetings()),
        };
        start.filter(|start| start.is_multiple_of(self.generation.instruction_bytes()))
    }

    /// The assembler ends each function with a jump to itself, and with padding.
    fn start_by_closing_loop(&self) -> Option<u64> {
        let end = self.instructions.iter().rposition(|it| it.opcode != Some(Opcode::NOP))?;
        let [.., before, last] = &self.instructions[..=end] else { return None };
        let is_unreachable = matches!(before.flow, Flow::Exit | Flow::Return | Flow::Jump)
            && !before.is_conditional();
        let is_padded = end + 1 < self.instructions.len();
        let is_closing = last.opcode == Some(Opcode::BRA)
            && !last.is_conditional()
            && is_unreachable
            && (is_padded || before.flow != Flow::Jump);
        numbered_target(last).filter(|_| is_closing)?.checked_sub(last.address)
    }

    /// A `BSSY` names the instruction after its `BSYNC`. All such pairs must agree.
    fn start_by_meetings(&self) -> Option<u64> {
        let mut open = rustc_hash::FxHashMap::default();
        let mut starts = self.instructions.iter().filter_map(|listed| {
            let barrier = listed.syntax.operands.first()?.register()?.index;
            match listed.opcode? {
                Opcode::BSSY => open.insert(barrier, numbered_target(listed)?).and(None),
                Opcode::BSYNC => {
                    let next = listed.address + self.generation.instruction_bytes();
                    Some(open.remove(&barrier)?.checked_sub(next))
                }
                _ => None,
            }
        });
        let first = starts.next()??;
        starts.all(|start| start == Some(first)).then_some(first)
    }
}

fn make_relative(listed: &mut Listed, loaded_at: u64) {
    let offset = |address: u64| address.checked_sub(loaded_at).filter(|&it| it < LONGEST_FUNCTION);
    listed.address = offset(listed.address).unwrap_or(listed.address);
    for operand in &mut listed.syntax.operands {
        if let OperandKind::Hex(value) = &mut operand.kind {
            *value = offset(*value as u64).map_or(*value, |offset| offset as i64);
        }
    }
}
