//! The machine moves two words in one access as it moves a 64-bit value. Where they are only ever
//! used apart, the access becomes one of a vector.

use rustc_hash::FxHashMap;

use super::code::{Action, Instruction, Program, Slot};
use super::forms::mnemonic_of;
use super::graph::{Id, Op};
use crate::ir::{Access, Operator};
use crate::isa::ptx::Type;

impl Program {
    pub(super) fn split_pairs(&mut self) {
        let (mut uses, mut halves) =
            (vec![0u32; self.graph.len()], FxHashMap::<Id, Vec<Id>>::default());
        for id in self.live_nodes() {
            self.graph[id].args.iter().for_each(|arg| uses[arg.index()] += 1);
            if matches!(self.graph[id].op, Op::Low | Op::High) && self.graph.bits(id) == 32 {
                halves.entry(self.graph[id].args[0]).or_default().push(id);
            }
        }
        for (_, block) in self.reachable_blocks() {
            let passed = block.edges.iter().flat_map(|edge| &edge.args);
            block.end_values().iter().chain(passed).for_each(|value| uses[value.index()] += 1);
        }
        for id in self.live_nodes().collect::<Vec<_>>() {
            let Op::Statement(index) = self.graph[id].op else { continue };
            let statement = &mut self.statements[index as usize];
            let Action::Instruction(Instruction { operator, mnemonic, operands }) =
                &mut statement.action
            else {
                continue;
            };
            let is_pair = |access: &Access| {
                access.count == 1 && access.ty.bits() == 64 && access.ordering.is_none()
            };
            let Some(access) = operator.access().filter(is_pair) else { continue };
            let (vector, ty) = (Access { ty: Type::B32, count: 2, ..access }, Type::B32);
            match (&*operator, &statement.results[..], self.graph.parts(id).1) {
                (Operator::Load(_), &[whole], _)
                    if let Some(&[one, other]) = halves.get(&whole).map(Vec::as_slice)
                        && uses[whole.index()] == 2
                        && self.graph[one].op != self.graph[other].op =>
                {
                    let parts =
                        if self.graph[one].op == Op::Low { [one, other] } else { [other, one] };
                    for (position, part) in (0..).zip(parts) {
                        self.graph.redefine(part, Op::Result(position), &[id]);
                        self.graph.node_mut(part).home = self.graph[id].home;
                    }
                    (statement.results, self.is_live[whole.index()]) = (parts.into(), false);
                    operands[0] =
                        Slot::Vector((0..2).map(|result| Slot::Write { result, ty }).collect());
                    *operator = Operator::Load(vector);
                }
                (Operator::Store(_), _, [address, whole, ..])
                    if self.graph[whole].op == Op::Pack && uses[whole.index()] == 1 =>
                {
                    let [low, high, ..] = self.graph.parts(whole).1;
                    self.graph.node_mut(id).args = [address, low, high][..].into();
                    self.is_live[whole.index()] = false;
                    operands[1] = Slot::Vector(
                        (1..3).map(|arg| Slot::Read { arg, ty, takes_literal: true }).collect(),
                    );
                    *operator = Operator::Store(vector);
                }
                _ => continue,
            }
            *mnemonic = mnemonic_of(operator);
        }
    }
}
