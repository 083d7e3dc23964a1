//! Prints lifted SASS as PTXPlus. All text is made here, and none in the IR.
//!
//! Tesla has the dialect that GPGPU-Sim runs, and later generations have the one that
//! docs/translation.md describes. They share [`Printer`], and differ most in their declarations.

pub mod cost;
mod formula;
mod function;
mod mnemonic;
mod modern;
mod module;
mod needs;
mod statement;
mod tesla;

pub use formula::FormulaPrinter;
pub use function::Options;
pub use module::{sass_images, translate, unknown_target_note};
pub use statement::Printer;
