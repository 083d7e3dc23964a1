//! What `cuobjdump -res-usage` says that each function needs.

use smol_str::SmolStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub registers: Option<u64>,
    /// In bytes, with the part that the driver reserves.
    pub shared_size: Option<u64>,
}

/// Reads each `Function NAME:` and the `REG:8 STACK:0 SHARED:0 …` below it.
pub fn read_resource_usage(text: &str) -> impl Iterator<Item = (SmolStr, Resources)> {
    text.lines().zip(text.lines().skip(1)).filter_map(|(heading, figures)| {
        let name = heading.split_once("Function ")?.1.trim().strip_suffix(':')?;
        let figure =
            |key| figures.split_whitespace().find_map(|it| it.strip_prefix(key)?.parse().ok());
        Some((name.into(), Resources { registers: figure("REG:"), shared_size: figure("SHARED:") }))
    })
}
