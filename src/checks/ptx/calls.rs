//! Calls, against the signature of what they call.

use ptxls_syntax::ptx::Constant;

use super::availability;
use super::checker::Checker;
use super::operands::describe;
use crate::checks::wording::plural;
use crate::isa::Space;
use crate::isa::ptx::{Requirement, Role, TypeClass};
use crate::model::diagnostic::Code;
use crate::model::ptx::{
    Body, Call, Function, Instruction, Operand, OperandKind as Kind, Origin, SymbolKind, Variable,
};

pub(super) fn check(checker: &mut Checker, body: &Body, instruction: &Instruction) {
    if instruction.opcode() != "call" {
        return;
    }
    let Some(call) = body.call(instruction) else {
        let message = "a call reads `call (results), function, (arguments);`";
        checker.report(Code::CallSignature, instruction.mnemonic_range, message.into());
        return;
    };
    let kind = |operand: &Operand| body.symbol_of(operand).map(|symbol| &symbol.kind);
    let (operand, message) = match (call.function.kind, kind(call.function), call.prototype) {
        (Kind::Unresolved, ..) | (_, _, Some(Operand { kind: Kind::Unresolved, .. })) => return,
        (_, Some(SymbolKind::Function(function)), None) if !function.is_kernel => {
            return check_signature(checker, body, &call, function);
        }
        (_, Some(SymbolKind::Function(function)), Some(extra)) if !function.is_kernel => {
            (extra, "a call by name ends with its arguments, in parentheses".into())
        }
        (Kind::Register(..), _, None) => (call.function, "a call through a register needs a `.callprototype` or `.calltargets` as its last operand".into()),
        (Kind::Register(register, _), _, Some(prototype)) if body[register].ty.is_none_or(|ty| ty.is_integer_or_bits()) => {
            availability::require(checker, &Requirement::parse("2.1,20"), call.function.range, || "a call through a register".into());
            match kind(prototype) {
                Some(SymbolKind::Prototype(function)) => return check_signature(checker, body, &call, function),
                Some(SymbolKind::CallTargets(targets)) => {
                    if let Some(SymbolKind::Function(function)) = body[*targets].first().and_then(kind) {
                        check_signature(checker, body, &call, function);
                    }
                    return;
                }
                // A table of function pointers.
                Some(SymbolKind::Variable(table)) if table.is_array() => return,
                _ => (prototype, format!("expected a `.callprototype` or `.calltargets`, found {}", describe(body, prototype))),
            }
        }
        _ => (call.function, format!("only a `.func` can be called, found {}", describe(body, call.function))),
    };
    checker.report(Code::CallSignature, operand.range, message);
}

fn check_signature(checker: &mut Checker, body: &Body, call: &Call, function: &Function) {
    if function.is_broken {
        return;
    }
    let lists = [
        (Role::Write, call.results, &function.results),
        (Role::Read, call.arguments, &function.parameters),
    ];
    for (role, list, declared) in lists {
        let noun = if role.writes() { "result" } else { "argument" };
        let given = list.map_or(&[][..], |list| &body[list.parts]);
        // A last parameter of unknown size takes any further arguments, or none.
        let is_open = role.reads()
            && declared.last().is_some_and(|last| last.dimensions.first() == Some(&None));
        let is_enough = given.len() == declared.len()
            || (is_open && given.len() + 1 == declared.len())
            || (function.is_variadic && role.reads() && given.len() > declared.len());
        if !is_enough {
            let message = format!(
                "the function has {}, and this call has {}",
                plural(declared.len(), noun),
                given.len()
            );
            checker.report(Code::CallSignature, list.unwrap_or(call.function).range, message);
            return;
        }
        let mut pairs = given.iter().zip(declared).enumerate();
        if let Some((position, (operand, declared))) =
            pairs.find(|(_, (operand, declared))| !fits(body, operand, declared, role.writes()))
        {
            let found =
                match body.symbol_of(operand).and_then(|symbol| Some((symbol, symbol.variable()?)))
                {
                    Some((symbol, _)) if symbol.origin != Origin::Body => {
                        format!("`{}`, which must be copied first", symbol.name)
                    }
                    Some((_, variable)) => format!("`{}`", variable.describe()),
                    None => describe(body, operand),
                };
            let message = format!(
                "{noun} {} is declared as `{}`, found {found}",
                position + 1,
                declared.describe()
            );
            checker.report(Code::CallSignature, operand.range, message);
            return;
        }
    }
}

fn fits(body: &Body, operand: &Operand, declared: &Variable, is_result: bool) -> bool {
    let Some(ty) = declared.ty else { return true };
    match operand.kind {
        Kind::Unresolved => true,
        Kind::Sink => is_result,
        Kind::Register(register, _) => {
            !declared.is_array() && body[register].ty.is_none_or(|own| ty.accepts(own, false))
        }
        Kind::Vector => declared.vector.is_some(),
        Kind::Constant(_) if is_result || declared.is_array() => false,
        Kind::Constant(Constant::Integer { .. }) => ty.class() != TypeClass::Float,
        Kind::Constant(_) => !ty.is_integer(),
        Kind::Symbol(symbol) => body[symbol].variable().is_some_and(|own| {
            let is_unsized = declared.dimensions.first() == Some(&None);
            let has_same_layout = own.alignment() == declared.alignment()
                && (is_unsized || own.bytes() == declared.bytes());
            own.space == Some(Space::Param)
                && body[symbol].origin == Origin::Body
                && own.is_array() == declared.is_array()
                && own.ty.is_none_or(|own| ty.accepts(own, false))
                && has_same_layout
        }),
        _ => false,
    }
}
