//! Makes a PTX module of a template, as the compiler would.
//!
//! `%0` and `$0` are names in PTX too, so each register operand becomes a parameter of that name,
//! and messages call it what the user does.

use std::fmt::Write;

use ptxls_syntax::{TextRange, TextSize};

use super::mapped::{Mapped, span};
use super::marks::{Dialect, HOLE, Mark, marks};
use super::statement::{Access, Statement, Value};
use crate::isa::ptx::{Type, TypeClass};
use crate::isa::{Target, Version};

/// The start of a template that can only stand outside a function.
const MODULE_WORDS: [&str; 8] =
    [".visible", ".extern", ".weak", ".func", ".entry", ".global", ".const", ".file"];

/// All that a statement's PTX depends on. It holds no place, so it stays equal when the statement moves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub(super) template: String,
    pub(super) dialect: Dialect,
    pub(super) operands: Vec<(Value, Access)>,
    is_module: bool,
    /// The module's `.target`. Without one, every instruction is allowed.
    target: Option<Target>,
}

pub struct Program {
    /// Its origins are in the template.
    pub ptx: Mapped,
    /// The part that comes from the template.
    pub(super) inner: TextRange,
    /// Where a made-up number stands for an unknown one, in order.
    pub(super) unknown_integers: Vec<TextRange>,
    /// Whether an instruction was left out because of a hole.
    pub(super) has_holes: bool,
    /// In the template.
    pub(super) unmatched: UnmatchedBraces,
}

/// The braces that have no partner in their own statement.
#[derive(Default)]
pub(super) struct UnmatchedBraces {
    /// Each closes a block of an earlier statement.
    pub closing: Vec<TextRange>,
    /// A later statement must close each.
    pub opening: Vec<TextRange>,
}

impl Source {
    /// With `has_float_registers` false, an `"f"` operand is a register of mere bits.
    pub fn new(statement: &Statement, has_float_registers: bool) -> Source {
        let template = statement.template.text.clone();
        let retyped = |value: &Value| match value {
            Value::Register(ty) if ty.class() == TypeClass::Float && !has_float_registers => {
                Value::Register(Type::with(TypeClass::Bits, ty.bits()).unwrap_or(*ty))
            }
            value => value.clone(),
        };
        Source {
            is_module: statement.site.is_file_scope
                && MODULE_WORDS.iter().any(|word| template.trim_start().starts_with(word)),
            operands: statement.operands.iter().map(|it| (retyped(&it.value), it.access)).collect(),
            dialect: statement.dialect,
            target: None,
            template,
        }
    }

    pub fn for_target(self, target: Option<Target>) -> Source {
        Source { target, ..self }
    }

    /// Appends the template with its marks replaced, and returns where it made up a number.
    fn expand(&self, ptx: &mut Mapped) -> Vec<TextRange> {
        let (mut copied, mut unknown_integers) = (0, Vec::new());
        let sigil = self.dialect.sigil();
        for (mark, range) in marks(&self.template, self.dialect) {
            let before = &self.template[copied..range.start().into()];
            let is_in_word =
                before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | ':'));
            // No made-up number will do for a count, a length or an alignment in a declaration.
            let is_size = match before.trim_end().as_bytes() {
                [.., last, b'<' | b'['] => {
                    last.is_ascii_alphanumeric() || matches!(last, b'_' | b']')
                }
                other => other.ends_with(b".align"),
            };
            let replacement = match mark {
                Mark::Single => continue,
                Mark::Operand(number) => match self.operands.get(number).map(|(value, _)| value) {
                    Some(Value::Text(text)) => text.to_string(),
                    Some(Value::Tied(output)) => format!("{sigil}{output}"),
                    Some(Value::UnknownInteger | Value::Unknown) | None
                        if is_in_word || is_size =>
                    {
                        HOLE.to_owned()
                    }
                    // An operand of no known kind stays undeclared, which fits any place but an offset's.
                    Some(Value::Unknown) | None if !before.trim_end().ends_with('+') => {
                        format!("{sigil}{number}")
                    }
                    Some(Value::UnknownInteger | Value::Unknown) | None => {
                        let start = ptx.text.len() + before.len();
                        unknown_integers.push(span(start, start + 1));
                        "0".to_owned()
                    }
                    Some(Value::UnknownText) => HOLE.to_owned(),
                    Some(Value::Register(_)) if self.template[range].ends_with('}') => {
                        format!("{sigil}{number}")
                    }
                    Some(Value::Register(_)) => continue,
                },
                Mark::Doubled => sigil.to_string(),
                Mark::Unique => "0".to_owned(),
                Mark::Dropped => String::new(),
                Mark::Modified | Mark::Named => HOLE.to_owned(),
            };
            ptx.push_copy(before, copied);
            ptx.push_escaped(&replacement, range);
            copied = range.end().into();
        }
        ptx.push_copy(&self.template[copied..], copied);
        unknown_integers
    }
}

impl Program {
    pub fn new(source: &Source) -> Program {
        // The text before the template depends on its braces, so it is first expanded alone.
        let mut bare = Mapped::default();
        source.expand(&mut bare);
        let [closing, opening] = unmatched_braces(&bare.text).map(|offsets| {
            offsets.into_iter().filter_map(|at| bare.origin(span(at, at + 1))).collect()
        });
        let unmatched = UnmatchedBraces { closing, opening };

        let mut ptx = Mapped::default();
        ptx.text = prologue(source) + &"{".repeat(unmatched.closing.len()) + "\n";
        let start = ptx.text.len();
        let unknown_integers = source.expand(&mut ptx);
        let inner = span(start, ptx.text.len());
        let has_holes = silence_holes(&mut ptx.text, start);
        ptx.text += "\n";
        ptx.text += &"}".repeat(unmatched.opening.len());
        ptx.text += if source.is_module { "\n" } else { "}\nret;\n}\n" };
        Program { ptx, inner, unknown_integers, has_holes, unmatched }
    }

    /// The range in the host file that a range of the program stands for.
    pub fn range_in_host(&self, statement: &Statement, range: TextRange) -> Option<TextRange> {
        statement.template.origin(self.ptx.origin(range)?)
    }

    pub fn offset_of_host(&self, statement: &Statement, offset: TextSize) -> Option<TextSize> {
        self.ptx.offset_of(statement.template.offset_of(offset)?)
    }
}

fn prologue(source: &Source) -> String {
    let mut text = format!(".version {}\n", Version::LATEST);
    if let Some(target) = source.target {
        let _ = writeln!(text, ".target {target}");
    }
    text += ".address_size 64\n";
    if source.is_module {
        return text;
    }
    text += ".func __statement(";
    for (number, (value, _)) in source.operands.iter().enumerate() {
        if let Value::Register(ty) = value {
            let comma = if text.ends_with('(') { "" } else { ", " };
            let _ = write!(text, "{comma}.reg {ty} {}{number}", source.dialect.sigil());
        }
    }
    text + ")\n{{"
}

/// Each byte that is outside comments and strings, with its offset.
fn code_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut skipped_to = 0;
    text.bytes().enumerate().filter(move |&(at, byte)| {
        if at < skipped_to {
            return false;
        }
        let (opening, closing) = match (byte, text.as_bytes().get(at + 1)) {
            (b'/', Some(b'/')) => (2, "\n"),
            (b'/', Some(b'*')) => (2, "*/"),
            (b'"', _) if text[at + 1..].lines().next().is_some_and(|line| line.contains('"')) => {
                (1, "\"")
            }
            _ => return true,
        };
        let rest = at + opening;
        skipped_to =
            text[rest..].find(closing).map_or(text.len(), |end| rest + end + closing.len());
        false
    })
}

/// The offsets of the closing and of the opening braces that have no partner.
fn unmatched_braces(text: &str) -> [Vec<usize>; 2] {
    let (mut closing, mut open) = (Vec::new(), Vec::new());
    for (at, byte) in code_bytes(text) {
        match byte {
            b'{' => open.push(at),
            b'}' if open.pop().is_none() => closing.push(at),
            _ => {}
        }
    }
    [closing, open]
}

/// Blanks each instruction that has a hole, but for the braces of blocks. Returns whether there was one.
fn silence_holes(text: &mut String, start: usize) -> bool {
    if !text[start..].contains(HOLE) {
        return false;
    }
    let (mut silenced, mut from, mut has_hole) = (Vec::new(), start, false);
    let bytes = code_bytes(&text[start..]).map(|(at, byte)| (start + at + 1, byte));
    for (end, byte) in bytes.chain([(text.len(), b';')]) {
        has_hole |= HOLE.as_bytes() == [byte];
        if byte == b';' {
            silenced.extend(std::mem::take(&mut has_hole).then_some(from..end));
            from = end;
        }
    }
    for range in &silenced {
        let mut blank = " ".repeat(range.len());
        for at in unmatched_braces(&text[range.clone()]).concat() {
            blank.replace_range(at..=at, &text[range.start + at..][..1]);
        }
        text.replace_range(range.clone(), &blank);
    }
    *text = text.replace(HOLE, " ");
    !silenced.is_empty()
}
