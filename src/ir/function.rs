//! A function as a list of typed operations.

use std::ops::{Index, Range};

use ptxls_syntax::TextRange;
use smol_str::SmolStr;

use super::flow::{Lists, RegisterId};
use super::operand::Operand;
use super::operator::{Operator, Test};
use super::register::{File, Register};
use super::symbol::{Parameter, Symbol, SymbolId, SymbolKind};
use super::value::{Side, Value};
use crate::isa::Generation;
use crate::isa::ptx::Role;

/// Each instruction of the source becomes one or more operations, in order. Instructions are
/// numbered as the listing or the PTX body numbers them.
pub struct Function {
    pub source: Source,
    pub is_kernel: bool,
    /// The width of a generic address.
    pub address_bits: u32,
    /// The bytes of local memory that a translation sets aside for the stack.
    pub stack_size: u64,
    /// Any parameters come first, in order.
    pub symbols: Vec<Symbol>,
    /// If nothing describes all the parameters, this array stands for them.
    pub parameter_block: Option<SymbolId>,
    /// The instructions at which callees inside the listing start.
    pub callees: Vec<u32>,
    /// The virtual registers that hold something when a PTX function starts.
    pub(super) initialized: Vec<RegisterId>,
    operations: Vec<Operation>,
    operands: Vec<Operand>,
    /// Each instruction's first operation, and then the number of operations.
    starts: Vec<u32>,
    /// The instructions that are not exact, in order.
    inexact: Vec<(u32, Fidelity)>,
    mentions: Lists<Mention>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Ptx,
    PtxPlus,
    Sass(Generation),
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub operator: Operator,
    pub guard: Option<Guard>,
    /// Whether it comes from one of Tesla's 4-byte instructions, which the simulator counts as such.
    pub is_half_size: bool,
    /// The index of the instruction that it came from.
    pub instruction: u32,
    operands: Range<u32>,
    roles: Roles,
}

/// An operation runs only if its guard holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub register: Register,
    pub condition: Condition,
}

/// The first two test a predicate, and the others one of Tesla's registers of flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    True,
    False,
    /// The value that set the flags passes this test against zero.
    Passes(Test),
    Carry,
    Sign,
    NoSign,
    /// It is a test of flags that ptxls does not tell from the others.
    OtherFlags,
}

/// Which of an operation's first 16 operands are written, and which of those are not read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Roles {
    written: u16,
    unread: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Fidelity {
    #[default]
    Exact,
    /// The operations are close but not exact; the text says how they differ.
    Approximate(&'static str),
    /// The instruction is one opaque operation; the text says what was not understood.
    Untranslated(SmolStr),
}

/// An operand of a SASS instruction, as its rule took it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    /// The first of the consecutive registers that it stands for, or `None` for a constant in a bank.
    pub first: Option<Register>,
    /// The number of registers, or of the constant's bytes.
    pub count: u16,
    pub is_written: bool,
    pub range: TextRange,
}

impl Source {
    /// Machine code keeps a 64-bit value in a pair of registers, and any register may hold something at its start.
    pub fn is_machine_code(self) -> bool {
        self != Source::Ptx
    }
}

impl Roles {
    pub fn new(roles: impl IntoIterator<Item = Role>) -> Roles {
        (0..u16::BITS).zip(roles).fold(Roles::default(), |all, (position, role)| Roles {
            written: all.written | u16::from(role.writes()) << position,
            unread: all.unread | u16::from(role == Role::Write) << position,
        })
    }

    /// The roles of an operator that is neither generic nor opaque.
    pub fn of(operator: &Operator) -> Roles {
        Roles::new(operator.has_result().then_some(Role::Write))
    }

    fn get(self, position: usize) -> Role {
        let has = |mask: u16| position < 16 && mask >> position & 1 == 1;
        match (has(self.written), has(self.unread)) {
            (false, _) => Role::Read,
            (true, false) => Role::ReadWrite,
            (true, true) => Role::Write,
        }
    }
}

impl Mention {
    pub fn registers(&self) -> impl Iterator<Item = Register> + use<> {
        let count = u32::from(self.count);
        self.first
            .into_iter()
            .flat_map(move |first| (0..count).map(move |offset| first.plus(offset)))
    }

    pub fn ids(&self) -> impl Iterator<Item = RegisterId> + use<> {
        self.registers().filter_map(Register::id)
    }
}

impl Function {
    pub fn instruction_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_tesla(&self) -> bool {
        self.source == Source::Sass(Generation::Tesla)
    }

    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// The indexes of the operations that an instruction became. There is at least one.
    pub fn span(&self, instruction: usize) -> Range<usize> {
        self.starts[instruction] as usize..self.starts[instruction + 1] as usize
    }

    /// The first operation of an instruction, or for the place after the last, the number of operations.
    pub fn first_operation(&self, instruction: usize) -> usize {
        self.starts[instruction] as usize
    }

    pub fn operations_of(&self, instruction: usize) -> &[Operation] {
        &self.operations[self.span(instruction)]
    }

    pub fn operands(&self, operation: &Operation) -> &[Operand] {
        &self.operands[operation.operands.start as usize..operation.operands.end as usize]
    }

    /// Each operand, with what happens to its registers. Those of an address are only read.
    pub fn operands_with_roles(
        &self,
        operation: &Operation,
    ) -> impl Iterator<Item = (&Operand, Role)> {
        let roles = operation.roles;
        self.operands(operation).iter().enumerate().map(move |(position, operand)| {
            (operand, if operand.is_address() { Role::Read } else { roles.get(position) })
        })
    }

    /// Visits each register that an operation reads, its guard's too.
    pub fn visit_reads(&self, operation: &Operation, mut visit: impl FnMut(Register)) {
        operation.guard.into_iter().for_each(|guard| visit(guard.register));
        for (operand, role) in self.operands_with_roles(operation) {
            operand.visit_values(|value| match value {
                Value::Register(register) if role.reads() => visit(register),
                _ if role.reads() || matches!(value, Value::Memory { .. }) => {
                    value.registers().for_each(&mut visit)
                }
                _ => {}
            });
        }
    }

    /// Visits each register that an operation writes, and says whether it writes all of it.
    pub fn visit_writes(&self, operation: &Operation, mut visit: impl FnMut(Register, bool)) {
        for (operand, role) in self.operands_with_roles(operation) {
            let increments = matches!(operand, Operand::Incrementing(..));
            operand.visit_values(|value| match value {
                Value::Register(register) if role.writes() => visit(register, true),
                Value::Memory { index: Some(register), increments: true, .. } => {
                    visit(register, true)
                }
                Value::Memory { .. } => {}
                _ if role.writes() || increments => {
                    let is_part = matches!(
                        value,
                        Value::Half(..)
                            | Value::Piece(_)
                            | Value::Pair(Side::Half(..), _)
                            | Value::Pair(_, Side::Half(..))
                    );
                    value.registers().for_each(|register| visit(register, !is_part));
                }
                _ => {}
            });
        }
    }

    /// The instructions that an operation names as labels.
    pub fn labels(&self, operation: &Operation) -> impl Iterator<Item = usize> {
        self.operands(operation).iter().flat_map(Operand::values).filter_map(|value| match value {
            Value::Label(instruction) => Some(instruction as usize),
            _ => None,
        })
    }

    pub fn fidelity(&self, instruction: usize) -> &Fidelity {
        let found = self.inexact.binary_search_by_key(&instruction, |&(own, _)| own as usize);
        found.map_or(&Fidelity::Exact, |position| &self.inexact[position].1)
    }

    /// The registers and constants that a SASS instruction names. PTX has none, since its operands say it all.
    pub fn mentions(&self, instruction: usize) -> &[Mention] {
        if matches!(self.source, Source::Sass(_)) { self.mentions.get(instruction) } else { &[] }
    }

    /// The 9 of `R9`, if that is the last register that a SASS function names.
    pub fn highest_general_register(&self) -> Option<u32> {
        let mentions =
            (0..self.instruction_count()).flat_map(|instruction| self.mentions(instruction));
        let general = mentions
            .flat_map(|mention| mention.registers().last())
            .filter(|register| register.file == File::General);
        general.map(Register::index).max()
    }

    /// The described parameters, in order.
    pub fn parameters(&self) -> impl Iterator<Item = (SymbolId, Parameter)> {
        let parameters =
            (0..).map(SymbolId).zip(&self.symbols).map_while(|(id, symbol)| match symbol.kind {
                SymbolKind::Parameter(parameter) => Some((id, parameter)),
                _ => None,
            });
        parameters.filter(|&(id, _)| Some(id) != self.parameter_block)
    }

    /// The last described parameter that starts at or before an offset from the first.
    pub fn parameter_before(&self, offset: u64) -> Option<(SymbolId, Parameter)> {
        let described = &self.symbols
            [..self.parameter_block.map_or(self.symbols.len(), |block| block.0 as usize)];
        let count = described.partition_point(
            |symbol| matches!(symbol.kind, SymbolKind::Parameter(own) if own.offset <= offset),
        );
        match described[..count].last()?.kind {
            SymbolKind::Parameter(parameter) => Some((SymbolId(count as u32 - 1), parameter)),
            _ => None,
        }
    }

    /// Code for the chips before Maxwell does not say how wide its pointers are, and 32 bits were common.
    pub(super) fn guess_address_bits(&mut self) {
        let is_narrow = self.parameters().all(|(_, parameter)| parameter.size != 8);
        self.address_bits = if is_narrow { 32 } else { 64 };
    }
}

/// Lifting and lowering fill a function instruction by instruction.
impl Function {
    pub(super) fn new(source: Source, is_kernel: bool, instructions: usize) -> Function {
        let mut starts = Vec::with_capacity(instructions + 1);
        starts.push(0);
        Function {
            source,
            is_kernel,
            address_bits: 64,
            stack_size: 0,
            symbols: Vec::new(),
            parameter_block: None,
            callees: Vec::new(),
            initialized: Vec::new(),
            operations: Vec::with_capacity(instructions),
            operands: Vec::with_capacity(3 * instructions),
            starts,
            inexact: Vec::new(),
            mentions: Lists::default(),
        }
    }

    pub(super) fn add_symbol(&mut self, name: SmolStr, kind: SymbolKind) -> SymbolId {
        self.symbols.push(Symbol { name, kind, alignment: 1 });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub(super) fn push(
        &mut self,
        operator: Operator,
        guard: Option<Guard>,
        operands: impl IntoIterator<Item = Operand>,
        roles: Roles,
    ) -> &mut Operation {
        let (start, instruction) = (self.operands.len() as u32, self.instruction_count() as u32);
        self.operands.extend(operands);
        let operands = start..self.operands.len() as u32;
        self.operations.push_mut(Operation {
            operator,
            guard,
            is_half_size: false,
            instruction,
            operands,
            roles,
        })
    }

    pub(super) fn end_instruction(&mut self, fidelity: Fidelity) {
        if fidelity != Fidelity::Exact {
            self.inexact.push((self.instruction_count() as u32, fidelity));
        }
        self.starts.push(self.operations.len() as u32);
    }

    /// Each SASS instruction calls this once.
    pub(super) fn add_mentions(&mut self, mentions: impl IntoIterator<Item = Mention>) {
        self.mentions.push_list(mentions);
    }
}

impl Index<SymbolId> for Function {
    type Output = Symbol;

    fn index(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.0 as usize]
    }
}
