//! SASS to PTXPlus.
//!
//! A family turns each instruction of a function into [`Statement`]s, and writes the declarations
//! around them. The printer makes them text, with a map back to the listing.

mod context;
mod instruction;
mod modern;
mod module;
mod printer;
mod tesla;

use smol_str::SmolStr;

pub use context::{Context, Style};
pub use instruction::{Guard, Instruction, Operand, Statement};
pub use modern::describe_table;
pub use module::{Options, sass_images, translate};
pub use tesla::converter_difference;

use crate::isa::Generation;
use crate::model::sass::Listing;
use crate::model::{self, Db, Item};

/// What one SASS instruction becomes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translated {
    /// The labels that lead to it, and any other lines that are not part of its meaning.
    pub before: Vec<Statement>,
    /// Empty if it is untranslated.
    pub statements: Vec<Statement>,
    pub fidelity: Fidelity,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Fidelity {
    #[default]
    Exact,
    /// With what differs.
    Approximate(SmolStr),
    /// With what was not understood.
    Untranslated(SmolStr),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Whole lines, from the function's own declarations to its first instruction.
    pub opening: String,
    /// One for each of the listing's instructions.
    pub instructions: Vec<Translated>,
    /// Whole lines, to the closing brace.
    pub closing: String,
    /// What the module must declare for it, in names that its family understands.
    pub requirements: Vec<SmolStr>,
}

pub fn translate_function(context: &Context, listing: &Listing) -> Function {
    match listing.target.generation() {
        Generation::Tesla => tesla::translate_function(context, listing),
        _ => modern::translate_function(context, listing),
    }
}

/// A function's faithful translation, kept for the next hover.
#[salsa::tracked(returns(ref), lru = 8)]
pub fn translation_of(db: &dyn Db, item: Item) -> Function {
    let listing = model::listing(db, item, model::tree(db, item));
    translate_function(&Context::new(db, item.image(db), Style::Faithful), &listing)
}

/// Whole lines, from `.version` to the first function. `requirements` are those of the module's
/// functions, in order and without repeats.
pub fn module_header(
    context: &Context,
    target: crate::isa::Target,
    requirements: &[SmolStr],
) -> String {
    match target.generation() {
        Generation::Tesla => tesla::module_header(context, target, requirements),
        _ => modern::module_header(context, target, requirements),
    }
}
