//! Tesla (sm_10 to sm_13), in the dialect that GPGPU-Sim runs.

mod declarations;
mod faults;
mod operands;
mod rules;
#[cfg(test)]
mod tests;

use smol_str::{SmolStr, format_smolstr};

pub(super) use declarations::module_header;
use operands::{Rule, Usage};

use super::{Context, Function, Statement, Style, Translated};
use crate::isa::sass::{Flow, tesla};
use crate::model::sass::Listing;

pub(super) fn translate_function(context: &Context, listing: &Listing) -> Function {
    let mut usage = Usage::default();
    let mut loops = Loops::default();
    let mut instructions: Vec<Translated> = (0..listing.instructions.len())
        .map(|index| {
            Rule::new(context, listing, index, loops.at(listing, index), &mut usage).translate().0
        })
        .collect();
    usage.labels.sort_unstable();
    usage.labels.dedup();
    let mut closing = String::from("\n");
    for &address in &usage.labels {
        match listing.index_at(address) {
            Some(index) => instructions[index].before.push(Statement::Label(label(address))),
            // Pasted lines may jump to what was not pasted.
            None => closing += &format!("{}:\n", label(address)),
        }
    }
    Function {
        opening: declarations::function_opening(context, listing, &usage),
        instructions,
        closing: closing + "\tl_exit: exit;\n}\n",
        requirements: usage.requirements,
    }
}

/// What GPGPU-Sim's converter writes for an instruction and what that loses, if it loses anything.
pub fn converter_difference(
    context: &Context,
    listing: &Listing,
    index: usize,
) -> Option<(Vec<Statement>, Vec<&'static str>)> {
    let mut context = *context;
    context.style = Style::Compatible;
    let mut loops = Loops::default();
    let exits = (0..=index).map(|index| loops.at(listing, index)).last()?;
    let (translated, faults) =
        Rule::new(&context, listing, index, exits, &mut Usage::default()).translate();
    let is_different = !faults.is_empty() && !translated.statements.is_empty();
    is_different
        .then(|| (translated.statements, faults.into_iter().map(|fault| fault.loss()).collect()))
}

fn label(address: u64) -> SmolStr {
    format_smolstr!("l0x{address:08x}")
}

/// The addresses that `PBK` named, for the loops that are open at some instruction.
#[derive(Default)]
struct Loops {
    open: Vec<u64>,
    last: Option<u64>,
}

#[derive(Clone, Copy)]
struct LoopExits {
    innermost: Option<u64>,
    /// Of the last `PBK` above, whose loop may have ended.
    last: Option<u64>,
}

impl Loops {
    /// Must see each instruction, in order.
    fn at(&mut self, listing: &Listing, index: usize) -> LoopExits {
        let listed = &listing.instructions[index];
        while self.open.pop_if(|exit| *exit <= listed.address).is_some() {}
        if matches!(tesla::flow(&listed.syntax), Flow::Push(_)) {
            self.last = listed
                .syntax
                .operands
                .last()
                .and_then(|target| target.integer())
                .map(|exit| exit as u64);
            self.open.extend(self.last);
        }
        LoopExits { innermost: self.open.last().copied().or(self.last), last: self.last }
    }
}
