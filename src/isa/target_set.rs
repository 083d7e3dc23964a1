//! A set of the targets that ptxas knows.

use std::ops::{BitAnd, BitOr, Not};
use std::sync::LazyLock;

use super::Target;
use super::ptx::known_targets;

static KNOWN: LazyLock<Vec<Target>> = LazyLock::new(|| known_targets().collect());

/// Each bit stands for one known target, in ascending order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetSet(u128);

impl TargetSet {
    pub const NONE: TargetSet = TargetSet(0);

    pub fn all() -> TargetSet {
        TargetSet((1 << KNOWN.len()) - 1)
    }

    pub fn matching(mut is_member: impl FnMut(Target) -> bool) -> TargetSet {
        let bits = KNOWN.iter().enumerate().map(|(bit, &it)| u128::from(is_member(it)) << bit);
        TargetSet(bits.sum())
    }

    pub fn is_empty(self) -> bool {
        self == TargetSet::NONE
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Target> {
        KNOWN.iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, &it)| it)
    }

    pub fn contains(self, target: Target) -> bool {
        KNOWN.binary_search(&target).is_ok_and(|bit| self.0 >> bit & 1 == 1)
    }
}

impl BitAnd for TargetSet {
    type Output = TargetSet;

    fn bitand(self, other: TargetSet) -> TargetSet {
        TargetSet(self.0 & other.0)
    }
}

impl BitOr for TargetSet {
    type Output = TargetSet;

    fn bitor(self, other: TargetSet) -> TargetSet {
        TargetSet(self.0 | other.0)
    }
}

impl Not for TargetSet {
    type Output = TargetSet;

    fn not(self) -> TargetSet {
        TargetSet(!self.0) & TargetSet::all()
    }
}
