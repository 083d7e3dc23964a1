//! Opens the file that a command names, with its companions and its settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use ptxls_syntax::{ItemKind, Language};

use super::binary::{self, Focus};
use super::output::tell;
use crate::host::companions::{Loaded, Search, Wanted};
use crate::host::disassemble::{Binary, Disassembly};
use crate::host::{self, text};
use crate::isa::Target;
use crate::model::config::Config;
use crate::model::links::{self, Role};
use crate::model::{Companion, Content, FileId, Image, Item, Scanned, Workspace, elf};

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
    /// Whether to take no companion that has another stem, since that may be of another build.
    #[arg(skip)]
    pub shuns_neighbours: bool,
}

pub struct Input {
    pub workspace: Workspace,
    pub file: FileId,
    /// Where each open file came from.
    pub paths: Vec<(FileId, PathBuf)>,
    /// Every file that was offered as its PTX or its ELF.
    pub companions: Vec<PathBuf>,
    /// Whether it holds only the images in focus, so that their numbers no longer apply.
    pub is_in_focus: bool,
    /// Whether code is missing because a disassembler failed on it.
    pub is_incomplete: bool,
}

impl Source {
    /// Disassembles what is in focus of a binary, and refuses what is in none of our languages.
    pub fn open(&self, focus: Focus) -> Result<Input> {
        if host::is_binary_file(&self.file) {
            return self.open_binary(focus);
        }
        let bytes = text::read_bytes(&self.file)?;
        if text::is_binary(&bytes) {
            bail!("a binary cannot be piped in; give its path");
        }
        let text = text::decode_owned(bytes);
        let mut input = Input::new(
            &self.file,
            text,
            host::fallback_kind(&self.file),
            Config::default(),
            self.arch,
        );
        if let ItemKind::Unsupported(notation) =
            input.workspace.snapshot().document(input.file).items()[0].kind
        {
            bail!("{}: {}", self.file.display(), crate::checks::refusal(notation));
        }
        input.link(self, None)?;
        Ok(input)
    }

    fn open_binary(&self, focus: Focus) -> Result<Input> {
        let binary = Binary::open(&self.file)?;
        let Disassembly { text, cubins, is_incomplete, .. } =
            binary::disassemble(&binary, self.arch, focus)?;
        let mut input = Input::new(&self.file, text, ItemKind::Text, Config::default(), self.arch);
        (input.is_in_focus, input.is_incomplete) = (binary.is_understood(), is_incomplete);
        let cubins = Companion::disassembled(&self.file, cubins);
        input.link(self, Some(cubins))?;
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
            Input::new(&self.file, listing, ItemKind::SassHeader, Config::default(), None);
        input.add_companions(self.ptx.as_deref(), Some(&self.file)).ok()?;
        Some(input)
    }
}

impl Input {
    pub fn new(
        path: &Path,
        text: String,
        fallback: ItemKind,
        config: Config,
        target: Option<Target>,
    ) -> Input {
        let mut workspace = Workspace::default();
        let file = workspace.open_scanned(Scanned::in_place(text, fallback));
        workspace.configure(file, Arc::new(config), target);
        let paths = vec![(file, path.to_owned())];
        Input {
            workspace,
            file,
            paths,
            companions: Vec::new(),
            is_in_focus: false,
            is_incomplete: false,
        }
    }

    /// Looks beside the file for those that are not given.
    pub fn add_companions(&mut self, ptx: Option<&Path>, elf: Option<&Path>) -> Result<()> {
        let [ptx, elf] = [ptx, elf].map(|path| path.map(Path::to_owned));
        self.link(&Source { ptx, elf, ..Source::default() }, None)
    }

    /// `cubins` are those that the file was disassembled from.
    fn link(&mut self, source: &Source, cubins: Option<Companion>) -> Result<()> {
        let mut wanted = Wanted::of(&self.workspace.snapshot(), self.file);
        // A binary brings its own ELF, so no other build's can be taken for it.
        wanted.shuns_neighbours = source.shuns_neighbours && cubins.is_none();
        let mut companions = Vec::new();
        for (role, path) in [(Role::Ptx, &source.ptx), (Role::Elf, &source.elf)] {
            let Some(path) = path else { continue };
            let loaded = Loaded::read(path)?;
            if role == Role::Ptx && matches!(loaded, Loaded::Cubin(_)) {
                bail!("{} is a cubin, not PTX", path.display());
            }
            companions.push(Companion::named(role, path, self.open_companion(path, loaded)));
            wanted.roles.retain(|&other| other != role);
        }
        if let Some(cubins) = cubins {
            companions.push(cubins);
            wanted.roles.retain(|&role| role != Role::Elf);
        }
        let listing = self.paths[0].1.clone();
        if listing != Path::new("-") {
            for (found, loaded) in Search::default().run(&listing, wanted, |_| false) {
                let content = loaded.map(|loaded| Ok(self.open_companion(&found.path, loaded)));
                let content = content.or(found.mismatch.clone().map(Err));
                companions.extend(content.map(|content| found.companion(content)));
            }
        }
        self.companions = companions.iter().map(|companion| companion.path.clone()).collect();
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

/// Each path that is not a folder, and the files of ours in each that is.
pub fn files_in(paths: &[PathBuf]) -> impl Iterator<Item = Result<PathBuf>> {
    paths.iter().flat_map(|path| match path.is_dir() {
        true => host::sources_under(path).map(|found| Ok(found?)).collect(),
        false => vec![Ok(path.clone())],
    })
}
