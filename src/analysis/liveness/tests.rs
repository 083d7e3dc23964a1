//! Compares with the tables of `nvdisasm -plr`. `PTXLS_PLR` names a folder of further `.nvdisasm` files that have them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ptxls_syntax::ItemKind;

use super::*;
use crate::model::{self, Workspace};
use crate::testing::{corpus, files_under, read};

/// Where the column of each general register ends.
struct Columns(Vec<(usize, u32)>);

impl Columns {
    fn new(function: &str) -> Option<Columns> {
        let rows = function.lines().filter_map(|line| Some(line.split_once("// |")?.1));
        let numbers = rows.skip_while(|row| !row.contains("GPR")).nth(1)?.split('|').next()?;
        let column = |(end, _)| Some((end, numbers[..end].rsplit(' ').next()?.parse().ok()?));
        Some(Columns(numbers.match_indices(' ').filter_map(column).collect()))
    }

    fn marked(&self, row: &str, marks: [char; 2]) -> BTreeSet<u32> {
        let is_marked = |end: usize| row.get(end - 1..end).is_some_and(|cell| cell.contains(marks));
        self.0.iter().filter(|column| is_marked(column.0)).map(|column| column.1).collect()
    }
}

#[derive(Default)]
struct Comparison {
    functions: usize,
    instructions: usize,
    /// An example for each mnemonic whose reads or writes differ.
    uses: BTreeMap<String, String>,
    /// For each function, the last instruction whose count differs.
    counts: Vec<String>,
}

impl Comparison {
    fn add_file(&mut self, path: &Path) {
        let (mut workspace, text) = (Workspace::default(), read(path));
        let file = workspace.open(&text, ItemKind::SassFunction);
        let snapshot = workspace.snapshot();
        let items = snapshot.document(file).items();
        for placed in items.iter().filter(|placed| placed.kind == ItemKind::SassFunction) {
            self.add_function(snapshot.db(), placed.item, path);
        }
    }

    fn add_function(&mut self, db: &dyn Db, item: Item, path: &Path) {
        let (listing, text) = (model::listing(db, item), item.text(db));
        let is_call = |index: usize| listing.instructions[index].flow == Flow::Call;
        let Some(columns) =
            Columns::new(text).filter(|_| !(0..listing.instructions.len()).any(is_call))
        else {
            return;
        };
        self.functions += 1;
        let mut last_difference = None;
        for (index, (listed, &ours)) in
            listing.instructions.iter().zip(live_registers(db, item)).enumerate()
        {
            let line = text[listed.range.start().into()..].lines().next().unwrap();
            let Some((_, row)) = line.split_once("// |") else { continue };
            self.instructions += 1;
            let place = || {
                format!(
                    "{} {} {:#x} {}",
                    path.display(),
                    listing.name.as_ref().unwrap(),
                    listed.address,
                    listed.syntax.code(text)
                )
            };
            let theirs =
                row.split(['|', ':', '^', 'v', 'x']).next().unwrap().trim().parse().unwrap_or(0);
            if ours != theirs {
                last_difference = Some(format!("{}: {ours} live, not {theirs}", place()));
            }
            // A pair's two rows each show the registers of both.
            if listing.instructions[index.saturating_sub(1)..=index]
                .iter()
                .any(|it| it.syntax.opens_pair)
            {
                continue;
            }
            for (is_written, mark) in [(false, 'v'), (true, '^')] {
                let mentions = ir::function_at(db, item, 0)
                    .mentions(index)
                    .iter()
                    .filter(|it| it.is_written == is_written);
                let registers =
                    mentions.flat_map(|it| it.registers()).filter(|it| it.file == File::General);
                let ours: BTreeSet<u32> = registers.map(Register::index).collect();
                let theirs = columns.marked(row, [mark, 'x']);
                if ours != theirs {
                    let example = format!("{}: `{mark}` on {ours:?}, not {theirs:?}", place());
                    self.uses.entry(listed.syntax.mnemonic.text.to_string()).or_insert(example);
                }
            }
        }
        self.counts.extend(last_difference);
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn live_registers_agree_with_nvdisasm() {
    let corpus = corpus();
    let mut comparison = Comparison::default();
    comparison.add_file(&corpus.join("generated/shapes/lineinfo.plr.nvdisasm"));
    if let Some(folder) = std::env::var_os("PTXLS_PLR") {
        files_under(folder.as_ref(), "nvdisasm").iter().for_each(|path| comparison.add_file(path));
    }
    let Comparison { functions, instructions, uses, counts } = comparison;
    uses.values().chain(&counts).for_each(|difference| println!("{difference}"));
    println!(
        "{functions} functions, {instructions} instructions: {} mnemonics and {} functions differ",
        uses.len(),
        counts.len()
    );
    assert!(instructions > 0 && uses.is_empty() && counts.is_empty());
}
