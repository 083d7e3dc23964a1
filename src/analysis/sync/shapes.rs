//! A bound on a block's threads leaves its shape open, which matters to a kernel that reads `%tid.y`.

use std::cmp::Reverse;
use std::mem::discriminant;

use super::fault::Finding;
use super::guess::Guess;
use super::paths::try_paths;
use super::script::{Script, dimensions};
use super::stage::{Notes, Stage};
use crate::isa::Space;
use crate::model::launch::Shape;

/// A shape is taken to fit once a barrier has opened this often.
const FIRST_ROUNDS: u32 = 8;

/// The faults, besides `known`, that show in every shape that fits the kernel. There are none if the search takes too long.
pub(super) fn in_every_shape(
    script: &mut Script,
    notes: &mut Notes,
    threads: u32,
    known: &[Finding],
) -> Vec<Finding> {
    let function = script.function;
    let mut reaches = function.operations().iter().flat_map(|it| function.reaches(it));
    if !reaches.any(|it| it.space == Space::Shared)
        && script.cues.iter().all(|it| it.duty.is_none())
    {
        return Vec::new();
    }
    let mut common = None::<Vec<Finding>>;
    let (indexes, sizes) = (dimensions(function, "%tid"), dimensions(function, "%ntid"));
    for shape in shapes(threads, indexes) {
        // A kernel that reads an index and no size has a shape in mind, in which that index varies.
        let is_meant = sizes > 0 || !shape.0[..indexes.into()].contains(&1);
        if !notes.has_steps_left() || !script.try_shape(shape) {
            return Vec::new();
        }
        if let Some(common) = &mut common {
            confirm(script, notes, common);
        } else if is_meant && fits(script, notes) {
            let mut found = try_paths(script, notes);
            found.retain(|it| !is_among(script, known, it));
            common = Some(found);
        }
        if common.as_ref().is_some_and(Vec::is_empty) {
            break;
        }
    }
    common.unwrap_or_default()
}

/// In a wrong shape, accesses leave their variables, or two threads take the same place in one.
fn fits(script: &Script, notes: &mut Notes) -> bool {
    let mut stage = Stage::new(script, notes, Guess::USUAL);
    let is_wrong = |stage: &Stage| stage.has_overrun || stage.has_collided;
    // Tiles repeat, so that nearly always shows in the first ones.
    stage.run(|it| is_wrong(it) || it.barriers.iter().any(|it| it.rounds > FIRST_ROUNDS));
    stage.conclude();
    !is_wrong(&stage)
}

/// Drops the findings that the script's shape does not show, unless it is no shape for this kernel.
fn confirm(script: &Script, notes: &mut Notes, findings: &mut Vec<Finding>) {
    let guess_of = |finding: &Finding| finding.guess.unwrap_or(Guess::USUAL);
    let mut guesses = Vec::from_iter(findings.iter().map(guess_of));
    guesses.dedup();
    for guess in guesses {
        let is_settled = |stage: &Stage, it: &Finding| {
            // Threads may share a place on purpose, so only where overruns show does that rule a shape out.
            let is_wrong =
                stage.has_overrun || (stage.has_collided && script.has_fixed_variables());
            guess_of(it) != guess || is_wrong || is_among(script, &stage.findings, it)
        };
        let mut stage = Stage::new(script, notes, guess);
        stage.run(|stage| findings.iter().all(|it| is_settled(stage, it)));
        stage.conclude();
        findings.retain(|it| is_settled(&stage, it));
    }
}

/// Another shape may meet the same missing barrier at a neighbouring access.
fn is_among(script: &Script, all: &[Finding], finding: &Finding) -> bool {
    let key = |it: &Finding| (discriminant(&it.fault), script.cues[it.at].duties_before);
    all.iter().any(|it| key(it) == key(finding))
}

/// The likeliest come first. A kernel that reads all three indexes most often only numbers its threads.
fn shapes(threads: u32, dimensions: u8) -> Vec<Shape> {
    let divisors = |of: u32| (1..=of).filter(move |it| of.is_multiple_of(*it));
    let extents =
        divisors(threads).flat_map(|x| divisors(threads / x).map(move |y| [x, y, threads / x / y]));
    let possible = extents.filter(|it| dimensions > 2 || it[2] == 1);
    let mut shapes: Vec<_> =
        possible.filter_map(|it| Shape::new(&it.map(u64::from)).ok()).collect();
    shapes.sort_by_key(|&Shape([x, y, _])| (if dimensions > 2 { 0 } else { x.max(y) }, Reverse(x)));
    shapes
}
