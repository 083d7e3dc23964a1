//! How a kernel is launched: the shape of its block, and its dynamic shared memory.
//!
//! The code seldom fixes either, so each comes with its origin, and is unknown where nothing says.

use serde::Serialize;

use super::config::Config;
use super::demangle;
use super::elf::Elf;
use super::instructions::Instructions;
pub use super::launch_settings::Shape;
use super::launch_settings::{Arguments, LaunchSettings};
use super::memory::names_dynamic_shared;
use super::sass::Listing;
use super::{Db, Image, declared_function, elf};
use crate::isa::Space;

/// The size of block that is counted with where nothing gives or bounds it.
const ASSUMED_THREADS: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    pub block: Block,
    /// A shape that the user gave, and with which the kernel cannot be launched.
    pub refused_block: Option<(Shape, Origin)>,
    /// In bytes, if anything gives the size.
    pub dynamic_shared: Option<(u32, Origin)>,
    pub dynamic_use: DynamicUse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    Known(Shape, Origin),
    /// `.maxntid` or `__launch_bounds__` bounds the number of threads. The shape is as they spell
    /// it, but a launch may take any other that has no more threads.
    AtMost(Shape),
    Unknown,
}

/// What gave a value. An earlier one overrides a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// `.reqntid`, or its record in the ELF. A launch with any other shape fails.
    Required,
    CommandLine,
    /// The kernel's own table in `ptxls.toml`.
    KernelConfig,
    Triton,
    /// What `ptxls.toml` sets for all kernels.
    Config,
}

/// Whether the kernel has an array in dynamic shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DynamicUse {
    Used,
    Unused,
    /// Without the PTX, the ELF does not always tell.
    Unknown,
}

/// What a kernel's code says about its launch.
#[derive(Clone, Copy, Default)]
struct Stated {
    required: Option<Shape>,
    bound: Option<Shape>,
    dynamic_use: Option<DynamicUse>,
}

impl Launch {
    pub fn of(db: &dyn Db, image: Image, instructions: Instructions) -> Launch {
        match instructions {
            Instructions::Sass(listing) => Launch::of_listing(db, image, listing),
            Instructions::Ptx(body) => {
                Launch::new(db, image, &body.name, Stated::in_ptx(db, image, &body.name))
            }
        }
    }

    pub fn of_listing(db: &dyn Db, image: Image, listing: &Listing) -> Launch {
        let symbol = listing.name.as_deref().unwrap_or_default();
        let ptx = image.sources(db).ptx.map(|ptx| Stated::in_ptx(db, ptx, symbol));
        let (ptx, elf) = (ptx.unwrap_or_default(), Stated::in_elf(elf(db, image), listing));
        let stated = Stated {
            required: elf.required.or(ptx.required),
            bound: elf.bound.or(ptx.bound),
            dynamic_use: ptx.dynamic_use.or(elf.dynamic_use),
        };
        Launch::new(db, image, symbol, stated)
    }

    fn new(db: &dyn Db, image: Image, symbol: &str, stated: Stated) -> Launch {
        let dynamic_use = stated.dynamic_use.unwrap_or(DynamicUse::Unknown);
        let given = settings(image.config(db), symbol, image.target(db).map(|it| it.number));
        let shapes = || given.iter().filter_map(|(own, origin)| Some((own.block?, *origin)));
        let sizes = given.iter().filter_map(|(own, origin)| Some((own.dynamic_shared?, *origin)));
        // A setting for all kernels is meant only for those that can take it.
        let is_meant = |origin| origin != Origin::Config;
        Launch {
            block: stated.block(shapes()),
            refused_block: shapes().next().filter(|&(it, by)| is_meant(by) && !stated.allows(it)),
            dynamic_shared: { sizes }
                .find(|&(_, origin)| is_meant(origin) || dynamic_use != DynamicUse::Unused),
            dynamic_use,
        }
    }
}

impl Block {
    /// For a kernel of PTX with these values of `.reqntid` and `.maxntid`. A shape for all kernels is left out.
    pub fn of_kernel(
        config: &Config,
        symbol: &str,
        target: Option<u16>,
        [required, bound]: [Option<Shape>; 2],
    ) -> Block {
        let given =
            settings(config, symbol, target).into_iter().filter(|it| it.1 != Origin::Config);
        let stated = Stated { required, bound, dynamic_use: None };
        stated.block(given.filter_map(|(own, origin)| Some((own.block?, origin))))
    }

    /// The number of threads that figures are counted with: the block's, or its bound, or else an assumed one.
    pub fn counted_threads(self) -> u32 {
        match self {
            Block::Known(shape, _) | Block::AtMost(shape) => shape.threads(),
            Block::Unknown => ASSUMED_THREADS,
        }
    }
}

impl Origin {
    /// Completes "from …".
    pub fn describe(self) -> &'static str {
        match self {
            Origin::Required => ".reqntid",
            Origin::CommandLine => "the command line",
            Origin::KernelConfig | Origin::Config => "ptxls.toml",
            Origin::Triton => "Triton's .json",
        }
    }
}

/// The values that are given for a kernel's parameters.
pub fn arguments(db: &dyn Db, image: Image, symbol: &str) -> Arguments {
    let weakest_first = settings(image.config(db), symbol, None).into_iter().rev();
    weakest_first.flat_map(|(own, _)| own.arguments).collect()
}

/// The settings that apply to a kernel, the strongest first.
fn settings(config: &Config, symbol: &str, target: Option<u16>) -> Vec<(LaunchSettings, Origin)> {
    let by_symbol = config.kernels.get(symbol);
    // A longer name is the more exact: `scan<float>` goes before `scan`.
    let mut by_name: Vec<_> =
        config.kernels.iter().filter(|(name, _)| demangle::is_called(symbol, name)).collect();
    by_name.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let own = by_symbol.into_iter().chain(by_name.into_iter().map(|(_, settings)| settings));
    let triton = config.triton.as_ref().filter(|kernel| {
        kernel.name == symbol && kernel.target.zip(target).is_none_or(|(own, it)| own.arch == it)
    });
    let mut all = vec![(config.command_line.clone(), Origin::CommandLine)];
    all.extend(own.map(|settings| (settings.clone(), Origin::KernelConfig)));
    all.extend(triton.map(|kernel| (kernel.settings(), Origin::Triton)));
    all.push((config.launch_of_all(), Origin::Config));
    all
}

impl Stated {
    fn allows(self, shape: Shape) -> bool {
        match self.required {
            Some(required) => shape == required,
            None => self.bound.is_none_or(|bound| shape.threads() <= bound.threads()),
        }
    }

    /// `given` are the user's shapes, the strongest first.
    fn block(self, mut given: impl Iterator<Item = (Shape, Origin)>) -> Block {
        let required = self.required.map(|shape| (shape, Origin::Required));
        match required.or_else(|| given.find(|&(shape, _)| self.allows(shape))) {
            Some((shape, origin)) => Block::Known(shape, origin),
            None => self.bound.map_or(Block::Unknown, Block::AtMost),
        }
    }

    fn in_ptx(db: &dyn Db, ptx: Image, symbol: &str) -> Stated {
        let Some(function) = declared_function(db, ptx, symbol) else { return Stated::default() };
        let is_used = names_dynamic_shared(db, ptx, function);
        Stated {
            required: function.required_block,
            bound: function.largest_block,
            dynamic_use: Some(if is_used { DynamicUse::Used } else { DynamicUse::Unused }),
        }
    }

    fn in_elf(elf: &Elf, listing: &Listing) -> Stated {
        let info = listing.name.as_ref().and_then(|name| elf.functions.get(name));
        Stated {
            required: info.and_then(|info| info.required_block),
            bound: info.and_then(|info| info.largest_block),
            dynamic_use: dynamic_use_in_code(elf, listing),
        }
    }
}

/// In a module that has a dynamic array, ptxas gives every kernel a section of shared memory, and
/// pads it to 16 bytes. So the ELF can rule a use out, but only the code can show one.
fn dynamic_use_in_code(elf: &Elf, listing: &Listing) -> Option<DynamicUse> {
    let (name, static_bytes) = (listing.name.as_ref()?, listing.static_shared_bytes()?);
    let mut spaces = listing.instructions.iter().filter_map(|listed| listed.opcode?.row().memory);
    if static_bytes == 0 && spaces.any(|(space, _)| space == Space::Shared) {
        return Some(DynamicUse::Used);
    }
    // In an object that has yet to be linked, a dynamic array is only a relocation.
    let is_final = elf.code(name)?.relocations.is_empty();
    let is_padded = elf.section(&format!(".nv.shared.{name}")).is_some() && static_bytes % 16 == 0;
    (is_final && !is_padded).then_some(DynamicUse::Unused)
}
