//! Opcodes, and the words that may follow those already typed.

use ptxls_syntax::{TextRange, TextSize};

use super::super::typing::Typing;
use super::menu::Menu;
use crate::ide::CompletionKind;
use crate::ide::markdown::prose;
use crate::isa::ptx::{Opcode, explain_modifier, next_words};

pub(super) fn complete(menu: &mut Menu, typing: &Typing) {
    let whole = &menu.cursor.item.text()[typing.word];
    let end =
        whole[typing.typed.len()..].find('.').map_or(whole.len(), |dot| typing.typed.len() + dot);
    let start = typing.typed.rfind('.');
    menu.range =
        TextRange::new(TextSize::new(start.unwrap_or(0) as u32), TextSize::new(end as u32))
            + typing.word.start();
    let Some(start) = start else { return opcodes(menu) };
    let before = &whole[..start];
    let after: Vec<_> = whole[end..].split('.').filter(|word| !word.is_empty()).collect();
    for word in next_words(before, &after, menu.platform()) {
        let longer =
            Opcode::named(&format!("{before}.{word}")).map(|opcode| opcode.explanation.to_owned());
        let explanation = longer.or_else(|| explain_modifier(Opcode::split(before)?.0, word));
        menu.add(format!(".{word}"), CompletionKind::Modifier).documentation =
            prose(&explanation.unwrap_or_default());
    }
}

fn opcodes(menu: &mut Menu) {
    for opcode in Opcode::all() {
        if opcode.forms().iter().any(|form| menu.allows(&form.requirement)) {
            let documentation =
                prose(opcode.explanation) + &super::super::describe::manual(opcode.manual_link());
            menu.add(opcode.name.to_owned(), CompletionKind::Opcode).documentation = documentation;
        }
    }
}
