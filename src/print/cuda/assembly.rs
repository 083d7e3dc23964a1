//! Writes what C++ cannot say as `asm`: a statement for an instruction that acts, and a small
//! function for one that only computes.

use super::ctype::{CType, Class};
use super::expression::Expression;
use super::writer::Writer;
use crate::ir::Spelled;
use crate::isa::ptx::{Type, TypeClass};
use crate::print::program::types::is_real;
use crate::print::program::{Effect, Id, Instruction, Slot};

/// The text of an `asm` statement while its operands are gone through.
#[derive(Default)]
struct Template {
    before: String,
    after: String,
    outputs: Vec<String>,
    inputs: Vec<String>,
    /// Every output comes before the first input.
    output_count: usize,
}

/// The type in which a constraint can pass a value: it has no predicates and no bytes.
fn carrier(own: CType, ty: Type) -> CType {
    match own.bits() {
        1 => CType::unsigned(32),
        8 => CType::unsigned(16),
        bits if is_real(ty) => CType::number(Class::Float, bits),
        _ if own.is(Class::Float) && ty.class() != TypeClass::Bits => CType::unsigned(own.bits()),
        _ => own,
    }
}

fn constraint(ty: CType) -> char {
    match (ty.is(Class::Float), ty.bits()) {
        (true, 32) => 'f',
        (true, _) => 'd',
        (_, 16) => 'h',
        (_, 32) => 'r',
        _ => 'l',
    }
}

fn carried(value: Expression, ty: Type) -> Expression {
    let wanted = carrier(value.ty, ty);
    let fits = value.ty.bits() == wanted.bits() && !(value.is_narrower && wanted.is_integer());
    if fits { value.reinterpreted(wanted) } else { value.cast(wanted) }
}

impl Template {
    fn input(&mut self, value: Expression, ty: Type) -> String {
        let (number, bits, value) =
            (self.output_count + self.inputs.len(), value.ty.bits(), carried(value, ty));
        self.inputs.push(format!("\"{}\"({})", constraint(value.ty), value.text));
        self.before += &match bits {
            1 => format!(".reg .pred t{number}; setp.ne.b32 t{number}, %{number}, 0; "),
            8 => format!(".reg .b8 t{number}; cvt.u8.u16 t{number}, %{number}; "),
            _ => return format!("%{number}"),
        };
        format!("t{number}")
    }

    /// `place` has the carrier's type for a value of `bits`.
    fn output(&mut self, place: &Expression, bits: u32, is_read: bool) -> String {
        let number = self.outputs.len();
        self.outputs.push(format!(
            "\"{}{}\"({})",
            if is_read { '+' } else { '=' },
            constraint(place.ty),
            place.text
        ));
        let (declared, moved) = match bits {
            1 => ("pred", format!(" selp.u32 %{number}, 1, 0, t{number};")),
            8 => ("b8", format!(" cvt.u16.u8 %{number}, t{number};")),
            _ => return format!("%{number}"),
        };
        self.before += &format!(".reg .{declared} t{number}; ");
        self.after += &moved;
        format!("t{number}")
    }

    fn finish(
        self,
        mnemonic: &str,
        operands: &[String],
        effect: Effect,
        touches_memory: bool,
    ) -> String {
        let code = format!("{}{mnemonic} {}", self.before, operands.join(", "));
        let code = format!("{};{}", code.trim_end(), self.after);
        let code = if self.before.is_empty() { code } else { format!("{{ {code} }}") };
        let mut parts =
            vec![format!("\"{code}\""), self.outputs.join(", "), self.inputs.join(", ")];
        parts.extend(touches_memory.then(|| "\"memory\"".to_owned()));
        parts.truncate(parts.iter().rposition(|part| !part.is_empty()).unwrap_or(0) + 1);
        format!(
            "asm{}({});",
            if effect == Effect::None { "" } else { " volatile" },
            parts.join(" : ").replace(":  ", ": ")
        )
    }
}

/// An `asm` statement of the program while its operands are gone through.
struct Draft<'a> {
    template: Template,
    args: &'a [Id],
    results: &'a [Id],
    /// The results that pass through a temporary, with it and its unit.
    passed: Vec<(Id, Expression, usize)>,
}

impl Writer<'_> {
    /// A call of a function that is one instruction. `source` is a last operand that is part of its text.
    pub fn helper(
        &mut self,
        mnemonic: &str,
        source: Option<&str>,
        args: Vec<(Expression, Type)>,
        (result, ty): (CType, Type),
    ) -> Expression {
        let name = format!(
            "ptx_{}",
            source.unwrap_or(mnemonic).trim_start_matches('%').replace("::", "_").replace('.', "_")
        );
        let mut template = Template { output_count: 1, ..Template::default() };
        let place = Expression::whole("d", carrier(result, ty));
        let (mut operands, mut declared) =
            (vec![template.output(&place, result.bits(), false)], Vec::new());
        for ((arg, ty), name) in args.iter().zip(["a", "b", "c", "e"]) {
            let own = CType::for_ptx(*ty, arg.ty.bits());
            operands.push(template.input(Expression::whole(name, own), *ty));
            declared.push(own.declare(name));
        }
        operands.extend(source.map(|source| format!("%{source}")));
        let code = template.finish(mnemonic, &operands, Effect::None, false);
        let heading = format!(
            "static __device__ __forceinline__ {}({})",
            result.declare(&name),
            declared.join(", ")
        );
        self.helpers.insert(format!("{heading} {{ {}; {code} return d; }}", place.ty.declare("d")));
        let args = args
            .into_iter()
            .map(|(arg, ty)| arg.clone().assignable_to(CType::for_ptx(ty, arg.ty.bits())));
        Expression::call(&name, args, result)
    }

    pub fn write_assembly(
        &mut self,
        id: Id,
        instruction: &Instruction,
        results: &[Id],
        effect: Effect,
    ) {
        let (mut output_count, mut has_address) = (0, false);
        for slot in &instruction.operands {
            self.group_fragment(slot, results);
            slot.visit(&mut |slot| {
                output_count +=
                    usize::from(matches!(slot, Slot::Write { .. } | Slot::Update { .. }));
                has_address |= matches!(slot, Slot::Address { .. });
            });
        }
        let (program, variables) = (&self.subject.program, self.context.variables);
        self.write_copies(variables.copies(program, self.context.schedule, program.ties(id)));
        let template = Template { output_count, ..Template::default() };
        let mut draft =
            Draft { template, args: &program.graph[id].args, results, passed: Vec::new() };
        let operands: Vec<String> =
            instruction.operands.iter().map(|slot| self.operand(slot, &mut draft)).collect();
        let is_arithmetic = !has_address && instruction.mnemonic.opcode.name.starts_with("mma");
        let touches_memory = effect == Effect::Acts && !is_arithmetic || has_address;
        self.line.nodes.push(id);
        self.push(draft.template.finish(
            &instruction.mnemonic.text,
            &operands,
            effect,
            touches_memory,
        ));
        for (result, temporary, unit) in
            draft.passed.into_iter().filter(|it| program.is_live[it.0.index()])
        {
            self.mentions.push(unit);
            let own = self.type_of(result);
            self.assign_to(
                result,
                if own.bits() == temporary.ty.bits() { temporary } else { temporary.cast(own) },
            );
        }
    }

    /// Makes an array of the results in one pair of braces, if they have no variables yet.
    pub fn group_fragment(&mut self, slot: &Slot, results: &[Id]) {
        let Slot::Vector(slots) = slot else { return };
        let written = slots.iter().map(|slot| match *slot {
            Slot::Write { result, .. } | Slot::Update { result, .. } => Some(results[result]),
            _ => None,
        });
        let Some(lanes) = written.collect::<Option<Vec<Id>>>().filter(|lanes| lanes.len() > 1)
        else {
            return;
        };
        let ty = self.type_of(lanes[0]);
        if lanes.iter().all(|&lane| {
            !self.has_place(lane)
                && self.type_of(lane).is(Class::Float) == ty.is(Class::Float)
                && !self.type_of(lane).is_pointer
        }) {
            let (array, unit) = self.new_unit("m", ty, Some(lanes.len()));
            self.mentions.pop();
            for (index, &lane) in lanes.iter().enumerate() {
                self.give_place(
                    lane,
                    Expression::whole(format!("{}[{index}]", array.text), ty),
                    Some(unit),
                );
            }
        }
    }

    fn operand(&mut self, slot: &Slot, draft: &mut Draft) -> String {
        let graph = &self.subject.program.graph;
        let mut list = |writer: &mut Self, slots: &[Slot]| -> Vec<String> {
            slots.iter().map(|slot| writer.operand(slot, draft)).collect()
        };
        match *slot {
            Slot::Sink => "_".to_owned(),
            Slot::Clock(name) => format!("%{name}"),
            Slot::Negated(ref inner) => format!("-{}", self.operand(inner, draft)),
            Slot::Selected(ref inner, selector) => {
                format!("{}.{}", self.operand(inner, draft), selector.word())
            }
            Slot::Both(ref slots) => list(self, slots).join("|"),
            Slot::Vector(ref slots) => format!("{{{}}}", list(self, slots).join(", ")),
            Slot::Coordinates(ref slots) => match list(self, slots).as_slice() {
                [handle, coordinates @ ..] if !coordinates.is_empty() => {
                    format!("[{handle}, {{{}}}]", coordinates.join(", "))
                }
                handle => format!("[{}]", handle.concat()),
            },
            Slot::Read { arg, ty, takes_literal } => match graph.signed_number(draft.args[arg]) {
                Some(number) if takes_literal && ty.is_integer_or_bits() => number.to_string(),
                _ => {
                    let value = self
                        .value(draft.args[arg], CType::for_ptx(ty, graph.bits(draft.args[arg])));
                    draft.template.input(value, ty)
                }
            },
            Slot::Address { arg, offset, .. } => {
                let base =
                    self.value(draft.args[arg], CType::unsigned(graph.bits(draft.args[arg])));
                let base = draft.template.input(base, Type::U32);
                if offset == 0 { format!("[{base}]") } else { format!("[{base}+{offset}]") }
            }
            Slot::Write { result, ty } | Slot::Update { result, ty, .. } => {
                let (result, is_read) =
                    (draft.results[result], matches!(slot, Slot::Update { .. }));
                let own = if self.has_place(result) {
                    self.variable(result).0.ty
                } else {
                    self.type_of(result)
                };
                if carrier(own, ty) == own {
                    return draft.template.output(&self.variable(result).0, own.bits(), is_read);
                }
                let (temporary, unit) = self.new_unit("t", carrier(own, ty), None);
                if is_read {
                    let (mentions, line) = (self.mentions.clone(), std::mem::take(&mut self.line));
                    let old = carried(self.variable(result).0, ty);
                    self.assign((temporary.clone(), Some(unit)), old);
                    (self.mentions, self.line) = (mentions, line);
                }
                let text = draft.template.output(&temporary, own.bits(), is_read);
                draft.passed.push((result, temporary, unit));
                text
            }
        }
    }
}
