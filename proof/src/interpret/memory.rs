//! A state space: separate regions, so that an access which strays from its variable is caught.

use anyhow::{Result, bail};

#[derive(Clone, Default)]
pub(super) struct Memory {
    /// Start addresses and contents, in ascending order.
    regions: Vec<(u64, Vec<u8>)>,
}

impl Memory {
    pub(super) fn single(bytes: Vec<u8>) -> Memory {
        Memory { regions: vec![(0, bytes)] }
    }

    /// `start` must lie past all earlier regions.
    pub(super) fn place(&mut self, start: u64, bytes: Vec<u8>) {
        self.regions.push((start, bytes));
    }

    /// Adds a region after a gap, at `lowest` or above.
    pub(super) fn allocate(&mut self, lowest: u64, bytes: Vec<u8>) -> u64 {
        let end = self.regions.last().map_or(0, |(start, bytes)| start + bytes.len() as u64);
        let start = (end.max(lowest) + 0x1_0000).next_multiple_of(0x1000);
        self.place(start, bytes);
        start
    }

    /// Grows or shrinks a stack, which is a single region.
    pub(super) fn resize(&mut self, size: u64) {
        self.regions[0].1.resize(size as usize, 0);
    }

    pub(super) fn bytes(&mut self, address: u64, size: u64) -> Result<&mut [u8]> {
        let following = self.regions.partition_point(|(start, _)| *start <= address);
        let found = self.regions[..following].last_mut().and_then(|(start, bytes)| {
            bytes.get_mut((address - *start) as usize..)?.get_mut(..size as usize)
        });
        match found {
            Some(bytes) => Ok(bytes),
            None => bail!("{size} bytes at {address:#x} are out of bounds"),
        }
    }
}

pub(super) fn value_of(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

pub(super) fn set_value(bytes: &mut [u8], value: u64) {
    bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new);
}
