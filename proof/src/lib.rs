//! Runs PTX and PTXPlus on the CPU, to prove that translations compute what their source does.
