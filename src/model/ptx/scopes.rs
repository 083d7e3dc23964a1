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
    /// A register is a `Symbol` until its first use.
    names: FxHashMap<&'t str, Binding>,
    /// Each `%r<N>` by its prefix.
    numbered: FxHashMap<&'t str, Numbered>,
    /// For each prefix, the lowest number in a name that was declared alone.
    lowest_numbers: FxHashMap<&'t str, (u64, Token<'t>)>,
}

/// A `%r<N>`, and the registers of those members that have been used.
struct Numbered {
    symbol: SymbolId,
    count: u64,
    count_range: TextRange,
    used: usize,
    /// By number. It grows with the registers that are used, never with N.
    dense: Vec<Option<RegisterId>>,
    sparse: FxHashMap<u64, RegisterId>,
}

pub(super) struct Scopes<'t> {
    module: &'t ModuleScope,
    place: Place,
    /// The first holds the module's names and the special registers, as they are used.
    stack: Vec<Scope<'t>>,
    undeclared: FxHashSet<&'t str>,
    /// For each `%r<N>` that is too short, its fault.
    overruns: FxHashMap<SymbolId, usize>,
    /// The registers with short names that were used last, as most are soon used again. An entry
    /// holds only in its era, which ends whenever a name may come to mean something else.
    recent: [(u64, u32, RegisterId); RECENT],
    era: u32,
}

const RECENT: usize = 64;

/// A name of up to eight bytes as a number, and its place among the recent ones.
fn short_key(name: &str) -> Option<(u64, usize)> {
    let key =
        (name.len() <= 8).then(|| name.bytes().fold(0, |key, byte| key << 8 | u64::from(byte)))?;
    Some((key, (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize % RECENT))
}

impl<'t> Scopes<'t> {
    pub fn new(module: &'t ModuleScope, place: Place) -> Scopes<'t> {
        let (undeclared, overruns) = Default::default();
        let (mut stack, recent) = (Vec::with_capacity(4), [(0, 0, RegisterId(0)); RECENT]);
        stack.push(Scope::default());
        Scopes { module, place, stack, undeclared, overruns, recent, era: 1 }
    }

    pub fn recent(&self, name: &str) -> Option<RegisterId> {
        let (key, place) = short_key(name)?;
        let (own, era, register) = self.recent[place];
        (own == key && era == self.era).then_some(register)
    }

    pub fn remember(&mut self, name: &str, register: RegisterId) {
        if let Some((key, place)) = short_key(name) {
            self.recent[place] = (key, self.era, register);
        }
    }

    pub fn enter(&mut self, range: TextRange) {
        let capacity = if self.stack.len() == 1 { 14 } else { 0 };
        let names = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        self.stack.push(Scope { range, names, ..Scope::default() });
    }

    pub fn leave(&mut self) {
        self.stack.pop();
        self.era += 1;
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
        self.era += 1;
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
            Some((count, count_range)) => {
                let (dense, sparse) = Default::default();
                scope.declare_numbered(
                    body,
                    name,
                    Numbered { symbol: id, count, count_range, used: 0, dense, sparse },
                )
            }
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
        let member = split_numbered(name);
        for scope in self.stack.iter_mut().rev() {
            if let Some((prefix, number)) = member
                && let Some(numbered) =
                    scope.numbered.get_mut(prefix).filter(|own| number < own.count)
            {
                return Some(numbered.bind(body, number));
            }
            if let Some(binding) = scope.names.get_mut(name) {
                if let Binding::Symbol(symbol) = *binding {
                    *binding = bind(body, symbol, None);
                }
                return Some(*binding);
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
            Some((declared.symbol, declared.count_range, number.saturating_add(1)))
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
        let members =
            self.stack.iter().flat_map(|scope| &scope.numbered).filter_map(|(prefix, numbered)| {
                number
                    .filter(|number| *number < numbered.count)
                    .map(|number| format!("{prefix}{number}"))
            });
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
                .filter(|numbered| number < numbered.count)
                .map(|numbered| numbered.symbol);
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
        numbered: Numbered,
    ) -> Option<TextRange> {
        let count = numbered.count;
        if let Some(earlier) = self.numbered.insert(name.text, numbered) {
            return body[earlier.symbol].range;
        }
        self.lowest_numbers
            .get(name.text)
            .filter(|lowest| lowest.0 < count)
            .map(|lowest| lowest.1.range())
    }
}

impl Numbered {
    fn bind(&mut self, body: &mut Body, number: u64) -> Binding {
        let index = usize::try_from(number).unwrap_or(usize::MAX);
        let known = self.dense.get(index).copied().flatten();
        if let Some(register) = known.or_else(|| self.sparse.get(&number).copied()) {
            return Binding::Register(register);
        }
        let binding = bind(body, self.symbol, Some(number));
        let Binding::Register(register) = binding else { return binding };
        self.used += 1;
        if index < 64 + 4 * self.used {
            self.dense.resize(self.dense.len().max((index + 1).next_multiple_of(64)), None);
            self.dense[index] = Some(register);
        } else {
            self.sparse.insert(number, register);
        }
        binding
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
