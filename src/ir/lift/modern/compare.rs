//! Comparisons, selections, and operations on predicates.

use ptxls_syntax::sass;

use super::formula::{A, B, C};
use super::prelude::*;
use super::sources::data_register;
use crate::ir::lift::modifiers::TESTS;

/// Where a comparison's outcome goes.
enum Outcome {
    /// The outcome and its opposite, each then combined with the predicate source.
    Predicates([Option<Value>; 2]),
    Register {
        result: Value,
        is_float: bool,
        sets_flags: bool,
    },
}

impl Outcome {
    fn read(b: &mut Builder) -> Option<Outcome> {
        if matches!(b.opcode, ISETP | FSETP | DSETP | PSETP | CSETP) {
            return Some(Outcome::Predicates([b.predicate_result()?, b.predicate_result()?]));
        }
        let (result, sets_flags) = b.result_with_flags(Width::Word)?;
        Some(Outcome::Register { result, is_float: b.take("BF"), sets_flags })
    }

    fn compare(
        self,
        b: &mut Builder,
        test: Test,
        mode: Mode,
        sources: [Value; 2],
        logic: Logic,
        other: Value,
    ) {
        match self {
            Outcome::Predicates([Some(result), None]) => {
                b.compare_into(result, test, mode, sources, logic, other)
            }
            _ => {
                let outcome = b.temporary_predicate();
                emit!(b, (test, mode), outcome, sources[0], sources[1]);
                self.store(b, A, [outcome, FALSE], logic, other);
            }
        }
    }

    /// Stores a function of two predicates, combined with a third.
    fn store(
        self,
        b: &mut Builder,
        table: u8,
        [first, second]: [Value; 2],
        logic: Logic,
        other: Value,
    ) {
        let inputs = [first, second, other];
        match self {
            Outcome::Predicates(results) => {
                b.store_predicates(results, [table, !table].map(|it| logic.table(it, C)), inputs)
            }
            Outcome::Register { result, is_float, sets_flags } => {
                let outcome = b.logical(logic.table(table, C), inputs);
                let truth =
                    if is_float { Value::Float(1f32.to_bits()) } else { Value::Integer(-1) };
                b.select(result, truth, ZERO, outcome, Width::Word);
                if sets_flags {
                    b.set_flags(result, false);
                }
            }
        }
    }
}

impl Builder<'_, '_> {
    /// `result = (first TEST second) LOGIC other`.
    pub fn compare_into(
        &mut self,
        result: Value,
        test: Test,
        mode: Mode,
        [first, second]: [Value; 2],
        logic: Logic,
        other: Value,
    ) {
        match (logic, other) {
            (Logic::And, TRUE) | (Logic::Or | Logic::Xor, FALSE) => {
                emit!(self, (test, mode), result, first, second)
            }
            (Logic::And, FALSE) | (Logic::Or, TRUE) => self.copy_predicate(result, other),
            (Logic::Xor, TRUE) => {
                emit!(self, (test, mode), result, first, second);
                emit!(self, (Not, PRED), result, result);
            }
            _ => emit!(self, (test, logic, mode), result, first, second, other),
        }
    }

    /// Stores two functions of the same predicates, either of which may be among them.
    pub fn store_predicates(
        &mut self,
        results: [Option<Value>; 2],
        tables: [u8; 2],
        inputs: [Value; 3],
    ) {
        let second = results[1].map(|result| {
            let (value, saved) = (self.logical(tables[1], inputs), self.temporary_predicate());
            self.copy_predicate(saved, value);
            (result, saved)
        });
        if let Some(result) = results[0] {
            let value = self.logical(tables[0], inputs);
            self.copy_predicate(result, value);
        }
        if let Some((result, saved)) = second {
            self.copy_predicate(result, saved);
        }
    }

    pub fn select(
        &mut self,
        result: Value,
        if_true: Value,
        if_false: Value,
        condition: Value,
        width: Width,
    ) {
        let is_float =
            [if_true, if_false].iter().any(|it| matches!(it, Value::Float(_) | Value::Negated(_)));
        let mode = if is_float { width.float() } else { width.untyped() };
        let [if_true, if_false] = [if_true, if_false]
            .map(|it| if is_float && it.is_zero() { Value::Float(0) } else { it });
        match condition {
            Value::Truth(truth) => {
                emit!(self, (Move, mode), result, if truth { if_true } else { if_false })
            }
            Value::Negated(_) => {
                emit!(self, (Select, mode), result, if_false, if_true, condition.inverted())
            }
            _ => emit!(self, (Select, mode), result, if_true, if_false, condition),
        }
    }
}

/// `ISETP` and `ISET`.
pub(super) fn compare_integers(b: &mut Builder) -> Option<()> {
    let test = b.choose(&TESTS[..6])?;
    let mode = b.choose(&[("U32", U32), ("S32", S32), ("U64", U64), ("S64", S64)]).unwrap_or(S32);
    let (width, logic) = (Width::of(mode), b.logic_modifier().unwrap_or(Logic::And));
    let outcome = Outcome::read(b)?;
    let (sources, other) = ([b.integer(width)?, b.integer(width)?], b.optional_predicate(TRUE)?);
    let lower = if b.take("EX") {
        b.optional_predicate(TRUE)?
    } else if b.take("X") {
        let (carry, zero) = (A, B);
        let tables = [zero, !zero, !carry, !carry | zero, carry & !zero, carry];
        b.logical(tables[TESTS.iter().position(|row| row.1 == test)?], [CARRY, ZERO_FLAG, FALSE])
    } else {
        // Early Volta listings print the operand of `.EX` even without it.
        b.unused_predicate()?;
        outcome.compare(b, test, mode, sources, logic, other);
        return Some(());
    };
    // The lower words decide only where these are equal.
    let (test, joint, lower) = match test {
        Equal => (Equal, Logic::And, lower),
        NotEqual => (NotEqual, Logic::Or, lower),
        _ => {
            let tie = b.temporary_predicate();
            b.compare_into(tie, Equal, mode, sources, Logic::And, lower);
            (if matches!(test, Less | LessOrEqual) { Less } else { Greater }, Logic::Or, tie)
        }
    };
    let whole = b.temporary_predicate();
    b.compare_into(whole, test, mode, sources, joint, lower);
    outcome.store(b, A, [whole, FALSE], logic, other);
    Some(())
}

/// `FSETP`, `FSET`, `DSETP` and `DSET`.
pub(super) fn compare_floats(b: &mut Builder) -> Option<()> {
    let width = Width::pair_if(matches!(b.opcode, DSETP | DSET));
    let mode = if width == Width::Pair { F64 } else { F32.with(b.flush()) };
    let logic = b.logic_modifier().unwrap_or(Logic::And);
    let outcome = Outcome::read(b)?;
    let (sources @ [first, second], other) =
        ([b.float(width)?, b.float(width)?], b.optional_predicate(TRUE)?);
    let Some(extreme) = b.choose(&[("MIN", Minimum), ("MAX", Maximum)]) else {
        let test = b.choose(TESTS)?;
        outcome.compare(b, test, mode, sources, logic, other);
        return Some(());
    };
    let (Outcome::Predicates([takes_first, are_both_nan]), Logic::And, TRUE, Width::Pair) =
        (outcome, logic, other, width)
    else {
        return None;
    };
    if let Some(takes_first) = takes_first {
        let (winner, candidate) = (b.temporary(width), b.temporary(width));
        emit!(b, (extreme, F64), winner, first, second);
        emit!(b, (Move, F64), candidate, first);
        emit!(b, (Equal, B64), takes_first, winner, candidate);
    }
    if let Some(are_both_nan) = are_both_nan {
        emit!(b, (Unordered, F64), are_both_nan, first, first);
        emit!(b, (Unordered, Logic::And, F64), are_both_nan, second, second, are_both_nan);
    }
    Some(())
}

/// `PSETP` and `PSET`.
pub(super) fn combine_predicates(b: &mut Builder) -> Option<()> {
    let (inner, outer) = (b.logic_modifier()?, b.logic_modifier().unwrap_or(Logic::And));
    let outcome = Outcome::read(b)?;
    let (sources, other) = ([b.predicate()?, b.predicate()?], b.optional_predicate(TRUE)?);
    outcome.store(b, inner.table(A, B), sources, outer, other);
    Some(())
}

/// `CSETP` and `CSET`.
pub(super) fn test_flags(b: &mut Builder) -> Option<()> {
    let (logic, outcome) = (b.logic_modifier()?, Outcome::read(b)?);
    let test = b.take_with(Some).filter(|_| b.take_word("CC"))?;
    let (is_true, other) = (b.flag_test(test)?, b.predicate()?);
    outcome.store(b, A, [is_true, FALSE], logic, other);
    Some(())
}

/// `PLOP3`.
pub(super) fn predicate_table(b: &mut Builder) -> Option<()> {
    b.take("LUT").then_some(())?;
    let results = [b.predicate_result()?, b.predicate_result()?];
    let inputs = [table_input(b)?, table_input(b)?, table_input(b)?];
    let tables = [b.immediate()?.try_into().ok()?, b.immediate()?.try_into().ok()?];
    b.store_predicates(results, tables, inputs);
    Some(())
}

fn table_input(b: &mut Builder) -> Option<Value> {
    if b.next_is_predicate() {
        return b.predicate();
    }
    let operand = b.next().filter(|it| it.suffix() == "SIGN" && !it.has_sign())?;
    let (source, is_negative) = (b.unsigned_value(operand, Width::Word)?, b.temporary_predicate());
    emit!(b, (Less, S32), is_negative, source, 0);
    Some(is_negative)
}

/// `SEL` and `FSEL`.
pub(super) fn select(b: &mut Builder) -> Option<()> {
    let width = Width::pair_if(b.take("64"));
    let result = b.result(width)?;
    let source = |b: &mut Builder| {
        if b.opcode == FSEL { b.float(Width::Word) } else { b.integer(width) }
    };
    let (if_true, if_false, condition) = (source(b)?, source(b)?, b.predicate()?);
    // `FSEL` also moves the halves of doubles, whose bits must not be read as a float's.
    let as_bits = |value: Value| match value {
        Value::Float(bits)
            if f32::from_bits(bits).is_nan()
                && ![if_true, if_false].iter().any(|it| matches!(it, Value::Negated(_))) =>
        {
            Value::Bits(bits.into())
        }
        _ => value,
    };
    b.select(result, as_bits(if_true), as_bits(if_false), condition, width);
    Some(())
}

/// `ICMP` and `FCMP`. Listings leave out `FCMP`'s `.EQ`.
pub(super) fn select_by_sign(b: &mut Builder) -> Option<()> {
    let (result, condition) = (b.result(Width::Word)?, b.temporary_predicate());
    let (if_true, if_false);
    if b.opcode == FCMP {
        let (test, flush) = (b.choose(TESTS).unwrap_or(Equal), b.flush());
        (if_true, if_false) = (b.float(Width::Word)?, b.float(Width::Word)?);
        let tested = b.float(Width::Word)?;
        emit!(b, (test, F32.with(flush)), condition, tested, Value::Float(0));
    } else {
        let (test, sign) = (b.choose(&TESTS[..6])?, b.signedness());
        (if_true, if_false) = (b.word()?, b.word()?);
        let tested = b.word()?;
        emit!(b, (test, sign), condition, tested, 0);
    }
    b.select(result, if_true, if_false, condition, Width::Word);
    Some(())
}

const BYTES: &[(&str, u32)] = &[("B0", 0), ("B1", 8), ("B2", 16), ("B3", 24)];

/// The predicates of `PR`, `UPR` or `CC` that the mask selects, each with its bit in a register.
fn masked(
    b: &mut Builder,
    file: &sass::Operand,
    role: Role,
    mask: u32,
    shift: u32,
) -> Option<Vec<(Value, Value)>> {
    let numbered = |file| (0..7).map(|index| Register::new(file, index)).collect();
    let registers: Vec<Register> = match file.word()? {
        "PR" => numbered(File::Predicate),
        "UPR" => numbered(File::UniformPredicate),
        "CC" => [File::Zero, File::Sign, File::Carry, File::Overflow]
            .map(|flag| Register::new(flag, 0))
            .into(),
        _ => return None,
    };
    let selected = (0..).zip(registers).filter(|(bit, _)| mask >> bit & 1 == 1);
    let with_bit = |(bit, register): (u32, Register)| {
        b.mentions.add(Some(register), 1, role, file.range);
        (Value::Register(register), Value::word(1 << (bit + shift)))
    };
    Some(selected.map(with_bit).collect())
}

/// `P2R`.
pub(super) fn pack_predicates(b: &mut Builder) -> Option<()> {
    let shift = b.choose(BYTES).unwrap_or(0);
    let (result, file) = (b.result(Width::Word)?, b.bare()?);
    let (base, mask) = if b.peek().is_some() {
        (b.word()?, u32::from(u8::try_from(b.immediate()?).ok()?))
    } else {
        (ZERO, 0xff)
    };
    let (kept, packed) =
        (b.bitwise(A & B, [base, Value::word(!(mask << shift)), ZERO]), b.temporary(Width::Word));
    b.copy(packed, kept, Width::Word);
    for (predicate, bit) in masked(b, file, Role::Read, mask, shift)? {
        emit_if!(b, predicate, (Or, B32), packed, packed, bit);
    }
    b.copy(result, packed, Width::Word);
    Some(())
}

/// `R2P`.
pub(super) fn unpack_predicates(b: &mut Builder) -> Option<()> {
    let file = b.bare()?;
    let operand = b.next().filter(|it| !it.has_sign())?;
    let shift = match operand.suffix() {
        "" => 0,
        byte => BYTES.iter().find(|row| row.0 == byte)?.1,
    };
    let source = b.read(data_register(operand)?, Width::Word);
    let mask = if b.peek().is_some() { u8::try_from(b.immediate()?).ok()?.into() } else { 0xff };
    let isolated = b.temporary(Width::Word);
    for (predicate, bit) in masked(b, file, Role::Write, mask, shift)? {
        emit!(b, (And, B32), isolated, source, bit);
        emit!(b, (NotEqual, B32), predicate, isolated, 0);
    }
    Some(())
}
