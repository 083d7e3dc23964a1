//! A function with its names resolved and its instructions matched: what every check and feature
//! reads in place of the tree. Everything is held in flat lists and refers to the rest by index.

use std::ops::Index;
use std::sync::Arc;

use ptxls_syntax::ptx::Constant;
use ptxls_syntax::{TextRange, TextSize};
use smol_str::SmolStr;

use super::{Function, Variable};
use crate::isa::Space;
use crate::isa::ptx::{Mnemonic, OperandSpec, Role, Shape, Signature, SpecialRegister, Type};

#[derive(Debug, Default)]
pub struct Body {
    /// Empty if a syntax error hides it.
    pub name: SmolStr,
    /// The whole function, with its header.
    pub range: TextRange,
    pub is_kernel: bool,
    /// False for a declaration, which has parameters and no code.
    pub is_defined: bool,
    /// Everything that the function declares, and each of the module's names that it uses.
    pub symbols: Vec<Symbol>,
    /// Only those that are used.
    pub registers: Vec<Register>,
    /// In the order of the text, nested blocks included.
    pub instructions: Vec<Instruction>,
    pub name_faults: Vec<NameFault>,
    pub(super) operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterId(pub u32);

/// A run of [`Operand`]s; index the body with it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Operands {
    pub(super) start: u32,
    pub(super) len: u32,
}

#[derive(Debug)]
pub struct Symbol {
    /// `%r` for all of `%r<100>`.
    pub name: SmolStr,
    pub kind: SymbolKind,
    pub origin: Origin,
    /// The name where it is declared. `None` for the module's names.
    pub range: Option<TextRange>,
    /// The block that it is declared in.
    pub scope: TextRange,
    pub is_used: bool,
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    Variable(Arc<Variable>),
    Function(Arc<Function>),
    /// The position of the instruction after the label, which may be past the last.
    Label(u32),
    /// The list's members are operands that name symbols.
    BranchTargets(Operands),
    CallTargets(Operands),
    Prototype(Arc<Function>),
    ConstantPointer {
        bank: SmolStr,
        offset: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Module,
    Parameter,
    Result,
    Body,
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub symbol: SymbolId,
    /// The 5 of `%r5`, for a member of `%r<N>`.
    pub number: Option<u64>,
    pub ty: Option<Type>,
    pub vector: Option<u8>,
}

#[derive(Debug)]
pub struct Instruction {
    pub range: TextRange,
    pub mnemonic_range: TextRange,
    /// `None` if the opcode is unknown.
    pub mnemonic: Option<Arc<Mnemonic>>,
    /// Empty, or the predicate: a register, which may be under `Not`.
    pub guard: Operands,
    pub operands: Operands,
    /// It has a syntax error.
    pub is_broken: bool,
    /// Its operands fit [`Instruction::signature`].
    pub is_well_formed: bool,
    /// It is well formed, and the module's version and target have that signature.
    pub is_available: bool,
    pub(super) signature: Option<u16>,
    /// The text of a mnemonic whose opcode is unknown.
    pub(super) unknown: Option<Box<SmolStr>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub kind: OperandKind,
    /// For a register or a symbol, its name and any suffix.
    pub range: TextRange,
    pub parts: Operands,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperandKind {
    Register(RegisterId, Suffix),
    Special(&'static SpecialRegister, Suffix),
    Symbol(SymbolId),
    Constant(Constant),
    /// `_`.
    Sink,
    /// `name+4`. The part is the name.
    Offset(i64),
    /// `[base+4]`. The part is the base; `[16]` has none.
    Address(i64),
    /// `table[i+1]`, counted in elements. The parts are the array and, unless it is constant, the
    /// index. In PTXPlus, `constant0[$ofs1+4]` counts bytes, and `+=` increments the index.
    Element {
        offset: i64,
        increments: bool,
    },
    /// PTXPlus's `s[$ofs1+4]`, `l[…]` and `g[…]`. The part is the base, if there is one.
    Memory {
        space: Space,
        offset: i64,
        increments: bool,
    },
    /// `{a, b}`.
    Vector,
    /// `[texture, {x, y}]`.
    Tuple,
    /// `(a, b)` in a call.
    List,
    /// `%r|%p`, or PTXPlus's `$p0|$r1` and `$p0/$r1`.
    Pair,
    /// `!%p`.
    Not,
    /// `-%r`.
    Negated,
    /// A name that is not declared, or text with a syntax error. It has been reported.
    Unresolved,
    /// An expression that is no operand, such as `%r1*2`, and why. The parts are its names.
    Malformed(Malformation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Malformation {
    NotConstant,
    /// `[%rd1-4]`, which ptxas wants as `[%rd1+-4]`.
    Subtraction,
    /// A name stands alone in these parentheses.
    Parenthesised(TextRange),
    DivisionByZero,
    MixedConstants,
}

/// What follows the dot in `%v.x` or `$r3.lo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    None,
    /// `.x` to `.w`, or `.r` to `.a`.
    Component(u8),
    /// `.b0`, `.h1`, `.b3210`: a video instruction's selector, by its letter and number of digits.
    Selector(u8, u8),
    /// PTXPlus's `.lo` and `.hi`.
    Low,
    High,
    /// PTXPlus's `.ne` and the like, on a guard.
    Condition,
    Unknown,
}

#[derive(Debug)]
pub enum NameFault {
    /// Reported at the name's first use only.
    Undeclared {
        name: SmolStr,
        range: TextRange,
        clue: Clue,
    },
    Duplicate {
        name: SmolStr,
        range: TextRange,
        earlier: TextRange,
    },
}

/// The likeliest reason that a name is not declared.
#[derive(Debug)]
pub enum Clue {
    None,
    Misspelt(SmolStr),
    /// The module declares it further down.
    DeclaredLater,
    /// It is past the end of `%r<N>`. `needed` covers all the function's uses.
    PastCount {
        symbol: SymbolId,
        count_range: TextRange,
        needed: u64,
    },
}

/// The parts of `call (results), function, (arguments), prototype;`.
pub struct Call<'b> {
    pub results: Option<&'b Operand>,
    pub function: &'b Operand,
    pub arguments: Option<&'b Operand>,
    pub prototype: Option<&'b Operand>,
}

impl Instruction {
    /// The form that the operands fit, or the nearest with as many.
    pub fn signature(&self) -> Option<&Signature> {
        self.mnemonic.as_ref()?.signatures.get(usize::from(self.signature?))
    }

    /// The opcode and its modifiers, without spaces.
    pub fn text(&self) -> &str {
        let known = self.mnemonic.as_ref().map(|mnemonic| &mnemonic.text);
        known.or(self.unknown.as_deref()).map_or("", SmolStr::as_str)
    }

    /// Such as `ld` or `cp.async.bulk`; empty if unknown.
    pub fn opcode(&self) -> &'static str {
        self.mnemonic.as_ref().map_or("", |mnemonic| mnemonic.opcode.name)
    }

    /// Each word after the first, without its dot, and where it stands with its dot. If spaces part
    /// the words, each gets the whole mnemonic's range.
    pub fn modifier_ranges(&self) -> impl Iterator<Item = (&str, TextRange)> {
        let (text, whole) = (self.text(), self.mnemonic_range);
        let is_compact = TextSize::of(text) == whole.len();
        let mut words = text.split('.');
        let mut start = whole.start() + TextSize::of(words.next().unwrap_or_default());
        words.map(move |word| {
            let range = TextRange::at(start, TextSize::of(word) + TextSize::of('.'));
            start = range.end();
            (word, if is_compact { range } else { whole })
        })
    }

    pub fn is_guarded(&self) -> bool {
        self.guard.len != 0
    }
}

impl Symbol {
    pub fn variable(&self) -> Option<&Variable> {
        match &self.kind {
            SymbolKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }
}

impl Body {
    /// The operands with what the form says of each. Empty if no form has that many.
    pub fn specified_operands<'b>(
        &'b self,
        instruction: &'b Instruction,
    ) -> impl Iterator<Item = (&'b Operand, &'b OperandSpec)> {
        let specs = instruction.signature().map_or(&[][..], |signature| &signature.operands);
        self[instruction.operands].iter().zip(specs)
    }

    /// The register that an instruction names at `offset`, with its range and what happens to it.
    pub fn register_at(
        &self,
        instruction: &Instruction,
        offset: TextSize,
    ) -> Option<(TextRange, RegisterId, Role)> {
        let mut found = None;
        self.visit_registers(instruction, &mut |operand, register, role| {
            if found.is_none() && operand.range.contains_inclusive(offset) {
                found = Some((operand.range, register, role));
            }
        });
        found
    }

    /// Visits each register that an instruction names, the guard first, with what happens to it.
    /// Where that is not known, it is both read and written.
    pub fn visit_registers(
        &self,
        instruction: &Instruction,
        visit: &mut impl FnMut(&Operand, RegisterId, Role),
    ) {
        let specs = instruction.signature().map_or(&[][..], |signature| &signature.operands);
        self[instruction.guard]
            .iter()
            .for_each(|guard| self.visit_operand(guard, Role::Read, visit));
        for (position, operand) in self[instruction.operands].iter().enumerate() {
            let role = specs.get(position).map_or(Role::ReadWrite, |spec| match spec.shape {
                Shape::Address(_) => Role::Read,
                _ => spec.role,
            });
            self.visit_operand(operand, role, visit);
        }
    }

    fn visit_operand(
        &self,
        operand: &Operand,
        role: Role,
        visit: &mut impl FnMut(&Operand, RegisterId, Role),
    ) {
        let role = match operand.kind {
            OperandKind::Register(register, _) => return visit(operand, register, role),
            OperandKind::Element { increments: true, .. }
            | OperandKind::Memory { increments: true, .. } => Role::ReadWrite,
            OperandKind::Address(_)
            | OperandKind::Element { .. }
            | OperandKind::Memory { .. }
            | OperandKind::Tuple => Role::Read,
            _ => role,
        };
        self[operand.parts].iter().for_each(|part| self.visit_operand(part, role, visit));
    }

    /// `None` unless the instruction is a `call` with operands in that order.
    pub fn call(&self, instruction: &Instruction) -> Option<Call<'_>> {
        if instruction.opcode() != "call" {
            return None;
        }
        let is_list = |operand: &&Operand| operand.kind == OperandKind::List;
        let mut operands = self[instruction.operands].iter().peekable();
        let call = Call {
            results: operands.next_if(is_list),
            function: operands.next_if(|operand| !is_list(operand))?,
            arguments: operands.next_if(is_list),
            prototype: operands.next_if(|operand| !is_list(operand)),
        };
        operands.next().is_none().then_some(call)
    }

    pub fn symbol_of(&self, operand: &Operand) -> Option<&Symbol> {
        match operand.kind {
            OperandKind::Symbol(symbol) => Some(&self[symbol]),
            _ => None,
        }
    }

    pub fn register_name(&self, register: RegisterId) -> String {
        let Register { symbol, number, .. } = self[register];
        format!(
            "{}{}",
            self[symbol].name,
            number.map(|number| number.to_string()).unwrap_or_default()
        )
    }

    /// The position of the instruction that holds `offset`, or ends there.
    pub fn instruction_at(&self, offset: TextSize) -> Option<usize> {
        let position =
            self.instructions.partition_point(|instruction| instruction.range.end() < offset);
        self.instructions.get(position)?.range.contains_inclusive(offset).then_some(position)
    }

    /// Gives back the spare room of a body that will be kept.
    pub(super) fn shrink_to_fit(&mut self) {
        self.registers.shrink_to_fit();
        self.instructions.shrink_to_fit();
        self.operands.shrink_to_fit();
    }

    /// Every operand and every part of one, in no particular order.
    pub fn all_operands(&self) -> &[Operand] {
        &self.operands
    }
}

impl Index<Operands> for Body {
    type Output = [Operand];

    fn index(&self, operands: Operands) -> &[Operand] {
        &self.operands[operands.start as usize..][..operands.len as usize]
    }
}

impl Index<SymbolId> for Body {
    type Output = Symbol;

    fn index(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.0 as usize]
    }
}

impl Index<RegisterId> for Body {
    type Output = Register;

    fn index(&self, register: RegisterId) -> &Register {
        &self.registers[register.0 as usize]
    }
}
