//! Gives the registers that matter their new values.

use smallvec::SmallVec;

use super::evaluate::given;
use super::guess::Source;
use super::stage::{Act, Stage};
use super::values::{ALL, Held, Taint};
use crate::analysis::pointers::WINDOW_BITS;
use crate::ir::flow::RegisterId;
use crate::ir::{Access, Operand, Operator, Value, Vote};
use crate::isa::ptx::{Traits, TypeClass};
use crate::isa::{Space, Word};
use crate::model::Instructions;

type Results = SmallVec<[(RegisterId, [Held; 2]); 2]>;

pub(super) fn narrow(low: Held) -> [Held; 2] {
    [low, Held::exact(0)]
}

impl Stage<'_> {
    /// `guard` is what the operation's guard rests on.
    pub fn compute(&mut self, act: Act, guard: Taint) {
        let (function, operation) = (self.script.function, self.script.operation(act.step));
        let outputs: SmallVec<[[Held; 2]; 2]> = match operation.operator {
            Operator::Load(access) if let Some(entry) = self.table_entry(act, access) => {
                [narrow(entry)].into_iter().collect()
            }
            Operator::Load(access) if self.is_plain_load(act, access) => self.load(act, access),
            _ if let Some(estimate) = self.estimate(act) => {
                [narrow(estimate)].into_iter().collect()
            }
            Operator::MapToBlock(..) => {
                let ([low, high], block) = (self.wide_operand(act, 1), self.operand(act, 2));
                let moved = |it: u32, block: u32| it & !(ALL << WINDOW_BITS) | block << WINDOW_BITS;
                [[low.zip(&block, moved), high]].into_iter().collect()
            }
            _ => self.warp_wide(act).into_iter().map(narrow).collect(),
        };
        let mut results = self.assigned(act, outputs);
        if results.is_empty() {
            for (register, wide) in &self.template(act.step).results {
                results.push((*register, [wide.low, wide.high].map(|it| self.evaluate(act, it))));
            }
        }
        let mut unfollowed = SmallVec::<[RegisterId; 4]>::new();
        function.visit_writes(operation, |it, _| unfollowed.extend(it.id()));
        if matches!(operation.operator, Operator::Store(_)) {
            unfollowed.extend(function.frame_slots(operation).unwrap_or_default());
        }
        unfollowed.retain(|register| results.iter().all(|it| it.0 != *register));
        for register in unfollowed {
            self.set(act, register, [Held::LOST; 2], guard);
        }
        for (register, words) in results {
            self.set(act, register, words, guard);
        }
    }

    /// Writes the values of the first operand.
    pub fn output(&mut self, act: Act, outputs: impl IntoIterator<Item = [Held; 2]>) {
        for (register, words) in self.assigned(act, outputs) {
            self.set(act, register, words, Taint::NONE);
        }
    }

    fn assigned(&self, act: Act, outputs: impl IntoIterator<Item = [Held; 2]>) -> Results {
        let operands = self.script.function.operands(self.script.operation(act.step));
        let mut results = Results::new();
        for (value, words) in operands.iter().take(1).flat_map(|it| it.values()).zip(outputs) {
            let ids = value.registers().filter_map(|register| register.id());
            match value {
                Value::Register(_) => results.extend(ids.zip([words])),
                Value::Pair(..) => results.extend(ids.zip(words.map(narrow))),
                _ => {}
            }
        }
        results
    }

    fn set(&mut self, act: Act, register: RegisterId, words: [Held; 2], guard: Taint) {
        let Some(&Some(slot)) = self.script.slots.get(register as usize) else { return };
        let (warp, guard) =
            (&self.warps[act.warp], self.choose_by(Act { lanes: ALL, ..act }, guard));
        let doubt = if act.is_doubtful() { Taint::DATA | Taint::VARIES } else { Taint::NONE };
        let [mut low, mut high] = words.map(|word| word.tainted(doubt));
        if act.lanes != warp.live {
            low = low.blend(act.lanes, &self.register(act.warp, register, Word::Low));
            high = high.blend(act.lanes, &self.register(act.warp, register, Word::High));
        }
        self.warps[act.warp].values[slot as usize] = Some([low.tainted(guard), high]);
    }

    /// The results of an operation that looks at the whole warp. They are empty for any other.
    fn warp_wide(&mut self, act: Act) -> SmallVec<[Held; 2]> {
        let operation = self.script.operation(act.step);
        let presence = if act.is_guessed() { Taint::ARGUMENT | Taint::VARIES } else { Taint::NONE };
        let first = match operation.operator {
            Operator::ActiveLanes => Held::same(act.lanes, presence),
            Operator::Shuffle(shuffle, _) => return self.shuffled(act, shuffle).into(),
            Operator::Vote(vote, _) => {
                let votes = self.operand(act, 1);
                let yes = votes.lanes_where(|it| it & 1 == 1) & act.lanes;
                let number = match vote {
                    Vote::Ballot => yes,
                    Vote::All => (yes == act.lanes).into(),
                    Vote::Any => (yes != 0).into(),
                    Vote::Same => (yes == 0 || yes == act.lanes).into(),
                };
                Held::same(number, votes.taint.spread(act.lanes) | presence)
            }
            _ => match self.script.traits(act.step) {
                Traits { elects: true, .. } => {
                    let leader = act.lanes.trailing_zeros();
                    let is_leader = Held::each(Taint::NONE, |lane| (lane as u32 == leader).into());
                    return [Held::exact(leader), is_leader].into();
                }
                // No other block's work is taken over.
                Traits { queries_cancel: true, .. } => {
                    return SmallVec::from_elem(Held::same(0, Taint::DATA), 4);
                }
                _ => return SmallVec::new(),
            },
        };
        [first].into_iter().collect()
    }

    /// A function's own bank holds the compiler's constants, such as the tables of its jumps.
    fn table_entry(&self, act: Act, access: Access) -> Option<Held> {
        let (script, Instructions::Sass(listing)) = (self.script, self.script.instructions) else {
            return None;
        };
        let &[
            _,
            Operand::Value(Value::Memory { space: Space::Bank(bank @ 1..), index, offset, .. }),
        ] = script.function.operands(script.operation(act.step))
        else {
            return None;
        };
        let section = script.elf?.own_bank(bank.into(), listing.name.as_ref()?)?;
        let read = |at: u32| section.read(at.into(), 4).filter(|_| access.bytes() == 4);
        let address = self
            .register(act.warp, index?.id()?, Word::Low)
            .map(|it| it.wrapping_add_signed(offset));
        let unknown = Taint::LOST.within(address.lanes_where(|at| read(at).is_none()));
        Some(address.map(|at| read(at).unwrap_or(0) as u32).tainted(unknown))
    }

    /// The template knows a spilled value, and where machine code has its parameters.
    fn is_plain_load(&self, act: Act, access: Access) -> bool {
        match access.space() {
            Space::Local | Space::Bank(_) => false,
            Space::Param => !self.script.is_machine_code(),
            _ => self.script.function.frame_slots(self.script.operation(act.step)).is_none(),
        }
    }

    fn load(&mut self, act: Act, access: Access) -> SmallVec<[[Held; 2]; 2]> {
        let (address, in_shared) = self.shared_address(act, 1, access.space());
        let size = access.ty.bytes();
        let is_signed = access.ty.class() == TypeClass::Signed;
        let unused = 32 - 8 * size.min(4);
        let extend = |it: u32| match is_signed {
            true => ((it << unused) as i32 >> unused) as u32,
            false => it << unused >> unused,
        };
        let mut word = |offset: u32, word: Word| {
            let source = match access.space() {
                Space::Param => Source::Argument(address.lane(0).wrapping_add(offset)),
                _ => Source::Load(act.step, offset),
            };
            let guess = self.guess_for(act, source).tainted(address.taint);
            let is_given = access.space() == Space::Param && !self.script.is_whole;
            let guessed = match word {
                Word::High => guess.map(|_| 0),
                _ if is_given && guess.lane(0) != 0 => given(address.lane(0).wrapping_add(offset)),
                _ => guess,
            };
            self.stored_value(&address, in_shared, offset, size.min(4), guessed).map(extend)
        };
        let element = |offset: u32| {
            let low = word(offset, Word::Low);
            let high = match size {
                8.. => word(offset + 4, Word::High),
                _ => low.map(|it| if is_signed { (it as i32 >> 31) as u32 } else { 0 }),
            };
            [low, high]
        };
        (0..u32::from(access.count)).map(|index| index * size).map(element).collect()
    }

    /// What `lanes` find in shared memory, where that is followed, and else `guessed`.
    fn stored_value(
        &mut self,
        address: &Held,
        lanes: u32,
        offset: u32,
        size: u32,
        guessed: Held,
    ) -> Held {
        if lanes == 0 {
            return guessed;
        }
        let mut taint = Taint::NONE;
        let value = Held::each(Taint::NONE, |lane| {
            let (at, own) = (address.lane(lane).wrapping_add(offset), 1 << lane);
            let bytes = ((1u8 << size) - 1) << (at % 4);
            match (lanes & own != 0).then(|| *self.shared.cell(at / 4)) {
                Some(cell) if cell.known & bytes == bytes => {
                    taint = taint | cell.taint(own) | address.taint.within(own);
                    cell.value >> (8 * (at % 4))
                }
                _ => {
                    taint = taint | guessed.taint.within(own);
                    guessed.lane(lane)
                }
            }
        });
        value.tainted(taint)
    }
}
