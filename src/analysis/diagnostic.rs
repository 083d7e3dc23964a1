//! A finding, with its stable code and its fixes.

use ptxls_syntax::{SyntaxError, TextRange};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub range: TextRange,
    pub message: String,
    /// Other places in the same item that explain it.
    pub related: Vec<(TextRange, String)>,
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Info,
    Hint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Syntax,
    UnsupportedInput,
    SpaceMismatch,
    SpaceReadOnly,
    SpaceOutOfBounds,
    SpaceMisaligned,
    SpaceAddressWidth,
    SpaceLimit,
    KnownSpace,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// In the diagnostic's own item.
    Replace(TextRange, String),
    /// Gives the image's `.version` or `.target`, which lies in another item, a new first argument.
    Header { directive: &'static str, value: String },
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "info",
            Severity::Hint => "hint",
        }
    }
}

impl Code {
    pub fn name(self) -> &'static str {
        self.row().0
    }

    fn row(self) -> (&'static str, Severity) {
        match self {
            Code::Syntax => ("syntax", Severity::Error),
            Code::UnsupportedInput => ("unsupported-input", Severity::Warning),
            Code::SpaceMismatch => ("space-mismatch", Severity::Warning),
            Code::SpaceReadOnly => ("space-read-only", Severity::Warning),
            Code::SpaceOutOfBounds => ("space-out-of-bounds", Severity::Warning),
            Code::SpaceMisaligned => ("space-misaligned", Severity::Warning),
            Code::SpaceAddressWidth => ("space-address-width", Severity::Warning),
            Code::SpaceLimit => ("space-limit", Severity::Warning),
            Code::KnownSpace => ("known-space", Severity::Hint),
        }
    }

    /// Whether an editor should fade the code instead of underlining it.
    pub fn marks_unneeded_code(self) -> bool {
        false
    }
}

impl Diagnostic {
    pub fn new(code: Code, range: TextRange, message: String) -> Diagnostic {
        Diagnostic {
            code,
            severity: code.row().1,
            range,
            message,
            related: Vec::new(),
            fixes: Vec::new(),
        }
    }

    pub fn from_syntax_error(error: &SyntaxError) -> Diagnostic {
        Diagnostic::new(Code::Syntax, error.range, error.message.clone())
    }
}
