//! Votes, barriers and jumps.

use ptxls_syntax::sass::{self, RegisterClass};

use super::faults::Fault;
use super::rule::{Result, Rule, comparison, flags, hex};
use crate::ir::function::{Condition, Guard};
use crate::ir::lift::generic::generic;
use crate::ir::operator::{Barrier, Members, Operator, Vote};
use crate::ir::value::Value;
use crate::ir::words::Spelled;
use crate::isa::sass::Flow;
use crate::isa::sass::tesla::Kind;

impl Rule<'_, '_> {
    /// A predicate is true in the simulator when its zero flag is clear, which is what `NE` tests.
    pub(super) fn vote(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let vote =
            self.choose(&[("ANY", Vote::Any), ("ALL", Vote::All)]).ok_or("the mode is unknown")?;
        let (result, source) = (self.plain(0, 1)?, &self.sass.operands[1]);
        let (Some(index), test @ ("NE" | "EQ")) =
            (source.register().and_then(|register| register.index), source.suffix())
        else {
            return Err("the vote's condition is unknown".into());
        };
        let register = flags(index);
        if self.faults.is_reproduced(Fault::Vote) {
            self.guard = Some(Guard { register, condition: Condition::Passes(comparison(test)?) });
            self.emit(generic(&format!("vote.{}", vote.word())), [result]);
        } else {
            let source =
                if test == "NE" { Value::Register(register) } else { Value::Negated(register) };
            self.emit(Operator::Vote(vote, Members::Active), [result, source.into()]);
        }
        Ok(())
    }

    pub(super) fn barrier(&mut self) -> Result<()> {
        self.expect_operands(2)?;
        let number = self.sass.operands[0]
            .word()
            .and_then(|name| name.strip_prefix('b')?.parse::<u8>().ok());
        let is_whole_block =
            self.take("ARV") && self.take("WAIT") && self.sass.operands[1].integer() == Some(0xfff);
        let number = number
            .filter(|_| is_whole_block)
            .ok_or("only a barrier of the whole block is known")?;
        self.emit(Operator::Barrier(Barrier::Wait), [hex(number.into()).into()]);
        Ok(())
    }

    pub(super) fn control(&mut self, kind: Kind) -> Result<()> {
        let is_condition = |operand: &&sass::Operand| {
            operand.register().is_some_and(|it| it.class == RegisterClass::Flags)
        };
        let rest =
            &self.sass.operands[self.sass.operands.iter().take(1).filter(is_condition).count()..];
        let address =
            |target: &sass::Operand| target.integer().ok_or("the target is not an address");
        let (operator, target) = match (kind, rest) {
            (Kind::Control(Flow::Jump), [target]) => {
                (Operator::Branch, Some(address(target)? as u64))
            }
            (Kind::Control(Flow::Call), [target]) => {
                (Operator::Call, Some(address(target)? as u64))
            }
            (Kind::Control(Flow::Pop(_)), []) => {
                let exit =
                    self.faults.choose(Fault::BreakTarget, self.exits.innermost, self.exits.last);
                (Operator::Branch, Some(exit.ok_or("no PBK comes before it")?))
            }
            (Kind::Control(Flow::Push(_)), [_]) => (Operator::Nothing, self.exits.last),
            (Kind::Control(Flow::Next), []) => (Operator::Nothing, None),
            (Kind::Control(Flow::Return), []) => (Operator::Return, None),
            (Kind::Control(Flow::Exit), []) => (Operator::Exit, None),
            (Kind::Trap, []) => (Operator::Trap, None),
            // The simulator wants a number here, and no label.
            (Kind::Meet, [target]) => {
                self.emit(Operator::Meet, [hex(address(target)?).into()]);
                return Ok(());
            }
            _ => return Err("its operands are unknown".into()),
        };
        let label = target.map(|address| match self.lifter.listing.index_at(address) {
            Some(index) => Value::Label(index as u32),
            None => self.lifter.outside(address),
        });
        self.emit(operator, label.map(Into::into));
        Ok(())
    }
}
