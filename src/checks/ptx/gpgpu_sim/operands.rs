//! Operands. The simulator has a fixed set of shapes, and no expressions.

use super::reader::{Read, Reader, unparsed};
use super::tokens::{Kind, Token};
use crate::isa::ptx::SpecialRegister;
use crate::isa::ptx::gpgpu_sim::List;

pub(super) const RULE: &str =
    "an operand is a name, a number or `name+number`, with no other arithmetic";
const HALVES: [&str; 2] = [".lo", ".hi"];

pub(super) fn list(reader: &mut Reader, opcode: Token) -> Read {
    read(reader, opcode)?;
    while reader.eat(",") {
        read(reader, opcode)?;
    }
    Ok(())
}

pub(super) fn read(reader: &mut Reader, opcode: Token) -> Read {
    let is_negated = reader.eat("-");
    match (reader.next.kind, reader.next.text) {
        (Kind::Integer | Kind::Float, _) if !is_negated => _ = reader.take(),
        (Kind::SpecialRegister, text) if !is_negated => {
            let register = reader.take();
            if List::Aborts.has(text) {
                reader.report_abort(register, text);
            }
            reader.eat_any(&[".x", ".y", ".z", ".0", ".1", ".2"]);
        }
        (_, "!") if !is_negated => {
            reader.take();
            name(reader)?;
        }
        (_, "{") => vector(reader)?,
        (_, "[") => address(reader, false)?,
        _ => named(reader, opcode, is_negated)?,
    }
    if reader.next.kind == Kind::Dotted {
        return Err(reader.unexpected("the parts of a register are `.lo` and `.hi`"));
    }
    Ok(())
}

fn named(reader: &mut Reader, opcode: Token, is_negated: bool) -> Read {
    let first = name(reader)?;
    match reader.next.text {
        // The first letter of a name stands for a space, as in `s[0x10]` and `constant0[0x10]`.
        "[" if matches!(first.text, "g" | "s") || first.text.starts_with(['c', 'l']) => {
            return address(reader, true);
        }
        "[" => return Err(reader.unexpected("an array cannot be indexed")),
        "+" if !is_negated => {
            reader.take();
            return reader.expect_kind(Kind::Integer, RULE).map(drop);
        }
        "/" if !matches!(opcode.text, "set" | "mad") => return Err(reader.unexpected(RULE)),
        "|" | "/" if !is_negated => {
            reader.take();
            name(reader)?;
        }
        _ => {}
    }
    reader.eat_any(&HALVES);
    Ok(())
}

/// The simulator looks a name up as it reads it, and takes an unknown special register for a name.
fn name<'t>(reader: &mut Reader<'t>) -> Read<Token<'t>> {
    let name = reader.expect_kind(Kind::Name, RULE)?;
    if name.text.starts_with('%') && SpecialRegister::named(name.text).is_some() {
        reader.report_unparsed(name, "");
    } else if reader.labels_ahead.contains(name.text) {
        let message =
            "GPGPU-Sim cannot parse a label above its definition, except in `bra` and `callp`";
        reader.report(name, message.into());
    }
    Ok(name)
}

fn vector(reader: &mut Reader) -> Read {
    const RULE: &str = "a vector holds 1, 2, 3, 4 or 8 whole registers";
    let (brace, mut length) = (reader.take(), 0);
    while length == 0 || reader.eat(",") {
        if reader.next.kind != Kind::Name {
            return Err(reader.unexpected(RULE));
        }
        name(reader)?;
        length += 1;
    }
    reader.expect("}", RULE)?;
    if matches!(length, 1..=4 | 8) { Ok(()) } else { Err(unparsed(brace, RULE)) }
}

/// Only an address after the name of a space may add two registers, or increment one.
fn address(reader: &mut Reader, has_space: bool) -> Read {
    const RULE: &str = "an address is a name, a number or `name+number`, as in `[%rd1+-4]`";
    reader.take();
    if reader.next.kind != Kind::Name {
        reader.expect_kind(Kind::Integer, RULE)?;
        return reader.expect("]", RULE);
    }
    name(reader)?;
    if !has_space && reader.eat(",") {
        if !reader.is_at("{") {
            return Err(reader.unexpected("a texture is followed by its coordinates, in braces"));
        }
        vector(reader)?;
    } else if reader.eat("+") {
        if has_space {
            reader.eat("=");
        }
        if has_space && reader.next.kind == Kind::Name {
            name(reader)?;
            reader.eat_any(&HALVES);
        } else {
            reader.expect_kind(Kind::Integer, RULE)?;
        }
    } else {
        reader.eat_any(&HALVES);
    }
    reader.expect("]", RULE)
}
