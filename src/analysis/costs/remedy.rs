//! The padding and the swizzle that remove a bank conflict.
//!
//! Each candidate moves the array's bytes. It is tried on every warp's access, and on the other accesses to the array.

use std::ops::Range;

use super::cost::{Cost, Setting};
use super::count::wavefronts;
use super::site::{Memory, Site};
use crate::analysis::formulas::{Formula, Partial};
use crate::analysis::lanes::{Lanes, Moment, lanes_in};
use crate::ir::SymbolId;
use crate::isa::Banks;
use crate::model::memory::{Region, region_at};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

/// The accesses of one function to shared memory, with each lane's offset in its array.
pub struct SharedAccesses {
    banks: Banks,
    accesses: Vec<Access>,
}

struct Access {
    site: Site,
    array: Array,
    /// For each warp that makes it, the offsets and the lanes that take part.
    requests: Vec<(Lanes, u32)>,
    extent: Range<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Array {
    Named(SymbolId),
    At(u64),
    /// Nothing says where arrays start and end.
    Unknown,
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
    /// `regions` are machine code's shared variables. An access whose offsets are not exact is left out.
    pub fn new(setting: Setting, costs: &[Cost], regions: &[Region]) -> SharedAccesses {
        let store = setting.launched.formulas.store();
        let mut warps: Vec<_> = (0..setting.launched.warp_count())
            .map(|it| setting.launched.warp(it, Moment::First))
            .collect();
        let shared =
            costs.iter().map(|cost| cost.site).filter(|site| site.memory == Some(Memory::Shared));
        let accesses = shared.filter_map(|site| {
            let variable = store.variable_of(site.address.low);
            let mut requests = Vec::new();
            for warp in &mut warps {
                let lanes = warp.members(site.condition).possible & site.lanes;
                let start = variable
                    .map_or(Partial::exactly(0), |(_, node)| warp.values(Formula::of(node))[0]);
                let offsets = warp.values(site.address.low).map(|address| address.minus(start));
                lanes_in(lanes).try_for_each(|lane| offsets[lane].exact().map(drop))?;
                requests.extend((lanes != 0).then_some((offsets, lanes)));
            }
            let all = requests
                .iter()
                .flat_map(|(offsets, lanes)| lanes_in(*lanes).map(|it| offsets[it].known));
            let extent = all.clone().min()?..all.max()?.saturating_add(site.bytes);
            let array = match (variable, region_at(regions, extent.start.into())) {
                (Some((symbol, _)), _) => Array::Named(symbol),
                (None, Some(region)) => {
                    let offsets = requests.iter_mut().flat_map(|request| &mut request.0);
                    offsets.for_each(|offset| {
                        offset.known = offset.known.wrapping_sub(region.start as u32)
                    });
                    Array::At(region.start)
                }
                (None, None) => Array::Unknown,
            };
            Some(Access { site, array, requests, extent })
        });
        SharedAccesses { banks: setting.banks, accesses: accesses.collect() }
    }

    /// The best padding and the best swizzle that help an instruction and harm no other.
    pub fn remedies(&self, instruction: usize) -> Vec<Remedy> {
        let position = self.accesses.partition_point(|it| it.site.instruction < instruction);
        let Some(own) = self.accesses.get(position).filter(|it| it.site.instruction == instruction)
        else {
            return Vec::new();
        };
        let overlaps = |other: &Access| {
            other.extent.start < own.extent.end && own.extent.start < other.extent.end
        };
        let peers = self
            .accesses
            .iter()
            .filter(|it| it.array == own.array && (own.array != Array::Unknown || overlaps(it)));
        // Moving less than the widest access would split it.
        let unit = peers.clone().map(|it| it.site.bytes).fold(4, u32::max);
        let (before, width) = (self.worst(own, None), self.banks.count * 4);
        let pads = rows_of(own, width).into_iter().filter(|row| row % unit == 0).flat_map(|row| {
            (unit..=width / 2).step_by(unit as usize).map(move |bytes| Change::Pad { row, bytes })
        });
        let swizzles = (1..=(width / unit).ilog2()).flat_map(|bits| {
            (0..8).map(move |doublings| Change::Swizzle {
                row: width << doublings,
                unit,
                rows: 1 << bits,
            })
        });
        let best = |changes: &mut dyn Iterator<Item = Change>| {
            let tried =
                changes.map(|change| Remedy { change, wavefronts: self.worst(own, Some(change)) });
            let mut helpful: Vec<Remedy> =
                tried.filter(|remedy| remedy.wavefronts < before).collect();
            helpful.sort_by_key(|remedy| remedy.wavefronts);
            helpful.into_iter().find(|remedy| {
                peers
                    .clone()
                    .all(|peer| self.worst(peer, Some(remedy.change)) <= self.worst(peer, None))
            })
        };
        let mut found: Vec<Remedy> =
            [best(&mut { pads }), best(&mut { swizzles })].into_iter().flatten().collect();
        let least = found.iter().map(|remedy| remedy.wavefronts).min();
        found.retain(|remedy| Some(remedy.wavefronts) == least);
        found
    }

    fn worst(&self, access: &Access, change: Option<Change>) -> u32 {
        let cost = |(offsets, lanes): &(Lanes, u32)| {
            let moved = offsets.map(|it| {
                Partial::exactly(change.map_or(it.known, |change| change.apply(it.known)))
            });
            wavefronts(self.banks, &moved, *lanes, access.site.bytes).most
        };
        access.requests.iter().map(cost).max().unwrap_or(0)
    }
}

/// The likely lengths of the array's rows: the steps between neighbouring lanes, and else the width of the banks.
fn rows_of(access: &Access, width: u32) -> Vec<u32> {
    let Some((offsets, lanes)) = access.requests.first() else { return Vec::new() };
    let offsets: Vec<u32> = lanes_in(*lanes).map(|lane| offsets[lane].known).collect();
    let steps = offsets.windows(2).filter_map(|pair| pair[1].checked_sub(pair[0]));
    let mut rows = Vec::new();
    for row in steps.filter(|&step| step >= width / 4 && step > access.site.bytes).chain([width]) {
        if !rows.contains(&row) && rows.len() < 4 {
            rows.push(row);
        }
    }
    rows
}
