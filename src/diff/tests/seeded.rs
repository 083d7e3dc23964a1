//! Seeded changes to real listings. They are made on the text, with none of ptxls's knowledge of instructions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proptest::prelude::Rng;
use proptest::test_runner::{TestRng, TestRunner};

use super::compare_texts;
use crate::diff::Verdict;
use crate::testing::{corpus, files_under, read, seeded};

/// One function of a listing.
#[derive(Clone)]
struct Function {
    target: String,
    /// Its heading, and then each instruction with the lines below it.
    parts: Vec<Part>,
}

#[derive(Clone, Default)]
struct Part {
    address: String,
    code: String,
    rest: String,
}

type Seed = fn(&mut Function, &mut TestRng) -> Option<()>;

const SEEDS: [(&str, Seed, Verdict); 5] = [
    ("renamed registers", rename, Verdict::Renamed),
    ("independent instructions exchanged", exchange_independent, Verdict::Rescheduled),
    ("a scheduling bit flipped", flip_bit, Verdict::Rescheduled),
    ("one operand changed", change_operand, Verdict::Changed),
    ("dependent instructions exchanged", exchange_dependent, Verdict::Changed),
];

fn functions_in(path: &Path) -> Vec<Function> {
    let (text, mut target) = (read(path), String::new());
    let mut functions: Vec<Function> = Vec::new();
    for line in text.split_inclusive('\n') {
        let words = line.trim_start();
        let instruction = words.split_once("*/").filter(|(address, _)| address.starts_with("/*0"));
        let instruction =
            instruction.and_then(|(address, rest)| Some((address, rest.split_once(';')?)));
        if let Some(named) = words.strip_prefix("code for ") {
            target = named.trim().to_owned();
        } else if words.starts_with("Function : ") {
            let heading = Part { rest: line.to_owned(), ..Part::default() };
            functions.push(Function { target: target.clone(), parts: vec![heading] });
        } else if let Some((function, (address, (code, rest)))) =
            functions.last_mut().zip(instruction)
        {
            let (address, code) = (format!("{address}*/ "), code.trim().to_owned());
            function.parts.push(Part { address, code, rest: format!(" ;{rest}") });
        } else if let Some(last) = functions.last_mut().and_then(|it| it.parts.last_mut())
            && (words.starts_with("/*") || words.starts_with('}'))
        {
            last.rest += line;
        }
    }
    functions
}

impl Function {
    fn text(&self) -> String {
        let parts: String =
            self.parts.iter().flat_map(|it| [&*it.address, &it.code, &it.rest]).collect();
        format!("code for {}\n{parts}", self.target)
    }

    fn has(&self, words: &[&str]) -> bool {
        self.parts.iter().any(|part| words.iter().any(|word| part.code.contains(word)))
    }

    /// A random instruction, and the next, of which neither is a branch's target nor in a pair.
    fn neighbours(&self, random: &mut TestRng) -> Option<[usize; 2]> {
        let first = 1 + below(random, self.parts.len().checked_sub(2).filter(|&it| it > 0)?);
        let address = self.parts[first + 1].address.trim_matches(['/', '*', ' ']);
        // A jump to the scheduling word above an instruction leads to that instruction.
        let address = u64::from_str_radix(address, 16).ok()?;
        let named = [address, address - 8].map(|it| format!(" {it:#x}"));
        let is_target =
            self.parts.iter().any(|part| named.iter().any(|it| part.code.ends_with(it)));
        (!is_target && !self.has(&["BRX"])).then_some([first, first + 1])
    }

    fn exchange(&mut self, [first, second]: [usize; 2]) {
        let code = std::mem::take(&mut self.parts[first].code);
        self.parts[first].code = std::mem::replace(&mut self.parts[second].code, code);
    }
}

fn below(random: &mut TestRng, limit: usize) -> usize {
    random.next_u32() as usize % limit
}

/// The text in pieces, each a word or what lies between two.
fn pieces(code: &str) -> Vec<String> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let runs = code.as_bytes().chunk_by(|left, right| is_word(left) == is_word(right));
    runs.map(|run| String::from_utf8_lossy(run).into_owned()).collect()
}

fn number_of(word: &str, prefix: &str) -> Option<usize> {
    word.strip_prefix(prefix)?.parse().ok()
}

/// The registers that it names, in order, if it is plain arithmetic on single words.
fn arithmetic(code: &str) -> Option<Vec<String>> {
    const OPCODES: [&str; 9] =
        ["IADD3", "IMAD", "FADD", "FMUL", "FFMA", "LOP3", "MOV", "SHF", "XMAD"];
    let words = pieces(code);
    let is_special = |word: &String| ["WIDE", "HI", "64", "X", "CC"].contains(&&**word);
    let is_register =
        |word: &String| ["R", "UR", "P", "UP"].iter().any(|it| number_of(word, it).is_some());
    (OPCODES.contains(&&**words.first()?)
        && !words.iter().any(is_special)
        && number_of(code.split([' ', ',']).nth(1)?, "R").is_some())
    .then(|| words.into_iter().filter(is_register).collect())
}

/// Exchanges two runs of four registers, which keeps pairs and quads whole, and two predicates.
fn rename(function: &mut Function, random: &mut TestRng) -> Option<()> {
    // Other code may know registers by their numbers, and some operands are longer than four.
    let is_own = !function.has(&["CAL", "RET", "GMMA", "TM", "TEX", "TLD", "SU", "DMMA", ".256"]);
    let (runs, has_mask) = ([1 + below(random, 3), 4 + below(random, 8)], function.has(&["PR"]));
    let before = function.text();
    for part in &mut function.parts {
        let renamed = |word: String| match (number_of(&word, "R"), number_of(&word, "P")) {
            (Some(it), _) if runs.contains(&(it / 4)) => {
                format!("R{}", 4 * (runs[0] + runs[1] - it / 4) + it % 4)
            }
            (_, Some(it @ (0 | 1))) if !has_mask => format!("P{}", 1 - it),
            _ => word,
        };
        part.code = pieces(&part.code).into_iter().map(renamed).collect();
    }
    (is_own && function.text() != before).then_some(())
}

fn exchange_independent(function: &mut Function, random: &mut TestRng) -> Option<()> {
    let both = function.neighbours(random)?;
    let [first, second] =
        both.map(|it| arithmetic(&function.parts[it].code).map(BTreeSet::from_iter));
    first?.is_disjoint(&second?).then(|| function.exchange(both))
}

fn exchange_dependent(function: &mut Function, random: &mut TestRng) -> Option<()> {
    let both = function.neighbours(random)?;
    let [first, second] = both.map(|it| arithmetic(&function.parts[it].code));
    let differ = function.parts[both[0]].code != function.parts[both[1]].code;
    (second?[1..].contains(&first?[0]) && differ).then(|| function.exchange(both))
}

/// From Volta on the bits are in an instruction's second word. On Maxwell they are in a word of their own.
fn flip_bit(function: &mut Function, random: &mut TestRng) -> Option<()> {
    let index = below(random, function.parts.len());
    let is_padding = |part: &Part| part.code.starts_with("NOP");
    function.parts.get(index + 1).filter(|next| !is_padding(next))?;
    let rest = &mut function.parts[index].rest;
    let start = rest.rfind("/* 0x").filter(|&at| rest[..at].contains('\n'))? + "/* 0x".len();
    let word =
        u64::from_str_radix(&rest[start..start + 16], 16).ok()? ^ 1 << (41 + below(random, 21));
    rest.replace_range(start..start + 16, &format!("{word:016x}"));
    Some(())
}

/// Changes a number, a source that is written on the line above, or a result that the next line reads.
fn change_operand(function: &mut Function, random: &mut TestRng) -> Option<()> {
    let [first, second] = function.neighbours(random)?;
    let mut words = pieces(&function.parts[second].code);
    let position = below(random, words.len());
    if let Some(digits) = words[position].strip_prefix("0x") {
        words[position] = format!("{:#x}", u64::from_str_radix(digits, 16).ok()? ^ 0x10);
        function.parts[second].code = words.concat();
        return Some(());
    }
    let written = arithmetic(&function.parts[first].code)?.swap_remove(0);
    let is_source = arithmetic(&function.parts[second].code)?[1..].contains(&written);
    let other = format!("R{}", number_of(&written, "R")? ^ (1 + below(random, 7)));
    let changed = if random.next_u32().is_multiple_of(2) { first } else { second };
    let mut words = pieces(&function.parts[changed].code);
    let mut places = (0..words.len()).filter(|&it| words[it] == written);
    let place = if changed == first { places.next() } else { places.next_back() }?;
    words[place] = other;
    function.parts[changed].code = words.concat();
    is_source.then_some(())
}

fn check_seeds(paths: &[PathBuf], count: usize) {
    let functions: Vec<Function> = paths.iter().flat_map(|path| functions_in(path)).collect();
    let mut runner = TestRunner::new(seeded(1));
    let (mut wrong, mut targets) = (BTreeMap::new(), BTreeSet::new());
    for (name, seed, expected) in SEEDS.iter().cycle().take(count) {
        let attempt = |_| {
            let old = &functions[below(runner.rng(), functions.len())];
            let mut new = old.clone();
            seed(&mut new, runner.rng()).map(|()| (old, new))
        };
        let (old, new) = (0..10_000).find_map(attempt).expect("some function can take the change");
        let verdict = compare_texts(&old.text(), &new.text()).verdict;
        targets.insert(&old.target);
        if verdict != *expected {
            let mut lines =
                old.parts.iter().zip(&new.parts).filter(|(old, new)| old.code != new.code);
            let first = lines
                .next()
                .map(|(old, new)| format!("{}{} to {}", old.address, old.code, new.code));
            wrong.insert(
                format!(
                    "{name} in {} for {}: {first:?}",
                    old.parts[0].rest.lines().next().unwrap().trim(),
                    old.target
                ),
                verdict,
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(targets.len() >= 3, "{targets:?}");
}

#[test]
fn five_hundred_seeded_changes_get_their_verdicts() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let kernels = ["sm_52", "sm_80", "sm_120"].map(|it| tests.join("kernels").join(it));
    let folders = kernels.into_iter().chain([tests.join("faults/names")]);
    check_seeds(&folders.flat_map(|folder| files_under(&folder, "sass")).collect::<Vec<_>>(), 500);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs the corpus")]
fn corpus_seeded_changes_get_their_verdicts() {
    check_seeds(&files_under(&corpus().join("generated"), "sass"), 500);
}
