//! Reads an address as people paste it from a listing, a sanitizer's report or a simulator's trace.

use ptxls_syntax::hidden::visible;

use crate::isa::Space;
use crate::model::origin::Frame;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Address {
    /// `c[0x0][0x168]`. On Tesla the offset counts elements of this many bytes.
    Constant {
        bank: u8,
        offset: u64,
        unit: u64,
    },
    /// PTXPlus's `constant0[0x4000]`.
    InBank {
        name: String,
        offset: u64,
    },
    /// `const:0x10`, in whichever bank holds the program's variables.
    UserConstant(u64),
    Parameter(u64),
    Data(Space, u64),
    /// A sanitizer's `Address 0x410`, which does not say in which space.
    Faulting(u64),
    Code(Code),
    /// GPGPU-Sim's, which runs through a whole module.
    ProgramCounter {
        counter: u64,
        /// The line that the simulator printed beside it.
        line: Option<Frame>,
        /// The mnemonic of the instruction that it printed after that.
        opcode: Option<String>,
    },
}

/// A place in SASS. It has an offset, a source line, or both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Code {
    /// As the tool spelt it.
    pub function: Option<String>,
    pub offset: Option<u64>,
    pub source: Option<Frame>,
}

pub(super) const FORMS: &str = "`c[0x0][0x168]`, `shared:0x40` (or `local:`, `const:`, `global:`, `param:`), `0x1a0`, `kernel+0x1a0` or `PC=0x018`";

/// Decimal, unless it starts with `0x`.
fn number(text: &str) -> Option<u64> {
    ptxls_syntax::elf::number(&text.trim().to_ascii_lowercase())
}

/// The digits at the start of `text`. Tools print code addresses in hexadecimal, with or without `0x`.
fn leading_hexadecimal(text: &str) -> Option<(u64, &str)> {
    let text = text.trim_start();
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    let value = u64::from_str_radix(&digits[..digits.len() - rest.len()], 16).ok()?;
    (!rest.starts_with(|c: char| c.is_alphanumeric() || c == '_')).then_some((value, rest.trim()))
}

/// Reads the `FILE:LINE` that `text` starts with, and returns what follows. A path may have a drive.
fn leading_line(text: &str) -> Option<(Frame, &str)> {
    text.match_indices(':').find_map(|(colon, _)| {
        let (path, after) = (text[..colon].trim(), &text[colon + 1..]);
        let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let line = after[..after.len() - rest.len()].parse().ok()?;
        let is_whole = path.contains('.') && !rest.starts_with(char::is_alphanumeric);
        is_whole.then(|| (Frame::new(path, line), rest))
    })
}

impl Address {
    /// Of a whole report, it reads the first place in the code, or else the first address.
    pub(super) fn parse(text: &str) -> Option<Address> {
        let text = visible(text);
        let parts = text.lines().flat_map(|line| line.split("=====").enumerate());
        let parts = parts.map(|(index, part)| (index > 0, part.trim_start_matches('=').trim()));
        // The program's own output lies between a sanitizer's lines, and may look like a place.
        let reported =
            parts.clone().filter(|(is_marked, part)| *is_marked || part.starts_with("at "));
        let mut reported = reported.filter_map(|(_, part)| Self::in_line(part));
        let in_code = reported.clone().find(|address| matches!(address, Address::Code(_)));
        in_code
            .or_else(|| reported.next())
            .or_else(|| parts.clone().find_map(|(_, part)| Self::in_line(part)))
    }

    /// Whether it says where it lies, so that the cursor has no bearing on it.
    pub(super) fn is_whole(&self) -> bool {
        match self {
            Address::Code(place) => place.function.is_some() || place.source.is_some(),
            Address::ProgramCounter { line, .. } => line.is_some(),
            _ => false,
        }
    }

    /// Whether the simulator printed it for PTX, and not for the PTXPlus that it makes of SASS.
    pub(super) fn is_in_ptx(&self) -> bool {
        matches!(self, Address::ProgramCounter { line: Some(line), .. } if line.path.ends_with(".ptx"))
    }

    fn in_line(text: &str) -> Option<Address> {
        if text.starts_with("Host Frame:") {
            return None;
        }
        if let Some(start) = text.to_ascii_lowercase().find("pc=") {
            return Self::program_counter(&text[start + 3..]);
        }
        const FAULTS: [&str; 3] = ["Address ", "Access at ", "Access to "];
        if let Some(rest) = FAULTS.iter().find_map(|lead| text.strip_prefix(lead)) {
            return Some(Address::Faulting(leading_hexadecimal(rest)?.0));
        }
        if let Some((_, rest)) = text.split_once(" at __shared__ ") {
            return Some(Address::Data(Space::Shared, leading_hexadecimal(rest)?.0));
        }
        Self::in_space(text)
            .or_else(|| Self::operand(text))
            .or_else(|| Code::parse(text).map(Address::Code))
    }

    /// Reads `0x018 (a.ptx:14) @%p1 bra $L1;`.
    fn program_counter(text: &str) -> Option<Address> {
        let (counter, rest) = leading_hexadecimal(text)?;
        let (line, rest) = rest.strip_prefix('(').and_then(leading_line).unzip();
        let statement = rest.and_then(|rest| rest.strip_prefix(')')).filter(|it| it.contains(';'));
        let opcode = statement.and_then(|statement| {
            statement
                .split([' ', '\t', ';'])
                .find(|word| !word.is_empty() && !word.starts_with('@'))
        });
        Some(Address::ProgramCounter { counter, line, opcode: opcode.map(str::to_owned) })
    }

    fn in_space(text: &str) -> Option<Address> {
        let (space, offset) = text.split_once(':')?;
        let offset = number(offset)?;
        Some(match space.trim().trim_start_matches('.').to_ascii_lowercase().as_str() {
            "shared" => Address::Data(Space::Shared, offset),
            "local" => Address::Data(Space::Local, offset),
            "global" => Address::Data(Space::Global, offset),
            "const" | "constant" => Address::UserConstant(offset),
            "param" => Address::Parameter(offset),
            _ => return None,
        })
    }

    fn operand(text: &str) -> Option<Address> {
        let text = text.replace(' ', "");
        let (brackets, suffix) = text.trim_start_matches(['-', '|', '~']).rsplit_once(']')?;
        let (space, inside) = brackets.split_once('[')?;
        // Only the constant part of `R1+0x8` can be looked up.
        let offset = number(inside.rsplit(['[', '+']).next()?)?;
        let unit = if suffix.contains("16") {
            2
        } else if suffix.contains('8') {
            1
        } else {
            4
        };
        Some(match space {
            "c" => Address::Constant {
                bank: number(inside.split_once(']')?.0)?.try_into().ok()?,
                offset,
                unit,
            },
            "g" => Address::Data(Space::Shared, offset.checked_mul(unit)?),
            "s" => Address::Data(Space::Shared, offset),
            "l" | "local" => Address::Data(Space::Local, offset),
            "" if inside.starts_with("R1+") => Address::Data(Space::Local, offset),
            _ if space.starts_with("constant") => {
                Address::InBank { name: space.to_owned(), offset }
            }
            _ => return None,
        })
    }
}

impl Code {
    fn parse(text: &str) -> Option<Code> {
        const LEADS: [&str; 4] = ["at ", "Device Frame:", "=>", "*>"];
        let text = LEADS.iter().find_map(|lead| text.strip_prefix(lead)).unwrap_or(text).trim();
        let text = Self::racing_place(text).unwrap_or(text);
        // An operand such as `[R2+0x10]` on a listing's line is no function with an offset.
        if text.starts_with("/*") {
            return Self::before_name(text);
        }
        let forms = [
            Self::in_exception,
            Self::in_debugger,
            Self::after_name,
            Self::in_brackets,
            Self::before_name,
            Self::by_line,
        ];
        forms.iter().find_map(|read| read(text))
    }

    fn new(function: &str, offset: Option<u64>, source: Option<Frame>) -> Code {
        let function = Some(function.trim().to_owned()).filter(|name| !name.is_empty());
        Code { function, offset, source }
    }

    /// The first place in racecheck's `… Write access at PLACE and Read access at …`, in its
    /// `and Read access at PLACE [4 hazards]`, or in its `Write Thread (0,0,0) at PLACE`.
    fn racing_place(text: &str) -> Option<&str> {
        let (_, place) = text
            .split_once(" access at ")
            .or_else(|| text.split_once(" Thread (")?.1.split_once(") at "))?;
        let end = [" and Read access ", " and Write access "].iter().find_map(|it| place.find(it));
        let place = &place[..end.unwrap_or(place.len())];
        let counted = place.rsplit_once(" [").filter(|(_, count)| count.contains(" hazard"));
        Some(counted.map_or(place, |(place, _)| place))
    }

    /// cuda-gdb prints `The exception was triggered at PC 0x7f5c12a3b4e0 (a.cu:7)`. The line serves
    /// in any listing, and the address only in one of the same run.
    fn in_exception(text: &str) -> Option<Code> {
        let (address, rest) = leading_hexadecimal(text.split_once(" at PC ")?.1)?;
        let source = rest.rsplit_once('(').and_then(|(_, place)| leading_line(place));
        Some(Code::new("", source.is_none().then_some(address), source.map(|(line, _)| line)))
    }

    /// cuda-gdb prints `0x7f5c12a3b4e0 <kernel+224>`, with a decimal offset.
    fn in_debugger(text: &str) -> Option<Code> {
        let (before, inside) = text.split_once('<')?;
        let is_address = |word: &str| word.starts_with("0x") && number(word).is_some();
        before.split_whitespace().next_back().is_none_or(is_address).then_some(())?;
        inside.match_indices('+').find_map(|(plus, _)| {
            let offset = number(inside[plus + 1..].split_once('>')?.0)?;
            Some(Code::new(&inside[..plus], Some(offset), None))
        })
    }

    /// compute-sanitizer prints `kernel(int*)+0x1a0 in a.cu:7`.
    fn after_name(text: &str) -> Option<Code> {
        let (function, rest) = text.split_once("+0x").or_else(|| text.split_once("+ 0x"))?;
        let (offset, rest) = leading_hexadecimal(rest)?;
        let source = rest.strip_prefix("in ").and_then(leading_line).map(|(line, _)| line);
        Some(Code::new(function, Some(offset), source))
    }

    /// Its older frames are `a.cu:7:kernel(int*) [0x1a0]`, or end in `(kernel(int*) : 0x1a0)`.
    fn in_brackets(text: &str) -> Option<Code> {
        let (place, rest) = text.split_once(" [0x").or_else(|| {
            let (names, rest) = text.rsplit_once(" : 0x")?;
            Some((names.rsplit_once(" (")?.0, rest))
        })?;
        let (offset, rest) = leading_hexadecimal(rest)?;
        let mut code = Self::at_place(place, offset);
        let after = rest.split_once(" in ").and_then(|(_, place)| leading_line(place));
        code.source = code.source.or(after.map(|(line, _)| line));
        Some(code)
    }

    /// Reads a bare offset, a listing's `/*01a0*/`, or the older `0x1a0 in a.cu:7:kernel(int*)`.
    fn before_name(text: &str) -> Option<Code> {
        let (offset, rest) =
            leading_hexadecimal(text.trim_start_matches("/*").trim_start_matches("l0x"))?;
        match rest.strip_prefix("in ") {
            // A function may be called `add`, which is a number too.
            Some(place) if text.starts_with('0') => Some(Self::at_place(place, offset)),
            _ => (rest.is_empty() || rest.starts_with("*/"))
                .then(|| Code::new("", Some(offset), None)),
        }
    }

    /// Reads `kernel(int*)`, perhaps after `a.cu:7:`.
    fn at_place(place: &str, offset: u64) -> Code {
        let (source, name) = leading_line(place).unzip();
        Code::new(name.unwrap_or(place).trim_start_matches(':'), Some(offset), source)
    }

    /// Reads `kernel in a.cu:7`, a bare `a.cu:7`, or cuda-gdb's
    /// `#0 0x7f5c12a3b4e0 in kernel<<<(1,1,1),(64,1,1)>>> (n=3) at a.cu:7`.
    fn by_line(text: &str) -> Option<Code> {
        let (function, place) =
            text.rsplit_once(" at ").or(text.split_once(" in ")).unwrap_or(("", text));
        let function = match function.strip_prefix('#') {
            Some(frame) => frame.split_once(" in ").or(frame.split_once(' '))?.1,
            None => function.split_once(" in ").map_or(function, |(_, name)| name),
        };
        // The launch and the arguments' values are no part of the name.
        let function = function.split("<<<").next()?;
        let function =
            function.rsplit_once(" (").filter(|it| it.1.contains('=')).map_or(function, |it| it.0);
        Some(Code::new(function, None, Some(leading_line(place)?.0)))
    }
}
