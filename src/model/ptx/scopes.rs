//! The names that are visible at each point of a function, while it is being resolved.

use std::collections::hash_map::Entry;

use ptxls_syntax::{TextRange, Token};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{
    Body, Clue, Meaning, ModuleScope, NameFault, Origin, Place, Register, RegisterId, Symbol,
    SymbolId, SymbolKind, split_numbered,
};
use crate::isa::Space;
use crate::isa::ptx::SpecialRegister;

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
    /// The position of each `%r<N>` among [`Scopes::numbered`], by its prefix.
    numbered: FxHashMap<&'t str, usize>,
    /// For each prefix, the lowest number in a name that was declared alone.
    lowest_numbers: FxHashMap<&'t str, (u64, Token<'t>)>,
}

/// A `%r<N>`, and the registers of those members that have been used.
struct Numbered {
    symbol: SymbolId,
    count: u64,
    count_range: TextRange,
    /// What each member is apart from its number. `None` unless they are registers.
    register: Option<Register>,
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
    /// Every `%r<N>` so far, in whichever scope.
    numbered: Vec<Numbered>,
    /// Prefixes that have been looked up, each with the `%r<N>` that it led to and that nothing
    /// hides a member of. They are forgotten whenever a name may come to mean something else.
    known_prefixes: SmallVec<[(u32, usize); MOST_KNOWN_PREFIXES]>,
}

/// More would be slower to search than the scopes are. Compilers use about six.
const MOST_KNOWN_PREFIXES: usize = 12;

/// A prefix as short as those of compilers, such as `%rd`, as a number that is quick to compare.
#[inline]
fn prefix_key(prefix: &str) -> Option<u32> {
    match *prefix.as_bytes() {
        [first] => Some(u32::from_le_bytes([first, 0, 0, 0])),
        [first, second] => Some(u32::from_le_bytes([first, second, 0, 0])),
        [first, second, third] => Some(u32::from_le_bytes([first, second, third, 0])),
        _ => None,
    }
}

impl<'t> Scopes<'t> {
    pub fn new(module: &'t ModuleScope, place: Place) -> Scopes<'t> {
        let mut stack = Vec::with_capacity(4);
        let names = FxHashMap::with_capacity_and_hasher(7, Default::default());
        stack.push(Scope { names, ..Scope::default() });
        Scopes {
            module,
            place,
            stack,
            undeclared: FxHashSet::default(),
            overruns: FxHashMap::default(),
            numbered: Vec::with_capacity(8),
            known_prefixes: SmallVec::new(),
        }
    }

    /// A short cut to [`Scopes::find`] for a register of a `%r<N>` that has been used before.
    #[inline(always)]
    pub fn member(&mut self, body: &mut Body, name: &str) -> Option<RegisterId> {
        let (prefix, number) = split_numbered(name)?;
        let key = prefix_key(prefix)?;
        let &(_, position) = self.known_prefixes.iter().find(|(known, _)| *known == key)?;
        let numbered = &mut self.numbered[position];
        if number < numbered.count { numbered.register(body, number) } else { None }
    }

    pub fn enter(&mut self, range: TextRange) {
        let mut scope = Scope { range, ..Scope::default() };
        // A function's outermost scope has most of its names.
        if self.stack.len() == 1 {
            scope.names.reserve(14);
            scope.numbered.reserve(7);
            scope.lowest_numbers.reserve(7);
        }
        self.stack.push(scope);
    }

    pub fn leave(&mut self) {
        self.stack.pop();
        self.known_prefixes.clear();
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
        self.known_prefixes.clear();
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
                self.numbered.push(Numbered::new(body, id, count, count_range));
                scope.declare_numbered(body, name, &self.numbered)
            }
            None => scope.declare_single(body, name, id, &self.numbered),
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
        let mut may_be_hidden = false;
        for scope in self.stack.iter_mut().rev() {
            if let Some((prefix, number)) = member {
                let position = scope.numbered.get(prefix).copied();
                if let Some(position) = position.filter(|&own| number < self.numbered[own].count) {
                    if let Some(key) = prefix_key(prefix).filter(|_| !may_be_hidden)
                        && self.known_prefixes.len() < MOST_KNOWN_PREFIXES
                        && !self.known_prefixes.contains(&(key, position))
                    {
                        self.known_prefixes.push((key, position));
                    }
                    return Some(self.numbered[position].bind(body, number));
                }
                may_be_hidden |= position.is_some() || scope.lowest_numbers.contains_key(prefix);
            }
            if let Some(binding) = scope.names.get_mut(name) {
                if let Binding::Symbol(symbol) = *binding {
                    *binding = bind(body, symbol);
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
        Some(bind(body, id))
    }

    fn report_undeclared(&mut self, body: &mut Body, name: Token<'t>) {
        /// Searching for a similar name is slow, and past this many nobody reads the answers.
        const MOST_SUGGESTIONS: usize = 20;
        if !self.undeclared.insert(name.text) {
            return;
        }
        let numbered = split_numbered(name.text).and_then(|(prefix, number)| {
            let position = self.stack.iter().rev().find_map(|scope| scope.numbered.get(prefix))?;
            let declared = &self.numbered[*position];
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
        let members = self.stack.iter().flat_map(|scope| &scope.numbered).filter_map(
            |(prefix, &position)| {
                number
                    .filter(|number| *number < self.numbered[position].count)
                    .map(|number| format!("{prefix}{number}"))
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
    /// Returns the declaration that the new one clashes with.
    fn declare_single(
        &mut self,
        body: &Body,
        name: Token<'t>,
        id: SymbolId,
        all: &[Numbered],
    ) -> Option<TextRange> {
        let mut earlier = None;
        if let Some((prefix, number)) = split_numbered(name.text) {
            let lowest = self.lowest_numbers.entry(prefix).or_insert((number, name));
            if number < lowest.0 {
                *lowest = (number, name);
            }
            earlier = self
                .numbered
                .get(prefix)
                .map(|&position| &all[position])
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

    /// Declares the last of `all`, and returns the declaration that it clashes with.
    fn declare_numbered(
        &mut self,
        body: &Body,
        name: Token<'t>,
        all: &[Numbered],
    ) -> Option<TextRange> {
        let count = all.last()?.count;
        if let Some(earlier) = self.numbered.insert(name.text, all.len() - 1) {
            return body[all[earlier].symbol].range;
        }
        self.lowest_numbers
            .get(name.text)
            .filter(|lowest| lowest.0 < count)
            .map(|lowest| lowest.1.range())
    }
}

impl Numbered {
    fn new(body: &Body, symbol: SymbolId, count: u64, count_range: TextRange) -> Numbered {
        let (register, (dense, sparse)) = (as_register(body, symbol), Default::default());
        Numbered { symbol, count, count_range, register, used: 0, dense, sparse }
    }

    fn bind(&mut self, body: &mut Body, number: u64) -> Binding {
        body.symbols[self.symbol.0 as usize].is_used = true;
        self.register(body, number).map_or(Binding::Symbol(self.symbol), Binding::Register)
    }

    #[inline]
    fn register(&mut self, body: &mut Body, number: u64) -> Option<RegisterId> {
        let index = usize::try_from(number).unwrap_or(usize::MAX);
        match self.dense.get(index) {
            Some(&Some(register)) => Some(register),
            _ => self.new_or_sparse(body, number, index),
        }
    }

    fn new_or_sparse(&mut self, body: &mut Body, number: u64, index: usize) -> Option<RegisterId> {
        if let Some(&register) = self.sparse.get(&number) {
            return Some(register);
        }
        let register = add_register(body, Register { number: Some(number), ..self.register? });
        self.used += 1;
        if index >= 64 + 4 * self.used {
            self.sparse.insert(number, register);
            return Some(register);
        }
        if index >= self.dense.len() {
            let length = (index + 1).next_multiple_of(64);
            self.dense.resize(length.min(usize::try_from(self.count).unwrap_or(length)), None);
        }
        self.dense[index] = Some(register);
        Some(register)
    }
}

/// Marks a symbol as used, and gives a register its id.
fn bind(body: &mut Body, symbol: SymbolId) -> Binding {
    body.symbols[symbol.0 as usize].is_used = true;
    match as_register(body, symbol) {
        Some(register) => Binding::Register(add_register(body, register)),
        None => Binding::Symbol(symbol),
    }
}

fn as_register(body: &Body, symbol: SymbolId) -> Option<Register> {
    let variable = body[symbol].variable().filter(|variable| variable.space == Some(Space::Reg))?;
    Some(Register { symbol, number: None, ty: variable.ty, vector: variable.vector })
}

fn add_register(body: &mut Body, register: Register) -> RegisterId {
    body.registers.push(register);
    RegisterId(body.registers.len() as u32 - 1)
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
