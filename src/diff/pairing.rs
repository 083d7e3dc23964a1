//! Finds each old function among the new ones, also where its name has changed.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::shape::{digest, spell};
use crate::isa::Target;
use crate::model::{self, Db, Item, demangle};

pub struct Candidate {
    /// It is empty for pasted lines.
    pub symbol: SmolStr,
    pub target: Option<Target>,
}

/// A function's instructions in brief.
pub struct Sketch {
    /// A digest of all their shapes, in any order.
    whole: u64,
    /// The lowest digests of single instructions, in order. They are a fair sample of all.
    sample: Vec<u64>,
}

const SAMPLE_SIZE: usize = 128;
/// The share of their instructions that two functions of unrelated names must have in common.
const LEAST_LIKENESS: f64 = 0.75;
/// Past this many comparisons, a function is found only by its name or by its exact code.
const MOST_COMPARISONS: usize = 1 << 20;

impl Sketch {
    pub fn of(db: &dyn Db, item: Item) -> Sketch {
        let mut counts: FxHashMap<u64, u32> = FxHashMap::default();
        let numbered = spell(&model::decode(db, item), item.text(db)).into_iter().map(|spelling| {
            digest((
                spelling.shape,
                *counts.entry(spelling.shape).and_modify(|it| *it += 1).or_default(),
            ))
        });
        let mut sample: Vec<u64> = numbered.collect();
        sample.sort_unstable();
        let whole = digest(&sample);
        Sketch { whole, sample: sample[..sample.len().min(SAMPLE_SIZE)].to_vec() }
    }

    /// The share of the instructions in either that are in both.
    fn likeness(&self, other: &Sketch) -> f64 {
        let (mut own, mut other) = (&self.sample[..], &other.sample[..]);
        let (mut shared, mut seen) = (0, 0);
        while seen < SAMPLE_SIZE
            && let Some(lowest) = own.first().into_iter().chain(other.first()).min().copied()
        {
            let rests = [own, other].map(|sample| sample.strip_prefix(&[lowest]));
            shared += usize::from(rests.iter().all(Option::is_some));
            (own, other, seen) = (rests[0].unwrap_or(own), rests[1].unwrap_or(other), seen + 1);
        }
        shared as f64 / seen.max(1) as f64
    }
}

struct Pairing {
    /// On each side, the functions that have no partner yet, in order.
    left: [Vec<usize>; 2],
    pairs: Vec<[Option<usize>; 2]>,
}

impl Pairing {
    /// Pairs the functions that have the same key, in their order. `key` takes a side and a function.
    fn by<Key: Hash + Eq>(&mut self, key: impl Fn(usize, usize) -> Key) {
        let mut waiting: FxHashMap<Key, VecDeque<usize>> = FxHashMap::default();
        self.left[1].iter().for_each(|&new| waiting.entry(key(1, new)).or_default().push_back(new));
        let found = self.left[0]
            .iter()
            .filter_map(|&old| Some([old, waiting.get_mut(&key(0, old))?.pop_front()?]));
        self.add(found.collect());
    }

    /// A function that is offered several partners gets the first.
    fn add(&mut self, offers: Vec<[usize; 2]>) {
        let mut taken = [FxHashSet::default(), FxHashSet::default()];
        for [old, new] in offers {
            if !taken[0].contains(&old) && taken[1].insert(new) {
                taken[0].insert(old);
                self.pairs.push([Some(old), Some(new)]);
            }
        }
        for (left, taken) in self.left.iter_mut().zip(taken) {
            left.retain(|index| !taken.contains(index));
        }
    }
}

/// Returns each function's position on both sides: in the new order, and then those that were
/// removed. `sketch` takes a side and some positions, and is asked only where names do not decide.
pub fn pair_functions(
    sides: [&[Candidate]; 2],
    sketch: impl Fn(usize, &[usize]) -> Vec<Sketch>,
) -> Vec<[Option<usize>; 2]> {
    // Two builds for one target each are compared even if those differ.
    let has_one_target = sides.iter().all(|side| side.iter().all(|it| it.target == side[0].target));
    let target = |side: usize, index: usize| sides[side][index].target.filter(|_| !has_one_target);
    let symbol = |side: usize, index: usize| &sides[side][index].symbol;
    let mut pairing =
        Pairing { left: sides.map(|side| (0..side.len()).collect()), pairs: Vec::new() };
    pairing.by(|side, index| (target(side, index), symbol(side, index)));
    if matches!(sides, [[old], [new]] if old.symbol.is_empty() || new.symbol.is_empty()) {
        pairing.by(|_, _| ());
    }
    if pairing.left.iter().all(|left| !left.is_empty()) {
        let known = [0, 1].map(|side| -> FxHashMap<usize, _> {
            let left = &pairing.left[side];
            let facts = |(&index, sketch)| {
                (index, (sketch, demangle::short_name(symbol(side, index)), target(side, index)))
            };
            left.iter().zip(sketch(side, left)).map(facts).collect()
        });
        let whole = |side: usize, index: usize| (target(side, index), known[side][&index].0.whole);
        let name = |side: usize, index: usize| demangle::qualified_name(symbol(side, index));
        pairing.by(|side, index| (whole(side, index), name(side, index)));
        pairing.by(|side, index| (target(side, index), name(side, index)));
        pairing.by(whole);
        let [left, right] = &pairing.left;
        let is_affordable = left.len() * right.len() <= MOST_COMPARISONS;
        let all = left
            .iter()
            .filter(|_| is_affordable)
            .flat_map(|&old| right.iter().map(move |&new| [old, new]));
        let score = |pair: [usize; 2]| {
            let (old, new) = (&known[0][&pair[0]], &known[1][&pair[1]]);
            let score =
                (old.2 == new.2).then(|| old.0.likeness(&new.0) + f64::from(old.1 == new.1))?;
            (score >= LEAST_LIKENESS).then_some((score, pair))
        };
        let mut offers: Vec<(f64, [usize; 2])> = all.filter_map(score).collect();
        offers.sort_by(|first, second| second.0.total_cmp(&first.0));
        pairing.add(offers.into_iter().map(|(_, pair)| pair).collect());
    }
    let Pairing { left: [removed, added], mut pairs } = pairing;
    pairs.extend(added.into_iter().map(|new| [None, Some(new)]));
    pairs.sort_by_key(|pair| pair[1]);
    pairs.extend(removed.into_iter().map(|old| [Some(old), None]));
    pairs
}
