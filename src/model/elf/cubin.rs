//! Reads a binary cubin.

use object::read::elf::{ElfFile, FileHeader, Sym};
use object::{
    Endianness, FileKind, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SymbolFlags, SymbolIndex,
};
use ptxls_syntax::elf::SymbolKind;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::builder::{ElfBuilder, holds_data};
use super::contents::{AddressPart, CodeSection, Elf, LINE_SECTIONS, Relocation, Symbol};
use crate::isa::Target;

const STO_CUDA_ENTRY: u8 = 0x10;

pub fn read_cubin(bytes: &[u8]) -> Result<Elf, String> {
    let elf = match FileKind::parse(bytes) {
        Ok(FileKind::Elf64) => {
            ElfFile::<object::elf::FileHeader64<Endianness>>::parse(bytes).and_then(read)
        }
        Ok(FileKind::Elf32) => {
            ElfFile::<object::elf::FileHeader32<Endianness>>::parse(bytes).and_then(read)
        }
        _ => return Err("it is not an ELF file".to_owned()),
    };
    let elf = elf.map_err(|error| error.to_string())?;
    let target = Elf::target_of(bytes).ok_or("it is an ELF file, but not a cubin")?;
    Ok(Elf { target: Some(target), ..elf })
}

impl CodeSection {
    /// Reads only the names and sizes, which is much quicker than [`read_cubin`].
    pub fn all_in(bytes: &[u8]) -> object::Result<Vec<CodeSection>> {
        let file = object::File::parse(bytes)?;
        let is_kernel = |symbol: &object::Symbol| match symbol.flags() {
            SymbolFlags::Elf { st_other, .. } => st_other.0 & STO_CUDA_ENTRY != 0,
            _ => false,
        };
        let kernels: FxHashSet<&str> =
            file.symbols().filter(is_kernel).filter_map(|symbol| symbol.name().ok()).collect();
        let sections = file.sections().filter_map(|section| {
            let name = section.name().ok()?.strip_prefix(".text.")?;
            let is_kernel = kernels.contains(name);
            Some(CodeSection { symbol: name.into(), is_kernel, size: section.size() })
        });
        Ok(sections.collect())
    }
}

impl Elf {
    /// `None` for an ELF that is not a cubin, such as a program.
    pub fn target_of(bytes: &[u8]) -> Option<Target> {
        const EM_CUDA: [u8; 2] = [190, 0];
        let (is_64_bit, abi_version) = (*bytes.get(4)? == 2, *bytes.get(8)?);
        // The flags have the target in their first byte, and since version 8 in their second.
        let number = bytes.get(if is_64_bit { 48 } else { 36 } + usize::from(abi_version >= 8))?;
        (bytes.starts_with(b"\x7fELF") && bytes[18..20] == EM_CUDA)
            .then(|| Target::sm((*number).into()))
    }
}

fn read<H: FileHeader<Endian = Endianness>>(file: ElfFile<H>) -> object::Result<Elf> {
    let mut builder = ElfBuilder::default();
    let symbol_name = |index| Some(SmolStr::new(file.symbol_by_index(index).ok()?.name().ok()?));
    for section in file.sections() {
        let name = section.name()?;
        if let Some(owner) = name.strip_prefix(".nv.info") {
            builder.read_info(owner.trim_start_matches('.'), section.data()?, |_, index| {
                symbol_name(SymbolIndex(index as usize))
            });
        }
        let entry = builder.section(name);
        entry.size = Some(section.size());
        if holds_data(name) {
            entry.bytes = section.data()?.to_vec();
        }
        for (offset, relocation) in section.relocations().filter(|_| !name.contains("debug")) {
            if let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            {
                let (addend, part) =
                    (relocation.addend() as u64, AddressPart::from_number(r_type.0));
                entry.relocations.extend(symbol_name(index).map(|symbol| Relocation {
                    offset,
                    symbol,
                    addend,
                    part,
                }));
            }
        }
    }
    let lines = &mut builder.elf.line_programs;
    lines.address_size = if file.is_64() { 8 } else { 4 };
    for name in LINE_SECTIONS {
        let Some(section) = file.section_by_name(name) else { continue };
        let functions = section.relocations().filter_map(|(offset, it)| match it.target() {
            RelocationTarget::Symbol(index) => Some((offset, symbol_name(index)?)),
            _ => None,
        });
        let program = lines.programs.entry(name).or_default();
        (program.bytes, program.functions) = (section.data()?.to_vec(), functions.collect());
    }
    if let Some(strings) = file.section_by_name(".debug_str") {
        lines.strings = strings.data()?.to_vec();
    }
    for symbol in file.symbols() {
        let kind = SymbolKind::from_info(symbol.elf_symbol().st_info().0.into());
        if kind == SymbolKind::Section {
            continue;
        }
        let name = symbol.name()?;
        if kind == SymbolKind::Function && symbol.elf_symbol().st_other().0 & STO_CUDA_ENTRY != 0 {
            builder.function(name).is_kernel = true;
        }
        let section =
            symbol.section_index().and_then(|index| file.section_by_index(index).ok()?.name().ok());
        let section = section.unwrap_or("").into();
        builder.elf.symbols.push(Symbol {
            name: name.into(),
            kind,
            section,
            offset: symbol.address(),
            size: symbol.size(),
        });
    }
    Ok(builder.finish())
}
