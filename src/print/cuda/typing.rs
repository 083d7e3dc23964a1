//! Chooses each value's C++ type from how it is used.
//!
//! Values that are copied into each other, or kept in one array, form a class and vote. Wherever a
//! use wants another type the printer converts, so a poor choice costs a cast and never the meaning.

use rustc_hash::FxHashMap;

use super::ctype::{BYTE, CType, Class, UNSIGNED};
use crate::ir::Computation::*;
use crate::ir::{Content, Operator, Test};
use crate::isa::Space;
use crate::isa::ptx::{Type, TypeClass};
use crate::model::memory::region_at;
use crate::print::program::types::{is_real, result_type, source_type};
use crate::print::program::{Base, Graph, Id, Op, Slot};
use crate::print::subject::Subject;

/// What the source declares outweighs any number of uses.
const DECLARED: i32 = 1 << 24;

/// A variable in memory, by its base and the offset where it starts there.
pub(super) type Area = (Base, i64);

#[derive(Clone, Copy, Default)]
struct Votes {
    /// For a float, less those for an integer.
    float: i32,
    /// For a signed integer, less those for an unsigned one.
    signed: i32,
    is_pointer: bool,
    /// For a pointer or an area: a member of the class of its elements, their width, and their lanes.
    element: Option<(usize, u32, u32)>,
}

pub(super) struct Typing {
    parents: Vec<usize>,
    votes: Vec<Votes>,
    areas: FxHashMap<Area, usize>,
}

/// The term of a 64-bit sum that is likeliest to be a pointer, and then the other.
pub(super) fn pointer_term(subject: &Subject, first: Id, second: Id) -> (Id, Id) {
    fn likelihood(subject: &Subject, id: Id, depth: u32) -> u32 {
        match subject.program.graph.parts(id) {
            (Op::Parameter(offset), _) => {
                match subject.function.parameter_before(offset.into()).map(|it| it.1.content) {
                    Some(Content::Pointer) => 4,
                    Some(Content::Number) => 0,
                    _ => 3,
                }
            }
            (Op::Address(_) | Op::ToGeneric(_), _) => 4,
            (Op::Merge(_) | Op::Result(_) | Op::InBank(..), _) => 2,
            (Op::Pack | Op::Bits(Select), _) => 1,
            (Op::Bits(Add), [first, second, ..]) if depth > 0 => {
                likelihood(subject, first, depth - 1).max(likelihood(subject, second, depth - 1))
            }
            _ => 0,
        }
    }
    if likelihood(subject, second, 3) > likelihood(subject, first, 3) {
        (second, first)
    } else {
        (first, second)
    }
}

/// The variable that an address plainly points into, and what is added to that.
pub(super) fn variable_at(graph: &Graph, address: Id) -> Option<(Base, Option<Id>)> {
    let base = |id: Id| match graph[id].op {
        Op::Address(base) if graph.bits(id) == 32 => Some(base),
        _ => None,
    };
    match graph.parts(address) {
        (Op::Bits(Add), [first, second, ..]) => {
            base(first).map(|it| (it, Some(second))).or_else(|| Some((base(second)?, Some(first))))
        }
        _ => Some((base(address)?, None)),
    }
}

/// The area that holds an offset from a base. Only shared memory has several.
pub(super) fn area_at(subject: &Subject, base: Base, offset: i64) -> Area {
    let reserved = i64::from(subject.program.graph.reserved_shared);
    let regions = (base == Base::Shared).then(|| subject.layout.regions(Space::Shared));
    let region = regions
        .as_ref()
        .and_then(|regions| region_at(regions, u64::try_from(offset + reserved).ok()?));
    (base, region.map_or(0, |region| (region.start as i64 - reserved).max(0)))
}

impl Typing {
    pub fn new(subject: &Subject) -> Typing {
        let (program, count) = (&subject.program, subject.program.graph.len());
        let mut typing = Typing {
            parents: (0..count).collect(),
            votes: vec![Votes::default(); count],
            areas: FxHashMap::default(),
        };
        for (_, block) in program.reachable_blocks() {
            for edge in &block.edges {
                let pairs = program.blocks[edge.target].merges.iter().zip(&edge.args);
                pairs.for_each(|(&merge, &arg)| typing.join_values(&program.graph, merge, arg));
            }
        }
        program.live_nodes().for_each(|id| typing.count_votes(subject, id));
        typing.find_pointers(subject);
        program.live_nodes().for_each(|id| typing.note_declared(subject, id));
        program.live_nodes().for_each(|id| typing.note_elements(subject, id));
        typing
    }

    fn find(&self, member: usize) -> usize {
        std::iter::successors(Some(member), |&own| {
            Some(self.parents[own]).filter(|&parent| parent != own)
        })
        .last()
        .unwrap_or(member)
    }

    fn votes_of(&mut self, member: usize) -> &mut Votes {
        let root = self.find(member);
        &mut self.votes[root]
    }

    fn join(&mut self, one: usize, other: usize) {
        let (own_one, own_other) = (one, other);
        let (one, other) = (self.find(one), self.find(other));
        let (kept, gone) = (one.min(other), one.max(other));
        if kept != gone {
            let (added, votes) = (self.votes[gone], &mut self.votes[kept]);
            (votes.float, votes.signed) = (
                votes.float.saturating_add(added.float),
                votes.signed.saturating_add(added.signed),
            );
            (votes.is_pointer, votes.element) =
                (votes.is_pointer || added.is_pointer, votes.element.or(added.element));
            self.parents[gone] = kept;
        }
        // Shortening the ways keeps the next search quick.
        for mut member in [own_one, own_other] {
            while member != kept {
                member = std::mem::replace(&mut self.parents[member], kept);
            }
        }
    }

    fn join_values(&mut self, graph: &Graph, one: Id, other: Id) {
        if !matches!(graph[other].op, Op::Constant(_) | Op::Undefined) {
            self.join(one.index(), other.index());
        }
    }

    fn vote(&mut self, id: Id, ty: Type) {
        let votes = self.votes_of(id.index());
        match ty.class() {
            _ if is_real(ty) => votes.float += 2,
            TypeClass::Signed => (votes.float, votes.signed) = (votes.float - 1, votes.signed + 1),
            TypeClass::Unsigned => {
                (votes.float, votes.signed) = (votes.float - 1, votes.signed - 1)
            }
            TypeClass::Float | TypeClass::Format => votes.float -= 1,
            _ => {}
        }
    }

    fn count_votes(&mut self, subject: &Subject, id: Id) {
        let (program, graph) = (&subject.program, &subject.program.graph);
        let (op, args) = (graph[id].op, &graph[id].args);
        match op {
            Op::Bits(Select) => args[..2].iter().for_each(|&arm| self.join_values(graph, id, arm)),
            Op::Compare(Test::Equal | Test::NotEqual, mode) if mode.ty.is_integer() => {
                args.iter().for_each(|arg| self.votes_of(arg.index()).float -= 1)
            }
            Op::Bits(_) | Op::Special(..) => {
                args.iter().chain([&id]).for_each(|own| self.votes_of(own.index()).float -= 1)
            }
            Op::Extend { is_signed, .. } => [id, args[0]].into_iter().for_each(|own| {
                let votes = self.votes_of(own.index());
                (votes.float, votes.signed) =
                    (votes.float - 1, votes.signed + if is_signed { 1 } else { -1 });
            }),
            Op::Compute(..) | Op::Convert(..) | Op::Compare(..) => {
                result_type(op).into_iter().for_each(|ty| self.vote(id, ty));
                for (position, &arg) in args.iter().enumerate() {
                    source_type(op, position).into_iter().for_each(|ty| self.vote(arg, ty));
                }
            }
            _ => {
                let (Some(statement), Some(instruction)) =
                    (program.statement(id), program.instruction(id))
                else {
                    return;
                };
                let mut vote = |slot: &Slot| match *slot {
                    Slot::Read { arg, ty, .. } => self.vote(args[arg], ty),
                    Slot::Write { result, ty } => self.vote(statement.results[result], ty),
                    Slot::Update { arg, result, ty } => {
                        self.join_values(graph, statement.results[result], args[arg]);
                        self.vote(statement.results[result], ty);
                    }
                    _ => {}
                };
                instruction.operands.iter().for_each(|slot| slot.visit(&mut vote));
            }
        }
    }

    /// A pointer is an address, or what an address was made from by adding.
    fn find_pointers(&mut self, subject: &Subject) {
        let (program, graph) = (&subject.program, &subject.program.graph);
        let mut members = FxHashMap::<usize, Vec<Id>>::default();
        let mut pending = Vec::new();
        for id in program.live_nodes() {
            if graph.bits(id) == 64 {
                members.entry(self.find(id.index())).or_default().push(id);
            }
            let addresses = program.instruction(id).into_iter().flat_map(|it| it.addresses());
            pending.extend(addresses.map(|(arg, ..)| graph[id].args[arg]));
        }
        let mut sums = Vec::new();
        while let Some(id) = pending.pop() {
            for member in members.remove(&self.find(id.index())).unwrap_or_default() {
                self.votes_of(member.index()).is_pointer = true;
                if let (Op::Bits(Add), [first, second, ..]) = graph.parts(member) {
                    sums.push((member, *pending.push_mut(pointer_term(subject, first, second).0)));
                }
            }
        }
        sums.into_iter().for_each(|(sum, pointer)| self.join_values(graph, sum, pointer));
    }

    fn new_member(&mut self) -> usize {
        self.votes.push(Votes::default());
        *self.parents.push_mut(self.votes.len() - 1)
    }

    fn note_declared(&mut self, subject: &Subject, id: Id) {
        let Op::Parameter(offset) = subject.program.graph[id].op else { return };
        let Some(ty) =
            declared_type(subject, offset).filter(|ty| ty.bits() == subject.program.graph.bits(id))
        else {
            return;
        };
        let number = if ty.is_pointer { self.new_member() } else { id.index() };
        let weight = |class| if ty.class == class { DECLARED } else { -DECLARED };
        (self.votes_of(number).float, self.votes_of(number).signed) =
            (weight(Class::Float), weight(Class::Signed));
        let votes = self.votes_of(id.index());
        votes.is_pointer |= ty.is_pointer;
        votes.element = ty.is_pointer.then_some((number, ty.number_bits, 1));
    }

    fn area(&mut self, area: Area) -> usize {
        match self.areas.get(&area) {
            Some(&member) => member,
            None => {
                let member = self.new_member();
                *self.areas.entry(area).or_insert(member)
            }
        }
    }

    /// An array's elements are as wide as its first access, and of a class with all such accesses' data.
    fn note_elements(&mut self, subject: &Subject, id: Id) {
        let (program, graph) = (&subject.program, &subject.program.graph);
        let (holder, bits, lanes, values) = match (graph[id].op, program.instruction(id)) {
            (Op::InBank(bank, offset), _) => {
                let start = graph.variable_start(Space::Bank(bank), offset.into());
                (
                    self.area((Base::Variable(Space::Bank(bank), start), 0)),
                    graph.bits(id),
                    1,
                    vec![id],
                )
            }
            (_, Some(instruction)) if let Some(access) = instruction.operator.access() => {
                let (mut holder, mut values) = (None, Vec::new());
                let results = program.statement(id).map_or(&[][..], |it| &it.results);
                let mut visit = |slot: &Slot| match *slot {
                    Slot::Address { arg, offset, .. } => {
                        holder = Some((graph[id].args[arg], offset))
                    }
                    Slot::Read { arg, .. } => values.push(graph[id].args[arg]),
                    Slot::Write { result, .. } => values.push(results[result]),
                    _ => {}
                };
                instruction.operands.iter().for_each(|slot| slot.visit(&mut visit));
                let holder = match holder
                    .map(|(address, offset)| (address, variable_at(graph, address), offset))
                {
                    Some((_, Some((base, _)), offset)) => self.area(area_at(subject, base, offset)),
                    Some((address, ..)) if graph.bits(address) == 64 => address.index(),
                    _ => self.new_member(),
                };
                let is_vector =
                    matches!(instruction.operator, Operator::Load(_) | Operator::Store(_))
                        && access.bytes() <= 16;
                (
                    holder,
                    access.ty.bits().clamp(8, 64),
                    if is_vector { access.count.into() } else { 1 },
                    values,
                )
            }
            _ => return,
        };
        let fresh = self.new_member();
        let votes = self.votes_of(holder);
        let element = votes.element.get_or_insert((fresh, bits, lanes));
        if element.1 == bits {
            element.2 = element.2.min(lanes);
        }
        let member = if element.1 == bits { element.0 } else { fresh };
        for value in values
            .into_iter()
            .filter(|&value| graph.bits(value) == bits && graph.number(value).is_none())
        {
            if !self.votes_of(value.index()).is_pointer {
                self.join(member, value.index());
            }
        }
    }

    fn number(&self, member: usize, bits: u32) -> CType {
        let votes = self.votes[self.find(member)];
        if votes.float > 0 && bits >= 32 {
            CType::number(Class::Float, bits)
        } else {
            CType::integer(bits, votes.signed > 0)
        }
    }

    fn element(&self, holder: usize) -> Option<CType> {
        let (member, bits, lanes) = self.votes[self.find(holder)].element?;
        Some(CType { lanes, ..self.number(member, bits) })
    }

    pub fn of(&self, graph: &Graph, id: Id) -> CType {
        match graph.bits(id) {
            64 if self.votes[self.find(id.index())].is_pointer => {
                self.element(id.index()).unwrap_or(BYTE).pointer()
            }
            bits => self.number(id.index(), bits),
        }
    }

    /// The type of an area's elements.
    pub fn of_area(&self, area: Area) -> CType {
        self.areas.get(&area).and_then(|&holder| self.element(holder)).unwrap_or(UNSIGNED)
    }
}

/// The type that the kernel's mangled name gives the parameter at an offset.
pub(super) fn declared_type(subject: &Subject, offset: u32) -> Option<CType> {
    let parameters = subject.layout.parameters.as_deref()?;
    let parameter =
        &parameters[parameters.binary_search_by_key(&offset.into(), |it| it.offset).ok()?];
    CType::parse(parameter.source_type.as_deref()?).filter(|ty| ty.bytes() as u64 == parameter.size)
}
