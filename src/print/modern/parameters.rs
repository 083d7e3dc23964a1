//! Declares a kernel's parameters so that each lies where the machine code expects it.

use crate::ir::{Function, Parameter, SymbolId};
use crate::model::memory::Layout;
use crate::print::statement::identifier;

/// The alignments to try, with the usual one first.
const ALIGNMENTS: [u64; 9] = [8, 4, 2, 1, 16, 32, 64, 128, 256];

/// What stands between the kernel's parentheses. `bytes_read` sizes `block`, the array that stands for unknown parameters.
pub(in crate::print) fn declare_parameters(
    function: &Function,
    layout: &Layout,
    block: Option<SymbolId>,
    bytes_read: u64,
) -> String {
    // An alignment holds for the address in bank 0, and the parameters may start at an odd multiple of 16.
    let base = layout.parameter_start().map_or(0, |(_, base)| base);
    let (mut end, mut lines) = (base, Vec::new());
    let mut in_ptx = layout.ptx_function().into_iter().flat_map(|it| &it.parameters);
    let mut declare = |name: &str, offset: u64, size: u64, ty: Option<String>| {
        let (offset, declared) = (base + offset, in_ptx.next().map(|it| it.alignment()));
        let lands = |alignment: u64| end.checked_next_multiple_of(alignment) == Some(offset);
        let name = identifier(name);
        match ty {
            _ if size == 0 => {}
            Some(ty) if lands(size) => lines.push(format!("\n\t.param {ty} {name}")),
            _ => {
                let alignment =
                    declared.into_iter().chain(ALIGNMENTS).find(|&it| lands(it)).unwrap_or(1);
                lines.push(format!("\n\t.param .align {alignment} .b8 {name}[{size}]"));
            }
        }
        end = offset + size;
    };
    match block {
        Some(block) => declare(&function[block].name, 0, bytes_read, None),
        None => function.parameters().for_each(|(id, Parameter { offset, size, ty, .. })| {
            let by_size = || matches!(size, 1 | 2 | 4 | 8).then(|| format!(".b{}", size * 8));
            declare(&function[id].name, offset, size, ty.map(|ty| ty.to_string()).or_else(by_size))
        }),
    }
    if lines.is_empty() { String::new() } else { lines.join(",") + "\n" }
}
