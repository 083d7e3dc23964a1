//! What the compiler tells the warp scheduler about each instruction, from Maxwell on.

use crate::isa::Generation;

pub const BARRIER_COUNT: u8 = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scheduling {
    /// Cycles before the warp's next instruction.
    pub stall: u8,
    pub yields: bool,
    /// The barrier that is held until the result is written, counted from 0.
    pub write_barrier: Option<u8>,
    /// The barrier that is held until the sources have been read.
    pub read_barrier: Option<u8>,
    pub wait_mask: u8,
    /// The source slots that are kept for the next instruction.
    pub reuse_mask: u8,
    /// The number that the listing gives the first barrier: 1 in maxas, else 0.
    pub first_barrier: u8,
}

/// The words around an instruction that may hold its scheduling bits.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    /// From Volta on, they are in the instruction's own second word.
    pub second_word: Option<u64>,
    /// On Maxwell, one word schedules the next three instructions. The number says which this is.
    pub word_above: Option<(u64, usize)>,
}

impl Scheduling {
    /// `prefix` is what an assembler's listing has in front of the instruction.
    pub(super) fn new(
        prefix: Option<&str>,
        evidence: Evidence,
        generation: Generation,
    ) -> Option<Scheduling> {
        match (prefix, generation) {
            (Some(prefix), _) if prefix.starts_with('[') => Scheduling::from_bracketed(prefix),
            (Some(prefix), _) => Scheduling::from_colons(prefix, generation != Generation::Volta),
            (None, Generation::Volta) => Some(Scheduling::from_bits(evidence.second_word? >> 41)),
            (None, Generation::Maxwell) => {
                let (word, position) = evidence.word_above.filter(|&(_, position)| position < 3)?;
                Some(Scheduling::from_bits(word >> (21 * position)))
            }
            (None, _) => None,
        }
    }

    /// Unoptimised code sets no barriers. It gives every instruction no stall and the yield flag,
    /// which together hold the warp until the instruction is done.
    pub fn drains(self) -> bool {
        self.stall == 0 && self.yields
    }

    fn from_bits(bits: u64) -> Scheduling {
        let field = |shift: u32, width: u32| (bits >> shift & ((1 << width) - 1)) as u8;
        let barrier = |shift| Some(field(shift, 3)).filter(|&barrier| barrier < BARRIER_COUNT);
        Scheduling {
            stall: field(0, 4),
            yields: field(4, 1) == 0,
            write_barrier: barrier(5),
            read_barrier: barrier(8),
            wait_mask: field(11, 6),
            reuse_mask: field(17, 4),
            first_barrier: 0,
        }
    }

    /// CuAssembler's `[B--2---:R-:W0:Y:S04]`, which may start with the reuse flags.
    fn from_bracketed(prefix: &str) -> Option<Scheduling> {
        let fields: Vec<&str> = prefix.trim_matches(['[', ']']).split(':').collect();
        let [reuse @ .., wait, read, write, yields, stall] = &fields[..] else { return None };
        let mask = |flags: &str| {
            flags.bytes().rev().fold(0, |mask, flag| mask << 1 | u8::from(flag != b'-'))
        };
        Some(Scheduling {
            stall: stall.get(1..)?.parse().ok()?,
            yields: *yields == "Y",
            write_barrier: write.get(1..)?.parse().ok(),
            read_barrier: read.get(1..)?.parse().ok(),
            wait_mask: mask(wait.get(1..)?),
            reuse_mask: reuse.first().map_or(0, |flags| mask(flags)),
            first_barrier: 0,
        })
    }

    /// `wait:read:write:yield:stall`. maxas writes the mask in hexadecimal and counts barriers
    /// from 1; Triton writes it in decimal and counts from 0.
    fn from_colons(prefix: &str, is_maxas: bool) -> Option<Scheduling> {
        let [wait, read, write, yields, stall] = prefix.split(':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let first_barrier = u8::from(is_maxas);
        let barrier = |digit: &str| {
            digit.parse::<u8>().ok()?.checked_sub(first_barrier).filter(|&it| it < BARRIER_COUNT)
        };
        let wait_mask = match wait {
            "--" => 0,
            _ => u8::from_str_radix(wait, if is_maxas { 16 } else { 10 }).ok()?,
        };
        Some(Scheduling {
            stall: u8::from_str_radix(stall, 16).ok()?,
            yields: yields != "-",
            write_barrier: barrier(write),
            read_barrier: barrier(read),
            wait_mask,
            reuse_mask: 0,
            first_barrier,
        })
    }

    pub fn awaited(self) -> impl Iterator<Item = u8> {
        (0..BARRIER_COUNT).filter(move |barrier| self.wait_mask >> barrier & 1 == 1)
    }

    pub fn sets(self, barrier: u8) -> bool {
        [self.read_barrier, self.write_barrier].contains(&Some(barrier))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_says_the_same() {
        let bits = 12 | 2 << 5 | 7 << 8 | 0b10001 << 11;
        let expected = Scheduling {
            stall: 12,
            yields: true,
            write_barrier: Some(2),
            wait_mask: 0x11,
            ..Scheduling::default()
        };
        assert_eq!(Scheduling::from_bits(bits), expected);
        assert_eq!(Scheduling::from_bracketed("[B0---4-:R-:W2:Y:S12]"), Some(expected));
        assert_eq!(Scheduling::from_colons("17:-:2:Y:c", false), Some(expected));
        assert_eq!(
            Scheduling::from_colons("11:-:3:Y:c", true),
            Some(Scheduling { first_barrier: 1, ..expected })
        );
    }
}
