//! Makes formulas in their simplest form, so that equal values meet and a reader sees the source's index again.

use smallvec::SmallVec;

use super::formula::{Formula, Inputs, Kind, ONE, Store, ZERO};
use super::partial::{Binary, Partial, Sign};

/// A sum with more terms stays one term of later sums, which keeps each addition quick.
const LONGEST_SUM: usize = 16;

impl Store {
    pub(super) fn sum(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let (mut terms, mut offset) = (SmallVec::<[Formula; 8]>::new(), 0u32);
        for part in parts {
            offset = offset.wrapping_add(part.offset);
            match self[part].inputs.len() > LONGEST_SUM {
                true => terms.push(part.without_offset()),
                false => terms.extend(self.terms(part)),
            }
        }
        terms.sort_unstable();
        terms.dedup_by(|later, earlier| {
            let is_same = later.node == earlier.node;
            if is_same {
                earlier.factor = earlier.factor.wrapping_add(later.factor);
            }
            is_same
        });
        terms.retain(|term| term.factor != 0);
        match terms[..] {
            [] => ZERO,
            [only] => only,
            _ => self.make(Kind::Sum, terms),
        }
        .plus(offset)
    }

    pub(super) fn add(&mut self, left: Formula, right: Formula) -> Formula {
        match (left.exact(), right.exact()) {
            (Some(constant), _) => right.plus(constant),
            (_, Some(constant)) => left.plus(constant),
            _ => self.sum([left, right]),
        }
    }

    pub(super) fn subtract(&mut self, left: Formula, right: Formula) -> Formula {
        self.add(left, right.negated())
    }

    pub(super) fn and(&mut self, left: Formula, right: Formula) -> Formula {
        self.binary(Binary::And, left, right)
    }

    pub(super) fn or(&mut self, left: Formula, right: Formula) -> Formula {
        self.binary(Binary::Or, left, right)
    }

    pub(super) fn mask(&mut self, value: Formula, mask: u32) -> Formula {
        self.and(value, Formula::constant(mask))
    }

    /// The opposite of a condition.
    pub(super) fn not(&mut self, condition: Formula) -> Formula {
        self.binary(Binary::Xor, condition, ONE)
    }

    pub(super) fn shift_right(&mut self, sign: Sign, value: Formula, count: u32) -> Formula {
        self.binary(Binary::ShiftRight(sign), value, Formula::constant(count))
    }

    /// The low `bits` of a value, extended to 32.
    pub(super) fn extend(&mut self, sign: Sign, value: Formula, bits: u32) -> Formula {
        match (bits, sign) {
            (0, _) => ZERO,
            (32.., _) => value,
            (_, Sign::Signed) if self.possible_bits(value) >> (bits - 1) & 1 == 1 => {
                self.shift_right(sign, value.scaled(1 << (32 - bits)), 32 - bits)
            }
            _ => self.mask(value, (1 << bits) - 1),
        }
    }

    /// Makes a node of any kind again, from new inputs.
    pub(super) fn remake(&mut self, kind: Kind, inputs: Inputs) -> Formula {
        match kind {
            Kind::Sum => self.sum(inputs),
            Kind::Binary(operator) => self.binary(operator, inputs[0], inputs[1]),
            Kind::Select => self.select(inputs[0], inputs[1], inputs[2]),
            Kind::Shuffle if !self[inputs[0]].varies => inputs[0],
            _ => self.make(kind, inputs),
        }
    }

    /// What both choices have in common is taken out, so that a pointer stays a term.
    pub(super) fn select(
        &mut self,
        condition: Formula,
        chosen: Formula,
        otherwise: Formula,
    ) -> Formula {
        match condition.exact() {
            Some(0) => return otherwise,
            Some(_) => return chosen,
            None if chosen == otherwise => return chosen,
            None => {}
        }
        if let Some(opposite) = self.negated_condition(condition) {
            return self.select(opposite, otherwise, chosen);
        }
        if self.possible_bits(chosen) | self.possible_bits(otherwise) <= 1 {
            let opposite = self.not(condition);
            let (chosen, otherwise) = (self.and(condition, chosen), self.and(opposite, otherwise));
            return self.or(chosen, otherwise);
        }
        let is_common = |term: &Formula| self.terms(otherwise).any(|other| other == *term);
        let common: Inputs = self.terms(chosen).filter(is_common).collect();
        let least = (chosen.offset as i32).min(otherwise.offset as i32) as u32;
        let offset = if common.is_empty() { 0 } else { least };
        let common = self.sum(common).plus(offset);
        let rest = [chosen, otherwise].map(|choice| self.subtract(choice, common));
        let choice = match rest {
            [ONE, ZERO] => condition,
            [chosen, otherwise] if chosen == otherwise => chosen,
            [chosen, otherwise] => self.make(Kind::Select, [condition, chosen, otherwise]),
        };
        self.add(common, choice)
    }

    /// The `c` of `!c`.
    pub fn negated_condition(&self, condition: Formula) -> Option<Formula> {
        match self.bare(condition)? {
            (Kind::Binary(Binary::Xor), &[inner, ONE]) if self.possible_bits(inner) <= 1 => {
                Some(inner)
            }
            _ => None,
        }
    }

    pub(super) fn binary(&mut self, operator: Binary, left: Formula, right: Formula) -> Formula {
        if let Some(result) = self.summary(left).binary(operator, self.summary(right)).exact() {
            return Formula::constant(result);
        }
        let order = |formula: Formula| (formula.factor == 0, formula);
        let is_swapped = operator.is_commutative() && order(right) < order(left);
        let (left, right) = if is_swapped { (right, left) } else { (left, right) };
        let operator = self.without_needless_sign(operator, left, right);
        let simpler = match operator {
            Binary::Multiply => Some(self.multiply(left, right)),
            Binary::And | Binary::Or | Binary::Xor => self.simpler_bitwise(operator, left, right),
            _ => right.exact().and_then(|constant| self.with_constant(operator, left, constant)),
        };
        simpler.unwrap_or_else(|| self.make(Kind::Binary(operator), [left, right]))
    }

    fn without_needless_sign(&self, operator: Binary, left: Formula, right: Formula) -> Binary {
        let is_natural = |formula| self.summary(formula).range(Sign::Signed).0 >= 0;
        match operator {
            _ if !is_natural(left) => operator,
            Binary::ShiftRight(_) => Binary::ShiftRight(Sign::Unsigned),
            _ if !is_natural(right) => operator,
            Binary::MultiplyHigh(_) => Binary::MultiplyHigh(Sign::Unsigned),
            Binary::Divide(_) => Binary::Divide(Sign::Unsigned),
            Binary::Remainder(_) => Binary::Remainder(Sign::Unsigned),
            Binary::Less(_) => Binary::Less(Sign::Signed),
            _ => operator,
        }
    }

    /// Constants come out of a product, and so does a loop's counter, whose factor is then the loop's step.
    fn multiply(&mut self, left: Formula, right: Formula) -> Formula {
        if let Some(constant) = right.exact() {
            return left.scaled(constant);
        }
        let [outer, inner] = match [left, right].map(|side| Formula::of(side.node)) {
            [left, right] if self[left].scope > self[right].scope => [right, left],
            sides => sides,
        };
        let scope = self[inner].scope;
        let product = match (self[inner].kind, self[inner].inputs.clone()) {
            (Kind::Sum, terms) if scope > self[outer].scope && terms.len() <= LONGEST_SUM => {
                let (mut parts, fixed): (Inputs, Inputs) =
                    terms.into_iter().partition(|&term| self[term].scope == scope);
                let fixed = self.sum(fixed);
                parts.iter_mut().for_each(|part| *part = self.multiply(outer, *part));
                parts.push(self.multiply(outer, fixed));
                self.sum(parts)
            }
            (Kind::Binary(Binary::Multiply), factors)
                if scope > self[outer].scope
                    && let Some(step) = self.beside_counter(&factors) =>
            {
                let (step, counter) = (self.multiply(step, outer), self.counter(scope));
                self.binary(Binary::Multiply, step, counter)
            }
            _ => self.make(Kind::Binary(Binary::Multiply), [outer.min(inner), outer.max(inner)]),
        };
        self.sum([
            product.scaled(left.factor.wrapping_mul(right.factor)),
            left.scaled(right.offset),
            right.without_offset().scaled(left.offset),
        ])
    }

    /// Of two factors, the one that a loop does not change, if the other is that loop's counter.
    pub fn beside_counter(&self, factors: &[Formula]) -> Option<Formula> {
        [(factors[0], factors[1]), (factors[1], factors[0])].into_iter().find_map(|(one, other)| {
            matches!(self[one].kind, Kind::Counter(scope) if self[other].scope < scope)
                .then_some(other)
        })
    }

    fn simpler_bitwise(
        &mut self,
        operator: Binary,
        left: Formula,
        right: Formula,
    ) -> Option<Formula> {
        let [left_bits, right_bits] = [left, right].map(|side| self.possible_bits(side));
        let is_opposite = self.negated_condition(left) == Some(right)
            || self.negated_condition(right) == Some(left);
        Some(match (operator, right.exact()) {
            (Binary::Xor, _) if left == right => ZERO,
            _ if left == right => left,
            (Binary::And, _) if is_opposite => ZERO,
            _ if is_opposite => ONE,
            (Binary::Or | Binary::Xor, _) if left_bits & right_bits == 0 => self.add(left, right),
            (Binary::And, Some(mask)) if left_bits & !mask == 0 => left,
            (Binary::And, Some(mask)) if let Some(kept) = self.visible_through(left, mask) => {
                self.mask(kept, mask)
            }
            (Binary::Xor, Some(u32::MAX)) => left.inverted(),
            (_, Some(constant))
                if let Some((kind, &[inner, earlier])) = self.bare(left)
                    && kind == Kind::Binary(operator)
                    && let Some(earlier) = earlier.exact() =>
            {
                self.binary(operator, inner, Formula::constant(operator.apply(earlier, constant)?))
            }
            // `4 * x & 0x7c` is `4 * (x & 31)`, which masks of `x` itself can then simplify.
            (Binary::And, Some(mask)) if let zeros @ 1..32 = self.common_zeros(left) => {
                let reduced = self.divided(left, zeros);
                self.mask(reduced, mask >> zeros).scaled(1 << zeros)
            }
            _ => return None,
        })
    }

    /// A sum without the terms that lie wholly above a mask, or wholly below it, if it has any.
    fn visible_through(&mut self, sum: Formula, mask: u32) -> Option<Formula> {
        let (lowest, end) = (mask.trailing_zeros(), u32::BITS - mask.leading_zeros());
        let parts =
            || self.terms(sum).chain((sum.offset != 0).then_some(Formula::constant(sum.offset)));
        let start_of = |part: Formula| self.possible_bits(part).trailing_zeros();
        let below = parts().filter(|&part| start_of(part) < lowest);
        let can_carry =
            below.map(|part| u64::from(self.possible_bits(part))).sum::<u64>() >> lowest != 0;
        let is_visible =
            |&part: &Formula| start_of(part) < end && (can_carry || start_of(part) >= lowest);
        let kept: Inputs = parts().filter(is_visible).collect();
        (kept.len() < parts().count()).then(|| self.sum(kept))
    }

    /// How many times 2 divides every factor of a formula, and its offset.
    fn common_zeros(&self, formula: Formula) -> u32 {
        self.terms(formula).fold(formula.offset, |all, term| all | term.factor).trailing_zeros()
    }

    /// A formula that gives this one when it is shifted left by `zeros`.
    fn divided(&mut self, formula: Formula, zeros: u32) -> Formula {
        let reduced = |number: u32| (number as i32 >> zeros) as u32;
        let terms = self.terms(formula).map(|it| Formula { factor: reduced(it.factor), ..it });
        let terms: Inputs = terms.collect();
        self.sum(terms).plus(reduced(formula.offset))
    }

    fn with_constant(
        &mut self,
        operator: Binary,
        value: Formula,
        constant: u32,
    ) -> Option<Formula> {
        let unsigned = Sign::Unsigned;
        Some(match operator {
            Binary::ShiftLeft => value.scaled(1u32.unbounded_shl(constant)),
            Binary::ShiftRight(_) if constant == 0 => value,
            Binary::ShiftRight(Sign::Unsigned) => self.simpler_shift(value, constant)?,
            Binary::Divide(Sign::Unsigned) if constant.is_power_of_two() => {
                self.shift_right(unsigned, value, constant.trailing_zeros())
            }
            Binary::Remainder(Sign::Unsigned) if constant.is_power_of_two() => {
                self.mask(value, constant - 1)
            }
            Binary::MultiplyHigh(sign) if constant.is_power_of_two() && constant < 1 << 31 => {
                self.shift_right(sign, value, 32 - constant.trailing_zeros())
            }
            Binary::MultiplyHigh(Sign::Unsigned) => self.as_division(value, constant, 32)?,
            Binary::Equal if self.possible_bits(value) <= 1 && constant == 0 => self.not(value),
            Binary::Equal if self.possible_bits(value) <= 1 && constant == 1 => value,
            _ => return None,
        })
    }

    fn simpler_shift(&mut self, value: Formula, count: u32) -> Option<Formula> {
        let unsigned = Sign::Unsigned;
        if let Some((Kind::Binary(operator), &[inner, constant])) = self.bare(value) {
            return match (operator, constant.exact()?) {
                (Binary::ShiftRight(Sign::Unsigned), first) => {
                    Some(self.shift_right(unsigned, inner, first.saturating_add(count)))
                }
                (Binary::MultiplyHigh(Sign::Unsigned), magic) => {
                    self.as_division(inner, magic, 32 + count)
                }
                (Binary::Divide(Sign::Unsigned), divisor) => {
                    let divisor = Formula::constant(divisor.checked_mul(1 << count)?);
                    Some(self.binary(operator, inner, divisor))
                }
                _ => None,
            };
        }
        let (_, greatest) = self[value].summary.range(unsigned);
        (value.offset == 0 && greatest.checked_mul(value.factor.into())? < 1 << 32).then_some(())?;
        let node = Formula::of(value.node);
        match value.factor.trailing_zeros() {
            0 if value.factor == 1 => None,
            zeros if zeros >= count => Some(node.scaled(value.factor >> count)),
            zeros if value.factor.is_power_of_two() => {
                Some(self.shift_right(unsigned, node, count - zeros))
            }
            _ => self.as_division(node, value.factor, count),
        }
    }

    /// Compilers divide by a constant as `value * magic >> shift`. This finds the divisor, if the two
    /// agree for every value that there can be.
    fn as_division(&mut self, value: Formula, magic: u32, shift: u32) -> Option<Formula> {
        let (scale, magic) = (1u128 << shift, u128::from(magic));
        let divisor = scale.div_ceil(magic.max(1));
        let (_, greatest) = Partial::range(self.summary(value), Sign::Unsigned);
        let error = (magic * divisor).checked_sub(scale)?;
        let divisor = u32::try_from(divisor).ok().filter(|it| !it.is_power_of_two())?;
        (error * (greatest as u128) < scale).then(|| {
            self.make(
                Kind::Binary(Binary::Divide(Sign::Unsigned)),
                [value, Formula::constant(divisor)],
            )
        })
    }
}
