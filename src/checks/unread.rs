//! Reports code that ptxls recognises but does not read, and text that it reads in a way of its own.

use ptxls_syntax::scan::Notation;
use ptxls_syntax::{ItemKind, TextRange, TextSize};

use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::sass::{Remark, RemarkKind};

/// Says why a whole file is refused, and what to give ptxls instead.
pub fn refusal(notation: Notation) -> String {
    let what = match notation {
        Notation::Decuda => "a text cubin or a decuda listing",
        Notation::Turingas => "source for the assembler turingas, whose registers have names",
        Notation::AccelSimTrace => "an Accel-Sim trace, which lacks most operands",
    };
    format!(
        "this is {what}; ptxls needs a `cuobjdump` listing, which `cuobjdump -sass -elf -ptx PROGRAM` writes"
    )
}

pub(super) fn from_remark(remark: Remark) -> Diagnostic {
    let code =
        if remark.kind == RemarkKind::Unread { Code::UnsupportedInput } else { Code::PastedText };
    Diagnostic::new(code, remark.range, remark.kind.message())
}

/// Checks an item that holds neither PTX nor a SASS function.
pub(super) fn check_text(kind: ItemKind, text: &str) -> Vec<Diagnostic> {
    match kind {
        ItemKind::Unsupported(notation) => {
            let first_line = TextRange::up_to(TextSize::of(text.lines().next().unwrap_or("")));
            vec![Diagnostic::new(Code::UnsupportedInput, first_line, refusal(notation))]
        }
        ItemKind::Foreign | ItemKind::Host(_) => Vec::new(),
        _ => Remark::outside_functions(text).map(from_remark).collect(),
    }
}
