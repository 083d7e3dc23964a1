//! Prints lifted SASS as PTXPlus, plain PTX or CUDA C++. All text is made here, and none in the IR.
//!
//! Tesla has the dialect that GPGPU-Sim runs, and later generations have the one that
//! docs/translation.md describes. They share [`Printer`], and differ most in their declarations.
//! The other two forms are printed from the [`program`] that is recovered from the IR.

pub mod cost;
mod cuda;
mod formula;
mod function;
mod globals;
mod mnemonic;
mod modern;
mod module;
mod needs;
mod options;
mod page;
mod program;
mod ptx;
mod statement;
mod statement_of;
mod subject;
mod tesla;
#[cfg(test)]
mod tests;

pub use formula::FormulaPrinter;
pub use module::{sass_images, translate, unknown_target_note};
pub use options::{Form, Options};
pub use statement::Printer;
pub use statement_of::statement_of;
