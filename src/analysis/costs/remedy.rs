//! The padding and the swizzle that remove a bank conflict.
//!
//! Each candidate moves the array's bytes. It is tried on every warp's access, and on the other accesses to the array.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::cost::{Cost, Setting};
use super::count::wavefronts;
use super::site::{Memory, Site};
use crate::analysis::formulas::{Formula, Partial, Sign, Store};
use crate::analysis::lanes::{Lanes, Moment, Warp, lanes_in};
use crate::ir::SymbolId;
use crate::isa::Banks;
use crate::model::memory::Region;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// `bytes` are left unused after every `row` bytes.
    Pad { row: u32, bytes: u32 },
    /// In rows of `row` bytes, the number of each piece of `unit` bytes is XORed with the row's number modulo `rows`.
    Swizzle { row: u32, unit: u32, rows: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remedy {
    pub change: Change,
    /// What the worst warp then takes.
    pub wavefronts: u32,
    /// Whether the offsets of every access to the array are known, so that it was tried on them all.
    pub is_checked: bool,
    /// Whether a padding's `row` is a step between lanes, and so is likely a row of the source's array.
    pub follows_rows: bool,
}

/// The accesses of one function to shared memory, with each lane's offset in its array.
pub struct SharedAccesses {
    banks: Banks,
    /// They are in the order of the code.
    accesses: Vec<Access>,
    arrays: FxHashMap<ArrayId, Array>,
}

struct Access {
    site: Site,
    array: ArrayId,
    /// For each warp that makes it, the offsets and the lanes that take part. It is empty if an offset is not exact.
    requests: Vec<(Lanes, u32)>,
    extent: Range<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ArrayId {
    Named(SymbolId),
    At(u64),
    /// Where nothing says how arrays lie, accesses that overlap count as one array, which starts here.
    Overlapping(u32),
}

#[derive(Default)]
struct Array {
    /// The position of each access, and what its worst warp takes now.
    accesses: Vec<(usize, u32)>,
    /// Moving less than the widest access would split it.
    unit: u32,
    has_unknown_offsets: bool,
    /// Whether each change that was tried leaves every access as cheap as it is.
    verdicts: RefCell<FxHashMap<Change, bool>>,
}

impl Change {
    fn apply(self, offset: u32) -> u32 {
        match self {
            Change::Pad { row, bytes } => offset.wrapping_add((offset / row).wrapping_mul(bytes)),
            Change::Swizzle { row, unit, rows } => offset ^ (offset / row % rows * unit),
        }
    }
}

impl SharedAccesses {
    /// `regions` are machine code's shared variables.
    pub fn new(setting: Setting, costs: &[Cost], regions: &[Region]) -> SharedAccesses {
        let launched = setting.launched;
        let mut warps: Vec<_> =
            (0..launched.warp_count()).map(|it| launched.warp(it, Moment::First)).collect();
        let shared = costs.iter().filter(|cost| cost.site.memory == Some(Memory::Shared));
        let mut accesses: Vec<Access> = shared
            .map(|cost| Access::new(cost, launched.formulas.store(), &mut warps, regions))
            .collect();

        let mut unnamed: Vec<&mut Access> =
            accesses.iter_mut().filter(|it| matches!(it.array, ArrayId::Overlapping(_))).collect();
        unnamed.sort_by_key(|access| access.extent.start);
        let mut run = 0..0;
        for access in unnamed {
            run = if access.extent.start < run.end {
                run.start..run.end.max(access.extent.end)
            } else {
                access.extent.clone()
            };
            access.array = ArrayId::Overlapping(run.start);
        }

        let mut arrays: FxHashMap<ArrayId, Array> = FxHashMap::default();
        for (position, access) in accesses.iter().enumerate() {
            let array = arrays.entry(access.array).or_default();
            array.accesses.push((position, access.worst(setting.banks, None)));
            array.unit = array.unit.max(access.site.bytes).max(4);
            array.has_unknown_offsets |= access.requests.is_empty();
        }
        SharedAccesses { banks: setting.banks, accesses, arrays }
    }

    /// The best padding and the best swizzle that help an instruction and harm no other.
    pub fn remedies(&self, instruction: usize) -> Vec<Remedy> {
        let position = self.accesses.partition_point(|it| it.site.instruction < instruction);
        let Some(own) = self.accesses.get(position).filter(|it| it.site.instruction == instruction)
        else {
            return Vec::new();
        };
        let (array, banks) = (&self.arrays[&own.array], self.banks);
        let (before, width, unit) = (own.worst(banks, None), banks.count * 4, array.unit);
        let rows = rows_of(own, width);
        let pads =
            rows.iter().copied().chain([width]).filter(|row| row % unit == 0).flat_map(|row| {
                (unit..=width / 2)
                    .step_by(unit as usize)
                    .map(move |bytes| Change::Pad { row, bytes })
            });
        let swizzles = (1..=(width / unit).ilog2()).flat_map(|bits| {
            (0..8).map(move |doublings| Change::Swizzle {
                row: width << doublings,
                unit,
                rows: 1 << bits,
            })
        });
        let is_harmless = |change| {
            let is_spared =
                |&(peer, now): &(usize, u32)| self.accesses[peer].worst(banks, Some(change)) <= now;
            *array
                .verdicts
                .borrow_mut()
                .entry(change)
                .or_insert_with(|| array.accesses.iter().all(is_spared))
        };
        let best = |changes: &mut dyn Iterator<Item = Change>| {
            let is_checked = !array.has_unknown_offsets;
            let tried = changes.map(|change| Remedy {
                change,
                wavefronts: own.worst(banks, Some(change)),
                is_checked,
                follows_rows: matches!(change, Change::Pad { row, .. } if rows.contains(&row)),
            });
            let mut helpful: Vec<Remedy> =
                tried.filter(|remedy| remedy.wavefronts < before).collect();
            helpful.sort_by_key(|remedy| remedy.wavefronts);
            helpful.into_iter().find(|remedy| is_harmless(remedy.change))
        };
        let mut found: Vec<Remedy> =
            [best(&mut { pads }), best(&mut { swizzles })].into_iter().flatten().collect();
        let least = found.iter().map(|remedy| remedy.wavefronts).min();
        found.retain(|remedy| Some(remedy.wavefronts) == least);
        found
    }
}

impl Access {
    fn new(cost: &Cost, store: &Store, warps: &mut [Warp], regions: &[Region]) -> Access {
        let (site, region) = (cost.site, cost.array(regions));
        let variable = store.variable_of(site.address.low);
        let mut requests = Vec::new();
        for warp in warps {
            let lanes = warp.members(site.condition).possible & site.lanes;
            let start = match variable {
                Some((_, node)) => warp.values(Formula::of(node))[0],
                None => Partial::exactly(region.map_or(0, |region| region.start as u32)),
            };
            let offsets = warp.values(site.address.low).map(|address| address.minus(start));
            requests.extend((lanes != 0).then_some((offsets, lanes)));
        }
        let offsets =
            requests.iter().flat_map(|(offsets, lanes)| lanes_in(*lanes).map(|lane| offsets[lane]));
        let (least, most) = offsets
            .map(|offset| offset.range(Sign::Unsigned))
            .fold((i64::MAX, 0), |all, own| (all.0.min(own.0), all.1.max(own.1)));
        let extent = least.min(most) as u32..(most as u32).saturating_add(site.bytes);
        if requests
            .iter()
            .any(|(offsets, lanes)| lanes_in(*lanes).any(|lane| offsets[lane].exact().is_none()))
        {
            requests.clear();
        }
        let array = match (variable, region) {
            (Some((symbol, _)), _) => ArrayId::Named(symbol),
            (None, Some(region)) => ArrayId::At(region.start),
            (None, None) => ArrayId::Overlapping(0),
        };
        Access { site, array, requests, extent }
    }

    fn worst(&self, banks: Banks, change: Option<Change>) -> u32 {
        let cost = |(offsets, lanes): &(Lanes, u32)| {
            let moved = offsets.map(|it| {
                Partial::exactly(change.map_or(it.known, |change| change.apply(it.known)))
            });
            wavefronts(banks, &moved, *lanes, self.site.bytes).most
        };
        self.requests.iter().map(cost).max().unwrap_or(0)
    }
}

/// The likely lengths of the array's rows: the steps between neighbouring lanes.
fn rows_of(access: &Access, width: u32) -> Vec<u32> {
    let Some((offsets, lanes)) = access.requests.first() else { return Vec::new() };
    let offsets: Vec<u32> = lanes_in(*lanes).map(|lane| offsets[lane].known).collect();
    let steps = offsets.windows(2).filter_map(|pair| pair[1].checked_sub(pair[0]));
    let mut rows = Vec::new();
    for row in steps.filter(|&step| step >= width / 4 && step > access.site.bytes) {
        if !rows.contains(&row) && rows.len() < 4 {
            rows.push(row);
        }
    }
    rows
}
