//! The predefined registers, such as `%tid`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::rows::{MANUAL, columns, rows};
use super::{Requirement, Type};

#[derive(Debug, PartialEq, Eq)]
pub struct SpecialRegister {
    pub name: String,
    /// For a vector, this is the type of each component.
    pub ty: Type,
    /// Whether it has `.x`, `.y` and `.z`.
    pub is_vector: bool,
    /// Whether it may be read with fewer bits, as it was in early PTX.
    pub may_be_narrowed: bool,
    pub requirement: Requirement,
    pub explanation: &'static str,
    anchor: &'static str,
}

static REGISTERS: LazyLock<Vec<SpecialRegister>> = LazyLock::new(|| {
    let mut registers = Vec::new();
    for row in rows(include_str!("tables/special_registers.txt")) {
        let [names, ty, requirement, anchor, explanation] = columns(row);
        registers.extend(expand_names(names).into_iter().map(|name| SpecialRegister {
            name,
            ty: ty.split(' ').find_map(Type::from_name).unwrap_or(Type::U32),
            is_vector: ty.contains("v4"),
            may_be_narrowed: ty.contains("narrow"),
            requirement: Requirement::parse(requirement),
            explanation,
            anchor,
        }));
    }
    registers
});

/// `%pm<4..7>_64` is four names.
fn expand_names(pattern: &str) -> Vec<String> {
    let numbered = || {
        let (prefix, rest) = pattern.split_once('<')?;
        let (numbers, suffix) = rest.split_once('>')?;
        let (first, last) = numbers.split_once("..")?;
        let numbers = first.parse::<u8>().ok()?..=last.parse().ok()?;
        Some(numbers.map(|number| format!("{prefix}{number}{suffix}")).collect())
    };
    numbered().unwrap_or_else(|| vec![pattern.to_owned()])
}

impl SpecialRegister {
    pub fn all() -> &'static [SpecialRegister] {
        &REGISTERS
    }

    pub fn named(name: &str) -> Option<&'static SpecialRegister> {
        static BY_NAME: LazyLock<FxHashMap<&str, &SpecialRegister>> = LazyLock::new(|| {
            REGISTERS.iter().map(|register| (&*register.name, register)).collect()
        });
        BY_NAME.get(name).copied()
    }

    pub fn manual_link(&self) -> Option<String> {
        (!self.anchor.is_empty()).then(|| format!("{MANUAL}#special-registers-{}", self.anchor))
    }
}
