//! Lowers a body's symbols and instructions. Each instruction's first operation has its operands.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::operands::Operands;
use super::operators::operator_of;
use crate::ir::function::{Condition, Fidelity, Function, Guard, Roles, Source};
use crate::ir::operand::Operand;
use crate::ir::operator::{Operator, Test};
use crate::ir::symbol::{Content, Parameter, SymbolKind};
use crate::ir::value::Value;
use crate::isa::Space;
use crate::isa::ptx::{Mnemonic, Role};
use crate::model::ptx::{self, Body, Instruction, ModuleScope, OperandKind, Origin, Suffix};

/// What a mnemonic means.
struct Meaning {
    /// Holding it keeps any other from taking its address.
    _mnemonic: Arc<Mnemonic>,
    operator: Operator,
    has_vectors: bool,
    /// Whether it ends with PTXPlus's `.exit`.
    then_exits: bool,
}

thread_local! {
    /// Most functions are too short to repeat a mnemonic often, so its meaning is kept for the next.
    static MEANINGS: RefCell<FxHashMap<*const Mnemonic, Meaning>> = RefCell::default();
}

pub fn lower(body: &Body, module: &ModuleScope) -> Function {
    let source = if module.is_ptxplus { Source::PtxPlus } else { Source::Ptx };
    let mut function = Function::new(source, body.is_kernel, body.instructions.len());
    add_symbols(&mut function, body);
    match module.address_bits {
        Some(64) => function.address_bits = 64,
        _ if module.is_ptxplus => function.guess_address_bits(),
        _ => function.address_bits = 32,
    }
    let is_initialized = |register: &ptx::Register| {
        matches!(body[register.symbol].origin, Origin::Parameter | Origin::Module)
    };
    function.initialized = (0..)
        .zip(&body.registers)
        .filter(|(_, register)| is_initialized(register))
        .map(|(id, _)| id)
        .collect();

    add_instructions(&mut function, &Operands { body, is_ptxplus: module.is_ptxplus });
    function
}

fn add_instructions(function: &mut Function, operands: &Operands) {
    const MOST_MEANINGS: usize = 4096;
    MEANINGS.with_borrow_mut(|meanings| {
        for instruction in &operands.body.instructions {
            let meaning = instruction.mnemonic.as_ref().map(|mnemonic| {
                &*meanings.entry(Arc::as_ptr(mnemonic)).or_insert_with(|| meaning_of(mnemonic))
            });
            add_instruction(function, operands, instruction, meaning);
        }
        if meanings.len() > MOST_MEANINGS {
            meanings.clear();
        }
    });
}

fn meaning_of(mnemonic: &Arc<Mnemonic>) -> Meaning {
    let operator = match mnemonic.opcode.name {
        "bra" => Operator::Branch,
        "brx.idx" => Operator::Switch(Test::Equal),
        "brx" => Operator::BranchIndirect,
        "callp" => Operator::Call,
        "ret" | "retp" => Operator::Return,
        "exit" => Operator::Exit,
        "trap" => Operator::Trap,
        _ => operator_of(mnemonic),
    };
    Meaning {
        _mnemonic: mnemonic.clone(),
        operator,
        has_vectors: mnemonic.has("v2") || mnemonic.has("v4"),
        then_exits: mnemonic.has("exit"),
    }
}

fn add_instruction(
    function: &mut Function,
    operands: &Operands,
    instruction: &Instruction,
    meaning: Option<&Meaning>,
) {
    let (body, guard) = (operands.body, guard_of(operands, instruction));
    let listed = &body[instruction.operands];
    let has_vectors = meaning.is_some_and(|meaning| meaning.has_vectors);
    let lowered = listed.iter().map(|operand| operands.operand(operand, has_vectors));
    // Where no form says what happens to an operand, it is both read and written.
    let specs = instruction.signature().map_or(&[][..], |signature| &signature.operands);
    let roles = Roles::new(
        (0..listed.len())
            .map(|position| specs.get(position).map_or(Role::ReadWrite, |spec| spec.role)),
    );

    let is_understood = instruction.is_well_formed && guard.is_some() == instruction.is_guarded();
    let Some(meaning) = meaning.filter(|_| is_understood) else {
        let transfer = meaning.and_then(|meaning| meaning.operator.transfer());
        function.push(Operator::Opaque { transfer, may_go_on: true }, guard, lowered, roles);
        return function.end_instruction(Fidelity::Untranslated("it has an error".into()));
    };
    match &meaning.operator {
        Operator::Switch(_) => {
            let mut lowered: Vec<_> = lowered.collect();
            let count = lowered.last().map_or(0, |labels| labels.values().count());
            lowered.insert(
                lowered.len().min(1),
                Operand::vector((0..count as i64).map(Value::Integer)),
            );
            function.push(meaning.operator.clone(), guard, lowered, Roles::default())
        }
        // Without an operand, PTXPlus's `break` jumps to an address that was set earlier.
        Operator::Generic(mnemonic) if listed.is_empty() && mnemonic.opcode.name == "break" => {
            function.push(Operator::BranchIndirect, guard, lowered, roles)
        }
        operator => function.push(operator.clone(), guard, lowered, roles),
    };
    if meaning.then_exits
        || matches!(meaning.operator, Operator::Generic(_)) && never_returns(body, instruction)
    {
        function.push(Operator::Exit, guard, [], Roles::default());
    }
    function.end_instruction(Fidelity::Exact);
}

fn never_returns(body: &Body, instruction: &Instruction) -> bool {
    let callee = body.call(instruction).and_then(|call| body.symbol_of(call.function));
    matches!(callee.map(|symbol| &symbol.kind), Some(ptx::SymbolKind::Function(function)) if function.never_returns)
}

fn guard_of(operands: &Operands, instruction: &Instruction) -> Option<Guard> {
    let guard = operands.body[instruction.guard].first()?;
    let named = operands.body[guard.parts].first().unwrap_or(guard);
    let tests_flags = !matches!(named.kind, OperandKind::Register(_, Suffix::None));
    let value = operands.value(guard)?;
    let condition = match value {
        _ if tests_flags => Condition::OtherFlags,
        Value::Negated(_) => Condition::False,
        _ => Condition::True,
    };
    Some(Guard { register: value.registers().next()?, condition })
}

fn add_symbols(function: &mut Function, body: &Body) {
    let mut end = 0u64;
    for symbol in &body.symbols {
        let kind = match &symbol.kind {
            ptx::SymbolKind::Variable(variable) => match variable.space {
                Some(Space::Param) if symbol.origin == Origin::Parameter => {
                    let offset =
                        end.checked_next_multiple_of(variable.alignment()).unwrap_or(u64::MAX);
                    let size = variable.bytes().unwrap_or(0);
                    end = offset.saturating_add(size);
                    let ty = variable.ty.filter(|_| !variable.is_array());
                    SymbolKind::Parameter(Parameter { offset, size, ty, content: Content::Unknown })
                }
                Some(Space::Tex) => SymbolKind::Texture,
                None | Some(Space::Reg) => SymbolKind::Other,
                space => SymbolKind::Variable {
                    space,
                    element_bytes: variable.element_bytes().map(|bytes| bytes as u32),
                },
            },
            ptx::SymbolKind::ConstantPointer { .. } => {
                SymbolKind::Variable { space: Some(Space::Const), element_bytes: None }
            }
            ptx::SymbolKind::Function(_) => SymbolKind::Function,
            ptx::SymbolKind::Label(position) => SymbolKind::Label(*position),
            _ => SymbolKind::Other,
        };
        let id = function.add_symbol(symbol.name.clone(), kind);
        if let ptx::SymbolKind::Variable(variable) = &symbol.kind {
            function.symbols[id.0 as usize].alignment = variable.alignment();
        }
    }
}
