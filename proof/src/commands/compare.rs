//! Runs kernels both ways: from their PTX, and from the translation of their SASS.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ptxls_proof::generate::{Language, hostile_input};
use ptxls_proof::interpret::Module;
use ptxls_proof::launch::{difference, run_standard};

use super::tools::{Tools, read};

/// How to get from source to a listing.
#[derive(clap::Args)]
pub struct Route {
    #[arg(long, value_delimiter = ',', default_value = "sm_61,sm_75,sm_80,sm_90,sm_100,sm_120")]
    pub targets: Vec<String>,
    /// Translate nvdisasm's listing, instead of cuobjdump's with its ELF dump
    #[arg(long)]
    nvdisasm: bool,
    /// A further flag for ptxas, such as -O0
    #[arg(long, allow_hyphen_values = true)]
    ptxas_flag: Vec<String>,
}

#[derive(clap::Args)]
pub struct Options {
    /// A .cu or .ptx file of kernels like `extern "C" __global__ void k(const u32* in, u32* out, int n)`
    file: PathBuf,
    /// Run this kernel only
    #[arg(long)]
    kernel: Option<String>,
    /// The bytes of `in` [default: those that random kernels get]
    #[arg(long)]
    input: Option<PathBuf>,
    #[command(flatten)]
    route: Route,
}

/// One source file, compiled for one target and translated back.
pub struct BothWays {
    original: Module,
    translation: Module,
    pub translation_file: PathBuf,
}

impl BothWays {
    pub fn new(
        source: &str,
        language: Language,
        target: &str,
        route: &Route,
        tools: &Tools,
    ) -> Result<BothWays> {
        let flags = [&["-fmad=false".to_owned()], route.ptxas_flag.as_slice()].concat();
        let compiled = tools.compile(source.as_bytes(), language, target, &flags)?;
        let translation = match route.nvdisasm {
            true => tools.translate(&tools.nvdisasm(&compiled)?, None)?,
            false => tools.translate(&compiled.file("sass"), Some(&compiled.file("elf")))?,
        };
        let translation_file = compiled.file("ptxplus");
        fs::write(&translation_file, &translation)?;
        let parse = |file: &PathBuf| {
            Module::parse(&read(file)?).with_context(|| file.display().to_string())
        };
        let original = parse(&compiled.file("ptx"))?;
        Ok(BothWays { original, translation: parse(&translation_file)?, translation_file })
    }

    /// What is wrong, if the two runs do not agree.
    pub fn fault(&self, kernel: &str, input: &[u8]) -> Option<Fault> {
        let expected = match run_standard(&self.original, kernel, input) {
            Ok(output) => output,
            Err(error) => return Some(Fault::Stopped(format!("the PTX itself fails: {error:#}"))),
        };
        match run_standard(&self.translation, kernel, input) {
            Ok(actual) => difference(&expected, &actual).map(Fault::Differs),
            Err(error) => Some(Fault::Stopped(format!("{error:#}"))),
        }
    }
}

pub enum Fault {
    Differs(String),
    Stopped(String),
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Fault::Differs(message) | Fault::Stopped(message)) = self;
        formatter.write_str(message)
    }
}

pub fn run(options: &Options, tools: &Tools) -> Result<bool> {
    let is_cuda = options.file.extension().is_some_and(|it| it == "cu");
    let language = if is_cuda { Language::Cuda } else { Language::Ptx };
    let source = read(&options.file)?;
    let input = match &options.input {
        Some(file) => fs::read(file).with_context(|| format!("cannot read {}", file.display()))?,
        None => hostile_input(),
    };
    let mut all_agree = true;
    for target in &options.route.targets {
        let both = BothWays::new(&source, language, target, &options.route, tools)?;
        let kernels = options.kernel.as_deref().map_or(both.original.kernel_names(), |it| vec![it]);
        ensure!(!kernels.is_empty(), "{} has no kernel", options.file.display());
        let mut agreeing = 0;
        for kernel in &kernels {
            match both.fault(kernel, &input) {
                Some(fault) => println!("{target} {kernel}: {fault}"),
                None => agreeing += 1,
            }
        }
        println!(
            "{target}: {agreeing} of {} agree ({})",
            kernels.len(),
            both.translation_file.display()
        );
        all_agree &= agreeing == kernels.len();
    }
    Ok(all_agree)
}
