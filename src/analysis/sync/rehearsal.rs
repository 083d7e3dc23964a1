//! Rehearses a function, for its findings or for what its waits cover.

use std::collections::BTreeMap;

use super::fault::Finding;
use super::paths::try_paths;
use super::script::{Script, Setting};
use super::shapes::in_every_shape;
use super::stage::Notes;
use crate::ir::{self, Structure};
use crate::isa::{Generation, MOST_BLOCK_THREADS};
use crate::model::launch::{Block, Launch};
use crate::model::{self, Db, Instructions, Item};

/// The instructions whose work or arrival a wait has covered, and those whose work it has left in flight.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub ended: Vec<usize>,
    pub left: Vec<usize>,
}

/// The findings, in the order of the code.
pub fn rehearse(setting: Setting, structure: &Structure) -> Vec<Finding> {
    let mut findings = run_all(setting, structure, &mut Notes::default());
    let operations = setting.function.operations();
    findings.iter_mut().for_each(|it| it.renumber(|step| operations[step].instruction as usize));
    findings.sort_by_key(|finding| finding.at);
    findings
}

/// What each wait of a function covers, by its instruction.
#[salsa::tracked(returns(ref), lru = 8)]
pub fn coverage(db: &dyn Db, item: Item, position: usize) -> BTreeMap<usize, Coverage> {
    let Some(instructions) = Instructions::of(db, item, position) else { return BTreeMap::new() };
    let (function, block) =
        (ir::function_at(db, item, position), Launch::of(db, item.image(db), instructions).block);
    let mut notes = Notes { covered: Some(BTreeMap::new()), ..Notes::default() };
    let elf = function.source.is_machine_code().then(|| model::elf(db, item.image(db)));
    let setting = Setting { elf, ..Setting::new(function, instructions, block) };
    run_all(setting, ir::structure(db, item, position), &mut notes);
    let mut found = BTreeMap::<usize, Coverage>::new();
    for (wait, steps) in notes.covered.into_iter().flatten() {
        let [ended, left] = steps.map(|it| function.instructions_of(it.into_iter().collect()));
        let own = found.entry(function.operations()[wait].instruction as usize).or_default();
        own.ended.extend(ended);
        own.left.extend(left);
    }
    found
}

fn run_all(setting: Setting, structure: &Structure, notes: &mut Notes) -> Vec<Finding> {
    // Before Volta, a barrier counts a warp when any of its lanes arrives.
    let is_followed =
        matches!(setting.function.source, ir::Source::Ptx | ir::Source::Sass(Generation::Volta))
            && setting.block.counted_threads() <= MOST_BLOCK_THREADS;
    let Some(mut script) = is_followed.then(|| Script::new(setting, structure)).flatten() else {
        return Vec::new();
    };
    let mut findings = try_paths(&script, notes);
    // A hover would also name what the shapes that do not fit have run.
    if let (Block::AtMost(bound), false) = (setting.block, script.is_sized())
        && script.is_whole
        && notes.covered.is_none()
    {
        findings.extend(in_every_shape(&mut script, notes, bound.threads(), &findings));
    }
    findings
}
