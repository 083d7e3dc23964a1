//! Changes of width, and the 64-bit values that machine code computes a word at a time.

use super::graph::{Base, Graph, Id, Op, mask, mirrored, sign_extended};
use super::types::integer_mode;
use crate::ir::Computation::{self, *};
use crate::ir::{Mode, Test};
use crate::isa::Space;

/// How far [`Graph::pack`] follows two halves back.
const DEEPEST_PACK: u32 = 6;

impl Graph {
    /// The value in `bits`: its low bits, or itself extended.
    pub fn resize(&mut self, value: Id, bits: u32, is_signed: bool) -> Id {
        if bits < self.bits(value) {
            self.low(value, bits)
        } else {
            self.widen(value, bits, is_signed)
        }
    }

    pub fn widen(&mut self, value: Id, bits: u32, is_signed: bool) -> Id {
        self.extend(value, self.bits(value), bits, is_signed)
    }

    /// The low `from` bits of a value, extended to `bits`.
    pub fn extend(&mut self, value: Id, from: u32, bits: u32, is_signed: bool) -> Id {
        let own = self.bits(value);
        if from >= bits {
            return if own == bits { value } else { self.low(value, bits) };
        }
        match self.parts(value) {
            (Op::Undefined, _) => self.undefined(bits),
            (Op::Constant(number), _) if is_signed => {
                self.constant(sign_extended(number, from) as u64, bits)
            }
            (Op::Constant(number), _) => self.constant(number & mask(from), bits),
            _ if own > bits => {
                let value = self.low(value, bits);
                self.extend(value, from, bits, is_signed)
            }
            (Op::Low, [whole, ..]) if own < 32 && self.bits(whole) == bits => {
                self.extend(whole, from, bits, is_signed)
            }
            (Op::High, [whole, ..]) if own == 16 && from == 16 && bits == 32 => {
                self.shift_right_by(whole, 16, is_signed)
            }
            _ if own == bits && !is_signed => self.masked(value, mask(from)),
            _ => self.intern(Op::Extend { from, is_signed }, &[value], bits),
        }
    }

    pub fn low(&mut self, value: Id, bits: u32) -> Id {
        match self.parts(value) {
            (Op::Undefined, _) => self.undefined(bits),
            (Op::Constant(number), _) => self.constant(number, bits),
            (Op::Pack | Op::Low, [inner, ..]) if self.bits(inner) >= bits => {
                self.resize(inner, bits, false)
            }
            (Op::Extend { from, .. }, [inner, ..]) if from >= bits => {
                self.resize(inner, bits, false)
            }
            (Op::ToGeneric(Space::Shared), [address, ..]) if self.has_aligned_windows => {
                let start = self.intern(Op::Address(Base::Shared), &[], 32);
                let offset =
                    self.without_term(address, start, 2).filter(|_| self.counts_shared_from_zero());
                self.resize(offset.unwrap_or(address), bits, false)
            }
            _ => self.intern(Op::Low, &[value], bits),
        }
    }

    pub fn high(&mut self, value: Id) -> Id {
        let bits = self.bits(value) / 2;
        match self.parts(value) {
            (Op::Undefined, _) => self.undefined(bits),
            (Op::Constant(number), _) => self.constant(number >> bits, bits),
            (Op::Pack, [_, high, ..]) => high,
            (Op::Extend { from, is_signed: false }, _) if from <= bits => self.constant(0, bits),
            (Op::Extend { from: 32, .. }, [inner, ..]) => self.shift_right_by(inner, 31, true),
            _ => self.intern(Op::High, &[value], bits),
        }
    }

    /// The same value as [`Graph::high`], without the product's other half, for where that is unwanted.
    pub fn high_alone(&mut self, value: Id) -> Id {
        if let (Op::Bits(Add), [first, second, ..]) = self.parts(value) {
            for (product, addend) in [(first, second), (second, first)] {
                if let (Op::Compute(MultiplyWide, mode), [one, other, ..]) = self.parts(product)
                    && let low = self.low(addend, mode.bits())
                    && self.number(low) == Some(0)
                {
                    let (product, addend) =
                        (self.multiply_high(one, other, mode.is_signed()), self.high(addend));
                    return self.add(product, addend);
                }
            }
        }
        match self.parts(value) {
            (Op::Compute(MultiplyWide, mode), [one, other, ..]) => {
                self.multiply_high(one, other, mode.is_signed())
            }
            _ => self.high(value),
        }
    }

    pub fn generic_address(&mut self, space: Space, address: Id) -> Id {
        let (base, offset) = self.split_offset(address);
        let address = match self[base].op {
            Op::Address(Base::Variable(own, start)) => {
                self.address_in(own, i64::from(start) + offset)
            }
            _ if self.has_relative_generics || self.number(address) == Some(0) => address,
            _ if space == Space::Shared => self.shared_address(address),
            _ => address,
        };
        self.intern(Op::ToGeneric(space), &[address], 64)
    }

    /// The same, unless it may lie in another block of the cluster. A compiler takes the result of
    /// a conversion for the block's own, so such an address must stay a sum.
    pub(super) fn generic_in_block(&mut self, space: Space, address: Id) -> Option<Id> {
        let may_be_remote = space == Space::Shared
            && self.reserved_shared > 0
            && self.variable_in(address, 3).is_none();
        (!may_be_remote).then(|| self.generic_address(space, address))
    }

    /// Whether the machine code's shared addresses are plain offsets from the kernel's first variable.
    pub fn counts_shared_from_zero(&self) -> bool {
        self.reserved_shared == 0 && !self.names_shared_variables
    }

    /// Before sm_90 a shared address is an offset from the kernel's first variable, and says so nowhere.
    pub fn shared_address(&mut self, address: Id) -> Id {
        if !self.counts_shared_from_zero() {
            return address;
        }
        let (rest, offset) = self.split_offset(address);
        let start = self.intern(Op::Address(Base::Shared), &[], 32);
        let sum = self.add(start, rest);
        self.add_number(sum, offset)
    }

    pub fn pack(&mut self, low: Id, high: Id) -> Id {
        self.pack_within(low, high, DEEPEST_PACK)
    }

    /// The same for two words that are only stored together. Merges of unrelated values stay apart.
    pub fn pack_data(&mut self, low: Id, high: Id) -> Id {
        let back =
            |&(low, high): &(Id, Id)| Some((*self.samples.get(&low)?, *self.samples.get(&high)?));
        let mut earlier =
            std::iter::successors(Some((low, high)), back).take(DEEPEST_PACK as usize);
        match self.samples.contains_key(&low)
            && !earlier.any(|(low, high)| self.are_split(low, high))
        {
            true => self.intern(Op::Pack, &[low, high], 64),
            false => self.pack(low, high),
        }
    }

    fn pack_within(&mut self, low: Id, high: Id, depth: u32) -> Id {
        let bits = 2 * self.bits(low);
        self.whole_of(low, high, depth).unwrap_or_else(|| self.intern(Op::Pack, &[low, high], bits))
    }

    /// The one value that two halves are known to make.
    pub(super) fn whole(&mut self, low: Id, high: Id) -> Option<Id> {
        self.whole_of(low, high, DEEPEST_PACK)
    }

    /// Whether `low` and `high` were split from one value.
    pub(super) fn are_split(&self, low: Id, high: Id) -> bool {
        match (self.parts(low), self.parts(high)) {
            ((Op::Low, [one, ..]), (Op::High, [other, ..])) if one == other => true,
            (_, (Op::High, [whole, ..])) => self.low_words.get(&whole) == Some(&low),
            _ => false,
        }
    }

    fn whole_of(&mut self, low: Id, high: Id, depth: u32) -> Option<Id> {
        let (half, depth) = (self.bits(low), depth.checked_sub(1)?);
        if self.are_split(low, high) {
            return Some(self[high].args[0]);
        }
        Some(match (self.parts(low), self.parts(high)) {
            ((Op::Constant(low), _), (Op::Constant(high), _)) => {
                self.constant(high << half | low, 2 * half)
            }
            (_, (Op::Constant(0) | Op::Undefined, _)) => self.widen(low, 2 * half, false),
            _ if half != 32 => return None,
            (_, (Op::Compute(ShiftRight, mode), [value, count, ..]))
                if mode.is_signed() && value == low && self.number(count) == Some(31) =>
            {
                self.widen(low, 64, true)
            }
            ((Op::Merge(block), _), (Op::Merge(other), _)) if block == other && low != high => {
                let whole = self.fresh(Op::Merge(block), &[], 64);
                self.redefine(low, Op::Low, &[whole]);
                self.redefine(high, Op::High, &[whole]);
                self.joined_merges.push((whole, [low, high]));
                whole
            }
            ((Op::Bits(Select), lows), (Op::Bits(Select), highs)) if lows[2] == highs[2] => {
                let [first, second] =
                    [0, 1].map(|arm| self.pack_within(lows[arm], highs[arm], depth));
                self.select(lows[2], first, second)
            }
            ((op @ Op::InBank(bank, at), _), (Op::InBank(other, next), _))
                if bank == other && self.are_one_variable(Space::Bank(bank), at, next) =>
            {
                self.intern(op, &[], 64)
            }
            ((op @ Op::Parameter(at), _), (Op::Parameter(next), _))
                if self.are_one_variable(Space::Param, at, next) =>
            {
                self.intern(op, &[], 64)
            }
            (_, (Op::High, [window, ..])) if let Some(space) = self.window(window) => {
                let start = self.low(window, 32);
                let address = match self.parts(low) {
                    _ if self.number(start) == Some(0) => low,
                    _ => self.without_term(low, start, 3)?,
                };
                self.generic_in_block(space, address)?
            }
            _ => {
                return (self.shifted(low, high, depth))
                    .or_else(|| self.multiplied(low, high, depth))
                    .or_else(|| self.bitwise(low, high, depth));
            }
        })
    }

    fn are_one_variable(&self, space: Space, low: u32, high: u32) -> bool {
        let start = self.variable_start(space, high.into());
        high == low + 4 && low.is_multiple_of(8) && start.is_multiple_of(8) && start <= low
    }

    /// The address of an offset in a bank or among the parameters, from the variable that holds it.
    pub fn address_in(&mut self, space: Space, offset: i64) -> Id {
        let start = self.variable_start(space, offset);
        let variable = self.intern(Op::Address(Base::Variable(space, start)), &[], 32);
        self.add_number(variable, offset - i64::from(start))
    }

    /// The space whose first generic address this is.
    pub(super) fn window(&self, id: Id) -> Option<Space> {
        match self.parts(id) {
            (Op::ToGeneric(space), [address, ..]) if self.number(address) == Some(0) => Some(space),
            _ => None,
        }
    }

    /// The term of a 32-bit sum that is a variable's address.
    pub(super) fn variable_in(&self, sum: Id, depth: u32) -> Option<(Id, Base)> {
        match self.parts(sum) {
            (Op::Address(base), _) if self.bits(sum) == 32 => Some((sum, base)),
            (Op::Bits(Add), [first, second, ..]) if depth > 0 => {
                self.variable_in(first, depth - 1).or_else(|| self.variable_in(second, depth - 1))
            }
            _ => None,
        }
    }

    /// What a sum is without one of its terms, if it has that term.
    pub(super) fn without_term(&mut self, sum: Id, term: Id, depth: u32) -> Option<Id> {
        if sum == term {
            return Some(self.constant(0, self.bits(sum)));
        }
        let ((Op::Bits(Add), [first, second, ..]), 1..) = (self.parts(sum), depth) else {
            return None;
        };
        [(first, second), (second, first)].into_iter().find_map(|(one, other)| {
            let rest = self.without_term(one, term, depth - 1)?;
            Some(self.add(rest, other))
        })
    }

    fn shifted(&mut self, low: Id, high: Id, depth: u32) -> Option<Id> {
        let complement =
            |graph: &Graph, one, other| Some(graph.number(one)? + graph.number(other)? == 32);
        Some(match (self.parts(low), self.parts(high)) {
            (
                (Op::Bits(ShiftLeft), [value, count, ..]),
                (Op::Compute(FunnelLeft, _), [same, upper, by, _]),
            ) if same == value && by == count && self.number(count).is_some() => {
                let whole = self.pack_within(value, upper, depth);
                self.shift_left(whole, count)
            }
            (
                (Op::Bits(ShiftLeft), [value, count, ..]),
                (Op::Compute(ShiftRight, mode), [same, by, ..]),
            ) if same == value && complement(self, count, by)? => {
                let whole = self.widen(value, 64, mode.is_signed());
                self.shift_left(whole, count)
            }
            (
                (Op::Compute(FunnelLeft, _), [lower, value, by, _]),
                (Op::Compute(ShiftRight, mode), [same, count, ..]),
            ) if same == value && complement(self, count, by)? => {
                let whole = self.pack_within(lower, value, depth);
                self.shift_right(whole, count, mode.is_signed())
            }
            ((Op::Low, [whole, ..]), _)
                if let (Op::Compute(ShiftRight, mode), [value, count, ..]) = self.parts(whole) =>
            {
                let upper = self.high(value);
                (self.shift_right(upper, count, mode.is_signed()) == high).then_some(whole)?
            }
            (_, (Op::High, [whole, ..])) => {
                let twin = match self.parts(whole) {
                    (Op::Bits(ShiftLeft), [value, count, ..]) => {
                        let lower = self.machine_low(value);
                        self.shift_left(lower, count)
                    }
                    (Op::Compute(MultiplyWide, _), [first, second, ..]) => {
                        self.multiply(first, second)
                    }
                    _ => return None,
                };
                (twin == low).then_some(whole)?
            }
            _ => return None,
        })
    }

    /// The low word of a value, as the machine code has it in a register.
    fn machine_low(&mut self, value: Id) -> Id {
        self.low_words.get(&value).copied().unwrap_or_else(|| self.low(value, 32))
    }

    /// A product of two words, or of two 64-bit values: that of their low words, with the two
    /// products of a low and a high word added to its upper half.
    fn multiplied(&mut self, low: Id, high: Id, depth: u32) -> Option<Id> {
        if let (Op::Compute(MultiplyHigh, mode), [first, second, ..]) = self.parts(high) {
            return (self.multiply(first, second) == low)
                .then(|| self.multiply_wide(first, second, mode.is_signed()));
        }
        let (Op::Low, [start, ..]) = self.parts(low) else { return None };
        let unsigned = Op::Compute(MultiplyWide, integer_mode(32, false));
        let (product, addend) = match self.parts(start) {
            (op, _) if op == unsigned => (start, None),
            (Op::Bits(Add), [first, second, ..]) if self[first].op == unsigned => {
                (first, Some(second))
            }
            (Op::Bits(Add), [first, second, ..]) if self[second].op == unsigned => {
                (second, Some(first))
            }
            _ => return None,
        };
        let (lows, upper) = (self.parts(product).1, self.high(start));
        let rest = self.without_term(high, upper, 3)?;
        let terms = match self.parts(rest) {
            (Op::Bits(Add), [first, second, ..]) => vec![first, second],
            _ => vec![rest],
        };
        let mut highs = [None; 2];
        for term in terms {
            let (side, factor) = (0..2)
                .filter(|&side| highs[side].is_none())
                .find_map(|side| Some((side, self.cofactor(term, lows[1 - side])?)))?;
            highs[side] = Some(factor);
        }
        let [first, second] = [0, 1].map(|side| {
            let high = highs[side].unwrap_or_else(|| self.constant(0, 32));
            self.pack_within(lows[side], high, depth)
        });
        let product = self.multiply(first, second);
        Some(addend.map_or(product, |addend| self.add(product, addend)))
    }

    /// What `factor` is multiplied by to give `product`.
    pub(super) fn cofactor(&self, product: Id, factor: Id) -> Option<Id> {
        match self.parts(product) {
            (Op::Bits(MultiplyLow), [first, second, ..]) if first == factor => Some(second),
            (Op::Bits(MultiplyLow), [first, second, ..]) if second == factor => Some(first),
            (Op::Bits(ShiftLeft), [value, count, ..]) => {
                (self.number(factor)? == 1 << self.number(count)?).then_some(value)
            }
            _ => None,
        }
    }

    fn bitwise(&mut self, low: Id, high: Id, depth: u32) -> Option<Id> {
        match (self.parts(low), self.parts(high)) {
            ((Op::Bits(Not), [low, ..]), (Op::Bits(Not), [high, ..])) => {
                let whole = self.whole_of(low, high, depth)?;
                Some(self.not(whole))
            }
            ((Op::Bits(logic @ (And | Or | Xor)), lows), (op, highs)) if op == Op::Bits(logic) => {
                let mut pairings = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter();
                let (whole, one, other) = pairings.find_map(|(one, other)| {
                    let is_literal = self.number(lows[one]).or(self.number(highs[other])).is_some();
                    let whole = (!is_literal)
                        .then(|| self.whole_of(lows[one], highs[other], depth.min(2)))??;
                    Some((whole, one, other))
                })?;
                let rest = self.pack_within(lows[1 - one], highs[1 - other], depth);
                Some(self.logic(logic, whole, rest))
            }
            ((Op::Bits(logic @ (And | Or | Xor)), [value, other, ..]), _)
                if self.are_split(value, high) =>
            {
                let neutral = self.constant(if logic == And { u64::MAX } else { 0 }, 32);
                let rest = self.pack_within(other, neutral, depth);
                Some(self.logic(logic, self[high].args[0], rest))
            }
            _ => None,
        }
    }

    /// The comparison of two 64-bit values that joining two predicates completes.
    pub(super) fn wide_comparison(
        &mut self,
        logic: Computation,
        first: Id,
        second: Id,
    ) -> Option<Id> {
        [(first, second), (second, first)].into_iter().find_map(|(upper, rest)| {
            let (test, mode, highs) = self.word_comparison(upper)?;
            let (test, lows) = match (logic, test, self.parts(rest)) {
                (And, Test::Equal, _) | (Or, Test::NotEqual, _) => {
                    let (same, _, lows) = self.word_comparison(rest)?;
                    let is_split = (0..2).any(|side| self.are_split(lows[side], highs[side]));
                    (same == test && is_split).then_some((test, lows))?
                }
                (Or, Test::Less | Test::Greater, (Op::Bits(And), [one, other, ..])) => {
                    let is_tie = |id| matches!(self.word_comparison(id), Some((Test::Equal, _, own)) if own == highs);
                    let lower = if is_tie(one) { other } else { is_tie(other).then_some(one)? };
                    let (own, own_mode, lows) = self.word_comparison(lower)?;
                    let strict = |test| match test {
                        Test::LessOrEqual => Test::Less,
                        Test::GreaterOrEqual => Test::Greater,
                        other => other,
                    };
                    match strict(own) {
                        _ if own_mode.is_signed() => return None,
                        way if way == test => (own, lows),
                        way if way == mirrored(test) => (mirrored(own), [lows[1], lows[0]]),
                        _ => return None,
                    }
                }
                _ => return None,
            };
            let [one, other] = [0, 1].map(|side| self.pack(lows[side], highs[side]));
            Some(self.compare(test, integer_mode(64, mode.is_signed()), one, other))
        })
    }

    fn word_comparison(&self, predicate: Id) -> Option<(Test, Mode, [Id; 2])> {
        self.comparison(predicate).filter(|(_, mode, _)| mode.bits() == 32 && mode.ty.is_integer())
    }
}
