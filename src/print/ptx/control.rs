//! Writes a routine's blocks, and the jumps between them.

use std::ops::Range;

use super::writer::Writer;
use crate::isa::ptx::Type;
use crate::print::program::{Assignment, Block, Edge, End, Id};

impl<'a> Writer<'a> {
    pub fn write_blocks(&mut self, range: Range<usize>, is_kernel: bool) {
        let blocks = &self.subject.program.blocks;
        let mut is_written_in_head = vec![false; range.len()];
        for index in range.clone().filter(|&index| blocks[index].is_reachable) {
            self.guarded_block(index)
                .into_iter()
                .for_each(|(_, inner)| is_written_in_head[inner - range.start] = true);
        }
        let order: Vec<usize> = range
            .clone()
            .filter(|&index| blocks[index].is_reachable && !is_written_in_head[index - range.start])
            .collect();
        let (mut starts, mut is_named) = (Vec::new(), vec![false; range.len()]);
        for (position, &index) in order.iter().enumerate() {
            starts.push(self.lines.len());
            self.schedule.items[index].iter().for_each(|&item| self.write_item(item));
            let mut jumps = Jumps {
                writer: self,
                next: order.get(position + 1).copied(),
                is_kernel,
                named: Vec::new(),
            };
            jumps.write_end(index);
            jumps.named.into_iter().for_each(|target| is_named[target - range.start] = true);
        }
        let mut labels = order
            .into_iter()
            .zip(starts)
            .filter(|(index, _)| is_named[index - range.start])
            .peekable();
        for (position, line) in std::mem::take(&mut self.lines).into_iter().enumerate() {
            while let Some((index, _)) = labels.next_if(|label| label.1 == position) {
                self.lines.push(format!("{}:", label(index)).into());
            }
            self.lines.push(line);
        }
    }

    /// The edge of a branch, and its target, that can be written as instructions under a guard.
    fn guarded_block(&self, head: usize) -> Option<(usize, usize)> {
        let blocks = &self.subject.program.blocks;
        let (End::Branch(_), inner) = (&blocks[head].end, blocks.get(head + 1)?) else {
            return None;
        };
        let position = blocks[head].edges.iter().position(|edge| edge.target == head + 1)?;
        let fits = match inner.end {
            // A block that only a guarded exit leads to is made right after the guard's.
            End::Exit | End::Trap => inner.is_predicated,
            End::Jump => {
                inner.is_predicated
                    && inner.edges[0].target == blocks[head].edges[1 - position].target
            }
            _ => false,
        };
        let is_call = |&id: &Id| self.subject.program.instruction(id).is_none();
        (fits && !inner.statements.iter().any(is_call)).then_some((position, head + 1))
    }

    fn copies(&self, edge: &Edge) -> Vec<Assignment> {
        self.variables.copies_on(&self.subject.program, self.schedule, edge)
    }
}

fn label(block: usize) -> String {
    format!("$L{block}")
}

struct Jumps<'w, 'a> {
    writer: &'w mut Writer<'a>,
    /// The block that is written next.
    next: Option<usize>,
    is_kernel: bool,
    named: Vec<usize>,
}

impl Jumps<'_, '_> {
    fn write_end(&mut self, index: usize) {
        let block = &self.writer.subject.program.blocks[index];
        block.ended_by.into_iter().for_each(|instruction| self.writer.locate(instruction));
        let first_line = self.writer.lines.len();
        match &block.end {
            End::Jump => self.take(&block.edges[0]),
            &End::Branch(condition) => self.write_branch(index, block, condition),
            End::Switch(selector, keys) => self.write_switch(index, block, *selector, keys),
            End::Return(values) => {
                for (position, &value) in values.iter().enumerate() {
                    let value = self.writer.operand(value, Type::B32);
                    self.writer
                        .emit("st.param.b32", &[format!("[result+{}]", 4 * position), value]);
                }
                self.writer.emit("ret", &[]);
            }
            End::Exit => self.writer.emit(if self.is_kernel { "ret" } else { "exit" }, &[]),
            End::Trap => self.writer.emit("trap", &[]),
        }
        let is_jump = |text: &str| {
            ["bra ", "brx.", "ret;", "exit;", "trap;"].iter().any(|it| text.contains(it))
        };
        if let Some(line) =
            self.writer.lines[first_line..].iter_mut().find(|line| is_jump(&line.text))
        {
            line.jumps.extend(block.ended_by);
        }
    }

    fn take(&mut self, edge: &Edge) {
        self.writer.write_copies(self.writer.copies(edge));
        if self.next != Some(edge.target) || !self.writer.guard.is_empty() {
            self.named.push(edge.target);
            self.writer.emit("bra", &[label(edge.target)]);
        }
    }

    fn write_branch(&mut self, index: usize, block: &Block, condition: Id) {
        let (program, variables) = (&self.writer.subject.program, self.writer.variables);
        let guarded = self.writer.guarded_block(index);
        let position =
            guarded.map_or(usize::from(self.next == Some(block.edges[0].target)), |it| it.0);
        let (edge, other) = (&block.edges[position], &block.edges[1 - position]);

        // What runs under the guard may reuse the guard's own register.
        let items = guarded.iter().flat_map(|it| &self.writer.schedule.items[it.1]);
        let results = items.flat_map(|item| {
            program.statement(*item).map_or(std::slice::from_ref(item), |it| &it.results)
        });
        let mut written =
            results.chain(block.edges.iter().flat_map(|edge| &program.blocks[edge.target].merges));
        let is_overwritten = written.any(|&id| variables.of(id) == variables.of(condition));
        let mut predicate = self.writer.in_register(condition, Type::PRED);
        if is_overwritten {
            let scratch = self.writer.registers.scratch(1, Type::PRED);
            self.writer
                .emit("mov.pred", &[scratch.clone(), std::mem::replace(&mut predicate, scratch)]);
        }
        let guard = |position: usize| format!("@{}{predicate} ", ["", "!"][position]);
        self.writer.guard = guard(position);
        match guarded.map(|(_, inner)| (inner, &program.blocks[inner])) {
            None => self.take(edge),
            Some((inner, Block { end: End::Jump, edges, .. })) => {
                self.writer.guard = guard(1 - position);
                self.writer.write_copies(self.writer.copies(other));
                self.writer.guard = guard(position);
                self.writer.schedule.items[inner]
                    .iter()
                    .for_each(|&item| self.writer.write_item(item));
                self.writer.write_copies(self.writer.copies(&edges[0]));
                self.writer.guard.clear();
                if self.next != Some(other.target) {
                    self.named.push(other.target);
                    self.writer.emit("bra", &[label(other.target)]);
                }
                return;
            }
            Some((inner, _)) => {
                self.writer.schedule.items[inner]
                    .iter()
                    .for_each(|&item| self.writer.write_item(item));
                self.write_end(inner);
            }
        }
        self.writer.guard.clear();
        self.take(other);
    }

    fn write_switch(&mut self, index: usize, block: &Block, selector: Id, keys: &[Vec<u32>]) {
        let selector = self.writer.in_register(selector, Type::U32);
        let has_copies: Vec<bool> =
            block.edges.iter().map(|edge| !self.writer.copies(edge).is_empty()).collect();
        let way = |position: usize| match has_copies[position] {
            true => format!("{}_{position}", label(index)),
            false => label(block.edges[position].target),
        };
        self.named.extend(block.edges.iter().map(|edge| edge.target));
        let mut cases: Vec<(u32, usize)> =
            (0..).zip(keys).flat_map(|(at, own)| own.iter().map(move |&key| (key, at))).collect();
        cases.sort_unstable();
        let is_dense = (0..).zip(&cases).all(|(expected, case)| case.0 == expected);
        if is_dense && !self.writer.subject.options.is_for_simulator {
            let (table, ways) =
                (format!("{}_table", label(index)), cases.iter().map(|case| way(case.1)));
            self.writer
                .line(format!("{table}: .branchtargets {};", ways.collect::<Vec<_>>().join(", ")));
            self.writer.emit("brx.idx", &[selector, table]);
        } else {
            for (key, position) in cases.into_iter().filter(|case| case.1 + 1 < keys.len()) {
                let is_chosen = self.writer.registers.scratch(1, Type::PRED);
                self.writer.emit(
                    "setp.eq.u32",
                    &[is_chosen.clone(), selector.clone(), format!("{key:#x}")],
                );
                self.writer.line(format!("\t@{is_chosen} bra {};", way(position)));
            }
            self.writer.emit("bra", &[way(keys.len() - 1)]);
        }
        self.next = None;
        for (position, edge) in
            block.edges.iter().enumerate().filter(|&(position, _)| has_copies[position])
        {
            self.writer.line(format!("{}:", way(position)));
            self.take(edge);
        }
    }
}
