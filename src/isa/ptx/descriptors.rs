//! The words that describe a matrix, or a whole product, to `wgmma` and `tcgen05`.

use super::matcher::Mnemonic;
use crate::isa::Target;

/// Addresses and offsets are stored in units of this many bytes.
const UNIT: u64 = 16;

/// A number of which some bits may be known only at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownBits {
    pub value: u64,
    /// The bits of `value` that are certain.
    pub mask: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    /// Where a factor of `wgmma` lies in shared memory.
    WarpGroupMatrix,
    /// The same for `tcgen05`.
    TensorMemoryMatrix,
    /// The shape and the types of a `tcgen05.mma`.
    Instruction(Kind),
}

/// The kinds of `tcgen05.mma`, joined where SASS has one opcode for several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Wide,
    Narrow,
    Integer,
    ScaledNarrow,
    ScaledFourBit,
}

/// What a descriptor says.
#[derive(Default)]
pub struct Reading {
    pub phrases: Vec<String>,
    /// The names of the fields that are not constant.
    pub unknown: Vec<&'static str>,
    bits: KnownBits,
}

impl Descriptor {
    /// The descriptor that an operand is, by its name in the tables.
    pub fn of(mnemonic: &Mnemonic, operand: &str) -> Option<Descriptor> {
        const KINDS: [(&str, Kind); 8] = [
            ("kind::f16", Kind::Wide),
            ("kind::tf32", Kind::Wide),
            ("kind::f8f6f4", Kind::Narrow),
            ("kind::i8", Kind::Integer),
            ("kind::ti16", Kind::Integer),
            ("kind::mxf8f6f4", Kind::ScaledNarrow),
            ("kind::mxf4", Kind::ScaledFourBit),
            ("kind::mxf4nvf4", Kind::ScaledFourBit),
        ];
        Some(match (mnemonic.opcode.name, operand) {
            ("wgmma.mma_async", "a" | "b") => Descriptor::WarpGroupMatrix,
            ("tcgen05.mma" | "tcgen05.mma.ws", "a" | "b") | ("tcgen05.cp", _) => {
                Descriptor::TensorMemoryMatrix
            }
            ("tcgen05.mma" | "tcgen05.mma.ws", "descriptor") => {
                Descriptor::Instruction(KINDS.iter().find(|(word, _)| mnemonic.has(word))?.1)
            }
            _ => return None,
        })
    }

    /// The address in shared memory at which a matrix starts, from its descriptor's low word.
    pub fn start(low: u32) -> u32 {
        (low & 0x3fff) * UNIT as u32
    }

    /// The N of the product that an instruction descriptor stands for.
    pub fn product_columns(word: u32) -> u32 {
        (word >> 17 & 0x3f) * 8
    }

    pub fn read(self, bits: KnownBits, target: Option<Target>) -> Reading {
        let mut reading = Reading { bits, ..Reading::default() };
        match self {
            Descriptor::WarpGroupMatrix => reading.warp_group_matrix(),
            Descriptor::TensorMemoryMatrix => reading.tensor_memory_matrix(target),
            Descriptor::Instruction(kind) => reading.instruction(kind),
        }
        reading
    }
}

impl Reading {
    /// The field of `width` bits from bit `low`. One that is not constant is noted under its name.
    fn field(&mut self, name: &'static str, low: u32, width: u32) -> Option<u64> {
        let part = |bits: u64| bits >> low & ((1 << width) - 1);
        if part(!self.bits.mask) != 0 && !self.unknown.contains(&name) {
            self.unknown.push(name);
        }
        (part(!self.bits.mask) == 0).then(|| part(self.bits.value))
    }

    fn say(&mut self, name: &'static str, low: u32, width: u32, phrase: impl Fn(u64) -> String) {
        let phrase = self.field(name, low, width).map(phrase);
        self.phrases.extend(phrase.filter(|phrase| !phrase.is_empty()));
    }

    /// For a field that is worth a word only when it is not zero.
    fn remark(&mut self, name: &'static str, low: u32, width: u32, phrase: impl Fn(u64) -> String) {
        self.say(name, low, width, |code| if code == 0 { String::new() } else { phrase(code) });
    }

    fn flag(&mut self, name: &'static str, bit: u32, phrase: &str) {
        self.remark(name, bit, 1, |_| phrase.to_owned());
    }

    /// `names` has a word for each code, or an empty one for a code that is not defined.
    fn choice(&mut self, name: &'static str, low: u32, width: u32, lead: &str, names: &[&str]) {
        self.say(name, low, width, |code| match names.get(code as usize) {
            Some(&word) if !word.is_empty() => format!("{lead}{word}"),
            _ => format!("an invalid {name} (code {code})"),
        });
    }

    fn placement(&mut self, address_width: u32, is_leading_absolute: bool) {
        self.say("start", 0, address_width, |it| format!("starts at {:#x}", it * UNIT));
        self.say("leading byte offset", 16, address_width, |it| match is_leading_absolute {
            true => format!("goes on at {:#x}", it * UNIT),
            false => format!("leading byte offset {}", it * UNIT),
        });
        self.say("stride byte offset", 32, 14, |it| format!("stride byte offset {}", it * UNIT));
        self.remark("base offset", 49, 3, |it| format!("base offset {it}"));
    }

    fn warp_group_matrix(&mut self) {
        self.placement(14, false);
        let swizzles = ["no swizzle", "128-byte swizzle", "64-byte swizzle", "32-byte swizzle"];
        self.choice("swizzle", 62, 2, "", &swizzles);
    }

    fn tensor_memory_matrix(&mut self, target: Option<Target>) {
        // An address gains a bit on a target with more shared memory than 14 bits reach.
        let is_large = target.and_then(Target::limits).is_some_and(|it| it.shared > UNIT << 14);
        let is_leading_absolute = self.field("leading mode", 52, 1) == Some(1);
        self.placement(14 + u32::from(is_large), is_leading_absolute);
        let swizzles = [
            "no swizzle",
            "128-byte swizzle of 32-byte units",
            "128-byte swizzle",
            "",
            "64-byte swizzle",
            "",
            "32-byte swizzle",
        ];
        self.choice("swizzle", 61, 3, "", &swizzles);
        if let Some(version) = self.field("version", 46, 3).filter(|&version| version != 1) {
            self.phrases.push(format!("bits 46 to 48 hold {version}, but must hold 1"));
        }
    }

    fn instruction(&mut self, kind: Kind) {
        let is_scaled = matches!(kind, Kind::ScaledNarrow | Kind::ScaledFourBit);
        let (m_low, m_width, m_unit) = if is_scaled { (27, 2, 128) } else { (24, 5, 16) };
        self.say("M", m_low, m_width, |it| format!("M = {}", it * m_unit));
        self.say("N", 17, 6, |it| format!("N = {}", it * 8));
        let depth = self.depth(kind);
        self.phrases.extend(depth.map(|k| format!("K = {k}")));
        let types: &[&str] = match kind {
            Kind::Wide => &["f16", "bf16", "tf32"],
            Kind::Narrow | Kind::ScaledNarrow => &["e4m3", "e5m2", "", "e2m3", "e3m2", "e2m1"],
            Kind::Integer => &["u8", "s8", "", "s1z4m11"],
            Kind::ScaledFourBit => &["", "e2m1"],
        };
        self.choice("type of A", 7, 3, "A is ", types);
        self.choice(
            "type of B",
            10,
            if kind == Kind::ScaledFourBit { 2 } else { 3 },
            "B is ",
            types,
        );
        match kind {
            Kind::Wide | Kind::Narrow => self.choice("type of D", 4, 2, "D is ", &["f16", "f32"]),
            Kind::Integer => self.choice("type of D", 4, 2, "D is ", &["", "", "s32"]),
            Kind::ScaledNarrow => {
                self.choice("type of scale", 23, 1, "scales are ", &["", "ue8m0"])
            }
            Kind::ScaledFourBit => {
                self.choice("type of scale", 23, 2, "scales are ", &["ue4m3", "ue8m0", "ue5m3"])
            }
        }
        self.flag("sparsity", 2, "A is sparse");
        self.flag("sign of A", 13, "A is negated");
        self.flag("sign of B", 14, "B is negated");
        self.flag("order of A", 15, "A is transposed (M-major)");
        self.flag("order of B", 16, "B is transposed (N-major)");
        if is_scaled {
            self.remark("scale ID of A", 29, 2, |it| format!("A's scale ID is {it}"));
            self.remark("scale ID of B", 4, 2, |it| format!("B's scale ID is {it}"));
            self.flag("layout of scales", 26, "A's scales span 128 lanes");
        } else {
            self.remark("sparsity selector", 0, 2, |it| format!("sparsity selector {it}"));
            self.flag("saturation", 3, "the sum saturates");
            self.remark("shift of B", 30, 2, |it| format!("B shifts by at most {}", 4 << it));
        }
    }

    /// K follows from the factors' type, and doubles for a sparse A.
    fn depth(&mut self, kind: Kind) -> Option<u64> {
        let dense = match kind {
            Kind::Wide => match (self.field("K", 29, 1)?, self.field("type of A", 7, 3)?) {
                (0, 0 | 1) => 16,
                (0, 2) => 8,
                _ => return None,
            },
            Kind::Integer => self.field("type of A", 7, 3).filter(|&it| it < 2).map(|_| 32)?,
            Kind::Narrow => 32 << self.field("K", 29, 1)?,
            Kind::ScaledNarrow => 32 << self.field("K", 31, 1)?,
            Kind::ScaledFourBit => {
                let code = self.field("K", 3, 1)? << 1 | self.field("K", 31, 1)?;
                *[64, 96, 128].get(code as usize)?
            }
        };
        Some(dense << self.field("sparsity", 2, 1)?)
    }
}
