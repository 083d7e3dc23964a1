//! A register's word in the 32 lanes of a warp, and what it rests on.

use std::array;
use std::ops::BitOr;
use std::rc::Rc;

use crate::analysis::lanes::LANES;

pub(super) const ALL: u32 = u32::MAX;

/// A set of parameters and loads, with a bit for each.
pub(super) type Sources = u64;
/// The block's index has the first bit to itself.
pub(super) const BLOCK_INDEX: Sources = 1;

/// Each field but the last is a set of lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Taint {
    /// A guess for a parameter, or for the launch, went into the value.
    pub argument: u32,
    /// A guess for loaded data did.
    pub data: u32,
    /// Something that is not followed did, so no real run need have this value.
    pub lost: u32,
    /// The thread's index did.
    pub varies: u32,
    /// Those whose guesses went into the value, or chose it.
    pub sources: Sources,
}

#[derive(Clone)]
enum Numbers {
    Same(u32),
    Each(Rc<[u32; LANES]>),
}

#[derive(Clone)]
pub(super) struct Held {
    numbers: Numbers,
    pub taint: Taint,
}

impl Taint {
    pub const NONE: Taint = Taint { argument: 0, data: 0, lost: 0, varies: 0, sources: 0 };
    pub const ARGUMENT: Taint = Taint { argument: ALL, ..Taint::NONE };
    pub const DATA: Taint = Taint { data: ALL, ..Taint::NONE };
    pub const VARIES: Taint = Taint { varies: ALL, ..Taint::NONE };
    pub const LOST: Taint = Taint { lost: ALL, varies: ALL, ..Taint::NONE };

    pub fn inexact(self) -> u32 {
        self.argument | self.data | self.lost
    }

    pub fn within(self, lanes: u32) -> Taint {
        self.map(|set| set & lanes)
    }

    /// What any of `lanes` has, in all lanes.
    pub fn spread(self, lanes: u32) -> Taint {
        self.map(|set| if set & lanes == 0 { 0 } else { ALL })
    }

    pub fn map(self, change: impl Fn(u32) -> u32) -> Taint {
        let Taint { argument, data, lost, varies, sources } = self;
        let [argument, data, lost, varies] = [argument, data, lost, varies].map(change);
        Taint { argument, data, lost, varies, sources }
    }
}

impl BitOr for Taint {
    type Output = Taint;

    fn bitor(self, other: Taint) -> Taint {
        Taint {
            argument: self.argument | other.argument,
            data: self.data | other.data,
            lost: self.lost | other.lost,
            varies: self.varies | other.varies,
            sources: self.sources | other.sources,
        }
    }
}

impl Held {
    pub const LOST: Held = Held::same(0, Taint::LOST);

    pub const fn same(number: u32, taint: Taint) -> Held {
        Held { numbers: Numbers::Same(number), taint }
    }

    pub const fn exact(number: u32) -> Held {
        Held::same(number, Taint::NONE)
    }

    pub fn each(taint: Taint, number: impl FnMut(usize) -> u32) -> Held {
        let numbers: [u32; LANES] = array::from_fn(number);
        match numbers == [numbers[0]; LANES] {
            true => Held::same(numbers[0], taint),
            false => Held { numbers: Numbers::Each(Rc::new(numbers)), taint },
        }
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> u32 {
        match &self.numbers {
            Numbers::Same(number) => *number,
            Numbers::Each(numbers) => numbers[lane],
        }
    }

    /// The number in the lowest of some lanes.
    pub fn first(&self, lanes: u32) -> u32 {
        self.lane(lanes.trailing_zeros() as usize % LANES)
    }

    pub fn is_exact(&self, lanes: u32) -> bool {
        self.taint.inexact() & lanes == 0
    }

    pub fn lanes_where(&self, test: impl Fn(u32) -> bool) -> u32 {
        match &self.numbers {
            Numbers::Same(number) => u32::from(test(*number)).wrapping_neg(),
            Numbers::Each(all) => all.iter().rfold(0, |set, &it| set << 1 | u32::from(test(it))),
        }
    }

    pub fn map(&self, change: impl Fn(u32) -> u32) -> Held {
        match &self.numbers {
            Numbers::Same(number) => Held::same(change(*number), self.taint),
            Numbers::Each(numbers) => Held::each(self.taint, |lane| change(numbers[lane])),
        }
    }

    pub fn zip(&self, other: &Held, combine: impl Fn(u32, u32) -> u32) -> Held {
        let taint = self.taint | other.taint;
        match (&self.numbers, &other.numbers) {
            (Numbers::Same(left), Numbers::Same(right)) => {
                Held::same(combine(*left, *right), taint)
            }
            _ => Held::each(taint, |lane| combine(self.lane(lane), other.lane(lane))),
        }
    }

    /// This in `lanes`, and `other` in the rest.
    pub fn blend(self, lanes: u32, other: &Held) -> Held {
        match lanes {
            ALL => self,
            0 => other.clone(),
            _ => Held::each(self.taint.within(lanes) | other.taint.within(!lanes), |lane| {
                if lanes >> lane & 1 == 1 { self.lane(lane) } else { other.lane(lane) }
            }),
        }
    }

    pub fn tainted(self, more: Taint) -> Held {
        Held { taint: self.taint | more, ..self }
    }
}
