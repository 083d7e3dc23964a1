//! Makes values, each in its simplest form. A rewriting holds for all inputs, unless it undoes a compiler's sequence.

use super::graph::{Graph, Id, Op, mask, sign_extended};
use super::types::{integer_mode, is_real, result_type};
use crate::ir::Computation::{self, *};
use crate::ir::{Mode, Rounding};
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
}
