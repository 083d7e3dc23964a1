//! The words that may come next in a mnemonic that is being typed.

use super::matcher::{Fit, MOST_MODIFIERS, plain_word, sequence_of, vector_length};
use super::{Form, Opcode, Platform, Requirement, Type};

const PTXPLUS_WORDS: [&str; 5] = ["half", "exit", "ff64", "bb64", "bb128"];

/// The words, without dots, that leave `before.WORD.after` a part of some form that `platform` has.
/// `platform` is `None` for PTXPlus. Those that lengthen the opcode come first, then the tables' order.
pub fn next_words(before: &str, after: &[&str], platform: Option<Platform>) -> Vec<&'static str> {
    let allows = |requirement: &Requirement| {
        platform.is_none_or(|own| !requirement.is_ptxplus && requirement.is_met(own))
    };
    let mut found = Vec::new();
    for opcode in Opcode::all() {
        let rest = opcode.name.strip_prefix(before).and_then(|rest| rest.strip_prefix('.'));
        let word =
            rest.and_then(|rest| rest.split('.').next()).filter(|word| !found.contains(word));
        found.extend(word.filter(|_| opcode.forms().iter().any(|form| allows(&form.requirement))));
    }
    let Some((opcode, mut words)) = Opcode::split(before) else { return found };
    let mut after = after.to_vec();
    if platform.is_none() {
        [&mut words, &mut after]
            .into_iter()
            .for_each(|list| *list = list.iter().copied().filter_map(plain_word).collect());
    }
    let position = words.len();
    words.extend(after);
    if words.len() > MOST_MODIFIERS {
        return found;
    }
    let mut modifiers: Vec<(usize, &str)> = Vec::new();
    for form in opcode.forms().iter().filter(|form| allows(&form.requirement)) {
        if !Fit::of(form, &words).extra.is_empty() {
            continue;
        }
        for (rank, slot) in form.slots.iter().enumerate() {
            for word in slot.words() {
                let mut longer = words.clone();
                longer.insert(position, word);
                if modifiers.iter().all(|other| other.1 != word)
                    && can_be_completed(form, &longer, allows)
                {
                    modifiers.push((rank * 100 / form.slots.len(), word));
                }
            }
        }
    }
    modifiers.sort_by_key(|(rank, word)| (Type::from_name(word).is_some(), *rank));
    let additions = PTXPLUS_WORDS
        .into_iter()
        .filter(|word| platform.is_none() && before.split('.').all(|own| own != *word));
    let rest: Vec<_> =
        modifiers.into_iter().map(|(_, word)| word).filter(|word| !found.contains(word)).collect();
    found.into_iter().chain(rest).chain(additions).collect()
}

fn can_be_completed(form: &Form, words: &[&str], allows: impl Fn(&Requirement) -> bool) -> bool {
    let fit = Fit::of(form, words);
    let is_allowed = |(slot, filled): (&super::Slot, &Option<usize>)| match filled {
        Some(position) => {
            slot.choices.iter().any(|(word, needs)| *word == words[*position] && allows(needs))
        }
        None => slot.is_optional || slot.choices.iter().any(|(_, needs)| allows(needs)),
    };
    // A type that is missing cannot be added after one that must follow it.
    let is_passed = |&missing: &usize| {
        let sequence = form.slots[missing].words().next().and_then(sequence_of);
        sequence.is_some()
            && fit.filled[missing..]
                .iter()
                .flatten()
                .any(|&position| sequence_of(words[position]) == sequence)
    };
    fit.extra.is_empty()
        && !(fit.is_vector_size_wrong && vector_length(words).is_some())
        && form.slots.iter().zip(&fit.filled).all(is_allowed)
        && !fit.missing.iter().any(is_passed)
}
