//! Runs PTX and PTXPlus on the CPU, to test that translations compute what their source does.

pub mod claims;
pub mod generate;
pub mod interpret;
pub mod launch;
