//! What every check of one SASS function is given, and where it reports.

use ptxls_syntax::TextRange;

use crate::ir::Function;
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::memory::Layout;
use crate::model::sass::Listing;

pub(super) struct Checker<'a> {
    pub listing: &'a Listing,
    pub layout: &'a Layout<'a>,
    pub function: &'a Function,
    pub diagnostics: Vec<Diagnostic>,
}

impl Checker<'_> {
    pub fn report(&mut self, code: Code, range: TextRange, message: String) {
        self.diagnostics.push(Diagnostic::new(code, range, message));
    }
}
