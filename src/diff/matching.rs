//! Proves that two builds have the same instructions, and that each reads the same results.
//!
//! Pairing two instructions pairs the values that they read, and so the instructions that wrote
//! those. The proof fails when that would give anything two partners.

use rustc_hash::FxHashMap;

use super::build::Build;
use super::shape::digest;
use super::wiring::{Source, Wiring};
use crate::ir::flow::ValueId;

pub struct Matching<'a> {
    builds: [&'a Build<'a>; 2],
    wirings: [&'a Wiring; 2],
    /// For each old instruction, the new one.
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
    /// For each old value, the new one, and whether what they replace has been paired too.
    values: Vec<Option<(ValueId, bool)>>,
    is_value_taken: Vec<bool>,
    /// Values to pair, and whether a reader can see what they replace.
    pending: Vec<([ValueId; 2], bool)>,
}

impl<'a> Matching<'a> {
    /// The result is `None` unless both have the same blocks.
    pub fn new(old: &'a Build<'a>, new: &'a Build<'a>) -> Option<Matching<'a>> {
        let wirings = [old.wiring()?, new.wiring()?];
        wirings[0].has_blocks_of(wirings[1]).then(|| Matching {
            builds: [old, new],
            wirings,
            partners: vec![None; old.size()],
            is_taken: vec![false; new.size()],
            values: vec![None; wirings[0].ssa.value_count()],
            is_value_taken: vec![false; wirings[1].ssa.value_count()],
            pending: Vec::new(),
        })
    }

    /// Pairs the instructions in their order, and returns those that differ or read something else.
    pub fn faults_in_order(mut self) -> Vec<usize> {
        self.partners = (0..self.partners.len()).map(Some).collect();
        let indexes = 0..self.partners.len();
        let is_fault = |&index: &usize| {
            self.pending.clear();
            self.compare(index, index).and_then(|()| self.settle()).is_none()
        };
        indexes.filter(is_fault).collect()
    }

    /// Pairs the instructions of each block in any order, and returns each old one's partner.
    pub fn in_any_order(mut self) -> Option<Vec<usize>> {
        let [old, new] = self.wirings.map(ancestries);
        let mut candidates: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        new.iter()
            .enumerate()
            .for_each(|(index, &key)| candidates.entry(key).or_default().push(index));
        // Stores and branches go first, since nothing else leads to them, and they lead to the rest.
        let mut roots: Vec<usize> = (0..old.len()).rev().collect();
        roots.sort_by_key(|&index| self.wirings[0].ssa.writes_of(index).len() > 0);
        for index in roots {
            if self.partners[index].is_none() {
                let alike = candidates.get_mut(&old[index])?;
                let partner = std::iter::from_fn(|| alike.pop()).find(|&it| !self.is_taken[it])?;
                self.pair(index, partner)?;
                self.settle()?;
            }
        }
        self.partners.into_iter().collect()
    }

    fn pair(&mut self, old: usize, new: usize) -> Option<()> {
        if let Some(partner) = self.partners[old] {
            return (partner == new).then_some(());
        }
        let is_free = !std::mem::replace(&mut self.is_taken[new], true);
        let graph = &self.wirings[0].graph;
        self.partners[old] = Some(new);
        (is_free && graph.block_of(old) == graph.block_of(new)).then(|| self.compare(old, new))?
    }

    /// Compares what two instructions say, and notes the values that they read.
    fn compare(&mut self, old: usize, new: usize) -> Option<()> {
        let ([old_build, new_build], [before, after]) = (self.builds, self.wirings);
        let (old_bits, new_bits) = (&old_build.bits[old], &new_build.bits[new]);
        // The same text in the same place has one encoding, unless it names a place in the code.
        let spelling = old_build.spellings[old];
        let is_unmoved =
            old == new && spelling == new_build.spellings[new] && spelling.target.is_none();
        let is_same = !(is_unmoved && old_bits.has_other_encoding(new_bits))
            && before.forms[old] == after.forms[new]
            && old_build.spellings[old].target == new_build.spellings[new].target
            && !old_bits.has_other_data(new_bits)
            && !old_bits.has_other_targets(new_bits)
            && before.inputs(old).count() == after.inputs(new).count()
            && before.ssa.writes_of(old).len() == after.ssa.writes_of(new).len();
        is_same.then_some(())?;
        // A listing without encodings has no descriptors, and so none are paired.
        let descriptors = before.descriptor(old).zip(after.descriptor(new));
        for (first, second) in before.inputs(old).zip(after.inputs(new)).chain(descriptors) {
            // Under the guard of the write itself, a reader sees nothing older.
            let is_covered = before.ssa.is_written_when(first, old, true)
                && after.ssa.is_written_when(second, new, true);
            self.pending.push(([first, second], !is_covered));
        }
        // Unseen code may read any write, so those to one register must keep their order.
        if before.has_fixed_names {
            let writes = before.ssa.writes_of(old).zip(after.ssa.writes_of(new));
            self.pending.extend(writes.map(|(first, second)| ([first.2, second.2], true)));
        }
        Some(())
    }

    fn settle(&mut self) -> Option<()> {
        while let Some(([old, new], shows_older)) = self.pending.pop() {
            match self.values[old as usize] {
                Some((partner, _)) if partner != new => return None,
                Some((_, was_followed)) if was_followed || !shows_older => continue,
                None if self.is_value_taken[new as usize] => return None,
                _ => {}
            }
            self.follow(old, new, shows_older)?;
            self.values[old as usize] = Some((new, shows_older));
            self.is_value_taken[new as usize] = true;
        }
        Some(())
    }

    fn follow(&mut self, old: ValueId, new: ValueId, shows_older: bool) -> Option<()> {
        let [before, after] = self.wirings;
        match (before.source(old), after.source(new)) {
            (Source::Entry(first), Source::Entry(second)) => {
                (first == second || !(before.has_inputs || after.has_inputs)).then_some(())
            }
            (
                Source::Merge { merge: first, block },
                Source::Merge { merge: second, block: other },
            ) if block == other => {
                let inputs =
                    |way| [before.ssa.merge_input(first, way), after.ssa.merge_input(second, way)];
                let ways = 0..before.ssa.merge_sources(block).count();
                self.pending.extend(ways.map(|way| (inputs(way), true)));
                Some(())
            }
            (
                Source::Write { instruction: first, position, is_partial },
                Source::Write {
                    instruction: second,
                    position: other,
                    is_partial: is_other_partial,
                },
            ) if (position, is_partial) == (other, is_other_partial) => {
                if is_partial && shows_older {
                    let older = before.ssa.writes_of(first).nth(position)?.2;
                    let other = after.ssa.writes_of(second).nth(position)?.2;
                    // Two writes under opposite guards leave nothing of what came before them.
                    let is_covered = before.ssa.is_written_when(older, first, false)
                        && after.ssa.is_written_when(other, second, false);
                    self.pending.push(([older, other], !is_covered));
                }
                self.pair(first, second)
            }
            _ => None,
        }
    }
}

/// For each instruction, a digest of its block, its form, and all that it is computed from in the lines above.
fn ancestries(wiring: &Wiring) -> Vec<u64> {
    let mut keys: Vec<u64> = Vec::with_capacity(wiring.forms.len());
    for (index, form) in wiring.forms.iter().enumerate() {
        let inputs = wiring.producers(index).map(|producer| keys.get(producer?).copied());
        let inputs: smallvec::SmallVec<[u64; 12]> = inputs.map(Option::unwrap_or_default).collect();
        keys.push(digest((wiring.graph.block_of(index), form, &inputs[..])));
    }
    keys
}
