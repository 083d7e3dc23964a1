//! Hover on an instruction: its PTXPlus first, then what it does.

use ptxls_syntax::sass::Instruction;

use super::outline::figures;
use super::place::{instruction_on_line, registers_at};
use super::{scheduling, targets};
use crate::ide::markdown::{Markdown, code, prose};
use crate::ide::tensor;
use crate::ide::{Cursor, Hover, ItemInFile, addresses, costs, lines, tuning, waits};
use crate::ir::{self, Fidelity};
use crate::isa::sass::{self, Opcode, tesla};
use crate::model::sass::Listing;
use crate::model::{self, demangle};
use crate::print::{Printer, statement_of, unknown_target_note};

pub fn hover(Cursor { item, offset }: Cursor) -> Option<Hover> {
    let listing = item.listing();
    let mut markdown = Markdown::default();
    if let Some(name) =
        listing.name.as_deref().filter(|_| listing.name_range.contains_inclusive(offset))
    {
        markdown.block("cpp", &demangle::signature(name));
        markdown.paragraph(format!("For {}: {}.", listing.target, figures(item)));
        return Some(Hover {
            range: item.absolute(listing.name_range),
            markdown: markdown.finish(),
        });
    }
    let index = instruction_on_line(item, listing, offset)?;
    let syntax = &listing.instructions[index].syntax;
    add_translation(&mut markdown, item, index);
    if let Some(statement) = statement_of(item.db, item.id(), index) {
        markdown.paragraph(format!("**Part of:** {}", code(statement)));
    }
    add_meaning(&mut markdown, listing, syntax);
    markdown.list(
        [addresses::sass::explain(item, index, offset), targets::explain(item, index)].concat(),
    );
    costs::add_to_sass_hover(&mut markdown, Cursor { item, offset }, index);
    waits::explain(&mut markdown, tuning::Code::of_sass(item), index);
    let pointed = registers_at(item, index, offset).and_then(|mention| mention.first);
    tensor::explain_sass(&mut markdown, item, index, pointed);
    if listing.is_tesla() {
        add_converter_difference(&mut markdown, item, listing, index);
    }
    let phrases = scheduling::explain(item, index);
    if !phrases.is_empty() {
        markdown.paragraph(format!("**Scheduling:** {}.", phrases.join("; ")));
    }
    if let Some(source) = lines::source_of_instruction(item, listing, index) {
        markdown.paragraph(format!("**Source:** {}", source.markdown()));
    }
    tuning::explain(&mut markdown, tuning::Code::of_sass(item), index);
    add_notes(&mut markdown, item, listing);
    let range = if syntax.code_range.contains_inclusive(offset) {
        syntax.code_range
    } else {
        listing.instructions[index].range.cover_offset(offset)
    };
    Some(Hover { range: item.absolute(range), markdown: markdown.finish() })
}

fn add_statements(markdown: &mut Markdown, printer: Printer, index: usize) {
    let statements = printer.statements(index);
    if !statements.is_empty() {
        markdown.block("ptx", &(statements.join("\n") + "\n"));
    }
}

fn add_translation(markdown: &mut Markdown, item: ItemInFile, index: usize) {
    add_statements(markdown, Printer { listing: item.listing(), function: item.lifted() }, index);
    match item.lifted().fidelity(index) {
        Fidelity::Exact => {}
        Fidelity::Approximate(reason) => {
            markdown.paragraph(format!("**Approximate:** {}.", prose(reason)))
        }
        Fidelity::Untranslated(reason) => {
            markdown.paragraph(format!("**Untranslated:** {}.", prose(reason)))
        }
    }
}

fn add_meaning(markdown: &mut Markdown, listing: &Listing, syntax: &Instruction) {
    let opcode = syntax.opcode();
    let summary = match listing.is_tesla() {
        true => tesla::opcode(opcode).map(|row| row.summary.to_owned()),
        false => Opcode::named(opcode).map(Opcode::row).map(|row| match row.name == opcode {
            true => row.summary.to_owned(),
            false => {
                format!("{} It runs once for the whole warp, on uniform registers.", row.summary)
            }
        }),
    };
    let Some(summary) = summary else { return };
    markdown.paragraph(format!(
        "{}: {}",
        code(if opcode.is_empty() { "NOP" } else { opcode }),
        prose(&summary)
    ));
    let mut modifiers: Vec<&str> = syntax.modifiers().collect();
    modifiers.dedup();
    let modifiers = modifiers.into_iter().filter_map(|modifier| {
        let meaning = if listing.is_tesla() {
            tesla::explain_modifier(modifier)
        } else {
            sass::explain_modifier(opcode, modifier)
        };
        Some(format!("{}: {}", code(&format!(".{modifier}")), prose(&meaning?)))
    });
    let specials = syntax.operands.iter().filter_map(|operand| {
        let word = operand.word()?;
        Some(format!("{}: {}", code(word), prose(sass::special_register(word)?.summary)))
    });
    markdown.list(modifiers.chain(specials));
}

fn add_converter_difference(
    markdown: &mut Markdown,
    item: ItemInFile,
    listing: &Listing,
    index: usize,
) {
    let converted = ir::converted(item.db, item.id());
    let losses: Vec<&str> = converted.faults_at(index).map(|fault| fault.loss()).collect();
    if !losses.is_empty() {
        markdown.paragraph(format!("GPGPU-Sim's converter {}:", prose(&losses.join(", and "))));
        add_statements(markdown, Printer { listing, function: &converted.function }, index);
    }
}

fn add_notes(markdown: &mut Markdown, item: ItemInFile, listing: &Listing) {
    let has_no_companion =
        item.image().sources(item.db).ptx.is_none() && model::elf(item.db, item.image()).is_empty();
    let notes = [
        listing.is_target_inferred.then(|| {
            format!(
                "Read as {}, by its instructions; the `arch` setting names another target.",
                listing.target
            )
        }),
        unknown_target_note(listing.target).map(|note| note + "."),
        (has_no_companion && listing.name.is_some())
            .then(|| "No PTX or ELF was found; `cuobjdump -sass -elf -ptx` gives both.".to_owned()),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    if !notes.is_empty() {
        markdown.paragraph(format!("*{}*", notes.join(" ")));
    }
}
