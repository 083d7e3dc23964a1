//! The table of which bank or sector each lane accesses.

use crate::analysis::costs::{Memory, Request, Setting, Site, phases};
use crate::analysis::lanes::lanes_in;
use crate::isa::SECTOR_BYTES;

const LANES_IN_A_LINE: usize = 16;

/// Lanes that shared memory serves apart stand on lines of their own. There is no table unless the cost is exact.
pub(super) fn table(setting: Setting, site: Site, request: Request) -> Option<String> {
    let addresses = setting.launched.warp(request.warp, request.moment).values(site.address.low);
    let first = addresses[request.lanes.trailing_zeros() as usize];
    request.count.exact()?;
    lanes_in(request.lanes)
        .all(|lane| addresses[lane].fingerprint == first.fingerprint)
        .then_some(())?;
    let (label, groups, period): (_, Vec<u32>, _) = match site.memory? {
        Memory::Global => ("sector", vec![request.lanes], SECTOR_BYTES),
        Memory::Shared => (
            "bank",
            phases(setting.banks, request.lanes, site.bytes).collect(),
            setting.banks.row_bytes,
        ),
    };
    let sector = |lane: usize| addresses[lane].known as i32 >> SECTOR_BYTES.ilog2();
    let lowest = lanes_in(request.lanes).map(sector).min()?;
    let cell = |lane: usize| match site.memory {
        Some(Memory::Shared) => setting.banks.bank_of(addresses[lane].known).to_string(),
        _ => (sector(lane) - lowest).to_string(),
    };
    let width = lanes_in(request.lanes).map(|lane| cell(lane).len()).fold(2, usize::max) + 1;
    let mut text = String::new();
    for group in groups {
        let lanes: Vec<usize> = lanes_in(group).collect();
        for line in lanes.chunks(LANES_IN_A_LINE) {
            let numbers: String = line.iter().map(|lane| format!("{lane:width$}")).collect();
            let cells: String =
                line.iter().map(|&lane| format!("{:>width$}", cell(lane))).collect();
            text += &format!("lane  {numbers}\n{label:6}{cells}\n");
        }
    }
    if !first.open.is_multiple_of(period) {
        text += &format!("Each {label} may be shifted by the same amount.\n");
    }
    Some(text)
}
