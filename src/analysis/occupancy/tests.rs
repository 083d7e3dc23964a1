use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use expect_test::expect;

use super::{Demand, Occupancy, Resource};
use crate::isa::{ARCHITECTURES, Generation, Residency, Target};

fn chip(number: u16) -> Residency {
    Target::sm(number).architecture().unwrap().residency.unwrap()
}

#[test]
fn the_limit_and_the_next_step_are_named() {
    let cases = [
        (80, 128, 255, 0, 1),
        (80, 256, 32, 0, 1),
        (80, 32, 32, 0, 1),
        (80, 128, 64, 49152, 1),
        (86, 1024, 32, 0, 1),
        (90, 128, 200, 100_000, 1),
        (90, 1024, 72, 0, 1),
        (120, 64, 32, 0, 6),
        (75, 256, 32, 70_000, 1),
    ];
    let describe = |(target, threads, registers, shared, barriers)| {
        let demand = Demand { threads, registers, shared, barriers };
        format!("{}\n", Occupancy::of_demand(&chip(target), demand))
    };
    expect![[r#"
        2 blocks per SM (13%), limited by registers; 168 registers would give 3
        8 blocks per SM (100%)
        32 blocks per SM (50%), limited by block slots
        3 blocks per SM (19%), limited by shared memory; 40960 bytes of shared memory would give 4
        1 block per SM (67%), limited by warp slots
        2 blocks per SM (13%), limited by registers and shared memory; 168 registers and 76800 bytes of shared memory would give 3
        no block fits an SM, limited by registers; 64 registers would give 1
        4 blocks per SM (17%), limited by barriers; 4 barriers would give 6
        no block fits an SM, limited by shared memory; 65536 bytes of shared memory would give 1
    "#]].assert_eq(&cases.map(describe).concat());
}

fn grid() -> impl Iterator<Item = Demand> {
    const THREADS: [u64; 14] = [1, 32, 33, 64, 96, 128, 160, 224, 256, 288, 384, 544, 768, 1024];
    const REGISTERS: [u64; 14] = [0, 10, 32, 33, 40, 48, 63, 65, 80, 104, 128, 168, 169, 255];
    const SHARED: [u64; 16] = [
        0, 1, 2049, 3200, 9800, 16384, 32768, 49152, 49153, 65536, 98304, 101_376, 101_377,
        166_912, 232_448, 232_449,
    ];
    THREADS.into_iter().flat_map(|threads| {
        REGISTERS.into_iter().flat_map(move |registers| {
            SHARED.into_iter().flat_map(move |shared| {
                [0, 1, 3, 16].map(|barriers| Demand { threads, registers, shared, barriers })
            })
        })
    })
}

#[test]
fn a_step_is_enough_and_one_more_of_any_part_is_too_much() {
    let mut steps = 0;
    for (chip, demand) in [60, 90].into_iter().flat_map(|it| grid().map(move |d| (chip(it), d))) {
        let blocks = demand.blocks(&chip);
        let Some(step) = demand.next_step(&chip, blocks) else { continue };
        let with = |[registers, shared, barriers]: [u64; 3]| Demand {
            registers: step.registers.map_or(demand.registers, |it| it + registers),
            shared: step.shared.map_or(demand.shared, |it| it + shared),
            barriers: step.barriers.map_or(demand.barriers, |it| it + barriers),
            ..demand
        };
        assert_eq!(with([0, 0, 0]).blocks(&chip), step.blocks, "{demand:?}");
        let parts =
            [(step.registers, [1, 0, 0]), (step.shared, [0, 1, 0]), (step.barriers, [0, 0, 1])];
        for (_, more) in parts.into_iter().filter(|(part, _)| part.is_some()) {
            assert_eq!(with(more).blocks(&chip), blocks, "{demand:?}");
        }
        steps += 1;
    }
    assert!(steps > 10_000, "{steps}");
}

/// As `cudaOccLimitingFactor` numbers them.
fn factor(resource: Resource) -> u32 {
    match resource {
        Resource::Warps => 1,
        Resource::Registers => 2,
        Resource::SharedMemory => 4,
        Resource::Blocks => 8,
        Resource::Barriers => 16,
    }
}

#[test]
#[ignore = "needs CUDA's headers and a C++ compiler"]
fn oracle_occupancy_equals_that_of_cudas_calculator() {
    let tools = PathBuf::from(std::env::var_os("PTXLS_CUDA_PATH").expect("PTXLS_CUDA_PATH"));
    let folder = tempfile::tempdir().unwrap();
    let [source, program, questions] =
        ["calculator.cpp", "calculator", "questions"].map(|name| folder.path().join(name));
    std::fs::write(&source, include_str!("calculator.cpp")).unwrap();
    let mut compiler = Command::new("c++");
    for headers in ["../include", "../include/cccl"] {
        compiler.arg("-I").arg(tools.join(headers));
    }
    assert!(
        compiler.arg("-std=c++17").arg(&source).arg("-o").arg(&program).status().unwrap().success()
    );

    let chips = ARCHITECTURES.iter().filter(|row| row.bank0.is_some());
    let chips: Vec<_> = chips.filter(|row| row.generation >= Generation::Kepler).collect();
    let cases = || chips.iter().flat_map(|row| grid().map(|demand| (row.number, demand)));
    let mut text = String::new();
    for (target, Demand { threads, registers, shared, barriers }) in cases() {
        writeln!(text, "{target} {threads} {registers} {shared} {barriers}").unwrap();
    }
    std::fs::write(&questions, text).unwrap();
    let output = Command::new(program).stdin(std::fs::File::open(questions).unwrap()).output();
    let answers = String::from_utf8(output.unwrap().stdout).unwrap();
    assert_eq!(answers.lines().count(), cases().count());
    for ((target, demand), answer) in cases().zip(answers.lines()) {
        let ours = Occupancy::of_demand(&chip(target), demand);
        let factors: u32 = ours.limited_by.iter().copied().map(factor).sum();
        assert_eq!(format!("{} {factors}", ours.blocks), answer, "sm_{target}, {demand:?}");
    }
    println!("{} cases on {} targets", cases().count(), chips.len());
}
