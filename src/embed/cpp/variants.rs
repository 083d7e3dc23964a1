//! Reads a statement's tokens once for each branch of the `#if`s that stand inside it.

use super::conditions::{Branching, Conditions};
use super::lexer::{Kind, Lexer, Token};
use super::macros::Macros;
use crate::embed::statement::Truth;

/// How many branches of the `#if`s inside one statement are read.
pub(super) const MOST_VARIANTS: usize = 8;

/// What stands between a statement's parentheses, when each `#if` there takes one of its branches.
pub(super) struct Variant<'a> {
    pub tokens: Vec<Token<'a>>,
    pub closing: Token<'a>,
    pub targets: Truth,
    /// The most branches that any of those `#if`s has, or 0 if it is closed and has no directives.
    pub branch_count: usize,
}

impl<'a> Variant<'a> {
    /// Each `#if` takes its branch number `choice`, or its `#else`, or nothing. It is `None` for more than `most_tokens`.
    pub fn read(
        lexer: &mut Lexer<'a>,
        choice: usize,
        most_tokens: usize,
        around: &Conditions,
        macros: &Macros,
    ) -> Option<Variant<'a>> {
        let (mut tokens, mut depth, mut branch_count) = (Vec::new(), 0usize, 0);
        let (mut targets, mut conditions) = (around.current(), None);
        // For each `#if` that opens here: the number of the current branch, and whether it is taken.
        let mut branches: Vec<(usize, bool)> = Vec::new();
        let mut braces = 0usize;
        while let Some(token) = lexer.next() {
            if tokens.len() > most_tokens {
                return None;
            }
            if token.kind == Kind::Directive {
                let mut rest = lexer.inside(token);
                let keyword = rest.next().map_or("", |it| it.text);
                match (Branching::of(keyword), branches.last_mut()) {
                    (Some(Branching::Open), _) => branches.push((0, choice == 0)),
                    (Some(Branching::Next), Some((number, is_taken))) => {
                        *number += 1;
                        *is_taken = *number == choice || (keyword == "else" && *number < choice);
                    }
                    // The statement began in an earlier branch, so it goes on after the `#endif`.
                    (Some(Branching::Next), None) => branches.push((MOST_VARIANTS, false)),
                    (Some(Branching::Close), _) => _ = branches.pop(),
                    (None, _) => {}
                }
                let own = branches.last().filter(|it| it.0 < MOST_VARIANTS);
                branch_count = own
                    .map_or(1, |it| it.0 + if keyword == "else" { 1 } else { 2 })
                    .max(branch_count);
                let conditions = conditions.get_or_insert_with(|| around.clone());
                conditions.read(keyword, rest, macros);
                if branches.iter().all(|it| it.1) {
                    targets = targets.and(conditions.current());
                }
            } else if branches.iter().all(|it| it.1) {
                // A statement that is being typed may lack its `)`. A lambda in an operand has its own `;`.
                let is_cut = (token.is(b';') && braces == 0) || macros.starts_statement(token);
                if (token.is(b')') && depth == 0) || is_cut {
                    let is_closed = token.is(b')');
                    let closing = if is_closed { token } else { *tokens.last()? };
                    return Some(Variant {
                        tokens,
                        closing,
                        targets,
                        branch_count: branch_count.max(usize::from(!is_closed)),
                    });
                }
                depth = depth + usize::from(token.is(b'(')) - usize::from(token.is(b')'));
                braces =
                    (braces + usize::from(token.is(b'{'))).saturating_sub(token.is(b'}').into());
                tokens.push(token);
            }
        }
        Some(Variant { closing: *tokens.last()?, tokens, targets, branch_count })
    }
}
