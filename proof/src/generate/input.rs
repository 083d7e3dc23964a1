//! The input of random kernels, rich in the values at which arithmetic goes wrong.

use fastrand::Rng;

/// 4,096 bytes: integers from 0, `f32` from 1,024, `f64` from 2,048 and `f16` from 3,584.
pub fn hostile_input() -> Vec<u8> {
    let rng = &mut Rng::with_seed(1);
    let mut bytes = Vec::new();
    (0..256).for_each(|_| bytes.extend(integer(rng).to_le_bytes()));
    (0..256).for_each(|_| bytes.extend((float(rng, 8, 23) as u32).to_le_bytes()));
    (0..192).for_each(|_| bytes.extend(float(rng, 11, 52).to_le_bytes()));
    (0..256).for_each(|_| bytes.extend((float(rng, 5, 10) as u16).to_le_bytes()));
    bytes
}

fn integer(rng: &mut Rng) -> u32 {
    match rng.u32(..10) {
        0 | 1 => [0, 0, 1, u32::MAX, u32::MAX, 1 << 31, u32::MAX >> 1, 32][rng.u8(..8) as usize],
        2 => rng.i32(-40..70) as u32,
        3 => (1u32 << rng.u32(..32)) - rng.u32(..2),
        4 => rng.u32(..) >> rng.u32(..32),
        _ => rng.u32(..),
    }
}

fn float(rng: &mut Rng, exponent_bits: u32, fraction_bits: u32) -> u64 {
    let top = (1u64 << exponent_bits) - 1;
    let bias = top / 2;
    let any_fraction = rng.u64(..1 << fraction_bits);
    let (exponent, fraction) = match rng.u32(..24) {
        0 | 1 => (0, 0),
        2 => (top, 0),
        3 => (top, any_fraction | 1),
        4 | 5 => (0, any_fraction >> rng.u32(..fraction_bits)),
        6 => (rng.u64(1..3), any_fraction),
        7 => (top - rng.u64(1..3), any_fraction),
        8 => (bias, 0),
        9 | 10 => (rng.u64(1..top), any_fraction),
        // Around the limits of the integer types.
        11 | 12 => ((bias + rng.u64(7..66)).min(top - 1), any_fraction * rng.u64(..2)),
        // Few digits, so that ties occur.
        13..16 => (bias + rng.u64(..4) - 1, any_fraction & 7 << (fraction_bits - 3)),
        _ => (bias + rng.u64(..12) - 5, any_fraction),
    };
    (rng.u64(..2) << exponent_bits | exponent) << fraction_bits | fraction
}
