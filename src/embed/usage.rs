//! What a template's instructions do with each operand.

use ptxls_syntax::TextRange;
use ptxls_syntax::ptx::Constant;

use super::program::Source;
use super::statement::Access;
use crate::ir::flow::Graph;
use crate::isa::Space;
use crate::isa::ptx::{Role, Type};
use crate::model::ptx::{Body, Instruction, OperandKind, Origin, RegisterId};

/// Each range is the first such mention.
#[derive(Clone, Debug, Default)]
pub(super) struct Usage {
    pub written: Option<TextRange>,
    /// A read of a `=` output that some path reaches before any write.
    pub read_too_early: Option<TextRange>,
    /// Whether some path leaves a `=` output without a value.
    pub may_stay_unwritten: bool,
    /// A write of a `=` output, with an input of the same type and a read of that which follows.
    pub written_too_early: Option<(TextRange, usize, TextRange)>,
    /// A use as an address in a space other than the generic and the global one.
    pub address_in: Option<(Space, TextRange)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    No,
    /// Only where this predicate has this value.
    If(RegisterId, bool),
    Yes,
}

/// One operand as one instruction names it.
struct Mention {
    register: RegisterId,
    operand: Option<usize>,
    role: Role,
    range: TextRange,
}

struct Tracker<'a> {
    source: &'a Source,
    body: &'a Body,
    /// For each instruction.
    mentions: Vec<Vec<Mention>>,
    usages: Vec<Usage>,
}

/// The ranges are in the program.
pub(super) fn usages(source: &Source, body: &Body, graph: &Graph) -> Vec<Usage> {
    let has_constant_test = body.instructions.iter().any(|it| is_constant_test(body, it));
    let mentions = body.instructions.iter().map(|instruction| {
        mentions(body, instruction, ignores_accumulator(body, instruction, has_constant_test))
    });
    let mentions = mentions.collect();
    let mut tracker =
        Tracker { source, body, mentions, usages: vec![Usage::default(); source.operands.len()] };
    tracker.find_plain_uses();
    if source.operands.iter().any(|&(_, access)| access == Access::Output) {
        tracker.follow_outputs(graph);
        tracker.find_early_writes(graph);
    }
    tracker.usages
}

fn operand_in(body: &Body, register: RegisterId) -> Option<usize> {
    let symbol = &body[body[register].symbol];
    symbol.name[1..].parse().ok().filter(|_| symbol.origin == Origin::Parameter)
}

fn mentions(body: &Body, instruction: &Instruction, ignores_sum: bool) -> Vec<Mention> {
    let mut mentions = Vec::new();
    body.visit_registers(instruction, &mut |operand, register, role| {
        let role = if role == Role::ReadWrite && ignores_sum { Role::Write } else { role };
        mentions.push(Mention {
            register,
            operand: operand_in(body, register),
            role,
            range: operand.range,
        });
    });
    mentions
}

fn is_constant_test(body: &Body, instruction: &Instruction) -> bool {
    let mut sources = body[instruction.operands].iter().skip(1);
    instruction.opcode() == "setp" && sources.all(|it| matches!(it.kind, OperandKind::Constant(_)))
}

/// Whether a `wgmma` may be one that starts a sum: its flag is zero, or may be computed from constants alone.
fn ignores_accumulator(body: &Body, instruction: &Instruction, has_constant_test: bool) -> bool {
    let flag = body.specified_operands(instruction).find(|(_, spec)| spec.name == "accumulate");
    flag.is_some_and(|(flag, _)| match flag.kind {
        OperandKind::Constant(constant) => matches!(constant, Constant::Integer { bits: 0, .. }),
        _ => has_constant_test,
    })
}

fn guard_of(body: &Body, instruction: &Instruction) -> Option<(RegisterId, bool)> {
    let guard = body[instruction.guard].first()?;
    match body[guard.parts].first().unwrap_or(guard).kind {
        OperandKind::Register(register, _) => Some((register, guard.kind != OperandKind::Not)),
        _ => None,
    }
}

impl Tracker<'_> {
    fn access(&self, mention: &Mention) -> Option<(usize, Access)> {
        mention.operand.and_then(|number| Some((number, self.source.operands.get(number)?.1)))
    }

    fn find_plain_uses(&mut self) {
        for mention in self.mentions.iter().flatten().filter(|it| it.role.writes()) {
            if let Some(usage) = mention.operand.and_then(|number| self.usages.get_mut(number)) {
                usage.written.get_or_insert(mention.range);
            }
        }
        let body = self.body;
        for (address, spec) in body.instructions.iter().flat_map(|it| body.specified_operands(it)) {
            if let (Some(access), [base]) = (spec.access(), &body[address.parts])
                && !matches!(access.space, Space::Generic | Space::Global)
                && let OperandKind::Register(register, _) = base.kind
                && let Some(usage) =
                    operand_in(body, register).and_then(|it| self.usages.get_mut(it))
            {
                usage.address_in.get_or_insert((access.space, base.range));
            }
        }
    }

    /// Carries what is surely written through the blocks until nothing changes, and then looks once.
    fn follow_outputs(&mut self, graph: &Graph) {
        let mut at_start: Vec<Option<Vec<Written>>> = vec![None; graph.block_count()];
        at_start[0] = Some(vec![Written::No; self.usages.len()]);
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            let mut state = at_start[block].clone().unwrap_or_default();
            graph.steps(block).for_each(|step| self.write(step, &mut state));
            for next in graph.successors(block) {
                let meet = |(&own, &other): (&Written, &Written)| match (own, other) {
                    (Written::Yes, less) | (less, Written::Yes) => less,
                    _ if own == other => own,
                    _ => Written::No,
                };
                let met = at_start[next]
                    .as_ref()
                    .map_or(state.clone(), |old| old.iter().zip(&state).map(meet).collect());
                if at_start[next].as_ref() != Some(&met) {
                    at_start[next] = Some(met);
                    pending.push(next);
                }
            }
        }
        for (block, state) in at_start.into_iter().enumerate() {
            let Some(mut state) = state else { continue };
            for step in graph.steps(block) {
                self.observe(step, &state);
                self.write(step, &mut state);
            }
        }
    }

    fn write(&self, step: usize, state: &mut [Written]) {
        let Some(instruction) = self.body.instructions.get(step) else { return };
        let guard = guard_of(self.body, instruction);
        for mention in self.mentions[step].iter().filter(|it| it.role.writes()) {
            if let Some((number, Access::Output)) = self.access(mention) {
                state[number] = match (guard, state[number]) {
                    (None, _) | (_, Written::Yes) => Written::Yes,
                    // Two predicates may well be each other's opposite, as those of `setp p|q` are.
                    (Some(own), Written::If(other, old)) if own != (other, old) => Written::Yes,
                    (Some((predicate, value)), _) => Written::If(predicate, value),
                };
            }
            if self.body[mention.register].ty == Some(Type::PRED) {
                let is_stale = |it: &&mut Written| matches!(**it, Written::If(own, _) if own == mention.register);
                state.iter_mut().filter(is_stale).for_each(|it| *it = Written::No);
            }
        }
    }

    fn observe(&mut self, step: usize, state: &[Written]) {
        let Some(instruction) = self.body.instructions.get(step) else { return };
        // The program's own `ret` is the last instruction, and stands for the statement's end.
        if step + 1 == self.body.instructions.len() {
            for (usage, written) in self.usages.iter_mut().zip(state) {
                usage.may_stay_unwritten = *written != Written::Yes;
            }
        }
        let guard = guard_of(self.body, instruction).map(|(it, value)| Written::If(it, value));
        for mention in self.mentions[step].iter().filter(|it| it.role.reads()) {
            if let Some((number, Access::Output)) = self.access(mention)
                && state[number] != Written::Yes
                && Some(state[number]) != guard
            {
                self.usages[number].read_too_early.get_or_insert(mention.range);
            }
        }
    }

    /// Going backwards, it keeps for each type one read of an input that is still to come.
    fn find_early_writes(&mut self, graph: &Graph) {
        type Pending = Vec<(RegisterId, usize, TextRange)>;
        let mut at_start: Vec<Pending> = vec![Vec::new(); graph.block_count()];
        let mut blocks: Vec<usize> = (0..graph.block_count()).collect();
        let is_alike = |a: RegisterId, b: RegisterId| self.body[a].ty == self.body[b].ty;
        let add = |pending: &mut Pending, read: (RegisterId, usize, TextRange)| {
            if !pending.iter().any(|other| is_alike(other.0, read.0)) {
                pending.push(read);
            }
        };
        while let Some(block) = blocks.pop() {
            let mut pending = Pending::new();
            graph
                .successors(block)
                .flat_map(|next| &at_start[next])
                .for_each(|&read| add(&mut pending, read));
            for mentions in graph.steps(block).rev().filter_map(|step| self.mentions.get(step)) {
                for mention in mentions.iter().filter(|it| it.role.writes()) {
                    if let Some((output, Access::Output)) = self.access(mention)
                        && let Some(&(_, input, read)) =
                            pending.iter().find(|it| is_alike(it.0, mention.register))
                    {
                        self.usages[output].written_too_early = Some((mention.range, input, read));
                    }
                }
                for mention in mentions.iter().filter(|it| it.role.reads()) {
                    if let Some((input, Access::Input)) = self.access(mention) {
                        add(&mut pending, (mention.register, input, mention.range));
                    }
                }
            }
            if pending.len() > at_start[block].len() {
                at_start[block] = pending;
                blocks.extend(graph.predecessors(block));
            }
        }
    }
}
