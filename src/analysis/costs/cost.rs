//! What each access costs the warps of a block.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::count::{Count, may_collide, sectors, wavefronts};
use super::site::{Manner, Memory, Site, sites};
use crate::analysis::formulas::{Formula, Kind, NodeId, Partial, Role, Scope};
use crate::analysis::lanes::{Lanes, Launched, Moment, Warp, lanes_in};
use crate::isa::{Banks, SECTOR_BYTES};
use crate::model::memory::{Region, region_at};
use crate::model::poll_cancellation;

/// So many iterations of a loop are tried, where they may not all cost the same.
pub const ITERATIONS_TRIED: u32 = 16;

/// All that costs depend on.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub launched: Launched<'a>,
    pub banks: Banks,
}

#[derive(Clone, Debug)]
pub struct Cost {
    pub site: Site,
    pub outcome: Arc<Outcome>,
}

/// What counting found. The accesses of one [`Likeness`] share it.
#[derive(Debug)]
pub struct Outcome {
    /// The first of those accesses, which was counted for them all.
    sample: Site,
    /// It is `None` if the first warp skips the access where others make it.
    pub first: Option<Request>,
    /// That of the warp that wastes most. It is `None` if no warp of such a block makes the access.
    pub worst: Option<Request>,
    /// A later iteration that costs the worst warp more than its first does.
    pub later: Option<Request>,
    /// Whether the worst warp's request costs the same in every block and iteration.
    pub is_steady: bool,
    /// The most that it may cost in a later block, if that is more.
    pub in_other_blocks: Option<u32>,
    /// Why the cost of some warp is not exact.
    pub doubt: Option<Doubt>,
}

/// One warp's access, once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub warp: u32,
    pub moment: Moment,
    /// The lanes that are counted.
    pub lanes: u32,
    /// Whether some of them take part only under a condition that cannot be decided.
    pub is_conditional: bool,
    pub count: Count,
    /// The first lane's address without its formula's offset, if it is exact.
    start: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The distances between the lanes depend on these.
    Distance(Vec<NodeId>),
    /// The lanes' distances are known, but where they start depends on these.
    Alignment(Vec<NodeId>),
    /// A generic address may lead to shared memory or to global.
    Space,
    /// Lanes meet in a word, and the hardware's way of serving that is not published.
    Collision,
}

/// Unrolled code has many accesses that differ only by an offset that leaves their cost the same.
type Likeness = (Formula, Formula, Formula, Option<Memory>, Manner, u32, u32);

impl Doubt {
    pub fn unknowns(&self) -> &[NodeId] {
        match self {
            Doubt::Distance(unknowns) | Doubt::Alignment(unknowns) => unknowns,
            Doubt::Space | Doubt::Collision => &[],
        }
    }
}

impl Outcome {
    fn uncounted(sample: Site) -> Outcome {
        Outcome {
            sample,
            first: None,
            worst: None,
            later: None,
            is_steady: false,
            in_other_blocks: None,
            doubt: sample.memory.is_none().then_some(Doubt::Space),
        }
    }

    /// The request that costs most, in whichever iteration.
    pub fn dearest(&self) -> Option<Request> {
        self.later.or(self.worst)
    }
}

impl Cost {
    /// Which of machine code's shared `arrays` it accesses.
    pub fn array<'r>(&self, arrays: &'r [Region]) -> Option<&'r Region> {
        let offset = self.site.address.low.offset;
        let address = self
            .outcome
            .first
            .or(self.outcome.worst)?
            .start
            .map_or(offset, |it| it.wrapping_add(offset));
        region_at(arrays, address.into())
    }

    /// Whether some request certainly costs more than it need.
    pub fn is_wasteful(&self) -> bool {
        [self.outcome.worst, self.outcome.later]
            .iter()
            .flatten()
            .any(|request| request.count.is_wasteful())
    }

    pub fn has_conflict(&self) -> bool {
        self.site.memory == Some(Memory::Shared) && self.is_wasteful()
    }
}

impl Setting<'_> {
    /// The costs, in the order of the code.
    pub(super) fn costs(self) -> Vec<Cost> {
        let sites = || sites(self.launched.function, self.launched.formulas);
        let (mut unlike, mut positions) = (Vec::new(), FxHashMap::default());
        let position_of = |site: Site| {
            *positions.entry(self.likeness(site)).or_insert_with(|| {
                unlike.push(Outcome::uncounted(site));
                unlike.len() - 1
            })
        };
        let positions: Vec<usize> = sites().map(position_of).collect();
        // An access that no warp makes in the first block's first iteration is counted for whenever it does run.
        for moment in [Moment::First, Moment::Any] {
            let mut pending: Vec<&mut Outcome> =
                unlike.iter_mut().filter(|it| it.worst.is_none()).collect();
            for number in 0..self.launched.warp_count() {
                poll_cancellation();
                let mut warp = self.launched.warp(number, moment);
                pending.iter_mut().for_each(|cost| self.add_warp(cost, &mut warp));
            }
        }
        self.compare_moments(&mut unlike);
        let outcomes: Vec<Arc<Outcome>> = unlike.into_iter().map(Arc::new).collect();
        let mut costs = Vec::with_capacity(positions.len());
        costs.extend(
            sites()
                .zip(positions)
                .map(|(site, position)| Cost { site, outcome: outcomes[position].clone() }),
        );
        costs
    }

    fn period(self, site: Site) -> u32 {
        if site.memory == Some(Memory::Shared) { self.banks.period() } else { SECTOR_BYTES }
    }

    fn likeness(self, site: Site) -> Likeness {
        let low = site.address.low;
        let low = Formula { offset: low.offset % self.period(site).max(site.bytes), ..low };
        (low, site.address.high, site.condition, site.memory, site.manner, site.bytes, site.lanes)
    }

    fn add_warp(self, cost: &mut Outcome, warp: &mut Warp) {
        let site = cost.sample;
        let Some(request) = self.request(site, warp, u32::MAX) else { return };
        if request.warp == 0 {
            cost.first = Some(request);
        }
        let waste = |it: Request| (it.count.most.saturating_sub(it.count.ideal), it.count.most);
        if cost.worst.is_none_or(|worst| waste(request) > waste(worst)) {
            cost.worst = Some(request);
        }
        if request.count.exact().is_none() && cost.doubt.is_none() {
            cost.doubt = Some(self.doubt(site, warp, request.lanes));
        }
    }

    /// The result is `None` if no lane among `running` takes part.
    fn request(self, site: Site, warp: &mut Warp, running: u32) -> Option<Request> {
        let members = warp.members(site.condition);
        let lanes = Some(members.possible & site.lanes & running).filter(|&lanes| lanes != 0)?;
        let is_conditional = lanes & !members.certain != 0;
        // Every single lane costs the same, so the first stands for whichever it is.
        let is_single = is_conditional && warp.picks_one_lane(site.condition);
        let lanes = if is_single { 1 << lanes.trailing_zeros() } else { lanes };
        let mut addresses = warp.values(site.address.low);
        let count = match site.memory? {
            Memory::Global => {
                if self.launched.formulas.store()[site.address.high].varies {
                    part_distant_lanes(&mut addresses, &warp.values(site.address.high), lanes);
                }
                sectors(&addresses, lanes, site.bytes)
            }
            Memory::Shared => {
                let count = wavefronts(self.banks, &addresses, lanes, site.bytes);
                match self.takes_turns(site) && may_collide(&addresses, lanes) {
                    true => Count { most: lanes.count_ones(), ..count },
                    false => count,
                }
            }
        };
        let start = addresses[lanes.trailing_zeros() as usize].exact();
        let start = start.map(|address| address.wrapping_sub(site.address.low.offset));
        Some(Request {
            warp: warp.number,
            moment: warp.moment,
            lanes,
            is_conditional,
            count,
            start,
        })
    }

    /// Whether lanes that access the same word of shared memory may have to wait for each other.
    fn takes_turns(self, site: Site) -> bool {
        site.manner == Manner::Atomic || !self.banks.broadcasts_freely
    }

    fn doubt(self, site: Site, warp: &mut Warp, lanes: u32) -> Doubt {
        let addresses = warp.values(site.address.low);
        let first = lanes.trailing_zeros() as usize;
        if lanes_in(lanes).any(|lane| addresses[lane].fingerprint != addresses[first].fingerprint) {
            return Doubt::Distance(warp.dividers(site.address.low, lanes));
        }
        if site.memory == Some(Memory::Shared)
            && self.takes_turns(site)
            && may_collide(&addresses, lanes)
        {
            return Doubt::Collision;
        }
        let is_loose =
            |term: &Formula| !warp.values(*term)[first].open.is_multiple_of(self.period(site));
        let loose: Vec<Formula> =
            self.launched.formulas.store().terms(site.address.low).filter(is_loose).collect();
        match loose.is_empty() {
            true => Doubt::Distance(warp.unknowns_in([site.address.high])),
            false => Doubt::Alignment(warp.unknowns_in(loose)),
        }
    }

    /// Finds out whether other blocks and iterations cost the same, and if not, tries some iterations.
    fn compare_moments(self, costs: &mut [Outcome]) {
        let store = self.launched.formulas.store();
        let mut general: FxHashMap<u32, Warp> = FxHashMap::default();
        let mut unsteady: BTreeMap<(Scope, u32), Vec<usize>> = BTreeMap::new();
        for (position, cost) in costs.iter_mut().enumerate() {
            let Some(worst) = cost.worst.filter(|it| it.count.exact().is_some()) else { continue };
            let warp = general
                .entry(worst.warp)
                .or_insert_with(|| self.launched.warp(worst.warp, Moment::Any));
            let anywhere = self.request(cost.sample, warp, u32::MAX);
            cost.is_steady = anywhere.is_some_and(|it| it.count == worst.count);
            let is_block = |&node: &NodeId| matches!(store[node].kind, Kind::Special(it) if it.role == Role::BlockIndex);
            let dearer = anywhere
                .filter(|it| it.count.most > worst.count.most && it.count.exact().is_none());
            let by_block = dearer.filter(|it| {
                self.doubt(cost.sample, warp, it.lanes).unknowns().iter().any(is_block)
            });
            cost.in_other_blocks = by_block.map(|it| it.count.most);
            if !cost.is_steady && worst.moment == Moment::First {
                for scope in store.counters([cost.sample.condition, cost.sample.address.low]) {
                    unsteady.entry((scope, worst.warp)).or_default().push(position);
                }
            }
        }
        for ((scope, number), positions) in unsteady {
            poll_cancellation();
            self.try_iterations(scope, number, costs, positions);
        }
    }

    fn try_iterations(
        self,
        scope: Scope,
        number: u32,
        costs: &mut [Outcome],
        mut positions: Vec<usize>,
    ) {
        let (mut warp, mut running) = (self.launched.warp(number, Moment::First), u32::MAX);
        for ended in 1..ITERATIONS_TRIED {
            running &= warp.members(self.launched.formulas.repeats(scope)).possible;
            warp = self.launched.warp(number, Moment::Later(scope, ended));
            positions.retain(|&position| {
                let cost = &mut costs[position];
                let Some(request) = self.request(cost.sample, &mut warp, running) else {
                    return true;
                };
                let so_far = cost.dearest().map_or(0, |it| it.count.most);
                if request.count.exact().is_some_and(|count| count > so_far) {
                    cost.later = Some(request);
                }
                request.count.exact().is_some()
            });
            if positions.is_empty() || running == 0 {
                return;
            }
        }
    }
}

/// Costs look at the low words of addresses. Lanes that are close in those may still lie 4 GiB or more apart.
fn part_distant_lanes(addresses: &mut Lanes, high: &Lanes, lanes: u32) {
    /// A sign and a few carries explain a gap in the high words up to this.
    const EXPLAINED: u32 = 4;
    let first = lanes.trailing_zeros() as usize;
    let is_distant = |lane: usize| {
        let gap = high[lane].minus(high[first]);
        (gap.known as i32).unsigned_abs() > EXPLAINED
            || (addresses[lane] == addresses[first] && gap.exact().is_some_and(|gap| gap != 0))
    };
    if lanes_in(lanes).any(is_distant) {
        for (address, high) in addresses.iter_mut().zip(high) {
            *address = address.plus(Partial::unknown(high, 1 << 31));
        }
    }
}
