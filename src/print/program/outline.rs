//! The routines of a listing and their blocks, with the registers that pass between them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::{BitOrAssign, Range};

use rustc_hash::FxHashMap;

use super::convention;
use crate::ir::{Function, Operand, Operation, Operator, Register, SymbolKind, Transfer, Value};
use crate::model::sass::Listing;

const WORDS: usize = (Register::FIRST_FREE_ID as usize).div_ceil(64);

/// Registers of the machine, by their numbers in data flow. It never holds a temporary.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Registers([u64; WORDS]);

impl Registers {
    pub fn add(&mut self, register: Register) {
        if let Some(id) = register.id().filter(|_| !register.is_temporary()) {
            self.0[id as usize / 64] |= 1 << (id % 64);
        }
    }

    pub fn has(&self, id: usize) -> bool {
        self.0[id / 64] >> (id % 64) & 1 == 1
    }

    pub fn ids(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(word, bits)| {
            let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| word * 64 + rest.trailing_zeros() as usize)
        })
    }

    fn without(self, other: Registers) -> Registers {
        Registers(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

impl BitOrAssign for Registers {
    fn bitor_assign(&mut self, other: Registers) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }
}

impl FromIterator<Register> for Registers {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Registers {
        let mut all = Registers::default();
        registers.into_iter().for_each(|register| all.add(register));
        all
    }
}

/// Instructions that run one after another. Only the last may jump.
#[derive(Default)]
pub(super) struct Stretch {
    pub instructions: Range<usize>,
    /// Positions in the routine: the targets of its jump in order, and then where it runs on to.
    pub successors: Vec<usize>,
    pub live_in: Registers,
    /// If a loop comes back to it, the registers that may have changed by then.
    pub carried: Option<Registers>,
    /// Whether each lane that does not exit first runs it exactly once.
    pub is_run_by_all: bool,
    written: Registers,
}

#[derive(Default)]
pub(super) struct Outline {
    pub entry: usize,
    /// Each comes after those that lead to it, loops aside.
    pub stretches: Vec<Stretch>,
    /// The registers that it or its callees read or write.
    pub touched: Registers,
    pub written: Registers,
    /// The words of the kernel's parameters that it or its callees read, by their offsets.
    pub parameter_words: BTreeSet<u32>,
    callees: Vec<usize>,
}

pub(super) struct Outlines {
    pub routines: Vec<Outline>,
    /// The routine that a call of each instruction runs.
    pub by_entry: FxHashMap<usize, usize>,
}

/// Whether an unguarded branch only asks if the lanes of a mask are together, and is taken if they are.
/// Both ways do the same work, so the lanes can wait for each other and take the short one.
pub(super) fn convergence_test(
    listing: &Listing,
    function: &Function,
    instruction: usize,
) -> Option<bool> {
    let (syntax, last) =
        (&listing.instructions[instruction].syntax, function.operations_of(instruction).last()?);
    let has_condition =
        syntax.operands.iter().any(|it| it.register().is_some_and(|it| it.is_predicate()));
    // One without a mask asks about the whole warp, whose other lanes may never come.
    let names_lanes = syntax.operands.len() == 2 && syntax.guard.is_none() && !has_condition;
    (matches!(last.operator, Operator::Branch) && names_lanes).then_some(())?;
    syntax
        .modifiers()
        .find_map(|modifier| matches!(modifier, "DIV" | "CONV").then_some(modifier == "CONV"))
}

/// The offset from the first parameter that a load reads, if it is fixed.
pub(super) fn parameter_offset(function: &Function, operation: &Operation) -> Option<u32> {
    match (&operation.operator, function.operands(operation)) {
        (Operator::Load(_), &[_, Operand::Address(Value::Symbol(symbol, own), offset)])
            if let SymbolKind::Parameter(parameter) = function[symbol].kind =>
        {
            u32::try_from(parameter.offset as i64 + own + offset).ok()
        }
        _ => None,
    }
}

impl Outlines {
    pub fn new(listing: &Listing, function: &Function) -> Outlines {
        let count = function.instruction_count();
        let mut starts_stretch = vec![false; count + 1];
        starts_stretch[count] = true;
        for operation in function.operations() {
            if let Some(transfer) = operation.operator.transfer() {
                function.labels(operation).for_each(|label| starts_stretch[label] = true);
                starts_stretch[operation.instruction as usize + 1] |= transfer != Transfer::Call;
            }
        }
        let mut all =
            Outlines { routines: vec![Outline::default()], by_entry: FxHashMap::default() };
        let mut index = 0;
        while let Some(entry) = all.routines.get(index).map(|routine| routine.entry) {
            all.routines[index].stretches =
                in_order(find_stretches(listing, function, &starts_stretch, entry));
            all.survey(function, index);
            index += 1;
        }
        all.include_callees();
        for index in 0..all.routines.len() {
            all.find_live_registers(function, index);
            find_loops(&mut all.routines[index].stretches);
        }
        all
    }

    /// Notes what a routine's own instructions touch and call.
    fn survey(&mut self, function: &Function, index: usize) {
        let mut routine = std::mem::take(&mut self.routines[index]);
        let instructions = routine.stretches.iter().flat_map(|it| it.instructions.clone());
        for operation in instructions.flat_map(|it| function.operations_of(it)) {
            let (read, written, _) = own_accesses(function, operation);
            routine.touched |= read;
            routine.touched |= written;
            routine.written |= written;
            if let (Some(offset), Some(access)) =
                (parameter_offset(function, operation), operation.operator.access())
            {
                routine.parameter_words.extend((offset & !3..offset + access.bytes()).step_by(4));
            }
            for entry in called(function, operation) {
                routine.callees.push(*self.by_entry.entry(entry).or_insert_with(|| {
                    self.routines.push(Outline { entry, ..Outline::default() });
                    self.routines.len() - 1
                }));
            }
        }
        self.routines[index] = routine;
    }

    fn include_callees(&mut self) {
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for index in (0..self.routines.len()).rev() {
                let mut routine = std::mem::take(&mut self.routines[index]);
                let before = (routine.touched, routine.written, routine.parameter_words.len());
                for callee in routine.callees.iter().map(|&callee| &self.routines[callee]) {
                    routine.touched |= callee.touched;
                    routine.written |= callee.written;
                    routine.parameter_words.extend(&callee.parameter_words);
                }
                is_changed |=
                    before != (routine.touched, routine.written, routine.parameter_words.len());
                self.routines[index] = routine;
            }
        }
    }

    fn find_live_registers(&mut self, function: &Function, index: usize) {
        let returned = match index {
            0 => convention::result_registers().collect(),
            _ => self.routines[index].written,
        };
        let mut stretches = std::mem::take(&mut self.routines[index].stretches);
        let mut killed = vec![Registers::default(); stretches.len()];
        for (stretch, killed) in stretches.iter_mut().zip(&mut killed) {
            for operation in stretch.instructions.clone().flat_map(|it| function.operations_of(it))
            {
                let (mut read, mut written, replaced) = own_accesses(function, operation);
                for callee in
                    called(function, operation).map(|entry| &self.routines[self.by_entry[&entry]])
                {
                    read |= callee.touched;
                    written |= callee.written;
                }
                if operation.operator.transfer() == Some(Transfer::Return) {
                    read |= returned;
                }
                stretch.live_in |= read.without(*killed);
                stretch.written |= written;
                *killed |= replaced;
            }
        }
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for position in (0..stretches.len()).rev() {
                let mut live = stretches[position].live_in;
                for &next in &stretches[position].successors {
                    live |= stretches[next].live_in.without(killed[position]);
                }
                is_changed |= std::mem::replace(&mut stretches[position].live_in, live) != live;
            }
        }
        self.routines[index].stretches = stretches;
    }
}

fn called<'a>(function: &'a Function, operation: &'a Operation) -> impl Iterator<Item = usize> {
    let is_call = matches!(operation.operator, Operator::Call | Operator::CallSwitch(_));
    is_call.then(|| function.labels(operation)).into_iter().flatten()
}

/// The registers that an operation reads, those that it may write, and those that it surely replaces.
fn own_accesses(function: &Function, operation: &Operation) -> (Registers, Registers, Registers) {
    let [mut read, mut written, mut replaced] = [Registers::default(); 3];
    function.visit_reads(operation, |register| read.add(register));
    function.visit_writes(operation, |register, is_whole| {
        written.add(register);
        if is_whole && operation.guard.is_none() {
            replaced.add(register);
        }
    });
    match operation.operator {
        Operator::Call if function.labels(operation).next().is_none() => {
            read |= convention::argument_registers().collect();
            written |= convention::result_registers().collect();
        }
        Operator::Opaque { .. } => {
            let sources = function
                .mentions(operation.instruction as usize)
                .iter()
                .filter(|it| !it.is_written);
            read |= sources.flat_map(|it| it.registers()).collect();
        }
        _ => {}
    }
    (read, written, replaced)
}

/// The labels that an operation may jump to, and whether control may run on past it.
pub(super) fn ways_out(
    listing: &Listing,
    function: &Function,
    last: &Operation,
) -> (Vec<usize>, bool) {
    let labels = || function.labels(last).collect();
    match (convergence_test(listing, function, last.instruction as usize), last.operator.transfer())
    {
        (Some(true), _) => (labels(), false),
        (Some(false), _) | (_, None | Some(Transfer::Call)) => (Vec::new(), true),
        _ if matches!(last.operator, Operator::Opaque { .. }) => {
            (Vec::new(), last.is_conditional())
        }
        _ => (labels(), last.is_conditional()),
    }
}

/// The stretches that can be reached from an instruction. One past the end of the listing is empty.
fn find_stretches(
    listing: &Listing,
    function: &Function,
    starts_stretch: &[bool],
    entry: usize,
) -> Vec<Stretch> {
    let starting_at = |start| Stretch { instructions: start..start, ..Stretch::default() };
    // The first is empty, so that no loop leads back to it.
    let mut stretches =
        vec![Stretch { successors: vec![1], ..starting_at(entry) }, starting_at(entry)];
    let mut positions = FxHashMap::from_iter([(entry, 1)]);
    let mut index = 1;
    while let Some(start) = stretches.get(index).map(|it| it.instructions.start) {
        if let Some(length) = starts_stretch[start + 1..].iter().position(|&starts| starts) {
            let end = start + 1 + length;
            let last = &function.operations()[function.first_operation(end) - 1];
            let (labels, runs_on) = ways_out(listing, function, last);
            let successors = labels.into_iter().chain(runs_on.then_some(end)).map(|next| {
                *positions.entry(next).or_insert_with(|| {
                    stretches.push(starting_at(next));
                    stretches.len() - 1
                })
            });
            let successors = successors.collect();
            stretches[index] =
                Stretch { instructions: start..end, successors, ..Stretch::default() };
        }
        index += 1;
    }
    stretches
}

/// Puts each stretch after those that lead to it, loops aside, and otherwise keeps the listing's order.
fn in_order(mut stretches: Vec<Stretch>) -> Vec<Stretch> {
    let (mut is_seen, mut is_open) = (vec![false; stretches.len()], vec![false; stretches.len()]);
    let (mut waiting, mut forward) =
        (vec![0u32; stretches.len()], vec![Vec::new(); stretches.len()]);
    let mut path = vec![(0, stretches[0].successors.iter())];
    while let Some((own, successors)) = path.last_mut() {
        let own = *own;
        (is_seen[own], is_open[own]) = (true, true);
        match successors.next() {
            Some(&next) if is_open[next] => {}
            Some(&next) => {
                waiting[next] += 1;
                forward[own].push(next);
                path.extend((!is_seen[next]).then(|| (next, stretches[next].successors.iter())));
            }
            None => (is_open[own], _) = (false, path.pop()),
        }
    }
    let (mut ready, mut order) = (BinaryHeap::from([(Reverse(0), 0)]), Vec::new());
    let mut positions = vec![0; stretches.len()];
    while let Some((_, own)) = ready.pop() {
        positions[own] = order.len();
        order.push(own);
        for &next in &forward[own] {
            waiting[next] -= 1;
            ready.extend(
                (waiting[next] == 0).then_some((Reverse(stretches[next].instructions.start), next)),
            );
        }
    }
    let renumbered = |own: usize| {
        let mut stretch = std::mem::take(&mut stretches[own]);
        stretch.successors.iter_mut().for_each(|next| *next = positions[*next]);
        stretch
    };
    order.into_iter().map(renumbered).collect()
}

fn find_loops(stretches: &mut [Stretch]) {
    let mut predecessors = vec![Vec::new(); stretches.len()];
    // How many more edges pass over each stretch, or round it, than over the one before.
    let mut passing = vec![0i32; stretches.len() + 1];
    for (own, stretch) in stretches.iter().enumerate() {
        for &next in &stretch.successors {
            predecessors[next].push(own);
            let is_bare_end =
                stretches[next].successors.is_empty() && stretches[next].instructions.len() <= 1;
            let span = if next <= own {
                next..own + 1
            } else {
                own + 1..if is_bare_end { own + 1 } else { next }
            };
            passing[span.start] += 1;
            passing[span.end] -= 1;
        }
    }
    let (mut seen_from, mut passing_now) = (vec![usize::MAX; stretches.len()], 0);
    for header in 0..stretches.len() {
        passing_now += passing[header];
        stretches[header].is_run_by_all = passing_now == 0;
        let mut pending: Vec<usize> =
            predecessors[header].iter().copied().filter(|&it| it >= header).collect();
        if pending.is_empty() {
            continue;
        }
        let mut carried = stretches[header].written;
        while let Some(own) = pending.pop() {
            if own < header {
                // The loop has a second way in, which may bring any values.
                carried = stretches[header].live_in;
                break;
            }
            if own != header && std::mem::replace(&mut seen_from[own], header) != header {
                carried |= stretches[own].written;
                pending.extend(&predecessors[own]);
            }
        }
        stretches[header].carried = Some(carried);
    }
}
