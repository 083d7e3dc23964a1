//! Why a warp that Nsight Compute sampled was not issuing its next instruction.

use super::InstructionKind;

pub struct StallReason {
    /// What follows `stall_` in the name of its column, in any version.
    keys: &'static [&'static str],
    pub name: &'static str,
    /// It completes "The warp …".
    pub meaning: &'static str,
    pub awaits: Option<Awaited>,
}

/// The instruction that a stalled warp waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// An earlier access that goes through the L1 cache, as one to global memory does.
    LongScoreboard,
    /// Any other earlier instruction whose latency varies.
    ShortScoreboard,
    /// The instruction that ran just before, if it is of this kind.
    Previous(Option<InstructionKind>),
}

const fn reason(
    keys: &'static [&'static str],
    name: &'static str,
    awaits: Option<Awaited>,
    meaning: &'static str,
) -> StallReason {
    StallReason { keys, name, meaning, awaits }
}

const SYNC: Option<Awaited> = Some(Awaited::Previous(Some(InstructionKind::Sync)));
const CONTROL: Option<Awaited> = Some(Awaited::Previous(Some(InstructionKind::Control)));

#[rustfmt::skip]
const REASONS: &[StallReason] = &[
    reason(&["long_sb", "long_scoreboard"], "long scoreboard", Some(Awaited::LongScoreboard), "waits for global, local or texture memory"),
    reason(&["short_sb", "short_scoreboard"], "short scoreboard", Some(Awaited::ShortScoreboard), "waits for shared memory, a special function or another slow result"),
    reason(&["wait"], "fixed wait", Some(Awaited::Previous(None)), "sits out the stall count of the instruction before"),
    reason(&["barrier"], "barrier", SYNC, "waits for the block's other warps at a barrier"),
    reason(&["membar"], "memory barrier", SYNC, "waits until its earlier accesses are visible"),
    reason(&["branch_resolving"], "branch", CONTROL, "waits to learn where a branch leads"),
    reason(&["sleep", "sleeping"], "sleep", CONTROL, "has only threads that sleep, yield or are blocked"),
    reason(&["gmma"], "warp-group multiply", None, "waits for the warp group's matrix operations"),
    reason(&["math", "math_pipe_throttle"], "math throttle", None, "needs an arithmetic unit that other instructions keep busy"),
    reason(&["mio", "mio_throttle"], "MIO throttle", None, "finds the queue for shared memory and special functions full"),
    reason(&["lg", "lg_throttle"], "LG throttle", None, "finds the queue for local and global memory full"),
    reason(&["tex", "tex_throttle"], "texture throttle", None, "finds the queue for textures full"),
    reason(&["imc", "imc_miss"], "constant miss", None, "waits for a constant that was not in the cache"),
    reason(&["no_inst", "no_instruction"], "no instruction", None, "waits for its code to be fetched"),
    reason(&["drain"], "drain", None, "has ended, and waits for its stores to finish"),
    reason(&["dispatch", "dispatch_stall"], "dispatch", None, "is held back by the dispatcher"),
    reason(&["not_selected"], "not selected", None, "is ready, but the scheduler picked another"),
    reason(&["selected"], "issuing", None, "is not stalled"),
    reason(&["misc"], "miscellaneous", None, "waits for a reason that the hardware does not name"),
];

impl StallReason {
    pub fn with_key(key: &str) -> Option<&'static StallReason> {
        REASONS.iter().find(|reason| reason.keys.contains(&key))
    }
}
