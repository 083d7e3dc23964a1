//! What comes before a module's functions: how to compile it, its helpers and its variables.

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::ctype::{BYTE, CType, Class};
use super::expression::Expression;
use super::function::{OLDEST_TARGET, signature};
use super::memory::VARIABLE_MARK;
use super::names::c_name;
use super::statements::outside_name;
use crate::isa::driver;
use crate::isa::{Space, Target};
use crate::model::elf::AddressPart;
use crate::print::function::PrintedFunction;
use crate::print::globals::{Contents, Globals, Variable};
use crate::print::modern::Data;
use crate::print::program::convention;

const VALUES_PER_LINE: usize = 8;

/// Every element before an address must be written out, so its offset in a variable is limited.
const FARTHEST_ADDRESS: u64 = 1 << 24;

/// Whole lines, up to the first function. It also settles how the functions spell the module's variables.
pub(in crate::print) fn module_header(
    globals: &Globals,
    target: Target,
    mut functions: Vec<&mut PrintedFunction>,
) -> String {
    let mut text =
        format!("// Compile with: nvcc -arch={} -fmad=false\n\n", target.max(OLDEST_TARGET));
    let helpers: BTreeSet<&String> =
        functions.iter().flat_map(|function| &function.helpers).collect();
    helpers.iter().for_each(|helper| _ = writeln!(text, "{helper}"));
    text.push_str(if helpers.is_empty() { "" } else { "\n" });

    for (name, _) in &globals.functions {
        if name == "vprintf" {
            let _ = writeln!(text, "{}", convention::VPRINTF_DECLARATION);
        }
        let (arguments, result_count, result_bits) = convention::widths_of(name);
        let signature = signature(&outside_name(name), &arguments, result_count, result_bits);
        let _ = match driver::prototype(name).map(forwarding_call) {
            Some(body) => writeln!(text, "static __forceinline__ {signature} {{ {body} }}"),
            None => writeln!(text, "extern \"C\" {signature};"),
        };
    }
    // A variable takes the type that its first use wants, if its contents allow.
    let mut wanted = FxHashMap::default();
    for part in
        functions.iter().flat_map(|function| function.text.split(VARIABLE_MARK).skip(1).step_by(2))
    {
        let mut fields = part.split(':');
        if let (Some(name), Some(ty)) = (fields.next(), fields.next().and_then(CType::parse)) {
            wanted.entry(name.to_owned()).or_insert(ty);
        }
    }
    let mut chosen = FxHashMap::default();
    for variable in &globals.variables {
        let name = c_name(&variable.name);
        let declared = declare(
            &mut text,
            globals,
            variable,
            &name,
            wanted.get(&name).copied().unwrap_or(BYTE),
        );
        if !holds_its_addresses(globals, variable, declared.0) {
            let _ = writeln!(text, "// cannot work: C++ cannot place the addresses in `{name}`");
            functions.iter_mut().take(1).for_each(|function| function.unworkable += 1);
        }
        chosen.insert(name, declared);
    }
    for function in functions.into_iter().filter(|function| function.text.contains(VARIABLE_MARK)) {
        let parts = function.text.split(VARIABLE_MARK).enumerate();
        function.text = parts
            .map(|(at, part)| if at % 2 == 0 { part.to_owned() } else { spell(part, &chosen) })
            .collect();
    }
    text.truncate(text.trim_end().len());
    text + "\n"
}

/// The body of the function through which a translation calls one of the driver's.
fn forwarding_call(known: &driver::Prototype) -> String {
    let call = format!("{};", known.call);
    known
        .result
        .map_or_else(|| call.clone(), |bits| format!("return ({}){call}", CType::unsigned(bits)))
}

/// A variable's type, and whether it is one number and no array.
type Declared = (CType, bool);

fn spell(mark: &str, chosen: &FxHashMap<String, Declared>) -> String {
    let fields: Vec<&str> = mark.split(':').collect();
    let (name, ty, is_element) =
        (fields[0], fields.get(1).copied().unwrap_or_default(), fields.len() > 2);
    match (chosen.get(name).filter(|it| it.0.to_string() == ty).map(|it| it.1), is_element) {
        (Some(true), true) | (Some(false), false) => name.to_owned(),
        (Some(true), false) => format!("(&{name})"),
        (Some(false), true) => format!("{name}[0]"),
        (None, true) => format!("(*({ty} *)&{name})"),
        (None, false) => format!("(({ty} *)&{name})"),
    }
}

fn declare(
    text: &mut String,
    globals: &Globals,
    variable: &Variable,
    name: &str,
    wanted: CType,
) -> Declared {
    let space = match variable.space {
        Space::Const => "__constant__",
        Space::Shared => "__shared__",
        _ => "__device__",
    };
    let (size, data) = match variable.contents {
        Contents::Known(data) => (data.size.max(1), Some(data)),
        Contents::Blank(size) => (size, None),
        Contents::Outside => {
            let _ = writeln!(text, "extern {space} {}[];", wanted.declare(name));
            return (wanted, false);
        }
    };
    let has_address = data
        .is_some_and(|data| data.relocations().iter().any(|it| it.part == AddressPart::Whole64));
    let mut candidates = [
        if has_address { CType::unsigned(64) } else { wanted },
        CType::unsigned(wanted.bits()),
        BYTE,
    ]
    .into_iter();
    let (ty, values) = candidates
        .find_map(|ty| {
            Some((ty, data.map_or(Some(Vec::new()), |data| initial_values(globals, data, ty))?))
                .filter(|_| size.is_multiple_of(ty.bytes() as u64))
        })
        .unwrap_or((BYTE, Vec::new()));
    let count = size / ty.bytes() as u64;
    let alignment = if count > 1 && variable.alignment > ty.bytes() as u64 {
        format!("__align__({}) ", variable.alignment)
    } else {
        String::new()
    };
    let _ = write!(text, "{space} {alignment}{}", ty.declare(name));
    if let Some(string) = data.filter(|_| ty == BYTE).and_then(as_string) {
        let _ = writeln!(text, "[{count}] = {string};");
        return (ty, false);
    }
    let rows: Vec<String> = values
        .chunks(VALUES_PER_LINE * if ty == BYTE { 2 } else { 1 })
        .map(|row| row.join(", "))
        .collect();
    let _ = match (count, &rows[..]) {
        (1, []) => writeln!(text, ";"),
        (1, _) => writeln!(text, " = {};", rows[0]),
        (_, []) => writeln!(text, "[{count}];"),
        (_, [only]) => writeln!(text, "[{count}] = {{{only}}};"),
        _ => writeln!(text, "[{count}] = {{\n    {}\n}};", rows.join(",\n    ")),
    };
    (ty, count == 1)
}

/// A literal for contents that are plain text with one zero at the end, such as a format for `printf`.
fn as_string(data: Data) -> Option<String> {
    let bytes = data.bytes().strip_suffix(&[0]).unwrap_or(data.bytes());
    let is_text = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    let is_string =
        bytes.len() > 1 && bytes.len() as u64 + 1 == data.size && bytes.iter().all(is_text);
    // Two question marks could start a trigraph.
    is_string.then(|| format!("\"{}\"", bytes.escape_ascii()).replace("??", "?\\?"))
}

/// An initialiser can give an address only as a whole element.
fn holds_its_addresses(globals: &Globals, variable: &Variable, ty: CType) -> bool {
    let Contents::Known(data) = variable.contents else { return true };
    data.relocations().iter().all(|it| {
        let offset = it.offset - data.start;
        let is_element =
            it.part == AddressPart::Whole64 && ty.bytes() == 8 && offset.is_multiple_of(8);
        offset < FARTHEST_ADDRESS && (is_element || globals.code_address(&it.symbol).is_some())
    })
}

/// A variable's first elements, up to the last that is not zero. It is `None` if one has no literal in `ty`.
fn initial_values(globals: &Globals, data: Data, ty: CType) -> Option<Vec<String>> {
    let (mut bytes, width) = (data.bytes().to_vec(), ty.bytes() as usize);
    let mut addresses = FxHashMap::default();
    for relocation in
        data.relocations().iter().filter(|it| it.offset - data.start < FARTHEST_ADDRESS)
    {
        let (start, length) =
            ((relocation.offset - data.start) as usize, relocation.part.width() as usize);
        bytes.resize(bytes.len().max(start + length), 0);
        match globals.code_address(&relocation.symbol) {
            Some(_) if relocation.part == AddressPart::High => {}
            Some(address) => bytes[start..start + length]
                .copy_from_slice(&address.wrapping_add(relocation.addend).to_le_bytes()[..length]),
            None => _ = addresses.insert(start, relocation),
        }
    }
    let value = |(index, element): (usize, &[u8])| {
        let number = element.iter().rev().fold(0u64, |number, &byte| number << 8 | u64::from(byte));
        if let Some(relocation) = addresses.get(&(index * width)).filter(|_| width == 8) {
            return Some(format!(
                "({ty})&{} + {}",
                c_name(&relocation.symbol),
                relocation.addend.wrapping_add(number)
            ));
        }
        Some(Expression::bare_literal(number, ty).text)
            .filter(|text| !ty.is(Class::Float) || !text.starts_with('_'))
    };
    bytes.chunks(width).enumerate().map(value).collect()
}
