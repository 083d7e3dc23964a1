//! Chooses, among the images of one file, the PTX or ELF of each listing.
//!
//! Two modules of a program may hold different kernels of one name, so where candidates are equally
//! good, the listings for one target take them in order.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::{Fingerprint, targets_agree};
use super::verdict::{Agreement, Mismatch, Provenance, Role};
use crate::isa::Target;

/// Every module of a program may have one kernel, such as CUB's `EmptyKernel`. Comparing each
/// listing with only this many of those keeps the work linear.
const MOST_NAMESAKES: usize = 16;

/// Gives each listing the index of its candidate, or the reason why the nearest one does not fit.
pub fn pair(
    listings: &[Fingerprint],
    candidates: &[Fingerprint],
    role: Role,
    provenance: Provenance,
) -> Vec<Result<(usize, Agreement), Mismatch>> {
    if candidates.is_empty() {
        return vec![Err(Mismatch::Lacks(role)); listings.len()];
    }
    let mut pool = Pool::new(candidates, role);
    listings.iter().map(|listing| pool.take_best(listing, provenance)).collect()
}

/// A function's name, and the source file if only the candidates from that file are meant.
type Key<'a> = (&'a str, Option<&'a str>);

struct Pool<'a> {
    candidates: &'a [Fingerprint],
    role: Role,
    by_function: FxHashMap<Key<'a>, Vec<usize>>,
    /// There is a queue for each target and each name that many candidates share.
    queues: FxHashMap<(Key<'a>, Option<Target>), Queue>,
    /// Each candidate that a listing has taken, with that listing's target.
    taken: FxHashSet<(usize, Option<Target>)>,
}

/// Candidates with a function in common, in the order that the listings for one target prefer.
struct Queue {
    first: usize,
    /// Taken candidates are dropped when they are met.
    waiting: VecDeque<usize>,
}

impl<'a> Pool<'a> {
    fn new(candidates: &'a [Fingerprint], role: Role) -> Pool<'a> {
        let mut by_function: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
        if candidates.len() > 1 {
            for (index, candidate) in candidates.iter().enumerate() {
                keys(candidate).for_each(|key| by_function.entry(key).or_default().push(index));
            }
        }
        Pool {
            candidates,
            role,
            by_function,
            queues: Default::default(),
            taken: Default::default(),
        }
    }

    fn take_best(
        &mut self,
        listing: &'a Fingerprint,
        provenance: Provenance,
    ) -> Result<(usize, Agreement), Mismatch> {
        let shortlist = self.shortlist(listing).into_iter();
        let judged = shortlist
            .map(|index| (index, listing.judge(&self.candidates[index], self.role, provenance)));
        let best = judged.min_by_key(|(index, outcome)| {
            let candidate = &self.candidates[*index];
            (
                Reverse(outcome.as_ref().ok().map(|agreement| agreement.shared_functions)),
                candidate.identifier != listing.identifier,
                distance(listing, candidate, self.role),
                self.taken.contains(&(*index, listing.target)),
                candidate.functions.len(),
                *index,
            )
        });
        let (index, outcome) = best.ok_or(Mismatch::Unrelated)?;
        let agreement = outcome?;
        self.taken.insert((index, listing.target));
        Ok((index, agreement))
    }

    /// The candidates that are worth comparing with `listing`.
    fn shortlist(&mut self, listing: &'a Fingerprint) -> FxHashSet<usize> {
        // A sole candidate can fit even where no function has a name.
        if self.candidates.len() == 1 {
            return [0].into_iter().collect();
        }
        let mut shortlist = FxHashSet::default();
        for key in keys(listing) {
            let Some(namesakes) = self.by_function.get(&key) else { continue };
            if namesakes.len() <= MOST_NAMESAKES {
                shortlist.extend(namesakes);
                continue;
            }
            let queue = self.queues.entry((key, listing.target)).or_insert_with(|| {
                let mut order = namesakes.clone();
                order.sort_by_key(|&index| {
                    let candidate = &self.candidates[index];
                    (distance(listing, candidate, self.role), candidate.functions.len())
                });
                Queue { first: order[0], waiting: order.into() }
            });
            shortlist.insert(queue.first);
            shortlist
                .extend(queue.next_free(|index| self.taken.contains(&(index, listing.target))));
        }
        shortlist
    }
}

impl Queue {
    fn next_free(&mut self, is_taken: impl Fn(usize) -> bool) -> Vec<usize> {
        let popped = std::iter::from_fn(|| self.waiting.pop_front());
        let free: Vec<usize> =
            popped.filter(|&index| !is_taken(index)).take(MOST_NAMESAKES).collect();
        free.iter().rev().for_each(|&index| self.waiting.push_front(index));
        free
    }
}

fn keys(fingerprint: &Fingerprint) -> impl Iterator<Item = Key<'_>> {
    let sources = [None].into_iter().chain(fingerprint.identifier.as_deref().map(Some));
    sources.flat_map(|source| fingerprint.functions.iter().map(move |name| (name.as_str(), source)))
}

/// Orders candidates by target: those that agree come first, and of those the nearest.
fn distance(listing: &Fingerprint, candidate: &Fingerprint, role: Role) -> (bool, u16) {
    let number = |fingerprint: &Fingerprint| fingerprint.target.map_or(0, |target| target.number);
    let targets = listing.target.zip(candidate.target);
    let disagrees = targets.is_some_and(|(ours, theirs)| !targets_agree(ours, theirs, role));
    (disagrees, number(listing).abs_diff(number(candidate)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(functions: &[&str]) -> Fingerprint {
        let mut fingerprint = Fingerprint::default();
        fingerprint.target = Some(Target::sm(80));
        fingerprint.functions = functions.iter().map(|&name| name.into()).collect();
        fingerprint
    }

    #[test]
    fn thousands_of_namesakes_pair_in_order_and_each_meets_only_a_few() {
        let modules: Vec<Fingerprint> = (0..4000)
            .map(|number| match number % 2 {
                0 => module(&["EmptyKernel"]),
                _ => module(&["EmptyKernel", &format!("own{number}")]),
            })
            .collect();
        let mut pool = Pool::new(&modules, Role::Ptx);
        for (index, listing) in modules.iter().enumerate() {
            assert!(pool.shortlist(listing).len() <= MOST_NAMESAKES + 2);
            assert_eq!(pool.take_best(listing, Provenance::SameFile).unwrap().0, index);
        }
    }
}
