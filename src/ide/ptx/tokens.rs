//! Semantic tokens: what each name is, and the state space of variables and modifiers.

use std::borrow::Cow;

use ptxls_syntax::ptx::{Instruction, instructions_in};
use ptxls_syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

use super::names::Names;
use super::referent::Use;
use crate::ide::{ItemInFile, SemanticToken, TokenKind};
use crate::isa::Space;
use crate::isa::ptx::{Opcode, Type};
use crate::model::ptx::{Origin, SymbolKind};

pub fn semantic_tokens(item: ItemInFile, range: TextRange) -> Vec<SemanticToken> {
    let tree = item.tree_for(range);
    let name_tokens = |names: Names| -> Vec<_> {
        names.uses_in(range).iter().map(|name| name_token(item, names, name)).collect()
    };
    let mut tokens = match &tree {
        Cow::Owned(tree) => Names::lend(item, tree, name_tokens),
        Cow::Borrowed(_) => name_tokens(Names::of(item)),
    };
    add_keywords(tree.root(), range, &mut tokens);
    tokens.retain(|token| !item.text()[token.range].contains('\n'));
    tokens.sort_by_key(|token| token.range.start());
    tokens.iter_mut().for_each(|token| token.range = item.absolute(token.range));
    tokens
}

fn name_token(item: ItemInFile, names: Names, name: &Use) -> SemanticToken {
    let referent = &name.referent;
    let is_parameter = names
        .symbol(referent)
        .is_some_and(|own| matches!(own.origin, Origin::Parameter | Origin::Result));
    let (kind, space) = match names.kind(referent, item.module()) {
        None => (TokenKind::SpecialRegister, None),
        Some(SymbolKind::Variable(variable)) if is_parameter => {
            (TokenKind::Parameter, variable.space)
        }
        Some(SymbolKind::Variable(variable)) if variable.space == Some(Space::Reg) => {
            (TokenKind::Register, None)
        }
        Some(SymbolKind::Variable(variable)) => (TokenKind::Variable, variable.space),
        Some(SymbolKind::ConstantPointer { .. }) => (TokenKind::Variable, Some(Space::Const)),
        Some(SymbolKind::Function(_)) => (TokenKind::Function, None),
        Some(_) => (TokenKind::Label, None),
    };
    let space = space.filter(is_coloured);
    SemanticToken { range: name.range, kind, space, is_declaration: name.is_declaration }
}

fn add_keywords(parent: Node, range: TextRange, tokens: &mut Vec<SemanticToken>) {
    let is_shown = |own: TextRange| own.intersect(range).is_some();
    let children = parent.children_from(range.start().checked_sub(1.into()).unwrap_or_default());
    for child in children.take_while(|child| is_shown(child.range())) {
        match (child.kind(), child.node()) {
            (K::Instruction | K::PlainInstructions, _) => instructions_in(child)
                .filter(|(instruction, _)| is_shown(instruction.range()))
                .for_each(|(instruction, _)| add_mnemonic(&instruction, tokens)),
            (K::Qualifier, Some(node)) => {
                let token = node.child_token(K::DotName).map(modifier_token);
                tokens.extend(
                    token.filter(|token| token.kind == TokenKind::Type || token.space.is_some()),
                );
            }
            (
                K::Function | K::Prototype | K::Results | K::Parameters | K::Block | K::Declaration,
                Some(node),
            ) => add_keywords(node, range, tokens),
            _ => {}
        }
    }
}

fn add_mnemonic(instruction: &Instruction, tokens: &mut Vec<SemanticToken>) {
    let Some((opcode, _)) = Opcode::split(&instruction.mnemonic()) else { return };
    let start = instruction.opcode().start;
    let (own, rest): (Vec<_>, Vec<_>) = instruction
        .modifiers()
        .partition(|word| word.range().end() <= start + TextSize::of(opcode.name));
    let range =
        instruction.opcode().range().cover(own.last().unwrap_or(&instruction.opcode()).range());
    tokens.push(SemanticToken {
        range,
        kind: TokenKind::Opcode,
        space: None,
        is_declaration: false,
    });
    tokens.extend(rest.into_iter().map(modifier_token));
}

fn modifier_token(token: Token) -> SemanticToken {
    let word = token.text.trim_start_matches('.');
    let is_type = Type::from_name(word).is_some() || matches!(word, "ff64" | "bb64" | "bb128");
    let kind = if is_type { TokenKind::Type } else { TokenKind::Modifier };
    SemanticToken {
        range: token.range(),
        kind,
        space: Space::from_name(word).filter(is_coloured),
        is_declaration: false,
    }
}

/// Editors have a colour for each space that is addressable memory.
fn is_coloured(space: &Space) -> bool {
    matches!(space, Space::Global | Space::Shared | Space::Local | Space::Const | Space::Param)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::ide::testing::Fixture;

    #[test]
    fn names_and_modifiers_carry_their_state_space() {
        let fixture = Fixture::new(
            ".version 8.0\n.shared .b8 tile[8];\n.entry k(.param .u32 n) { .reg .u32 %r<2>;\n\
             top: ld.shared.u8 %r1, [tile];\nmul.lo.u32 %r1, %tid.x, unknown;\nbra top; }\n",
        );
        let text = fixture.text();
        let tokens = crate::ide::semantic_tokens(&fixture.snapshot, fixture.file, fixture.whole());
        let lines = tokens.iter().map(|token| {
            let space = token.space.map(|space| format!(" {space:?}")).unwrap_or_default();
            format!(
                "{} {:?}{space}{}\n",
                &text[token.range],
                token.kind,
                if token.is_declaration { " declared" } else { "" }
            )
        });
        expect![[r#"
            .shared Modifier Shared
            .b8 Type
            tile Variable Shared declared
            k Function declared
            .param Modifier Param
            .u32 Type
            n Parameter Param declared
            .u32 Type
            %r Register declared
            top Label declared
            ld Opcode
            .shared Modifier Shared
            .u8 Type
            %r1 Register
            tile Variable Shared
            mul.lo Opcode
            .u32 Type
            %r1 Register
            %tid SpecialRegister
            bra Opcode
            top Label
        "#]]
        .assert_eq(&lines.collect::<String>());
    }
}
