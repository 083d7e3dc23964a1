//! What a translation is to look like.

use crate::ir::Style;
use crate::isa::Target;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
#[clap(rename_all = "lower")]
pub enum Form {
    /// A statement or a few for each instruction, over the machine's own registers
    #[default]
    PtxPlus,
    /// Plain PTX, which ptxas assembles
    Ptx,
    /// CUDA C++, which nvcc compiles
    Cuda,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub form: Form,
    pub style: Style,
    /// Whether to show each SASS instruction beside its translation.
    pub annotate: bool,
    /// The target of plain PTX, if it is not the listing's.
    pub retarget: Option<Target>,
    /// Whether plain PTX keeps to what GPGPU-Sim runs.
    pub is_for_simulator: bool,
}
