//! What GPGPU-Sim 4.2.0 cannot parse or cannot run.
//!
//! The simulator reads a much smaller language than PTX, with tokens of its own. So these files read an item's text a
//! second time, by the simulator's rules, and report each place where that fails.

mod declarations;
mod instructions;
mod operands;
mod reader;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;

use ptxls_syntax::{TextRange, Tree};
use rustc_hash::FxHashSet;

use super::checker::Checker;
use crate::model::diagnostic::{Code, Severity};

/// Each message is given once in an item, and never on a line that has an error already.
pub(super) fn check(checker: &mut Checker, tree: &Tree) {
    let text = &checker.text[tree.root().range()];
    let findings = statements::read(reader::Reader::new(text, checker.module, checker.config));
    let mut errors = checker.diagnostics.clone();
    checker.config.apply_levels(&mut errors);
    errors.retain(|it| it.severity == Severity::Error);
    let faulty = Lines::of(text, errors.iter().map(|it| it.range));
    let mut seen = FxHashSet::default();
    for finding in findings {
        if !faulty.contains(finding.range) && seen.insert(finding.message.clone()) {
            checker.report(Code::GpgpuSim, finding.range, finding.message);
        }
    }
}

/// The lines on which some ranges start.
struct Lines {
    index: line_index::LineIndex,
    numbers: FxHashSet<u32>,
}

impl Lines {
    fn of(text: &str, ranges: impl Iterator<Item = TextRange>) -> Lines {
        let index = line_index::LineIndex::new(text);
        let numbers = ranges.filter_map(|it| Some(index.try_line_col(it.start())?.line)).collect();
        Lines { index, numbers }
    }

    fn contains(&self, range: TextRange) -> bool {
        self.numbers.contains(&self.index.line_col(range.start()).line)
    }
}
