//! Names and declares registers. A register's type is known only once all its uses have been
//! written, so the text holds a placeholder until then.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::isa::ptx::{Type, TypeClass};
use crate::print::page::Line;
use crate::print::program::Id;
use crate::print::program::types::is_real;

/// It stands before and after a register's number. No name has it.
const MARK: char = '\u{1}';

/// The kinds of register, with their types and the stems of their names.
const KINDS: [(&str, &str); 7] = [
    ("pred", "%p"),
    ("b8", "%rb"),
    ("b16", "%rs"),
    ("b32", "%r"),
    ("f32", "%f"),
    ("b64", "%rd"),
    ("f64", "%fd"),
];

#[derive(Clone, Copy)]
struct Usage {
    bits: u32,
    is_float: bool,
    /// Whether an instruction takes it for an integer or a format, which a float's register cannot be.
    is_other: bool,
}

#[derive(Default)]
pub(super) struct Registers {
    usages: Vec<Usage>,
    of_variables: FxHashMap<Id, usize>,
}

impl Registers {
    /// The register of the variable that `owner` stands for, in a place that takes `ty`.
    pub fn of(&mut self, owner: Id, bits: u32, ty: Type) -> String {
        let number = *self.of_variables.entry(owner).or_insert(self.usages.len());
        self.mention(number, bits, ty)
    }

    /// A register that holds nothing else.
    pub fn scratch(&mut self, bits: u32, ty: Type) -> String {
        self.mention(self.usages.len(), bits, ty)
    }

    fn mention(&mut self, number: usize, bits: u32, ty: Type) -> String {
        if number == self.usages.len() {
            self.usages.push(Usage { bits, is_float: false, is_other: false });
        }
        let usage = &mut self.usages[number];
        usage.is_float |= is_real(ty);
        usage.is_other |= ty.bits() != bits || !is_real(ty) && ty.class() != TypeClass::Bits;
        format!("{MARK}{number}{MARK}")
    }

    /// Replaces the placeholders, and gives the lines that declare what they became.
    pub fn name_all(self, lines: &mut [Line]) -> Vec<Line> {
        let (mut counts, mut names) = ([0; KINDS.len()], vec![None; self.usages.len()]);
        for line in lines.iter_mut().filter(|line| line.text.contains(MARK)) {
            let mut text = String::with_capacity(line.text.len());
            for (position, part) in line.text.split(MARK).enumerate() {
                let Some(number) =
                    (position % 2 == 1).then(|| part.parse::<usize>().ok()).flatten()
                else {
                    text.push_str(part);
                    continue;
                };
                let (kind, count) = *names[number].get_or_insert_with(|| {
                    let kind = self.usages[number].kind();
                    counts[kind] += 1;
                    (kind, counts[kind])
                });
                let _ = write!(text, "{}{count}", KINDS[kind].1);
            }
            line.text = text;
        }
        let used = KINDS.iter().zip(counts).filter(|&(_, count)| count > 0);
        used.map(|((ty, stem), count)| format!("\t.reg .{ty} {stem}<{}>;", count + 1).into())
            .collect()
    }
}

impl Usage {
    fn kind(self) -> usize {
        let is_float = usize::from(self.is_float && !self.is_other);
        match self.bits {
            1 => 0,
            8 => 1,
            16 => 2,
            32 => 3 + is_float,
            _ => 5 + is_float,
        }
    }
}
