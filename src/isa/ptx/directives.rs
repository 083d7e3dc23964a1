//! The directives, and the keywords of declarations.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Requirement;
use super::rows::{MANUAL, columns, rows};

#[derive(Debug)]
pub struct Directive {
    /// The name includes its dot.
    pub name: &'static str,
    pub requirement: Requirement,
    pub explanation: &'static str,
    placements: Vec<Placement>,
    anchor: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Module,
    /// Between a kernel's parameters and its body.
    Kernel,
    /// Between a device function's parameters and its body.
    Function,
    Body,
    /// Among the words that start a declaration.
    Declaration,
}

static DIRECTIVES: LazyLock<Vec<Directive>> = LazyLock::new(|| {
    let parse =
        |[name, placements, requirement, anchor, explanation]: [&'static str; 5]| Directive {
            name,
            requirement: Requirement::parse(requirement),
            explanation,
            placements: placements.split(' ').map(Placement::parse).collect(),
            anchor,
        };
    rows(include_str!("tables/directives.txt")).map(columns).map(parse).collect()
});

impl Placement {
    fn parse(word: &str) -> Placement {
        match word {
            "module" => Placement::Module,
            "kernel" => Placement::Kernel,
            "function" => Placement::Function,
            "body" => Placement::Body,
            _ => Placement::Declaration,
        }
    }
}

impl Directive {
    pub fn all() -> &'static [Directive] {
        &DIRECTIVES
    }

    pub fn named(name: &str) -> Option<&'static Directive> {
        static BY_NAME: LazyLock<FxHashMap<&str, &Directive>> = LazyLock::new(|| {
            DIRECTIVES.iter().map(|directive| (directive.name, directive)).collect()
        });
        BY_NAME.get(name).copied()
    }

    pub fn may_stand_in(&self, placement: Placement) -> bool {
        self.placements.contains(&placement)
    }

    pub fn manual_link(&self) -> Option<String> {
        (!self.anchor.is_empty()).then(|| format!("{MANUAL}#{}", self.anchor))
    }
}
