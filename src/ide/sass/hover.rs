//! Hover on an instruction: its PTXPlus first, then what it does.

use ptxls_syntax::sass::{Instruction, OperandKind};

use super::{instruction_on_line, scheduling, targets};
use crate::ide::markdown::{Markdown, code, prose};
use crate::ide::{Cursor, Hover, Part, addresses, lines};
use crate::isa::sass::{self, tesla};
use crate::model::sass::Listing;
use crate::model::{self, demangle};
use crate::print::{self, Context, Fidelity, Statement, Style};

pub fn hover(Cursor { part, offset }: Cursor) -> Option<Hover> {
    let listing = model::listing(part.db, part.entry.item, part.tree());
    let mut markdown = Markdown::default();
    if let Some(name) = listing.name.filter(|_| listing.name_range.contains_inclusive(offset)) {
        markdown.block("cpp", &demangle::signature(name));
        markdown.paragraph(format!("For {}: {}.", listing.target, super::figures(part)));
        return Some(Hover {
            range: part.absolute(listing.name_range),
            markdown: markdown.finish(),
        });
    }
    let index = instruction_on_line(part, &listing, offset)?;
    let syntax = &listing.instructions[index].syntax;
    add_translation(&mut markdown, part, index);
    add_meaning(&mut markdown, &listing, syntax);
    markdown.list(
        [
            addresses::sass::explain(part, &listing, index, offset),
            targets::explain(part, &listing, index),
        ]
        .concat(),
    );
    if listing.is_tesla() {
        add_converter_difference(&mut markdown, part, &listing, index);
    }
    let phrases = scheduling::explain(&listing, index);
    if !phrases.is_empty() {
        markdown.paragraph(format!("**Scheduling:** {}.", phrases.join("; ")));
    }
    if let Some(source) = lines::source_of_instruction(part, &listing, index) {
        markdown.paragraph(format!("**Source:** {}", code(&source.to_string())));
    }
    add_notes(&mut markdown, part, &listing);
    let range = if syntax.code_range.contains_inclusive(offset) {
        syntax.code_range
    } else {
        listing.instructions[index].range.cover_offset(offset)
    };
    Some(Hover { range: part.absolute(range), markdown: markdown.finish() })
}

fn printed(statements: &[Statement]) -> String {
    statements.iter().map(|statement| format!("{statement}\n")).collect()
}

fn add_translation(markdown: &mut Markdown, part: Part, index: usize) {
    let translated = &print::translation_of(part.db, part.entry.item).instructions[index];
    if !translated.statements.is_empty() {
        markdown.block("ptx", &printed(&translated.statements));
    }
    match &translated.fidelity {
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
        false => sass::opcode(opcode).map(|row| match row.name == opcode {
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
    let specials = syntax.operands.iter().filter_map(|operand| match operand.kind {
        OperandKind::Word(word) => {
            Some(format!("{}: {}", code(word), prose(sass::special_register(word)?.summary)))
        }
        _ => None,
    });
    markdown.list(modifiers.chain(specials));
}

fn add_converter_difference(markdown: &mut Markdown, part: Part, listing: &Listing, index: usize) {
    let context = Context::new(part.db, part.image(), Style::Faithful);
    if let Some((statements, losses)) = print::converter_difference(&context, listing, index) {
        markdown.paragraph(format!("GPGPU-Sim's converter {}:", prose(&losses.join(", and "))));
        markdown.block("ptx", &printed(&statements));
    }
}

fn add_notes(markdown: &mut Markdown, part: Part, listing: &Listing) {
    let has_no_companion =
        part.image().sources(part.db).ptx.is_none() && model::elf(part.db, part.image()).is_empty();
    let notes = [
        (!listing.is_tesla()).then(|| {
            "This dialect of PTXPlus is ptxls's own; GPGPU-Sim cannot run all of it.".to_owned()
        }),
        listing.is_target_inferred.then(|| {
            format!(
                "Read as {}, by its instructions; the `arch` setting names another target.",
                listing.target
            )
        }),
        (has_no_companion && listing.name.is_some())
            .then(|| "No PTX or ELF was found; `cuobjdump -sass -elf -ptx` gives both.".to_owned()),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    if !notes.is_empty() {
        markdown.paragraph(format!("*{}*", notes.join(" ")));
    }
}
