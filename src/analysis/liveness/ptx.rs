//! How many registers a PTX function needs as it is written, before ptxas reorders and allocates them.

use std::ops::Range;

use crate::ir::flow::{self, Accesses, Graph, RegisterId};
use crate::ir::{Function, Register};
use crate::isa::ptx::Type;
use crate::model::ptx::Body;

/// Unlike a chip's registers, those of PTX have no limit, so the work could grow with the square of the body.
const MOST_WORDS_TIMES_BLOCKS: usize = 1 << 24;

/// For each instruction, how many 32-bit words its live registers fill. Predicates do not count.
/// The result is `None` for a function that is too large.
pub fn live_words(body: &Body, function: &Function, graph: &Graph) -> Option<Vec<u32>> {
    let mut count = 0;
    let words = body.registers.iter().map(|register| {
        let size =
            register.ty.filter(|&ty| ty != Type::PRED).map_or(0, |ty| ty.bytes().div_ceil(4));
        let first = count;
        count += size * u32::from(register.vector.unwrap_or(1));
        first..count
    });
    let words: Vec<Range<RegisterId>> = words.collect();
    let words_of = |register: Register| {
        register.id().and_then(|id| words.get(id as usize)).cloned().unwrap_or_default()
    };

    let mut accesses = Accesses::for_steps(function.instruction_count());
    let mut written_in = vec![usize::MAX; count as usize];
    let mut crosses_blocks = vec![false; count as usize];
    for block in 0..graph.block_count() {
        for instruction in graph.steps(block) {
            for operation in function.operations_of(instruction) {
                function.visit_reads(operation, |register| {
                    for word in words_of(register) {
                        crosses_blocks[word as usize] |= written_in[word as usize] != block;
                        accesses.read(word);
                    }
                });
                function.visit_writes(operation, |register, is_whole| {
                    for word in words_of(register) {
                        // A register's first write has no old value to keep, guarded or not.
                        let is_first = written_in[word as usize] == usize::MAX;
                        let is_partial = !is_first && (operation.is_conditional() || !is_whole);
                        if !is_partial {
                            written_in[word as usize] = block;
                        }
                        accesses.write(word, is_partial);
                    }
                });
            }
            accesses.end_step();
        }
    }
    let crossing = crosses_blocks.into_iter().filter(|&crosses| crosses).count();
    (crossing * graph.block_count() <= MOST_WORDS_TIMES_BLOCKS)
        .then(|| flow::live_registers(graph, &accesses, |_| true))
}
