//! Finds the user's own copy of NVIDIA's disassemblers and compilers.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

const HOW_TO_INSTALL: &str = "install the CUDA toolkit, or run `pip install nvidia-cuda-cuobjdump nvidia-cuda-nvdisasm`; \
    ptxls looks in the `cudaPath` setting (or PTXLS_CUDA_PATH), PATH, CUDA_HOME and NVIDIA's Python packages";

pub(super) struct Toolkit {
    cuobjdump: Option<PathBuf>,
    nvdisasm: PathBuf,
    /// cuobjdump looks for nvdisasm in `PATH`, and Python's packages may keep it in another folder.
    path: OsString,
}

impl Toolkit {
    /// `tool_folder` is the user's own setting. It must never come from an untrusted workspace.
    pub fn find(binary: &Path, tool_folder: Option<&Path>) -> Result<Toolkit> {
        let folders = search_folders(tool_folder);
        let find = |name| find_in(&folders, name);
        let (cuobjdump, nvdisasm) = match (find("cuobjdump"), find("nvdisasm")) {
            (cuobjdump, Some(nvdisasm)) => (cuobjdump, nvdisasm),
            (Some(_), None) => bail!(
                "cuobjdump needs nvdisasm to show SASS, and it was not found: {HOW_TO_INSTALL}"
            ),
            (None, None) => bail!(
                "{} is a binary, and neither cuobjdump nor nvdisasm was found: {HOW_TO_INSTALL}",
                binary.display()
            ),
        };
        let path = env::var_os("PATH").unwrap_or_default();
        let path = nvdisasm.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&path));
        Ok(Toolkit { path: env::join_paths(path)?, cuobjdump, nvdisasm })
    }

    /// The result is `None` if only nvdisasm is installed.
    pub fn cuobjdump(&self, options: &[&str]) -> Option<Command> {
        let mut command = Command::new(self.cuobjdump.as_ref()?);
        command.args(options).env("PATH", &self.path);
        Some(command)
    }

    pub fn nvdisasm(&self) -> Command {
        Command::new(&self.nvdisasm)
    }
}

/// A compiler. It runs in the project's folder, so its search paths have no relative part.
pub fn tool(name: &str, tool_folder: Option<&Path>) -> Result<Command> {
    let Some(program) = find_in(&search_folders(tool_folder), name) else {
        bail!(
            "{name} was not found: {}",
            HOW_TO_INSTALL.replace("install nvidia-", "install nvidia-cuda-nvcc nvidia-")
        );
    };
    let mut command = Command::new(&program);
    for variable in ["PATH", "LD_LIBRARY_PATH"] {
        let path = env::var_os(variable).unwrap_or_default();
        let absolute = env::split_paths(&path).filter(|it| it.is_absolute());
        // nvcc puts its own folders before these, and an empty rest would stand for the working folder.
        let last = program.parent().map(Path::to_owned);
        command.env(variable, env::join_paths(absolute.chain(last))?);
    }
    Ok(command)
}

fn find_in(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file())
}

fn search_folders(tool_folder: Option<&Path>) -> Vec<PathBuf> {
    let variable =
        |name| env::var_os(name).filter(|value: &OsString| !value.is_empty()).map(PathBuf::from);
    let with_bin = |folder: PathBuf| [folder.join("bin"), folder];
    let path: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let mut folders: Vec<PathBuf> = tool_folder
        .map(Path::to_owned)
        .into_iter()
        .chain(variable("PTXLS_CUDA_PATH"))
        .flat_map(with_bin)
        .collect();
    folders.extend(path.iter().cloned());
    folders.extend(["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(variable).flat_map(with_bin));

    // Python is not asked: it would run whatever the working folder puts on its path.
    let beside_ptxls =
        env::current_exe().ok().and_then(|exe| Some(exe.parent()?.parent()?.to_owned()));
    let environments =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable).chain(beside_ptxls);
    let user_site = env::home_dir().map(|home| home.join(".local"));
    let prefixes = environments
        .chain(path.iter().filter_map(|folder| folder.parent().map(Path::to_owned)))
        .chain(user_site);
    folders.extend(prefixes.flat_map(|prefix| nvidia_packages(&prefix)));
    // A relative folder would let the working folder supply a program.
    folders.retain(|folder| folder.is_absolute());
    folders
}

/// The `bin` folders of NVIDIA's packages in a Python installation.
fn nvidia_packages(prefix: &Path) -> Vec<PathBuf> {
    let children = |folder: PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let is_python = |folder: &PathBuf| {
        folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
    };
    let libraries = children(prefix.join("lib")).filter(is_python).chain([prefix.join("Lib")]);
    let sites = libraries
        .flat_map(|library| [library.join("site-packages"), library.join("dist-packages")]);
    let mut folders: Vec<PathBuf> = sites
        .flat_map(|site| children(site.join("nvidia")))
        .map(|package| package.join("bin"))
        .collect();
    // The newest CUDA first.
    folders.sort_by(|left, right| right.cmp(left));
    folders
}
