//! Puts the lines of a recovered function together with what is known of each instruction: its
//! marks, and the line that it became part of.

use std::fmt::Write;

use smallvec::SmallVec;

use super::function::{ANNOTATION_COLUMN, PrintedFunction, write_skipped};
use super::program::{Action, Id, Op};
use super::subject::Subject;
use crate::ir::Fidelity;

#[derive(Clone, Default)]
pub(super) struct Line {
    /// It has no line break, and is indented already.
    pub text: String,
    /// The values and statements that it computes.
    pub nodes: SmallVec<[Id; 2]>,
    /// The jumps and exits that it stands for.
    pub jumps: SmallVec<[u32; 1]>,
}

impl From<String> for Line {
    fn from(text: String) -> Line {
        Line { text, ..Line::default() }
    }
}

impl Line {
    pub fn all_of(text: &str) -> impl Iterator<Item = Line> {
        text.lines().map(|line| line.to_owned().into())
    }
}

/// For each instruction, the line that it is part of, if it is part of any.
fn lines_of_instructions(subject: &Subject, lines: &[Line]) -> Vec<Option<usize>> {
    let program = &subject.program;
    let (mut of_node, mut found) =
        (vec![None; program.graph.len()], vec![None; program.traces.len()]);
    for (index, line) in lines.iter().enumerate() {
        line.jumps.iter().for_each(|&jump| found[jump as usize] = Some(index));
        for &id in &line.nodes {
            of_node[id.index()].get_or_insert(index);
            if !program.graph[id].args.is_empty() {
                found[program.graph[id].instruction as usize].get_or_insert(index);
            }
        }
    }
    // An instruction that only moves a value, or computes half of one, belongs with what reads it.
    for (instruction, trace) in program.traces.iter().enumerate().rev() {
        let own = trace.node.filter(|&id| program.graph[id].instruction as usize == instruction);
        let own = own
            .filter(|&id| !matches!(program.graph[id].op, Op::Constant(_)))
            .and_then(|id| of_node[id.index()]);
        found[instruction] = own.or(found[instruction]).or_else(|| found[trace.reader? as usize]);
    }
    found
}

pub(super) fn finish(subject: &Subject, lines: &[Line]) -> PrintedFunction {
    let (program, listing, function) = (&subject.program, subject.listing, subject.function);
    let code = |instruction: usize| listing.instructions[instruction].syntax.code(subject.source);
    let homes = lines_of_instructions(subject, lines);
    let mut printed = PrintedFunction {
        remarks: listing.remarks.clone(),
        target: Some(subject.target),
        requirements: subject.requirements(),
        literals: subject.literals(),
        ..PrintedFunction::default()
    };

    // Each comment, with the line that it follows and the instruction that it is about.
    let (mut comments, mut is_marked) = (Vec::new(), vec![false; homes.len()]);
    for (instruction, reason) in subject.faults() {
        is_marked[instruction] = true;
        printed.unworkable += 1;
        let comment = format!("// cannot work: {reason}: {}", code(instruction));
        comments.push((homes[instruction].unwrap_or(lines.len() - 1), instruction, comment));
    }
    for (index, line) in lines.iter().enumerate() {
        let computed = line
            .nodes
            .iter()
            .filter(|&&id| !matches!(program.graph[id].op, Op::Constant(_) | Op::Undefined));
        for &id in computed {
            let instruction = program.graph[id].instruction as usize;
            let comment = match function.fidelity(instruction) {
                _ if is_marked[instruction]
                    || program.graph.made_exact.contains(&(instruction as u32)) =>
                {
                    continue;
                }
                Fidelity::Approximate(reason) => format!("// approximate: {reason}"),
                Fidelity::Untranslated(_)
                    if program
                        .statement(id)
                        .is_some_and(|it| matches!(it.action, Action::Unknown)) =>
                {
                    printed.untranslated += 1;
                    format!("// untranslated: {}", code(instruction))
                }
                _ => continue,
            };
            is_marked[instruction] = true;
            comments.push((index, instruction, comment));
        }
    }
    comments.sort_by_key(|comment| comment.0);

    let mut parts = vec![Vec::new(); if subject.options.annotate { lines.len() } else { 0 }];
    for (instruction, home) in homes.iter().enumerate() {
        home.and_then(|home| parts.get_mut(home))
            .into_iter()
            .for_each(|parts| parts.push(instruction));
    }
    let text = &mut printed.text;
    listing.remarks.iter().for_each(|&remark| write_skipped(text, remark, subject.source));
    let (mut count, mut comments) = (text.lines().count() as u32, comments.into_iter().peekable());
    let mut spans = Vec::with_capacity(lines.len());
    for (index, line) in lines.iter().enumerate() {
        let (first, indent) = (count, &line.text[..line.text.len() - line.text.trim_start().len()]);
        let mut own =
            Some(line.text.as_str()).filter(|own| own.is_empty() || !own.trim().is_empty());
        for &instruction in parts.get(index).into_iter().flatten() {
            let (start, address) =
                (own.take().unwrap_or(indent), listing.instructions[instruction].address);
            let _ = writeln!(
                text,
                "{start:ANNOTATION_COLUMN$} // {address:04x} {}",
                as_comment(&code(instruction))
            );
            count += 1;
        }
        if let Some(own) = own {
            let _ = writeln!(text, "{own}");
            count += 1;
        }
        while let Some((_, _, comment)) = comments.next_if(|comment| comment.0 == index) {
            let _ = writeln!(text, "{indent}{}", as_comment(&comment));
            count += 1;
        }
        spans.push(first..count);
    }
    let mapped = listing.instructions.iter().zip(homes);
    printed.lines =
        mapped.filter_map(|(listed, home)| Some((listed.range, spans[home?].clone()))).collect();
    printed
}

/// In C++, a backslash at the end of a comment would make the next line part of it.
pub(super) fn as_comment(text: &str) -> String {
    text.trim_end_matches(|last: char| last == '\\' || last.is_whitespace())
        .replace(char::is_control, " ")
}
