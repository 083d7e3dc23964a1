//! Matrix instructions that one warp runs.

use super::{bit_operation, read_matrix};
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::data_register;
use crate::ir::operator::{Members, Shuffle};

/// A fragment's registers, and its layout where a suffix gives one.
fn fragment(b: &mut Builder, registers: u32) -> Option<(Vec<Value>, Option<&'static str>)> {
    let operand = b.next().filter(|it| !it.has_sign())?;
    let layout = match operand.suffix() {
        "" => None,
        "ROW" => Some(".row"),
        "COL" | "T" => Some(".col"),
        _ => return None,
    };
    Some((b.read_run(data_register(operand)?, registers), layout))
}

fn elements(b: &mut Builder, words: Vec<Value>, ty: &str) -> Operand {
    let double = |pair: &[Value]| {
        if pair[0].is_zero() { Value::Double(0) } else { b.pair(pair[0], pair[pair.len() - 1]) }
    };
    match ty {
        "f64" => Operand::vector(words.chunks(2).map(double)),
        "f32" => Operand::vector(
            words.into_iter().map(|word| if word.is_zero() { Value::Float(0) } else { word }),
        ),
        _ => Operand::vector(words),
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
    let mut operands: Vec<Operand> =
        fragments.into_iter().map(|(words, ty)| elements(b, words, ty)).collect();
    if b.take("SF") {
        let types = [matrix.d, matrix.a, matrix.b, matrix.c].join(".");
        let (kind, scale_type) = scales(b, !sparse.is_empty(), &mut operands)?;
        let sparse = if sparse.is_empty() { "" } else { ".sp::ordered_metadata" };
        b.push(
            generic(&format!(
                "mma{sparse}.sync.aligned{shape}{layouts}.kind::{kind}.{types}.{scale_type}"
            )),
            operands,
        );
        return Some(());
    }
    if !sparse.is_empty() {
        operands.extend([b.word()?, b.word()?].map(Operand::from));
    }
    let rounding = if matrix.d == "f64" { Some(b.rounding()) } else { None };
    let rounding = dotted(rounding.filter(|&rounding| rounding != Rounding::Nearest));
    let kind = if [matrix.a, matrix.b].iter().any(|ty| matches!(*ty, "e3m2" | "e2m3" | "e2m1")) {
        ".kind::f8f6f4"
    } else {
        ""
    };
    let types = [matrix.d, matrix.a, matrix.b, matrix.c].join(".");
    b.push(
        generic(&format!("mma{sparse}.sync.aligned{shape}{layouts}{kind}{rounding}{saturation}.{types}{operation}")),
        operands,
    );
    Some(())
}

/// Reads the operands of a product whose blocks are scaled, and gives PTX's kind and the scales' type.
fn scales(
    b: &mut Builder,
    is_sparse: bool,
    operands: &mut Vec<Operand>,
) -> Option<(&'static str, &'static str)> {
    let scale_type = b.choose(&[("E8", "ue8m0"), ("UE4M3", "ue4m3")])?;
    let kind = match (b.opcode, b.take("4X")) {
        (QMMA, false) => "mxf8f6f4.block_scale.scale_vec::1X",
        (OMMA, false) => "mxf4.block_scale.scale_vec::2X",
        (OMMA, true) => "mxf4nvf4.block_scale.scale_vec::4X",
        _ => return None,
    };
    // The sparsity metadata makes a pair with the first factor's scales.
    let mut first = b.words(1 + u32::from(is_sparse))?;
    let (first_scales, second_scales, selectors) = (first.pop()?, b.word()?, b.word()?);
    if let Some(metadata) = first.pop() {
        operands.extend([metadata, b.word()?].map(Operand::from));
    }
    // For each factor, which byte and which thread hold its scales.
    for (scales, fields) in [(first_scales, [(0, 2), (2, 1)]), (second_scales, [(3, 2), (5, 2)])] {
        let places = fields.map(|(position, length)| {
            if selectors.is_zero() {
                return selectors;
            }
            let field = b.temporary(Width::Word);
            emit!(b, (ExtractField, U32), field, selectors, position, length);
            b.half(field, Word::Low)
        });
        operands.extend([scales.into(), Operand::vector(places.to_vec())]);
    }
    Some((kind, scale_type))
}

/// `LDSM` and `STSM`.
pub fn load_or_store(b: &mut Builder) -> Option<()> {
    let (space, is_load) = (b.space()?, b.opcode == LDSM);
    let types = [
        ("16", "b16"),
        ("8", "b8"),
        ("U6x16P32TO8", "b8x16.b6x16_p32"),
        ("U4x16P64TO8", "b8x16.b4x16_p64"),
    ];
    let shapes = [
        ("M88", ("m8n8", "")),
        ("MT88", ("m8n8", ".trans")),
        ("M816", ("m8n16", "")),
        ("MT168", ("m16n8", ".trans")),
        ("MT1616", ("m16n16", ".trans")),
    ];
    let (ty, (shape, transposition)) = (b.choose(&types)?, b.choose(&shapes)?);
    let count = b.choose(&[("2", 2), ("4", 4)]).unwrap_or(1);
    let registers = if shape == "m16n16" { 2 * count } else { count };
    let form = format!("sync.aligned.{shape}.x{count}{transposition}.shared.{ty}");
    if is_load {
        emit!(
            b,
            generic(&format!("ldmatrix.{form}")),
            Operand::vector(b.results(registers)?),
            b.address(space)?
        );
    } else {
        emit!(
            b,
            generic(&format!("stmatrix.{form}")),
            b.address(space)?,
            Operand::vector(b.words(registers)?)
        );
    }
    Some(())
}

/// `MOVM`.
pub fn rearrange(b: &mut Builder) -> Option<()> {
    if b.take("U4TO8") {
        return b.take("M832").then(|| widen_nibbles(b))?;
    }
    (b.take("16") && b.take("MT88")).then_some(())?;
    emit!(b, generic("movmatrix.sync.aligned.m8n8.trans.b16"), b.result(Width::Word)?, b.word()?);
    Some(())
}

/// Four lanes hold a row of 32 nibbles, eight each. They get it back as bytes, in the layout that `mma` takes:
/// four columns each from the row's first half, and four from its second.
fn widen_nibbles(b: &mut Builder) -> Option<()> {
    b.approximate("only products use this, and they do not show the order of the columns, so that of `mma` is assumed");
    let (results, source) = (b.results(2)?, b.word()?);
    let (source, members) = (Value::Register(b.in_register(source, Width::Word)), b.active_lanes());
    let [lane, shift, odd, first, second] = [(); 5].map(|()| b.temporary(Width::Word));
    emit!(b, (ExtractField, U32), lane, Value::special("%laneid"), 1, 1);
    for (index, nibbles) in [first, second].into_iter().enumerate() {
        if index == 1 {
            emit!(b, (Add, S32), lane, lane, 2);
        }
        let shuffle = Operator::Shuffle(Shuffle::Index, Members::Named);
        emit!(b, shuffle, nibbles, source, lane, Value::Bits(0x1c03), members);
    }
    emit!(b, (InsertField, B32), shift, Value::special("%laneid"), 0, 4, 1);
    for (result, nibbles) in results.into_iter().zip([first, second]) {
        emit!(b, (ShiftRight, U32), nibbles, nibbles, shift);
        emit!(b, (ShiftRight, U32), odd, nibbles, 4);
        emit!(b, (PermuteBytes, B32), nibbles, nibbles, odd, Value::Bits(0x5140));
        emit!(b, (And, B32), result, nibbles, Value::Bits(0x0f0f_0f0f));
    }
    Some(())
}
