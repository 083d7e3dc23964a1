//! Evaluates a formula as `ptxls stats` prints it, on 32-bit words.

/// What the names in a formula stand for. `None` means that the formula cannot be evaluated.
pub trait Names {
    fn value(&self, name: &str) -> Option<u32>;
    fn load(&self, address: u32) -> Option<u32>;
}

struct Reader<'a> {
    rest: &'a str,
    names: &'a dyn Names,
}

/// A cast says how the operator that follows reads its operands.
#[derive(Clone, Copy)]
struct Operand {
    value: u32,
    is_signed: Option<bool>,
}

/// From the loosest to the tightest. A longer operator comes before its prefix.
const OPERATORS: [&[&str]; 3] =
    [&["<<", ">>", ">=", "==", "!=", "<", "&", "|", "^"], &["+", "-"], &["*", "/", "%"]];

pub fn evaluate(formula: &str, names: &dyn Names) -> Option<u32> {
    let mut reader = Reader { rest: formula, names };
    let value = reader.choice()?;
    assert!(reader.rest.is_empty(), "`{formula}` is not understood from `{}` on", reader.rest);
    Some(value)
}

impl Reader<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) {
        assert!(self.take(token), "`{token}` is missing before `{}`", self.rest);
    }

    fn choice(&mut self) -> Option<u32> {
        let condition = self.chain(0)?.value;
        if !self.take("?") {
            return Some(condition);
        }
        let chosen = self.choice()?;
        self.expect(":");
        let otherwise = self.choice()?;
        Some(if condition == 0 { otherwise } else { chosen })
    }

    fn chain(&mut self, level: usize) -> Option<Operand> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.chain(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            let right = self.chain(level + 1)?.value;
            left = Operand { value: apply(operator, left, right)?, is_signed: None };
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Operand> {
        let is_signed =
            [("(int)", true), ("(unsigned)", false)].into_iter().find(|it| self.take(it.0));
        let value = if self.take("-") {
            self.operand()?.value.wrapping_neg()
        } else if self.take("!") {
            (self.operand()?.value == 0).into()
        } else if self.take("(") {
            let value = self.choice()?;
            self.expect(")");
            value
        } else {
            self.word()?
        };
        Some(Operand { value, is_signed: is_signed.map(|it| it.1) })
    }

    fn word(&mut self) -> Option<u32> {
        let text = self.rest.trim_start();
        let end = text.find([' ', '(', ')', ',']).unwrap_or(text.len());
        let word;
        (word, self.rest) = text.split_at(end);
        if !self.rest.starts_with('(') {
            let hexadecimal =
                word.strip_prefix("0x").and_then(|it| u32::from_str_radix(it, 16).ok());
            return hexadecimal.or(word.parse().ok()).or_else(|| self.names.value(word));
        }
        self.expect("(");
        let first = self.choice()?;
        let second = if self.take(",") { self.choice()? } else { 0 };
        self.expect(")");
        let (left, right) = (first as i32, second as i32);
        Some(match word {
            "load" => self.names.load(first)?,
            "popc" => first.count_ones(),
            "clz" => first.leading_zeros(),
            "brev" => first.reverse_bits(),
            "min" => left.min(right) as u32,
            "max" => left.max(right) as u32,
            "umin" => first.min(second),
            "umax" => first.max(second),
            "mulhi" => ((i64::from(left) * i64::from(right)) >> 32) as u32,
            "umulhi" => ((u64::from(first) * u64::from(second)) >> 32) as u32,
            _ => return None,
        })
    }
}

/// Without a cast, a comparison is signed and everything else is unsigned.
fn apply(operator: &str, left: Operand, right: u32) -> Option<u32> {
    let is_signed = left.is_signed.unwrap_or(matches!(operator, "<" | ">="));
    let widen = |word: u32| if is_signed { i64::from(word as i32) } else { word.into() };
    let (count, left, right) = (right.min(32), widen(left.value), widen(right));
    let result = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "<<" => left << count,
        ">>" => left >> count,
        "<" => (left < right).into(),
        ">=" => (left >= right).into(),
        "==" => (left == right).into(),
        _ => (left != right).into(),
    };
    Some(result as u32)
}
