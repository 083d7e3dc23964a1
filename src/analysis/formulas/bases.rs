//! What an address counts from.

use super::formula::{Cause, Formula, Kind, NodeId, Store};
use super::wide::Wide;
use crate::ir::{Content, Function, SymbolId, SymbolKind};
use crate::isa::{Space, Word};

impl Store {
    /// The kinds of the terms that an address adds once, as it does a pointer.
    fn unscaled(&self, address: Formula) -> impl Iterator<Item = (NodeId, Kind)> {
        self.terms(address).filter(|term| term.factor == 1).map(|term| (term.node, self[term].kind))
    }

    /// The space whose window a generic address was made from.
    pub fn window_of(&self, address: Wide) -> Option<Space> {
        self.unscaled(address.high).chain(self.unscaled(address.low)).find_map(|(_, kind)| {
            match kind {
                Kind::Window(space, _) => Some(space),
                _ => None,
            }
        })
    }

    /// The variable that an address lies in, and the term that stands for its start.
    pub fn variable_of(&self, address: Formula) -> Option<(SymbolId, NodeId)> {
        let mut variables = self.unscaled(address).filter_map(|(node, kind)| match kind {
            Kind::Address(symbol, Word::Low) => Some((symbol, node)),
            _ => None,
        });
        variables.next().filter(|_| variables.next().is_none())
    }

    pub(super) fn is_in_parameters(&self, address: Formula, function: &Function) -> bool {
        self.variable_of(address)
            .is_some_and(|(symbol, _)| matches!(function[symbol].kind, SymbolKind::Parameter(_)))
    }

    /// Adds the parameters that a global address takes its pointer from. There may be several, as in `c ? a : b`.
    ///
    /// Where nothing says which parameters are pointers, it is the only one that is wide enough.
    pub(super) fn find_pointers(
        &self,
        address: Wide,
        function: &Function,
        found: &mut Vec<NodeId>,
    ) {
        let is_base = |kind| match kind {
            Kind::Unknown(unknown) => unknown.cause == Cause::Memory,
            _ => matches!(kind, Kind::Address(..) | Kind::Constant { .. }),
        };
        // A variable's address or a loaded pointer has an upper word too, and a parameter beside it may be an offset.
        let has_rival = self.unscaled(address.high).any(|(_, kind)| is_base(kind));
        let (mut pending, mut steps) = (vec![address.low], 0..64);
        while let (Some(address), Some(_)) = (pending.pop(), steps.next()) {
            let candidates = || {
                self.unscaled(address)
                    .filter_map(|(node, kind)| Some((node, pointer_content(kind, function)?)))
            };
            let has_declared = candidates().any(|(_, content)| content == Content::Pointer);
            let mut likeliest = candidates().filter(|&(_, content)| {
                !(has_declared || has_rival) || content == Content::Pointer
            });
            match (likeliest.next(), likeliest.next()) {
                (Some((only, _)), None) => found.push(only),
                (Some(_), Some(_)) => {}
                (None, _) => pending.extend(self.unscaled(address).flat_map(|(node, kind)| {
                    if kind == Kind::Select { &self[node].inputs[1..] } else { &[] }
                })),
            }
        }
    }
}

/// What is declared of a word that could be the start of a pointer among the parameters.
fn pointer_content(kind: Kind, function: &Function) -> Option<Content> {
    let Kind::Parameter { symbol, offset, bytes: 4 } = kind else { return None };
    let SymbolKind::Parameter(parameter) = function[symbol].kind else { return None };
    let (width, offset) = (u64::from(function.address_bits / 8), u64::from(offset));
    let fits = offset.is_multiple_of(width) && offset + width <= parameter.size;
    (fits && parameter.content != Content::Number).then_some(parameter.content)
}
