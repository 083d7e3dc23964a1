//! A whole function: what its instructions may know about it, and the declarations around them.

use std::collections::BTreeSet;
use std::fmt::Write;

use ptxls_syntax::sass::OperandKind;
use smol_str::{SmolStr, format_smolstr};

use super::builder::translate_instruction;
use super::memory::ordering::commits_groups;
use super::module::{Requirement, declare_data, identifier};
use super::parameters::Parameters;
use super::value::{File, Name};
use crate::isa::Generation;
use crate::model::elf::{Elf, FunctionInfo, Section};
use crate::model::sass::Listing;
use crate::print::{Context, Function, Statement, Translated};

/// Added to the stack of a function whose need is unknown, as it is with recursion.
const STACK_RESERVE: u64 = 4096;
/// The most static shared memory that a kernel can declare.
const DEFAULT_SHARED_SIZE: u64 = 48 << 10;

pub(super) struct Surroundings<'a> {
    pub listing: &'a Listing<'a>,
    pub elf: &'a Elf,
    pub name: SmolStr,
    pub parameters: Parameters,
    /// The relocations that patch its instructions.
    pub code: Option<&'a Section>,
    /// Bank 2, which holds the compiler's literals and jump tables.
    pub literals: Option<&'a Section>,
    /// Where each `SYNC`, `BRK` and `CONT` goes. Empty from Volta on.
    pub popped_targets: Vec<Option<usize>>,
    pub stack_size: u64,
    /// Whether it commits groups of `cp.async`, and of bulk copies.
    pub commits_groups: [bool; 2],
    info: Option<&'a FunctionInfo>,
}

/// What the translated instructions have used.
#[derive(Default)]
pub(super) struct Needs {
    /// How many of each [`File`].
    pub registers: [u16; File::ALL.len()],
    /// The instructions that are jumped to.
    pub labels: Vec<usize>,
    /// The places that are jumped to and that the listing does not show.
    pub outside_labels: BTreeSet<SmolStr>,
    pub shared_memory: bool,
    pub stack: bool,
    /// How far into the parameters it reads.
    pub parameter_bytes: u64,
    pub requirements: BTreeSet<Requirement>,
    own_banks: BTreeSet<u32>,
}

impl Needs {
    /// The array that stands for a constant bank.
    pub fn bank(&mut self, bank: u32, function: &Surroundings) -> SmolStr {
        if function.owns_bank(bank) {
            self.own_banks.insert(bank);
            return format_smolstr!("constant{bank}{}", function.name);
        }
        self.requirements.insert(Requirement::Bank(bank));
        format_smolstr!("constant{bank}")
    }
}

impl<'a> Surroundings<'a> {
    fn new(context: &Context<'a>, listing: &'a Listing<'a>) -> Surroundings<'a> {
        let (elf, symbol) = (context.elf, listing.name.unwrap_or("pasted"));
        let (name, info) = (identifier(symbol), elf.functions.get(symbol));
        Surroundings {
            listing,
            elf,
            parameters: Parameters::new(listing, &name, info, context.ptx_function(symbol)),
            name,
            code: elf.code(symbol).filter(|code| !code.relocations.is_empty()),
            literals: elf
                .bank(2, symbol)
                .filter(|_| listing.target.generation() > Generation::Fermi),
            popped_targets: listing.popped_targets(),
            stack_size: stack_size(listing, info),
            commits_groups: commits_groups(
                listing.instructions.iter().map(|listed| &listed.syntax),
            ),
            info,
        }
    }

    pub fn bank(&self, bank: u32) -> Option<&'a Section> {
        if bank == 2 { self.literals } else { self.elf.bank(bank, self.listing.name.unwrap_or("")) }
    }

    /// Each function has its own literals: in bank 16 on Fermi, and in bank 2 since.
    fn owns_bank(&self, bank: u32) -> bool {
        bank == if self.listing.target.generation() == Generation::Fermi { 16 } else { 2 }
    }

    /// The instruction that a branch names. Lines pasted with no name and no addresses could lie anywhere.
    pub fn index_of_target(&self, operand: &OperandKind) -> Option<usize> {
        let index = self.listing.index_of_target(operand)?;
        let is_placed = self.listing.name.is_some()
            || self.listing.instructions[index].syntax.address.is_some();
        (is_placed || !matches!(operand, OperandKind::Hex(_))).then_some(index)
    }

    pub fn label(&self, index: usize) -> SmolStr {
        format_smolstr!("l0x{:08x}", self.listing.instructions[index].address)
    }
}

fn stack_size(listing: &Listing, info: Option<&FunctionInfo>) -> u64 {
    // The ELF's figure can leave out callees that recurse or are called through a pointer. NVIDIA's own do neither.
    let is_complete = listing.callees.iter().all(|callee| callee.name().starts_with("__cuda_"));
    let stated =
        info.and_then(|info| info.stack_size.or(info.frame_size).filter(|&size| size < 1 << 30));
    let reserve = if is_complete && stated.is_some() { 0 } else { STACK_RESERVE };
    (stated.unwrap_or(0) + reserve).next_multiple_of(16)
}

pub(in crate::print) fn translate_function(context: &Context, listing: &Listing) -> Function {
    let function = Surroundings::new(context, listing);
    let mut needs = Needs::default();
    let mut instructions: Vec<Translated> = (0..listing.instructions.len())
        .map(|index| translate_instruction(&function, &mut needs, index))
        .collect();
    for callee in &listing.callees {
        instructions[callee.first_instruction]
            .before
            .push(Statement::Line(format!("// function {}", callee.name())));
    }
    needs.labels.sort_unstable();
    needs.labels.dedup_by_key(|&mut index| listing.instructions[index].address);
    for &index in &needs.labels {
        instructions[index].before.push(Statement::Label(function.label(index)));
    }
    let opening = opening(&function, &mut needs);
    needs
        .requirements
        .insert(Requirement::Defined { name: function.name.clone(), is_kernel: listing.is_kernel });
    let requirements = needs.requirements.iter().map(Requirement::encode).collect();
    Function { opening, instructions, closing: closing(&function, &needs), requirements }
}

fn closing(function: &Surroundings, needs: &Needs) -> String {
    let mut text = String::new();
    let is_defined = |name: &str| {
        let address =
            name.strip_prefix("l0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let index = address.and_then(|address| function.listing.index_at(address));
        index.is_some_and(|index| {
            function.label(index) == name && needs.labels.binary_search(&index).is_ok()
        })
    };
    for label in needs.outside_labels.iter().filter(|name| !is_defined(name)) {
        let _ = writeln!(text, "{label}:\n\ttrap; // not in this listing");
    }
    text + "}\n"
}

fn opening(function: &Surroundings, needs: &mut Needs) -> String {
    let mut text = String::from("\n");
    for &bank in &needs.own_banks {
        let name = format!("constant{bank}{}", function.name);
        declare_data(&mut text, ".const", &name, function.bank(bank).map(Into::into), |label| {
            function.listing.address_of(label)
        });
    }
    if function.listing.is_kernel {
        let _ = writeln!(
            text,
            ".entry {}({})\n{{",
            function.name,
            function.parameters.declarations(needs.parameter_bytes)
        );
    } else {
        let _ = writeln!(text, ".func {}()\n{{", function.name);
    }
    for (file, count) in File::ALL.into_iter().zip(needs.registers).filter(|(_, count)| *count > 0)
    {
        let ty = match file {
            File::WideTemporary => "b64",
            _ if (Name { file, index: 0 }).is_predicate() => "pred",
            _ => "b32",
        };
        let _ = match file.spelling() {
            (stem, true) => writeln!(text, "\t.reg .{ty} {stem}<{count}>;"),
            (name, false) => writeln!(text, "\t.reg .{ty} {name};"),
        };
    }
    let shared_size = match function.info {
        Some(info) => info.shared_size.filter(|&size| size > 0),
        None => needs.shared_memory.then_some(DEFAULT_SHARED_SIZE),
    };
    if let Some(size) = shared_size {
        let _ = writeln!(text, "\t.shared .align 16 .b8 __shared[{size}];");
    }
    if needs.stack && function.stack_size > 0 {
        let _ = writeln!(text, "\t.local .align 16 .b8 __stack[{}];", function.stack_size);
    }
    text + "\n"
}
