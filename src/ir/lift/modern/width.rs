//! Whether a value takes one register or two.

use crate::ir::mode::{B32, B64, F32, F64, Mode, S32, S64, U32, U64};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Word,
    Pair,
}

impl Width {
    pub fn pair_if(is_pair: bool) -> Width {
        if is_pair { Width::Pair } else { Width::Word }
    }

    pub fn of(mode: Mode) -> Width {
        Width::pair_if(mode.bits() == 64)
    }

    pub fn words(self) -> u32 {
        if self == Width::Pair { 2 } else { 1 }
    }

    pub fn bits(self) -> u32 {
        32 * self.words()
    }

    pub fn untyped(self) -> Mode {
        if self == Width::Pair { B64 } else { B32 }
    }

    pub fn signed(self) -> Mode {
        if self == Width::Pair { S64 } else { S32 }
    }

    pub fn unsigned(self) -> Mode {
        if self == Width::Pair { U64 } else { U32 }
    }

    pub fn float(self) -> Mode {
        if self == Width::Pair { F64 } else { F32 }
    }
}
