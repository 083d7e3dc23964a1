//! Writes the instructions of one routine, and notes what they need of the target.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::registers::Registers;
use crate::isa::ptx::{Mnemonic, Platform, Requirement, Type};
use crate::isa::{Space, Target, Version};
use crate::print::page::Line;
use crate::print::program::types::{F32, F64, untyped};
use crate::print::program::{Base, Id, Op, Schedule, Variables, sign_extended};
use crate::print::statement::identifier;
use crate::print::subject::Subject;

/// It stands before and after the path in a `.loc`, until the module has numbered its files.
pub(super) const PATH_MARK: char = '\u{2}';

pub(super) struct Writer<'a> {
    pub subject: &'a Subject<'a>,
    pub schedule: &'a Schedule,
    pub variables: &'a Variables,
    pub registers: Registers,
    pub lines: Vec<Line>,
    /// What stands before each instruction, such as `@!%p1 `.
    pub guard: String,
    /// The nodes that the next line computes.
    pub nodes: SmallVec<[Id; 2]>,
    pub target: Target,
    pub version: Version,
    /// What the target lacks.
    pub refusals: BTreeSet<String>,
    checked: FxHashSet<(SmolStr, usize)>,
    location: Option<(&'a str, u32)>,
}

impl<'a> Writer<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        schedule: &'a Schedule,
        variables: &'a Variables,
    ) -> Writer<'a> {
        Writer {
            subject,
            schedule,
            variables,
            registers: Registers::default(),
            lines: Vec::new(),
            guard: String::new(),
            nodes: SmallVec::new(),
            target: subject.target,
            version: Version::default(),
            refusals: BTreeSet::new(),
            checked: FxHashSet::default(),
            location: None,
        }
    }

    pub fn line(&mut self, text: String) {
        self.lines.push(Line { text, nodes: std::mem::take(&mut self.nodes), ..Line::default() });
    }

    pub fn emit(&mut self, mnemonic: &str, operands: &[String]) {
        match self.subject.options.is_for_simulator {
            true => self.emit_for_simulator(mnemonic, operands),
            false => self.emit_as_it_is(mnemonic, operands),
        }
    }

    pub fn emit_as_it_is(&mut self, mnemonic: &str, operands: &[String]) {
        if self.checked.insert((mnemonic.into(), operands.len())) {
            self.check(mnemonic, operands.len());
        }
        let space = if operands.is_empty() { "" } else { " " };
        self.line(format!("\t{}{mnemonic}{space}{};", self.guard, operands.join(", ")));
    }

    fn check(&mut self, text: &str, count: usize) {
        let Some(mnemonic) = Mnemonic::get(text, false) else { return };
        let platform = Platform { version: Some(Version::LATEST), target: Some(self.target) };
        let mut signatures = mnemonic.signatures.iter().filter(|it| it.operands.len() == count);
        let chosen =
            signatures.clone().find(|it| it.is_available(platform)).or_else(|| signatures.next());
        chosen
            .iter()
            .flat_map(|it| &it.needs)
            .for_each(|need| self.require(text, need.requirement()));
    }

    pub fn require(&mut self, feature: &str, requirement: &Requirement) {
        self.version = self.version.max(requirement.version);
        if !requirement.allows_target(Platform { version: None, target: Some(self.target) }) {
            self.refusals.insert(format!("`{feature}` needs {}", requirement.describe_targets()));
        }
    }

    /// Says which line of the source an instruction comes from, if the last one came from another.
    pub fn locate(&mut self, instruction: u32) {
        let Some(frame) = self.subject.origin(instruction).map(|origin| origin.innermost()) else {
            return;
        };
        if self.location.replace((&frame.path, frame.line)) != Some((&frame.path, frame.line)) {
            // A string of PTX has no escapes.
            let path = frame
                .path
                .replace(|it: char| !it.is_ascii() || it.is_control() || it == '"', "_")
                .replace('\\', "/");
            self.lines.push(format!("\t.loc {PATH_MARK}{path}{PATH_MARK} {} 0", frame.line).into());
        }
    }

    /// The register that a value is written to.
    pub fn register(&mut self, id: Id, ty: Type) -> String {
        self.registers.of(self.variables.of(id), self.subject.program.graph.bits(id), ty)
    }

    /// A value as a register or a literal.
    pub fn operand(&mut self, id: Id, ty: Type) -> String {
        let graph = &self.subject.program.graph;
        match graph[id].op {
            _ if ty == Type::PRED || !(ty.is_integer_or_bits() || ty == F32 || ty == F64) => {
                self.in_register(id, ty)
            }
            Op::Constant(_) if self.is_too_long(id) && ty != F64 => self.in_register(id, ty),
            Op::Constant(number) => literal(number, graph.bits(id), ty),
            Op::Undefined => literal(0, graph.bits(id), ty),
            _ => self.in_register(id, ty),
        }
    }

    pub fn in_register(&mut self, id: Id, ty: Type) -> String {
        if !self.schedule.is_inline[id.index()] {
            return self.register(id, ty);
        }
        let graph = &self.subject.program.graph;
        let (bits, nodes) = (graph.bits(id), std::mem::take(&mut self.nodes));
        let scratch = self.registers.scratch(bits, ty);
        self.set_to_leaf(&scratch, id, if ty == F32 || ty == F64 { ty } else { untyped(bits) });
        self.nodes = nodes;
        scratch
    }

    /// GPGPU-Sim reads only 32 bits of an integer literal.
    fn is_too_long(&self, id: Id) -> bool {
        let graph = &self.subject.program.graph;
        let is_long = graph.bits(id) == 64
            && graph.signed_number(id).is_some_and(|it| !(-4096..1 << 31).contains(&it));
        is_long && self.subject.options.is_for_simulator
    }

    /// `id` is a constant or an address.
    pub fn set_to_leaf(&mut self, register: &str, id: Id, ty: Type) {
        let graph = &self.subject.program.graph;
        let (bits, number) = (graph.bits(id), graph.number(id).unwrap_or(0));
        match graph[id].op {
            Op::Address(base) => {
                self.emit(&format!("mov.u{bits}"), &[register.into(), self.name_of(base).into()])
            }
            _ if self.is_too_long(id) && ty != F64 => {
                let halves = [number as u32, (number >> 32) as u32].map(|half| {
                    let word = self.registers.scratch(32, Type::U32);
                    self.emit("mov.b32", &[word.clone(), format!("{half:#x}")]);
                    word
                });
                self.emit("mov.b64", &[register.into(), format!("{{{}}}", halves.join(", "))]);
            }
            // No `mov` has 8 bits.
            _ if bits == 8 => self.emit("cvt.u8.u32", &[register.into(), number.to_string()]),
            _ => self.emit(&format!("mov{ty}"), &[register.into(), literal(number, bits, ty)]),
        }
    }

    pub fn name_of(&self, base: Base) -> SmolStr {
        let (subject, function) = (self.subject, self.subject.function);
        match base {
            Base::Symbol(symbol) => identifier(&function[symbol].name),
            Base::Shared => format_smolstr!("{}$shared", subject.name()),
            Base::Stack => SmolStr::new_static("__stack"),
            Base::Variable(Space::Bank(bank), start) => subject.constant_name(bank, start),
            Base::Variable(_, start) => {
                let parameter = subject
                    .program
                    .parameter_block
                    .or_else(|| Some(function.parameter_before(start.into())?.0));
                parameter.map_or_else(SmolStr::default, |symbol| identifier(&function[symbol].name))
            }
        }
    }

    /// `[base+offset]`.
    pub fn address(&mut self, base: Id, offset: i64) -> String {
        let graph = &self.subject.program.graph;
        match graph[base].op {
            Op::Address(base) => bracketed(&self.name_of(base), offset),
            _ => bracketed(
                &self.in_register(base, if graph.bits(base) == 64 { Type::U64 } else { Type::U32 }),
                offset,
            ),
        }
    }

    /// The place of an offset in a bank, or among the parameters.
    pub fn address_in(&self, space: Space, offset: u32) -> String {
        let start = self.subject.program.graph.variable_start(space, offset.into());
        bracketed(&self.name_of(Base::Variable(space, start)), i64::from(offset) - i64::from(start))
    }
}

fn bracketed(base: &str, offset: i64) -> String {
    if offset == 0 { format!("[{base}]") } else { format!("[{base}+{offset}]") }
}

fn literal(number: u64, bits: u32, ty: Type) -> String {
    match sign_extended(number, bits) {
        _ if ty == F32 => format!("0f{number:08X}"),
        _ if ty == F64 => format!("0d{number:016X}"),
        _ if bits == 1 => number.to_string(),
        small @ -4096..=4096 => small.to_string(),
        _ => format!("{number:#x}"),
    }
}
