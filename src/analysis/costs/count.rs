//! Counts the sectors or the wavefronts of one request, from its lanes' addresses.

use smallvec::SmallVec;

use crate::analysis::formulas::Partial;
use crate::analysis::lanes::{LANES, Lanes, lanes_in};
use crate::isa::{Banks, SECTOR_BYTES};

/// The least and the most that a request may cost. They differ where its addresses are not known well enough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub least: u32,
    pub most: u32,
    /// What it would cost if the same data lay as well as it could.
    pub ideal: u32,
}

type Addresses = SmallVec<[Partial; LANES]>;

impl Count {
    pub fn exact(self) -> Option<u32> {
        (self.least == self.most).then_some(self.least)
    }

    /// Whether it certainly costs more than it need.
    pub fn is_wasteful(self) -> bool {
        self.least > self.ideal
    }
}

/// The distinct addresses of some lanes. Those with the same unknown part are neighbours, in rising order.
fn distinct(addresses: &Lanes, lanes: u32) -> Addresses {
    let mut found: Addresses = lanes_in(lanes).map(|lane| addresses[lane]).collect();
    found.sort_unstable_by_key(|address| (address.fingerprint, address.known));
    found.dedup_by_key(|address| (address.fingerprint, address.known));
    found
}

/// The cost of each group of lanes that share their unknown part, for each value that this part may
/// have below `period`. Two groups may overlap or lie apart, so together they cost between the
/// dearest one and the sum of all.
fn over_groups(
    addresses: &[Partial],
    bytes: u32,
    period: u32,
    cost: impl Fn(&[Partial], u32) -> u32,
) -> (u32, u32) {
    let groups = addresses.chunk_by(|one, other| one.fingerprint == other.fingerprint);
    groups.fold((0, 0), |(least, most), group| {
        let open = group.iter().fold(u32::MAX, |open, address| open & address.open);
        let shifts = (0..period).filter(|shift| shift & !open == 0);
        // A misaligned access is a fault, so the unknown part cannot be one that makes it so.
        let is_aligned = |shift: &u32| group[0].known.wrapping_add(*shift) % bytes.min(period) == 0;
        let can_be_aligned = shifts.clone().any(|shift| is_aligned(&shift));
        let costs = shifts.filter(|it| !can_be_aligned || is_aligned(it)).map(|it| cost(group, it));
        let (own_least, own_most) = costs.fold((u32::MAX, 0), |(a, b), it| (a.min(it), b.max(it)));
        (least.max(own_least), most + own_most)
    })
}

pub(super) fn sectors(addresses: &Lanes, lanes: u32, bytes: u32) -> Count {
    let addresses = distinct(addresses, lanes);
    let (least, most) = over_groups(&addresses, bytes, SECTOR_BYTES, |group, shift| {
        let sector = |address: &Partial| address.known.wrapping_add(shift) / SECTOR_BYTES;
        let changes = group.windows(2).filter(|pair| sector(&pair[0]) != sector(&pair[1])).count();
        // A negative offset sorts last, and may share a sector with the first.
        let wraps = changes > 0 && group.first().map(sector) == group.last().map(sector);
        (changes as u32 + 1 - u32::from(wraps)) * bytes.div_ceil(SECTOR_BYTES)
    });
    Count { least, most, ideal: (addresses.len() as u32 * bytes).div_ceil(SECTOR_BYTES) }
}

/// The sets of lanes that shared memory serves one after another, even if none of them conflict.
pub fn phases(banks: Banks, lanes: u32, bytes: u32) -> impl Iterator<Item = u32> {
    let size = (banks.row_bytes / bytes).clamp(1, banks.lanes);
    let first = u32::MAX >> (32 - size);
    (0..32).step_by(size as usize).map(move |start| first << start & lanes).filter(|&set| set != 0)
}

pub(super) fn wavefronts(banks: Banks, addresses: &Lanes, lanes: u32, bytes: u32) -> Count {
    phases(banks, lanes, bytes).fold(Count::default(), |all, phase| {
        let addresses = distinct(addresses, phase);
        let (least, mut most) = over_groups(&addresses, bytes, banks.period(), |group, shift| {
            most_rows_in_a_bank(banks, group, shift)
        });
        // Unknown parts that are whole rows leave each lane's bank certain.
        if least < most && addresses.iter().all(|address| address.open % banks.row_bytes == 0) {
            most = most_rows_in_a_bank(banks, &addresses, 0);
        }
        Count { least: all.least + least, most: all.most + most, ideal: all.ideal + 1 }
    })
}

/// An access of several words is aligned, so its first word meets whatever its others do.
fn most_rows_in_a_bank(banks: Banks, addresses: &[Partial], shift: u32) -> u32 {
    let place = |address: &Partial| {
        let at = address.known.wrapping_add(shift);
        (banks.bank_of(at), address.fingerprint, at / banks.row_bytes)
    };
    let mut places: SmallVec<[_; LANES]> = addresses.iter().map(place).collect();
    places.sort_unstable();
    places.dedup();
    places.chunk_by(|one, other| one.0 == other.0).map(<[_]>::len).max().unwrap_or(0) as u32
}

/// Whether two of the lanes may access the same word.
pub(super) fn may_collide(addresses: &Lanes, lanes: u32) -> bool {
    let found = distinct(addresses, lanes);
    found.len() < lanes.count_ones() as usize
        || (found.windows(2)).any(|pair| {
            pair[0].fingerprint != pair[1].fingerprint || pair[0].known / 4 == pair[1].known / 4
        })
}
