//! What GPGPU-Sim cannot parse or cannot run. Each word is reported once in an item.

use ptxls_syntax::ptx::{Instruction, instructions_in};
use ptxls_syntax::{Element, Node, SyntaxKind as K, Token, Tree};
use rustc_hash::FxHashSet;

use super::checker::Checker;
use crate::isa::ptx::gpgpu_sim::{self, Support};
use crate::isa::ptx::{Directive, Mnemonic, Opcode, SpecialRegister, Type, is_modifier};
use crate::model::diagnostic::Code;

pub(super) fn check(checker: &mut Checker, tree: &Tree) {
    Walker { checker, seen: FxHashSet::default() }.statements(tree.root());
}

struct Walker<'a, 'c, 't> {
    checker: &'a mut Checker<'c>,
    seen: FxHashSet<(&'t str, &'t str)>,
}

impl<'t> Walker<'_, '_, 't> {
    fn statements(&mut self, parent: Node<'t>) {
        for child in parent.children() {
            match (child.kind(), child.node()) {
                (K::Function | K::Block, Some(node)) => self.statements(node),
                (K::Instruction | K::PlainInstructions, _) => instructions_in(child)
                    .for_each(|(instruction, text)| self.instruction(&instruction, text)),
                (K::Section | K::Error, _) => {}
                (kind, None) if kind != K::PlainDeclaration => {}
                _ => child
                    .unfold()
                    .filter(|token| token.kind == K::DotName)
                    .for_each(|word| self.keyword("", word)),
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction<'t>, text: Element<'t>) {
        let (opcode, mnemonic) = (instruction.opcode(), instruction.mnemonic());
        if Mnemonic::get(&mnemonic, true).is_none()
            || self.checker.config.is_extra_opcode(&mnemonic)
        {
            return;
        }
        if self.seen.insert((opcode.text, "")) {
            match gpgpu_sim::opcode(opcode.text) {
                Support::Runs => {}
                Support::Aborts => self.report(
                    opcode,
                    format!("GPGPU-Sim parses `{}`, but aborts when a thread runs it", opcode.text),
                ),
                Support::Unparsed => self.report_unparsed(opcode),
            }
        }
        if gpgpu_sim::opcode(opcode.text) == Support::Runs {
            instruction.modifiers().for_each(|word| self.keyword(opcode.text, word));
        }
        for name in text
            .unfold()
            .filter(|token| token.text.starts_with('%'))
            .map(|token| token.split_at_dot().0)
        {
            if SpecialRegister::named(name.text).is_some()
                && self.seen.insert(("", name.text))
                && !gpgpu_sim::has_special_register(name.text)
            {
                self.report_unparsed(name);
            }
        }
    }

    fn keyword(&mut self, opcode: &'t str, token: Token<'t>) {
        let word = token.text.trim_start_matches('.');
        if !self.seen.insert((opcode, word)) || gpgpu_sim::has_keyword(opcode, word) {
            return;
        }
        // A word that PTX lacks too has an error already.
        let is_opcode_part = !opcode.is_empty()
            && Opcode::all().iter().any(|own| own.name.split('.').any(|part| part == word));
        if is_opcode_part
            || is_modifier(word)
            || Type::from_name(word).is_some()
            || Directive::named(token.text).is_some()
        {
            self.report_unparsed(token);
        }
    }

    fn report_unparsed(&mut self, token: Token) {
        self.report(token, format!("GPGPU-Sim cannot parse `{}`", token.text));
    }

    fn report(&mut self, token: Token, message: String) {
        self.checker.report(Code::GpgpuSim, token.range(), message);
    }
}
