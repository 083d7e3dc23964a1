//! Undeclared and duplicate names in a function.

use ptxls_syntax::ptx as ast;
use ptxls_syntax::{SyntaxKind as K, TextRange, TextSize};

use super::checker::Checker;
use crate::checks::wording::did_you_mean;
use crate::isa::ptx::{Flag, OperandSpec, Shape, Type, TypeClass};
use crate::model::diagnostic::{Code, Fix};
use crate::model::ptx::{Body, Clue, NameFault, Operand, OperandKind, split_numbered};

pub(super) fn check(checker: &mut Checker, body: &Body, block: ast::Block) {
    for fault in &body.name_faults {
        match fault {
            NameFault::Duplicate { name, range, earlier } => {
                let diagnostic = checker.report(
                    Code::DuplicateName,
                    *range,
                    format!("`{name}` is already declared in this block"),
                );
                diagnostic.related.push((*earlier, "first declared here".into()));
            }
            NameFault::Undeclared { name, .. } if checker.config.is_external_function(name) => {}
            NameFault::Undeclared { name, range, clue } => {
                let (explanation, fix) = explain(body, name, *range, clue);
                let declaration = matches!(clue, Clue::None | Clue::Misspelt(_))
                    .then(|| declare_register(body, block, name, *range));
                let diagnostic = checker.report(
                    Code::UndeclaredName,
                    *range,
                    format!("`{name}` is not declared{explanation}"),
                );
                diagnostic.fixes.extend(fix.into_iter().chain(declaration.flatten()));
            }
        }
    }
}

fn explain(body: &Body, name: &str, range: TextRange, clue: &Clue) -> (String, Option<Fix>) {
    match clue {
        Clue::None => (String::new(), None),
        Clue::Misspelt(similar) => {
            (did_you_mean(Some(similar)), Some(Fix::change_to(range, similar)))
        }
        Clue::DeclaredLater => (" yet; PTX wants the declaration above the use".into(), None),
        Clue::PastCount { symbol, count_range, needed } => {
            let prefix = split_numbered(name).map_or(name, |(prefix, _)| prefix);
            let count = body[*symbol].variable().and_then(|variable| variable.count).unwrap_or(0);
            let end = match count.checked_sub(1) {
                Some(last) => format!("ends at `{prefix}{last}`"),
                None => "is empty".into(),
            };
            let fix = Fix::replace(
                format!("Widen to `{prefix}<{needed}>`"),
                *count_range,
                needed.to_string(),
            );
            (format!("; `{prefix}<{count}>` {end}"), Some(fix))
        }
    }
}

/// Declares it at the top of the body, with the type that its first use wants.
fn declare_register(body: &Body, block: ast::Block, name: &str, range: TextRange) -> Option<Fix> {
    let instruction = &body.instructions[body.instruction_at(range.start())?];
    let ty = match body
        .specified_operands(instruction)
        .find(|(operand, _)| operand.range.contains_range(range))
    {
        Some((operand, spec)) => register_type(body, operand, spec, range)?,
        None if range.start() < instruction.mnemonic_range.start() => Type::PRED,
        None => return None,
    };
    let mut tokens = block.node.children_with_trivia();
    let brace = tokens.next().filter(|brace| brace.kind() == K::LeftBrace)?;
    let space = tokens.next().and_then(|space| space.token()).map_or("", |space| space.text);
    let indent = space.rsplit_once('\n').map_or("    ", |(_, indent)| indent);
    let end: TextSize = brace.range().end();
    Some(Fix::replace(
        format!("Declare `.reg {ty} {name}`"),
        TextRange::empty(end),
        format!("\n{indent}.reg {ty} {name};"),
    ))
}

fn register_type(
    body: &Body,
    operand: &Operand,
    spec: &OperandSpec,
    range: TextRange,
) -> Option<Type> {
    let is_second = operand.kind == OperandKind::Pair
        && body[operand.parts].get(1).is_some_and(|part| part.range == range);
    match spec.shape {
        _ if is_second && (spec.has(Flag::Pair) || spec.has(Flag::Paired)) => Some(Type::PRED),
        Shape::Address(_) => Some(Type::U64),
        Shape::Scalar | Shape::Vector(_) if spec.ty.class() == TypeClass::Format => {
            Type::with(TypeClass::Bits, spec.ty.bits().max(8))
        }
        Shape::Scalar | Shape::Vector(_) => Some(spec.ty),
        _ => None,
    }
}
