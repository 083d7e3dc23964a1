//! What every check of one item is given, and where it reports.

use ptxls_syntax::{SyntaxError, TextRange};
use smol_str::SmolStr;

use crate::isa::ptx::Requirement;
use crate::model::config::Config;
use crate::model::diagnostic::{Code, Diagnostic, Severity};
use crate::model::ptx::{ModuleScope, Place};

pub(super) struct Checker<'a> {
    pub text: &'a str,
    pub syntax_errors: &'a [SyntaxError],
    pub module: &'a ModuleScope,
    /// The module's variable that is over the limit of constant memory, with the total.
    pub constant_overflow: Option<&'a (SmolStr, u64)>,
    pub config: &'a Config,
    /// The statement at the top of the item that is being checked.
    pub place: Place,
    /// The first are those of `syntax_errors`, in the same order.
    pub diagnostics: Vec<Diagnostic>,
    /// Each requirement that the module does not meet, with the diagnostic that says so.
    pub unmet: Vec<(Requirement, usize)>,
    /// Whether a statement that belongs in a function has been found outside one.
    pub has_strays: bool,
}

/// Makes a warning of the error for a mistake that ptxas compiles, at least with some operands.
pub(super) fn tolerate(diagnostic: &mut Diagnostic) {
    diagnostic.severity = Severity::Warning;
    diagnostic.message += "; ptxas may let this pass";
}

impl Checker<'_> {
    pub fn report(&mut self, code: Code, range: TextRange, message: String) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::new(code, range, message))
    }

    /// The findings so far that the user will see. Only these may keep another from being reported.
    pub fn shown(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|own| !self.config.is_off(own.code))
    }

    pub fn shows_last(&self) -> bool {
        self.diagnostics.last().is_some_and(|own| !self.config.is_off(own.code))
    }

    /// Reports a form that only PTXPlus has, in a module of plain PTX.
    pub fn report_ptxplus(&mut self, range: TextRange, subject: &str) {
        let message = format!(
            "{subject} is PTXPlus, which ptxas refuses; a PTXPlus module has a `+` after its version"
        );
        self.report(Code::PtxplusOnly, range, message);
    }
}
