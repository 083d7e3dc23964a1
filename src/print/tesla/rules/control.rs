//! Votes, barriers and jumps.

use ptxls_syntax::sass::{OperandKind, RegisterClass};
use smol_str::format_smolstr;

use crate::isa::sass::Flow;
use crate::print::tesla::faults::Fault;
use crate::print::tesla::label;
use crate::print::tesla::operands::{Result, Rule, comparison, hex};
use crate::print::{Guard, Operand};

impl Rule<'_> {
    /// A predicate is true in the simulator when its zero flag is clear, which is what `NE` tests.
    pub(super) fn vote(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let mode = self
            .take_map(|modifier| matches!(modifier, "ANY" | "ALL").then_some(modifier))
            .ok_or("the mode is unknown")?;
        let (result, mode, source) =
            (self.plain(0, 1)?, mode.to_ascii_lowercase(), &self.sass.operands[1]);
        let (Some(register), [test @ ("NE" | "EQ")]) =
            (source.register().and_then(|register| register.index), &source.suffixes[..])
        else {
            return Err("the vote's condition is unknown".into());
        };
        let flags = self.flags(register);
        if self.faults.is_reproduced(Fault::Vote) {
            self.guard = Some(Guard {
                is_negated: false,
                predicate: format_smolstr!("{flags}.{}", comparison(test)?),
            });
            self.emit(format_smolstr!("vote.{mode}"), vec![result]);
        } else {
            let source = if *test == "NE" {
                Operand::Name(flags)
            } else {
                Operand::Not(Box::new(Operand::Name(flags)))
            };
            self.emit(format_smolstr!("vote.{mode}.pred"), vec![result, source]);
        }
        Ok(())
    }

    pub(super) fn barrier(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let number = match self.sass.operands[0].kind {
            OperandKind::Word(name) => {
                name.strip_prefix('b').and_then(|number| number.parse::<u8>().ok())
            }
            _ => None,
        };
        let is_whole_block =
            self.take("ARV") && self.take("WAIT") && self.sass.operands[1].integer() == Some(0xfff);
        let number = number
            .filter(|_| is_whole_block)
            .ok_or("only a barrier of the whole block is known")?;
        self.emit("bar.sync", vec![hex(number.into(), 8)]);
        Ok(())
    }

    pub(super) fn control(&mut self, name: &'static str, flow: Flow) -> Result<()> {
        let is_condition = |operand: &&ptxls_syntax::sass::Operand| {
            operand.register().is_some_and(|register| register.class == RegisterClass::Flags)
        };
        let rest =
            &self.sass.operands[self.sass.operands.iter().take(1).filter(is_condition).count()..];
        let target = match (flow, rest) {
            (Flow::Jump | Flow::Call, [target]) => {
                Some(target.integer().ok_or("the target is not an address")? as u64)
            }
            (Flow::Pop(_), []) => Some(
                self.faults
                    .choose(Fault::BreakTarget, self.exits.innermost, self.exits.last)
                    .ok_or("no PBK comes before it")?,
            ),
            (Flow::Next, [target]) if name == "ssy" => {
                self.emit(
                    name,
                    vec![hex(target.integer().ok_or("the target is not an address")?, 8)],
                );
                return Ok(());
            }
            (Flow::Push(_), [_]) => {
                self.usage.labels.extend(self.exits.last);
                None
            }
            (Flow::Next | Flow::Return | Flow::Exit, []) if name != "ssy" => None,
            _ => return Err("its operands are unknown".into()),
        };
        self.usage.labels.extend(target);
        self.emit(name, target.map(|address| Operand::Name(label(address))).into_iter().collect());
        Ok(())
    }
}
