//! Holds each access against the earlier ones to the same word.

use super::fault::{Fault, Finding, Lapse, Place};
use super::readers::{is_peek, may_be_dropped};
use super::shadow::{Cell, Mark, Route, Strength, Touch};
use super::stage::Stage;
use crate::isa::WARP_SIZE;
use crate::isa::ptx::Queue;

/// One end of a conflict.
#[derive(Clone, Copy)]
struct End {
    touch: Touch,
    lane: u8,
    is_write: bool,
}

impl End {
    fn is_strong(self) -> bool {
        self.touch.strength != Strength::Ordinary
    }

    fn reads(self) -> bool {
        !self.is_write || self.touch.strength == Strength::Atomic
    }

    fn thread(self) -> u32 {
        self.touch.warp as u32 * WARP_SIZE + u32::from(self.lane)
    }
}

impl Stage<'_> {
    pub fn touch_shared(&mut self, mark: Mark, word: u32, is_write: bool) {
        let (cell, touches) = (self.shared.cell(word), &self.touches);
        let (own, touch_of) =
            (&touches[mark.touch as usize], |it: Mark| &touches[it.touch as usize]);
        // Most accesses are ordinary reads of what was written long before, and need no closer look.
        let is_quiet = !is_write
            && own.route == Route::Plain
            && (cell.write.bytes == 0
                || self.warps[own.warp].clock.has_seen(touch_of(cell.write).end))
            && cell
                .reads
                .iter()
                .all(|&it| it.bytes == 0 || touch_of(it).strength != Strength::Atomic);
        if is_quiet {
            return cell.note_read(mark, |it| touches[it as usize].warp);
        }
        let (cell, place) =
            (*cell, |stage: &Stage| stage.place(word * 4 + mark.bytes.trailing_zeros()));
        *self.shared.cell(word) = self.touch_cell(cell, mark, is_write, place);
    }

    /// `band` is a run of 16 lanes of tensor memory.
    pub fn touch_tensor(&mut self, touch: u32, band: u32, column: u32, is_write: bool) {
        let word = band << 16 | column;
        let (cell, mark) = (*self.tensor.shadow.cell(word), Mark { touch, lane: 0, bytes: 15 });
        *self.tensor.shadow.cell(word) =
            self.touch_cell(cell, mark, is_write, |_| Place::Tensor(column));
    }

    fn touch_cell(
        &mut self,
        mut cell: Cell,
        mark: Mark,
        is_write: bool,
        place: impl Fn(&Stage) -> Place,
    ) -> Cell {
        let end = |stage: &Stage, it: Mark, is_write: bool| {
            let touch = stage.touches[it.touch as usize];
            End { touch, lane: it.lane, is_write: is_write || touch.strength == Strength::Atomic }
        };
        let later = end(self, mark, is_write);
        // The atomic operations of several warps are kept side by side, as reads are.
        let replaces = is_write && later.touch.strength != Strength::Atomic;
        let write = (cell.write.bytes & mark.bytes != 0).then(|| end(self, cell.write, true));
        if replaces {
            let twin = write.filter(|it| it.touch.step == later.touch.step);
            self.has_collided |= twin.is_some_and(|it| {
                it.thread() != later.thread()
                    && (cell.write.touch == mark.touch || !self.is_over(it.touch, later.touch.warp))
            });
            cell.is_rewritten = twin
                .is_some_and(|it| cell.is_rewritten || !self.is_over(it.touch, later.touch.warp));
        }
        let reads = cell.reads.map(|it| {
            let read = (it.bytes & mark.bytes != 0).then(|| end(self, it, false));
            read.filter(|it| is_write || it.is_write)
        });
        // A write that has been read is as good as that read.
        let was_read = cell.reads[0].bytes != 0 && cell.reads[0].touch > cell.write.touch;
        for earlier in write.into_iter().chain(reads.into_iter().flatten()) {
            let is_plain = [earlier, later].iter().all(|it| it.touch.route == Route::Plain);
            if !self.is_over(earlier.touch, later.touch.warp) {
                let are_strong = earlier.is_strong() && later.is_strong();
                if !(is_plain && (are_strong || cell.is_rewritten || self.script.may_poll)) {
                    self.report_unordered(earlier, later, place(self));
                }
            } else if earlier.touch.route.is_ordinary()
                && !later.touch.route.is_ordinary()
                && !(earlier.is_write && is_write && was_read)
            {
                self.check_proxy_fence(earlier, later, &place);
            }
        }
        if replaces {
            cell.write = mark;
        } else {
            cell.note_read(mark, |it| self.touches[it as usize].warp);
        }
        cell
    }

    /// Whether a warp knows that an access has ended.
    fn is_over(&self, touch: Touch, warp: usize) -> bool {
        let clock = &self.warps[warp].clock;
        clock.has_seen(touch.end)
            || (touch.route == Route::Plain && clock.has_seen(touch.next_product))
    }

    /// Whether two ends meet in every launch, and all that could order them is followed.
    fn is_comparable(&self, earlier: End, later: End) -> bool {
        let is_by_lane = |it: End| it.touch.route.is_ordinary();
        let is_one_thread =
            earlier.lane == later.lane || !is_by_lane(earlier) || !is_by_lane(later);
        // Another guess might leave out just the threads that meet.
        let are_sure = !earlier.touch.may_lack_lanes && !later.touch.may_lack_lanes;
        match earlier.touch.warp == later.touch.warp {
            true => is_one_thread || (are_sure && self.script.is_sized()),
            false => are_sure && self.follows_warps,
        }
    }

    fn report_unordered(&mut self, earlier: End, later: End, place: Place) {
        let (first, second) = (earlier.touch, later.touch);
        let is_by_phase = match first.route {
            Route::Queued(Queue::Copy) => self.has_copy_arrivals,
            route => matches!(route, Route::Delivered | Route::Queued(Queue::TensorCore)),
        };
        // Copies that report to two phases of one mbarrier are two fillings of one stage.
        let is_refill = first.route == Route::Delivered
            && first.end.agent == second.end.agent
            && first.end != second.end;
        // Writes of one kind often overlap on purpose, and a tensor core keeps its own work in order.
        let is_alike = first.route == second.route
            && ((!earlier.reads() && !later.reads() && !is_refill)
                || first.route == Route::Queued(Queue::TensorCore));
        if is_alike || !self.is_comparable(earlier, later) || (is_by_phase && !self.follows_phases)
        {
            return;
        }
        let queue = match first.route {
            Route::Queued(queue) => Some(queue),
            Route::Delivered => None,
            Route::Plain => {
                let is_earlier_read = earlier.reads() && later.is_write;
                let (read, write) =
                    if is_earlier_read { (earlier, later) } else { (later, earlier) };
                let is_read_first = read.touch.steps_run < write.touch.steps_run;
                let gap = Some(if is_read_first { write.touch.step } else { read.touch.step });
                let fault = Fault::Race { place, is_read_first, gap };
                // Flags that are guessed alike may never be set together.
                let may_exclude = first.conditions & !second.conditions != 0
                    && second.conditions & !first.conditions != 0;
                if read.reads() && !may_exclude && !self.may_be_stale(read, write) {
                    self.report_between(read, write, fault);
                }
                return;
            }
        };
        let lapse = match queue {
            Some(queue) if !is_by_phase => {
                self.lapse(first.warp, queue, first.end.time, (second.warp, second.step))
            }
            _ => Lapse::Phase,
        };
        self.report_between(
            later,
            earlier,
            Fault::InFlight { place, is_write: later.is_write, queue, lapse },
        );
    }

    /// Pipelines refill a buffer that was read, with only a barrier between, so that is taken as enough.
    fn check_proxy_fence(&mut self, earlier: End, later: End, place: &impl Fn(&Stage) -> Place) {
        let (first, second) = (earlier.touch, later.touch);
        let is_needed = match earlier.is_write {
            true => self.follows_phases && (self.follows_warps || !self.script.is_sized()),
            false => first.warp == second.warp && first.acquires == second.acquires,
        };
        let is_fenced = self.warps[second.warp].clock.has_fenced(first.end);
        let is_seen = self.warps[second.warp].clock.has_seen(first.end);
        if is_needed && is_seen && !is_fenced && self.is_comparable(earlier, later) {
            let fault = Fault::ProxyFence { place: place(self), is_after_read: !earlier.is_write };
            self.report_between(later, earlier, fault);
        }
    }

    /// Code often loads without a condition, and then selects another value where the load was wrong.
    fn is_speculative(&mut self, End { touch, is_write, .. }: End) -> bool {
        let (script, known) = (self.script, &mut self.notes.droppable_loads);
        !is_write
            && touch.route == Route::Plain
            && *known.entry(touch.step).or_insert_with(|| may_be_dropped(script, touch.step))
    }

    /// Code looks at a maximum before it raises it, and an old value does no harm there.
    fn may_be_stale(&mut self, read: End, write: End) -> bool {
        let (script, step) = (self.script, read.touch.step);
        write.is_strong() && *self.notes.peeks.entry(step).or_insert_with(|| is_peek(script, step))
    }

    fn report_between(&mut self, own: End, other: End, fault: Fault) {
        // A thread's own copy is what it means to read, even if a selection follows.
        if own.thread() != other.thread()
            && (self.is_speculative(own) || self.is_speculative(other))
        {
            return;
        }
        let threads = Some([own.thread(), other.thread()]);
        let finding = Finding { threads, ..Finding::new(own.touch.step, other.touch.step, fault) };
        match other.touch.route {
            Route::Queued(queue) => {
                self.report_about(other.touch.warp, queue, other.touch.end.time, finding)
            }
            _ => self.report(finding),
        }
    }

    /// Why a piece of `owner`'s work is still in flight at an access.
    pub fn lapse(
        &self,
        owner: usize,
        queue: Queue,
        piece: u32,
        (warp, step): (usize, usize),
    ) -> Lapse {
        let work = &self.warps[owner].work[queue as usize];
        match &work.last_wait {
            _ if piece <= work.ended => Lapse::Unordered,
            Some((wait, started, groups)) if piece <= *started => {
                match groups.iter().position(|&last| last >= piece) {
                    Some(own) => {
                        Lapse::Allowed { wait: *wait, newer: (groups.len() - 1 - own) as u32 }
                    }
                    None => Lapse::Uncommitted { wait: *wait },
                }
            }
            _ if owner != warp => Lapse::Unordered,
            _ => {
                // Other warps need the copy too, so its wait belongs before the barrier.
                let barrier = self.warps[owner].last_barrier.filter(|(_, started)| {
                    matches!(queue, Queue::Copy | Queue::Bulk) && piece <= started[queue as usize]
                });
                let before = barrier.map_or(step, |(barrier, _)| barrier);
                Lapse::NoWait { before, is_committed: piece <= work.committed }
            }
        }
    }
}
