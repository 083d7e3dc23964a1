//! Branches, calls and returns, in PTX and PTXPlus.

use anyhow::{Result, bail};
use ptxls_syntax::ptx::{Expr, ExprKind};

use super::Decoder;
use crate::interpret::program::Action;
use crate::interpret::types::{U32, U64};

pub(super) fn decode(d: &mut Decoder, opcode: &str) -> Result<Action> {
    d.flag("uni");
    Ok(match (opcode, d.terms) {
        ("bra", [label]) => Action::Branch(d.scope.label(label)?),
        ("callp", [label]) => match d.scope.label(label) {
            Ok(target) => Action::CallLabel(target),
            Err(_) => Action::Trap("the callee is outside the listing".to_owned()),
        },
        ("ssy", [label]) => Action::Reconverge(d.scope.label(label)?),
        ("break", [barrier]) => Action::Break(d.scope.destination(barrier, U32)?),
        ("brx", [index, table]) if d.flag("idx") => Action::IndexedBranch {
            index: d.scope.source(index, U32)?,
            targets: d.scope.branch_targets(table)?,
        },
        ("call", [Expr { kind: ExprKind::List(results), .. }, callee, rest @ ..]) => {
            call(d, results, callee, rest)?
        }
        ("call", [callee, rest @ ..]) => call(d, &[], callee, rest)?,
        ("ret", []) => Action::Return,
        ("retp", []) => Action::ReturnToLabel,
        ("exit", []) => Action::Exit,
        ("trap" | "brkpt", []) => Action::Trap("the kernel trapped".to_owned()),
        _ => bail!("unknown operands"),
    })
}

/// After the arguments may come a prototype or a list of targets, which only help the assembler.
fn call(d: &mut Decoder, results: &[Expr], callee: &Expr, rest: &[Expr]) -> Result<Action> {
    let arguments = match rest {
        [Expr { kind: ExprKind::List(arguments), .. }, ..] => arguments.as_slice(),
        _ => &[],
    };
    Ok(Action::Call {
        callee: d.scope.source(callee, U64)?,
        arguments: arguments.iter().map(|it| d.scope.slot(it)).collect::<Result<_>>()?,
        results: results.iter().map(|it| d.scope.slot(it)).collect::<Result<_>>()?,
    })
}
