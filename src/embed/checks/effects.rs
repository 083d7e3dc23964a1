//! Effects that the compiler must be told of, by `volatile` or by a `"memory"` clobber.

use ptxls_syntax::TextRange;

use super::report::{Read, Report};
use crate::embed::marks::Dialect;
use crate::embed::statement::Access;
use crate::isa::ptx::Effect;
use crate::model::diagnostic::{Code, Severity};

pub(super) fn check(report: &mut Report, all: &[Read]) {
    let is_carry_taken = all.iter().any(|&read| carry_in(read).is_some());
    for (index, &read) in all.iter().enumerate() {
        let is_next = |next: &&Read| next.statement.site.function == read.statement.site.function;
        // A lone `add.cc` in a function of its own is a helper, whose caller takes the carry.
        let passes_carry = match all.get(index + 1).filter(is_next) {
            Some(&next) => carry_in(next).is_some(),
            None => is_carry_taken && read.reading.instruction_count == 1,
        };
        if read.statement.volatile.is_absent()
            && let Some(hazard) = hazard(read, passes_carry)
        {
            report_not_volatile(report, read, hazard);
        }
        if read.statement.memory_clobber.is_absent() {
            check_clobber(report, read);
        }
    }
}

fn first(read: Read, wanted: &[Effect]) -> Option<(Effect, TextRange)> {
    read.reading.effects.iter().copied().find(|(effect, _)| wanted.contains(effect))
}

/// The instruction that reads a carry which the statement has not set.
fn carry_in(read: Read) -> Option<TextRange> {
    let (effect, range) = first(read, &[Effect::ReadsCarry, Effect::SetsCarry])?;
    (effect == Effect::ReadsCarry && !read.reading.has_holes).then_some(range)
}

fn carry_out(read: Read) -> Option<TextRange> {
    read.reading
        .effects
        .iter()
        .rfind(|(effect, _)| *effect == Effect::SetsCarry)
        .map(|&(_, range)| range)
}

/// An instruction that needs its statement to stay where it is.
struct Hazard {
    code: Code,
    range: TextRange,
    does: &'static str,
    risk: &'static str,
    /// Whether something other than `volatile` holds the statement.
    is_harmless: bool,
}

fn hazard(read: Read, passes_carry: bool) -> Option<Hazard> {
    let carry =
        |range, does, risk| Hazard { code: Code::AsmCarry, range, does, risk, is_harmless: false };
    if let Some(range) = carry_in(read) {
        return Some(carry(range, "reads another statement's carry", "the two can be moved apart"));
    }
    if let Some(range) = carry_out(read).filter(|_| passes_carry) {
        return Some(carry(
            range,
            "sets a carry for another statement",
            "it can be moved or deleted",
        ));
    }
    let (effect, range) = first(read, &[Effect::ReadsClock, Effect::Polls, Effect::Synchronises])?;
    let does = match effect {
        Effect::ReadsClock => "changes from one read to the next",
        Effect::Polls => "sees what other threads do",
        _ => "synchronises",
    };
    let statement = read.statement;
    let has_outputs = statement.operands.iter().any(|operand| operand.access != Access::Input);
    let (risk, is_harmless) = if !has_outputs && statement.dialect != Dialect::Dollar {
        ("only its lack of outputs keeps it in place", true)
    } else if statement.memory_clobber.is_absent() {
        ("it can be merged with another, moved or deleted", false)
    } else {
        ("it is deleted if its results are unused", true)
    };
    Some(Hazard { code: Code::AsmNotVolatile, range, does, risk, is_harmless })
}

fn report_not_volatile(report: &mut Report, read: Read, hazard: Hazard) {
    let Hazard { code, range, does, risk, is_harmless } = hazard;
    let (lack, title) = match read.statement.dialect {
        Dialect::Dollar => {
            ("is not marked as having side effects", "Mark it as having side effects")
        }
        Dialect::Percent | Dialect::Literal => ("is not `volatile`", "Add `volatile`"),
    };
    let message = format!("`{}` {does}, but the statement {lack}, so {risk}", read.quote(range));
    let diagnostic = report.add(code, read.place(range), message);
    diagnostic.fixes.extend(read.statement.volatile.addition(title));
    if is_harmless {
        diagnostic.severity = Severity::Hint;
    }
}

fn check_clobber(report: &mut Report, read: Read) {
    let statement = read.statement;
    // To LLVM, a statement with side effects may touch any memory.
    let is_loose = statement.volatile.is_absent();
    let wanted: &[Effect] = match (statement.dialect, is_loose) {
        (Dialect::Dollar, false) => return,
        (_, false) => &[Effect::Stores, Effect::Synchronises, Effect::Polls],
        (_, true) => &[Effect::Stores, Effect::Synchronises, Effect::Loads],
    };
    let Some((effect, range)) = first(read, wanted) else { return };
    let does = match effect {
        Effect::Stores => "writes memory",
        Effect::Loads => "reads memory",
        _ => "orders memory",
    };
    let message = format!(
        "`{}` {does}, but without a memory clobber other accesses can be moved across it",
        read.quote(range)
    );
    let fix = statement.memory_clobber.addition("Add a memory clobber");
    report.add(Code::AsmMemoryClobber, read.place(range), message).fixes.extend(fix);
}
