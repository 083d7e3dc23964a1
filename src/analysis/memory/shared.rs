//! Where ptxas puts a kernel's shared variables, which only debug builds say in the ELF.
//!
//! The order was read from compiled code: visible module variables, the kernel's own, private module
//! variables, then those of its callees, each at its alignment. Variables that the kernel declares and
//! never names come last. A debug build sorts them by falling alignment and then by rising size.

use std::cmp::Reverse;

use super::region::Region;
use super::{DeclaredFunction, DeclaredVariable};
use crate::analysis::ptx::{Linkage, Meaning, Place};
use crate::analysis::{self, Db, Image};

/// Bounds the walk through the call graph.
const MOST_CALLEES: usize = 256;
const DYNAMIC_ALIGNMENT: u64 = 16;

/// Empty if the result does not end at `stated_end`, where the ELF gives that.
pub(super) fn infer(
    db: &dyn Db,
    ptx: Image,
    kernel: &DeclaredFunction,
    start: u64,
    stated_end: Option<u64>,
) -> Vec<Region> {
    let module = analysis::module_scope(db, ptx);
    let mut functions = vec![kernel];
    let mut in_module: Vec<(bool, Place, DeclaredVariable)> = Vec::new();
    let mut visited = 0;
    while let Some(&function) = functions.get(visited).filter(|_| visited < MOST_CALLEES) {
        visited += 1;
        for name in function
            .mentions
            .iter()
            .filter(|&name| function.variables.iter().all(|own| own.name != *name))
        {
            let Some(symbol) = module.symbol(name) else { continue };
            match &symbol.meaning {
                Meaning::Variable(variable)
                    if in_module.iter().all(|(_, _, seen)| seen.name != *name) =>
                {
                    let declared = DeclaredVariable::new(name, Default::default(), variable)
                        .filter(|it| it.space == ".shared");
                    in_module.extend(declared.map(|declared| {
                        (variable.linkage == Linkage::Private, symbol.declaration, declared)
                    }));
                }
                Meaning::Function(_) if functions.iter().all(|seen| seen.name != *name) => {
                    functions.extend(analysis::declared_function(db, ptx, name))
                }
                _ => {}
            }
        }
    }
    in_module
        .sort_by_key(|(is_private, place, variable)| (*is_private, *place, variable.name.clone()));
    let (visible, private) =
        in_module.split_at(in_module.partition_point(|(is_private, ..)| !is_private));
    let own = |function: &'_ DeclaredFunction, is_named: bool| -> Vec<DeclaredVariable> {
        let shared = function.variables.iter().filter(|variable| variable.space == ".shared");
        shared
            .filter(|variable| function.mentions.contains(&variable.name) == is_named)
            .cloned()
            .collect()
    };
    let of_module = |variables: &[(bool, Place, DeclaredVariable)]| {
        variables.iter().map(|(_, _, variable)| variable.clone()).collect()
    };
    let of_callees = functions[1..].iter().flat_map(|callee| own(callee, true)).collect();
    let all = [of_module(visible), own(kernel, true), of_module(private), of_callees].concat();
    let (dynamic, mut fixed): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|variable| variable.is_extern);
    if module.has_target_option("debug") {
        fixed.sort_by_key(|variable| (Reverse(variable.alignment), variable.size));
    }

    let mut end = start;
    let mut place = |variable: &DeclaredVariable| {
        let offset = end.checked_next_multiple_of(variable.alignment).unwrap_or(u64::MAX);
        end = offset.saturating_add(variable.size);
        (Region::variable("shared", &variable.name, offset, Some(variable.size), true), end)
    };
    let (mut regions, ends): (Vec<Region>, Vec<u64>) = fixed.iter().map(&mut place).unzip();
    let used_end = ends.last().copied().unwrap_or(start);
    let whole_end =
        own(kernel, false).iter().map(|unnamed| place(unnamed).1).last().unwrap_or(used_end);
    let alignment =
        dynamic.iter().map(|variable| variable.alignment).fold(DYNAMIC_ALIGNMENT, u64::max);
    let rounded = |end: u64| end.checked_next_multiple_of(alignment).unwrap_or(end);
    if stated_end.is_some_and(|stated| {
        [used_end, whole_end].iter().all(|&end| !(end..=rounded(end)).contains(&stated.max(start)))
    }) {
        return Vec::new();
    }
    // All of them start at one address, so any one names it.
    regions.extend(
        dynamic.first().map(|variable| {
            Region::variable("shared", &variable.name, rounded(used_end), None, true)
        }),
    );
    regions
}
