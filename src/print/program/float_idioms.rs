//! Undoes the sequences that compilers write for one operation of the source, on floats.
//!
//! A correctly rounded quotient, reciprocal or root is a few steps of Newton's method, with a call of
//! one of NVIDIA's helpers for the sources that those get wrong. The helper's name says which
//! operation it is, and the last step says of what.

use std::f32::consts::TAU;

use super::graph::{Graph, Id, Op};
use super::types::{F32, F64};
use crate::ir::Computation::*;
use crate::ir::{Adjustment, Mode, Rounding};

impl Graph {
    /// The operation that gives `quick` where `helper` is not called, and the helper's result where it is.
    pub(super) fn rounded_operation(&mut self, quick: Id, helper: &str) -> Option<Id> {
        if let (half @ (Op::Low | Op::High), [whole, ..]) = self.parts(quick) {
            let whole = self.rounded_operation(whole, helper)?;
            return Some(if half == Op::Low { self.low(whole, 32) } else { self.high(whole) });
        }
        (helper.starts_with("__cuda_") && helper.contains("_rn_")).then_some(())?;
        let (bits, [first, second, estimate]) = (self.bits(quick), self.fused(quick)?);
        let mode = Mode::of(if bits == 32 { F32 } else { F64 })
            .rounded(Rounding::Nearest)
            .with(helper.contains("_ftz_").then_some(Adjustment::Flush));
        [(first, second), (second, first)].into_iter().find_map(|(slope, error)| {
            let (factor, goal) = self.residual(error, estimate)?;
            let (computation, args) = if helper.contains("_div_") {
                self.is_product(estimate, goal, slope).then_some((Divide, vec![goal, factor]))?
            } else if helper.contains("sqrt_") {
                (factor == estimate).then_some((Root, vec![goal]))?
            } else {
                let one = if bits == 32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
                let is_reciprocal =
                    helper.contains("rcp_") && slope == estimate && self.number(goal)? == one;
                is_reciprocal.then_some((Reciprocal, vec![factor]))?
            };
            Some(self.intern(Op::Compute(computation, mode), &args, bits))
        })
    }

    fn fused(&self, id: Id) -> Option<[Id; 3]> {
        let (Op::Compute(FusedMultiplyAdd, _), [first, second, addend, _]) = self.parts(id) else {
            return None;
        };
        Some([first, second, addend])
    }

    fn is_product(&self, id: Id, one: Id, other: Id) -> bool {
        let (op, [first, second, addend, _]) = self.parts(id);
        let is_alone = match op {
            Op::Compute(FusedMultiplyAdd, _) => self.number(addend) == Some(0),
            _ => matches!(op, Op::Compute(MultiplyFloats, _)),
        };
        is_alone && ([first, second] == [one, other] || [second, first] == [one, other])
    }

    fn flipped(&mut self, id: Id) -> Id {
        self.compute(Negate, Mode::of(if self.bits(id) == 32 { F32 } else { F64 }), &[id])
    }

    /// The factor and the goal, if `error` is `goal - factor * estimate`.
    fn residual(&mut self, error: Id, estimate: Id) -> Option<(Id, Id)> {
        let (inner, is_negated) = match self.parts(error) {
            (Op::Compute(Negate, _), [inner, ..]) => (inner, true),
            _ => (error, false),
        };
        let [first, second, goal] = self.fused(inner)?;
        let negated_estimate = self.flipped(estimate);
        let factor =
            [(first, second), (second, first)].into_iter().find_map(|(factor, own)| match own {
                _ if own == estimate => Some(self.flipped(factor)),
                _ => (own == negated_estimate).then_some(factor),
            })?;
        Some(if is_negated { (self.flipped(factor), self.flipped(goal)) } else { (factor, goal) })
    }

    /// The hardware takes an angle in turns, so a compiler scales it, and lifting scales it back.
    pub(super) fn angle_before_turns(&self, radians: Id) -> Option<Id> {
        let scaled = |id, factor: f32| match self.parts(id) {
            (Op::Compute(MultiplyFloats, _), [value, by, ..]) => {
                (self.number(by)? == u64::from(factor.to_bits())).then_some(value)
            }
            _ => None,
        };
        scaled(scaled(radians, TAU)?, 1.0 / TAU)
    }
}
