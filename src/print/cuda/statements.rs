//! Writes the statements of a program: accesses, calls, and what threads do together.

use super::ctype::{BOOL, CType, Class, INT, UNSIGNED};
use super::expression::{Binding, Expression};
use super::intrinsics::function_for;
use super::memory::Place;
use super::names::c_name;
use super::writer::Writer;
use crate::ir::{
    Access, Barrier, Operator, Ordering, Qualifier, Scope, Shuffle, Spelled, Update, Vote,
};
use crate::isa::Space;
use crate::isa::driver;
use crate::isa::ptx::Type;
use crate::print::program::types::{is_real, is_signed};
use crate::print::program::{Action, Assignment, Id, Instruction, Program};

/// How C++ says an access.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Plain,
    Volatile,
    /// It is a call of this function.
    Hinted(&'static str),
}

/// `None` if only `asm` can say a load or a store.
pub(super) fn manner_of(access: Access, is_store: bool) -> Option<Manner> {
    let is_number = access.ty.is_integer_or_bits() || is_real(access.ty);
    (is_number
        && access.ty.bits() <= 64
        && access.bytes() <= 16
        && access.count <= 4
        && !access.window.spans_cluster)
        .then_some(())?;
    let mut qualifiers = access.qualifiers.iter().filter(|_| access.space() != Space::Local);
    let name = match (access.ordering, access.scope, qualifiers.next(), qualifiers.next()) {
        (None | Some(Ordering::Weak), _, None, _) => return Some(Manner::Plain),
        (Some(Ordering::Volatile), _, None, _)
        | (Some(Ordering::Relaxed), Some(Scope::System), None, _)
            if access.count == 1 =>
        {
            return Some(Manner::Volatile);
        }
        (None, _, Some(only), None)
            if access.space() == Space::Global && access.ty.bits() >= 32 =>
        {
            match (only, is_store) {
                (Qualifier::ReadOnly, false) => "__ldg",
                (Qualifier::Streaming, false) => "__ldcs",
                (Qualifier::LastUse, false) => "__ldlu",
                (Qualifier::Streaming, true) => "__stcs",
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(Manner::Hinted(name))
}

/// Whether a value is loaded by a statement that can be written inside an expression.
pub(super) fn is_foldable_load(program: &Program, id: Id) -> bool {
    let instruction = program.source_of(id).and_then(|source| program.instruction(source));
    matches!(instruction.map(|it| (&it.operator, it.operands.len())), Some((&Operator::Load(access), 2))
        if access.count == 1 && manner_of(access, false).is_some_and(|it| it != Manner::Volatile))
}

const LANES: [&str; 4] = ["x", "y", "z", "w"];

impl Writer<'_> {
    pub fn write_item(&mut self, id: Id) {
        let program = &self.subject.program;
        let Some(statement) = program.statement(id) else {
            let value = self.compute(id, self.type_of(id));
            return self.assign_to(id, value);
        };
        match &statement.action {
            Action::Instruction(instruction) => {
                if self.write_in_cpp(id, instruction, &statement.results).is_none() {
                    self.write_assembly(id, instruction, &statement.results, statement.effect);
                }
            }
            &Action::Call(callee) => {
                self.write_call(id, &self.context.routine_names[callee], &statement.results)
            }
            Action::CallOut(name) => self.write_call(id, &outside_name(name), &statement.results),
            Action::Unknown => {
                statement.results.iter().for_each(|&result| {
                    self.assign_to(result, Expression::literal(0, self.type_of(result)))
                });
                self.line.nodes.push(id);
                self.push(" ".to_owned());
            }
        }
    }

    pub fn write_copies(&mut self, copies: Vec<Assignment>) {
        let mut held = Vec::new();
        for copy in copies {
            match copy {
                Assignment::Direct(to, from) => {
                    let value = self.value(from, self.type_of(to));
                    self.assign_to(to, value);
                }
                Assignment::Hold(to, from) => {
                    let value = self.value(from, self.type_of(to));
                    let (temporary, unit) = self.new_unit("t", value.ty, None);
                    held.push((temporary.clone(), unit));
                    self.assign((temporary, Some(unit)), value);
                }
                Assignment::Release(to) => {
                    let (temporary, unit) = held.remove(0);
                    self.mentions.push(unit);
                    self.assign_to(to, temporary);
                }
            }
        }
    }

    /// Writes an expression for its effect, and keeps its value if that is wanted.
    fn finish(&mut self, id: Id, result: Option<Id>, value: Expression) {
        self.line.nodes.push(id);
        match result.filter(|result| self.subject.program.is_live[result.index()]) {
            Some(result) => self.assign_to(result, value),
            None => _ = self.push(value.text + ";"),
        }
    }

    /// A routine gives its first result back, and the others through references.
    fn write_call(&mut self, id: Id, name: &str, results: &[Id]) {
        let graph = &self.subject.program.graph;
        let extra: Vec<_> =
            results.iter().skip(1).map(|_| self.new_unit("t", UNSIGNED, None)).collect();
        let mut args: Vec<Expression> = graph[id]
            .args
            .iter()
            .map(|&arg| self.argument(arg, CType::unsigned(graph.bits(arg))))
            .collect();
        args.extend(extra.iter().map(|it| it.0.clone()));
        let ty = CType::unsigned(results.first().map_or(32, |&first| graph.bits(first)));
        self.finish(id, results.first().copied(), Expression::call(name, args, ty));
        for (&result, (temporary, unit)) in results.iter().skip(1).zip(extra) {
            if self.subject.program.is_live[result.index()] {
                self.mentions.push(unit);
                self.assign_to(result, temporary);
            }
        }
    }

    /// The type of an access's data, given one of its values.
    fn data_type(&self, access: Access, value: Option<Id>) -> CType {
        let bits = access.ty.bits();
        let own = value
            .map(|value| self.type_of(value))
            .filter(|own| own.bits() == bits && !own.is_pointer);
        CType { lanes: access.count.into(), ..own.unwrap_or(CType::for_ptx(access.ty, bits)) }
    }

    fn place_of(&mut self, id: Id, ty: CType, is_loose: bool) -> Place {
        let program = &self.subject.program;
        let address = program.instruction(id).and_then(|it| it.addresses().next());
        let (arg, offset, space) = address.expect("an access has an address");
        self.place(program.graph[id].args[arg], offset, space, ty, is_loose)
    }

    /// What a load gives. `result` is its first.
    pub fn loaded(&mut self, id: Id, result: Id) -> Expression {
        let program = &self.subject.program;
        let access = program
            .instruction(id)
            .and_then(|it| it.operator.access())
            .expect("only loads are values");
        let is_extended = access.ty.bits() < program.graph.bits(result);
        let ty = self.data_type(access, Some(result));
        let (place, manner) = (self.place_of(id, ty, !is_extended), manner_of(access, false));
        self.line.nodes.push(id);
        let value = match manner {
            Some(Manner::Hinted(name)) => {
                let address = place.address();
                Expression::call(name, [address.clone()], address.ty.pointee())
            }
            Some(Manner::Volatile) => volatile(place),
            _ => place.element(),
        };
        if is_extended && access.count == 1 { value.promoted() } else { value }
    }

    fn write_load(&mut self, id: Id, results: &[Id]) {
        let value = self.loaded(id, results[0]);
        if let &[only] = results {
            return self.finish(id, Some(only), value);
        }
        let (vector, unit) = self.new_unit("v", value.ty, None);
        self.assign((vector.clone(), Some(unit)), value);
        for (&result, lane) in results
            .iter()
            .zip(LANES)
            .filter(|it| self.subject.program.is_live[it.0.index()])
            .collect::<Vec<_>>()
        {
            let place = Expression::whole(format!("{}.{lane}", vector.text), vector.ty.lane());
            let place = if vector.ty.number_bits < 32 { place.promoted() } else { place };
            if self.context.variables.size_of(result) > 1 {
                self.mentions.push(unit);
                self.assign_to(result, place);
            } else {
                self.give_place(result, place, Some(unit));
            }
        }
    }

    fn write_store(&mut self, id: Id, access: Access, manner: Manner) {
        let graph = &self.subject.program.graph;
        let data = &graph[id].args[1..];
        let ty =
            self.data_type(access, data.iter().copied().find(|&it| graph.number(it).is_none()));
        let place = self.place_of(id, ty, true);
        let place = match manner {
            Manner::Plain => place.element(),
            Manner::Volatile => volatile(place),
            Manner::Hinted(_) => place.address(),
        };
        let ty = place.ty.pointee();
        let mut lanes: Vec<Expression> = data
            .iter()
            .map(|&lane| self.argument(lane, CType { number_bits: graph.bits(lane), ..ty.lane() }))
            .collect();
        let value = if ty.lanes == 1 {
            lanes.remove(0)
        } else {
            Expression::call(&format!("make_{ty}"), lanes, ty)
        };
        self.line.nodes.push(id);
        self.push(
            match manner {
                Manner::Hinted(name) => {
                    Expression::call(name, [place, value.reinterpreted(ty)], ty).text
                }
                _ => value.assigned_to(&place.text),
            } + ";",
        );
    }

    fn atomic(&mut self, id: Id, update: Update, access: Access) -> Option<Expression> {
        let is_ordinary = matches!(access.ordering, None | Some(Ordering::Relaxed))
            && access.qualifiers.is_empty();
        let is_number =
            access.ty.is_integer_or_bits() || is_real(access.ty) && update == Update::Add;
        (is_ordinary
            && is_number
            && access.count == 1
            && matches!(access.bytes(), 4 | 8)
            && !access.window.spans_cluster)
            .then_some(())?;
        let scope = match access.scope {
            None | Some(Scope::Device) => "",
            Some(Scope::Block) => "_block",
            Some(Scope::System) => "_system",
            Some(Scope::Cluster) => return None,
        };
        let name = match update {
            Update::CompareAndSwap => "CAS".to_owned(),
            _ => update.word()[..1].to_uppercase() + &update.word()[1..],
        };
        let is_ordered =
            matches!(update, Update::Minimum | Update::Maximum) && is_signed(access.ty);
        let ty = if is_real(access.ty) || is_ordered {
            CType::for_ptx(access.ty, access.ty.bits())
        } else {
            CType::unsigned(access.ty.bits())
        };
        let mut args = vec![self.place_of(id, ty, false).address()];
        args.extend(
            self.subject.program.graph[id].args[1..].iter().map(|&arg| self.argument(arg, ty)),
        );
        Some(Expression::call(&format!("atomic{name}{scope}"), args, ty))
    }

    fn shuffle(
        &mut self,
        way: Shuffle,
        &[value, lane, bounds, members]: &[Id; 4],
    ) -> Option<Expression> {
        let bounds = self.subject.program.graph.number(bounds)?;
        let width = 32u64.checked_sub(bounds >> 8).filter(|width| width.is_power_of_two())?;
        (bounds & 0xff == if way == Shuffle::Up { 0 } else { 31 }).then_some(())?;
        let members = self.argument(members, UNSIGNED);
        let value = self.value(value, UNSIGNED);
        let ty = if value.ty.is(Class::Float) || value.ty == INT { value.ty } else { UNSIGNED };
        let mut args = vec![members, value.reinterpreted(ty), self.argument(lane, INT)];
        args.extend((width < 32).then(|| Expression::whole(width.to_string(), INT)));
        let name = match way {
            Shuffle::Index => "__shfl_sync",
            Shuffle::Up => "__shfl_up_sync",
            Shuffle::Down => "__shfl_down_sync",
            Shuffle::Butterfly => "__shfl_xor_sync",
        };
        Some(Expression::call(name, args, ty))
    }

    /// The result is `None`, and nothing is written, if only `asm` can say the instruction.
    fn write_in_cpp(&mut self, id: Id, instruction: &Instruction, results: &[Id]) -> Option<()> {
        let (program, graph) = (&self.subject.program, &self.subject.program.graph);
        let args = &graph[id].args[..];
        let is_first_barrier = args.first().is_some_and(|&number| graph.number(number) == Some(0));
        let value = match (&instruction.operator, args) {
            (&Operator::Load(access), [_]) => {
                return manner_of(access, false).map(|_| self.write_load(id, results));
            }
            (&Operator::Store(access), _) if args.len() == 1 + usize::from(access.count) => {
                return manner_of(access, true).map(|manner| self.write_store(id, access, manner));
            }
            (&(Operator::Atomic(update, access) | Operator::Reduce(update, access)), _) => {
                self.atomic(id, update, access)?
            }
            _ if results.iter().skip(1).any(|result| program.is_live[result.index()]) => {
                return None;
            }
            (&Operator::Shuffle(way, _), _) => self.shuffle(way, args.try_into().ok()?)?,
            (&Operator::Vote(vote, _), &[predicate, members]) => {
                let args = [self.argument(members, UNSIGNED), self.truth(predicate, true)];
                Expression::call(
                    &format!("__{}_sync", vote.word()),
                    args,
                    if vote == Vote::Ballot { UNSIGNED } else { BOOL },
                )
            }
            (Operator::Generic(mnemonic), &[value, members])
                if let ["redux", "sync", operation, ty @ ("u32" | "s32" | "b32")] =
                    mnemonic.text.split('.').collect::<Vec<_>>()[..] =>
            {
                let ty = CType::integer(32, ty == "s32");
                let (members, value) = (self.argument(members, UNSIGNED), self.typed(value, ty));
                Expression::call(&format!("__reduce_{operation}_sync"), [members, value], ty)
            }
            (Operator::WarpBarrier, &[members]) => {
                let members = (graph.number(members) != Some(0xffff_ffff))
                    .then(|| self.argument(members, UNSIGNED));
                Expression::call("__syncwarp", members, INT)
            }
            (Operator::Barrier(Barrier::Wait), [_]) if is_first_barrier => {
                Expression::call("__syncthreads", [], INT)
            }
            (
                &Operator::Barrier(kind @ (Barrier::Count | Barrier::All | Barrier::Any)),
                &[_, predicate],
            ) if is_first_barrier => {
                let (name, ty) = match kind {
                    Barrier::Count => ("__syncthreads_count", INT),
                    Barrier::All => ("__syncthreads_and", BOOL),
                    _ => ("__syncthreads_or", BOOL),
                };
                Expression::call(name, [self.truth(predicate, true)], ty)
            }
            (Operator::ActiveLanes | Operator::Generic(_), _)
                if instruction
                    .mnemonic
                    .types
                    .iter()
                    .all(|&ty| ty == Type::B32 || ty == Type::U32) =>
            {
                let name = function_for(&instruction.mnemonic.text)?;
                let args: Vec<_> = args.iter().map(|&arg| self.argument(arg, UNSIGNED)).collect();
                Expression::call(&name, args, UNSIGNED)
            }
            _ => return None,
        };
        self.finish(id, results.first().copied(), value);
        Some(())
    }
}

fn volatile(place: Place) -> Expression {
    let address = place.address();
    let ty = address.ty.pointee();
    let pointer = address.within(Binding::Prefix);
    Expression::whole(format!("(volatile {ty} *){pointer}"), ty).prefixed("*", ty)
}

/// CUDA's headers declare the driver's functions with other types, so those get another name here.
pub(super) fn outside_name(symbol: &str) -> String {
    match driver::prototype(symbol) {
        Some(known) => format!("call_{}", known.name.trim_start_matches('_')),
        None => c_name(symbol),
    }
}
