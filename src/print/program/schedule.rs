//! Decides where each value is computed, and which values are written inside those that use them.
//!
//! A pure value goes to the last block that every use is reached through, but into no loop that the
//! machine code kept it out of. Within a block, values keep the machine code's order.

use super::code::{Effect, Program};
use super::graph::{Id, Op};
use super::shape::Shape;
use crate::ir::Computation::{Add, Subtract};

/// A statement holds at most this many values that are written nowhere else.
const MOST_FOLDED: u8 = 12;
/// A repeated value lies at most this deep among other repeated values.
const DEEPEST_REPEATED: u8 = 5;
/// No expression nests deeper than this, since the printers recurse into it.
const DEEPEST_NESTING: u8 = 24;
/// The place of whatever ends a block.
const LAST: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    /// It is computed into a variable.
    Named,
    /// It is computed into a variable at the start of its routine. It depends on nothing.
    First,
    /// It is written inside its user, if it has only one and that is near.
    Folded,
    /// It is written inside each user.
    Repeated,
}

/// What is known of all the uses of a value.
#[derive(Clone, Copy)]
pub struct Uses {
    pub count: u32,
    /// One of the nodes that use it, or `Id::NONE` for the end of a block.
    pub user: Id,
    /// Whether it only ever goes into addresses.
    pub is_for_addresses: bool,
    /// The last block that dominates them all.
    block: usize,
    /// The earliest place of any, as the number of a node.
    place: u32,
    /// The node that is written as a statement around one of them.
    root: Id,
    /// How many repeated values it lies inside.
    pub depth: u8,
    /// How many values of any kind it lies inside.
    nesting: u8,
    is_merged: bool,
}

pub struct Schedule {
    /// For each block, the nodes that are written as its statements.
    pub items: Vec<Vec<Id>>,
    /// Whether each node is written inside its users.
    pub is_inline: Vec<bool>,
}

struct Scheduler<'a> {
    program: &'a Program,
    shape: &'a Shape,
    uses: Vec<Option<Uses>>,
}

impl Schedule {
    /// `treat` sees each value after all its users, and is told which of those are inline.
    pub fn new(
        program: &Program,
        shape: &Shape,
        treat: impl Fn(Id, &Uses, &[bool]) -> Treatment,
    ) -> Schedule {
        let graph = &program.graph;
        let mut scheduler = Scheduler { program, shape, uses: vec![None; graph.len()] };
        scheduler.add_uses_by_ends();
        let earliest = earliest_blocks(program);
        let acting: Vec<Vec<u32>> = (program.blocks.iter())
            .map(|block| {
                block
                    .statements
                    .iter()
                    .filter(|&&id| !scheduler.is_quiet(id))
                    .map(|id| id.0)
                    .collect()
            })
            .collect();
        let (mut placed, mut is_inline) =
            (vec![Vec::new(); program.blocks.len()], vec![false; graph.len()]);
        let mut folded = vec![0u8; graph.len()];
        for id in program.live_nodes().rev() {
            let (node, uses) = (&graph[id], scheduler.uses[id.index()]);
            let own = |block, place| Uses::by(id, block, place);
            let site = match (node.op, uses) {
                (Op::Merge(_) | Op::Input, _) => continue,
                (Op::Statement(_), Some(uses)) if is_inline[id.index()] => uses,
                (Op::Statement(_), _) => own(node.home as usize, id.0),
                (_, None) => continue,
                (op, Some(uses)) => {
                    let source = program.source_of(id);
                    let treatment = treat(id, &uses, &is_inline);
                    if treatment == Treatment::First {
                        placed[program.routines[program.routine_of(uses.block)].blocks.start]
                            .push((0, id));
                        continue;
                    }
                    let block = source.map_or_else(
                        || scheduler.outside_loops(id, uses.block, earliest[id.index()]),
                        |_| node.home as usize,
                    );
                    let passes_action = || {
                        let acting = &acting[block];
                        acting
                            .get(acting.partition_point(|&it| it < id.0))
                            .is_some_and(|&next| next < uses.place)
                    };
                    let root = if uses.root == Id::NONE { id } else { uses.root };
                    is_inline[id.index()] = match treatment {
                        Treatment::Repeated if node.args.is_empty() => true,
                        _ if uses.nesting >= DEEPEST_NESTING => false,
                        Treatment::Repeated if uses.depth < DEEPEST_REPEATED && !uses.is_merged => {
                            true
                        }
                        Treatment::Named => false,
                        _ if uses.count > 1 || uses.is_merged || block != uses.block => false,
                        _ if folded[root.index()] >= MOST_FOLDED
                            || source.is_some() && passes_action() =>
                        {
                            false
                        }
                        _ => {
                            folded[root.index()] += 1;
                            true
                        }
                    };
                    let depth = if uses.count > 1 { uses.depth + 1 } else { uses.depth };
                    let nesting = uses.nesting + 1;
                    let inside = Uses { root, depth, nesting, is_merged: false, ..uses };
                    match (source, is_inline[id.index()]) {
                        (Some(source), true) => {
                            (is_inline[source.index()], scheduler.uses[source.index()]) =
                                (true, Some(inside));
                            continue;
                        }
                        (Some(_), false) => continue,
                        (None, true) => inside,
                        // A counter's step goes last, after every use of its old value.
                        (None, false)
                            if uses.is_merged
                                && is_step(program, op, &node.args, block, &earliest) =>
                        {
                            own(block, uses.place)
                        }
                        (None, false) => own(block, id.0),
                    }
                }
            };
            if !is_inline[id.index()] {
                placed[site.block].push((site.place, id));
            }
            scheduler.add_uses_by(id, site, is_inline[id.index()]);
        }
        placed.iter_mut().for_each(|items| items.sort_unstable());
        let items = placed
            .into_iter()
            .map(|items| items.into_iter().map(|item| item.1).collect())
            .collect();
        Schedule { items, is_inline }
    }

    /// Visits the values in variables that writing out a node's arguments reads.
    pub fn visit_operands(&self, program: &Program, id: Id, visit: &mut impl FnMut(Id)) {
        program.graph[id].args.iter().for_each(|&arg| self.visit_value(program, arg, visit));
    }

    /// Visits the values in variables that writing out a value reads.
    pub fn visit_value(&self, program: &Program, id: Id, visit: &mut impl FnMut(Id)) {
        if self.is_inline[id.index()] { self.visit_operands(program, id, visit) } else { visit(id) }
    }
}

impl Uses {
    fn by(user: Id, block: usize, place: u32) -> Uses {
        Uses {
            count: 1,
            user,
            is_for_addresses: false,
            block,
            place,
            root: user,
            depth: 0,
            nesting: 0,
            is_merged: false,
        }
    }
}

fn is_step(program: &Program, op: Op, args: &[Id], block: usize, earliest: &[u32]) -> bool {
    let is_old = |&arg: &Id| {
        matches!(program.graph[arg].op, Op::Merge(_)) || (earliest[arg.index()] as usize) < block
    };
    (matches!(op, Op::Bits(Add | Subtract)) || args.len() == 2) && args.iter().all(is_old)
}

/// For each node, the first block in which all that it depends on is known.
fn earliest_blocks(program: &Program) -> Vec<u32> {
    let graph = &program.graph;
    let mut earliest = vec![0; graph.len()];
    for id in program.live_nodes() {
        let of = |&arg: &Id| {
            if let Op::Merge(block) = graph[arg].op { block } else { earliest[arg.index()] }
        };
        earliest[id.index()] = match graph[id].op {
            Op::Merge(block) => block,
            Op::Statement(_) | Op::Input => graph[id].home,
            _ => graph[id].args.iter().map(of).max().unwrap_or(0),
        };
    }
    earliest
}

impl Scheduler<'_> {
    /// Whether a load may be moved past a statement.
    fn is_quiet(&self, statement: Id) -> bool {
        self.program
            .statement(statement)
            .is_some_and(|it| matches!(it.effect, Effect::None | Effect::Observes))
    }

    fn add_use(&mut self, value: Id, new: Uses) {
        let both = self.uses[value.index()].map_or(new, |old| Uses {
            count: old.count.saturating_add(new.count),
            is_for_addresses: old.is_for_addresses && new.is_for_addresses,
            block: self.shape.common_dominator(old.block, new.block),
            place: old.place.min(new.place),
            depth: old.depth.max(new.depth),
            nesting: old.nesting.max(new.nesting),
            is_merged: old.is_merged || new.is_merged,
            ..new
        });
        self.uses[value.index()] = Some(both);
    }

    fn add_uses_by_ends(&mut self) {
        for (index, block) in self.program.reachable_blocks() {
            let site = Uses::by(Id::NONE, index, LAST);
            block.end_values().iter().for_each(|&value| self.add_use(value, site));
            let merged = block.edges.iter().flat_map(|edge| &edge.args);
            merged.for_each(|&value| self.add_use(value, Uses { is_merged: true, ..site }));
        }
    }

    fn add_uses_by(&mut self, user: Id, site: Uses, is_inline: bool) {
        let program = self.program;
        let addresses: Vec<usize> =
            program.instruction(user).iter().flat_map(|it| it.addresses()).map(|it| it.0).collect();
        let is_part_of_address =
            is_inline && site.is_for_addresses && program.statement(user).is_none();
        for (position, &arg) in program.graph[user].args.iter().enumerate() {
            let is_for_addresses = is_part_of_address || addresses.contains(&position);
            self.add_use(arg, Uses { user, is_for_addresses, ..site });
        }
    }

    fn outside_loops(&self, id: Id, mut block: usize, earliest: u32) -> usize {
        let known_by = self.program.graph[id].home.max(earliest) as usize;
        while let Some(header) =
            self.shape.loops_around(block).next().filter(|&header| known_by < header)
        {
            block = self.shape.dominator(header);
        }
        block
    }
}
