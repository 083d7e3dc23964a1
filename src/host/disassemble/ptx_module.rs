//! The functions of the PTX in a binary, and the part of it that goes with some of them.

use ptxls_syntax::ItemKind;
use rustc_hash::FxHashSet;

use crate::model::elf::CodeSection;
use crate::model::ptx::{Meaning, SummaryEntry};
use crate::model::{Scanned, Summary};

fn defined_in(summary: &Summary) -> impl Iterator<Item = (&str, bool)> {
    summary.ptx.entries.iter().filter_map(|(_, entry)| match entry {
        SummaryEntry::Name(name, Meaning::Function(function)) if function.has_body => {
            Some((name.as_str(), function.is_kernel))
        }
        _ => None,
    })
}

pub(super) fn functions(module: &str) -> Vec<CodeSection> {
    let scanned = Scanned::new(module, ItemKind::PtxDeclarations);
    let functions = scanned.items().flat_map(|(text, summary)| {
        let size = text.len() as u64;
        defined_in(summary).map(move |(name, is_kernel)| CodeSection {
            symbol: name.into(),
            is_kernel,
            size,
        })
    });
    functions.collect()
}

/// The module without the kernels that are not `wanted`.
///
/// Line tables reach a callee's PTX by its distance from the kernel, so the kernels stay that stand
/// between a wanted one and the functions that it may call.
pub(super) fn excerpt(module: &str, wanted: &FxHashSet<&str>) -> String {
    let scanned = Scanned::new(module, ItemKind::PtxDeclarations);
    let items: Vec<(&str, &Summary)> = scanned.items().collect();
    let is_wanted = |summary| defined_in(summary).any(|(name, _)| wanted.contains(name));
    let has_callee = |summary| defined_in(summary).any(|(_, is_kernel)| !is_kernel);
    let has_calls = items.iter().any(|(text, summary)| is_wanted(summary) && text.contains("call"));
    let is_needed = |&(_, summary): &(&str, _)| is_wanted(summary) || has_callee(summary);
    let unbroken = match (items.iter().position(is_needed), items.iter().rposition(is_needed)) {
        (Some(first), Some(last)) if has_calls => first..last,
        _ => 0..0,
    };
    let kept = items.iter().enumerate().filter(|(index, item)| {
        is_needed(item) || item.1.functions.is_empty() || unbroken.contains(index)
    });
    kept.map(|(_, (text, _))| *text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_kernels_go_unless_a_callee_would_move() {
        let module = ".version 8.0\n.global .u32 total;\n.func helper()\n{\nret;\n}\n\
            .entry first()\n{\nret;\n}\n.entry caller()\n{\ncall helper;\n}\n.entry last()\n{\nret;\n}\n";
        let kept = |name| {
            let excerpt = excerpt(module, &[name].into_iter().collect());
            assert!(excerpt.contains(".global .u32 total;"));
            functions(&excerpt).into_iter().map(|it| it.symbol).collect::<Vec<_>>()
        };
        assert_eq!(kept("last"), ["helper", "last"]);
        assert_eq!(kept("caller"), ["helper", "first", "caller"]);
    }
}
