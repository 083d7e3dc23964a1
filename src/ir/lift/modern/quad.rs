//! What the four lanes of a quad do together. Compilers use it to sample a texture with gradients that `TXD` lacks.

use super::prelude::*;

impl Builder<'_, '_> {
    /// True in the lanes whose place in their quad has its bit set in `mask`.
    pub fn is_in_quad_mask(&mut self, mask: u32) -> Value {
        match mask {
            0 => return FALSE,
            0xf => return TRUE,
            _ => {}
        }
        let (bit, is_set) = (self.temporary(Width::Word), self.temporary_predicate());
        let lanes = Value::Bits(u64::from(mask) * 0x1111_1111);
        emit!(self, (And, B32), bit, Value::special("%lanemask_eq"), lanes);
        emit!(self, (NotEqual, B32), is_set, bit, 0);
        is_set
    }
}

/// `FSWZADD`. Its last operand has two letters for each lane, which say whether each source is positive, negative or zero.
pub(super) fn add(b: &mut Builder) -> Option<()> {
    b.ignore(&["NDV"]);
    let mode = F32.rounded(b.rounding()).with(b.flush());
    let (result, mut sources) =
        (b.result(Width::Word)?, [b.float(Width::Word)?, b.float(Width::Word)?]);
    let letters = b.bare()?.word()?.as_bytes();
    (letters.len() == 8 && letters.iter().all(|it| b"PNZ".contains(it))).then_some(())?;
    for (index, source) in sources.iter_mut().enumerate() {
        let lanes_with = |letter| {
            (0..4).filter(|lane| letters[2 * lane + index] == letter).map(|lane| 1 << lane).sum()
        };
        for (mask, is_zero) in [(lanes_with(b'N'), false), (lanes_with(b'Z'), true)] {
            if mask == 0 {
                continue;
            }
            let (is_chosen, chosen) = (b.is_in_quad_mask(mask), b.temporary(Width::Word));
            let mut other = Value::Float(0);
            if !is_zero {
                other = chosen;
                emit!(b, (Negate, F32), other, *source);
            }
            b.select(chosen, other, *source, is_chosen, Width::Word);
            *source = chosen;
        }
    }
    emit!(b, (Add, mode), result, sources[0], sources[1]);
    Some(())
}

/// `SAM`, `RAM`, and a `BMOV` to `MACTIVE`.
pub(super) fn change_active_lanes(b: &mut Builder) -> Option<()> {
    b.approximate("this turns the idle lanes of each quad on or off, which PTX cannot do");
    Some(())
}
