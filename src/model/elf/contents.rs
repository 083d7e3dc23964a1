//! The symbols, sections and functions of an ELF.

use ptxls_syntax::elf::SymbolKind;
use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::isa::Target;
use crate::model::launch_settings::Shape;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Elf {
    /// That of a binary cubin. A dump has its target in its image.
    pub target: Option<Target>,
    /// In the order of the symbol table, without the symbols of sections.
    pub symbols: Vec<Symbol>,
    /// In the order of the file.
    pub sections: Vec<Section>,
    pub functions: FxHashMap<SmolStr, FunctionInfo>,
    /// Those of a binary cubin. A dump's are read from its text.
    pub line_programs: LinePrograms,
    pub(super) section_indexes: FxHashMap<SmolStr, usize>,
    pub(super) symbol_indexes: FxHashMap<SmolStr, Vec<usize>>,
}

/// The sections with the lines of the source, and with those of the PTX.
pub const LINE_SECTIONS: [&str; 2] = [".debug_line", ".nv_debug_line_sass"];

/// Line tables as a cubin stores them. They are decoded only when a line is asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinePrograms {
    /// By the name of their section.
    pub(super) programs: FxHashMap<&'static str, LineProgram>,
    /// `.debug_str`, which names the inlined functions.
    pub(super) strings: Vec<u8>,
    pub(super) address_size: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct LineProgram {
    pub bytes: Vec<u8>,
    /// The function whose address belongs at each of these offsets.
    pub functions: FxHashMap<u64, SmolStr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: SmolStr,
    pub kind: SymbolKind,
    /// Empty for an undefined symbol, such as `vprintf` or a texture.
    pub section: SmolStr,
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub name: SmolStr,
    /// Tesla's dumps give none for shared and local memory; see [`FunctionInfo`].
    pub size: Option<u64>,
    /// Kept for constant banks and `.nv.global.init`. What is missing up to `size` is zero.
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub relocations: Vec<Relocation>,
    /// Its variables or functions, as indexes into [`Elf::symbols`], in order of offset.
    pub symbols: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    /// A symbol, or in nvdisasm's output also a label in the code, such as `.L_x_5`.
    pub symbol: SmolStr,
    pub addend: u64,
    pub part: AddressPart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressPart {
    Whole32,
    Whole64,
    Low,
    High,
    /// One byte of it, counted from the lowest, as in a packed structure.
    Byte(u8),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionInfo {
    pub is_kernel: bool,
    /// Where the parameters start in bank 0, and their size.
    pub parameter_area: Option<(u64, u64)>,
    /// In order. The offsets count from the first.
    pub parameters: Vec<Parameter>,
    pub registers: Option<u64>,
    pub frame_size: Option<u64>,
    /// The frame with its callees'. `None` where recursion leaves it unknown.
    pub stack_size: Option<u64>,
    pub shared_size: Option<u64>,
    /// The block that `.reqntid` requires.
    pub required_block: Option<Shape>,
    /// The block that `.maxntid` names.
    pub largest_block: Option<Shape>,
    /// The cluster that `.reqnctapercluster` requires.
    pub required_cluster: Option<Shape>,
    /// How many of a block's barriers it takes. Older compilers record this elsewhere.
    pub barriers: Option<u64>,
    /// Tesla's `lmem`.
    pub local_size: Option<u64>,
    /// Each indirect branch's address, with its targets.
    pub indirect_branches: Vec<(u64, Vec<u64>)>,
    /// On Tesla, each texture's number in this kernel, with its name.
    pub textures: Vec<(u64, SmolStr)>,
    /// The addresses of spills and reloads.
    pub spills: Vec<u64>,
    /// Where the listing's functions start that lie inside this one.
    pub callees: Vec<(u64, SmolStr)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parameter {
    pub ordinal: u64,
    pub offset: u64,
    pub size: u64,
}

/// A function with a section of its own, which a disassembler can print alone.
#[derive(Debug)]
pub struct CodeSection {
    pub symbol: SmolStr,
    pub is_kernel: bool,
    pub size: u64,
}

impl Elf {
    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.get(*self.section_indexes.get(name)?)
    }

    /// The function's own section for the bank, or else the module's.
    pub fn bank(&self, bank: u32, function: &str) -> Option<&Section> {
        self.own_bank(bank, function).or_else(|| self.section(&format!(".nv.constant{bank}")))
    }

    pub fn own_bank(&self, bank: u32, function: &str) -> Option<&Section> {
        self.section(&format!(".nv.constant{bank}.{function}"))
    }

    /// The relocations that patch a function's instructions.
    pub fn code(&self, function: &str) -> Option<&Section> {
        self.section(&format!(".text.{function}"))
    }

    /// Those that are defined. Local symbols may share a name.
    pub fn symbols_named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Symbol> + use<'a> {
        self.symbol_indexes.get(name).into_iter().flatten().map(|&index| &self.symbols[index])
    }

    pub fn symbols_in<'a>(
        &'a self,
        section: &'a Section,
    ) -> impl DoubleEndedIterator<Item = &'a Symbol> {
        section.symbols.iter().map(|&index| &self.symbols[index])
    }
}

impl Section {
    pub fn relocation_at(&self, offset: u64) -> Option<&Relocation> {
        let index = self.relocations.binary_search_by_key(&offset, |relocation| relocation.offset);
        self.relocations.get(index.ok()?)
    }

    /// Those that start in a part of it.
    pub fn relocations_in(&self, start: u64, size: u64) -> &[Relocation] {
        let before = |offset: u64| self.relocations.partition_point(|it| it.offset < offset);
        &self.relocations[before(start)..before(start.saturating_add(size))]
    }

    /// The initial bytes of a part of it, without the zeros at their end.
    pub fn initial_bytes(&self, start: u64, size: u64) -> &[u8] {
        let clamp = |offset: u64| offset.min(self.bytes.len() as u64) as usize;
        let own = &self.bytes[clamp(start)..clamp(start.saturating_add(size))];
        &own[..own.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
    }

    /// The little-endian number at `offset`, unless it is past the end or a relocation patches it.
    pub fn read(&self, offset: u64, width: u64) -> Option<u64> {
        let end =
            offset.checked_add(width).filter(|&end| width <= 8 && end <= self.size.unwrap_or(0))?;
        let before = self.relocations.partition_point(|relocation| relocation.offset < end);
        if self.relocations[..before]
            .last()
            .is_some_and(|last| last.offset.saturating_add(last.part.width()) > offset)
        {
            return None;
        }
        let byte = |at: u64| {
            usize::try_from(at).ok().and_then(|at| self.bytes.get(at)).copied().unwrap_or(0)
        };
        Some((offset..end).rev().fold(0, |value, at| value << 8 | u64::from(byte(at))))
    }
}

impl AddressPart {
    pub fn width(self) -> u64 {
        match self {
            AddressPart::Whole64 => 8,
            AddressPart::Byte(_) => 1,
            _ => 4,
        }
    }

    /// From the number of an `R_CUDA_*`, as a cubin holds it.
    pub(super) fn from_number(number: u32) -> AddressPart {
        match number {
            2 | 4 | 35 | 102 => AddressPart::Whole64,
            10 | 13 | 32 | 43 | 48 | 56 | 62 | 70 | 112 => AddressPart::Low,
            11 | 14 | 33 | 44 | 49 | 57 | 63 | 71 | 113 => AddressPart::High,
            76..=99 => AddressPart::Byte(((number - 76) % 8) as u8),
            104..=111 => AddressPart::Byte((number - 104) as u8),
            _ => AddressPart::Whole32,
        }
    }

    /// From a name such as `R_CUDA_ABS32_HI_20`.
    pub(super) fn from_name(name: &str) -> AddressPart {
        let has = |word| name.split('_').any(|part| part.starts_with(word));
        let byte = name.rsplit_once('_').filter(|it| it.0.ends_with("_8") || it.0.ends_with("_G8"));
        if let Some(bit @ 0..64) = byte.and_then(|it| it.1.parse::<u8>().ok()) {
            return AddressPart::Byte(bit / 8);
        }
        match () {
            () if has("LO") => AddressPart::Low,
            () if has("HI") => AddressPart::High,
            () if name.ends_with("64") || name.ends_with("UNIFIED") => AddressPart::Whole64,
            () => AddressPart::Whole32,
        }
    }
}

/// The name in the heading of a section's text, from cuobjdump or from nvdisasm.
pub fn section_name(text: &str) -> Option<(&str, TextRange)> {
    const MOST_PIECES: usize = 64;
    let mut start = 0;
    text.split([' ', '\t', '\r', '\n', ',']).take(MOST_PIECES).find_map(|word| {
        let range = TextRange::at(TextSize::new(start), TextSize::of(word));
        start += word.len() as u32 + 1;
        (word.starts_with('.') && word != ".section").then_some((word, range))
    })
}
