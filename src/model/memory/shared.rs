//! Where ptxas puts a kernel's shared variables, which only debug builds say in the ELF.
//!
//! The order was read from compiled code. Visible variables come first and private ones after, each
//! kind in the order of the text; a variable declared in a function counts as visible if the
//! function is. Those that the kernel declares and never names come last. A debug build sorts by falling alignment,
//! then by rising size.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::declared::{DeclaredFunction, NamedVariable};
use super::region::Region;
use crate::isa::Space;
use crate::model::ptx::{Linkage, Meaning, ModuleSymbol};
use crate::model::{self, Db, Image};

/// Bounds the walk through the call graph.
const MOST_CALLEES: usize = 256;
const DYNAMIC_ALIGNMENT: u64 = 16;

fn is_shared(variable: &NamedVariable) -> bool {
    variable.is_in(Space::Shared)
}

/// The variables that the kernel and its callees name, in ptxas's order.
fn named_variables(db: &dyn Db, ptx: Image, kernel: &DeclaredFunction) -> Vec<NamedVariable> {
    let module = model::module_scope(db, ptx);
    let rank = |owner: &ModuleSymbol| {
        let linkage = match &owner.meaning {
            Meaning::Variable(variable) => variable.linkage,
            Meaning::Function(function) => function.linkage,
            Meaning::ConstantPointer { .. } => Linkage::Private,
        };
        (linkage == Linkage::Private, owner.definition.unwrap_or(owner.declaration))
    };
    let (mut pending, mut seen) = (vec![kernel], FxHashSet::from_iter([&kernel.name]));
    let mut ranked = Vec::new();
    for _ in 0..MOST_CALLEES {
        let Some(function) = pending.pop() else { break };
        let own = function
            .variables
            .iter()
            .filter(|own| is_shared(own) && function.mentions.contains(&own.name));
        ranked.extend(own.map(|own| (module.symbol(&function.name).map(rank), own.clone())));
        let own_names: FxHashSet<_> = function.variables.iter().map(|own| &own.name).collect();
        for name in
            function.mentions.iter().filter(|&name| !own_names.contains(name) && seen.insert(name))
        {
            let Some(symbol) = module.symbol(name) else { continue };
            match &symbol.meaning {
                Meaning::Variable(variable) => {
                    let declared = Some(NamedVariable {
                        name: name.clone(),
                        name_range: Default::default(),
                        variable: (**variable).clone(),
                    })
                    .filter(is_shared);
                    ranked.extend(declared.map(|declared| (Some(rank(symbol)), declared)));
                }
                _ => pending.extend(model::declared_function(db, ptx, name)),
            }
        }
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    if module.has_target_option("debug") {
        ranked.sort_by_key(|(_, variable)| (Reverse(variable.alignment()), variable.size()));
    }
    ranked.into_iter().map(|(_, variable)| variable).collect()
}

/// Whether the kernel or a callee names an array whose size the launch gives.
pub fn names_dynamic_shared(db: &dyn Db, ptx: Image, kernel: &DeclaredFunction) -> bool {
    named_variables(db, ptx, kernel).iter().any(|named| named.variable.linkage == Linkage::Extern)
}

/// Empty if the result does not end at `stated_end`, where the ELF gives that.
pub(super) fn infer(
    db: &dyn Db,
    ptx: Image,
    kernel: &DeclaredFunction,
    start: u64,
    stated_end: Option<u64>,
) -> Vec<Region> {
    let (dynamic, fixed): (Vec<_>, Vec<_>) = named_variables(db, ptx, kernel)
        .into_iter()
        .partition(|named| named.variable.linkage == Linkage::Extern);
    let aligned = |offset: u64, alignment: u64| {
        offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
    };
    let end_after = |end: u64, variable: &NamedVariable| {
        aligned(end, variable.alignment()).saturating_add(variable.size())
    };
    let (mut regions, mut end) = (Vec::new(), start);
    for variable in &fixed {
        regions.push(Region::variable(
            Space::Shared,
            &variable.name,
            aligned(end, variable.alignment()),
            Some(variable.size()),
            true,
        ));
        end = end_after(end, variable);
    }

    let unnamed = kernel
        .variables
        .iter()
        .filter(|own| is_shared(own) && !kernel.mentions.contains(&own.name));
    let alignment =
        dynamic.iter().map(|variable| variable.alignment()).fold(DYNAMIC_ALIGNMENT, u64::max);
    let explains = |stated: u64| {
        [end, unnamed.fold(end, end_after)]
            .iter()
            .any(|&end| (end..=aligned(end, alignment)).contains(&stated.max(start)))
    };
    if !stated_end.is_none_or(explains) {
        return Vec::new();
    }
    // All of them start at one address, so any one names it.
    regions.extend(dynamic.first().map(|variable| {
        Region::variable(Space::Shared, &variable.name, aligned(end, alignment), None, true)
    }));
    regions
}
