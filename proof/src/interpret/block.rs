//! Runs one block: its warps in turn, and the barriers between them.

use anyhow::{Result, bail, ensure};

use super::program::{Action, Barrier, Position, Program, WARP_SIZE};
use super::thread::{Spaces, State, Thread};
use super::warp::Warp;

/// How many instructions a warp runs before the next has its turn.
const TURN: u64 = 4096;
/// How many instructions the warps of a block may run in all.
const STEP_LIMIT: u64 = 500_000;
const BARRIER_COUNT: usize = 16;

pub(super) fn run_block(program: &Program, spaces: &mut Spaces, position: Position) -> Result<()> {
    let start = |thread| Thread::new(&program.functions[0], Position { thread, ..position });
    let mut threads: Vec<_> = (0..position.threads).map(start).collect();
    let mut arrivals = [0; BARRIER_COUNT];
    let mut clock = 0;
    loop {
        let clock_before = clock;
        for threads in threads.chunks_mut(WARP_SIZE) {
            let mut warp = Warp { program, threads, spaces };
            let end_of_turn = clock + TURN;
            while clock < end_of_turn && warp.step(clock)? {
                clock += 1;
            }
        }
        let released = release_barriers(program, &mut threads, spaces, &mut arrivals)?;
        let Some(live) = threads.iter().find(|it| it.state != State::Exited) else {
            return Ok(());
        };
        let (thread, text) = (live.position.thread, &program.instructions[live.next].text);
        if clock == clock_before && !released {
            bail!("deadlock: thread {thread} waits at `{text}`");
        }
        ensure!(
            clock < STEP_LIMIT,
            "no end after {STEP_LIMIT} steps: thread {thread} is at `{text}`"
        );
    }
}

/// `arrivals` counts the threads that have passed each barrier without waiting.
fn release_barriers(
    program: &Program,
    threads: &mut [Thread],
    spaces: &mut Spaces,
    arrivals: &mut [u64; BARRIER_COUNT],
) -> Result<bool> {
    let live = threads.iter().filter(|it| it.state != State::Exited).count() as u64;
    let mut waiting: [Vec<(&mut Thread, &Barrier)>; BARRIER_COUNT] = Default::default();
    let mut expected = [u64::MAX; BARRIER_COUNT];
    let mut released = false;
    for thread in threads.iter_mut().filter(|it| it.state == State::AtBarrier) {
        let Action::Barrier(barrier) = &program.instructions[thread.next].action else { continue };
        let name = thread.read(&barrier.name, spaces)? as usize;
        ensure!(name < BARRIER_COUNT, "there is no barrier {name}");
        expected[name] = match &barrier.thread_count {
            Some(count) => thread.read(count, spaces)?,
            None => live,
        };
        if barrier.waits {
            waiting[name].push((thread, barrier));
        } else {
            arrivals[name] += 1;
            thread.resume();
            released = true;
        }
    }
    for (name, mut waiting) in waiting.into_iter().enumerate() {
        let voters = waiting.len() as u64;
        if arrivals[name] + voters < expected[name] {
            continue;
        }
        arrivals[name] = 0;
        released = true;
        let mut votes = 0;
        for (thread, barrier) in &mut waiting {
            if let Some(reduction) = &barrier.reduction {
                votes += thread.read(&reduction.vote, spaces)?;
            }
        }
        for (thread, barrier) in waiting {
            if let Some(reduction) = &barrier.reduction {
                thread.write(&reduction.destination, (reduction.result)(votes, voters));
            }
            thread.resume();
        }
    }
    Ok(released)
}
