//! The formula of each integer computation. Every function gives `None` for what it does not follow.

use super::formula::{Formula, Kind, ONE, ZERO};
use super::operands::{Step, sign_of};
use super::partial::{Binary, Sign, Unary};
use super::wide::Wide;
use crate::ir::{Adjustment, Computation, Mode};
use crate::isa::ptx::Type;

impl Step<'_> {
    pub fn compute(&mut self, computation: Computation, mode: Mode) -> Option<()> {
        use Computation::*;
        let (ty, bits) = (mode.ty, mode.bits());
        let is_integer = (ty.is_integer_or_bits() || ty == Type::PRED)
            && !mode.has(Adjustment::Saturate)
            && !mode.has(Adjustment::Rectify);
        let (result, bits) = match computation {
            Move => (self.source(1, ty)?, bits),
            Select => {
                let (chosen, otherwise) = (self.source(1, ty)?, self.source(2, ty)?);
                let condition = self.condition(3)?;
                (self.store.select_wide(condition, chosen, otherwise), bits)
            }
            _ if !is_integer => return None,
            MultiplyWide | MultiplyAddWide => (self.wide_product(computation, ty)?, 2 * bits),
            _ if bits == 64 => (self.on_pairs(computation, ty)?, bits),
            _ => (self.on_words(computation, mode)?.into(), bits),
        };
        match bits {
            16 => {
                let cut = self.store.mask(result.low, 0xffff);
                self.write(cut.into(), bits)
            }
            _ => self.write(result, bits),
        }
    }

    fn wide_product(&mut self, computation: Computation, ty: Type) -> Option<Wide> {
        let (left, right) = (self.source(1, ty)?.low, self.source(2, ty)?.low);
        let addend = match computation {
            Computation::MultiplyAddWide => {
                self.source(3, Type::with(ty.class(), 2 * ty.bits())?)?
            }
            _ => ZERO.into(),
        };
        Some(match ty.bits() {
            32 => {
                let product = self.store.multiply_words(sign_of(ty), left, right);
                self.store.add_wide(product, addend)
            }
            _ => {
                let product = self.store.binary(Binary::Multiply, left, right);
                self.store.add(product, addend.low).into()
            }
        })
    }

    fn on_pairs(&mut self, computation: Computation, ty: Type) -> Option<Wide> {
        use Computation::*;
        let (sign, first) = (sign_of(ty), self.source(1, ty)?);
        let second = match computation {
            Negate => return Some(self.store.negate_wide(first)),
            Not => return Some(Wide { low: first.low.inverted(), high: first.high.inverted() }),
            ShiftLeft | ShiftRight => self.word(2)?.into(),
            _ => self.source(2, ty)?,
        };
        Some(match computation {
            Add => self.store.add_wide(first, second),
            Subtract => {
                let negated = self.store.negate_wide(second);
                self.store.add_wide(first, negated)
            }
            MultiplyLow => self.store.multiply_wide(first, second),
            MultiplyAddLow => {
                let (product, addend) =
                    (self.store.multiply_wide(first, second), self.source(3, ty)?);
                self.store.add_wide(product, addend)
            }
            ShiftLeft => self.store.shift_wide_left(first, second.low),
            ShiftRight => self.store.shift_wide_right(sign, first, second.low),
            Minimum | Maximum => {
                let is_less = self.store.less_wide(sign, first, second);
                let (chosen, other) =
                    if computation == Minimum { (first, second) } else { (second, first) };
                self.store.select_wide(is_less, chosen, other)
            }
            And | Or | Xor => {
                let operator = plain_operator(computation, sign)?;
                Wide {
                    low: self.store.binary(operator, first.low, second.low),
                    high: self.store.binary(operator, first.high, second.high),
                }
            }
            Divide | Remainder if first.high == ZERO && second.high == ZERO => {
                let operator = plain_operator(computation, Sign::Unsigned)?;
                self.store.binary(operator, first.low, second.low).into()
            }
            _ => return None,
        })
    }

    fn on_words(&mut self, computation: Computation, mode: Mode) -> Option<Formula> {
        use Computation::*;
        let (ty, sign) = (mode.ty, sign_of(mode.ty));
        let first = self.source(1, ty)?.low;
        let second = match computation {
            Negate => return Some(first.negated()),
            Not if ty == Type::PRED => return Some(self.store.not(first)),
            Not => return Some(first.inverted()),
            Absolute => {
                return Some(self.store.binary(Binary::Maximum(sign), first, first.negated()));
            }
            CountOnes => return Some(self.unary(Unary::CountOnes, first)),
            CountLeadingZeros => return Some(self.unary(Unary::CountLeadingZeros, first)),
            ReverseBits => return Some(self.unary(Unary::ReverseBits, first)),
            FindHighestBit if sign == Sign::Unsigned && !mode.has(Adjustment::FromTop) => {
                return Some(self.unary(Unary::CountLeadingZeros, first).negated().plus(31));
            }
            ShiftLeft | ShiftRight | ExtractField | ExtendField => self.word(2)?,
            _ => self.source(2, ty)?.low,
        };
        if let Some(operator) = plain_operator(computation, sign) {
            return Some(self.store.binary(operator, first, second));
        }
        Some(match computation {
            Add => self.store.add(first, second),
            Subtract => self.store.subtract(first, second),
            AndNot | OrNot => {
                let opposite =
                    if ty == Type::PRED { self.store.not(second) } else { second.inverted() };
                let operator = if computation == AndNot { Binary::And } else { Binary::Or };
                self.store.binary(operator, first, opposite)
            }
            MultiplyHigh | Multiply24Low => self.product(computation, ty, first, second),
            MultiplyAddLow | MultiplyAddHigh | MultiplyAdd24Low => {
                let (product, addend) =
                    (self.product(computation, ty, first, second), self.word(3)?);
                self.store.add(product, addend)
            }
            FunnelLeft | FunnelRight => {
                let (whole, count) = (Wide { low: first, high: second }, self.word(3)?);
                let count = self.limited(count, mode);
                match computation {
                    FunnelLeft => self.store.shift_wide_left(whole, count).high,
                    _ => self.store.shift_wide_right(Sign::Unsigned, whole, count).low,
                }
            }
            ExtractField => {
                let (position, length) = (second.exact()? & 0xff, self.word(3)?.exact()? & 0xff);
                let shifted = self.store.shift_right(sign, first, position);
                self.store.extend(sign, shifted, length)
            }
            ExtendField => {
                let length = self.limited(second, mode).exact()?;
                self.store.extend(sign, first, length)
            }
            InsertField => {
                let (position, length) = (self.word(3)?.exact()?, self.word(4)?.exact()?);
                let low_bits = !u32::MAX.unbounded_shl(length & 0xff);
                let scale = 1u32.unbounded_shl(position & 0xff);
                let field = self.store.mask(first, low_bits).scaled(scale);
                let kept = self.store.mask(second, !low_bits.wrapping_mul(scale));
                self.store.or(kept, field)
            }
            MakeMask => {
                let (position, length) = (self.limited(first, mode), self.limited(second, mode));
                let low_bits = self.store.binary(Binary::ShiftLeft, ONE, length).plus(u32::MAX);
                self.store.binary(Binary::ShiftLeft, low_bits, position)
            }
            PermuteBytes => {
                let selector = self.word(3)?.exact()?;
                self.permuted([first, second], selector)
            }
            _ => return None,
        })
    }

    fn unary(&mut self, operator: Unary, source: Formula) -> Formula {
        self.store.make(Kind::Unary(operator), [source])
    }

    fn product(
        &mut self,
        computation: Computation,
        ty: Type,
        left: Formula,
        right: Formula,
    ) -> Formula {
        use Computation::*;
        let sign = sign_of(ty);
        match computation {
            MultiplyHigh | MultiplyAddHigh if ty.bits() == 32 => {
                self.store.binary(Binary::MultiplyHigh(sign), left, right)
            }
            MultiplyHigh | MultiplyAddHigh => {
                let whole = self.store.binary(Binary::Multiply, left, right);
                self.store.shift_right(sign, whole, ty.bits())
            }
            Multiply24Low | MultiplyAdd24Low => {
                let [left, right] = [left, right].map(|factor| self.store.extend(sign, factor, 24));
                self.store.binary(Binary::Multiply, left, right)
            }
            _ => self.store.binary(Binary::Multiply, left, right),
        }
    }

    /// A count of bits, which wraps at 32 or stops there.
    fn limited(&mut self, count: Formula, mode: Mode) -> Formula {
        match mode.has(Adjustment::Wrap) {
            true => self.store.mask(count, 31),
            false => {
                self.store.binary(Binary::Minimum(Sign::Unsigned), count, Formula::constant(32))
            }
        }
    }

    /// Bytes that stay neighbours move as one field.
    fn permuted(&mut self, sources: [Formula; 2], selector: u32) -> Formula {
        let picks = [0, 4, 8, 12].map(|shift| selector >> shift & 15);
        let (mut result, mut place) = (ZERO, 0);
        for run in picks.chunk_by(|&one, &next| next == one + 1 && next < 8 && next != 4) {
            let (source, start) = (sources[run[0] as usize / 4 % 2], run[0] % 4 * 8);
            let moved = match run[0] >= 8 {
                true => self.store.shift_right(Sign::Signed, source.scaled(1 << (24 - start)), 31),
                false => self.store.shift_right(Sign::Unsigned, source, start),
            };
            let field = self.store.extend(Sign::Unsigned, moved, 8 * run.len() as u32);
            result = self.store.add(result, field.scaled(1 << place));
            place += 8 * run.len() as u32;
        }
        result
    }

    /// PTX's `lop3`, whose fourth source is a truth table.
    pub fn look_up_bits(&mut self) -> Option<()> {
        let (sources, table) = ([self.word(1)?, self.word(2)?, self.word(3)?], self.word(4)?);
        let result = self.truth_table(&sources, table.exact()?);
        self.write(result.into(), 32)
    }

    /// The first source picks a half of the table: `f = f0 ^ (first & (f0 ^ f1))`.
    fn truth_table(&mut self, sources: &[Formula], table: u32) -> Formula {
        let [first, others @ ..] = sources else { return Formula::constant(table & 1).negated() };
        let upper = table >> (1 << others.len());
        let (without, change) =
            (self.truth_table(others, table), self.truth_table(others, table ^ upper));
        let change = self.store.and(*first, change);
        self.store.binary(Binary::Xor, without, change)
    }
}

fn plain_operator(computation: Computation, sign: Sign) -> Option<Binary> {
    Some(match computation {
        Computation::MultiplyLow => Binary::Multiply,
        Computation::Divide => Binary::Divide(sign),
        Computation::Remainder => Binary::Remainder(sign),
        Computation::Minimum => Binary::Minimum(sign),
        Computation::Maximum => Binary::Maximum(sign),
        Computation::And => Binary::And,
        Computation::Or => Binary::Or,
        Computation::Xor => Binary::Xor,
        Computation::ShiftLeft => Binary::ShiftLeft,
        Computation::ShiftRight => Binary::ShiftRight(sign),
        _ => return None,
    })
}
