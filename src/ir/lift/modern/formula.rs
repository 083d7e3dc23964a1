//! Turns a truth table of three inputs into its shortest formula of `and`, `or`, `xor` and `not`.

use std::sync::LazyLock;

use super::prelude::*;

/// The truth tables of the three inputs, as `lop3` defines them. Any function's table is that function of these.
pub(super) const A: u8 = 0xf0;
pub(super) const B: u8 = 0xcc;
pub(super) const C: u8 = 0xaa;

#[derive(Clone, Copy)]
enum Step {
    Constant,
    Input(usize),
    Not(u8),
    Binary(Logic, u8, u8),
}

/// The last step of the cheapest formula for each table.
fn cheapest_formulas(cost_of_inverted_input: u32) -> [Step; 256] {
    let mut steps = [Step::Constant; 256];
    let mut costs = [u32::MAX / 4; 256];
    for (index, table) in [A, B, C].into_iter().enumerate() {
        (steps[usize::from(table)], costs[usize::from(table)]) = (Step::Input(index), 0);
        (steps[usize::from(!table)], costs[usize::from(!table)]) =
            (Step::Not(table), cost_of_inverted_input);
    }
    // Going from the highest table down puts the first input first. A `not` weighs less than the other steps.
    let mut is_improving = true;
    while std::mem::take(&mut is_improving) {
        for left in (1..255u8).rev() {
            for right in (1..=left).rev() {
                let (first, both) = (
                    costs[usize::from(left)],
                    costs[usize::from(left)] + costs[usize::from(right)],
                );
                for (table, cost, step) in [
                    (left & right, both + 10, Step::Binary(Logic::And, left, right)),
                    (left | right, both + 10, Step::Binary(Logic::Or, left, right)),
                    (left ^ right, both + 11, Step::Binary(Logic::Xor, left, right)),
                    (!left, first + 9, Step::Not(left)),
                ] {
                    if cost < costs[usize::from(table)] && !matches!(table, 0 | 255) {
                        (steps[usize::from(table)], costs[usize::from(table)]) = (step, cost);
                        is_improving = true;
                    }
                }
            }
        }
    }
    steps
}

static FOR_WORDS: LazyLock<[Step; 256]> = LazyLock::new(|| cheapest_formulas(9));
static FOR_PREDICATES: LazyLock<[Step; 256]> = LazyLock::new(|| cheapest_formulas(1));

/// The shortest formula for a table, in C's notation.
pub fn describe_table(table: u8, inputs: [&str; 3]) -> String {
    let operand = |table: u8, outer: Option<Logic>| match FOR_PREDICATES[usize::from(table)] {
        Step::Binary(inner, ..) if Some(inner) != outer => {
            format!("({})", describe_table(table, inputs))
        }
        _ => describe_table(table, inputs),
    };
    match FOR_PREDICATES[usize::from(table)] {
        Step::Constant => if table == 0 { "0" } else { "0xffffffff" }.to_owned(),
        Step::Input(index) => inputs[index].to_owned(),
        Step::Not(inner) => format!("~{}", operand(inner, None)),
        Step::Binary(operation, left, right) => {
            let sign = match operation {
                Logic::And => '&',
                Logic::Or => '|',
                Logic::Xor => '^',
            };
            format!("{} {sign} {}", operand(left, Some(operation)), operand(right, Some(operation)))
        }
    }
}

/// The table of `table(a, b, c)`, where each argument is itself a table.
pub(super) fn compose(table: u8, [a, b, c]: [u8; 3]) -> u8 {
    let row = |bit: u8| (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1;
    (0..8).fold(0, |result, bit| result | (table >> row(bit) & 1) << bit)
}

/// Removes constant, repeated and inverted inputs from the table.
fn simplify(table: u8, inputs: &mut [Value; 3]) -> u8 {
    let mut arguments = [A, B, C];
    for index in 0..3 {
        let is_inverted =
            matches!(inputs[index], Value::Negated(name) if name.file.holds_predicates());
        if is_inverted {
            inputs[index] = inputs[index].inverted();
        }
        let first_use = inputs.iter().position(|&input| input == inputs[index]).unwrap_or(index);
        let argument = match (inputs[index], inputs[index].number32()) {
            (Value::Truth(false), _) | (_, Some(0)) => 0,
            (Value::Truth(true), _) | (_, Some(u32::MAX)) => 0xff,
            _ => [A, B, C][first_use],
        };
        arguments[index] = if is_inverted { !argument } else { argument };
    }
    compose(table, arguments)
}

impl Builder<'_, '_> {
    /// A function of three words.
    pub fn bitwise(&mut self, table: u8, mut inputs: [Value; 3]) -> Value {
        let table = simplify(table, &mut inputs);
        self.evaluate(table, &inputs, false)
    }

    /// A function of three predicates.
    pub fn logical(&mut self, table: u8, mut inputs: [Value; 3]) -> Value {
        let table = simplify(table, &mut inputs);
        self.evaluate(table, &inputs, true)
    }

    fn evaluate(&mut self, table: u8, inputs: &[Value; 3], is_logical: bool) -> Value {
        match if is_logical { &FOR_PREDICATES } else { &FOR_WORDS }[usize::from(table)] {
            Step::Constant if is_logical => Value::Truth(table != 0),
            Step::Constant => Value::Integer(if table == 0 { 0 } else { -1 }),
            Step::Input(index) => inputs[index],
            Step::Not(inner) => {
                let value = self.evaluate(inner, inputs, is_logical);
                if is_logical {
                    return value.inverted();
                }
                value.number32().map(|bits| Value::word(!bits)).unwrap_or_else(|| {
                    let result = self.temporary(Width::Word);
                    emit!(self, (Not, B32), result, value);
                    result
                })
            }
            Step::Binary(operation, left, right) => {
                let (left, right) = (
                    self.evaluate(left, inputs, is_logical),
                    self.evaluate(right, inputs, is_logical),
                );
                let (left, right) =
                    if left.number().is_some() { (right, left) } else { (left, right) };
                let result = if is_logical {
                    self.temporary_predicate()
                } else {
                    self.temporary(Width::Word)
                };
                emit!(
                    self,
                    (operation.computation(), if is_logical { PRED } else { B32 }),
                    result,
                    left,
                    right
                );
                result
            }
        }
    }

    /// Takes the `.AND`, `.OR` or `.XOR` that comes first.
    pub fn logic_modifier(&mut self) -> Option<Logic> {
        self.choose(&[("AND", Logic::And), ("OR", Logic::Or), ("XOR", Logic::Xor)])
    }
}
