//! Collects the lines of a routine, and gives its values their variables.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ctype::CType;
use super::declarations::{Piece, Scope, Unit};
use super::expression::Expression;
use super::names::Names;
use super::typing::{Area, Typing};
use crate::print::page::Line;
use crate::print::program::{Id, Schedule, Variables};
use crate::print::subject::Subject;

/// A kernel's parameter, as it is declared.
pub(super) struct Parameter {
    pub name: String,
    /// A structure has none.
    pub ty: Option<CType>,
}

/// What the routines of one listing have in common.
pub(super) struct Context<'a> {
    pub subject: &'a Subject<'a>,
    pub schedule: &'a Schedule,
    pub variables: &'a Variables,
    pub typing: Typing,
    /// By their offsets.
    pub parameters: FxHashMap<u32, Parameter>,
    /// The names of the stack and of the shared variables.
    pub areas: FxHashMap<Area, String>,
    pub routine_names: Vec<String>,
    /// The names that no variable may have.
    pub names: Names,
}

pub(super) struct Writer<'a> {
    pub context: &'a Context<'a>,
    pub subject: &'a Subject<'a>,
    /// The definitions of the functions that stand for instructions which C++ lacks.
    pub helpers: BTreeSet<String>,
    pub pieces: Vec<Piece>,
    pub scopes: Vec<Scope>,
    pub scope: usize,
    pub indent: usize,
    pub units: Vec<Unit>,
    pub names: Names,
    /// Each variable's text, with its unit unless it is an argument.
    places: FxHashMap<Id, (Expression, Option<usize>)>,
    /// What the next line mentions, computes and stands for.
    pub mentions: SmallVec<[usize; 4]>,
    pub line: Line,
}

impl<'a> Writer<'a> {
    pub fn new(context: &'a Context<'a>) -> Writer<'a> {
        Writer {
            context,
            subject: context.subject,
            helpers: BTreeSet::new(),
            pieces: Vec::new(),
            scopes: vec![Scope::default()],
            scope: 0,
            indent: 1,
            units: Vec::new(),
            names: context.names.clone(),
            places: FxHashMap::default(),
            mentions: SmallVec::new(),
            line: Line::default(),
        }
    }

    pub fn push(&mut self, text: String) -> &mut Piece {
        let (line, mentions) =
            (Line { text, ..std::mem::take(&mut self.line) }, std::mem::take(&mut self.mentions));
        self.pieces.push_mut(Piece {
            line,
            indent: self.indent,
            scope: self.scope,
            mentions,
            assigns: None,
        })
    }

    /// Starts a scope of the statement that starts at a piece, and gives what leaving it needs.
    pub fn enter_scope(&mut self, statement: usize, is_heading: bool) -> (usize, usize) {
        let (parent, indent) = (self.scope, self.indent);
        self.scopes.push(Scope {
            parent,
            depth: self.scopes[parent].depth + 1,
            statement,
            is_heading,
        });
        (self.scope, self.indent) = (self.scopes.len() - 1, indent + usize::from(!is_heading));
        (parent, indent)
    }

    pub fn leave_scope(&mut self, outer: (usize, usize)) {
        (self.scope, self.indent) = outer;
    }

    pub fn type_of(&self, id: Id) -> CType {
        self.context.typing.of(&self.subject.program.graph, id)
    }

    pub fn is_inline(&self, id: Id) -> bool {
        self.context.schedule.is_inline[id.index()]
    }

    /// A new variable, which the next line mentions.
    pub fn new_unit(
        &mut self,
        stem: &'static str,
        ty: CType,
        length: Option<usize>,
    ) -> (Expression, usize) {
        let name = self.names.next(stem);
        self.units.push(Unit {
            name: name.clone(),
            ty,
            length,
            starts_cleared: false,
            is_outermost: false,
        });
        self.mentions.push(self.units.len() - 1);
        (Expression::whole(name, ty), self.units.len() - 1)
    }

    pub fn has_place(&self, id: Id) -> bool {
        self.places.contains_key(&self.context.variables.of(id))
    }

    /// Makes a value's variable an argument, or part of a unit.
    pub fn give_place(&mut self, id: Id, place: Expression, unit: Option<usize>) {
        self.places.insert(self.context.variables.of(id), (place, unit));
    }

    /// The variable that holds a value, and its unit.
    pub fn variable(&mut self, id: Id) -> (Expression, Option<usize>) {
        if let Some((place, unit)) = self.places.get(&self.context.variables.of(id)) {
            self.mentions.extend(*unit);
            return (place.clone(), *unit);
        }
        let ty = self.type_of(id);
        let (place, unit) = self.new_unit(ty.stem(), ty, None);
        self.give_place(id, place.clone(), Some(unit));
        (place, Some(unit))
    }

    /// Writes `place = value;`, where `place` is all or part of `unit`.
    pub fn assign(&mut self, (place, unit): (Expression, Option<usize>), value: Expression) {
        let is_declarable = |&unit: &usize| {
            self.units[unit].name == place.text
                && self.mentions.iter().filter(|&&it| it == unit).count() == 1
        };
        let assigns = unit.filter(is_declarable).map(|unit| (unit, 0));
        self.push(value.assignable_to(place.ty).assigned_to(&place.text) + ";").assigns = assigns;
    }

    pub fn assign_to(&mut self, id: Id, value: Expression) {
        let place = self.variable(id);
        self.assign(place, value);
    }
}
