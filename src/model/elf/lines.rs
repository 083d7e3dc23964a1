//! Line information, from the programs that `cuobjdump -elf` prints in words.

use ptxls_syntax::elf::{self, Section, number};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineTable {
    files: FxHashMap<u64, String>,
    by_function: FxHashMap<SmolStr, Vec<Row>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Row {
    address: u64,
    file: u64,
    line: u64,
}

const FIRST_ROW: Row = Row { address: 0, file: 1, line: 1 };

impl LineTable {
    /// Each sequence of `program` is for the function that the next of its `relocations` names.
    pub fn new(program: &str, relocations: &str) -> LineTable {
        let relocations = elf::parse(relocations);
        let mut functions: Vec<_> = Section::new(&relocations).relocation_rows().collect();
        functions.sort_by_key(|relocation| relocation.offset);
        let mut functions = functions.into_iter();
        let mut table = LineTable::default();
        let (mut folders, mut is_listing_folders) = (vec![""], false);
        let (mut rows, mut row) = (Vec::new(), FIRST_ROW);
        for line in program.lines().map(str::trim) {
            let words: Vec<&str> = line.split_whitespace().collect();
            let at = |index: usize| words.get(index).copied().and_then(number);
            match words[..] {
                ["The", table, ..] => is_listing_folders = table == "Directory",
                [_, ..] if is_listing_folders => folders.push(line),
                ["Set", "File", "Name", ..] => row.file = at(5).unwrap_or(0),
                ["Advance", "Line", ..] => row.line = at(5).unwrap_or(0),
                ["Advance", "PC", .., address] => {
                    row.address = number(address).unwrap_or(row.address)
                }
                ["Special", ..] => {
                    (row.address, row.line) = (at(8).unwrap_or(row.address), at(14).unwrap_or(0));
                    rows.push(row);
                }
                ["Copy"] => rows.push(row),
                [.., "End", "of", "Sequence"] => {
                    let rows = std::mem::take(&mut rows);
                    table.by_function.extend(
                        functions.next().map(|function| (function.symbol.text.into(), rows)),
                    );
                    row = FIRST_ROW;
                }
                [_, _, _, _, ref name @ ..] if let (Some(entry), Some(folder)) = (at(0), at(1)) => {
                    let folder = folders.get(folder as usize).filter(|folder| !folder.is_empty());
                    table.files.insert(
                        entry,
                        folder.map_or(String::new(), |folder| format!("{folder}/"))
                            + &name.join(" "),
                    );
                }
                _ => {}
            }
        }
        table
    }

    /// The file, which is empty for the cubin's own PTX, and the line.
    pub fn line_at(&self, function: &str, address: u64) -> Option<(&str, u32)> {
        let rows = self.by_function.get(function)?;
        let row = rows[..rows.partition_point(|row| row.address <= address)].last()?;
        let line = u32::try_from(row.line).ok().filter(|&line| line > 0)?;
        Some((self.files.get(&row.file).map_or("", String::as_str), line))
    }
}
