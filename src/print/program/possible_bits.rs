//! Which bits of a value can be set.

use super::graph::{Graph, Id, Op, mask};
use crate::ir::Computation::*;

impl Graph {
    /// The bits that can be set, as far as a short look at the value tells.
    pub fn possible_bits(&self, id: Id) -> u64 {
        self.possible_bits_within(id, 4)
    }

    fn possible_bits_within(&self, id: Id, depth: u32) -> u64 {
        let all = mask(self.bits(id));
        let of = |arg| {
            if depth == 0 {
                mask(self.bits(arg))
            } else {
                self.possible_bits_within(arg, depth - 1)
            }
        };
        let up_to = |largest: Option<u64>| largest.map_or(all, |it| mask(64 - it.leading_zeros()));
        let count = |arg| self.number(arg).filter(|&count| count < 64);
        all & match self.parts(id) {
            (Op::Constant(number), _) => number,
            (Op::Special("%tid", _), _) => 1023,
            (Op::Special("%ntid", _), _) => 2047,
            (Op::Special("%laneid", _), _) => 31,
            (Op::Extend { from, is_signed: false }, [value, ..]) => of(value) & mask(from),
            (Op::Low, [value, ..]) => of(value),
            (Op::Result(_), _) => mask(self.narrow_results.get(&id).copied().unwrap_or(64)),
            (Op::Bits(And), [first, second, ..]) => of(first) & of(second),
            (Op::Bits(Or | Xor | Select), [first, second, ..]) => of(first) | of(second),
            (Op::Bits(Add), [first, second, ..]) => {
                let (first, second) = (of(first), of(second));
                up_to(first.checked_add(second)) & !mask((first | second).trailing_zeros())
            }
            (Op::Bits(MultiplyLow), [first, second, ..]) => {
                up_to(of(first).checked_mul(of(second)))
            }
            (Op::Bits(ShiftLeft), [value, by, ..]) => count(by).map_or(all, |by| {
                // A result that has wrapped must not look small, since C++ would compute it signed.
                if of(value) > all >> by { all << by } else { of(value) << by }
            }),
            (Op::Compute(ShiftRight, mode), [value, by, ..]) if !mode.is_signed() => {
                count(by).map_or(all, |by| of(value) >> by)
            }
            (Op::Compute(CountOnes, _), _) => 127,
            _ => all,
        }
    }
}
