//! What comes before a module's functions: its header, and the variables and banks that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use ptxls_syntax::elf::SymbolKind;
use smol_str::SmolStr;

use super::data::{Data, declare_data};
use crate::isa::{CONSTANT_BYTES, Generation, Target, Version};
use crate::model::elf::Elf;
use crate::print::needs::Requirement;
use crate::print::statement::identifier;

/// Whole lines, from `.version` to the first function.
pub(in crate::print) fn module_header(
    elf: &Elf,
    target: Target,
    generation: Generation,
    requirements: &[Requirement],
) -> String {
    let requirements: BTreeSet<Requirement> = requirements.iter().cloned().collect();
    let mut text = format!(".version {}+\n.target {target}\n.address_size 64\n\n", Version::LATEST);
    let banks = requirements.iter().filter_map(|it| match *it {
        Requirement::Bank(bank, _) if bank != generation.literal_bank() => Some(bank),
        _ => None,
    });
    let banks: Vec<(u8, Option<Data>)> =
        banks.map(|bank| (bank, elf.bank(bank.into(), "").map(Data::from))).collect();
    let mut variables = global_variables(elf);
    // An initialiser can name only what is declared above it.
    variables.sort_by_key(|(_, data)| !data.relocations().is_empty());

    let data =
        banks.iter().filter_map(|bank| bank.1).chain(variables.iter().map(|variable| variable.1));
    let mut named = requirements;
    for relocation in data.flat_map(Data::relocations) {
        named.insert(Requirement::Variable(identifier(&relocation.symbol)));
    }
    declare_outsiders(&mut text, elf, &named, &variables);
    for (name, data) in &variables {
        declare_data(&mut text, ".global", 16, name, Some(*data), |_| None);
    }
    let mut aliased: BTreeSet<SmolStr> = variables.iter().map(|(name, _)| name.clone()).collect();
    aliased.extend(named.iter().filter_map(|it| {
        if let Requirement::Variable(name) = it { Some(name.clone()) } else { None }
    }));
    for (bank, data) in banks {
        if bank == 0 {
            // On an unknown target, nothing says where the driver's part ends.
            let size = target.bank0().map_or(CONSTANT_BYTES, |bank0| bank0.parameters.into());
            let _ = writeln!(text, ".const .align 16 .b8 constant0[{size}];");
            continue;
        }
        declare_data(&mut text, ".const", 16, &format!("constant{bank}"), data, |_| None);
        let is_users = bank == generation.user_bank();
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

pub(in crate::print) fn global_variables(elf: &Elf) -> Vec<(SmolStr, Data<'_>)> {
    let sections =
        [".nv.global.init", ".nv.global"].into_iter().filter_map(|name| elf.section(name));
    let mut seen = BTreeSet::new();
    let variables = sections.flat_map(|section| {
        // Some compilers give the section a plain symbol of its own name.
        elf.symbols_in(section).filter(|it| it.name != section.name).map(move |it| {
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
