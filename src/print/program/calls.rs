//! Runs a call. The registers that machine code shares with a callee become arguments and results.

use smol_str::format_smolstr;

use super::code::{Action, Effect};
use super::convention::{self, FIRST_ARGUMENT, RESULT_WORDS};
use super::graph::{Base, Id, Op};
use super::machine::{Machine, width_of};
use super::types::integer_mode;
use crate::ir::Computation::And;
use crate::ir::{Operand, Operation, Side, Test, Value};
use crate::isa::driver;
use crate::isa::ptx::Type;

/// The values for which a switch takes the label of a key. A table for Maxwell may hold the
/// address of the scheduling word above the target.
pub(super) fn keys_for(key: Value, test: Test) -> Vec<u32> {
    let key = key.number32().unwrap_or(0);
    if test == Test::Equal || key % 32 != 8 { vec![key] } else { vec![key - 8, key] }
}

impl Machine<'_> {
    /// Only words pass between routines, so a predicate goes as 0 or 1.
    pub fn word_from(&mut self, id: usize) -> Id {
        let value = self.get(id);
        let graph = self.graph();
        if graph.bits(value) == 32 || graph.is_undefined(value) {
            return graph.resize(value, 32, false);
        }
        let (one, zero) = (graph.constant(1, 32), graph.constant(0, 32));
        graph.select(value, one, zero)
    }

    pub fn word_for(&mut self, id: usize, word: Id) -> Id {
        let zero = self.graph().constant(0, 32);
        match width_of(id) {
            1 => self.graph().compare(Test::NotEqual, integer_mode(32, false), word, zero),
            _ => word,
        }
    }

    pub fn call(&mut self, callee: &Operand) {
        let address = match *callee {
            Operand::Value(Value::Label(entry)) => return self.call_routine(entry as usize),
            _ => self.read_operand(callee, Type::U64),
        };
        let name = match self.program.graph[address].op {
            Op::Address(Base::Symbol(symbol)) => Some(&self.function[symbol].name),
            Op::InBank(bank, offset) => {
                self.layout.bank(bank).and_then(|it| Some(&it.relocation_at(offset.into())?.symbol))
            }
            _ => None,
        };
        let Some(name) = name.cloned() else {
            self.fault("it calls an address that is not known");
            self.add_statement(Action::Unknown, Effect::Acts, &[address], &[]);
            return;
        };

        let (args, results): (Vec<Id>, Vec<Value>) = match driver::prototype(&name) {
            Some(prototype) => {
                let mut next = 0u32;
                let args = prototype.arguments.iter().map(|&bits| {
                    next = next.next_multiple_of(bits / 32) + bits / 32;
                    self.read_bits(registers_at(next - bits / 32, bits), bits, false)
                });
                (
                    args.collect(),
                    prototype.result.map(|bits| registers_at(0, bits)).into_iter().collect(),
                )
            }
            None => {
                if !self.defined.contains(&name) {
                    self.fault(format_smolstr!(
                        "the listing lacks `{name}`, so its arguments are unknown"
                    ));
                }
                if self.graph().has_relative_generics {
                    self.fault("a callee that was compiled on its own would look for shared memory where the listing's target has it");
                }
                let args =
                    convention::argument_registers().map(|it| self.read_register(it)).collect();
                (args, (0..RESULT_WORDS).map(|word| registers_at(word, 32)).collect())
            }
        };
        let widths: Vec<u32> =
            results.iter().map(|it| 32 * it.registers().count() as u32).collect();
        let callee = self.defined.contains(&name).then(|| name.clone());
        let name = callee.clone().map_or(name, convention::defined_name);
        self.program.outside_callees.extend(callee);
        let values = self.add_statement(Action::CallOut(name), Effect::Acts, &args, &widths);
        results.into_iter().zip(values).for_each(|(to, value)| self.write(to, value, false));
    }

    fn call_routine(&mut self, entry: usize) {
        let index = self.outlines.by_entry[&entry];
        let callee = &self.outlines.routines[index];
        let mut args: Vec<Id> = callee.touched.ids().map(|id| self.word_from(id)).collect();
        args.extend(callee.parameter_words.iter().map(|&offset| self.read_parameter(offset, 32)));
        let widths = vec![32; callee.written.ids().count()];
        let results = self.add_statement(Action::Call(index), Effect::Acts, &args, &widths);
        for (id, result) in callee.written.ids().zip(results) {
            let value = self.word_for(id, result);
            self.set(id, value);
        }
    }

    /// A call through a pointer, which holds the offset of one of the listing's callees. The last is the default.
    pub fn call_one_of(&mut self, operation: &Operation, test: Test, guard: Option<Id>) {
        let [selector, keys, labels] = self.function.operands(operation) else { return };
        let selector = self.read_operand(selector, Type::U32);
        let mut is_left = guard.unwrap_or_else(|| self.graph().constant(1, 1));
        let last = labels.values().count().saturating_sub(1);
        for (position, (key, label)) in keys.values().zip(labels.values()).enumerate() {
            let (graph, keys) = (self.graph(), keys_for(key, test));
            let (distance, span) =
                (graph.add_number(selector, -i64::from(keys[0])), graph.constant(8, 32));
            let key = graph.constant(keys[0].into(), 32);
            let is_meant = match keys.len() {
                _ if position == last => graph.constant(1, 1),
                1 => graph.compare(Test::Equal, integer_mode(32, false), selector, key),
                _ => graph.compare(Test::LessOrEqual, integer_mode(32, false), distance, span),
            };
            let (is_chosen, is_passed) = (graph.logic(And, is_left, is_meant), graph.not(is_meant));
            is_left = graph.logic(And, is_left, is_passed);
            self.in_region(is_chosen, |machine| machine.call(&label.into()));
            self.close_region();
        }
    }
}

/// The register or the pair that lies some words after the first argument.
fn registers_at(word: u32, bits: u32) -> Value {
    let first = FIRST_ARGUMENT.plus(word);
    if bits == 64 {
        Value::Pair(Side::Register(first), Side::Register(first.plus(1)))
    } else {
        Value::Register(first)
    }
}
