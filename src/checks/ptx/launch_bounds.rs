//! What a kernel's tuning directives leave each thread, and what ptxas then drops or refuses.
//!
//! ptxas finds these after its front end. `tests/oracle.rs` confirms the arithmetic with full runs.

use ptxls_syntax::ptx::{Constant, Directive, Function};

use super::checker::Checker;
use crate::model::diagnostic::Code;
use crate::model::ptx::{Body, Instruction, OperandKind};

/// The first target that today's ptxas compiles for, and so the first that can be confirmed.
const OLDEST_TARGET: u16 = 75;
const WARP_SIZE: u64 = crate::isa::WARP_SIZE as u64;
/// A multiprocessor deals its warps out to this many schedulers, each with registers of its own.
const SCHEDULERS: u64 = 4;
const REGISTERS_PER_LANE: u64 = 512;
/// Registers are given to a thread in groups of this many.
const REGISTER_GROUP: u64 = 8;
const FEWEST_REGISTERS: u64 = 24;
const MOST_REGISTERS: u64 = 255;

/// The directives that ptxas heeds.
#[derive(Default)]
struct Bounds {
    warps: Option<u64>,
    /// It is given only with `warps`.
    blocks: Option<u64>,
    registers: Option<u64>,
    /// Whether a multiprocessor has threads for only one block.
    is_alone: bool,
}

/// The result is the count of registers that `setmaxnreg` starts from, if the directives fix it.
pub(super) fn check(checker: &mut Checker, function: &Function, body: &Body) -> Option<u32> {
    let bounds = read_bounds(checker, function)?;
    check_setmaxnreg(checker, body, &bounds);
    let limit = bounds.register_limit()?;
    let instructions = body.instructions.iter().filter(|own| own.is_available);
    let demands = instructions.filter_map(|own| Some((own, registers_needed(body, own)?)));
    if let Some((instruction, needed)) = demands.rev().max_by_key(|&(_, needed)| needed)
        && needed > limit
    {
        let message = format!(
            "this needs {needed} registers, and the kernel's directives leave each thread {limit}"
        );
        checker.report(Code::RegisterLimit, instruction.mnemonic_range, message);
    }
    bounds.registers.or(bounds.blocks).map(|_| (limit - limit % REGISTER_GROUP) as u32)
}

/// Reports the directives that ptxas drops. The result is `None` where nothing is known of the target.
fn read_bounds(checker: &mut Checker, function: &Function) -> Option<Bounds> {
    let target = checker.module.platform.target.filter(|target| target.number >= OLDEST_TARGET)?;
    let most = target.architecture()?.residency?;
    let find = |names: &[&str]| {
        let directive =
            function.directives.iter().rfind(|own| names.contains(&own.keyword.text))?;
        Some((directive, product(directive)?))
    };
    let mut ignore = |directive: &Directive, reason: String| {
        let message = format!("ptxas ignores this `{}`: {reason}", directive.keyword.text);
        checker.report(Code::Ignored, directive.range, message);
    };
    let too_many = |count: u64, what: &str, most: u64| {
        format!("it asks for {count} {what} on a multiprocessor, and {target} holds {most}")
    };
    let mut bounds = Bounds::default();
    let size = find(&[".maxntid", ".reqntid"]);
    match size {
        Some((directive, threads)) if threads > most.threads => {
            ignore(directive, too_many(threads, "threads", most.threads))
        }
        _ => bounds.warps = size.map(|(_, threads)| threads.div_ceil(WARP_SIZE)),
    }
    bounds.is_alone = bounds.warps.is_some_and(|warps| 2 * warps * WARP_SIZE > most.threads);
    if let Some((directive, blocks)) = find(&[".minnctapersm"]) {
        match bounds.warps.map(|warps| (warps * WARP_SIZE).saturating_mul(blocks)) {
            None if size.is_some() => {}
            None => ignore(directive, "the kernel has no `.maxntid` or `.reqntid`".into()),
            Some(threads) if threads > most.threads => {
                ignore(directive, too_many(threads, "threads", most.threads))
            }
            Some(_) if blocks > most.blocks => {
                ignore(directive, too_many(blocks, "blocks", most.blocks))
            }
            Some(_) => bounds.blocks = Some(blocks),
        }
    }
    match find(&[".maxnreg"]) {
        Some((directive, count)) if count > MOST_REGISTERS => {
            ignore(directive, format!("a thread has at most {MOST_REGISTERS} registers"))
        }
        stated => bounds.registers = stated.map(|(_, count)| count.max(FEWEST_REGISTERS)),
    }
    Some(bounds)
}

/// Of its arguments, if they are all positive numbers.
fn product(directive: &Directive) -> Option<u64> {
    let mut numbers = (0..directive.arguments.len().max(1)).map(|index| directive.number(index));
    numbers.try_fold(1u64, |product, own| Some(product.saturating_mul(own.filter(|&own| own > 0)?)))
}

impl Bounds {
    fn register_limit(&self) -> Option<u64> {
        let by_threads = self.warps.map(|warps| {
            let sharing = (warps * self.blocks.unwrap_or(1)).div_ceil(SCHEDULERS);
            (REGISTERS_PER_LANE / sharing / REGISTER_GROUP * REGISTER_GROUP).min(MOST_REGISTERS)
        });
        match (self.registers, self.blocks) {
            (Some(stated), None) => Some(stated),
            _ => by_threads.into_iter().chain(self.registers).min(),
        }
    }
}

fn registers_needed(body: &Body, instruction: &Instruction) -> Option<u64> {
    let spare = instruction.mnemonic.as_ref()?.opcode.spare_registers()?;
    let vectors = body[instruction.operands].iter().filter(|own| own.kind == OperandKind::Vector);
    Some(spare + vectors.map(|vector| body[vector.parts].len() as u64).sum::<u64>())
}

fn check_setmaxnreg(checker: &mut Checker, body: &Body, bounds: &Bounds) {
    let changes = body.instructions.iter().filter(|own| own.opcode().starts_with("setmaxnreg"));
    let changes = changes.filter_map(|own| match body[own.operands].first()?.kind {
        OperandKind::Constant(Constant::Integer { bits, .. }) if own.is_available => {
            Some((own, bits))
        }
        _ => None,
    });
    let changes: Vec<_> = changes.collect();
    let Some((first, _)) = changes.first() else { return };
    let is_stated = bounds.registers.or(bounds.blocks).is_some();
    // With only a size of block, the count is known if ptxas settles on all that one block leaves.
    // A register of PTX takes up to two.
    let may_take_all = |limit| bounds.is_alone || 2 * body.registers.len() as u64 > limit / 2;
    if !is_stated && bounds.register_limit().is_some_and(may_take_all) {
        return;
    }
    let Some(at_entry) = bounds.register_limit().filter(|_| is_stated) else {
        let message = "ptxas ignores `setmaxnreg` unless it knows the kernel's register count; give \
            `.maxnreg`, or `.minnctapersm` with `.maxntid` or `.reqntid`, or pass `--maxrregcount`";
        checker.report(Code::Ignored, first.mnemonic_range, message.into());
        return;
    };
    // A callee may raise the count too.
    if body.instructions.iter().any(|own| own.opcode() == "call") {
        return;
    }
    let raised = changes.iter().filter(|(own, _)| own.opcode() == "setmaxnreg.inc");
    let most = raised.map(|&(_, count)| count).fold(at_entry, u64::max);
    if let Some((instruction, count)) = changes.iter().find(|&&(_, count)| count > most) {
        let message = format!(
            "a thread never has more than {most} registers, so it cannot go down to {count}"
        );
        checker.report(Code::RegisterLimit, instruction.mnemonic_range, message);
    }
}
