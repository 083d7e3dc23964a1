//! The columns of the opcode table.

use crate::isa::{InstructionKind, Space};

/// What is known of an opcode without its rule.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: InstructionKind,
    /// A letter for each leading operand that is written: `r` for a register and `p` for a
    /// predicate. Any of them may be absent. Only an instruction that no rule understands needs this.
    pub results: &'static str,
    /// Only an instruction that no rule understands needs this, too.
    pub widths: Widths,
    pub flow: Flow,
    pub memory: Option<(Space, Direction)>,
    /// Whether it also exists with a `U` in front, on uniform registers.
    pub has_uniform_twin: bool,
    /// Whether a last modifier `.S` names shared memory. On other opcodes it adds a `SYNC`.
    pub names_spaces: bool,
    /// Whether a run of registers may start at an odd one.
    pub takes_odd_registers: bool,
    pub clue: Option<Clue>,
}

/// Where execution goes after an instruction whose guard is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump,
    IndirectJump,
    Call,
    Return,
    Exit,
    /// It goes on, after pushing its operand on the warp's stack of addresses.
    Push(Pushed),
    /// It goes to the last address of this kind on that stack.
    Pop(Pushed),
}

/// What an address on the warp's stack is for. Volta and its successors have no such stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pushed {
    /// Diverged lanes meet there.
    Meeting,
    Break,
    Continue,
    Return,
    LongJump,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    Update,
}

/// How many consecutive registers an operand stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widths {
    /// It is one, unless a modifier such as `.64` gives a size.
    BySize,
    Pairs,
    /// A bindless handle is a pair, and from Volta on there are two results.
    TextureQuery,
    /// The address has a register for each coordinate.
    Surface,
}

/// What an instruction suggests about the target of lines that were pasted without their header.
/// Each holds an architecture's number, and a later variant outweighs any number of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    /// Several generations have the instruction, and this architecture is typical of them.
    Era(u16),
    Chip(u16),
    /// Every function starts by loading its stack pointer from a place that differs by target.
    Prologue(u16),
}

impl Row {
    pub(super) const fn new(
        name: &'static str,
        kind: InstructionKind,
        results: &'static str,
        summary: &'static str,
    ) -> Row {
        Row {
            name,
            summary,
            kind,
            results,
            widths: Widths::BySize,
            flow: Flow::Next,
            memory: None,
            has_uniform_twin: false,
            names_spaces: false,
            takes_odd_registers: false,
            clue: None,
        }
    }

    pub(super) const fn kind(self, kind: InstructionKind) -> Row {
        Row { kind, ..self }
    }

    pub(super) const fn widths(self, widths: Widths) -> Row {
        Row { widths, ..self }
    }

    pub(super) const fn flow(self, flow: Flow) -> Row {
        Row { flow, ..self }
    }

    pub(super) const fn loads(self, space: Space) -> Row {
        self.accesses(space, Direction::Load)
    }

    pub(super) const fn stores(self, space: Space) -> Row {
        self.accesses(space, Direction::Store)
    }

    pub(super) const fn updates(self, space: Space) -> Row {
        self.accesses(space, Direction::Update)
    }

    const fn accesses(self, space: Space, direction: Direction) -> Row {
        Row { memory: Some((space, direction)), kind: InstructionKind::of_access(space), ..self }
    }

    pub(super) const fn uniform_twin(self) -> Row {
        Row { has_uniform_twin: true, ..self }
    }

    pub(super) const fn names_spaces(self) -> Row {
        Row { names_spaces: true, ..self }
    }

    pub(super) const fn takes_odd_registers(self) -> Row {
        Row { takes_odd_registers: true, ..self }
    }

    pub(super) const fn suggests(self, clue: Clue) -> Row {
        Row { clue: Some(clue), ..self }
    }
}
