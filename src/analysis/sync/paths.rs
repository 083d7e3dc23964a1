//! Rehearses a function with one guess after another, until its synchronisation has all been run.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::fault::{Fault, Finding};
use super::guess::{Exception, Guess};
use super::readers::ignored_tests;
use super::script::Script;
use super::stage::{Notes, Stage};
use crate::isa::ptx::Duty;

/// One ends a loop that counts by one, and the other takes the far side of a test for zero.
const SMALL_GUESSES: [Guess; 2] = [Guess::all(6), Guess::all(0)];
/// What one flag or size may be while the others are large.
const EXCEPTIONAL_NUMBERS: [u32; 2] = [0, 1];
const MOST_EXCEPTIONS: usize = 6;

/// What the guesses so far have shown.
struct Paths {
    findings: Vec<Finding>,
    has_run: Vec<bool>,
    ignores_a_test: bool,
}

pub(super) fn try_paths(script: &Script, notes: &mut Notes) -> Vec<Finding> {
    let findings = ignored_tests(script);
    let (ignores_a_test, has_run) = (!findings.is_empty(), vec![false; script.cues.len()]);
    let mut paths = Paths { findings, has_run, ignores_a_test };
    let mut usual = paths.rehearse(script, notes, Guess::USUAL);
    paths.take(&mut usual, |_, _| true);
    if !usual.has_guessed() {
        return paths.findings;
    }
    let is_unsure =
        paths.findings.iter().any(may_lack_code) && paths.unrun_duties(script).next().is_some();
    let needs_large = is_unsure || (!script.is_about_lanes && has_unturned_loop(&usual));
    let Stage { deciders, source_bits, visitors, .. } = usual;
    if needs_large {
        paths.try_large(script, notes);
    }
    for guess in SMALL_GUESSES {
        if paths.has_more(script) && notes.has_steps_left() {
            // A small guess may break what the kernel assumes, so it only speaks for code that is new.
            paths.take(&mut paths.rehearse(script, notes, guess), |it, has_run| {
                ends(it).any(|step| !has_run[step]) || matches!(it.fault, Fault::Leaked { .. })
            });
        }
    }
    let (source_bits, mut tried) = (source_bits.into_inner(), Vec::<Exception>::new());
    let mut searched = FxHashSet::default();
    for (step, sources) in deciders {
        if tried.len() == MOST_EXCEPTIONS || script.is_about_lanes {
            break;
        }
        let Some(duty) = paths.duty_behind(script, step, &visitors, &mut searched) else {
            continue;
        };
        for exception in
            EXCEPTIONAL_NUMBERS.iter().flat_map(|&it| source_bits.exceptions(sources, it))
        {
            let has_room = tried.len() < MOST_EXCEPTIONS && notes.has_steps_left();
            if has_room && !paths.has_run[duty] && !tried.contains(&exception) {
                tried.push(exception);
                paths.try_exception(script, notes, exception);
            }
        }
    }
    paths.findings
}

impl Paths {
    fn rehearse<'a>(&self, script: &'a Script, notes: &'a mut Notes, guess: Guess) -> Stage<'a> {
        let mut stage = Stage::new(script, notes, guess);
        // What follows a test that is ignored would only repeat that finding.
        if self.ignores_a_test {
            stage.lose_track();
        }
        stage.run(|_| false);
        stage.conclude();
        stage
    }

    /// Keeps the findings that `counts` accepts, given the steps that earlier guesses have run.
    fn take(&mut self, stage: &mut Stage, counts: impl Fn(&Finding, &[bool]) -> bool) {
        let known: FxHashSet<usize> = self.findings.iter().map(|it| it.at).collect();
        let found = stage.findings.drain(..);
        self.findings
            .extend(found.filter(|it| counts(it, &self.has_run) && !known.contains(&it.at)));
        self.has_run.iter_mut().zip(&stage.visitors).for_each(|(own, &warps)| *own |= warps != 0);
    }

    fn try_large(&mut self, script: &Script, notes: &mut Notes) {
        let mut stage = self.rehearse(script, notes, Guess::LARGE);
        if self.unrun_duties(script).any(|it| stage.visitors[it] != 0) {
            // The first guess has skipped some synchronisation, which every real launch may run.
            let is_shown = |at| stage.findings.iter().any(|own| own.at == at);
            self.findings.retain(|it| !may_lack_code(it) || is_shown(it.at));
        }
        self.take(&mut stage, |_, _| true);
    }

    /// Two flags may always agree, so only a fault that lies wholly in new code counts.
    fn try_exception(&mut self, script: &Script, notes: &mut Notes, exception: Exception) {
        let guess = Guess { exception: Some(exception), ..Guess::USUAL };
        self.take(&mut self.rehearse(script, notes, guess), |it, has_run| {
            it.other.is_some() && ends(it).all(|step| !has_run[step])
        });
    }

    fn unrun_duties(&self, script: &Script) -> impl Iterator<Item = usize> {
        (0..self.has_run.len()).filter(|&it| script.cues[it].duty.is_some() && !self.has_run[it])
    }

    /// A duty that has not run, and that a step guards or leads to through code that has no `visitors`.
    /// `searched` has the blocks that were looked at before.
    fn duty_behind(
        &self,
        script: &Script,
        step: usize,
        visitors: &[u32],
        searched: &mut FxHashSet<usize>,
    ) -> Option<usize> {
        let is_unrun_duty = |it: &usize| script.cues[*it].duty.is_some() && !self.has_run[*it];
        if script.operation(step).operator.transfer().is_none() {
            return Some(step).filter(is_unrun_duty);
        }
        let graph = &script.structure.graph;
        let mut pending = VecDeque::from_iter(graph.successors(script.block_of(step)));
        while let Some(block) = pending.pop_front() {
            if searched.insert(block) && script.steps_in(block).all(|it| visitors[it] == 0) {
                match script.steps_in(block).find(is_unrun_duty) {
                    Some(duty) => return Some(duty),
                    None => pending.extend(graph.successors(block)),
                }
            }
        }
        None
    }

    /// Whether another path may show more. Any path may leak tensor memory.
    fn has_more(&self, script: &Script) -> bool {
        script.cues.iter().zip(&self.has_run).any(|(cue, &has_run)| match cue.duty {
            Some(Duty::Allocate) => !script.is_machine_code(),
            duty => {
                !has_run
                    && (duty.is_some()
                        || (cue.company.is_some() && !script.is_machine_code())
                        || (cue.may_access_shared && !script.is_about_lanes))
            }
        })
    }
}

fn ends(finding: &Finding) -> impl Iterator<Item = usize> {
    [finding.at].into_iter().chain(finding.other)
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
