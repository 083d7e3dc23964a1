//! One instruction on its way to the IR: its modifiers, its guard and its operands.

use ptxls_syntax::TextRange;
use ptxls_syntax::sass::{self, Address, BaseForm, OperandKind, Prefix, RegisterClass};
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::faults::{Fault, Faults, Style};
use crate::ir::function::{Condition, Fidelity, Guard};
use crate::ir::lift::generic::roles;
use crate::ir::lift::lifter::Lifter;
use crate::ir::lift::mentions::Mentions;
use crate::ir::lift::modifiers::TESTS;
use crate::ir::mode::{Adjustment, F32, Mode, Rounding};
use crate::ir::operand::Operand;
use crate::ir::operator::{Operator, Test};
use crate::ir::register::{File, Register};
use crate::ir::symbol::SymbolKind;
use crate::ir::value::{Side, Value, ZERO};
use crate::isa::ptx::{self, Role, TypeClass};
use crate::isa::sass::tesla::{self, Type};
use crate::isa::{Space, Word};

/// The error says what was not understood.
pub(super) type Result<T> = std::result::Result<T, SmolStr>;

pub(super) type Operands = SmallVec<[Operand; 5]>;

#[derive(Clone, Copy)]
pub(super) struct LoopExits {
    pub innermost: Option<u64>,
    /// The address that the last `PBK` above names, although its loop may have ended.
    pub last: Option<u64>,
}

/// An operation that is added once the whole instruction is understood.
struct Draft {
    operator: Operator,
    operands: Operands,
    guard: Option<Guard>,
    is_half_size: bool,
}

pub(super) struct Rule<'a, 'l> {
    pub lifter: &'l mut Lifter<'a>,
    pub sass: &'a sass::Instruction,
    pub types: SmallVec<[Type; 2]>,
    pub exits: LoopExits,
    pub faults: Faults,
    pub guard: Option<Guard>,
    pub fidelity: Fidelity,
    pub mentions: Mentions,
    drafts: SmallVec<[Draft; 1]>,
    /// Whether the next operation is of half size.
    is_half_size: bool,
    /// The modifiers that no rule has taken yet. One left over makes the instruction untranslated.
    modifiers: SmallVec<[(&'a str, TextRange); 4]>,
    temporaries: u32,
}

pub(super) fn hex(value: i64) -> Value {
    Value::Bits(u64::from(value as u32))
}

pub(super) fn mode_of(Type { class, bits }: Type) -> Result<Mode> {
    let of_ptx = match class {
        'f' => TypeClass::Float,
        's' => TypeClass::Signed,
        _ => TypeClass::Unsigned,
    };
    // The table's first float of 32 bits is a pair of halves.
    let ty = if (class, bits) == ('f', 32) { Some(F32.ty) } else { ptx::Type::with(of_ptx, bits) };
    ty.map(Mode::of).ok_or_else(|| {
        format_smolstr!("the type `.{}{bits}` is unknown here", class.to_ascii_uppercase())
    })
}

pub(super) fn comparison(word: &str) -> Result<Test> {
    TESTS
        .iter()
        .find(|row| row.0 == word)
        .map(|row| row.1)
        .ok_or_else(|| format_smolstr!("the condition `{word}` is unknown"))
}

impl<'a, 'l> Rule<'a, 'l> {
    /// Starts on the first instruction that the lifter lacks.
    pub fn new(lifter: &'l mut Lifter<'a>, style: Style, exits: LoopExits) -> Rule<'a, 'l> {
        let sass = &lifter.listing.instructions[lifter.function.instruction_count()].syntax;
        let (mut types, mut modifiers) = (SmallVec::new(), SmallVec::new());
        for (modifier, range) in sass.placed_modifiers() {
            match Type::parse(modifier) {
                Some(ty) => types.push(ty),
                // These only steer the hardware.
                None if matches!(modifier, "S" | "SFU" | "NOINC" | "NODEP") => {}
                None => modifiers.push((modifier, range)),
            }
        }
        Rule {
            lifter,
            sass,
            types,
            exits,
            faults: Faults::new(style),
            guard: None,
            fidelity: Fidelity::Exact,
            mentions: Mentions::new(sass),
            drafts: SmallVec::new(),
            is_half_size: false,
            modifiers,
            temporaries: 0,
        }
    }

    /// Adds the instruction to the function, and returns the faults that it reproduces.
    pub fn finish(self, outcome: Result<()>) -> Vec<Fault> {
        match (outcome, self.modifiers.first()) {
            (Err(reason), _) => self.lifter.give_up(reason, None),
            (_, Some((modifier, _))) => self.lifter.give_up(
                format_smolstr!("the modifier `.{modifier}` is unknown here"),
                Some(self.mentions),
            ),
            (Ok(()), None) => {
                for Draft { operator, operands, guard, is_half_size } in self.drafts {
                    let roles = roles(&operator, operands.len());
                    self.lifter.function.push(operator, guard, operands, roles).is_half_size =
                        is_half_size;
                }
                self.lifter.end_instruction(&self.mentions, self.fidelity);
                return self.faults.met;
            }
        }
        Vec::new()
    }

    pub fn read_guard(&mut self) -> Result<()> {
        if self.sass.is_broken || self.sass.guard.is_some() {
            return Err("this is not a whole Tesla instruction".into());
        }
        let Some((index, condition)) = tesla::guard(self.sass) else { return Ok(()) };
        let condition = match condition {
            "CARRY" => Condition::Carry,
            "SIGN" => Condition::Sign,
            "NOT_SIGN" => Condition::NoSign,
            _ => Condition::Passes(comparison(condition)?),
        };
        let register = flags(index);
        if let Some(named) = &self.sass.condition {
            self.mentions.add(Some(register), 1, Role::Read, named.range());
        }
        self.guard = Some(Guard { register, condition });
        Ok(())
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_map(|found| (found == modifier).then_some(())).is_some()
    }

    pub fn take_map<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        Some(self.take_placed(read)?.0)
    }

    pub fn choose<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.take_map(|modifier| Some(table.iter().find(|row| row.0 == modifier)?.1))
    }

    fn take_placed<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<(T, TextRange)> {
        let (index, value) = self
            .modifiers
            .iter()
            .enumerate()
            .find_map(|(index, (modifier, _))| Some((index, read(modifier)?)))?;
        Some((value, self.modifiers.remove(index).1))
    }

    /// Takes a modifier that names a register of flags, such as `.C0` or `.CARRY1`.
    fn take_flags(&mut self, read: fn(&str) -> Option<u16>, role: Role) -> Option<Register> {
        let (index, range) = self.take_placed(read)?;
        self.mentions.add(Some(flags(index)), 1, role, range);
        Some(flags(index))
    }

    pub fn take_carry(&mut self) -> Option<Register> {
        self.take_flags(tesla::carry_register, Role::Read)
    }

    /// Marks the next operation if the instruction has 4 bytes.
    pub fn note_size(&mut self, converter_knows: bool) {
        let is_half = self.sass.opcode().ends_with("32");
        self.is_half_size =
            self.faults.choose(Fault::HalfSize, is_half, is_half && converter_knows);
    }

    pub fn saturation(&mut self) -> Option<Adjustment> {
        (self.take("SAT") && !self.faults.is_reproduced(Fault::Saturation))
            .then_some(Adjustment::Saturate)
    }

    pub fn rounding(&mut self) -> Option<Rounding> {
        self.choose(&[
            ("TRUNC", Rounding::TowardZero),
            ("FLOOR", Rounding::Down),
            ("CEIL", Rounding::Up),
        ])
    }

    /// The one type, which may be named twice.
    pub fn only_type(&self, default: Type) -> Result<Type> {
        match self.types[..] {
            [] => Ok(default),
            [first, ref rest @ ..] if rest.iter().all(|other| *other == first) => Ok(first),
            _ => Err("its types differ".into()),
        }
    }

    /// Whether a value of this type is written as the pair that it is.
    pub fn is_pair(&mut self, of: Type) -> bool {
        of.bits == 64 && !self.faults.is_reproduced(Fault::DoubleInOneRegister)
    }

    pub fn expect_operands(&self, count: usize) -> Result<()> {
        match self.sass.operands.len() == count {
            true => Ok(()),
            false => Err(format_smolstr!("this form has {count} operands")),
        }
    }

    pub fn emit(
        &mut self,
        operator: impl Into<Operator>,
        operands: impl IntoIterator<Item = Operand>,
    ) {
        self.emit_under(self.guard, operator, operands);
    }

    /// Writes an operation with another guard than the instruction's.
    pub fn emit_under(
        &mut self,
        guard: Option<Guard>,
        operator: impl Into<Operator>,
        operands: impl IntoIterator<Item = Operand>,
    ) {
        let (operator, operands) = (operator.into(), operands.into_iter().collect());
        let is_half_size = std::mem::take(&mut self.is_half_size);
        self.drafts.push(Draft { operator, operands, guard, is_half_size });
    }

    /// Writes one operation on the result and its sources, each of `words` registers.
    pub fn simple(
        &mut self,
        operator: impl Into<Operator>,
        sources: usize,
        words: u32,
    ) -> Result<()> {
        let operands = self.operands(sources, words)?;
        self.emit(operator, operands);
        Ok(())
    }

    /// The result and its sources.
    pub fn operands(&mut self, sources: usize, words: u32) -> Result<Operands> {
        self.expect_operands(sources + 1)?;
        let mut operands = Operands::new();
        operands.push(self.result(words)?);
        for index in 1..=sources {
            operands.push(self.source(index, words)?);
        }
        Ok(operands)
    }

    pub fn temporary(&mut self, words: u32) -> Operand {
        self.temporaries += words;
        consecutive(Register::new(File::Temporary, self.temporaries - words), words)
    }

    /// The result, with the register of flags that a modifier such as `.C0` names.
    pub fn result(&mut self, words: u32) -> Result<Operand> {
        Ok(match self.plain(0, words)? {
            Operand::Value(value)
                if let Some(flags) = self.take_flags(tesla::flags_register, Role::Write) =>
            {
                Operand::both(value, Value::Register(flags))
            }
            result => result,
        })
    }

    /// An operand that may be negated.
    pub fn source(&mut self, index: usize, words: u32) -> Result<Operand> {
        let operand = &self.sass.operands[index];
        if operand.is_absolute || operand.is_inverted {
            return Err("`|…|` and `~` are unknown on this operand".into());
        }
        negated_if(operand.is_negated, self.bare(index, words)?)
    }

    /// An operand that may have no sign of any kind.
    pub fn plain(&mut self, index: usize, words: u32) -> Result<Operand> {
        if self.sass.operands[index].is_negated {
            return Err("a minus is unknown on this operand".into());
        }
        self.source(index, words)
    }

    /// An operand without its signs, which the caller must account for. A register in first place is written.
    pub fn bare(&mut self, index: usize, words: u32) -> Result<Operand> {
        let operand = &self.sass.operands[index];
        let role = if index == 0 { Role::Write } else { Role::Read };
        let is_typed_at_most =
            operand.suffix().is_empty() || Type::parse(operand.suffix()).is_some();
        let value = match (&operand.kind, operand.suffix()) {
            (&OperandKind::Register(named), "") => {
                let first = self.register(named, words, role)?;
                let is_data = matches!(first.file, File::General | File::AlwaysZero);
                return Ok(consecutive(first, if is_data { words } else { 1 }));
            }
            (&OperandKind::Register(named), half @ ("L" | "H")) if words == 1 => {
                let whole =
                    self.register(named, 1, if index == 0 { Role::ReadWrite } else { role })?;
                Value::Half(whole, if half == "L" { Word::Low } else { Word::High })
            }
            (&OperandKind::Hex(value), "") => hex(value),
            (
                OperandKind::Memory {
                    prefix: Prefix::Output,
                    address: Address { base: None, offset: 0x7f, .. },
                    ..
                },
                "",
            ) => Value::single(File::Discard),
            (OperandKind::Memory { prefix: Prefix::Shared, address, .. }, _)
                if is_typed_at_most =>
            {
                self.shared(index, address)?
            }
            (OperandKind::Constant { bank, address }, _) if is_typed_at_most => {
                self.constant(index, *bank, address)?
            }
            (OperandKind::Memory { .. }, "") => {
                let (space, address) = self.space_and_address(index)?;
                self.in_memory(space, address, 1)?
            }
            _ => return Err("an operand is of an unknown kind".into()),
        };
        Ok(value.into())
    }

    /// The space of a load, a store or an atomic, and its address there.
    pub fn address(&mut self, index: usize) -> Result<(Space, Operand)> {
        let (space, address) = self.space_and_address(index)?;
        let (base, offset) =
            (self.base(address)?.map_or(ZERO, Value::Register), address.offset as i32);
        Ok((
            space,
            if address.is_post_increment {
                Operand::Incrementing(base, offset)
            } else {
                Operand::Address(base, offset.into())
            },
        ))
    }

    fn space_and_address(&mut self, index: usize) -> Result<(Space, &'a Address)> {
        let OperandKind::Memory { prefix, address, descriptor: None } =
            &self.sass.operands[index].kind
        else {
            return Err("the address is of an unknown kind".into());
        };
        let space = match prefix {
            Prefix::Local => Space::Local,
            Prefix::Global => Space::Global,
            Prefix::DriverGlobal => {
                self.fidelity = Fidelity::Approximate(
                    "this is the driver's own window on global memory, `global15`",
                );
                Space::Global
            }
            _ => return Err("this memory space is unknown here".into()),
        };
        Ok((space, address))
    }

    fn register(&mut self, named: sass::Register, words: u32, role: Role) -> Result<Register> {
        let is_teslas = matches!(
            named.class,
            RegisterClass::General | RegisterClass::Flags | RegisterClass::Address
        );
        let register = Register::of(named)
            .filter(|_| is_teslas)
            .ok_or_else(|| format_smolstr!("Tesla has no register `{named}`"))?;
        self.mentions.claim(named, if register.file == File::General { words } else { 1 }, role);
        Ok(if register.file == File::General { general(register.index()) } else { register })
    }

    fn base(&mut self, address: &Address) -> Result<Option<Register>> {
        if address.uniform.is_some()
            || address.symbol.is_some()
            || address.base_form != BaseForm::Plain
        {
            return Err("the address is of an unknown kind".into());
        }
        let role = if address.is_post_increment { Role::ReadWrite } else { Role::Read };
        address.base.map(|base| self.register(base, 1, role)).transpose()
    }

    /// `unit` is the number of bytes in one step of the offset.
    fn in_memory(&mut self, space: Space, address: &Address, unit: u32) -> Result<Value> {
        let (index, offset) =
            (self.base(address)?, address.offset.wrapping_mul(unit.into()) as i32);
        Ok(Value::Memory { space, index, offset, increments: address.is_post_increment })
    }

    /// The converter scales every offset on a line by the line's last type.
    fn unit(&mut self, index: usize) -> u32 {
        let suffixes = self.sass.operands.iter().filter_map(tesla::suffix_type);
        let last_type = self.types.iter().copied().chain(suffixes).next_back();
        let is_byte_store = self.sass.opcode() == "R2G" && self.sass.has_modifier("U8");
        let converter_unit =
            last_type.filter(|_| !is_byte_store).map_or(4, |last| last.bytes().min(4));
        match self.sass.operands[index].address() {
            Some(Address { offset: 0, .. }) => 1,
            _ => self.faults.choose(
                Fault::OffsetUnit,
                tesla::offset_unit(self.sass, index),
                converter_unit,
            ),
        }
    }

    fn shared(&mut self, index: usize, address: &Address) -> Result<Value> {
        let is_launch_value = address.base.is_none() && self.sass.operands[index].has_suffix("U16");
        if let Some(special) =
            tesla::launch_value(address.offset.wrapping_mul(2)).filter(|_| is_launch_value)
        {
            return Ok(Value::special(special));
        }
        let unit = self.unit(index);
        self.in_memory(Space::Shared, address, unit)
    }

    fn constant(&mut self, index: usize, bank: u8, address: &Address) -> Result<Value> {
        self.mentions.claim_constant(tesla::operand_size(self.sass, index));
        if bank == tesla::ADDRESS_BANK
            && address.base.is_none()
            && let Some(addresses) = self.lifter.layout.bank(bank)
            && let Some(global) = addresses.relocation_at(address.offset.wrapping_mul(4) as u64)
        {
            let kind = SymbolKind::Variable { space: Some(Space::Global), element_bytes: None };
            return Ok(self.lifter.symbol(&global.symbol, kind, 0));
        }
        let unit = self.unit(index);
        self.in_memory(Space::Bank(bank), address, unit)
    }
}

pub(super) fn flags(index: u16) -> Register {
    Register::new(File::Flags, index.into())
}

pub(super) fn general(index: u32) -> Register {
    if index == u32::from(tesla::ZERO_REGISTER) {
        Register::new(File::AlwaysZero, 0)
    } else {
        Register::new(File::General, index)
    }
}

pub(super) fn negated_if(is_negated: bool, operand: Operand) -> Result<Operand> {
    match operand {
        _ if !is_negated => Ok(operand),
        Operand::Value(value) => Ok(Operand::negated(value)),
        _ => Err("a minus is unknown on this operand".into()),
    }
}

fn consecutive(first: Register, count: u32) -> Operand {
    let member = |offset| if first.file == File::AlwaysZero { first } else { first.plus(offset) };
    match count {
        1 => Value::Register(first).into(),
        2 => Value::Pair(Side::Register(first), Side::Register(member(1))).into(),
        _ => Operand::vector((0..count).map(member).map(Value::Register)),
    }
}
