//! A language server and command line for PTX, SASS and PTXPlus.

pub mod analysis;
pub mod isa;
pub mod translate;

#[cfg(test)]
mod testing;
