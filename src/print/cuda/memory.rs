//! Writes addresses as pointers, and accesses as the elements of arrays.

use super::ctype::{BYTE, CType, Class, INT, UNSIGNED};
use super::expression::Expression;
use super::names::c_name;
use super::typing::{area_at, pointer_term, variable_at};
use super::writer::Writer;
use crate::ir::Computation::*;
use crate::ir::SymbolKind;
use crate::isa::Space;
use crate::print::program::{Base, Id, Op, mask};

/// It stands round a use of a module's variable, until the module has chosen that variable's type.
/// Between two of them are the name, `:` and the type that is wanted, and `:` once more for the first
/// element itself in place of a pointer to it.
pub(super) const VARIABLE_MARK: char = '\u{2}';

const LONG: CType = CType::number(Class::Signed, 64);

/// A pointer, and the index of an element from it.
pub(super) struct Place {
    pointer: Expression,
    index: Option<Expression>,
}

impl Place {
    pub fn element(self) -> Expression {
        let ty = self.pointer.ty.pointee();
        match self.index {
            Some(index) => self.pointer.indexed(&index),
            None if let Some(name) = self
                .pointer
                .text
                .strip_suffix(VARIABLE_MARK)
                .filter(|it| it.starts_with(VARIABLE_MARK)) =>
            {
                Expression::whole(format!("{name}:{VARIABLE_MARK}"), ty)
            }
            None if self.pointer.text.starts_with('(') => self.pointer.prefixed("*", ty),
            None => self.pointer.indexed(&Expression::whole("0", INT)),
        }
    }

    pub fn address(self) -> Expression {
        let ty = self.pointer.ty;
        if self.index.is_some() { self.element().prefixed("&", ty) } else { self.pointer }
    }
}

fn plus(sum: Option<Expression>, number: i64, suffix: &str, ty: CType) -> Option<Expression> {
    let literal = |number: i64| Expression::whole(format!("{number}{suffix}"), ty);
    match sum {
        _ if number == 0 => sum,
        None => Some(Expression::whole(number.to_string(), ty)),
        Some(sum) => {
            Some(sum.binary(if number < 0 { "-" } else { "+" }, literal(number.abs()), ty))
        }
    }
}

impl Writer<'_> {
    /// Whether a distance in bytes is plainly a multiple of `size`.
    fn is_multiple(&self, id: Id, size: i64) -> bool {
        self.is_scaled(id, size)
            || self.is_small(id)
                && self.subject.program.graph.possible_bits(id) & (size as u64 - 1) == 0
    }

    /// Whether it is made by multiplying with `size`, so that leaving that out divides it.
    fn is_scaled(&self, id: Id, size: i64) -> bool {
        let graph = &self.subject.program.graph;
        let has_factor =
            |factor: Id| graph.signed_number(factor).is_some_and(|factor| factor % size == 0);
        match graph.parts(id) {
            _ if size == 1 || has_factor(id) => true,
            _ if !self.is_inline(id) => false,
            (Op::Bits(ShiftLeft), [_, count, ..]) => {
                graph.number(count).is_some_and(|count| count < 31 && (1 << count) % size == 0)
            }
            (Op::Bits(MultiplyLow), [_, factor, ..]) => has_factor(factor),
            (Op::Compute(MultiplyWide, mode), [_, factor, ..]) => {
                mode.bits() == 32 && has_factor(factor) && self.is_small(factor)
            }
            (Op::Bits(Add | Subtract), [first, second, ..]) => {
                self.is_multiple(first, size) && self.is_multiple(second, size)
            }
            (Op::Bits(And), [value, kept, ..]) => {
                has_factor(kept)
                    && self.is_small(kept)
                    && self.is_scaled(value, size)
                    && graph.bits(id) == 32
            }
            (Op::Extend { from: 32, is_signed: false }, [value, ..]) => {
                self.is_small(value)
                    && self.is_multiple(value, size)
                    && !matches!(
                        graph[value].op,
                        Op::Bits(ShiftLeft | MultiplyLow | Add | Subtract)
                    )
            }
            _ => false,
        }
    }

    /// A distance for which [`Writer::is_multiple`] holds, divided by `size`. One of 64 bits may come
    /// back with 32, if that extends to it.
    fn divided(&mut self, id: Id, size: i64) -> Expression {
        let graph = &self.subject.program.graph;
        let ((op, [first, second, ..]), bits) = (graph.parts(id), graph.bits(id));
        let scaled = |writer: &mut Self, factor: i64| {
            let value = writer.integer(first);
            let factor =
                Expression::literal((factor / size) as u64 & mask(bits), CType::unsigned(bits));
            if factor.number == Some(1) {
                value
            } else {
                writer.combined(value, "*", factor, writer.is_small(id))
            }
        };
        if let Some(number) = graph.signed_number(id) {
            return Expression::literal(
                (number / size) as u64 & mask(bits),
                CType::integer(bits, true),
            );
        }
        if !self.is_scaled(id, size) {
            let bytes = self.integer(id);
            return bytes.clone().binary("/", Expression::whole(size.to_string(), INT), bytes.ty);
        }
        if !self.is_inline(id) {
            return self.integer(id);
        }
        self.line.nodes.push(id);
        match (op, graph[id].args.last().and_then(|&last| graph.signed_number(last))) {
            (Op::Bits(ShiftLeft), Some(count @ ..31)) => scaled(self, 1 << count),
            (Op::Bits(MultiplyLow), Some(factor)) => scaled(self, factor),
            (Op::Compute(MultiplyWide, mode), Some(factor @ 0..)) if mode.bits() == 32 => {
                let own = CType::integer(32, mode.is_signed());
                let index =
                    if self.is_small(first) { self.integer(first) } else { self.typed(first, own) };
                if factor == size {
                    index
                } else {
                    index.binary("*", Expression::whole(format!("{}ll", factor / size), LONG), LONG)
                }
            }
            (Op::Extend { from: 32, .. }, _) if size > 1 => self.divided(first, size),
            (Op::Extend { from: 32, is_signed }, _) => {
                self.typed(first, CType::integer(32, is_signed))
            }
            (Op::Bits(Add | Subtract | And), _) if size > 1 => {
                let [one, other] = [first, second].map(|term| {
                    let term = self.divided(term, size);
                    if term.ty.bits() < bits { term.cast(LONG) } else { term }
                });
                let operator = if op == Op::Bits(Add) {
                    "+"
                } else if op == Op::Bits(And) {
                    "&"
                } else {
                    "-"
                };
                self.combined(
                    one,
                    operator,
                    other,
                    operator == "&" || operator == "+" && self.is_small(id),
                )
            }
            _ => self.integer(id),
        }
    }

    /// A pointer that lies some bytes after another.
    pub fn advanced(&mut self, pointer: Id, distance: Id, ty: CType) -> Expression {
        let step =
            if self.is_multiple(distance, ty.pointee().bytes()) { ty } else { BYTE.pointer() };
        let pointer = self.typed(pointer, step);
        let sum = match self.subject.program.graph.signed_number(distance) {
            Some(bytes) if bytes != i64::MIN => {
                plus(Some(pointer.clone()), bytes / step.pointee().bytes(), "", step)
                    .unwrap_or(pointer)
            }
            _ => pointer.binary("+", self.divided(distance, step.pointee().bytes()), step),
        };
        sum.reinterpreted(ty)
    }

    /// The first element of the variable that holds an offset from a base, and the offset within it.
    /// `ty` is the type that is wanted; the pointer may have another.
    fn start_of(&mut self, base: Base, offset: i64, ty: CType) -> (Expression, i64) {
        let (context, area) = (self.context, area_at(self.subject, base, offset));
        let own = Some(context.typing.of_area(area))
            .filter(|own| own.lanes == 1 || own.bits() == ty.bits())
            .unwrap_or(ty.lane());
        let marked = |name: &str, own: CType| {
            let text = format!("{VARIABLE_MARK}{}:{}{VARIABLE_MARK}", c_name(name), own.lane());
            Expression::whole(text, own.lane().pointer())
        };
        let pointer = match base {
            Base::Shared | Base::Stack => {
                Expression::whole(&context.areas[&area], context.typing.of_area(area).pointer())
            }
            Base::Variable(Space::Bank(bank), start) => {
                marked(&self.subject.constant_name(bank, start), own)
            }
            Base::Variable(_, start) => {
                let name = context.parameters.get(&start).map_or("parameters", |it| &it.name);
                Expression::whole(name, BYTE).prefixed("&", BYTE).cast(ty.pointer())
            }
            Base::Symbol(symbol) => marked(&self.subject.function[symbol].name, ty),
        };
        (pointer, offset - area.1)
    }

    /// Where an access of `ty` at an address goes. With `is_loose`, it may take any type of that size.
    pub fn place(
        &mut self,
        base: Id,
        offset: i64,
        space: Space,
        ty: CType,
        is_loose: bool,
    ) -> Place {
        let graph = &self.subject.program.graph;
        let is_wide = graph.bits(base) == 64;
        let (pointer, distance, offset) = match (variable_at(graph, base), graph.parts(base)) {
            (Some((variable, distance)), _) if self.is_inline(base) => {
                let (pointer, offset) = self.start_of(variable, offset, ty);
                (pointer, distance, offset)
            }
            (_, (Op::Bits(Add), [first, second, ..])) if is_wide && self.is_inline(base) => {
                let (pointer, distance) = pointer_term(self.subject, first, second);
                (self.value(pointer, ty.pointer()), Some(distance), offset)
            }
            _ if is_wide => (self.value(base, ty.pointer()), None, offset),
            _ => (self.pointer_from_number(space, base, offset, ty.pointer()), None, 0),
        };
        self.line.nodes.extend(self.is_inline(base).then_some(base));
        let own = pointer.ty.pointee();
        let fits = is_loose
            && pointer.ty.is_pointer
            && (own.number_bits, own.lanes) == (ty.number_bits, ty.lanes);
        let (ty, size) = (if fits { own } else { ty }, ty.bytes());
        if offset % size == 0 && distance.is_none_or(|distance| self.is_multiple(distance, size)) {
            let index = self.index(distance, offset, size, is_wide);
            return Place { pointer: pointer.reinterpreted(ty.pointer()), index };
        }
        // The pointer's own elements may still divide the distance, as when four floats are read at once.
        let counts_own = pointer.ty.is_pointer
            && offset % own.bytes() == 0
            && distance.is_none_or(|it| self.is_multiple(it, own.bytes()));
        let step = if counts_own { own } else { BYTE };
        let (pointer, index) = (
            pointer.reinterpreted(step.pointer()),
            self.index(distance, offset, step.bytes(), is_wide),
        );
        Place {
            pointer: Place { pointer, index }.address().reinterpreted(ty.pointer()),
            index: None,
        }
    }

    fn index(
        &mut self,
        distance: Option<Id>,
        offset: i64,
        size: i64,
        is_wide: bool,
    ) -> Option<Expression> {
        let index = distance.map(|distance| self.divided(distance, size));
        let Some(own) = index.as_ref().map(|index| index.ty) else {
            return plus(None, offset / size, "", INT);
        };
        // A sum of 32 bits would wrap where the address's does not, or overflow where it wraps.
        let is_safe = distance.is_some_and(|it| {
            self.subject.program.graph.possible_bits(it) >> 30 == 0 || self.has_small_index(it)
        });
        let suffix = match () {
            () if own.bits() == 64 || is_safe && (offset > 0 || !is_wide) => "",
            () if is_wide => "ll",
            () => {
                if own == UNSIGNED {
                    ""
                } else {
                    "u"
                }
            }
        };
        plus(index, offset / size, suffix, own)
    }

    fn has_small_index(&self, distance: Id) -> bool {
        let graph = &self.subject.program.graph;
        matches!(graph.parts(distance), (Op::Compute(MultiplyWide, _), [index, ..]) if graph.possible_bits(index) >> 30 == 0)
    }

    fn pointer_from_number(
        &mut self,
        space: Space,
        address: Id,
        offset: i64,
        ty: CType,
    ) -> Expression {
        let address = self.typed(address, UNSIGNED);
        let name = if space == Space::Const {
            "constant"
        } else if space == Space::Param {
            "grid_constant"
        } else {
            space.name()
        };
        Expression::call(
            &format!("__cvta_{name}_to_generic"),
            plus(Some(address), offset, "", UNSIGNED),
            BYTE,
        )
        .cast(ty)
    }

    pub fn generic_pointer(&mut self, space: Space, address: Id, ty: CType) -> Expression {
        let ty = if ty.is_pointer { ty } else { BYTE.pointer() };
        let (base, offset) = self.subject.program.graph.split_offset(address);
        match self.is_inline(address)
            && self.is_inline(base)
            && variable_at(&self.subject.program.graph, base).is_some()
        {
            true => self.place(base, offset, space, ty.pointee(), true).address(),
            false => self.pointer_from_number(space, address, 0, ty),
        }
    }

    /// A variable's address as the machine has it: a number in its own space.
    pub fn address_of(&mut self, id: Id, base: Base) -> Expression {
        let own = self.type_of(id);
        let (pointer, _) =
            self.start_of(base, 0, if own.is_pointer { own.pointee() } else { BYTE });
        let space = match base {
            Base::Symbol(symbol) => match self.subject.function[symbol].kind {
                SymbolKind::Variable { space: None, .. } => "shared",
                _ => return pointer,
            },
            Base::Shared => "shared",
            Base::Stack => "local",
            Base::Variable(Space::Param, _) => "grid_constant",
            Base::Variable(..) => "constant",
        };
        let ty = CType::unsigned(self.subject.program.graph.bits(id));
        Expression::call(&format!("__cvta_generic_to_{space}"), [pointer], ty).cast(ty)
    }

    /// A parameter or a constant, or a part of one.
    pub fn read_fixed(&mut self, id: Id, space: Space, offset: u32) -> Expression {
        let (start, ty) =
            (self.subject.program.graph.variable_start(space, offset.into()), self.type_of(id));
        let parameter = self.context.parameters.get(&start).filter(|_| space == Space::Param);
        let within = i64::from(offset) - i64::from(start);
        match parameter.map(|it| (&it.name, it.ty)) {
            Some((name, Some(own))) => Expression::whole(name, own),
            Some((name, None)) => Expression::whole(format!("{name}.at<{ty}>({within})"), ty),
            None => {
                let ty = if ty.is_pointer { CType::unsigned(64) } else { ty };
                let (pointer, _) = self.start_of(Base::Variable(space, start), 0, ty);
                let step = if within % ty.bytes() == 0 { ty } else { BYTE };
                let pointer = if pointer.ty.pointee().bits() == step.bits() {
                    pointer
                } else {
                    pointer.reinterpreted(step.pointer())
                };
                let place = Place { pointer, index: plus(None, within / step.bytes(), "", INT) };
                if step == ty {
                    place.element()
                } else {
                    place.address().cast(ty.pointer()).prefixed("*", ty)
                }
            }
        }
    }
}
