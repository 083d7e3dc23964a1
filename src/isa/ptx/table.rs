//! Reads the instruction tables. Only the opcodes are indexed at first; each one's forms are
//! parsed when it is first used.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::Requirement;
use super::rows::{MANUAL, columns, rows};

const TABLES: &[&str] = &[
    include_str!("tables/integer.txt"),
    include_str!("tables/float.txt"),
    include_str!("tables/convert.txt"),
    include_str!("tables/memory.txt"),
    include_str!("tables/copy.txt"),
    include_str!("tables/control.txt"),
    include_str!("tables/matrix.txt"),
    include_str!("tables/tensor_core.txt"),
    include_str!("tables/texture.txt"),
    include_str!("tables/video.txt"),
    include_str!("tables/ptxplus.txt"),
];

/// An instruction's name: the words whose order is fixed, such as `add` or `cp.async.bulk`.
pub struct Opcode {
    pub name: &'static str,
    /// The name's first word.
    pub family: &'static str,
    pub explanation: &'static str,
    section: &'static str,
    anchor: &'static str,
    rows: Vec<&'static str>,
    forms: OnceLock<Vec<Form>>,
}

/// One row of a table.
#[derive(Debug)]
pub struct Form {
    pub slots: Vec<Slot>,
    pub requirement: Requirement,
    /// How many bits the vector that the modifiers describe may have.
    pub(super) vector_bits: RangeInclusive<u32>,
    /// Read once the modifiers are known, since types and counts depend on them.
    pub(super) operands: &'static str,
}

/// A place for one modifier.
#[derive(Debug)]
pub struct Slot {
    /// Each modifier, without its dot.
    pub choices: Vec<(&'static str, Requirement)>,
    pub is_optional: bool,
}

#[derive(Default)]
struct Index {
    opcodes: Vec<Opcode>,
    by_name: FxHashMap<&'static str, usize>,
    macros: FxHashMap<&'static str, &'static str>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for table in TABLES {
        index.read(table);
    }
    index
});

impl Index {
    fn read(&mut self, table: &'static str) {
        let mut section = "";
        let mut sharing = Vec::new();
        let mut is_after_form = false;
        for row in rows(table) {
            if let Some(definition) = row.strip_prefix('$') {
                self.macros.extend(definition.split_once(" = "));
            } else if let Some(header) = row.strip_prefix('[') {
                section = header.trim_end_matches(']');
            } else if row.starts_with(' ') {
                is_after_form = true;
                sharing.iter().for_each(|&opcode: &usize| self.opcodes[opcode].rows.push(row));
            } else {
                if std::mem::take(&mut is_after_form) {
                    sharing.clear();
                }
                match row.split_once(": ") {
                    Some((head, explanation)) => sharing.push(self.add(head, section, explanation)),
                    None => sharing.extend(row.split(' ').map(|name| self.by_name[name])),
                }
            }
        }
    }

    fn add(
        &mut self,
        head: &'static str,
        section: &'static str,
        explanation: &'static str,
    ) -> usize {
        let (name, anchor) = head.split_once(" #").unwrap_or((head, head));
        let family = name.split('.').next().unwrap_or(name);
        let (rows, forms) = Default::default();
        self.by_name.insert(name, self.opcodes.len());
        self.opcodes.push(Opcode { name, family, explanation, section, anchor, rows, forms });
        self.opcodes.len() - 1
    }

    fn expand_macros(&self, text: &str, expanded: &mut String) {
        let mut pieces = text.split('$');
        expanded.extend(pieces.next());
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let (name, rest) = piece.split_at(end.unwrap_or(piece.len()));
            self.expand_macros(self.macros[name], expanded);
            expanded.push_str(rest);
        }
    }
}

impl Opcode {
    pub fn all() -> &'static [Opcode] {
        &INDEX.opcodes
    }

    pub fn named(name: &str) -> Option<&'static Opcode> {
        INDEX.by_name.get(name).map(|&index| &INDEX.opcodes[index])
    }

    /// The longest opcode that a mnemonic starts with, and the modifiers after it, without dots.
    pub fn split(mnemonic: &str) -> Option<(&'static Opcode, Vec<&str>)> {
        const MOST_WORDS: usize = 6;
        let ends = mnemonic.match_indices('.').map(|(dot, _)| dot).chain([mnemonic.len()]);
        let opcode =
            ends.take(MOST_WORDS).filter_map(|end| Opcode::named(&mnemonic[..end])).last()?;
        Some((opcode, mnemonic[opcode.name.len()..].split('.').skip(1).collect()))
    }

    pub fn forms(&self) -> &[Form] {
        self.forms.get_or_init(|| self.rows.iter().flat_map(|row| Form::parse_row(row)).collect())
    }

    /// The forms that NVIDIA's PTX has.
    pub fn plain_forms(&self) -> impl Iterator<Item = &Form> + Clone {
        self.forms().iter().filter(|form| !form.requirement.is_ptxplus)
    }

    pub fn is_ptxplus(&self) -> bool {
        self.plain_forms().next().is_none()
    }

    /// Whether a global or generic address of 32 bits makes ptxas compile the whole module for 32 bits.
    pub fn sets_address_width(&self) -> bool {
        const OPCODES: &str = "ld ldu st atom red prefetch prefetchu applypriority discard \
            multimem.ld_reduce multimem.st multimem.red";
        self.family == "mbarrier" || OPCODES.split(' ').any(|own| own == self.name)
    }

    /// How many registers ptxas needs for the instruction beside those of its vectors. The result is
    /// `None` unless those can be so many that a kernel's limit matters.
    pub fn spare_registers(&self) -> Option<u64> {
        match self.name {
            "wgmma.mma_async" => Some(26),
            "tcgen05.ld" | "tcgen05.st" => Some(18),
            _ => None,
        }
    }

    /// `None` for PTXPlus, which NVIDIA does not document.
    pub fn manual_link(&self) -> Option<String> {
        let separator = if self.section.is_empty() { "" } else { "-" };
        let anchor = self.anchor.replace(['.', '_'], "-");
        (!self.is_ptxplus()).then(|| format!("{MANUAL}#{}{separator}{anchor}", self.section))
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Form {
    fn parse_row(row: &str) -> Vec<Form> {
        let mut expanded = String::new();
        INDEX.expand_macros(row, &mut expanded);
        // Each row is parsed once, and its forms live as long as the process.
        let [modifiers, operands, requirement] = columns(expanded.leak());
        expand_groups(modifiers)
            .into_iter()
            .map(|slots| Form::parse(&slots, operands, requirement))
            .collect()
    }

    fn parse(slots: &[&'static str], operands: &'static str, requirement: &str) -> Form {
        let own = slots.iter().filter_map(|slot| slot.strip_prefix('@'));
        let requirement =
            Requirement::parse(&own.chain([requirement]).collect::<Vec<_>>().join(","));
        let bits = slots.iter().find_map(|slot| slot.strip_prefix("bits=")).unwrap_or("0..128");
        let (low, high) = bits.split_once("..").unwrap_or((bits, bits));
        let slots =
            slots.iter().filter(|slot| !slot.starts_with('@') && !slot.starts_with("bits="));
        Form {
            slots: slots.map(|slot| Slot::parse(slot)).collect(),
            requirement,
            vector_bits: low.parse().unwrap_or(0)..=high.parse().unwrap_or(0),
            operands,
        }
    }
}

/// The slots of each form that `a [b c / d]` stands for.
fn expand_groups(text: &'static str) -> Vec<Vec<&'static str>> {
    let parts =
        text.split_once('[').and_then(|(before, rest)| Some((before, rest.split_once(']')?)));
    let Some((before, (group, after))) = parts else {
        return vec![text.split_whitespace().collect()];
    };
    let endings = expand_groups(after);
    let forms = group.split(" / ").flat_map(|choice| {
        let start = before.split_whitespace().chain(choice.split_whitespace());
        endings.iter().map(move |ending| start.clone().chain(ending.iter().copied()).collect())
    });
    forms.collect()
}

/// The modifiers in the manual's notation: `{.rn|.rz}{.ftz}.f32`.
impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.slots.iter().try_for_each(|slot| {
            let words = slot.words().collect::<Vec<_>>().join("|.");
            match (slot.is_optional, slot.choices.len()) {
                (true, _) => write!(f, "{{.{words}}}"),
                (false, 1) => write!(f, ".{words}"),
                (false, _) => write!(f, "(.{words})"),
            }
        })
    }
}

impl Slot {
    fn parse(text: &'static str) -> Slot {
        let (list, shared) = match text.strip_prefix(['{', '(']) {
            Some(inner) => inner.rsplit_once(['}', ')']).unwrap_or((inner, "")),
            None => (text, ""),
        };
        let mut choices = Vec::new();
        for choice in list.split('|') {
            let (word, own) = choice.split_once('@').unwrap_or((choice, ""));
            let mut requirement = Requirement::parse(own);
            let shared = Requirement::parse(shared.trim_start_matches('@'));
            requirement.version = requirement.version.max(shared.version);
            if requirement.targets.is_empty() {
                requirement.targets = shared.targets;
            }
            match expand_shapes(word) {
                Some(shapes) => choices.extend(shapes.map(|shape| (shape, requirement.clone()))),
                None => choices.push((word, requirement)),
            }
        }
        Slot { choices, is_optional: text.starts_with('{') }
    }

    pub fn words(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.choices.iter().map(|(word, _)| *word)
    }

    pub fn has(&self, word: &str) -> bool {
        self.words().any(|own| own == word)
    }
}

/// The shapes that `m64n8-256k16` or `m64n32-256/16k32` stands for.
fn expand_shapes(pattern: &'static str) -> Option<impl Iterator<Item = &'static str>> {
    let (start, rest) = pattern.split_once('-')?;
    let ((m, first), (rest, k)) = (start.split_once('n')?, rest.split_once('k')?);
    let (last, step) = rest.split_once('/').unwrap_or((rest, "8"));
    let sizes = (first.parse::<u32>().ok()?..=last.parse().ok()?).step_by(step.parse().ok()?);
    Some(sizes.map(move |n| &*format!("{m}n{n}k{k}").leak()))
}
