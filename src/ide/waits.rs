//! Hover on a wait: the work that it covers, and the work that it leaves in flight.

use super::markdown::{Markdown, code};
use super::tuning::Code;
use super::{Cursor, Hover};
use crate::analysis::sync::{coverage, duty_of};
use crate::ir;
use crate::isa::ptx::Duty;
use crate::model::Instructions;

/// So many places of one kind of instruction are named.
const MOST_PLACES: usize = 6;

pub(super) fn extend_ptx_hover(cursor: Cursor, hover: Option<Hover>) -> Option<Hover> {
    let addition = Code::at(cursor).and_then(|function| {
        let Instructions::Ptx(body) = function.instructions else { return None };
        let index = body.instruction_at(cursor.offset)?;
        let (instruction, mut markdown) = (&body.instructions[index], Markdown::default());
        is_wait(instruction.mnemonic.as_ref()?.traits.duty?).then_some(())?;
        explain(&mut markdown, function, index)?;
        Some(Hover { range: cursor.item.absolute(instruction.range), markdown: markdown.finish() })
    });
    Hover::joined(hover, addition)
}

fn is_wait(duty: Duty) -> bool {
    matches!(duty, Duty::Wait(_) | Duty::Drain(_) | Duty::Test)
}

pub(super) fn explain(markdown: &mut Markdown, function: Code, index: usize) -> Option<()> {
    let (db, item) = (function.item.db, function.item.id());
    let operations = ir::function_at(db, item, function.position).operations_of(index);
    operations.iter().filter_map(|it| duty_of(&it.operator)).find(|&it| is_wait(it))?;
    let found = coverage(db, item, function.position).get(&index)?;
    let lines = [("Covers", &found.ended), ("Leaves in flight", &found.left)];
    let lines = lines.into_iter().filter(|(_, instructions)| !instructions.is_empty());
    let lines: Vec<_> =
        lines.map(|(lead, all)| format!("**{lead}:** {}.", list(function, all))).collect();
    (!lines.is_empty()).then(|| lines.into_iter().for_each(|line| markdown.paragraph(line)))
}

/// Such as "`cp.async` at line 4, line 5".
fn list(function: Code, instructions: &[usize]) -> String {
    let opcode = |index: usize| match function.instructions {
        Instructions::Ptx(body) => body.instructions[index].opcode(),
        Instructions::Sass(listing) => listing.instructions[index].syntax.opcode(),
    };
    let runs = instructions.chunk_by(|&one, &next| opcode(one) == opcode(next)).map(|run| {
        let mut places: Vec<_> =
            run.iter().take(MOST_PLACES).map(|&it| function.place(it).to_string()).collect();
        places.extend(
            (run.len() > MOST_PLACES).then(|| format!("and {} more", run.len() - MOST_PLACES)),
        );
        format!("{} at {}", code(opcode(run[0])), places.join(", "))
    });
    runs.collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use crate::ide::testing::Fixture;

    fn hover(needle: &str) -> String {
        let text = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 p) .reqntid 1 {\n\
            .reg .b64 g; .reg .pred done; .shared .align 16 .b8 tile[64]; .shared .b64 bar;\n\
            ld.param.u64 g, [p]; mbarrier.init.shared.b64 [bar], 1;\n\
            cp.async.cg.shared.global [tile], [g], 16; cp.async.commit_group;\n\
            cp.async.cg.shared.global [tile+16], [g], 16; cp.async.commit_group;\n\
            cp.async.wait_group 1;\n\
            mbarrier.arrive.shared.b64 _, [bar];\n\
            again: mbarrier.try_wait.parity.shared.b64 done, [bar], 0; @!done bra again;\n}";
        crate::ide::hover(Fixture::before(text, needle).cursor()).unwrap().markdown
    }

    #[test]
    fn a_wait_names_what_it_covers_and_what_it_leaves() {
        let of_groups = hover("cp.async.wait_group");
        assert!(of_groups.contains("**Covers:** `cp.async` at line 7."), "{of_groups}");
        assert!(of_groups.contains("**Leaves in flight:** `cp.async` at line 8."));
        assert!(hover("mbarrier.try_wait").contains("**Covers:** `mbarrier.arrive` at line 10."));
        assert!(!hover("cp.async.commit_group").contains("Covers"));
    }
}
