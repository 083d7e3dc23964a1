//! Enums whose variants each stand for a word of PTX, so that lowering and printing share one table.

use std::marker::PhantomData;
use std::ops::BitOr;

pub trait Spelled: Copy + 'static {
    /// The variants, in the order in which a mnemonic has them.
    const ALL: &'static [Self];

    /// The word in PTX, without its dot.
    fn word(self) -> &'static str;
    fn from_word(word: &str) -> Option<Self>;
    fn position(self) -> u32;
}

macro_rules! words {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$inner])* $variant,)*
        }

        impl $crate::ir::words::Spelled for $name {
            const ALL: &'static [$name] = &[$($name::$variant,)*];

            fn word(self) -> &'static str {
                [$($word,)*][self as usize]
            }

            fn from_word(word: &str) -> Option<$name> {
                match word {
                    $($word => Some($name::$variant),)*
                    _ => None,
                }
            }

            fn position(self) -> u32 {
                self as u32
            }
        }
    };
}

pub(super) use words;

/// Some of the variants of an enum that has at most 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Set<T>(u16, PhantomData<T>);

impl<T: Spelled> Set<T> {
    pub const EMPTY: Set<T> = Set(0, PhantomData);

    pub fn has(self, member: T) -> bool {
        self.0 >> member.position() & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = T> {
        let candidates = if self.is_empty() { &[] } else { T::ALL };
        candidates.iter().copied().filter(move |&member| self.has(member))
    }
}

impl<T: Spelled> From<T> for Set<T> {
    fn from(member: T) -> Set<T> {
        const { assert!(T::ALL.len() <= u16::BITS as usize) };
        Set(1 << member.position(), PhantomData)
    }
}

impl<T: Spelled> From<Option<T>> for Set<T> {
    fn from(member: Option<T>) -> Set<T> {
        member.map_or(Set::EMPTY, Set::from)
    }
}

impl<T: Spelled, Other: Into<Set<T>>> BitOr<Other> for Set<T> {
    type Output = Set<T>;

    fn bitor(self, other: Other) -> Set<T> {
        Set(self.0 | other.into().0, PhantomData)
    }
}
