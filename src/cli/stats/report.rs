//! All that is said about one kernel. A new section is a field here, and an entry in `sections`.

use serde::Serialize;

use super::accesses::AccessSection;
use super::kernel::{Code, Kernel};
use super::launch::LaunchSection;
use super::loops::LoopsSection;
use super::occupancy::OccupancySection;
use super::profile::ProfileSection;
use super::resources::Resources;
use super::section::Section;
use crate::model::demangle;

#[derive(Serialize)]
pub struct Report {
    /// The symbol.
    pub function: String,
    pub signature: String,
    pub target: Option<String>,
    pub language: Language,
    #[serde(flatten)]
    resources: Resources,
    launch: LaunchSection,
    #[serde(flatten)]
    occupancy: OccupancySection,
    loops: LoopsSection,
    pub profile: ProfileSection,
    #[serde(flatten)]
    pub accesses: AccessSection,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Sass,
    Ptx,
}

impl Report {
    pub fn of(kernel: &Kernel) -> Report {
        Report {
            function: kernel.symbol().to_owned(),
            signature: demangle::signature(kernel.symbol()),
            target: kernel.target().map(|target| target.to_string()),
            language: match kernel.code {
                Code::Sass(_) => Language::Sass,
                Code::Ptx(_) => Language::Ptx,
            },
            resources: Resources::of(kernel),
            launch: LaunchSection::of(kernel),
            occupancy: OccupancySection::of(kernel),
            loops: LoopsSection::of(kernel),
            profile: ProfileSection::of(kernel),
            accesses: AccessSection::of(kernel),
        }
    }

    pub fn sections(&self) -> Vec<&dyn Section> {
        vec![
            &self.resources,
            &self.launch,
            &self.occupancy,
            &self.loops,
            &self.accesses,
            &self.profile,
        ]
    }

    /// What the user asked for that was not heeded.
    pub fn note(&self) -> Option<String> {
        let refusal = self.launch.refusal()?;
        Some(format!("{}: {refusal}", demangle::short_name(&self.function)))
    }
}
