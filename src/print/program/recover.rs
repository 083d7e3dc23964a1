//! Makes a [`Program`] from a lifted function.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::code::Program;
use super::machine::Machine;
use super::outline::{Outlines, parameter_offset};
use super::warp::exchange_through_memory;
use crate::ir::{Function, Operand, Operator, SymbolKind, Value};
use crate::isa::{Space, Target};
use crate::model::memory::Layout;
use crate::model::sass::Listing;

/// `defined` names the functions that are translated beside this one, and `target` is to run it.
pub fn recover(
    listing: &Listing,
    layout: &Layout,
    function: &Function,
    defined: &FxHashSet<SmolStr>,
    target: Target,
) -> Program {
    let outlines = Outlines::new(listing, function);
    let mut machine = Machine::new(listing, layout, function, &outlines, defined);
    machine.target = target;
    machine.exchange_through_memory = exchange_through_memory(function);
    machine.pairs_blocks = (function.operations().iter())
        .any(|it| matches!(&it.operator, Operator::Generic(form) if form.has("cta_group::2")));

    let described = function.parameters().last().map_or(0, |(_, last)| last.offset + last.size);
    let reads_others = outlines.routines[0]
        .parameter_words
        .last()
        .is_some_and(|&last| u64::from(last) >= described);
    let is_block = |value| matches!(value, Value::Symbol(symbol, _) if Some(symbol) == function.parameter_block);
    let mut others =
        function.operations().iter().filter(|it| parameter_offset(function, it).is_none());
    let takes_address =
        others.any(|it| function.operands(it).iter().flat_map(Operand::values).any(is_block));
    let parameter_block = function.parameter_block.filter(|_| reads_others || takes_address);
    machine.program.parameter_block = parameter_block;

    let graph = machine.graph();
    graph.has_aligned_windows = listing.target.has_aligned_windows();
    graph.cluster_reciprocals = listing.target.bank0().and_then(|it| it.cluster_reciprocals);
    let reserved_shared =
        |target: Target| target.limits().map_or(0, |it| it.reserved_shared as u32);
    graph.reserved_shared = reserved_shared(listing.target);
    graph.names_shared_variables = (function.symbols.iter())
        .any(|it| matches!(it.kind, SymbolKind::Variable { space: None, .. }));
    let mut operators = function.operations().iter().map(|it| &it.operator);
    let makes_bare_generics = graph.counts_shared_from_zero()
        && operators
            .any(|it| matches!(it, Operator::ToGeneric(to, _) if to.space == Space::Shared));
    graph.has_relative_generics = makes_bare_generics && reserved_shared(target) > 0;
    let parameters = function.parameters().filter(|_| parameter_block.is_none());
    graph
        .variable_starts
        .insert(Space::Param, parameters.map(|(_, it)| it.offset as u32).collect());
    let bank = listing.generation.user_bank();
    let variables =
        layout.bank(bank).into_iter().flat_map(|section| layout.elf.symbols_in(section));
    graph.variable_starts.insert(Space::Bank(bank), variables.map(|it| it.offset as u32).collect());

    machine.needs_reservation =
        makes_bare_generics && function.is_kernel && listing.shared_size != Some(0);

    (0..outlines.routines.len()).for_each(|routine| machine.run_routine(routine));
    machine.program.prune();
    machine.program.split_pairs();
    machine.program
}
