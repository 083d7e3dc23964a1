//! Tells from a line's tokens how much it looks like an instruction. This layer knows no opcodes.

use super::operand::Prefix;
use super::register::{Register, RegisterClass};
use crate::SyntaxKind as K;
use crate::hidden::visible;

/// How many tokens of a line are looked at.
const LOOKAHEAD: usize = 128;

/// Opcodes that are whole instructions, and that nothing else in a listing spells so.
const LONE_OPCODES: [&str; 6] = ["EXIT", "RET", "NOP", "SYNC", "BRK", "YIELD"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// A word with something after it. It is an instruction only if the word is an opcode.
    Possible,
    /// Among other instructions it is one.
    Likely,
    /// It is one even in the midst of other text.
    Certain,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub likeness: Likeness,
    pub is_lower_case: bool,
}

/// What stands around the opcode.
#[derive(Default)]
struct Evidence {
    /// A listing's address or a scheduling prefix.
    has_prefix: bool,
    has_tool_address: bool,
    has_guard: bool,
    has_operands: bool,
    /// One of the first few tokens after the opcode is a register.
    leads_with_register: bool,
    has_register: bool,
    /// A hexadecimal number or a quoted label.
    has_target: bool,
    /// An operand that PTX and a processor's assembly lack, such as `RZ` or `c[`.
    has_sass_operand: bool,
    has_semicolon: bool,
    /// A character that no operand of SASS has outside a name, such as `%` or `=`.
    has_foreign_sign: bool,
}

impl Shape {
    /// `None` if the line cannot be an instruction.
    pub(super) fn of<'a>(tokens: impl Iterator<Item = (K, &'a str)>) -> Option<Shape> {
        // A line may wrap after its guard.
        let mut before = [K::End; 3];
        let tokens = tokens.take(LOOKAHEAD).take_while(move |&(kind, _)| {
            let is_after_guard = matches!(before, [_, K::At, K::Name] | [K::At, K::Bang, K::Name]);
            before = [before[1], before[2], kind];
            kind != K::Newline || is_after_guard
        });
        let (mut tokens, mut evidence) = (tokens.peekable(), Evidence::default());
        let mnemonic = loop {
            match tokens.next() {
                Some((K::CodeAddress | K::ControlPrefix, _)) => evidence.has_prefix = true,
                Some((K::ToolAddress, _)) => evidence.has_tool_address = true,
                Some((K::Encoding | K::LeftBrace, _)) => {}
                Some((K::At, _)) => {
                    let predicate = tokens.find(|(kind, _)| *kind != K::Bang);
                    evidence.has_guard = predicate.is_some_and(|(_, name)| is_register(name));
                    if tokens.next_if(|(kind, _)| *kind == K::Newline).is_some()
                        && !(evidence.has_guard && matches!(tokens.peek(), Some((K::Name, _))))
                    {
                        return None;
                    }
                }
                Some((K::Name, mnemonic)) => break visible(mnemonic),
                // Old listings leave a scheduling word's line empty.
                Some((K::Semicolon, _)) | None if evidence.has_prefix => {
                    return Some(Shape { likeness: Likeness::Likely, is_lower_case: false });
                }
                _ => return None,
            }
        };
        let opcode = mnemonic.split('.').next().unwrap_or_default();
        let is_lower_case = opcode.bytes().any(|byte| byte.is_ascii_lowercase());
        if evidence.has_prefix && !is_lower_case {
            return Some(Shape { likeness: Likeness::Certain, is_lower_case });
        }
        let is_operand = is_register(opcode)
            || match tokens.peek() {
                Some((K::Comma | K::Colon, _)) => true,
                Some((K::LeftBracket, _)) => Prefix::parse(opcode) != Prefix::Other,
                _ => false,
            };
        let is_word = opcode.len() > 1 && opcode.starts_with(|c: char| c.is_ascii_alphabetic());
        if !evidence.has_prefix && (is_operand || !is_word || opcode.contains('$')) {
            return None;
        }
        evidence.read_operands(tokens);
        let likeness = match is_lower_case {
            // Only prose and an ELF's `DW_CFA_offset R4` mix the cases.
            true if !evidence.has_prefix && opcode.contains(char::is_uppercase) => {
                evidence.of_lower_case(&mnemonic)?.min(Likeness::Possible)
            }
            true => evidence.of_lower_case(&mnemonic)?,
            false => evidence.of_upper_case(opcode),
        };
        Some(Shape { likeness, is_lower_case })
    }
}

impl Evidence {
    fn read_operands<'a>(&mut self, tokens: impl Iterator<Item = (K, &'a str)>) {
        const LEADING: usize = 3;
        for (position, (kind, text)) in tokens.enumerate() {
            let text = visible(text);
            match kind {
                K::Semicolon => return self.has_semicolon = true,
                K::Encoding | K::Newline => return,
                K::Backtick => return (self.has_operands, self.has_target) = (true, true),
                K::Integer => self.has_target |= text.starts_with("0x"),
                K::Unknown => self.has_foreign_sign |= text.is_ascii(),
                K::Name => {
                    let name = text.to_ascii_uppercase();
                    self.has_register |= is_register(&name);
                    self.leads_with_register |= self.has_register && position < LEADING;
                    self.has_sass_operand |= name.starts_with("SR_")
                        || name.ends_with(".64")
                        || matches!(name.as_str(), "RZ" | "URZ" | "PT" | "C" | "DESC");
                }
                _ => {}
            }
            self.has_operands = true;
        }
    }

    fn of_upper_case(&self, opcode: &str) -> Likeness {
        let is_lone = !self.has_operands && (self.has_semicolon || LONE_OPCODES.contains(&opcode));
        let is_marked = self.has_semicolon || self.has_register || self.has_target;
        match () {
            () if self.has_guard || is_lone => Likeness::Certain,
            () if self.has_foreign_sign && !self.leads_with_register => Likeness::Possible,
            () if self.leads_with_register || (self.has_target && self.has_semicolon) => {
                Likeness::Certain
            }
            () if is_marked || self.has_tool_address => Likeness::Likely,
            () => Likeness::Possible,
        }
    }

    /// Prose, PTX and source code are in lower case too, so more is asked of it.
    fn of_lower_case(&self, mnemonic: &str) -> Option<Likeness> {
        let is_ptx_type = |part: &str| {
            part.starts_with(['b', 'u', 's', 'f']) && matches!(&part[1..], "16" | "32" | "64")
        };
        let may_be_ptx = mnemonic.split('.').skip(1).any(is_ptx_type);
        let is_distinct = self.has_sass_operand || (self.has_semicolon && !may_be_ptx);
        let is_plausible = self.leads_with_register || self.has_guard;
        Some(match () {
            () if self.has_foreign_sign => return self.has_prefix.then_some(Likeness::Likely),
            () if is_plausible && (self.has_prefix || is_distinct) => Likeness::Certain,
            () if self.has_prefix || (is_plausible && self.has_semicolon) => Likeness::Likely,
            () if is_plausible || self.has_target || !self.has_operands => Likeness::Possible,
            () => return self.has_semicolon.then_some(Likeness::Possible),
        })
    }
}

/// In either case, and with any suffix.
fn is_register(name: &str) -> bool {
    const LONGEST: usize = 5;
    let name = visible(name);
    let stem = name.split('.').next().unwrap_or_default();
    let register = (stem.len() <= LONGEST).then(|| Register::parse(&stem.to_ascii_uppercase()));
    register.flatten().is_some_and(|it| !is_name_of_gpu(it))
}

/// `A100` and `B200` are spelt like address and barrier registers, of which no chip has so many.
fn is_name_of_gpu(register: Register) -> bool {
    matches!(
        (register.class, register.index),
        (RegisterClass::Address, Some(8..)) | (RegisterClass::Barrier, Some(16..))
    )
}
