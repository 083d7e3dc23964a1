//! The condition code of Fermi to Pascal, as predicates. An instruction computes only the flags that are read.

use ptxls_syntax::sass::Instruction;

use super::formula::{A, B, C};
use super::prelude::*;
use crate::model::sass::Listed;

/// Compilers keep a condition code for a few instructions; the bound keeps a hostile listing linear.
const LOOKAHEAD: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Flags {
    pub carry: bool,
    pub second_carry: bool,
    pub zero: bool,
    /// It stands for the overflow too, which is never read without it.
    pub sign: bool,
}

const EVERY_FLAG: Flags = Flags { carry: true, second_carry: true, zero: true, sign: true };

fn sets_flags(listed: &Listed) -> bool {
    listed.syntax.operands.iter().take(2).any(|operand| operand.has_suffix("CC"))
        || listed.opcode == Some(R2P) && names_flags(&listed.syntax)
}

fn names_flags(instruction: &Instruction) -> bool {
    let is_flags = |word: &str| word == "CC" || word.starts_with("CC.") && word != "CC.T";
    instruction.operands.iter().any(|operand| operand.word().is_some_and(is_flags))
}

impl Builder<'_, '_> {
    /// The flags that later instructions read before another sets them. With no reader in sight, all of them.
    pub fn flags_read_later(&self) -> Flags {
        let mut read = Flags::default();
        for listed in self.following().take(LOOKAHEAD) {
            let instruction = &listed.syntax;
            let is_extended = instruction.has_modifier("X");
            match listed.opcode {
                Some(ISETP | ISET) if is_extended => (read.carry, read.zero) = (true, true),
                Some(LOP | LOP3 | LOP32I) if is_extended => read.zero = true,
                Some(IADD3) if is_extended => (read.carry, read.second_carry) = (true, true),
                Some(P2R) if names_flags(instruction) => return EVERY_FLAG,
                Some(R2P) => {}
                _ if is_extended => read.carry = true,
                _ if names_flags(instruction) => (read.zero, read.sign) = (true, true),
                _ => {}
            }
            // An extended instruction folds the old zero flag into the new one.
            if sets_flags(listed) && instruction.guard.is_none() && !is_extended {
                break;
            }
        }
        if read == Flags::default() { EVERY_FLAG } else { read }
    }

    /// Sets the flags that describe a result, which are all but the carries and the overflow.
    pub fn describe_result(&mut self, result: Value, flags: Flags, is_extended: bool) {
        match (flags.zero, is_extended) {
            (true, true) => emit!(self, (Equal, Logic::And, S32), ZERO_FLAG, result, 0, ZERO_FLAG),
            (true, false) => emit!(self, (Equal, S32), ZERO_FLAG, result, 0),
            (false, _) => {}
        }
        if flags.sign {
            emit!(self, (Less, S32), SIGN_FLAG, result, 0);
        }
    }

    /// Sets the condition code after an instruction that neither carries nor overflows.
    pub fn set_flags(&mut self, result: Value, is_extended: bool) {
        let flags = self.flags_read_later();
        self.describe_result(result, flags, is_extended);
        for (is_read, flag) in
            [(flags.carry, CARRY), (flags.second_carry, SECOND_CARRY), (flags.sign, OVERFLOW_FLAG)]
        {
            if is_read {
                self.copy_predicate(flag, FALSE);
            }
        }
    }

    /// A test such as `GE`. No rule sets both the sign and the zero flag, which is how the hardware marks a NaN,
    /// so each unordered test equals its ordered one.
    pub fn flag_test(&mut self, test: &str) -> Option<Value> {
        let (sign, zero, overflow) = (A, B, C);
        let table = match test {
            "T" | "NUM" => return Some(TRUE),
            "F" | "NAN" => return Some(FALSE),
            "EQ" | "EQU" => zero,
            "NE" | "NEU" => !zero,
            "LT" | "LTU" => sign ^ overflow,
            "GE" | "GEU" => !(sign ^ overflow),
            "LE" | "LEU" => (sign ^ overflow) | zero,
            "GT" | "GTU" => !((sign ^ overflow) | zero),
            "SFT" => sign,
            "SFF" => !sign,
            "OFT" => overflow,
            "OFF" => !overflow,
            _ => return None,
        };
        Some(self.logical(table, [SIGN_FLAG, ZERO_FLAG, OVERFLOW_FLAG]))
    }
}
