//! The units whose instructions take a varying time, and end in the order of their issue.

use super::Opcode::{self, *};

/// Waiting for an instruction also covers the earlier ones of its pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Shared,
    Global,
    Copy,
    Texture,
    Transcendental,
    Double,
    TensorMemory,
}

impl Pipe {
    /// The pipe whose queue reads its sources. Loads and stores of every space share one.
    pub fn entrance(self) -> Pipe {
        if self == Pipe::Global { Pipe::Shared } else { self }
    }
}

impl Opcode {
    pub fn pipe(self) -> Option<Pipe> {
        Some(match self {
            LDS | STS | LDSM | STSM | ATOMS | SHFL | MOVM | SYNCS => Pipe::Shared,
            LD | ST | LDG | STG | LDL | STL | ATOM | ATOMG | RED | REDG => Pipe::Global,
            LDGSTS => Pipe::Copy,
            TEX | TEXS | TLD | TLDS | TLD4 | TLD4S | TXD | TMML | TXQ => Pipe::Texture,
            MUFU | F2F | F2I | I2F | I2I | FRND | POPC | FLO | BREV => Pipe::Transcendental,
            DADD | DMUL | DFMA | DMNMX | DSET | DSETP | DMMA => Pipe::Double,
            LDTM | STTM => Pipe::TensorMemory,
            _ => return None,
        })
    }

    /// Whether its result is late on every chip, so that only a scoreboard can guard it.
    pub fn needs_scoreboard(self) -> bool {
        matches!(self, LD | LDG | LDL | LDS | LDSM | LDC | LDTM | ATOM | ATOMG | ATOMS)
            || matches!(self, SHFL | S2R | S2UR | MUFU | F2F | F2I | I2F | FRND | POPC | FLO | BREV)
    }
}
