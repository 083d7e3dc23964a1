//! Which registers hold a value that may still be read.

use super::accesses::{Accesses, RegisterId};
use super::graph::Graph;
use super::lists::Lists;

/// For each step, how many of the registers that `is_counted` picks are live before it or
/// written by it, as `nvdisasm -plr` counts them.
///
/// Each register is followed back from its reads, so the cost is the size of the live ranges.
pub fn live_registers(
    graph: &Graph,
    accesses: &Accesses,
    is_counted: impl Fn(RegisterId) -> bool,
) -> Vec<u32> {
    let live_out = live_at_block_ends(graph, accesses, &is_counted);
    let mut counts = vec![0; accesses.reads.ends.len()];
    // A register is live when its slot holds the current block.
    let mut live_in_block = vec![usize::MAX; accesses.register_count];
    for block in 0..graph.block_count() {
        live_out.get(block).iter().for_each(|&register| live_in_block[register as usize] = block);
        let mut live = live_out.get(block).len() as u32;
        for step in graph.steps(block).rev() {
            let writes = || accesses.writes(step).iter().filter(|write| is_counted(write.register));
            let reads =
                accesses.reads(step).iter().copied().filter(|&register| is_counted(register));
            let was_live: Vec<bool> =
                writes().map(|write| live_in_block[write.register as usize] == block).collect();
            for register in reads.chain(writes().map(|write| write.register)) {
                live += u32::from(
                    std::mem::replace(&mut live_in_block[register as usize], block) != block,
                );
            }
            counts[step] = live;
            for (write, was_live) in writes().zip(was_live) {
                let survives = (write.is_partial && was_live)
                    || accesses.reads(step).contains(&write.register);
                if !survives
                    && std::mem::replace(&mut live_in_block[write.register as usize], usize::MAX)
                        == block
                {
                    live -= 1;
                }
            }
        }
    }
    counts
}

fn live_at_block_ends(
    graph: &Graph,
    accesses: &Accesses,
    is_counted: impl Fn(RegisterId) -> bool,
) -> Lists<RegisterId> {
    let (mut exposed, mut killed) = (Vec::new(), Vec::new());
    let mut killed_in = vec![usize::MAX; accesses.register_count];
    for block in 0..graph.block_count() {
        for step in graph.steps(block) {
            let reads = accesses
                .reads(step)
                .iter()
                .filter(|&&register| killed_in[register as usize] != block);
            exposed.extend(reads.map(|&register| (register, block as u32)));
            for write in accesses.writes(step).iter().filter(|write| !write.is_partial) {
                killed_in[write.register as usize] = block;
                killed.push((write.register, block as u32));
            }
        }
    }
    let exposed = Lists::from_pairs(accesses.register_count, exposed.iter().copied());
    let killed = Lists::from_pairs(accesses.register_count, killed.iter().copied());

    let mut live_out = Vec::new();
    let [mut kills, mut is_live_in, mut is_live_out] =
        std::array::from_fn(|_| vec![RegisterId::MAX; graph.block_count()]);
    for register in
        (0..accesses.register_count as RegisterId).filter(|&register| is_counted(register))
    {
        killed.get(register as usize).iter().for_each(|&block| kills[block as usize] = register);
        let mut pending: Vec<usize> =
            exposed.get(register as usize).iter().map(|&block| block as usize).collect();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_live_in[block], register) == register {
                continue;
            }
            for previous in graph.predecessors(block) {
                if std::mem::replace(&mut is_live_out[previous], register) != register {
                    live_out.push((previous as u32, register));
                    pending.extend((kills[previous] != register).then_some(previous));
                }
            }
        }
    }
    Lists::from_pairs(graph.block_count(), live_out.iter().copied())
}
