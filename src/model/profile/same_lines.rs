//! Tells whether the lines that GPGPU-Sim counted are a PTX module's.
//!
//! Its rows have no code. They fit if each is on an instruction, those with accesses to memory are on
//! such accesses, and each function that ran was counted from its first instruction.

use line_index::LineIndex;
use ptxls_syntax::ItemKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::counts::Counter;
use super::simulator::Module;
use crate::isa::InstructionKind as Kind;
use crate::model::database::{Db, Image, Item};
use crate::model::instructions::Instructions;
use crate::model::{self, poll_cancellation};

/// The first instruction that ends on a line. The simulator notes the line when it meets the semicolon.
#[derive(Clone, Copy)]
pub(super) struct PtxLine {
    pub function: (Item, usize),
    pub index: usize,
    kind: Kind,
}

#[derive(Default)]
pub(super) struct PtxLines {
    /// By the line in the file, counted from 1.
    pub by_number: FxHashMap<i64, PtxLine>,
    /// How many instructions each function has.
    pub sizes: FxHashMap<(Item, usize), usize>,
    /// The line of each function's first instruction.
    entries: Vec<i64>,
    is_in_dump: bool,
    is_ptxplus: bool,
}

impl PtxLines {
    /// `first_line` is the image's, and becomes the next image's.
    pub fn new(db: &dyn Db, image: Image, first_line: &mut i64) -> PtxLines {
        let mut lines = PtxLines {
            is_in_dump: image.items_of_kind(db, ItemKind::PtxDumpHeader).next().is_some(),
            is_ptxplus: model::module_scope(db, image).is_ptxplus,
            ..PtxLines::default()
        };
        for &item in image.items(db) {
            poll_cancellation();
            if item.kind(db) == ItemKind::PtxFunction {
                lines.add(db, item, *first_line);
            }
            *first_line += memchr::memchr_iter(b'\n', item.text(db).as_bytes()).count() as i64;
        }
        lines
    }

    fn add(&mut self, db: &dyn Db, item: Item, first_line: i64) {
        let index_of_lines = LineIndex::new(item.text(db));
        let bodies = model::ptx::resolve_bodies(db, item, &model::parse(db, item));
        for (position, body) in bodies.iter().enumerate() {
            let function = (item, position);
            self.sizes.insert(function, body.instructions.len());
            for (index, instruction) in body.instructions.iter().enumerate() {
                let line =
                    first_line + i64::from(index_of_lines.line_col(instruction.range.end()).line);
                let kind = Instructions::Ptx(body).kind(index);
                self.by_number.entry(line).or_insert(PtxLine { function, index, kind });
                self.entries.extend((index == 0).then_some(line));
            }
        }
    }

    /// What to add to a row's line to get the file's. The error completes "It measures `a.ptx`, and …".
    pub fn shift_for(&self, module: &Module) -> Result<i64, String> {
        if !self.is_in_dump {
            return self.check(module, 0).map(|()| 0);
        }
        // A dump moves its PTX down. The lowest row is some function's first instruction.
        let lowest = module.rows.keys().next().map_or(0, |&line| i64::from(line));
        let shifts = self.entries.iter().map(|entry| entry - lowest);
        let mut fitting = shifts.filter(|&shift| self.check(module, shift).is_ok());
        match (fitting.next(), fitting.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => {
                Err("its rows fit several functions of this dump; open that file".to_owned())
            }
            (None, _) => Err("its rows fit no PTX in this dump".to_owned()),
        }
    }

    fn check(&self, module: &Module, shift: i64) -> Result<(), String> {
        let mut entered = FxHashSet::default();
        for (&line, counts) in &module.rows {
            let number = i64::from(line) + shift;
            let own = self
                .by_number
                .get(&number)
                .ok_or_else(|| format!("line {number} here has no instruction"))?;
            if entered.insert(own.function) && own.index > 0 {
                return Err(format!(
                    "its rows start in the middle of a function, at line {number}"
                ));
            }
            let accesses = [
                (Counter::SharedAccesses, "shared", &[Kind::Shared][..]),
                (Counter::GlobalAccesses, "global", &[Kind::Global, Kind::Local, Kind::Constant]),
            ];
            // Any operand of PTXPlus can be in memory.
            let may_be_any = self.is_ptxplus
                || matches!(own.kind, Kind::Generic | Kind::Async | Kind::Texture | Kind::Other);
            for (counter, space, kinds) in accesses {
                if counts.get(counter) > 0 && !may_be_any && !kinds.contains(&own.kind) {
                    return Err(format!(
                        "line {number} here is no access to {space} memory, as it is there"
                    ));
                }
            }
        }
        Ok(())
    }
}
