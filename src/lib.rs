//! A language server and command line for PTX, SASS and PTXPlus.

mod analysis;
mod checks;
mod cli;
mod diff;
mod embed;
mod host;
mod ide;
#[doc(hidden)]
pub mod internals;
mod ir;
mod isa;
mod model;
mod print;
mod server;

#[cfg(test)]
mod testing;

pub use cli::run;
