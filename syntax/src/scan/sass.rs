//! Finds where a listing's functions start, also where no heading says so.

use super::headings::{quoted_marker, sass_section};
use super::kind::{ItemKind, Language};
use crate::hidden::visible;
use crate::sass::heading::{label_heading, worded_heading};
use crate::sass::margin::{Parts, after_margin};
use crate::sass::shape::Likeness;

/// What the lines of the current item have shown.
#[derive(Default)]
pub(super) struct Progress {
    has_heading: bool,
    has_instruction: bool,
    /// Whether a `/*01a0*/` other than a function's first has been seen.
    is_past_start: bool,
    /// The function and the address that a debugger or a profiler printed last.
    last_address: Option<(Option<Box<str>>, u64)>,
}

impl Progress {
    /// The kind of the item that `line` starts, if it starts one. `below` is the text after it.
    pub(super) fn next_item(
        &mut self,
        current: ItemKind,
        line: &str,
        below: &str,
    ) -> Option<ItemKind> {
        let is_in_function = current == ItemKind::SassFunction;
        if is_in_function && line.starts_with("/*") {
            self.has_instruction = true;
            return self.listed(line).then_some(ItemKind::SassFunction);
        }
        let is_in_listing = current.language() == Language::Sass;
        // Most lines of an ELF dump are rows of numbers.
        if current.language() == Language::Elf
            && !line.bytes().any(|byte| matches!(byte, b';' | b'A'..=b'Z'))
        {
            return None;
        }
        let line = &*visible(line);
        let content = after_margin(line);
        if let Some(kind) = quoted_marker(content) {
            self.has_heading = true;
            return Some(kind);
        }
        if is_in_listing {
            if let Some(kind) =
                sass_section(content).or(worded_heading(content).map(|_| ItemKind::SassFunction))
            {
                self.has_heading = true;
                return Some(kind);
            }
            // Under nvdisasm's heading, the label with the function's name starts nothing new.
            let is_own_label = self.has_heading && !self.has_instruction;
            if !(is_own_label && is_in_function)
                && label_heading(content, below)
                    .is_some_and(|name| !self.has_heading || name.contains('('))
            {
                return Some(ItemKind::SassFunction);
            }
        }
        // A row of an ELF's tables may have a size such as `c0`, which is also a register.
        if current.language() == Language::Elf && !line.contains(';') {
            return None;
        }
        let parts = Parts::of(line);
        let shape = parts.shape(line)?;
        self.has_instruction = true;
        let is_restart = match parts.address {
            Some((_, address)) => self.loaded(address.function, address.printed),
            None => self.listed(&line[parts.body]),
        };
        let needed = match current {
            ItemKind::SassHeader | ItemKind::Text if !shape.is_lower_case => Likeness::Likely,
            _ => Likeness::Certain,
        };
        let starts_function = if is_in_function { is_restart } else { shape.likeness >= needed };
        starts_function.then_some(ItemKind::SassFunction)
    }

    /// Returns whether the addresses start again, as they do when headings were filtered out.
    fn listed(&mut self, code: &str) -> bool {
        let is_first = code.starts_with("/*0000*/");
        let is_restart = is_first && self.is_past_start;
        self.is_past_start |= !is_first && code.starts_with("/*0") && !code.starts_with("/*0x");
        is_restart
    }

    /// Returns whether the line belongs to another function, or to another excerpt of this one.
    fn loaded(&mut self, function: Option<&str>, address: u64) -> bool {
        let last = self.last_address.replace((function.map(Box::from), address));
        last.is_some_and(|(name, last)| name.as_deref() != function || address < last)
    }
}
