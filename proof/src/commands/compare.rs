//! Runs kernels both ways: from their PTX, and from the translation of their SASS.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ptxls_proof::generate::{Language, hostile_input};
use ptxls_proof::interpret::Module;
use ptxls_proof::launch::{difference, run_standard};

use super::tools::{Compiled, Tools, read, sm_number};

/// How to get from source to a listing.
#[derive(clap::Args)]
pub struct Route {
    #[arg(long, value_delimiter = ',', default_value = "sm_61,sm_75,sm_80,sm_90,sm_100,sm_120")]
    pub targets: Vec<String>,
    /// What to translate the SASS to
    #[arg(long, value_enum, default_value = "ptxplus")]
    form: Form,
    /// Translate nvdisasm's listing, instead of cuobjdump's with its ELF dump
    #[arg(long)]
    nvdisasm: bool,
    /// A further flag for ptxas, such as -O0
    #[arg(long, allow_hyphen_values = true)]
    ptxas_flag: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Ptxplus,
    /// Plain PTX, which ptxas must also accept
    Ptx,
    /// Plain PTX for another target, assembled and then translated to PTXPlus
    Retargeted,
    /// CUDA C++, compiled by nvcc
    Cuda,
}

/// A target that has the instructions of this one, and where it can, another layout of memory.
fn other_target(target: &str) -> Result<&'static str> {
    Ok(match sm_number(target)? {
        ..75 => "sm_80",
        75..90 => "sm_90",
        90..120 => "sm_120",
        _ => "sm_121",
    })
}

impl Route {
    /// The file that the interpreter is to run for a compiled module, and the translation that it came from.
    fn translate(
        &self,
        compiled: &Compiled,
        target: &str,
        tools: &Tools,
    ) -> Result<(PathBuf, PathBuf)> {
        let write = |compiled: &Compiled, flags: &[&str], extension: &str| -> Result<PathBuf> {
            let text = match self.nvdisasm {
                true => tools.translate(&tools.nvdisasm(compiled)?, None, flags)?,
                false => {
                    tools.translate(&compiled.file("sass"), Some(&compiled.file("elf")), flags)?
                }
            };
            // The compiler's own files are `module.ptx` and `module.cu`.
            let file = compiled.file(extension).with_file_name(format!("translation.{extension}"));
            fs::write(&file, text)?;
            Ok(file)
        };
        let other = other_target(target)?;
        let file = match self.form {
            Form::Ptxplus => write(compiled, &[], "ptxplus")?,
            Form::Ptx => write(compiled, &["--to", "ptx"], "ptx")?,
            Form::Retargeted => write(compiled, &["--to", "ptx", "--retarget", other], "ptx")?,
            Form::Cuda => write(compiled, &["--to", "cuda"], "cu")?,
        };
        let runnable = match self.form {
            Form::Ptxplus => Ok(file.clone()),
            Form::Ptx => tools.assemble(&file, target).map(|()| file.clone()),
            Form::Retargeted => {
                let again =
                    tools.compile(read(&file)?.as_bytes(), Language::Ptx, other, &self.flags());
                again.and_then(|again| write(&again, &[], "ptxplus"))
            }
            Form::Cuda => tools.ptx_of(&read(&file)?, target),
        };
        Ok((runnable.with_context(|| file.display().to_string())?, file))
    }

    fn flags(&self) -> Vec<String> {
        [&["-fmad=false".to_owned()], self.ptxas_flag.as_slice()].concat()
    }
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
        let compiled = tools.compile(source.as_bytes(), language, target, &route.flags())?;
        let (runnable, translation_file) = route.translate(&compiled, target, tools)?;
        let parse = |file: &PathBuf| {
            Module::parse(&read(file)?).with_context(|| file.display().to_string())
        };
        let original = parse(&compiled.file("ptx"))?;
        Ok(BothWays { original, translation: parse(&runnable)?, translation_file })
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
