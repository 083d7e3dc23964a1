//! The rule for each of Tesla's operations. Both styles use them; see [`Fault`] for the difference.

mod arithmetic;
mod control;
mod memory;

use smol_str::{SmolStr, format_smolstr};

use crate::isa::sass::tesla::{self, Operation, Type};
use crate::print::Operand;
use crate::print::tesla::faults::Fault;
use crate::print::tesla::operands::{Result, Rule};

impl Rule<'_> {
    pub(super) fn apply(&mut self) -> Result<()> {
        let opcode = self.sass.opcode();
        let row = tesla::opcode(opcode)
            .ok_or_else(|| format_smolstr!("Tesla has no opcode `{opcode}` that ptxls knows"))?;
        match row.operation {
            Operation::Integer(name, sources) => self.integer(name, sources),
            Operation::Float(name, sources) => self.float(name, sources),
            Operation::Double(name, sources) => self.double(name, sources),
            Operation::Compare(default) => self.compare(default),
            Operation::Multiply => self.multiply(),
            Operation::MultiplyAdd => self.multiply_add(),
            Operation::Logic => self.logic(),
            Operation::Convert => self.convert(),
            Operation::Move | Operation::LoadShared => self.copy(),
            Operation::MoveToFlags => self.simple("mov.pred".into(), 1, 1),
            Operation::MoveToAddress => self.move_to_address(),
            Operation::ReadSpecial => self.read_special(),
            Operation::ReduceRange => self.reduce_range(),
            Operation::Load => self.access("ld", 0, 1),
            Operation::Store => self.access("st", 1, 0),
            Operation::StoreShared => self.store_shared(),
            Operation::Atomic => self.atomic(true),
            Operation::Reduction => self.atomic(false),
            Operation::Texture => self.texture(),
            Operation::Vote => self.vote(),
            Operation::Barrier => self.barrier(),
            Operation::Control(name, flow) => self.control(name, flow),
        }
    }

    fn simple(&mut self, mnemonic: SmolStr, sources: usize, words: u16) -> Result<()> {
        let operands = self.operands(sources, words)?;
        self.emit(mnemonic, operands);
        Ok(())
    }

    /// The result and its sources.
    fn operands(&mut self, sources: usize, words: u16) -> Result<Vec<Operand>> {
        self.expect_operands(sources + 1)?;
        let mut operands = vec![self.result(words, "|")?];
        for index in 1..=sources {
            operands.push(self.source(index, words)?);
        }
        Ok(operands)
    }

    /// The one type, which may be named twice.
    fn only_type(&self, default: Type) -> Result<Type> {
        match self.types[..] {
            [] => Ok(default),
            [first, ref rest @ ..] if rest.iter().all(|other| *other == first) => Ok(first),
            _ => Err("its types differ".into()),
        }
    }

    /// `.half` on a 4-byte instruction.
    fn half(&mut self, converter_knows: bool) -> &'static str {
        let half = if self.sass.opcode().ends_with("32") { ".half" } else { "" };
        self.faults.choose(Fault::HalfSize, half, if converter_knows { half } else { "" })
    }

    fn saturation(&mut self) -> &'static str {
        if self.take("SAT") && !self.faults.is_reproduced(Fault::Saturation) { ".sat" } else { "" }
    }

    fn rounding(&mut self) -> &'static str {
        let modes = [("TRUNC", ".rz"), ("FLOOR", ".rm"), ("CEIL", ".rp")];
        self.take_map(|modifier| Some(modes.iter().find(|(name, _)| *name == modifier)?.1))
            .unwrap_or("")
    }

    /// Whether a double is written as the pair that it is.
    fn is_pair(&mut self, of: Type) -> bool {
        of.bits == 64 && !self.faults.is_reproduced(Fault::DoubleInOneRegister)
    }
}
