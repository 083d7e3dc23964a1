//! A language server and command line for PTX, SASS and PTXPlus.

pub mod analysis;
mod cli;
pub mod host;
pub mod ide;
#[doc(hidden)]
pub mod internals;
pub mod isa;
mod server;
pub mod translate;

#[cfg(test)]
mod testing;

pub use cli::run;
