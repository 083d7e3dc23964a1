//! Finds the `wgmma` that ptxas has serialised.
//!
//! A group of `wgmma` is meant to run back to back, while the warps go on. Where ptxas cannot keep
//! that up, it says so once, as information, and puts a full wait after each in the whole function.

use crate::ir::{self, Function, Operand, Operation, Operator};
use crate::isa::sass::Opcode;
use crate::model::memory::Layout;
use crate::model::ptx::resolve_bodies;
use crate::model::sass::Listing;
use crate::model::{self, Db, Image, Item};

/// A compiled function has several `wgmma`, and waits for each before it starts the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SerialProducts {
    pub count: usize,
    /// Whether its PTX is at hand, and lets them overlap. Otherwise the source may ask for the waits.
    pub is_by_compiler: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    Product,
    /// A wait until no group is in flight.
    FullWait,
}

#[salsa::tracked(returns(copy), lru = 8)]
pub fn serial_products(db: &dyn Db, item: Item) -> Option<SerialProducts> {
    SerialProducts::of(db, item.image(db), model::listing(db, item))
}

impl SerialProducts {
    pub fn of(db: &dyn Db, image: Image, listing: &Listing) -> Option<SerialProducts> {
        // Most functions have no such wait, and need not be lifted.
        listing.instructions.iter().find(|listed| listed.opcode == Some(Opcode::WARPGROUP))?;
        let function = ir::lift(listing, &Layout::of_listing(db, image, listing));
        let count = count_if_serial(&function).filter(|&count| count > 1)?;
        let symbol = listing.name.as_deref().unwrap_or_default();
        let source = image.sources(db).ptx.and_then(|ptx| {
            let item = *model::functions_by_name(db, ptx).get(symbol)?;
            let bodies = resolve_bodies(db, item, &model::parse(db, item));
            let body = bodies.iter().find(|body| body.is_defined && body.name == symbol)?;
            Some(count_if_serial(&ir::lower(body, model::module_scope(db, ptx))))
        });
        match source {
            Some(Some(1..)) => None,
            _ => Some(SerialProducts { count, is_by_compiler: source == Some(None) }),
        }
    }
}

/// The number of `wgmma`, if a full wait follows each before the next.
fn count_if_serial(function: &Function) -> Option<usize> {
    let event = |operation: &Operation| {
        let Operator::Generic(mnemonic) = &operation.operator else { return None };
        match (mnemonic.opcode.name, function.operands(operation)) {
            ("wgmma.mma_async", _) => Some(Event::Product),
            ("wgmma.wait_group", [Operand::Value(left)]) if left.is_zero() => Some(Event::FullWait),
            _ => None,
        }
    };
    let (mut events, mut count) = (function.operations().iter().filter_map(event), 0);
    while events.any(|own| own == Event::Product) {
        (events.next()? == Event::FullWait).then_some(())?;
        count += 1;
    }
    Some(count)
}
