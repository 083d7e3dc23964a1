//! The edit of PTX that removes a fault, where one edit certainly does.

use ptxls_syntax::{TextRange, TextSize};

use super::subject::Subject;
use crate::analysis::sync::{Fault, Finding, Lapse};
use crate::isa::WARP_SIZE;
use crate::model::Instructions;
use crate::model::diagnostic::Fix;
use crate::model::ptx::{Body, OperandKind};

pub(super) fn fix(subject: Subject, finding: &Finding) -> Option<Fix> {
    let Instructions::Ptx(body) = subject.setting.instructions else { return None };
    let (at, other) = (finding.at, finding.other);
    let add = |index: usize, statements: &[&str]| {
        Some(insert(subject, body.instructions[index].range.start(), statements))
    };
    let is_one_warp =
        finding.threads.is_none_or(|[own, other]| own / WARP_SIZE == other / WARP_SIZE);
    match finding.fault {
        Fault::InFlight { queue: Some(queue), lapse, .. } => match lapse {
            Lapse::NoWait { before, is_committed } => {
                let commit = queue.commit().filter(|_| !is_committed);
                add(before, &Vec::from_iter(commit.into_iter().chain([queue.wait()?])))
            }
            Lapse::Uncommitted { wait } => add(wait, &[queue.commit()?]),
            Lapse::Allowed { wait, newer } => change_constant(body, wait, 0, newer),
            Lapse::Phase | Lapse::Unordered => None,
        },
        Fault::Released { queue } if is_one_warp => add(at, &[queue.wait()?]),
        Fault::NoCommit { queue } => add(at, &[queue.commit()?]),
        Fault::ProductFence { .. } => add(at, &["wgmma.fence.sync.aligned"]),
        Fault::ProxyFence { .. } => add(at, &["fence.proxy.async.shared::cta"]),
        Fault::Race { gap, .. } => add(gap?, &["bar.sync 0"]),
        Fault::BarrierCount { threads, .. } if !body.instructions[at].opcode().contains("red") => {
            change_constant(body, at, 1, threads)
        }
        Fault::IdleShuffle { control } => {
            let is_up = body.instructions[at].mnemonic.as_ref()?.has("up");
            change_constant(body, at, 3, control & 0x1f00 | if is_up { 0 } else { 31 })
        }
        Fault::Bytes { delivered: delivered @ 1.., .. } if other != Some(at) => change_constant(
            body,
            at,
            body[body.instructions[at].operands].len().checked_sub(1)?,
            delivered,
        ),
        Fault::RegisterCount { from, to } => {
            let (right, words) =
                (if to < from { "dec" } else { "inc" }, body.instructions[at].modifier_ranges());
            let (_, range) =
                { words }.find(|(word, _)| word.ends_with("inc") || word.ends_with("dec"))?;
            Some(Fix::change_to(
                TextRange::new(range.end() - TextSize::of(right), range.end()),
                right,
            ))
        }
        _ => None,
    }
}

/// Puts statements before the one that starts at `start`, each on its own line if that one has its own.
fn insert(subject: Subject, start: TextSize, statements: &[&str]) -> Fix {
    let before = &subject.text[..start.into()];
    let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
    let rest = &before[..before.len() - indent.len()];
    let separator = match rest.ends_with('\n') && subject.setting.function.is_kernel {
        true => format!("{}\n{indent}", if rest.ends_with("\r\n") { "\r" } else { "" }),
        false => " ".to_owned(),
    };
    let title = Vec::from_iter(statements.iter().map(|it| format!("`{it}`"))).join(" and ");
    let text = statements.iter().flat_map(|it| [it, ";", &separator]).collect();
    Fix::replace(format!("Add {title}"), TextRange::empty(start), text)
}

fn change_constant(body: &Body, index: usize, position: usize, value: u32) -> Option<Fix> {
    let operand = body[body.instructions[index].operands].get(position)?;
    matches!(operand.kind, OperandKind::Constant(_))
        .then(|| Fix::change_to(operand.range, &value.to_string()))
}
