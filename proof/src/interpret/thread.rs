//! One thread's state, and the instructions that it runs on its own.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::memory::{Memory, set_value, value_of};
use super::program::{
    Action, Address, FUNCTION_ADDRESSES, Function, Inputs, Operand, Operands, Outputs, Position,
    Program, Slot,
};
use super::transactions::TransactionBarrier;
use super::types::{Space, Type, Windows, low_bits};
use super::watch::Watcher;

const DEEPEST_CALL: usize = 256;

/// The spaces that threads have in common.
#[derive(Default)]
pub(super) struct Spaces {
    pub global: Memory,
    pub constant: Memory,
    pub parameters: Memory,
    pub shared: Memory,
    pub windows: Windows,
    pub watcher: Option<Watcher>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Ready,
    AtWarpOperation,
    /// At the label of the `ssy` with this token.
    Reconverging(u64),
    AtBarrier,
    Exited,
}

/// An `ssy` whose label the thread has yet to reach.
pub(super) struct Reconvergence {
    pub label: usize,
    /// The same in the lanes that ran the `ssy` together.
    pub token: u64,
    pub call_depth: usize,
}

#[derive(Clone, Copy)]
struct Frame<'p> {
    function: &'p Function,
    first_register: usize,
    local_address: u64,
}

struct Caller<'p> {
    frame: Frame<'p>,
    next: usize,
    results: &'p [Slot],
}

pub(super) struct Thread<'p> {
    pub position: Position,
    pub state: State,
    /// The instruction to run next or, while the thread waits at one, that one.
    pub next: usize,
    pub reconvergences: Vec<Reconvergence>,
    registers: Vec<u64>,
    local: Memory,
    frame: Frame<'p>,
    callers: Vec<Caller<'p>>,
}

impl<'p> Thread<'p> {
    pub(super) fn new(kernel: &'p Function, position: Position) -> Thread<'p> {
        Thread {
            position,
            state: State::Ready,
            next: kernel.start,
            reconvergences: Vec::new(),
            registers: vec![0; kernel.register_count],
            local: Memory::single(vec![0; kernel.frame_bytes as usize]),
            frame: Frame { function: kernel, first_register: 0, local_address: 0 },
            callers: Vec::new(),
        }
    }

    pub(super) fn call_depth(&self) -> usize {
        self.callers.len()
    }

    /// Runs the part of an action that needs no other thread; the warp and the block do the rest.
    pub(super) fn run(
        &mut self,
        action: &'p Action,
        program: &'p Program,
        spaces: &mut Spaces,
    ) -> Result<()> {
        match action {
            Action::Warp { .. } | Action::Matrix(_) => self.state = State::AtWarpOperation,
            Action::Barrier(_) => self.state = State::AtBarrier,
            _ => self.next += 1,
        }
        match action {
            Action::Compute { operands, formula } => {
                let outputs =
                    formula(self.inputs(operands, spaces)?).map_err(|why| anyhow!(why))?;
                self.set_outputs(operands, outputs);
            }
            Action::Load { address, ty, destinations } => {
                let size = ty.bytes() as usize;
                let mut loaded = [0; 64];
                let bytes = self.access(address, size * destinations.len(), false, spaces)?;
                loaded[..bytes.len()].copy_from_slice(bytes);
                for (destination, bytes) in destinations.iter().zip(loaded.chunks(size)) {
                    self.write(destination, ty.extend(value_of(bytes)));
                }
            }
            Action::Store { address, ty, sources } => {
                let size = ty.bytes() as usize;
                let mut stored = [0; 64];
                for (source, bytes) in sources.iter().zip(stored.chunks_mut(size)) {
                    set_value(bytes, self.read(source, spaces)?);
                }
                let bytes = self.access(address, size * sources.len(), true, spaces)?;
                bytes.copy_from_slice(&stored[..bytes.len()]);
            }
            Action::Atomic { address, ty, operands, update } => {
                let inputs = self.inputs(operands, spaces)?;
                let bytes = self.access(address, ty.bytes() as usize, true, spaces)?;
                let old = ty.extend(value_of(bytes));
                set_value(bytes, update(old, inputs));
                self.set_outputs(operands, [old, 0]);
            }
            Action::Copy { to, from, size, source_size } => {
                let (mut copied, read) = ([0; 16], self.read(source_size, spaces)? as u32 as usize);
                ensure!(read <= *size, "it reads {read} bytes of {size}");
                if read > 0 {
                    copied[..read]
                        .copy_from_slice(&self.access(from, *size, false, spaces)?[..read]);
                }
                self.access(to, *size, true, spaces)?.copy_from_slice(&copied[..*size]);
            }
            Action::BulkCopy { to, from, size, barrier } => {
                let size = self.read(size, spaces)? as u32;
                ensure!(size.is_multiple_of(16), "{size} bytes are no multiple of 16");
                let bytes = self.access(from, size as usize, false, spaces)?.to_vec();
                self.access(to, size as usize, true, spaces)?.copy_from_slice(&bytes);
                if let Some(barrier) = barrier {
                    let state = self.access(barrier, 8, true, spaces)?;
                    set_value(
                        state,
                        TransactionBarrier::from_bits(value_of(state))
                            .updated(-i64::from(size), 0)
                            .to_bits(),
                    );
                }
            }
            Action::Transact { address, operands, step } => {
                let [number, ..] = self.inputs(operands, spaces)?;
                let state = self.access(address, 8, true, spaces)?;
                let (barrier, result) =
                    step(TransactionBarrier::from_bits(value_of(state)), number);
                set_value(state, barrier.to_bits());
                self.set_outputs(operands, [result, 0]);
            }
            Action::Scramble { name, destinations, sources } => {
                let mut hasher = DefaultHasher::new();
                name.hash(&mut hasher);
                for (source, significance) in sources {
                    significance(self.read(source, spaces)?).hash(&mut hasher);
                }
                for destination in destinations {
                    hasher.write_u8(0);
                    self.write(destination, hasher.finish());
                }
            }
            Action::Branch(target) => self.next = *target,
            Action::IndexedBranch { index, targets } => {
                let index = self.read(index, spaces)?;
                let target = targets.get(index as usize);
                self.next = *target.with_context(|| format!("the table has no entry {index}"))?;
            }
            Action::Call { callee, arguments, results } => {
                let index = self.read(callee, spaces)?.wrapping_sub(FUNCTION_ADDRESSES);
                let callee = program.functions.get(index as usize).context("not a function")?;
                self.call(callee, arguments, results, spaces)?;
            }
            Action::CallLabel(target) => {
                self.push_caller(&[])?;
                self.next = *target;
            }
            Action::Return if !self.callers.is_empty() => self.return_from_call(spaces)?,
            Action::ReturnToLabel => drop(self.pop_caller()?),
            Action::Return | Action::Exit => self.state = State::Exited,
            Action::Trap(message) => bail!("{message}"),
            Action::Nothing
            | Action::ActiveMask(_)
            | Action::Warp { .. }
            | Action::Matrix(_)
            | Action::Barrier(_)
            | Action::Reconverge(_)
            | Action::Break(_) => {}
        }
        Ok(())
    }

    /// Ends the wait at a warp operation or a barrier.
    pub(super) fn resume(&mut self) {
        self.state = State::Ready;
        self.next += 1;
    }

    fn push_caller(&mut self, results: &'p [Slot]) -> Result<()> {
        ensure!(self.callers.len() < DEEPEST_CALL, "calls nest deeper than {DEEPEST_CALL}");
        self.callers.push(Caller { frame: self.frame, next: self.next, results });
        Ok(())
    }

    fn pop_caller(&mut self) -> Result<&'p [Slot]> {
        let caller = self.callers.pop().context("there is no call to return from")?;
        (self.frame, self.next) = (caller.frame, caller.next);
        self.reconvergences.retain(|it| it.call_depth <= self.callers.len());
        Ok(caller.results)
    }

    fn call(
        &mut self,
        function: &'p Function,
        arguments: &[Slot],
        results: &'p [Slot],
        spaces: &mut Spaces,
    ) -> Result<()> {
        let values = self.read_slots(arguments, spaces)?;
        self.push_caller(results)?;
        let frame_end = self.frame.local_address + self.frame.function.frame_bytes;
        let local_address = frame_end.next_multiple_of(32);
        self.frame = Frame { function, first_register: self.registers.len(), local_address };
        self.registers.resize(self.registers.len() + function.register_count, 0);
        self.local.resize(local_address + function.frame_bytes);
        self.next = function.start;
        self.write_slots(&function.parameters, values)
    }

    fn return_from_call(&mut self, spaces: &mut Spaces) -> Result<()> {
        let callee = self.frame;
        let values = self.read_slots(&callee.function.results, spaces)?;
        let results = self.pop_caller()?;
        ensure!(callee.first_register > self.frame.first_register, "`callp` returns with `retp`");
        self.registers.truncate(callee.first_register);
        self.local.resize(callee.local_address);
        self.write_slots(results, values)
    }

    fn read_slots(&mut self, slots: &[Slot], spaces: &mut Spaces) -> Result<Vec<Vec<u8>>> {
        let read = |slot: &Slot| match slot {
            Slot::Value(operand) => Ok(self.read(operand, spaces)?.to_le_bytes().to_vec()),
            Slot::Bytes { offset, size } => {
                Ok(self.local.bytes(self.frame.local_address + offset, *size)?.to_vec())
            }
        };
        slots.iter().map(read).collect()
    }

    fn write_slots(&mut self, slots: &[Slot], values: Vec<Vec<u8>>) -> Result<()> {
        ensure!(slots.len() == values.len(), "the call does not match the function's signature");
        for (slot, value) in slots.iter().zip(values) {
            match slot {
                Slot::Value(operand) => self.write(operand, value_of(&value)),
                Slot::Bytes { offset, size } => {
                    let bytes = self.local.bytes(self.frame.local_address + offset, *size)?;
                    bytes.iter_mut().zip(value).for_each(|(byte, new)| *byte = new);
                }
            }
        }
        Ok(())
    }

    pub(super) fn inputs(&mut self, operands: &Operands, spaces: &mut Spaces) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        for (input, (source, ty)) in inputs.iter_mut().zip(&operands.sources) {
            *input = ty.extend(self.read(source, spaces)?);
        }
        Ok(inputs)
    }

    pub(super) fn set_outputs(&mut self, operands: &Operands, outputs: Outputs) {
        for ((destination, ty), output) in operands.destinations.iter().zip(outputs) {
            self.write(destination, ty.extend(output));
        }
    }

    pub(super) fn read(&mut self, operand: &Operand, spaces: &mut Spaces) -> Result<u64> {
        Ok(match operand {
            Operand::Register { index, .. } => *self.register(*index),
            Operand::Half { index, shift } => *self.register(*index) >> shift & 0xffff,
            Operand::Immediate(value) => *value,
            Operand::Special(value) => value(&self.position),
            Operand::InFrame(offset) => self.frame.local_address + offset,
            Operand::Packed { parts, bits } => {
                let mut value = 0;
                for (part, shift) in parts.iter().zip((0..).step_by(*bits as usize)) {
                    value |= Type::Unsigned(*bits).extend(self.read(part, spaces)?) << shift;
                }
                value
            }
            Operand::Negated(inner, ty) => ty.negate(self.read(inner, spaces)?),
            Operand::Inverted(inner) => u64::from(self.read(inner, spaces)? == 0),
            Operand::Sum(terms) => {
                self.read(&terms[0], spaces)?.wrapping_add(self.read(&terms[1], spaces)?)
            }
            Operand::Memory(address, ty) => {
                value_of(self.access(address, ty.bytes() as usize, false, spaces)?)
            }
            Operand::Discard => bail!("`_` has no value"),
        })
    }

    pub(super) fn write(&mut self, operand: &Operand, value: u64) {
        match operand {
            Operand::Register { index, bits } => *self.register(*index) = value & low_bits(*bits),
            Operand::Half { index, shift } => {
                let register = self.register(*index);
                *register = *register & !(0xffff << shift) | (value & 0xffff) << shift;
            }
            Operand::Packed { parts, bits } => {
                for (part, shift) in parts.iter().zip((0..).step_by(*bits as usize)) {
                    self.write(part, value >> shift & low_bits(*bits));
                }
            }
            // Decoding lets no other destination through but `_`.
            _ => {}
        }
    }

    fn register(&mut self, index: usize) -> &mut u64 {
        &mut self.registers[self.frame.first_register + index]
    }

    /// Only a bulk copy has more than 32 bytes, and it is aligned to 16.
    pub(super) fn access<'a>(
        &'a mut self,
        address: &Address,
        size: usize,
        writes: bool,
        spaces: &'a mut Spaces,
    ) -> Result<&'a mut [u8]> {
        let (size, value) = (size as u64, self.read(&address.value, spaces)?);
        let (space, value) = match address.space {
            Space::Generic => spaces.windows.resolve(value),
            space => (space, value),
        };
        let value = if space == Space::Global { value } else { value & low_bits(32) };
        if let Some(watcher) = &mut spaces.watcher {
            watcher.note(self.position, space, value, size);
        }
        let memory = match space {
            Space::Constant | Space::Parameter if writes => bail!("{space:?} memory is read-only"),
            Space::Generic | Space::Global => &mut spaces.global,
            Space::Shared => &mut spaces.shared,
            Space::Local => &mut self.local,
            Space::Constant => &mut spaces.constant,
            Space::Parameter => &mut spaces.parameters,
        };
        ensure!(
            value % if size > 32 { 16 } else { size.max(1) } == 0,
            "{space:?} memory: {size} bytes at {value:#x} are misaligned"
        );
        memory.bytes(value, size).with_context(|| format!("{space:?} memory"))
    }
}
