//! A function's blocks, and what follows from their edges alone.

use super::flow::{Dominators, Graph, GraphBuilder, Loops};
use super::function::{Function, Operation, Source};
use super::operator::{Operator, Transfer};
use super::symbol::SymbolKind;

pub struct Structure {
    /// Its steps are the function's instructions.
    pub graph: Graph,
    /// This and the next two are `None` for control flow that is too tangled to analyse.
    pub dominators: Option<Dominators>,
    pub post_dominators: Option<Dominators>,
    pub loops: Option<Loops>,
}

impl Structure {
    pub fn new(function: &Function) -> Structure {
        let graph = function.graph();
        let dominators = Dominators::new(&graph);
        Structure {
            post_dominators: Dominators::new(&graph.reversed()),
            loops: dominators.as_ref().map(|dominators| Loops::new(&graph, dominators)),
            dominators,
            graph,
        }
    }
}

impl Operation {
    /// Whether control may run on past it, although it transfers control when it takes effect.
    pub fn is_conditional(&self) -> bool {
        self.guard.is_some() || matches!(self.operator, Operator::Opaque { may_go_on: true, .. })
    }
}

impl Function {
    /// In code without a return, a call is only the compiler's way to jump.
    pub(super) fn has_return(&self) -> bool {
        self.operations()
            .iter()
            .any(|operation| operation.operator.transfer() == Some(Transfer::Return))
    }

    /// The graph's steps are instructions. A callee is entered on its own, and a call runs on.
    pub fn graph(&self) -> Graph {
        let mut graph = GraphBuilder::new(self.instruction_count());
        let has_return = self.has_return();
        self.callees.iter().for_each(|&callee| graph.entry(callee as usize));
        let mut blind_jumps = Vec::new();
        for operation in self.operations() {
            let Some(transfer) = operation.operator.transfer() else { continue };
            // The machine runs on after a trap if a debugger lets it.
            if matches!((&operation.operator, self.source), (Operator::Trap, Source::Sass(_))) {
                continue;
            }
            let (from, mut labels) =
                (operation.instruction as usize, self.labels(operation).peekable());
            match (transfer, labels.peek()) {
                (Transfer::Call, target) if has_return || target.is_none() => {
                    labels.for_each(|callee| graph.entry(callee));
                    continue;
                }
                (Transfer::Jump, None) => blind_jumps.push(from),
                (Transfer::Jump | Transfer::Call, _) => {
                    labels.for_each(|target| graph.jump(from, target))
                }
                (Transfer::Return | Transfer::Exit, _) => graph.exit(from),
            }
            if !operation.is_conditional() {
                graph.stop(from);
            }
        }
        self.add_blind_jumps(&mut graph, &blind_jumps);
        graph.finish()
    }

    /// Adds what may follow the jumps whose targets are unknown.
    fn add_blind_jumps(&self, graph: &mut GraphBuilder, jumps: &[usize]) {
        let Some((&first, others)) = jumps.split_first() else { return };
        if matches!(self.source, Source::Sass(_)) {
            jumps.iter().for_each(|&jump| graph.exit(jump));
            return graph.enter_after_every_stop();
        }
        // Only the first leads to every label, and the others lead to it, since their number times
        // that of the labels would be quadratic.
        others.iter().for_each(|&other| graph.jump(other, first));
        for symbol in &self.symbols {
            if let SymbolKind::Label(target) = symbol.kind {
                graph.jump(first, target as usize);
            }
        }
    }
}
