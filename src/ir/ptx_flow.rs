//! Describes a body to the data-flow engine.

use crate::ir::flow::{Accesses, Graph, GraphBuilder};
use crate::model::ptx::{Body, Instruction, Operand, OperandKind, Origin, Suffix, SymbolKind};

impl Body {
    pub fn graph(&self) -> Graph {
        let mut graph = GraphBuilder::new(self.instructions.len());
        let mut first_computed = None;
        for (position, instruction) in self.instructions.iter().enumerate() {
            let mut jump = |target: usize| graph.jump(position, target);
            let flow = self.flow(instruction, &mut jump);
            if flow == Flow::Computed {
                // Only the first leads to every label, and the others lead to it: their number
                // times that of the labels would be quadratic.
                match first_computed.get_or_insert(position) {
                    first if *first != position => jump(*first),
                    _ => self
                        .symbols
                        .iter()
                        .filter_map(|symbol| label_position(&symbol.kind))
                        .for_each(jump),
                }
            }
            if flow != Flow::GoesOn && !instruction.is_guarded() && instruction.is_well_formed {
                graph.stop(position);
            }
        }
        graph.finish()
    }

    fn flow(&self, instruction: &Instruction, jump: &mut impl FnMut(usize)) -> Flow {
        let Some(mnemonic) = &instruction.mnemonic else { return Flow::GoesOn };
        let last = self[instruction.operands].last();
        let kind = |operand: &Operand| Some(&self.symbol_of(operand)?.kind);
        match (mnemonic.opcode.name, last.and_then(kind)) {
            ("ret" | "exit" | "trap" | "retp", _) => Flow::Leaves,
            ("bra", Some(SymbolKind::Label(target))) => {
                jump(*target as usize);
                Flow::Leaves
            }
            ("brx.idx", Some(SymbolKind::BranchTargets(targets))) => {
                self[*targets].iter().filter_map(kind).filter_map(label_position).for_each(jump);
                Flow::Leaves
            }
            ("bra" | "brx.idx" | "brx", _) => Flow::Computed,
            // With an operand, it only changes a convergence barrier.
            ("break", _) if last.is_none() => Flow::Computed,
            ("callp", Some(SymbolKind::Label(target))) => {
                jump(*target as usize);
                Flow::GoesOn
            }
            ("call", _) => match self.call(instruction).and_then(|call| kind(call.function)) {
                Some(SymbolKind::Function(function)) if function.never_returns => Flow::Leaves,
                _ => Flow::GoesOn,
            },
            _ if mnemonic.text.ends_with(".exit") => Flow::Leaves,
            _ => Flow::GoesOn,
        }
    }

    /// The engine's register numbers are the body's.
    pub fn accesses(&self) -> Accesses {
        let mut accesses = Accesses::default();
        for instruction in &self.instructions {
            self.visit_registers(instruction, &mut |operand, register, role| {
                if role.reads() {
                    accesses.read(register.0);
                }
                if role.writes() {
                    let is_whole = matches!(operand.kind, OperandKind::Register(_, Suffix::None));
                    accesses.write(register.0, instruction.is_guarded() || !is_whole);
                }
            });
            if let [guard] = &self[instruction.guard] {
                let is_negated = guard.kind == OperandKind::Not;
                let predicate = if is_negated { self[guard.parts].first() } else { Some(guard) };
                if let Some(OperandKind::Register(register, Suffix::None)) =
                    predicate.map(|it| it.kind)
                {
                    accesses.guard(register.0, is_negated);
                }
            }
            accesses.end_instruction();
        }
        accesses
    }

    /// Whether the register with this number holds something when the function starts.
    pub fn is_initialized(&self, register: u32) -> bool {
        let symbol = self.registers.get(register as usize).map(|register| &self[register.symbol]);
        symbol.is_none_or(|symbol| matches!(symbol.origin, Origin::Parameter | Origin::Module))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    GoesOn,
    Leaves,
    /// Leaves for a place that only the running program knows.
    Computed,
}

fn label_position(kind: &SymbolKind) -> Option<usize> {
    match kind {
        SymbolKind::Label(position) => Some(*position as usize),
        _ => None,
    }
}
