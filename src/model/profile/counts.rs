//! The figures that a profile has for one instruction, or summed for several.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Counter {
    /// How often the profiler found a warp about to issue the instruction.
    Samples,
    /// The cycles from issue to completion, summed over the threads.
    Latency,
    WarpExecutions,
    ThreadExecutions,
    ExposedLatency,
    /// The most ways of any bank conflict. It alone is not summed.
    ConflictWays,
    SharedAccesses,
    Wavefronts,
    ExcessWavefronts,
    GlobalAccesses,
    Transactions,
    Sectors,
    ExcessSectors,
    DramBytes,
    Divergences,
}

/// Each counter, its words for the user, and the names of its column in either tool.
#[rustfmt::skip]
const COUNTERS: &[(Counter, &str, &[&str])] = &[
    (Counter::Samples, "samples", &["Warp Stall Sampling (All Samples)", "Warp Stall Sampling (All Cycles)", "Sampling Data (All)", "# Samples"]),
    (Counter::Latency, "cycles of latency over all threads", &["latency"]),
    (Counter::WarpExecutions, "runs by warps", &["Instructions Executed"]),
    (Counter::ThreadExecutions, "runs by threads", &["Thread Instructions Executed", "count"]),
    (Counter::ExposedLatency, "cycles of exposed latency", &["exposed_latency"]),
    (Counter::ConflictWays, "ways of bank conflict", &["L1 Conflicts Shared N-Way"]),
    (Counter::SharedAccesses, "shared accesses by warps", &["smem_warp"]),
    (Counter::Wavefronts, "wavefronts", &["L1 Wavefronts Shared", "smem_bk_conflicts"]),
    (Counter::ExcessWavefronts, "excess wavefronts", &["L1 Wavefronts Shared Excessive"]),
    (Counter::GlobalAccesses, "global accesses by warps", &["gmem_warp"]),
    (Counter::Transactions, "memory transactions", &["gmem_access_generated"]),
    (Counter::Sectors, "sectors", &["L2 Theoretical Sectors Global"]),
    (Counter::ExcessSectors, "excess sectors", &["L2 Theoretical Sectors Global Excessive"]),
    (Counter::DramBytes, "bytes of DRAM traffic", &["dram_traffic"]),
    (Counter::Divergences, "divergences", &["warp_divergence"]),
];

/// A heading that wraps in mid-word loses or gains spaces, so those do not count.
pub(super) fn is_heading(text: &str, heading: &str) -> bool {
    let letters =
        |text| str::bytes(text).filter(|&byte| byte != b' ').map(|it| it.to_ascii_lowercase());
    letters(text).eq(letters(heading))
}

impl Counter {
    pub(super) fn of_column(heading: &str) -> Option<Counter> {
        let has_it = |names: &[&str]| names.iter().any(|name| is_heading(heading, name));
        COUNTERS.iter().find(|(_, _, names)| has_it(names)).map(|&(counter, ..)| counter)
    }

    pub fn label(self) -> &'static str {
        COUNTERS.iter().find(|row| row.0 == self).map_or("", |row| row.1)
    }
}

/// Whatever is zero is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    #[serde(flatten)]
    pub figures: BTreeMap<Counter, u64>,
    /// The samples for each stall reason, by what follows `stall_` in its column's name.
    pub stalls: BTreeMap<Box<str>, u64>,
}

impl Counts {
    pub fn get(&self, counter: Counter) -> u64 {
        self.figures.get(&counter).copied().unwrap_or(0)
    }

    pub(super) fn set(&mut self, counter: Counter, count: u64) {
        if count > 0 {
            self.figures.insert(counter, count);
        }
    }

    pub fn add(&mut self, other: &Counts) {
        for (&counter, &count) in &other.figures {
            let own = self.figures.entry(counter).or_default();
            *own = match counter {
                Counter::ConflictWays => count.max(*own),
                _ => count.saturating_add(*own),
            };
        }
        for (reason, &count) in &other.stalls {
            let own = self.stalls.entry(reason.clone()).or_default();
            *own = count.saturating_add(*own);
        }
    }

    /// The commonest first.
    pub fn stalls_in_order(&self) -> Vec<(&str, u64)> {
        let mut stalls: Vec<_> = self.stalls.iter().map(|(key, &count)| (&**key, count)).collect();
        stalls.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        stalls
    }
}

/// Reads `1234`, `1,234`, `1.234` or `1234.00`, as locales and spreadsheets write it. No value is zero.
pub(super) fn parse_count(cell: &str) -> Option<u64> {
    let cell = cell.trim();
    if matches!(cell, "" | "-" | "n/a") {
        return Some(0);
    }
    let is_separator = |c: char| matches!(c, ',' | '.' | '\'' | '’') || c.is_whitespace();
    let whole = match cell.rsplit_once([',', '.']) {
        Some((whole, fraction)) if fraction.len() != 3 && fraction.bytes().all(|it| it == b'0') => {
            whole
        }
        _ => cell,
    };
    let is_grouped = whole.split(is_separator).skip(1).all(|group| group.len() == 3);
    whole.replace(is_separator, "").parse().ok().filter(|_| is_grouped)
}
