//! What an instruction says, apart from the numbers of its registers and the names of places in the code.

use std::hash::{DefaultHasher, Hash, Hasher};

use ptxls_syntax::sass::{Address, BaseForm, Operand, OperandKind, Register};

use crate::isa::sass::{Flow, Opcode};
use crate::model::sass::{Listed, Listing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    /// A digest of the opcode, the modifiers, the literals and the kinds of the operands.
    pub shape: u64,
    /// A digest of what the shape leaves out: registers' numbers, labels and addresses in the code.
    pub names: u64,
    /// The instruction that it names, as a branch does.
    pub target: Option<usize>,
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The assembler pads a function with `NOP`s, which get no spelling. `text` is the listing's.
pub fn spell(listing: &Listing, text: &str) -> Vec<Spelling> {
    let is_code = |listed: &Listed| listed.opcode != Some(Opcode::NOP) || listed.rejoins;
    let count = listing.instructions.iter().rposition(is_code).map_or(0, |last| last + 1);
    let mut next_return = None;
    let mut writer = Writer { listing, text, shape: Vec::new(), names: Vec::new(), target: None };
    let spell_one = |index: usize| {
        match listing.instructions[index].flow {
            Flow::Call => next_return = Some(index + 1),
            Flow::Next => {}
            _ => next_return = None,
        }
        writer.instruction(&listing.instructions[index], next_return)
    };
    let mut spellings: Vec<Spelling> = (0..count).rev().map(spell_one).collect();
    spellings.reverse();
    spellings
}

/// A symbol without its function's name, which a renamed function's symbols would differ by.
pub fn own_symbol(listing: &Listing, symbol: &str) -> u64 {
    let name = listing.name.as_deref().unwrap_or_default();
    let is_own = |part: &str| {
        part == name
            || name.strip_prefix("_Z").is_some_and(|it| part.strip_prefix("_Z") == Some(it))
    };
    // A name with internal linkage holds a hash of its file's path.
    let is_internal =
        ["_INTERNAL_", "_GLOBAL__N_", "__nv_static_"].iter().any(|it| symbol.contains(it));
    let is_hash = |word: &&str| {
        is_internal && word.len() == 8 && word.bytes().all(|it| it.is_ascii_hexdigit())
    };
    let parts = symbol.split('$').map(|part| if is_own(part) { "" } else { part });
    digest(parts.flat_map(|part| part.split('_')).filter(|word| !is_hash(word)).collect::<Vec<_>>())
}

struct Writer<'a> {
    listing: &'a Listing,
    text: &'a str,
    shape: Vec<u8>,
    names: Vec<u8>,
    target: Option<usize>,
}

impl Writer<'_> {
    /// `next_return` is the instruction after the call that this one leads up to.
    fn instruction(&mut self, listed: &Listed, next_return: Option<usize>) -> Spelling {
        let syntax = &listed.syntax;
        self.shape.clear();
        self.names.clear();
        self.word(&syntax.mnemonic.text);
        self.word(syntax.condition.as_ref().map_or("", |condition| &condition.text));
        match syntax.guard {
            Some(guard) if guard.register.is_none() => self.word(&self.text[guard.range]),
            Some(guard) => {
                self.shape.extend([b'@', guard.is_negated.into()]);
                self.register(guard.register);
            }
            None => {}
        }
        for (position, operand) in syntax.operands.iter().enumerate() {
            let is_last = position + 1 == syntax.operands.len();
            match self.place(listed, operand, next_return).filter(|_| is_last) {
                Some(target) => {
                    self.target = Some(target);
                    self.shape.push(b'`');
                    self.names.extend(self.text[operand.range].bytes());
                }
                None => self.operand(operand),
            }
        }
        Spelling {
            shape: digest(&self.shape),
            names: digest(&self.names),
            target: self.target.take(),
        }
    }

    /// The instruction that an operand stands for, if it is an address in this function.
    fn place(
        &self,
        listed: &Listed,
        operand: &Operand,
        next_return: Option<usize>,
    ) -> Option<usize> {
        use Opcode::*;
        let names_code = match listed.flow {
            Flow::Jump | Flow::Push(_) | Flow::Return => true,
            Flow::Call => listed.opcode != Some(JCAL) && !listed.syntax.has_modifier("ABS"),
            _ => {
                matches!(listed.opcode, Some(BSSY | LEPC | ULEPC | PEXIT))
                    || listed.syntax.has_modifier("COLLECTIVE")
                    || listed.syntax.opcode() == "SSY"
            }
        };
        let target = || self.listing.index_of_target(&operand.kind);
        match operand.kind {
            _ if names_code => target(),
            OperandKind::Symbol(_) => target(),
            // A caller moves the return address to a register as a plain number.
            OperandKind::Hex(_) if next_return.is_some() => {
                let is_move = matches!(listed.opcode, Some(MOV | MOV32I | RPCMOV))
                    || listed.syntax.has_modifier("MOV");
                target().filter(|&target| is_move && Some(target) == next_return)
            }
            _ => None,
        }
    }

    fn operand(&mut self, operand: &Operand) {
        let signs = [operand.is_negated, operand.is_inverted, operand.is_absolute];
        self.shape.extend(signs.map(u8::from));
        self.word(operand.suffix());
        match &operand.kind {
            OperandKind::Register(register) => self.register(Some(*register)),
            OperandKind::Hex(value) => self.number(b'x', *value as u64),
            OperandKind::Decimal(value) => self.number(b'd', value.to_bits()),
            OperandKind::Set(mask) => self.number(b's', *mask),
            OperandKind::Constant { bank, address } => {
                self.shape.extend([b'c', *bank]);
                self.address(operand, address);
            }
            OperandKind::Memory { prefix, descriptor, address } => {
                self.shape.extend([b'm', *prefix as u8]);
                if *prefix == ptxls_syntax::sass::Prefix::Other {
                    self.word(&self.text[operand.range]);
                }
                self.register(*descriptor);
                self.address(operand, address);
            }
            OperandKind::Symbol(name) => self.symbol(&name.text),
            OperandKind::Relocation { is_high, symbol, label } => {
                self.shape.extend([b'r', (*is_high).into()]);
                self.symbol(&symbol.text);
                let label = label.as_ref().map_or("", |label| &label.text);
                match self.listing.labels.get(label) {
                    Some(&(target, _)) => {
                        self.target = Some(target);
                        self.names.extend(label.bytes());
                    }
                    None => self.word(label),
                }
            }
            OperandKind::Word(word) => self.word(word),
            OperandKind::Other => self.word(&self.text[operand.range]),
        }
    }

    fn address(&mut self, operand: &Operand, address: &Address) {
        self.register(address.base);
        self.register(address.uniform);
        self.number(address.is_post_increment.into(), address.offset as u64);
        address.symbol.iter().for_each(|symbol| self.symbol(&symbol.text));
        match address.base_form {
            BaseForm::Plain => self.shape.push(0),
            BaseForm::Wide => self.shape.push(1),
            BaseForm::Narrow => self.shape.push(2),
            BaseForm::Scaled(factor) => self.shape.push(factor),
            BaseForm::Other => self.word(&self.text[operand.range]),
        }
    }

    /// `RZ` and `PT` are constants, and so part of the shape.
    fn register(&mut self, register: Option<Register>) {
        let Some(Register { class, index }) = register else { return self.shape.push(b'-') };
        self.shape.extend([b'R', class as u8, index.is_some().into()]);
        self.names.extend(index.unwrap_or_default().to_le_bytes());
    }

    fn symbol(&mut self, symbol: &str) {
        self.number(b'y', own_symbol(self.listing, symbol));
        self.names.extend(symbol.bytes());
    }

    fn number(&mut self, kind: u8, bits: u64) {
        self.shape.push(kind);
        self.shape.extend(bits.to_le_bytes());
    }

    /// No text has the byte that brackets it.
    fn word(&mut self, word: &str) {
        self.shape.push(0xff);
        self.shape.extend(word.bytes());
        self.shape.push(0xff);
    }
}
