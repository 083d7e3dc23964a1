//! The names that are visible at each point of a function, while it is being resolved.

use std::collections::hash_map::Entry;

use ptxls_syntax::{TextRange, Token};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{
    Body, Clue, Meaning, ModuleScope, NameFault, Origin, Place, Register, RegisterId, Symbol,
    SymbolId, SymbolKind, split_numbered,
};
use crate::isa::ptx::{Space, SpecialRegister};

#[derive(Clone, Copy)]
pub(super) enum Binding {
    Register(RegisterId),
    Symbol(SymbolId),
    Special(&'static SpecialRegister),
}

#[derive(Default)]
struct Scope<'t> {
    range: TextRange,
    /// A register is a `Symbol` until its first use. A member of `%r<N>` appears at its first use.
    names: FxHashMap<&'t str, Binding>,
    /// Each `%r<N>` by its prefix, with N and where N stands.
    numbered: FxHashMap<&'t str, (SymbolId, u64, TextRange)>,
    /// For each prefix, the lowest number in a name that was declared alone.
    lowest_numbers: FxHashMap<&'t str, (u64, Token<'t>)>,
}

pub(super) struct Scopes<'t> {
    module: &'t ModuleScope,
    place: Place,
    /// The first holds the module's names and the special registers, as they are used.
    stack: Vec<Scope<'t>>,
    undeclared: FxHashSet<&'t str>,
    /// For each `%r<N>` that is too short, its fault.
    overruns: FxHashMap<SymbolId, usize>,
}

impl<'t> Scopes<'t> {
    pub fn new(module: &'t ModuleScope, place: Place) -> Scopes<'t> {
        let (undeclared, overruns) = Default::default();
        Scopes { module, place, stack: vec![Scope::default()], undeclared, overruns }
    }

    pub fn enter(&mut self, range: TextRange) {
        self.stack.push(Scope { range, ..Scope::default() });
    }

    pub fn leave(&mut self) {
        self.stack.pop();
    }

    /// `count` is the N of `name<N>`, and where it stands.
    pub fn declare(
        &mut self,
        body: &mut Body,
        name: Token<'t>,
        count: Option<(u64, TextRange)>,
        kind: SymbolKind,
        origin: Origin,
    ) -> SymbolId {
        let depth = self.stack.len() - 1;
        let scope = &mut self.stack[depth];
        let id = SymbolId(body.symbols.len() as u32);
        let is_function = matches!(kind, SymbolKind::Function(_));
        let range = Some(name.range());
        body.symbols.push(Symbol {
            name: name.text.into(),
            kind,
            origin,
            range,
            scope: scope.range,
            is_used: false,
        });
        let earlier = match count {
            Some((count, range)) => scope.declare_numbered(body, name, (id, count, range)),
            None => scope.declare_single(body, name, id),
        };
        // `_` names a parameter that is not used, and a function may be declared again.
        if let Some(other) = earlier.filter(|_| name.text != "_" && !is_function) {
            // Labels are declared ahead of what stands before them.
            let (earlier, range) = if other.start() < name.start {
                (other, name.range())
            } else {
                (name.range(), other)
            };
            body.name_faults.push(NameFault::Duplicate { name: name.text.into(), range, earlier });
        }
        id
    }

    /// What the innermost scope itself has under this name.
    pub fn declared_here(&self, name: &str) -> Option<SymbolId> {
        match self.stack.last()?.names.get(name)? {
            Binding::Symbol(symbol) => Some(*symbol),
            _ => None,
        }
    }

    /// Resolves a use, and records a fault if that fails.
    pub fn resolve(&mut self, body: &mut Body, name: Token<'t>) -> Option<Binding> {
        let binding = self.find(body, name.text);
        if binding.is_none() {
            self.report_undeclared(body, name);
        }
        binding
    }

    pub fn find(&mut self, body: &mut Body, name: &'t str) -> Option<Binding> {
        for scope in self.stack.iter_mut().rev() {
            match scope.names.get_mut(name) {
                Some(binding) => {
                    if let Binding::Symbol(symbol) = *binding {
                        *binding = bind(body, symbol, None);
                    }
                    return Some(*binding);
                }
                None if scope.numbered.is_empty() => {}
                None => {
                    if let Some(binding) = scope.bind_member(body, name) {
                        return Some(binding);
                    }
                }
            }
        }
        let binding = self
            .find_in_module(body, name)
            .or_else(|| SpecialRegister::named(name).map(Binding::Special))?;
        self.stack[0].names.insert(name, binding);
        Some(binding)
    }

    fn find_in_module(&self, body: &mut Body, name: &str) -> Option<Binding> {
        let symbol = self.module.symbol(name)?;
        if symbol.declaration > self.place && !self.module.is_ptxplus {
            return None;
        }
        let id = SymbolId(body.symbols.len() as u32);
        let (kind, scope) = (SymbolKind::from(symbol.meaning.clone()), TextRange::default());
        body.symbols.push(Symbol {
            name: name.into(),
            kind,
            origin: Origin::Module,
            range: None,
            scope,
            is_used: true,
        });
        Some(bind(body, id, None))
    }

    fn report_undeclared(&mut self, body: &mut Body, name: Token<'t>) {
        /// Searching for a similar name is slow, and past this many nobody reads the answers.
        const MOST_SUGGESTIONS: usize = 20;
        if !self.undeclared.insert(name.text) {
            return;
        }
        let numbered = split_numbered(name.text).and_then(|(prefix, number)| {
            let declared = self.stack.iter().rev().find_map(|scope| scope.numbered.get(prefix))?;
            Some((declared.0, declared.2, number.saturating_add(1)))
        });
        let clue = if let Some((symbol, count_range, needed)) = numbered {
            let fault = *self.overruns.entry(symbol).or_insert(body.name_faults.len());
            if let Some(NameFault::Undeclared {
                clue: Clue::PastCount { needed: most, .. }, ..
            }) = body.name_faults.get_mut(fault)
            {
                *most = needed.max(*most);
                return;
            }
            Clue::PastCount { symbol, count_range, needed }
        } else if self.module.symbol(name.text).is_some() {
            Clue::DeclaredLater
        } else if self.undeclared.len() <= MOST_SUGGESTIONS {
            self.similar_name(name.text).map_or(Clue::None, Clue::Misspelt)
        } else {
            Clue::None
        };
        body.name_faults.push(NameFault::Undeclared {
            name: name.text.into(),
            range: name.range(),
            clue,
        });
    }

    fn similar_name(&self, name: &str) -> Option<SmolStr> {
        const MOST_MODULE_NAMES: usize = 2000;
        let number = split_numbered(name).map(|(_, number)| number);
        let members = self.stack.iter().flat_map(|scope| &scope.numbered).filter_map(
            |(prefix, (_, count, _))| {
                number.filter(|number| number < count).map(|number| format!("{prefix}{number}"))
            },
        );
        let members: Vec<_> = members.collect();
        // `%x7` is no likelier to mean `%x1` than any other register.
        let is_sibling = |other: &&str| {
            number.is_some()
                && split_numbered(other).map(|own| own.0) == split_numbered(name).map(|own| own.0)
        };
        let local = self.stack.iter().flat_map(|scope| scope.names.keys().copied());
        let module = self.module.symbols().map(|(name, _)| name).take(MOST_MODULE_NAMES);
        let special = SpecialRegister::all().iter().map(|register| register.name.as_str());
        let all = local.chain(members.iter().map(String::as_str)).chain(module).chain(special);
        closest(name, all.filter(|other| name.len() > 5 || !is_sibling(other))).map(SmolStr::from)
    }
}

impl<'t> Scope<'t> {
    /// Each of these returns the declaration that the new one clashes with.
    fn declare_single(&mut self, body: &Body, name: Token<'t>, id: SymbolId) -> Option<TextRange> {
        let mut earlier = None;
        if let Some((prefix, number)) = split_numbered(name.text) {
            let lowest = self.lowest_numbers.entry(prefix).or_insert((number, name));
            if number < lowest.0 {
                *lowest = (number, name);
            }
            earlier = self
                .numbered
                .get(prefix)
                .filter(|numbered| number < numbered.1)
                .map(|numbered| numbered.0);
        }
        match self.names.entry(name.text) {
            Entry::Vacant(entry) => _ = entry.insert(Binding::Symbol(id)),
            Entry::Occupied(entry) => match *entry.get() {
                Binding::Symbol(symbol) => earlier = Some(symbol),
                Binding::Register(register) => earlier = Some(body[register].symbol),
                Binding::Special(_) => {}
            },
        }
        body[earlier?].range
    }

    fn declare_numbered(
        &mut self,
        body: &Body,
        name: Token<'t>,
        numbered: (SymbolId, u64, TextRange),
    ) -> Option<TextRange> {
        if let Some(earlier) = self.numbered.insert(name.text, numbered) {
            return body[earlier.0].range;
        }
        self.lowest_numbers
            .get(name.text)
            .filter(|lowest| lowest.0 < numbered.1)
            .map(|lowest| lowest.1.range())
    }

    fn bind_member(&mut self, body: &mut Body, name: &'t str) -> Option<Binding> {
        let (prefix, number) = split_numbered(name)?;
        let &(symbol, ..) = self.numbered.get(prefix).filter(|numbered| number < numbered.1)?;
        let binding = bind(body, symbol, Some(number));
        self.names.insert(name, binding);
        Some(binding)
    }
}

/// Marks a symbol as used, and gives a register its id.
fn bind(body: &mut Body, id: SymbolId, number: Option<u64>) -> Binding {
    let symbol = &mut body.symbols[id.0 as usize];
    symbol.is_used = true;
    let Some(variable) = symbol.variable().filter(|variable| variable.space == Some(Space::Reg))
    else {
        return Binding::Symbol(id);
    };
    body.registers.push(Register { symbol: id, number, ty: variable.ty, vector: variable.vector });
    Binding::Register(RegisterId(body.registers.len() as u32 - 1))
}

impl From<Meaning> for SymbolKind {
    fn from(meaning: Meaning) -> SymbolKind {
        match meaning {
            Meaning::Variable(variable) => SymbolKind::Variable(variable),
            Meaning::Function(function) => SymbolKind::Function(function),
            Meaning::ConstantPointer { bank, offset } => {
                SymbolKind::ConstantPointer { bank, offset }
            }
        }
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let limit = (word.len() / 3).clamp(1, 3);
    let near = candidates
        .into_iter()
        .filter(|other| word.len() <= LONGEST && other.len().abs_diff(word.len()) <= limit);
    let distance = |other: &str| {
        if other.eq_ignore_ascii_case(word) { 0 } else { strsim::osa_distance(word, other) }
    };
    let best = near.filter(|other| *other != word).map(|other| (distance(other), other)).min()?;
    (best.0 <= limit && best.0 < word.len()).then_some(best.1)
}
