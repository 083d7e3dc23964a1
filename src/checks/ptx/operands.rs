//! Words the faults of operands: their number, kind, type, value and vector size.

use ptxls_syntax::TextRange;
use ptxls_syntax::ptx::Constant;

use super::checker::{Checker, tolerate};
use crate::checks::wording::{one_of, plural};
use crate::isa::Space;
use crate::isa::ptx::{Flag, Mnemonic, OperandSpec, Shape, Signature, Slip, Type, TypeClass};
use crate::model::diagnostic::{Code, Fix, Severity};
use crate::model::ptx::{
    Body, Instruction, Malformation, Misfit, Operand, OperandKind as Kind, Problem, Suffix,
    SymbolKind, misfits,
};

/// Returns the signature unless the user is shown a fault of the guard or the operands.
pub(super) fn check<'b>(
    checker: &mut Checker,
    body: &'b Body,
    instruction: &'b Instruction,
    mnemonic: &Mnemonic,
) -> Option<&'b Signature> {
    if check_guard(checker, body, instruction).is_none() && checker.shows_last() {
        return None;
    }
    let Some(signature) = instruction.signature() else {
        report_count(checker, body, instruction, mnemonic);
        return None;
    };
    if instruction.is_well_formed {
        return Some(signature);
    }
    for misfit in misfits(body, instruction, signature) {
        report_misfit(checker, body, mnemonic, misfit);
        if checker.shows_last() && !slip(misfit).is_some_and(|own| own.is_tolerated_in(mnemonic)) {
            return None;
        }
    }
    Some(signature)
}

fn check_guard(checker: &mut Checker, body: &Body, instruction: &Instruction) -> Option<()> {
    let Some(guard) = body[instruction.guard].first() else { return Some(()) };
    let predicate = body[guard.parts].first().unwrap_or(guard);
    match predicate.kind {
        Kind::Register(_, Suffix::Condition) => {
            checker.report_ptxplus(predicate.range, "a condition on a guard")
        }
        Kind::Register(register, Suffix::None)
            if body[register].ty.is_none_or(|ty| ty == Type::PRED) =>
        {
            return Some(());
        }
        Kind::Special(register, _) if register.ty == Type::PRED => return Some(()),
        Kind::Unresolved => return Some(()),
        _ => {
            let message =
                format!("a guard must be a `.pred` register, found {}", describe(body, predicate));
            checker.report(Code::OperandType, predicate.range, message);
        }
    }
    None
}

pub(super) fn report_count(
    checker: &mut Checker,
    body: &Body,
    instruction: &Instruction,
    mnemonic: &Mnemonic,
) {
    let operands = &body[instruction.operands];
    let mut counts: Vec<_> =
        mnemonic.signatures.iter().map(|signature| signature.operands.len()).collect();
    counts.sort_unstable();
    counts.dedup();
    let nearest = mnemonic
        .signatures
        .iter()
        .min_by_key(|signature| signature.operands.len().abs_diff(operands.len()));
    let names: Vec<_> = nearest
        .into_iter()
        .flat_map(|signature| &signature.operands)
        .map(OperandSpec::to_string)
        .collect();
    let most = counts.pop().unwrap_or(0);
    let wanted = one_of(counts.iter().map(usize::to_string).chain([plural(most, "operand")]));
    let example =
        if names.is_empty() { String::new() } else { format!(": `{}`", names.join(", ")) };
    let range = match (operands.get(most), operands.last()) {
        (Some(first), Some(last)) => first.range.cover(last.range),
        _ => instruction.mnemonic_range,
    };
    let diagnostic = checker.report(
        Code::OperandCount,
        range,
        format!("`{}` takes {wanted}, not {}{example}", mnemonic.text, operands.len()),
    );
    if Slip::Count(operands.len()).is_tolerated_in(mnemonic) {
        tolerate(diagnostic);
    }
}

fn report_misfit(checker: &mut Checker, body: &Body, mnemonic: &Mnemonic, misfit: Misfit) {
    let Misfit { operand, spec, problem } = misfit;
    let subject = match operand.kind {
        Kind::Malformed(reason) => return report_malformed(checker, operand.range, reason),
        Kind::Memory { .. } => Some("memory as an operand"),
        Kind::Register(_, Suffix::Low | Suffix::High) => Some("half of a register"),
        Kind::Negated if !mnemonic.text.starts_with('v') => Some("a negated register"),
        _ => None,
    };
    if let Some(subject) = subject {
        return checker.report_ptxplus(operand.range, subject);
    }
    let (found, text) = (describe(body, operand), &mnemonic.text);
    let mismatch = || {
        format!(
            "`{text}` expects {} for `{}`, found {found}{}",
            spec.expectation(),
            spec.name,
            advice(body, operand, spec)
        )
    };
    let (code, message) = match problem {
        Problem::Kind => (Code::OperandKind, mismatch()),
        Problem::Type(_) => (Code::OperandType, mismatch()),
        Problem::Length(length) if spec.has(Flag::Packed) => (
            Code::VectorSize,
            format!(
                "these {} do not add up to the {} bits of `{}`",
                plural(length, "element"),
                spec.ty.bits(),
                spec.ty
            ),
        ),
        Problem::Length(_) => (Code::VectorSize, mismatch()),
        Problem::MixedElements => {
            (Code::OperandType, format!("{found} does not match the vector's other elements"))
        }
        Problem::Value => {
            let values = spec.values.map(|values| values.to_string()).unwrap_or_default();
            (
                Code::OperandValue,
                format!("`{}` of `{}` must be {values}", spec.name, mnemonic.opcode.name),
            )
        }
        Problem::Suffix if matches!(operand.kind, Kind::Special(_, Suffix::None)) => {
            (Code::OperandKind, format!("{found} is a vector; pick `.x`, `.y` or `.z`"))
        }
        Problem::Suffix => (Code::OperandKind, format!("{found} cannot have this suffix here")),
        Problem::NotPredicate => {
            (Code::OperandType, format!("expected a `.pred` register after `|`, found {found}"))
        }
        Problem::Space(_, Space::Generic) => (
            Code::SpaceMismatch,
            format!(
                "{found} cannot be reached through a generic address; name its state space in the instruction"
            ),
        ),
        Problem::Space(_, wanted) => (
            Code::SpaceMismatch,
            format!("`{text}` needs a `.{}` address, found {found}", wanted.name()),
        ),
        Problem::AddressType(_)
            if spec.access().is_some_and(|access| access.space == Space::Tensor) =>
        {
            (
                Code::OperandType,
                format!("an address in tensor memory is a 32-bit integer, found {found}"),
            )
        }
        Problem::AddressType(_) => {
            (Code::OperandType, format!("an address must be an integer, found {found}"))
        }
        Problem::AbsoluteAddress => (
            Code::OperandKind,
            "only `.local` memory takes a number as an address; put it in a register".into(),
        ),
    };
    let diagnostic = checker.report(code, operand.range, message);
    diagnostic.severity = Severity::Error;
    if slip(misfit).is_some_and(|slip| slip.is_tolerated_in(mnemonic)) {
        tolerate(diagnostic);
    }
    let symbol = match operand.kind {
        Kind::Register(register, _) => Some(&body[body[register].symbol]),
        _ => body.symbol_of(operand),
    };
    if code != Code::OperandKind {
        diagnostic.related.extend(
            symbol.and_then(|symbol| symbol.range).map(|range| (range, "declared here".into())),
        );
    }
    if let (Problem::Space(own, _), [written]) = (problem, &mnemonic.spaces[..]) {
        diagnostic.fixes.extend(change_space(body, operand, mnemonic, *written, own));
    }
}

fn slip(Misfit { operand, spec, problem }: Misfit) -> Option<Slip<'static>> {
    let is_in_window = |space| matches!(space, Space::Global | Space::Shared);
    Some(match (problem, &spec.shape, operand.kind) {
        (
            Problem::Kind,
            Shape::Address(access),
            Kind::Register(..) | Kind::Constant(_) | Kind::Symbol(_),
        ) if access.space == Space::Shared => Slip::Bare(spec.name),
        (Problem::Kind | Problem::Length(_), Shape::Scalar, Kind::Vector) => {
            Slip::Vector(spec.name)
        }
        (Problem::Kind, Shape::Vector(_), Kind::Register(..) | Kind::Constant(_)) => {
            Slip::Scalar(spec.name)
        }
        (Problem::Type(None), Shape::Scalar, Kind::Constant(Constant::Integer { .. })) => {
            Slip::Integer(spec.name)
        }
        (Problem::Type(Some(ty)), Shape::Scalar, _)
            if ty.is_integer() && ty.bits() == spec.ty.bits() =>
        {
            Slip::Integer(spec.name)
        }
        (Problem::Kind, Shape::Sink, Kind::Register(..)) => Slip::Kept(spec.name),
        (Problem::Type(Some(ty)), Shape::Scalar, _) if ty.bits() > spec.ty.bits() => {
            Slip::Type(spec.name)
        }
        (Problem::Space(own, _), Shape::Address(access), _)
            if access.space == Space::Generic && is_in_window(own) =>
        {
            Slip::Space
        }
        _ => return None,
    })
}

/// Makes the instruction name the variable's space, if it has such a form.
fn change_space(
    body: &Body,
    operand: &Operand,
    mnemonic: &Mnemonic,
    written: Space,
    own: Space,
) -> Option<Fix> {
    let words = mnemonic
        .text
        .split('.')
        .map(|word| if Space::from_name(word) == Some(written) { own.name() } else { word });
    let changed = words.collect::<Vec<_>>().join(".");
    let range = body.instructions[body.instruction_at(operand.range.start())?].mnemonic_range;
    (!Mnemonic::get(&changed, false)?.signatures.is_empty())
        .then(|| Fix::change_to(range, &changed))
}

pub(super) fn report_malformed(checker: &mut Checker, range: TextRange, reason: Malformation) {
    let (code, message) = match reason {
        Malformation::NotConstant => {
            (Code::OperandKind, "an operand cannot compute; only a constant may be added to a name")
        }
        Malformation::Subtraction => {
            (Code::Syntax, "a negative offset is written `+-`, as in `[%rd1+-4]`")
        }
        Malformation::Parenthesised(range) => {
            let inner = checker.text[range].trim_matches(['(', ')']).trim().to_owned();
            let fix = Fix::replace("Remove the parentheses".into(), range, inner);
            let message = "a name cannot stand in parentheses";
            return checker.report(Code::Syntax, range, message.into()).fixes.push(fix);
        }
        Malformation::DivisionByZero => (Code::OperandValue, "this divides by zero"),
        Malformation::MixedConstants => {
            (Code::OperandType, "a constant expression cannot mix integers and floats")
        }
    };
    checker.report(code, range, message.into());
}

fn advice(body: &Body, operand: &Operand, spec: &OperandSpec) -> &'static str {
    let is_scalar_source = matches!(spec.shape, Shape::Scalar) && !spec.role.writes();
    match operand.kind {
        Kind::Special(..) if is_scalar_source && !spec.has(Flag::Special) => {
            "; `mov` it to a register first"
        }
        Kind::Symbol(symbol) if is_scalar_source && body[symbol].variable().is_some() => {
            "; `ld` reads its value, and `mov` its address"
        }
        Kind::Constant(Constant::Integer { .. })
            if is_scalar_source && spec.ty.class() == TypeClass::Float && spec.ty.bits() >= 32 =>
        {
            "; write it with a decimal point"
        }
        _ => "",
    }
}

/// Such as "`.b64` register `%rd1`".
pub(super) fn describe(body: &Body, operand: &Operand) -> String {
    match operand.kind {
        Kind::Register(register, suffix) => {
            let vector = body[register]
                .vector
                .filter(|_| suffix == Suffix::None)
                .map(|length| format!(".v{length} "));
            let ty = body[register]
                .ty
                .map(|ty| format!("`{}{ty}` ", vector.unwrap_or_default()))
                .unwrap_or_default();
            format!("{ty}register `{}`", body.register_name(register))
        }
        Kind::Special(register, _) => {
            format!("`{}` special register `{}`", register.ty, register.name)
        }
        Kind::Symbol(symbol) => {
            let kind = match &body[symbol].kind {
                SymbolKind::Variable(variable) => {
                    format!("`.{}` variable", variable.space.map_or("", Space::name))
                }
                SymbolKind::Function(function) if function.is_kernel => "kernel".into(),
                SymbolKind::Function(_) => "function".into(),
                SymbolKind::Label(_) => "label".into(),
                SymbolKind::BranchTargets(_) | SymbolKind::CallTargets(_) => {
                    "list of targets".into()
                }
                SymbolKind::Prototype(_) => "prototype".into(),
                SymbolKind::ConstantPointer { .. } => "constant".into(),
            };
            format!("{kind} `{}`", body[symbol].name)
        }
        Kind::Vector => format!("a vector of {}", body[operand.parts].len()),
        Kind::Tuple => format!("{} in brackets", plural(body[operand.parts].len(), "operand")),
        Kind::Constant(Constant::Integer { .. }) => "an integer".into(),
        Kind::Constant(Constant::Single(_)) => "a 32-bit float".into(),
        Kind::Constant(_) => "a 64-bit float".into(),
        Kind::Sink => "`_`".into(),
        Kind::Offset(_) => "a sum".into(),
        Kind::Address(_) | Kind::Memory { .. } => "an address".into(),
        Kind::Element { .. } => "an indexed name".into(),
        Kind::List => "a list".into(),
        Kind::Pair => "a pair".into(),
        Kind::Not | Kind::Negated => "a negation".into(),
        Kind::Unresolved | Kind::Malformed(_) => "an expression".into(),
    }
}
