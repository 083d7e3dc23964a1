//! A language server and command line for PTX, SASS and PTXPlus.

mod analysis;
mod cli;
mod host;
mod ide;
#[doc(hidden)]
pub mod internals;
mod isa;
mod server;
mod translate;

#[cfg(test)]
mod testing;

pub use cli::run;
