//! What the rules of every generation share: the function so far, its symbols, and the way to give up.

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::mentions::Mentions;
use super::opaque::guess_mentions;
use crate::ir::function::{Condition, Fidelity, Function, Guard, Roles, Source};
use crate::ir::operand::Operand;
use crate::ir::operator::{Operator, Transfer};
use crate::ir::register::{File, Register};
use crate::ir::symbol::{Content, Parameter, SymbolId, SymbolKind};
use crate::ir::value::Value;
use crate::isa::ptx::Role;
use crate::isa::sass::{Flow, tesla};
use crate::isa::{Generation, LARGEST_PARAMETER_BYTES};
use crate::model::memory::{self, Layout};
use crate::model::sass::Listing;

pub(super) struct Lifter<'a> {
    pub listing: &'a Listing,
    pub layout: &'a Layout<'a>,
    pub function: Function,
    symbols: FxHashMap<(SmolStr, SymbolKind), SymbolId>,
}

impl<'a> Lifter<'a> {
    pub fn new(listing: &'a Listing, layout: &'a Layout<'a>) -> Lifter<'a> {
        let mut function = Function::new(
            Source::Sass(listing.generation),
            layout.is_kernel,
            listing.instructions.len(),
        );
        function.callees =
            listing.callees.iter().map(|callee| callee.first_instruction as u32).collect();
        let described = layout.parameters.as_deref().unwrap_or_default();
        let is_plausible =
            described.iter().all(|it| it.offset.max(it.size) <= LARGEST_PARAMETER_BYTES);
        for parameter in described.iter().filter(|_| is_plausible) {
            let memory::Parameter { offset, size, ptx_type: ty, .. } = *parameter;
            let kind =
                SymbolKind::Parameter(Parameter { offset, size, ty, content: content(parameter) });
            function.add_symbol(parameter.symbol.clone(), kind);
        }
        // A mangled name alone may describe only the first few parameters.
        if layout.is_kernel && !(is_plausible && layout.parameter_end().is_some()) {
            let block = Parameter {
                offset: 0,
                size: LARGEST_PARAMETER_BYTES,
                ty: None,
                content: Content::Unknown,
            };
            let name = format_smolstr!("{}_params", listing.name.as_deref().unwrap_or("pasted"));
            function.parameter_block =
                Some(function.add_symbol(name, SymbolKind::Parameter(block)));
        }
        // `.E` marks an access through a 64-bit address.
        if listing.generation < Generation::Maxwell
            && !listing.instructions.iter().any(|listed| listed.syntax.has_modifier("E"))
        {
            function.guess_address_bits();
        }
        Lifter { listing, layout, function, symbols: FxHashMap::default() }
    }

    /// The address of the symbol with this name, which is added at its first use.
    pub fn symbol(&mut self, name: &str, kind: SymbolKind, offset: i64) -> Value {
        let id = self
            .symbols
            .entry((name.into(), kind))
            .or_insert_with(|| self.function.add_symbol(name.into(), kind));
        Value::Symbol(*id, offset)
    }

    /// The place at an address that the listing does not show.
    pub fn outside(&mut self, address: u64) -> Value {
        self.symbol(&format_smolstr!("l0x{address:08x}"), SymbolKind::Outside, 0)
    }

    /// Ends an instruction whose operations have been pushed.
    pub fn end_instruction(&mut self, mentions: &Mentions, fidelity: Fidelity) {
        let zero = self
            .listing
            .is_tesla()
            .then_some(Register::new(File::General, tesla::ZERO_REGISTER.into()));
        self.function.add_mentions(
            mentions.iter().filter(|mention| zero.is_none() || mention.first != zero),
        );
        self.function.end_instruction(fidelity);
    }

    /// Makes the next instruction one opaque operation. `mentions` are those of a rule that took
    /// every operand, and stopped only at a modifier.
    pub fn give_up(&mut self, reason: SmolStr, mentions: Option<Mentions>) {
        let index = self.function.instruction_count();
        let listed = &self.listing.instructions[index];
        let mentions = mentions.unwrap_or_else(|| guess_mentions(listed, self.listing.generation));
        let transfer = match listed.flow {
            Flow::Next | Flow::Push(_) => None,
            Flow::Jump | Flow::IndirectJump | Flow::Pop(_) => Some(Transfer::Jump),
            Flow::Call => Some(Transfer::Call),
            Flow::Return => Some(Transfer::Return),
            Flow::Exit => Some(Transfer::Exit),
        };
        let written = mentions
            .iter()
            .filter(|mention| mention.is_written)
            .flat_map(|mention| mention.registers());
        let targets = self.listing.stated_targets(index).chain(listed.popped_target);
        let operands = [
            Operand::vector(written.map(Value::Register)),
            Operand::vector(targets.map(|target| Value::Label(target as u32))),
        ];
        let guard = listed.syntax.guard.and_then(|guard| {
            let condition = if guard.is_negated { Condition::False } else { Condition::True };
            Some(Guard { register: Register::of(guard.register?)?, condition })
        });
        let operator = Operator::Opaque { transfer, may_go_on: listed.is_conditional() };
        self.function.push(operator, guard, operands, Roles::new([Role::Write]));
        self.end_instruction(&mentions, Fidelity::Untranslated(reason));
    }
}

fn content(parameter: &memory::Parameter) -> Content {
    match parameter.source_type.as_deref() {
        Some(name) if name.ends_with('*') => Content::Pointer,
        Some(name) if name.ends_with("long") || name.ends_with("int") => Content::Number,
        _ => Content::Unknown,
    }
}
