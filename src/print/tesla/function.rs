//! What stands before and after a kernel's statements.

use std::fmt::Write;

use crate::ir::{Fault, Faults, File, Style};
use crate::isa::Space;
use crate::model::memory::{Layout, NamedVariable};
use crate::print::needs::Needs;
use crate::print::statement::{Printer, spelling};

pub(in crate::print) fn opening(
    printer: Printer,
    layout: &Layout,
    needs: &Needs,
    style: Style,
) -> String {
    let (name, parameters) = (printer.name(), parameters(layout, style));
    let mut text = match parameters.is_empty() {
        true => format!("\n.entry {name}\n{{\n"),
        false => format!("\n.entry {name} (\n\t{})\n{{\n", parameters.join(",\n\t")),
    };
    let files = [
        File::General,
        File::Address,
        File::Flags,
        File::Temporary,
        File::PredicateTemporary,
        File::AlwaysZero,
        File::Discard,
    ];
    for file in files.into_iter().filter(|&file| needs.registers(file) > 0) {
        let _ = match (spelling(file), needs.registers(file)) {
            // The simulator expects all four registers of flags, or none.
            ((stem, _), count) if file == File::Flags => {
                writeln!(text, "\t.reg .pred {stem}<{}>;", count.max(4))
            }
            ((stem, _), count) if file == File::PredicateTemporary => {
                writeln!(text, "\t.reg .pred {stem}<{count}>;")
            }
            ((stem, true), count) => writeln!(text, "\t.reg .u32 {stem}<{count}>;"),
            ((name, false), _) => writeln!(text, "\t.reg .u32 {name};"),
        };
    }
    text + "\n"
}

/// Pasted lines may jump to what was not pasted, so those labels come last.
pub(in crate::print) fn closing(needs: &Needs) -> String {
    let labels: String = needs.outside_labels.iter().map(|label| format!("{label}:\n")).collect();
    format!("\n{labels}\tl_exit: exit;\n}}\n")
}

fn parameters(layout: &Layout, style: Style) -> Vec<String> {
    let kernel = layout.function;
    let Some(function) = layout.ptx_function() else {
        let from_elf = layout.info.into_iter().flat_map(|info| &info.parameters);
        return from_elf
            .map(|parameter| match parameter.size {
                size @ (1 | 2 | 4 | 8) => {
                    format!(".param .b{} {kernel}_param_{}", 8 * size, parameter.ordinal)
                }
                size => {
                    let alignment = 1 << (parameter.offset | size | 16).trailing_zeros();
                    format!(
                        ".param .align {alignment} .b8 {kernel}_param_{}[{size}]",
                        parameter.ordinal
                    )
                }
            })
            .collect();
    };
    let mut faults = Faults::new(style);
    let strays = layout
        .variables_below_ptx_function()
        .filter(|named| named.is_in(Space::Tex) && faults.is_reproduced(Fault::StrayType));
    let stray: String = strays.map(|texture| format!(" {}", texture.element_type())).collect();
    let declare = |(index, parameter): (usize, &NamedVariable)| {
        let (name, stray) = (
            &parameter.name,
            if index + 1 == function.parameters.len() { stray.as_str() } else { "" },
        );
        match parameter.variable.is_array() {
            true => format!(
                ".param .align {} .b8{stray} {name}[{}]",
                parameter.alignment(),
                parameter.size()
            ),
            false => format!(".param {}{stray} {name}", parameter.element_type()),
        }
    };
    function.parameters.iter().enumerate().map(declare).collect()
}
