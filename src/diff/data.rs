//! The initial data that an instruction can reach, through a constant bank or a symbol.

use ptxls_syntax::sass::OperandKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fixed_index::FixedIndexes;
use super::shape::{digest, own_symbol};
use crate::isa::InstructionKind;
use crate::model::elf::{Elf, Relocation, Section};
use crate::model::sass::Listing;

const BANK_BYTES: i64 = 1 << 16;

/// Each digest is `None` where the input does not tell.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// A digest of the addresses that the linker puts into the instruction.
    pub links: Option<u64>,
    /// A digest of the data, and of all that addresses in it lead to.
    pub contents: Option<u64>,
    /// Where that lies in its bank, if the place is certain.
    pub offset: Option<i64>,
    /// Whether that is a whole bank, because the index into it is unknown.
    pub is_whole_bank: bool,
}

pub struct Data<'a> {
    listing: &'a Listing,
    text: &'a str,
    elf: &'a Elf,
    code: Option<&'a Section>,
    indexes: FixedIndexes<'a>,
    whole_banks: FxHashMap<u8, u64>,
    /// For each symbol, the digest of its own data, and the symbols that this names.
    variables: FxHashMap<&'a str, (u64, Vec<&'a str>)>,
    /// For each list of symbols, the digest of all that they lead to.
    closures: FxHashMap<Vec<&'a str>, u64>,
}

impl<'a> Data<'a> {
    /// `text` is the listing's.
    pub fn new(
        listing: &'a Listing,
        text: &'a str,
        elf: &'a Elf,
        indexes: FixedIndexes<'a>,
    ) -> Data<'a> {
        Data {
            listing,
            text,
            elf,
            code: listing.name.as_ref().and_then(|name| elf.code(name)),
            indexes,
            whole_banks: FxHashMap::default(),
            variables: FxHashMap::default(),
            closures: FxHashMap::default(),
        }
    }

    pub fn reach(&mut self, index: usize) -> Reach {
        let (listing, listed) = (self.listing, &self.listing.instructions[index]);
        let patches = self.code.map_or(&[][..], |code| code.relocations_in(listed.address, 1));
        // A symbol of its own is a return address, which the instruction's place decides.
        let is_foreign = |it: &&Relocation| {
            listing.name.as_ref() != Some(&it.symbol) && !matches!(&*it.symbol, "" | "(null)")
        };
        let patches: Vec<&Relocation> = patches.iter().filter(is_foreign).collect();
        let links = self.code.map(|_| self.links(patches.iter().copied(), listed.address));
        if !patches.is_empty() {
            let contents = self.closure(patches.iter().map(|it| &*it.symbol).collect());
            return Reach { links, contents: Some(contents), ..Reach::default() };
        }
        // nvdisasm prints no relocations for code, but the symbols in their place.
        let (text, elf) = (self.text, self.elf);
        let mut printed: Vec<&str> =
            listed.syntax.operands.iter().flat_map(|it| symbols_in(&text[it.range])).collect();
        let links = links.filter(|_| printed.is_empty());
        printed.retain(|name| elf.symbols_named(name).any(|it| it.section.starts_with(".nv.")));
        match printed.is_empty() {
            true => Reach { links, ..self.in_bank(index).unwrap_or_default() },
            false => Reach { links, contents: Some(self.closure(printed)), ..Reach::default() },
        }
    }

    fn in_bank(&mut self, index: usize) -> Option<Reach> {
        let (listing, listed) = (self.listing, &self.listing.instructions[index]);
        // The driver fills bank 0.
        let is_filled =
            |kind: &OperandKind| matches!(kind, OperandKind::Constant { bank: 1.., .. });
        let position = listed.syntax.operands.iter().position(|it| is_filled(&it.kind))?;
        let (bank, _) = listed.syntax.operands[position].constant()?;
        let section = self.elf.bank(bank.into(), listing.name.as_deref()?)?;
        let brackets = listing.brackets(index, position)?;
        let offset = match brackets.registers {
            [None, None] => Some(brackets.offset),
            [Some(base), None] if brackets.scale == 1 => (self.indexes.value(base, index))
                .map(|value| i64::from(value).saturating_add(brackets.offset))
                .filter(|offset| (0..BANK_BYTES).contains(offset)),
            _ => None,
        };
        let Some(offset) = offset else {
            let known = self.whole_banks.get(&bank).copied();
            let whole = known.unwrap_or_else(|| self.span(section, 0, u64::MAX));
            self.whole_banks.insert(bank, whole);
            return Some(Reach { contents: Some(whole), is_whole_bank: true, ..Reach::default() });
        };
        let is_double = listed.opcode.is_some_and(|it| it.row().kind == InstructionKind::Double);
        let words = match listed.syntax.modifiers().find(|it| it.ends_with("64") || *it == "128") {
            Some("128") => 4,
            wide => 1 + u64::from(wide.is_some() || is_double),
        };
        let contents = self.span(section, offset as u64, 4 * words);
        Some(Reach { contents: Some(contents), offset: Some(offset), ..Reach::default() })
    }

    /// A digest of a part of a section, and of all that it leads to.
    fn span(&mut self, section: &'a Section, start: u64, size: u64) -> u64 {
        let (own, named) = self.own_data(section, start, size);
        digest((own, self.closure(named)))
    }

    /// A digest of a part of a section alone, and the symbols whose addresses it holds.
    fn own_data(&self, section: &'a Section, start: u64, size: u64) -> (u64, Vec<&'a str>) {
        let patches =
            section.relocations_in(start, size).iter().filter(|it| !it.symbol.starts_with(".L"));
        let own = digest((section.initial_bytes(start, size), self.links(patches.clone(), start)));
        (own, patches.map(|it| &*it.symbol).collect())
    }

    fn links(&self, patches: impl Iterator<Item = &'a Relocation>, start: u64) -> u64 {
        let link = |it: &Relocation| {
            // The compiler numbers a file's strings, so only their contents tell them apart.
            let is_numbered = it.symbol.starts_with("$str") || it.symbol.starts_with("__unnamed_");
            let name = (!is_numbered).then(|| own_symbol(self.listing, &it.symbol));
            digest((it.offset - start, it.part, name, it.addend))
        };
        patches.map(link).fold(0, u64::wrapping_add)
    }

    /// A digest of these symbols' data, and of the data whose addresses that holds, to any depth.
    fn closure(&mut self, roots: Vec<&'a str>) -> u64 {
        if let Some(&known) = self.closures.get(&roots) {
            return known;
        }
        let (mut pending, mut seen, mut all) = (roots.clone(), FxHashSet::default(), 0);
        while let Some(name) = pending.pop() {
            if !self.variables.contains_key(name) {
                let variable = self.variable(name);
                self.variables.insert(name, variable);
            }
            let (own, named) = &self.variables[name];
            all = digest((all, own));
            if seen.insert(name) {
                pending.extend(named);
            }
        }
        self.closures.insert(roots, all);
        all
    }

    /// A linked file may have several local symbols of one name, and then all of them count.
    fn variable(&self, name: &str) -> (u64, Vec<&'a str>) {
        let elf = self.elf;
        let symbols = elf.symbols_named(name).filter_map(|symbol| {
            let size = if symbol.size == 0 { u64::MAX } else { symbol.size };
            Some((elf.section(&symbol.section)?, symbol.offset, size))
        });
        let places = symbols.chain(elf.section(name).map(|whole| (whole, 0, u64::MAX)));
        let (mut all, mut named) = (0, Vec::new());
        for (section, start, size) in places.filter(|it| !it.0.name.starts_with(".text")) {
            let (own, others) = self.own_data(section, start, size);
            // A variable that starts as zeros may lie in any section, or in none.
            if !(others.is_empty() && section.initial_bytes(start, size).is_empty()) {
                all = digest((all, own));
                named.extend(others);
            }
        }
        (all, named)
    }
}

/// The symbols in an operand such as `32@lo(table)`, each of which follows a parenthesis.
fn symbols_in(operand: &str) -> impl Iterator<Item = &str> {
    let names = operand.split('(').skip(1);
    names.filter_map(|it| it.split([' ', ')', '+', '-', '@']).next()).filter(|it| !it.is_empty())
}
