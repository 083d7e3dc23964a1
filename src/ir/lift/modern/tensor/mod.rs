//! The tensor cores, in their three generations: over a warp, over four warps, and into tensor memory.

pub(super) mod memory;
pub(super) mod warp;
pub(super) mod warp_group;

use crate::ir::lift::modern::prelude::*;
use crate::isa::sass::{Matrix, matrix, matrix_shape};

/// Takes the shape and the element types.
fn read_matrix(b: &mut Builder) -> Option<(Matrix, String)> {
    let matrix = matrix(b.instruction())?;
    let [m, n, k] = b.take_with(matrix_shape)?;
    let types = [matrix.a, matrix.b, matrix.c, matrix.d];
    while b
        .take_with(|modifier| types.iter().find(|ty| ty.eq_ignore_ascii_case(modifier)))
        .is_some()
    {}
    Some((matrix, format!(".m{m}n{n}k{k}")))
}

/// Takes the operation of a product of bits.
fn bit_operation(b: &mut Builder) -> &'static str {
    if b.take("POPC") {
        b.choose(&[("AND", ".and.popc"), ("XOR", ".xor.popc")]).unwrap_or(".popc")
    } else {
        ""
    }
}
