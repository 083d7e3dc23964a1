//! What a name refers to, and one appearance of it.

use ptxls_syntax::{TextRange, TextSize};
use smol_str::SmolStr;

use crate::ide::Access;
use crate::model::ptx::{ModuleScope, ModuleSymbol, Symbol, SymbolId, SymbolKind, split_numbered};

/// One appearance of a name, without any suffix such as `.x`.
#[derive(Clone)]
pub(super) struct Use {
    pub range: TextRange,
    pub access: Access,
    pub is_declaration: bool,
    pub referent: Referent,
}

/// Of two uses at one place, the first is kept.
pub(super) fn in_order(mut uses: Vec<Use>) -> Vec<Use> {
    uses.sort_by_key(|own| own.range.start());
    uses.dedup_by_key(|own| own.range);
    uses
}

/// All members of `%r<N>` share one.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Referent {
    /// `function` is a position among the item's bodies.
    Local {
        function: usize,
        symbol: SymbolId,
    },
    Module {
        name: SmolStr,
        is_numbered: bool,
    },
    Special(&'static str),
}

impl Referent {
    pub fn in_module<'m>(&self, module: &'m ModuleScope) -> Option<&'m ModuleSymbol> {
        match self {
            Referent::Module { name, is_numbered: true } => module.numbered(name),
            Referent::Module { name, .. } => module.symbol(name),
            _ => None,
        }
    }

    pub fn of_module(name: &str, module: &ModuleScope) -> Option<Referent> {
        let is_numbered = count_of(&module.symbol(name)?.meaning.clone().into()).is_some();
        let name = if is_numbered { split_numbered(name)?.0 } else { name };
        Some(Referent::Module { name: name.into(), is_numbered })
    }
}

/// The N of `name<N>`.
pub(super) fn count_of(kind: &SymbolKind) -> Option<u64> {
    match kind {
        SymbolKind::Variable(variable) => variable.count,
        _ => None,
    }
}

/// Whether `symbol` declares `name`, alone or among its members.
pub(super) fn declares(symbol: &Symbol, name: &str) -> bool {
    match count_of(&symbol.kind) {
        Some(count) => split_numbered(name)
            .is_some_and(|(prefix, number)| prefix == symbol.name && number < count),
        None => symbol.name == name,
    }
}

/// Whether a function's own symbol can be named at `offset`. Only a label can before its place.
pub(super) fn is_visible(symbol: &Symbol, offset: TextSize) -> bool {
    let is_declared =
        |range: TextRange| range.start() <= offset || matches!(symbol.kind, SymbolKind::Label(_));
    symbol.scope.contains(offset) && symbol.range.is_some_and(is_declared)
}
