//! What hover says about the tensor cores' instructions, in PTX and in SASS.

mod descriptors;
mod fragments;
#[cfg(test)]
mod tests;

use ptxls_syntax::TextSize;

use self::fragments::Held;
use super::ItemInFile;
use super::markdown::Markdown;
use crate::analysis::serial_products::serial_products;
use crate::ir::{self, File, Operand, Operator, Register, Value};
use crate::model;
use crate::model::ptx::{Body, Instruction, OperandKind};

/// `pointed` is the first register of the operand under the cursor.
pub(super) fn explain_sass(
    markdown: &mut Markdown,
    item: ItemInFile,
    index: usize,
    pointed: Option<Register>,
) {
    let function = item.lifted();
    for step in function.span(index) {
        let operation = &function.operations()[step];
        let Operator::Generic(mnemonic) = &operation.operator else { continue };
        let vector = |position| match function.operands(operation).get(position) {
            Some(Operand::Vector(values)) => Some(values),
            _ => None,
        };
        let held =
            Held::all_of(mnemonic, |at| Some(vector(at)?.iter().map(name_in_sass).collect()));
        let is_pointed = |own: &&Held| {
            let first = vector(own.fragment.operand).and_then(|it| it.first()?.registers().next());
            pointed.is_some() && first == pointed
        };
        match held.iter().find(is_pointed) {
            Some(own) => own.add_picture(markdown),
            None => fragments::add_summary(markdown, &held),
        }
        descriptors::explain(markdown, item, 0, step, None);
        if mnemonic.opcode.name.starts_with("wgmma.") {
            add_serialisation(markdown, item);
        }
    }
}

/// On the mnemonic it explains every operand, and on an operand that one.
pub(super) fn explain_ptx(
    markdown: &mut Markdown,
    item: ItemInFile,
    body: &Body,
    instruction: &Instruction,
    offset: TextSize,
) -> Option<()> {
    let mnemonic = instruction.mnemonic.as_ref().filter(|_| instruction.is_well_formed)?;
    let operands = &body[instruction.operands];
    let pointed = operands.iter().position(|own| own.range.contains_inclusive(offset));
    if pointed.is_none() && !instruction.mnemonic_range.contains_inclusive(offset) {
        return None;
    }
    let held = Held::all_of(mnemonic, |position| {
        let vector = operands.get(position).filter(|own| own.kind == OperandKind::Vector)?;
        Some(body[vector.parts].iter().map(|part| item.text()[part.range].to_owned()).collect())
    });
    match pointed {
        None => fragments::add_summary(markdown, &held),
        Some(position) => {
            let own = held.iter().filter(|own| own.fragment.operand == position);
            own.for_each(|own| own.add_picture(markdown));
        }
    }
    if descriptors::has_any(mnemonic) {
        let position = model::ptx::body_position(model::ptx::bodies(item.db, item.id()), offset)?;
        let index = body.instruction_at(instruction.mnemonic_range.end())?;
        let steps = ir::function_at(item.db, item.id(), position).span(index);
        steps.for_each(|step| _ = descriptors::explain(markdown, item, position, step, pointed));
    }
    Some(())
}

/// A pair goes by its first register, as in a listing.
fn name_in_sass(value: &Value) -> String {
    match value.registers().next() {
        Some(register) if { register.file } == File::General => format!("R{}", register.index()),
        _ => "RZ".to_owned(),
    }
}

fn add_serialisation(markdown: &mut Markdown, item: ItemInFile) {
    let Some(serial) = serial_products(item.db, item.id()) else { return };
    let cause = match serial.is_by_compiler {
        true => "The PTX lets them overlap, so ptxas added the waits.",
        false => "Unless the source asks for the waits, ptxas added them.",
    };
    markdown.paragraph(format!(
        "**Serialised:** each of this function's {} `wgmma` is waited for before the next starts. \
        {cause} It does that for a call or a use of the sums among them, or when registers run short, \
        and prints the reason as \"Potential Performance Loss\".",
        serial.count
    ));
}
