//! What GPGPU-Sim 4 can read and run.

use super::rows::{columns, rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Runs,
    /// The parser reads it, and the simulation stops when a thread gets there.
    Aborts,
    Unparsed,
}

fn lists(kind: &str, word: &str) -> bool {
    let mut rows = rows(include_str!("tables/gpgpu_sim.txt")).map(columns);
    rows.any(|[own, words]| own == kind && words.split(' ').any(|own| own == word))
}

/// `word` is the part of a mnemonic before its first dot.
pub fn opcode(word: &str) -> Support {
    match (lists("opcode", word), lists("aborts", word)) {
        (true, _) => Support::Runs,
        (_, true) => Support::Aborts,
        _ => Support::Unparsed,
    }
}

/// Whether its lexer knows a modifier, type or directive, given without the dot.
pub fn has_keyword(opcode: &str, word: &str) -> bool {
    lists("keyword", word) || lists("only after", &format!("{opcode}.{word}"))
}

pub fn has_special_register(name: &str) -> bool {
    name.starts_with("%envreg") || lists("register", name)
}
