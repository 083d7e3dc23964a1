//! Makes comparisons and choices, each in its simplest form.

use super::graph::{Graph, Id, Op, mirrored, opposite};
use super::types::integer_mode;
use crate::ir::Computation::*;
use crate::ir::{Mode, Test};

impl Graph {
    pub fn select(&mut self, condition: Id, first: Id, second: Id) -> Id {
        let (condition, holds) = self.polarity(condition);
        let (first, second) = if holds { (first, second) } else { (second, first) };
        let [first, second] =
            [(first, 0), (second, 1)].map(|(value, arm)| match self.parts(value) {
                (Op::Bits(Select), args) if args[2] == condition => args[arm],
                _ => value,
            });
        match self.number(condition) {
            Some(0) => return second,
            Some(_) => return first,
            None if first == second || self.is_undefined(second) => return first,
            None if self.is_undefined(first) => return second,
            None => {}
        }
        if self.bits(first) > 1 {
            return self.intern(Op::Bits(Select), &[first, second, condition], self.bits(first));
        }
        let opposite = self.not(condition);
        match (self.number(first), self.number(second)) {
            (Some(0), _) => self.logic(And, opposite, second),
            (Some(_), _) => self.logic(Or, condition, second),
            (_, Some(0)) => self.logic(And, condition, first),
            (_, Some(_)) => self.logic(Or, opposite, first),
            _ if first == condition => self.logic(Or, condition, second),
            _ if second == condition => self.logic(And, condition, first),
            _ => self.intern(Op::Bits(Select), &[first, second, condition], 1),
        }
    }

    pub fn compare(&mut self, test: Test, mode: Mode, first: Id, second: Id) -> Id {
        if self.number(first).is_some() && self.number(second).is_none() {
            return self.compare(mirrored(test), mode, second, first);
        }
        if !mode.ty.is_integer_or_bits() {
            return self.intern(Op::Compare(test, mode), &[first, second], 1);
        }
        let is_equality = matches!(test, Test::Equal | Test::NotEqual);
        let mode = integer_mode(mode.bits(), mode.is_signed() || is_equality);
        if let Some(holds) = self.outcome(test, mode, first, second) {
            return self.constant(holds.into(), 1);
        }
        // A predicate that was kept in a register as a number is the predicate again.
        if let (Op::Bits(Select), [one, other, condition, _]) = self.parts(first)
            && let [Some(one), Some(other)] =
                [one, other].map(|it| self.outcome(test, mode, it, second))
        {
            let [one, other] = [one, other].map(|holds| self.constant(holds.into(), 1));
            return self.select(condition, one, other);
        }
        // One node stands for a test and its opposite, so that guards on either are seen to be related.
        let find = |test| {
            let turned = || self.find(Op::Compare(mirrored(test), mode), &[second, first], 1);
            self.find(Op::Compare(test, mode), &[first, second], 1).or_else(turned)
        };
        match (find(test), find(opposite(test, mode))) {
            (Some(found), _) => found,
            (_, Some(found)) => self.not(found),
            _ => self.intern(Op::Compare(test, mode), &[first, second], 1),
        }
    }

    /// The result of comparing two integers, if both are constants.
    pub fn outcome(&self, test: Test, mode: Mode, first: Id, second: Id) -> Option<bool> {
        let order = match mode.is_signed() {
            true => self.signed_number(first)?.cmp(&self.signed_number(second)?),
            false => self.number(first)?.cmp(&self.number(second)?),
        };
        Some(match test {
            Test::Equal => order.is_eq(),
            Test::NotEqual => order.is_ne(),
            Test::Less => order.is_lt(),
            Test::LessOrEqual => order.is_le(),
            Test::Greater => order.is_gt(),
            Test::GreaterOrEqual => order.is_ge(),
            _ => return None,
        })
    }
}
