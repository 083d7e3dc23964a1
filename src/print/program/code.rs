//! A function and its callees as blocks of statements over a [`Graph`] of values.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::graph::{Graph, Id, Op};
use crate::ir::{Operator, Selector, SymbolId};
use crate::isa::Space;
use crate::isa::ptx::{Mnemonic, Type};

#[derive(Default)]
pub struct Program {
    pub graph: Graph,
    /// A block comes after those that lead to it, loops aside. Each routine's blocks lie together.
    pub blocks: Vec<Block>,
    pub statements: Vec<Statement>,
    /// The listing's own function comes first.
    pub routines: Vec<Routine>,
    /// The array that stands for the parameters, if the code reads any that are not described.
    pub parameter_block: Option<SymbolId>,
    /// The symbols of the image's other functions that it calls.
    pub outside_callees: Vec<SmolStr>,
    /// The statement whose effect is [`Effect::Reserves`].
    pub reservation: Option<Id>,
    /// Which nodes anything depends on.
    pub is_live: Vec<bool>,
    /// The instructions without which the code cannot work, and why they are missing.
    pub faults: Vec<(u32, SmolStr)>,
    /// What became of each SASS instruction.
    pub traces: Vec<Trace>,
}

#[derive(Clone, Copy, Default)]
pub struct Trace {
    /// Its statement, or the value that it wrote.
    pub node: Option<Id>,
    /// The first instruction that read what it wrote.
    pub reader: Option<u32>,
}

pub struct Routine {
    pub name: SmolStr,
    pub blocks: std::ops::Range<usize>,
    pub inputs: Vec<Id>,
    /// Every result is a word.
    pub result_count: usize,
    pub is_used: bool,
    /// Whether code outside the listing calls it, so that its signature is fixed.
    pub is_exported: bool,
}

#[derive(Default)]
pub struct Block {
    pub merges: Vec<Id>,
    pub statements: Vec<Id>,
    pub end: End,
    pub edges: Vec<Edge>,
    /// The SASS instruction that ends it.
    pub ended_by: Option<u32>,
    /// Whether it stands for instructions under one guard, and not for a branch.
    pub is_predicated: bool,
    pub is_reachable: bool,
}

#[derive(Clone, PartialEq)]
pub struct Edge {
    pub target: usize,
    /// A value for each of the target's merges.
    pub args: Vec<Id>,
}

#[derive(Clone, Default, PartialEq)]
pub enum End {
    Jump,
    /// It takes the first edge if the predicate is true, and else the second.
    Branch(Id),
    /// It takes the edge that has the selector among its keys, and else the last.
    Switch(Id, Vec<Vec<u32>>),
    Return(Vec<Id>),
    #[default]
    Exit,
    Trap,
}

/// What a statement uses are the arguments of its node.
pub struct Statement {
    pub action: Action,
    pub effect: Effect,
    pub results: SmallVec<[Id; 2]>,
}

pub enum Action {
    Instruction(Instruction),
    /// A call of the routine with this index.
    Call(usize),
    /// A call of a function outside the listing.
    CallOut(SmolStr),
    /// The instruction is untranslated.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It only computes its results.
    None,
    /// Its results depend on when and where it runs, but it may be left out if they are unused.
    Observes,
    /// It only brings lanes together, which matters if something asks which lanes are active.
    Converges,
    /// It only names the shared variables, which matters if generic addresses alone reach them.
    Reserves,
    Acts,
}

/// A PTX instruction with its registers left open.
#[derive(Clone)]
pub struct Instruction {
    pub operator: Operator,
    pub mnemonic: Arc<Mnemonic>,
    pub operands: Vec<Slot>,
}

/// An operand. Its numbers are positions among the statement's arguments or its results.
#[derive(Clone)]
pub enum Slot {
    Read {
        arg: usize,
        ty: Type,
        takes_literal: bool,
    },
    Write {
        result: usize,
        ty: Type,
    },
    /// One register that is read and then written.
    Update {
        arg: usize,
        result: usize,
        ty: Type,
    },
    Sink,
    /// A special register that changes by itself.
    Clock(&'static str),
    Address {
        arg: usize,
        offset: i64,
        space: Space,
    },
    Negated(Box<Slot>),
    Selected(Box<Slot>, Selector),
    Both(Vec<Slot>),
    Vector(Vec<Slot>),
    /// A handle, and then coordinates.
    Coordinates(Vec<Slot>),
}

impl Instruction {
    /// Each address among the operands, as the position of its argument, its offset and its space.
    pub fn addresses(&self) -> impl Iterator<Item = (usize, i64, Space)> {
        self.operands.iter().filter_map(|slot| match *slot {
            Slot::Address { arg, offset, space } => Some((arg, offset, space)),
            _ => None,
        })
    }
}

impl Slot {
    /// Visits each slot that holds no others.
    pub fn visit(&self, visit: &mut impl FnMut(&Slot)) {
        match self {
            Slot::Negated(inner) | Slot::Selected(inner, _) => inner.visit(visit),
            Slot::Both(slots) | Slot::Vector(slots) | Slot::Coordinates(slots) => {
                slots.iter().for_each(|slot| slot.visit(visit))
            }
            _ => visit(self),
        }
    }
}

impl Block {
    /// The values that its end needs, apart from those on its edges.
    pub fn end_values(&self) -> &[Id] {
        match &self.end {
            End::Branch(value) | End::Switch(value, _) => std::slice::from_ref(value),
            End::Return(values) => values,
            End::Jump | End::Exit | End::Trap => &[],
        }
    }
}

impl Program {
    pub fn statement(&self, id: Id) -> Option<&Statement> {
        let Op::Statement(index) = self.graph[id].op else { return None };
        Some(&self.statements[index as usize])
    }

    pub fn instruction(&self, id: Id) -> Option<&Instruction> {
        let Action::Instruction(instruction) = &self.statement(id)?.action else { return None };
        Some(instruction)
    }

    /// The statement of which a value is a result.
    pub fn source_of(&self, value: Id) -> Option<Id> {
        matches!(self.graph[value].op, Op::Result(_)).then(|| self.graph[value].args[0])
    }

    /// Each result of a statement that must be in the register of an argument, with that argument.
    pub fn ties(&self, id: Id) -> Vec<(Id, Id)> {
        let (mut ties, Some(statement)) = (Vec::new(), self.statement(id)) else {
            return Vec::new();
        };
        for slot in self.instruction(id).iter().flat_map(|it| &it.operands) {
            slot.visit(&mut |slot| {
                if let Slot::Update { arg, result, .. } = *slot {
                    ties.push((statement.results[result], self.graph[id].args[arg]));
                }
            });
        }
        ties
    }

    pub fn routine_of(&self, block: usize) -> usize {
        self.routines.partition_point(|routine| routine.blocks.end <= block)
    }

    pub fn reachable_blocks(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.blocks.iter().enumerate().filter(|(_, block)| block.is_reachable)
    }

    /// For each block, the edges that lead to it, as a block and a position among its edges.
    pub fn incoming(&self) -> Vec<SmallVec<[(usize, usize); 2]>> {
        let mut incoming = vec![SmallVec::new(); self.blocks.len()];
        for (index, block) in self.reachable_blocks() {
            for (position, edge) in block.edges.iter().enumerate() {
                incoming[edge.target].push((index, position));
            }
        }
        incoming
    }

    pub fn live_nodes(&self) -> impl DoubleEndedIterator<Item = Id> {
        self.graph.ids().filter(|id| self.is_live[id.index()])
    }
}
