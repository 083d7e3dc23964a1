//! The kinds of tokens and nodes, shared by all the languages.

macro_rules! syntax_kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum SyntaxKind { $($(#[$doc])* $kind,)* }

        const ALL: &[SyntaxKind] = &[$(SyntaxKind::$kind,)*];
    };
}

syntax_kinds! {
    Whitespace,
    Comment,
    /// A `#` line, with its continuations.
    Preprocessor,
    /// What another program put around a line of a listing, such as `> `, a line number or a
    /// table's other columns.
    Margin,
    /// A margin that starts with the `-` or `<` of a diff.
    RemovalMark,
    /// A line break in SASS, where lines matter. In PTX it is whitespace.
    Newline,
    /// A name with its dotted parts: `%r1`, `%tid.x`, `ld.global.u32`, `R2.reuse`.
    Name,
    /// A directive, or a modifier that no name precedes: `.reg`, `.shared::cta`.
    DotName,
    Integer,
    Float,
    String,
    /// An `@@DWARF` line.
    Dwarf,
    /// Whole PTX instructions, in a compact tree.
    PlainInstructions,
    /// Whole elements of a list of numbers, in a compact tree.
    PlainValues,
    /// A parameter, or a whole declaration in a body, in a condensed tree.
    PlainDeclaration,
    /// `/*01a0*/` before a SASS instruction.
    CodeAddress,
    /// What a debugger or a profiler prints in place of that, such as `0x7f5c12a3b410 <+16>:`.
    ToolAddress,
    /// The name in a heading such as `Function : name`. It may be a whole signature.
    FunctionName,
    /// `/* 0x001fc400fe2007e6 */`.
    Encoding,
    /// The scheduling prefix of CuAssembler, maxas or Triton.
    ControlPrefix,
    /// `(*"SpillRefill"*)`, `&wr=0x1` or `?WAIT2` after a SASS instruction's operands.
    Annotation,
    /// A line of an ELF dump, or of text in no language.
    Text,
    Unknown,
    LeftParen,
    RightParen,
    LeftBracket,
    RightBracket,
    LeftBrace,
    RightBrace,
    Comma,
    Semicolon,
    Colon,
    At,
    Backtick,
    Question,
    Ellipsis,
    Equals,
    PlusEquals,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    Bang,
    Tilde,
    Ampersand,
    Pipe,
    Caret,
    Less,
    Greater,
    LessEquals,
    GreaterEquals,
    EqualsEquals,
    BangEquals,
    ShiftLeft,
    ShiftRight,
    AndAnd,
    OrOr,
    /// What the parser sees past the last token. It is in no tree.
    End,

    Root,
    /// What a broken statement had left. It may be empty.
    Error,
    Directive,
    Section,
    Declaration,
    Qualifier,
    Variable,
    /// `<100>` in `%r<100>`.
    Count,
    Dimension,
    Initializer,
    Function,
    Prototype,
    Results,
    Parameters,
    Block,
    Label,
    TargetList,
    Instruction,
    Guard,
    Unary,
    Binary,
    Conditional,
    Cast,
    List,
    Vector,
    Address,
    Index,
    Apply,
    /// `code for sm_80`.
    CodeFor,
    /// A SASS instruction that is oddly spelt, or that may be no instruction at all.
    LooseInstruction,
    Operand,
    /// Tesla's `(C0.EQ)`.
    Condition,
    /// A line of a listing that is not SASS.
    OtherLine,
    /// A line that a diff takes out.
    RemovedLine,
}

impl SyntaxKind {
    pub fn is_trivia(self) -> bool {
        use SyntaxKind::*;
        matches!(self, Whitespace | Comment | Preprocessor | Margin)
    }

    #[inline]
    pub(crate) fn from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        ALL[usize::from(raw.0)]
    }

    pub(crate) fn raw(self) -> rowan::SyntaxKind {
        rowan::SyntaxKind(self as u16)
    }
}
