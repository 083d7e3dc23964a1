//! Prints the operations of one instruction as statements.

use std::fmt::Write;

use smol_str::{SmolStr, format_smolstr};

use super::mnemonic::write_mnemonic;
use crate::ir::{
    Condition, File, Function, Guard, Operand, Operation, Operator, Register, Spelled, SymbolKind,
    Test, Value,
};
use crate::isa::{Space, Word};
use crate::model::sass::Listing;

/// A listing with the function that was lifted from it.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub listing: &'a Listing,
    pub function: &'a Function,
}

/// An ELF symbol as a PTX name, which cannot hold a dot or start with a digit.
pub(super) fn identifier(symbol: &str) -> SmolStr {
    let is_legal =
        |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '$');
    let prefix = (!symbol.starts_with(|first: char| !first.is_ascii_digit())).then_some('_');
    prefix.into_iter().chain(symbol.chars().map(|it| if is_legal(it) { it } else { '_' })).collect()
}

/// The name of a file's registers, and whether a number follows it.
pub(super) fn spelling(file: File) -> (&'static str, bool) {
    match file {
        File::General => ("$r", true),
        File::Uniform => ("$ur", true),
        File::Predicate | File::Flags => ("$p", true),
        File::UniformPredicate => ("$up", true),
        File::Barrier => ("$b", true),
        File::Address => ("$ofs", true),
        File::Temporary => ("$t", true),
        File::WideTemporary => ("$td", true),
        File::PredicateTemporary => ("$tp", true),
        File::ReturnAddress => ("$rpc", true),
        File::Virtual => ("%r", true),
        File::Carry => ("$cf", false),
        File::SecondCarry => ("$cg", false),
        File::Zero => ("$zf", false),
        File::Sign => ("$sf", false),
        File::Overflow => ("$of", false),
        File::BarrierResult => ("$br", false),
        File::AlwaysZero => ("$r124", false),
        File::Discard => ("$o127", false),
    }
}

impl Printer<'_> {
    /// The statements that an instruction becomes. An untranslated one has none.
    pub fn statements(self, instruction: usize) -> Vec<String> {
        let mut text = String::new();
        self.write_instruction(&mut text, instruction);
        text.lines().map(|line| line.trim_start().to_owned()).collect()
    }

    /// Pasted lines have no name, so the function gets one.
    pub(super) fn name(self) -> SmolStr {
        match (&self.listing.name, self.listing.is_tesla()) {
            (Some(name), _) => self.symbol_name(name),
            (None, true) => "kernel".into(),
            (None, false) => "pasted".into(),
        }
    }

    /// The simulator's converter leaves names as they are.
    pub(super) fn symbol_name(self, symbol: &str) -> SmolStr {
        if self.listing.is_tesla() { symbol.into() } else { identifier(symbol) }
    }

    pub(super) fn label(self, instruction: usize) -> SmolStr {
        format_smolstr!("l0x{:08x}", self.listing.instructions[instruction].address)
    }

    /// The array that stands for a constant bank. A function's own literals carry its name.
    pub(super) fn bank_name(self, bank: u8) -> SmolStr {
        let owner = if bank == self.listing.generation.literal_bank() {
            self.name()
        } else {
            SmolStr::default()
        };
        format_smolstr!("constant{bank}{owner}")
    }

    /// The predicate in which an instruction's switch tests its keys.
    pub(super) fn scratch_predicate(self, instruction: usize) -> Register {
        let mut count = 0;
        for operation in self.function.operations_of(instruction) {
            self.function.visit_writes(operation, |register, _| {
                count = if register.file == File::PredicateTemporary {
                    count.max(register.index() + 1)
                } else {
                    count
                }
            });
        }
        Register::new(File::PredicateTemporary, count)
    }

    /// Appends whole lines.
    pub(super) fn write_instruction(self, text: &mut String, instruction: usize) {
        let chooser = || format_smolstr!("{}_callee", self.label(instruction));
        let operations = self.function.operations_of(instruction);
        for operation in operations {
            match operation.operator {
                Operator::Opaque { .. } => {}
                Operator::Switch(test) => self.write_switch(text, operation, test, operation.guard),
                Operator::CallSwitch(_) => {
                    write_guard(text, operation.guard);
                    let _ = writeln!(text, "callp {};", chooser());
                }
                _ => self.write_operation(text, operation),
            }
        }
        // The callee may change any register, so the choice among several is made inside the call.
        for operation in operations {
            if let Operator::CallSwitch(test) = operation.operator {
                let _ = writeln!(text, "{}:", chooser());
                self.write_switch(text, operation, test, None);
            }
        }
    }

    fn write_operation(self, text: &mut String, operation: &Operation) {
        write_guard(text, operation.guard);
        let start = text.len();
        write_mnemonic(text, &operation.operator, self.listing.is_tesla());
        if operation.is_half_size {
            text.insert_str(text[start..].find('.').map_or(text.len(), |dot| start + dot), ".half");
        }
        // Tesla's `PBK` does nothing, and names a label only so that the label is printed.
        let is_silent = matches!(operation.operator, Operator::Nothing);
        for (position, operand) in
            self.function.operands(operation).iter().enumerate().filter(|_| !is_silent)
        {
            text.push_str(if position == 0 { " " } else { ", " });
            self.write_operand(text, operand, &operation.operator);
        }
        text.push_str(";\n");
    }

    /// PTXPlus has no jump table, so each key but the last gets a test and a branch.
    fn write_switch(
        self,
        text: &mut String,
        operation: &Operation,
        test: Test,
        guard: Option<Guard>,
    ) {
        let [Operand::Value(selector), Operand::Vector(keys), Operand::Vector(labels)] =
            self.function.operands(operation)
        else {
            return;
        };
        let is_chosen = self.scratch_predicate(operation.instruction as usize);
        for (position, (&key, &label)) in keys.iter().zip(labels).enumerate() {
            if position + 1 < labels.len() {
                let guarded = guard.map(|Guard { register, condition }| match condition {
                    Condition::False => Value::Negated(register),
                    _ => Value::Register(register),
                });
                let _ = write!(
                    text,
                    "\tsetp.{}{}.u32 ",
                    test.word(),
                    if guard.is_some() { ".and" } else { "" }
                );
                self.write_values(
                    text,
                    [Value::Register(is_chosen), *selector, key].into_iter().chain(guarded),
                    ", ",
                );
                text.push_str(";\n");
                write_guard(text, Some(Guard { register: is_chosen, condition: Condition::True }));
            } else {
                write_guard(text, guard);
            }
            text.push_str("bra ");
            self.write_value(text, label);
            text.push_str(";\n");
        }
    }

    fn write_operand(self, text: &mut String, operand: &Operand, operator: &Operator) {
        match *operand {
            Operand::Value(value) => self.write_value(text, value),
            Operand::Negated(value) => {
                text.push('-');
                self.write_value(text, value);
            }
            // Tesla's dialect puts the flags first, and parts them from a comparison's result by a slash.
            Operand::Both(ref both) if self.listing.is_tesla() => {
                let is_comparison = match operator {
                    Operator::Generic(mnemonic) => mnemonic.opcode.name == "set",
                    _ => matches!(operator, Operator::CompareToNumber(..)),
                };
                self.write_values(text, [both[1], both[0]], if is_comparison { "/" } else { "|" })
            }
            Operand::Both(ref both) => self.write_values(text, **both, "|"),
            Operand::Selected(value, selector) => {
                self.write_value(text, value);
                let _ = write!(text, ".{}", selector.word());
            }
            Operand::Vector(ref values) => self.write_vector(text, values.iter().copied()),
            Operand::Address(base, offset) => self.write_address(text, base, offset, false, 1),
            Operand::Incrementing(base, offset) => {
                self.write_address(text, base, offset.into(), true, 1)
            }
            Operand::Element { array, index, offset } => {
                self.write_value(text, Value::Symbol(array, 0));
                self.write_address(
                    text,
                    index.map_or(Value::Integer(0), Value::Register),
                    offset,
                    false,
                    1,
                );
            }
            Operand::Coordinates(ref values) => {
                text.push('[');
                self.write_values(text, values.first().copied(), "");
                // A query names the texture alone.
                if values.len() > 1 {
                    text.push_str(", ");
                    self.write_vector(text, values.iter().skip(1).copied());
                }
                text.push(']');
            }
        }
    }

    /// `digits` is the least number of hexadecimal digits. Tesla's dialect always has four.
    fn write_address(
        self,
        text: &mut String,
        base: Value,
        offset: i64,
        increments: bool,
        digits: usize,
    ) {
        let is_tesla = self.listing.is_tesla();
        text.push('[');
        let _ = match (base, base.number()) {
            (_, Some(_)) if is_tesla => write!(text, "0x{:04x}", offset as u32),
            (_, Some(number)) => write!(text, "0x{:0digits$x}", number.wrapping_add_signed(offset)),
            (Value::Symbol(symbol, own), _) => {
                self.write_value(text, Value::Symbol(symbol, own.wrapping_add(offset)));
                Ok(())
            }
            _ => {
                self.write_value(text, base);
                let is_data = base
                    .registers()
                    .all(|register| matches!(register.file, File::General | File::AlwaysZero));
                match offset {
                    0 if !is_tesla || is_data => Ok(()),
                    _ if is_tesla => write!(
                        text,
                        "{}0x{:04x}",
                        if increments { "+=" } else { "+" },
                        offset as u32
                    ),
                    _ => write!(
                        text,
                        "+{}0x{:0digits$x}",
                        if offset < 0 { "-" } else { "" },
                        offset.unsigned_abs()
                    ),
                }
            }
        };
        text.push(']');
    }

    fn write_vector(self, text: &mut String, values: impl IntoIterator<Item = Value>) {
        text.push('{');
        self.write_values(text, values, ",");
        text.push('}');
    }

    fn write_values(
        self,
        text: &mut String,
        values: impl IntoIterator<Item = Value>,
        separator: &str,
    ) {
        for (position, value) in values.into_iter().enumerate() {
            text.push_str(if position == 0 { "" } else { separator });
            self.write_value(text, value);
        }
    }

    fn write_value(self, text: &mut String, value: Value) {
        let is_tesla = self.listing.is_tesla();
        match value {
            Value::Register(register) | Value::Piece(register) => write_register(text, register),
            Value::Negated(register) => {
                text.push(if register.file.holds_predicates() { '!' } else { '-' });
                write_register(text, register);
            }
            Value::Half(register, word) => {
                write_register(text, register);
                text.push_str(if word == Word::Low { ".lo" } else { ".hi" });
            }
            Value::Pair(low, high) => self.write_vector(text, [low.into(), high.into()]),
            Value::NegatedPair(low, high) => {
                text.push('-');
                self.write_vector(text, [low, high].map(Value::Register));
            }
            Value::Integer(number) if is_tesla => _ = write!(text, "{number:#x}"),
            Value::Integer(number) => _ = write!(text, "{number}"),
            Value::Bits(bits) if is_tesla => _ = write!(text, "{bits:#010x}"),
            Value::Bits(bits) => _ = write!(text, "{bits:#x}"),
            Value::Float(bits) => write_float(text, bits),
            Value::Double(bits) => match f64::from_bits(bits) {
                double if double.is_normal() || bits == 0 => _ = write!(text, "{double:?}"),
                _ => _ = write!(text, "0d{bits:016X}"),
            },
            Value::Truth(truth) => text.push(if truth { '1' } else { '0' }),
            Value::Special(register, axis) => {
                text.push_str(&register.name);
                text.extend(axis.map(|axis| [".x", ".y", ".z", ".w"][usize::from(axis)]));
            }
            Value::Memory { space, index, offset, increments } => {
                match space {
                    Space::Bank(bank) => text.push_str(&self.bank_name(bank)),
                    _ => text.push_str(&space.name()[..1]),
                }
                self.write_address(
                    text,
                    index.map_or(Value::Integer(0), Value::Register),
                    offset.into(),
                    increments,
                    4,
                );
            }
            Value::Symbol(symbol, offset) => {
                match self.function[symbol].kind {
                    SymbolKind::Bank(bank) => text.push_str(&self.bank_name(bank)),
                    _ => text.push_str(&self.symbol_name(&self.function[symbol].name)),
                }
                if offset != 0 {
                    let _ = write!(text, "+{offset}");
                }
            }
            Value::Label(instruction) => text.push_str(&self.label(instruction as usize)),
            Value::StackTop => self.write_value(text, Value::word(self.function.stack_size as u32)),
            Value::Sink | Value::Broken => text.push('_'),
        }
    }
}

/// Starts a statement's line.
fn write_guard(text: &mut String, guard: Option<Guard>) {
    text.push('\t');
    let Some(Guard { register, condition }) = guard else { return };
    text.push_str(if condition == Condition::False { "@!" } else { "@" });
    write_register(text, register);
    let test = match condition {
        Condition::True | Condition::False | Condition::OtherFlags => None,
        Condition::Passes(test) => Some(test.word()),
        Condition::Carry => Some("cf"),
        Condition::Sign => Some("sf"),
        Condition::NoSign => Some("nsf"),
    };
    text.extend(test.into_iter().flat_map(|test| [".", test]));
    text.push(' ');
}

fn write_register(text: &mut String, register: Register) {
    let (name, is_numbered) = spelling(register.file);
    text.push_str(name);
    if is_numbered {
        let _ = write!(text, "{}", register.index());
    }
}

/// PTX reads a decimal as a double and then rounds it, which must give the same bits back.
fn write_float(text: &mut String, bits: u32) {
    let float = f32::from_bits(bits);
    let decimal = format_smolstr!("{float:?}");
    let is_exact = decimal.parse::<f64>().is_ok_and(|read| (read as f32).to_bits() == bits);
    let _ = if is_exact && (float.is_normal() || bits == 0) {
        text.write_str(&decimal)
    } else {
        write!(text, "0f{bits:08X}")
    };
}
