//! Each operand against what the template does with it.

use super::marks;
use super::report::{Read, Report};
use crate::embed::marks::{Dialect, HOLE};
use crate::embed::statement::{Access, Operand, Value};
use crate::embed::usage::Usage;
use crate::model::diagnostic::{Code, Diagnostic, Fix, Severity};

pub(super) fn check(report: &mut Report, read: Read) {
    let statement = read.statement;
    for (range, message) in &statement.refusals {
        report.add(Code::AsmConstraint, *range, message.clone());
    }
    let is_named = marks::check(report, read);
    let has_code = read.reading.instruction_count > 0 && !statement.template.text.contains(HOLE);
    for (number, operand) in statement.operands.iter().enumerate() {
        match read.reading.usages.get(number) {
            _ if matches!(operand.value, Value::Tied(_)) => {}
            _ if !is_named[number] && (!has_code || statement.is_variant) => {}
            _ if !is_named[number] => report_unused(report, read, number),
            Some(usage) if matches!(operand.value, Value::Register(_)) => {
                check_usage(report, read, number, usage)
            }
            _ => {}
        }
    }
}

fn report_unused(report: &mut Report, read: Read, number: usize) {
    let (statement, name) = (read.statement, read.name(number));
    let operand = &statement.operands[number];
    let (range, removal) =
        (operand.whole.unwrap_or(operand.constraint), statement.removal(number, report.host));
    match operand.access {
        // Such an operand only ties the statement to a variable, as a wait needs.
        Access::InOut => {}
        Access::Output => report_unwritten(report, read, number).fixes.extend(removal),
        Access::Input => {
            let message = format!("the template never uses `{name}`");
            let diagnostic = report.add(Code::AsmUnusedOperand, range, message);
            diagnostic.fixes.extend(removal);
            // Triton's `pack` gives every argument several operands, whether they are needed or not.
            if operand.expression.is_none() {
                diagnostic.severity = Severity::Hint;
            }
        }
    }
}

fn report_unwritten<'a>(report: &'a mut Report, read: Read, number: usize) -> &'a mut Diagnostic {
    let operand = &read.statement.operands[number];
    let message =
        format!("nothing writes the output `{}`, so its value is undefined", read.name(number));
    let diagnostic =
        report.add(Code::AsmUnwrittenOutput, operand.whole.unwrap_or(operand.constraint), message);
    // Triton demands a result of every statement, so one that has none makes one up.
    if read.statement.dialect == Dialect::Dollar
        && read.reading.usages.iter().all(|it| it.written.is_none())
    {
        diagnostic.severity = Severity::Hint;
    }
    diagnostic
}

fn with_marker(operand: &Operand, marker: &str) -> Option<Fix> {
    Some(Fix::replace(format!("Change `=` to `{marker}`"), operand.marker?, marker.to_owned()))
}

fn check_usage(report: &mut Report, read: Read, number: usize, usage: &Usage) {
    let (operand, name) = (&read.statement.operands[number], read.name(number));
    let keeping =
        || with_marker(operand, "+").filter(|_| read.statement.dialect != Dialect::Dollar);
    let (code, range, message, fix) = match (operand.access, usage) {
        (Access::Input, &Usage { written: Some(range), .. }) => {
            let message = format!(
                "`{name}` is an input, so the compiler counts on its register keeping its value"
            );
            (Code::AsmInputWritten, range, message, None)
        }
        (Access::Output, &Usage { read_too_early: Some(range), .. }) => {
            let message =
                format!("`{name}` is read before it is written, but `=` gives it no value");
            (Code::AsmOutputRead, range, message, keeping())
        }
        (Access::Output, Usage { written: None, .. }) => {
            report_unwritten(report, read, number);
            return;
        }
        // In Python an output has no old value to lose, and a masked load is written so on purpose.
        (Access::Output, &Usage { written: Some(range), may_stay_unwritten: true, .. })
            if read.statement.dialect == Dialect::Dollar =>
        {
            let message = format!("`{name}` is not written on every path, so it can be undefined");
            report.add(Code::AsmGuardedOutput, read.place(range), message).severity =
                Severity::Hint;
            return;
        }
        (Access::Output, &Usage { written: Some(range), may_stay_unwritten: true, .. }) => {
            let message =
                format!("`{name}` is not written on every path, and `=` discards its old value");
            (Code::AsmGuardedOutput, range, message, keeping())
        }
        (Access::Output, &Usage { written_too_early: Some((range, input, later)), .. })
            if !operand.is_early_clobber =>
        {
            let message = format!(
                "`{name}` is written before `{}` is last read, and the two may get one register",
                read.name(input)
            );
            let diagnostic = report.add(Code::AsmEarlyClobber, read.place(range), message);
            // nvcc joins two registers only where a loop carries the output back to the input.
            if !read.statement.site.may_be_in_loop {
                diagnostic.severity = Severity::Hint;
            }
            diagnostic.related.push((read.place(later), "it is read here".to_owned()));
            return diagnostic.fixes.extend(with_marker(operand, "=&"));
        }
        _ => return,
    };
    let diagnostic = report.add(code, read.place(range), message);
    diagnostic.related.push((operand.constraint, "its constraint is here".to_owned()));
    diagnostic.fixes.extend(fix);
}
