//! The `#if` branches around a place, as the targets that reach it.

use super::expression::Evaluator;
use super::lexer::{Lexer, Token};
use super::macros::Macros;
use crate::embed::statement::Truth;
use crate::isa::{Target, TargetSet};

/// What a directive does to the nesting of branches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branching {
    Open,
    Next,
    Close,
}

#[derive(Clone, Default)]
pub(super) struct Conditions {
    /// For each open `#if`: what reaches its current branch, and what is left for the later ones.
    open: Vec<(Truth, Truth)>,
}

impl Branching {
    pub fn of(keyword: &str) -> Option<Branching> {
        match keyword {
            "if" | "ifdef" | "ifndef" => Some(Branching::Open),
            "elif" | "elifdef" | "elifndef" | "else" => Some(Branching::Next),
            "endif" => Some(Branching::Close),
            _ => None,
        }
    }
}

impl Conditions {
    pub fn current(&self) -> Truth {
        self.open.last().map_or(Truth::always(), |&(current, _)| current)
    }

    /// `rest` is what follows the directive's keyword.
    pub fn read(&mut self, keyword: &str, rest: Lexer, macros: &Macros) {
        let reaching = match Branching::of(keyword) {
            Some(Branching::Open) => Some(self.current()),
            Some(Branching::Next) => self.open.pop().map(|(_, left)| left),
            Some(Branching::Close) => self.open.pop().and(None),
            None => None,
        };
        if let Some(reaching) = reaching {
            let own = truth(keyword, &rest.collect::<Vec<_>>(), macros);
            self.open.push((reaching.and(own), reaching.and(own.negated())));
        }
    }

    /// Takes the innermost branch for an include guard, which holds whenever it matters.
    pub fn assume_innermost(&mut self) {
        if let Some((_, left)) = self.open.pop() {
            self.open.push((self.current(), left));
        }
    }
}

fn truth(keyword: &str, tokens: &[Token], macros: &Macros) -> Truth {
    let holds = |target| {
        let mut evaluator = Evaluator { macros, target, has_read_target: false };
        let holds = match (keyword, tokens.first()) {
            ("else", _) => Some(true),
            ("if" | "elif", _) => evaluator.evaluate(tokens, 0).map(|value| value != 0),
            (_, name) => name
                .and_then(|it| evaluator.is_defined(it.text))
                .map(|it| it != keyword.ends_with("ndef")),
        };
        (holds, evaluator.has_read_target)
    };
    match holds(Target::sm(80)) {
        (Some(true), false) => Truth::always(),
        (Some(false), false) => Truth::always().negated(),
        (None, false) => Truth::unknown(),
        (_, true) => Truth {
            possible: TargetSet::matching(|target| holds(target).0 != Some(false)),
            certain: TargetSet::matching(|target| holds(target).0 == Some(true)),
        },
    }
}
