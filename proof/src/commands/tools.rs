//! Runs `ptxls` and NVIDIA's tools. What the latter make is cached under a hash of its source.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ptxls_proof::generate::Language;

/// The oldest target of CUDA 13.
const OLDEST_CURRENT_SM: u32 = 75;

#[derive(clap::Args)]
pub struct Tools {
    /// The translator [default: the `ptxls` beside this program]
    #[arg(long, global = true, env = "PTXLS")]
    ptxls: Option<PathBuf>,
    /// Folders with CUDA 13's nvcc, ptxas, cuobjdump and nvdisasm, written and searched like PATH, before it
    #[arg(long, global = true, env = "PTXLS_CUDA_PATH")]
    cuda_path: Option<OsString>,
    /// The same for targets before sm_75: ptxas 11.8, with cuobjdump and nvdisasm 12.1
    #[arg(long, global = true, env = "PTXLS_OLD_CUDA_PATH")]
    old_cuda_path: Option<OsString>,
    /// Where compiled files are kept
    #[arg(long, global = true, env = "PTXLS_PROOF_CACHE", default_value = "target/proof")]
    cache: PathBuf,
}

/// 90 for `sm_90a`.
pub fn sm_number(target: &str) -> Result<u32> {
    let digits = target.strip_prefix("sm_").map(|it| it.trim_end_matches(['a', 'f']));
    digits
        .and_then(|it| it.parse().ok())
        .with_context(|| format!("`{target}` is not a target like sm_80"))
}

/// A folder of the cache, with `module.ptx`, `module.cubin`, `module.sass` and `module.elf`.
pub struct Compiled {
    folder: PathBuf,
    sm: u32,
}

impl Compiled {
    pub fn file(&self, extension: &str) -> PathBuf {
        self.folder.join("module").with_extension(extension)
    }
}

impl Tools {
    /// `flags` go to ptxas. A failure of a tool is not cached, as its cause may be the setup.
    pub fn compile(
        &self,
        source: &[u8],
        language: Language,
        target: &str,
        flags: &[String],
    ) -> Result<Compiled> {
        let compiled = self.folder_for(source, target, flags)?;
        if compiled.file("elf").exists() {
            return Ok(compiled);
        }
        fs::write(compiled.file(language.extension()), source)?;
        if language == Language::Cuda {
            self.compile_cuda(&compiled, target)?;
        }
        let mut ptxas = self.nvidia("ptxas", compiled.sm)?;
        ptxas.arg(format!("-arch={target}")).args(flags).arg(compiled.file("ptx"));
        output_of(ptxas.arg("-o").arg(compiled.file("cubin")))?;
        for kind in ["sass", "elf"] {
            let mut cuobjdump = self.nvidia("cuobjdump", compiled.sm)?;
            let listing = output_of(cuobjdump.arg(format!("-{kind}")).arg(compiled.file("cubin")))?;
            fs::write(compiled.file(kind), listing)?;
        }
        Ok(compiled)
    }

    /// The PTX that nvcc makes of a source.
    pub fn ptx_of(&self, source: &str, target: &str) -> Result<PathBuf> {
        let compiled = self.folder_for(source.as_bytes(), target, &["nvcc".to_owned()])?;
        if !compiled.file("ptx").exists() {
            fs::write(compiled.file("cu"), source)?;
            self.compile_cuda(&compiled, target)?;
        }
        Ok(compiled.file("ptx"))
    }

    /// Has ptxas assemble a file, and drops the result.
    pub fn assemble(&self, ptx: &Path, target: &str) -> Result<()> {
        let mut ptxas = self.nvidia("ptxas", sm_number(target)?)?;
        ptxas
            .args([&format!("-arch={target}"), "-O0"])
            .arg(ptx)
            .arg("-o")
            .arg(ptx.with_extension("cubin"));
        output_of(&mut ptxas).map(drop)
    }

    fn folder_for(&self, source: &[u8], target: &str, flags: &[String]) -> Result<Compiled> {
        let mut hasher = DefaultHasher::new();
        (source, flags).hash(&mut hasher);
        let folder = self.cache.join(format!("{target}-{:016x}", hasher.finish()));
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {folder:?}"))?;
        Ok(Compiled { folder, sm: sm_number(target)? })
    }

    /// For a target that nvcc has dropped, the PTX of its oldest is relabelled.
    fn compile_cuda(&self, compiled: &Compiled, target: &str) -> Result<()> {
        let is_old = compiled.sm < OLDEST_CURRENT_SM;
        let oldest = format!("sm_{OLDEST_CURRENT_SM}");
        let mut nvcc = self.nvidia("nvcc", OLDEST_CURRENT_SM)?;
        nvcc.args([
            "-std=c++17",
            "-fmad=false",
            "-w",
            "-ptx",
            "-arch",
            if is_old { &oldest } else { target },
        ]);
        output_of(nvcc.arg(compiled.file("cu")).arg("-o").arg(compiled.file("ptx")))?;
        if is_old {
            let relabel = |line: &str| match line.split(' ').next() {
                Some(".version") => ".version 7.8\n".to_owned(),
                Some(".target") => format!(".target {target}\n"),
                _ => format!("{line}\n"),
            };
            let text: String = read(&compiled.file("ptx"))?.lines().map(relabel).collect();
            fs::write(compiled.file("ptx"), text)?;
        }
        Ok(())
    }

    /// The same code as nvdisasm prints it.
    pub fn nvdisasm(&self, compiled: &Compiled) -> Result<PathBuf> {
        let file = compiled.file("nvdisasm");
        if !file.exists() {
            fs::write(
                &file,
                output_of(self.nvidia("nvdisasm", compiled.sm)?.arg(compiled.file("cubin")))?,
            )?;
        }
        Ok(file)
    }

    fn nvidia(&self, tool: &str, sm: u32) -> Result<Command> {
        let preferred = if sm < OLDEST_CURRENT_SM { &self.old_cuda_path } else { &self.cuda_path };
        let lists = [preferred.clone(), std::env::var_os("PATH")];
        let folders = lists.iter().flatten().flat_map(std::env::split_paths);
        let mut command = Command::new(tool);
        command.env("PATH", std::env::join_paths(folders)?);
        Ok(command)
    }

    /// The module that `ptxls translate` prints, even if parts of it are untranslated.
    pub fn translate(&self, listing: &Path, elf: Option<&Path>, flags: &[&str]) -> Result<String> {
        self.print(listing, elf, &[&["translate"], flags].concat())
    }

    /// What `ptxls` prints for a file, given these arguments before it.
    pub fn print(&self, listing: &Path, elf: Option<&Path>, arguments: &[&str]) -> Result<String> {
        let beside = std::env::current_exe()?.with_file_name("ptxls");
        let mut command = Command::new(self.ptxls.as_ref().unwrap_or(&beside));
        command.args(arguments).arg(listing);
        if let Some(elf) = elf {
            command.arg("--elf").arg(elf);
        }
        let output =
            command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
        let has_module = matches!(output.status.code(), Some(0 | 1)) && !output.stdout.is_empty();
        let message = String::from_utf8_lossy(&output.stderr);
        ensure!(has_module, "ptxls failed on {}: {}", listing.display(), message.trim());
        Ok(String::from_utf8(output.stdout)?)
    }
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {tool}; see --cuda-path"))?;
    let message = String::from_utf8_lossy(&output.stderr);
    let first_error = message.lines().find(|it| it.contains("error") || it.contains("fatal"));
    ensure!(
        output.status.success(),
        "{tool} failed ({}): {}",
        output.status,
        first_error.unwrap_or(&message)
    );
    Ok(output.stdout)
}

pub fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
