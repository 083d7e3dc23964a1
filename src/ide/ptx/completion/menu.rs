//! The list of completions, while it is being filled.

use ptxls_syntax::TextRange;

use crate::ide::{Completion, CompletionKind, Cursor};
use crate::isa::ptx::{Platform, Requirement};
use crate::model::ptx::ModuleScope;

pub(super) struct Menu<'a> {
    pub cursor: Cursor<'a>,
    pub module: &'a ModuleScope,
    /// What an entry replaces, in the item.
    pub range: TextRange,
    pub entries: Vec<Completion>,
}

impl Menu<'_> {
    pub fn add(&mut self, label: String, kind: CompletionKind) -> &mut Completion {
        let range = self.cursor.item.absolute(self.range);
        self.entries.push_mut(Completion {
            label,
            kind,
            detail: String::new(),
            documentation: String::new(),
            range,
            snippet: None,
        })
    }

    /// `None` for PTXPlus, which has every feature.
    pub fn platform(&self) -> Option<Platform> {
        (!self.module.is_ptxplus).then_some(self.module.platform)
    }

    pub fn allows(&self, requirement: &Requirement) -> bool {
        self.platform()
            .is_none_or(|platform| !requirement.is_ptxplus && requirement.is_met(platform))
    }
}
