//! Compares the two runs of many random kernels, and narrows a difference down to a statement.

use anyhow::Result;
use ptxls_proof::generate::{Generator, Language, hostile_input};

use super::compare::{BothWays, Fault, Route};
use super::tools::{Tools, sm_number};

/// Kernels in one run of the compilers, whose start costs more than a kernel.
const BATCH: u64 = 50;

#[derive(clap::Args)]
pub struct Options {
    /// The first kernel's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Kernels for each target
    #[arg(long, default_value_t = 50)]
    count: u32,
    #[arg(long, value_enum, default_value = "ptx")]
    language: Language,
    /// For this many wrong results on each target, find the first statement that causes it
    #[arg(long, default_value_t = 3)]
    explain: usize,
    #[command(flatten)]
    route: Route,
}

struct Hunt<'a> {
    options: &'a Options,
    tools: &'a Tools,
    target: &'a str,
    generator: Generator,
    input: Vec<u8>,
}

pub fn run(options: &Options, tools: &Tools) -> Result<bool> {
    let mut all_agree = true;
    for target in &options.route.targets {
        let generator = Generator::new(options.language, sm_number(target)?);
        let faults = Hunt { options, tools, target, generator, input: hostile_input() }.run()?;
        println!("{target}: {} of {} agree", options.count - faults, options.count);
        all_agree &= faults == 0;
    }
    Ok(all_agree)
}

impl Hunt<'_> {
    fn run(&self) -> Result<u32> {
        let first = u64::from(self.options.seed);
        let end = first + u64::from(self.options.count);
        let (mut faults, mut explained) = (0, 0);
        for start in (first..end).step_by(BATCH as usize) {
            let seeds = start..end.min(start + BATCH);
            let kernel = |seed| self.generator.kernel(seed).text(&format!("random{seed}"));
            let batch = self.both_ways(seeds.clone().map(kernel))?;
            let faults_before = faults;
            for seed in seeds {
                let Some(fault) = batch.fault(&format!("random{seed}"), &self.input) else {
                    continue;
                };
                faults += 1;
                println!("{} seed {seed}: {fault}", self.target);
                let is_alone = self.options.count == 1;
                if (is_alone || matches!(fault, Fault::Differs(_)))
                    && explained < self.options.explain
                {
                    explained += 1;
                    self.explain(seed)?;
                }
            }
            if faults > faults_before {
                println!("  (in {})", batch.translation_file.display());
            }
        }
        Ok(faults)
    }

    fn both_ways(&self, kernels: impl Iterator<Item = String>) -> Result<BothWays> {
        let source = self.generator.header() + &kernels.collect::<String>();
        BothWays::new(&source, self.options.language, self.target, &self.options.route, self.tools)
    }

    /// Compiles every prefix of the kernel, and shows the last statement of the shortest that fails.
    fn explain(&self, seed: u64) -> Result<()> {
        let kernel = self.generator.kernel(seed);
        let name = |length| format!("random{seed}_first{length}");
        let lengths = 0..=kernel.statement_count;
        let prefixes = self.both_ways(lengths.clone().map(|it| kernel.prefix(&name(it), it)))?;
        let mut faults =
            lengths.filter_map(|it| Some((it, prefixes.fault(&name(it), &self.input)?)));
        let Some((length, fault)) = faults.next() else {
            println!("  it agrees when compiled apart from its batch");
            return Ok(());
        };
        println!("  kernel {} in {}: {fault}", name(length), prefixes.translation_file.display());
        if length == 0 {
            println!("    the frame that all kernels share is at fault");
            return Ok(());
        }
        let statement = kernel.statement(length);
        for line in statement.lines().filter(|line| !line.starts_with(".reg")) {
            println!("    {line}");
        }
        Ok(())
    }
}
