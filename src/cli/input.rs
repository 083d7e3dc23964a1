//! Opens the file that a command names, with its companions and its settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use ptxls_syntax::{ItemKind, Language};

use super::output::tell;
use crate::host::companions::{Loaded, Search, Wanted};
use crate::host::{self, disassemble, text};
use crate::isa::Target;
use crate::model::config::Config;
use crate::model::links::{self, Role};
use crate::model::{Companion, Content, Db, FileId, Image, Item, Workspace, demangle, elf};

#[derive(clap::Args, Default)]
pub struct Source {
    /// A listing, a dump, PTX or a binary; `-` for standard input
    pub file: PathBuf,
    /// The listing's PTX [default: found in the dump or beside it]
    #[arg(long, value_name = "FILE")]
    pub ptx: Option<PathBuf>,
    /// The listing's `cuobjdump -elf` dump, or its cubin [default: found likewise]
    #[arg(long, value_name = "FILE")]
    pub elf: Option<PathBuf>,
    /// Only the images for this target; also the target of lines that name none
    #[arg(long, value_name = "sm_NN")]
    pub arch: Option<Target>,
}

pub struct Input {
    pub workspace: Workspace,
    pub file: FileId,
    /// Where each open file came from.
    pub paths: Vec<(FileId, PathBuf)>,
}

impl Source {
    /// Disassembles a binary, and refuses what is in none of our languages.
    pub fn open(&self) -> Result<Input> {
        let bytes = text::read_bytes(&self.file)?;
        let text = match text::is_binary(&bytes) {
            true if self.file == Path::new("-") => {
                bail!("a binary cannot be piped in; give its path")
            }
            true => disassemble::disassemble(&self.file, None)?.into(),
            false => text::decode(&bytes).text,
        };
        let mut input = Input::new(
            &self.file,
            &text,
            host::fallback_kind(&self.file),
            Config::default(),
            self.arch,
        );
        if input.workspace.snapshot().document(input.file).items()[0].kind == ItemKind::Decuda {
            bail!("{}: {}", self.file.display(), crate::checks::DECUDA_MESSAGE);
        }
        input.add_companions(self.ptx.as_deref(), self.elf.as_deref())?;
        Ok(input)
    }

    /// A cubin's functions without their code, which is all that naming data needs.
    pub fn open_cubin_without_code(&self) -> Option<Input> {
        let bytes = text::read_bytes(&self.file).ok()?;
        let cubin = elf::read_cubin(&bytes).ok()?;
        let target = cubin.target?;
        let functions =
            cubin.sections.iter().filter_map(|section| section.name.strip_prefix(".text."));
        let headings: String = functions.map(|name| format!("Function : {name}\n")).collect();
        let listing = format!("code for {target}\n{headings}");
        let mut input =
            Input::new(&self.file, &listing, ItemKind::SassHeader, Config::default(), None);
        input.add_companions(self.ptx.as_deref(), Some(&self.file)).ok()?;
        Some(input)
    }
}

impl Input {
    pub fn new(
        path: &Path,
        text: &str,
        fallback: ItemKind,
        config: Config,
        target: Option<Target>,
    ) -> Input {
        let mut workspace = Workspace::default();
        let file = workspace.open(text, fallback);
        workspace.configure(file, Arc::new(config), target);
        Input { workspace, file, paths: vec![(file, path.to_owned())] }
    }

    /// Looks beside the file for those that are not given.
    pub fn add_companions(&mut self, ptx: Option<&Path>, elf: Option<&Path>) -> Result<()> {
        let mut wanted = Wanted::of(&self.workspace.snapshot(), self.file);
        let mut companions = Vec::new();
        for (role, path) in [(Role::Ptx, ptx), (Role::Elf, elf)] {
            let Some(path) = path else { continue };
            let loaded = Loaded::read(path)?;
            if role == Role::Ptx && matches!(loaded, Loaded::Cubin(_)) {
                bail!("{} is a cubin, not PTX", path.display());
            }
            companions.push(Companion::named(role, path, self.open_companion(path, loaded)));
            wanted.roles.retain(|&other| other != role);
        }
        let listing = self.paths[0].1.clone();
        if listing != Path::new("-") {
            for (found, loaded) in Search::default().run(&listing, wanted, |_| false) {
                let content = loaded.map(|loaded| Ok(self.open_companion(&found.path, loaded)));
                let content = content.or(found.mismatch.clone().map(Err));
                companions.extend(content.map(|content| found.companion(content)));
            }
        }
        self.workspace.set_companions(self.file, companions);
        Ok(())
    }

    fn open_companion(&mut self, path: &Path, loaded: Loaded) -> Content {
        let content = loaded.open(&mut self.workspace);
        if let Content::Text(file) = content {
            self.paths.push((file, path.to_owned()));
        }
        content
    }

    /// Says which PTX and ELF were refused for the images that a command works on, and why.
    pub fn tell_refusals(&self, images: impl IntoIterator<Item = Image>) {
        for refusal in links::refusals(self.workspace.snapshot().db(), images) {
            tell("note", &format!("{}: {refusal}", self.paths[0].1.display()));
        }
    }

    /// The items that hold a function's code, in the images that `arch` selects.
    pub fn functions(&self, arch: Option<Target>) -> Result<Vec<Item>> {
        let snapshot = self.workspace.snapshot();
        let db = snapshot.db();
        let items = snapshot.document(self.file).items().iter().map(|placed| placed.item);
        let is_selected = |item: &Item| {
            arch.zip(item.image(db).target(db))
                .is_none_or(|(wanted, target)| target.is_selected_by(wanted))
        };
        let items: Vec<Item> = items
            .filter(|item| {
                item.kind(db) == ItemKind::SassFunction || !item.summary(db).functions.is_empty()
            })
            .collect();
        let selected: Vec<Item> = items.iter().copied().filter(is_selected).collect();
        match arch {
            Some(arch) if selected.is_empty() && !items.is_empty() => {
                bail!("no function in {} is for {arch}", self.paths[0].1.display())
            }
            _ => Ok(selected),
        }
    }

    pub fn has_language(&self, language: Language) -> bool {
        self.workspace
            .snapshot()
            .document(self.file)
            .items()
            .iter()
            .any(|placed| placed.kind.language() == language)
    }
}

/// The one symbol among `items` that a mangled or plain name means.
pub fn choose_function(
    db: &dyn Db,
    items: impl Iterator<Item = Item>,
    name: &str,
) -> Result<smol_str::SmolStr> {
    let mut symbols: Vec<_> = items.flat_map(|item| item.summary(db).functions.iter()).collect();
    symbols.sort();
    symbols.dedup();
    if let Some(&exact) = symbols.iter().find(|&&symbol| symbol == name) {
        return Ok(exact.clone());
    }
    let matches: Vec<_> =
        symbols.iter().copied().filter(|symbol| demangle::is_called(symbol, name)).collect();
    let list = |symbols: &[&smol_str::SmolStr]| {
        const LONGEST: usize = 40;
        let line = |symbol: &&smol_str::SmolStr| match demangle::signature(symbol) {
            signature if signature == symbol.as_str() => format!("\n  {symbol}"),
            signature => format!("\n  {symbol}  {signature}"),
        };
        let rest =
            (symbols.len() > LONGEST).then(|| format!("\n  and {} more", symbols.len() - LONGEST));
        symbols.iter().take(LONGEST).map(line).chain(rest).collect::<String>()
    };
    match matches[..] {
        [only] => Ok(only.clone()),
        [] if symbols.is_empty() => bail!("no function is called `{name}`: the input names none"),
        [] => bail!("no function is called `{name}`; there are:{}", list(&symbols)),
        _ => bail!("`{name}` is ambiguous; it could be:{}", list(&matches)),
    }
}

/// Each path that is not a folder, and the files of ours in each that is.
pub fn files_in(paths: &[PathBuf]) -> impl Iterator<Item = Result<PathBuf>> {
    paths.iter().flat_map(|path| match path.is_dir() {
        true => host::sources_under(path).map(|found| Ok(found?)).collect(),
        false => vec![Ok(path.clone())],
    })
}
