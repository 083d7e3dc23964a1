//! Text that was put together from parts of another text, with the way there and back.

use ptxls_syntax::{TextRange, TextSize};

#[derive(Clone, Debug, Default)]
pub struct Mapped {
    pub text: String,
    /// In the order of `text`. Text that was added without an origin has none.
    pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug)]
struct Piece {
    range: TextRange,
    origin: TextRange,
    kind: PieceKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum PieceKind {
    Copied,
    /// It is spelt otherwise at its origin, as a line break is spelt `\n`.
    Escaped,
    /// Its origin only names it, as a macro's use does.
    Named,
}

/// The range between two byte offsets.
pub(super) fn span(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}

impl Mapped {
    pub(super) fn push_copy(&mut self, text: &str, start: usize) {
        self.push(text, span(start, start + text.len()), PieceKind::Copied);
    }

    pub(super) fn push_escaped(&mut self, text: &str, origin: TextRange) {
        self.push(text, origin, PieceKind::Escaped);
    }

    pub(super) fn push_named(&mut self, text: &str, origin: TextRange) {
        self.push(text, origin, PieceKind::Named);
    }

    fn push(&mut self, text: &str, origin: TextRange, kind: PieceKind) {
        let range = TextRange::at(TextSize::of(&self.text), TextSize::of(text));
        self.text.push_str(text);
        self.pieces.push(Piece { range, origin, kind });
    }

    pub(super) fn origins_mut(&mut self) -> impl Iterator<Item = &mut TextRange> {
        self.pieces.iter_mut().map(|piece| &mut piece.origin)
    }

    /// The pieces that hold a range. An empty range belongs to the text before it, if there is any.
    fn pieces_of(&self, range: TextRange) -> &[Piece] {
        let is_before = |piece: &Piece| match range.is_empty() {
            true => piece.range.end() < range.start(),
            false => piece.range.end() <= range.start(),
        };
        let rest = &self.pieces[self.pieces.partition_point(is_before)..];
        match rest {
            [first, ..] if range.is_empty() && first.range.start() <= range.start() => &rest[..1],
            _ => &rest[..rest.partition_point(|piece| piece.range.start() < range.end())],
        }
    }

    /// Where a range comes from. A range that spans several origins gets all that lies between them.
    pub fn origin(&self, range: TextRange) -> Option<TextRange> {
        let origins = self.pieces_of(range).iter().map(|piece| {
            let part = piece.range.intersect(range).unwrap_or(piece.range) - piece.range.start();
            match piece.kind {
                PieceKind::Copied => part + piece.origin.start(),
                _ if !range.is_empty() => piece.origin,
                _ if part.start() == TextSize::new(0) => TextRange::empty(piece.origin.start()),
                _ => TextRange::empty(piece.origin.end()),
            }
        });
        origins.reduce(TextRange::cover)
    }

    /// Like [`Mapped::origin`], but only if replacing the origin would replace just this range.
    pub fn editable_origin(&self, range: TextRange) -> Option<TextRange> {
        let pieces = self.pieces_of(range);
        let is_whole = pieces.iter().all(|piece| piece.kind != PieceKind::Named)
            && pieces.windows(2).all(|pair| pair[0].origin.end() == pair[1].origin.start());
        self.origin(range).filter(|_| is_whole)
    }

    /// The place here that stands for a place in the origin.
    pub fn offset_of(&self, offset: TextSize) -> Option<TextSize> {
        let holding = || {
            let written = self.pieces.iter().filter(|piece| piece.kind != PieceKind::Named);
            written.filter(|piece| piece.origin.contains_inclusive(offset))
        };
        let piece = holding().find(|piece| piece.origin.contains(offset)).or(holding().next())?;
        Some(match piece.kind {
            PieceKind::Copied => piece.range.start() + (offset - piece.origin.start()),
            _ if offset == piece.origin.end() => piece.range.end(),
            _ => piece.range.start(),
        })
    }
}
