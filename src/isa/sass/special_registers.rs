//! The special registers that `S2R` and `CS2R` read.

use crate::isa::ptx;

/// A special register, and its PTX counterpart where it has one.
#[derive(Clone, Copy, Debug)]
pub struct SpecialRegister {
    name: &'static str,
    pub ptx: Option<&'static str>,
    pub summary: &'static str,
}

const fn row(name: &'static str, ptx: &'static str, summary: &'static str) -> SpecialRegister {
    SpecialRegister { name, ptx: if ptx.is_empty() { None } else { Some(ptx) }, summary }
}

static SPECIAL_REGISTERS: &[SpecialRegister] = &[
    row("SRZ", "", "Zero."),
    row("SR_TID.X", "%tid.x", "The thread's index in its block, along x."),
    row("SR_TID.Y", "%tid.y", "The thread's index in its block, along y."),
    row("SR_TID.Z", "%tid.z", "The thread's index in its block, along z."),
    row("SR_CTAID.X", "%ctaid.x", "The block's index in the grid, along x."),
    row("SR_CTAID.Y", "%ctaid.y", "The block's index in the grid, along y."),
    row("SR_CTAID.Z", "%ctaid.z", "The block's index in the grid, along z."),
    row("SR_NTID.X", "%ntid.x", "The block's size along x."),
    row("SR_NTID.Y", "%ntid.y", "The block's size along y."),
    row("SR_NTID.Z", "%ntid.z", "The block's size along z."),
    row("SR_NCTAID.X", "%nctaid.x", "The grid's size along x."),
    row("SR_NCTAID.Y", "%nctaid.y", "The grid's size along y."),
    row("SR_NCTAID.Z", "%nctaid.z", "The grid's size along z."),
    row("SR_LANEID", "%laneid", "The thread's lane in its warp."),
    row("SR_EQMASK", "%lanemask_eq", "A mask of this lane."),
    row("SR_LTMASK", "%lanemask_lt", "A mask of the lanes below this one."),
    row("SR_LEMASK", "%lanemask_le", "A mask of this lane and those below it."),
    row("SR_GTMASK", "%lanemask_gt", "A mask of the lanes above this one."),
    row("SR_GEMASK", "%lanemask_ge", "A mask of this lane and those above it."),
    row("SR_CLOCKLO", "%clock", "The low word of the cycle counter."),
    row("SR_CLOCKHI", "%clock_hi", "The high word of the cycle counter."),
    row("SR_GLOBALTIMERLO", "%globaltimer_lo", "The low word of the time in nanoseconds."),
    row("SR_GLOBALTIMERHI", "%globaltimer_hi", "The high word of the time in nanoseconds."),
    row("SR_VIRTUALSMID", "%smid", "The multiprocessor's number."),
    row("SR_VIRTID", "", "The lane's, warp's and multiprocessor's numbers, as bit fields."),
    row("SR_VIRTCFG", "", "How many warps and multiprocessors there are, as bit fields."),
    row(
        "SR_CgaCtaId",
        "%cluster_ctarank",
        "The block's rank in its cluster, which is the top byte of its shared addresses.",
    ),
    row("SR_CgaSize", "", "Which of the launch's cluster sizes this cluster has."),
    row(
        "SR_SMEMSZ",
        "",
        "The size of the block's shared memory, with the part that the system reserves.",
    ),
    row("SR_SWINHI", "", "The high word of the generic addresses of shared memory."),
    row("SR_LMEMHIOFF", "", "The local address where the stack's part of local memory starts."),
    row("SR_PM0", "%pm0", "Performance counter 0."),
    row("SR_PM1", "%pm1", "Performance counter 1."),
    row("SR_PM2", "%pm2", "Performance counter 2."),
    row("SR_PM3", "%pm3", "Performance counter 3."),
    row("SR_PM4", "%pm4", "Performance counter 4."),
    row("SR_PM5", "%pm5", "Performance counter 5."),
    row("SR_PM6", "%pm6", "Performance counter 6."),
    row("SR_PM7", "%pm7", "Performance counter 7."),
];

impl SpecialRegister {
    /// Whether it counts time or events, so that it matters when it is read.
    pub fn is_clock(&self) -> bool {
        self.ptx.and_then(ptx::SpecialRegister::named).is_some_and(|it| it.is_clock())
    }
}

/// Finds `SR_CTAID.X`, also in its older spelling `SR_CTAid_X`.
pub fn special_register(name: &str) -> Option<&'static SpecialRegister> {
    let canonical = |byte: u8| if byte == b'.' { b'_' } else { byte.to_ascii_uppercase() };
    SPECIAL_REGISTERS.iter().find(|row| {
        row.name.len() == name.len()
            && row.name.bytes().map(canonical).eq(name.bytes().map(canonical))
    })
}
