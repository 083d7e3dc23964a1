//! Lifts a function, by finding and running each instruction's rule.

use smol_str::format_smolstr;

use super::faults::{Fault, Style};
use super::rule::{LoopExits, Result, Rule};
use crate::ir::function::Function;
use crate::ir::lift::lifter::Lifter;
use crate::ir::mode::PRED;
use crate::ir::operator::Computation;
use crate::isa::sass::Flow;
use crate::isa::sass::tesla::{self, Kind};
use crate::model::memory::Layout;
use crate::model::sass::{Listed, Listing};

pub struct Conversion {
    pub function: Function,
    /// The converter's faults that were reproduced, each with its instruction, in order.
    faults: Vec<(usize, Fault)>,
}

impl Conversion {
    pub fn faults_at(&self, instruction: usize) -> impl Iterator<Item = Fault> {
        let from = &self.faults[self.faults.partition_point(|fault| fault.0 < instruction)..];
        from.iter().take_while(move |fault| fault.0 == instruction).map(|fault| fault.1)
    }
}

pub fn convert(listing: &Listing, layout: &Layout, style: Style) -> Conversion {
    let (mut lifter, mut loops, mut faults) =
        (Lifter::new(listing, layout), Loops::default(), Vec::new());
    for (index, listed) in listing.instructions.iter().enumerate() {
        let mut rule = Rule::new(&mut lifter, style, loops.at(listed));
        let outcome = rule.read_guard().and_then(|()| apply(&mut rule));
        faults.extend(rule.finish(outcome).into_iter().map(|fault| (index, fault)));
    }
    Conversion { function: lifter.function, faults }
}

fn apply(rule: &mut Rule) -> Result<()> {
    let opcode = rule.sass.opcode();
    let row = tesla::opcode(opcode)
        .ok_or_else(|| format_smolstr!("Tesla has no opcode `{opcode}` that ptxls knows"))?;
    match row.kind {
        Kind::Integer(arithmetic) => rule.integer(arithmetic),
        Kind::Float(arithmetic) => rule.float(arithmetic),
        Kind::Double(arithmetic) => rule.double(arithmetic),
        Kind::Compare(default) => rule.compare(default),
        Kind::Multiply => rule.multiply(),
        Kind::MultiplyAdd => rule.multiply_add(),
        Kind::Logic => rule.logic(),
        Kind::Convert => rule.convert(),
        Kind::Move | Kind::LoadShared => rule.copy(),
        Kind::MoveToFlags => rule.simple((Computation::Move, PRED), 1, 1),
        Kind::MoveToAddress => rule.move_to_address(),
        Kind::ReadSpecial => rule.read_special(),
        Kind::ReduceRange => rule.reduce_range(),
        Kind::Load => rule.load(),
        Kind::Store => rule.store(),
        Kind::StoreShared => rule.store_shared(),
        Kind::Atomic => rule.atomic(true),
        Kind::Reduction => rule.atomic(false),
        Kind::Texture => rule.texture(),
        Kind::Vote => rule.vote(),
        Kind::Barrier => rule.barrier(),
        Kind::Meet | Kind::Trap | Kind::Control(_) => rule.control(row.kind),
    }
}

/// The addresses that `PBK` named, for the loops that are open at some instruction.
#[derive(Default)]
struct Loops {
    open: Vec<u64>,
    last: Option<u64>,
}

impl Loops {
    /// It must see each instruction, in order.
    fn at(&mut self, listed: &Listed) -> LoopExits {
        while self.open.pop_if(|exit| *exit <= listed.address).is_some() {}
        if matches!(listed.flow, Flow::Push(_)) {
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
