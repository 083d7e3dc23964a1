//! Tensor memory: its allocation, its release, and the columns that an operation accesses.

use super::clock::{Agent, GROUP_WARPS};
use super::fault::{Fault, Finding};
use super::stage::{Act, Stage};
use super::values::Taint;
use crate::isa::ptx::descriptors::Descriptor;
use crate::isa::ptx::{Duty, Queue};
use crate::isa::{Space, WARP_SIZE};

const QUEUES: [Queue; 3] = [Queue::TensorLoad, Queue::TensorStore, Queue::TensorCore];
/// Tensor memory has room for no more, so further ones are counted as one.
const MOST_ALLOCATIONS: usize = 16;

impl Stage<'_> {
    pub fn allocate(&mut self, act: Act) {
        let columns = self.operand(act, 1);
        self.tensor.is_lost |= !columns.is_exact(act.lanes) || self.script.is_machine_code();
        let (columns, first) = (
            columns.first(act.lanes),
            self.tensor.held.iter().map(|it| it.0).fold(0, u32::wrapping_add),
        );
        let clock = &self.warps[act.warp].clock;
        let relinquished = self.tensor.relinquished.filter(|&(_, moment)| clock.has_seen(moment));
        match (relinquished, self.tensor.last_allocation) {
            _ if self.tensor.is_lost || self.depends_on_launch(act) => {}
            (Some((other, _)), _) => {
                self.report(Finding::new(act.step, other, Fault::Relinquished))
            }
            (_, Some((earlier, other))) if columns > earlier => {
                self.report(Finding::new(
                    act.step,
                    other,
                    Fault::LargerAllocation { columns, earlier },
                ));
            }
            _ => {}
        }
        match self.tensor.held.get_mut(MOST_ALLOCATIONS) {
            Some((rest, _)) => *rest = rest.saturating_add(columns),
            None => self.tensor.held.push((columns, act.step)),
        }
        (self.tensor.last_allocation, self.tensor.freed) = (Some((columns, act.step)), None);
        let (address, lanes) = self.shared_address(act, 0, self.space_of(act.step, 0));
        if lanes != 0 {
            self.shared.cell(address.first(lanes) / 4).store(15, first, Taint::NONE);
        }
    }

    /// Whether the warp is one that a smaller block would lack.
    fn depends_on_launch(&self, act: Act) -> bool {
        act.warp > 0 && !self.script.is_sized()
    }

    pub fn space_of(&self, step: usize, position: usize) -> Space {
        let reach = self.script.function.reach(self.script.operation(step), position);
        reach.map_or(Space::Generic, |reach| reach.space)
    }

    pub fn free(&mut self, act: Act) {
        let columns = self.operand(act, 1);
        self.tensor.is_lost |= !columns.is_exact(act.lanes);
        // One call may free neighbouring allocations.
        let mut left = columns.first(act.lanes);
        let held = &mut self.tensor.held;
        held.sort_by_key(|it| it.0 == left);
        while let Some((own, step)) = held.pop_if(|_| left > 0) {
            held.extend((own > left).then(|| (own - left, step)));
            left = left.saturating_sub(own);
        }
        if !held.is_empty() || self.tensor.is_lost || self.depends_on_launch(act) {
            return;
        }
        self.tensor.freed = Some((act.step, self.warps[act.warp].now()));
        let owners = (0..self.warps.len()).filter(|&it| it == act.warp || self.follows_warps);
        for owner in Vec::from_iter(owners) {
            self.check_ended(act, owner, &QUEUES[..if self.follows_phases { 3 } else { 2 }]);
        }
    }

    /// A signal is taken to release tensor memory only if its receiver is out of sight, and nothing ever waits for the access.
    pub fn check_signal(&mut self, act: Act) {
        if self.has_tensor_core || (self.follows_warps && !self.script.is_clustered) {
            return;
        }
        for queue in [Queue::TensorLoad, Queue::TensorStore] {
            if !self.script.has(Duty::Drain(queue)) {
                self.check_ended(act, act.warp, &[queue]);
            }
        }
    }

    fn check_ended(&mut self, act: Act, owner: usize, queues: &[Queue]) {
        for &queue in queues {
            let work = &self.warps[owner].work[queue as usize];
            if !self.warps[act.warp].clock.has_seen(Agent::queue(owner, queue).at(work.count())) {
                let threads = Some([act.thread(), owner as u32 * WARP_SIZE]);
                let finding =
                    Finding::new(act.step, work.step_of(work.count()), Fault::Released { queue });
                self.report_about(owner, queue, work.count(), Finding { threads, ..finding });
            }
        }
    }

    pub fn access_tensor_memory(&mut self, act: Act, queue: Queue, touch: u32) {
        if let Some((other, moment)) = self.tensor.freed
            && (self.follows_warps || moment.agent == Agent::warp(act.warp))
        {
            let finding = Finding::new(act.step, other, Fault::Freed);
            self.report(Finding { threads: Some([act.thread(); 2]), ..finding });
        }
        let (function, operation) = (self.script.function, self.script.operation(act.step));
        let mut is_first = true;
        for position in 0..function.operands(operation).len() {
            let reach = function.reach(operation, position).filter(|it| it.space == Space::Tensor);
            let Some(reach) = reach else { continue };
            let columns = if std::mem::take(&mut is_first) { self.columns(act, queue) } else { 1 };
            let address = self.operand(act, position);
            if !address.is_exact(act.lanes) || act.is_doubtful() {
                continue;
            }
            // A warp reaches only its own quarter of the lanes.
            let own = (act.warp % GROUP_WARPS) as u32;
            let quarters = match queue {
                Queue::TensorCore if columns > 1 => 0..GROUP_WARPS as u32,
                Queue::TensorCore => 0..1,
                _ => own..own + 1,
            };
            // A product of 64 rows takes one half of each quarter.
            let (first, half) =
                (address.first(act.lanes) & 0xffff, address.first(act.lanes) >> 20 & 1);
            for (quarter, column) in
                quarters.flat_map(|it| (first..first + columns).map(move |column| (it, column)))
            {
                self.touch_tensor(touch, 2 * quarter + half, column, reach.is_written);
            }
        }
    }

    /// How many columns the first address certainly stands for.
    fn columns(&mut self, act: Act, queue: Queue) -> u32 {
        let (script, step) = (self.script, act.step);
        if queue != Queue::TensorCore {
            let operands = script.function.operands(script.operation(step));
            let registers = operands.iter().map(|it| it.values().count() as u32).max().unwrap_or(1);
            return if script.traits(step).has_register_per_column { registers } else { 1 };
        }
        let is_plain = script.traits(step).is_plain_product;
        let descriptor =
            self.named(act, "descriptor").filter(|it| is_plain && it.is_exact(act.lanes));
        descriptor.map_or(1, |it| Descriptor::product_columns(it.first(act.lanes)).max(1))
    }
}
