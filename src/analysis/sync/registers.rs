//! The registers that work in flight owns.

use smallvec::SmallVec;

use super::fault::{Fault, Finding, Place};
use super::stage::{Act, Stage};
use super::warp::Busy;
use crate::ir::flow::RegisterId;
use crate::ir::{Computation, Operand, Operator};
use crate::isa::ptx::Queue;

fn entry<T: Clone>(table: &mut Vec<Option<T>>, register: RegisterId) -> &mut Option<T> {
    table.resize(table.len().max(register as usize + 1), None);
    &mut table[register as usize]
}

fn registers_of(operand: &Operand) -> impl Iterator<Item = RegisterId> {
    operand.values().flat_map(|value| value.registers()).filter_map(|register| register.id())
}

impl Stage<'_> {
    /// A `wgmma` owns its accumulator, and its first factor if that is in registers.
    pub fn claim_for_product(&mut self, act: Act, piece: u32) {
        let operands = self.script.function.operands(self.script.operation(act.step));
        let matrices =
            operands.iter().take(2).enumerate().filter(|(_, it)| matches!(it, Operand::Vector(_)));
        let (warp, mut unfenced) = (&mut self.warps[act.warp], None);
        for (position, matrix) in matrices {
            for register in registers_of(matrix) {
                let accessed =
                    entry(&mut warp.accessed, register).filter(|it| it.1 == warp.product_fences);
                unfenced = unfenced.or(accessed.map(|(step, _)| (register, step)));
                *entry(&mut warp.busy, register) =
                    Some(Busy { queue: Queue::Product, piece, is_result: position == 0 });
            }
        }
        if unfenced.is_some() || (warp.product_fences == 0 && self.script.is_whole) {
            let (register, other) = unfenced.unzip();
            self.report(Finding::new(act.step, other, Fault::ProductFence { register }));
        }
    }

    /// Using a result of a load from tensor memory waits for that load. Machine code has scoreboards for this.
    pub fn claim_loaded(&mut self, act: Act, queue: Queue, piece: u32) {
        let warp = &mut self.warps[act.warp];
        if self.script.is_machine_code() {
            return warp.end_work(queue, piece);
        }
        self.script.function.visit_writes(self.script.operation(act.step), |register, _| {
            if let Some(id) = register.id() {
                *entry(&mut warp.busy, id) = Some(Busy { queue, piece, is_result: true });
            }
        });
    }

    /// Holds an operation's reads and writes against the work in flight.
    pub fn access_registers(&mut self, act: Act) {
        let (function, operation) = (self.script.function, self.script.operation(act.step));
        let mut accesses = SmallVec::<[(RegisterId, bool); 8]>::new();
        function.visit_reads(operation, |it| accesses.extend(it.id().map(|id| (id, false))));
        function.visit_writes(operation, |it, _| accesses.extend(it.id().map(|id| (id, true))));
        // A move of PTX only gives a value another name, which ptxas removes.
        let is_renaming = !self.script.is_machine_code()
            && matches!(operation.operator, Operator::Compute(Computation::Move, _));
        let (mut source, is_guard) = (None, |it: &(RegisterId, bool)| {
            operation.guard.is_some_and(|guard| guard.register.id() == Some(it.0))
        });
        for (register, is_write) in accesses.into_iter().filter(|it| !is_guard(it)) {
            let warp = &mut self.warps[act.warp];
            let busy = warp.busy.get(register as usize).copied().flatten();
            let is_spoilt = |it: &Busy| {
                it.queue == Queue::TensorLoad && warp.spoilt_loads.contains_key(&it.piece)
            };
            let busy =
                busy.filter(|it| it.piece > warp.work[it.queue as usize].ended || is_spoilt(it));
            match (is_renaming, is_write, source) {
                (true, false, _) => {
                    source = Some((busy, *entry(&mut warp.accessed, register)));
                    continue;
                }
                (true, true, Some((busy, accessed))) => {
                    *entry(&mut warp.busy, register) = busy;
                    *entry(&mut warp.accessed, register) = accessed;
                    continue;
                }
                _ => {}
            }
            // Compilers set an accumulator to zero after the fence, and ptxas moves that before it.
            if self.has_products {
                let is_constant = is_renaming && warp.product_fences > 0;
                *entry(&mut warp.accessed, register) =
                    (!is_constant).then_some((act.step, warp.product_fences));
            }
            match busy {
                Some(Busy { queue: Queue::TensorLoad, piece, .. }) => {
                    warp.end_work(Queue::TensorLoad, piece);
                    let spoilt = warp.spoilt_loads.remove(&piece).filter(|_| !is_write);
                    spoilt.into_iter().for_each(|finding| self.report(finding));
                }
                Some(Busy { queue, piece, is_result }) if is_result || is_write => {
                    let other = warp.work[queue as usize].step_of(piece);
                    let lapse = self.lapse(act.warp, queue, piece, (act.warp, act.step));
                    let fault = Fault::InFlight {
                        place: Place::Register(register),
                        is_write,
                        queue: Some(queue),
                        lapse,
                    };
                    self.report(Finding::new(act.step, other, fault));
                }
                _ => {}
            }
        }
    }
}
