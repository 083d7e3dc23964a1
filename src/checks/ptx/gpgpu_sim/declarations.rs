//! Variables, and the headers of functions.

use super::reader::{Read, Reader, unparsed};
use super::tokens::{Kind, Token};
use crate::isa::ptx::Type;
use crate::isa::ptx::gpgpu_sim::List;

const LINKAGES: [&str; 3] = [".visible", ".weak", ".extern"];
const LARGEST_PARAMETER_ALIGNMENT: u64 = 16;

pub(super) fn read(reader: &mut Reader) -> Read {
    let keyword = if LINKAGES.contains(&reader.next.text) { reader.second() } else { reader.next };
    match keyword.text {
        ".entry" | ".func" => function(reader),
        ".constptr" => return constant_pointer(reader),
        _ => return variables(reader),
    }
    Ok(())
}

/// Reads up to the body, whatever the header's faults.
fn function(reader: &mut Reader) {
    if let Err(finding) = header(reader) {
        reader.findings.push(finding);
        // A `.pragma` in a header has a `;` of its own.
        while reader.eat(".pragma") {
            reader.skip_until(|it| it.text == ";");
            reader.take();
        }
        reader.skip_until(|it| matches!(it.text, "{" | ";"));
    }
    reader.eat(";");
}

fn header(reader: &mut Reader) -> Read {
    if reader.is_at(".extern") && reader.second().text == ".entry" {
        return Err(reader.unexpected("a kernel cannot be external"));
    }
    reader.eat_any(&LINKAGES);
    reader.take();
    if reader.eat("(") {
        parameter(reader, false)?;
        reader.expect(")", "a function has one result at most")?;
    }
    reader.expect_kind(Kind::Name, "")?;
    if reader.eat("(") && !reader.eat(")") {
        parameter(reader, true)?;
        while reader.eat(",") {
            parameter(reader, true)?;
        }
        reader.expect(")", "parameters are separated by commas")?;
    }
    tuning(reader)
}

/// The directives between a header and its body.
fn tuning(reader: &mut Reader) -> Read {
    const RULE: &str = "only `.maxntid`, `.minnctapersm` and `.maxnctapersm` may follow a header";
    loop {
        let directive = reader.next;
        let count = match directive.text {
            ".maxntid" => 3,
            ".minnctapersm" | ".maxnctapersm" => 1,
            // In early PTX, a declaration of a function has no `;`.
            ".entry" | ".func" | ".visible" | ".weak" | ".extern" | ".file" => return Ok(()),
            _ if matches!(directive.text, "{" | ";" | "") || List::Spaces.has(directive.word()) => {
                return Ok(());
            }
            _ => return Err(reader.unexpected(RULE)),
        };
        reader.take();
        for index in 0..count {
            if index > 0 && !reader.eat(",") {
                return Err(unparsed(directive, "it needs all three sizes"));
            }
            reader.expect_kind(Kind::Integer, "a size is an integer")?;
        }
    }
}

/// What stands before a variable's name.
#[derive(Default)]
struct Qualifiers<'t> {
    ty: Option<Token<'t>>,
    alignment: Option<Token<'t>>,
}

fn qualifiers<'t>(reader: &mut Reader<'t>) -> Read<Qualifiers<'t>> {
    let mut found = Qualifiers::default();
    while reader.next.kind == Kind::Dotted && !reader.is_at(".ptr") {
        let token = reader.take();
        match token.word() {
            "align" => {
                found.alignment =
                    Some(reader.expect_kind(Kind::Integer, "an alignment is an integer")?)
            }
            "const" => bank(reader)?,
            "surf" => return Err(unparsed(token, "")),
            "reg" | "sreg" => {}
            word if List::Types.has(word) => found.ty = Some(token),
            word if List::Spaces.has(word)
                || List::Vectors.has(word)
                || LINKAGES.contains(&token.text) => {}
            _ => return Err(unparsed(token, "")),
        }
    }
    Ok(found)
}

/// The `[2]` of `.const[2]`, if there is one.
pub(super) fn bank(reader: &mut Reader) -> Read {
    if reader.is_at("[") && reader.next.range.start() == reader.last_end {
        dimension(reader)?;
    }
    Ok(())
}

/// Reads `[8]` or `[]`, and gives the length.
fn dimension(reader: &mut Reader) -> Read<Option<u64>> {
    let mut length = None;
    if reader.eat("[") {
        if reader.next.kind == Kind::Integer {
            length = Some(value_of(reader.take()));
        }
        reader.expect("]", "an array's length is one integer")?;
    }
    Ok(length)
}

fn value_of(integer: Token) -> u64 {
    let hex = integer.text.strip_prefix("0x").or(integer.text.strip_prefix("0X"));
    hex.map_or(integer.text.parse(), |digits| u64::from_str_radix(digits, 16)).unwrap_or(u64::MAX)
}

/// Reads a variable's name with its count or its length, and gives the length.
fn declarator<'t>(reader: &mut Reader<'t>) -> Read<(Token<'t>, Option<u64>)> {
    let name = reader.expect_kind(Kind::Name, "a declaration needs a name that is not reserved")?;
    reader.labels_ahead.remove(name.text);
    if reader.eat("<") {
        reader.expect_kind(Kind::Integer, "a count is one integer")?;
        reader.expect(">", "a count is one integer")?;
        return Ok((name, None));
    }
    let length = dimension(reader)?;
    if reader.is_at("[") {
        Err(reader.unexpected("an array has one dimension"))
    } else {
        Ok((name, length))
    }
}

fn parameter(reader: &mut Reader, is_argument: bool) -> Read {
    if !matches!(reader.next.text, ".param" | ".reg") {
        return Err(reader.unexpected("a parameter starts with `.param` or `.reg`"));
    }
    let Qualifiers { ty, alignment } = qualifiers(reader)?;
    if reader.eat(".ptr") {
        reader.eat_any(&[".global", ".local", ".shared", ".const"]);
        reader.expect(".align", "`.ptr` needs an `.align`")?;
        reader.expect_kind(Kind::Integer, "an alignment is an integer")?;
    }
    let (name, length) = declarator(reader)?;
    let Some(ty) = ty else { return Err(unparsed(name, "a parameter needs a type")) };
    let bytes = match ty.word() {
        "pred" | "texref" | "samplerref" | "surfref" => {
            return Err(unparsed(ty, "no parameter can have this type"));
        }
        "f16x2" => 2,
        word => Type::from_name(word).map_or(8, |ty| u64::from(ty.bits() / 8)),
    };
    let size = length.unwrap_or(1).saturating_mul(bytes);
    let aligned = alignment.map_or(size, value_of);
    let is_aligned = aligned.is_power_of_two() && aligned <= LARGEST_PARAMETER_ALIGNMENT;
    if size == 0 {
        reader.report_unparsed(name, "a parameter cannot be empty");
    } else if is_argument && !is_aligned {
        let rule = "a parameter's `.align`, or else its size, must be 1, 2, 4, 8 or 16";
        reader.report_unparsed(alignment.unwrap_or(name), rule);
    }
    Ok(())
}

fn variables(reader: &mut Reader) -> Read {
    const ALONE: &str = "a variable with an initial value is declared alone";
    qualifiers(reader)?;
    declarator(reader)?;
    if reader.eat("=") {
        initial_value(reader)?;
    } else {
        while reader.eat(",") {
            declarator(reader)?;
        }
    }
    let rule =
        if matches!(reader.next.text, "=" | ",") { ALONE } else { "a declaration ends here" };
    reader.expect(";", rule)
}

fn initial_value(reader: &mut Reader) -> Read {
    const RULE: &str = "an initial value is a number, or one list of numbers";
    let is_list = reader.eat("{");
    loop {
        if !matches!(reader.next.kind, Kind::Integer | Kind::Float) {
            return Err(reader.unexpected(RULE));
        }
        reader.take();
        if !is_list {
            return Ok(());
        }
        if !reader.eat(",") {
            return reader.expect("}", RULE);
        }
    }
}

fn constant_pointer(reader: &mut Reader) -> Read {
    const RULE: &str = "`.constptr` has two names and an offset";
    reader.take();
    for _ in 0..2 {
        reader.expect_kind(Kind::Name, RULE)?;
        reader.expect(",", RULE)?;
    }
    reader.expect_kind(Kind::Integer, RULE)?;
    reader.expect(";", RULE)
}
