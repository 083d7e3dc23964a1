//! Moves, loads, stores, atomics and textures.

use ptxls_syntax::sass::RegisterClass;
use smol_str::{SmolStr, format_smolstr};

use super::faults::Fault;
use super::rule::{Operands, Result, Rule, general, mode_of};
use crate::ir::access::{Access, Update};
use crate::ir::function::Fidelity;
use crate::ir::lift::generic::generic;
use crate::ir::lift::modifiers::UPDATES;
use crate::ir::mode::{B32, B64, B128, F32, Mode, U32};
use crate::ir::operand::Operand;
use crate::ir::operator::Computation::{Absolute, Move, ShiftLeft};
use crate::ir::operator::Operator;
use crate::ir::symbol::SymbolKind;
use crate::ir::value::{Value, ZERO};
use crate::isa::Word;
use crate::isa::ptx::Role;
use crate::isa::sass::tesla::{self, Type};

/// The type of a move of a whole element, and its number of registers.
fn moved(of: Type) -> Result<(Mode, u32)> {
    Ok(match of.bits {
        64 => (B64, 2),
        128 => (B128, 4),
        _ => (mode_of(of)?, 1),
    })
}

impl Rule<'_, '_> {
    pub(super) fn copy(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let to = self.only_type(Type::U32)?;
        let (mode, words) = moved(to)?;
        self.note_size(true);
        let operator = match tesla::suffix_type(&self.sass.operands[1]) {
            Some(from) if from.class == 'u' && self.types.is_empty() => {
                (Move, mode_of(from)?).into()
            }
            Some(from) if from != to && words == 1 => Operator::Convert(mode, mode_of(from)?.ty),
            _ => (Move, mode).into(),
        };
        self.simple(operator, 1, words)
    }

    pub(super) fn store_shared(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let (of, data) = (self.types.last().copied().unwrap_or(Type::U32), &self.sass.operands[1]);
        let (mode, words) = moved(of)?;
        let place = self.plain(0, 1)?;
        let value = match data.register() {
            // cuobjdump prints this form's half register by its number among the halves.
            Some(named)
                if self.types[..] == [Type { bits: 16, ..of }, Type { bits: 8, ..of }]
                    && data.suffix().is_empty() =>
            {
                let half = named
                    .index
                    .filter(|_| named.class == RegisterClass::General)
                    .ok_or("the value is no register")?;
                let whole = general(u32::from(half / 2));
                self.mentions.claim(named, 0, Role::Read);
                self.mentions.add(Some(whole), 1, Role::Read, data.range);
                Value::Half(whole, if half % 2 == 0 { Word::Low } else { Word::High }).into()
            }
            _ => self.plain(1, words)?,
        };
        self.emit((Move, mode), [place, value]);
        Ok(())
    }

    pub(super) fn move_to_address(&mut self) -> Result<()> {
        let has_shift = self.sass.operands.len() > 2;
        let mut operands = self.operands(1 + usize::from(has_shift), 1)?;
        operands.extend((!has_shift).then(|| ZERO.into()));
        self.emit((ShiftLeft, B32), operands);
        Ok(())
    }

    pub(super) fn read_special(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let (operator, special) = match self.sass.operands[1].word() {
            Some("SR0") => {
                self.fidelity = Fidelity::Approximate(
                    "SR0 also holds the warp's and the processor's number, above the lane's",
                );
                ((Move, U32).into(), "%laneid")
            }
            Some("SR1") => (Operator::Convert(U32, U32.ty), "%clock"),
            _ => return Err("the special register is unknown".into()),
        };
        let operands = [self.result(1)?, Value::special(special).into()];
        self.emit(operator, operands);
        Ok(())
    }

    /// PTX's `sin` and `ex2` reduce the range themselves, which leaves a move.
    pub(super) fn reduce_range(&mut self) -> Result<()> {
        self.expect_operands(3)?;
        let operand = &self.sass.operands[1];
        let (result, value) = (self.result(1)?, self.bare(1, 1)?);
        let is_idle = result == value && !operand.is_absolute && !operand.is_negated;
        if is_idle || self.faults.is_reproduced(Fault::DroppedMove) {
            self.emit(Operator::Nothing, []);
        } else if operand.is_absolute && !operand.is_negated {
            self.emit((Absolute, F32), [result, value]);
        } else {
            let value = self.source(1, 1)?;
            self.emit((Move, F32), [result, value]);
        }
        Ok(())
    }

    /// The type and the number of the elements that a load or a store moves.
    fn elements(&self) -> Result<(Mode, u32)> {
        self.expect_operands(2)?;
        let of = self.only_type(Type::U32)?;
        let words = of.bits.div_ceil(32);
        Ok((if words > 1 { U32 } else { mode_of(of)? }, words))
    }

    pub(super) fn load(&mut self) -> Result<()> {
        let (mode, words) = self.elements()?;
        let (data, (space, address)) = (self.plain(0, words)?, self.address(1)?);
        self.emit(
            Operator::Load(Access { count: words as u8, ..Access::new(space, mode.ty) }),
            [data, address],
        );
        Ok(())
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (mode, words) = self.elements()?;
        let ((space, address), data) = (self.address(0)?, self.plain(1, words)?);
        self.emit(
            Operator::Store(Access { count: words as u8, ..Access::new(space, mode.ty) }),
            [address, data],
        );
        Ok(())
    }

    pub(super) fn atomic(&mut self, has_result: bool) -> Result<()> {
        let is_named = |modifier: &str, name: &str| {
            modifier == name || modifier.strip_prefix('I') == Some(name)
        };
        let update = self
            .take_map(|modifier| Some(UPDATES.iter().find(|row| is_named(modifier, row.0))?.1))
            .ok_or("the operation is unknown")?;
        let position = usize::from(has_result);
        self.expect_operands(position + if update == Update::CompareAndSwap { 3 } else { 2 })?;
        let of = self.only_type(Type::U32)?;
        let (mode, words) =
            if update.is_bitwise() && of.bits == 32 { (B32, 1) } else { moved(of)? };
        let result = if has_result { self.plain(0, words)? } else { Value::Sink.into() };
        let (space, address) = self.address(position)?;
        let mut operands = Operands::from_iter([result, address]);
        for index in position + 1..self.sass.operands.len() {
            operands.push(self.plain(index, words)?);
        }
        self.emit(Operator::Atomic(update, Access::new(space, mode.ty)), operands);
        Ok(())
    }

    pub(super) fn texture(&mut self) -> Result<()> {
        let (dimensions, mask) = tesla::texture_shape(self.sass)
            .filter(|&(count, _)| count < 4)
            .ok_or("the texture's shape is unknown")?;
        let has_offset =
            self.sass.operands.get(5).is_some_and(|offset| offset.integer() != Some(0));
        let data = &self.sass.operands[0];
        let named = data.register().filter(|_| !has_offset);
        let (Some(named), Some(first), Some(slot)) =
            (named, named.and_then(|it| it.index), self.sass.operands[1].integer())
        else {
            return Err("this form of texture access is unknown".into());
        };
        let shape = (dimensions, mask, if self.take("UN") { "s32" } else { "f32" });
        let (dimensions, mask, coordinate_type) =
            self.faults.choose(Fault::TextureShape, shape, (1, "RXXX", "s32"));
        self.mentions.claim(named, dimensions.into(), Role::Read);
        self.mentions.add(
            Some(general(first.into())),
            mask.matches(|channel| channel != 'X').count() as u32,
            Role::Write,
            data.range,
        );

        let name = self.texture_name(slot);
        let texture = self.lifter.symbol(&name, SymbolKind::Texture, 0);
        let register = |index: Option<u16>| {
            index.map_or(Value::Sink, |index| Value::Register(general(index.into())))
        };
        let mut free = first..;
        let channels =
            mask.chars().map(|channel| register(if channel == 'X' { None } else { free.next() }));
        let coordinates = (0..4).map(|axis| register((axis < dimensions).then_some(first + axis)));
        self.note_size(false);
        self.emit(
            generic(&format!("tex.{dimensions}d.v4.f32.{coordinate_type}")),
            [Operand::vector(channels), texture.into(), Operand::vector(coordinates)],
        );
        Ok(())
    }

    /// The ELF numbers a kernel's textures, and the converter takes those numbers for the module's.
    fn texture_name(&mut self, slot: i64) -> SmolStr {
        let layout = self.lifter.layout;
        let by_kernel = layout
            .info
            .and_then(|info| info.textures.iter().find(|(number, _)| *number == slot as u64));
        let name = by_kernel
            .map_or_else(|| format_smolstr!("tex{}", slot as u32), |(_, name)| name.clone());
        let by_module = layout
            .textures()
            .nth(slot as usize)
            .map_or_else(|| name.clone(), |texture| texture.name.clone());
        let is_only_one = by_kernel.is_none() && layout.textures().nth(1).is_none();
        if is_only_one {
            by_module
        } else {
            self.faults.choose(Fault::TextureName, name, by_module)
        }
    }
}
