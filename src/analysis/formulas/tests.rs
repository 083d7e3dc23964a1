//! The arithmetic and the simplifier, against plain numbers.

use proptest::prelude::*;

use super::formula::{Formula, Kind, Store};
use super::partial::{Binary, Partial, Sign};
use crate::ir::SymbolId;

/// An expression in three variables, which have at most 5, 8 and 32 bits.
#[derive(Clone, Debug)]
enum Expression {
    Number(u32),
    Variable(usize),
    Add(Box<[Expression; 2]>),
    Binary(Binary, Box<[Expression; 2]>),
    SelectIfLess(Box<[Expression; 4]>),
}

const MASKS: [u32; 3] = [31, 0xff, u32::MAX];

fn number() -> impl Strategy<Value = u32> {
    prop_oneof![
        0..40u32,
        (0..32u32).prop_map(|bit| 1 << bit),
        (0..32u32).prop_map(|bit| u32::MAX << bit),
        (0..32u32).prop_map(|bit| u32::MAX >> bit),
        prop::sample::select(vec![0xcccc_cccd, 0x3333_3334, 0xaaaa_aaab, 205, 0xaaab]),
        any::<u32>(),
    ]
}

fn expression() -> impl Strategy<Value = Expression> {
    use Binary::*;
    let signed =
        |sign| [MultiplyHigh(sign), ShiftRight(sign), Minimum(sign), Maximum(sign), Less(sign)];
    let operators = [
        &[Multiply, And, Or, Xor, ShiftLeft, Equal][..],
        &signed(Sign::Signed),
        &signed(Sign::Unsigned),
    ]
    .concat();
    let leaf = prop_oneof![
        number().prop_map(Expression::Number),
        (0..3usize).prop_map(Expression::Variable)
    ];
    leaf.prop_recursive(5, 24, 3, move |part| {
        let pair = || prop::array::uniform2(part.clone()).prop_map(Box::new);
        prop_oneof![
            2 => pair().prop_map(Expression::Add),
            8 => (prop::sample::select(operators.clone()), pair()).prop_map(|(operator, pair)| Expression::Binary(operator, pair)),
            1 => prop::array::uniform4(part.clone()).prop_map(|parts| Expression::SelectIfLess(Box::new(parts))),
        ]
    })
}

impl Expression {
    fn value(&self, variables: [Partial; 3]) -> Partial {
        let value = |part: &Expression| part.value(variables);
        match self {
            Expression::Number(number) => Partial::exactly(*number),
            Expression::Variable(position) => variables[*position],
            Expression::Add(parts) => value(&parts[0]).plus(value(&parts[1])),
            Expression::Binary(operator, parts) => {
                value(&parts[0]).binary(*operator, value(&parts[1]))
            }
            Expression::SelectIfLess(parts) => {
                let [left, right, chosen, otherwise] = parts.each_ref().map(value);
                left.binary(Binary::Less(Sign::Signed), right).select(chosen, otherwise)
            }
        }
    }

    fn formula(&self, store: &mut Store) -> Formula {
        match self {
            Expression::Number(number) => Formula::constant(*number),
            &Expression::Variable(position) => {
                let word = store.leaf(Kind::Parameter {
                    symbol: SymbolId(position as u32),
                    offset: 0,
                    bytes: 4,
                });
                store.mask(word, MASKS[position])
            }
            Expression::Add(parts) => {
                let parts = parts.each_ref().map(|part| part.formula(store));
                store.sum(parts)
            }
            Expression::Binary(operator, parts) => {
                let [left, right] = parts.each_ref().map(|part| part.formula(store));
                store.binary(*operator, left, right)
            }
            Expression::SelectIfLess(parts) => {
                let [left, right, chosen, otherwise] =
                    parts.each_ref().map(|part| part.formula(store));
                let is_less = store.binary(Binary::Less(Sign::Signed), left, right);
                store.select(is_less, chosen, otherwise)
            }
        }
    }
}

fn evaluate(store: &Store, formula: Formula, words: [u32; 3]) -> u32 {
    let inputs: Vec<u32> =
        store[formula].inputs.iter().map(|&it| evaluate(store, it, words)).collect();
    let node = match store[formula].kind {
        Kind::Zero => 0,
        Kind::Parameter { symbol, .. } => words[symbol.0 as usize],
        Kind::Sum => inputs.into_iter().fold(0, u32::wrapping_add),
        Kind::Binary(operator) => operator.apply(inputs[0], inputs[1]).unwrap(),
        Kind::Select => inputs[if inputs[0] == 1 { 1 } else { 2 }],
        other => panic!("{other:?}"),
    };
    node.wrapping_mul(formula.factor).wrapping_add(formula.offset)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases * 16, ..ProptestConfig::default() })]

    #[test]
    fn a_simplified_formula_keeps_its_value(expression in expression(), words in prop::array::uniform3(number())) {
        let mut store = Store::default();
        let formula = expression.formula(&mut store);
        let variables = std::array::from_fn(|position| Partial::exactly(words[position] & MASKS[position]));
        prop_assert_eq!(Some(evaluate(&store, formula, words)), expression.value(variables).exact());
    }

    /// Two lanes share the last two variables, of which they know only which bits may be set.
    #[test]
    fn what_is_claimed_of_lanes_holds_for_every_unknown(
        expression in expression(),
        lanes in prop::array::uniform2(0..32u32),
        open in prop::array::uniform2(number()),
        hidden in prop::array::uniform2(number()),
    ) {
        let [(first, first_part), (second, second_part)] = lanes.map(|lane| {
            let exact = Partial::exactly;
            let claim = expression.value([exact(lane), Partial::unknown(0, open[0]), Partial::unknown(1, open[1])]);
            let truth = expression.value([lane, hidden[0] & open[0], hidden[1] & open[1]].map(exact));
            (claim, truth.known.wrapping_sub(claim.known))
        });
        prop_assert_eq!(first_part & !first.open, 0);
        prop_assert!(first.fingerprint != second.fingerprint || first_part == second_part);
    }
}
