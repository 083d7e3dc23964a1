//! Prints a listing's function, with its callees and the variables that only it uses.

use std::collections::BTreeSet;
use std::fmt::Write;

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
use super::typing::{Typing, declared_type, variable_at};
use super::writer::{Context, Parameter, Writer};
use crate::ir::Computation::*;
use crate::ir::Content;
use crate::isa::Space;
use crate::model::demangle;
use crate::print::function::PrintedFunction;
use crate::print::needs::Requirement;
use crate::print::page::{self, Line, as_comment};
use crate::print::program::{Base, End, Id, Op, Program, Schedule, Treatment, Uses, Variables};
use crate::print::subject::Subject;

/// A parameter of which only the size is known, as a structure is.
const BYTES: &str = "template <int size, int alignment> struct alignas(alignment) Bytes { unsigned char bytes[size]; \
    template <class T> __device__ T at(int offset) const { T part; memcpy(&part, bytes + offset, sizeof part); return part; } };";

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
    Some(PrintedFunction { helpers, ..page::finish(subject, &lines) })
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

    /// Names the parameters. The result is `None` for a function that is no kernel.
    fn kernel_heading(&mut self, helpers: &mut BTreeSet<String>) -> Option<String> {
        let (subject, function, graph) =
            (self.subject, self.subject.function, &self.subject.program.graph);
        function.is_kernel.then_some(())?;
        let read: FxHashMap<u32, Id> = subject
            .program
            .live_nodes()
            .filter_map(|id| {
                if let Op::Parameter(offset) = graph[id].op { Some((offset, id)) } else { None }
            })
            .collect();
        let described: Vec<_> = match subject.program.parameter_block {
            Some(_) => vec![("parameters".to_owned(), 0, subject.parameter_bytes(), None)],
            None => (function.parameters().enumerate())
                .map(|(position, (id, parameter))| {
                    let is_numbered = function[id].name.ends_with(&format!("param_{position}"));
                    let name = if is_numbered {
                        format!("param{position}")
                    } else {
                        c_name(&function[id].name)
                    };
                    (name, parameter.offset, parameter.size, Some(parameter.content))
                })
                .collect(),
        };
        let (mut declared, base) =
            (Vec::new(), subject.layout.parameter_start().map_or(0, |start| start.1));
        let mut end = base;
        for (name, offset, size, content) in described.into_iter().filter(|it| it.2 > 0) {
            let lands = |alignment: &u64| {
                end.next_multiple_of(*alignment) == base + offset && size.is_multiple_of(*alignment)
            };
            let is_number = matches!(size, 1 | 2 | 4 | 8) && content.is_some();
            let ty = is_number.then(|| match read.get(&(offset as u32)) {
                Some(&id) => self.typing.of(graph, id),
                None if let Some(ty) = declared_type(subject, offset as u32) => ty,
                None if content == Some(Content::Pointer) => CType::unsigned(8).pointer(),
                None => CType::unsigned(size as u32 * 8),
            });
            let (name, ty) = (self.names.claim(&name), ty.filter(|_| lands(&size)));
            let fixed = if subject.uses(Base::Variable(Space::Param, offset as u32)) {
                "const __grid_constant__ "
            } else {
                ""
            };
            declared.push(match ty {
                Some(ty) if ty.is_pointer && !fixed.is_empty() => {
                    format!("__grid_constant__ {ty}const {name}")
                }
                Some(ty) => format!("{fixed}{}", ty.declare(&name)),
                None => {
                    helpers.insert(BYTES.to_owned());
                    let alignment =
                        [8, 4, 2, 1, 16, 32, 64, 128].into_iter().find(lands).unwrap_or(1);
                    format!("{fixed}Bytes<{size}, {alignment}> {name}")
                }
            });
            self.parameters.insert(offset as u32, Parameter { name, ty });
            end = base + offset + size;
        }
        let block = subject.layout.info.and_then(|info| info.required_block.or(info.largest_block));
        let bounds = block.map(|shape| {
            format!(
                "__launch_bounds__({}) ",
                shape.0.iter().map(|&it| u64::from(it)).product::<u64>()
            )
        });
        Some(format!(
            "extern \"C\" __global__ void {}{}({})",
            bounds.unwrap_or_default(),
            self.routine_names[0],
            declared.join(", ")
        ))
    }

    /// The declarations of shared memory and the stack: those before the function, and those inside it.
    fn declare_memory(&mut self) -> (String, String) {
        let (subject, mut outer, mut inner) = (self.subject, String::new(), String::new());
        let program = &subject.program;
        let array = |ty: CType, name: &str, bytes: u64| {
            format!("__align__(16) {}[{}];", ty.declare(name), bytes.div_ceil(ty.bytes() as u64))
        };
        if subject.uses(Base::Stack) {
            let name = self.names.claim("stack");
            let _ = writeln!(
                inner,
                "    {}",
                array(
                    self.typing.of_area((Base::Stack, 0)),
                    &name,
                    subject.function.stack_size.max(16)
                )
            );
            self.areas.insert((Base::Stack, 0), name);
        }
        let mut uses =
            program.live_nodes().filter(|&id| program.graph[id].op == Op::Address(Base::Shared));
        let Some(last_use) = uses.next_back() else { return (outer, inner) };
        let is_for_callees =
            !program.routines[0].blocks.contains(&(program.graph[last_use].home as usize));
        let (size, reserved) =
            (subject.static_shared_bytes(), u64::from(program.graph.reserved_shared));
        let mut named = vec![(0, "shared".to_owned())];
        for region in subject.layout.regions(Space::Shared).iter() {
            let start = region.start.saturating_sub(reserved) as i64;
            named.retain(|other| other.0 != start);
            named.push((start, c_name(&demangle::last_component(&region.label))));
        }
        let prefix =
            if is_for_callees { format!("{}_", self.routine_names[0]) } else { String::new() };
        if let ([(_, name)], 1.., false) = (&named[..], size, is_for_callees) {
            let name = self.names.claim(name);
            let _ = writeln!(
                inner,
                "    __shared__ {}",
                array(self.typing.of_area((Base::Shared, 0)), &name, size)
            );
            self.areas.insert((Base::Shared, 0), name);
            return (outer, inner);
        }
        // The code may reach one variable from another's address, so they are parts of one array.
        let storage = self.names.claim(&format!(
            "{prefix}{}",
            if size == 0 { "dynamic_memory" } else { "shared_memory" }
        ));
        let (text, indent) = if is_for_callees { (&mut outer, "") } else { (&mut inner, "    ") };
        let _ = match size {
            0 => {
                writeln!(text, "{indent}extern __shared__ __align__(16) unsigned char {storage}[];")
            }
            _ => {
                writeln!(text, "{indent}__shared__ __align__(16) unsigned char {storage}[{size}];")
            }
        };
        for (start, name) in named {
            let ty = self.typing.of_area((Base::Shared, start)).pointer();
            let pointer = if start == 0 {
                format!("({ty}){storage}")
            } else {
                format!("({ty})({storage} + {start})")
            };
            let name =
                if is_for_callees { format!("({pointer})") } else { self.names.claim(&name) };
            if !is_for_callees {
                let _ = writeln!(text, "{indent}{ty}const {name} = {pointer};");
            }
            self.areas.insert((Base::Shared, start), name);
        }
        (outer, inner)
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
