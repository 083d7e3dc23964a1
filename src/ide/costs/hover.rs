//! What a hover says of a register's formula and of an access's cost.

use ptxls_syntax::sass;

use super::lanes;
use super::printer::{shared_arrays, with_printer};
use crate::analysis::costs::{Cost, KernelCosts, Memory, SharedAccesses, kernel_costs};
use crate::analysis::formulas::{Binary, Cause, Formula, Kind, Wide, ZERO, formulas};
use crate::ide::markdown::{Markdown, code, prose};
use crate::ide::sass::place::{names_in, registers_at};
use crate::ide::tuning::Code;
use crate::ide::{Cursor, Hover};
use crate::ir::{self, File, Register};
use crate::isa::ptx::Type;
use crate::isa::{InstructionKind, Word};
use crate::model::Instructions;
use crate::print::{FormulaPrinter, cost};

/// Adds the formula of the register at the cursor, or of the value that is spilled, and the cost of any access.
pub fn add_to_sass_hover(
    markdown: &mut Markdown,
    Cursor { item, offset }: Cursor,
    instruction: usize,
) {
    let code = Code::of_sass(item);
    let mut costs = Markdown::default();
    let has_address = add_costs(&mut costs, code, instruction).is_some();
    let is_in_address =
        |mention: &ir::Mention| has_address && item.text()[mention.range].contains('[');
    let is_spill = code.instructions.kind(instruction) == InstructionKind::Local;
    let mut mentions = item.lifted().mentions(instruction).iter().copied();
    let spilled = mentions.find(|it| is_spill && !item.text()[it.range].contains('['));
    let mention =
        registers_at(item, instruction, offset).or(spilled).filter(|it| !is_in_address(it));
    let description = mention.and_then(|mention| {
        let register = mention.first?;
        let is_named =
            |name: &&str| sass::Register::parse(name).and_then(Register::of) == Some(register);
        let mut names =
            names_in(item, mention.range).filter_map(|(name, _)| name.split('.').next());
        let is_written = mention.is_written;
        describe(
            code,
            Mention { instruction, register, is_written, is_wide: false },
            names.find(is_named)?,
        )
    });
    description
        .into_iter()
        .chain(has_address.then(|| costs.finish()))
        .for_each(|it| markdown.paragraph(it));
}

/// Adds the formula of the register at the cursor. On a mnemonic or an address it adds the access's cost.
pub fn extend_ptx_hover(cursor: Cursor, hover: Option<Hover>) -> Option<Hover> {
    let Cursor { item, offset } = cursor;
    let mut markdown = Markdown::default();
    let found = Code::at(cursor).and_then(|code| {
        let Instructions::Ptx(body) = code.instructions else { return None };
        let instruction = body.instruction_at(offset)?;
        let under_cursor = body.register_at(&body.instructions[instruction], offset);
        let mut operands = body[body.instructions[instruction].operands].iter();
        let operand = operands.find(|operand| operand.range.contains_inclusive(offset));
        let is_on_access =
            operand.is_none_or(|operand| item.text()[operand.range].starts_with('['));
        let has_address = is_on_access && add_costs(&mut markdown, code, instruction).is_some();
        if let Some((range, id, role)) = under_cursor.filter(|_| !has_address)
            && body[id].ty.is_none_or(|ty| ty.is_integer_or_bits() || ty == Type::PRED)
        {
            let (register, is_wide) =
                (Register::new(File::Virtual, id.0), body[id].ty.is_some_and(|ty| ty.bits() > 32));
            let mention = Mention { instruction, register, is_written: !role.reads(), is_wide };
            describe(code, mention, &item.text()[range])
                .into_iter()
                .for_each(|it| markdown.paragraph(it));
        }
        Some(operand.map_or(body.instructions[instruction].range, |operand| operand.range))
    });
    let addition =
        found.map(|range| Hover { range: item.absolute(range), markdown: markdown.finish() });
    Hover::joined(hover, addition.filter(|addition| !addition.markdown.is_empty()))
}

/// A register as one instruction names it.
#[derive(Clone, Copy)]
struct Mention {
    instruction: usize,
    register: Register,
    is_written: bool,
    is_wide: bool,
}

fn describe(place: Code, mention: Mention, name: &str) -> Option<String> {
    let Mention { instruction, register, is_written, is_wide } = mention;
    let ssa = ir::ssa(place.item.db, place.item.id(), place.position)?;
    with_printer(place, |printer| {
        let (function, formulas) = (printer.function, printer.formulas);
        let value = match is_written {
            true => formulas.written(function, ssa, instruction, register),
            false => formulas.read(ssa, function.first_operation(instruction), register),
        }?;
        let formula = Some(value.low).filter(|&low| is_worth_showing(printer, low))?;
        let part =
            if is_wide && !is_told_by_low_word(printer, value) { "The low word of " } else { "" };
        let verb = if is_written { "becomes" } else { "is" };
        let text = printer.formula(formula);
        Some(format!("{part}{} {verb} {}.{}", code(name), code(&text), in_loops(printer, formula)))
    })
}

/// An unknown alone says nothing, and the upper half of a pointer is a tangle of carries.
fn is_worth_showing(printer: FormulaPrinter, formula: Formula) -> bool {
    let store = printer.formulas.store();
    let is_unknown =
        matches!(store.bare(formula), Some((Kind::Unknown(it), _)) if it.cause != Cause::Memory);
    let is_upper_half = store.terms(formula).any(|term| match store[term].kind {
        Kind::Address(_, Word::High) | Kind::Window(_, Word::High) => true,
        Kind::Binary(Binary::Less(_)) => store.terms(formula).count() > 1,
        _ => false,
    });
    !is_unknown && !is_upper_half
}

/// Whether a 64-bit value is a small number or an address, of which the upper word holds no surprise.
fn is_told_by_low_word(printer: FormulaPrinter, value: Wide) -> bool {
    let store = printer.formulas.store();
    let is_base = |term: Formula| {
        matches!(store[term].kind, Kind::Parameter { .. } | Kind::Address(..) | Kind::Window(..))
    };
    let is_extension = matches!(
        store.bare(value.high),
        Some((Kind::Binary(Binary::ShiftRight(_) | Binary::MultiplyHigh(_)), _))
    );
    value.high == ZERO || is_extension || store.terms(value.high).any(is_base)
}

/// Sentences on how a formula changes, and on the counters in it. Each starts with a space.
fn in_loops(printer: FormulaPrinter, formula: Formula) -> String {
    let step = printer
        .step(formula)
        .map(|step| format!(" It advances by {} each iteration.", code(&step)));
    let counters = printer.formulas.store().counters([formula]).into_iter().map(|scope| {
        let (name, place) = (printer.counter(scope), (printer.place)(scope.start as usize));
        format!(" {} counts the iterations of the loop at {place}, from 0.", code(&name))
    });
    step.into_iter().chain(counters).collect()
}

fn add_costs(markdown: &mut Markdown, place: Code, instruction: usize) -> Option<()> {
    let function = ir::function_at(place.item.db, place.item.id(), place.position);
    // Most instructions access nothing, and their hover should not wait for the whole function's costs.
    function.operations_of(instruction).iter().flat_map(|it| function.reaches(it)).next()?;
    let costs = kernel_costs(place.item.db, place.item.id(), place.position)?;
    let own = Some(costs.of_instruction(instruction)).filter(|own| !own.is_empty())?;
    with_printer(place, |printer| {
        own.iter().for_each(|cost| add_cost(markdown, place, printer, costs, cost));
        Some(())
    });
    let mut unknowns =
        own.iter().flat_map(|cost| cost.outcome.doubt.iter().flat_map(|doubt| doubt.unknowns()));
    let store = formulas(place.item.db, place.item.id(), place.position)?.store();
    let needs_arguments = unknowns.any(|&node| matches!(store[node].kind, Kind::Parameter { .. }));
    let advice = match (costs.block.is_assumed(), needs_arguments) {
        (true, true) => "; `ptxls.toml` can give the `block` and the `arguments`",
        (true, false) => "; `ptxls.toml` can give the `block`",
        (false, true) => "; `ptxls.toml` can give the `arguments`",
        (false, false) => "",
    };
    markdown.paragraph(format!("*Counted {}{advice}.*", prose(&cost::block(costs.block))));
    Some(())
}

fn add_cost(
    markdown: &mut Markdown,
    place: Code,
    printer: FormulaPrinter,
    costs: &KernelCosts,
    cost: &Cost,
) {
    let (site, arrays) = (cost.site, shared_arrays(place));
    let memory = match site.memory {
        Some(Memory::Global) => "Global",
        Some(Memory::Shared) => "Shared",
        None => "Generic",
    };
    let address = code(&cost::address(printer, cost, &arrays));
    markdown.paragraph(format!(
        "**{memory} address:** {address}.{}",
        in_loops(printer, site.address.low)
    ));
    let heading = if cost.has_conflict() { "Bank conflict" } else { "Cost" };
    markdown
        .paragraph(format!("**{heading}:** {}", prose(&cost::explain(printer, cost).join(" "))));
    let setting = costs.setting(printer.function, printer.formulas);
    if let Some(table) =
        cost.outcome.dearest().and_then(|request| lanes::table(setting, site, request))
    {
        markdown.block("text", &table);
    }
    if cost.has_conflict() {
        let remedies =
            SharedAccesses::new(setting, &costs.costs, &arrays).remedies(site.instruction);
        markdown.list(remedies.into_iter().map(|remedy| prose(&cost::remedy(remedy))));
    }
}
