//! Floating-point arithmetic. Approximate functions are computed as exactly as the others.

use anyhow::{Result, bail};

use super::Decoder;
use crate::interpret::float::{Format, NEAREST, Round};
use crate::interpret::program::{Action, Inputs};
use crate::interpret::types::{Type, low_bits};

/// The modifiers that adjust the operands and the result of any float operation.
#[derive(Clone, Copy)]
pub(super) struct Adjustments {
    pub flushes: bool,
    saturates: bool,
    rectifies: bool,
}

impl Adjustments {
    pub(super) fn take(d: &mut Decoder) -> Adjustments {
        Adjustments { flushes: d.flag("ftz"), saturates: d.flag("sat"), rectifies: d.flag("relu") }
    }

    pub(super) fn operand(self, format: Format, value: u64) -> u64 {
        if self.flushes { format.flush(value) } else { value }
    }

    pub(super) fn result(self, format: Format, value: u64) -> u64 {
        let value = self.operand(format, value);
        if self.saturates {
            return format.saturate(value);
        }
        let is_negative = value & format.sign() != 0 && !format.is_nan(value);
        if self.rectifies && is_negative { 0 } else { value }
    }
}

pub(super) fn rounding(d: &mut Decoder) -> Option<Round> {
    d.choice(&[
        ("rn", NEAREST),
        ("rz", Round::TowardZero),
        ("rm", Round::TowardNegative),
        ("rp", Round::TowardPositive),
    ])
}

type Operation = Box<dyn Fn(Inputs) -> u64>;

pub(super) fn decode(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let ty = d.ty()?;
    let Some(f) = ty.format() else { bail!("the type is not a float") };
    if opcode == "testp" {
        return classify(d, f);
    }
    let adjust = Adjustments::take(d);
    let is_approximate = d.flag("approx") || d.flag("full");
    let round = rounding(d).unwrap_or(NEAREST);
    let (arity, operation): (usize, Operation) = match opcode {
        "add" => (2, Box::new(move |[a, b, ..]| f.add(a, b, round))),
        "sub" => (2, Box::new(move |[a, b, ..]| f.add(a, b ^ f.sign(), round))),
        "mul" => (2, Box::new(move |[a, b, ..]| f.multiply(a, b, round))),
        "div" => (2, Box::new(move |[a, b, ..]| f.divide(a, b, round))),
        "fma" | "mad" => (3, Box::new(move |[a, b, c, ..]| f.multiply_add(a, b, c, round))),
        "abs" => (1, Box::new(move |[a, ..]| a & !f.sign())),
        "neg" => (1, Box::new(move |[a, ..]| a ^ f.sign())),
        "copysign" => (2, Box::new(move |[a, b, ..]| a & f.sign() | b & !f.sign())),
        "min" | "max" => extremum(d, f, opcode == "max"),
        "sqrt" => (1, Box::new(move |[a, ..]| f.square_root(a, round))),
        "rcp" if !is_approximate => (1, Box::new(move |[a, ..]| f.divide(f.one(), a, round))),
        _ if is_approximate => (1, approximation(opcode, f, adjust.flushes)?),
        _ => bail!("`.approx` is missing"),
    };
    d.elementwise(ty, arity, move |inputs| {
        adjust.result(f, operation(inputs.map(|value| adjust.operand(f, value))))
    })
}

fn approximation(opcode: &str, f: Format, flushes: bool) -> Result<Operation> {
    let function: fn(f64) -> f64 = match opcode {
        "rcp" => f64::recip,
        "rsqrt" => |x| x.sqrt().recip(),
        "ex2" => f64::exp2,
        "lg2" => f64::log2,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tanh" => f64::tanh,
        _ => bail!("unknown instruction"),
    };
    // With `.ftz`, the double-precision forms read and write the high word alone.
    let kept = if f == Format::F64 && flushes { !low_bits(32) } else { u64::MAX };
    Ok(Box::new(move |[a, ..]| f.round_f64(function(f.to_f64(a & kept)), NEAREST) & kept))
}

fn extremum(d: &mut Decoder, f: Format, is_max: bool) -> (usize, Operation) {
    let (keeps_nan, xors_signs) = (d.flag("NaN"), d.flag("xorsign"));
    let magnitude = if d.flag("abs") { !f.sign() } else { u64::MAX };
    let arity = if d.terms.len() == 4 { 3 } else { 2 };
    let operation = move |inputs: Inputs| {
        let values = inputs[..arity].iter().map(|value| value & magnitude);
        if keeps_nan && values.clone().any(|value| f.is_nan(value)) {
            return f.nan();
        }
        let numbers = values.filter(|&value| !f.is_nan(value));
        let order = |a: &u64, b: &u64| f.to_f64(*a).total_cmp(&f.to_f64(*b));
        let chosen = if is_max { numbers.max_by(order) } else { numbers.min_by(order) };
        let sign = if xors_signs { (inputs[0] ^ inputs[1]) & f.sign() } else { 0 };
        chosen.map_or(f.nan(), |value| value | sign)
    };
    (arity, Box::new(operation))
}

fn classify(d: &mut Decoder, f: Format) -> Result<Action> {
    let test = d.one_of::<fn(f64, bool) -> bool>(&[
        ("finite", |x, _| x.is_finite()),
        ("infinite", |x, _| x.is_infinite()),
        ("number", |x, _| !x.is_nan()),
        ("notanumber", |x, _| x.is_nan()),
        // PTX counts zero as normal.
        ("normal", |x, is_subnormal| x.is_finite() && !is_subnormal),
        ("subnormal", |_, is_subnormal| is_subnormal),
    ])?;
    d.compute(Type::Predicate, &[Type::Float(f)], move |[a, ..]| {
        test(f.to_f64(a), f.is_subnormal(a)).into()
    })
}
