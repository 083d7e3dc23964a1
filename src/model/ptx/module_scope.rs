//! A module's header and names, gathered from the summaries of its items.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::summary::SummaryEntry;
use super::{Linkage, Meaning, Summary, split_numbered};
use crate::isa::ptx::{Platform, lowest_version_for};
use crate::isa::{Target, Version};

/// Where a statement stands in its module. PTX wants a name declared before it is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The item's position among the module's summaries.
    pub item: u32,
    pub statement: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleScope {
    pub platform: Platform,
    pub is_ptxplus: bool,
    /// Whether a compiler wrote the module. Such code gets no hints.
    pub is_generated: bool,
    pub address_bits: Option<u64>,
    /// The words of `.target` that are not architectures, such as `debug`.
    pub target_options: Vec<SmolStr>,
    pub sections: Vec<SmolStr>,
    /// Where the first statements stand, which must be the header.
    pub opening: Vec<Place>,
    /// The first of each header directive.
    pub version_place: Option<Place>,
    pub target_place: Option<Place>,
    pub last_target_place: Option<Place>,
    pub files: FxHashMap<u64, Place>,
    symbols: FxHashMap<SmolStr, ModuleSymbol>,
    /// Keyed by the `%r` of `%r<N>`.
    numbered: FxHashMap<SmolStr, ModuleSymbol>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleSymbol {
    /// From the first declaration.
    pub meaning: Meaning,
    pub declaration: Place,
    /// The first body, alias or variable that is not `.extern`.
    pub definition: Option<Place>,
}

impl ModuleScope {
    pub fn new<'a>(summaries: impl IntoIterator<Item = &'a Summary>) -> ModuleScope {
        const HEADER_STATEMENTS: usize = 8;
        let mut scope = ModuleScope::default();
        for (summary, item) in summaries.into_iter().zip(0..) {
            scope.is_generated |= summary.has_banner && scope.opening.is_empty();
            let first = u32::from(summary.has_preamble);
            let places =
                (first..summary.statement_count).map(|statement| Place { item, statement });
            scope.opening.extend(places.take(HEADER_STATEMENTS - scope.opening.len()));
            for (statement, entry) in &summary.entries {
                scope.add(entry, Place { item, statement: *statement });
            }
        }
        // Without a banner, line information or mangled names give a compiler away.
        scope.is_generated |=
            !scope.files.is_empty() || scope.symbols.keys().any(|name| name.starts_with("_Z"));
        scope
    }

    fn add(&mut self, entry: &SummaryEntry, place: Place) {
        match entry {
            SummaryEntry::Version { version, is_ptxplus } if self.version_place.is_none() => {
                self.version_place = Some(place);
                self.platform.version =
                    version.filter(|own| Version::all().any(|known| known == *own));
                self.is_ptxplus = *is_ptxplus;
            }
            SummaryEntry::Version { .. } => {}
            SummaryEntry::Target(words) => {
                self.target_place.get_or_insert(place);
                self.last_target_place = Some(place);
                for word in words {
                    match word.parse::<Target>() {
                        Ok(target) if lowest_version_for(target).is_some() => {
                            self.platform.target = Some(target)
                        }
                        Ok(_) => {}
                        Err(_) => self.target_options.push(word.clone()),
                    }
                }
            }
            SummaryEntry::AddressSize(bits) => {
                self.address_bits = self.address_bits.or(Some(*bits))
            }
            SummaryEntry::File(number) => _ = self.files.entry(*number).or_insert(place),
            SummaryEntry::Section(name)
                if !self.sections.contains(name) && self.sections.len() < 64 =>
            {
                self.sections.push(name.clone());
            }
            SummaryEntry::Section(_) => {}
            SummaryEntry::Alias { name } => {
                if let Some(symbol) = self.symbols.get_mut(name) {
                    symbol.definition.get_or_insert(place);
                }
            }
            SummaryEntry::Name(name, meaning) => self.declare(name, meaning, place),
        }
    }

    fn declare(&mut self, name: &SmolStr, meaning: &Meaning, place: Place) {
        let (is_definition, is_numbered) = match meaning {
            Meaning::Variable(variable) => {
                (variable.linkage != Linkage::Extern, variable.count.is_some())
            }
            Meaning::Function(function) => (function.has_body, false),
            Meaning::ConstantPointer { .. } => (true, false),
        };
        let symbols = if is_numbered { &mut self.numbered } else { &mut self.symbols };
        let first =
            || ModuleSymbol { meaning: meaning.clone(), declaration: place, definition: None };
        let symbol = symbols.entry(name.clone()).or_insert_with(first);
        if is_definition {
            symbol.definition.get_or_insert(place);
        }
    }

    /// Finds `name`, also as a member of a numbered variable.
    pub fn symbol(&self, name: &str) -> Option<&ModuleSymbol> {
        self.symbols.get(name).or_else(|| {
            let (prefix, number) = split_numbered(name)?;
            self.numbered.get(prefix).filter(|symbol| {
                matches!(&symbol.meaning, Meaning::Variable(variable) if Some(number) < variable.count)
            })
        })
    }

    /// Finds `%r<N>` by its `%r`.
    pub fn numbered(&self, prefix: &str) -> Option<&ModuleSymbol> {
        self.numbered.get(prefix)
    }

    /// In no particular order.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, &ModuleSymbol)> {
        self.symbols.iter().map(|(name, symbol)| (name.as_str(), symbol))
    }

    /// Each `%r<N>`, by its `%r`.
    pub fn numbered_symbols(&self) -> impl Iterator<Item = (&str, &ModuleSymbol)> {
        self.numbered.iter().map(|(name, symbol)| (name.as_str(), symbol))
    }

    pub fn has_target_option(&self, option: &str) -> bool {
        self.target_options.iter().any(|own| own == option)
    }

    /// Whether the module's version is known to be below this.
    pub fn is_below(&self, major: u8, minor: u8) -> bool {
        self.platform.version.is_some_and(|version| version < Version(major, minor))
    }

    /// Whether the module's version is known to be at least this.
    pub fn is_at_least(&self, major: u8, minor: u8) -> bool {
        self.platform.version.is_some_and(|version| version >= Version(major, minor))
    }
}
