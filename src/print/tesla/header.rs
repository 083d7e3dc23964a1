//! What comes before a module's kernels: its header, its textures, its banks and its variables.

use std::fmt::Write;

use ptxls_syntax::elf::SymbolKind;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::ir::{Fault, Faults, Style};
use crate::isa::{CONSTANT_BYTES, Space, Target};
use crate::model::elf::{Section, Symbol};
use crate::model::{self, Db, Image};
use crate::print::needs::Requirement;

const BANK_WORDS: u64 = CONSTANT_BYTES / 4;

/// Whole lines, from `.version` to the first kernel.
pub(in crate::print) fn module_header(
    db: &dyn Db,
    image: Image,
    target: Target,
    requirements: &[Requirement],
    style: Style,
) -> String {
    let mut faults = Faults::new(style);
    let header = model::ptx_declarations(db, image).find(|declared| !declared.targets.is_empty());
    let version = header.and_then(|header| header.version.as_deref()).unwrap_or("1.4");
    let targets = header.map_or(target.to_string(), |header| header.targets.join(", "));
    let mut text = format!(".version {version}+\n.target {targets}\n");
    let mut declared = FxHashSet::default();
    let (mut textures, mut globals, mut required_banks) = (Vec::new(), Vec::new(), Vec::new());
    for requirement in requirements {
        match requirement {
            Requirement::Texture(name) => textures.push(name),
            Requirement::Variable(name) => globals.push(name),
            Requirement::Bank(_, name) => required_banks.push(name),
            Requirement::Function(_) | Requirement::Defined { .. } => {}
        }
    }
    let in_ptx = model::ptx_declarations(db, image)
        .flat_map(|run| &run.variables)
        .filter(|named| named.is_in(Space::Tex));
    for texture in in_ptx
        .map(|named| &named.name)
        .chain(textures)
        .filter(|&name| declared.insert(name.clone()))
    {
        let _ = writeln!(text, ".tex .u64 {texture};");
    }

    text.push('\n');
    let elf = model::elf(db, image);
    let banks =
        elf.section(".nv.constant0").map(|section| ("constant0".into(), section)).into_iter();
    let own_banks = elf.sections.iter().filter_map(|section| {
        Some((format!("constant1{}", section.name.strip_prefix(".nv.constant1.")?), section))
    });
    for (name, section) in banks.chain(own_banks) {
        declare_bank(&mut text, &name, section);
        declared.insert(name.into());
    }
    for bank in required_banks.into_iter().filter(|&name| !declared.contains(name)) {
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
    for global in globals.into_iter().filter(|&name| !declared.contains(name)) {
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
