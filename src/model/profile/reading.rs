//! A profile as it was read, before it meets any code.

use super::nsight::{self, Launch};
use super::simulator::{self, Module};
use crate::model::origin::path_parts;

#[derive(Debug, PartialEq, Eq)]
pub struct Profile {
    /// How messages name its file.
    pub name: String,
    pub(super) content: Content,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Content {
    Nsight(Vec<Launch>),
    Simulator(Vec<Module>),
}

const HOW_TO_EXPORT: &str =
    "`ncu --import REPORT --page source --print-source sass --csv` writes one";

impl Profile {
    /// `subject` is the name of the file that it is meant for. The error completes "It is refused, since …".
    pub fn read(name: &str, text: &str, subject: &str) -> Result<Profile, String> {
        let content = match simulator::read(text) {
            Some(modules) => Content::Simulator(meant_for(subject, modules?)),
            None => Content::Nsight(nsight::read(text).ok_or_else(|| {
                format!(
                    "it is neither GPGPU-Sim's gpgpu_inst_stats.txt nor a source page of Nsight Compute \
                    that has SASS; {HOW_TO_EXPORT}"
                )
            })??),
        };
        let has_figures = match &content {
            Content::Nsight(launches) => {
                let mut rows = launches.iter().flat_map(|launch| &launch.instructions);
                rows.any(|sampled| !sampled.counts.figures.is_empty())
            }
            Content::Simulator(modules) => !modules.is_empty(),
        };
        match (has_figures, &content) {
            (true, _) => Ok(Profile { name: name.to_owned(), content }),
            (false, Content::Simulator(_)) => Err("it has no rows".to_owned()),
            (false, Content::Nsight(_)) => Err(
                "it has no samples or counts; profile with `--set full` or `--section SourceCounters`".to_owned(),
            ),
        }
    }
}

/// The simulator names each row's file. If one is the subject, the others are not.
fn meant_for(subject: &str, mut modules: Vec<Module>) -> Vec<Module> {
    let is_subject =
        |module: &Module| path_parts(&module.file).next_back() == path_parts(subject).next_back();
    if modules.iter().any(is_subject) {
        modules.retain(is_subject);
    }
    modules
}
