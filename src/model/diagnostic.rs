//! A finding, with its stable code and its fixes.

use ptxls_syntax::{SyntaxError, TextRange};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub range: TextRange,
    pub message: String,
    /// Each place in `message` that names other code, in order. Its line is put in when the message
    /// is shown, since an edit above the item moves it.
    pub citations: Vec<(usize, TextRange)>,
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

macro_rules! codes {
    ($($code:ident = $name:literal, $severity:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[expect(clippy::enum_variant_names, reason = "each is named as users write it")]
        pub enum Code {
            $($code,)*
        }

        /// In the order of [`Code`].
        const CODES: &[(Code, &str, Severity)] = &[$((Code::$code, $name, Severity::$severity),)*];
    };
}

// Users write these names in `ptxls.toml`, so none may ever change or go.
codes! {
    Syntax = "syntax", Error;
    UnsupportedInput = "unsupported-input", Warning;
    PastedText = "pasted-text", Info;
    Header = "header", Error;
    Directive = "directive", Error;
    UnknownOpcode = "unknown-opcode", Error;
    UnknownModifier = "unknown-modifier", Error;
    IllegalModifier = "illegal-modifier", Error;
    MissingModifier = "missing-modifier", Error;
    ConflictingModifiers = "conflicting-modifiers", Error;
    OperandCount = "operand-count", Error;
    OperandKind = "operand-kind", Error;
    OperandType = "operand-type", Error;
    OperandValue = "operand-value", Error;
    VectorSize = "vector-size", Error;
    UndeclaredName = "undeclared-name", Error;
    DuplicateName = "duplicate-name", Error;
    UndefinedFunction = "undefined-function", Error;
    CallSignature = "call-signature", Error;
    ParameterAccess = "parameter-access", Error;
    Declaration = "declaration", Error;
    Initializer = "initializer", Error;
    NeedsVersion = "needs-version", Error;
    NeedsTarget = "needs-target", Error;
    Removed = "removed", Error;
    PtxplusOnly = "ptxplus-only", Error;
    UnwrittenRegister = "unwritten-register", Warning;
    UnreachableCode = "unreachable-code", Hint;
    UnusedLabel = "unused-label", Hint;
    UnusedVariable = "unused-variable", Hint;
    GpgpuSim = "gpgpu-sim", Warning;
    SpaceMismatch = "space-mismatch", Warning;
    SpaceReadOnly = "space-read-only", Warning;
    SpaceOutOfBounds = "space-out-of-bounds", Warning;
    SpaceMisaligned = "space-misaligned", Warning;
    SpaceAddressWidth = "space-address-width", Warning;
    SpaceLimit = "space-limit", Warning;
    KnownSpace = "known-space", Hint;
    AsmConstraint = "asm-constraint", Error;
    AsmUnknownOperand = "asm-unknown-operand", Error;
    AsmUnusedOperand = "asm-unused-operand", Warning;
    AsmUnwrittenOutput = "asm-unwritten-output", Warning;
    AsmInputWritten = "asm-input-written", Warning;
    AsmOutputRead = "asm-output-read", Warning;
    AsmGuardedOutput = "asm-guarded-output", Warning;
    AsmEarlyClobber = "asm-early-clobber", Warning;
    AsmUnscopedName = "asm-unscoped-name", Warning;
    AsmCarry = "asm-carry", Warning;
    AsmNotVolatile = "asm-not-volatile", Warning;
    AsmMemoryClobber = "asm-memory-clobber", Hint;
    AsmSinglePercent = "asm-single-percent", Hint;
    AsmUnguardedTarget = "asm-unguarded-target", Hint;
    RegisterLimit = "register-limit", Error;
    Ignored = "ignored", Warning;
    NonAscii = "non-ascii", Hint;
    SyncInFlight = "sync-in-flight", Warning;
    SyncNoCommit = "sync-no-commit", Warning;
    SyncWgmmaFence = "sync-wgmma-fence", Warning;
    SyncProxyFence = "sync-proxy-fence", Warning;
    SyncTensorMemory = "sync-tensor-memory", Warning;
    SyncDivergent = "sync-divergent", Warning;
    SyncBarrierCount = "sync-barrier-count", Warning;
    SyncMask = "sync-mask", Warning;
    SyncShuffleClamp = "sync-shuffle-clamp", Warning;
    SyncMbarrierInit = "sync-mbarrier-init", Warning;
    SyncMbarrierCount = "sync-mbarrier-count", Warning;
    SyncIgnoredWait = "sync-ignored-wait", Warning;
    SyncCarry = "sync-carry", Warning;
    SyncRegisterCount = "sync-register-count", Warning;
    SyncRace = "sync-race", Warning;
    SyncScoreboard = "sync-scoreboard", Warning;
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
    /// Respells a name wherever the image has it.
    Rename { old: String, new: String },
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
    pub fn all() -> impl Iterator<Item = Code> {
        CODES.iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        CODES[self as usize].1
    }

    pub fn default_severity(self) -> Severity {
        CODES[self as usize].2
    }

    #[cfg(test)]
    pub fn is_for_asm(self) -> bool {
        self.name().starts_with("asm-")
    }

    pub fn is_for_sync(self) -> bool {
        self.name().starts_with("sync-")
    }

    /// Whether an editor should fade the code instead of underlining it.
    pub fn marks_unneeded_code(self) -> bool {
        matches!(self, Code::UnreachableCode | Code::UnusedLabel | Code::UnusedVariable)
    }
}

impl Fix {
    pub fn replace(title: String, range: TextRange, text: String) -> Fix {
        Fix { title, edits: vec![Edit::Replace(range, text)] }
    }

    /// Replaces a misspelt word.
    pub fn change_to(range: TextRange, word: &str) -> Fix {
        Fix::replace(format!("Change to `{word}`"), range, word.to_owned())
    }
}

impl Diagnostic {
    pub fn new(code: Code, range: TextRange, message: String) -> Diagnostic {
        Diagnostic {
            code,
            severity: code.default_severity(),
            range,
            message,
            citations: Vec::new(),
            related: Vec::new(),
            fixes: Vec::new(),
        }
    }

    /// The message, with what `locate` says of each citation, such as `line 21`.
    pub fn message_with(&self, locate: impl Fn(TextRange) -> Option<String>) -> String {
        let mut message = self.message.clone();
        for &(position, range) in self.citations.iter().rev() {
            if let Some(place) = locate(range) {
                message.insert_str(position, &format!(" at {place}"));
            }
        }
        message
    }

    pub fn from_syntax_error(error: &SyntaxError) -> Diagnostic {
        Diagnostic::new(Code::Syntax, error.range, error.message.clone())
    }
}
