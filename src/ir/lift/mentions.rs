//! Notes which registers each operand stands for, as a rule takes the operands.
//!
//! So the reads and writes of an instruction follow from its rule, and are written nowhere else.

use ptxls_syntax::TextRange;
use ptxls_syntax::sass::{self, Instruction, OperandKind};
use smallvec::SmallVec;

use crate::ir::function::Mention;
use crate::ir::register::Register;
use crate::isa::ptx::Role;

pub(super) struct Mentions {
    /// Each name in the order of the text, and whether a rule has claimed it. One that stays
    /// unclaimed has no bearing on the result, but the hardware still reads it.
    all: SmallVec<[(Mention, bool); 8]>,
}

impl Mentions {
    pub fn new(instruction: &Instruction) -> Mentions {
        let mut mentions = Mentions { all: SmallVec::new() };
        if let Some(guard) = instruction.guard {
            mentions.add(guard.register.and_then(Register::of), 1, Role::Read, guard.range);
        }
        for operand in &instruction.operands {
            let range = operand.range;
            match operand.kind {
                OperandKind::Constant { .. } => mentions
                    .all
                    .push((Mention { first: None, count: 4, is_written: false, range }, false)),
                OperandKind::Memory { descriptor: Some(descriptor), .. } => {
                    mentions.add(Register::of(descriptor), 2, Role::Read, range)
                }
                _ => {}
            }
            let named = operand
                .address()
                .map_or([operand.register(), None], |address| [address.base, address.uniform]);
            for register in named.into_iter().flatten().filter_map(Register::of) {
                mentions.all.push((
                    Mention { first: Some(register), count: 1, is_written: false, range },
                    false,
                ));
            }
        }
        mentions
    }

    /// Adds registers that no operand names by itself, such as those that `PR` stands for.
    pub fn add(&mut self, first: Option<Register>, count: u32, role: Role, range: TextRange) {
        if first.is_some() {
            self.all.push((
                Mention { first, count: count as u16, is_written: role.writes(), range },
                true,
            ));
        }
    }

    /// Says that the first unclaimed name of this register stands for `count` of them. Rules take
    /// operands in order, so that is the right name.
    pub fn claim(&mut self, named: sass::Register, count: u32, role: Role) {
        let Some(first) = Register::of(named) else { return };
        let is_same = |mention: &Mention| mention.first == Some(first);
        if let Some((mention, is_claimed)) =
            self.all.iter_mut().find(|(own, is_claimed)| !is_claimed && is_same(own))
        {
            (mention.count, mention.is_written, *is_claimed) = (count as u16, role.writes(), true);
            if role == Role::ReadWrite {
                let range = mention.range;
                self.add(Some(first), count, Role::Read, range);
            }
        }
    }

    /// Says how many bytes the first unclaimed constant has.
    pub fn claim_constant(&mut self, bytes: u32) {
        if let Some((mention, is_claimed)) =
            self.all.iter_mut().find(|(own, is_claimed)| !is_claimed && own.first.is_none())
        {
            (mention.count, *is_claimed) = (bytes as u16, true);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Mention> {
        self.all.iter().map(|&(mention, _)| mention).filter(|mention| mention.count > 0)
    }
}
