//! Reads GPGPU-Sim's `gpgpu_inst_stats.txt`, whose rows are `FILE LINE :` and the figures that its header names.

use std::collections::BTreeMap;

use super::counts::{Counter, Counts};

/// The rows for one PTX file.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Module {
    pub file: String,
    /// By line, counted from 1.
    pub rows: BTreeMap<u32, Counts>,
}

/// The headings of the figures, if the line is the header.
fn headings(line: &str) -> Option<Vec<&str>> {
    let (start, rest) = line.split_once(':')?;
    start.split_whitespace().eq(["kernel", "line"]).then(|| rest.split_whitespace().collect())
}

/// The result is `None` for a text that lacks the header.
pub(super) fn read(text: &str) -> Option<Result<Vec<Module>, String>> {
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let counters: Vec<_> = headings(lines.next()?.1)?.into_iter().map(Counter::of_column).collect();
    let mut modules: BTreeMap<&str, BTreeMap<u32, Counts>> = BTreeMap::new();
    for (number, line) in lines.filter(|(_, line)| headings(line).is_none()) {
        let Some((file, line, counts)) = row(line, &counters) else {
            let wanted = format!("a file, a line, `:` and {} numbers", counters.len());
            return Some(Err(format!("line {number}: expected {wanted}")));
        };
        modules.entry(file).or_default().entry(line).or_default().add(&counts);
    }
    Some(Ok(modules.into_iter().map(|(file, rows)| Module { file: file.into(), rows }).collect()))
}

fn row<'a>(text: &'a str, counters: &[Option<Counter>]) -> Option<(&'a str, u32, Counts)> {
    let (place, figures) = text.rsplit_once(':')?;
    let (file, line) = place.trim().rsplit_once([' ', '\t'])?;
    let figures: Vec<u64> =
        figures.split_whitespace().map(|it| it.parse().ok()).collect::<Option<_>>()?;
    let mut counts = Counts::default();
    for (counter, &figure) in counters.iter().zip(&figures) {
        counter.iter().for_each(|&counter| counts.set(counter, figure));
    }
    (figures.len() == counters.len()).then_some((file.trim_end(), line.parse().ok()?, counts))
}
