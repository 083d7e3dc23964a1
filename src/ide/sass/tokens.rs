//! Semantic tokens, which colour a listing in an editor that has no grammar for it.

use ptxls_syntax::sass::{self, Instruction, Line, OperandKind, Register};
use ptxls_syntax::{SyntaxKind, TextRange, Token};

use crate::ide::{Part, SemanticToken, TokenKind, TokenSpace};
use crate::isa::sass::{Space, memory_access};

pub fn semantic_tokens(part: Part, range: TextRange) -> Vec<SemanticToken> {
    let mut tokens = Vec::new();
    let mut add = |token: Token, kind, space| {
        if !token.text.is_empty() && token.range().intersect(range).is_some() {
            tokens.push(SemanticToken {
                range: part.absolute(token.range()),
                kind,
                space,
                is_declaration: false,
            });
        }
    };
    for line in sass::lines_in(&part.tree_for(range), range) {
        match line {
            Line::FunctionName(name) => add(name, TokenKind::Function, None),
            Line::Label(label) => add(label, TokenKind::Label, None),
            Line::Instruction(instruction) => {
                let names =
                    instruction.node.tokens().filter(|token| token.kind == SyntaxKind::Name);
                for name in names.filter(|name| instruction.code_range.contains_range(name.range()))
                {
                    let (stem, _) = name.split_at_dot();
                    if name == instruction.mnemonic {
                        add(stem, TokenKind::Opcode, None);
                        name.dotted_parts()
                            .for_each(|modifier| add(modifier, TokenKind::Modifier, None));
                    } else if Register::parse(stem.text.trim_end_matches(['L', 'H'])).is_some() {
                        add(stem, TokenKind::Register, space_at(&instruction, name));
                    } else if name.text.starts_with("SR") {
                        add(name, TokenKind::SpecialRegister, None);
                    } else if let Some(space) = space_at(&instruction, name) {
                        add(stem, TokenKind::Variable, Some(space));
                    }
                }
            }
            _ => {}
        }
    }
    tokens
}

/// The space of the address that a name stands in.
fn space_at(instruction: &Instruction, name: Token) -> Option<TokenSpace> {
    let position = instruction
        .operands
        .iter()
        .position(|operand| operand.range.contains_range(name.range()))?;
    let accessed = memory_access(instruction)
        .filter(|access| access.operand == position)
        .map(|access| access.space);
    match (&instruction.operands[position].kind, accessed) {
        (OperandKind::Constant { .. }, _) => Some(TokenSpace::Constant),
        (OperandKind::Memory { space: "g", .. }, _) | (_, Some(Space::Shared)) => {
            Some(TokenSpace::Shared)
        }
        (OperandKind::Memory { space: "local", .. }, _) | (_, Some(Space::Local)) => {
            Some(TokenSpace::Local)
        }
        (OperandKind::Memory { space: "global14", .. }, _) | (_, Some(Space::Global)) => {
            Some(TokenSpace::Global)
        }
        _ => None,
    }
}
