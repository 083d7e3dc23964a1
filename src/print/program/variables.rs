//! Gives values their variables. A merge shares one with the values that flow into it, unless two of
//! them are needed at once; then the edge has a copy.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::code::{Edge, Program, Slot};
use super::graph::{Id, Op};
use super::schedule::Schedule;

pub struct Variables {
    /// For each value, the one that stands for its variable.
    owners: Vec<Id>,
    /// For a value that stands for a variable, how many values that holds.
    sizes: Vec<u32>,
}

/// One step of several assignments that are meant to happen at once.
pub enum Assignment {
    /// It gives the variable of the first value the second.
    Direct(Id, Id),
    /// It puts the second value aside, because assigning it to the first has to wait.
    Hold(Id, Id),
    /// It gives this value's variable what was put aside for it.
    Release(Id),
}

/// Where a variable is in use, as the first and last places of stretches that do not touch.
type Span = BTreeMap<u32, u32>;

/// A statement takes three places: it reads its tied arguments, then writes their copies and reads
/// the others, and then writes its results.
const PLACES: u32 = 3;

#[derive(Default)]
struct Life {
    /// The block and the place where it is written.
    written: (usize, u32),
    read: Vec<(usize, u32)>,
}

impl Variables {
    pub fn new(program: &Program, schedule: &Schedule) -> Variables {
        let mut pairs: Vec<(Id, Id)> =
            schedule.items.iter().flatten().flat_map(|&id| program.ties(id)).collect();
        // The edges of loops come first, since a copy costs most there.
        let mut edges: Vec<(bool, &Edge)> = (program.reachable_blocks())
            .flat_map(|(index, block)| {
                block.edges.iter().map(move |edge| (edge.target > index, edge))
            })
            .collect();
        edges.sort_by_key(|edge| edge.0);
        for (_, edge) in edges {
            pairs.extend(
                program.blocks[edge.target].merges.iter().copied().zip(edge.args.iter().copied()),
            );
        }
        pairs.retain(|&(_, value)| !schedule.is_inline[value.index()]);

        let mut spans = find_spans(program, schedule, &pairs);
        let mut variables = Variables {
            owners: program.graph.ids().collect(),
            sizes: vec![1; program.graph.len()],
        };
        for (one, other) in pairs {
            let [mut large, mut small] = [one, other].map(|id| variables.of(id));
            if spans[&large].len() < spans[&small].len() {
                (large, small) = (small, large);
            }
            let overlaps = |(&first, &last): (&u32, &u32)| {
                spans[&large].range(..=last).next_back().is_some_and(|(_, &end)| end >= first)
            };
            if large != small && !spans[&small].iter().any(overlaps) {
                let moved = spans.remove(&small).unwrap_or_default();
                spans.entry(large).or_default().extend(moved);
                variables.sizes[large.index()] += variables.sizes[small.index()];
                variables.owners[small.index()] = large;
            }
        }
        variables
    }

    /// The value that stands for a value's variable.
    pub fn of(&self, mut id: Id) -> Id {
        while self.owners[id.index()] != id {
            id = self.owners[id.index()];
        }
        id
    }

    /// How many values a value's variable holds in turn.
    pub fn size_of(&self, id: Id) -> u32 {
        self.sizes[self.of(id).index()]
    }

    /// What taking an edge assigns.
    pub fn copies_on(
        &self,
        program: &Program,
        schedule: &Schedule,
        edge: &Edge,
    ) -> Vec<Assignment> {
        let pairs =
            program.blocks[edge.target].merges.iter().copied().zip(edge.args.iter().copied());
        self.copies(program, schedule, pairs.collect())
    }

    /// Orders assignments so that none overwrites what a later one reads.
    pub fn copies(
        &self,
        program: &Program,
        schedule: &Schedule,
        mut pairs: Vec<(Id, Id)>,
    ) -> Vec<Assignment> {
        pairs.retain(|&(to, from)| {
            self.of(to) != self.of(from) && !program.graph.is_undefined(from)
        });
        let mut readers = FxHashMap::<Id, i32>::default();
        let count = |readers: &mut FxHashMap<Id, i32>, (to, from): (Id, Id), change: i32| {
            schedule.visit_value(program, from, &mut |read| {
                *readers.entry(self.of(read)).or_default() +=
                    if self.of(read) == self.of(to) { 0 } else { change };
            });
        };
        pairs.iter().for_each(|&pair| count(&mut readers, pair, 1));
        let (mut copies, mut held) = (Vec::new(), Vec::new());
        while !pairs.is_empty() {
            let before = pairs.len();
            pairs.retain(|&(to, from)| {
                let is_blocked = readers.get(&self.of(to)).is_some_and(|&readers| readers > 0);
                if !is_blocked {
                    count(&mut readers, (to, from), -1);
                    copies.push(Assignment::Direct(to, from));
                }
                is_blocked
            });
            if let Some((to, from)) = (pairs.len() == before).then(|| pairs.pop()).flatten() {
                count(&mut readers, (to, from), -1);
                copies.push(Assignment::Hold(to, from));
                held.push(Assignment::Release(to));
            }
        }
        copies.extend(held);
        copies
    }
}

/// Where each value of the pairs is in use.
fn find_spans(program: &Program, schedule: &Schedule, pairs: &[(Id, Id)]) -> FxHashMap<Id, Span> {
    let mut lives: FxHashMap<Id, Life> = pairs
        .iter()
        .flat_map(|&(one, other)| [one, other])
        .map(|id| (id, Life::default()))
        .collect();
    let (mut bounds, mut place) = (vec![(0, 0); program.blocks.len()], 0);
    for (index, block) in program.reachable_blocks() {
        let start = place;
        let write = |lives: &mut FxHashMap<Id, Life>, id: Id, place| {
            lives.entry(id).and_modify(|life| life.written = (index, place));
        };
        let read = |lives: &mut FxHashMap<Id, Life>, value: Id, place| {
            schedule.visit_value(program, value, &mut |id| {
                _ = lives.entry(id).and_modify(|life| life.read.push((index, place)))
            });
        };
        block.merges.iter().for_each(|&merge| write(&mut lives, merge, start));
        place += 1;
        for &item in &schedule.items[index] {
            let results =
                program.statement(item).map_or(std::slice::from_ref(&item), |it| &it.results);
            results.iter().for_each(|&result| write(&mut lives, result, place + 2));
            let mut is_tied = vec![false; program.graph[item].args.len()];
            for slot in program.instruction(item).iter().flat_map(|it| &it.operands) {
                slot.visit(&mut |slot| {
                    if let Slot::Update { arg, result, .. } = *slot {
                        is_tied[arg] = true;
                        write(&mut lives, results[result], place + 1);
                        // It is still in use when the statement's other results are written.
                        lives
                            .entry(results[result])
                            .and_modify(|life| life.read.push((index, place + 2)));
                    }
                });
            }
            for (&arg, is_tied) in program.graph[item].args.iter().zip(is_tied) {
                read(&mut lives, arg, if is_tied { place } else { place + 1 });
            }
            place += PLACES;
        }
        let passed = block.edges.iter().flat_map(|edge| &edge.args);
        block.end_values().iter().chain(passed).for_each(|&value| read(&mut lives, value, place));
        bounds[index] = (start, place);
        place += 1;
    }

    let (incoming, mut entered_by) = (program.incoming(), vec![Id::NONE; program.blocks.len()]);
    let span_of = |(id, Life { mut written, mut read }): (Id, Life)| {
        if program.graph[id].op == Op::Input {
            let entry = program.graph[id].home as usize;
            written = (entry, bounds[entry].0);
        }
        let mut span = Span::from([(written.1, written.1)]);
        while let Some((block, place)) = read.pop() {
            let first = if block == written.0 { written.1 } else { bounds[block].0 };
            span.entry(first).and_modify(|last| *last = place.max(*last)).or_insert(place);
            if block != written.0 && std::mem::replace(&mut entered_by[block], id) != id {
                read.extend(incoming[block].iter().map(|&(from, _)| (from, bounds[from].1)));
            }
        }
        (id, span)
    };
    lives.into_iter().map(span_of).collect()
}
