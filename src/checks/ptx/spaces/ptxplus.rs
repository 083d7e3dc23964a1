//! PTXPlus's own ways to name memory, which are a listing's: banks, numbers and register pairs.

use crate::analysis::pointers::Fact;
use crate::checks::shared_memory::past_shared_memory;
use crate::checks::wording::{bytes, signed_hex};
use crate::isa::Space;
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::ptx::{Body, Instruction, ModuleScope, Operand, OperandKind, Origin};

pub(super) fn fault(
    module: &ModuleScope,
    body: &Body,
    instruction: &Instruction,
    address_of: &dyn Fn(usize) -> Option<Fact>,
) -> Option<Diagnostic> {
    let accessed = instruction.mnemonic.as_ref()?.spaces.first().copied();
    body[instruction.operands].iter().enumerate().find_map(|(position, operand)| {
        let operand = if operand.kind == OperandKind::Negated {
            body[operand.parts].first()?
        } else {
            operand
        };
        let parts = &body[operand.parts];
        let (code, message) = match (operand.kind, accessed) {
            (OperandKind::Element { offset, increments: false }, _) => {
                (Code::SpaceOutOfBounds, past_bank(body, parts, offset)?)
            }
            (OperandKind::Address(_), _) if let Some(message) = odd_pair(body, parts) => {
                (Code::SpaceMisaligned, message)
            }
            (OperandKind::Memory { space, offset, increments: false }, _)
            | (OperandKind::Address(offset), Some(space)) => {
                let address = address_of(position)?;
                (Code::SpaceOutOfBounds, past_end(module, body, space, address, offset)?)
            }
            _ => return None,
        };
        Some(Diagnostic::new(code, operand.range, message))
    })
}

fn past_bank(body: &Body, parts: &[Operand], offset: i64) -> Option<String> {
    let [bank] = parts else { return None };
    let symbol = body.symbol_of(bank)?;
    let length =
        symbol.variable()?.bytes().filter(|&length| length > 0 && offset as u64 >= length)?;
    Some(format!(
        "offset {} is past the end of `{}`, which has {}",
        signed_hex(offset),
        symbol.name,
        bytes(length)
    ))
}

fn odd_pair(body: &Body, parts: &[Operand]) -> Option<String> {
    let number = |operand: &Operand| match operand.kind {
        OperandKind::Register(register, _)
            if matches!(body[body[register].symbol].name.as_str(), "$r" | "$ur") =>
        {
            body[register].number
        }
        _ => None,
    };
    let [low, high] = &body[parts.first().filter(|pair| pair.kind == OperandKind::Vector)?.parts]
    else {
        return None;
    };
    let first = number(low).filter(|&first| first % 2 == 1 && number(high) == Some(first + 1))?;
    Some(format!("a pair starts at an even register, not at {first}"))
}

fn past_end(
    module: &ModuleScope,
    body: &Body,
    space: Space,
    address: Fact,
    offset: i64,
) -> Option<String> {
    match space {
        Space::Shared => past_shared_memory(module.platform.target?, address, offset),
        Space::Local => {
            let variables = body
                .symbols
                .iter()
                .filter(|symbol| symbol.origin == Origin::Body)
                .filter_map(|symbol| symbol.variable());
            let sizes = variables
                .filter(|variable| variable.space == Some(Space::Local))
                .map(|variable| variable.bytes());
            let [Some(length)] = sizes.take(2).collect::<Vec<_>>()[..] else { return None };
            let address = address
                .amount()
                .exact()
                .filter(|&address| address >= 0 && address as u64 >= length && body.is_kernel)?;
            Some(format!(
                "local address {address:#x} is past the frame, which has {}",
                bytes(length)
            ))
        }
        _ => None,
    }
}
