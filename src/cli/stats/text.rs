//! Lays reports out as text: a table of many kernels, or the detail of one.

use super::report::{Language, Report};
use crate::model::demangle;

fn describe_target(report: &Report) -> Option<String> {
    let target = report.target.as_deref();
    match report.language {
        Language::Sass => target.map(str::to_owned),
        Language::Ptx => Some(target.map_or("PTX".to_owned(), |target| format!("{target} PTX"))),
    }
}

/// The name comes last, since a template's can be longer than a screen.
pub fn table(reports: &[Report]) -> String {
    let cells = |report: &Report| {
        let mut cells = vec![("target", describe_target(report))];
        cells.extend(report.sections().iter().flat_map(|section| section.cells()));
        cells
    };
    let rows: Vec<_> = reports.iter().map(cells).collect();
    let mut lines = vec![String::new(); rows.len() + 1];
    for (column, &(heading, _)) in rows.first().into_iter().flatten().enumerate() {
        let cells = || rows.iter().map(|row| row[column].1.as_deref());
        let Some(widest) = cells().flatten().map(|cell| cell.chars().count()).max() else {
            continue;
        };
        let width = widest.max(heading.len());
        for (line, cell) in lines.iter_mut().zip([Some(heading)].into_iter().chain(cells())) {
            *line += &format!("{:>width$}  ", cell.unwrap_or("-"));
        }
    }
    let names = reports.iter().map(|report| demangle::qualified_name(&report.function));
    let names = ["kernel".to_owned()].into_iter().chain(names);
    lines.into_iter().zip(names).map(|(line, name)| format!("{line}{name}\n")).collect()
}

pub fn detail(report: &Report) -> String {
    let mut entries = Vec::from_iter(describe_target(report).map(|target| ("target", target)));
    entries.extend(report.sections().iter().flat_map(|section| section.details()));
    let width = entries.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let name = if report.function.is_empty() { "(unnamed)" } else { &report.signature };
    let mut text = format!("{name}\n");
    for (label, entry) in &entries {
        for (line, label) in entry.lines().zip([*label].into_iter().chain(std::iter::repeat(""))) {
            text += format!("  {label:width$}  {line}").trim_end();
            text.push('\n');
        }
    }
    text
}
