//! How many blocks a multiprocessor runs at a time, or why that is unknown.

use serde::Serialize;

use super::kernel::Kernel;
use super::section::Section;
use crate::analysis::occupancy::{Occupancy, Unknown};
use crate::model;

#[derive(Serialize)]
pub struct OccupancySection {
    occupancy: Option<Occupancy>,
    /// The reason, if there is no occupancy.
    occupancy_unknown: Option<String>,
}

impl OccupancySection {
    pub fn of(kernel: &Kernel) -> OccupancySection {
        let outcome = kernel.listing().ok_or(Unknown::NotCompiled).and_then(|listing| {
            Occupancy::of(listing, model::elf(kernel.db, kernel.image), &kernel.launch)
        });
        let occupancy_unknown = outcome.as_ref().err().map(Unknown::to_string);
        OccupancySection { occupancy: outcome.ok(), occupancy_unknown }
    }
}

impl Section for OccupancySection {
    fn cells(&self) -> Vec<(&'static str, Option<String>)> {
        let known = self.occupancy.as_ref();
        let blocks = known.map(|own| {
            let mark = if own.is_block_assumed || own.lacks_dynamic_shared { "~" } else { "" };
            format!("{mark}{} ({}%)", own.blocks, own.percentage())
        });
        let limited = known.filter(|own| own.warps < own.most_warps);
        vec![("blocks/SM", blocks), ("limit", limited.map(Occupancy::describe_limits))]
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let known = self.occupancy.iter().map(Occupancy::to_string);
        let unknown = self.occupancy_unknown.iter().map(|reason| format!("unknown: {reason}"));
        known.chain(unknown).map(|text| ("occupancy", text)).collect()
    }
}
