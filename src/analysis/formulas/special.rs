//! The special registers that say where a thread is in its launch.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Special {
    pub role: Role,
    /// The component of a vector such as `%tid`.
    pub axis: Option<u8>,
    row: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    ThreadIndex,
    BlockSize,
    LaneIndex,
    /// It says which block this is, and is 0 in the first.
    BlockIndex,
    /// It says which block of its cluster this is. Hopper keeps it in the top byte of a shared address.
    BlockRank,
    GridSize,
    /// It is 1 for a launch in clusters of one block.
    ClusterSize,
    /// Anything else that is the same throughout a launch.
    Fixed,
}

/// Each register that is followed, with the bits that it may have. Any other, such as `%clock`, is unknown.
const ROWS: [(&str, Role, u32); 15] = [
    ("%tid", Role::ThreadIndex, 0x3ff),
    ("%ntid", Role::BlockSize, 0x7ff),
    ("%laneid", Role::LaneIndex, 0x1f),
    ("%ctaid", Role::BlockIndex, u32::MAX >> 1),
    ("%nctaid", Role::GridSize, u32::MAX >> 1),
    ("%clusterid", Role::BlockIndex, u32::MAX >> 1),
    ("%nclusterid", Role::GridSize, u32::MAX >> 1),
    ("%cluster_ctaid", Role::BlockIndex, 0xff),
    ("%cluster_nctaid", Role::ClusterSize, 0xff),
    ("%cluster_ctarank", Role::BlockRank, 0xff),
    ("%cluster_nctarank", Role::ClusterSize, 0xff),
    ("%is_explicit_cluster", Role::ClusterSize, 1),
    ("%gridid", Role::Fixed, u32::MAX),
    ("%total_smem_size", Role::Fixed, u32::MAX),
    ("%dynamic_smem_size", Role::Fixed, u32::MAX),
];

pub(super) const LANE: Special = Special { role: ROWS[2].1, axis: None, row: 2 };

impl Special {
    pub(super) fn thread_index(axis: u8) -> Special {
        Special { role: ROWS[0].1, axis: Some(axis), row: 0 }
    }

    pub(super) fn named(name: &str, axis: Option<u8>) -> Option<Special> {
        let row = ROWS.iter().position(|row| row.0 == name)?;
        axis.is_none_or(|axis| axis < 3).then_some(Special {
            role: ROWS[row].1,
            axis,
            row: row as u8,
        })
    }

    /// The name without its `%` and its component.
    pub fn stem(self) -> &'static str {
        &ROWS[usize::from(self.row)].0[1..]
    }

    pub(super) fn possible_bits(self) -> u32 {
        ROWS[usize::from(self.row)].2
    }

    pub(super) fn varies(self) -> bool {
        matches!(self.role, Role::ThreadIndex | Role::LaneIndex)
    }
}
