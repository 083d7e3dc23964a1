//! The values of an [`Ssa`] one by one, for an analysis that walks the function itself.

use std::ops::Range;

use super::accesses::RegisterId;
use super::ssa::{FROM_ENTRY, Ssa, Value};

impl Ssa {
    pub fn read_count(&self) -> usize {
        self.of_read.len()
    }

    /// Each read of a step: its number, its register, and the value that it sees.
    pub fn reads_of(&self, step: usize) -> impl Iterator<Item = (usize, RegisterId, Value)> {
        let reads = &self.accesses.reads;
        reads.range(step).map(|read| (read, reads.items[read], self.of_read[read]))
    }

    /// Each write of a step: its value, its register, and the value that it replaces.
    pub fn writes_of(
        &self,
        step: usize,
    ) -> impl DoubleEndedIterator<Item = (Value, RegisterId, Value)> + ExactSizeIterator {
        let writes = &self.accesses.writes;
        (writes.range(step))
            .map(|write| (write as Value, writes.items[write].register, self.replaced[write]))
    }

    /// Whether a read sees its register's only write, although some path to it avoids that write.
    pub fn is_doubtful(&self, read: usize) -> bool {
        self.doubtful_reads.binary_search_by_key(&read, |doubtful| doubtful.1).is_ok()
    }

    pub fn is_on_entry(&self, value: Value) -> bool {
        self.entry_values().contains(&(value as usize))
    }

    /// The merges at the start of a block.
    pub fn merges_of(&self, block: usize) -> Range<usize> {
        self.merges.range(block)
    }

    pub fn merged_register(&self, merge: usize) -> RegisterId {
        self.merges.items[merge]
    }

    /// The block that each way into a block comes from. It is `None` where control starts at the block.
    pub fn merge_sources(&self, block: usize) -> impl Iterator<Item = Option<usize>> {
        self.ways.get(block).iter().map(|&from| (from != FROM_ENTRY).then_some(from as usize))
    }

    /// What a merge takes from a way, which is counted as in [`Ssa::merge_sources`].
    pub fn merge_input(&self, merge: usize, way: usize) -> Value {
        self.merge_inputs.get(merge)[way]
    }
}
