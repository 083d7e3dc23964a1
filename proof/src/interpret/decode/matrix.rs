//! `ldmatrix`, and the products of half-precision matrices that can be computed.

use anyhow::{Result, bail, ensure};

use super::Decoder;
use super::opaque::{destinations, elements};
use crate::interpret::float::Format;
use crate::interpret::program::{Action, Matrix, MatrixOperation};
use crate::interpret::types::U32;

pub(super) fn load(d: &mut Decoder) -> Result<Action> {
    d.modifiers.retain(|it| !matches!(*it, "sync" | "aligned" | "m8n8" | "b16"));
    let (count, is_transposed, space) =
        (d.one_of(&[("x1", 1), ("x2", 2), ("x4", 4)])?, d.flag("trans"), d.space());
    let [results, address] = d.exactly()?;
    ensure!(elements(results).len() == count, "expected {count} results");
    let operation =
        MatrixOperation::Load { address: d.scope.address(address, space)?, is_transposed };
    Ok(Action::Matrix(Matrix { destinations: destinations(d, results, U32)?, operation }))
}

pub(super) fn product(d: &mut Decoder) -> Result<Action> {
    d.modifiers.retain(|it| !matches!(*it, "sync" | "aligned" | "row" | "col"));
    let depth = d.one_of(&[("m16n8k8", 8), ("m16n8k16", 16)])?;
    let [sums, factors, other, added] = [(); 4].map(|()| d.ty().ok().and_then(|ty| ty.format()));
    let (Some(sums), Some(factors), true) = (sums, factors, (sums, factors) == (added, other))
    else {
        bail!("products of these types are unknown");
    };
    let [results, terms @ ..] = d.exactly::<4>()?;
    let sources: Vec<_> =
        terms.iter().flat_map(elements).map(|it| d.scope.source(it, U32)).collect::<Result<_>>()?;
    let count = depth / 4 + depth / 8 + if sums == Format::F32 { 4 } else { 2 };
    ensure!(
        factors.bits() == 16 && sources.len() == count,
        "expected {count} words of half-precision factors and sums"
    );
    let operation = MatrixOperation::Product { sources, factors, sums, depth };
    Ok(Action::Matrix(Matrix { destinations: destinations(d, results, U32)?, operation }))
}
