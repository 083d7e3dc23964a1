//! Arithmetic, comparisons, logic and conversions.

use ptxls_syntax::sass::OperandKind;
use smol_str::{SmolStr, format_smolstr};

use crate::isa::sass::tesla::{self, Type};
use crate::print::tesla::faults::Fault;
use crate::print::tesla::operands::{Result, Rule, comparison, type_name};
use crate::print::{Guard, Operand};

impl Rule<'_> {
    pub(super) fn integer(&mut self, name: &str, sources: usize) -> Result<()> {
        let mut of = self.only_type(Type::U32)?;
        if matches!(name, "min" | "max") && self.types.is_empty() {
            of.class = self.faults.choose(Fault::Sign, 'u', 's');
        }
        let (half, saturation) = (self.half(true), self.saturation());
        let mut operands = self.operands(sources, 1)?;
        let carry = if name == "add" { self.take_map(tesla::carry_register) } else { None };
        operands.extend(carry.map(|register| Operand::Name(self.flags(register))));
        let with_carry = if carry.is_some() { "p" } else { "" };
        self.emit(
            format_smolstr!("{name}{with_carry}{half}{saturation}{}", type_name(of)),
            operands,
        );
        Ok(())
    }

    pub(super) fn float(&mut self, name: &str, sources: usize) -> Result<()> {
        let mnemonic = format_smolstr!(
            "{name}{}{}{}.f32",
            self.half(true),
            self.rounding(),
            self.saturation()
        );
        self.simple(mnemonic, sources, 1)
    }

    pub(super) fn double(&mut self, name: &str, sources: usize) -> Result<()> {
        let rounding = self.rounding();
        match name {
            "min" | "max" if !self.is_pair(Type::F64) => {
                self.simple(format_smolstr!("{name}.f64"), sources, 1)
            }
            "fma" if self.faults.is_reproduced(Fault::Rounding) => {
                self.simple(format_smolstr!("fma.rz.ff64{rounding}"), sources, 2)
            }
            "fma" if rounding.is_empty() => self.simple("fma.rn.ff64".into(), sources, 2),
            _ => self.simple(format_smolstr!("{name}{rounding}.ff64"), sources, 2),
        }
    }

    pub(super) fn compare(&mut self, default: Type) -> Result<()> {
        self.expect_operands(4)?;
        let OperandKind::Word(test) = self.sass.operands[3].kind else {
            return Err("the comparison is missing".into());
        };
        let of = self.only_type(default)?;
        let (words, source_type) =
            if self.is_pair(of) { (2, ".ff64".into()) } else { (1, type_name(of)) };
        let is_discarded = self.sass.operands[0].register().is_none();
        let result_type = match of.class {
            'f' if words == 1
                && (is_discarded || self.faults.is_reproduced(Fault::ComparisonResult)) =>
            {
                source_type.clone()
            }
            'f' => ".u32".into(),
            _ => source_type.clone(),
        };
        let mut operands = vec![self.result(1, "/")?];
        let mut absolute = "";
        for index in 1..=2 {
            let operand = &self.sass.operands[index];
            if !operand.is_absolute || operand.is_inverted {
                operands.push(self.source(index, words)?);
                continue;
            }
            let mut value = self.bare(index, words)?;
            if self.faults.is_reproduced(Fault::UnnamedAbsolute) {
                absolute = ".abs";
            } else {
                let temporary = self.temporary(words);
                self.emit(format_smolstr!("abs{source_type}"), vec![temporary.clone(), value]);
                value = temporary;
            }
            operands.push(if operand.is_negated { value.negated() } else { value });
        }
        self.emit(
            format_smolstr!("set{absolute}.{}{result_type}{source_type}", comparison(test)?),
            operands,
        );
        Ok(())
    }

    /// The opcode's ending and the modifiers of a 16-bit or 24-bit product.
    fn product(&mut self, is_added: bool) -> Result<(&'static str, SmolStr)> {
        let mut of = self.only_type(Type::U32)?;
        let is_long = !self.sass.opcode().contains("32");
        match of.bits {
            16 => {
                let half = self.half(!is_added);
                let is_narrowed =
                    if is_added { !is_long } else { self.sass.opcode().ends_with("32") };
                let part = self.faults.choose(
                    Fault::NarrowProduct,
                    ".wide",
                    if is_narrowed { ".lo" } else { ".wide" },
                );
                Ok(("", format_smolstr!("{half}{part}{}{}", self.saturation(), type_name(of))))
            }
            24 => {
                let (half, part) = (self.half(false), if self.take("HI") { ".hi" } else { ".lo" });
                of.class = self.faults.choose(
                    Fault::Sign,
                    of.class,
                    if is_added { of.class } else { 'u' },
                );
                Ok(("24", format_smolstr!("{half}{part}{}.{}32", self.saturation(), of.class)))
            }
            _ => Err("Tesla multiplies only 16 or 24 bits".into()),
        }
    }

    pub(super) fn multiply(&mut self) -> Result<()> {
        let (width, modifiers) = self.product(false)?;
        self.simple(format_smolstr!("mul{width}{modifiers}"), 2, 1)
    }

    /// cuobjdump swaps two fields of `IMAD`. A bare `(Cn)` is the operation: 1 subtracts the addend,
    /// 2 subtracts the product, 3 adds a carry. The minus signs then number the flags register.
    pub(super) fn multiply_add(&mut self) -> Result<()> {
        let (width, modifiers) = self.product(true)?;
        let mut operands = self.operands(3, 1)?;
        let signs = u16::from(self.sass.operands[3].is_negated)
            + 2 * u16::from(self.sass.operands[1].is_negated);
        let Some(operation) =
            self.sass.condition.and_then(|condition| tesla::flags_register(condition.text))
        else {
            if self.guard.is_some()
                && signs != 0
                && !self.faults.is_reproduced(Fault::CarryOrSubtraction)
            {
                return Err(
                    "under a guard, cuobjdump's minus signs on IMAD may not be negations".into()
                );
            }
            self.emit(format_smolstr!("mad{width}{modifiers}"), operands);
            return Ok(());
        };
        let converter_sees_carry = operation == 3 && signs == 1 && width.is_empty();
        if !converter_sees_carry && self.faults.is_reproduced(Fault::CarryOrSubtraction) {
            self.guard = Some(Guard { is_negated: false, predicate: self.flags(operation) });
            self.emit(format_smolstr!("mad{width}{modifiers}"), operands);
            return Ok(());
        }
        for index in [1, 3] {
            let is_subtracted = operation == if index == 1 { 2 } else { 1 };
            let value = self.bare(index, 1)?;
            operands[index] = if is_subtracted { value.negated() } else { value };
        }
        match (operation, width) {
            (3, "") => {
                operands.push(Operand::Name(self.flags(signs)));
                self.emit(format_smolstr!("madp{modifiers}"), operands);
            }
            // A negated factor would be cut to its width, and `madp` has no 24-bit form.
            (2 | 3, _) => {
                let product = self.temporary(1);
                let factors = vec![product.clone(), self.bare(1, 1)?, operands[2].clone()];
                self.emit(format_smolstr!("mul{width}{modifiers}"), factors);
                let mut sum = vec![operands.swap_remove(0), self.bare(3, 1)?, product];
                sum.extend((operation == 3).then(|| Operand::Name(self.flags(signs))));
                self.emit(if operation == 3 { "addp.u32" } else { "sub.u32" }, sum);
            }
            _ => self.emit(format_smolstr!("mad{width}{modifiers}"), operands),
        }
        Ok(())
    }

    pub(super) fn logic(&mut self) -> Result<()> {
        self.expect_operands(3)?;
        let of = if self.types.is_empty() {
            ".b32".into()
        } else {
            type_name(self.only_type(Type::U32)?)
        };
        let operations = [("AND", "and"), ("OR", "or"), ("XOR", "xor"), ("PASS_B", "not")];
        let name = self
            .take_map(|modifier| Some(operations.iter().find(|(name, _)| *name == modifier)?.1));
        let name = name.ok_or("the operation is missing")?;
        if self.sass.operands.iter().any(|operand| operand.is_negated || operand.is_absolute) {
            return Err("a bitwise operand has no sign".into());
        }
        let (result, mut first, mut second) =
            (self.result(1, "|")?, self.bare(1, 1)?, self.bare(2, 1)?);
        let mut inverted = [1, 2].map(|index| self.sass.operands[index].is_inverted);
        if name == "not" {
            let name = self.faults.choose(
                Fault::Inversion,
                if inverted[1] { "not" } else { "mov" },
                "not",
            );
            self.emit(format_smolstr!("{name}{of}"), vec![result, second]);
            return Ok(());
        }
        inverted = self.faults.choose(Fault::Inversion, inverted, [false; 2]);
        if inverted == [true, false] {
            (first, second, inverted) = (second, first, [false, true]);
        }
        // `andn` and `orn` invert their second source; the rest takes a `not`.
        let inverts_one_alone =
            if name == "xor" { inverted[0] != inverted[1] } else { inverted[0] };
        if inverts_one_alone {
            let temporary = self.temporary(1);
            self.emit(format_smolstr!("not{of}"), vec![temporary.clone(), first]);
            first = temporary;
        }
        let ending = if inverted[1] && name != "xor" { "n" } else { "" };
        self.emit(format_smolstr!("{name}{ending}{of}"), vec![result, first, second]);
        Ok(())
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
        let [(to_words, to_name), (from_words, from_name)] =
            [to, from].map(|of| match self.is_pair(of) {
                true => (2, if of.class == 'f' { ".ff64".into() } else { SmolStr::new(".bb64") }),
                false if of == Type::F64 && from.class != 'f' => (1, ".ff64".into()),
                false => (1, type_name(of)),
            });
        let mut rounding = SmolStr::new(self.rounding());
        let is_to_whole = self.take("IR") || (from.class == 'f' && to.class != 'f');
        if is_to_whole && !self.faults.is_reproduced(Fault::RoundingToInteger) {
            rounding = format_smolstr!("{}i", if rounding.is_empty() { ".rn" } else { &rounding });
        }
        let saturation = self.saturation();
        let result = self.result(to_words, "|")?;
        if !operand.is_absolute || operand.is_inverted {
            let source = self.source(1, from_words)?;
            self.emit(
                format_smolstr!("cvt{rounding}{saturation}{to_name}{from_name}"),
                vec![result, source],
            );
            return Ok(());
        }

        let source = self.bare(1, from_words)?;
        let absolute_type = match from.class {
            'f' if from_words == 1 && from.bits == 64 => ".f32".into(),
            'f' => from_name.clone(),
            _ => self.faults.choose(Fault::Sign, from_name.clone(), to_name.clone()),
        };
        let is_all =
            to.bits == from.bits && (to.class == 'f') == (from.class == 'f') && !operand.is_negated;
        if is_all && rounding.is_empty() && saturation.is_empty() {
            self.emit(format_smolstr!("abs{absolute_type}"), vec![result, source]);
            return Ok(());
        }
        let temporary = self.temporary(from_words);
        self.emit(format_smolstr!("abs{absolute_type}"), vec![temporary.clone(), source]);
        let source = if operand.is_negated { temporary.negated() } else { temporary };
        self.emit(
            format_smolstr!("cvt{rounding}{saturation}{to_name}{from_name}"),
            vec![result, source],
        );
        Ok(())
    }
}
