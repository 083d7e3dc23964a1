//! What a cubin's ELF says about its code, whichever way it was printed.
//!
//! `cuobjdump -elf`, nvdisasm's data sections and a binary cubin all fill the one [`Elf`].

mod assembly;
mod builder;
mod contents;
mod cubin;
mod dump;
mod info;
mod line_programs;
mod lines;
#[cfg(test)]
mod tests;

pub use builder::ElfBuilder;
pub use contents::*;
pub use cubin::read_cubin;
pub use lines::LineTable;
