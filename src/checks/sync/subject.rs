//! How a function's instructions, memory and threads are named in messages.

use std::ops::Range;

use crate::analysis::sync::{Place, Setting};
use crate::ir::flow::RegisterId;
use crate::ir::{File, Register};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::{Instructions, ptx};

/// It stands on both sides of an instruction's index, and in no name.
const MARK: char = '\0';

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub setting: Setting<'a>,
    pub text: &'a str,
}

impl Subject<'_> {
    /// The opcode, in backticks.
    pub fn name(self, index: usize) -> String {
        let opcode = match self.setting.instructions {
            Instructions::Ptx(body) => match body.instructions[index].opcode() {
                "bar" => "bar.sync",
                "barrier" => "barrier.sync",
                "bar.warp" => "bar.warp.sync",
                opcode => opcode,
            },
            Instructions::Sass(listing) => listing.instructions[index].syntax.opcode(),
        };
        format!("`{opcode}`")
    }

    /// Names `other` as seen from `at`. [`Subject::diagnostic`] turns the mark in it into a citation.
    pub fn mention(self, other: usize, at: usize) -> String {
        let (instructions, name) = (self.setting.instructions, self.name(other));
        if let Instructions::Sass(listing) = instructions {
            return format!("the {name} at {:#x}", listing.instructions[other].address);
        }
        let [from, to] =
            [other.min(at), other.max(at)].map(|it| usize::from(instructions.range(it).start()));
        if other == at {
            format!("an earlier run of this {name}")
        } else if self.text[from..to].contains('\n') {
            format!("the {name}{MARK}{other}{MARK}")
        } else {
            format!("the {} {name}", if other < at { "earlier" } else { "later" })
        }
    }

    /// A warning at an instruction.
    pub fn diagnostic(self, code: Code, at: usize, marked: &str) -> Diagnostic {
        let instructions = self.setting.instructions;
        let mut diagnostic = Diagnostic::new(code, instructions.mnemonic_range(at), String::new());
        let mut pieces = marked.split(MARK);
        while let Some(text) = pieces.next() {
            diagnostic.message += text;
            let cited = pieces.next().and_then(|it| it.parse().ok());
            let position = diagnostic.message.len();
            diagnostic.citations.extend(cited.map(|it| (position, instructions.code_range(it))));
        }
        diagnostic
    }

    pub fn place(self, place: Place) -> String {
        let function = self.setting.function;
        match place {
            Place::Shared(Some(variable), 0) => format!("`{}`", function[variable].name),
            Place::Shared(Some(variable), offset) => {
                format!("`{}+{offset}`", function[variable].name)
            }
            Place::Shared(None, address)
                if function.is_kernel && function.source.is_machine_code() =>
            {
                format!("shared memory at {address:#x}")
            }
            Place::Shared(None, _) => "shared memory".to_owned(),
            Place::Tensor(column) => format!("column {column} of tensor memory"),
            Place::Register(register) => self.register_with_id(register),
        }
    }

    pub fn register_with_id(self, id: RegisterId) -> String {
        match self.setting.instructions {
            Instructions::Ptx(body) => format!("`{}`", body.register_name(ptx::RegisterId(id))),
            Instructions::Sass(_) => machine_register(Register::new(
                File::General,
                id.saturating_sub(File::General.ids().start),
            )),
        }
    }
}

pub(super) fn machine_register(register: Register) -> String {
    let prefix = match register.file {
        File::Uniform => "UR",
        File::Predicate => "P",
        File::UniformPredicate => "UP",
        File::Barrier => "B",
        _ => "R",
    };
    format!("`{prefix}{}`", register.index())
}

/// Such as `lane 3` or `lanes 0 to 7, 16`, for a set with a bit for each.
pub(super) fn members(noun: &str, set: u32) -> String {
    const MOST_RUNS: usize = 3;
    let mut runs = Vec::<Range<u32>>::new();
    for member in (0..u32::BITS).filter(|member| set >> member & 1 == 1) {
        match runs.last_mut().filter(|run| run.end == member) {
            Some(run) => run.end += 1,
            None => runs.push(member..member + 1),
        }
    }
    let word = |run: &Range<u32>| match run.len() {
        1 => run.start.to_string(),
        _ => format!("{} to {}", run.start, run.end - 1),
    };
    let mut words: Vec<_> = runs.iter().take(MOST_RUNS).map(word).collect();
    words.extend((runs.len() > MOST_RUNS).then(|| "…".to_owned()));
    format!("{noun}{} {}", if set.count_ones() == 1 { "" } else { "s" }, words.join(", "))
}
