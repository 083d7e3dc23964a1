//! What stands before and after a function's statements.

use std::fmt::Write;

use super::data::declare_data;
use super::parameters::declare_parameters;
use crate::ir::File;
use crate::isa::STATIC_SHARED_BYTES;
use crate::model::memory::Layout;
use crate::print::needs::{Needs, Requirement};
use crate::print::statement::{Printer, spelling};

/// Where nothing states its size, a kernel is given the most static shared memory that it could declare.
const DEFAULT_SHARED_SIZE: u64 = STATIC_SHARED_BYTES;

/// Whole lines, from the function's own literals to its first instruction.
pub(in crate::print) fn opening(printer: Printer, layout: &Layout, needs: &Needs) -> String {
    let (function, name, mut text) = (printer.function, printer.name(), String::from("\n"));
    let literals = layout.generation.literal_bank();
    if needs
        .requirements
        .iter()
        .any(|it| matches!(*it, Requirement::Bank(bank, _) if bank == literals))
    {
        let data = layout.bank(literals).map(Into::into);
        declare_data(&mut text, ".const", 16, &printer.bank_name(literals), data, |label| {
            printer.listing.address_of(label)
        });
    }
    let _ = match function.is_kernel {
        true => writeln!(
            text,
            ".entry {name}({})\n{{",
            declare_parameters(function, layout, function.parameter_block, needs.parameter_bytes)
        ),
        false => writeln!(text, ".func {name}()\n{{"),
    };
    for file in File::DECLARED.into_iter().filter(|&file| needs.registers(file) > 0) {
        let ty = match file {
            File::WideTemporary => "b64",
            _ if file.holds_predicates() => "pred",
            _ => "b32",
        };
        let _ = match spelling(file) {
            (stem, true) => writeln!(text, "\t.reg .{ty} {stem}<{}>;", needs.registers(file)),
            (name, false) => writeln!(text, "\t.reg .{ty} {name};"),
        };
    }
    let shared_size = match printer.listing.shared_size {
        Some(size) => (size > 0).then_some(size),
        None => needs.shared_memory.then_some(DEFAULT_SHARED_SIZE),
    };
    if let Some(size) = shared_size {
        let _ = writeln!(text, "\t.shared .align 16 .b8 __shared[{size}];");
    }
    if needs.stack && function.stack_size > 0 {
        let _ = writeln!(text, "\t.local .align 16 .b8 __stack[{}];", function.stack_size);
    }
    text + "\n"
}

/// Whole lines, to the closing brace.
pub(in crate::print) fn closing(printer: Printer, needs: &Needs) -> String {
    let mut outside = needs.outside_labels.clone();
    if !outside.is_empty() {
        needs.labels.iter().for_each(|&index| _ = outside.remove(&printer.label(index)));
    }
    outside
        .iter()
        .map(|label| format!("{label}:\n\ttrap; // not in this listing\n"))
        .collect::<String>()
        + "}\n"
}
