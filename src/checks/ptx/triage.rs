//! Tells cheaply that the checks which follow data flow have nothing to say about a function.
//!
//! Those checks need the function's graph and its SSA form, which cost about as much as all the
//! others together, and most functions give them no work. Every doubt here counts
//! as work, so a new check on data flow must add its own condition. A debug build runs the checks
//! anyway, and panics if they find what this ruled out.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::spaces::may_go_wrong;
use crate::isa::Space;
use crate::isa::ptx::{AccessSize, OperandSpec};
use crate::model::ptx::{
    Body, Instruction, ModuleScope, Operand, OperandKind, Origin, RegisterId, Suffix, SymbolKind,
};

/// Each branch copies the set of written registers, so its size times their number must stay linear.
fn is_cheap_to_examine(body: &Body) -> bool {
    const REGISTERS_PER_INSTRUCTION: usize = 4096;
    let branches = || body.instructions.iter().filter(|own| own.opcode() == "bra").count();
    body.registers.len() <= REGISTERS_PER_INSTRUCTION
        || branches() * body.registers.len() <= REGISTERS_PER_INSTRUCTION * body.instructions.len()
}

pub(super) fn needs_data_flow(module: &ModuleScope, body: &Body) -> bool {
    let is_examined = !module.is_ptxplus && is_cheap_to_examine(body);
    let is_harmless = |instruction: &Instruction| {
        instruction.is_well_formed
            && !may_go_wrong(body, instruction)
            && body
                .specified_operands(instruction)
                .all(|(operand, spec)| is_sound_address(body, instruction, operand, spec))
    };
    !(is_examined && body.instructions.iter().all(is_harmless) && writes_before_reading(body))
}

/// Whether the operand is no address, a global one in a 64-bit register, or an aligned place inside
/// a named parameter or variable.
fn is_sound_address(
    body: &Body,
    instruction: &Instruction,
    operand: &Operand,
    spec: &OperandSpec,
) -> bool {
    let Some(access) = spec.access() else { return true };
    let (OperandKind::Address(offset), [base]) = (operand.kind, &body[operand.parts]) else {
        return false;
    };
    match (access.space, access.size, base.kind) {
        (Space::Global, _, OperandKind::Register(register, _)) => {
            body[register].ty.is_some_and(|ty| ty.bits() == 64)
        }
        (
            Space::Param | Space::Shared | Space::Local,
            AccessSize::Bytes(size),
            OperandKind::Symbol(symbol),
        ) => {
            let (symbol, size) = (&body[symbol], u64::from(size));
            let Some(variable) = symbol.variable().filter(|own| own.space == Some(access.space))
            else {
                return false;
            };
            let length = variable.bytes().unwrap_or(0);
            let is_inside = |offset: u64| offset.is_multiple_of(size) && offset + size <= length;
            let is_allowed = match instruction.opcode() {
                "ld" | "st" if access.space != Space::Param => variable.alignment() >= size,
                "st" => matches!(symbol.origin, Origin::Result | Origin::Body),
                opcode => opcode == "ld",
            };
            is_allowed && u64::try_from(offset).is_ok_and(is_inside)
        }
        _ => false,
    }
}

/// How far the walk of [`writes_before_reading`] has come with an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unseen,
    /// A branch to it has been seen.
    Awaited,
    Walked,
}

/// Whether a path leads to every instruction, and a write reaches every read. Each instruction is
/// walked once, with what the paths to it so far have written.
fn writes_before_reading(body: &Body) -> bool {
    let mut progress = vec![Progress::Unseen; body.instructions.len()];
    // What the branches so far bring to each instruction that is awaited.
    let mut awaited = BTreeMap::from([(0, Registers::none_of(body))]);
    while let Some((start, mut written)) = awaited.pop_first() {
        for (position, instruction) in body.instructions.iter().enumerate().skip(start) {
            match std::mem::replace(&mut progress[position], Progress::Walked) {
                Progress::Unseen => {}
                Progress::Awaited => {
                    awaited.remove(&position).iter().for_each(|it| written.add_all(it))
                }
                Progress::Walked => break,
            }
            if !follow(body, instruction, &mut written) {
                return false;
            }
            if let Some(target) = branch_target(body, instruction)
                && progress.get(target).is_some_and(|&it| it != Progress::Walked)
            {
                progress[target] = Progress::Awaited;
                awaited.entry(target).or_insert_with(|| Registers::none_of(body)).add_all(&written);
            }
            if !instruction.is_guarded() && may_leave(body, instruction) {
                break;
            }
        }
    }
    progress.iter().all(|&it| it == Progress::Walked)
}

/// Adds what an instruction certainly writes, and returns whether all that it reads was written.
fn follow(body: &Body, instruction: &Instruction, written: &mut Registers) -> bool {
    let (mut is_read_early, mut results) = (false, SmallVec::<[RegisterId; 8]>::new());
    body.visit_registers(instruction, &mut |operand, register, role| {
        is_read_early |= role.reads() && !written.has(register);
        if role.writes() && matches!(operand.kind, OperandKind::Register(_, Suffix::None)) {
            results.push(register);
        }
    });
    if !instruction.is_guarded() {
        results.iter().for_each(|&register| written.add(register));
    }
    !is_read_early
}

fn branch_target(body: &Body, instruction: &Instruction) -> Option<usize> {
    let label = body[instruction.operands].last().filter(|_| instruction.opcode() == "bra")?;
    match body.symbol_of(label)?.kind {
        SymbolKind::Label(position) => Some(position as usize),
        _ => None,
    }
}

/// Whether the instruction may not be followed by the next.
fn may_leave(body: &Body, instruction: &Instruction) -> bool {
    match instruction.opcode() {
        "call" => {
            let callee = body.call(instruction).and_then(|call| body.symbol_of(call.function));
            !matches!(callee.map(|own| &own.kind), Some(SymbolKind::Function(own)) if !own.never_returns)
        }
        opcode => matches!(opcode, "bra" | "brx.idx" | "ret" | "exit" | "trap"),
    }
}

/// A set of a function's registers.
struct Registers(SmallVec<[u64; 4]>);

impl Registers {
    fn none_of(body: &Body) -> Registers {
        Registers(SmallVec::from_elem(0, body.registers.len().div_ceil(64)))
    }

    fn has(&self, RegisterId(number): RegisterId) -> bool {
        self.0[number as usize / 64] >> (number % 64) & 1 == 1
    }

    fn add(&mut self, RegisterId(number): RegisterId) {
        self.0[number as usize / 64] |= 1 << (number % 64);
    }

    fn add_all(&mut self, other: &Registers) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }
}

#[cfg(test)]
mod tests {
    use ptxls_syntax::ItemKind;

    use super::needs_data_flow;
    use crate::model::{self, Workspace};

    fn needs(code: &str) -> bool {
        let text = format!(
            "// Generated by a compiler\n.version 8.0\n.target sm_80\n.address_size 64\n\
            .func stop() .noreturn {{ trap; }}\n.entry k(.param .u64 data) {{\n\
            .reg .pred p; .reg .b32 a, b; .reg .b64 base;\n\
            ld.param.u64 base, [data];\nsetp.eq.u64 p, base, 0;\n{code}\n}}"
        );
        let mut workspace = Workspace::default();
        let file = workspace.open(&text, ItemKind::PtxDeclarations);
        let snapshot = workspace.snapshot();
        let (db, item) = (snapshot.db(), snapshot.document(file).items().last().unwrap().item);
        needs_data_flow(model::module_scope(db, item.image(db)), &model::ptx::bodies(db, item)[0])
    }

    #[test]
    fn a_write_on_either_side_of_a_branch_is_enough() {
        let sides = "@p bra other; mov.u32 a, 1; bra end; other: mov.u32 b, 2;";
        assert!(!needs(&format!("{sides} end: add.u32 a, a, b; st.global.u32 [base], a;")));
    }

    #[test]
    fn a_block_that_only_a_later_branch_leads_to_is_followed() {
        let code =
            |write: &str| format!("bra test; again: add.u32 b, a, 1; test: {write} @p bra again;");
        assert!(!needs(&code("mov.u32 a, 1;")));
        assert!(needs(&code("")));
    }

    #[test]
    fn code_that_no_path_leads_to_is_left_to_the_checks() {
        assert!(needs("ret; mov.u32 a, 1;"));
        assert!(needs("ret; again: mov.u32 a, 1; bra again;"));
    }

    #[test]
    fn a_write_that_may_not_reach_its_read_is_left_to_the_checks() {
        assert!(needs("add.u32 a, a, 1;"));
        assert!(needs("bra end; mov.u32 a, 1; end: st.global.u32 [base], a;"));
        assert!(needs("bra end; mov.u32 a, 1; @p bra end; end: st.global.u32 [base], a;"));
        for leaving in ["bra end;", "ret;", "call stop;"] {
            let code =
                format!("@p bra other; mov.u32 a, 1; {leaving} other: add.u32 b, a, 1; end:");
            assert!(needs(&code), "{code}");
        }
    }

    #[test]
    fn a_doubtful_address_is_left_to_the_checks() {
        assert!(!needs("ld.param.u32 a, [data+4];"));
        assert!(needs("ld.param.u32 a, [data+8];"));
        assert!(needs("ld.param.u32 a, [data+2];"));
        assert!(needs("ld.param.u32 a, [data+-4];"));
        assert!(needs("mov.u32 a, 0; ld.global.u32 b, [a];"));
        assert!(needs("ld.shared.u32 a, [base];"));
        let tile = |code: &str| needs(&format!(".shared .align 4 .b8 tile[16]; {code}"));
        assert!(!tile("ld.shared.u32 a, [tile+12];"));
        assert!(tile("ld.shared.u32 a, [tile+16];"));
        assert!(tile("ld.shared.v2.u32 {a, b}, [tile];"));
        assert!(tile("ld.local.u32 a, [tile];"));
    }
}
