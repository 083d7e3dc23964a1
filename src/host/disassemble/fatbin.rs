//! Finds the cubins and the PTX inside a program, a library, an object file or a fat binary.
//!
//! The compiler stores a **fat binary** for each source file: a run of **entries**, each the file's
//! code for one target. cuobjdump unpacks all of them at every call, which takes seconds in a large
//! library. Reading the headers here lets one entry be unpacked alone.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectSection, ReadCache, ReadRef};

use crate::host::text::MAX_FILE_SIZE;
use crate::isa::{Target, TargetSuffix};
use crate::model::elf::Elf;

const MAGIC: u64 = 0xba55_ed50;
const HEADER_SIZE: u64 = 16;
const ENTRY_HEADER_SIZE: u64 = 64;

/// The sections with linked code, and then with code that is not linked yet. Windows cuts names short.
const SECTIONS: [[&str; 2]; 2] = [[".nv_fatbin", ".nv_fatb"], ["__nv_relfatbin", "__nv_rel"]];

#[derive(Debug)]
pub(super) struct Entry {
    pub kind: EntryKind,
    pub target: Target,
    /// The offset of the fat binary that holds it, which all the code of one source file shares.
    pub module: u64,
    /// The source file's name, which is recorded in builds with line information.
    pub identifier: Option<String>,
    pub stored_at: Range<u64>,
    packing: Packing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EntryKind {
    Cubin,
    Ptx,
}

/// The number is the size after unpacking.
#[derive(Debug)]
enum Packing {
    None,
    Lz4(u64),
    Zstd(u64),
}

/// In the order of the file. A bare cubin is one entry. Any layout that is not known here is an error.
pub(super) fn entries(file: File) -> Result<Vec<Entry>> {
    let (size, data) = (file.metadata()?.len(), ReadCache::new(file));
    let mut entries = Vec::new();
    if matches!(FileKind::parse(&data), Ok(FileKind::Archive)) {
        let archive = ArchiveFile::parse(&data)?;
        ensure!(!archive.is_thin(), "it is a thin archive");
        for member in archive.members() {
            let (start, size) = member?.file_range();
            read_file(&data, start..start.saturating_add(size), &mut entries)?;
        }
    } else {
        read_file(&data, 0..size, &mut entries)?;
    }
    Ok(entries)
}

fn read_file(data: &ReadCache<File>, file: Range<u64>, entries: &mut Vec<Entry>) -> Result<()> {
    let size = file.end - file.start;
    let head = bytes_at(data, file.start, size.min(64))?;
    if head.starts_with(&MAGIC.to_le_bytes()[..4]) {
        return read_fat_binaries(data, file, entries);
    }
    if let Some(target) = Elf::target_of(head) {
        let (kind, module, packing) = (EntryKind::Cubin, file.start, Packing::None);
        entries.push(Entry { kind, target, module, identifier: None, stored_at: file, packing });
        return Ok(());
    }
    let object = object::File::parse(data.range(file.start, size))?;
    let with_code = SECTIONS.iter().find(|names| object.sections().any(|it| is_named(&it, names)));
    let sections =
        object.sections().filter(|it| with_code.is_some_and(|names| is_named(it, names)));
    for (offset, size) in sections.filter_map(|section| section.file_range()) {
        let start = file.start.saturating_add(offset);
        read_fat_binaries(data, start..start.saturating_add(size), entries)?;
    }
    Ok(())
}

fn is_named<'a>(section: &impl ObjectSection<'a>, names: &[&str; 2]) -> bool {
    section.name().is_ok_and(|name| names.contains(&name))
}

fn read_fat_binaries(
    data: &ReadCache<File>,
    mut rest: Range<u64>,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    /// Linkers pad between fat binaries, in multiples of this.
    const ALIGNMENT: u64 = 8;
    while rest.end - rest.start >= HEADER_SIZE {
        let (module, header) = (rest.start, bytes_at(data, rest.start, HEADER_SIZE)?);
        if number(header, 0..8) == 0 {
            rest.start += ALIGNMENT;
            continue;
        }
        let is_known = number(header, 0..4) == MAGIC && number(header, 6..8) == HEADER_SIZE;
        ensure!(is_known, "a fat binary has an unknown header");
        let mut offset = module + HEADER_SIZE;
        rest.start = offset.saturating_add(number(header, 8..16));
        ensure!(rest.start <= rest.end, "a fat binary is cut short");
        while offset < rest.start {
            let (entry, end) = read_entry(data, module, offset)?;
            ensure!(end <= rest.start, "an entry is cut short");
            entries.extend(entry);
            offset = end;
        }
    }
    Ok(())
}

/// Also returns where the entry ends. The linker's own input, which no tool prints, is passed over.
fn read_entry(data: &ReadCache<File>, module: u64, offset: u64) -> Result<(Option<Entry>, u64)> {
    const ZLIB: u64 = 0x1000;
    const LZ4: u64 = 0x2000;
    const ZSTD: u64 = 0x8000;
    const SPECIFIC: u64 = 0x10_0000;
    const FAMILY: u64 = 0x20_0000;

    let header = bytes_at(data, offset, ENTRY_HEADER_SIZE)?;
    let [
        kind,
        header_size,
        size,
        packed_size,
        target,
        name_offset,
        name_size,
        flags,
        key,
        whole_size,
    ] = [0..2, 4..8, 8..16, 16..20, 28..32, 32..36, 36..40, 40..48, 48..56, 56..64]
        .map(|field| number(header, field));
    ensure!(header_size >= ENTRY_HEADER_SIZE, "an entry has an unknown header");
    let start = offset + header_size;
    let end = start.saturating_add(size);
    let kind = match kind {
        1 => EntryKind::Ptx,
        2 => EntryKind::Cubin,
        8 => return Ok((None, end)),
        _ => bail!("an entry is of the unknown kind {kind}"),
    };
    let (packing, stored_size) = match (flags & (ZLIB | LZ4 | ZSTD), key) {
        (0, 0) => (Packing::None, size),
        (LZ4, 0) => (Packing::Lz4(whole_size), packed_size),
        (ZSTD, 0) => (Packing::Zstd(whole_size), packed_size),
        _ => bail!("an entry is packed in an unknown way"),
    };
    ensure!(stored_size <= size && name_offset + name_size <= header_size, "an entry is damaged");
    let suffix = match flags & (SPECIFIC | FAMILY) {
        0 => TargetSuffix::None,
        FAMILY => TargetSuffix::Family,
        _ => TargetSuffix::Specific,
    };
    let name = String::from_utf8_lossy(bytes_at(data, offset + name_offset, name_size)?);
    let entry = Entry {
        kind,
        target: Target { number: target.try_into()?, suffix },
        module,
        identifier: Some(name.replace(char::is_control, "")).filter(|name| !name.is_empty()),
        stored_at: start..start + stored_size,
        packing,
    };
    Ok((Some(entry), end))
}

fn bytes_at(data: &ReadCache<File>, offset: u64, size: u64) -> Result<&[u8]> {
    data.read_bytes_at(offset, size).ok().context("the file is cut short")
}

fn number(header: &[u8], field: Range<usize>) -> u64 {
    header[field].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Entry {
    /// Reads and unpacks the entry of the file at `path`.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let stored_size = self.stored_at.end - self.stored_at.start;
        let size = match self.packing {
            Packing::None => stored_size,
            Packing::Lz4(size) | Packing::Zstd(size) => size,
        };
        ensure!(size.max(stored_size) <= MAX_FILE_SIZE, "it is over the limit of 1 GiB");
        let (mut file, mut stored) = (File::open(path)?, vec![0; stored_size as usize]);
        file.seek(SeekFrom::Start(self.stored_at.start))?;
        file.read_exact(&mut stored)?;
        Ok(match self.packing {
            Packing::None => stored,
            Packing::Lz4(_) => lz4_flex::block::decompress(&stored, size as usize)?,
            Packing::Zstd(_) => {
                let mut bytes = Vec::with_capacity(size as usize);
                ruzstd::decoding::FrameDecoder::new().decode_all_to_vec(&stored, &mut bytes)?;
                bytes
            }
        })
    }
}
