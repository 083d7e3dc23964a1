//! Reads the template, the operands and the clobbers between a statement's parentheses.

use ptxls_syntax::{TextRange, TextSize};

use super::arrays::Arrays;
use super::expression::integer;
use super::lexer::{Kind, Token, group_length, split};
use super::macros::Macros;
use crate::embed::literal::push_unescaped;
use crate::embed::mapped::Mapped;
use crate::embed::marks::{Dialect, HOLE};
use crate::embed::statement::{Access, Operand, Qualifier, Value, tie};

pub(super) struct Parts {
    pub template: Mapped,
    pub dialect: Dialect,
    pub operands: Vec<Operand>,
    pub has_unknown_operands: bool,
    pub memory_clobber: Qualifier,
    pub refusals: Vec<(TextRange, String)>,
}

impl Parts {
    pub fn read(arrays: &Arrays, tokens: &[Token], macros: &Macros) -> Parts {
        let sections: Vec<&[Token]> = split(tokens, b':').collect();
        let template = string_of(sections[0]);
        let mut parts = Parts {
            // A macro may hold the colons too.
            has_unknown_operands: sections.len() == 1 && template.text.ends_with(HOLE),
            template,
            dialect: Dialect::Percent,
            operands: Vec::new(),
            memory_clobber: Qualifier::Unknown,
            refusals: Vec::new(),
        };
        for (section, is_output) in sections[1..].iter().zip([true, false]) {
            for operand in split(section, b',').flat_map(operands_in) {
                parts.has_unknown_operands = parts.has_unknown_operands
                    || parts.add_operand(arrays, operand, is_output, macros).is_none();
            }
        }
        tie(&mut parts.operands);
        if !parts.has_unknown_operands {
            parts.dialect =
                if parts.operands.is_empty() { Dialect::Literal } else { Dialect::Percent };
            parts.read_clobbers(&sections, tokens.last());
        }
        parts
    }

    /// Reads `"=r"(x)`, perhaps after a `[name]`.
    fn add_operand(
        &mut self,
        arrays: &Arrays,
        tokens: &[Token],
        is_output: bool,
        macros: &Macros,
    ) -> Option<()> {
        let named = if tokens[0].is(b'[') { tokens.get(3..)? } else { tokens };
        let (constraint, group) = named.split_at(named.iter().position(|token| token.is(b'('))?);
        let ([first, ..], [_, expression @ .., closing]) = (constraint, group) else { return None };
        // A name before the parentheses is a macro's call, which may stand for many operands.
        if !matches!(first.kind, Kind::String | Kind::Stringified) && constraint.len() == 1 {
            return None;
        }
        let joined;
        let letters = match constraint {
            [only] if only.text.starts_with('"') => only.text.trim_matches('"'),
            _ => {
                joined = string_of(constraint).text;
                &joined
            }
        };
        let mut operand = Operand::new(letters, first.range.cover(constraint.last()?.range));
        let is_written_here = tokens.iter().all(|token| !token.is_from_macro);
        operand.marker = (is_written_here && first.text.starts_with("\"="))
            .then(|| TextRange::at(first.range.start() + TextSize::of('"'), TextSize::of('=')));
        if let ([only], Value::Tied(_), true) = (constraint, &operand.value, is_written_here) {
            operand.tie = only.text.find(letters).map(|at| {
                TextRange::at(only.range.start() + TextSize::new(at as u32), TextSize::of(letters))
            });
        }
        operand.whole = is_written_here.then(|| tokens[0].range.cover(closing.range));
        operand.expression =
            expression.first().zip(expression.last()).map(|(a, b)| a.range.cover(b.range));
        let text = match operand.value {
            Value::UnknownInteger => constant(&macros.expand(expression)),
            Value::UnknownText => character_array(arrays, &macros.expand(expression)),
            _ => None,
        };
        operand.value = text.map_or(operand.value, |text| Value::Text(text.into()));
        let refusal = match (&operand.value, operand.access == Access::Input) {
            _ if letters.contains(HOLE) => None,
            (Value::Unknown, _) => Some(
                "a constraint of PTX is one of the letters `h`, `r`, `l`, `q`, `f`, `d`, `n` and `C`",
            ),
            (_, true) if is_output => Some("an output's constraint starts with `=` or `+`"),
            (_, false) if !is_output => Some("an input's constraint has no `=` or `+`"),
            (Value::Register(_), _) | (_, true) => None,
            (_, false) => Some("an output must be a register"),
        };
        self.refusals.extend(refusal.map(|message| (operand.constraint, message.to_owned())));
        if refusal.is_some() || letters.contains(HOLE) {
            operand.value = Value::Unknown;
        }
        self.operands.push(operand);
        Some(())
    }

    fn read_clobbers(&mut self, sections: &[&[Token]], last: Option<&Token>) {
        let clobbers = sections.get(3).copied().unwrap_or_default();
        let mut has_memory = false;
        for clobber in split(clobbers, b',') {
            let (Some(first), Some(last)) = (clobber.first(), clobber.last()) else { continue };
            match string_of(clobber).text.as_str() {
                "memory" => has_memory = true,
                unknown if unknown.contains(HOLE) => {}
                _ => self.refusals.push((
                    first.range.cover(last.range),
                    "PTX has no clobber but `\"memory\"`".to_owned(),
                )),
            }
        }
        let addition = match sections.len() {
            1 => " ::: \"memory\"",
            2 => " :: \"memory\"",
            3 => " : \"memory\"",
            _ => " \"memory\"",
        };
        let end = last.filter(|it| !it.is_from_macro).map(|it| TextRange::empty(it.range.end()));
        self.memory_clobber = match () {
            () if clobbers.is_empty() => {
                Qualifier::Absent(end.map(|end| (end, addition.to_owned())))
            }
            () if has_memory => Qualifier::Present,
            () => Qualifier::Unknown,
        };
    }
}

/// Ends an operand after its parentheses, since nvcc needs no comma between two.
fn operands_in<'t, 'a>(mut tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    std::iter::from_fn(move || {
        let opening = tokens.iter().position(|token| token.is(b'('));
        let operand;
        (operand, tokens) =
            tokens.split_at(opening.map_or(tokens.len(), |at| at + group_length(&tokens[at..])));
        (!operand.is_empty()).then_some(operand)
    })
}

/// Joins adjacent literals. Anything else among them is a hole.
fn string_of(mut tokens: &[Token]) -> Mapped {
    let mut text = Mapped::default();
    while let [token, rest @ ..] = tokens {
        tokens = rest;
        let start = usize::from(token.range.start());
        match token.kind {
            Kind::String if token.is_from_macro => {
                let mut own = Mapped::default();
                push_literal(&mut own, token.text, 0);
                text.push_named(&own.text, token.range);
            }
            Kind::String => push_literal(&mut text, token.text, start),
            Kind::Stringified if token.is_from_macro => text.push_named(token.text, token.range),
            Kind::Stringified => text.push_copy(token.text, start),
            _ => {
                // The strings in an unknown macro's arguments are no part of the template.
                let skipped =
                    rest.first().filter(|it| it.is(b'(')).map_or(0, |_| group_length(rest));
                tokens = &rest[skipped..];
                text.push_named(HOLE, token.range);
            }
        }
    }
    text
}

fn push_literal(text: &mut Mapped, literal: &str, start: usize) {
    if let Some(content) = literal.strip_prefix('"') {
        return push_unescaped(text, content.strip_suffix('"').unwrap_or(content), start + 1);
    }
    let opening = literal.find('(').map_or(literal.len(), |at| at + 1);
    let end = literal.rfind(')').filter(|&end| end >= opening).unwrap_or(literal.len());
    text.push_copy(&literal[opening..end], start + opening);
}

/// The text of an `"n"` operand that is a plain number.
fn constant(expression: &[Token]) -> Option<String> {
    let value = match expression {
        [number] if number.text == "true" || number.text == "false" => {
            i64::from(number.text == "true")
        }
        [number] => integer(number.text)?,
        [minus, number] if minus.is(b'-') => integer(number.text)?.wrapping_neg(),
        _ => return None,
    };
    Some(value.to_string())
}

/// The text of a `"C"` operand that is a literal, or an array that the file defines once.
fn character_array(arrays: &Arrays, expression: &[Token]) -> Option<String> {
    let text = match expression {
        [Token { kind: Kind::Word, text: name, .. }] => string_of(&arrays.value(name)?),
        _ => string_of(expression),
    };
    Some(text.text).filter(|text| !text.contains(HOLE))
}
