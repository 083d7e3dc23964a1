//! What a profile measured for an instruction, a loop or a source line, in words.

use serde::Serialize;

use super::code::Code;
use crate::analysis::loops::Loop;
use crate::checks::plural;
use crate::isa::StallReason;
use crate::model::profile::{self, Counter, Counts, Measured};

#[derive(Clone, Serialize)]
pub struct Cost {
    #[serde(flatten)]
    pub counts: Counts,
    /// Its part of the function's weight, from 0 to 1.
    pub share: f64,
    /// The key of the commonest stall reason.
    pub main_stall: Option<String>,
    #[serde(skip)]
    pub(super) weight: Counter,
}

/// The figures of a function, if a profile is linked to it.
pub fn measured<'a>(code: Code<'a>) -> Option<&'a Measured> {
    profile::link_of(code.item.db, code.item.image())?
        .functions
        .get(&(code.item.id(), code.position))
}

/// A reason that a later version of the profiler adds keeps its key.
pub fn stall_name(key: &str) -> &str {
    StallReason::with_key(key).map_or(key, |reason| reason.name)
}

/// Such as `12.5%`.
pub fn percentage(share: f64) -> String {
    match share {
        _ if share > 0.0 && share < 0.0005 => "<0.1%".to_owned(),
        _ => format!("{:.1}%", 100.0 * share),
    }
}

impl Cost {
    pub fn new(counts: Counts, measured: &Measured) -> Cost {
        let weight = measured.weight();
        Cost {
            share: counts.get(weight) as f64 / measured.total.get(weight).max(1) as f64,
            main_stall: counts.stalls_in_order().first().map(|&(key, _)| key.to_owned()),
            counts,
            weight,
        }
    }

    /// Each loop's includes those of the loops inside it.
    pub fn of_loops(loops: &[Loop], measured: &Measured) -> Vec<Cost> {
        let mut sums = vec![Counts::default(); loops.len()];
        for (position, found) in loops.iter().enumerate().rev() {
            let (outer, own) = sums.split_at_mut(position);
            let members = found.own.iter().flat_map(|run| &measured.counts[run.clone()]);
            members.for_each(|counts| own[0].add(counts));
            found.parent.into_iter().for_each(|parent| outer[parent].add(&own[0]));
        }
        sums.into_iter().map(|sum| Cost::new(sum, measured)).collect()
    }

    pub fn amount(&self) -> u64 {
        self.counts.get(self.weight)
    }

    /// Such as `120 samples (12.5%)`.
    pub fn amount_in_words(&self) -> String {
        let share = percentage(self.share);
        match self.weight {
            Counter::Samples => format!("{} ({share})", plural(self.amount() as usize, "sample")),
            Counter::Latency => format!("{share} of the latency"),
            other => format!("{} {} ({share})", self.amount(), other.label()),
        }
    }

    /// Such as `120 samples (12.5%), mainly long scoreboard`.
    pub fn summary(&self) -> String {
        let stall = self.main_stall.as_deref().map(|key| format!(", mainly {}", stall_name(key)));
        self.amount_in_words() + &stall.unwrap_or_default()
    }
}
