//! What each fault of a rehearsal is called, and what is said about it.

use super::fixes::fix;
use super::subject::{Subject, members};
use crate::analysis::sync::{Fault, Finding, Guess, Lapse};
use crate::checks::wording::{bytes, plural};
use crate::isa::WARP_SIZE;
use crate::isa::ptx::Queue;
use crate::model::diagnostic::{Code, Diagnostic};

pub(super) fn describe(subject: Subject, finding: &Finding) -> Diagnostic {
    let (instructions, (code, mut message, role)) =
        (subject.setting.instructions, word(subject, finding));
    let block = finding.bound.map(|it| format!("in a block of {it} threads"));
    let path = finding.guess.map(|Guess { number, exception, .. }| match exception {
        None => format!("on the path where parameters and loaded values are {number}"),
        Some(it) => format!(
            "on the path where {} loads {}, and other parameters and loaded values are {number}",
            subject.mention(it.reader, finding.at),
            it.number
        ),
    });
    let grid =
        finding.guess.and_then(|it| Some(format!("with a grid {} blocks wide", it.small_grid?)));
    let premises = Vec::from_iter(block.into_iter().chain(path).chain(grid));
    if !premises.is_empty() {
        message += &format!(" ({})", premises.join(", "));
    }
    let mut diagnostic = subject.diagnostic(code, finding.at, &message);
    let mut relate = |index, text: &str| {
        diagnostic.related.push((instructions.code_range(index), text.to_owned()))
    };
    finding.other.into_iter().filter(|&it| it != finding.at).for_each(|other| relate(other, role));
    if let Fault::InFlight {
        lapse: Lapse::Uncommitted { wait } | Lapse::Allowed { wait, .. },
        ..
    } = finding.fault
    {
        relate(wait, "this wait does not cover it");
    }
    diagnostic.fixes.extend(fix(subject, finding));
    diagnostic
}

/// The code, the message, and a note for the other end.
fn word(subject: Subject, finding: &Finding) -> (Code, String, &'static str) {
    let Finding { at, threads, .. } = *finding;
    let (name, other) =
        (subject.name(at), finding.other.map(|it| subject.mention(it, at)).unwrap_or_default());
    let [thread, other_thread] = threads.unwrap_or_default();
    let owned = match other.strip_prefix("the ") {
        Some(rest) if thread != other_thread => format!("thread {other_thread}'s {rest}"),
        _ => other.clone(),
    };
    let started = "the work starts here";
    match finding.fault {
        Fault::InFlight { place, is_write, queue, lapse } => {
            let (place, verb) = (subject.place(place), if is_write { "written" } else { "read" });
            let by =
                if thread == other_thread { String::new() } else { format!(" by thread {thread}") };
            let reason = explain(subject, at, queue, lapse);
            (
                Code::SyncInFlight,
                format!("{place} is {verb}{by} while {owned} is in flight: {reason}"),
                started,
            )
        }
        Fault::Released { .. } => (
            Code::SyncTensorMemory,
            format!("{name} releases tensor memory while {owned} is in flight"),
            started,
        ),
        Fault::NoCommit { .. } => (
            Code::SyncNoCommit,
            format!("{name} does not cover {other}, which nothing commits to a group"),
            started,
        ),
        Fault::ProductFence { register } => {
            let message = match register.map(|it| subject.register_with_id(it)) {
                Some(register) => format!(
                    "no `wgmma.fence` stands between {other}, which accesses {register}, and this {name}"
                ),
                None => format!("no `wgmma.fence` comes before this first {name}"),
            };
            (Code::SyncWgmmaFence, message, "the register is accessed here")
        }
        Fault::ProxyFence { place, is_after_read } => {
            let (place, verb) =
                (subject.place(place), if is_after_read { "reads" } else { "writes" });
            let message = format!(
                "no `fence.proxy.async` stands between {owned}, which {verb} {place}, and this {name}"
            );
            (Code::SyncProxyFence, message, "the ordinary access")
        }
        Fault::Race { place, is_read_first, .. } => {
            let (place, verb) =
                (subject.place(place), if is_read_first { "overwrites" } else { "writes" });
            let message = format!(
                "thread {thread} reads {place}, which thread {other_thread} {verb} with {other}, and nothing orders their warps"
            );
            (Code::SyncRace, message, "the other warp writes here")
        }
        Fault::Leaked { columns } => (
            Code::SyncTensorMemory,
            format!("the block exits without freeing these {columns} columns of tensor memory"),
            "",
        ),
        Fault::Relinquished => (
            Code::SyncTensorMemory,
            format!("{other} has given up the right to allocate tensor memory"),
            "it is given up here",
        ),
        Fault::LargerAllocation { columns, earlier } => {
            let message = format!(
                "this allocates {columns} columns, which is more than the {earlier} of {other}"
            );
            (Code::SyncTensorMemory, message, "the earlier allocation")
        }
        Fault::Freed => (
            Code::SyncTensorMemory,
            format!("thread {thread} may use tensor memory after {other} has freed it"),
            "it is freed here",
        ),
        Fault::AbsentLanes { present, absent } => {
            let (present, absent, warp) =
                (members("lane", present), members("lane", absent), thread / WARP_SIZE);
            let message = format!(
                "in warp {warp} this {name} is run by {present} without {absent}, whose way leads to {other}"
            );
            (Code::SyncDivergent, message, "the other lanes come here")
        }
        Fault::AbsentWarps { present, absent } => {
            let (present, absent) = (members("warp", present), members("warp", absent));
            let way = if other.is_empty() {
                " of the same warpgroup".to_owned()
            } else {
                format!(", whose way leads to {other}")
            };
            (
                Code::SyncDivergent,
                format!("this {name} is run by {present} without {absent}{way}"),
                "the other warps come here",
            )
        }
        Fault::BarrierCount { count, threads } => (
            Code::SyncBarrierCount,
            format!("this barrier waits for {count} threads, and the block has only {threads}"),
            "",
        ),
        Fault::StuckBarrier { arrived, count } => {
            let rest = if other.is_empty() { other } else { format!("; others wait at {other}") };
            (
                Code::SyncBarrierCount,
                format!("this barrier waits for {count} threads, and only {arrived} come{rest}"),
                "other threads wait here",
            )
        }
        Fault::ClusterOrder { is_arrival } => {
            let message = match is_arrival {
                true => {
                    format!("no `barrier.cluster.wait` stands between {other} and this arrival")
                }
                false => "no `barrier.cluster.arrive` comes before this wait".to_owned(),
            };
            (Code::SyncBarrierCount, message, "the earlier arrival")
        }
        Fault::OutsideMask { lanes, mask } => (
            Code::SyncMask,
            format!(
                "this {name} is run by {}, which its mask {mask:#x} leaves out",
                members("lane", lanes)
            ),
            "",
        ),
        Fault::UndefinedSource { lane, source, is_in_mask } => {
            let why = if is_in_mask { "does not run this shuffle" } else { "is outside the mask" };
            let message = format!(
                "lane {lane} reads lane {source}, which {why}, and the undefined value reaches {other}"
            );
            (Code::SyncMask, message, "the value is stored here")
        }
        Fault::IdleShuffle { control } => {
            let cut = if control & 0xe0 == 0 {
                String::new()
            } else {
                format!(" (the low five bits of {control})")
            };
            let message = format!(
                "with a clamp of {}{cut}, this shuffle's sources are out of range and lanes keep their own values",
                control & 31
            );
            (Code::SyncShuffleClamp, message, "")
        }
        Fault::Uninitialised { place } => (
            Code::SyncMbarrierInit,
            format!("no `mbarrier.init` has set up {}", subject.place(place)),
            "",
        ),
        Fault::EarlyUse { place } => (
            Code::SyncMbarrierInit,
            format!("{} may be used here before {other} sets it up", subject.place(place)),
            "it is set up here",
        ),
        Fault::Invalidated { place } => (
            Code::SyncMbarrierInit,
            format!("{} is used after {other}, and nothing sets it up again", subject.place(place)),
            "it is given up here",
        ),
        Fault::TooFewArrivals { place, phase, arrived, count } => {
            let (place, count) = (subject.place(place), plural(count as usize, "arrival"));
            let message = format!(
                "this can wait for ever: {other} makes {place} expect {count}, and phase {phase} gets {arrived}"
            );
            (Code::SyncMbarrierCount, message, "the count is set here")
        }
        Fault::TooManyArrivals { place, count } => {
            let (place, count) = (subject.place(place), plural(count as usize, "arrival"));
            (
                Code::SyncMbarrierCount,
                format!("{place} gets more than the {count} that {other} makes a phase expect"),
                "the count is set here",
            )
        }
        Fault::Bytes { place, expected, delivered } => {
            let (place, expected) = (subject.place(place), bytes(expected.into()));
            let wait = if finding.other == Some(at) { "this wait".to_owned() } else { other };
            (
                Code::SyncMbarrierCount,
                format!(
                    "{place} expects {expected} and gets {delivered}, so {wait} never succeeds"
                ),
                "the wait",
            )
        }
        Fault::IgnoredTest => (
            Code::SyncIgnoredWait,
            format!(
                "nothing reads the result of this {name}, which may return before the phase is complete"
            ),
            "",
        ),
        Fault::RegisterCount { from, to } => {
            let origin = if other.is_empty() {
                "the kernel starts with".to_owned()
            } else {
                format!("{other} has set")
            };
            let verb = if to < from { "lower" } else { "raise" };
            (
                Code::SyncRegisterCount,
                format!("{name} cannot {verb} the count of registers to {to}; {origin} {from}"),
                "the count is set here",
            )
        }
    }
}

fn explain(subject: Subject, at: usize, queue: Option<Queue>, lapse: Lapse) -> String {
    match lapse {
        Lapse::NoWait { .. } => "no wait comes between them".to_owned(),
        Lapse::Uncommitted { wait } => {
            format!("it is in no group yet at {}", subject.mention(wait, at))
        }
        Lapse::Allowed { wait, .. } => {
            format!("{} leaves its group pending", subject.mention(wait, at))
        }
        Lapse::Phase if queue == Some(Queue::TensorCore) => {
            "no awaited `tcgen05.commit` covers it".to_owned()
        }
        Lapse::Phase => "the phase of its mbarrier has not been awaited".to_owned(),
        Lapse::Unordered => {
            "its own thread must wait for it, and then meet this one at a barrier".to_owned()
        }
    }
}
