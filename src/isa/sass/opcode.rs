//! A row of the opcode table, and how to find one by name.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::opcodes::{OPCODES, WITH_UNIFORM_TWIN};

/// What is known of an opcode from Fermi on.
#[derive(Clone, Copy, Debug)]
pub struct Opcode {
    /// For the uniform twin of an ordinary opcode, the ordinary name: `IADD3` for `UIADD3`.
    pub name: &'static str,
    pub summary: &'static str,
    /// The leading operands that are written: `r` a register, `p` a predicate. Any of them may be absent.
    pub(super) results: &'static str,
    pub(super) widths: Widths,
    pub flow: Flow,
    pub memory: Option<(Space, Direction)>,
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
    /// Goes on, having pushed its operand on the warp's stack of addresses under this opcode's name.
    Push(&'static str),
    /// Goes to the address that this opcode pushed last.
    Pop(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Local,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    Update,
}

/// How to tell how many registers each operand spans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Widths {
    Single,
    /// Every register is a pair.
    Double,
    DoubleSources,
    /// Pairs with `.64`, `.S64` or `.U64`.
    Typed,
    TypedSources,
    /// With `.WIDE` the result and the addend are pairs; from Volta on, with `.HI` the addend is.
    MultiplyAdd,
    /// The result is a pair from Volta on, unless `.32`.
    SpecialPair,
    /// Pairs, except sources marked `.F32`.
    FloatPairs,
    /// By the result's type and the source's.
    Conversion,
    /// Pairs from Volta on.
    CodeAddress,
    /// By the size of the memory access.
    Data,
    Texture,
    TextureQuery,
    Surface,
    TransactionBarrier,
    Bulk,
    Matrix,
    /// By the last modifier, which counts matrices.
    MatrixCount,
    TensorMemory,
    TensorProduct,
}

impl Opcode {
    pub(super) const fn widths(self, widths: Widths) -> Opcode {
        Opcode { widths, ..self }
    }

    pub(super) const fn flow(self, flow: Flow) -> Opcode {
        Opcode { flow, ..self }
    }

    pub(super) const fn loads(self, space: Space) -> Opcode {
        Opcode { memory: Some((space, Direction::Load)), widths: Widths::Data, ..self }
    }

    pub(super) const fn stores(self, space: Space) -> Opcode {
        Opcode { memory: Some((space, Direction::Store)), widths: Widths::Data, ..self }
    }

    pub(super) const fn updates(self, space: Space) -> Opcode {
        Opcode { memory: Some((space, Direction::Update)), widths: Widths::Data, ..self }
    }
}

/// Finds an opcode by its name without modifiers. A uniform twin gives its ordinary opcode's row.
pub fn opcode(name: &str) -> Option<&'static Opcode> {
    static BY_NAME: LazyLock<FxHashMap<String, &Opcode>> = LazyLock::new(|| rows().collect());
    BY_NAME.get(name).copied()
}

fn rows() -> impl Iterator<Item = (String, &'static Opcode)> {
    let twins = OPCODES.iter().filter(|row| WITH_UNIFORM_TWIN.contains(&row.name));
    OPCODES
        .iter()
        .map(|row| (row.name.to_owned(), row))
        .chain(twins.map(|row| (format!("U{}", row.name), row)))
}
