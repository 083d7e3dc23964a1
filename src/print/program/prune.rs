//! Removes what nothing depends on: values, statements, branches, arguments and whole routines.

use rustc_hash::FxHashMap;

use super::code::{Action, Effect, End, Program};
use super::graph::{Base, Id, Op};
use crate::ir::Operator;
use crate::isa::Space;

/// Removing a branch can free its condition, and so another branch. Real code needs two or three rounds.
const MOST_ROUNDS: usize = 8;

impl Program {
    pub(super) fn prune(&mut self) {
        self.forward_merges();
        self.drop_unsafe_waits();
        let acts = self.routines_that_act();
        for round in 1.. {
            let wanted = Marker::new(self, &acts).mark();
            self.is_live = wanted.nodes;
            self.drop_dead();
            if round == MOST_ROUNDS || !self.shorten_ways() {
                return self.drop_unwanted_words(&wanted.results);
            }
        }
    }

    /// Replaces each merge that only ever has one value by that value.
    fn forward_merges(&mut self) {
        let (incoming, mut forwarded) = (self.incoming(), FxHashMap::<Id, Id>::default());
        let follow = |forwarded: &FxHashMap<Id, Id>, id: Id| {
            std::iter::successors(Some(id), |id| forwarded.get(id).copied()).last().unwrap_or(id)
        };
        for _ in 0..2 {
            for (block, edges) in self.blocks.iter().zip(&incoming) {
                // Only the earliest of a block's merges are sure to have no user with a lower number.
                let first = block.merges.first().copied().unwrap_or(Id::NONE);
                for (position, &merge) in block.merges.iter().enumerate() {
                    let values =
                        edges.iter().map(|&(from, at)| self.blocks[from].edges[at].args[position]);
                    let mut others = values
                        .map(|value| follow(&forwarded, value))
                        .filter(|&value| value != merge);
                    if let (Op::Merge(_), Some(only)) = (self.graph[merge].op, others.next())
                        && only < first
                        && others.all(|other| other == only)
                    {
                        forwarded.insert(merge, only);
                    }
                }
            }
        }
        if forwarded.is_empty() {
            return;
        }
        let replace = |id: &mut Id| *id = follow(&forwarded, *id);
        self.graph.ids().for_each(|id| self.graph.node_mut(id).args.iter_mut().for_each(replace));
        for block in &mut self.blocks {
            block.edges.iter_mut().flat_map(|edge| &mut edge.args).for_each(replace);
            match &mut block.end {
                End::Branch(value) | End::Switch(value, _) => replace(value),
                End::Return(values) => values.iter_mut().for_each(replace),
                End::Jump | End::Exit | End::Trap => {}
            }
        }
    }

    /// The machine lets lanes go on without one that has left for elsewhere, where PTX would wait
    /// for ever. So lanes wait for each other only where every way leads, or else exits.
    fn drop_unsafe_waits(&mut self) {
        for id in self.blocks.iter().flat_map(|block| block.statements.clone()).collect::<Vec<_>>()
        {
            let Op::Statement(index) = self.graph[id].op else { continue };
            if self.statements[index as usize].effect != Effect::Converges {
                continue;
            }
            let (start, end) =
                (self.source_of(self.graph[id].args[0]), self.graph[id].home as usize);
            let is_safe = start
                .filter(|&start| {
                    self.instruction(start)
                        .is_some_and(|it| matches!(it.operator, Operator::ActiveLanes))
                })
                .is_some_and(|start| {
                    let start = self.graph[start].home as usize;
                    let only_exits = |block: usize| {
                        self.blocks[block].end == End::Exit
                            && self.blocks[block].statements.is_empty()
                    };
                    self.blocks.get(start..end).into_iter().flatten().all(|block| {
                        let mut targets = block.edges.iter().map(|edge| edge.target);
                        !matches!(block.end, End::Return(_))
                            && targets.all(|to| start < to && to <= end || only_exits(to))
                    })
                });
            if !is_safe {
                self.statements[index as usize].effect = Effect::None;
            }
        }
    }

    /// Whether calling each routine does anything but give results.
    fn routines_that_act(&self) -> Vec<bool> {
        let (mut acts, mut is_changed) = (vec![false; self.routines.len()], true);
        while std::mem::take(&mut is_changed) {
            for (index, routine) in self.routines.iter().enumerate().rev() {
                let own = self.blocks[routine.blocks.clone()].iter().any(|block| {
                    let mut statements =
                        block.statements.iter().filter_map(|&id| self.statement(id));
                    matches!(block.end, End::Exit | End::Trap)
                        || statements.any(|it| match it.action {
                            Action::Call(callee) => acts[callee],
                            _ => it.effect == Effect::Acts,
                        })
                });
                is_changed |= std::mem::replace(&mut acts[index], own) != own;
            }
        }
        acts
    }

    fn drop_dead(&mut self) {
        let is_kept: Vec<Vec<bool>> = self
            .blocks
            .iter()
            .map(|block| block.merges.iter().map(|&id| self.is_merge_wanted(id)).collect())
            .collect();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.statements.retain(|id| self.is_live[id.index()]);
            keep(&mut block.merges, &is_kept[index]);
            block.edges.iter_mut().for_each(|edge| keep(&mut edge.args, &is_kept[edge.target]));
        }
    }

    fn is_merge_wanted(&self, id: Id) -> bool {
        self.is_live[id.index()] && matches!(self.graph[id].op, Op::Merge(_))
    }

    /// Leads edges past empty blocks, and drops the branches that then decide nothing. Returns whether it did.
    fn shorten_ways(&mut self) -> bool {
        let mut is_changed = false;
        // A loop's first block must keep its way in from above.
        let incoming = self.incoming();
        let is_revisited = |block: usize| incoming[block].iter().any(|&(from, _)| from >= block);
        for index in (0..self.blocks.len()).rev() {
            for position in 0..self.blocks[index].edges.len() {
                let next = self.blocks[index].edges[position].target;
                let passed = &self.blocks[next];
                if next > index
                    && !is_revisited(next)
                    && passed.end == End::Jump
                    && passed.merges.is_empty()
                    && passed.statements.is_empty()
                {
                    self.blocks[index].edges[position] = passed.edges[0].clone();
                    is_changed = true;
                }
            }
            let block = &mut self.blocks[index];
            if block.edges.len() > 1 && block.edges.iter().all(|edge| *edge == block.edges[0]) {
                block.edges.truncate(1);
                (block.end, is_changed) = (End::Jump, true);
            }
        }
        self.blocks.iter_mut().for_each(|block| block.is_reachable = false);
        self.routines
            .iter()
            .for_each(|routine| self.blocks[routine.blocks.start].is_reachable = true);
        for index in 0..self.blocks.len() {
            for position in (0..self.blocks[index].edges.len())
                .filter(|_| self.blocks[index].is_reachable)
                .collect::<Vec<_>>()
            {
                let next = self.blocks[index].edges[position].target;
                self.blocks[next].is_reachable = true;
            }
        }
        is_changed
    }

    /// Takes out of each signature the words that no caller or callee uses.
    fn drop_unwanted_words(&mut self, results: &[Vec<bool>]) {
        let inputs: Vec<Vec<bool>> = (self.routines.iter())
            .map(|routine| routine.inputs.iter().map(|id| self.is_live[id.index()]).collect())
            .collect();
        for id in self.graph.ids().filter(|id| self.is_live[id.index()]) {
            if let Op::Statement(index) = self.graph[id].op
                && let statement = &mut self.statements[index as usize]
                && let Action::Call(callee) = statement.action
            {
                let (mut args, mut given) = (inputs[callee].iter(), results[callee].iter());
                self.graph.node_mut(id).args.retain(|_| args.next() == Some(&true));
                statement.results.retain(|_| given.next() == Some(&true));
                self.routines[callee].is_used = true;
            }
        }
        for (index, routine) in self.routines.iter_mut().enumerate() {
            keep(&mut routine.inputs, &inputs[index]);
            routine.result_count = results[index].iter().filter(|&&it| it).count();
            for block in &mut self.blocks[routine.blocks.clone()] {
                block.is_reachable &= routine.is_used;
                if let End::Return(values) = &mut block.end {
                    keep(values, &results[index]);
                }
            }
        }
    }
}

fn keep(ids: &mut Vec<Id>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    ids.retain(|_| is_kept.next() == Some(&true));
}

struct Wanted {
    nodes: Vec<bool>,
    /// For each routine, which of its results a caller uses.
    results: Vec<Vec<bool>>,
}

struct Marker<'a> {
    program: &'a Program,
    acts: &'a [bool],
    wanted: Wanted,
    pending: Vec<Id>,
    is_entered: Vec<bool>,
    /// The calls of each routine that are kept.
    calls: Vec<Vec<Id>>,
    /// The statements that only bring lanes together, in the routines that are entered.
    converging: Vec<Id>,
    asks_for_lanes: bool,
    makes_generic_shared: bool,
    names_shared: bool,
}

impl<'a> Marker<'a> {
    fn new(program: &'a Program, acts: &'a [bool]) -> Marker<'a> {
        let results = program.routines.iter().map(|it| vec![false; it.result_count]).collect();
        Marker {
            program,
            acts,
            wanted: Wanted { nodes: vec![false; program.graph.len()], results },
            pending: Vec::new(),
            is_entered: vec![false; program.routines.len()],
            calls: vec![Vec::new(); program.routines.len()],
            converging: Vec::new(),
            asks_for_lanes: false,
            makes_generic_shared: false,
            names_shared: false,
        }
    }

    fn mark(mut self) -> Wanted {
        let (program, incoming) = (self.program, self.program.incoming());
        self.enter(0);
        (0..program.routines[0].result_count).for_each(|position| self.want_result(0, position));
        self.pending.extend(&program.routines[0].inputs);
        while let Some(id) = self.next() {
            if std::mem::replace(&mut self.wanted.nodes[id.index()], true) {
                continue;
            }
            let node = &program.graph[id];
            self.makes_generic_shared |= node.op == Op::ToGeneric(Space::Shared);
            self.names_shared |= node.op == Op::Address(Base::Shared);
            match (
                node.op,
                program.statement(program.source_of(id).unwrap_or(id)).map(|it| &it.action),
            ) {
                (Op::Merge(block), _) => {
                    let position =
                        program.blocks[block as usize].merges.iter().position(|&it| it == id);
                    let edges = incoming[block as usize]
                        .iter()
                        .map(|&(from, at)| &program.blocks[from].edges[at]);
                    self.pending.extend(edges.filter_map(|edge| Some(edge.args[position?])));
                }
                (Op::Input, _) => {
                    let owner = program.routine_of(node.home as usize);
                    let position = id.index() - program.routines[owner].inputs[0].index();
                    self.pending.extend(
                        self.calls[owner].iter().map(|&call| program.graph[call].args[position]),
                    );
                }
                (Op::Statement(_), Some(&Action::Call(callee))) => {
                    self.enter(callee);
                    self.calls[callee].push(id);
                    let passed = program.routines[callee].inputs.iter().zip(&node.args);
                    self.pending.extend(
                        passed.filter(|(input, _)| self.wanted.nodes[input.index()]).map(|it| it.1),
                    );
                }
                (op, action) => {
                    match (op, action) {
                        (Op::Result(position), Some(&Action::Call(callee))) => {
                            self.want_result(callee, position as usize)
                        }
                        (_, Some(Action::Instruction(it))) => {
                            self.asks_for_lanes |= matches!(it.operator, Operator::ActiveLanes)
                        }
                        _ => {}
                    }
                    self.pending.extend(&node.args);
                }
            }
        }
        self.wanted
    }

    fn next(&mut self) -> Option<Id> {
        let is_unnamed = self.makes_generic_shared && !self.names_shared;
        (self.pending.pop())
            .or_else(|| self.asks_for_lanes.then(|| self.converging.pop())?)
            .or_else(|| {
                self.program.reservation.filter(|it| is_unnamed && !self.wanted.nodes[it.index()])
            })
    }

    fn enter(&mut self, routine: usize) {
        if std::mem::replace(&mut self.is_entered[routine], true) {
            return;
        }
        let program = self.program;
        for block in program.blocks[program.routines[routine].blocks.clone()]
            .iter()
            .filter(|it| it.is_reachable)
        {
            if let End::Branch(value) | End::Switch(value, _) = block.end {
                self.pending.push(value);
            }
            for &id in &block.statements {
                match program.statement(id).map(|it| (&it.action, it.effect)) {
                    Some((&Action::Call(callee), _)) if !self.acts[callee] => {}
                    Some((_, Effect::Acts)) => self.pending.push(id),
                    Some((_, Effect::Converges)) => self.converging.push(id),
                    _ => {}
                }
            }
        }
    }

    fn want_result(&mut self, routine: usize, position: usize) {
        if !std::mem::replace(&mut self.wanted.results[routine][position], true) {
            let blocks = &self.program.blocks[self.program.routines[routine].blocks.clone()];
            let returns =
                blocks.iter().filter(|it| it.is_reachable && matches!(it.end, End::Return(_)));
            self.pending.extend(returns.map(|block| block.end_values()[position]));
        }
    }
}
