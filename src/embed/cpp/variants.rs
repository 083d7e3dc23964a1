//! Reads a statement's tokens once for each branch of the `#if`s that stand inside it.

use rustc_hash::FxHashMap;

use super::conditions::{Branching, Conditions, Test};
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
        let mut branches = Branches { choice, open: Vec::new(), answers: FxHashMap::default() };
        let mut braces = 0usize;
        while let Some(token) = lexer.next() {
            if tokens.len() > most_tokens {
                return None;
            }
            if token.kind == Kind::Directive {
                let mut rest = lexer.inside(token);
                let keyword = rest.next().map_or("", |it| it.text);
                let conditions = conditions.get_or_insert_with(|| around.clone());
                let test = Test::of(keyword, &rest.clone().collect::<Vec<_>>());
                branches.read(keyword, test, conditions);
                let own = branches.open.last().filter(|it| it.number < MOST_VARIANTS);
                branch_count = own
                    .map_or(1, |it| it.number + if keyword == "else" { 1 } else { 2 })
                    .max(branch_count);
                conditions.read(keyword, rest, macros);
                if branches.are_taken() {
                    targets = targets.and(conditions.current());
                }
            } else if branches.are_taken() {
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
        let branch_count = branch_count.max(1);
        Some(Variant { closing: *tokens.last()?, tokens, targets, branch_count })
    }
}

/// The branches that one variant takes.
struct Branches {
    choice: usize,
    /// The `#if`s that are open, of those that the statement has met.
    open: Vec<Branch>,
    /// A question that is asked twice must get the same answer.
    answers: FxHashMap<u64, bool>,
}

#[derive(Clone, Copy, Default)]
struct Branch {
    number: usize,
    is_taken: bool,
    /// Whether an earlier branch of its `#if` was taken.
    is_late: bool,
}

impl Branches {
    fn are_taken(&self) -> bool {
        self.open.iter().all(|branch| branch.is_taken)
    }

    /// `before` holds the conditions above the directive.
    fn read(&mut self, keyword: &str, test: Option<Test>, before: &Conditions) {
        let Some(branching) = Branching::of(keyword) else { return };
        let last = (branching != Branching::Open).then(|| self.open.pop());
        // The statement leaves the branch in which it began, and goes on after the `#endif`.
        if let (Some(None), Some(premise)) = (last, before.premise()) {
            self.answers.insert(premise.question, premise.answer);
        }
        let mut branch = match last {
            _ if branching == Branching::Close => return,
            None => Branch::default(),
            Some(None) => Branch { number: MOST_VARIANTS, is_taken: false, is_late: true },
            Some(Some(Branch { number, is_taken, is_late })) => {
                Branch { number: number + 1, is_taken: false, is_late: is_late || is_taken }
            }
        };
        if !branch.is_late && self.are_taken() {
            let is_chosen = branch.number == self.choice;
            branch.is_taken = test.map_or(is_chosen || keyword == "else", |test| {
                *self.answers.entry(test.question).or_insert(test.answer == is_chosen)
                    == test.answer
            });
        }
        self.open.push(branch);
    }
}
