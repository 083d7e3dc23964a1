//! Finds what a function's operations use, and so what must be declared.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::statement::Printer;
use crate::ir::{File, Operand, Operation, Operator, Register, SymbolKind, Value};
use crate::isa::Space;
use crate::isa::ptx::Shape;

/// Something that a function needs its module to declare, or to know.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Requirement {
    /// A constant bank, with the name of its array.
    Bank(u8, SmolStr),
    Function(SmolStr),
    Variable(SmolStr),
    Texture(SmolStr),
    Defined {
        name: SmolStr,
        is_kernel: bool,
    },
}

/// A function's own bank of literals.
pub(super) struct Literals {
    pub function: SmolStr,
    /// The name of its array.
    pub name: SmolStr,
    /// The address of each label that it holds.
    pub labels: Vec<(SmolStr, u64)>,
}

#[derive(Default)]
pub(super) struct Needs {
    /// How many registers of each [`File`] it uses.
    registers: [u32; File::Virtual as usize + 1],
    /// The instructions that are jumped to, in order.
    pub labels: Vec<usize>,
    /// The places that are jumped to and that the listing does not show.
    pub outside_labels: BTreeSet<SmolStr>,
    pub shared_memory: bool,
    pub stack: bool,
    /// How far into the parameters it reads.
    pub parameter_bytes: u64,
    /// They are in the order of their first use.
    pub requirements: Vec<Requirement>,
}

impl Needs {
    pub fn of(printer: Printer) -> Needs {
        let (function, mut needs) = (printer.function, Needs::default());
        let (mut is_symbol_seen, mut is_bank_seen) =
            (vec![false; function.symbols.len()], [false; 256]);
        for operation in function
            .operations()
            .iter()
            .filter(|it| !matches!(it.operator, Operator::Opaque { .. }))
        {
            needs.add_operator(printer, operation);
            operation.guard.into_iter().for_each(|guard| needs.add_register(guard.register));

            for value in function.operands(operation).iter().flat_map(Operand::values) {
                value.registers().for_each(|register| needs.add_register(register));
                match value {
                    Value::Label(instruction) => needs.labels.push(instruction as usize),
                    Value::StackTop => needs.stack = true,
                    Value::Memory { space: Space::Bank(bank), .. }
                        if !std::mem::replace(&mut is_bank_seen[usize::from(bank)], true) =>
                    {
                        needs.requirements.push(Requirement::Bank(bank, printer.bank_name(bank)))
                    }
                    Value::Symbol(id, _)
                        if !std::mem::replace(&mut is_symbol_seen[id.0 as usize], true) =>
                    {
                        needs.add_symbol(
                            printer,
                            printer.symbol_name(&function[id].name),
                            function[id].kind,
                        )
                    }
                    _ => {}
                }
            }
        }
        needs.labels.sort_unstable();
        needs.labels.dedup_by_key(|&mut index| printer.listing.instructions[index].address);
        needs
            .requirements
            .push(Requirement::Defined { name: printer.name(), is_kernel: function.is_kernel });
        needs
    }

    pub fn registers(&self, file: File) -> u32 {
        self.registers[file as usize]
    }

    fn add_register(&mut self, register: Register) {
        let count = &mut self.registers[register.file as usize];
        *count = (*count).max(register.index() + 1);
    }

    fn add_symbol(&mut self, printer: Printer, name: SmolStr, kind: SymbolKind) {
        match kind {
            SymbolKind::Variable { .. } => self.requirements.push(Requirement::Variable(name)),
            SymbolKind::Function => self.requirements.push(Requirement::Function(name)),
            SymbolKind::Texture => self.requirements.push(Requirement::Texture(name)),
            SymbolKind::Bank(bank) => {
                self.requirements.push(Requirement::Bank(bank, printer.bank_name(bank)))
            }
            SymbolKind::Outside => _ = self.outside_labels.insert(name),
            SymbolKind::Parameter(_) | SymbolKind::Label(_) | SymbolKind::Other => {}
        }
    }

    fn add_operator(&mut self, printer: Printer, operation: &Operation) {
        let operands = printer.function.operands(operation);
        match (&operation.operator, operation.operator.access()) {
            (Operator::Switch(_) | Operator::CallSwitch(_), _) => {
                self.add_register(printer.scratch_predicate(operation.instruction as usize))
            }
            (Operator::Generic(mnemonic), _) => {
                let mut specs =
                    mnemonic.signatures.iter().take(1).flat_map(|signature| &signature.operands);
                self.shared_memory |= specs.any(|spec| matches!(spec.shape, Shape::Address(access) if access.space == Space::Shared));
            }
            (_, Some(access))
                if access.space() == Space::Param
                    && let Some(Operand::Address(_, offset)) = operands.get(1) =>
            {
                self.parameter_bytes =
                    self.parameter_bytes.max(offset.unsigned_abs() + u64::from(access.bytes()));
            }
            (_, access) => {
                self.shared_memory |= access.is_some_and(|access| access.space() == Space::Shared)
            }
        }
    }
}
