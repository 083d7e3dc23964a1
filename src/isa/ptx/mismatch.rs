//! Says why a mnemonic matches no form, and which single change would mend it.

use super::matcher::{Fit, MOST_MODIFIERS, vector_length};
use super::{Form, Opcode, Platform, Type, is_modifier};

/// Positions count the modifiers after the opcode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// No instruction has this modifier.
    Unknown { position: usize, replacements: Vec<&'static str> },
    /// The nearest form has no place for it. `beside` is a modifier without which it would have one.
    Illegal {
        position: usize,
        beside: Option<usize>,
        replacements: Vec<&'static str>,
        is_removable: bool,
    },
    /// Two modifiers want one place.
    Conflict { position: usize, earlier: usize },
    /// One of these is needed, and may go before the modifier at `position`.
    Missing { choices: Vec<&'static str>, position: usize },
    /// The vector has too many bits, or too few.
    VectorSize { position: usize },
    /// One of these longer opcodes is meant, as `mul.lo` is by `mul.s32`.
    Incomplete { opcodes: Vec<&'static str> },
}

struct Search<'a> {
    forms: Vec<&'static Form>,
    words: &'a [&'a str],
}

impl Mismatch {
    /// Looks only at the forms that have not been removed from `platform`.
    pub fn find(opcode: &'static Opcode, words: &[&str], platform: Platform) -> Option<Mismatch> {
        let words = &words[..words.len().min(MOST_MODIFIERS)];
        let forms = opcode.plain_forms().filter(|form| !form.requirement.is_removed(platform));
        let search = Search { forms: forms.collect(), words };
        if let Some(position) =
            words.iter().position(|word| !is_modifier(word) && !is_suffix(opcode, word))
        {
            return Some(Mismatch::Unknown {
                position,
                replacements: search.replacements(position),
            });
        }
        let fits = search.forms.iter().map(|form| (*form, Fit::of(form, words)));
        let (form, fit) = fits.min_by_key(|(form, fit)| fit.distance(form, words))?;
        if fit.is_exact() {
            return None;
        }
        let choices = search.additions();
        if let Some((_, position)) = choices.first() {
            let position = *position;
            return Some(Mismatch::Missing {
                choices: choices.iter().map(|choice| choice.0).collect(),
                position,
            });
        }
        let removable = |position: &usize| search.matches(&search.with(*position, None));
        let opcodes = longer_opcodes(opcode, words);
        if !opcodes.is_empty() && !fit.extra.iter().any(removable) {
            return Some(Mismatch::Incomplete { opcodes });
        }
        let mendable =
            |position: &usize| removable(position) || !search.replacements(*position).is_empty();
        let Some(position) =
            fit.extra.iter().copied().find(mendable).or(fit.extra.first().copied())
        else {
            return Some(match fit.missing.first() {
                Some(&slot) => {
                    Mismatch::Missing { choices: form.slots[slot].words().collect(), position: 0 }
                }
                None => {
                    let position = words.iter().position(|word| vector_length(&[word]).is_some());
                    Mismatch::VectorSize { position: position.unwrap_or(0) }
                }
            });
        };
        let mut slots = form.slots.iter().zip(&fit.filled);
        if let Some(earlier) =
            slots.find_map(|(slot, filled)| filled.filter(|_| slot.has(words[position])))
            && removable(&position)
        {
            return Some(Mismatch::Conflict { position, earlier });
        }
        // Another operation would compute something else, where another signedness may not.
        let is_operation = !removable(&position) && Type::from_name(words[position]).is_none();
        let position = search.wrong_signedness().filter(|_| is_operation).unwrap_or(position);
        let is_obstacle = |other: &usize| {
            *other != position && (removable(other) || !search.replacements(*other).is_empty())
        };
        Some(Mismatch::Illegal {
            position,
            beside: (0..words.len()).rev().find(is_obstacle),
            replacements: search.replacements(position),
            is_removable: removable(&position),
        })
    }
}

impl<'a> Search<'a> {
    fn matches(&self, words: &[&str]) -> bool {
        self.forms.iter().any(|form| Fit::of(form, words).is_exact())
    }

    /// The modifiers with one replaced or removed.
    fn with(&self, position: usize, replacement: Option<&'a str>) -> Vec<&'a str> {
        let mut words = self.words.to_vec();
        words.splice(position..=position, replacement);
        words
    }

    fn replacements(&self, position: usize) -> Vec<&'static str> {
        let mut found = Vec::new();
        for (form, word) in self.candidates(&self.with(position, None)) {
            if !found.contains(&word) && Fit::of(form, &self.with(position, Some(word))).is_exact()
            {
                found.push(word);
            }
        }
        found
    }

    /// The position of an integer type for which another of its size would do.
    fn wrong_signedness(&self) -> Option<usize> {
        let size =
            |word: &str| Some(Type::from_name(word).filter(|ty| ty.is_integer_or_bits())?.bits());
        (0..self.words.len()).find(|&position| {
            let own = size(self.words[position]);
            own.is_some() && self.replacements(position).into_iter().any(|other| size(other) == own)
        })
    }

    /// Each modifier that would complete a form, and where it goes.
    fn additions(&self) -> Vec<(&'static str, usize)> {
        let mut found: Vec<(&str, usize)> = Vec::new();
        for (form, word) in self.candidates(self.words) {
            let completes = |position: &usize| {
                let mut words = self.words.to_vec();
                words.insert(*position, word);
                Fit::of(form, &words).is_exact()
            };
            // Where the table has it, which is where the manual does.
            let slot = form.slots.iter().rposition(|slot| slot.has(word)).unwrap_or(0);
            let usual = Fit::of(form, self.words).filled[..slot].iter().flatten().count();
            if found.iter().all(|other| other.0 != word) {
                let position = [usual].into_iter().chain(0..=self.words.len()).find(completes);
                found.extend(position.map(|position| (word, position)));
            }
        }
        found
    }

    /// The words that might complete each form that `words` nearly fill. They come from any slot
    /// that is required, as a type may have slid into the slot of the one that is missing.
    fn candidates(&self, words: &[&str]) -> Vec<(&'static Form, &'static str)> {
        let mut candidates = Vec::new();
        for &form in &self.forms {
            let fit = Fit::of(form, words);
            if fit.extra.is_empty() && fit.missing.len() <= 1 {
                let slots =
                    form.slots.iter().filter(|slot| slot.is_optional == fit.missing.is_empty());
                candidates.extend(slots.flat_map(|slot| slot.words()).map(|word| (form, word)));
            }
        }
        candidates
    }
}

fn extensions(opcode: &Opcode) -> impl Iterator<Item = (&'static Opcode, &'static str)> {
    let suffix = |other: &'static Opcode| other.name.strip_prefix(opcode.name)?.strip_prefix('.');
    Opcode::all().iter().filter_map(move |other| Some((other, suffix(other)?)))
}

fn is_suffix(opcode: &Opcode, word: &str) -> bool {
    extensions(opcode).any(|(_, suffix)| suffix == word)
}

/// The opcodes that extend `opcode` by a word and take these modifiers. If that word is among
/// the modifiers, out of place, only its opcode.
fn longer_opcodes(opcode: &Opcode, words: &[&str]) -> Vec<&'static str> {
    let rest: Vec<_> = words.iter().copied().filter(|word| !is_suffix(opcode, word)).collect();
    let fitting = extensions(opcode).filter(|(other, suffix)| {
        (rest.len() == words.len() || words.contains(suffix))
            && other.plain_forms().any(|form| Fit::of(form, &rest).is_exact())
    });
    fitting.map(|(other, _)| other.name).collect()
}
