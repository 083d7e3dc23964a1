//! Moves, loads, stores, atomics and textures.

use ptxls_syntax::sass::{OperandKind, RegisterClass};
use smol_str::{SmolStr, format_smolstr};

use crate::isa::sass::tesla::{self, Type};
use crate::print::tesla::declarations;
use crate::print::tesla::faults::Fault;
use crate::print::tesla::operands::{Result, Rule, hex, type_name};
use crate::print::{Fidelity, Operand};

impl Rule<'_> {
    /// The type of a move of a whole element, and its number of registers.
    fn moved_type(of: Type) -> (SmolStr, u16) {
        match of.bits {
            64 | 128 => (format_smolstr!(".bb{}", of.bits), (of.bits / 32) as u16),
            _ => (type_name(of), 1),
        }
    }

    pub(super) fn copy(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let to = self.only_type(Type::U32)?;
        let (half, (name, words)) = (self.half(true), Self::moved_type(to));
        let mnemonic = match tesla::suffix_type(&self.sass.operands[1]) {
            Some(from) if from.class == 'u' && self.types.is_empty() => {
                format_smolstr!("mov{half}{}", type_name(from))
            }
            Some(from) if from != to && words == 1 => {
                format_smolstr!("cvt{half}{name}{}", type_name(from))
            }
            _ => format_smolstr!("mov{half}{name}"),
        };
        self.simple(mnemonic, 1, words)
    }

    pub(super) fn store_shared(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let of = self.types.last().copied().unwrap_or(Type::U32);
        let (name, words) = Self::moved_type(of);
        let value = match self.sass.operands[1].register() {
            // cuobjdump prints this form's half register by its number among the halves.
            Some(register)
                if self.types[..] == [Type { bits: 16, ..of }, Type { bits: 8, ..of }]
                    && self.sass.operands[1].suffixes.is_empty() =>
            {
                let half = register
                    .index
                    .filter(|_| register.class == RegisterClass::General)
                    .ok_or("the value is no register")?;
                Operand::Name(format_smolstr!(
                    "{}.{}",
                    self.general(half / 2, 1),
                    if half % 2 == 0 { "lo" } else { "hi" }
                ))
            }
            _ => self.plain(1, words)?,
        };
        let operands = vec![self.plain(0, 1)?, value];
        self.emit(format_smolstr!("mov{name}"), operands);
        Ok(())
    }

    pub(super) fn move_to_address(&mut self) -> Result<()> {
        let has_shift = self.sass.operands.len() > 2;
        let mut operands = self.operands(1 + usize::from(has_shift), 1)?;
        operands.extend((!has_shift).then(|| hex(0, 1)));
        self.emit("shl.b32", operands);
        Ok(())
    }

    pub(super) fn read_special(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let (mnemonic, special) = match self.sass.operands[1].kind {
            OperandKind::Word("SR0") => {
                self.fidelity = Fidelity::Approximate(
                    "SR0 also holds the warp's and the processor's number, above the lane's".into(),
                );
                ("mov.u32", "%laneid")
            }
            OperandKind::Word("SR1") => ("cvt.u32.u32", "%clock"),
            _ => return Err("the special register is unknown".into()),
        };
        let operands = vec![self.result(1, "|")?, Operand::name(special)];
        self.emit(mnemonic, operands);
        Ok(())
    }

    /// PTX's `sin` and `ex2` reduce the range themselves, which leaves a move.
    pub(super) fn reduce_range(&mut self) -> Result<()> {
        self.expect_operands(3)?;
        let operand = &self.sass.operands[1];
        let (result, value) = (self.result(1, "|")?, self.bare(1, 1)?);
        let is_idle = result == value && !operand.is_absolute && !operand.is_negated;
        if is_idle || self.faults.is_reproduced(Fault::DroppedMove) {
            self.emit("nop", Vec::new());
        } else if operand.is_absolute && !operand.is_negated {
            self.emit("abs.f32", vec![result, value]);
        } else {
            let value = self.source(1, 1)?;
            self.emit("mov.f32", vec![result, value]);
        }
        Ok(())
    }

    pub(super) fn access(&mut self, name: &str, data: usize, address: usize) -> Result<()> {
        self.expect_operands(2)?;
        let of = self.only_type(Type::U32)?;
        let words = of.bits.div_ceil(32) as u16;
        let (space, inside) = self.address_in_space(address)?;
        let mut operands = vec![self.plain(data, words)?, Operand::memory("", inside)];
        operands.swap(0, data);
        let shape = if words > 1 { format_smolstr!(".v{words}.u32") } else { type_name(of) };
        self.emit(format_smolstr!("{name}.{space}{shape}"), operands);
        Ok(())
    }

    pub(super) fn atomic(&mut self, has_result: bool) -> Result<()> {
        const OPERATIONS: [&str; 10] =
            ["ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR", "EXCH", "CAS"];
        let is_named = |modifier: &str, name: &str| {
            modifier == name || modifier.strip_prefix('I') == Some(name)
        };
        let name = self
            .take_map(|modifier| OPERATIONS.into_iter().find(|name| is_named(modifier, name)))
            .ok_or("the operation is unknown")?;
        let address = usize::from(has_result);
        self.expect_operands(address + if name == "CAS" { 3 } else { 2 })?;
        let of = self.only_type(Type::U32)?;
        let (of, words) = match name {
            "AND" | "OR" | "XOR" | "EXCH" | "CAS" if of.bits == 32 => (".b32".into(), 1),
            _ => Self::moved_type(of),
        };
        let (space, inside) = self.address_in_space(address)?;
        let mut operands = vec![
            if has_result { self.plain(0, words)? } else { Operand::name("_") },
            Operand::memory("", inside),
        ];
        for index in address + 1..self.sass.operands.len() {
            operands.push(self.plain(index, words)?);
        }
        self.emit(format_smolstr!("atom.{space}.{}{of}", name.to_ascii_lowercase()), operands);
        Ok(())
    }

    pub(super) fn texture(&mut self) -> Result<()> {
        let (dimensions, mask) = tesla::texture_shape(self.sass)
            .filter(|&(count, _)| count < 4)
            .ok_or("the texture's shape is unknown")?;
        let has_offset =
            self.sass.operands.get(5).is_some_and(|offset| offset.integer() != Some(0));
        let first = self.sass.operands[0]
            .register()
            .and_then(|register| register.index)
            .filter(|_| !has_offset);
        let (Some(first), Some(slot)) = (first, self.sass.operands[1].integer()) else {
            return Err("this form of texture access is unknown".into());
        };
        let shape = (dimensions, mask, if self.take("UN") { "s32" } else { "f32" });
        let (dimensions, mask, coordinate_type) =
            self.faults.choose(Fault::TextureShape, shape, (1, "RXXX", "s32"));

        let by_module = declarations::textures(self.context).nth(slot as usize);
        let by_kernel = self
            .context
            .elf
            .functions
            .get(self.function)
            .and_then(|info| info.textures.iter().find(|(number, _)| *number == slot as u64));
        let unnamed = || format_smolstr!("tex{}", slot as u32);
        let name = by_kernel.map_or_else(unnamed, |(_, name)| name.clone());
        let is_only_one =
            by_kernel.is_none() && declarations::textures(self.context).nth(1).is_none();
        let by_module = by_module.unwrap_or_else(|| name.clone());
        let name = if is_only_one {
            by_module
        } else {
            self.faults.choose(Fault::TextureName, name, by_module)
        };
        self.require(format_smolstr!("{}{name}", declarations::TEXTURE));

        let mut registers = first..;
        let channels = mask
            .chars()
            .map(|channel| if channel == 'X' { None } else { registers.next() })
            .collect();
        let coordinates =
            (0..4).map(|index| (index < dimensions).then_some(first + index)).collect();
        let [channels, coordinates] = [channels, coordinates].map(|registers: Vec<Option<u16>>| {
            Operand::Vector(
                registers
                    .into_iter()
                    .map(|register| {
                        register.map_or(Operand::name("_"), |index| self.general(index, 1))
                    })
                    .collect(),
            )
        });
        let mnemonic =
            format_smolstr!("tex{}.{dimensions}d.v4.f32.{coordinate_type}", self.half(false));
        self.emit(mnemonic, vec![channels, Operand::Name(name), coordinates]);
        Ok(())
    }
}
