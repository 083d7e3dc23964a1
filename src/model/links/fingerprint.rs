//! The facts by which a listing and a candidate are compared, and the comparison itself.

use std::ops::RangeInclusive;

use ptxls_syntax::sass::{self, Line};
use ptxls_syntax::{ItemKind, Language};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::verdict::{Agreement, Mismatch, Provenance, Role};
use crate::isa::{Generation, Target, TargetSuffix};
use crate::model::elf::{Elf, ElfBuilder};
use crate::model::{Db, Image, Scanned, Summary, images};

/// What identifies the part of an image that is in one language.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    pub(super) target: Option<Target>,
    /// The source file that a dump's header names.
    pub(super) identifier: Option<SmolStr>,
    pub(super) functions: FxHashSet<SmolStr>,
    /// Of a listing: the sizes that each function's code can have in the ELF.
    expected_sizes: Vec<(SmolStr, ExpectedSize)>,
    /// Of an ELF: the bytes of code in each function.
    code_sizes: FxHashMap<SmolStr, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct ExpectedSize {
    bytes: RangeInclusive<u64>,
    /// Whether the function ends with cuobjdump's row of dots, which shows that no lines are missing.
    is_whole: bool,
}

impl Fingerprint {
    /// The result is `None` if the image has nothing in `language`.
    fn new<'a>(
        summaries: impl Iterator<Item = &'a Summary> + Clone,
        target: Option<Target>,
        language: Language,
    ) -> Option<Fingerprint> {
        let mut own =
            summaries.clone().filter(|summary| summary.kind.language() == language).peekable();
        own.peek()?;
        Some(Fingerprint {
            target,
            identifier: summaries.filter_map(|summary| summary.identifier.clone()).next(),
            functions: own.flat_map(|summary| summary.functions.iter().cloned()).collect(),
            ..Fingerprint::default()
        })
    }

    /// It reads only summaries, so that an edit inside a function leaves every link as it is.
    pub(super) fn of_image(db: &dyn Db, image: Image, language: Language) -> Option<Fingerprint> {
        let summaries = image.items(db).iter().map(|item| item.summary(db));
        Fingerprint::new(summaries, image.target(db), language)
    }

    /// An image's SASS with the size of its code, which tells two builds of one source apart.
    pub fn of_listing(db: &dyn Db, image: Image) -> Option<Fingerprint> {
        let mut functions = image.items_of_kind(db, ItemKind::SassFunction).peekable();
        functions.peek()?;
        let sizes = functions.filter_map(|item| {
            let name = item.summary(db).functions.first()?.clone();
            Some((name, expected_size(item.text(db), image.target(db))?))
        });
        Some(Fingerprint {
            expected_sizes: sizes.collect(),
            ..Fingerprint::of_image(db, image, Language::Sass)?
        })
    }

    /// One for each image of a text that can play `role`.
    pub fn of_text(text: &Scanned, role: Role) -> Vec<Fingerprint> {
        let groups = images::group(text.items.iter().map(|scanned| &scanned.summary), None);
        let fingerprint = |group: images::Group| {
            let items = text.items[group.items].iter();
            let summaries = items.clone().map(|scanned| &scanned.summary);
            let fingerprint = Fingerprint::new(summaries, group.target, role.language())?;
            let mut sections = ElfBuilder::default();
            for header in items.filter(|scanned| scanned.summary.kind == ItemKind::ElfHeader) {
                sections.read_dump(&header.text);
            }
            Some(Fingerprint { code_sizes: code_sizes(&sections.finish()), ..fingerprint })
        };
        groups.into_iter().filter_map(fingerprint).collect()
    }

    pub fn of_cubin(cubin: &Elf) -> Fingerprint {
        let code_sizes = code_sizes(cubin);
        let functions = code_sizes.keys().cloned().collect();
        Fingerprint { target: cubin.target, functions, code_sizes, ..Fingerprint::default() }
    }

    /// The name of a function that a neighbour must have to belong to this listing.
    pub fn required_function(&self) -> Option<&str> {
        let functions = self.functions.iter();
        functions.min_by_key(|name| (is_helper(name), name.as_str())).map(SmolStr::as_str)
    }

    /// Decides whether `candidate` can be this listing's PTX or ELF.
    pub(super) fn judge(
        &self,
        candidate: &Fingerprint,
        role: Role,
        provenance: Provenance,
    ) -> Result<Agreement, Mismatch> {
        let shared_functions = self.functions.intersection(&candidate.functions).count();
        // Pasted lines name no function, and nor does an ELF dump that was cut short.
        let has_names =
            !(self.functions.is_empty() || (role == Role::Elf && candidate.functions.is_empty()));
        if shared_functions == 0 && (has_names || provenance == Provenance::Neighbour) {
            return Err(Mismatch::Unrelated);
        }
        if self.functions.is_empty() && provenance == Provenance::SameStem {
            return Err(Mismatch::NothingToCompare);
        }
        // A program for several targets often keeps only its newest PTX, which has the same source.
        let is_vouched_for = role == Role::Ptx && provenance == Provenance::SameFile;
        if let (Some(listing), Some(candidate)) = (self.target, candidate.target)
            && !(is_vouched_for || targets_agree(listing, candidate, role))
        {
            return Err(Mismatch::Target { listing, candidate });
        }
        // The linker joins the code of several PTX modules, so one module may lack some functions.
        let must_be_whole = role == Role::Elf || provenance == Provenance::Neighbour;
        if has_names && must_be_whole {
            let missing = self.functions.difference(&candidate.functions);
            if let Some(name) = missing.filter(|name| role == Role::Elf || !is_helper(name)).min() {
                return Err(Mismatch::MissingFunction(name.clone()));
            }
        }
        for (name, expected) in &self.expected_sizes {
            let Some(size) = candidate.code_sizes.get(name) else { continue };
            // A listing that was cut short keeps the ELF that has its name.
            let may_be_cut = provenance == Provenance::SameStem && !expected.is_whole;
            if !(expected.bytes.contains(size) || may_be_cut && size > expected.bytes.end()) {
                return Err(Mismatch::CodeSize(name.clone()));
            }
        }
        Ok(Agreement { target: candidate.target, shared_functions })
    }
}

/// PTX is compiled for its own target and for later ones. With `f` they must be of its family, and
/// with `a` there are none.
pub(super) fn targets_agree(listing: Target, candidate: Target, role: Role) -> bool {
    let family = |target: Target| target.architecture().and_then(|row| row.family);
    let can_be_later = match candidate.suffix {
        TargetSuffix::None => true,
        TargetSuffix::Family => family(candidate).is_some() && family(candidate) == family(listing),
        TargetSuffix::Specific => false,
    };
    candidate.number == listing.number
        || (role == Role::Ptx && can_be_later && candidate.number < listing.number)
}

/// The assembler adds functions that no PTX has, such as `__cuda_sm20_div_u64`.
fn is_helper(function: &str) -> bool {
    function.starts_with("__")
}

fn code_sizes(elf: &Elf) -> FxHashMap<SmolStr, u64> {
    let sections = elf.sections.iter();
    sections
        .filter_map(|section| Some((section.name.strip_prefix(".text.")?.into(), section.size?)))
        .collect()
}

/// The code ends just after the last instruction. That is looked for from the end, since a function
/// may have many thousands of lines.
fn expected_size(function: &str, target: Option<Target>) -> Option<ExpectedSize> {
    let instruction_in = |line| {
        sass::lines(&sass::parse(line)).find_map(|line| match line {
            Line::Instruction(last) => Some((last.address, last.mnemonic.text == "BRA")),
            _ => None,
        })
    };
    let (address, is_branch) = function.lines().rev().find_map(instruction_in)?;
    // Since Volta, `NOP`s follow the closing branch, and `nvdisasm -plr` does not print them.
    let lacks_padding = is_branch && target.and_then(Target::generation) == Some(Generation::Volta);
    let most_unseen = if lacks_padding { 256 } else { 32 };
    let bytes = address?.saturating_add(1)..=address?.saturating_add(most_unseen);
    Some(ExpectedSize { bytes, is_whole: function.trim_end().ends_with("....") })
}
