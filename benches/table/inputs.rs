//! Large inputs. Each is written once, most of them by the scripts beside the corpus.

use std::fmt;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::programs::nvidia;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Many small PTX functions.
    Ptx,
    /// One long PTX function.
    Kernel,
    Sass,
    Tesla,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Kind::Ptx => "ptx",
            Kind::Kernel => "kernel",
            Kind::Sass => "sass",
            Kind::Tesla => "tesla",
        })
    }
}

impl Kind {
    pub fn is_ptx(self) -> bool {
        matches!(self, Kind::Ptx | Kind::Kernel)
    }
}

/// What the elements of a large initialiser are.
#[derive(Clone, Copy)]
pub enum Table {
    Bytes,
    Words,
    Floats,
    /// The rows of an array with two dimensions.
    Pairs,
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Table::Bytes => "bytes",
            Table::Words => "words",
            Table::Floats => "floats",
            Table::Pairs => "pairs",
        })
    }
}

pub fn corpus() -> Result<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let corpus = std::env::var_os("PTXLS_CORPUS").map_or_else(beside, PathBuf::from);
    corpus.canonicalize().context("cannot find the corpus; set PTXLS_CORPUS")
}

/// Has `write` fill the file, unless an earlier run did. Each lies in a folder of its own, so that
/// none is taken for another's companion.
fn written_once(
    folder: &str,
    name: &str,
    write: impl FnOnce(File) -> Result<()>,
) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
    let (path, unfinished) = (folder.join(name), folder.join("unfinished"));
    if !path.exists() {
        fs::create_dir_all(&folder)?;
        write(File::create(&unfinished)?)?;
        fs::rename(unfinished, &path)?;
    }
    Ok(path)
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// `path` starts at the folder that holds the corpus.
fn script(path: &str) -> Result<Command> {
    let mut command = Command::new("python3");
    command.arg(corpus()?.with_file_name(path));
    Ok(command)
}

pub fn enlarged(kind: Kind, megabytes: f64) -> Result<PathBuf> {
    let name = if kind.is_ptx() { "input.ptx" } else { "input.sass" };
    written_once(&format!("{kind}-{megabytes}"), name, |file| {
        run(script("enlarge")?.args([kind.to_string(), megabytes.to_string()]).stdout(file))
    })
}

/// The enlarged listing as a later build. `edit` is made in each function.
pub fn edited_listing(name: &str, megabytes: f64, edit: fn(&str) -> String) -> Result<PathBuf> {
    let text = fs::read_to_string(enlarged(Kind::Sass, megabytes)?)?;
    written_once(&format!("{name}-{megabytes}"), "input.sass", |mut file| {
        let edited: String = text.split_inclusive("Function : ").map(edit).collect();
        ensure!(edited != text, "the edit changes nothing");
        Ok(file.write_all(edited.as_bytes())?)
    })
}

/// The listing of a kernel that calls `count` functions, which lie inside its own code. It has
/// the ELF too, since only that says where the kernel's `switch` can jump.
pub fn many_callees(count: usize) -> Result<PathBuf> {
    written_once(&format!("callees-{count}"), "input.sass", |file| {
        let folder = tempfile::tempdir()?;
        let (source, cubin) = (folder.path().join("kernel.cu"), folder.path().join("kernel.cubin"));
        let mut generator = script("cases/kernels/many_callees.py")?;
        run(generator.arg(count.to_string()).stdout(File::create(&source)?))?;
        run(nvidia("nvcc").args(["-arch=sm_80", "-cubin", "-o"]).args([&cubin, &source]))?;
        run(nvidia("cuobjdump").args(["-sass", "-elf"]).arg(&cubin).stdout(file))
    })
}

/// One SASS function of about `length` instructions. It repeats the code of a compiled kernel, and
/// where that would leave early, it branches to the next copy.
pub fn long_listing(length: usize) -> Result<PathBuf> {
    const INSTRUCTION_BYTES: usize = 16;
    written_once(&format!("function-{length}"), "input.sass", |file| {
        let text = fs::read_to_string(corpus()?.join("generated/sm_80/run_int.sass"))?;
        let (_, kernel) = text.split_once("Function : copy_add\n").context("no `copy_add`")?;
        // An instruction has two lines, the second for the rest of its encoding.
        let lines: Vec<&str> = kernel.lines().skip(1).collect();
        let instructions = lines
            .chunks(2)
            .map_while(|pair| Some(format!("{}\n{}", pair[0].split_once("*/")?.1, pair.get(1)?)));
        let instructions: Vec<String> = instructions.collect();
        let exit = instructions.iter().position(|own| own.trim_start().starts_with("EXIT"));
        let exit = exit.context("`copy_add` never ends")?;

        let mut file = BufWriter::new(file);
        writeln!(file, "\tcode for sm_80\n\t\tFunction : unrolled")?;
        let end = length.next_multiple_of(exit);
        for index in 0..end {
            let next_copy = (index + 1).next_multiple_of(exit) * INSTRUCTION_BYTES;
            let code = instructions[index % exit].replace("EXIT", &format!("BRA {next_copy:#x}"));
            writeln!(file, "        /*{:04x}*/{code}", index * INSTRUCTION_BYTES)?;
        }
        writeln!(file, "        /*{:04x}*/{}", end * INSTRUCTION_BYTES, instructions[exit])?;
        Ok(file.flush()?)
    })
}

/// A module with one array, whose initialiser is 23 MB of text.
pub fn table(shape: Table) -> Result<PathBuf> {
    const TEXT_BYTES: usize = 23_000_000;
    let element = |index: u32| {
        // Knuth's multiplicative hash gives values that do not repeat soon.
        let bits = index.wrapping_mul(2_654_435_761);
        match shape {
            Table::Bytes => (bits >> 24).to_string(),
            Table::Words => format!("{bits:#x}"),
            Table::Floats => format!("{:.5}", f64::from(bits as i32) / 1e9),
            Table::Pairs => format!("{{{}, {}}}", bits as i32 >> 24, bits >> 16 & 0xff),
        }
    };
    let declaration = match shape {
        Table::Bytes => ".b8 table[]",
        Table::Words => ".u32 table[]",
        Table::Floats => ".f32 table[]",
        Table::Pairs => ".s32 table[][2]",
    };
    written_once(&format!("table-{shape}"), "input.ptx", |file| {
        let mut file = BufWriter::new(file);
        writeln!(file, ".version 8.0\n.target sm_80\n.address_size 64")?;
        write!(file, ".global .align 4 {declaration} = {{{}", element(0))?;
        let (mut elements, mut written) = ((1..).map(element), 0);
        while let Some(element) = elements.next().filter(|_| written < TEXT_BYTES) {
            write!(file, ", {element}")?;
            written += ", ".len() + element.len();
        }
        writeln!(file, "}};")?;
        Ok(file.flush()?)
    })
}
