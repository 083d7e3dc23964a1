//! Constant bank 0, where the driver puts a launch's sizes, addresses and parameters.
//!
//! The offsets were read from compiled code: each is where ptxas looks for that value.

use crate::isa::Target;

/// A word that the driver fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverWord {
    /// The value of a PTX special register, such as `%ntid.x`.
    Special(&'static str),
    /// The local address where the stack starts; it grows down.
    StackTop,
    SharedWindow(Word),
    LocalWindow(Word),
    /// Where `__constant__` data appears among generic addresses.
    ConstantWindow(Word),
    /// The cache policy that global accesses name as `desc[UR4]`.
    GlobalDescriptor(Word),
}

/// One half of a 64-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Low,
    High,
}

impl DriverWord {
    pub fn describe(self) -> String {
        let (name, word) = match self {
            DriverWord::Special(name) => return name.to_owned(),
            DriverWord::StackTop => return "stack top".to_owned(),
            DriverWord::SharedWindow(word) => ("shared window", word),
            DriverWord::LocalWindow(word) => ("local window", word),
            DriverWord::ConstantWindow(word) => ("constant window", word),
            DriverWord::GlobalDescriptor(word) => ("global descriptor", word),
        };
        if word == Word::High { format!("{name}+0x4") } else { name.to_owned() }
    }
}

/// Offsets in bank 0. A pair gives the low word's and the high word's.
struct Layout {
    block_size: u32,
    grid_size: u32,
    /// The bank, which on Fermi is 1, and the offset.
    stack_top: (u32, u32),
    parameters: u32,
    shared_window: Option<[u32; 2]>,
    local_window: Option<[u32; 2]>,
    constant_window: Option<[u32; 2]>,
    descriptor: Option<[u32; 2]>,
    /// Where `%envreg0` lies; the others follow it.
    environment: Option<u32>,
    specials: &'static [(u32, &'static str)],
}

/// The first three, which cooperative launches use.
const ENVIRONMENT: [&str; 3] = ["%envreg0", "%envreg1", "%envreg2"];

const FERMI: Layout = Layout {
    block_size: 0x8,
    grid_size: 0x14,
    stack_top: (1, 0x100),
    parameters: 0x20,
    shared_window: None,
    local_window: None,
    constant_window: None,
    descriptor: None,
    environment: None,
    specials: &[],
};
const KEPLER: Layout =
    Layout { block_size: 0x28, grid_size: 0x34, stack_top: (0, 0x44), parameters: 0x140, ..FERMI };
const MAXWELL: Layout = Layout {
    stack_top: (0, 0x20),
    parameters: 0x140,
    shared_window: Some([0x0, 0x100]),
    local_window: Some([0x4, 0x104]),
    constant_window: Some([0xd0, 0xd4]),
    environment: Some(0x30),
    specials: &[(0x28, "%gridid"), (0xfc, "%dynamic_smem_size")],
    ..FERMI
};
const VOLTA: Layout = Layout {
    block_size: 0x0,
    grid_size: 0xc,
    stack_top: (0, 0x28),
    parameters: 0x160,
    shared_window: Some([0x18, 0x1c]),
    local_window: Some([0x20, 0x24]),
    constant_window: Some([0x50, 0x54]),
    descriptor: None,
    environment: Some(0x88),
    specials: &[(0x2c, "%dynamic_smem_size"), (0x30, "%gridid"), (0x10c, "%nsmid")],
};
const AMPERE: Layout = Layout { descriptor: Some([0x118, 0x11c]), ..VOLTA };
const HOPPER: Layout = Layout {
    parameters: 0x210,
    constant_window: Some([0xd0, 0xd4]),
    descriptor: Some([0x208, 0x20c]),
    environment: Some(0x40),
    specials: &[
        (0x2c, "%dynamic_smem_size"),
        (0x30, "%gridid"),
        (0x10c, "%nsmid"),
        (0x144, "%cluster_nctaid.x"),
        (0x148, "%cluster_nctaid.y"),
        (0x14c, "%cluster_nctaid.z"),
        (0x15c, "%nclusterid.x"),
        (0x160, "%nclusterid.y"),
        (0x164, "%nclusterid.z"),
        (0x188, "%cluster_nctarank"),
    ],
    ..VOLTA
};
const BLACKWELL: Layout = Layout {
    block_size: 0x360,
    grid_size: 0x370,
    stack_top: (0, 0x37c),
    parameters: 0x380,
    shared_window: None,
    local_window: Some([0x2f8, 0x2fc]),
    constant_window: Some([0x120, 0x124]),
    descriptor: Some([0x358, 0x35c]),
    environment: None,
    specials: &[(0x140, "%gridid"), (0x2ac, "%dynamic_smem_size"), (0x2d0, "%nsmid")],
};

fn layout(target: Target) -> &'static Layout {
    match target.number {
        ..30 => &FERMI,
        30..50 => &KEPLER,
        50..70 => &MAXWELL,
        70..80 => &VOLTA,
        80..90 => &AMPERE,
        90..100 => &HOPPER,
        100.. => &BLACKWELL,
    }
}

/// Where a kernel's parameters start in bank 0, for listings whose ELF does not say.
pub fn parameter_base(target: Target) -> u32 {
    layout(target).parameters
}

/// What the driver puts at `c[bank][offset]`.
pub fn driver_word(target: Target, bank: u32, offset: u32) -> Option<DriverWord> {
    let layout = layout(target);
    if (bank, offset) == layout.stack_top {
        return Some(DriverWord::StackTop);
    }
    if bank != 0 {
        return None;
    }
    let axis = |start: u32, names: [&'static str; 3]| {
        (0..)
            .zip(names)
            .find(|(axis, _)| start + 4 * axis == offset)
            .map(|(_, name)| DriverWord::Special(name))
    };
    let half = |pair: Option<[u32; 2]>| match pair? {
        [low, _] if low == offset => Some(Word::Low),
        [_, high] if high == offset => Some(Word::High),
        _ => None,
    };
    axis(layout.block_size, ["%ntid.x", "%ntid.y", "%ntid.z"])
        .or_else(|| axis(layout.grid_size, ["%nctaid.x", "%nctaid.y", "%nctaid.z"]))
        .or_else(|| axis(layout.environment?, ENVIRONMENT))
        .or_else(|| half(layout.shared_window).map(DriverWord::SharedWindow))
        .or_else(|| half(layout.local_window).map(DriverWord::LocalWindow))
        .or_else(|| half(layout.constant_window).map(DriverWord::ConstantWindow))
        .or_else(|| half(layout.descriptor).map(DriverWord::GlobalDescriptor))
        .or_else(|| {
            layout.specials.iter().find(|row| row.0 == offset).map(|row| DriverWord::Special(row.1))
        })
}
