//! What the profile of `--profile` measured.

use serde::Serialize;

use super::kernel::Kernel;
use super::section::Section;
use crate::ide::tuning::{ProfileReport, stall_name};

/// JSON has them all.
const MOST_SHOWN: usize = 10;

#[derive(Serialize)]
#[serde(transparent)]
pub struct ProfileSection(Option<ProfileReport>);

impl ProfileSection {
    pub fn of(kernel: &Kernel) -> ProfileSection {
        ProfileSection(ProfileReport::new(kernel.in_file()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl Section for ProfileSection {
    fn cells(&self) -> Vec<(&'static str, Option<String>)> {
        let total = self.0.as_ref().map(|report| &report.total);
        vec![
            ("profile", total.map(|total| total.amount().to_string())),
            (
                "main stall",
                total.and_then(|it| Some(stall_name(it.main_stall.as_ref()?).to_owned())),
            ),
        ]
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let Some(report) = &self.0 else { return Vec::new() };
        let instructions = report.instructions.iter().map(|instruction| instruction.title());
        let lines = report.lines.iter().map(|line| line.title());
        let entries = [
            ("profile", report.summary()),
            ("hot spots", first_of(instructions)),
            ("hot lines", first_of(lines)),
        ];
        entries.into_iter().filter(|(_, text)| !text.is_empty()).collect()
    }
}

fn first_of(titles: impl ExactSizeIterator<Item = String>) -> String {
    let more = titles.len().checked_sub(MOST_SHOWN).filter(|&more| more > 0);
    let shown = titles.take(MOST_SHOWN).chain(more.map(|more| format!("and {more} more")));
    shown.collect::<Vec<_>>().join("\n")
}
