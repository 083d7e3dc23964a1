//! The one data-flow engine.
//!
//! Each instruction set supplies a [`Graph`] and [`Accesses`]. Everything else is written once, on
//! top of [`Values`], which links each read to its writes and so stays linear in a body that has as
//! many registers as instructions.

mod accesses;
mod dominators;
mod graph;
mod liveness;
mod propagate;
mod values;

pub use accesses::{Accesses, RegisterId};
pub use graph::{Graph, GraphBuilder};
pub use liveness::live_registers;
pub use propagate::{Domain, Facts, Reads};
pub use values::Values;

/// Lists of small items, stored end to end.
#[derive(Clone, Debug)]
struct Lists<T> {
    items: Vec<T>,
    ends: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Lists { items: Vec::new(), ends: Vec::new() }
    }
}

impl<T> Lists<T> {
    fn end_list(&mut self) {
        self.ends.push(self.items.len() as u32);
    }

    fn range(&self, index: usize) -> std::ops::Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)
            ..self.ends[index] as usize
    }

    fn get(&self, index: usize) -> &[T] {
        &self.items[self.range(index)]
    }
}

impl Lists<u32> {
    /// Groups `(list, item)` pairs, keeping their order within a list.
    fn from_pairs(count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Lists<u32> {
        let mut ends = vec![0u32; count];
        pairs.clone().for_each(|(list, _)| ends[list as usize] += 1);
        let mut total = 0;
        for end in &mut ends {
            (*end, total) = (total, total + *end);
        }
        let mut items = vec![0; total as usize];
        for (list, item) in pairs {
            items[ends[list as usize] as usize] = item;
            ends[list as usize] += 1;
        }
        Lists { items, ends }
    }
}
