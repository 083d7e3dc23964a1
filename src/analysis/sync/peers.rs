//! Stands in for the other blocks of a cluster, its **peers**, which are not run.
//!
//! Once no warp can go on, the peers are taken to give a phase what it still lacks, and to pass on
//! all that this block has signalled. If one of the block's own warps turns out to have been
//! merely late, what was found since is taken back.

use super::clock::Agent;
use super::stage::{Mbarrier, Share, Stage};

impl Mbarrier {
    fn own_share(&self) -> Share {
        Share { arrivals: self.count.saturating_sub(self.pending), bytes: self.delivered_bytes }
    }
}

impl Stage<'_> {
    /// Completes the fullest of the awaited phases that this block has a share in, if there is one.
    pub fn let_peers_arrive(&mut self) -> bool {
        let fullness = |number: usize| {
            let own = &self.mbarriers[number];
            (u64::from(own.own_share().arrivals) << 32).checked_div(own.count.into()).unwrap_or(0)
        };
        let awaited = self.polls().into_iter().map(|(number, ..)| number);
        let shared = awaited.filter(|&it| self.script.is_clustered && fullness(it) > 0);
        let Some(number) = shared.max_by_key(|&it| fullness(it)) else { return false };
        self.peers.findings_before.get_or_insert(self.findings.len());
        let own = &mut self.mbarriers[number];
        own.share = own.share.or(Some(own.own_share()));
        own.arriving.join(&self.peers.clock);
        self.complete_phase(number);
        true
    }

    /// Holds a phase that ends, or has too many arrivals, against the first that the peers completed.
    pub fn check_share(&mut self, number: usize) {
        let own = &self.mbarriers[number];
        if own.init.is_some() && own.share.is_some_and(|it| it != own.own_share()) {
            self.distrust_peers();
        }
    }

    /// A warp that arrives without knowing that the last phase has ended was meant for that one.
    pub fn check_lateness(&mut self, warp: usize, number: usize) {
        let own = &self.mbarriers[number];
        let last_end = Agent::mbarrier(self.warps.len(), number).at(own.phase);
        if own.share.is_some() && !self.warps[warp].clock.has_seen(last_end) {
            self.distrust_peers();
        }
    }

    fn distrust_peers(&mut self) {
        if let Some(count) = self.peers.findings_before {
            let later = self.findings.split_off(count);
            self.findings.extend(later.into_iter().filter(|it| it.is_within_warp()));
        }
        self.lose_track();
    }
}
