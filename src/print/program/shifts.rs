//! Makes shifts, bit fields and permutations of bytes, each in its simplest form.

use super::graph::{Base, Graph, Id, Op, mask, sign_extended};
use super::types::integer_mode;
use crate::ir::Computation::{self, *};
use crate::ir::{Adjustment, Mode};
use crate::isa::ptx::Type;

impl Graph {
    /// A count of the width or more gives zero, as in PTX.
    pub fn shift_left(&mut self, value: Id, count: Id) -> Id {
        let bits = self.bits(value);
        match (self.parts(value), self.number(count)) {
            (_, Some(0)) | ((Op::Constant(0), _), _) => value,
            (_, Some(count)) if count >= bits.into() => self.constant(0, bits),
            ((Op::Constant(number), _), Some(count)) => self.constant(number << count, bits),
            ((Op::Extend { from: 32, is_signed }, [inner, ..]), Some(count @ ..31)) => {
                let factor = self.constant(1 << count, 32);
                self.multiply_wide(inner, factor, is_signed)
            }
            ((Op::Special("%cluster_ctarank", _), _), Some(24))
                if self.puts_rank_over_offsets() =>
            {
                self.own_shared_memory()
            }
            _ => self.intern(Op::Bits(ShiftLeft), &[value, count], bits),
        }
    }

    fn puts_rank_over_offsets(&self) -> bool {
        self.reserved_shared > 0 && !self.names_shared_variables
    }

    /// A block's shared addresses have its rank in their top byte. Saying so by the address of its
    /// variables keeps them right wherever another compiler, or another GPU, puts those.
    fn own_shared_memory(&mut self) -> Id {
        let variables = self.intern(Op::Address(Base::Shared), &[], 32);
        self.add_number(variables, -i64::from(self.reserved_shared))
    }

    pub fn shift_left_by(&mut self, value: Id, count: u32) -> Id {
        let count = self.constant(count.into(), 32);
        self.shift_left(value, count)
    }

    pub fn shift_right(&mut self, value: Id, count: Id, is_signed: bool) -> Id {
        let bits = self.bits(value);
        let is_signed = is_signed && self.possible_bits(value) >> (bits - 1) == 1;
        match (self.number(value), self.number(count)) {
            (_, Some(0)) | (Some(0), _) => return value,
            (_, Some(count)) if count >= bits.into() => {
                return match is_signed {
                    true => self.shift_right_by(value, bits - 1, true),
                    false => self.constant(0, bits),
                };
            }
            (Some(number), Some(count)) if is_signed => {
                return self.constant((sign_extended(number, bits) >> count) as u64, bits);
            }
            (Some(number), Some(count)) => return self.constant(number >> count, bits),
            (_, Some(count)) => {
                let quotient = if is_signed {
                    self.rounded_quotient(value, count as u32)
                } else {
                    self.unsigned_quotient(value, count as u32)
                };
                if let Some(quotient) = quotient {
                    return quotient;
                }
            }
            _ => {}
        }
        self.intern(Op::Compute(ShiftRight, integer_mode(bits, is_signed)), &[value, count], bits)
    }

    pub fn shift_right_by(&mut self, value: Id, count: u32, is_signed: bool) -> Id {
        let count = self.constant(count.into(), 32);
        self.shift_right(value, count, is_signed)
    }

    pub(super) fn funnel(
        &mut self,
        way: Computation,
        mode: Mode,
        [low, high]: [Id; 2],
        count: Id,
    ) -> Option<Id> {
        let count = self.number(count)? as u32;
        let count = if mode.has(Adjustment::Wrap) { count % 32 } else { count.min(32) };
        let left = if way == FunnelLeft { count } else { 32 - count };
        Some(match left {
            0 => high,
            32 => low,
            _ if self.number(low) == Some(0) => self.shift_left_by(high, left),
            _ if self.number(high) == Some(0) => self.shift_right_by(low, 32 - left, false),
            _ => {
                let left = self.constant(left.into(), 32);
                let mode = Mode::of(Type::B32).with(Adjustment::Wrap);
                self.intern(Op::Compute(FunnelLeft, mode), &[low, high, left], 32)
            }
        })
    }

    pub(super) fn field(
        &mut self,
        value: Id,
        start: u64,
        length: u64,
        is_signed: bool,
    ) -> Option<Id> {
        let bits = self.bits(value);
        (length > 0 && start + length <= bits.into()).then_some(())?;
        let (start, length) = (start as u32, length as u32);
        Some(match is_signed {
            true if start == 0 && matches!(length, 8 | 16) => {
                self.extend(value, length, bits, true)
            }
            true => {
                let top = self.shift_left_by(value, bits - start - length);
                self.shift_right_by(top, bits - length, true)
            }
            false => {
                let bottom = self.shift_right_by(value, start, false);
                self.masked(bottom, mask(length))
            }
        })
    }

    /// The permutations that only pick a field, or put a block's rank over a shared address.
    pub(super) fn permutation(&mut self, sources: [Id; 2], selector: u64) -> Option<Id> {
        let picks = [0, 4, 8, 12].map(|shift| selector >> shift & 15);
        if selector & 0xffff == 0x4210 || selector & 0xffff == 0x0654 {
            let [address, rank] = if picks[3] == 4 { sources } else { [sources[1], sources[0]] };
            if self[rank].op == Op::Special("%cluster_ctarank", None)
                && self.puts_rank_over_offsets()
            {
                let (start, offset) = (self.own_shared_memory(), self.masked(address, 0xff_ffff));
                return Some(self.add(start, offset));
            }
        }
        let first = Some(picks[0]).filter(|&first| first < 8)?;
        let follows = |position: &u64| picks[*position as usize] == first + position;
        let length = (0..4 - first % 4).take_while(follows).count();
        let (rest, source) = (&picks[length..], sources[first as usize / 4]);
        let is_zero = |&pick: &u64| self.number(sources[(pick as usize & 7) / 4]) == Some(0);
        let is_signed = rest.iter().all(|&pick| pick == (first + length as u64 - 1) | 8);
        (is_signed || rest.iter().all(is_zero)).then_some(())?;
        self.field(source, first % 4 * 8, length as u64 * 8, is_signed)
    }
}
