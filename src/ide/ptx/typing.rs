//! What is being typed at the cursor. It is read from the tokens before the cursor alone, since
//! the parser can only guess where a half-typed statement ends.

use ptxls_syntax::{Element, SyntaxKind as K, TextRange, TextSize, Token};

use crate::ide::Cursor;

pub(super) struct Typing<'a> {
    /// The name or mnemonic at the cursor, with its dots. It may be empty.
    pub word: TextRange,
    /// The part of it before the cursor.
    pub typed: &'a str,
    /// The tokens of the statement that come before the word.
    pub before: Vec<Token<'a>>,
    /// In a function's body, a place that sees the same names as the cursor.
    pub scope: Option<TextSize>,
}

/// The cursor's place among an instruction's operands.
pub(super) struct OperandPlace<'a> {
    pub mnemonic: String,
    pub position: usize,
    /// The brackets that are open, the outermost first, each with the commas passed in it.
    pub brackets: Vec<(K, usize)>,
    pub previous: Token<'a>,
    /// The first token of each operand so far.
    pub starts: Vec<Token<'a>>,
}

impl<'a> Typing<'a> {
    /// `None` in a comment or a string.
    pub fn at(Cursor { item, offset }: Cursor<'a>) -> Option<Typing<'a>> {
        let (text, root) = (item.text(), item.tree().root());
        let is_prose = |token: Token| match token.kind {
            K::Comment => token.text.starts_with("//") || offset < token.range().end(),
            K::Unknown => token.text.starts_with(['"', '/']),
            kind => matches!(kind, K::String | K::Preprocessor | K::Dwarf),
        };
        if offset
            .checked_sub(TextSize::new(1))
            .and_then(|last| root.token_at(last))
            .is_some_and(is_prose)
        {
            return None;
        }
        let word = word_at(text, offset.into());
        // What a broken statement had left may be empty, or start with a space.
        let starts_before = |child: &Element| {
            let error = child.node().filter(|node| node.kind() == K::Error);
            error.is_none_or(|error| {
                error.tokens().any(|token| !token.kind.is_trivia() && token.start < word.start())
            })
        };
        let last_child = |parent: &Element<'a>| {
            let children =
                parent.node()?.children().take_while(|child| child.range().start() < word.start());
            children.filter(starts_before).last()
        };
        let path: Vec<_> = std::iter::successors(Some(Element::Node(root)), last_child).collect();
        let mut typing = Typing {
            word,
            typed: &text[TextRange::new(word.start(), offset)],
            before: Vec::new(),
            scope: None,
        };
        let [.., parent, Element::Token(last)] = path[..] else { return Some(typing) };
        let precedes = |token: &Token| token.start < word.start() && !token.kind.is_trivia();
        let unfolded: Vec<_> = last.unfold().filter(precedes).collect();
        if last.kind == K::PlainInstructions {
            let statement = unfolded.rsplit(|token| token.kind == K::Semicolon).next();
            typing.before = statement.unwrap_or_default().to_vec();
            typing.scope = unfolded.last().map(|previous| previous.start);
            return Some(typing);
        }
        let previous = *unfolded.last()?;

        let closes_block = parent.kind() == K::Block && previous.kind == K::RightBrace;
        if path.iter().filter(|element| element.kind() == K::Block).count()
            > usize::from(closes_block)
        {
            typing.scope = Some(if closes_block { previous.range().end() } else { previous.start });
        }
        let statement = path
            .iter()
            .rposition(|element| matches!(element.kind(), K::Root | K::Block))
            .and_then(|at| path[at + 1].node());
        let starts_line = text
            [previous.range().end().min(word.start()).into()..word.start().into()]
            .contains('\n');
        let is_whole = matches!(
            previous.kind,
            K::Name
                | K::DotName
                | K::Integer
                | K::Float
                | K::String
                | K::RightBracket
                | K::Unknown
                | K::Dwarf
        ) || (previous.kind == K::Plus && parent.kind() == K::Directive);
        let is_ended = |statement: &ptxls_syntax::Node| match statement.kind() {
            _ if previous.kind == K::Semicolon => true,
            K::Label => true,
            K::Function => false,
            // Compilers put the callee on the next line.
            K::Instruction if matches!(previous.text, "call" | "call.uni") => false,
            _ => starts_line && is_whole,
        };
        if let Some(statement) = statement.filter(|statement| !is_ended(statement)) {
            let tokens = statement.tokens().take_while(|token| token.start < word.start());
            // The values of a table stay folded, since there may be millions.
            typing.before = match statement.kind() {
                K::Instruction => tokens.flat_map(Token::unfold).filter(precedes).collect(),
                _ => tokens.filter(precedes).collect(),
            };
        }
        Some(typing)
    }

    /// The tokens before the word, without the guard. `None` while the guard is being typed.
    pub fn after_guard(&self) -> Option<&[Token<'a>]> {
        match self.before.first() {
            Some(first) if first.kind == K::At => {
                let predicate = self.before.iter().position(|token| token.kind == K::Name)?;
                Some(&self.before[predicate + 1..])
            }
            _ => Some(&self.before),
        }
    }

    pub fn operand(&self) -> Option<OperandPlace<'a>> {
        let tokens = self
            .after_guard()
            .filter(|tokens| tokens.first().is_some_and(|first| first.kind == K::Name))?;
        let length = 1 + tokens[1..].iter().take_while(|token| token.kind == K::DotName).count();
        let mnemonic = tokens[..length].iter().map(|token| token.text).collect();
        let mut place = OperandPlace {
            mnemonic,
            position: 0,
            brackets: Vec::new(),
            previous: *tokens.last()?,
            starts: Vec::new(),
        };
        for token in &tokens[length..] {
            if place.starts.len() == place.position {
                place.starts.push(*token);
            }
            match (token.kind, place.brackets.last_mut()) {
                (K::LeftBracket | K::LeftBrace | K::LeftParen, _) => {
                    place.brackets.push((token.kind, 0))
                }
                (K::RightBracket | K::RightBrace | K::RightParen, _) => _ = place.brackets.pop(),
                (K::Comma, Some((_, commas))) => *commas += 1,
                (K::Comma, None) => place.position += 1,
                _ => {}
            }
        }
        Some(place)
    }
}

impl<'a> OperandPlace<'a> {
    /// What a `call` calls, once it has been typed.
    pub fn callee(&self) -> Option<Token<'a>> {
        self.starts.iter().take(self.position).find(|start| start.kind == K::Name).copied()
    }
}

fn word_at(text: &str, offset: usize) -> TextRange {
    let bytes = text.as_bytes();
    // A colon joins `.shared::cta`, and ends a label.
    let is_in_modifier = |at: usize| {
        let mut before = bytes[..at].iter().rev().take(64);
        before.find(|byte| !byte.is_ascii_alphanumeric() && !b"_:".contains(byte)) == Some(&b'.')
    };
    let is_inside = |at: usize| match bytes[at] {
        b':' => is_in_modifier(at),
        byte => byte.is_ascii_alphanumeric() || b"_$%.".contains(&byte),
    };
    let start = (0..offset).rev().take_while(|&at| is_inside(at)).last().unwrap_or(offset);
    let end = (offset..bytes.len()).find(|&at| !is_inside(at)).unwrap_or(bytes.len());
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}
