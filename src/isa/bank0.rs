//! Constant bank 0, where the driver puts a launch's sizes, addresses and parameters.
//!
//! The offsets were read from compiled code: each is where ptxas looks for that value.

/// A word that the driver fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverWord {
    /// The value of a PTX special register, such as `%ntid.x`.
    Special(&'static str),
    /// 1 if the launch gave a cluster size.
    ExplicitCluster,
    /// The local address where the stack starts; it grows down.
    StackTop,
    SharedWindow(Word),
    LocalWindow(Word),
    /// Where `__constant__` data appears among generic addresses.
    ConstantWindow(Word),
    /// The generic address at which the kernel's parameters start.
    ParameterWindow(Word),
    /// The cache policy that global accesses name as `desc[UR4]`.
    GlobalDescriptor(Word),
}

/// One half of a 64-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Low,
    High,
}

impl DriverWord {
    pub fn describe(self) -> String {
        let (name, word) = match self {
            DriverWord::Special(name) => return name.to_owned(),
            DriverWord::ExplicitCluster => return "%is_explicit_cluster".to_owned(),
            DriverWord::StackTop => return "stack top".to_owned(),
            DriverWord::SharedWindow(word) => ("shared window", word),
            DriverWord::LocalWindow(word) => ("local window", word),
            DriverWord::ConstantWindow(word) => ("constant window", word),
            DriverWord::ParameterWindow(word) => ("parameter window", word),
            DriverWord::GlobalDescriptor(word) => ("global descriptor", word),
        };
        if word == Word::High { format!("{name}+0x4") } else { name.to_owned() }
    }
}

/// Where a generation has each value. A pair gives the offsets of the low word and of the high word.
#[derive(Debug)]
pub struct Bank0 {
    block_size: u32,
    grid_size: u32,
    /// A bank and an offset, since Fermi keeps this one value in bank 1.
    pub stack_top: (u8, u32),
    /// Where a kernel's parameters start, for listings whose ELF does not say.
    pub parameters: u32,
    shared_window: Option<[u32; 2]>,
    local_window: Option<[u32; 2]>,
    constant_window: Option<[u32; 2]>,
    parameter_window: Option<[u32; 2]>,
    descriptor: Option<[u32; 2]>,
    /// Where `%envreg0` lies; the others follow it.
    environment: Option<u32>,
    explicit_cluster: Option<u32>,
    /// Where the floats 1 / `%cluster_nctaid` start, one for each axis.
    pub cluster_reciprocals: Option<u32>,
    specials: &'static [(u32, &'static str)],
    /// The bytes that the driver also keeps at the start of shared memory.
    pub(super) reserved_shared: u64,
}

/// Cooperative launches use these three of the environment registers.
const ENVIRONMENT: [&str; 3] = ["%envreg0", "%envreg1", "%envreg2"];

pub(super) const FERMI: Bank0 = Bank0 {
    block_size: 0x8,
    grid_size: 0x14,
    stack_top: (1, 0x100),
    parameters: 0x20,
    shared_window: None,
    local_window: None,
    constant_window: None,
    parameter_window: None,
    descriptor: None,
    environment: None,
    explicit_cluster: None,
    cluster_reciprocals: None,
    specials: &[],
    reserved_shared: 0,
};
pub(super) const KEPLER: Bank0 =
    Bank0 { block_size: 0x28, grid_size: 0x34, stack_top: (0, 0x44), parameters: 0x140, ..FERMI };
pub(super) const MAXWELL: Bank0 = Bank0 {
    stack_top: (0, 0x20),
    parameters: 0x140,
    shared_window: Some([0x0, 0x100]),
    local_window: Some([0x4, 0x104]),
    constant_window: Some([0xd0, 0xd4]),
    environment: Some(0x30),
    specials: &[(0x28, "%gridid"), (0xfc, "%dynamic_smem_size")],
    ..FERMI
};
pub(super) const VOLTA: Bank0 = Bank0 {
    block_size: 0x0,
    grid_size: 0xc,
    stack_top: (0, 0x28),
    parameters: 0x160,
    shared_window: Some([0x18, 0x1c]),
    local_window: Some([0x20, 0x24]),
    constant_window: Some([0x50, 0x54]),
    parameter_window: None,
    descriptor: None,
    environment: Some(0x88),
    explicit_cluster: None,
    cluster_reciprocals: None,
    specials: &[(0x2c, "%dynamic_smem_size"), (0x30, "%gridid"), (0x10c, "%nsmid")],
    reserved_shared: 0,
};
pub(super) const AMPERE: Bank0 = Bank0 { descriptor: Some([0x118, 0x11c]), ..VOLTA };
pub(super) const HOPPER: Bank0 = Bank0 {
    parameters: 0x210,
    constant_window: Some([0xd0, 0xd4]),
    parameter_window: Some([0x198, 0x19c]),
    descriptor: Some([0x208, 0x20c]),
    environment: Some(0x40),
    explicit_cluster: Some(0x140),
    cluster_reciprocals: Some(0x150),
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
    reserved_shared: 1024,
    ..VOLTA
};
pub(super) const BLACKWELL: Bank0 = Bank0 {
    block_size: 0x360,
    grid_size: 0x370,
    stack_top: (0, 0x37c),
    parameters: 0x380,
    shared_window: None,
    local_window: Some([0x2f8, 0x2fc]),
    constant_window: Some([0x120, 0x124]),
    parameter_window: Some([0x348, 0x34c]),
    descriptor: Some([0x358, 0x35c]),
    environment: Some(0x250),
    explicit_cluster: Some(0x36c),
    cluster_reciprocals: Some(0x2b0),
    specials: &[
        (0x140, "%gridid"),
        (0x2a0, "%cluster_nctaid.x"),
        (0x2a4, "%cluster_nctaid.y"),
        (0x2a8, "%cluster_nctaid.z"),
        (0x2ac, "%dynamic_smem_size"),
        (0x2c0, "%nclusterid.x"),
        (0x2c4, "%nclusterid.y"),
        (0x2c8, "%nclusterid.z"),
        (0x2cc, "%cluster_nctarank"),
        (0x2d0, "%nsmid"),
    ],
    reserved_shared: 1024,
};

impl Bank0 {
    /// What the driver puts at `c[bank][offset]`.
    pub fn word(&self, bank: u8, offset: u32) -> Option<DriverWord> {
        if (bank, offset) == self.stack_top {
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
        axis(self.block_size, ["%ntid.x", "%ntid.y", "%ntid.z"])
            .or_else(|| axis(self.grid_size, ["%nctaid.x", "%nctaid.y", "%nctaid.z"]))
            .or_else(|| axis(self.environment?, ENVIRONMENT))
            .or_else(|| (self.explicit_cluster? == offset).then_some(DriverWord::ExplicitCluster))
            .or_else(|| half(self.shared_window).map(DriverWord::SharedWindow))
            .or_else(|| half(self.local_window).map(DriverWord::LocalWindow))
            .or_else(|| half(self.constant_window).map(DriverWord::ConstantWindow))
            .or_else(|| half(self.parameter_window).map(DriverWord::ParameterWindow))
            .or_else(|| half(self.descriptor).map(DriverWord::GlobalDescriptor))
            .or_else(|| {
                self.specials
                    .iter()
                    .find(|row| row.0 == offset)
                    .map(|row| DriverWord::Special(row.1))
            })
    }
}
