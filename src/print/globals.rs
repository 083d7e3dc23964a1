//! The variables and outside functions that a module of plain PTX or CUDA C++ declares.

use std::collections::BTreeSet;

use ptxls_syntax::elf::SymbolKind;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::modern::{Data, global_variables};
use super::needs::{Literals, Requirement};
use super::statement::identifier;
use crate::isa::{Generation, Space};
use crate::model::elf::{Elf, Symbol};

/// The driver's part of bank 0 is no larger on any target.
const DRIVER_BYTES: u64 = 1024;

pub(super) struct Variable<'a> {
    pub name: SmolStr,
    pub space: Space,
    pub alignment: u64,
    pub contents: Contents<'a>,
}

pub(super) enum Contents<'a> {
    Known(Data<'a>),
    /// It has this many bytes, and nothing in them at the start.
    Blank(u64),
    /// Another module defines it, or the launch gives its size.
    Outside,
}

pub(super) struct Globals<'a> {
    /// The functions that are named before they are defined, or are not defined here, with whether they are.
    pub functions: Vec<(SmolStr, bool)>,
    /// Each comes after those that its contents name, where that can be.
    pub variables: Vec<Variable<'a>>,
    /// The offsets of the callees and labels inside listings, which serve as their addresses.
    code_addresses: FxHashMap<SmolStr, u64>,
}

impl<'a> Globals<'a> {
    /// `is_part` says that only some of the image's functions are translated, and so only their variables are wanted.
    pub fn new(
        elf: &'a Elf,
        generation: Generation,
        requirements: &[Requirement],
        literals: Vec<Literals>,
        is_part: bool,
    ) -> Globals<'a> {
        let callees = elf
            .symbols
            .iter()
            .filter(|it| it.kind == SymbolKind::Function && it.name.starts_with('$'));
        let code_addresses = callees.map(|it| (it.name.clone(), it.offset)).collect();
        let mut globals = Globals { functions: Vec::new(), variables: Vec::new(), code_addresses };
        let known = |name, space, alignment, data| Variable {
            name,
            space,
            alignment,
            contents: Contents::Known(data),
        };
        globals.variables.extend(
            global_variables(elf)
                .into_iter()
                .map(|(name, data)| known(name, Space::Global, 16, data)),
        );
        globals.variables.sort_by_key(
            |it| matches!(it.contents, Contents::Known(data) if !data.relocations().is_empty()),
        );

        // An indexed load may run from one into the next, so they must lie as they did.
        let (mut end, user_bank) = (0u64, elf.bank(generation.user_bank().into(), ""));
        for (section, symbol) in user_bank
            .into_iter()
            .flat_map(|section| elf.symbols_in(section).map(move |it| (section, it)))
        {
            let largest = 1 << symbol.offset.trailing_zeros().min(12);
            let alignment = if end.next_multiple_of(largest.min(16)) == symbol.offset {
                largest.min(16)
            } else {
                largest
            };
            let data = Data { section, start: symbol.offset, size: symbol.size.max(1) };
            end = data.start.saturating_add(data.size).min(u32::MAX.into());
            globals.variables.push(known(identifier(&symbol.name), Space::Const, alignment, data));
        }
        let has_symbols = end > 0;
        for requirement in requirements {
            if let &Requirement::Bank(bank, ref name) = requirement
                && bank != generation.literal_bank()
                && !(bank == generation.user_bank() && has_symbols)
            {
                let unknown =
                    if bank == 0 { Contents::Blank(DRIVER_BYTES) } else { Contents::Outside };
                let contents = elf
                    .bank(bank.into(), "")
                    .filter(|_| bank != 0)
                    .map_or(unknown, |it| Contents::Known(it.into()));
                globals.variables.push(Variable {
                    name: name.clone(),
                    space: Space::Const,
                    alignment: 16,
                    contents,
                });
            }
        }
        for Literals { function, name, labels } in literals {
            let section = elf.bank(generation.literal_bank().into(), &function);
            let contents =
                section.map_or(Contents::Outside, |section| Contents::Known(section.into()));
            globals.variables.push(Variable { name, space: Space::Const, alignment: 16, contents });
            globals.code_addresses.extend(labels);
        }
        if is_part {
            globals.drop_unused(requirements);
        }
        globals.add_outsiders(elf, requirements);
        globals
    }

    pub fn code_address(&self, symbol: &str) -> Option<u64> {
        self.code_addresses.get(symbol).copied()
    }

    /// Constants all stay, since they must lie as they did.
    fn drop_unused(&mut self, requirements: &[Requirement]) {
        let named = requirements.iter().filter_map(|requirement| match requirement {
            Requirement::Variable(name) => Some(name.clone()),
            _ => None,
        });
        let constants = self.variables.iter().filter(|it| it.space != Space::Global);
        let mut pending: Vec<SmolStr> = named.chain(constants.map(|it| it.name.clone())).collect();
        let mut unused: FxHashMap<SmolStr, usize> =
            self.variables.iter().enumerate().map(|(at, it)| (it.name.clone(), at)).collect();
        while let Some(name) = pending.pop() {
            if let Some(at) = unused.remove(&name)
                && let Contents::Known(data) = self.variables[at].contents
            {
                pending.extend(data.relocations().iter().map(|it| identifier(&it.symbol)));
            }
        }
        self.variables.retain(|variable| !unused.contains_key(&variable.name));
    }

    /// Adds what code or data names, and no variable here is.
    fn add_outsiders(&mut self, elf: &'a Elf, requirements: &[Requirement]) {
        let mut named: BTreeSet<(SmolStr, bool)> = BTreeSet::new();
        let mut defined = FxHashMap::default();
        for requirement in requirements {
            match requirement {
                Requirement::Function(name) => _ = named.insert((name.clone(), true)),
                Requirement::Variable(name) => _ = named.insert((name.clone(), false)),
                Requirement::Defined { name, is_kernel } => _ = defined.insert(name, *is_kernel),
                Requirement::Bank(..) | Requirement::Texture(_) => {}
            }
        }
        for variable in &self.variables {
            let Contents::Known(data) = variable.contents else { continue };
            let symbols =
                data.relocations().iter().filter(|it| self.code_address(&it.symbol).is_none());
            named.extend(symbols.map(|it| (identifier(&it.symbol), false)));
        }
        let symbols: FxHashMap<SmolStr, &Symbol> =
            elf.symbols.iter().map(|it| (identifier(&it.name), it)).collect();
        let mut declared: BTreeSet<SmolStr> =
            self.variables.iter().map(|it| it.name.clone()).collect();
        let mut outsiders = Vec::new();
        for (name, is_called) in named.into_iter().rev().filter(|it| declared.insert(it.0.clone()))
        {
            let (space, contents) = match (symbols.get(&name), defined.get(&name)) {
                (_, Some(true)) => continue,
                (symbol, own)
                    if is_called
                        || own.is_some()
                        || symbol.is_some_and(|it| it.kind == SymbolKind::Function) =>
                {
                    self.functions.push((name, own.is_some()));
                    continue;
                }
                // Until code is linked, its shared variables have no addresses.
                (Some(symbol), _) if symbol.section.contains(".shared") => (
                    Space::Shared,
                    if symbol.size > 0 { Contents::Blank(symbol.size) } else { Contents::Outside },
                ),
                _ => (Space::Global, Contents::Outside),
            };
            outsiders.push(Variable { name, space, alignment: 16, contents });
        }
        self.functions.reverse();
        self.variables.splice(0..0, outsiders.into_iter().rev());
    }
}
