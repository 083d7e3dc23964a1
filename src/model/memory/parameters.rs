//! A kernel's parameters, from its ELF, its PTX or its mangled name.

use smol_str::{SmolStr, format_smolstr};

use super::declared::DeclaredFunction;
use super::region::{Region, RegionKind};
use crate::isa::ptx::Type;
use crate::model::demangle;
use crate::model::elf::FunctionInfo;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub symbol: SmolStr,
    pub position: u64,
    /// The distance from where the parameters start, in bytes.
    pub offset: u64,
    pub size: u64,
    /// Its type in C++.
    pub source_type: Option<String>,
    /// Its type in PTX, unless it is an array.
    pub ptx_type: Option<Type>,
    pub is_inferred: bool,
}

/// A kernel's parameters in order, or `None` if nothing describes them. Where the ELF and the PTX
/// disagree, the ELF decides their places and the PTX their names. `base` is the address where they start.
pub fn parameters_of(
    kernel: &str,
    base: u64,
    info: Option<&FunctionInfo>,
    ptx: Option<&DeclaredFunction>,
) -> Option<Vec<Parameter>> {
    let types = demangle::parameter_types(kernel);
    let declared: Option<Vec<_>> = ptx.map(|ptx| ptx.parameter_offsets(base).collect());
    let in_elf =
        info.filter(|info| !info.parameters.is_empty() || (info.is_kernel && declared.is_none()));
    let places: Vec<(u64, u64)> = match (in_elf, &declared) {
        (Some(info), _) => {
            info.parameters.iter().map(|parameter| (parameter.offset, parameter.size)).collect()
        }
        (None, Some(declared)) => {
            declared.iter().map(|(offset, variable)| (*offset, variable.size())).collect()
        }
        (None, None) => places_by_type(types.as_ref()?),
    };
    let declared = declared.filter(|declared| {
        declared
            .iter()
            .map(|(_, variable)| variable.size())
            .eq(places.iter().map(|&(_, size)| size))
    });
    let types =
        types.filter(|types| types.len() == places.len() || (in_elf.is_none() && ptx.is_none()));
    let parameter = |(position, &(offset, size)): (usize, &(u64, u64))| {
        let variable = declared.as_ref().map(|declared| declared[position].1);
        Parameter {
            symbol: variable.map_or_else(
                || format_smolstr!("{kernel}_param_{position}"),
                |variable| variable.name.clone(),
            ),
            position: position as u64,
            offset,
            size,
            source_type: types.as_ref().map(|types| types[position].clone()),
            ptx_type: variable
                .filter(|named| !named.variable.is_array())
                .map(|variable| variable.element_type()),
            is_inferred: in_elf.is_none(),
        }
    };
    Some(places.iter().enumerate().map(parameter).collect())
}

/// As far as the first type whose size only the source knows, for a 64-bit program.
fn places_by_type(types: &[String]) -> Vec<(u64, u64)> {
    let size =
        |name: &String| match name.trim_start_matches("unsigned ").trim_start_matches("signed ") {
            name if name.ends_with(['*', '&']) => Some(8),
            "bool" | "char" => Some(1),
            "short" | "__half" | "__nv_bfloat16" => Some(2),
            "int" | "float" => Some(4),
            "long" | "long long" | "double" => Some(8),
            _ => None,
        };
    let places = types.iter().map_while(size).scan(0u64, |end, size| {
        *end = end.next_multiple_of(size) + size;
        Some((*end - size, size))
    });
    places.collect()
}

impl Parameter {
    /// Its own name where it has one, or else `param 0 (float*)`.
    pub fn label(&self, kernel: &str) -> String {
        const LONGEST_TYPE: usize = 32;
        let old_style = self
            .symbol
            .strip_prefix("__cudaparm_")
            .and_then(|rest| rest.strip_prefix(kernel)?.strip_prefix('_'));
        if !self.symbol.ends_with(&format!("param_{}", self.position)) {
            return old_style.unwrap_or(&self.symbol).trim_start_matches("__val_param").to_owned();
        }
        match &self.source_type {
            Some(name) if name.len() > LONGEST_TYPE => {
                format!("param {} ({})", self.position, demangle::last_component(name))
            }
            Some(name) => format!("param {} ({name})", self.position),
            None => format!("param {}", self.position),
        }
    }

    pub fn region(&self, kernel: &str, base: u64) -> Region {
        Region {
            kind: RegionKind::Parameter(
                Some(self.position),
                self.source_type.clone().or(self.ptx_type.map(|ty| ty.to_string())),
            ),
            symbol: self.symbol.clone(),
            label: self.label(kernel),
            start: base.saturating_add(self.offset),
            size: Some(self.size),
            is_inferred: self.is_inferred,
        }
    }
}
