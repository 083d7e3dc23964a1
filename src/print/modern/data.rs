//! Declares a variable or a bank with the contents that the ELF gives it.

use std::fmt::Write;

use crate::model::elf::{AddressPart, Relocation, Section};
use crate::print::statement::identifier;

const VALUES_PER_LINE: usize = 16;

/// A variable's or a bank's part of a section.
#[derive(Clone, Copy)]
pub(in crate::print) struct Data<'a> {
    pub section: &'a Section,
    pub start: u64,
    pub size: u64,
}

impl<'a> From<&'a Section> for Data<'a> {
    fn from(section: &'a Section) -> Data<'a> {
        Data { section, start: 0, size: section.size.unwrap_or(section.bytes.len() as u64) }
    }
}

impl<'a> Data<'a> {
    pub fn relocations(self) -> &'a [Relocation] {
        let all = &self.section.relocations;
        let from = |offset: u64| all.partition_point(|relocation| relocation.offset < offset);
        &all[from(self.start)..from(self.start.saturating_add(self.size))]
    }

    /// The initial bytes, without the zeros at their end.
    pub fn bytes(self) -> &'a [u8] {
        self.section.initial_bytes(self.start, self.size)
    }
}

/// Declares an array with its initial values: bytes, or words where some of them are addresses.
pub(in crate::print) fn declare_data(
    text: &mut String,
    space: &str,
    alignment: u64,
    name: &str,
    data: Option<Data>,
    code_address: impl Fn(&str) -> Option<u64>,
) {
    let Some(data) = data.filter(|data| data.size > 0) else {
        let _ = writeln!(text, ".extern {space} .align {alignment} .b8 {name}[];");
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
    let address = |symbol: &str, addend: u64| match code_address(symbol) {
        Some(address) => format!("{:#x}", address.wrapping_add(addend)),
        None if addend == 0 => identifier(symbol).to_string(),
        None => format!("{}+{addend}", identifier(symbol)),
    };
    let value =
        |index: u64| match data.section.relocation_at(data.start.saturating_add(index * width)) {
            None => number(index).to_string(),
            Some(Relocation { part: AddressPart::Byte(byte), symbol, addend, .. }) => {
                format!("{:#x}({})", 0xffu64 << (8 * byte), address(symbol, *addend))
            }
            Some(Relocation { part: AddressPart::High, .. }) => "0".to_owned(),
            Some(relocation) => {
                address(&relocation.symbol, relocation.addend.wrapping_add(number(index)))
            }
        };
    let ty = if relocations.is_empty() { "b8".to_owned() } else { format!("u{}", width * 8) };
    let _ = write!(text, "{space} .align {alignment} .{ty} {name}[{}]", data.size.div_ceil(width));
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
