//! A function as a whole: its entry in the outline, and the figures of its lens.

use ptxls_syntax::TextRange;

use crate::analysis::occupancy::Occupancy;
use crate::analysis::serial_products::SerialProducts;
use crate::checks::plural;
use crate::ide::{ItemInFile, Symbol, SymbolKind};
use crate::ir;
use crate::isa::sass::Direction;
use crate::model::launch::{DynamicUse, Launch};
use crate::model::memory::Layout;
use crate::model::sass::Listing;
use crate::model::{self, Db, Item, demangle};

/// The function's name where it first stands, or else the start of the pasted lines. It needs no tree.
pub fn heading(item: ItemInFile) -> TextRange {
    let name = item.id().summary(item.db).functions.first();
    let found = name.and_then(|name| {
        Some(TextRange::at(
            (item.text().find(name.as_str())? as u32).into(),
            (name.len() as u32).into(),
        ))
    });
    found.unwrap_or(TextRange::empty(item.content().start()))
}

pub fn outline(item: ItemInFile) -> Option<Symbol> {
    let name = item.id().summary(item.db).functions.first()?;
    let listing = (!item.is_in_large_file()).then(|| model::decode(item.db, item.id()));
    Some(Symbol {
        name: demangle::heading(name),
        detail: item.image().target(item.db).map(|target| target.to_string()).unwrap_or_default(),
        kind: SymbolKind::Kernel,
        range: item.absolute(item.content()),
        name_range: item.absolute(heading(item)),
        children: listing.map(|listing| callees(item, &listing)).unwrap_or_default(),
    })
}

fn callees(item: ItemInFile, listing: &Listing) -> Vec<Symbol> {
    let ends = listing
        .callees
        .iter()
        .skip(1)
        .map(|next| next.first_instruction)
        .chain([listing.instructions.len()]);
    let symbols = listing.callees.iter().zip(ends).map(|(callee, end)| {
        let first = &listing.instructions[callee.first_instruction];
        Symbol {
            name: demangle::heading(callee.name()),
            detail: format!("{:#x}", first.address),
            kind: SymbolKind::Function,
            range: item.absolute(first.range.cover(listing.instructions[end - 1].range)),
            name_range: item.absolute(first.syntax.code_range),
            children: Vec::new(),
        }
    });
    symbols.collect()
}

/// Such as `48 instructions, 10 registers`.
pub fn figures<'a>(item: ItemInFile<'a>) -> &'a str {
    figures_of(item.db, item.id())
}

/// An editor may ask for every function's lens, so only the sentence is kept.
#[salsa::tracked(returns(deref))]
fn figures_of(db: &dyn Db, item: Item) -> String {
    let (listing, image) = (model::decode(db, item), item.image(db));
    let launch = Launch::of_listing(db, image, &listing);
    let highest =
        || ir::lift(&listing, &Layout::of_listing(db, image, &listing)).highest_general_register();
    let spills = |direction| {
        let marked = listing.instructions.iter().filter(|listed| listed.is_spill);
        marked
            .filter(|listed| {
                listed
                    .opcode
                    .and_then(|opcode| opcode.row().memory)
                    .is_some_and(|(_, own)| own == direction)
            })
            .count()
    };
    let (stores, loads) = (spills(Direction::Store), spills(Direction::Load));
    let figures = [
        Some(plural(listing.instructions.len(), "instruction")),
        // The allocation is larger than the use, and only the ELF has it.
        listing
            .registers
            .map(|registers| plural(registers as usize, "register"))
            .or_else(|| Some(format!("registers up to R{}", highest()?))),
        listing.static_shared_bytes().map(|bytes| describe_shared(bytes, &launch)),
        (stores + loads > 0)
            .then(|| format!("{}, {}", plural(stores, "spill"), plural(loads, "reload"))),
        SerialProducts::of(db, image, &listing).map(|_| "serialised wgmma".to_owned()),
    ];
    let figures = figures.into_iter().flatten().collect::<Vec<_>>().join(", ");
    match Occupancy::of(&listing, model::elf(db, image), &launch) {
        Ok(occupancy) => format!("{figures}; {occupancy}"),
        Err(_) => figures,
    }
}

fn describe_shared(static_bytes: u64, launch: &Launch) -> String {
    let fixed = plural(static_bytes as usize, "byte");
    match (launch.dynamic_shared, launch.dynamic_use) {
        (Some((bytes @ 1.., _)), _) => {
            format!("{fixed} static, plus {bytes} of dynamic shared memory")
        }
        (None, DynamicUse::Used) => format!("{fixed} static, plus dynamic shared memory"),
        _ => format!("{fixed} of shared memory"),
    }
}
