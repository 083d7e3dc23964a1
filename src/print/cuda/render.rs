//! Writes nested statements as lines.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ctype::{BOOL, UNSIGNED};
use super::declarations::Piece;
use super::expression::Expression;
use super::loops::{Counter, find_counter};
use super::tree::{Condition, Label, Statement};
use super::writer::Writer;
use crate::ir::Test;
use crate::print::program::{Assignment, Edge, End, Id, Op};

pub(super) struct Renderer<'w, 'a> {
    pub writer: &'w mut Writer<'a>,
    /// The edges that lead to each block, as a block and a position among its edges.
    pub incoming: &'w [SmallVec<[(usize, usize); 2]>],
    pub is_kernel: bool,
    /// Each flag's variable and unit.
    pub flags: FxHashMap<usize, (Expression, usize)>,
}

/// A loop whose body ends by testing whether to go round again.
struct Tested<'t> {
    body: &'t [Statement],
    repeats: Condition,
    /// The counter, if the test may stand at the top.
    counter: Option<Counter>,
}

fn label_name(label: Label) -> String {
    match label {
        Label::Before(block) => format!("block{block}"),
        Label::Repeat(header) => format!("repeat{header}"),
    }
}

fn has_continue(list: &[Statement]) -> bool {
    list.iter().any(|statement| match statement {
        Statement::Continue => true,
        Statement::Loop { .. } => false,
        _ => statement.lists().into_iter().any(has_continue),
    })
}

/// The condition of `if (…) break;`.
fn break_condition(statement: &Statement) -> Option<&Condition> {
    match statement {
        Statement::If { condition, then, otherwise }
            if matches!((&then[..], &otherwise[..]), ([Statement::Break], [])) =>
        {
            Some(condition)
        }
        _ => None,
    }
}

impl Renderer<'_, '_> {
    pub fn write_list(&mut self, list: &[Statement]) {
        for statement in list {
            match statement {
                &Statement::Item(id) => self.writer.write_item(id),
                Statement::Copies(edge) => self.writer.write_copies(self.copies(edge)),
                Statement::If { condition, then, otherwise }
                    if otherwise.is_empty() && self.is_needless(condition, then) =>
                {
                    self.condition(condition);
                    self.writer.mentions.clear();
                    self.write_list(then);
                }
                Statement::If { .. } => self.write_if(statement),
                Statement::Loop { header, body } => self.write_loop(*header, body),
                Statement::Switch { block, cases } => self.write_switch(*block, cases),
                &Statement::Leave(block) => self.write_leave(block),
                &Statement::Label(label) => {
                    _ = self.writer.push(format!("{}:;", label_name(label)))
                }
                &Statement::Goto(label) => {
                    _ = self.writer.push(format!("goto {};", label_name(label)))
                }
                Statement::Break => _ = self.writer.push("break;".to_owned()),
                Statement::Continue => _ = self.writer.push("continue;".to_owned()),
                &Statement::SetFlag(flag, value) => {
                    let (place, unit) = self.flag(flag);
                    self.writer
                        .assign((place, Some(unit)), Expression::literal(value.into(), BOOL));
                }
            }
        }
    }

    fn copies(&self, edge: &Edge) -> Vec<Assignment> {
        let context = self.writer.context;
        context.variables.copies_on(&context.subject.program, context.schedule, edge)
    }

    pub fn flag(&mut self, flag: usize) -> (Expression, usize) {
        match self.flags.get(&flag) {
            Some(known) => self.writer.mentions.push(known.1),
            None => _ = self.flags.insert(flag, self.writer.new_unit("skip", BOOL, None)),
        }
        self.flags[&flag].clone()
    }

    fn condition(&mut self, condition: &Condition) -> Expression {
        let (parts, operator) = match *condition {
            Condition::Is(predicate, holds, branch) => {
                self.writer.line.jumps.extend(branch);
                return self.writer.truth(predicate, holds);
            }
            Condition::Flag(flag, true) => return self.flag(flag).0,
            Condition::Flag(flag, false) => return self.flag(flag).0.prefixed("!", BOOL),
            Condition::All(ref parts) => (parts, "&&"),
            Condition::Any(ref parts) => (parts, "||"),
        };
        let parts = parts.iter().map(|part| self.condition(part));
        parts
            .reduce(|all, part| all.binary(operator, part, BOOL))
            .unwrap_or_else(|| Expression::literal(1, BOOL))
    }

    fn write_block(&mut self, statement: usize, list: &[Statement]) {
        let outer = self.writer.enter_scope(statement, false);
        self.write_list(list);
        self.writer.leave_scope(outer);
    }

    fn write_if(&mut self, mut statement: &Statement) {
        let (start, mut opening) = (self.writer.pieces.len(), "if");
        while let Statement::If { condition, then, otherwise } = statement {
            let text = format!("{opening} ({}) {{", self.condition(condition).text);
            self.push_as_part_of(start, text);
            self.write_block(start, then);
            match &otherwise[..] {
                [] => break,
                [next @ Statement::If { .. }] => (statement, opening) = (next, "} else if"),
                _ => {
                    self.writer.push("} else {".to_owned());
                    self.write_block(start, otherwise);
                    break;
                }
            }
        }
        self.writer.push("}".to_owned());
    }

    /// Writes a later line of a statement. What it mentions must be declared before the first.
    fn push_as_part_of(&mut self, start: usize, text: String) {
        let mentions = std::mem::take(&mut self.writer.mentions);
        self.writer.push(text);
        self.writer.pieces[start].mentions.extend(mentions);
    }

    fn tested<'t>(&self, header: usize, body: &'t [Statement]) -> Option<Tested<'t>> {
        let ((last, body), subject) = (body.split_last()?, self.writer.subject);
        let repeats = break_condition(last).filter(|_| !has_continue(body))?.clone().negated();
        let ways_in: Vec<(usize, &Edge)> = self.incoming[header]
            .iter()
            .map(|&(from, at)| (from, &subject.program.blocks[from].edges[at]))
            .collect();
        let only_way_in = |block: usize| {
            if let [(from, _)] = self.incoming[block][..] { Some(from) } else { None }
        };
        let (variables, schedule) = (self.writer.context.variables, self.writer.context.schedule);
        let counter = find_counter(subject, header, &ways_in, &repeats).filter(|counter| {
            let is_spelled_out = matches!(repeats, Condition::Is(predicate, ..) if self.is_comparison_in_place(predicate));
            let is_bound_known = schedule.is_inline[counter.on_entry.2[1].index()] || self.writer.has_place(counter.on_entry.2[1]);
            (is_spelled_out && is_bound_known && variables.of(counter.merge) == variables.of(counter.next))
                && counter.passes_on_entry(subject, [ways_in[0].0, header], only_way_in)
        });
        Some(Tested { body, repeats, counter })
    }

    fn is_comparison_in_place(&self, predicate: Id) -> bool {
        self.writer.is_inline(predicate)
            && self.writer.is_inline(self.writer.subject.program.graph.polarity(predicate).0)
    }

    /// Whether an `if` holds only a loop that makes the same test first.
    fn is_needless(&self, condition: &Condition, then: &[Statement]) -> bool {
        let (copies, header, body) = match then {
            [Statement::Loop { header, body }] => (Vec::new(), header, body),
            [Statement::Copies(edge), Statement::Loop { header, body }] => {
                (self.copies(edge), header, body)
            }
            _ => return false,
        };
        let Some(Tested { counter: Some(counter), .. }) = self.tested(*header, body) else {
            return false;
        };
        // The counter will be set even where the loop is skipped, so nothing else may be in its variable.
        let is_private = match copies[..] {
            [] => true,
            [Assignment::Direct(to, _)] => {
                to == counter.merge && self.writer.context.variables.size_of(to) == 2
            }
            _ => false,
        };
        is_private && counter.is_entered_when(&self.writer.subject.program.graph, condition)
    }

    fn write_loop(&mut self, header: usize, body: &[Statement]) {
        let start = self.writer.pieces.len();
        match self.tested(header, body) {
            Some(Tested { body, repeats, counter: Some(counter) }) => {
                return self.write_counted(body, &repeats, &counter);
            }
            Some(Tested { body, repeats, .. }) => {
                self.writer.push("do {".to_owned());
                self.write_block(start, body);
                let text = format!("}} while ({});", self.condition(&repeats).text);
                return self.push_as_part_of(start, text);
            }
            None => {}
        }
        let (test, body) = match body
            .split_first()
            .and_then(|(first, rest)| Some((break_condition(first)?, rest)))
        {
            Some((ends, rest)) => (self.condition(&ends.clone().negated()).text, rest),
            None => ("true".to_owned(), body),
        };
        self.writer.push(format!("while ({test}) {{"));
        self.write_block(start, body);
        self.writer.push("}".to_owned());
    }

    fn write_counted(&mut self, body: &[Statement], repeats: &Condition, counter: &Counter) {
        let (name, unit) = self.writer.variable(counter.merge);
        self.writer.mentions.clear();
        let is_stepped = matches!(body.last(), Some(&Statement::Item(id)) if id == counter.next);
        let is_start = |piece: &mut Piece| {
            is_stepped
                && piece.scope == self.writer.scope
                && piece.assigns.is_some_and(|it| Some(it.0) == unit)
        };
        let first = self.writer.pieces.pop_if(is_start);
        let start = self.writer.pieces.len();
        let outer = self.writer.enter_scope(start, true);
        let (test, assigns) = (
            self.condition(repeats).text,
            first.as_ref().and(unit).map(|unit| (unit, "for (".len())),
        );
        if let Some((Statement::Item(step), body)) = body.split_last().filter(|_| is_stepped) {
            self.writer.write_item(*step);
            let step = self.writer.pieces.pop().expect("a step is one line");
            let mut stepping = step.line.text.trim_end_matches(';').to_owned();
            // A counter that is less than something cannot overflow by one step.
            if counter.on_entry.0 == Test::Less
                && counter.on_entry.1.is_signed()
                && stepping == format!("{} += 1u", name.text)
            {
                stepping = format!("{}++", name.text);
            }
            let text = format!(
                "for ({} {test}; {stepping}) {{",
                first.as_ref().map_or(";", |it| &it.line.text)
            );
            for part in first.into_iter().chain([step]) {
                self.writer.mentions.extend(part.mentions);
                self.writer.line.nodes.extend(part.line.nodes);
                self.writer.line.jumps.extend(part.line.jumps);
            }
            self.writer.push(text).assigns = assigns;
            self.write_block(start, body);
        } else {
            self.writer.push(format!("while ({test}) {{"));
            self.write_block(start, body);
        }
        self.writer.leave_scope(outer);
        self.writer.push("}".to_owned());
    }

    fn write_switch(&mut self, block: usize, cases: &[Vec<Statement>]) {
        let (own, start) = (&self.writer.subject.program.blocks[block], self.writer.pieces.len());
        let End::Switch(selector, keys) = &own.end else { return };
        self.writer.line.jumps.extend(own.ended_by);
        let selector = self.writer.typed(*selector, UNSIGNED);
        self.writer.push(format!("switch ({}) {{", selector.text));
        for (position, (keys, case)) in keys.iter().zip(cases).enumerate() {
            let labels: String = keys.iter().map(|key| format!("case {key}: ")).collect();
            self.writer.push(format!(
                "{labels}{}{{",
                if position + 1 == cases.len() { "default: " } else { "" }
            ));
            let outer = self.writer.enter_scope(start, false);
            self.write_list(case);
            if !matches!(
                case.last(),
                Some(
                    Statement::Break
                        | Statement::Continue
                        | Statement::Leave(_)
                        | Statement::Goto(_)
                )
            ) {
                self.writer.push("break;".to_owned());
            }
            self.writer.leave_scope(outer);
            self.writer.push("}".to_owned());
        }
        self.writer.push("}".to_owned());
    }

    fn write_leave(&mut self, block: usize) {
        let block = &self.writer.subject.program.blocks[block];
        let text = match &block.end {
            End::Return(values) if !values.is_empty() => {
                for (position, &value) in values.iter().enumerate().skip(1) {
                    let value = self.writer.argument(value, UNSIGNED);
                    self.writer.push(format!("result{position} = {};", value.text));
                }
                format!("return {};", self.writer.argument(values[0], UNSIGNED).text)
            }
            End::Trap => "__trap();".to_owned(),
            End::Exit if !self.is_kernel => "asm volatile(\"exit;\");".to_owned(),
            _ => "return;".to_owned(),
        };
        self.writer.line.jumps.extend(block.ended_by);
        self.writer.push(text);
    }

    /// Notes the variables that some way into a block leaves unwritten.
    pub fn clear_unwritten(&mut self, blocks: Range<usize>) {
        let program = &self.writer.subject.program;
        for index in blocks.filter(|&index| program.blocks[index].is_reachable) {
            let is_header = self.incoming[index].iter().any(|&(from, _)| from >= index);
            for &(from, at) in &self.incoming[index] {
                let pairs =
                    program.blocks[index].merges.iter().zip(&program.blocks[from].edges[at].args);
                for (&merge, _) in pairs.filter(|&(_, &arg)| program.graph[arg].op == Op::Undefined)
                {
                    if let Some(unit) = self
                        .writer
                        .has_place(merge)
                        .then(|| self.writer.variable(merge).1)
                        .flatten()
                    {
                        self.writer.units[unit].starts_cleared = true;
                        self.writer.units[unit].is_outermost |= is_header;
                    }
                }
            }
        }
    }
}
