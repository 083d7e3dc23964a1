//! Rehearses a function with one guess after another, until its synchronisation has all been run.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashSet;

use super::fault::{Fault, Finding};
use super::readers::ignored_tests;
use super::script::{Script, Setting};
use super::stage::{Notes, Stage};
use crate::ir::{self, Structure};
use crate::isa::ptx::Duty;
use crate::isa::{Generation, MOST_BLOCK_THREADS};
use crate::model::launch::Launch;
use crate::model::{Db, Instructions, Item};

/// It fills a pipeline of tiles several times.
const USUAL_GUESS: u32 = 512;
/// It gives a block that works through many tiles a second one.
const LARGE_GUESS: u32 = 2048;
/// One ends a loop that counts by one, and the other takes the far side of a test for zero.
const SMALL_GUESSES: [u32; 2] = [6, 0];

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
    let setting = Setting::new(function, instructions, block);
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
    let Some(script) = is_followed.then(|| Script::new(setting, structure)).flatten() else {
        return Vec::new();
    };
    let (mut findings, mut has_run) = (ignored_tests(&script), vec![false; script.cues.len()]);
    let ignores_a_test = !findings.is_empty();
    let mut guesses = VecDeque::from([USUAL_GUESS]);
    while let Some(guess) = guesses.pop_front() {
        let mut stage = Stage::new(&script, notes, guess);
        // What follows a test that is ignored would only repeat that finding.
        if ignores_a_test {
            stage.lose_track();
        }
        stage.run();
        stage.conclude();
        if guess == LARGE_GUESS && unrun_duties(&script, &has_run).any(|it| stage.visitors[it] != 0)
        {
            // The first guess has skipped some synchronisation, which every real launch may run.
            findings.retain(|it| {
                !may_lack_code(it) || stage.findings.iter().any(|own| own.at == it.at)
            });
        }
        // A small guess may break what the kernel assumes, so it only speaks for code that is new.
        let is_new = |it: &Finding| {
            [Some(it.at), it.other].iter().flatten().any(|&step| !has_run[step])
                || matches!(it.fault, Fault::Leaked { .. })
                || guess == LARGE_GUESS
        };
        let known: FxHashSet<usize> = findings.iter().map(|it| it.at).collect();
        findings
            .extend(stage.findings.drain(..).filter(|it| is_new(it) && !known.contains(&it.at)));
        has_run.iter_mut().zip(&stage.visitors).for_each(|(own, &visitors)| *own |= visitors != 0);
        if guess == USUAL_GUESS && stage.has_guessed() {
            let is_unsure = findings.iter().any(may_lack_code)
                && unrun_duties(&script, &has_run).next().is_some();
            if is_unsure || (!script.is_about_lanes && has_unturned_loop(&stage)) {
                guesses.push_back(LARGE_GUESS);
            }
            guesses.extend(SMALL_GUESSES);
        }
        if guesses.front() != Some(&LARGE_GUESS) && !has_more(&script, &has_run) {
            break;
        }
    }
    findings
}

/// Whether a finding says that something is missing, on a path that a guess chose.
fn may_lack_code(finding: &Finding) -> bool {
    finding.guess.is_some()
        && matches!(
            finding.fault,
            Fault::InFlight { .. }
                | Fault::Race { .. }
                | Fault::Released { .. }
                | Fault::ProxyFence { .. }
        )
}

fn unrun_duties(script: &Script, has_run: &[bool]) -> impl Iterator<Item = usize> {
    (0..has_run.len()).filter(|&step| script.cues[step].duty.is_some() && !has_run[step])
}

/// Whether a loop has done its synchronisation only once, although nothing cut the rehearsal short.
fn has_unturned_loop(stage: &Stage) -> bool {
    let is_unturned = |step: usize| {
        stage.script.cues[step].duty.is_some_and(|it| it != Duty::Test)
            && stage.visitors[step] != 0
            && !stage.is_repeated[step]
            && stage.script.is_in_loop(step)
    };
    let is_cut_short = stage.warps.iter().any(|it| it.steps_run > stage.allowed_steps());
    !is_cut_short && (0..stage.visitors.len()).any(is_unturned)
}

/// Whether another path may show more. Any path may leak tensor memory.
fn has_more(script: &Script, has_run: &[bool]) -> bool {
    script.cues.iter().zip(has_run).any(|(cue, &has_run)| match cue.duty {
        Some(Duty::Allocate) => !script.is_machine_code(),
        duty => {
            !has_run
                && (duty.is_some()
                    || cue.company.is_some()
                    || (cue.may_access_shared && !script.is_about_lanes))
        }
    })
}
