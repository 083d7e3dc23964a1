//! A function that is to be printed as plain PTX or as CUDA C++, with all that both printers ask about it.

use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use super::needs::{Literals, Requirement};
use super::options::Options;
use super::program::{Action, Base, Id, Op, Program, Shape, convention, is_available, recover};
use super::statement::{Printer, identifier};
use crate::ir::{Computation, Function, SymbolKind};
use crate::isa::ptx::lowest_version_for;
use crate::isa::{STATIC_SHARED_BYTES, Space, Target, TargetSuffix};
use crate::model::elf::LineTable;
use crate::model::memory::Layout;
use crate::model::origin::Origin;
use crate::model::sass::Listing;

/// The newest target that every CUDA which GPGPU-Sim supports can assemble, and that CUDA 13 still can.
const SIMULATED_TARGET: Target = Target::sm(75);

/// A listing for a family's features names only the chip, so this adds the suffix that they need.
fn least_target(program: &Program, stated: Target) -> Target {
    let mnemonics: Vec<_> =
        program.live_nodes().filter_map(|id| Some(&program.instruction(id)?.mnemonic)).collect();
    let has_all = |target: &Target| {
        mnemonics.iter().all(|it| it.signatures.is_empty() || is_available(it, *target))
    };
    let suffixes = [TargetSuffix::None, TargetSuffix::Family, TargetSuffix::Specific].into_iter();
    let candidates =
        suffixes.filter(|&it| it >= stated.suffix).map(|suffix| Target { suffix, ..stated });
    candidates.filter(|&it| lowest_version_for(it).is_some()).find(has_all).unwrap_or(stated)
}

/// What the functions of one module have in common.
pub(super) struct Surroundings<'a> {
    pub options: Options,
    /// The names of the image's functions.
    pub defined: FxHashSet<SmolStr>,
    pub source_lines: Option<&'a LineTable>,
}

pub(super) struct Subject<'a> {
    pub listing: &'a Listing,
    pub layout: &'a Layout<'a>,
    pub function: &'a Function,
    /// The text that the listing was read from.
    pub source: &'a str,
    pub options: Options,
    /// The target that the text is for.
    pub target: Target,
    pub program: Program,
    pub shape: Shape,
    used_bases: FxHashSet<Base>,
    source_lines: Option<&'a LineTable>,
}

impl<'a> Subject<'a> {
    /// The result is `None` for control flow that is too tangled to analyse.
    pub fn new(
        Printer { listing, function }: Printer<'a>,
        layout: &'a Layout<'a>,
        source: &'a str,
        around: &Surroundings<'a>,
    ) -> Option<Subject<'a>> {
        let wanted =
            around.options.retarget.or(around.options.is_for_simulator.then_some(SIMULATED_TARGET));
        let program =
            recover(listing, layout, function, &around.defined, wanted.unwrap_or(listing.target));
        let target = wanted.unwrap_or_else(|| least_target(&program, listing.target));
        let (shape, options, source_lines) =
            (Shape::new(&program)?, around.options, around.source_lines);
        let used_bases = program.live_nodes().filter_map(|id| match program.graph[id].op {
            Op::Address(base) => Some(base),
            _ => None,
        });
        Some(Subject {
            used_bases: used_bases.collect(),
            listing,
            layout,
            function,
            source,
            options,
            target,
            program,
            shape,
            source_lines,
        })
    }

    fn printer(&self) -> Printer<'a> {
        Printer { listing: self.listing, function: self.function }
    }

    pub fn name(&self) -> SmolStr {
        let name = self.printer().name();
        if self.function.is_kernel { name } else { convention::defined_name(name) }
    }

    pub fn uses(&self, base: Base) -> bool {
        self.used_bases.contains(&base)
    }

    /// The bytes of the kernel's own shared variables. Dynamic shared memory follows them.
    pub fn static_shared_bytes(&self) -> u64 {
        let reserved = u64::from(self.program.graph.reserved_shared);
        self.listing.shared_size.map_or(STATIC_SHARED_BYTES, |size| size.saturating_sub(reserved))
    }

    /// The name of the `__constant__` variable that starts at an offset, or else of its whole bank.
    pub fn constant_name(&self, bank: u8, start: u32) -> SmolStr {
        let section =
            self.layout.bank(bank).filter(|_| bank == self.listing.generation.user_bank());
        let indexes = section.map_or(&[][..], |section| &section.symbols);
        let symbol = |index: &usize| &self.layout.elf.symbols[*index];
        match indexes.get(indexes.partition_point(|index| symbol(index).offset < start.into())) {
            Some(index) => identifier(&symbol(index).name),
            None => self.printer().bank_name(bank),
        }
    }

    /// How far into the parameters the code reads, for when nothing describes them.
    pub fn parameter_bytes(&self) -> u64 {
        let ends = self.program.live_nodes().map(|id| match self.program.graph[id].op {
            Op::Parameter(offset) => u64::from(offset + self.program.graph.bits(id) / 8),
            Op::Address(Base::Variable(Space::Param, _)) => {
                self.listing.target.limits().map_or(0, |it| it.parameters)
            }
            _ => 0,
        });
        ends.max().unwrap_or(0)
    }

    fn bank_of(op: Op) -> Option<u8> {
        match op {
            Op::InBank(bank, _) | Op::Address(Base::Variable(Space::Bank(bank), _)) => Some(bank),
            _ => None,
        }
    }

    /// What the module must declare, or know.
    pub fn requirements(&self) -> Vec<Requirement> {
        let program = &self.program;
        let needed = program.live_nodes().filter_map(|id| {
            match (program.graph[id].op, program.statement(id).map(|it| &it.action)) {
                (op, _) if let Some(bank) = Self::bank_of(op) => {
                    Some(Requirement::Bank(bank, self.printer().bank_name(bank)))
                }
                (Op::Address(Base::Symbol(symbol)), _) => {
                    Some(Requirement::Variable(identifier(&self.function[symbol].name)))
                }
                (_, Some(Action::CallOut(name))) => Some(Requirement::Function(identifier(name))),
                _ => None,
            }
        });
        let mut seen = FxHashSet::default();
        let defined =
            Requirement::Defined { name: self.name(), is_kernel: self.function.is_kernel };
        needed.chain([defined]).filter(|it| seen.insert(it.clone())).collect()
    }

    pub fn literals(&self) -> Option<Literals> {
        let bank = self.listing.generation.literal_bank();
        self.program
            .live_nodes()
            .find(|&id| Self::bank_of(self.program.graph[id].op) == Some(bank))?;
        let relocations =
            self.layout.bank(bank).into_iter().flat_map(|section| &section.relocations);
        let labels = relocations
            .filter_map(|it| Some((it.symbol.clone(), self.listing.address_of(&it.symbol)?)));
        Some(Literals {
            function: self.layout.function.into(),
            name: self.printer().bank_name(bank),
            labels: labels.collect(),
        })
    }

    /// A choice, or a store that saves a register for the caller, only passes a value on.
    fn computes_with_unwritten(&self, id: Id) -> bool {
        let graph = &self.program.graph;
        let args = &graph[id].args;
        match (graph[id].op, self.program.instruction(id)) {
            (_, Some(instruction)) => {
                instruction.addresses().any(|(arg, ..)| graph.is_undefined(args[arg]))
            }
            (Op::Bits(Computation::Select), _) => false,
            (Op::Bits(_) | Op::Compute(..) | Op::Convert(..) | Op::Compare(..), _) => {
                args.iter().any(|&arg| graph.is_undefined(arg))
            }
            _ => false,
        }
    }

    /// The instructions without which the code cannot work, and why they are missing.
    pub fn faults(&self) -> Vec<(usize, SmolStr)> {
        let (program, own_blocks) = (&self.program, &self.program.routines[0].blocks);
        // In a whole kernel such a register holds nothing of worth, and the compiler knew that.
        let is_whole_kernel = self.function.is_kernel
            && self.listing.name.is_some()
            && self.listing.instructions.first().is_some_and(|first| first.address < 16);
        let found = program.live_nodes().filter_map(|id| {
            let node = &program.graph[id];
            let reason = match (node.op, Self::bank_of(node.op)) {
                (_, Some(0)) => SmolStr::new_static(
                    "the driver supplies this part of bank 0, and PTX has no name for it",
                ),
                (_, Some(bank)) if self.layout.bank(bank).is_none() => {
                    format_smolstr!("without the ELF the contents of bank {bank} are unknown")
                }
                (Op::Address(Base::Variable(Space::Param, _)), _)
                    if !own_blocks.contains(&(node.home as usize)) =>
                {
                    SmolStr::new_static("only a kernel can take the address of its parameters")
                }
                (Op::Address(Base::Symbol(symbol)), _)
                    if self.function[symbol].kind == SymbolKind::Texture =>
                {
                    SmolStr::new_static("it uses a texture reference")
                }
                _ if !is_whole_kernel && self.computes_with_unwritten(id) => {
                    SmolStr::new_static("it reads a register that nothing in the listing writes")
                }
                _ => return None,
            };
            Some((node.instruction, reason))
        });
        let mut faults: Vec<_> = found
            .chain(program.faults.iter().cloned())
            .map(|(at, why)| (at as usize, why))
            .collect();
        faults.sort();
        faults.dedup();
        faults
    }

    /// The line of source code that an instruction was compiled from.
    pub fn origin(&self, instruction: u32) -> Option<&'a Origin> {
        let listed = self.listing.instructions.get(instruction as usize)?;
        let in_table =
            || self.source_lines?.origin_at(self.listing.name.as_deref()?, listed.address);
        listed.origin.as_ref().or_else(in_table)
    }
}
