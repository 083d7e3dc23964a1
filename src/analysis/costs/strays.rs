//! Threads whose access to shared memory is certainly misaligned, or certainly outside its array.

use super::site::{Memory, Site, sites};
use crate::analysis::formulas::{Formula, Formulas, GivenValues, Partial};
use crate::analysis::lanes::{Launched, Moment, lanes_in};
use crate::ir::{Function, SymbolId};
use crate::model::launch::Shape;

#[derive(Clone, Copy, Debug)]
pub struct Stray {
    pub site: Site,
    /// The `tid` of the first such thread in the first block.
    pub thread: [u32; 3],
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Outside { variable: SymbolId, offset: i64, length: u64 },
    Misaligned { remainder: u32, modulus: u32 },
}

/// `length_of` gives the bytes of a variable, where they are known.
pub fn strays(
    function: &Function,
    formulas: &Formulas,
    block: Shape,
    length_of: impl Fn(SymbolId) -> Option<u64>,
) -> Vec<Stray> {
    let mut suspects: Vec<Site> =
        sites(function, formulas).filter(|site| site.memory == Some(Memory::Shared)).collect();
    let mut found = Vec::new();
    let launched = Launched { function, formulas, block, given: &GivenValues::default() };
    for number in 0..launched.warp_count() {
        let mut warp = launched.warp(number, Moment::First);
        suspects.retain(|&site| {
            let variable = formulas.store().variable_of(site.address.low);
            let start =
                variable.map_or(Partial::exactly(0), |(_, node)| warp.values(Formula::of(node))[0]);
            let (variable, addresses) = (variable.map(|it| it.0), warp.values(site.address.low));
            let stray =
                lanes_in(warp.members(site.condition).certain & site.lanes).find_map(|lane| {
                    let offset =
                        addresses[lane].minus(start).exact().map(|it| i64::from(it as i32));
                    let outside = offset.zip(variable).and_then(|(offset, variable)| {
                        let length = length_of(variable)?;
                        let is_inside = u64::try_from(offset)
                            .is_ok_and(|it| it + u64::from(site.bytes) <= length);
                        (!is_inside).then_some(Fault::Outside { variable, offset, length })
                    });
                    let fault = outside.or_else(|| misalignment(addresses[lane], site.bytes))?;
                    Some(Stray { site, thread: warp.thread_index(lane), fault })
                });
            found.extend(stray);
            stray.is_none()
        });
    }
    found.sort_by_key(|stray| stray.site.instruction);
    found
}

fn misalignment(address: Partial, bytes: u32) -> Option<Fault> {
    let modulus = 1 << address.aligned_bits().min(bytes.ilog2());
    let remainder = address.known % modulus;
    (remainder != 0).then_some(Fault::Misaligned { remainder, modulus })
}
