//! The numbers that stand for parameters and loaded values.

use rustc_hash::FxHashMap;

use super::values::{BLOCK_INDEX, Sources};

/// The bits that [`BLOCK_INDEX`] leaves. Once they run out, sources share them.
const SOURCE_BITS: u32 = Sources::BITS - 1;

/// One number for all parameters and loaded values, or for all but one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guess {
    pub number: u32,
    pub exception: Option<Exception>,
    /// The grid's size in each direction, if it is so small that blocks go round their loops again.
    pub small_grid: Option<u32>,
    /// Whether no float equals a constant. Kernels skip work when a factor is 0.
    pub(super) floats_differ: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exception {
    pub(super) source: Source,
    /// The first place that reads the source.
    pub reader: usize,
    pub number: u32,
}

/// What a guess stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// A parameter, by its address.
    Argument(u32),
    /// The word that a step loads at an offset.
    Load(usize, u32),
}

/// The sources that a rehearsal has met.
#[derive(Default)]
pub(super) struct SourceBits {
    bits: FxHashMap<Source, Sources>,
    /// The first source of each bit, with its reader.
    firsts: Vec<(Source, usize)>,
}

impl Guess {
    /// It fills a pipeline of tiles several times.
    pub(super) const USUAL: Guess = Guess::all(512);
    /// It gives a block that works through many tiles, or strides through the grid, a second round.
    pub(super) const LARGE: Guess =
        Guess { small_grid: Some(2), floats_differ: true, ..Guess::all(2048) };

    pub(super) const fn all(number: u32) -> Guess {
        Guess { number, exception: None, small_grid: None, floats_differ: false }
    }
}

impl SourceBits {
    pub fn bit_of(&mut self, source: Source, reader: usize) -> Sources {
        let count = self.bits.len() as u32;
        *self.bits.entry(source).or_insert_with(|| {
            self.firsts.extend((count < SOURCE_BITS).then_some((source, reader)));
            BLOCK_INDEX << (1 + count % SOURCE_BITS)
        })
    }

    /// The exceptions that give one of `sources` this number.
    pub fn exceptions(&self, sources: Sources, number: u32) -> impl Iterator<Item = Exception> {
        let chosen = self.firsts.iter().filter(move |(source, _)| self.bits[source] & sources != 0);
        chosen.map(move |&(source, reader)| Exception { source, reader, number })
    }
}
