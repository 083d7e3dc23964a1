//! One instruction on its way to PTXPlus: its modifiers, its guard and its operands.

use ptxls_syntax::sass::{self, Address, OperandKind, RegisterClass};
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::faults::{Fault, Faults};
use super::{LoopExits, declarations};
use crate::isa::sass::tesla::{self, Type};
use crate::model::sass::Listing;
use crate::print::{Context, Fidelity, Guard, Instruction, Operand, Statement, Translated};

/// The error says what was not understood.
pub(super) type Result<T> = std::result::Result<T, SmolStr>;

/// What a function's instructions name, and so what must be declared. Registers are counts.
#[derive(Default)]
pub(super) struct Usage {
    pub general: u16,
    pub address: u16,
    pub flags: u16,
    pub temporaries: u16,
    pub has_zero: bool,
    pub has_discard: bool,
    pub labels: Vec<u64>,
    pub requirements: Vec<SmolStr>,
}

pub(super) struct Rule<'a> {
    pub context: &'a Context<'a>,
    pub function: &'a str,
    pub sass: &'a sass::Instruction<'a>,
    pub types: SmallVec<[Type; 2]>,
    pub exits: LoopExits,
    pub faults: Faults,
    pub usage: &'a mut Usage,
    pub guard: Option<Guard>,
    pub fidelity: Fidelity,
    pub statements: Vec<Statement>,
    /// The modifiers that no rule has taken yet. One left over makes the instruction untranslated.
    modifiers: SmallVec<[&'a str; 4]>,
    temporaries: u16,
}

pub(super) fn hex(value: i64, digits: usize) -> Operand {
    Operand::Hex { value: u64::from(value as u32), digits }
}

pub(super) fn type_name(Type { class, bits }: Type) -> SmolStr {
    format_smolstr!(".{class}{bits}")
}

impl<'a> Rule<'a> {
    pub(super) fn new(
        context: &'a Context,
        listing: &'a Listing,
        index: usize,
        exits: LoopExits,
        usage: &'a mut Usage,
    ) -> Rule<'a> {
        let sass = &listing.instructions[index].syntax;
        // These only steer the hardware.
        let has_meaning = |modifier: &&str| !matches!(*modifier, "S" | "SFU" | "NOINC" | "NODEP");
        Rule {
            context,
            function: declarations::function_name(listing),
            sass,
            types: tesla::types(sass),
            exits,
            faults: Faults::new(context.style),
            usage,
            guard: None,
            fidelity: Fidelity::Exact,
            statements: Vec::new(),
            modifiers: sass
                .modifiers()
                .filter(has_meaning)
                .filter(|modifier| Type::parse(modifier).is_none())
                .collect(),
            temporaries: 0,
        }
    }

    pub(super) fn translate(mut self) -> (Translated, Vec<Fault>) {
        let applied = self.read_guard().and_then(|()| self.apply()).and_then(|()| {
            match self.modifiers.first() {
                Some(modifier) => {
                    Err(format_smolstr!("the modifier `.{modifier}` is unknown here"))
                }
                None => Ok(()),
            }
        });
        let translated = match applied {
            Ok(()) => Translated {
                before: Vec::new(),
                statements: self.statements,
                fidelity: self.fidelity,
            },
            Err(reason) => {
                Translated { fidelity: Fidelity::Untranslated(reason), ..Translated::default() }
            }
        };
        (translated, self.faults.met)
    }

    fn read_guard(&mut self) -> Result<()> {
        if self.sass.is_broken || self.sass.guard.is_some() {
            return Err("this is not a whole Tesla instruction".into());
        }
        let Some((register, condition)) = tesla::guard(self.sass) else { return Ok(()) };
        let condition = match condition {
            "CARRY" => "cf".to_owned(),
            "SIGN" => "sf".to_owned(),
            "NOT_SIGN" => "nsf".to_owned(),
            _ => comparison(condition)?,
        };
        self.guard = Some(Guard {
            is_negated: false,
            predicate: format_smolstr!("{}.{condition}", self.flags(register)),
        });
        Ok(())
    }

    pub(super) fn take(&mut self, modifier: &str) -> bool {
        self.take_map(|found| (found == modifier).then_some(())).is_some()
    }

    pub(super) fn take_map<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) = self
            .modifiers
            .iter()
            .enumerate()
            .find_map(|(index, modifier)| Some((index, read(modifier)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub(super) fn expect_operands(&self, count: usize) -> Result<()> {
        match self.sass.operands.len() == count {
            true => Ok(()),
            false => Err(format_smolstr!("this form has {count} operands")),
        }
    }

    pub(super) fn emit(&mut self, mnemonic: impl Into<SmolStr>, operands: Vec<Operand>) {
        self.statements.push(Statement::Instruction(Instruction {
            guard: self.guard.clone(),
            mnemonic: mnemonic.into(),
            operands,
        }));
    }

    pub(super) fn require(&mut self, requirement: SmolStr) {
        if !self.usage.requirements.contains(&requirement) {
            self.usage.requirements.push(requirement);
        }
    }

    pub(super) fn flags(&mut self, register: u16) -> SmolStr {
        self.usage.flags = self.usage.flags.max(register + 1);
        format_smolstr!("$p{register}")
    }

    pub(super) fn temporary(&mut self, words: u16) -> Operand {
        let first = self.temporaries;
        self.temporaries += words;
        self.usage.temporaries = self.usage.temporaries.max(self.temporaries);
        consecutive("$t", first, words)
    }

    pub(super) fn general(&mut self, first: u16, words: u16) -> Operand {
        if first == tesla::ZERO_REGISTER {
            self.usage.has_zero = true;
            let zero = Operand::name("$r124");
            return if words == 1 { zero } else { Operand::Vector(vec![zero; words.into()]) };
        }
        self.usage.general = self.usage.general.max(first + words);
        consecutive("$r", first, words)
    }

    /// The result, after the flags register that a modifier such as `.C0` names.
    pub(super) fn result(&mut self, words: u16, separator: &'static str) -> Result<Operand> {
        let result = self.plain(0, words)?;
        Ok(match self.take_map(tesla::flags_register) {
            Some(register) => Operand::Name(self.flags(register)).join(separator, result),
            None => result,
        })
    }

    /// An operand that may be negated.
    pub(super) fn source(&mut self, index: usize, words: u16) -> Result<Operand> {
        let operand = &self.sass.operands[index];
        if operand.is_absolute || operand.is_inverted {
            return Err("`|…|` and `~` are unknown on this operand".into());
        }
        let value = self.bare(index, words)?;
        Ok(if operand.is_negated { value.negated() } else { value })
    }

    /// An operand that may have no sign of any kind.
    pub(super) fn plain(&mut self, index: usize, words: u16) -> Result<Operand> {
        if self.sass.operands[index].is_negated {
            return Err("a minus is unknown on this operand".into());
        }
        self.source(index, words)
    }

    /// An operand without its signs, which the caller must account for.
    pub(super) fn bare(&mut self, index: usize, words: u16) -> Result<Operand> {
        let operand = &self.sass.operands[index];
        let is_typed_at_most =
            operand.suffixes.len() == usize::from(tesla::suffix_type(operand).is_some());
        match (&operand.kind, &operand.suffixes[..]) {
            (&OperandKind::Register(register), []) => self.register(register, words),
            (&OperandKind::Register(register), [half @ ("L" | "H")]) if words == 1 => {
                let whole = self.register(register, 1)?;
                Ok(Operand::Name(format_smolstr!(
                    "{whole}.{}",
                    if *half == "L" { "lo" } else { "hi" }
                )))
            }
            (&OperandKind::Hex(value), []) => Ok(hex(value, 8)),
            (
                OperandKind::Memory {
                    space: "o",
                    address: Address { base: None, offset: 0x7f, .. },
                    ..
                },
                [],
            ) => {
                self.usage.has_discard = true;
                Ok(Operand::name("$o127"))
            }
            (OperandKind::Memory { space: "g", address, .. }, _) if is_typed_at_most => {
                self.shared(index, address)
            }
            (OperandKind::Constant { bank, address }, _) if is_typed_at_most => {
                self.constant(index, *bank, address)
            }
            (OperandKind::Memory { .. }, []) => {
                let (space, address) = self.address_in_space(index)?;
                Ok(Operand::memory(&space[..1], address))
            }
            _ => Err("an operand is of an unknown kind".into()),
        }
    }

    /// `local` or `global`, and what stands between the brackets.
    pub(super) fn address_in_space(&mut self, index: usize) -> Result<(&'static str, Operand)> {
        let OperandKind::Memory { space, address, descriptor: None } =
            &self.sass.operands[index].kind
        else {
            return Err("the address is of an unknown kind".into());
        };
        let space = match *space {
            "local" => "local",
            "global14" => "global",
            "global15" => {
                self.fidelity = Fidelity::Approximate(
                    "this is the driver's own window on global memory, `global15`".into(),
                );
                "global"
            }
            _ => return Err(format_smolstr!("the space `{space}` is unknown here")),
        };
        Ok((space, self.address(address, 1)?))
    }

    fn register(&mut self, register: sass::Register, words: u16) -> Result<Operand> {
        match (register.class, register.index) {
            (RegisterClass::General, Some(index)) => Ok(self.general(index, words)),
            (RegisterClass::Flags, Some(index)) => Ok(Operand::Name(self.flags(index))),
            (RegisterClass::Address, Some(index)) => {
                self.usage.address = self.usage.address.max(index + 1);
                Ok(Operand::Name(format_smolstr!("$ofs{index}")))
            }
            _ => Err(format_smolstr!("Tesla has no register `{register}`")),
        }
    }

    fn address(&mut self, address: &Address, unit: u32) -> Result<Operand> {
        if address.uniform.is_some()
            || address.symbol.is_some()
            || !address.base_suffixes.is_empty()
        {
            return Err("the address is of an unknown kind".into());
        }
        let offset = hex(address.offset.wrapping_mul(unit.into()), 4);
        let Some(base) = address.base else { return Ok(offset) };
        let register = self.register(base, 1)?;
        Ok(match base.class {
            RegisterClass::General if address.offset == 0 => register,
            _ => register.join(if address.is_post_increment { "+=" } else { "+" }, offset),
        })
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

    fn shared(&mut self, index: usize, address: &Address) -> Result<Operand> {
        let is_launch_value = address.base.is_none() && self.sass.operands[index].has_suffix("U16");
        if let Some(special) =
            tesla::launch_value(address.offset.wrapping_mul(2)).filter(|_| is_launch_value)
        {
            return Ok(Operand::name(special));
        }
        let unit = self.unit(index);
        Ok(Operand::memory("s", self.address(address, unit)?))
    }

    fn constant(&mut self, index: usize, bank: u32, address: &Address) -> Result<Operand> {
        let addresses = self
            .context
            .elf
            .bank(bank, self.function)
            .filter(|_| bank == tesla::ADDRESS_BANK && address.base.is_none());
        if let Some(global) = addresses
            .and_then(|section| section.relocation_at(address.offset.wrapping_mul(4) as u64))
        {
            self.require(format_smolstr!("{}{}", declarations::GLOBAL, global.symbol));
            return Ok(Operand::Name(global.symbol.clone()));
        }
        let name = format_smolstr!("constant{bank}{}", if bank == 1 { self.function } else { "" });
        self.require(name.clone());
        let unit = self.unit(index);
        Ok(Operand::Memory(name, Box::new(self.address(address, unit)?)))
    }
}

fn consecutive(prefix: &str, first: u16, count: u16) -> Operand {
    let register = |index| Operand::Name(format_smolstr!("{prefix}{index}"));
    if count == 1 {
        register(first)
    } else {
        Operand::Vector((first..first + count).map(register).collect())
    }
}

/// `GEU` as `geu`.
pub(super) fn comparison(word: &str) -> Result<String> {
    let is_known =
        matches!(word.strip_suffix('U').unwrap_or(word), "LT" | "EQ" | "LE" | "GT" | "NE" | "GE")
            || matches!(word, "NUM" | "NAN");
    if is_known {
        Ok(word.to_ascii_lowercase())
    } else {
        Err(format_smolstr!("the condition `{word}` is unknown"))
    }
}
