//! The `#if` branches around a place, as the targets that reach it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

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
    open: Vec<Level>,
    /// The last test, how many changes of macros came before it, and its result. Generated headers
    /// repeat one test hundreds of times, and it is evaluated for every target.
    last: Option<(Test, usize, Truth)>,
}

/// An open `#if`.
#[derive(Clone)]
struct Level {
    /// What reaches its current branch.
    current: Truth,
    /// What is left for the later branches.
    left: Truth,
    /// What holds in the current branch: its own test, or for an `#else` the opposite of the last.
    premise: Option<Test>,
}

/// What a directive asks, so that `#ifndef X` and `#if defined(X)` are seen to be opposites.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Test {
    /// A hash of its words.
    pub question: u64,
    /// The answer with which its branch is taken.
    pub answer: bool,
}

impl Test {
    /// An `#else` has none.
    pub fn of(keyword: &str, tokens: &[Token]) -> Option<Test> {
        let words: Vec<&str> = tokens.iter().map(|token| token.text).collect();
        let (answer, rest) = match &words[..] {
            ["!", _] | ["!", "defined", _] | ["!", "defined", "(", _, ")"] => (false, &words[1..]),
            all => (!keyword.ends_with("ndef"), all),
        };
        let question: &[&str] = match (keyword, rest) {
            (_, []) | ("else" | "endif", _) => return None,
            ("if" | "elif", ["defined", name] | ["defined", "(", name, ")"]) => &["defined", name],
            ("if" | "elif", _) => rest,
            (_, [name, ..]) => &["defined", name],
        };
        Some(Test { question: FxBuildHasher.hash_one(question), answer })
    }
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
        self.open.last().map_or(Truth::always(), |level| level.current)
    }

    /// What the innermost branch takes for granted.
    pub fn premise(&self) -> Option<Test> {
        self.open.last()?.premise
    }

    /// `rest` is what follows the directive's keyword.
    pub fn read(&mut self, keyword: &str, rest: Lexer, macros: &Macros) {
        let opposite = self.premise().map(|last| Test { answer: !last.answer, ..last });
        let reaching = match Branching::of(keyword) {
            Some(Branching::Open) => Some(self.current()),
            Some(Branching::Next) => self.open.pop().map(|level| level.left),
            Some(Branching::Close) => self.open.pop().and(None),
            None => None,
        };
        if let Some(reaching) = reaching {
            let tokens: Vec<Token> = rest.collect();
            let (test, changes) = (Test::of(keyword, &tokens), macros.change_count);
            let known = self.last.filter(|last| (Some(last.0), last.1) == (test, changes));
            let own = known.map_or_else(|| truth(keyword, &tokens, macros), |last| last.2);
            self.last = test.map(|test| (test, changes, own)).or(self.last);
            self.open.push(Level {
                current: reaching.and(own),
                left: reaching.and(own.negated()),
                premise: if keyword == "else" { opposite } else { test },
            });
        }
    }

    /// Takes the innermost branch for an include guard, which holds whenever it matters.
    pub fn assume_innermost(&mut self) {
        if let Some(level) = self.open.pop() {
            self.open.push(Level { current: self.current(), premise: None, ..level });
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
