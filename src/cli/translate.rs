//! `ptxls translate`, and the same under the name of GPGPU-Sim's converter.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Parser;
use ptxls_syntax::Language;
use rustc_hash::FxHashSet;

use super::binary::Focus;
use super::destination::check_destination;
use super::function_name::choose_function;
use super::input::Source;
use super::output::{Outcome, stdout, tell};
use super::progress;
use crate::host;
use crate::ir::Style;
use crate::isa::ptx::lowest_version_for;
use crate::isa::{Generation, Target};
use crate::model::sass::Remark;
use crate::model::{self, Db, Image, Item};
use crate::print::{self, Form, Options};

pub const CONVERTER_NAME: &str = "cuobjdump_to_ptxplus";

#[derive(clap::Args, Default)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Only this one of the images that have code, counted from 1
    #[arg(long, value_name = "N")]
    image: Option<usize>,
    /// Only this function, by its mangled or plain name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// The language to write
    #[arg(long, value_enum, default_value_t, value_name = "FORM")]
    to: Form,
    /// Write the PTX for this target, in place of the listing's (with --to ptx)
    #[arg(long, value_name = "sm_NN")]
    retarget: Option<Target>,
    /// Keep the PTX to what GPGPU-Sim runs (with --to ptx)
    #[arg(long)]
    gpgpu_sim: bool,
    /// Write what GPGPU-Sim's converter writes, faults included (Tesla only)
    #[arg(long)]
    compat: bool,
    /// Show each SASS instruction beside its translation
    #[arg(long)]
    annotate: bool,
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

/// ptxls in the place of GPGPU-Sim's converter. PTXLS_FAITHFUL=1 corrects the converter's faults.
#[derive(Parser)]
#[command(name = CONVERTER_NAME, version)]
struct ConverterArguments {
    ptx: PathBuf,
    sass: PathBuf,
    elf: PathBuf,
    out: PathBuf,
}

impl Arguments {
    fn options(&self) -> Result<Options> {
        if self.compat && self.to != Form::PtxPlus {
            bail!("--compat follows GPGPU-Sim's converter, which writes PTXPlus; leave out --to");
        }
        if self.gpgpu_sim && self.to != Form::Ptx {
            bail!("--gpgpu-sim needs --to ptx");
        }
        if let Some(target) = self.retarget {
            if self.to != Form::Ptx {
                bail!("--retarget needs --to ptx");
            }
            if lowest_version_for(target).is_none()
                || target.generation() < Some(Generation::Maxwell)
            {
                bail!(
                    "--retarget takes a target from sm_50 on that ptxas knows, and {target} is none"
                );
            }
        }
        let style = if self.compat { Style::Compatible } else { Style::Faithful };
        Ok(Options {
            form: self.to,
            style,
            annotate: self.annotate,
            retarget: self.retarget,
            is_for_simulator: self.gpgpu_sim,
        })
    }
}

pub fn run_as_converter() -> Result<Outcome> {
    let ConverterArguments { ptx, sass, elf, out } = ConverterArguments::parse();
    let is_faithful =
        std::env::var_os("PTXLS_FAITHFUL").is_some_and(|value| !value.is_empty() && value != "0");
    let source = Source { file: sass, ptx: Some(ptx), elf: Some(elf), ..Source::default() };
    run(Arguments { source, compat: !is_faithful, output: Some(out), ..Arguments::default() })
}

pub fn run(mut arguments: Arguments) -> Result<Outcome> {
    let options = arguments.options()?;
    let focus =
        Focus { image: arguments.image, function: arguments.function.as_deref(), named: None };
    let input = arguments.source.open(focus)?;
    arguments.output.take_if(|path| path == Path::new("-"));
    if let Some(path) = &arguments.output {
        check_destination(path, &input)?;
    }
    arguments.image.take_if(|_| input.is_in_focus);
    let snapshot = input.workspace.snapshot();
    let images = print::sass_images(snapshot.db(), snapshot.document(input.file));
    if images.is_empty() {
        let items = snapshot.document(input.file).items().iter();
        for text in items.map(|placed| placed.item.text(snapshot.db())) {
            if let Some(stray) = Remark::outside_functions(text).next() {
                bail!(
                    "{}: `{}`: {}",
                    arguments.source.file.display(),
                    stray.quote(text),
                    stray.kind.message()
                );
            }
        }
        let found = if input.has_language(Language::Ptx) {
            "PTX but no SASS"
        } else {
            "no SASS instructions"
        };
        bail!(
            "{} has {found}; `cuobjdump -sass -elf -ptx PROGRAM` writes a listing",
            arguments.source.file.display()
        );
    }
    let images = select(snapshot.db(), images, &arguments)?;
    let total = images.iter().map(|(_, functions)| functions.len()).sum();
    let translation = progress::watch(&snapshot, "Translating", total, || {
        print::translate(&snapshot, &images, options)
    });

    if !translation.refusals.is_empty() {
        let mut seen = FxHashSet::default();
        let reasons = translation.refusals.iter().map(String::as_str).filter(|&it| seen.insert(it));
        bail!("{}", reasons.collect::<Vec<_>>().join("\n"));
    }
    input.tell_refusals(images.iter().map(|(image, _)| *image));
    translation.notes.iter().for_each(|note| tell("note", note));
    match arguments.output {
        Some(path) => host::save(&path, translation.text.as_bytes())?,
        None => stdout().write_all(translation.text.as_bytes())?,
    }
    let missing = translation.untranslated + translation.unread;
    match missing {
        0 => {}
        1 => tell("warning", "1 instruction has no translation; see `// untranslated:`"),
        count => tell(
            "warning",
            &format!("{count} instructions have no translation; see `// untranslated:`"),
        ),
    }
    match translation.unworkable {
        0 => {}
        1 => tell("warning", "1 instruction cannot work as it is written; see `// cannot work:`"),
        count => tell(
            "warning",
            &format!("{count} instructions cannot work as they are written; see `// cannot work:`"),
        ),
    }
    let outcome = Outcome::findings_if(missing + translation.unworkable > 0 || input.is_incomplete);
    // Ending the process frees these faster.
    std::mem::forget((translation, snapshot, input));
    Ok(outcome)
}

fn select(
    db: &dyn Db,
    images: Vec<(Image, Vec<Item>)>,
    arguments: &Arguments,
) -> Result<Vec<(Image, Vec<Item>)>> {
    let target_of = |(image, functions): &(Image, Vec<Item>)| {
        image.target(db).unwrap_or_else(|| model::listing(db, functions[0]).target)
    };
    let choices: String = (images.iter().zip(1..))
        .map(|(image, number)| {
            format!("\n  --image {number}: {}, {} function(s)", target_of(image), image.1.len())
        })
        .collect();
    let mut images = match arguments.image {
        None => images,
        Some(number) => match images.into_iter().nth(number.wrapping_sub(1)) {
            Some(image) => vec![image],
            None => bail!("there is no image {number}; those with code are:{choices}"),
        },
    };
    if let Some(wanted) = arguments.source.arch {
        images.retain(|image| target_of(image).is_selected_by(wanted));
        if images.is_empty() {
            bail!("no image with code is for {wanted}; there are:{choices}");
        }
    }
    if arguments.compat {
        images.retain(|image| target_of(image).generation() == Some(Generation::Tesla));
        if images.is_empty() {
            bail!(
                "GPGPU-Sim's converter, which --compat follows, reads only Tesla (sm_10 to sm_13); the images are:{choices}"
            );
        }
    }
    if let Some(name) = &arguments.function {
        let symbol = choose_function(
            db,
            images.iter().flat_map(|(_, functions)| functions.iter().copied()),
            name,
        )?;
        images.iter_mut().for_each(|(_, functions)| {
            functions.retain(|item| item.summary(db).functions.contains(&symbol))
        });
    }
    if arguments.to != Form::PtxPlus {
        images.retain(|(_, functions)| !functions.is_empty());
        if images.len() > 1 {
            bail!("a file that compiles holds one image, so choose among:{choices}");
        }
    }
    Ok(images)
}
