//! Reads the line tables of a binary cubin, which are DWARF line programs with one addition.

use std::cell::Cell;

use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, EndianSlice, IncompleteLineProgram,
    LineInstruction, LineProgramHeader, LittleEndian, Reader, Relocate, RelocateReader,
};
use smol_str::SmolStr;

use super::contents::{LineProgram, LinePrograms};
use super::lines::{LineNames, LineRow, LineTable, knows_its_names};

/// NVIDIA's opcode, which gives the following rows their inlined call and their function's name.
const SET_CONTEXT: gimli::DwLne = gimli::DwLne(0x90);

type Bytes<'a> = RelocateReader<EndianSlice<'a, LittleEndian>, &'a LastAddress>;

/// Where in its section the last address was read. The relocation there names the function.
#[derive(Debug, Default)]
struct LastAddress(Cell<usize>);

impl Relocate for &LastAddress {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        self.0.set(offset);
        Ok(value)
    }

    fn relocate_offset(&self, _: usize, value: usize) -> gimli::Result<usize> {
        Ok(value)
    }
}

impl LinePrograms {
    /// It is empty if there is no such section. A damaged one keeps the functions before the damage.
    pub fn table(&self, section: &str) -> LineTable {
        let mut table = LineTable::default();
        if let Some(program) = self.programs.get(section)
            && let Err(error) = self.read_section(program, &mut table)
        {
            tracing::warn!("a cubin's {section} is damaged: {error}");
        }
        table
    }

    /// A linked cubin has one program for each of its objects.
    fn read_section(&self, section: &LineProgram, table: &mut LineTable) -> gimli::Result<()> {
        let last_address = LastAddress::default();
        let bytes = EndianSlice::new(&section.bytes, LittleEndian);
        let programs = DebugLine::from(RelocateReader::new(bytes, &last_address));
        let mut start = 0;
        while start < section.bytes.len() {
            let program =
                programs.program(DebugLineOffset(start), self.address_size, None, None)?;
            let header = program.header();
            let program_start = start as u64;
            start += usize::from(header.format().initial_length_size()) + header.unit_length();
            // NVIDIA ends the header with the place in `.debug_str` from which its names count.
            let header_end = start - header.raw_program_buf().len();
            let base = section.bytes[..header_end].last_chunk().copied().map(u32::from_le_bytes);
            let base = base.filter(|&base| knows_its_names(program_start, base.into()));
            let strings = base.and_then(|it| self.strings.get(it as usize..)).unwrap_or_default();
            let function = || section.functions.get(&(last_address.0.get() as u64)).cloned();
            read_program(program, strings, function, table)?;
        }
        Ok(())
    }
}

fn read_program(
    mut program: IncompleteLineProgram<Bytes>,
    strings: &[u8],
    function_at_last_address: impl Fn() -> Option<SmolStr>,
    table: &mut LineTable,
) -> gimli::Result<()> {
    let mut names = file_names(program.header());
    let mut instructions = program.header().instructions();
    let mut state = gimli::LineRow::new(program.header());
    let (mut function, mut rows, mut row) = (None, Vec::new(), LineRow::FIRST);
    while let Some(instruction) = instructions.next_instruction(program.header())? {
        match &instruction {
            LineInstruction::SetAddress(_) => function = function.or(function_at_last_address()),
            LineInstruction::UnknownExtended(SET_CONTEXT, operands) => {
                let mut operands = operands.clone();
                row.context = operands.read_uleb128()?;
                row.function_offset = operands.read_uleb128().unwrap_or(u64::MAX);
                let name = strings.get(row.function_offset as usize..);
                let name = name.and_then(|it| std::ffi::CStr::from_bytes_until_nul(it).ok());
                let name = name.map(|name| (row.function_offset, name.to_string_lossy().into()));
                names.functions.extend(name);
            }
            _ => {}
        }
        if !state.execute(instruction, &mut program)? {
            continue;
        }
        if state.end_sequence() {
            if let Some(function) = function.take() {
                table.add_sequence(function, &rows, &names);
            }
            (rows, row) = (Vec::new(), LineRow::FIRST);
        } else {
            let (file, line) = (state.file_index(), state.line().map_or(0, u64::from));
            rows.push(LineRow { address: state.address(), file, line, ..row });
        }
        state.reset(program.header());
    }
    Ok(())
}

fn file_names(header: &LineProgramHeader<Bytes>) -> LineNames {
    let text = |value: AttributeValue<Bytes>| match value {
        AttributeValue::String(bytes) => Some(bytes.to_string_lossy().ok()?.into_owned()),
        _ => None,
    };
    let files = (0..=header.file_names().len() as u64).filter_map(|number| {
        let file = header.file(number)?;
        let folder = file.directory(header).and_then(text).filter(|folder| !folder.is_empty());
        let folder = folder.map_or(String::new(), |folder| folder + "/");
        Some((number, (folder + &text(file.path_name())?).into()))
    });
    LineNames { files: files.collect(), ..LineNames::default() }
}
