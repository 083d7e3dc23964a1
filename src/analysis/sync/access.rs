//! The bytes of shared memory that an operation accesses.

use super::clock::{Agent, Moment};
use super::evaluate::SHARED_WINDOW;
use super::readers::unread_words;
use super::shadow::{Mark, Route, Strength, Touch};
use super::stage::{Act, Stage};
use super::values::{Held, Taint};
use super::warp::Chooser;
use crate::analysis::lanes::lanes_in;
use crate::analysis::pointers::WINDOW_BITS;
use crate::ir::Operator;
use crate::isa::Space;
use crate::isa::ptx::Queue;
use crate::isa::ptx::descriptors::Descriptor;

/// Only a tensor map or a descriptor's layout says how far an access goes, but it has at least these bytes.
const LEAST_BYTES: u32 = 16;
/// No block has more shared memory.
const MOST_BYTES: u32 = 1 << 18;
/// Accesses to this many words take as long as a step, and count as one.
const WORDS_PER_STEP: u32 = 16;

/// The bytes that one lane accesses.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    bytes: u32,
    /// The words that are loaded and never used, with a bit for each.
    unread: u32,
    is_write: bool,
}

impl Stage<'_> {
    /// An operand's address, and the lanes in which it lies in this block's shared memory.
    pub fn shared_address(&mut self, act: Act, position: usize, space: Space) -> (Held, u32) {
        let [low, high] = self.wide_operand(act, position);
        let lanes = match space {
            Space::Shared => act.lanes,
            Space::Generic => high.lanes_where(|it| it == SHARED_WINDOW) & act.lanes,
            _ => 0,
        };
        let is_own = |it: u32| it >> WINDOW_BITS == 0 || !self.script.is_whole;
        let lanes = lanes & low.lanes_where(is_own) & !low.taint.lost;
        (low, lanes)
    }

    /// The lanes in which an address rests on no guess. Outside a kernel, the guesses are far apart.
    fn sure_lanes(&self, address: &Held) -> u32 {
        let Taint { argument, data, lost, .. } = address.taint;
        !(data | lost | if self.script.is_whole { argument } else { 0 })
    }

    pub fn new_touch(&mut self, act: Act, route: Route, end: Moment) -> u32 {
        let warp = &self.warps[act.warp];
        let products = warp.work[Queue::Product as usize].count();
        self.touches.push(Touch {
            step: act.step,
            warp: act.warp,
            route,
            strength: Strength::of(&self.script.operation(act.step).operator),
            may_lack_lanes: act.chooser > Some(Chooser::GridEnd),
            conditions: warp.conditions.iter().fold(act.guard_sources, |all, it| all | it.sources),
            end,
            next_product: Agent::queue(act.warp, Queue::Product).at(products + 1),
            steps_run: warp.steps_run,
            acquires: warp.acquires,
        });
        self.touches.len() as u32 - 1
    }

    /// An ordinary load, store or atomic operation.
    pub fn access_plainly(&mut self, act: Act) {
        let operator = &self.script.operation(act.step).operator;
        // Threads that signal through memory order their accesses in ways that are not followed.
        // What an atomic operation gives is no guess, so outside a loop the code that it chooses is passed over.
        let may_wait = match operator {
            Operator::Load(_) => Strength::of(operator) == Strength::Volatile,
            Operator::Atomic(..) => self.script.is_in_loop(act.step),
            _ => false,
        };
        if may_wait && self.script.cues[act.step].is_needed {
            self.follows_warps = false;
        }
        if self.script.cues[act.step].may_access_shared {
            let now = self.warps[act.warp].now();
            let touch =
                (!self.script.is_about_lanes).then(|| self.new_touch(act, Route::Plain, now));
            if touch.is_some() || !matches!(operator, Operator::Load(_)) {
                self.access_operands(act, touch);
            }
            self.remember_store(act);
        }
    }

    /// Without a touch, the accesses only make the contents unknown.
    pub fn access_operands(&mut self, act: Act, touch: Option<u32>) {
        let (script, operation) = (self.script, self.script.operation(act.step));
        let mbarrier = script.position(act.step, "mbarrier");
        for position in
            (0..script.function.operands(operation).len()).filter(|&it| Some(it) != mbarrier)
        {
            let Some(reach) = script.function.reach(operation, position) else { continue };
            if !matches!(reach.space, Space::Shared | Space::Generic) {
                continue;
            }
            let (address, lanes) = self.shared_address(act, position, reach.space);
            let lanes = lanes & !script.traits(act.step).lanes_without_address;
            let size = self.named(act, "size").filter(|it| it.is_exact(act.lanes));
            let bytes = reach.bytes.or(size.map(|it| it.first(act.lanes)));
            let bytes = bytes.unwrap_or(LEAST_BYTES).min(MOST_BYTES);
            let sure = if act.is_doubtful() { 0 } else { self.sure_lanes(&address) };
            // A warp's reduction through volatile memory reads on into the next warp's, and uses only lane 0's sum.
            let is_volatile = Strength::of(&operation.operator) == Strength::Volatile;
            let sure = if is_volatile && !reach.is_written { sure & 1 } else { sure };
            let find = || unread_words(script, act.step);
            let unread = *self.notes.unread_words.entry(act.step).or_insert_with(find);
            let (mut previous, mut words) = (None, 0);
            for lane in lanes_in(lanes) {
                let (start, touch) = (address.lane(lane), touch.filter(|_| sure >> lane & 1 == 1));
                if previous.replace(start) != Some(start) {
                    let span = Span { start, bytes, unread, is_write: reach.is_written };
                    self.access_span(touch, lane, span);
                    words += bytes.div_ceil(4);
                }
            }
            self.warps[act.warp].steps_run += words / WORDS_PER_STEP;
        }
    }

    /// The matrices that a tensor core's descriptors name.
    pub fn access_matrices(&mut self, act: Act, touch: u32) {
        let Operator::Generic(mnemonic) = &self.script.operation(act.step).operator else { return };
        for name in ["a", "b", "descriptor"] {
            let is_matrix = Descriptor::of(mnemonic, name)
                .is_some_and(|it| !matches!(it, Descriptor::Instruction(_)));
            let position = self.script.position(act.step, name).filter(|&position| {
                let operands = self.script.function.operands(self.script.operation(act.step));
                is_matrix && !operands[position].is_address()
            });
            let Some(descriptor) = position.map(|it| self.operand(act, it)) else { continue };
            if descriptor.is_exact(act.lanes) && !act.is_doubtful() {
                let (lane, start) =
                    (act.lanes.trailing_zeros(), Descriptor::start(descriptor.first(act.lanes)));
                let span = Span { start, bytes: LEAST_BYTES, unread: 0, is_write: false };
                self.access_span(Some(touch), lane as usize, span);
            }
        }
    }

    fn access_span(&mut self, touch: Option<u32>, lane: usize, span: Span) {
        let (Span { start, unread, is_write, .. }, end) =
            (span, span.start.saturating_add(span.bytes));
        if touch.is_some() && !self.script.is_exactly_sized() {
            self.has_overrun |= self.script.is_outside_variables(start);
        }
        let words = start / 4..end.div_ceil(4);
        for word in words.filter(|it| unread.unbounded_shr(it - start / 4) & 1 == 0) {
            let (from, to) = (start.max(word * 4) - word * 4, (end - word * 4).min(4));
            let bytes = ((1u8 << to) - 1) >> from << from;
            if is_write {
                self.shared.cell(word).known &= !bytes;
            }
            if let Some(touch) = touch {
                self.touch_shared(Mark { touch, lane: lane as u8, bytes }, word, is_write);
            }
        }
    }

    fn remember_store(&mut self, act: Act) {
        let Operator::Store(access) = self.script.operation(act.step).operator else { return };
        if !self.script.cues[act.step].is_needed || act.is_doubtful() {
            return;
        }
        let (address, lanes) = self.shared_address(act, 0, access.space());
        let (size, template) = (access.ty.bytes(), self.template(act.step));
        let words = (0..).zip(&template.stored).flat_map(|(index, element)| {
            let words = element.iter().flat_map(|wide| [(0, wide.low), (4, wide.high)]);
            words
                .filter(|&(within, _)| within < size)
                .map(move |(within, it)| (index * size + within, it))
        });
        for (offset, formula) in words {
            let value = self.evaluate(act, formula);
            // What is not followed, such as a float, is as good as any data.
            for lane in lanes_in(lanes & !value.taint.lost) {
                let at = address.lane(lane).wrapping_add(offset);
                let bytes = ((1u8 << size.min(4)) - 1) << (at % 4) & 15;
                let taint = (value.taint | address.taint).within(1 << lane);
                self.shared.cell(at / 4).store(bytes, value.lane(lane), taint);
            }
        }
    }
}
