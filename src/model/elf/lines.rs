//! Line tables, which say where each address of a function came from.

use ptxls_syntax::elf::{self, Section, number};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::model::origin::{Frame, Origin};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineTable {
    /// Each function's addresses in order, with the origin that holds from there on.
    by_function: FxHashMap<SmolStr, Vec<(u64, Option<Origin>)>>,
}

/// A row that a DWARF line program emits, with NVIDIA's additions for inlined code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineRow {
    pub address: u64,
    pub file: u64,
    pub line: u64,
    /// The row of the call that this was inlined at, counted from 1 in its sequence, or else 0.
    pub context: u64,
    /// Where the inlined function's name starts in `.debug_str`.
    pub function_offset: u64,
}

impl LineRow {
    /// The state at the start of a sequence.
    pub const FIRST: LineRow =
        LineRow { address: 0, file: 1, line: 1, context: 0, function_offset: 0 };
}

/// What the numbers in a row stand for.
#[derive(Default)]
pub struct LineNames {
    pub files: FxHashMap<u64, SmolStr>,
    /// By [`LineRow::function_offset`].
    pub functions: FxHashMap<u64, SmolStr>,
}

/// Whether the program at `start` of its section knows where in `.debug_str` its names begin.
///
/// The linker joins each object's program and strings, but leaves every `base` at 0. A later
/// program would then give its functions the names of the first one's.
pub(super) fn knows_its_names(start: u64, base: u64) -> bool {
    start == 0 || base != 0
}

impl LineTable {
    /// Reads the sections as `cuobjdump -elf` prints them. Each sequence of `program` is for the
    /// function that the next of its `relocations` names. `strings` is `.debug_str`.
    pub fn new(program: &str, relocations: &str, strings: &str) -> LineTable {
        let relocations = elf::parse(relocations);
        let mut functions: Vec<_> = Section::new(&relocations).relocation_rows().collect();
        functions.sort_by_key(|relocation| relocation.offset);
        let mut functions = functions.into_iter();
        let (mut table, mut names) = (LineTable::default(), LineNames::default());
        let (mut folders, mut is_listing_folders) = (vec![""], false);
        let (mut rows, mut row) = (Vec::new(), LineRow::FIRST);
        let mut program_start = 0;
        for line in program.lines().map(str::trim) {
            let words: Vec<&str> = line.split_whitespace().collect();
            let at = |index: usize| words.get(index).copied().and_then(number);
            match words[..] {
                ["The", table, ..] => {
                    is_listing_folders = table == "Directory";
                    // A linked cubin has one program for each of its objects.
                    folders.truncate(if is_listing_folders { 1 } else { folders.len() });
                }
                [_, ..] if is_listing_folders => folders.push(line),
                ["Offset", "in", ".debug_str:", ..] => {
                    let base = at(3).filter(|&base| knows_its_names(program_start, base));
                    names.functions = base.map(|it| strings_from(strings, it)).unwrap_or_default();
                }
                ["Offset:", _] => program_start = at(1).unwrap_or(0),
                ["Set", "File", "Name", ..] => row.file = at(5).unwrap_or(0),
                ["Advance", "Line", ..] => row.line = at(5).unwrap_or(0),
                ["Advance", "PC", .., address] => {
                    row.address = number(address).unwrap_or(row.address)
                }
                ["Extended", _, _, "Set", "context", ..] => {
                    row.context = at(6).unwrap_or(0);
                    row.function_offset = at(11).unwrap_or(u64::MAX);
                }
                ["Special", ..] => {
                    (row.address, row.line) = (at(8).unwrap_or(row.address), at(14).unwrap_or(0));
                    rows.push(row);
                }
                ["Copy"] => rows.push(row),
                [.., "End", "of", "Sequence"] => {
                    if let Some(function) = functions.next() {
                        table.add_sequence(function.symbol.text.into(), &rows, &names);
                    }
                    (rows, row) = (Vec::new(), LineRow::FIRST);
                }
                [_, _, _, _, ref name @ ..] if let (Some(entry), Some(folder)) = (at(0), at(1)) => {
                    let folder = folders.get(folder as usize).filter(|folder| !folder.is_empty());
                    let folder = folder.map_or(String::new(), |folder| format!("{folder}/"));
                    names.files.insert(entry, (folder + &name.join(" ")).into());
                }
                _ => {}
            }
        }
        table
    }

    /// Adds all the rows of one function, in the order of its program.
    pub fn add_sequence(&mut self, function: SmolStr, rows: &[LineRow], names: &LineNames) {
        let mut origins: Vec<(u64, Option<Origin>)> = Vec::with_capacity(rows.len());
        for row in rows {
            let call = usize::try_from(row.context).ok().and_then(|row| row.checked_sub(1));
            let caller = call.and_then(|index| origins.get(index)?.1.clone());
            let origin = match u32::try_from(row.line) {
                Ok(line @ 1..) => {
                    let path = names.files.get(&row.file).cloned().unwrap_or_default();
                    let function = call.and(names.functions.get(&row.function_offset)).cloned();
                    Some(Origin::new(Frame { function, ..Frame::new(path, line) }, caller))
                }
                // Code that has no line of its own still belongs to its call.
                _ => caller,
            };
            origins.push((row.address, origin));
        }
        self.by_function.insert(function, origins);
    }

    /// In the table of the cubin's own PTX, paths are empty.
    pub fn origin_at(&self, function: &str, address: u64) -> Option<&Origin> {
        let rows = self.by_function.get(function)?;
        rows[..rows.partition_point(|row| row.0 <= address)].last()?.1.as_ref()
    }
}

/// The strings of a printed `.debug_str`, one to a line, by their offsets from `base`.
fn strings_from(section: &str, base: u64) -> FxHashMap<u64, SmolStr> {
    let strings = section.lines().skip_while(|line| !line.contains(".debug_str")).skip(1);
    let placed = strings.scan(0, |end: &mut u64, string| {
        Some((std::mem::replace(end, *end + string.len() as u64 + 1), string))
    });
    placed.filter_map(|(offset, string)| Some((offset.checked_sub(base)?, string.into()))).collect()
}
