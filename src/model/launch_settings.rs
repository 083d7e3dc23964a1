//! What a user or a compiler's side file says about how kernels are launched.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::isa::{MOST_BLOCK_THREADS, WARP_SIZE};

const DEEPEST_BLOCK: u64 = 64;

/// A block's threads along x, y and z. None is 0, and some GPU can launch their product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "WrittenShape")]
pub struct Shape(pub [u32; 3]);

#[derive(Deserialize)]
#[serde(untagged, expecting = "`block` is a number of threads, or a list such as `[32, 8]`")]
enum WrittenShape {
    Threads(u64),
    Extents(Vec<u64>),
}

/// The settings of one source: the command line, or one table of `ptxls.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct LaunchSettings {
    pub block: Option<Shape>,
    /// In bytes.
    pub dynamic_shared: Option<u32>,
    pub arguments: Arguments,
}

/// The values of integer parameters, by the names that formulas give them.
pub type Arguments = BTreeMap<String, i64>;

/// The `NAME.json` that Triton writes beside `NAME.ptx` and `NAME.cubin`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct TritonKernel {
    pub name: String,
    pub target: Option<TritonTarget>,
    num_warps: u32,
    shared: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct TritonTarget {
    /// The 90 of `sm_90a`.
    pub arch: u16,
}

impl Shape {
    /// Takes one to three extents. The error is for the user.
    pub fn new(extents: &[u64]) -> Result<Shape, String> {
        if !(1..=3).contains(&extents.len()) {
            return Err(format!("a block has 1 to 3 dimensions, not {}", extents.len()));
        }
        let threads = extents.iter().fold(1u64, |product, &own| product.saturating_mul(own));
        if !(1..=u64::from(MOST_BLOCK_THREADS)).contains(&threads) {
            return Err(format!("a block has 1 to {MOST_BLOCK_THREADS} threads, not {threads}"));
        }
        if let Some(depth) = extents.get(2).filter(|&&depth| depth > DEEPEST_BLOCK) {
            return Err(format!(
                "a block's third dimension is at most {DEEPEST_BLOCK}, not {depth}"
            ));
        }
        Ok(Shape(std::array::from_fn(|axis| extents.get(axis).map_or(1, |&own| own as u32))))
    }

    pub fn threads(self) -> u32 {
        self.0.iter().product()
    }

    pub fn warp_count(self) -> u32 {
        self.threads().div_ceil(WARP_SIZE)
    }

    /// The `tid` of the thread with this number.
    pub fn thread_index(self, thread: u32) -> [u32; 3] {
        let [x, y, _] = self.0;
        [thread % x, thread / x % y, thread / x / y]
    }
}

impl TryFrom<WrittenShape> for Shape {
    type Error = String;

    fn try_from(written: WrittenShape) -> Result<Shape, String> {
        match written {
            WrittenShape::Threads(threads) => Shape::new(&[threads]),
            WrittenShape::Extents(extents) => Shape::new(&extents),
        }
    }
}

impl FromStr for Shape {
    type Err = String;

    /// Reads `256`, `32,8`, `32x8` or `8,8,4`.
    fn from_str(text: &str) -> Result<Shape, String> {
        let extents: Result<Vec<u64>, _> =
            text.split([',', 'x']).map(|own| own.trim().parse()).collect();
        Shape::new(&extents.map_err(|_| "write a block like `256` or `32,8`")?)
    }
}

impl fmt::Display for Shape {
    /// Such as `256` or `32x8`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x}x{y}"),
            [x, y, z] => write!(f, "{x}x{y}x{z}"),
        }
    }
}

impl TritonKernel {
    pub fn settings(&self) -> LaunchSettings {
        let threads = u64::from(self.num_warps) * u64::from(WARP_SIZE);
        LaunchSettings {
            block: Shape::new(&[threads]).ok(),
            dynamic_shared: Some(self.shared),
            arguments: Arguments::new(),
        }
    }
}
