//! Takes each statement of a host file through its checks.

use super::report::{Read, Report};
use super::{effects, names, operands, pointers, targets};
use crate::embed::marks::references;
use crate::embed::program::Source;
use crate::embed::reading::Reading;
use crate::embed::statement::Statement;
use crate::model::config::Config;
use crate::model::diagnostic::{Code, Diagnostic};

pub(in crate::embed) fn check_file<'a>(
    host: &str,
    statements: &'a [Statement],
    config: &Config,
    read: impl Fn(Source) -> &'a Reading,
) -> Vec<Diagnostic> {
    let statements = statements.iter().filter(|statement| statement.is_ptx);
    let mut all: Vec<Read> = statements
        .map(|statement| Read { statement, reading: read(Source::new(statement, true)) })
        .collect();
    // Only a statement with a finding needs a second reading that suits its targets.
    let is_for_new_targets = targets::shows_new_targets(&all);
    for own in all.iter_mut().filter(|own| !own.reading.diagnostics.is_empty()) {
        let has_float_registers = targets::has_float_registers(*own, config, is_for_new_targets);
        let source = Source::new(own.statement, has_float_registers);
        own.reading = read(source.for_target(targets::refusing_its_addresses(*own, config)));
    }

    log_coverage(&all);

    let mut report = Report { host, diagnostics: Vec::new() };
    for &own in &all {
        add_ptx_findings(&mut report, own);
        operands::check(&mut report, own);
        targets::check(&mut report, own, config);
    }
    pointers::check(&mut report, &all);
    names::check(&mut report, &all);
    effects::check(&mut report, &all);
    targets::suggest_guard(&mut report, &all, config);

    let mut diagnostics = report.diagnostics;
    config.apply_levels(&mut diagnostics);
    // The variants of one statement share most of their text.
    diagnostics.sort_by(|a, b| {
        (a.range.start(), a.code, &a.message).cmp(&(b.range.start(), b.code, &b.message))
    });
    diagnostics.dedup_by(|a, b| (a.range, a.code, &a.message) == (b.range, b.code, &b.message));
    diagnostics
}

fn add_ptx_findings(report: &mut Report, read: Read) {
    let Statement { template, dialect, operands, .. } = read.statement;
    for finding in &read.reading.diagnostics {
        let diagnostic = report.add_from_template(read, finding);
        if matches!(finding.code, Code::OperandType | Code::SpaceAddressWidth)
            && let Some((number, _)) = references(&template.text, *dialect)
                .find(|(_, it)| finding.range.contains_range(*it))
            && let Some(operand) = operands.get(number)
        {
            diagnostic
                .related
                .push((operand.constraint, format!("this gives `{}` its type", read.name(number))));
        }
    }
}

/// The variants of a statement count once, by the one that is read best.
fn log_coverage(all: &[Read]) {
    let statements = || all.chunk_by(|a, b| a.statement.range.start() == b.statement.range.start());
    let count = |holds: fn(&Reading) -> bool| {
        statements().filter(|it| it.iter().all(|own| holds(own.reading))).count()
    };
    tracing::info!(
        statements = statements().count(),
        with_holes = count(|reading| reading.has_holes),
        unchecked = count(|reading| reading.has_holes && reading.instruction_count == 0),
        "checked inline PTX"
    );
}
