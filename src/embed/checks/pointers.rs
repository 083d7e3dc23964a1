//! A C++ pointer is a generic address, which an instruction that names a state space does not take.

use ptxls_syntax::TextRange;

use super::report::{Read, Report};
use crate::embed::statement::{Access, Statement, Value};
use crate::isa::Space;
use crate::model::diagnostic::{Code, Edit, Fix};

/// How far above a statement the declaration of a name is looked for.
const LOOKBEHIND: usize = 4096;

pub(super) fn check(report: &mut Report, all: &[Read]) {
    let has_address = |read: &&Read| read.reading.usages.iter().any(|it| it.address_in.is_some());
    let mut with_addresses = all.iter().filter(has_address).peekable();
    if with_addresses.peek().is_some() && !keeps_converted_pointers(report.host, all) {
        with_addresses.for_each(|&read| check_statement(report, read));
    }
}

/// Whether the file converts an address and keeps the result in a pointer, so that a type tells nothing.
fn keeps_converted_pointers(host: &str, all: &[Read]) -> bool {
    let is_cast = |(start, _): (usize, &str)| {
        let before = host[..start].trim_end();
        let cast = before.strip_suffix(')').or_else(|| before.strip_suffix(">("));
        cast.is_some_and(|ty| ty.trim_end().ends_with('*'))
    };
    let converts = |read: &Read| {
        let Statement { template, operands, .. } = read.statement;
        let outputs = operands.iter().filter(|it| it.access != Access::Input);
        template.text.contains("cvta.to.")
            && !template.text.contains("cvta.to.global")
            && outputs
                .filter_map(|it| it.expression)
                .any(|it| is_pointer(&host[it], text_above(host, read.statement)))
    };
    host.match_indices("__cvta_generic_to_")
        .filter(|&(at, name)| !host[at + name.len()..].starts_with("global"))
        .any(is_cast)
        || all.iter().any(converts)
}

fn text_above<'a>(host: &'a str, statement: &Statement) -> &'a str {
    let function = statement.site.function.unwrap_or_default();
    let end = usize::from(statement.range.start());
    let start = host.floor_char_boundary(end.saturating_sub(LOOKBEHIND));
    &host[start.max(function.into()).min(end)..end]
}

fn check_statement(report: &mut Report, read: Read) {
    let (statement, host) = (read.statement, report.host);
    let above = text_above(host, statement);
    for (number, (operand, usage)) in
        statement.operands.iter().zip(&read.reading.usages).enumerate()
    {
        let (Some((space, range)), Some(expression)) = (usage.address_in, operand.expression)
        else {
            continue;
        };
        let conversion = match space {
            Space::Shared => "__cvta_generic_to_shared",
            Space::Local => "__cvta_generic_to_local",
            Space::Const => "__cvta_generic_to_constant",
            _ => continue,
        };
        if !matches!(operand.value, Value::Register(ty) if ty.bits() == 64)
            || !is_pointer(&host[expression], above)
        {
            continue;
        }
        let message = format!(
            "this needs a `.{}` address, but `{}` is a C++ pointer, which is a generic one",
            space.name(),
            read.name(number)
        );
        let diagnostic = report.add(Code::SpaceMismatch, read.place(range), message);
        diagnostic.related.push((expression, "the pointer is here".to_owned()));
        let edits = vec![
            Edit::Replace(TextRange::empty(expression.start()), format!("{conversion}(")),
            Edit::Replace(TextRange::empty(expression.end()), ")".to_owned()),
        ];
        diagnostic.fixes.push(Fix { title: format!("Convert it with `{conversion}`"), edits });
    }
}

/// Whether the text alone shows it: `&x`, or `p` or `p + i` after a `T *p` or a `__shared__ T p[…]`.
fn is_pointer(expression: &str, above: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let rest = expression.trim_start_matches(is_in_name);
    let name = &expression[..expression.len() - rest.len()];
    if may_become_integer(rest) {
        return false;
    }
    if name.is_empty() {
        return rest.starts_with('&');
    }
    let is_declaration = |start: usize| {
        let (before, after) = (&above[..start], &above[start + name.len()..]);
        let statement = before.rsplit([';', '{', '}', '(', ',']).next().unwrap_or(before);
        let ty = statement
            .trim_end()
            .trim_end_matches("__restrict__")
            .trim_end()
            .trim_end_matches("const");
        let is_starred = ty.trim().strip_suffix('*').is_some_and(|ty| {
            !ty.trim().is_empty()
                && !ty.contains(['=', '[', '+', ')'])
                && after.trim_start().starts_with(['=', ',', ')', ';'])
        });
        let is_array = statement.contains("__shared__") && after.starts_with('[');
        !before.ends_with(is_in_name) && (is_starred || is_array)
    };
    (rest.trim().is_empty() || rest.trim_start().starts_with('+'))
        && above.match_indices(name).any(|(start, _)| is_declaration(start))
}

/// Whether an operator outside all brackets may make a number of a pointer, as in `&p[1] - p`.
fn may_become_integer(expression: &str) -> bool {
    let mut depth = 0;
    expression.replace("->", ".").chars().any(|c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        depth == 0 && matches!(c, '-' | '?' | '=')
    })
}
