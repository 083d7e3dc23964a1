//! `F2FP`, which converts floats two at a time, to or from a packed format.

use ptxls_syntax::sass::OperandKind;

use crate::ir::lift::modern::prelude::*;

/// Two scales of `ue8m0` that are both 1.
const UNIT_SCALES: u32 = 0x7f7f;

pub(super) const ONE_BYTE_FOR_ALL: &str =
    "no public PTX compiles to this form, so the one byte is taken to serve every value";

/// A float's type alone, and the type of two such floats side by side.
#[derive(Clone, Copy, PartialEq)]
struct Packable {
    single: Type,
    double: Type,
}

const fn packable(single: &str, double: &str) -> Packable {
    Packable { single: Type::named(single), double: Type::named(double) }
}

const SINGLES: Packable = packable("f32", "f32x2");
const HALVES: Packable = packable("f16", "f16x2");
const FIXED_POINT: Packable = packable("s2f6x2", "s2f6x2");

/// PTX has some formats only alone or only in pairs, and no instruction asks for the other.
const PACKED_FLOATS: &[(&str, Packable)] = &[
    ("F32", SINGLES),
    ("TF32", packable("tf32", "tf32")),
    ("F16", HALVES),
    ("BF16", packable("bf16", "bf16x2")),
    ("E4M3", packable("e4m3", "e4m3x2")),
    ("E5M2", packable("e5m2", "e5m2x2")),
    ("E3M2", packable("e3m2", "e3m2x2")),
    ("E2M3", packable("e2m3", "e2m3x2")),
    ("E2M1", packable("e2m1", "e2m1x2")),
    ("E8", packable("ue8m0", "ue8m0x2")),
    ("UE5M3", packable("ue5m3x2", "ue5m3x2")),
    ("S2_6", FIXED_POINT),
];

/// The formats, and the way from one to the other.
#[derive(Clone, Copy)]
struct Conversion {
    to: Packable,
    from: Packable,
    rounding: Rounding,
    adjustments: Set<Adjustment>,
}

impl Conversion {
    fn operator(self, to: Type, from: Type) -> Operator {
        Operator::Convert(Mode::of(to).rounded(self.rounding).with(self.adjustments), from)
    }

    fn with(self, adjustment: Adjustment) -> Conversion {
        Conversion { adjustments: self.adjustments | adjustment, ..self }
    }
}

pub fn convert(b: &mut Builder) -> Option<()> {
    let (to, from) =
        (b.choose(PACKED_FLOATS).unwrap_or(HALVES), b.choose(PACKED_FLOATS).unwrap_or(SINGLES));
    let rounding = if b.take("RS") { Rounding::Stochastic } else { b.rounding() };
    let adjustments = b.adjustment("RELU", Adjustment::Rectify)
        | b.adjustment("SATFINITE", Adjustment::SaturateToFinite)
        | b.adjustment("PZO", Adjustment::PositiveZero);
    let (conversion, result) =
        (Conversion { to, from, rounding, adjustments }, b.result(Width::Word)?);
    if b.take("PACK_AB") {
        return pack(b, conversion, result);
    }
    if b.take("PACK_AB_MERGE_C") {
        let sources = vec![b.float(Width::Word)?, b.float(Width::Word)?];
        return pack_and_merge(b, conversion, result, sources);
    }
    (rounding != Rounding::Stochastic).then_some(())?;
    match b.take_any(&["PACK_B", "MERGE_C", "UNPACK_B", "UNPACK_B_MERGE_C"])? {
        "UNPACK_B" => unpack(b, conversion, result),
        "UNPACK_B_MERGE_C" => {
            let sources = vec![b.word()?];
            pack_and_merge(b, conversion, result, sources)
        }
        layout => {
            let source = b.float(Width::Word)?;
            (layout == "PACK_B" || b.word()?.is_zero())
                .then(|| emit!(b, conversion.operator(to.single, from.single), result, source))
        }
    }
}

fn pack(b: &mut Builder, conversion: Conversion, result: Value) -> Option<()> {
    let Conversion { to, from, rounding, .. } = conversion;
    let (high, low) = (b.float(Width::Word)?, b.float(Width::Word)?);
    if rounding == Rounding::Stochastic {
        emit!(b, conversion.operator(to.double, from.single), result, high, low, b.word()?);
    } else if high.is_zero() {
        emit!(b, conversion.operator(to.single, from.single), result, low);
    } else {
        emit!(b, conversion.operator(to.double, from.single), result, high, low);
    }
    Some(())
}

/// A last source holds the scales of the two values.
fn unpack(b: &mut Builder, conversion: Conversion, result: Value) -> Option<()> {
    let (to, from) = (conversion.to.double, conversion.from.double);
    let operand = b.next().filter(|it| !it.has_sign())?;
    let source = b.unsigned_value(operand, Width::Word)?;
    let source = b.picked_part(source, operand.suffix())?;
    let scales = if b.peek().is_some() { scales(b)? } else { Value::word(UNIT_SCALES) };
    if scales.number32() == Some(UNIT_SCALES) {
        emit!(b, conversion.operator(to, from), result, source);
    } else {
        let scales = in_half(b, scales);
        emit!(b, conversion.with(Adjustment::ScaleEach).operator(to, from), result, source, scales);
    }
    Some(())
}

fn scales(b: &mut Builder) -> Option<Value> {
    let operand = b.next().filter(|it| !it.has_sign())?;
    let word = b.unsigned_float(operand, Width::Word)?;
    let byte = match operand.suffix() {
        "H0" => return Some(b.half(word, Word::Low)),
        "H1" => return Some(b.half(word, Word::High)),
        suffix => ["B0", "B1", "B2", "B3"].iter().position(|it| *it == suffix)?,
    };
    b.approximate(ONE_BYTE_FOR_ALL);
    let (word, both) =
        (Value::Register(b.in_register(word, Width::Word)), b.temporary(Width::Word));
    emit!(b, (PermuteBytes, B32), both, word, 0, Value::Bits(0x11 * byte as u64));
    Some(b.half(both, Word::Low))
}

/// PTX takes no literal for a scale.
fn in_half(b: &mut Builder, half: Value) -> Value {
    if half.number().is_some() {
        Value::Half(b.in_register(half, Width::Word), Word::Low)
    } else {
        half
    }
}

/// The result is the last source, moved up to make room for two narrow floats. The bits that fall out at its top
/// may be scales or random bits.
fn pack_and_merge(
    b: &mut Builder,
    mut conversion: Conversion,
    result: Value,
    mut sources: Vec<Value>,
) -> Option<()> {
    let Conversion { to, from, rounding, .. } = conversion;
    let operand = b.bare()?;
    // A listing prints these bits as a float.
    let rest = match operand.kind {
        OperandKind::Hex(_) => b.unsigned_value(operand, Width::Word)?,
        _ => b.unsigned_float(operand, Width::Word)?,
    };
    let rest = rest.number32().map_or(rest, Value::word);
    let kept = if to.double.bits() == 8 { U8 } else { U16 };
    let (length, narrow) = (kept.bits() as i32, b.temporary(Width::Word));
    let (packed, source_type) =
        (b.half(narrow, Word::Low), if sources.len() == 2 { from.single } else { from.double });
    if rounding == Rounding::Stochastic {
        // PTX rounds four values at once, and its upper two are these.
        let four =
            Type::from_name(&format!("{}x4", to.single.name())).filter(|_| from == SINGLES)?;
        let values = Operand::vector(sources.repeat(2));
        emit!(b, conversion.operator(four, source_type), narrow, values, rest);
        emit!(b, (ShiftRight, U32), narrow, narrow, length);
    } else {
        if b.take("SCALE_BY_C") {
            let scale = b.temporary(Width::Word);
            emit!(b, (ShiftRight, U32), scale, rest, 24);
            conversion = conversion.with(Adjustment::ScaleBoth);
            sources.push(scale);
        } else if to == FIXED_POINT && rest.number32().is_none_or(|bits| bits >> 16 != UNIT_SCALES)
        {
            let scales = b.half(rest, Word::High);
            conversion = conversion.with(Adjustment::ScaleEach);
            sources.push(in_half(b, scales));
        }
        let operands = std::iter::once(packed).chain(sources).map(Into::into);
        b.push(conversion.operator(to.double, source_type), operands);
    }
    if rest.number32().is_some_and(|bits| bits << length == 0) {
        emit!(b, Operator::Convert(U32, kept.ty), result, packed);
    } else {
        let shifted = b.temporary(Width::Word);
        emit!(b, (ShiftLeft, B32), shifted, rest, length);
        emit!(b, (InsertField, B32), result, narrow, shifted, 0, length);
    }
    Some(())
}
