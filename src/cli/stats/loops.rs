//! What each loop costs in one iteration.

use serde::Serialize;

use super::kernel::Kernel;
use super::section::Section;
use crate::analysis::loops;
use crate::ide::tuning::LoopReport;

#[derive(Serialize)]
#[serde(transparent)]
pub struct LoopsSection(Vec<LoopReport>);

impl LoopsSection {
    pub fn of(kernel: &Kernel) -> LoopsSection {
        let (code, function) = (kernel.in_file(), kernel.function());
        let found = loops::find(code.instructions, function, kernel.structure());
        LoopsSection(LoopReport::all(code, &found))
    }
}

impl Section for LoopsSection {
    fn cells(&self) -> Vec<(&'static str, Option<String>)> {
        let outermost = self.0.iter().filter(|report| report.depth == 0);
        let spills =
            outermost.filter_map(|report| report.spills).filter(|spills| spills.are_marked);
        let spills: usize = spills.map(|spills| spills.stores + spills.loads).sum();
        vec![
            ("loops", (!self.0.is_empty()).then(|| self.0.len().to_string())),
            ("loop spills", (spills > 0).then(|| spills.to_string())),
        ]
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        const DEEPEST_INDENT: usize = 8;
        let describe = |report: &LoopReport| {
            let indent = "  ".repeat(report.depth.min(DEEPEST_INDENT));
            let source = report.source.as_ref().map(|source| format!(", at {source}"));
            let place =
                format!("{} to {}{}", report.header, report.end, source.unwrap_or_default());
            let figures =
                report.figures().into_iter().map(|figure| format!("\n{indent}  {figure}"));
            ("loop", format!("{indent}{place}{}", figures.collect::<String>()))
        };
        self.0.iter().map(describe).collect()
    }
}
