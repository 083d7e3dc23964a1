//! Compares dominators, post-dominators and loops with their definitions, on random graphs.

use proptest::prelude::*;

use super::{Dominators, Graph, GraphBuilder, Loops};

/// Each step may jump, may stop, and may leave the function.
fn graphs() -> impl Strategy<Value = Graph> {
    let step =
        (prop::option::of(0..14usize), prop::bool::weighted(0.3), prop::bool::weighted(0.15));
    prop::collection::vec(step, 1..14).prop_map(|steps| {
        let mut graph = GraphBuilder::new(steps.len());
        for (index, &(target, stops, exits)) in steps.iter().enumerate() {
            target.into_iter().for_each(|target| graph.jump(index, target));
            if stops {
                graph.stop(index);
            }
            if exits {
                graph.exit(index);
            }
        }
        graph.finish()
    })
}

/// Whether a path from one of `starts` comes to `goal` without entering `avoided`.
fn reaches(
    graph: &Graph,
    starts: impl IntoIterator<Item = usize>,
    goal: usize,
    avoided: usize,
) -> bool {
    let (mut pending, mut is_seen) = (Vec::from_iter(starts), vec![false; graph.block_count()]);
    while let Some(block) = pending.pop() {
        if block != avoided && !std::mem::replace(&mut is_seen[block], true) {
            pending.extend(graph.successors(block));
        }
    }
    is_seen[goal]
}

fn dominates(graph: &Graph, upper: usize, lower: usize) -> bool {
    !reaches(graph, graph.entries.iter().map(|&entry| entry as usize), lower, upper)
}

fn reachable(graph: &Graph) -> impl Iterator<Item = usize> {
    (0..graph.block_count()).filter(|&block| graph.is_reachable(block))
}

proptest! {
    #![proptest_config(crate::testing::seeded(1000))]

    #[test]
    fn a_dominator_lies_on_every_path_in_both_directions(graph in graphs()) {
        for graph in [graph.reversed(), graph] {
            let dominators = Dominators::new(&graph).unwrap();
            for block in reachable(&graph) {
                let mut found: Vec<_> = std::iter::successors(Some(block), |&it| dominators.immediate(it)).collect();
                found.sort_unstable();
                let expected: Vec<_> = reachable(&graph).filter(|&upper| dominates(&graph, upper, block)).collect();
                prop_assert_eq!(found, expected);
            }
        }
    }

    #[test]
    fn a_loop_holds_the_blocks_that_reach_its_back_edges(graph in graphs()) {
        let loops = Loops::new(&graph, &Dominators::new(&graph).unwrap());
        let holds = |header: usize, block: usize| {
            let mut latches = graph.predecessors(header).filter(|&it| graph.is_reachable(it) && dominates(&graph, header, it));
            latches.any(|latch| block == header || reaches(&graph, [block], latch, header))
        };
        for block in reachable(&graph) {
            let mut headers: Vec<_> = loops.around(block).map(|found| found.header).collect();
            headers.sort_unstable();
            prop_assert_eq!(headers, reachable(&graph).filter(|&header| holds(header, block)).collect::<Vec<_>>());
            for found in loops.around(block) {
                let members = reachable(&graph).filter(|&member| holds(found.header, member));
                prop_assert_eq!(found.size, members.map(|member| graph.steps(member).len()).sum::<usize>());
            }
        }
    }
}
