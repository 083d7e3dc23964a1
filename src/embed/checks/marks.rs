//! The `%` and `$` marks of a template, against what the compiler makes of them.

use ptxls_syntax::{TextRange, TextSize};

use super::report::{Read, Report};
use crate::checks::plural;
use crate::embed::marks::{Dialect, Mark, marks};
use crate::embed::statement::Value;
use crate::isa::ptx::SpecialRegister;
use crate::model::diagnostic::{Code, Fix};

/// Returns for each operand whether the template names it, or may have been meant to.
pub(super) fn check(report: &mut Report, read: Read) -> Vec<bool> {
    let statement = read.statement;
    let mut is_named = vec![false; statement.operands.len()];
    let (mut has_stray_number, mut has_name) = (false, false);
    for (mark, range) in marks(&statement.template.text, statement.dialect) {
        match mark {
            Mark::Operand(number) if let Some(operand) = statement.operands.get(number) => {
                is_named[number] = true;
                if let Value::Tied(output) = operand.value {
                    is_named[output] = true;
                }
            }
            Mark::Operand(_) if !statement.has_unknown_operands => {
                // One fix mends them all, so only the first has it.
                let fix = if has_stray_number { None } else { statement.gap_closing() };
                report_stray_number(report, read, range, fix);
                has_stray_number = true;
            }
            Mark::Named => {
                let message = "nvcc knows operands only by their numbers".to_owned();
                report.add(Code::AsmUnknownOperand, read.place(range), message);
                has_name = true;
            }
            Mark::Modified => report_modifier(report, read, range),
            Mark::Doubled if statement.dialect == Dialect::Literal => {
                report_kept_doubling(report, read, range)
            }
            Mark::Single => check_single_percent(report, read, range),
            _ => {}
        }
    }
    // The operand that was meant is not also called unused.
    if has_stray_number || has_name {
        is_named.fill(true);
    }
    is_named
}

fn report_stray_number(report: &mut Report, read: Read, range: TextRange, fix: Option<Fix>) {
    let count = plural(read.statement.operands.len(), "operand");
    let message = format!("there is no operand `{}`; the statement has {count}", read.quote(range));
    report.add(Code::AsmUnknownOperand, read.place(range), message).fixes.extend(fix);
}

fn report_modifier(report: &mut Report, read: Read, range: TextRange) {
    let message = format!(
        "nvcc takes `{0}` for an operand with a modifier; a register is written `%{0}`",
        read.quote(range)
    );
    let fix = doubling(read, range);
    report.add(Code::AsmUnknownOperand, read.place(range), message).fixes.extend(fix);
}

fn report_kept_doubling(report: &mut Report, read: Read, range: TextRange) {
    let message = "nvcc leaves `%%` as it is in a statement without operands".to_owned();
    let doubled = read.statement.template.editable_origin(range);
    let fix = doubled.map(|it| Fix::replace("Write one `%`".to_owned(), it, "%".to_owned()));
    report.add(Code::Syntax, read.place(range), message).fixes.extend(fix);
}

fn check_single_percent(report: &mut Report, read: Read, percent: TextRange) {
    let rest = &read.statement.template.text[percent.end().into()..];
    let word = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or(rest);
    let range = percent.cover_offset(percent.end() + TextSize::of(word));
    let name = read.quote(range);
    if SpecialRegister::named(name).is_some() {
        let message =
            format!("`{name}` should be `%{name}`: nvcc lets one `%` pass, but clang does not");
        let fix = doubling(read, range);
        report.add(Code::AsmSinglePercent, read.place(range), message).fixes.extend(fix);
    }
}

/// Doubles the `%` that `range` starts with.
fn doubling(read: Read, range: TextRange) -> Option<Fix> {
    let percent = TextRange::at(range.start(), TextSize::of('%'));
    let in_host = read.statement.template.editable_origin(percent)?;
    Some(Fix::replace("Write `%%`".to_owned(), in_host, "%%".to_owned()))
}
