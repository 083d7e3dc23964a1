//! Disassembles no more of a binary than a command needs.

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::function_name::choose_symbol;
use super::output::tell;
use super::progress;
use crate::host::disassemble::{Binary, Disassembly, Job, Part, narrow};
use crate::isa::Target;
use crate::model::demangle;

/// What a command is going to work on.
#[derive(Clone, Copy, Default)]
pub struct Focus<'a> {
    /// Counted from 1, among the images with code for all targets.
    pub image: Option<usize>,
    pub function: Option<&'a str>,
    /// The function that a place such as `kernel+0x1a0` names.
    pub named: Option<&'a str>,
}

/// Tells the user what the tools said.
pub fn disassemble(binary: &Binary, arch: Option<Target>, focus: Focus) -> Result<Disassembly> {
    let job = Job::default();
    let work = || {
        if !binary.is_understood() {
            return binary.disassemble_blindly(None, &job);
        }
        let parts = binary.parts(arch.filter(|_| focus.image.is_none()), &job)?;
        binary.disassemble(&in_focus(parts, focus)?, None, &job)
    };
    let disassembly = progress::show("Disassembling", || job.percentage(), work)?;
    disassembly.warnings.iter().for_each(|warning| tell("warning", warning));
    Ok(disassembly)
}

fn in_focus<'a>(mut parts: Vec<Part<'a>>, focus: Focus) -> Result<Vec<Part<'a>>> {
    if let Some(number) = focus.image {
        parts.retain(Part::has_sass);
        if !(1..=parts.len()).contains(&number) {
            let choice = |(part, number): (&Part, usize)| {
                let (target, count) = (part.target(), part.symbols().len());
                format!("\n  --image {number}: {target}, {count} function(s)")
            };
            let choices: String = parts.iter().zip(1..).map(choice).collect();
            bail!("there is no image {number}; those with code are:{choices}");
        }
        parts = vec![parts.swap_remove(number - 1)];
    }
    let symbols: FxHashSet<&SmolStr> = parts.iter().flat_map(Part::symbols).collect();
    let wanted: FxHashSet<SmolStr> = match (focus.function, focus.named) {
        (Some(name), _) => {
            [choose_symbol(symbols.into_iter().collect(), name)?].into_iter().collect()
        }
        // The lookup itself chooses among a name's overloads and instances.
        (None, Some(name)) => {
            let name = demangle::short_name(name);
            symbols.into_iter().filter(|it| demangle::short_name(it) == name).cloned().collect()
        }
        (None, None) => FxHashSet::default(),
    };
    if !wanted.is_empty() {
        narrow(&mut parts, |symbol| wanted.contains(symbol));
    }
    Ok(parts)
}
