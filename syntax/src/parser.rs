//! What the grammars share: a cursor over tokens that builds a rowan tree as it moves.

use std::cell::RefCell;
use std::sync::OnceLock;

use rowan::{GreenNode, GreenToken, NodeOrToken, TextRange, TextSize};

use crate::{SyntaxError, SyntaxErrorKind, SyntaxKind, Tree};

/// How deep blocks and expressions may nest. Trees are walked and dropped recursively.
pub const MAX_NESTING: usize = 256;

static INTERRUPTION: OnceLock<fn()> = OnceLock::new();

/// Has every long parse call `poll` now and then, which may end it by unwinding. The first one stays.
pub fn allow_interruption(poll: fn()) {
    INTERRUPTION.get_or_init(|| poll);
}

/// A token's kind and where it ends.
pub(crate) type Lexeme = (SyntaxKind, u32);

/// Where a node starts. [`Parser::finish`] wraps everything since then.
#[derive(Clone, Copy)]
pub(crate) struct Marker(usize);

pub(crate) struct Parser<'a> {
    text: &'a str,
    lexemes: &'a [Lexeme],
    /// The first lexeme that is not in the tree yet.
    added: usize,
    /// The first lexeme from `added` on that is not trivia.
    current: usize,
    elements: Vec<NodeOrToken<GreenNode, GreenToken>>,
    cache: &'a mut TokenCache,
    errors: Vec<SyntaxError>,
    /// How many `{` the broken statement left open.
    open_braces: usize,
}

/// Runs `grammar` over all of `lexemes`.
pub(crate) fn run(text: &str, lexemes: &[Lexeme], grammar: fn(&mut Parser)) -> Tree {
    thread_local! {
        static CACHE: RefCell<TokenCache> = RefCell::new(TokenCache::new());
    }
    CACHE.with_borrow_mut(|cache| {
        let (elements, errors) = (Vec::with_capacity(64), Vec::new());
        let mut parser =
            Parser { text, lexemes, added: 0, current: 0, elements, cache, errors, open_braces: 0 };
        parser.current = parser.skip_trivia(0);
        grammar(&mut parser);
        parser.add_until(lexemes.len());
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

    /// The current token and all after it, without trivia.
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = (SyntaxKind, &'a str)> {
        (self.current..self.lexemes.len())
            .map(|index| (self.kind_at(index), self.text_at(index)))
            .filter(|(kind, _)| !kind.is_trivia())
    }

    pub(crate) fn next_kind(&self) -> SyntaxKind {
        self.kind_at(self.skip_trivia(self.current + 1))
    }

    pub(crate) fn range(&self) -> TextRange {
        TextRange::at(self.start_of(self.current), TextSize::of(self.text()))
    }

    /// The last token that was consumed.
    pub(crate) fn previous(&self) -> (SyntaxKind, TextRange) {
        match (0..self.current).rev().find(|&index| !self.kind_at(index).is_trivia()) {
            Some(index) => (
                self.kind_at(index),
                TextRange::new(self.start_of(index), self.start_of(index + 1)),
            ),
            None => (SyntaxKind::End, TextRange::default()),
        }
    }

    pub(crate) fn is_after_trivia(&self) -> bool {
        self.current > 0 && self.kind_at(self.current - 1).is_trivia()
    }

    /// The trivia between the last token and the current one.
    pub(crate) fn gap(&self) -> &'a str {
        &self.text[TextRange::new(self.previous().1.end(), self.start_of(self.current))]
    }

    pub(crate) fn bump(&mut self) {
        if self.current < self.lexemes.len() {
            self.add_until(self.current + 1);
            self.current = self.skip_trivia(self.added);
        }
    }

    pub(crate) fn eat(&mut self, kind: SyntaxKind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    /// Starts a node at the current token.
    pub(crate) fn start(&mut self) -> Marker {
        self.add_until(self.current);
        Marker(self.elements.len())
    }

    /// Starts a node right after the last token, for a node that may stay empty.
    pub(crate) fn start_attached(&self) -> Marker {
        Marker(self.elements.len())
    }

    pub(crate) fn finish(&mut self, marker: Marker, kind: SyntaxKind) {
        let node = GreenNode::new(kind.raw(), self.elements.drain(marker.0..));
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
        for index in self.added..end {
            if index % 8192 == 8191 {
                INTERRUPTION.get().into_iter().for_each(|poll| poll());
            }
            let token = self.cache.token(self.lexemes[index].0, self.text_at(index));
            self.elements.push(NodeOrToken::Token(token));
        }
        self.added = end;
    }

    fn skip_trivia(&self, mut index: usize) -> usize {
        while self.kind_at(index).is_trivia() {
            index += 1;
        }
        index
    }

    fn kind_at(&self, index: usize) -> SyntaxKind {
        self.lexemes.get(index).map_or(SyntaxKind::End, |lexeme| lexeme.0)
    }

    fn start_of(&self, index: usize) -> TextSize {
        TextSize::new(index.checked_sub(1).map_or(0, |previous| self.lexemes[previous].1))
    }

    fn text_at(&self, index: usize) -> &'a str {
        match self.lexemes.get(index) {
            Some(&(_, end)) => &self.text[usize::from(self.start_of(index))..end as usize],
            None => "",
        }
    }
}

/// Shares short tokens between trees. Unlike rowan's cache it has a fixed size and never probes.
struct TokenCache {
    slots: Vec<Option<GreenToken>>,
}

impl TokenCache {
    const INDEX_BITS: u32 = 12;
    const LONGEST: usize = 128;

    fn new() -> TokenCache {
        TokenCache { slots: vec![None; 1 << Self::INDEX_BITS] }
    }

    fn token(&mut self, kind: SyntaxKind, text: &str) -> GreenToken {
        // Encodings hardly repeat, and would only push other tokens out.
        if text.len() > Self::LONGEST || kind == SyntaxKind::Encoding {
            return GreenToken::new(kind.raw(), text);
        }
        let bytes = text.as_bytes();
        let folded = match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(&first), Some(&last)) => {
                let middle = u64::from(bytes[bytes.len() / 2]) << 8 | bytes.len() as u64;
                u64::from_le_bytes(first).rotate_left(29).wrapping_add(u64::from_be_bytes(last))
                    ^ middle << 40
            }
            _ => bytes.iter().fold(0u64, |hash, &byte| hash.rotate_left(7) ^ u64::from(byte)),
        };
        let index = folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - Self::INDEX_BITS);
        match &mut self.slots[index as usize] {
            Some(token) if token.kind() == kind.raw() && token.text() == text => token.clone(),
            slot => slot.insert(GreenToken::new(kind.raw(), text)).clone(),
        }
    }
}

/// The length of the rest of the line, without its line break.
pub(crate) fn line_length(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}
