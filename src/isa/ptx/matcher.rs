//! Matches an opcode and its modifiers against the tables, once for each distinct spelling.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::duties::Traits;
use super::operand::Bindings;
use super::{Form, Opcode, OperandSpec, Platform, Requirement, Type, is_modifier};
use crate::isa::Space;

/// An opcode with its modifiers, such as `ld.global.v2.f32`, and what the tables say of it.
#[derive(Debug)]
pub struct Mnemonic {
    pub text: SmolStr,
    pub opcode: &'static Opcode,
    /// The type modifiers, in order. PTXPlus's `.ff64` is `.f64`, and so on.
    pub types: SmallVec<[Type; 4]>,
    /// The state space modifiers, in order.
    pub spaces: SmallVec<[Space; 2]>,
    /// The lists of operands that may follow. Empty if no form has these modifiers.
    pub signatures: Vec<Signature>,
    pub has_unknown_modifier: bool,
    /// Each word after the first.
    words: Vec<Box<str>>,
    pub traits: Traits,
}

#[derive(Debug)]
pub struct Signature {
    pub form: &'static Form,
    pub operands: Vec<OperandSpec>,
    pub needs: Vec<Need>,
}

/// A requirement, and the part of the instruction that brings it.
#[derive(Clone, Debug)]
pub enum Need {
    Form(&'static Requirement),
    Modifier(&'static str, &'static Requirement),
    Operand(&'static str, Requirement),
    GenericAddress,
}

/// How far some modifiers are from a form.
#[derive(Default)]
pub(super) struct Fit {
    /// For each slot, the position of the modifier that fills it.
    pub filled: SmallVec<[Option<usize>; 12]>,
    /// The positions of the modifiers that found no slot.
    pub extra: SmallVec<[usize; 4]>,
    /// The slots that must be filled and are not.
    pub missing: SmallVec<[usize; 4]>,
    pub is_vector_size_wrong: bool,
}

/// Bounds the work on a hostile mnemonic. The longest real ones have about 15.
pub(super) const MOST_MODIFIERS: usize = 24;

type Cache = FxHashMap<SmolStr, Arc<Mnemonic>>;

thread_local! {
    /// For PTX and for PTXPlus. Each thread has its own, so that none waits for a lock.
    static CACHES: RefCell<[Cache; 2]> = RefCell::default();
}

impl Mnemonic {
    /// `None` if the opcode is unknown. PTXPlus gets the nearest forms when none matches.
    pub fn get(text: &str, is_ptxplus: bool) -> Option<Arc<Mnemonic>> {
        const CACHE_LIMIT: usize = 4096;
        CACHES.with_borrow_mut(|caches| {
            let cache = &mut caches[usize::from(is_ptxplus)];
            if let Some(mnemonic) = cache.get(text) {
                return Some(Arc::clone(mnemonic));
            }
            let mnemonic = if is_ptxplus { Self::nearest(text) } else { Self::exact(text) };
            let mnemonic = Arc::new(mnemonic?);
            if cache.len() == CACHE_LIMIT {
                cache.clear();
            }
            cache.insert(mnemonic.text.clone(), Arc::clone(&mnemonic));
            Some(mnemonic)
        })
    }

    fn exact(text: &str) -> Option<Mnemonic> {
        let (opcode, mut words) = Opcode::split(text)?;
        words.truncate(MOST_MODIFIERS);
        let words = without_harmless_repeats(&words);
        let forms = opcode.plain_forms().filter(|form| Fit::of(form, &words).is_exact());
        Some(Mnemonic::new(text, opcode, &words, forms))
    }

    /// All the opcode's forms, those that the modifiers are nearest to first.
    pub fn nearest(text: &str) -> Option<Mnemonic> {
        let plain: Vec<_> = text.split('.').take(MOST_MODIFIERS).collect();
        let (first, rest) = plain.split_first()?;
        let plain: Vec<_> =
            [*first].into_iter().chain(rest.iter().copied().filter_map(plain_word)).collect();
        let plain = plain.join(".");
        let (opcode, words) = Opcode::split(&plain)?;
        let mut forms: Vec<_> = opcode.forms().iter().collect();
        forms.sort_by_cached_key(|form| Fit::of(form, &words).distance(form, &words));
        Some(Mnemonic::new(text, opcode, &words, forms.into_iter()))
    }

    fn new(
        text: &str,
        opcode: &'static Opcode,
        words: &[&str],
        forms: impl Iterator<Item = &'static Form>,
    ) -> Mnemonic {
        let types: SmallVec<_> = words.iter().copied().filter_map(Type::from_name).collect();
        let spaces: SmallVec<_> = words.iter().copied().filter_map(Space::from_name).collect();
        let bindings =
            Bindings { words, types: &types, spaces: &spaces, vector: vector_length(words) };
        let signatures = forms.flat_map(|form| {
            let lists = bindings.operand_lists(form.operands).into_iter();
            lists.map(move |operands| Signature::new(form, words, operands))
        });
        let signatures = signatures.collect();
        let traits = Traits::new(opcode, words);
        let has_unknown_modifier = !words.iter().all(|word| is_modifier(word));
        let words = text.split('.').skip(1).take(MOST_MODIFIERS).map(Box::from).collect();
        Mnemonic {
            text: text.into(),
            opcode,
            types,
            spaces,
            signatures,
            has_unknown_modifier,
            words,
            traits,
        }
    }

    /// `word` has no dot.
    #[inline]
    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| **own == *word)
    }
}

impl Signature {
    fn new(form: &'static Form, words: &[&str], operands: Vec<OperandSpec>) -> Signature {
        let mut needs = vec![Need::Form(&form.requirement)];
        for (slot, position) in form.slots.iter().zip(Fit::of(form, words).filled) {
            let choice =
                slot.choices.iter().find(|(word, _)| position.map(|at| words[at]) == Some(word));
            needs.extend(choice.map(|(word, requirement)| Need::Modifier(word, requirement)));
        }
        for operand in &operands {
            needs.extend(operand.requirement.clone().map(|own| Need::Operand(operand.name, own)));
            if operand.access().is_some_and(|access| access.space == Space::Generic) {
                needs.push(Need::GenericAddress);
            }
        }
        needs.retain(|need| *need.requirement() != Requirement::default());
        Signature { form, operands, needs }
    }

    pub fn is_available(&self, platform: Platform) -> bool {
        self.needs.iter().all(|need| need.requirement().is_met(platform))
    }
}

impl Need {
    pub fn requirement(&self) -> &Requirement {
        static GENERIC: LazyLock<Requirement> = LazyLock::new(|| Requirement::parse("2.0,20"));
        match self {
            Need::Form(requirement) | Need::Modifier(_, requirement) => requirement,
            Need::Operand(_, requirement) => requirement,
            Need::GenericAddress => &GENERIC,
        }
    }
}

impl Fit {
    pub fn of(form: &Form, words: &[&str]) -> Fit {
        let mut fit = Fit { filled: SmallVec::from_elem(None, form.slots.len()), ..Fit::default() };
        let mut next_slots = [0; 3];
        for (position, word) in words.iter().enumerate() {
            if !form.slots.iter().any(|slot| slot.has(word)) {
                fit.extra.push(position);
                continue;
            }
            let sequence = sequence_of(word);
            let first = sequence.map_or(0, |sequence| next_slots[sequence]);
            let mut free = (first..form.slots.len()).filter(|&slot| fit.filled[slot].is_none());
            let Some(slot) = free.find(|&slot| form.slots[slot].has(word)) else {
                fit.extra.push(position);
                continue;
            };
            fit.filled[slot] = Some(position);
            if let Some(sequence) = sequence {
                next_slots[sequence] = slot + 1;
            }
        }
        let slots = form.slots.iter().zip(&fit.filled).enumerate();
        let missing = slots.filter(|(_, (slot, filled))| !slot.is_optional && filled.is_none());
        fit.missing = missing.map(|(index, _)| index).collect();
        if form.slots.iter().any(|slot| slot.has("v4") || slot.has("v2"))
            && let Some(ty) = words.iter().copied().find_map(Type::from_name)
        {
            let bits = ty.bits() * vector_length(words).unwrap_or(1);
            fit.is_vector_size_wrong = !form.vector_bits.contains(&bits);
        }
        fit
    }

    pub fn is_exact(&self) -> bool {
        self.extra.is_empty() && self.missing.is_empty() && !self.is_vector_size_wrong
    }

    /// Types weigh most, since they are what a writer is least likely to get wrong.
    pub fn distance(&self, form: &Form, words: &[&str]) -> usize {
        let weight = |word: &str| if Type::from_name(word).is_some() { 3 } else { 2 };
        let extra = self.extra.iter().map(|&position| weight(words[position]));
        let missing =
            self.missing.iter().filter_map(|&slot| form.slots[slot].words().next().map(weight));
        extra.chain(missing).sum::<usize>() + usize::from(self.is_vector_size_wrong)
    }
}

/// What a modifier of PTXPlus is in the tables; `None` if it fits any form.
pub(super) fn plain_word(word: &str) -> Option<&str> {
    match word {
        "half" | "exit" => None,
        "ff64" => Some("f64"),
        "bb64" => Some("b64"),
        "bb128" => Some("b128"),
        _ => Some(word),
    }
}

/// ptxas minds a repeated modifier, except for these.
fn without_harmless_repeats<'a>(words: &[&'a str]) -> Vec<&'a str> {
    const HARMLESS: [&str; 9] =
        ["relu", "sat", "satfinite", "cc", "sync", "approx", "uni", "NaN", "shiftamt"];
    let is_repeat = |at: usize| HARMLESS.contains(&words[at]) && words[..at].contains(&words[at]);
    (0..words.len()).filter(|&at| !is_repeat(at)).map(|at| words[at]).collect()
}

/// Modifiers of one sequence keep their order: the first type is the result's.
pub(super) fn sequence_of(word: &str) -> Option<usize> {
    match word {
        "row" | "col" => Some(0),
        _ if Space::from_name(word).is_some() => Some(1),
        _ => Type::from_name(word).map(|_| 2),
    }
}

pub(super) fn vector_length(words: &[&str]) -> Option<u32> {
    words.iter().find_map(|word| word.strip_prefix('v')?.parse::<u8>().ok()).map(u32::from)
}
