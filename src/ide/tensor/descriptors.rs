//! Reads out the descriptors of `wgmma` and `tcgen05`, as far as their bits are constant.

use crate::analysis::formulas::{Formulas, formulas};
use crate::ide::ItemInFile;
use crate::ide::markdown::Markdown;
use crate::ir::flow::Ssa;
use crate::ir::{self, Operand, Operator, Value};
use crate::isa::ptx::descriptors::{Descriptor, KnownBits};
use crate::isa::ptx::{Mnemonic, OperandSpec, Shape, Signature};

pub fn has_any(mnemonic: &Mnemonic) -> bool {
    Descriptor::of(mnemonic, "b").is_some()
}

/// For the operation at `step` in the item's function at `position`. `only` chooses one operand.
pub fn explain(
    markdown: &mut Markdown,
    item: ItemInFile,
    position: usize,
    step: usize,
    only: Option<usize>,
) -> Option<()> {
    let function = ir::function_at(item.db, item.id(), position);
    let operation = &function.operations()[step];
    let Operator::Generic(mnemonic) = &operation.operator else { return None };
    let operands = function.operands(operation);
    let mut signatures = mnemonic.signatures.iter().filter(|_| has_any(mnemonic));
    let signature =
        signatures.find(|it| it.operands.len() == operands.len() && fits(it, operands))?;
    let (ssa, formulas) =
        (ir::ssa(item.db, item.id(), position)?, formulas(item.db, item.id(), position)?);
    let describe = |(at, (spec, operand)): (usize, (&OperandSpec, &Operand))| {
        let descriptor =
            Descriptor::of(mnemonic, spec.name).filter(|_| only.is_none_or(|it| it == at))?;
        let Operand::Value(value) = *operand else { return None };
        let reading =
            descriptor.read(known_bits(formulas, ssa, step, value), item.image().target(item.db));
        let title = match (descriptor, spec.name) {
            (Descriptor::Instruction(_), _) => "Instruction descriptor",
            (_, "a") => "Descriptor of A",
            (_, "b") => "Descriptor of B",
            _ => "Descriptor of the source",
        };
        let (known, unknown) = (reading.phrases.join(", "), reading.unknown.join(", "));
        Some(match (known.is_empty(), unknown.is_empty()) {
            (true, _) => format!("**{title}:** it is computed at run time."),
            (false, true) => format!("**{title}:** {known}."),
            (false, false) => format!("**{title}:** {known}. Computed at run time: {unknown}."),
        })
    };
    let texts = signature.operands.iter().zip(operands).enumerate().filter_map(describe);
    texts.for_each(|text| markdown.paragraph(text));
    Some(())
}

/// Forms with equally many operands differ in which of them are vectors or addresses.
fn fits(signature: &Signature, operands: &[Operand]) -> bool {
    signature.operands.iter().zip(operands).all(|(spec, operand)| match spec.shape {
        Shape::Address(_) => operand.is_address(),
        Shape::Vector(_) => !operand.is_address(),
        _ => matches!(operand, Operand::Value(_)),
    })
}

fn known_bits(formulas: &Formulas, ssa: &Ssa, step: usize, value: Value) -> KnownBits {
    let of_word = |formula| {
        let bits = formulas.store().summary(formula).separated();
        KnownBits { value: bits.known.into(), mask: (!bits.open).into() }
    };
    let joined = |low: KnownBits, high: KnownBits| KnownBits {
        value: high.value << 32 | low.value & u64::from(u32::MAX),
        mask: high.mask << 32 | low.mask & u64::from(u32::MAX),
    };
    match value {
        Value::Register(register) => match formulas.read(ssa, step, register) {
            Some(wide) => joined(of_word(wide.low), of_word(wide.high)),
            None => KnownBits::default(),
        },
        Value::Pair(low, high) => {
            let [low, high] = [low, high].map(|side| known_bits(formulas, ssa, step, side.into()));
            joined(low, high)
        }
        _ => {
            value.number().map_or(KnownBits::default(), |value| KnownBits { value, mask: u64::MAX })
        }
    }
}
