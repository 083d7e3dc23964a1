//! A C++ pointer is a generic address, which an instruction that names a state space does not take.

use ptxls_syntax::TextRange;

use super::report::{Read, Report};
use crate::embed::statement::Value;
use crate::isa::Space;
use crate::model::diagnostic::{Code, Edit, Fix};

/// How far above a statement the declaration of a name is looked for.
const LOOKBEHIND: usize = 4096;

pub(super) fn check(report: &mut Report, read: Read) {
    let (statement, host) = (read.statement, report.host);
    let function = statement.site.function.unwrap_or_default();
    let end = usize::from(statement.range.start());
    let above = &host[host
        .floor_char_boundary(end.saturating_sub(LOOKBEHIND))
        .max(function.into())
        .min(end)..end];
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
