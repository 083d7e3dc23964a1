//! What each operation has to do with synchronisation.

use crate::analysis::formulas::Nest;
use crate::ir::{Barrier, Function, Members, Operation, Operator, Structure, Transfer};
use crate::isa::Space;
use crate::isa::ptx::{Company, Duty, Mnemonic};

/// A loop of at most this many operations may be a poll of a flag.
const LONGEST_POLL: usize = 48;

/// What is known of an operation before it runs.
#[derive(Clone, Copy)]
pub(super) struct Cue {
    pub duty: Option<Duty>,
    pub company: Option<Company>,
    /// Whether something that matters reads one of its results.
    pub is_needed: bool,
    pub may_access_shared: bool,
    /// The number of operations with a duty before it.
    pub duties_before: u32,
    /// Lanes that have diverged run in this order, so that they meet again.
    pub rank: u32,
}

pub fn duty_of(operator: &Operator) -> Option<Duty> {
    match operator {
        Operator::Barrier(kind) => Some(Duty::Barrier { waits: *kind != Barrier::Arrive }),
        Operator::Generic(mnemonic) => mnemonic.traits.duty,
        _ => None,
    }
}

pub(super) fn mnemonic_of(operation: &Operation) -> Option<&Mnemonic> {
    match &operation.operator {
        Operator::Generic(mnemonic) => Some(mnemonic),
        _ => None,
    }
}

fn company_of(operator: &Operator, is_machine_code: bool) -> Option<Company> {
    let company = match operator {
        Operator::Barrier(_) if is_machine_code => Company::Lanes,
        Operator::Barrier(_) => Company::Warp,
        Operator::WarpBarrier => return Some(Company::Mask),
        Operator::Shuffle(_, Members::Named) | Operator::Vote(_, Members::Named) => Company::Mask,
        Operator::Generic(mnemonic) => mnemonic.traits.company?,
        _ => return None,
    };
    // Machine code acts on the lanes that are there, and lets one lane do some of a warp's work.
    let is_one_lane_enough =
        matches!(operator, Operator::Generic(it) if it.opcode.family == "tcgen05");
    (!is_machine_code || (company != Company::Mask && !is_one_lane_enough)).then_some(company)
}

pub(super) fn cues(function: &Function, structure: &Structure) -> Option<Vec<Cue>> {
    let (graph, mut duties_before) = (&structure.graph, 0);
    let mut cues = Vec::from_iter(function.operations().iter().map(|operation| {
        let duty = duty_of(&operation.operator);
        let is_call = operation.operator.transfer() == Some(Transfer::Call)
            || mnemonic_of(operation).is_some_and(|it| it.traits.is_call);
        let cue = Cue {
            duty,
            company: company_of(&operation.operator, function.source.is_machine_code()),
            is_needed: false,
            may_access_shared: (function.reaches(operation))
                .any(|reach| matches!(reach.space, Space::Shared | Space::Generic)),
            duties_before,
            rank: 0,
        };
        duties_before += u32::from(duty.is_some() || is_call);
        cue
    }));
    let steps = Nest::new(graph, structure.loops.as_ref()?)?.order.into_iter().flat_map(|block| {
        let instructions = graph.steps(block);
        function.first_operation(instructions.start)..function.first_operation(instructions.end)
    });
    steps.zip(0..).for_each(|(step, rank)| cues[step].rank = rank);
    Some(cues)
}

/// Whether a short loop with no barrier loads something from shared memory that may decide its end.
pub(super) fn polls_memory(function: &Function, cues: &[Cue]) -> bool {
    let is_look = |step: usize| {
        let is_load = matches!(function.operations()[step].operator, Operator::Load(_));
        is_load && cues[step].may_access_shared && cues[step].is_needed
    };
    let is_barrier = |step: usize| matches!(cues[step].duty, Some(Duty::Barrier { .. }));
    function.operations().iter().enumerate().any(|(step, operation)| {
        let bodies = function.labels(operation).map(|it| function.first_operation(it)..step);
        let mut short = bodies.filter(|body| body.len() <= LONGEST_POLL);
        short.any(|body| body.clone().any(is_look) && !{ body }.any(is_barrier))
    })
}
