//! What comes before a module's functions: its header, and the variables and banks that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use ptxls_syntax::elf::SymbolKind;
use smol_str::{SmolStr, format_smolstr};

use crate::isa::ptx::Version;
use crate::isa::sass::parameter_base;
use crate::isa::{Generation, Target};
use crate::model::elf::{AddressPart, Elf, Relocation, Section};
use crate::print::Context;

const VALUES_PER_LINE: usize = 16;

/// Something that a function needs the module to declare, or to know.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Requirement {
    Bank(u32),
    Function(SmolStr),
    Variable(SmolStr),
    Defined { name: SmolStr, is_kernel: bool },
}

impl Requirement {
    pub fn encode(&self) -> SmolStr {
        match self {
            Requirement::Bank(bank) => format_smolstr!("bank {bank}"),
            Requirement::Function(name) => format_smolstr!("function {name}"),
            Requirement::Variable(name) => format_smolstr!("variable {name}"),
            Requirement::Defined { name, is_kernel: true } => format_smolstr!("kernel {name}"),
            Requirement::Defined { name, is_kernel: false } => format_smolstr!("callee {name}"),
        }
    }

    fn decode(text: &SmolStr) -> Option<Requirement> {
        match text.split_once(' ')? {
            ("bank", bank) => bank.parse().ok().map(Requirement::Bank),
            ("function", name) => Some(Requirement::Function(name.into())),
            ("variable", name) => Some(Requirement::Variable(name.into())),
            (kind, name) => {
                Some(Requirement::Defined { name: name.into(), is_kernel: kind == "kernel" })
            }
        }
    }
}

/// An ELF symbol as a PTX name, which cannot hold a dot or start with a digit.
pub(super) fn identifier(symbol: &str) -> SmolStr {
    let is_legal =
        |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '$');
    let prefix = (!symbol.starts_with(|first: char| !first.is_ascii_digit())).then_some('_');
    prefix.into_iter().chain(symbol.chars().map(|it| if is_legal(it) { it } else { '_' })).collect()
}

/// A variable's or a bank's part of a section.
#[derive(Clone, Copy)]
pub(super) struct Data<'a> {
    section: &'a Section,
    start: u64,
    size: u64,
}

impl<'a> From<&'a Section> for Data<'a> {
    fn from(section: &'a Section) -> Data<'a> {
        Data { section, start: 0, size: section.size.unwrap_or(section.bytes.len() as u64) }
    }
}

impl<'a> Data<'a> {
    fn relocations(self) -> &'a [Relocation] {
        let all = &self.section.relocations;
        let from = |offset: u64| all.partition_point(|relocation| relocation.offset < offset);
        &all[from(self.start)..from(self.start.saturating_add(self.size))]
    }

    /// The initial bytes, without the zeros at their end.
    fn bytes(self) -> &'a [u8] {
        let bytes = &self.section.bytes;
        let clamp = |offset: u64| offset.min(bytes.len() as u64) as usize;
        let own = &bytes[clamp(self.start)..clamp(self.start.saturating_add(self.size))];
        &own[..own.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
    }
}

/// Declares an array with its initial values: bytes, or words where some of them are addresses.
pub(super) fn declare_data(
    text: &mut String,
    space: &str,
    name: &str,
    data: Option<Data>,
    code_address: impl Fn(&str) -> Option<u64>,
) {
    let Some(data) = data.filter(|data| data.size > 0) else {
        let _ = writeln!(text, ".extern {space} .align 16 .b8 {name}[];");
        return;
    };
    let (bytes, relocations) = (data.bytes(), data.relocations());
    let width = relocations.iter().map(|it| it.part.width()).min().unwrap_or(1);
    let number = |index: u64| {
        let bytes = bytes.iter().skip((index * width) as usize).take(width as usize);
        bytes.rev().fold(0u64, |number, &byte| number << 8 | u64::from(byte))
    };
    let filled = relocations
        .last()
        .map_or(0, |last| last.offset - data.start + 1)
        .min(1 << 24)
        .max(bytes.len() as u64);
    let value =
        |index: u64| match data.section.relocation_at(data.start.saturating_add(index * width)) {
            None => number(index).to_string(),
            Some(Relocation { part: AddressPart::High, .. }) => "0".to_owned(),
            Some(relocation) => {
                let addend = relocation.addend.wrapping_add(number(index));
                match code_address(&relocation.symbol) {
                    Some(address) => format!("{:#x}", address.wrapping_add(addend)),
                    None if addend == 0 => identifier(&relocation.symbol).to_string(),
                    None => format!("{}+{addend}", identifier(&relocation.symbol)),
                }
            }
        };
    let ty = if width == 1 { "b8".to_owned() } else { format!("u{}", width * 8) };
    let _ = write!(text, "{space} .align 16 .{ty} {name}[{}]", data.size.div_ceil(width));
    let count = filled.div_ceil(width);
    for index in 0..count {
        let starts_line = count > VALUES_PER_LINE as u64 && index % VALUES_PER_LINE as u64 == 0;
        let separator = match (index == 0, starts_line) {
            (true, true) => " = {\n\t",
            (true, false) => " = {",
            (false, true) => ",\n\t",
            (false, false) => ", ",
        };
        let _ = write!(text, "{separator}{}", value(index));
    }
    text.push_str(if count > 0 { "};\n" } else { ";\n" });
}

pub(in crate::print) fn module_header(
    context: &Context,
    target: Target,
    requirements: &[SmolStr],
) -> String {
    let elf = context.elf;
    let requirements: BTreeSet<Requirement> =
        requirements.iter().filter_map(Requirement::decode).collect();
    let mut text = format!(".version {}+\n.target {target}\n.address_size 64\n\n", Version::LATEST);
    let banks = requirements
        .iter()
        .filter_map(|it| if let Requirement::Bank(bank) = it { Some(*bank) } else { None });
    let banks: Vec<(u32, Option<Data>)> =
        banks.map(|bank| (bank, elf.bank(bank, "").map(Data::from))).collect();
    let mut variables = global_variables(elf);
    // An initialiser can name only what is declared above it.
    variables.sort_by_key(|(_, data)| !data.relocations().is_empty());

    let data =
        banks.iter().filter_map(|bank| bank.1).chain(variables.iter().map(|variable| variable.1));
    let mut named = requirements.clone();
    for relocation in data.flat_map(Data::relocations) {
        named.insert(Requirement::Variable(identifier(&relocation.symbol)));
    }
    declare_outsiders(&mut text, elf, &named, &variables);
    for (name, data) in &variables {
        declare_data(&mut text, ".global", name, Some(*data), |_| None);
    }
    let mut aliased: BTreeSet<SmolStr> = variables.iter().map(|(name, _)| name.clone()).collect();
    aliased.extend(named.iter().filter_map(|it| {
        if let Requirement::Variable(name) = it { Some(name.clone()) } else { None }
    }));
    for (bank, data) in banks {
        if bank == 0 {
            let _ = writeln!(text, ".const .align 16 .b8 constant0[{}];", parameter_base(target));
            continue;
        }
        declare_data(&mut text, ".const", &format!("constant{bank}"), data, |_| None);
        let is_users = bank == if target.generation() == Generation::Fermi { 2 } else { 3 };
        for symbol in data.iter().filter(|_| is_users).flat_map(|data| elf.symbols_in(data.section))
        {
            let (name, size, offset) =
                (identifier(&symbol.name), symbol.size.max(1), symbol.offset);
            if aliased.insert(name.clone()) {
                let _ = writeln!(
                    text,
                    ".const .b8 {name}[{size}];\n.constptr {name}, constant{bank}, {offset};"
                );
            }
        }
    }
    text.truncate(text.trim_end().len());
    text + "\n"
}

fn global_variables(elf: &Elf) -> Vec<(SmolStr, Data<'_>)> {
    let sections =
        [".nv.global.init", ".nv.global"].into_iter().filter_map(|name| elf.section(name));
    let mut seen = BTreeSet::new();
    let variables = sections.flat_map(|section| {
        elf.symbols_in(section).map(move |it| {
            (identifier(&it.name), Data { section, start: it.offset, size: it.size })
        })
    });
    variables.filter(|(name, _)| seen.insert(name.clone())).collect()
}

/// Declares the names that no global variable here has: functions, shared variables, and what other modules define.
fn declare_outsiders(
    text: &mut String,
    elf: &Elf,
    named: &BTreeSet<Requirement>,
    variables: &[(SmolStr, Data)],
) {
    let mut declared: BTreeSet<&str> = variables.iter().map(|(name, _)| name.as_str()).collect();
    let functions = elf.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
    let functions: BTreeSet<SmolStr> = functions.map(|symbol| identifier(&symbol.name)).collect();
    // Until code is linked, its shared variables have no addresses.
    let shared = elf.symbols.iter().filter(|symbol| symbol.section.contains(".shared"));
    let shared: BTreeMap<SmolStr, u64> =
        shared.map(|symbol| (identifier(&symbol.name), symbol.size)).collect();
    for requirement in named {
        let (Requirement::Function(name) | Requirement::Variable(name)) = requirement else {
            continue;
        };
        let is_defined =
            |is_kernel| named.contains(&Requirement::Defined { name: name.clone(), is_kernel });
        let _ = match requirement {
            _ if !declared.insert(name) || is_defined(true) => Ok(()),
            _ if is_defined(false) => writeln!(text, ".func {name}();"),
            Requirement::Variable(_) if let Some(size @ 1..) = shared.get(name) => {
                writeln!(text, ".shared .align 16 .b8 {name}[{size}];")
            }
            Requirement::Variable(_) if shared.contains_key(name) => {
                writeln!(text, ".extern .shared .align 16 .b8 {name}[];")
            }
            Requirement::Variable(_) if !functions.contains(name) => {
                writeln!(text, ".extern .global .b8 {name}[];")
            }
            _ => writeln!(text, ".extern .func {name}();"),
        };
    }
}
