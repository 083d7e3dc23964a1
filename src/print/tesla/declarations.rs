//! What a Tesla module and its kernels declare, in the order of GPGPU-Sim's converter.

use std::fmt::Write;

use ptxls_syntax::elf::SymbolKind;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::faults::{Fault, Faults};
use super::operands::Usage;
use crate::isa::Target;
use crate::model::elf::{Section, Symbol};
use crate::model::memory::DeclaredVariable;
use crate::model::sass::Listing;
use crate::print::Context;

/// How a requirement starts that names a texture or a global. The others name a constant bank.
pub(super) const TEXTURE: &str = "texture ";
pub(super) const GLOBAL: &str = "global ";

const BANK_WORDS: usize = 16384;

pub(super) fn function_name<'t>(listing: &Listing<'t>) -> &'t str {
    listing.name.unwrap_or("kernel")
}

/// In the order of the PTX.
pub(super) fn textures(context: &Context) -> impl Iterator<Item = SmolStr> {
    let variables = context.ptx_declarations().flat_map(|declared| &declared.variables);
    variables.filter(|variable| variable.space == ".tex").map(|texture| texture.name.clone())
}

pub fn module_header(context: &Context, target: Target, requirements: &[SmolStr]) -> String {
    let mut faults = Faults::new(context.style);
    let header = context.ptx_declarations().find(|declared| !declared.targets.is_empty());
    let version = header.and_then(|header| header.version.as_deref()).unwrap_or("1.4");
    let targets = header.map_or(target.to_string(), |header| header.targets.join(", "));
    let mut text = format!(".version {version}+\n.target {targets}\n");
    let mut declared = FxHashSet::default();
    let required = |prefix| {
        requirements.iter().filter_map(move |name| name.strip_prefix(prefix)).map(SmolStr::new)
    };
    for texture in
        textures(context).chain(required(TEXTURE)).filter(|name| declared.insert(name.clone()))
    {
        let _ = writeln!(text, ".tex .u64 {texture};");
    }

    text.push('\n');
    let elf = context.elf;
    let banks =
        elf.section(".nv.constant0").map(|section| ("constant0".into(), section)).into_iter();
    let own_banks = elf.sections.iter().filter_map(|section| {
        Some((format!("constant1{}", section.name.strip_prefix(".nv.constant1.")?), section))
    });
    for (name, section) in banks.chain(own_banks) {
        declare_bank(&mut text, &name, section);
        declared.insert(name.into());
    }
    for bank in
        requirements.iter().filter(|name| name.starts_with("constant") && !declared.contains(*name))
    {
        let _ = writeln!(text, ".const .u32 {bank}[{BANK_WORDS}]; // The ELF has its contents.");
    }

    let addressed: FxHashSet<&SmolStr> = elf
        .section(".nv.constant14")
        .iter()
        .flat_map(|bank| &bank.relocations)
        .map(|entry| &entry.symbol)
        .collect();
    let variables = || elf.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Object);
    let is_global = |symbol: &&Symbol| {
        symbol.section.starts_with(".nv.global") || addressed.contains(&symbol.name)
    };
    for global in variables().filter(is_global) {
        let data = elf.section(&global.section).and_then(|section| {
            section.bytes.get(global.offset as usize..)?.get(..global.size as usize)
        });
        let data =
            data.filter(|data| !data.is_empty() && !faults.is_reproduced(Fault::InitialData));
        let initializer = data.map(|data| {
            format!(" = {{{}}}", data.iter().map(u8::to_string).collect::<Vec<_>>().join(", "))
        });
        let _ = writeln!(
            text,
            ".global .b8 {}[{}]{};",
            global.name,
            global.size,
            initializer.unwrap_or_default()
        );
        declared.insert(global.name.clone());
    }
    for global in required(GLOBAL).filter(|name| !declared.contains(name)) {
        let _ = writeln!(text, ".extern .global .b8 {global}[];");
    }
    for constant in variables().filter(|symbol| symbol.section == ".nv.constant0") {
        let Symbol { name, size, offset, .. } = constant;
        let _ =
            writeln!(text, ".const .b8 {name}[{size}];\n.constptr {name}, constant0, {offset};");
    }
    let locals = elf.sections.iter().filter_map(|section| section.name.strip_prefix(".nv.local."));
    for (kernel, number) in locals.zip(1..) {
        let size = elf.functions.get(kernel).and_then(|info| info.local_size).unwrap_or(0);
        let _ =
            writeln!(text, ".local .b8 l{number}[{}];", faults.choose(Fault::LocalSize, size, 0));
    }
    text
}

fn declare_bank(text: &mut String, name: &str, section: &Section) {
    let words = section.bytes.len().div_ceil(4);
    let _ = write!(text, ".const .u32 {name}[{words}] = {{");
    for (index, bytes) in section.bytes.chunks(4).enumerate() {
        let word = bytes.iter().rev().fold(0u32, |word, &byte| word << 8 | u32::from(byte));
        let _ = write!(
            text,
            "{}{}0x{word:08x}",
            if index == 0 { "" } else { "," },
            if index % 4 == 0 { "\n\t" } else { " " }
        );
    }
    text.push_str("\n};\n");
}

pub(super) fn function_opening(context: &Context, listing: &Listing, usage: &Usage) -> String {
    let name = function_name(listing);
    let parameters = parameters(context, name);
    let mut text = match parameters.is_empty() {
        true => format!("\n.entry {name}\n{{\n"),
        false => format!("\n.entry {name} (\n\t{})\n{{\n", parameters.join(",\n\t")),
    };
    // The simulator expects all four registers of flags, or none.
    let flags = if usage.flags > 0 { usage.flags.max(4) } else { 0 };
    for (prefix, count) in [
        (".u32 $r", usage.general),
        (".u32 $ofs", usage.address),
        (".pred $p", flags),
        (".u32 $t", usage.temporaries),
    ] {
        if count > 0 {
            let _ = writeln!(text, "\t.reg {prefix}<{count}>;");
        }
    }
    for (register, _) in [("$r124", usage.has_zero), ("$o127", usage.has_discard)]
        .iter()
        .filter(|(_, is_used)| *is_used)
    {
        let _ = writeln!(text, "\t.reg .u32 {register};");
    }
    text + "\n"
}

fn parameters(context: &Context, kernel: &str) -> Vec<String> {
    let Some(function) = context.ptx_function(kernel) else {
        let from_elf =
            context.elf.functions.get(kernel).into_iter().flat_map(|info| &info.parameters);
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
    let mut faults = Faults::new(context.style);
    let below = context.ptx_declarations_after(kernel).flat_map(|declared| &declared.variables);
    let stray =
        below.filter(|variable| variable.space == ".tex" && faults.is_reproduced(Fault::StrayType));
    let stray: String = stray.map(|texture| format!(" {}", texture.element_type)).collect();
    let declare = |(index, parameter): (usize, &DeclaredVariable)| {
        let DeclaredVariable { name, element_type, alignment, size, .. } = parameter;
        let stray = if index + 1 == function.parameters.len() { stray.as_str() } else { "" };
        match parameter.is_array {
            true => format!(".param .align {alignment} .b8{stray} {name}[{size}]"),
            false => format!(".param {element_type}{stray} {name}"),
        }
    };
    function.parameters.iter().enumerate().map(declare).collect()
}
