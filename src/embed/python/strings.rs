//! The text of a Python expression, with a hole for each part that the file does not settle.

use ptxls_syntax::TextRange;

use super::bindings::Bindings;
use super::lexer::{Kind, Token, inside, quotes, range_of, split};
use crate::embed::literal::push_unescaped;
use crate::embed::mapped::{Mapped, span};
use crate::embed::marks::HOLE;

/// How many names and parentheses one expression may lead through.
const MOST_STEPS: usize = 256;

struct Evaluator<'b, 't, 'a> {
    bindings: &'b Bindings<'t, 'a>,
    steps_left: usize,
    /// Whether `format` is called on the text, so that each `{…}` in it is a field.
    is_formatted: bool,
}

pub(super) fn string_of(tokens: &[Token], bindings: &Bindings) -> Mapped {
    let mut text = Mapped::default();
    Evaluator { bindings, steps_left: MOST_STEPS, is_formatted: false }.push(&mut text, tokens);
    text
}

impl Evaluator<'_, '_, '_> {
    fn push(&mut self, text: &mut Mapped, tokens: &[Token]) {
        let Some(range) = range_of(tokens) else { return };
        if self.steps_left == 0 || split(tokens, "if").nth(1).is_some() {
            return text.push_named(HOLE, range);
        }
        self.steps_left -= 1;
        for term in split(tokens, "+") {
            match term {
                [] => {}
                _ if term.iter().all(|token| token.kind == Kind::String) => {
                    term.iter().for_each(|literal| self.push_literal(text, literal));
                }
                [open, ..] if open.text == "(" && inside(term).len() + 2 == term.len() => {
                    self.push(text, inside(term))
                }
                // The text stays at its own literal, so that findings and features are there.
                [name] if let Some(value) = self.bindings.value(name.text, name.range.start()) => {
                    self.push(text, value)
                }
                _ if self.push_call(text, term).is_some() => {}
                _ => text.push_named(HOLE, range_of(term).unwrap_or(range)),
            }
        }
    }

    /// Reads `dedent(a)`, `a.strip()`, `a.format(…)` and `"\n".join([a, b])`. For any other term it adds nothing.
    fn push_call(&mut self, text: &mut Mapped, term: &[Token]) -> Option<()> {
        let call = split(term, ".").last()?;
        let receiver = &term[..(term.len() - call.len()).saturating_sub(1)];
        let (name, group) = call.split_first()?;
        let arguments = inside(group);
        if group.first()?.text != "(" || arguments.len() + 2 != group.len() {
            return None;
        }
        match (name.text, receiver, arguments) {
            ("strip" | "lstrip" | "rstrip", [_, ..], []) if is_primary(receiver) => {
                self.push(text, receiver)
            }
            ("dedent" | "cleandoc", [] | [_], _) => self.push(text, arguments),
            ("format", [_, ..], _) if is_primary(receiver) && !self.is_formatted => {
                self.is_formatted = true;
                self.push(text, receiver);
                self.is_formatted = false;
            }
            ("join", [separator], [open, ..])
                if separator.kind == Kind::String
                    && matches!(open.text, "[" | "(")
                    && inside(arguments).len() + 2 == arguments.len()
                    && split(inside(arguments), "for").nth(1).is_none()
                    && (open.text == "[" || split(inside(arguments), ",").nth(1).is_some()) =>
            {
                let mut between = Mapped::default();
                self.push_literal(&mut between, separator);
                let items = split(inside(arguments), ",").filter(|item| !item.is_empty());
                for (index, item) in items.enumerate() {
                    if index > 0 {
                        text.push_named(&between.text, TextRange::empty(item[0].range.start()));
                    }
                    self.push(text, item);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn push_literal(&mut self, text: &mut Mapped, literal: &Token) {
        let quoted = literal.text.trim_start_matches(char::is_alphabetic);
        let prefix = &literal.text[..literal.text.len() - quoted.len()];
        let (quotes, content) = quoted.split_at(quotes(quoted.as_bytes()).len());
        let mut start = usize::from(literal.range.start()) + prefix.len() + quotes.len();
        let mut rest = content.strip_suffix(quotes).unwrap_or(content);
        let is_f_string = prefix.contains(['f', 'F']);
        // Its braces would be read twice.
        if is_f_string && self.is_formatted {
            return text.push_named(HOLE, literal.range);
        }
        loop {
            let brace = rest.find(['{', '}']).filter(|_| is_f_string || self.is_formatted);
            let (plain, field) = rest.split_at(brace.unwrap_or(rest.len()));
            match prefix.contains(['r', 'R']) {
                true => text.push_copy(plain, start),
                false => push_unescaped(text, plain, start),
            }
            start += plain.len();
            let length = match field.as_bytes() {
                [] => return,
                [first, second, ..] if first == second => 2,
                _ => field_length(field),
            };
            let range = span(start, start + length);
            match &field[..length] {
                "{{" | "}}" => text.push_escaped(&field[..1], range),
                _ if self.is_formatted => text.push_named(HOLE, range),
                field => self.push_field(text, field.trim_matches(['{', '}', ' ']), range),
            }
            (rest, start) = (&field[length..], start + length);
        }
    }

    fn push_field(&mut self, text: &mut Mapped, name: &str, range: TextRange) {
        let mut own = Mapped::default();
        match self.bindings.value(name, range.start()) {
            Some([number]) if number.text.parse::<u64>().is_ok() => own.text += number.text,
            Some(value) => self.push(&mut own, value),
            None => own.text += HOLE,
        }
        text.push_named(&own.text, range);
    }
}

/// Whether a method after these tokens is called on all of them, as it is not in `a % b.strip()`.
fn is_primary(tokens: &[Token]) -> bool {
    ["%", "*", "or", "and"].iter().all(|operator| split(tokens, operator).nth(1).is_none())
}

/// The length of the `{…}` that `text` starts with.
fn field_length(text: &str) -> usize {
    let mut depth = 0;
    let closing = text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth <= 0
    });
    closing.map_or(text.len(), |at| at + 1)
}
