//! A kernel's parameters: their names, and where each lies in bank 0.

use smol_str::{SmolStr, format_smolstr};

use super::module::identifier;
use crate::isa::sass::parameter_base;
use crate::model::elf::FunctionInfo;
use crate::model::memory::{self, DeclaredFunction};
use crate::model::sass::Listing;

/// The most that a kernel can take.
const LARGEST_AREA: u64 = 32764;

pub(super) struct Parameters {
    /// Where the first lies in bank 0.
    pub base: u64,
    /// In order of offset.
    list: Vec<Parameter>,
    /// Whether nothing describes them, so that one array stands for them all.
    is_unknown: bool,
}

struct Parameter {
    name: SmolStr,
    offset: u64,
    size: u64,
    /// PTX's type, unless it is an array.
    ty: Option<SmolStr>,
}

impl Parameters {
    pub fn new(
        listing: &Listing,
        function: &str,
        info: Option<&FunctionInfo>,
        ptx: Option<&DeclaredFunction>,
    ) -> Parameters {
        let base = info
            .and_then(|info| info.parameter_area)
            .map_or(parameter_base(listing.target).into(), |area| area.0);
        let convert = |parameter: memory::Parameter| {
            let by_size = || {
                matches!(parameter.size, 1 | 2 | 4 | 8)
                    .then(|| format_smolstr!(".b{}", parameter.size * 8))
            };
            Parameter {
                name: identifier(&parameter.symbol),
                offset: parameter.offset,
                size: parameter.size,
                ty: parameter.ptx_type.clone().or_else(by_size),
            }
        };
        // A mangled name may describe only the first few.
        let described = (info.is_some() || ptx.is_some())
            .then(|| memory::parameters_of(function, info, ptx))
            .flatten();
        let known: Option<Vec<_>> = match listing.is_kernel {
            true => described.map(|list| list.into_iter().map(convert).collect()),
            false => Some(Vec::new()),
        };
        let known =
            known.filter(|list| list.iter().all(|it| it.offset.max(it.size) <= LARGEST_AREA));
        let whole = || {
            vec![Parameter {
                name: format_smolstr!("{function}_params"),
                offset: 0,
                size: LARGEST_AREA,
                ty: None,
            }]
        };
        Parameters { base, is_unknown: known.is_none(), list: known.unwrap_or_else(whole) }
    }

    /// The parameter at an offset in bank 0, and the offset within it.
    pub fn at(&self, offset: u64) -> Option<(&SmolStr, u64)> {
        let offset = offset.checked_sub(self.base)?;
        let last = self.list.last()?;
        let found = self.list[..self.list.partition_point(|it| it.offset <= offset)].last()?;
        (offset < last.offset + last.size).then(|| (&found.name, offset - found.offset))
    }

    /// What stands between the kernel's parentheses. `bytes_read` sizes the array that stands for unknown parameters.
    pub fn declarations(&self, bytes_read: u64) -> String {
        let mut end = 0u64;
        let mut lines = Vec::new();
        for Parameter { name, offset, size, ty } in &self.list {
            let size = if self.is_unknown { bytes_read } else { *size };
            let lands = |alignment: u64| end.checked_next_multiple_of(alignment) == Some(*offset);
            match ty {
                _ if size == 0 => {}
                Some(ty) if lands(size) => lines.push(format!("\n\t.param {ty} {name}")),
                _ => {
                    let alignment = [8, 4, 2, 1, 16, 32, 64, 128, 256]
                        .into_iter()
                        .find(|&it| lands(it))
                        .unwrap_or(1);
                    lines.push(format!("\n\t.param .align {alignment} .b8 {name}[{size}]"));
                }
            }
            end = offset + size;
        }
        if lines.is_empty() { String::new() } else { lines.join(",") + "\n" }
    }
}
