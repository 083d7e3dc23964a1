//! What comes before a module's functions: its header, its variables, and the files that `.loc` names.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::function::signature;
use super::writer::PATH_MARK;
use crate::isa::ptx::lowest_version_for;
use crate::isa::{Target, Version};
use crate::print::globals::{Contents, Globals};
use crate::print::modern::declare_data;
use crate::print::program::convention;

/// The first whose initialisers can hold the bytes of an address.
const OLDEST_VERSION: Version = Version(7, 1);

/// Whole lines, from `.version` to the first function. `needed` is the version that the instructions need.
pub(in crate::print) fn module_header(
    globals: &Globals,
    target: Target,
    needed: Version,
    files: &[String],
    is_for_simulator: bool,
) -> String {
    let version =
        lowest_version_for(target).unwrap_or(Version::LATEST).max(needed).max(OLDEST_VERSION);
    let mut text = format!(".version {version}\n.target {target}\n.address_size 64\n\n");
    // Its loops have been unrolled once already. GPGPU-Sim reads pragmas only inside functions.
    text.push_str(if is_for_simulator { "" } else { ".pragma \"nounroll\";\n" });
    for (number, path) in (1..).zip(files) {
        let _ = writeln!(text, ".file {number} \"{path}\"");
    }
    for (name, is_defined) in &globals.functions {
        let (arguments, result_count, result_bits) = convention::widths_of(name);
        let signature = signature(name, &arguments, result_count, result_bits);
        let _ = writeln!(text, "{} {signature};", if *is_defined { ".visible" } else { ".extern" });
    }
    for variable in &globals.variables {
        let (space, name) = (format!(".{}", variable.space.name()), &variable.name);
        let data = match variable.contents {
            Contents::Known(data) => Some(data),
            Contents::Outside => None,
            Contents::Blank(size) => {
                let _ = writeln!(text, "{space} .align {} .b8 {name}[{size}];", variable.alignment);
                continue;
            }
        };
        declare_data(&mut text, &space, variable.alignment, name, data, |symbol| {
            globals.code_address(symbol)
        });
    }
    text.truncate(text.trim_end().len());
    text + "\n"
}

/// Replaces the path in each `.loc` of the functions by a number, and gives the paths in that order.
pub(in crate::print) fn number_files<'a>(
    functions: impl Iterator<Item = &'a mut String>,
) -> Vec<String> {
    let (mut files, mut numbers) = (Vec::new(), FxHashMap::default());
    for text in functions.filter(|text| text.contains(PATH_MARK)) {
        let parts = text.split(PATH_MARK).enumerate().map(|(position, part)| match position % 2 {
            0 => part.to_owned(),
            _ => numbers
                .entry(part.to_owned())
                .or_insert_with(|| (files.push(part.to_owned()), files.len()).1)
                .to_string(),
        });
        *text = parts.collect();
    }
    files
}
