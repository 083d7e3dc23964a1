//! Reads a mnemonic into an operator.
//!
//! As in lifting, every word must be accounted for. A mnemonic with any other stays generic.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::ir::access::{Access, Window};
use crate::ir::mode::Mode;
use crate::ir::operator::{Barrier, Computation, Members, Operator};
use crate::ir::words::{Set, Spelled};
use crate::isa::Space;
use crate::isa::ptx::{Mnemonic, Type};

pub fn operator_of(mnemonic: &Arc<Mnemonic>) -> Operator {
    let mut words = Words::of(mnemonic);
    let typed = read(mnemonic, &mut words).filter(|_| words.0.is_empty());
    typed.unwrap_or_else(|| Operator::Generic(mnemonic.clone()))
}

fn read(mnemonic: &Mnemonic, words: &mut Words) -> Option<Operator> {
    Some(match (mnemonic.opcode.name, &mnemonic.types[..]) {
        ("cvt", &[to, from]) => Operator::Convert(words.mode(to), from),
        ("setp", &[ty]) => Operator::Compare(words.one()?, words.one(), words.mode(ty)),
        ("set", &[to, from]) => {
            Operator::CompareToNumber(words.one()?, words.one(), words.mode(to), from)
        }
        ("madp", &[ty]) if words.take("lo") => {
            Operator::Compute(Computation::MultiplyAddCarryLow, words.mode(ty))
        }
        ("madp", &[ty]) if words.take("wide") => {
            Operator::Compute(Computation::MultiplyAddCarryWide, words.mode(ty))
        }
        ("ld", &[ty]) => Operator::Load(words.access(ty)),
        ("st", &[ty]) => Operator::Store(words.access(ty)),
        ("atom", &[ty]) => Operator::Atomic(words.one()?, words.access(ty)),
        ("red", &[ty]) => Operator::Reduce(words.one()?, words.access(ty)),
        ("cvta", &[ty]) => Operator::ToGeneric(words.window(), ty),
        ("cvta.to", &[ty]) => Operator::FromGeneric(words.window(), ty),
        ("mapa", &[ty]) => Operator::MapToBlock(words.window(), ty),
        ("isspacep", []) => Operator::IsIn(words.window()),
        ("activemask", _) => Operator::ActiveLanes,
        ("shfl", _) => Operator::Shuffle(words.one()?, words.members()),
        ("vote", [_]) => Operator::Vote(words.one()?, words.members()),
        ("bar.warp", []) if words.take("sync") => Operator::WarpBarrier,
        ("bar" | "bar.cta", []) if words.take("sync") => Operator::Barrier(Barrier::Wait),
        ("bar.arrive" | "bar.cta.arrive", []) => Operator::Barrier(Barrier::Arrive),
        ("bar.red" | "bar.cta.red", _) => {
            let kinds = [("popc", Barrier::Count), ("and", Barrier::All), ("or", Barrier::Any)];
            Operator::Barrier(kinds.into_iter().find(|(word, _)| words.take(word))?.1)
        }
        ("ssy", []) => Operator::Meet,
        ("nop", []) => Operator::Nothing,
        (name, &[ty]) => Operator::Compute(Computation::from_word(name)?, words.mode(ty)),
        _ => return None,
    })
}

/// The modifiers that have not been read yet, without the types.
struct Words<'a>(SmallVec<[&'a str; 6]>);

impl Words<'_> {
    fn of(mnemonic: &Mnemonic) -> Words<'_> {
        // PTXPlus's own words give an instruction's size, a second operation, or one of the types.
        let is_known = |word: &str| {
            matches!(word, "half" | "exit" | "ff64" | "bb64" | "bb128")
                || Type::from_name(word).is_some()
        };
        let mut words =
            Words(mnemonic.text.split('.').skip(1).filter(|word| !is_known(word)).collect());
        mnemonic.opcode.name.split('.').skip(1).for_each(|word| _ = words.take(word));
        words
    }

    fn take_with<T>(&mut self, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let (position, meaning) =
            self.0.iter().enumerate().find_map(|(position, word)| Some((position, read(word)?)))?;
        self.0.remove(position);
        Some(meaning)
    }

    fn take(&mut self, wanted: &str) -> bool {
        self.take_with(|word| (word == wanted).then_some(())).is_some()
    }

    fn one<T: Spelled>(&mut self) -> Option<T> {
        self.take_with(T::from_word)
    }

    fn all<T: Spelled>(&mut self) -> Set<T> {
        std::iter::from_fn(|| self.one::<T>()).fold(Set::EMPTY, |all, member| all | member)
    }

    fn mode(&mut self, ty: Type) -> Mode {
        Mode { ty, rounding: self.one(), adjustments: self.all() }
    }

    fn members(&mut self) -> Members {
        if self.take("sync") { Members::Named } else { Members::Active }
    }

    fn window(&mut self) -> Window {
        let named = |word: &str| {
            Some(Window {
                space: Space::from_name(word)?,
                spans_cluster: word == "shared::cluster",
            })
        };
        self.take_with(named).unwrap_or(Space::Generic.into())
    }

    fn access(&mut self, ty: Type) -> Access {
        let count = self.take_with(|word| word.strip_prefix('v')?.parse().ok()).unwrap_or(1);
        Access {
            window: self.window(),
            ty,
            count,
            ordering: self.one(),
            scope: self.one(),
            qualifiers: self.all(),
        }
    }
}
