//! Prints formulas much as C would spell them. docs/costs.md lists what differs.

use std::cmp::Reverse;

use crate::analysis::formulas::{
    Binary, Cause, Formula, Formulas, Kind, NodeId, Role, Scope, Sign, Store, Unary, ZERO,
    parameter_name,
};
use crate::analysis::pointers::WINDOW_BITS;
use crate::ir::Function;
use crate::isa::{Space, Word};
use crate::model::memory::{Region, plain_name};

/// A longer formula has its innermost parts replaced by `…`.
const LONGEST: usize = 240;
const DEPTHS: [u8; 8] = [24, 12, 8, 6, 4, 3, 2, 1];

#[derive(Clone, Copy)]
pub struct FormulaPrinter<'a> {
    pub function: &'a Function,
    pub formulas: &'a Formulas,
    /// The function's symbol, with which the compiler starts the names of its parameters.
    pub symbol: &'a str,
    /// Names an instruction, by its address or its line.
    pub place: &'a dyn Fn(usize) -> String,
}

/// How tightly a piece of text holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    /// Few readers know the precedence of shifts, masks and comparisons, so these always get brackets.
    Loose,
    Sum,
    Quotient,
    Product,
    Atom,
}

struct Text(String, Binding);

impl Text {
    fn atom(text: impl Into<String>) -> Text {
        Text(text.into(), Binding::Atom)
    }

    fn within(self, needed: Binding) -> String {
        if self.1 < needed { format!("({})", self.0) } else { self.0 }
    }
}

impl<'a> FormulaPrinter<'a> {
    fn store(self) -> &'a Store {
        self.formulas.store()
    }

    pub fn formula(self, formula: Formula) -> String {
        self.fitted(None, self.store().terms(formula).collect(), formula.offset)
    }

    pub fn node(self, node: NodeId) -> String {
        self.formula(Formula::of(node))
    }

    /// An address within its block's shared memory. Machine code has a number where `array` starts.
    pub fn shared_address(self, address: Formula, array: Option<&Region>) -> String {
        let is_rank = |term: &Formula| {
            term.factor == 1 << WINDOW_BITS
                && matches!(self.store()[*term].kind, Kind::Special(it) if it.role == Role::BlockRank)
        };
        let terms = self.store().terms(address).filter(|term| !is_rank(term)).collect();
        let offset = address.offset.wrapping_sub(array.map_or(0, |array| array.start as u32));
        self.fitted(array.map(|array| array.label.as_str()), terms, offset)
    }

    /// What each iteration of its innermost loop adds to a formula, if that is always the same.
    pub fn step(self, formula: Formula) -> Option<String> {
        let (store, mut terms, mut constant) = (self.store(), Vec::new(), 0u32);
        let scope = Some(store[formula].scope).filter(|scope| scope.depth > 0)?;
        for term in store.terms(formula).filter(|&term| store[term].scope == scope) {
            match store[term].kind {
                Kind::Counter(_) => constant = constant.wrapping_add(term.factor),
                Kind::Binary(Binary::Multiply) => {
                    let step = store.beside_counter(&store[term].inputs)?.scaled(term.factor);
                    terms.extend(store.terms(step));
                }
                _ => return None,
            }
        }
        Some(self.fitted(None, terms, constant))
    }

    pub fn counter(self, scope: Scope) -> String {
        if scope.depth == 1 { "iter".to_owned() } else { format!("iter{}", scope.depth) }
    }

    fn fitted(self, base: Option<&str>, terms: Vec<Formula>, offset: u32) -> String {
        let text =
            DEPTHS.into_iter().find_map(|depth| self.sum(base, terms.clone(), offset, depth));
        text.map_or("…".to_owned(), |text| text.0)
    }

    /// The result is `None` once the text is too long.
    fn text(self, formula: Formula, depth: u8) -> Option<Text> {
        self.sum(None, self.store().terms(formula).collect(), formula.offset, depth)
    }

    /// Pointers come first. What all other terms have in common is taken out, and is then an element's size.
    fn sum(self, base: Option<&str>, terms: Vec<Formula>, offset: u32, depth: u8) -> Option<Text> {
        let is_pointer = |term: &Formula| {
            term.factor == 1
                && (self.formulas.is_pointer(term.node)
                    || matches!(self.store()[*term].kind, Kind::Address(..) | Kind::Window(..)))
        };
        let (pointers, mut terms): (Vec<_>, Vec<_>) = terms.into_iter().partition(is_pointer);
        let signed = |number: u32| i64::from(number as i32);
        terms.sort_by_key(|&term| {
            let node = &self.store()[term];
            (signed(term.factor) < 0, node.scope, Reverse(signed(term.factor).abs()), node.varies)
        });
        let mut parts: Vec<(i64, Option<Text>)> =
            base.map(|base| (1, Some(Text::atom(base)))).into_iter().collect();
        for term in pointers {
            parts.push((1, Some(self.operation(term.node, depth)?)));
        }
        let common = terms
            .iter()
            .fold(0, |common, term| greatest_common_divisor(common, signed(term.factor).abs()));
        let common = if terms.len() > 1 { common } else { 1 };
        let mut indexes = Vec::new();
        for term in terms {
            indexes.push((signed(term.factor) / common, Some(self.operation(term.node, depth)?)));
        }
        let is_inside = signed(offset) % common == 0;
        indexes.extend(is_inside.then_some((signed(offset) / common, None)));
        match common {
            1 => parts.extend(indexes),
            _ => parts.push((common, Some(joined(indexes)))),
        }
        parts.extend((!is_inside).then_some((signed(offset), None)));
        Some(joined(parts)).filter(|text| text.0.len() <= LONGEST)
    }

    fn operation(self, id: NodeId, depth: u8) -> Option<Text> {
        let node = &self.store()[id];
        let has_parts = match node.kind {
            Kind::Unknown(unknown) => unknown.cause == Cause::Memory,
            _ => !node.inputs.is_empty(),
        };
        if has_parts && depth == 0 {
            return Some(Text::atom("…"));
        }
        let input = |position: usize| self.text(node.inputs[position], depth - 1);
        let call = |name: &str, count: usize| {
            let arguments: Option<Vec<String>> = (0..count).map(|it| Some(input(it)?.0)).collect();
            Some(Text::atom(format!("{name}({})", arguments?.join(", "))))
        };
        Some(match node.kind {
            Kind::Zero => Text::atom("0"),
            Kind::Thread => Text::atom("thread"),
            Kind::Warp => Text::atom("warp"),
            Kind::Special(special) => Text::atom(match special.axis {
                Some(axis) => format!("{}.{}", special.stem(), ["x", "y", "z"][usize::from(axis)]),
                None => special.stem().to_owned(),
            }),
            Kind::Parameter { symbol, offset, bytes } => {
                let (name, word) =
                    parameter_name(self.function, self.symbol, symbol, offset, bytes);
                Text::atom(of_word(name, word))
            }
            Kind::Address(symbol, word) => {
                Text::atom(of_word(plain_name(&self.function[symbol].name), word))
            }
            Kind::Window(space, word) => {
                Text::atom(of_word(format!("{}_window", space.name()), word))
            }
            Kind::Counter(scope) => Text::atom(self.counter(scope)),
            Kind::Constant { space: Space::Bank(bank), .. } => {
                Text::atom(match node.inputs[0].exact() {
                    Some(offset) => format!("c[{bank:#x}][{offset:#x}]"),
                    None => format!("c[{bank:#x}][{}]", input(0)?.0),
                })
            }
            Kind::Constant { .. } => call("load", 1)?,
            Kind::Sum => self.text(Formula::of(id), depth - 1)?,
            Kind::Unary(Unary::CountOnes) => call("popc", 1)?,
            Kind::Unary(Unary::CountLeadingZeros) => call("clz", 1)?,
            Kind::Unary(Unary::ReverseBits) => call("brev", 1)?,
            Kind::Unary(Unary::EstimateReciprocal) => call("reciprocal", 1)?,
            Kind::Shuffle => call("shfl", 2)?,
            Kind::Select => {
                let [condition, chosen, otherwise] = [input(0)?, input(1)?, input(2)?];
                let (chosen, otherwise) =
                    (chosen.within(Binding::Sum), otherwise.within(Binding::Sum));
                Text(
                    format!("{} ? {chosen} : {otherwise}", condition.within(Binding::Atom)),
                    Binding::Loose,
                )
            }
            Kind::Binary(_)
                if let Some(condition) = self.store().negated_condition(Formula::of(id)) =>
            {
                match self.store().bare(condition) {
                    Some((Kind::Binary(operator @ (Binary::Less(_) | Binary::Equal)), inputs)) => {
                        self.infix(operator, true, inputs, depth)?
                    }
                    _ => Text::atom(format!("!{}", input(0)?.within(Binding::Atom))),
                }
            }
            Kind::Binary(Binary::MultiplyHigh(Sign::Signed)) => call("mulhi", 2)?,
            Kind::Binary(Binary::MultiplyHigh(Sign::Unsigned)) => call("umulhi", 2)?,
            Kind::Binary(Binary::Minimum(Sign::Signed)) => call("min", 2)?,
            Kind::Binary(Binary::Minimum(Sign::Unsigned)) => call("umin", 2)?,
            Kind::Binary(Binary::Maximum(Sign::Signed)) => call("max", 2)?,
            Kind::Binary(Binary::Maximum(Sign::Unsigned)) => call("umax", 2)?,
            Kind::Binary(operator) => self.infix(operator, false, &node.inputs, depth)?,
            Kind::Unknown(unknown) => {
                let name = match unknown.cause {
                    Cause::Memory => return call("load", 1),
                    Cause::Instruction | Cause::Involved => "value",
                    Cause::Entry => "argument",
                    Cause::Carried if node.inputs.get(1) == Some(&ZERO) => "advance",
                    Cause::Carried => "carried",
                    Cause::Iterations => "last_iter",
                };
                Text::atom(format!("{name}@{}", (self.place)(unknown.instruction as usize)))
            }
        })
    }

    fn infix(
        self,
        operator: Binary,
        is_opposite: bool,
        inputs: &[Formula],
        depth: u8,
    ) -> Option<Text> {
        let (left, mut right) =
            (self.text(inputs[0], depth - 1)?, self.text(inputs[1], depth - 1)?);
        let is_bitwise = matches!(operator, Binary::And | Binary::Or | Binary::Xor);
        // Compilers leave stray bits in a mask where the other side has none.
        let meant =
            if operator == Binary::And { self.store().possible_bits(inputs[0]) } else { u32::MAX };
        if let Some(mask @ 64..=0xffff_ff00) = inputs[1].exact().filter(|_| is_bitwise) {
            right = Text::atom(format!("{:#x}", mask & meant));
        }
        let (sign, binding) = match (operator, is_opposite) {
            (Binary::Multiply, _) => {
                let mut factors = [left, right].map(|side| side.within(Binding::Product));
                factors.sort_by_key(|factor| (factor.starts_with("iter"), factor.clone()));
                return Some(Text(factors.join(" * "), Binding::Product));
            }
            (Binary::Divide(_), _) => ("/", Binding::Quotient),
            (Binary::Remainder(_), _) => ("%", Binding::Quotient),
            (Binary::And, _) => ("&", Binding::Loose),
            (Binary::Or, _) => ("|", Binding::Loose),
            (Binary::ShiftLeft, _) => ("<<", Binding::Loose),
            (Binary::ShiftRight(_), _) => (">>", Binding::Loose),
            (Binary::Less(_), false) => ("<", Binding::Loose),
            (Binary::Less(_), true) => (">=", Binding::Loose),
            (Binary::Equal, false) => ("==", Binding::Loose),
            (Binary::Equal, true) => ("!=", Binding::Loose),
            _ => ("^", Binding::Loose),
        };
        let is_comparison = matches!(operator, Binary::Less(_) | Binary::Equal);
        let needed = if is_comparison { Binding::Sum } else { Binding::Atom };
        let left = match operator {
            Binary::Divide(Sign::Signed)
            | Binary::Remainder(Sign::Signed)
            | Binary::ShiftRight(Sign::Signed) => {
                format!("(int){}", left.within(Binding::Atom))
            }
            Binary::Less(Sign::Unsigned) => format!("(unsigned){}", left.within(Binding::Atom)),
            _ => left.within(needed),
        };
        Some(Text(format!("{left} {sign} {}", right.within(needed)), binding))
    }
}

fn of_word(name: String, word: Word) -> String {
    if word == Word::High { format!("hi({name})") } else { name }
}

fn greatest_common_divisor(left: i64, right: i64) -> i64 {
    if right == 0 { left } else { greatest_common_divisor(right, left % right) }
}

/// The sum of some multiples. A part without text is a number.
fn joined(mut parts: Vec<(i64, Option<Text>)>) -> Text {
    parts.retain(|part| part.0 != 0);
    // `31 - x` reads better than `-x + 31`.
    if parts.first().is_some_and(|part| part.0 < 0) && parts.last().is_some_and(|part| part.0 > 0) {
        parts.rotate_right(1);
    }
    let (count, mut all) = (parts.len(), Text::atom(if parts.is_empty() { "0" } else { "" }));
    for (position, (factor, text)) in parts.into_iter().enumerate() {
        let own = match (factor.abs(), text) {
            (number @ 0x10_0000.., None) => Text::atom(format!("{number:#x}")),
            (number, None) => Text::atom(number.to_string()),
            (1, Some(text)) if count == 1 && factor == 1 => return text,
            // `-x / 3` would divide the negative number.
            (1, Some(text)) if position == 0 && factor < 0 => {
                Text(text.within(Binding::Product), Binding::Product)
            }
            (1, Some(text)) => Text(text.within(Binding::Quotient), Binding::Product),
            (number, Some(text)) => {
                Text(format!("{number} * {}", text.within(Binding::Product)), Binding::Product)
            }
        };
        all.0 += match (position, factor < 0) {
            (0, false) => "",
            (0, true) => "-",
            (_, false) => " + ",
            (_, true) => " - ",
        };
        all.0 += &own.0;
        all.1 =
            if count == 1 && (factor > 0 || own.1 == Binding::Atom) { own.1 } else { Binding::Sum };
    }
    all
}
