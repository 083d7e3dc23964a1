//! Collects what the readers of dumps, listings and cubins find into one [`Elf`].

use ptxls_syntax::elf::SymbolKind;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::contents::{Elf, FunctionInfo, Section};

/// Whether anything reads a section's bytes.
pub(super) fn holds_data(section: &str) -> bool {
    section.starts_with(".nv.constant") || section == ".nv.global.init"
}

#[derive(Default)]
pub struct ElfBuilder {
    pub(super) elf: Elf,
    /// By their index in a dump's symbol table.
    pub(super) symbol_names: FxHashMap<u64, SmolStr>,
}

impl ElfBuilder {
    pub(super) fn section(&mut self, name: &str) -> &mut Section {
        let sections = &mut self.elf.sections;
        let index = *self.elf.section_indexes.entry(name.into()).or_insert_with(|| {
            sections.push(Section { name: name.into(), ..Section::default() });
            sections.len() - 1
        });
        &mut sections[index]
    }

    pub(super) fn function(&mut self, name: &str) -> &mut FunctionInfo {
        self.elf.functions.entry(name.into()).or_default()
    }

    pub fn finish(mut self) -> Elf {
        let symbols = std::mem::take(&mut self.elf.symbols);
        for (index, symbol) in
            symbols.iter().enumerate().filter(|(_, symbol)| !symbol.section.is_empty())
        {
            self.section(&symbol.section).symbols.push(index);
            self.elf.symbol_indexes.entry(symbol.name.clone()).or_default().push(index);
            if let Some(owner) = symbol.section.strip_prefix(".text.")
                && symbol.kind == SymbolKind::Function
                && symbol.name != owner
            {
                self.function(owner).callees.push((symbol.offset, symbol.name.clone()));
            }
        }
        for section in &mut self.elf.sections {
            section.symbols.sort_by_key(|&index| symbols[index].offset);
            section.relocations.sort_by_key(|relocation| relocation.offset);
            if let Some(owner) = section.name.strip_prefix(".nv.shared.")
                && let Some(function) = self.elf.functions.get_mut(owner)
            {
                function.shared_size = section.size.or(function.shared_size);
            }
        }
        for function in self.elf.functions.values_mut() {
            function.parameters.sort();
            function.callees.sort();
            function.spills.sort();
        }
        Elf { symbols, ..self.elf }
    }
}
