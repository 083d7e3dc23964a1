//! Matrix instructions that one warp runs.

use super::{bit_operation, read_matrix};
use crate::isa::sass::Space;
use crate::translate::modern::builder::{Argument, Builder, emit};
use crate::translate::modern::sources::{Width, consecutive, data_register};
use crate::translate::modern::value::Value;

/// A fragment's registers, and its layout where a suffix gives one.
fn fragment(b: &mut Builder, registers: u32) -> Option<(Vec<Value>, Option<&'static str>)> {
    let operand = b.next().filter(|it| !it.is_negated && !it.is_absolute && !it.is_inverted)?;
    let layout = match operand.suffixes[..] {
        [] => None,
        ["ROW"] => Some(".row"),
        ["COL" | "T"] => Some(".col"),
        _ => return None,
    };
    Some((consecutive(data_register(operand)?, registers), layout))
}

fn elements(b: &mut Builder, words: Vec<Value>, ty: &str) -> Argument {
    let double = |pair: &[Value]| {
        if pair[0].is_zero() { Value::Double(0) } else { b.pair(pair[0], pair[pair.len() - 1]) }
    };
    match ty {
        "f64" => Argument::Vector(words.chunks(2).map(double).collect()),
        "f32" => Argument::Vector(
            words
                .into_iter()
                .map(|word| if word.is_zero() { Value::Float(0) } else { word })
                .collect(),
        ),
        _ => Argument::Vector(words),
    }
}

/// `HMMA`, `IMMA`, `BMMA`, `DMMA` and `QMMA`.
pub fn multiply_add(b: &mut Builder) -> Option<()> {
    let (matrix, shape) = read_matrix(b)?;
    let step = b.choose(&[("STEP0", 0), ("STEP1", 1), ("STEP2", 2), ("STEP3", 3)]);
    let (sparse, saturation, operation) =
        (b.spell("SP", ".sp"), b.spell("SAT", ".satfinite"), bit_operation(b));
    let [a_count, b_count, c_count, d_count] = matrix.registers;
    let mut d = b.results(d_count)?;
    let ((a, a_layout), (b_words, b_layout), mut c) =
        (fragment(b, a_count)?, fragment(b, b_count)?, b.words(c_count)?);
    // Volta computes a quarter or a half of the result at a time. Each element depends only on its own addend.
    if let Some(step) = step {
        let total = Some(if matrix.d == "f32" { 8 } else { 4 })
            .filter(|&total| matrix.c == matrix.d && 2 * step < total)?;
        let place = |index: usize| (index / 2 == step).then_some(index % 2);
        d = (0..total)
            .map(|index| place(index).map_or_else(|| b.temporary(Width::Word), |at| d[at]))
            .collect();
        c = (0..total).map(|index| place(index).map_or(0.into(), |at| c[at])).collect();
    }
    let default_b_layout = if step.is_some() { ".row" } else { ".col" };
    let layouts = [a_layout.unwrap_or(".row"), b_layout.unwrap_or(default_b_layout)].concat();
    let fragments = [(d, matrix.d), (a, matrix.a), (b_words, matrix.b), (c, matrix.c)];
    let mut operands: Vec<Argument> =
        fragments.into_iter().map(|(words, ty)| elements(b, words, ty)).collect();
    if !sparse.is_empty() {
        operands.extend([b.word()?, b.word()?].map(Argument::from));
    }
    let kind = if [matrix.a, matrix.b].iter().any(|ty| matches!(*ty, "e3m2" | "e2m3" | "e2m1")) {
        ".kind::f8f6f4"
    } else {
        ""
    };
    let types = [matrix.d, matrix.a, matrix.b, matrix.c].join(".");
    b.push(
        format!("mma{sparse}.sync.aligned{shape}{layouts}{kind}{saturation}.{types}{operation}")
            .into(),
        operands,
    );
    Some(())
}

/// `LDSM` and `STSM`.
pub fn load_or_store(b: &mut Builder) -> Option<()> {
    let space = b.space().filter(|_| b.take("16"))?;
    let (transposition, count) = (
        b.choose(&[("M88", ""), ("MT88", ".trans")])?,
        b.choose(&[("2", 2), ("4", 4)]).unwrap_or(1),
    );
    let form = format!("sync.aligned.m8n8.x{count}{transposition}.shared.b16");
    if b.opcode() == "LDSM" {
        emit!(b, ("ldmatrix.{form}"), Argument::Vector(b.results(count)?), b.address(space)?);
    } else {
        emit!(b, ("stmatrix.{form}"), b.address(Space::Shared)?, Argument::Vector(b.words(count)?));
    }
    Some(())
}

/// `MOVM`.
pub fn transpose(b: &mut Builder) -> Option<()> {
    (b.take("16") && b.take("MT88")).then_some(())?;
    emit!(b, "movmatrix.sync.aligned.m8n8.trans.b16", b.result(Width::Word)?, b.word()?);
    Some(())
}
