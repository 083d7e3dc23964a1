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
        if read.statement.volatile.is_absent() {
            check_volatile(report, read, passes_carry);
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

fn check_volatile(report: &mut Report, read: Read, passes_carry: bool) {
    let statement = read.statement;
    let is_python = statement.dialect == Dialect::Dollar;
    let (lack, title) = match is_python {
        true => ("is not marked as having side effects", "Mark it as having side effects"),
        false => ("is not `volatile`", "Add `volatile`"),
    };
    let mut add = |code, range, does: &str, risk: &str| {
        let message =
            format!("`{}` {does}, but the statement {lack}, so {risk}", read.quote(range));
        report
            .add(code, read.place(range), message)
            .fixes
            .extend(statement.volatile.addition(title));
    };
    if let Some(range) = carry_in(read) {
        add(Code::AsmCarry, range, "reads another statement's carry", "the two can be moved apart");
    } else if let Some(range) = carry_out(read).filter(|_| passes_carry) {
        add(
            Code::AsmCarry,
            range,
            "sets a carry for another statement",
            "it can be moved or deleted",
        );
    } else if let Some((effect, range)) =
        first(read, &[Effect::ReadsClock, Effect::Polls, Effect::Synchronises])
    {
        let does = match effect {
            Effect::ReadsClock => "changes from one read to the next",
            Effect::Polls => "sees what other threads do",
            _ => "synchronises",
        };
        let has_outputs = statement.operands.iter().any(|operand| operand.access != Access::Input);
        let harmless = match () {
            () if !has_outputs && !is_python => Some("only its lack of outputs keeps it in place"),
            () if !statement.memory_clobber.is_absent() => {
                Some("it is deleted if its results are unused")
            }
            () => None,
        };
        add(
            Code::AsmNotVolatile,
            range,
            does,
            harmless.unwrap_or("it can be merged with another, moved or deleted"),
        );
        if let Some(added) = report.diagnostics.last_mut().filter(|_| harmless.is_some()) {
            added.severity = Severity::Hint;
        }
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
