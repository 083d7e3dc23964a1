//! A routine as nested statements, before they are made text.

use crate::print::program::{Edge, Id};

/// A place to jump to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Label {
    /// The start of a block.
    Before(usize),
    /// The end of the body of the loop that has this header.
    Repeat(usize),
}

#[derive(Clone)]
pub(super) enum Condition {
    /// A predicate, the value for which this holds, and the branch that tests it.
    Is(Id, bool, Option<u32>),
    /// A flag, by its number, and the value for which this holds.
    Flag(usize, bool),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

pub(super) enum Statement {
    /// A node that is computed into a variable, or a statement of the program.
    Item(Id),
    /// The assignments that taking an edge makes.
    Copies(Edge),
    If {
        condition: Condition,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Loop {
        header: usize,
        body: Vec<Statement>,
    },
    /// The last case is also the default.
    Switch {
        block: usize,
        cases: Vec<Vec<Statement>>,
    },
    /// The return, exit or trap that ends this block.
    Leave(usize),
    Label(Label),
    Goto(Label),
    Break,
    Continue,
    SetFlag(usize, bool),
}

impl Condition {
    pub fn negated(self) -> Condition {
        let each = |parts: Vec<Condition>| parts.into_iter().map(Condition::negated).collect();
        match self {
            Condition::Is(predicate, holds, branch) => Condition::Is(predicate, !holds, branch),
            Condition::Flag(flag, holds) => Condition::Flag(flag, !holds),
            Condition::All(parts) => Condition::Any(each(parts)),
            Condition::Any(parts) => Condition::All(each(parts)),
        }
    }
}

impl Statement {
    pub fn when(condition: Condition, then: Vec<Statement>) -> Statement {
        Statement::If { condition, then, otherwise: Vec::new() }
    }

    /// The lists of statements directly inside it.
    pub fn lists(&self) -> Vec<&[Statement]> {
        match self {
            Statement::If { then, otherwise, .. } => vec![then, otherwise],
            Statement::Loop { body, .. } => vec![body],
            Statement::Switch { cases, .. } => cases.iter().map(Vec::as_slice).collect(),
            _ => Vec::new(),
        }
    }
}
