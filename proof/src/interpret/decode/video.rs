//! The video instructions on packed bytes and half-words, without selectors: what CUDA's `__v*` intrinsics use.

use anyhow::{Result, bail};

use super::Decoder;
use crate::interpret::program::Action;
use crate::interpret::types::{Type, U32};

pub(super) fn decode(d: &mut Decoder, opcode: &str) -> Result<Action> {
    let (name, count) = match opcode.split_at(opcode.len() - 1) {
        (name, "2") => (name, 2),
        (name, "4") => (name, 4),
        _ => bail!("unknown instruction"),
    };
    let operation: fn(i128, i128) -> i128 = match name {
        "vadd" => |a, b| a + b,
        "vsub" => |a, b| a - b,
        "vavrg" => |a, b| (a + b + i128::from(a + b >= 0)) >> 1,
        "vabsdiff" => |a, b| (a - b).abs(),
        "vmin" => i128::min,
        "vmax" => i128::max,
        _ => bail!("unknown instruction"),
    };
    let bits = 32 / count;
    let [result, left, right] =
        [d.ty()?, d.ty()?, d.ty()?].map(|it| Type::integer(bits, it.is_signed()));
    let (saturates, accumulates) = (d.flag("sat"), d.flag("add"));
    d.compute(U32, &[U32; 3], move |[a, b, c, ..]| {
        let term = |shift| {
            let number = operation(left.number(a >> shift), right.number(b >> shift));
            let value = if saturates { result.saturate(number) } else { number as u64 };
            if accumulates { value } else { Type::Unsigned(bits).extend(value) << shift }
        };
        (0..32)
            .step_by(bits as usize)
            .map(term)
            .fold(if accumulates { c } else { 0 }, u64::wrapping_add)
    })
}
