//! The costs of a whole function, and the block that they are counted for.

use super::cost::{Cost, Setting};
use crate::analysis::formulas::{Formulas, GivenValues, formulas};
use crate::analysis::lanes::Launched;
use crate::ir::{self, Function};
use crate::isa::{Banks, Generation, Target, WARP_SIZE};
use crate::model::launch::{Block, Launch, Shape, arguments};
use crate::model::{Db, Image, Instructions, Item};

pub struct KernelCosts {
    pub block: BlockChoice,
    pub given: GivenValues,
    banks: Banks,
    /// They are in the order of the code.
    pub costs: Vec<Cost>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockChoice {
    pub shape: Shape,
    /// Unless this knows the shape, it is assumed.
    pub source: Block,
}

/// The result is `None` for control flow that is too tangled to analyse.
#[salsa::tracked(returns(as_ref), lru = 8, no_eq)]
pub fn kernel_costs(db: &dyn Db, item: Item, position: usize) -> Option<KernelCosts> {
    let (image, instructions) = (item.image(db), Instructions::of(db, item, position)?);
    let (function, formulas) = (ir::function_at(db, item, position), formulas(db, item, position)?);
    let block = Launch::of(db, image, instructions).block;
    Some(KernelCosts::new(db, image, instructions, block, function, formulas))
}

impl KernelCosts {
    pub fn new(
        db: &dyn Db,
        image: Image,
        instructions: Instructions,
        block: Block,
        function: &Function,
        formulas: &Formulas,
    ) -> KernelCosts {
        let symbol = instructions.symbol();
        let generation = match instructions {
            Instructions::Sass(listing) => Some(listing.generation),
            Instructions::Ptx(_) => image.target(db).and_then(Target::generation),
        };
        let mut found = KernelCosts {
            block: BlockChoice::new(block, formulas),
            given: GivenValues::new(
                formulas.store(),
                function,
                symbol,
                &arguments(db, image, symbol),
            ),
            banks: Banks::of(generation.unwrap_or(Generation::Volta)),
            costs: Vec::new(),
        };
        found.costs = found.setting(function, formulas).costs();
        found
    }

    pub fn setting<'a>(&'a self, function: &'a Function, formulas: &'a Formulas) -> Setting<'a> {
        let launched = Launched { function, formulas, block: self.block.shape, given: &self.given };
        Setting { launched, banks: self.banks }
    }

    /// A copy from global to shared memory has two.
    pub fn of_instruction(&self, instruction: usize) -> &[Cost] {
        let before = |limit| self.costs.partition_point(|cost| cost.site.instruction < limit);
        &self.costs[before(instruction)..before(instruction + 1)]
    }
}

impl BlockChoice {
    /// An assumed block has rows of one warp if the function reads `tid.y`, and else only one row.
    fn new(source: Block, formulas: &Formulas) -> BlockChoice {
        let threads = match source {
            Block::Known(shape, _) => return BlockChoice { shape, source },
            Block::AtMost(shape) if shape.0[0] < shape.threads() => {
                return BlockChoice { shape, source };
            }
            Block::AtMost(_) | Block::Unknown => source.counted_threads(),
        };
        let has_rows = formulas.store().reads_second_index() && threads % WARP_SIZE == 0;
        let shape =
            Shape(if has_rows { [WARP_SIZE, threads / WARP_SIZE, 1] } else { [threads, 1, 1] });
        BlockChoice { shape, source }
    }

    pub fn is_assumed(self) -> bool {
        !matches!(self.source, Block::Known(..))
    }
}
