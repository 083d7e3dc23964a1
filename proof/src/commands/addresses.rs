//! Tests the formulas and costs of `ptxls stats` against the addresses of random kernels' runs.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ptxls_proof::claims::{Kernel, Run, Tested};
use ptxls_proof::generate::{Language, indexing};
use ptxls_proof::interpret::{Argument, Launch, Module, Request};

use super::tools::{Compiled, Tools, read};

const KERNELS_IN_A_FILE: u64 = 25;
/// Files take these blocks in turn. Their warps are full, since a shuffle from a missing lane is undefined.
const BLOCKS: [[u64; 2]; 5] = [[64, 1], [16, 4], [8, 8], [12, 8], [32, 2]];
const N: u32 = 117;

#[derive(clap::Args)]
pub struct Options {
    /// The first kernel's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to try on each target
    #[arg(long, default_value_t = 100)]
    count: u64,
    #[arg(long, value_delimiter = ',', default_value = "sm_80,sm_90,sm_120")]
    targets: Vec<String>,
}

/// The code that is run, and the file that `ptxls stats` is asked about.
#[derive(Clone, Copy, Debug)]
enum Form {
    Ptx,
    Sass,
}

pub fn run(options: &Options, tools: &Tools) -> Result<bool> {
    let mut rng = fastrand::Rng::with_seed(1);
    let input: Vec<u8> = (0..indexing::BUFFER_BYTES).map(|_| rng.u8(..)).collect();
    let (end, mut faults) = (options.seed + options.count, 0);
    for target in &options.targets {
        let mut tested = [Tested::default(); 2];
        for first in (options.seed..end).step_by(KERNELS_IN_A_FILE as usize) {
            let kernels: String =
                (first..end.min(first + KERNELS_IN_A_FILE)).map(indexing::kernel).collect();
            let source = indexing::HEADER.to_owned() + &kernels;
            let compiled = tools.compile(source.as_bytes(), Language::Cuda, target, &[])?;
            let block = BLOCKS[(first / KERNELS_IN_A_FILE) as usize % BLOCKS.len()];
            for (form, tested) in [Form::Ptx, Form::Sass].into_iter().zip(&mut tested) {
                faults += check_file(tools, &compiled, form, block, &input, tested)?;
            }
        }
        for (form, Tested { accesses, formulas, exact_costs, ranges }) in
            ["PTX", "SASS"].into_iter().zip(tested)
        {
            println!(
                "{target} {form}: {} kernels, {accesses} accesses that ran; tested {formulas} formulas, \
                 {exact_costs} exact costs and {ranges} ranges",
                options.count
            );
        }
    }
    println!("{faults} differ");
    Ok(faults == 0)
}

/// Returns the number of faults. For two of the blocks, ptxls is told the value of `n`.
fn check_file(
    tools: &Tools,
    compiled: &Compiled,
    form: Form,
    block: [u64; 2],
    input: &[u8],
    tested: &mut Tested,
) -> Result<usize> {
    let (file, elf) = match form {
        Form::Ptx => (compiled.file("ptx"), None),
        Form::Sass => (compiled.file("sass"), Some(compiled.file("elf"))),
    };
    let text = match form {
        Form::Ptx => read(&file)?,
        Form::Sass => tools.print(&file, elf.as_deref(), &["translate", "--annotate"])?,
    };
    let (module, places) = (Module::parse(&text)?, places(&text, form));
    let (shape, value) =
        (format!("--block={},{}", block[0], block[1]), format!("--argument=param2={N}"));
    let arguments = ["stats", "--format=json", &shape, &value];
    let claims = tools.print(
        &file,
        elf.as_deref(),
        &arguments[..3 + usize::from(block[1] == 4 || block[1] == 2)],
    )?;
    let mut faults = 0;
    for line in claims.lines() {
        let kernel: Kernel = serde_json::from_str(line)?;
        let (mut copy, mut output) = (input.to_vec(), vec![0; input.len()]);
        let buffers = &mut [
            Argument::Buffer(&mut copy),
            Argument::Buffer(&mut output),
            Argument::Value(N.into()),
        ];
        let launch = Launch::new(2, block[0] * block[1]);
        let requests = (module.watch(&kernel.function, launch, block[0], buffers))
            .with_context(|| format!("{}, {}", file.display(), kernel.function))?;
        // Each kernel starts by having thread 0 write the first word of its shared array.
        let tile = requests.iter().find(|it| it.is_shared).map_or(0, |it| it.lanes[0].1 as u32);
        let mut by_place: BTreeMap<(u64, bool), Vec<&Request>> = BTreeMap::new();
        for request in &requests {
            let place = places[places.partition_point(|line| line.0 <= request.offset) - 1].1;
            by_place.entry((place, request.is_shared)).or_default().push(request);
        }
        let run = Run { block, input, n: N, tile };
        for ((place, is_shared), requests) in by_place {
            let access = kernel.accesses.iter().find(|access| {
                access.address.unwrap_or(access.line as u64) == place
                    && access.space.as_deref().is_none_or(|space| (space == "shared") == is_shared)
            });
            let outcome = access.context("it is not listed").and_then(|access| {
                access
                    .check(&run, &requests, tested)
                    .with_context(|| format!("`{}`", access.formula))
            });
            if let Err(error) = outcome {
                println!(
                    "{}, {} at {place:#x} ({place}), {shape}: {error:#}",
                    file.display(),
                    kernel.function
                );
                faults += 1;
            }
        }
    }
    Ok(faults)
}

/// Where each line starts, with its number in PTX, or the address of the SASS that it was translated from.
fn places(text: &str, form: Form) -> Vec<(usize, u64)> {
    let (mut offset, mut place) = (0, 0);
    let lines = text.split_inclusive('\n').map(|line| {
        let annotation = line
            .split_once("// ")
            .and_then(|it| u64::from_str_radix(it.1.split(' ').next()?, 16).ok());
        place = match form {
            Form::Ptx => place + 1,
            Form::Sass => annotation.unwrap_or(place),
        };
        offset += line.len();
        (offset - line.len(), place)
    });
    lines.collect()
}
