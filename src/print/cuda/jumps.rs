//! Replaces each forward `goto` by nesting, `break` or `continue`, or where none of those can say it, by a flag.
//!
//! A jump that sets a flag is **pending** until its label is reached, and what lies between is put
//! under a test of the flag.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Condition, Label, Statement};

/// From this depth on jumps stay as they are, since a long chain of `else if` would nest without end.
const DEEPEST: usize = 100;

type Pending = BTreeSet<Label>;

/// A loop or a switch around the statements that are being rewritten.
struct Breakable {
    /// The labels that `break` leads to.
    after: Vec<Label>,
    /// The label that `continue` leads to.
    repeat: Option<Label>,
    /// The other labels outside it that are jumped to, with the flag that says so afterwards.
    escapes: Vec<(Label, usize)>,
}

pub(super) struct Rewriter {
    /// The labels that a `goto` still names.
    pub kept: FxHashSet<Label>,
    pub flag_count: usize,
    /// The flags of pending jumps. They start false, and are cleared at their labels.
    pub skips: FxHashMap<Label, usize>,
    irreducible: FxHashSet<Label>,
    /// How many loops and switches hold each label.
    levels: FxHashMap<Label, usize>,
    around: Vec<Breakable>,
    depth: usize,
}

impl Rewriter {
    pub fn new(list: &[Statement], irreducible: FxHashSet<Label>) -> Rewriter {
        let mut levels = FxHashMap::default();
        note_levels(list, 0, &mut levels);
        Rewriter {
            kept: irreducible.clone(),
            flag_count: 0,
            skips: FxHashMap::default(),
            irreducible,
            levels,
            around: Vec::new(),
            depth: 0,
        }
    }

    /// `beyond` are the labels that running off the list's end leads to.
    pub fn rewrite(&mut self, list: Vec<Statement>, beyond: &[Label]) -> (Vec<Statement>, Pending) {
        let (mut rest, mut done, mut pending) = (VecDeque::from(list), Vec::new(), Pending::new());
        self.depth += 1;
        while !rest.is_empty() {
            let is_label =
                |it: &Statement| matches!(it, Statement::Label(label) if pending.contains(label));
            if !pending.is_empty() && !matches!(rest[0], Statement::Label(_)) {
                let skipped: Vec<_> =
                    rest.drain(..rest.iter().position(is_label).unwrap_or(rest.len())).collect();
                let flags =
                    pending.iter().map(|label| Condition::Flag(self.skips[label], false)).collect();
                let (inner, mut more) = self.rewrite(skipped, &next_labels(&rest, beyond));
                done.extend(
                    (!inner.is_empty()).then(|| Statement::when(Condition::All(flags), inner)),
                );
                pending.append(&mut more);
                continue;
            }
            match rest.pop_front() {
                Some(Statement::Label(label)) => {
                    done.extend(self.kept.contains(&label).then_some(Statement::Label(label)));
                    done.extend(
                        pending
                            .remove(&label)
                            .then(|| Statement::SetFlag(self.skips[&label], false)),
                    );
                }
                Some(Statement::Goto(label)) if next_labels(&rest, beyond).contains(&label) => {}
                Some(Statement::Goto(label)) => self.jump(label, &mut done, &mut pending),
                Some(Statement::If { condition, then, .. }) => {
                    pending = self.rewrite_if(condition, then, &mut rest, beyond, &mut done)
                }
                Some(inner @ (Statement::Loop { .. } | Statement::Switch { .. })) => {
                    self.rewrite_breakable(inner, &mut rest, beyond, &mut done)
                }
                other => done.extend(other),
            }
        }
        self.depth -= 1;
        (done, pending)
    }

    fn new_flag(&mut self) -> usize {
        self.flag_count += 1;
        self.flag_count - 1
    }

    fn is_at_this_level(&self, label: Label) -> bool {
        self.levels[&label] == self.around.len()
    }

    fn jump(&mut self, label: Label, done: &mut Vec<Statement>, pending: &mut Pending) {
        let is_repeat = self.around.iter().rev().find_map(|it| it.repeat) == Some(label);
        if is_repeat {
            done.push(Statement::Continue);
        } else if self.irreducible.contains(&label) || self.depth >= DEEPEST {
            self.kept.insert(label);
            done.push(Statement::Goto(label));
        } else if self.is_at_this_level(label) {
            if !self.skips.contains_key(&label) {
                let flag = self.new_flag();
                self.skips.insert(label, flag);
            }
            done.push(Statement::SetFlag(self.skips[&label], true));
            pending.insert(label);
        } else if let Some(mut own) = self.around.pop() {
            if !own.after.contains(&label) {
                let known = own.escapes.iter().find(|it| it.0 == label).map(|it| it.1);
                done.push(Statement::SetFlag(
                    known.unwrap_or_else(|| own.escapes.push_mut((label, self.new_flag())).1),
                    true,
                ));
            }
            done.push(Statement::Break);
            self.around.push(own);
        }
    }

    /// Its statements never run on, so what follows it up to the nearest label that they jump to is its `else`.
    fn rewrite_if(
        &mut self,
        condition: Condition,
        then: Vec<Statement>,
        rest: &mut VecDeque<Statement>,
        beyond: &[Label],
        done: &mut Vec<Statement>,
    ) -> Pending {
        let mut targets = Pending::new();
        note_targets(&then, &mut targets);
        targets.retain(|&label| {
            (self.is_at_this_level(label) || beyond.contains(&label))
                && !self.irreducible.contains(&label)
        });
        let is_flat = targets.is_empty()
            || self.depth >= DEEPEST
            || then.len() == 1 && self.is_break(&then[0]);
        let end = match is_flat {
            true => 0,
            false => rest
                .iter()
                .position(|it| matches!(it, Statement::Label(label) if targets.contains(label)))
                .unwrap_or(rest.len()),
        };
        let otherwise: Vec<_> = rest.drain(..end).collect();
        let next = if is_flat { Vec::new() } else { next_labels(rest, beyond) };
        let ((then, mut pending), (otherwise, mut more)) =
            (self.rewrite(then, &next), self.rewrite(otherwise, &next));
        pending.append(&mut more);
        match (then.is_empty(), otherwise.is_empty()) {
            (true, true) => {}
            (true, false) => done.push(Statement::when(condition.negated(), otherwise)),
            // The work reads better first, and the value for when there is none second.
            _ if matches!(then[..], [Statement::Copies(_)])
                && !otherwise.is_empty()
                && !matches!(otherwise[..], [Statement::If { .. }]) =>
            {
                done.push(Statement::If {
                    condition: condition.negated(),
                    then: otherwise,
                    otherwise: then,
                })
            }
            _ => done.push(Statement::If { condition, then, otherwise }),
        }
        pending
    }

    fn is_break(&self, statement: &Statement) -> bool {
        matches!(statement, Statement::Goto(label) if self.around.last().is_some_and(|own| own.repeat.is_some() && own.after.contains(label)))
    }

    fn rewrite_breakable(
        &mut self,
        mut statement: Statement,
        rest: &mut VecDeque<Statement>,
        beyond: &[Label],
        done: &mut Vec<Statement>,
    ) {
        let after = next_labels(rest, beyond);
        let (lists, repeat) = match &mut statement {
            Statement::Loop { header, body } => {
                (std::slice::from_mut(body), Some(Label::Repeat(*header)))
            }
            Statement::Switch { cases, .. } => (&mut cases[..], None),
            _ => return,
        };
        self.around.push(Breakable { after, repeat, escapes: Vec::new() });
        lists.iter_mut().for_each(|list| *list = self.rewrite(std::mem::take(list), &[]).0);
        for (label, flag) in self.around.pop().into_iter().flat_map(|own| own.escapes) {
            done.push(Statement::SetFlag(flag, false));
            rest.push_front(Statement::when(
                Condition::Flag(flag, true),
                vec![Statement::Goto(label)],
            ));
        }
        let after = take_last_exit(&mut statement);
        done.push(statement);
        done.extend(after);
    }
}

/// Where a loop's only way out is at its end, takes out what is done on that way.
fn take_last_exit(statement: &mut Statement) -> Vec<Statement> {
    let Statement::Loop { body, .. } = statement else { return Vec::new() };
    let Some((Statement::If { then, otherwise, .. }, before)) = body.split_last_mut() else {
        return Vec::new();
    };
    match then.split_last() {
        Some((Statement::Break, work))
            if otherwise.is_empty() && !has_jump(work) && !has_jump(before) =>
        {
            then.drain(..then.len() - 1).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether statements leave, or go round again, the loop that they are in.
fn has_jump(list: &[Statement]) -> bool {
    list.iter().any(|statement| match statement {
        Statement::Break | Statement::Continue => true,
        Statement::Loop { .. } => false,
        _ => statement.lists().into_iter().any(has_jump),
    })
}

/// The labels that are reached from here without doing anything.
fn next_labels(rest: &VecDeque<Statement>, beyond: &[Label]) -> Vec<Label> {
    let mut labels = Vec::new();
    for statement in rest {
        match *statement {
            Statement::Label(label) => labels.push(label),
            Statement::Goto(label) => return [labels, vec![label]].concat(),
            _ => return labels,
        }
    }
    [&labels, beyond].concat()
}

fn note_levels(list: &[Statement], level: usize, levels: &mut FxHashMap<Label, usize>) {
    for statement in list {
        if let Statement::Label(label) = *statement {
            levels.insert(label, level);
        }
        let inner = level + usize::from(!matches!(statement, Statement::If { .. }));
        statement.lists().into_iter().for_each(|list| note_levels(list, inner, levels));
    }
}

/// Adds the labels outside a list that it jumps to.
fn note_targets(list: &[Statement], targets: &mut Pending) {
    for statement in list {
        match *statement {
            Statement::Goto(label) => _ = targets.insert(label),
            Statement::Label(label) => _ = targets.remove(&label),
            _ => statement.lists().into_iter().for_each(|list| note_targets(list, targets)),
        }
    }
}
