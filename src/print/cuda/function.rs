//! Prints a listing's function, with its callees and the variables that only it uses.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ctype::{BOOL, CType, UNSIGNED};
use super::declarations::declare;
use super::expression::Expression;
use super::jumps::Rewriter;
use super::names::{Names, c_name};
use super::render::Renderer;
use super::statements::is_foldable_load;
use super::structure::Nester;
use super::tree::Statement;
use super::typing::{Typing, variable_at};
use super::writer::{Context, Writer};
use crate::ir::Computation::*;
use crate::isa::{Space, Target};
use crate::model::demangle;
use crate::print::function::PrintedFunction;
use crate::print::needs::Requirement;
use crate::print::page::{self, Line, as_comment};
use crate::print::program::{
    Base, End, Id, Op, Program, Schedule, Treatment, Uses, Variables, is_available,
};
use crate::print::subject::Subject;

/// nvcc has dropped the targets before this.
pub(super) const OLDEST_TARGET: Target = Target::sm(75);

/// An early return before no more statements than this reads better as an `if` round them.
const SHORT_TAIL: usize = 4;

fn treatment(program: &Program, id: Id, uses: &Uses) -> Treatment {
    let graph = &program.graph;
    let (op, [first, second, ..]) = graph.parts(id);
    let is_leaf =
        |id: Id| graph[id].args.is_empty() && !matches!(graph[id].op, Op::Merge(_) | Op::Input);
    match op {
        Op::Result(_) if is_foldable_load(program, id) => Treatment::Folded,
        Op::Result(_) => Treatment::Named,
        _ if is_leaf(id) => Treatment::Repeated,
        Op::Bits(Not) if graph.bits(id) == 1 => Treatment::Repeated,
        Op::Compute(Negate, _) => Treatment::Repeated,
        Op::Compare(..) if is_leaf(first) && is_leaf(second) && uses.count <= 2 => {
            Treatment::Repeated
        }
        Op::Bits(Add)
            if variable_at(graph, id)
                .is_some_and(|it| it.1.is_some_and(|it| graph.number(it).is_some())) =>
        {
            Treatment::Repeated
        }
        _ if !uses.is_for_addresses => Treatment::Folded,
        // What only scales an index, or adds it to an array, disappears into the brackets.
        Op::Bits(ShiftLeft | MultiplyLow) | Op::Compute(MultiplyWide, _)
            if graph.number(second).is_some() && uses.depth < 3 =>
        {
            Treatment::Repeated
        }
        Op::Extend { from: 32, .. } => Treatment::Repeated,
        Op::Bits(Add) if variable_at(graph, id).is_some() => Treatment::Repeated,
        Op::Bits(Add)
            if graph.bits(id) == 64 && (is_leaf(first) || is_leaf(second)) && uses.depth == 0 =>
        {
            Treatment::Repeated
        }
        _ => Treatment::Folded,
    }
}

/// The result is `None` if its statements nest too deeply.
pub(in crate::print) fn print_function(subject: &Subject) -> Option<PrintedFunction> {
    let (program, requirements) = (&subject.program, subject.requirements());
    let schedule =
        Schedule::new(program, &subject.shape, |id, uses, _| treatment(program, id, uses));
    let variables = Variables::new(program, &schedule);
    let mut context = Context {
        subject,
        schedule: &schedule,
        variables: &variables,
        typing: Typing::new(subject),
        parameters: FxHashMap::default(),
        areas: FxHashMap::default(),
        routine_names: Vec::new(),
        names: Names::default(),
    };
    context.name_outsiders(&requirements);
    let mut helpers = BTreeSet::new();
    let heading = context.kernel_heading(&mut helpers);
    let (outer_memory, inner_memory) = context.declare_memory();

    let used: Vec<usize> =
        (1..program.routines.len()).filter(|&index| program.routines[index].is_used).collect();
    let mut lines: Vec<Line> = Line::all_of(&format!("\n{outer_memory}")).collect();
    lines.extend(used.iter().map(|&routine| format!("{};", context.heading(routine)).into()));
    let incoming = program.incoming();
    for routine in std::iter::once(0).chain(used) {
        lines.extend(lines.last().filter(|last| !last.text.is_empty()).map(|_| Line::default()));
        let symbol =
            if routine == 0 { subject.name() } else { program.routines[routine].name.clone() };
        let plain = demangle::signature(&symbol);
        lines.extend((plain != symbol).then(|| as_comment(&format!("// {plain}")).into()));
        lines.push(
            heading
                .clone()
                .filter(|_| routine == 0)
                .unwrap_or_else(|| context.heading(routine))
                .into(),
        );
        lines.push("{".to_owned().into());
        lines.extend(Line::all_of(if routine == 0 { &inner_memory } else { "" }));
        lines.extend(context.body(routine, &incoming, &mut helpers)?);
        lines.push("}".to_owned().into());
    }
    let target = subject.target.max(OLDEST_TARGET);
    let forms = program.live_nodes().filter_map(|id| Some(&program.instruction(id)?.mnemonic));
    let lacking: BTreeSet<String> = forms
        .filter(|form| !form.signatures.is_empty() && !is_available(form, target))
        .map(|form| format!("PTX for {target} has no `{}`", form.text))
        .collect();
    Some(PrintedFunction {
        helpers,
        refusals: lacking.into_iter().collect(),
        ..page::finish(subject, &lines)
    })
}

/// `__device__ unsigned name(unsigned, unsigned &result1)`, from the widths of its arguments and results.
pub(super) fn signature(
    name: &str,
    arguments: &[u32],
    result_count: usize,
    result_bits: u32,
) -> String {
    let result = if result_count == 0 {
        "void".to_owned()
    } else {
        CType::unsigned(result_bits).to_string()
    };
    let taken = arguments
        .iter()
        .enumerate()
        .map(|(at, &bits)| CType::unsigned(bits).declare(&format!("arg{at}")));
    let all: Vec<String> =
        taken.chain((1..result_count).map(|at| format!("unsigned &result{at}"))).collect();
    format!("__device__ {result} {name}({})", all.join(", "))
}

impl Context<'_> {
    fn name_outsiders(&mut self, requirements: &[Requirement]) {
        let (subject, graph) = (self.subject, &self.subject.program.graph);
        for requirement in requirements {
            if let Requirement::Variable(name) | Requirement::Function(name) = requirement {
                self.names.claim(&c_name(name));
            }
        }
        let constants = subject.program.live_nodes().filter_map(|id| match graph[id].op {
            Op::InBank(bank, offset) => {
                Some((bank, graph.variable_start(Space::Bank(bank), offset.into())))
            }
            Op::Address(Base::Variable(Space::Bank(bank), start)) => Some((bank, start)),
            _ => None,
        });
        for (bank, start) in constants.collect::<BTreeSet<_>>() {
            self.names.claim(&c_name(&subject.constant_name(bank, start)));
        }
        let own = self.names.claim(&c_name(&subject.name()));
        let callees = subject.program.routines[1..]
            .iter()
            .map(|it| format!("{own}_{}", c_name(it.name.trim_start_matches('_'))));
        self.routine_names = std::iter::once(own.clone())
            .chain(callees.map(|name| self.names.claim(&name)))
            .collect();
    }

    fn heading(&self, index: usize) -> String {
        let routine = &self.subject.program.routines[index];
        let signature = signature(
            &self.routine_names[index],
            &vec![32; routine.inputs.len()],
            routine.result_count,
            32,
        );
        format!(
            "{} __noinline__ {signature}",
            if routine.is_exported { "extern \"C\"" } else { "static" }
        )
    }

    fn body(
        &self,
        index: usize,
        incoming: &[SmallVec<[(usize, usize); 2]>],
        helpers: &mut BTreeSet<String>,
    ) -> Option<Vec<Line>> {
        let (program, routine) = (&self.subject.program, &self.subject.program.routines[index]);
        let nester =
            Nester::new(self.subject, self.schedule, self.variables, routine.blocks.clone());
        let nested = nester.nest()?;
        let mut rewriter = Rewriter::new(&nested, nester.irreducible);
        let mut list = rewriter.rewrite(nested, &[]).0;
        let is_kernel = index == 0 && self.subject.function.is_kernel;
        let last_jump = drop_last_return(&mut list, &|block| match &program.blocks[block].end {
            End::Return(values) => values.is_empty(),
            end => *end == End::Exit && is_kernel,
        });

        let mut writer = Writer::new(self);
        for (position, &input) in routine.inputs.iter().enumerate() {
            let argument = Expression::whole(format!("arg{position}"), UNSIGNED);
            if writer.type_of(input).is_integer() {
                writer.give_place(input, argument, None)
            } else {
                writer.assign_to(input, argument)
            }
        }
        let items = routine.blocks.clone().flat_map(|block| &self.schedule.items[block]);
        for (statement, instruction) in
            items.filter_map(|&id| program.statement(id).zip(program.instruction(id)))
        {
            let slots =
                instruction.operands.iter().filter(|_| instruction.operator.access().is_none());
            slots.for_each(|slot| writer.group_fragment(slot, &statement.results));
        }
        let mut renderer =
            Renderer { writer: &mut writer, incoming, is_kernel, flags: FxHashMap::default() };
        for flag in rewriter.skips.values().collect::<BTreeSet<_>>() {
            let (place, unit) = renderer.flag(*flag);
            renderer.writer.assign((place, Some(unit)), Expression::literal(0, BOOL));
        }
        renderer.write_list(&list);
        renderer.clear_unwritten(routine.blocks.clone());
        helpers.append(&mut writer.helpers);
        let mut lines =
            declare(writer.pieces, &writer.scopes, &writer.units, !rewriter.kept.is_empty());
        lines.last_mut().into_iter().for_each(|last| {
            last.jumps.extend(last_jump.and_then(|block| program.blocks[block].ended_by))
        });
        Some(lines)
    }
}

/// Drops the `return;` that ends a function, and gives its block.
fn drop_last_return(list: &mut Vec<Statement>, is_plain: &impl Fn(usize) -> bool) -> Option<usize> {
    let Some(Statement::Leave(block)) =
        list.pop_if(|last| matches!(*last, Statement::Leave(block) if is_plain(block)))
    else {
        return None;
    };
    let is_early_return = |statement: &Statement| match statement {
        Statement::If { then, otherwise, .. } => {
            matches!((&then[..], &otherwise[..]), (&[Statement::Leave(block)], []) if is_plain(block))
        }
        _ => false,
    };
    let tail = list.iter().rev().take_while(|it| matches!(it, Statement::Item(_))).count();
    if (1..=SHORT_TAIL).contains(&tail)
        && list.len() > tail
        && is_early_return(&list[list.len() - tail - 1])
    {
        let rest = list.split_off(list.len() - tail);
        if let Some(Statement::If { condition, .. }) = list.pop() {
            list.push(Statement::when(condition.negated(), rest));
        }
    }
    Some(block)
}
