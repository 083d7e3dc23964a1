//! Prints a listing's function, with its callees and the variables that only it uses.

use std::fmt::Write;

use super::values::{result_declaration, treatment};
use super::writer::Writer;
use crate::isa::ptx::{Directive, Type};
use crate::model::launch_settings::Shape;
use crate::print::function::PrintedFunction;
use crate::print::modern::declare_parameters;
use crate::print::page::{self, Line};
use crate::print::program::{Base, Schedule, Variables};
use crate::print::subject::Subject;

pub(in crate::print) fn print_function(subject: &Subject) -> PrintedFunction {
    let program = &subject.program;
    let schedule = Schedule::new(program, &subject.shape, |id, uses, is_inline| {
        treatment(subject, id, uses, is_inline)
    });
    let variables = Variables::new(program, &schedule);
    let mut writer = Writer::new(subject, &schedule, &variables);
    let used: Vec<usize> =
        (0..program.routines.len()).filter(|&index| program.routines[index].is_used).collect();

    let mut lines: Vec<Line> = Line::all_of(&shared_memory(&mut writer)).collect();
    lines.extend(used[1..].iter().map(|&routine| format!("{};", writer.heading(routine)).into()));
    for routine in used {
        lines.extend(lines.last().filter(|last| !last.text.is_empty()).map(|_| Line::default()));
        lines.extend(Line::all_of(&writer.heading(routine)));
        lines.extend(writer.body(routine));
    }
    let refusals = writer.refusals.into_iter().collect();
    PrintedFunction { version: writer.version, refusals, ..page::finish(subject, &lines) }
}

/// Whole lines, the first of them empty.
fn shared_memory(writer: &mut Writer) -> String {
    let (subject, mut text) = (writer.subject, String::from("\n"));
    let (name, size) = (writer.name_of(Base::Shared), subject.static_shared_bytes());
    let _ = match size {
        _ if !subject.uses(Base::Shared) => Ok(()),
        0 => writeln!(text, ".extern .shared .align 16 .b8 {name}[];"),
        _ => writeln!(text, ".shared .align 16 .b8 {name}[{size}];"),
    };
    if let Some(most) = writer.target.static_shared_bytes().filter(|&most| size > most) {
        writer.refusals.insert(format!(
            "{size} bytes of static shared memory are more than the {most} that it has"
        ));
    }
    text
}

impl Writer<'_> {
    fn is_kernel(&self, routine: usize) -> bool {
        routine == 0 && self.subject.function.is_kernel
    }

    fn heading(&mut self, index: usize) -> String {
        let (subject, name) = (self.subject, self.routine_name(index));
        let routine = &subject.program.routines[index];
        if !self.is_kernel(index) {
            let linkage = if routine.is_exported { ".visible " } else { "" };
            return format!(
                "{linkage}{}",
                signature(&name, &vec![32; routine.inputs.len()], routine.result_count, 32)
            );
        }
        let parameters = declare_parameters(
            subject.function,
            subject.layout,
            subject.program.parameter_block,
            subject.parameter_bytes(),
        );
        let mut text = format!(".visible .entry {name}({parameters})");
        let Some(info) = subject.layout.info else { return text };
        let exactly = if subject.options.is_for_simulator { ".maxntid" } else { ".reqntid" };
        let bounds = [(exactly, info.required_block), (".maxntid", info.largest_block)];
        if let Some((directive, [x, y, z])) =
            bounds.into_iter().find_map(|(name, shape)| Some((name, shape?.0)))
        {
            let _ = write!(text, "\n{directive} {x}, {y}, {z}");
        }
        if let Some((Shape([x, y, z]), directive)) =
            info.required_cluster.zip(Directive::named(".reqnctapercluster"))
        {
            self.require(directive.name, &directive.requirement);
            let _ = write!(text, "\n.explicitcluster\n{} {x}, {y}, {z}", directive.name);
        }
        // Warps trade registers from the number that each starts with.
        let mut instructions =
            subject.program.live_nodes().filter_map(|id| subject.program.instruction(id));
        if let Some(count) = info
            .registers
            .filter(|_| instructions.any(|it| it.mnemonic.opcode.family == "setmaxnreg"))
        {
            let _ = write!(text, "\n.maxnreg {count}");
        }
        text
    }

    /// From the opening brace to the closing one.
    fn body(&mut self, index: usize) -> Vec<Line> {
        let (subject, routine) = (self.subject, &self.subject.program.routines[index]);
        for (position, &input) in routine.inputs.iter().enumerate() {
            let register = self.register(input, Type::B32);
            self.emit("ld.param.b32", &[register, format!("[argument{position}]")]);
        }
        self.write_blocks(routine.blocks.clone(), self.is_kernel(index));
        let mut code = std::mem::take(&mut self.lines);
        let mut lines = vec![Line::from("{".to_owned())];
        if index == 0 && subject.uses(Base::Stack) {
            let (name, size) = (self.name_of(Base::Stack), subject.function.stack_size.max(16));
            lines.push(format!("\t.local .align 16 .b8 {name}[{size}];").into());
        }
        lines.extend(std::mem::take(&mut self.registers).name_all(&mut code));
        lines.push(Line::default());
        lines.append(&mut code);
        lines.push("}".to_owned().into());
        lines
    }
}

/// `.func (result) name(arguments)`, from the widths of those.
pub(super) fn signature(
    name: &str,
    arguments: &[u32],
    result_count: usize,
    result_bits: u32,
) -> String {
    let result = (result_count > 0)
        .then(|| format!("({}) ", result_declaration("result", result_count, result_bits)));
    let arguments: Vec<String> = arguments
        .iter()
        .enumerate()
        .map(|(at, bits)| format!(".param .b{bits} argument{at}"))
        .collect();
    format!(".func {}{name}({})", result.unwrap_or_default(), arguments.join(", "))
}
