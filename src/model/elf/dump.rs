//! Reads the sections of `cuobjdump -elf`.

use ptxls_syntax::elf::{self, Attribute, Section, SymbolKind};
use rustc_hash::FxHashMap;

use super::builder::{ElfBuilder, holds_data};
use super::contents::{AddressPart, Parameter, Relocation, Symbol};
use super::info::known_stack_size;
use crate::model::launch_settings::Shape;

impl ElfBuilder {
    pub fn read_dump(&mut self, text: &str) {
        // Code and debug sections are most of a dump, and only their first lines matter.
        let heading_end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(1).unwrap_or(text.len());
        let heading = elf::parse(&text[..heading_end]);
        let heading = Section::new(&heading);
        let Some(name) = heading.name().map(|name| name.text) else {
            for row in Section::new(&elf::parse(text)).section_rows() {
                self.section(row.name.text).size = Some(row.size);
            }
            return;
        };
        let patched = name.strip_prefix(".rela").or_else(|| name.strip_prefix(".rel"));
        if name == ".symtab" {
            self.read_symbols(Section::new(&elf::parse(text)));
        } else if let Some(function) = name.strip_prefix(".text.") {
            self.read_code_heading(function, heading);
        } else if let Some(owner) = name.strip_prefix(".nv.info") {
            for attribute in Section::new(&elf::parse(text)).attributes() {
                self.read_attribute(owner.trim_start_matches('.'), &attribute);
            }
        } else if let Some(patched) = patched.filter(|patched| !patched.contains("debug")) {
            self.read_relocations(patched, Section::new(&elf::parse(text)));
        } else if holds_data(name) {
            let section = self.section(name);
            section.bytes = Section::new(&elf::parse(text)).bytes();
            section.size = section.size.or(Some(section.bytes.len() as u64));
        } else if patched.is_none() {
            self.section(name);
        }
    }

    fn read_symbols(&mut self, table: Section) {
        // Tesla's dumps have no table of sections, but every dump has a symbol for each.
        let sections = table
            .symbol_rows()
            .filter(|row| row.kind == SymbolKind::Section && row.section_index != 0);
        let section_names: FxHashMap<u64, &str> =
            sections.map(|row| (row.section_index, row.name.text)).collect();
        for row in
            table.symbol_rows().filter(|row| row.kind != SymbolKind::Section && row.index != 0)
        {
            if row.is_kernel && row.kind == SymbolKind::Function {
                self.function(row.name.text).is_kernel = true;
            }
            self.symbol_names.insert(row.index, row.name.text.into());
            let section = section_names.get(&row.section_index).copied().unwrap_or("").into();
            self.elf.symbols.push(Symbol {
                name: row.name.text.into(),
                kind: row.kind,
                section,
                offset: row.value,
                size: row.size,
            });
        }
    }

    fn read_code_heading(&mut self, name: &str, heading: Section) {
        let setting = |key| heading.setting(key).and_then(elf::number);
        let function = self.function(name);
        // From sm_90 on this count is 0, and only an attribute has the true one.
        function.registers = function.registers.or(setting("reg"));
        function.barriers = function.barriers.or(setting("bar"));
        (function.shared_size, function.local_size) = (setting("smem"), setting("lmem"));
    }

    fn read_relocations(&mut self, patched: &str, table: Section) {
        let relocations = table.relocation_rows().map(|row| Relocation {
            offset: row.offset,
            symbol: row.symbol.text.into(),
            addend: row.addend,
            part: AddressPart::from_name(row.kind),
        });
        self.section(patched).relocations.extend(relocations);
    }

    fn read_attribute(&mut self, owner: &str, attribute: &Attribute) -> Option<()> {
        let first_after = |key| attribute.numbers_after(key).next();
        // The module's own section names the function: `function: NAME(0x21) frame size: 0x0`.
        let named = || Some(attribute.words.get(1)?.rsplit_once('(')?.0);
        let numbers = || attribute.words.iter().filter_map(|word| elf::number(word));
        let shape = || Shape::new(&numbers().collect::<Vec<_>>()).ok();
        match attribute.name.text.strip_prefix("EIATTR_")? {
            "REGCOUNT" => self.function(named()?).registers = first_after("count"),
            "FRAME_SIZE" => self.function(named()?).frame_size = first_after("size"),
            "MIN_STACK_SIZE" => {
                self.function(named()?).stack_size = known_stack_size(first_after("size")?)
            }
            "REQNTID" => self.function(owner).required_block = shape(),
            "MAX_THREADS" => self.function(owner).largest_block = shape(),
            "CTA_PER_CLUSTER" => self.function(owner).required_cluster = shape(),
            "NUM_BARRIERS" => self.function(owner).barriers = numbers().next(),
            "PARAM_CBANK" => {
                let packed = elf::number(attribute.words.get(1)?)?;
                self.function(owner).parameter_area = Some((packed & 0xffff, packed >> 16));
            }
            "KPARAM_INFO" | "KPARAM_INFO_V2" => {
                let parameter = Parameter {
                    ordinal: first_after("Ordinal")?,
                    offset: first_after("Offset")?,
                    size: first_after("Size")?,
                };
                self.function(owner).parameters.push(parameter);
            }
            "IMAGE_SLOT" => {
                let [symbol, slot] = attribute.words[..] else { return None };
                let name = self.symbol_names.get(&elf::number(symbol)?)?.clone();
                self.function(owner).textures.push((elf::number(slot)?, name));
            }
            "ANNOTATIONS" => {
                let spills = attribute.words.windows(3).filter(|words| words[0] == "SpillRefill");
                self.function(owner)
                    .spills
                    .extend(spills.filter_map(|words| elf::number(words[2])));
            }
            "INDIRECT_BRANCH_TARGETS" => {
                for branch in attribute.words.split(|&word| word == "Branch").skip(1) {
                    let targets = branch
                        .iter()
                        .skip_while(|&&word| word != "Targets")
                        .filter_map(|word| elf::number(word));
                    self.function(owner)
                        .indirect_branches
                        .push((elf::number(branch.first()?)?, targets.collect()));
                }
            }
            _ => {}
        }
        Some(())
    }
}
