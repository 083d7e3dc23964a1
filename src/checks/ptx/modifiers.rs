//! Unknown opcodes, and unknown, illegal, missing and conflicting modifiers.

use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::checker::{Checker, tolerate};
use crate::checks::wording::{did_you_mean, one_of};
use crate::isa::Space;
use crate::isa::ptx::{
    Mismatch, Mnemonic, Opcode, Slip, Type, is_modifier, is_ptxplus_modifier, is_rounding,
};
use crate::model::diagnostic::{Code, Diagnostic, Fix, Severity};
use crate::model::ptx::{Instruction, closest};

/// More choices than this make a poor menu.
const MOST_FIXES: usize = 6;

/// Remembers the searches for a cause, which are slow, by mnemonic.
#[derive(Default)]
pub(super) struct Reports<'b> {
    mismatches: FxHashMap<&'b str, Option<Mismatch>>,
    similar_opcodes: FxHashMap<&'b str, Option<(&'static str, usize)>>,
}

impl<'b> Reports<'b> {
    pub fn unknown_opcode(&mut self, checker: &mut Checker, instruction: &'b Instruction) {
        let text = instruction.text();
        let first = text.split('.').next().unwrap_or(text);
        let range_of = |length: usize| {
            let whole = instruction.mnemonic_range;
            TextRange::at(whole.start(), whole.len().min(TextSize::new(length as u32)))
        };
        let similar = *self.similar_opcodes.entry(text).or_insert_with(|| similar_opcode(text));
        let family = Opcode::all().iter().filter(|opcode| opcode.family == first);
        let family: Vec<_> = family.map(|opcode| format!("`{}`", opcode.name)).collect();
        let (length, message) = match similar {
            Some((name, length)) => (
                length,
                format!("unknown opcode `{}`{}", &text[..length], did_you_mean(Some(name))),
            ),
            None if family.is_empty() => (first.len(), format!("unknown opcode `{first}`")),
            None => (first.len(), format!("`{first}` must go on as {}", one_of(family))),
        };
        let fix = similar.map(|(name, length)| Fix::change_to(range_of(length), name));
        checker.report(Code::UnknownOpcode, range_of(length), message).fixes.extend(fix);
    }

    /// Reports why no form of today has these modifiers. Returns whether it did.
    pub fn mismatch(
        &mut self,
        checker: &mut Checker,
        instruction: &'b Instruction,
        mnemonic: &Mnemonic,
    ) -> bool {
        let opcode = mnemonic.opcode;
        if opcode.is_ptxplus() {
            checker.report_ptxplus(instruction.mnemonic_range, &format!("`{}`", opcode.name));
            return true;
        }
        let modifiers: Vec<_> =
            instruction.modifier_ranges().skip(opcode.name.matches('.').count()).collect();
        if let Some((word, range)) = modifiers.iter().find(|(word, _)| is_ptxplus_modifier(word)) {
            checker.report_ptxplus(*range, &format!("`.{word}`"));
            return true;
        }
        let words: Vec<_> = modifiers.iter().map(|(word, _)| *word).collect();
        let found = self
            .mismatches
            .entry(instruction.text())
            .or_insert_with(|| Mismatch::find(opcode, &words, checker.module.platform));
        let Some(mismatch) = found else { return false };
        let mut diagnostic =
            Wording { opcode, mnemonic, instruction, modifiers: &modifiers }.describe(mismatch);
        if TextSize::of(instruction.text()) != instruction.mnemonic_range.len() {
            diagnostic.fixes.clear();
        }
        checker.diagnostics.push(diagnostic);
        true
    }
}

/// The opcode that the mnemonic's first words are nearest to, and their length.
fn similar_opcode(text: &str) -> Option<(&'static str, usize)> {
    let ends: Vec<_> =
        text.match_indices('.').map(|(dot, _)| dot).chain([text.len()]).take(4).collect();
    let first = &text[..ends[0]];
    let is_family = Opcode::all().iter().any(|opcode| opcode.family == first);
    ends.iter().enumerate().rev().filter(|(dots, _)| *dots > 0 || !is_family).find_map(
        |(dots, &end)| {
            let opcodes =
                Opcode::all().iter().filter(|opcode| opcode.name.matches('.').count() == dots);
            let names = opcodes
                .map(|opcode| opcode.name)
                .filter(|name| strsim::osa_distance(name, &text[..end.min(64)]) <= 2);
            let names: Vec<_> = names.collect();
            // Of several that are as near, one that takes the modifiers.
            let takes_rest = |name: &&str| {
                Mnemonic::get(&format!("{name}{}", &text[end..]), false)
                    .is_some_and(|own| !own.signatures.is_empty())
            };
            let fitting = closest(&text[..end], names.iter().copied().filter(takes_rest));
            Some((
                fitting
                    .or_else(|| closest(&text[..end], names).filter(|_| dots == 0 || is_family))?,
                end,
            ))
        },
    )
}

struct Wording<'a> {
    opcode: &'static Opcode,
    mnemonic: &'a Mnemonic,
    instruction: &'a Instruction,
    modifiers: &'a [(&'a str, TextRange)],
}

impl Wording<'_> {
    fn describe(&self, mismatch: &Mismatch) -> Diagnostic {
        let opcode = self.opcode.name;
        match mismatch {
            Mismatch::Unknown { position, replacements } => {
                let (word, range) = self.modifiers[*position];
                unknown_modifier(word, range, replacements.iter().copied())
            }
            Mismatch::Illegal { position, beside, replacements, is_removable } => {
                self.illegal(*position, *beside, replacements, *is_removable)
            }
            Mismatch::Conflict { position, earlier } => {
                let ((word, range), (other, other_range)) =
                    (self.modifiers[*position], self.modifiers[*earlier]);
                let message = match word == other {
                    true => format!("`.{word}` is written twice"),
                    false => format!("`.{word}` conflicts with `.{other}`; keep one"),
                };
                let mut fixes = vec![removal(word, range)];
                fixes.extend((word != other).then(|| removal(other, other_range)));
                Diagnostic { fixes, ..Diagnostic::new(Code::ConflictingModifiers, range, message) }
            }
            Mismatch::Missing { choices, position } => {
                let range = self.instruction.mnemonic_range;
                let at = TextRange::empty(
                    self.modifiers.get(*position).map_or(range.end(), |(_, next)| next.start()),
                );
                let message = format!(
                    "`{}` needs {}{}",
                    self.instruction.text(),
                    kind_of(choices),
                    listed(choices)
                );
                let add =
                    |word: &&str| Fix::replace(format!("Add `.{word}`"), at, format!(".{word}"));
                let fixes = if choices.len() <= MOST_FIXES {
                    choices.iter().map(add).collect()
                } else {
                    Vec::new()
                };
                let mut diagnostic =
                    Diagnostic { fixes, ..Diagnostic::new(Code::MissingModifier, range, message) };
                if choices.iter().any(|word| Slip::Missing(word).is_tolerated_in(self.mnemonic)) {
                    tolerate(&mut diagnostic);
                }
                diagnostic
            }
            Mismatch::VectorSize { position } => {
                let range = self
                    .modifiers
                    .get(*position)
                    .map_or(self.instruction.mnemonic_range, |(_, range)| *range);
                Diagnostic::new(
                    Code::VectorSize,
                    range,
                    format!("`{}` cannot move a vector of this many bits", self.instruction.text()),
                )
            }
            Mismatch::Incomplete { opcodes } => {
                let range = self.instruction.mnemonic_range;
                let respell = |longer: &&str| {
                    let rest = self
                        .modifiers
                        .iter()
                        .filter(|(word, _)| !longer.ends_with(&format!(".{word}")));
                    rest.fold(longer.to_string(), |text, (word, _)| format!("{text}.{word}"))
                };
                let message = format!(
                    "`{opcode}` with these modifiers must start as {}",
                    one_of(opcodes.iter().map(|name| format!("`{name}`")))
                );
                let fixes =
                    opcodes.iter().map(|longer| Fix::change_to(range, &respell(longer))).collect();
                Diagnostic { fixes, ..Diagnostic::new(Code::MissingModifier, range, message) }
            }
        }
    }

    fn illegal(
        &self,
        position: usize,
        beside: Option<usize>,
        replacements: &[&str],
        is_removable: bool,
    ) -> Diagnostic {
        let (opcode, (word, range)) = (self.opcode.name, self.modifiers[position]);
        let is_known =
            self.opcode.plain_forms().any(|form| form.slots.iter().any(|slot| slot.has(word)));
        let context = match beside.map(|beside| self.modifiers[beside].0) {
            _ if !is_known => String::new(),
            Some(other) if Type::from_name(word).is_none() || replacements.is_empty() => {
                format!(" with `.{other}`")
            }
            _ => " here".into(),
        };
        // For a modifier that can simply go, only its own kind is worth naming.
        let is_alike = |other: &&str| {
            !is_removable || (!kind_of(&[word]).is_empty() && kind_of(&[word]) == kind_of(&[other]))
        };
        let replacements: Vec<_> = replacements.iter().copied().filter(is_alike).collect();
        let expected = if replacements.is_empty() {
            String::new()
        } else {
            format!("; expected {}", listed(&replacements))
        };
        let mut diagnostic = Diagnostic::new(
            Code::IllegalModifier,
            range,
            format!("`{opcode}` cannot take `.{word}`{context}{expected}"),
        );
        let mut replacements = replacements;
        // Of many types, those of the same size and kind are the likely ones.
        if let Some(own) = Type::from_name(word).filter(|_| replacements.len() > MOST_FIXES) {
            let likeness = |ty: Type| (ty.bits(), ty.is_integer_or_bits());
            replacements
                .retain(|other| Type::from_name(other).map(likeness) == Some(likeness(own)));
        }
        if replacements.len() <= MOST_FIXES {
            // `.rzi` for `.rz` comes first.
            replacements.sort_by_key(|other| strsim::osa_distance(word, other));
            diagnostic.fixes.extend(
                replacements.iter().map(|other| Fix::change_to(range, &format!(".{other}"))),
            );
        }
        diagnostic.fixes.extend(is_removable.then(|| removal(word, range)));
        let slip = Slip::Stray { word, is_known };
        if is_removable && slip.is_tolerated_in(self.mnemonic) {
            diagnostic.severity = Severity::Warning;
            diagnostic.message =
                format!("`.{word}` means nothing on `{opcode}`{context}, and ptxas ignores it");
        }
        if opcode == "st" && word == "const" {
            diagnostic = Diagnostic {
                code: Code::SpaceReadOnly,
                message: "constant memory cannot be written".into(),
                ..diagnostic
            };
        }
        diagnostic
    }
}

pub(super) fn unknown_modifier<'a>(
    word: &str,
    range: TextRange,
    candidates: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    let similar = closest(word, candidates.filter(|other| is_modifier(other)))
        .map(|similar| format!(".{similar}"));
    let message = format!("unknown modifier `.{word}`{}", did_you_mean(similar.as_deref()));
    let fixes = similar.iter().map(|similar| Fix::change_to(range, similar)).collect();
    Diagnostic { fixes, ..Diagnostic::new(Code::UnknownModifier, range, message) }
}

fn removal(word: &str, range: TextRange) -> Fix {
    Fix::replace(format!("Remove `.{word}`"), range, String::new())
}

fn listed(words: &[&str]) -> String {
    one_of(words.iter().map(|word| format!("`.{word}`")))
}

fn kind_of(words: &[&str]) -> &'static str {
    let all = |is_such: fn(&str) -> bool| words.iter().all(|word| is_such(word));
    match () {
        () if all(is_rounding) => "a rounding modifier: ",
        () if all(|word| Type::from_name(word).is_some()) => "a type: ",
        () if all(|word| Space::from_name(word).is_some()) => "a state space: ",
        () => "",
    }
}
