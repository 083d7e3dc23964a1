//! Many short lists in two allocations.

/// Lists of small items, stored end to end.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    pub(super) items: Vec<T>,
    pub(super) ends: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Lists { items: Vec::new(), ends: Vec::new() }
    }
}

impl<T> Lists<T> {
    pub(super) fn end_list(&mut self) {
        self.ends.push(self.items.len() as u32);
    }

    pub(super) fn range(&self, index: usize) -> std::ops::Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)
            ..self.ends[index] as usize
    }

    pub fn push_list(&mut self, items: impl IntoIterator<Item = T>) {
        self.items.extend(items);
        self.end_list();
    }

    pub fn get(&self, index: usize) -> &[T] {
        &self.items[self.range(index)]
    }
}

impl Lists<u32> {
    /// Groups `(list, item)` pairs, keeping their order within a list.
    pub(super) fn from_pairs(
        count: usize,
        pairs: impl Iterator<Item = (u32, u32)> + Clone,
    ) -> Lists<u32> {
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
