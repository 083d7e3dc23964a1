//! Explains one instruction: its modifiers, its operands and what it needs.

use ptxls_syntax::TextRange;
use ptxls_syntax::ptx::Constant;

use super::super::describe;
use crate::ide::ItemInFile;
use crate::ide::markdown::{Markdown, code, prose};
use crate::ir::describe_table;
use crate::isa::ptx::{Mnemonic, explain_modifier};
use crate::model::ptx::{Body, Instruction, OperandKind};

pub(super) fn explain(
    item: ItemInFile,
    body: &Body,
    instruction: &Instruction,
    markdown: &mut Markdown,
) -> Option<()> {
    let mnemonic = instruction.mnemonic.as_ref()?;
    let (opcode, is_ptxplus) = (mnemonic.opcode, item.module().is_ptxplus);
    let nearest =
        mnemonic.signatures.is_empty().then(|| Mnemonic::nearest(&mnemonic.text)).flatten();
    let signature =
        instruction.signature().or(nearest.as_ref().unwrap_or(mnemonic).signatures.first())?;
    let operands: Vec<_> = signature.operands.iter().map(ToString::to_string).collect();
    markdown.block("ptx", &format!("{} {}", mnemonic.text, operands.join(", ")));
    markdown.paragraph(prose(opcode.explanation));
    effect_of_constant(item, body, instruction)
        .into_iter()
        .for_each(|(_, effect)| markdown.paragraph(effect));

    let words = mnemonic.text[opcode.name.len().min(mnemonic.text.len())..].split('.').skip(1);
    let modifiers = words.filter_map(|word| {
        Some(format!("{}: {}", code(&format!(".{word}")), prose(&explain_modifier(opcode, word)?)))
    });
    let given = &body[instruction.operands];
    let operands = signature.operands.iter().enumerate().map(|(position, spec)| {
        let text = given
            .get(position)
            .filter(|_| given.len() == signature.operands.len())
            .map(|own| &item.text()[own.range]);
        let text = text
            .filter(|text| text.len() <= 40)
            .map(|text| format!(" = {}", code(text)))
            .unwrap_or_default();
        let role =
            if is_ptxplus { describe::untyped_operand(spec) } else { describe::operand(spec) };
        format!("{}{text}: {role}", code(spec.name))
    });
    markdown.list(modifiers.chain(operands));
    let needs = match () {
        () if is_ptxplus => String::new(),
        () if nearest.is_some() => "No form has these modifiers.".to_owned(),
        () => describe::requirement(&signature.requirement()),
    };
    let last = needs + &describe::manual(opcode.manual_link());
    if !last.is_empty() {
        markdown.paragraph(last.trim_start());
    }
    Some(())
}

/// What `lop3`'s table or `prmt`'s selector makes the instruction do, and where that constant stands.
pub(super) fn effect_of_constant(
    item: ItemInFile,
    body: &Body,
    instruction: &Instruction,
) -> Option<(TextRange, String)> {
    let operands = &body[instruction.operands];
    let text = |position: usize| &item.text()[operands[position].range];
    let constant = |position: usize| match operands.get(position)?.kind {
        OperandKind::Constant(Constant::Integer { bits, .. }) => {
            Some((operands[position].range, bits))
        }
        _ => None,
    };
    match instruction.opcode() {
        "lop3" => {
            let (range, table) = constant(4)?;
            let result = text(0).split('|').next()?;
            Some((
                range,
                code(&format!(
                    "{result} = {}",
                    describe_table(table as u8, [text(1), text(2), text(3)])
                )),
            ))
        }
        "prmt" => {
            let (range, selector) = constant(3)?;
            let byte = |nibble: u64| {
                let sign = if nibble & 8 == 0 { "" } else { "the sign of " };
                format!(
                    "{sign}byte {} of {}",
                    nibble & 3,
                    code(text(1 + usize::from(nibble & 4 != 0)))
                )
            };
            let nibbles = nibbles(instruction.mnemonic.as_ref()?, selector);
            Some((
                range,
                format!(
                    "From the highest byte down, {} gets {}.",
                    code(text(0)),
                    nibbles.map(byte).join(", ")
                ),
            ))
        }
        _ => None,
    }
}

/// The source of each byte of `prmt`'s result, the highest first.
fn nibbles(mnemonic: &Mnemonic, selector: u64) -> [u64; 4] {
    let chosen = selector & 3;
    [3, 2, 1, 0].map(|place: u64| match () {
        () if mnemonic.has("f4e") => chosen + place,
        () if mnemonic.has("b4e") => (chosen + 8 - place) % 8,
        () if mnemonic.has("rc8") => chosen,
        () if mnemonic.has("ecl") => chosen.max(place),
        () if mnemonic.has("ecr") => chosen.min(place),
        () if mnemonic.has("rc16") => (chosen & 1) * 2 + (place & 1),
        () => selector >> (4 * place) & 15,
    })
}
