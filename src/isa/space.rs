//! The memory spaces, which PTX calls state spaces.

/// Where a variable lives, or where an address points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Generic,
    Global,
    /// `.shared`, `.shared::cta` and `.shared::cluster`.
    Shared,
    Local,
    /// Constant memory, wherever the compiler puts it.
    Const,
    /// One numbered bank of constant memory, as machine code addresses it.
    Bank(u8),
    /// `.param`, `.param::entry` and `.param::func`.
    Param,
    Reg,
    /// The texture space of PTX before 1.5.
    Tex,
    /// Blackwell's tensor memory.
    Tensor,
}

impl Space {
    /// `name` has no dot.
    pub fn from_name(name: &str) -> Option<Space> {
        Some(match name {
            "global" => Space::Global,
            "shared" | "shared::cta" | "shared::cluster" => Space::Shared,
            "local" => Space::Local,
            "const" => Space::Const,
            "param" | "param::entry" | "param::func" => Space::Param,
            "reg" => Space::Reg,
            "tex" => Space::Tex,
            _ => return None,
        })
    }

    /// The word for people, as in "constant memory".
    pub fn adjective(self) -> &'static str {
        if matches!(self, Space::Const | Space::Bank(_)) { "constant" } else { self.name() }
    }

    /// The word in PTX, without its dot.
    pub fn name(self) -> &'static str {
        match self {
            Space::Generic => "generic",
            Space::Global => "global",
            Space::Shared => "shared",
            Space::Local => "local",
            Space::Const | Space::Bank(_) => "const",
            Space::Param => "param",
            Space::Reg => "reg",
            Space::Tex => "tex",
            Space::Tensor => "tensor",
        }
    }
}
