//! Finds the loops whose test can stand at their top, as it did in the source.
//!
//! Compilers test at the bottom, and once more before the loop. If the bottom's test is known to hold
//! on the way in, a `while` does the same.

use super::tree::Condition;
use crate::ir::{Mode, Test};
use crate::print::program::{Edge, End, Graph, Id, Op, mirrored, opposite};
use crate::print::subject::Subject;

/// How many branches above a loop are asked what they know.
const MOST_BRANCHES: usize = 6;

type Comparison = (Test, Mode, [Id; 2]);

pub(super) struct Counter {
    pub merge: Id,
    /// Its value for the next round, which the test reads.
    pub next: Id,
    /// The loop's test on the counter's first value, with the counter on the left.
    pub on_entry: Comparison,
}

fn comparison_of(graph: &Graph, condition: &Condition) -> Option<Comparison> {
    let &Condition::Is(predicate, holds, _) = condition else { return None };
    let (test, mode, sides) = graph.comparison(predicate).filter(|it| it.1.ty.is_integer())?;
    Some((if holds { test } else { opposite(test, mode) }, mode, sides))
}

fn turned((test, mode, [first, second]): Comparison) -> Comparison {
    (mirrored(test), mode, [second, first])
}

/// `ways_in` are the edges that lead to the header, with their blocks. `repeats` is the bottom's test.
pub(super) fn find_counter(
    subject: &Subject,
    header: usize,
    ways_in: &[(usize, &Edge)],
    repeats: &Condition,
) -> Option<Counter> {
    let (graph, merges) = (&subject.program.graph, &subject.program.blocks[header].merges);
    let &[(from, entry), (latch, back)] = ways_in else { return None };
    let test = comparison_of(graph, repeats).filter(|_| from < header && latch >= header)?;
    [test, turned(test)].into_iter().find_map(|(test, mode, [next, bound])| {
        let position = back.args.iter().position(|&arg| arg == next)?;
        let is_fixed = (graph[bound].home as usize) < header
            || graph[bound].args.is_empty() && !matches!(graph[bound].op, Op::Merge(_));
        is_fixed.then_some(Counter {
            merge: merges[position],
            next,
            on_entry: (test, mode, [entry.args[position], bound]),
        })
    })
}

impl Counter {
    /// `only_way_in` gives the block that leads to a block, if just one does.
    pub fn passes_on_entry(
        &self,
        subject: &Subject,
        [from, header]: [usize; 2],
        only_way_in: impl Fn(usize) -> Option<usize>,
    ) -> bool {
        let (program, (test, mode, [first, bound])) = (&subject.program, self.on_entry);
        let steps = std::iter::successors(Some((Some(from), header)), |&(from, to)| {
            let to = from.unwrap_or_else(|| subject.shape.dominator(to));
            Some((only_way_in(to), to))
        });
        let mut facts = steps.take(MOST_BRANCHES).filter_map(|(from, to)| {
            let block = &program.blocks[from?];
            let End::Branch(predicate) = block.end else { return None };
            (block.edges[0].target != block.edges[1].target).then_some(())?;
            comparison_of(
                &program.graph,
                &Condition::Is(predicate, block.edges[0].target == to, None),
            )
        });
        program.graph.outcome(test, mode, first, bound) == Some(true)
            || facts.any(|fact| {
                is_same(&program.graph, fact, self.on_entry)
                    || test == Test::NotEqual
                        && excludes_equality(&program.graph, fact, self.on_entry)
            })
    }

    /// Whether a condition holds exactly when the loop's test does on the way in.
    pub fn is_entered_when(&self, graph: &Graph, condition: &Condition) -> bool {
        comparison_of(graph, condition).is_some_and(|own| is_same(graph, own, self.on_entry))
    }
}

fn is_same(graph: &Graph, one: Comparison, other: Comparison) -> bool {
    // `x >= 1` is `x > 0`. This gives a comparison with a constant as a strict one.
    let strict = |(test, mode, [value, limit]): Comparison| {
        let limit = if mode.is_signed() {
            i128::from(graph.signed_number(limit)?)
        } else {
            graph.number(limit)?.into()
        };
        Some(match test {
            Test::GreaterOrEqual => (Test::Greater, mode, value, limit - 1),
            Test::LessOrEqual => (Test::Less, mode, value, limit + 1),
            _ => (test, mode, value, limit),
        })
    };
    [other, turned(other)]
        .into_iter()
        .any(|other| one == other || strict(one).is_some_and(|own| Some(own) == strict(other)))
}

fn excludes_equality(graph: &Graph, fact: Comparison, (_, _, sides): Comparison) -> bool {
    [Test::Less, Test::Greater].into_iter().any(|test| is_same(graph, fact, (test, fact.1, sides)))
}
