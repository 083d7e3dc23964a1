//! How each generation divides global memory into sectors and shared memory into banks.

use super::architectures::Generation;

/// Global memory moves in aligned pieces of this size.
pub const SECTOR_BYTES: u32 = 32;

/// Consecutive 4-byte words of shared memory lie in consecutive banks. In one wavefront, each bank delivers its part of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Banks {
    pub count: u32,
    pub row_bytes: u32,
    /// The most lanes that are served together.
    pub lanes: u32,
    /// Whether any number of words can each go to several lanes at once.
    pub broadcasts_freely: bool,
}

impl Banks {
    pub fn of(generation: Generation) -> Banks {
        let usual = Banks { count: 32, row_bytes: 128, lanes: 32, broadcasts_freely: true };
        match generation {
            Generation::Tesla => {
                Banks { count: 16, row_bytes: 64, lanes: 16, broadcasts_freely: false }
            }
            // A bank is 8 bytes wide. In the default mode it holds words that lie 32 apart.
            Generation::Kepler => Banks { row_bytes: 256, ..usual },
            Generation::Fermi | Generation::Maxwell | Generation::Volta => usual,
        }
    }

    pub fn bank_of(self, address: u32) -> u32 {
        address / 4 % self.count
    }

    /// Moving all of a request's addresses by a multiple of this leaves its cost the same.
    pub fn period(self) -> u32 {
        if self.row_bytes == self.count * 4 { 4 } else { self.row_bytes }
    }
}
