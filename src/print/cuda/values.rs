//! Writes a value as an expression.
//!
//! Integers wrap in the machine, so wherever they may overflow they are computed as unsigned.

use super::ctype::{BOOL, CType, Class, INT, UNSIGNED};
use super::expression::Expression;
use super::intrinsics::{function_for, variable_for};
use super::typing::pointer_term;
use super::writer::Writer;
use crate::ir::Computation::{self, *};
use crate::ir::{Mode, Operator, Rounding, Test};
use crate::isa::Space;
use crate::isa::ptx::Type;
use crate::print::mnemonic::write_mnemonic;
use crate::print::program::types::{F32, F64, integer, is_real, result_type, source_type, untyped};
use crate::print::program::{Id, Op, axis_suffix, mask, opposite};

/// An operand, which need not be a node if it is a number.
enum Term {
    Value(Id),
    Number(u64),
}

impl Writer<'_> {
    /// A value in whichever type it has. A literal takes `hint`.
    pub fn value(&mut self, id: Id, hint: CType) -> Expression {
        if self.is_inline(id) { self.compute(id, hint) } else { self.variable(id).0 }
    }

    pub fn typed(&mut self, id: Id, ty: CType) -> Expression {
        self.value(id, ty).reinterpreted(ty)
    }

    /// A value for a place that converts it to `ty`.
    pub fn argument(&mut self, id: Id, ty: CType) -> Expression {
        self.value(id, ty).assignable_to(ty)
    }

    /// A value as an integer of at least 32 bits, whose low bits are its own.
    pub fn integer(&mut self, id: Id) -> Expression {
        let bits = self.subject.program.graph.bits(id);
        let value = self.value(id, CType::unsigned(bits)).into_integer();
        if bits < 32 { value.cast(UNSIGNED) } else { value }
    }

    pub fn is_small(&self, id: Id) -> bool {
        let graph = &self.subject.program.graph;
        graph.possible_bits(id) >> (graph.bits(id) - 1) == 0
    }

    /// The expression that computes a node, whether or not it has a variable.
    pub fn compute(&mut self, id: Id, hint: CType) -> Expression {
        let graph = &self.subject.program.graph;
        let ((op, [first, second, ..]), bits) = (graph.parts(id), graph.bits(id));
        let unsigned = CType::unsigned(bits);
        self.line.nodes.push(id);
        match op {
            Op::Constant(number) => {
                Expression::literal(number, if hint.bits() == bits { hint } else { unsigned })
            }
            Op::Undefined => {
                Expression::literal(0, if hint.bits() == bits { hint } else { unsigned })
            }
            Op::Special(name, axis) => {
                let axis = axis_suffix(axis);
                let ty = if bits == 1 { Type::PRED } else { integer(bits, false) };
                match variable_for(name) {
                    Some(variable) => Expression::whole(format!("{variable}{axis}"), UNSIGNED),
                    None => self.helper(
                        &format!("mov{ty}"),
                        Some(&format!("{name}{axis}")),
                        Vec::new(),
                        (unsigned, ty),
                    ),
                }
            }
            Op::Parameter(offset) => self.read_fixed(id, Space::Param, offset),
            Op::InBank(bank, offset) => self.read_fixed(id, Space::Bank(bank), offset),
            Op::Address(base) => self.address_of(id, base),
            Op::ToGeneric(space) => self.generic_pointer(space, first, self.type_of(id)),
            Op::Result(_) => self.loaded(first, id),
            Op::Pack if self.type_of(id).is(Class::Float) && bits == 64 => {
                let halves = [second, first].map(|half| self.argument(half, INT));
                Expression::call("__hiloint2double", halves, self.type_of(id))
            }
            Op::Pack => {
                let [low, high] =
                    [first, second].map(|half| self.typed(half, CType::unsigned(bits / 2)));
                let high = high.cast(unsigned).binary(
                    "<<",
                    Expression::whole((bits / 2).to_string(), INT),
                    unsigned,
                );
                high.binary("|", low, unsigned)
            }
            Op::Low | Op::High => self.part(op, first, bits),
            Op::Extend { from, is_signed } => {
                let (narrow, value) =
                    (CType::integer(from, is_signed), self.value(first, unsigned).into_integer());
                let value = if value.ty == narrow { value } else { value.cast(narrow) };
                value.cast(CType::integer(bits, is_signed))
            }
            Op::Bits(computation) if bits == 1 => self.logical(id, computation, true),
            Op::Bits(Select) => self.selection(id),
            Op::Bits(Add) if self.type_of(id).is_pointer => {
                let (pointer, distance) = pointer_term(self.subject, first, second);
                self.advanced(pointer, distance, self.type_of(id))
            }
            Op::Bits(computation) => self.on_bits(id, computation),
            Op::Compare(test, mode) => self.comparison(test, mode, [first, second]),
            Op::Compute(computation, mode) => self
                .with_operator(id, computation, mode)
                .unwrap_or_else(|| self.with_function(id, &Operator::Compute(computation, mode))),
            Op::Convert(mode, from) => {
                let is_plain = mode == Mode::of(mode.ty).rounded(Rounding::Nearest)
                    || mode == Mode::of(F64) && from == F32;
                if is_plain && is_real(mode.ty) && (is_real(from) || from.is_integer()) {
                    return self
                        .typed(first, CType::for_ptx(from, graph.bits(first)))
                        .cast(CType::for_ptx(mode.ty, bits));
                }
                self.with_function(id, &Operator::Convert(mode, from))
            }
            Op::Merge(_) | Op::Input | Op::Statement(_) => unreachable!("these are never computed"),
        }
    }

    fn part(&mut self, op: Op, whole: Id, bits: u32) -> Expression {
        let (own, value) = (CType::unsigned(bits), self.value(whole, CType::unsigned(64)));
        match (op, value.ty.is(Class::Float) && value.ty.bits() == 64 && bits == 32) {
            (Op::Low, true) => Expression::call("__double2loint", [value], INT),
            (_, true) => Expression::call("__double2hiint", [value], INT),
            (Op::Low, _) => value.into_integer().cast(own),
            _ => value
                .into_integer()
                .binary(">>", Expression::whole(bits.to_string(), INT), own)
                .cast(own),
        }
    }

    /// A predicate, or its opposite.
    pub fn truth(&mut self, id: Id, holds: bool) -> Expression {
        match self.subject.program.graph.parts(id) {
            (Op::Bits(computation @ (Not | And | Or)), _) if self.is_inline(id) => {
                self.line.nodes.push(id);
                self.logical(id, computation, holds)
            }
            (Op::Compare(test, mode), [first, second, ..]) if self.is_inline(id) && !holds => {
                self.line.nodes.push(id);
                self.comparison(opposite(test, mode), mode, [first, second])
            }
            _ if holds => self.value(id, BOOL),
            _ => self.value(id, BOOL).prefixed("!", BOOL),
        }
    }

    fn logical(&mut self, id: Id, computation: Computation, holds: bool) -> Expression {
        let [first, second, ..] = self.subject.program.graph.parts(id).1;
        let operator = match computation {
            Not => return self.truth(first, !holds),
            Select => return self.selection(id),
            Xor => "!=",
            _ if (computation == And) == holds => "&&",
            _ => "||",
        };
        self.truth(first, holds).binary(operator, self.truth(second, holds), BOOL)
    }

    fn selection(&mut self, id: Id) -> Expression {
        let ([first, second, condition, _], ty) =
            (self.subject.program.graph.parts(id).1, self.type_of(id));
        let condition = self.truth(condition, true);
        let [first, second] = [first, second].map(|arm| self.value(arm, ty));
        // Two integers meet in the unsigned type if either has it.
        let known = [&first, &second].map(|arm| arm.number.is_none().then_some(arm.ty));
        let ty = match known {
            [Some(one), Some(other)] if one != other => ty,
            _ => known[0].or(known[1]).filter(|own| own.is_pointer == ty.is_pointer).unwrap_or(ty),
        };
        let is_plain_int = |arm: &Expression| {
            arm.number.is_some_and(|number| number < 1 << 31) && ty.is_integer() && ty.bits() == 32
        };
        let ty = if is_plain_int(&first) && is_plain_int(&second) { INT } else { ty };
        let [first, second] = [first, second].map(|arm| {
            if is_plain_int(&arm) { arm.assignable_to(ty) } else { arm.reinterpreted(ty) }
        });
        condition.choice(first, second, ty)
    }

    /// Two operands that C++ converts to `ty` before it combines them.
    fn meeting_in(&mut self, [first, second]: [Id; 2], ty: CType) -> [Expression; 2] {
        let [one, other] = [first, second].map(|id| self.value(id, ty));
        let is_implicit = |own: &Expression, partner: &Expression| {
            partner.ty == ty
                && partner.number.is_none()
                && ty.bits() >= 32
                && (own.number.is_some() || ty.is(Class::Unsigned))
        };
        if is_implicit(&one, &other) {
            return [one.assignable_to(ty), other];
        }
        let one = if one.number.is_some() || !ty.is(Class::Unsigned) || other.number.is_none() {
            one.reinterpreted(ty)
        } else {
            one.into_integer()
        };
        let other = if is_implicit(&other, &one) {
            other.assignable_to(ty)
        } else {
            other.reinterpreted(ty)
        };
        [one, other]
    }

    fn on_bits(&mut self, id: Id, computation: Computation) -> Expression {
        let graph = &self.subject.program.graph;
        let ([first, second, ..], bits) = (graph.parts(id).1, graph.bits(id));
        let unsigned = CType::unsigned(bits.max(32));
        let result = match computation {
            Not => {
                let value = self.integer(first);
                value.clone().prefixed("~", value.ty)
            }
            Negate => self.integer(first).reinterpreted(unsigned).prefixed("-", unsigned),
            ShiftLeft if graph.possible_bits(second) >= bits.into() => {
                let args = vec![
                    (self.value(first, unsigned), untyped(bits)),
                    (self.value(second, UNSIGNED), Type::U32),
                ];
                return self.helper(
                    &format!("shl{}", untyped(bits)),
                    None,
                    args,
                    (CType::unsigned(bits), untyped(bits)),
                );
            }
            // A small scale reads better as the product that it was.
            ShiftLeft if let Some(count @ 1..=4) = graph.number(second) => {
                self.wrapping(id, "*", [Term::Value(first), Term::Number(1 << count)])
            }
            ShiftLeft => self.integer(first).reinterpreted(unsigned).binary(
                "<<",
                self.argument(second, INT),
                unsigned,
            ),
            Add if let Some(offset @ -0xffff..0) = graph.signed_number(second) => {
                self.wrapping(id, "-", [Term::Value(first), Term::Number(offset.unsigned_abs())])
            }
            _ => {
                let operators = [
                    (Add, "+"),
                    (Subtract, "-"),
                    (MultiplyLow, "*"),
                    (And, "&"),
                    (Or, "|"),
                    (Xor, "^"),
                ];
                let operator =
                    operators.into_iter().find(|row| row.0 == computation).map_or("", |row| row.1);
                self.wrapping(
                    id,
                    operator,
                    [first, second]
                        .map(|arg| graph.number(arg).map_or(Term::Value(arg), Term::Number)),
                )
            }
        };
        if bits < 32 { result.cast(CType::unsigned(bits)) } else { result }
    }

    /// An operator whose result has the same bits for either signedness, on values or on numbers.
    fn wrapping(&mut self, id: Id, operator: &'static str, operands: [Term; 2]) -> Expression {
        let unsigned = CType::unsigned(self.subject.program.graph.bits(id).max(32));
        let [first, second] = operands.map(|operand| match operand {
            Term::Value(id) => self.integer(id),
            Term::Number(number) => Expression::literal(number, unsigned),
        });
        let is_safe = matches!(operator, "&" | "|" | "^") || operator != "-" && self.is_small(id);
        self.combined(first, operator, second, is_safe)
    }

    /// Two integers of one width under an operator. Unless it `is_safe` from overflow, one is made unsigned.
    pub fn combined(
        &self,
        first: Expression,
        operator: &'static str,
        second: Expression,
        is_safe: bool,
    ) -> Expression {
        let unsigned = CType::unsigned(first.ty.bits());
        let sides = [first, second];
        let has_unsigned = sides.iter().any(|side| side.number.is_none() && side.ty == unsigned);
        let is_large = |side: &Expression| side.number.is_some_and(|number| number >= 1 << 31);
        let stays_signed = !has_unsigned && is_safe && !sides.iter().any(is_large);
        let has_literal = sides.iter().any(|side| side.number.is_some());
        let [first, second] = sides.map(|side| match side.number {
            Some(_) if has_unsigned || stays_signed => side.assignable_to(unsigned),
            Some(_) => side.reinterpreted(unsigned),
            None => side,
        });
        let first =
            if has_unsigned || stays_signed || has_literal { first } else { first.cast(unsigned) };
        first.binary(
            operator,
            second,
            if stays_signed { CType::integer(unsigned.bits(), true) } else { unsigned },
        )
    }

    fn comparison(&mut self, test: Test, mode: Mode, sides: [Id; 2]) -> Expression {
        use Test::*;
        let (is_float, bits) = (is_real(mode.ty), mode.bits());
        let operator = match test {
            _ if !mode.adjustments.is_empty() => None,
            Equal => Some("=="),
            NotEqual if !is_float => Some("!="),
            NotEqualOrUnordered => Some("!="),
            Less => Some("<"),
            LessOrEqual => Some("<="),
            Greater => Some(">"),
            GreaterOrEqual => Some(">="),
            LessOrUnordered
            | LessOrEqualOrUnordered
            | GreaterOrUnordered
            | GreaterOrEqualOrUnordered => {
                return self.comparison(opposite(test, mode), mode, sides).prefixed("!", BOOL);
            }
            NotEqual | EqualOrUnordered | Ordered | Unordered => None,
        };
        let Some(operator) = operator else {
            let mut mnemonic = String::new();
            write_mnemonic(&mut mnemonic, &Operator::Compare(test, None, mode), false);
            let args = sides.map(|side| (self.value(side, CType::for_ptx(mode.ty, bits)), mode.ty));
            return self.helper(&mnemonic, None, args.into(), (BOOL, Type::PRED));
        };
        // Equality, and the order of two numbers that are not negative, are the same for either signedness.
        let is_either = !is_float
            && (matches!(test, Equal | NotEqual) || sides.iter().all(|&side| self.is_small(side)));
        let own = self
            .natural_type(sides[0])
            .filter(|own| is_either && (own.is_integer() || own.is_pointer));
        let [first, second] = self.meeting_in(sides, own.unwrap_or(CType::for_ptx(mode.ty, bits)));
        first.binary(operator, second, BOOL)
    }

    /// The type that a value's expression is likely to have.
    fn natural_type(&self, id: Id) -> Option<CType> {
        let graph = &self.subject.program.graph;
        Some(match graph[id].op {
            Op::Special(..) | Op::Bits(_) | Op::Low | Op::High
                if self.is_inline(id) && !self.type_of(id).is_pointer =>
            {
                CType::unsigned(graph.bits(id))
            }
            op @ (Op::Compute(..) | Op::Convert(..)) if self.is_inline(id) => {
                CType::for_ptx(result_type(op)?, graph.bits(id))
            }
            _ => self.type_of(id),
        })
    }

    fn with_operator(
        &mut self,
        id: Id,
        computation: Computation,
        mode: Mode,
    ) -> Option<Expression> {
        let graph = &self.subject.program.graph;
        let ([first, second, third, _], ty) =
            (graph.parts(id).1, CType::for_ptx(mode.ty, mode.bits()));
        let is_nearest = is_real(mode.ty) && mode == Mode::of(mode.ty).rounded(Rounding::Nearest);
        let is_word = mode.ty.is_integer() && mode.bits() >= 32;
        // A compiler may fuse a plain sum with a product, which rounds once where the machine rounded twice.
        let adds_product = || {
            [first, second]
                .iter()
                .any(|&term| matches!(graph[term].op, Op::Compute(MultiplyFloats, _)))
        };
        let operator = match computation {
            Negate if is_real(mode.ty) && mode == Mode::of(mode.ty) => {
                return Some(self.typed(first, ty).prefixed("-", ty));
            }
            Add if is_nearest && !adds_product() => "+",
            Subtract if is_nearest && !adds_product() => "-",
            MultiplyFloats if is_nearest => "*",
            Divide if is_nearest || is_word => "/",
            Remainder if is_word => "%",
            ShiftRight if is_word && graph.possible_bits(second) < mode.bits().into() => {
                return Some(self.typed(first, ty).binary(">>", self.argument(second, INT), ty));
            }
            MultiplyWide => {
                let wide = CType::integer(2 * mode.bits(), mode.is_signed());
                let (one, other) = (self.typed(first, ty).cast(wide), self.value(second, ty));
                let other = if other.number.is_some() {
                    other.assignable_to(ty)
                } else {
                    other.reinterpreted(ty)
                };
                return Some(one.binary("*", other, wide));
            }
            // `__byte_perm` cannot spread a byte's sign.
            PermuteBytes
                if graph.possible_bits(third) & mask(16) & 0x8888 == 0
                    && mode == Mode::of(mode.ty) =>
            {
                let mut args = [first, second, third].map(|arg| self.argument(arg, UNSIGNED));
                graph
                    .number(third)
                    .into_iter()
                    .for_each(|selector| args[2].text = format!("{selector:#06x}"));
                return Some(Expression::call("__byte_perm", args, UNSIGNED));
            }
            _ => return None,
        };
        let [first, second] = self.meeting_in([first, second], ty);
        Some(first.binary(operator, second, ty))
    }

    fn with_function(&mut self, id: Id, operator: &Operator) -> Expression {
        let (graph, mut mnemonic) = (&self.subject.program.graph, String::new());
        write_mnemonic(&mut mnemonic, operator, false);
        let (op, ty) = (graph[id].op, result_type(graph[id].op).unwrap_or(Type::B32));
        let sources = graph[id].args.iter().enumerate().map(|(position, &arg)| {
            let ty = source_type(op, position).unwrap_or(Type::B32);
            (self.value(arg, CType::for_ptx(ty, graph.bits(arg))), ty)
        });
        let (args, result): (Vec<_>, _) = (sources.collect(), CType::for_ptx(ty, graph.bits(id)));
        let Some(name) = function_for(&mnemonic) else {
            return self.helper(&mnemonic, None, args, (result, ty));
        };
        // These have a version for each type, which their arguments choose.
        let is_overloaded = matches!(&*name, "min" | "max" | "abs");
        let args = args.into_iter().map(|(arg, ty)| {
            let wanted = CType::for_ptx(ty, arg.ty.bits());
            if is_overloaded { arg.reinterpreted(wanted) } else { arg.assignable_to(wanted) }
        });
        let result = match op {
            Op::Compute(CountOnes | CountLeadingZeros, _) => INT,
            Op::Compute(AddDistance, _) => UNSIGNED,
            _ => result,
        };
        Expression::call(&name, args, result)
    }
}
