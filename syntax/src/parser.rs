//! What the grammars share: a cursor over tokens that builds a rowan tree as it moves.
//!
//! Text is lexed as the cursor comes to it, so a grammar may take a stretch of it as one token
//! without paying for the tokens inside.

use std::cell::RefCell;
use std::sync::OnceLock;

use rowan::{GreenNode, GreenToken, NodeOrToken, TextRange, TextSize};

use crate::cache::{Cache, LONGEST_NODE};
use crate::lexeme::{LexMore, Lexeme, end_of};
use crate::{SyntaxError, SyntaxErrorKind, SyntaxKind, Tree};

/// How deep blocks and expressions may nest. Trees are walked and dropped recursively.
pub const MAX_NESTING: usize = 256;

/// How much text is parsed between two calls of the function that may interrupt it.
const BYTES_BETWEEN_POLLS: usize = 32 << 10;

static INTERRUPTION: OnceLock<fn()> = OnceLock::new();

/// Has every long parse call `poll` now and then, which may end it by unwinding. The first one stays.
pub fn allow_interruption(poll: fn()) {
    INTERRUPTION.get_or_init(|| poll);
}

/// How much of the text gets tokens and nodes of its own. Each leaves out more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    Full,
    /// Each run of plain instructions, or of plain values, is one token.
    Compact,
    /// So is each plain declaration in a function.
    Condensed,
    /// The inside of each body and of each debug section is one comment.
    WithoutBodies,
}

/// Where a node starts. [`Parser::finish`] wraps everything since then.
#[derive(Clone, Copy)]
pub(crate) struct Marker(usize);

pub(crate) struct Parser<'a> {
    pub(crate) detail: Detail,
    text: &'a str,
    lex_more: LexMore,
    /// They reach at least to `next`, unless the text ends first.
    lexemes: Vec<Lexeme>,
    /// The first lexeme that is not among `elements` yet.
    added: usize,
    /// The first lexeme that the grammar has not taken.
    taken: usize,
    /// The first lexeme from `taken` on that is not trivia, and the one such after it.
    current: usize,
    next: usize,
    /// The offset past which a parse is next open to interruption.
    next_poll: usize,
    elements: Vec<NodeOrToken<GreenNode, GreenToken>>,
    cache: &'a mut Cache,
    errors: Vec<SyntaxError>,
    /// How many `{` the broken statement left open.
    open_braces: usize,
}

/// Runs `grammar` over `text`. What it leaves at the end goes into the root.
pub(crate) fn run(text: &str, lex_more: LexMore, grammar: fn(&mut Parser), detail: Detail) -> Tree {
    thread_local! {
        static CACHE: RefCell<Cache> = RefCell::new(Cache::new());
    }
    CACHE.with_borrow_mut(|cache| {
        let mut parser = Parser {
            detail,
            text,
            lex_more,
            lexemes: Vec::with_capacity(128),
            added: 0,
            taken: 0,
            current: 0,
            next: 0,
            next_poll: BYTES_BETWEEN_POLLS,
            elements: Vec::with_capacity(64),
            cache,
            errors: Vec::new(),
            open_braces: 0,
        };
        parser.current = parser.skip_trivia(0);
        parser.next = parser.skip_trivia(parser.current + 1);
        grammar(&mut parser);
        while !parser.at(SyntaxKind::End) {
            parser.bump();
        }
        parser.add_until(parser.lexemes.len());
        Tree {
            green: GreenNode::new(SyntaxKind::Root.raw(), parser.elements),
            errors: parser.errors,
        }
    })
}

impl<'a> Parser<'a> {
    pub(crate) fn kind(&self) -> SyntaxKind {
        self.kind_at(self.current)
    }

    pub(crate) fn at(&self, kind: SyntaxKind) -> bool {
        self.kind() == kind
    }

    pub(crate) fn text(&self) -> &'a str {
        self.text_at(self.current)
    }

    pub(crate) fn whole_text(&self) -> &'a str {
        self.text
    }

    /// The text from the current token to the end.
    pub(crate) fn rest(&self) -> &'a str {
        &self.text[self.start_of(self.current).into()..]
    }

    /// The current token and all after it, without trivia.
    pub(crate) fn upcoming(&mut self) -> impl Iterator<Item = (SyntaxKind, &'a str)> {
        let mut from = self.current;
        std::iter::from_fn(move || {
            let index = self.skip_trivia(from);
            from = index + 1;
            (index < self.lexemes.len()).then(|| (self.kind_at(index), self.text_at(index)))
        })
    }

    pub(crate) fn next_kind(&self) -> SyntaxKind {
        self.kind_at(self.next)
    }

    pub(crate) fn range(&self) -> TextRange {
        TextRange::new(self.start_of(self.current), self.end_at(self.current))
    }

    /// The last token that was taken. Of whole statements taken as one, that is the last semicolon.
    pub(crate) fn previous(&self) -> (SyntaxKind, TextRange) {
        let Some(index) = (0..self.current).rev().find(|&index| !self.kind_at(index).is_trivia())
        else {
            return (SyntaxKind::End, TextRange::default());
        };
        let end = self.end_at(index);
        match self.kind_at(index) {
            SyntaxKind::PlainInstructions | SyntaxKind::PlainDeclaration => {
                (SyntaxKind::Semicolon, TextRange::new(end - TextSize::of(';'), end))
            }
            kind => (kind, TextRange::new(self.start_of(index), end)),
        }
    }

    pub(crate) fn is_after_trivia(&self) -> bool {
        self.current > 0 && self.kind_at(self.current - 1).is_trivia()
    }

    /// The trivia between the last token and the current one.
    pub(crate) fn gap(&self) -> &'a str {
        &self.text[TextRange::new(self.previous().1.end(), self.start_of(self.current))]
    }

    #[inline]
    pub(crate) fn bump(&mut self) {
        if self.current < self.lexemes.len() {
            (self.taken, self.current) = (self.current + 1, self.next);
            self.next = self.skip_trivia(self.current + 1);
        }
    }

    pub(crate) fn eat(&mut self, kind: SyntaxKind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    /// Takes `length` bytes of [`Parser::rest`] as one token, unless that is none.
    pub(crate) fn eat_as(&mut self, kind: SyntaxKind, length: usize) -> bool {
        if length == 0 {
            return false;
        }
        let end = usize::from(self.start_of(self.current)) + length;
        self.lexemes.truncate(self.current);
        self.lexemes.push((kind, end as u32));
        self.next = self.skip_trivia(self.current + 1);
        self.bump();
        true
    }

    /// Starts a node at the current token.
    #[inline]
    pub(crate) fn start(&mut self) -> Marker {
        self.taken = self.current;
        self.start_attached()
    }

    /// Starts a node right after the last token, for a node that may stay empty.
    #[inline]
    pub(crate) fn start_attached(&mut self) -> Marker {
        if self.added < self.taken {
            self.add_until(self.taken);
        }
        Marker(self.elements.len())
    }

    pub(crate) fn finish(&mut self, marker: Marker, kind: SyntaxKind) {
        let pending = TextRange::new(self.start_of(self.added), self.start_of(self.taken));
        let has_only_tokens = marker.0 == self.elements.len();
        let node = if has_only_tokens && usize::from(pending.len()) <= LONGEST_NODE {
            let tokens = tokens(self.text, &self.lexemes, self.added..self.taken);
            self.added = self.taken;
            self.cache.node(kind, &self.text[pending], tokens)
        } else {
            self.add_until(self.taken);
            GreenNode::new(kind.raw(), self.elements.drain(marker.0..))
        };
        self.elements.push(NodeOrToken::Node(node));
    }

    /// Runs `rule` inside a node of `kind`, which is closed however the rule ends.
    pub(crate) fn node<T>(&mut self, kind: SyntaxKind, rule: impl FnOnce(&mut Self) -> T) -> T {
        let marker = self.start();
        let result = rule(self);
        self.finish(marker, kind);
        result
    }

    pub(crate) fn error(&mut self, kind: SyntaxErrorKind, range: TextRange, message: String) {
        self.errors.push(SyntaxError { kind, range, message });
    }

    pub(crate) fn leave_brace_open(&mut self) {
        self.open_braces += 1;
    }

    pub(crate) fn take_open_braces(&mut self) -> usize {
        std::mem::take(&mut self.open_braces)
    }

    fn add_until(&mut self, end: usize) {
        for (kind, text) in tokens(self.text, &self.lexemes, self.added..end) {
            self.elements.push(NodeOrToken::Token(self.cache.token(kind, text)));
        }
        self.added = end;
    }

    /// The first lexeme from `index` on that is not trivia, or the number of lexemes if none is.
    #[inline]
    fn skip_trivia(&mut self, mut index: usize) -> usize {
        loop {
            match self.lexemes.get(index).copied() {
                Some((kind, _)) if kind.is_trivia() => index += 1,
                Some(_) => return index,
                None if self.lex_more() => {}
                None => return self.lexemes.len(),
            }
        }
    }

    /// Returns whether any text was left.
    fn lex_more(&mut self) -> bool {
        let start = end_of(&self.lexemes);
        if start >= self.next_poll {
            self.next_poll = start + BYTES_BETWEEN_POLLS;
            INTERRUPTION.get().into_iter().for_each(|poll| poll());
        }
        let has_more = start < self.text.len();
        if has_more {
            (self.lex_more)(self.text, &mut self.lexemes);
        }
        has_more
    }

    fn kind_at(&self, index: usize) -> SyntaxKind {
        self.lexemes.get(index).map_or(SyntaxKind::End, |lexeme| lexeme.0)
    }

    fn start_of(&self, index: usize) -> TextSize {
        TextSize::new(end_of(&self.lexemes[..index]) as u32)
    }

    fn end_at(&self, index: usize) -> TextSize {
        TextSize::new(self.lexemes.get(index).map_or(self.text.len() as u32, |lexeme| lexeme.1))
    }

    fn text_at(&self, index: usize) -> &'a str {
        &self.text[usize::from(self.start_of(index))..self.end_at(index).into()]
    }
}

/// The kind and the text of each of the `lexemes` at `indices`.
fn tokens<'a>(
    text: &'a str,
    lexemes: &[Lexeme],
    indices: std::ops::Range<usize>,
) -> impl ExactSizeIterator<Item = (SyntaxKind, &'a str)> + Clone {
    let mut start = end_of(&lexemes[..indices.start]);
    lexemes[indices].iter().map(move |&(kind, end)| {
        (kind, &text[std::mem::replace(&mut start, end as usize)..end as usize])
    })
}
