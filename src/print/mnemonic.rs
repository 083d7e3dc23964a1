//! Spells an operator as PTXPlus's opcode and modifiers.

use std::fmt::Write;

use crate::ir::{Access, Members, Mode, Operator, Spelled, Vote, Window};
use crate::isa::Space;
use crate::isa::ptx::Type;

/// Appends the mnemonic to `text`. An operator that takes several statements has none.
pub(super) fn write_mnemonic(text: &mut String, operator: &Operator, is_tesla: bool) {
    let mut out = Words { start: text.len(), text, is_tesla };
    match *operator {
        Operator::Compute(computation, mode) => out.word(computation.word()).mode(mode),
        Operator::Convert(to, from) => out.word("cvt").mode(to).ty(from),
        Operator::Compare(test, logic, mode) => out.word("setp").all([test]).all(logic).mode(mode),
        Operator::CompareToNumber(test, logic, to, from) => {
            out.word("set").all([test]).all(logic).mode(to).ty(from)
        }
        Operator::Load(access) => out.word("ld").place(access).data(access),
        Operator::Store(access) => out.word("st").place(access).data(access),
        Operator::Atomic(update, access) => {
            out.word("atom").place(access).all([update]).data(access)
        }
        Operator::Reduce(update, access) => {
            out.word("red").place(access).all([update]).data(access)
        }
        Operator::ToGeneric(window, ty) => out.word("cvta").window(window).ty(ty),
        Operator::FromGeneric(window, ty) => out.word("cvta.to").window(window).ty(ty),
        Operator::IsIn(window) => out.word("isspacep").window(window),
        Operator::MapToBlock(window, ty) => out.word("mapa").window(window).ty(ty),
        Operator::ActiveLanes => out.word("activemask.b32"),
        Operator::Shuffle(shuffle, members) => {
            out.word("shfl").members(members).all([shuffle]).ty(Type::B32)
        }
        Operator::Vote(vote, members) => out
            .word("vote")
            .members(members)
            .all([vote])
            .ty(if vote == Vote::Ballot { Type::B32 } else { Type::PRED }),
        Operator::WarpBarrier => out.word("bar.warp.sync"),
        Operator::Barrier(barrier) => out.word("bar").all([barrier]),
        Operator::Branch => out.word("bra"),
        Operator::BranchIndirect => out.word("brx"),
        Operator::Call => out.word("callp"),
        Operator::Return => out.word("retp"),
        Operator::Exit => out.word("exit"),
        Operator::Trap => out.word("trap"),
        Operator::Meet => out.word("ssy"),
        Operator::Nothing => out.word("nop"),
        Operator::Generic(ref mnemonic) => out.word(&mnemonic.text),
        Operator::Switch(_) | Operator::CallSwitch(_) | Operator::Opaque { .. } => return,
    };
}

struct Words<'a> {
    text: &'a mut String,
    /// Where the mnemonic starts in the text.
    start: usize,
    is_tesla: bool,
}

impl Words<'_> {
    fn word(&mut self, word: &str) -> &mut Self {
        if self.text.len() > self.start {
            self.text.push('.');
        }
        self.text.push_str(word);
        self
    }

    fn all(&mut self, words: impl IntoIterator<Item = impl Spelled>) -> &mut Self {
        words.into_iter().fold(self, |out, word| out.word(word.word()))
    }

    /// Tesla's dialect doubles the letter of a type that takes several registers.
    fn ty(&mut self, ty: Type) -> &mut Self {
        self.word(match ty.name() {
            "f64" if self.is_tesla => "ff64",
            "b64" if self.is_tesla => "bb64",
            "b128" if self.is_tesla => "bb128",
            name => name,
        })
    }

    fn mode(&mut self, mode: Mode) -> &mut Self {
        self.all(mode.rounding).all(mode.adjustments.iter()).ty(mode.ty)
    }

    fn members(&mut self, members: Members) -> &mut Self {
        if members == Members::Named { self.word("sync") } else { self }
    }

    fn window(&mut self, window: Window) -> &mut Self {
        match window.space {
            Space::Generic => self,
            _ if window.spans_cluster => self.word("shared::cluster"),
            space => self.word(space.name()),
        }
    }

    fn place(&mut self, access: Access) -> &mut Self {
        self.all(access.ordering).all(access.scope).window(access.window)
    }

    fn data(&mut self, access: Access) -> &mut Self {
        self.all(access.qualifiers.iter());
        if access.count > 1 {
            let _ = write!(self.text, ".v{}", access.count);
        }
        self.ty(access.ty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::operator_of;
    use crate::isa::ptx::{Mnemonic, Opcode};

    /// Lowering may not drop a word, and printing may not add one.
    #[test]
    fn every_form_of_the_tables_survives_lowering_and_printing() {
        let sorted = |text: &str| {
            // These say what an operator means anyway.
            let plain = text
                .replace("shared::cta", "shared")
                .replace("::entry", "")
                .replace("::func", "")
                .replace("bar.cta", "bar");
            let mut words: Vec<String> = plain.split('.').map(str::to_owned).collect();
            words.sort();
            words
        };
        let mut typed = 0;
        for (opcode, form) in Opcode::all()
            .iter()
            .flat_map(|opcode| opcode.forms().iter().map(move |form| (opcode, form)))
        {
            let widest = form.slots.iter().map(|slot| slot.choices.len()).max().unwrap_or(1);
            for (turn, has_optional) in (0..widest).flat_map(|turn| [(turn, false), (turn, true)]) {
                let slots = form.slots.iter().filter(|slot| has_optional || !slot.is_optional);
                let words = slots.map(|slot| slot.choices[turn % slot.choices.len()].0);
                let text = std::iter::once(opcode.name).chain(words).collect::<Vec<_>>().join(".");
                let operator = operator_of(&Mnemonic::get(&text, false).unwrap());
                let mut printed = String::new();
                write_mnemonic(&mut printed, &operator, false);
                assert_eq!(sorted(&printed), sorted(&text));
                typed += usize::from(!matches!(operator, Operator::Generic(_)));
            }
        }
        assert!(typed > 1000, "only {typed} forms have a typed operator");
    }
}
