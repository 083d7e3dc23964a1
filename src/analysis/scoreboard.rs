//! Which instructions set the scheduling barriers that another waits for.

use crate::ir;
use crate::ir::flow::{Accesses, Ssa};
use crate::model::sass::{BARRIER_COUNT, Listed};
use crate::model::{self, Db, Item};

/// The barriers of its wait mask, and the one that a `DEPBAR` counts down.
fn awaited_barriers(listed: &Listed) -> impl Iterator<Item = u8> {
    let named = listed.counted_wait().0.map(|(barrier, _)| barrier);
    listed.scheduling.unwrap_or_default().awaited().chain(named)
}

/// Treats each barrier as a register. Setting it is a partial write, and waiting for it overwrites it.
#[salsa::tracked(returns(as_ref), lru = 8, no_eq)]
fn barrier_flow(db: &dyn Db, item: Item) -> Option<Ssa> {
    let mut accesses = Accesses::default();
    for listed in &model::listing(db, item).instructions {
        let scheduling = listed.scheduling.unwrap_or_default();
        awaited_barriers(listed).for_each(|barrier| accesses.read(barrier.into()));
        for barrier in 0..BARRIER_COUNT {
            let is_emptied = scheduling.awaited().any(|awaited| awaited == barrier);
            if is_emptied || scheduling.sets(barrier) {
                accesses.write(barrier.into(), !is_emptied);
            }
        }
        accesses.end_step();
    }
    Ssa::new(ir::structure(db, item, 0).graph.clone(), accesses, |_| true)
}

/// Each barrier that an instruction waits for, with the instructions that may have set it.
pub fn barrier_setters(db: &dyn Db, item: Item, waiter: usize) -> Vec<(u8, Vec<usize>)> {
    let instructions = &model::listing(db, item).instructions;
    let setters = |barrier: u8| {
        let mut writers = barrier_flow(db, item)
            .map(|ssa| ssa.writes_reaching(waiter, barrier.into()))
            .unwrap_or_default();
        writers.retain(|&writer| {
            instructions[writer].scheduling.is_some_and(|scheduling| scheduling.sets(barrier))
        });
        (barrier, writers)
    };
    awaited_barriers(&instructions[waiter]).map(setters).collect()
}
