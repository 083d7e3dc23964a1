//! The directives, and the keywords of declarations.

use std::sync::LazyLock;

use super::{MANUAL, Requirement, columns, rows};

#[derive(Debug)]
pub struct Directive {
    /// With its dot.
    pub name: &'static str,
    pub requirement: Requirement,
    pub explanation: &'static str,
    placements: &'static str,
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
            placements,
            anchor,
        };
    rows(include_str!("tables/directives.txt")).map(columns).map(parse).collect()
});

impl Directive {
    pub fn all() -> &'static [Directive] {
        &DIRECTIVES
    }

    pub fn named(name: &str) -> Option<&'static Directive> {
        DIRECTIVES.iter().find(|directive| directive.name == name)
    }

    pub fn may_stand_in(&self, placement: Placement) -> bool {
        self.placements.contains(match placement {
            Placement::Module => "module",
            Placement::Kernel => "kernel",
            Placement::Function => "function",
            Placement::Body => "body",
            Placement::Declaration => "declaration",
        })
    }

    pub fn manual_link(&self) -> Option<String> {
        (!self.anchor.is_empty()).then(|| format!("{MANUAL}#{}", self.anchor))
    }
}
