//! What the registers of a SASS function point to. A pair's low register stands for it.

use ptxls_syntax::sass::{Instruction, Operand, OperandKind, Register};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::value::{Amount, Base, Pointer, Value};
use crate::ir::flow::{Accesses, Domain, Facts, Reads, RegisterId, Values};
use crate::ir::{REGISTER_COUNT, STACK_POINTER, register_id};
use crate::isa::Generation;
use crate::isa::ptx::Space;
use crate::isa::sass::{self, Direction, DriverWord, Word, is_predicate, tesla};
use crate::model::elf::{AddressPart, Relocation};
use crate::model::memory::{Area, Layout, Parameter, SassAddress, sass_address};
use crate::model::sass::Listing;

/// [`Base::Parameter`] holds the offset from the first parameter in its second field, and
/// [`Base::Variable`] the instruction that names the symbol.
pub struct SassPointers<'a> {
    listing: &'a Listing<'a>,
    layout: &'a Layout<'a>,
    /// The words of the frame that the stack pointer reaches directly, which are followed like registers.
    slots: FxHashMap<usize, std::ops::Range<RegisterId>>,
}

impl<'a> SassPointers<'a> {
    pub fn new(listing: &'a Listing<'a>, layout: &'a Layout<'a>) -> SassPointers<'a> {
        const LARGEST_FRAME: i64 = 1 << 16;
        let slot = |index: usize| {
            let access = sass::memory_access(&listing.instructions[index].syntax)
                .filter(|_| !listing.is_tesla())?;
            let address = sass_address(listing, index, access.operand)?;
            let is_slot = address.area == Some(Area::Local)
                && address.registers == [Some(STACK_POINTER), None]
                && (0..LARGEST_FRAME).contains(&address.offset);
            let first = REGISTER_COUNT + address.offset as u32 / 4 * u32::from(is_slot);
            is_slot.then(|| (index, first..first + access.size.div_ceil(4)))
        };
        SassPointers {
            listing,
            layout,
            slots: (0..listing.instructions.len()).filter_map(slot).collect(),
        }
    }

    /// The slots that an instruction accesses, and whether it writes them.
    pub fn slots(&self, index: usize) -> Option<(std::ops::Range<RegisterId>, bool)> {
        let slots = self.slots.get(&index)?.clone();
        Some((
            slots,
            sass::memory_access(&self.listing.instructions[index].syntax)?.direction
                != Direction::Load,
        ))
    }

    /// Runs `work` with the facts, unless the control flow is too tangled to find them.
    pub fn track<R>(&self, work: impl FnOnce(Option<(&Values, &Facts<Value>)>) -> R) -> R {
        let (graph, accesses) = (self.listing.graph(), self.accesses());
        match Values::new(&graph, &accesses, |_| true) {
            Some(values) => work(Some((&values, &Facts::new(&values, self)))),
            None => work(None),
        }
    }

    fn accesses(&self) -> Accesses {
        self.listing.accesses(|index, accesses| match self.slots(index) {
            Some((slots, true)) => {
                slots.for_each(|slot| accesses.write(slot, self.listing.is_conditional(index)))
            }
            Some((slots, false)) => slots.for_each(|slot| accesses.read(slot)),
            None => {}
        })
    }

    /// The whole address, with its registers and its offset.
    pub fn address(&self, address: &SassAddress, reads: Option<Reads<Value>>) -> Value {
        let [base, uniform] = address.registers.map(|register| {
            register.map_or(Some(Value::exactly(0)), |register| self.register(register, reads?))
        });
        let base = base.unwrap_or(Value::Unknown).times(Value::exactly(address.scale));
        base.plus(uniform.unwrap_or(Value::Unknown)).plus(Value::exactly(address.offset))
    }

    /// The symbol whose address an instruction loads.
    pub fn symbol_at(&self, index: usize) -> Option<SmolStr> {
        let operands = self.listing.instructions[index].syntax.operands.iter().enumerate();
        let mut named = operands.filter_map(|(position, operand)| match operand.kind {
            OperandKind::Relocation { symbol, .. } => Some(symbol.text.into()),
            _ => Some(self.relocation(index, position)?.symbol.clone()),
        });
        named.next()
    }

    /// What the loader patches into an operand, or into the constant that it reads.
    pub fn relocation(&self, index: usize, position: usize) -> Option<&'a Relocation> {
        let listed = &self.listing.instructions[index];
        match listed.syntax.operands[position].kind {
            OperandKind::Constant { bank, .. } => {
                let address = sass_address(self.listing, index, position)
                    .filter(|address| !address.is_indexed())?;
                self.layout.bank(bank)?.relocation_at(address.offset as u64)
            }
            OperandKind::Hex(0) => {
                self.layout.elf.code(self.layout.function)?.relocation_at(listed.address)
            }
            _ => None,
        }
    }

    pub fn parameter_at(&self, offset: u64) -> Option<&'a Parameter> {
        let parameters = self.layout.parameters.as_ref()?;
        parameters[..parameters.partition_point(|parameter| parameter.offset <= offset)]
            .last()
            .filter(|last| offset - last.offset < last.size)
    }

    fn register(&self, register: Register, reads: Reads<Value>) -> Option<Value> {
        match register.index {
            None => Some(Value::exactly(0)),
            Some(tesla::ZERO_REGISTER) if self.listing.is_tesla() => Some(Value::exactly(0)),
            _ => register_id(register).map_or(Some(Value::Unknown), |id| reads.get(id)),
        }
    }

    /// The word of operand `position` that lies `word` words above its first.
    fn source(
        &self,
        index: usize,
        position: usize,
        word: u16,
        reads: Reads<Value>,
    ) -> Option<Value> {
        let Some(operand) = self.listing.instructions[index].syntax.operands.get(position) else {
            return Some(Value::Unknown);
        };
        let value = match operand.kind {
            _ if operand.is_absolute
                || operand.suffixes.iter().any(|&suffix| !matches!(suffix, "CC" | "64")) =>
            {
                Value::ANY_NUMBER
            }
            OperandKind::Register(register) => {
                let member =
                    Register { index: register.index.map(|first| first + word), ..register };
                self.register(member, reads).or((word > 0).then_some(Value::ANY_NUMBER))?
            }
            OperandKind::Relocation { is_high: false, .. } => {
                Value::Address(Pointer::new(Space::Global, Base::Variable(index as u32), index))
            }
            _ if word == 0
                && let Some(relocation) = self.relocation(index, position) =>
            {
                match relocation.part {
                    AddressPart::High => Value::ANY_NUMBER,
                    _ => Value::Address(Pointer::new(
                        Space::Global,
                        Base::Variable(index as u32),
                        index,
                    ))
                    .plus(Value::exactly(relocation.addend as i64)),
                }
            }
            OperandKind::Hex(value) if word == 0 => Value::exactly(value),
            OperandKind::Constant { .. } | OperandKind::Memory { .. } => {
                self.in_memory(index, position, word)
            }
            OperandKind::Symbol(_) | OperandKind::Other | OperandKind::Word(_) => Value::Unknown,
            _ => Value::ANY_NUMBER,
        };
        Some(match (operand.is_negated, operand.is_inverted) {
            (false, false) => value,
            (true, false) => value.negated(),
            _ => value.negated().plus(Value::exactly(-1)).map(|amount| amount.blurred(0)),
        })
    }

    fn in_memory(&self, index: usize, position: usize, word: u16) -> Value {
        let Some(address) =
            sass_address(self.listing, index, position).filter(|address| !address.is_indexed())
        else {
            return Value::ANY_NUMBER;
        };
        let offset = (address.offset as u64).wrapping_add(4 * u64::from(word));
        let (parameter_area, first) = self.layout.parameter_start();
        if address.area == Some(parameter_area)
            && self.layout.is_kernel
            && let Some(offset) = offset.checked_sub(first)
        {
            return self.parameter_value(index, offset);
        }
        let Some(Area::Bank(bank)) = address.area.filter(|_| !self.listing.is_tesla()) else {
            return Value::ANY_NUMBER;
        };
        match sass::driver_word(self.listing.target, bank, offset as u32) {
            Some(DriverWord::StackTop) => {
                Value::Address(Pointer::new(Space::Local, Base::Stack, index))
            }
            Some(DriverWord::LocalWindow(Word::Low) | DriverWord::SharedWindow(Word::Low)) => {
                Value::Number(Amount::exactly(0).blurred(24))
            }
            _ => Value::ANY_NUMBER,
        }
    }

    fn parameter_value(&self, index: usize, offset: u64) -> Value {
        let mut all = self.layout.parameters.iter().flatten();
        let has_narrow_pointers = self.listing.target.generation() < Generation::Maxwell
            && all.all(|parameter| parameter.size != 8);
        let width = if has_narrow_pointers { 4 } else { 8 };
        let parameter = self.parameter_at(offset);
        let space = match parameter.and_then(|parameter| parameter.source_type.as_deref()) {
            _ if !offset.is_multiple_of(width)
                || parameter.is_some_and(|parameter| parameter.size < width) =>
            {
                return Value::ANY_NUMBER;
            }
            Some(name)
                if name.ends_with('*')
                    && parameter.is_some_and(|parameter| parameter.offset == offset) =>
            {
                Space::Global
            }
            Some(name)
                if name.ends_with('*') || name.ends_with("long") || name.ends_with("int") =>
            {
                return Value::ANY_NUMBER;
            }
            _ => Space::Generic,
        };
        Value::Address(Pointer::new(space, Base::Parameter(0, offset as u32), index))
    }

    /// What an instruction writes to word `word` of its result, which is operand `result`.
    fn result(&self, index: usize, result: usize, word: u16, reads: Reads<Value>) -> Option<Value> {
        let syntax = &self.listing.instructions[index].syntax;
        let mut positions = (result + 1..syntax.operands.len())
            .filter(|&position| !is_predicate(&syntax.operands[position]));
        let positions: [usize; 4] = std::array::from_fn(|_| positions.next().unwrap_or(usize::MAX));
        let source = |nth: usize| self.source(index, positions[nth], word, reads);
        let has_only = |allowed: &[&str]| {
            syntax
                .modifiers()
                .all(|modifier| allowed.contains(&modifier) || self.is_harmless(modifier))
        };
        let value = match (self.operation(syntax), word) {
            ("MOV" | "LDC" | "LDCU" | "R2UR", _) if has_only(&["64", "128"]) => source(0)?,
            ("LDL", _) if let Some((slots, _)) = self.slots(index) => {
                // An indexed store may have changed it.
                reads
                    .get(slots.start + u32::from(word))
                    .filter(|_| has_only(&["64", "128", "LU"]))
                    .unwrap_or(Value::Unknown)
                    .map(|amount| amount.blurred(0))
            }
            (_, 0 | 2) if sass::memory_access(syntax).is_some_and(|access| access.size >= 8) => {
                Value::Unknown
            }
            (_, 1..) => Value::ANY_NUMBER,
            ("IADD" | "VIADD", _) if has_only(&["64"]) => source(0)?.plus(source(1)?),
            ("IADD3", _) if has_only(&["64"]) => source(0)?.plus(source(1)?).plus(source(2)?),
            ("IMAD", _) if has_only(&["MOV", "IADD", "SHL", "WIDE"]) => {
                source(0)?.times(source(1)?).plus(source(2)?)
            }
            ("IMAD" | "XMAD", _)
                if !["X", "HI", "MRG"].iter().any(|modifier| syntax.has_modifier(modifier)) =>
            {
                Value::ANY_NUMBER.plus(source(2)?)
            }
            ("IMUL", _) if has_only(&["WIDE"]) => source(0)?.times(source(1)?),
            ("LEA" | "ISCADD", _) if has_only(&[]) => {
                let count = if positions[2] == usize::MAX { Value::exactly(0) } else { source(2)? };
                source(0)?.shifted_left(count).plus(source(1)?)
            }
            ("SHL" | "R2A", _) if has_only(&[]) => {
                source(0)?.shifted_left(if positions[1] == usize::MAX {
                    Value::exactly(0)
                } else {
                    source(1)?
                })
            }
            ("SHF", _) if has_only(&["L"]) && syntax.has_modifier("L") => {
                source(0)?.shifted_left(source(1)?)
            }
            ("SEL", _) if has_only(&["64"]) => source(0)?.join(source(1)?),
            ("SHFL", _) => source(0)?.map(|amount| amount.blurred(0)),
            ("LOP" | "LOP3", _) => match (
                syntax.modifiers().next(),
                syntax.operands.get(positions[3]).and_then(Operand::integer),
            ) {
                (Some("AND"), None) | (_, Some(0xc0)) => source(0)?.and(source(1)?, 32),
                (Some("OR" | "XOR"), None) | (_, Some(0xfc | 0x3c)) => {
                    source(0)?.merged(source(1)?)
                }
                _ => Value::ANY_NUMBER,
            },
            // This puts a block's rank in the top byte of a shared address.
            ("PRMT", _) if has_only(&[]) && source(1)?.amount().exact() == Some(0x654) => {
                source(2)?.map(|amount| amount.blurred(24))
            }
            _ => Value::ANY_NUMBER,
        };
        Some(value.map(|amount| amount.wrapped(32)))
    }

    /// The opcode, under one name for its uniform, immediate and Tesla forms.
    fn operation(&self, syntax: &Instruction<'a>) -> &'a str {
        let name = sass::opcode(syntax.opcode())
            .filter(|_| !self.listing.is_tesla())
            .map_or(syntax.opcode(), |row| row.name);
        match name.trim_end_matches("32I").trim_end_matches("32") {
            "MVI" | "MVC" | "A2R" | "G2R" | "ULDC" => "MOV",
            "ADA" => "IADD",
            name => name,
        }
    }

    /// Whether a modifier leaves the low word of an integer result as it is.
    fn is_harmless(&self, modifier: &str) -> bool {
        matches!(modifier, "U32" | "S32")
            || (self.listing.is_tesla()
                && (modifier == "S" || tesla::flags_register(modifier).is_some()))
    }
}

impl Domain for SassPointers<'_> {
    type Fact = Value;
    const UNKNOWN: Value = Value::Mixed;

    /// A kernel starts with nothing but Tesla's thread index; a callee's arguments may be anything.
    fn on_entry(&self, _: RegisterId) -> Option<Value> {
        Some(Value::Unknown)
    }

    fn join(&self, left: Value, right: Value) -> Value {
        left.join(right)
    }

    fn written(&self, index: usize, register: RegisterId, reads: Reads<Value>) -> Option<Value> {
        let syntax = &self.listing.instructions[index].syntax;
        if let Some((slots, true)) = self.slots(index) {
            let is_whole = sass::memory_access(syntax).is_some_and(|access| access.size >= 4);
            return if is_whole {
                self.source(index, 1, register.wrapping_sub(slots.start) as u16, reads)
            } else {
                Some(Value::Unknown)
            };
        }
        let result = syntax.operands.iter().position(|operand| !is_predicate(operand));
        let is_whole = |operand: &&Operand| !operand.has_suffix("L") && !operand.has_suffix("H");
        let first = result.and_then(|result| {
            register_id(syntax.operands.get(result).filter(is_whole)?.register()?)
        });
        match (result, first.and_then(|first| register.checked_sub(first))) {
            (Some(result), Some(word @ 0..8)) if self.listing.flow(index) == sass::Flow::Next => {
                self.result(index, result, word as u16, reads)
            }
            _ => Some(Value::Unknown),
        }
    }
}
