//! The tables of `ptxls.toml` that seem meant for these kernels, and have no effect on them.

use super::report::Report;
use crate::model::config::Config;
use crate::model::demangle;

/// A table may be for another file's kernel, so only a name this close to one here counts as a slip.
const MOST_WRONG_LETTERS: usize = 1;

pub fn slips(config: &Config, reports: &[Report]) -> Vec<String> {
    let mut notes = Vec::new();
    for (name, settings) in &config.kernels {
        let is_named =
            |it: &&Report| it.function == *name || demangle::is_called(&it.function, name);
        let named: Vec<&Report> = reports.iter().filter(is_named).collect();
        if named.is_empty() {
            let mut names = reports.iter().map(|it| demangle::short_name(&it.function));
            let near = names.find(|it| strsim::osa_distance(it, name) <= MOST_WRONG_LETTERS);
            notes.extend(near.map(|near| {
                format!("ptxls.toml has `kernels.{name}`, but the kernel here is `{near}`")
            }));
            continue;
        }
        let is_unread =
            |it: &&String| !named.iter().any(|own| own.accesses.used_arguments.contains(it));
        notes.extend(settings.arguments.keys().filter(is_unread).map(|argument| {
            format!("ptxls.toml gives `{name}` an argument `{argument}`, which it does not read")
        }));
    }
    notes
}
