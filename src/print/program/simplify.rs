//! Makes values, each in its simplest form. Every rewriting here holds for all inputs.

use super::graph::{Base, Graph, Id, Op, mask, mirrored, opposite, sign_extended};
use super::types::{integer_mode, is_real, result_type};
use crate::ir::Computation::{self, *};
use crate::ir::{Adjustment, Mode, Rounding, Test};
use crate::isa::Space;
use crate::isa::ptx::Type;

impl Graph {
    /// Any computation. Those on integers are taken apart into the few that the rules know.
    pub fn compute(&mut self, computation: Computation, mode: Mode, args: &[Id]) -> Id {
        let op = Op::Compute(computation, mode);
        let bits = result_type(op).map_or(mode.bits(), Type::bits);
        let is_plain =
            (mode.ty.is_integer_or_bits() || mode.ty == Type::PRED) && mode.adjustments.is_empty();
        let simple = match (computation, args) {
            (Move, &[value]) => Some(value),
            (Select, &[first, second, condition]) => Some(self.select(condition, first, second)),
            _ if is_plain => self.on_integers(computation, mode, args),
            (FunnelLeft | FunnelRight, &[low, high, count]) => {
                self.funnel(computation, mode, [low, high], count)
            }
            _ if is_real(mode.ty) => self.on_floats(computation, mode, args),
            _ => None,
        };
        simple.unwrap_or_else(|| self.intern(op, args, bits))
    }

    fn on_integers(&mut self, computation: Computation, mode: Mode, args: &[Id]) -> Option<Id> {
        let is_signed = mode.is_signed();
        Some(match (computation, args) {
            (Add, &[first, second]) => self.add(first, second),
            (Subtract, &[first, second]) => self.subtract(first, second),
            (Negate, &[value]) => self.negate(value),
            (MultiplyLow, &[first, second]) => self.multiply(first, second),
            (MultiplyWide, &[first, second]) => self.multiply_wide(first, second, is_signed),
            (MultiplyHigh, &[first, second]) => self.multiply_high(first, second, is_signed),
            (MultiplyAddLow | MultiplyAddWide | MultiplyAddHigh, &[first, second, addend]) => {
                let product = match computation {
                    MultiplyAddLow => self.multiply(first, second),
                    MultiplyAddWide => self.multiply_wide(first, second, is_signed),
                    _ => self.multiply_high(first, second, is_signed),
                };
                self.add(product, addend)
            }
            (Not, &[value]) => self.not(value),
            (And | Or | Xor, &[first, second]) => self.logic(computation, first, second),
            (AndNot | OrNot, &[first, second]) => {
                let second = self.not(second);
                self.logic(if computation == AndNot { And } else { Or }, first, second)
            }
            (ShiftLeft, &[value, count]) => self.shift_left(value, count),
            (ShiftRight, &[value, count]) => self.shift_right(value, count, is_signed),
            (ExtractField, &[value, start, length]) => {
                let [start, length] = [start, length].map(|it| self.low_byte_of_constant(it));
                let fixed = self.number(start).zip(self.number(length));
                let field =
                    fixed.and_then(|(start, length)| self.field(value, start, length, is_signed));
                field.unwrap_or_else(|| {
                    self.intern(
                        Op::Compute(computation, mode),
                        &[value, start, length],
                        mode.bits(),
                    )
                })
            }
            (Absolute, &[value]) => {
                let magnitude = self.signed_number(value)?.unsigned_abs();
                self.constant(magnitude, mode.bits())
            }
            (InsertField, &[field, whole, start, length]) => {
                let [start, length] = [start, length].map(|it| self.low_byte_of_constant(it));
                self.intern(
                    Op::Compute(computation, mode),
                    &[field, whole, start, length],
                    mode.bits(),
                )
            }
            (PermuteBytes, &[first, second, selector]) => {
                self.permutation([first, second], self.number(selector)?)?
            }
            _ => return None,
        })
    }

    /// Only the low byte of a field's position or length counts, and ptxas refuses a literal with more.
    fn low_byte_of_constant(&mut self, id: Id) -> Id {
        self.number(id).map_or(id, |number| self.constant(number & 0xff, 32))
    }

    fn on_floats(&mut self, computation: Computation, mode: Mode, args: &[Id]) -> Option<Id> {
        let (bits, plain) = (mode.bits(), Mode::of(mode.ty));
        let sign = 1 << (bits - 1);
        let negated = |graph: &Graph, id| match graph.parts(id) {
            (op, [inner, ..]) if op == Op::Compute(Negate, plain) => Some(inner),
            _ => None,
        };
        match (computation, args) {
            (Negate, &[value]) if mode == plain => match self.number(value) {
                Some(number) => Some(self.constant(number ^ sign, bits)),
                None => negated(self, value),
            },
            (Absolute, &[value]) if mode == plain => {
                Some(self.constant(self.number(value)? & !sign, bits))
            }
            (Sine | Cosine, &[radians]) => {
                let angle = self.angle_before_turns(radians)?;
                self.made_exact.insert(self.instruction);
                Some(self.intern(Op::Compute(computation, mode), &[angle], bits))
            }
            (Add, &[first, second]) => {
                // The machine has no instruction for a change of sign alone, and adds minus zero.
                for (zero, other) in [(first, second), (second, first)] {
                    if self.number(zero) == Some(sign)
                        && mode == plain.rounded(Rounding::Nearest)
                        && matches!(self[other].op, Op::Compute(Negate | Absolute, _))
                    {
                        return Some(other);
                    }
                }
                let (kept, taken) = match (negated(self, first), negated(self, second)) {
                    (_, Some(taken)) => (first, taken),
                    (Some(taken), _) => (second, taken),
                    _ => return None,
                };
                Some(self.intern(Op::Compute(Subtract, mode), &[kept, taken], bits))
            }
            _ => None,
        }
    }

    /// Puts a constant last, so that each rule looks for one in one place.
    fn ordered(&self, first: Id, second: Id) -> (Id, Id) {
        if self.number(first).is_some() { (second, first) } else { (first, second) }
    }

    /// Keeps the order in which the sources first came, which is often the order in the source code.
    fn commutative(&mut self, op: Op, [first, second]: [Id; 2], bits: u32) -> Id {
        match self.find(op, &[second, first], bits) {
            Some(found) => found,
            None => self.intern(op, &[first, second], bits),
        }
    }

    /// Whether the constant that a value adds may be merged with another. Once a loop has ended,
    /// that would keep its counter's last value alive beside the one before it.
    pub fn may_reopen(&self, sum: Id) -> bool {
        sum.0 >= self.block_start || !matches!(self[self.split_offset(sum).0].op, Op::Merge(_))
    }

    pub fn add(&mut self, first: Id, second: Id) -> Id {
        let ((first, second), bits) = (self.ordered(first, second), self.bits(first));
        if let Some(offset) = self.number(second) {
            return match (self.parts(first), self.split_offset(first)) {
                _ if offset == 0 => first,
                ((Op::Constant(value), _), _) => self.constant(value.wrapping_add(offset), bits),
                ((Op::ToGeneric(space @ (Space::Param | Space::Const)), [address, ..]), _)
                    if offset < 1 << 16 =>
                {
                    let address = self.add_number(address, offset as i64);
                    self.generic_address(space, address)
                }
                (_, (base, own)) if own != 0 && self.may_reopen(first) => {
                    self.add_number(base, own.wrapping_add(offset as i64))
                }
                ((Op::Bits(Negate), [value, ..]), _) => self.subtract(second, value),
                ((Op::Bits(Subtract), [own, value, ..]), _) if self.number(own).is_some() => {
                    let own = self.add(own, second);
                    self.subtract(own, value)
                }
                _ => self.intern(Op::Bits(Add), &[first, second], bits),
            };
        }
        for (one, other) in [(first, second), (second, first)] {
            if let (Op::Bits(Negate), [value, ..]) = self.parts(other) {
                return self.subtract(one, value);
            }
            if let Some(found) = self.sum_idiom(one, other) {
                return found;
            }
        }
        self.commutative(Op::Bits(Add), [first, second], bits)
    }

    pub fn add_number(&mut self, value: Id, number: i64) -> Id {
        let number = self.constant(number as u64, self.bits(value));
        self.add(value, number)
    }

    pub fn subtract(&mut self, first: Id, second: Id) -> Id {
        if let Some(number) = self.number(second) {
            return self.add_number(first, number.wrapping_neg() as i64);
        }
        match self.parts(second) {
            _ if first == second => self.constant(0, self.bits(first)),
            _ if self.number(first) == Some(0) => self.negate(second),
            (op, [value, ..])
                if op == Op::Compute(FindHighestBit, integer_mode(32, false))
                    && self.number(first) == Some(31) =>
            {
                self.intern(Op::Compute(CountLeadingZeros, Mode::of(Type::B32)), &[value], 32)
            }
            (Op::Bits(Negate), [value, ..]) => self.add(first, value),
            _ => self.difference_idiom(first, second).unwrap_or_else(|| {
                self.intern(Op::Bits(Subtract), &[first, second], self.bits(first))
            }),
        }
    }

    pub fn negate(&mut self, value: Id) -> Id {
        match self.parts(value) {
            (Op::Constant(number), _) => self.constant(number.wrapping_neg(), self.bits(value)),
            (Op::Bits(Negate), [inner, ..]) => inner,
            _ => self.intern(Op::Bits(Negate), &[value], self.bits(value)),
        }
    }

    pub fn multiply(&mut self, first: Id, second: Id) -> Id {
        let ((first, second), bits) = (self.ordered(first, second), self.bits(first));
        let product = match (self.parts(first), self.parts(second)) {
            ((Op::Constant(one), _), (Op::Constant(other), _)) => {
                return self.constant(one.wrapping_mul(other), bits);
            }
            (_, (Op::Constant(0), _)) => return second,
            (_, (Op::Constant(1), _)) => return first,
            (_, (Op::Constant(factor), _)) if factor.is_power_of_two() => {
                return self.shift_left_by(first, factor.ilog2());
            }
            (_, (Op::Constant(factor), _))
                if (-0xffff..0).contains(&sign_extended(factor, bits)) =>
            {
                let factor = self.negate(second);
                self.multiply(first, factor)
            }
            ((Op::Bits(Negate), [inner, ..]), _) => self.multiply(inner, second),
            (_, (Op::Bits(Negate), [inner, ..])) => self.multiply(first, inner),
            _ => return self.commutative(Op::Bits(MultiplyLow), [first, second], bits),
        };
        self.negate(product)
    }

    pub fn multiply_wide(&mut self, first: Id, second: Id, is_signed: bool) -> Id {
        let ((first, second), bits) = (self.ordered(first, second), self.bits(first));
        match (self.number(first), self.number(second)) {
            (Some(_), _) | (_, Some(0 | 1)) => {
                let [first, second] = [first, second].map(|it| self.widen(it, 2 * bits, is_signed));
                self.multiply(first, second)
            }
            _ => {
                let op = Op::Compute(MultiplyWide, integer_mode(bits, is_signed));
                self.commutative(op, [first, second], 2 * bits)
            }
        }
    }

    pub fn multiply_high(&mut self, first: Id, second: Id, is_signed: bool) -> Id {
        let ((first, second), bits) = (self.ordered(first, second), self.bits(first));
        let op = Op::Compute(MultiplyHigh, integer_mode(bits, is_signed));
        let count = self.len();
        let product = self.commutative(op, [first, second], bits);
        if self.len() > count && bits == 32 && !is_signed {
            self.foresee_division(product);
        }
        product
    }

    pub fn not(&mut self, value: Id) -> Id {
        match self.parts(value) {
            (Op::Constant(number), _) => self.constant(!number, self.bits(value)),
            (Op::Bits(Not), [inner, ..]) => inner,
            _ => self.intern(Op::Bits(Not), &[value], self.bits(value)),
        }
    }

    /// `computation` is `And`, `Or` or `Xor`.
    pub fn logic(&mut self, computation: Computation, first: Id, second: Id) -> Id {
        let ((first, second), bits) = (self.ordered(first, second), self.bits(first));
        let apply = |one: u64, other: u64| match computation {
            And => one & other,
            Or => one | other,
            _ => one ^ other,
        };
        if let Some(number) = self.number(second) {
            let possible = self.possible_bits(first);
            match (computation, self.parts(first)) {
                (_, (Op::Constant(own), _)) => return self.constant(apply(own, number), bits),
                (And, _) if possible & number == 0 => return self.constant(0, bits),
                (And, _) if possible & !number == 0 => return first,
                (Or | Xor, _) if number == 0 => return first,
                (Or, _) if number == mask(bits) => return second,
                (Xor, _) if number == mask(bits) => return self.not(first),
                (_, (Op::Bits(inner), [value, own, ..]))
                    if inner == computation
                        && let Some(own) = self.number(own) =>
                {
                    let both = self.constant(apply(own, number), bits);
                    return self.logic(computation, value, both);
                }
                _ => {}
            }
        }
        if first == second {
            return if computation == Xor { self.constant(0, bits) } else { first };
        }
        let wide = (bits == 1).then(|| self.wide_comparison(computation, first, second)).flatten();
        wide.unwrap_or_else(|| self.commutative(Op::Bits(computation), [first, second], bits))
    }

    pub fn masked(&mut self, value: Id, kept: u64) -> Id {
        let kept = self.constant(kept, self.bits(value));
        self.logic(And, value, kept)
    }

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
            ((Op::Special("%cluster_ctarank", _), _), Some(24)) if self.reserved_shared > 0 => {
                self.own_shared_memory()
            }
            _ => self.intern(Op::Bits(ShiftLeft), &[value, count], bits),
        }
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

    fn funnel(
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

    fn field(&mut self, value: Id, start: u64, length: u64, is_signed: bool) -> Option<Id> {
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
    fn permutation(&mut self, sources: [Id; 2], selector: u64) -> Option<Id> {
        let picks = [0, 4, 8, 12].map(|shift| selector >> shift & 15);
        if selector & 0xffff == 0x4210 || selector & 0xffff == 0x0654 {
            let [address, rank] = if picks[3] == 4 { sources } else { [sources[1], sources[0]] };
            if self[rank].op == Op::Special("%cluster_ctarank", None) && self.reserved_shared > 0 {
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

    pub fn select(&mut self, condition: Id, first: Id, second: Id) -> Id {
        let (condition, holds) = self.polarity(condition);
        let (first, second) = if holds { (first, second) } else { (second, first) };
        let [first, second] =
            [(first, 0), (second, 1)].map(|(value, arm)| match self.parts(value) {
                (Op::Bits(Select), args) if args[2] == condition => args[arm],
                _ => value,
            });
        match self.number(condition) {
            Some(0) => return second,
            Some(_) => return first,
            None if first == second || self.is_undefined(second) => return first,
            None if self.is_undefined(first) => return second,
            None => {}
        }
        if self.bits(first) > 1 {
            return self.intern(Op::Bits(Select), &[first, second, condition], self.bits(first));
        }
        let opposite = self.not(condition);
        match (self.number(first), self.number(second)) {
            (Some(0), _) => self.logic(And, opposite, second),
            (Some(_), _) => self.logic(Or, condition, second),
            (_, Some(0)) => self.logic(And, condition, first),
            (_, Some(_)) => self.logic(Or, opposite, first),
            _ if first == condition => self.logic(Or, condition, second),
            _ if second == condition => self.logic(And, condition, first),
            _ => self.intern(Op::Bits(Select), &[first, second, condition], 1),
        }
    }

    pub fn compare(&mut self, test: Test, mode: Mode, first: Id, second: Id) -> Id {
        if self.number(first).is_some() && self.number(second).is_none() {
            return self.compare(mirrored(test), mode, second, first);
        }
        if !mode.ty.is_integer_or_bits() {
            return self.intern(Op::Compare(test, mode), &[first, second], 1);
        }
        let is_equality = matches!(test, Test::Equal | Test::NotEqual);
        let mode = integer_mode(mode.bits(), mode.is_signed() || is_equality);
        if let Some(holds) = self.outcome(test, mode, first, second) {
            return self.constant(holds.into(), 1);
        }
        // A predicate that was kept in a register as a number is the predicate again.
        if let (Op::Bits(Select), [one, other, condition, _]) = self.parts(first)
            && let [Some(one), Some(other)] =
                [one, other].map(|it| self.outcome(test, mode, it, second))
        {
            let [one, other] = [one, other].map(|holds| self.constant(holds.into(), 1));
            return self.select(condition, one, other);
        }
        // One node stands for a test and its opposite, so that guards on either are seen to be related.
        let find = |test| {
            let turned = || self.find(Op::Compare(mirrored(test), mode), &[second, first], 1);
            self.find(Op::Compare(test, mode), &[first, second], 1).or_else(turned)
        };
        match (find(test), find(opposite(test, mode))) {
            (Some(found), _) => found,
            (_, Some(found)) => self.not(found),
            _ => self.intern(Op::Compare(test, mode), &[first, second], 1),
        }
    }

    /// The result of comparing two integers, if both are constants.
    pub fn outcome(&self, test: Test, mode: Mode, first: Id, second: Id) -> Option<bool> {
        let order = match mode.is_signed() {
            true => self.signed_number(first)?.cmp(&self.signed_number(second)?),
            false => self.number(first)?.cmp(&self.number(second)?),
        };
        Some(match test {
            Test::Equal => order.is_eq(),
            Test::NotEqual => order.is_ne(),
            Test::Less => order.is_lt(),
            Test::LessOrEqual => order.is_le(),
            Test::Greater => order.is_gt(),
            Test::GreaterOrEqual => order.is_ge(),
            _ => return None,
        })
    }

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
            (Op::Bits(ShiftLeft), [value, by, ..]) => count(by).map_or(all, |by| of(value) << by),
            (Op::Compute(ShiftRight, mode), [value, by, ..]) if !mode.is_signed() => {
                count(by).map_or(all, |by| of(value) >> by)
            }
            (Op::Compute(CountOnes, _), _) => 127,
            _ => all,
        }
    }
}
