//! Joins the two additions of a carry chain into one of 64 bits.
//!
//! The terms of each addition are followed through the operations of its own instruction. A carry out
//! is remembered with them, and the instruction that adds it in pairs them with its own.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Graph, Id, Op};
use crate::ir::Register;

/// Some words, each added or subtracted, and a constant.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Sum {
    /// With whether it is subtracted.
    terms: SmallVec<[(Id, bool); 3]>,
    constant: u64,
    /// Predicates that each add one.
    carries: SmallVec<[Id; 2]>,
}

/// A predicate that is true when a sum, taken exactly, reaches `threshold` times 2³².
struct Carry {
    sum: Sum,
    threshold: u64,
    low_word: Id,
}

#[derive(Default)]
pub(super) struct Carries {
    /// What the current instruction has added up in each register that it wrote.
    sums: SmallVec<[(Register, Sum); 4]>,
    known: FxHashMap<Id, Carry>,
}

impl Sum {
    /// A 64-bit value is a term only if it is an extended word.
    pub fn of(graph: &Graph, value: Id) -> Option<Sum> {
        let term = match graph.parts(value) {
            (Op::Constant(constant), _) => return Some(Sum { constant, ..Sum::default() }),
            (Op::Extend { from: 32, is_signed: false }, [word, ..]) => word,
            _ => (graph.bits(value) == 32).then_some(value)?,
        };
        Some(Sum { terms: [(term, false)].into_iter().collect(), ..Sum::default() })
    }

    pub fn plus(mut self, other: Sum) -> Sum {
        self.terms.extend(other.terms);
        self.carries.extend(other.carries);
        Sum { constant: self.constant.wrapping_add(other.constant), ..self }
    }

    pub fn plus_number(self, number: i64) -> Sum {
        Sum { constant: self.constant.wrapping_add_signed(number), ..self }
    }

    pub fn plus_carry(mut self, carry: Id) -> Sum {
        self.carries.push(carry);
        self
    }

    pub fn negated(mut self) -> Option<Sum> {
        self.terms.iter_mut().for_each(|term| term.1 = !term.1);
        self.carries.is_empty().then_some(Sum { constant: self.constant.wrapping_neg(), ..self })
    }

    /// The sum in 32 bits, if it adds no carries.
    pub fn low_word(&self, graph: &mut Graph) -> Option<Id> {
        self.carries.is_empty().then(|| total(graph, self.terms.clone(), self.constant, 32))
    }

    /// The high word that the exact sum can reach, or `None` if it can be negative.
    fn largest_high_word(&self) -> Option<u64> {
        let span = |is_subtracted| {
            self.terms.iter().filter(|it| it.1 == is_subtracted).count() as u64 * 0xffff_ffff
        };
        (self.constant < 1 << 40 && self.constant >= span(true))
            .then(|| (self.constant + span(false)) >> 32)
    }
}

impl Carries {
    pub fn start_instruction(&mut self) {
        self.sums.clear();
    }

    pub fn sum_in(&self, register: Register) -> Option<&Sum> {
        self.sums.iter().find(|it| it.0 == register).map(|it| &it.1)
    }

    pub fn set_sum(&mut self, register: Register, sum: Option<Sum>) {
        self.sums.retain(|it| it.0 != register);
        self.sums.extend(sum.map(|sum| (register, sum)));
    }

    pub fn note(&mut self, predicate: Id, sum: Sum, threshold: u64, low_word: Id) {
        if sum.carries.is_empty() {
            self.known.insert(predicate, Carry { sum, threshold, low_word });
        }
    }

    /// The high word of the 64-bit sum that `upper` completes, if it adds every carry of one other.
    pub fn high_word(&self, graph: &mut Graph, upper: &Sum) -> Option<Id> {
        let carries: SmallVec<[&Carry; 2]> =
            upper.carries.iter().map(|it| self.known.get(it)).collect::<Option<_>>()?;
        let Carry { sum: lower, low_word, .. } = *carries.first()?;
        let needed = lower.largest_high_word()?;
        let has_each = (1..=needed).all(|step| carries.iter().any(|it| it.threshold == step));
        (has_each && carries.len() as u64 == needed && carries.iter().all(|it| it.sum == *lower))
            .then_some(())?;

        let mut constant = lower.constant.wrapping_add(upper.constant << 32);
        let (mut lows, mut highs) = (lower.terms.clone(), upper.terms.clone());
        let mut wholes: SmallVec<[(Id, bool); 3]> = SmallVec::new();
        // Any pairing gives the same sum. Halves that are known to belong together go first.
        for is_guess in [false, true] {
            lows.retain(|&mut (low, is_subtracted)| {
                let found =
                    highs.iter().enumerate().filter(|(_, high)| high.1 == is_subtracted).find_map(
                        |(at, &(high, _))| {
                            let is_merge = matches!(graph[high].op, Op::Merge(_));
                            let whole = if is_guess {
                                graph.pack(low, high)
                            } else {
                                (!is_merge).then(|| graph.whole(low, high))??
                            };
                            Some((at, whole))
                        },
                    );
                found
                    .map(|(at, whole)| (highs.remove(at), wholes.push((whole, is_subtracted))))
                    .is_none()
            });
        }
        for (high, is_subtracted) in highs {
            let low = if is_subtracted { 0 } else { constant as u32 };
            constant -= u64::from(low);
            let low = graph.constant(low.into(), 32);
            wholes.push((graph.pack(low, high), is_subtracted));
        }
        wholes.extend(
            lows.into_iter()
                .map(|(low, is_subtracted)| (graph.widen(low, 64, false), is_subtracted)),
        );
        let whole = total(graph, wholes, constant, 64);
        graph.low_words.insert(whole, *low_word);
        Some(graph.high(whole))
    }
}

fn total(graph: &mut Graph, mut terms: SmallVec<[(Id, bool); 3]>, constant: u64, bits: u32) -> Id {
    terms.sort_by_key(|term| term.1);
    let zero = graph.constant(0, bits);
    let sum = terms.into_iter().fold(zero, |sum, (term, is_subtracted)| {
        if is_subtracted { graph.subtract(sum, term) } else { graph.add(sum, term) }
    });
    graph.add_number(sum, constant as i64)
}
