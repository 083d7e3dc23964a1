//! Arithmetic, comparisons, logic and conversions.

use super::carry::writes_flags;
use super::faults::Fault;
use super::rule::{Operands, Result, Rule, comparison, flags, mode_of, negated_if};
use crate::ir::function::{Condition, Guard};
use crate::ir::lift::generic::{dotted, generic};
use crate::ir::mode::{Adjustment, B32, B64, F32, F64, Mode, Rounding, U16, U32};
use crate::ir::operator::Computation::{self, *};
use crate::ir::operator::Operator;
use crate::ir::register::Register;
use crate::ir::value::Value;
use crate::ir::words::Spelled;
use crate::isa::ptx::Role;
use crate::isa::sass::tesla::{self, Arithmetic, Type};

/// The computation, and the number of its sources.
fn computation_of(arithmetic: Arithmetic) -> (Computation, usize) {
    match arithmetic {
        Arithmetic::Add => (Add, 2),
        Arithmetic::Multiply => (MultiplyFloats, 2),
        Arithmetic::MultiplyAdd => (MultiplyAddFloats, 3),
        Arithmetic::Minimum => (Minimum, 2),
        Arithmetic::Maximum => (Maximum, 2),
        Arithmetic::AddDistance => (AddDistance, 3),
        Arithmetic::ShiftLeft => (ShiftLeft, 2),
        Arithmetic::ShiftRight => (ShiftRight, 2),
        Arithmetic::Reciprocal => (Reciprocal, 1),
        Arithmetic::ReciprocalRoot => (ReciprocalRoot, 1),
        Arithmetic::Logarithm => (Logarithm, 1),
        Arithmetic::Exponential => (Exponential, 1),
        Arithmetic::Sine => (Sine, 1),
        Arithmetic::Cosine => (Cosine, 1),
    }
}

/// A product of 16 or 24 bits, in each of the forms that it can take.
struct Product {
    alone: Computation,
    added: Computation,
    /// Only a 16-bit product can add a carry too.
    with_carry: Option<Computation>,
    mode: Mode,
}

impl Rule<'_, '_> {
    pub(super) fn integer(&mut self, arithmetic: Arithmetic) -> Result<()> {
        let ((computation, sources), mut of) =
            (computation_of(arithmetic), self.only_type(Type::U32)?);
        if matches!(computation, Minimum | Maximum) && self.types.is_empty() {
            of.class = self.faults.choose(Fault::Sign, 'u', 's');
        }
        self.note_size(true);
        let mode = mode_of(of)?.with(self.saturation());
        if computation == Add {
            self.add(mode)
        } else {
            self.simple((computation, mode), sources, 1)
        }
    }

    pub(super) fn float(&mut self, arithmetic: Arithmetic) -> Result<()> {
        let (computation, sources) = computation_of(arithmetic);
        self.note_size(true);
        let mode = F32.rounded(self.rounding()).with(self.saturation());
        self.simple((computation, mode), sources, 1)
    }

    pub(super) fn double(&mut self, arithmetic: Arithmetic) -> Result<()> {
        let ((computation, sources), rounding) = (computation_of(arithmetic), self.rounding());
        match computation {
            Minimum | Maximum if !self.is_pair(Type::F64) => {
                self.simple(generic(&format!("{}.f64", computation.word())), sources, 1)
            }
            MultiplyAddFloats if self.faults.is_reproduced(Fault::Rounding) => {
                self.simple(generic(&format!("fma.rz.ff64{}", dotted(rounding))), sources, 2)
            }
            MultiplyAddFloats => self.simple(
                (FusedMultiplyAdd, F64.rounded(rounding.unwrap_or(Rounding::Nearest))),
                sources,
                2,
            ),
            _ => self.simple((computation, F64.rounded(rounding)), sources, 2),
        }
    }

    pub(super) fn compare(&mut self, default: Type) -> Result<()> {
        self.expect_operands(4)?;
        let test = comparison(self.sass.operands[3].word().ok_or("the comparison is missing")?)?;
        let of = self.only_type(default)?;
        let (words, source) = if self.is_pair(of) { (2, F64) } else { (1, mode_of(of)?) };
        let is_discarded = self.sass.operands[0].register().is_none();
        let result = match of.class {
            'f' if words == 1
                && (is_discarded || self.faults.is_reproduced(Fault::ComparisonResult)) =>
            {
                source
            }
            'f' => U32,
            _ => source,
        };
        let mut operands = Operands::from_iter([self.result(1)?]);
        let mut stray_absolute = "";
        for index in 1..=2 {
            let operand = &self.sass.operands[index];
            if !operand.is_absolute || operand.is_inverted {
                operands.push(self.source(index, words)?);
                continue;
            }
            let mut value = self.bare(index, words)?;
            if self.faults.is_reproduced(Fault::UnnamedAbsolute) {
                stray_absolute = ".abs";
            } else {
                let magnitude = self.temporary(words);
                self.emit((Absolute, source), [magnitude.clone(), value]);
                value = magnitude;
            }
            operands.push(negated_if(operand.is_negated, value)?);
        }
        let operator = match stray_absolute.is_empty() && (source != F64 || words == 2) {
            true => Operator::CompareToNumber(test, None, result, source.ty),
            false => {
                generic(&format!("set{stray_absolute}.{}{}{}", test.word(), result.ty, source.ty))
            }
        };
        self.emit(operator, operands);
        Ok(())
    }

    fn product(&mut self, is_added: bool) -> Result<Product> {
        let mut of = self.only_type(Type::U32)?;
        let opcode = self.sass.opcode();
        let (alone, added, with_carry) = match of.bits {
            16 => {
                self.note_size(!is_added);
                let is_narrowed =
                    if is_added { opcode.contains("32") } else { opcode.ends_with("32") };
                match self.faults.choose(Fault::NarrowProduct, false, is_narrowed) {
                    true => (MultiplyLow, MultiplyAddLow, Some(MultiplyAddCarryLow)),
                    false => (MultiplyWide, MultiplyAddWide, Some(MultiplyAddCarryWide)),
                }
            }
            24 => {
                self.note_size(false);
                of.class = self.faults.choose(
                    Fault::Sign,
                    of.class,
                    if is_added { of.class } else { 'u' },
                );
                of.bits = 32;
                if self.take("HI") {
                    (Multiply24High, MultiplyAdd24High, None)
                } else {
                    (Multiply24Low, MultiplyAdd24Low, None)
                }
            }
            _ => return Err("Tesla multiplies only 16 or 24 bits".into()),
        };
        Ok(Product { alone, added, with_carry, mode: mode_of(of)?.with(self.saturation()) })
    }

    pub(super) fn multiply(&mut self) -> Result<()> {
        let product = self.product(false)?;
        self.simple((product.alone, product.mode), 2, 1)
    }

    /// cuobjdump swaps two fields of `IMAD`. A bare `(Cn)` is the operation: 1 subtracts the addend,
    /// 2 subtracts the product, 3 adds a carry. The minus signs then number the flags register.
    pub(super) fn multiply_add(&mut self) -> Result<()> {
        let Product { alone, added, with_carry, mode } = self.product(true)?;
        let mut operands = self.operands(3, 1)?;
        let signs = u16::from(self.sass.operands[3].is_negated)
            + 2 * u16::from(self.sass.operands[1].is_negated);
        let condition = self.sass.condition.as_ref();
        let Some((operation, range)) =
            condition.and_then(|it| Some((tesla::flags_register(&it.text)?, it.range())))
        else {
            if self.guard.is_some()
                && signs != 0
                && !self.faults.is_reproduced(Fault::CarryOrSubtraction)
            {
                return Err(
                    "under a guard, cuobjdump's minus signs on IMAD may not be negations".into()
                );
            }
            if !self.needs_own_sum(&operands, mode == U16, mode) {
                self.emit((added, mode), operands);
                return Ok(());
            }
            return self.product_and_sum(alone, mode, operands, 0, None);
        };
        let converter_sees_carry = operation == 3 && signs == 1 && with_carry.is_some();
        if !converter_sees_carry && self.faults.is_reproduced(Fault::CarryOrSubtraction) {
            self.guard = Some(Guard { register: flags(operation), condition: Condition::True });
            self.emit((added, mode), operands);
            return Ok(());
        }
        let carry = (operation == 3).then_some(flags(signs));
        self.mentions.add(carry, 1, Role::Read, range);
        (operands[1], operands[3]) = (self.bare(1, 1)?, self.bare(3, 1)?);
        let whole = match operation {
            // A negated factor would be cut to its width, and `madp` has no 24-bit form.
            2 => None,
            3 => with_carry,
            _ => Some(added),
        };
        match whole.filter(|_| !self.needs_own_sum(&operands, mode == U16 && operation != 1, mode))
        {
            Some(whole) => {
                operands[3] = negated_if(operation == 1, operands[3].clone())?;
                operands.extend(carry.map(|carry| Value::Register(carry).into()));
                self.emit((whole, mode), operands);
                Ok(())
            }
            None => self.product_and_sum(alone, mode, operands, operation, carry),
        }
    }

    /// Whether a `mad` would lose the carry that it must give.
    fn needs_own_sum(&mut self, operands: &Operands, gives_carry: bool, mode: Mode) -> bool {
        writes_flags(&operands[0])
            && !gives_carry
            && !mode.has(Adjustment::Saturate)
            && !self.faults.is_reproduced(Fault::CarryOut)
    }

    /// `IMAD` in two steps. `operation` is the number in its `(Cn)`.
    fn product_and_sum(
        &mut self,
        multiply: Computation,
        mode: Mode,
        operands: Operands,
        operation: u16,
        carry: Option<Register>,
    ) -> Result<()> {
        let ([result, first, second, addend], product) =
            (std::array::from_fn(|index| operands[index].clone()), self.temporary(1));
        self.emit((multiply, mode), [product.clone(), first, second]);
        match (operation, carry) {
            (_, Some(carry)) => return self.add_carry(U32, result, [addend, product], carry),
            (1, _) => self.emit((Subtract, U32), [result, product, addend]),
            (2, _) => self.emit((Subtract, U32), [result, addend, product]),
            _ => self.emit((Add, U32), [result, product, addend]),
        }
        Ok(())
    }

    pub(super) fn logic(&mut self) -> Result<()> {
        self.expect_operands(3)?;
        let mode = if self.types.is_empty() { B32 } else { mode_of(self.only_type(Type::U32)?)? };
        let computation = self
            .choose(&[("AND", And), ("OR", Or), ("XOR", Xor), ("PASS_B", Move)])
            .ok_or("the operation is missing")?;
        if self.sass.operands.iter().any(|operand| operand.is_negated || operand.is_absolute) {
            return Err("a bitwise operand has no sign".into());
        }
        let (result, mut first, mut second) = (self.result(1)?, self.bare(1, 1)?, self.bare(2, 1)?);
        let mut inverted = [1, 2].map(|index| self.sass.operands[index].is_inverted);
        if computation == Move {
            let computation =
                self.faults.choose(Fault::Inversion, if inverted[1] { Not } else { Move }, Not);
            self.emit((computation, mode), [result, second]);
            return Ok(());
        }
        inverted = self.faults.choose(Fault::Inversion, inverted, [false; 2]);
        if inverted == [true, false] {
            (first, second, inverted) = (second, first, [false, true]);
        }
        // `andn` and `orn` invert their second source, and any other inversion takes a `not`.
        if if computation == Xor { inverted[0] != inverted[1] } else { inverted[0] } {
            let inverse = self.temporary(1);
            self.emit((Not, mode), [inverse.clone(), first]);
            first = inverse;
        }
        let computation = match (computation, inverted[1]) {
            (And, true) => AndNot,
            (Or, true) => OrNot,
            _ => computation,
        };
        self.emit((computation, mode), [result, first, second]);
        Ok(())
    }

    /// The number of registers of a conversion's operand, and its type.
    fn converted(&mut self, of: Type) -> Result<(u32, Mode)> {
        Ok(if self.is_pair(of) {
            (2, if of.class == 'f' { F64 } else { B64 })
        } else {
            (1, mode_of(of)?)
        })
    }

    pub(super) fn convert(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let [to, mut from] = self.types[..] else {
            return Err("a conversion has two types".into());
        };
        let operand = &self.sass.operands[1];
        if self.take("BEXT") {
            let converter_bits = tesla::suffix_type(operand).unwrap_or(from).bits;
            from.bits = self.faults.choose(Fault::ByteExtension, 8, converter_bits);
        }
        let ((to_words, to_mode), (from_words, from_mode)) =
            (self.converted(to)?, self.converted(from)?);
        let mut rounding = self.rounding();
        let is_to_whole = self.take("IR") || (from.class == 'f' && to.class != 'f');
        if is_to_whole && !self.faults.is_reproduced(Fault::RoundingToInteger) {
            rounding = Some(rounding.unwrap_or(Rounding::Nearest).to_whole());
        }
        let saturation = self.saturation();
        let mode = to_mode.rounded(rounding).with(saturation);
        let has_lone_double =
            from.class == 'f' && [(to_words, to_mode), (from_words, from_mode)].contains(&(1, F64));
        let conversion = match has_lone_double {
            true => generic(&format!(
                "cvt{}{}{}{}",
                dotted(rounding),
                dotted(saturation),
                to_mode.ty,
                from_mode.ty
            )),
            false => Operator::Convert(mode, from_mode.ty),
        };
        let result = self.result(to_words)?;
        if !operand.is_absolute || operand.is_inverted {
            let source = self.source(1, from_words)?;
            self.emit(conversion, [result, source]);
            return Ok(());
        }

        let source = self.bare(1, from_words)?;
        let absolute = match from.class {
            'f' if (from_words, from_mode) == (1, F64) => F32,
            'f' => from_mode,
            _ => self.faults.choose(Fault::Sign, from_mode, to_mode),
        };
        let is_all =
            to.bits == from.bits && (to.class == 'f') == (from.class == 'f') && !operand.is_negated;
        if is_all && mode == to_mode {
            self.emit((Absolute, absolute), [result, source]);
            return Ok(());
        }
        let magnitude = self.temporary(from_words);
        self.emit((Absolute, absolute), [magnitude.clone(), source]);
        self.emit(conversion, [result, negated_if(operand.is_negated, magnitude)?]);
        Ok(())
    }
}
