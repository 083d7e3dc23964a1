//! Registers of machine code that are used while an instruction of varying latency still owns them.
//!
//! Such an instruction holds one scoreboard until its result is written, and another until its sources
//! are read. Each is followed along every path until a wait covers it.

use rustc_hash::FxHashSet;

use crate::ir::flow::Graph;
use crate::ir::{Fidelity, File, Function, Mention, Register};
use crate::isa::sass::{Flow, Opcode};
use crate::model::sass::{Listed, Listing, Scheduling};

/// All searches of a function together pass at most this many instructions for each that it has.
const STEPS_PER_INSTRUCTION: usize = 256;

pub struct Hazard {
    /// The instruction that uses the register too early.
    pub at: usize,
    pub owner: usize,
    pub register: Register,
    pub is_write: bool,
    /// Whether the owner has yet to write the register, and not to read it.
    pub is_result: bool,
    /// The scoreboard to wait for, if the owner sets one.
    pub scoreboard: Option<u8>,
}

/// What is known on one path from an owner.
#[derive(Clone, Copy)]
struct Path {
    /// The scoreboards whose wait covers the owner.
    covers: u8,
    /// For each of those, how many later instructions have raised it.
    later: [u8; 8],
    /// Whether the owner's guard still has its value.
    has_guard: bool,
}

struct Search<'a> {
    listing: &'a Listing,
    function: &'a Function,
    graph: &'a Graph,
    budget: usize,
    /// The last search that entered each block.
    entered: Vec<usize>,
    searches: usize,
    hazards: Vec<Hazard>,
}

/// In the order of the code, and at most one for each instruction and scoreboard.
pub fn hazards(listing: &Listing, function: &Function, graph: &Graph) -> Vec<Hazard> {
    let (budget, entered) =
        (listing.instructions.len() * STEPS_PER_INSTRUCTION, vec![0; graph.block_count()]);
    let mut search =
        Search { listing, function, graph, budget, entered, searches: 0, hazards: Vec::new() };
    for (owner, listed) in listing.instructions.iter().enumerate() {
        let Some(Scheduling { write_barrier, read_barrier, .. }) = listed.scheduling else {
            continue;
        };
        if !search.is_exact(owner) || listed.scheduling.is_some_and(Scheduling::drains) {
            continue;
        }
        if write_barrier.is_some()
            || (listed.opcode.is_some_and(Opcode::needs_scoreboard) && !is_uniform_twin(listed))
        {
            search.follow(owner, true, write_barrier);
        }
        if read_barrier.is_some() {
            search.follow(owner, false, read_barrier);
        }
    }
    let (mut hazards, mut seen) = (search.hazards, FxHashSet::default());
    hazards.sort_by_key(|it| (it.at, it.scoreboard.is_none()));
    hazards.retain(|it| {
        seen.insert((it.at, it.scoreboard))
            && (it.scoreboard.is_some() | seen.insert((it.at, Some(u8::MAX))))
    });
    hazards
}

/// Whether two instructions write their results, or else read their sources, in the order of their issue.
fn are_in_order(one: &Listed, other: &Listed, is_result: bool) -> bool {
    let pipe = |listed: &Listed| {
        Some(listed.opcode?.pipe()?).map(|it| if is_result { it } else { it.entrance() })
    };
    one.opcode == other.opcode || pipe(one).is_some_and(|it| pipe(other) == Some(it))
}

fn is_uniform_twin(listed: &Listed) -> bool {
    listed.opcode.is_some_and(|it| it.row().name != listed.syntax.opcode())
}

fn overlap(one: &Mention, other: &Mention) -> Option<Register> {
    let (first, second) = (one.first?, other.first?);
    let start = first.index().max(second.index());
    let end = (first.index() + u32::from(one.count)).min(second.index() + u32::from(other.count));
    (first.file == second.file && start < end).then(|| Register::new(first.file, start))
}

impl Search<'_> {
    fn is_exact(&self, instruction: usize) -> bool {
        !matches!(self.function.fidelity(instruction), Fidelity::Untranslated(_))
    }

    fn follow(&mut self, owner: usize, is_result: bool, scoreboard: Option<u8>) {
        let (function, own) = (self.function, &self.listing.instructions[owner]);
        // A guard, and a uniform source of an ordinary instruction, are read at the issue.
        let is_owned = |it: &&Mention| {
            let is_late = |first: Register| {
                is_result
                    || first.file == File::General
                    || (first.file == File::Uniform && own.syntax.opcode().starts_with('U'))
            };
            // The instructions on convergence barriers keep their order by themselves.
            it.is_written == is_result
                && it.first.is_some_and(|it| it.file != File::Barrier && is_late(it))
        };
        let owned: Vec<Mention> =
            function.mentions(owner).iter().filter(is_owned).copied().collect();
        let written = own.scheduling.and_then(|it| it.write_barrier);
        let covers = [scoreboard, written].iter().flatten().fold(0, |all, it| all | 1 << it);
        self.searches += 1;
        let mut pending = vec![(
            self.graph.block_of(owner),
            owner + 1,
            Path { covers, later: [0; 8], has_guard: true },
        )];
        'paths: while let Some((block, start, mut path)) =
            pending.pop().filter(|_| !owned.is_empty())
        {
            for at in start..self.graph.steps(block).end {
                self.budget = self.budget.saturating_sub(1);
                if self.budget == 0 || self.is_covered(at, &mut path) {
                    continue 'paths;
                }
                if let Some((register, is_write)) = self.clash(owner, at, &owned, is_result, path) {
                    self.hazards.push(Hazard {
                        at,
                        owner,
                        register,
                        is_write,
                        is_result,
                        scoreboard,
                    });
                    return;
                }
                self.pass(owner, at, is_result, &mut path);
            }
            for next in self.graph.successors(block) {
                if std::mem::replace(&mut self.entered[next], self.searches) != self.searches {
                    pending.push((next, self.graph.steps(next).start, path));
                }
            }
        }
    }

    /// A callee, and an instruction without its scheduling bits, may wait for anything.
    fn is_covered(&self, at: usize, path: &mut Path) -> bool {
        let listed = &self.listing.instructions[at];
        let Some(scheduling) = listed.scheduling else { return true };
        if listed.opcode == Some(Opcode::DEPBAR) {
            let (allowed, emptied) = listed.counted_wait();
            let is_old = |(scoreboard, pending): (u8, u8)| {
                path.covers >> scoreboard & 1 == 1 && path.later[usize::from(scoreboard)] >= pending
            };
            if allowed.is_some_and(is_old) || emptied & path.covers != 0 {
                return true;
            }
        }
        scheduling.wait_mask & path.covers != 0
            || listed.flow == Flow::Call
            || listed.opcode.is_none()
    }

    /// The owned register that an instruction uses, and whether it writes it.
    fn clash(
        &self,
        owner: usize,
        at: usize,
        owned: &[Mention],
        is_result: bool,
        path: Path,
    ) -> Option<(Register, bool)> {
        let (own, other) = (&self.listing.instructions[owner], &self.listing.instructions[at]);
        let is_in_order = || are_in_order(own, other, is_result);
        let mentions = self.function.mentions(at).iter().filter(|it| is_result || it.is_written);
        let mut clashes = mentions
            .filter_map(|it| Some((owned.iter().find_map(|own| overlap(own, it))?, it.is_written)));
        let found = clashes.find(|&(_, is_write)| !is_write || !is_in_order())?;
        let is_exclusive = own.syntax.guard.zip(other.syntax.guard).is_some_and(|(one, other)| {
            path.has_guard && one.register == other.register && one.is_negated != other.is_negated
        });
        (self.is_exact(at) && !is_exclusive).then_some(found)
    }

    /// Notes what an instruction adds to a path.
    fn pass(&self, owner: usize, at: usize, is_result: bool, path: &mut Path) {
        let (own, other) = (&self.listing.instructions[owner], &self.listing.instructions[at]);
        let Scheduling { write_barrier, read_barrier, .. } = other.scheduling.unwrap_or_default();
        // One that sets no scoreboard relies on a later instruction's.
        let has_own = own
            .scheduling
            .is_some_and(|it| if is_result { it.write_barrier } else { it.read_barrier }.is_some());

        for (scoreboard, is_enough) in [(write_barrier, true), (read_barrier, !is_result)] {
            let Some(scoreboard) = scoreboard else { continue };
            if path.covers >> scoreboard & 1 == 1 {
                let later = &mut path.later[usize::from(scoreboard)];
                *later = later.saturating_add(1);
            } else if is_enough && !has_own && are_in_order(own, other, is_result) {
                path.covers |= 1 << scoreboard;
            }
        }
        if let Some(guard) = own.syntax.guard.and_then(|it| Register::of(it.register?)) {
            let mut written = self.function.mentions(at).iter().filter(|it| it.is_written);
            path.has_guard &= !written.any(|it| it.first == Some(guard));
        }
    }
}
