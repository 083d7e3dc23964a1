//! The checks of a host file's statements: their PTX, and each against its own interface.

mod effects;
mod file;
mod marks;
mod names;
mod operands;
mod pointers;
mod report;
mod targets;

pub(super) use file::check_file;
