//! The formatter. It changes only the space between tokens: each statement gets a line, each block
//! an indentation, and line breaks inside a statement stay where they are.

use ptxls_syntax::{Element, Node, SyntaxKind as K, TextRange, TextSize, Token};

use crate::ide::{FormatStyle, ItemInFile, TextEdit};

/// Past this many, one edit is cheaper for an editor than keeping its marks in place.
const MOST_EDITS: usize = 2000;

/// Code that is longer does not push the comments of its neighbours to the right.
const WIDEST_ALIGNED: usize = 80;

/// An item with a syntax error is left as it is.
pub fn format(item: ItemInFile, style: FormatStyle) -> Vec<TextEdit> {
    let (text, tree) = (item.text(), ptxls_syntax::ptx::parse(item.text()));
    if !tree.errors().is_empty() {
        return Vec::new();
    }
    let document = item.snapshot.document(item.file);
    let sample = if text.contains('\n') { text } else { document.items()[0].item.text(item.db) };
    let line_break = if sample.split('\n').next().is_some_and(|line| line.ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    };
    let mut layout = Layout { text, line_break, style, ..Layout::default() };
    layout.node(tree.root());
    layout.finish(item.placed.range.end() == document.end());

    // A byte-order mark, or the NUL that ends an embedded module, is not ours to remove.
    let mut edits: Vec<_> = layout
        .gaps
        .into_iter()
        .filter(|gap| gap.text != text[gap.range] && !text[gap.range].contains(['\0', '\u{feff}']))
        .collect();
    if edits.len() > MOST_EDITS {
        let range = edits[0].range.cover(edits[edits.len() - 1].range);
        let ends = edits.iter().skip(1).map(|next| next.range.start()).chain([range.end()]);
        let pieces = edits
            .iter()
            .zip(ends)
            .flat_map(|(edit, end)| [&edit.text, &text[TextRange::new(edit.range.end(), end)]]);
        edits = vec![TextEdit { range, text: pieces.collect() }];
    }
    edits.into_iter().map(|edit| TextEdit { range: item.absolute(edit.range), ..edit }).collect()
}

/// A token, and the kind of node that it is directly in.
#[derive(Clone, Copy)]
struct Placed<'t> {
    token: Token<'t>,
    parent: K,
    /// An operator that stands without spaces, as in `[a+4]` and `d|p`.
    is_tight: bool,
    is_mnemonic: bool,
}

/// A comment at the end of a line of code.
struct Remark {
    gap: usize,
    line: usize,
    column: usize,
}

#[derive(Default)]
struct Layout<'t> {
    text: &'t str,
    line_break: &'static str,
    style: FormatStyle,
    /// What each gap between two tokens becomes.
    gaps: Vec<TextEdit>,
    remarks: Vec<Remark>,
    previous: Option<Placed<'t>>,
    /// For each open bracket, the indentation of the line that it is on, and whether it opens a block.
    open: Vec<(usize, bool)>,
    /// The kind of the statement that the next token starts.
    starts: Option<K>,
    statement: Option<K>,
    indent: usize,
    line: usize,
    column: usize,
}

impl<'t> Layout<'t> {
    fn node(&mut self, node: Node<'t>) {
        let parent = node.kind();
        let holds_statements = matches!(parent, K::Root | K::Block);
        let is_tight = parent == K::Binary && is_tight(node);
        let mut is_mnemonic = parent == K::Instruction;
        for child in node.children_with_trivia() {
            match child {
                Element::Node(child) if holds_statements => {
                    (self.starts, self.statement) = (Some(child.kind()), Some(child.kind()));
                    self.node(child);
                    self.statement = None;
                }
                Element::Node(child) => self.node(child),
                Element::Token(token) if token.kind == K::Whitespace => {}
                Element::Token(token) => {
                    self.token(Placed {
                        token,
                        parent,
                        is_tight,
                        is_mnemonic: is_mnemonic && !token.kind.is_trivia(),
                    });
                    is_mnemonic &= token.kind.is_trivia();
                    if parent == K::Block && token.kind == K::LeftBrace {
                        self.statement = None;
                    }
                }
            }
        }
    }

    fn gap_before(&self, end: TextSize) -> TextRange {
        TextRange::new(
            self.previous.map_or(TextSize::new(0), |previous| previous.token.range().end()),
            end,
        )
    }

    fn token(&mut self, next: Placed<'t>) {
        let Placed { token, parent, .. } = next;
        let range = self.gap_before(token.start);
        let is_closing = matches!(token.kind, K::RightBrace | K::RightBracket | K::RightParen);
        let starts = if token.kind.is_trivia() { None } else { self.starts.take() };
        let is_empty_block =
            self.previous.is_some_and(|previous| previous.token.kind == K::LeftBrace);
        let needs_line = starts.is_some() || (parent == K::Block && is_closing && !is_empty_block);
        let breaks = self.line_breaks(range).max(usize::from(needs_line));
        let text = match self.previous {
            None => String::new(),
            Some(previous) if breaks == 0 => {
                if token.text.starts_with("//") {
                    self.remarks.push(Remark {
                        gap: self.gaps.len(),
                        line: self.line,
                        column: self.column,
                    });
                }
                let space = if has_space(previous, next, !range.is_empty()) { " " } else { "" };
                self.column += space.len();
                space.to_owned()
            }
            Some(_) => {
                self.indent = self.indentation(next, starts, is_closing);
                let width = self.indent * self.style.indent_width;
                (self.line, self.column) = (self.line + breaks, width);
                let indent =
                    if self.style.uses_tabs { "\t".repeat(self.indent) } else { " ".repeat(width) };
                self.line_break.repeat(breaks) + &indent
            }
        };
        self.gaps.push(TextEdit { range, text });
        self.column += token.text.chars().count();
        self.line += 2 * usize::from(token.text.contains('\n'));
        match token.kind {
            // A body's brace may end the last line of the parameters.
            K::LeftBrace if parent == K::Block => self.open.push((self.block_indent(), true)),
            K::LeftBrace | K::LeftBracket | K::LeftParen => self.open.push((self.indent, false)),
            _ if is_closing => _ = self.open.pop(),
            _ => {}
        }
        self.previous = Some(next);
    }

    /// At most one blank line is kept.
    fn line_breaks(&self, gap: TextRange) -> usize {
        let gap = &self.text[gap];
        gap.matches('\n').count().max(usize::from(gap.contains('\r'))).min(2)
    }

    fn final_line_breaks(&self, gap: TextRange) -> usize {
        let (present, usual) =
            (self.text[gap].matches('\n').count(), usize::from(self.previous.is_some()));
        let kept = if self.style.trims_final_newlines { present.min(usual) } else { present };
        if self.style.adds_final_newline { kept.max(usual) } else { kept }
    }

    /// Of the statements in the innermost block.
    fn block_indent(&self) -> usize {
        self.open.iter().rev().find(|(_, is_block)| *is_block).map_or(0, |(indent, _)| indent + 1)
    }

    fn indentation(&self, next: Placed, starts: Option<K>, is_closing: bool) -> usize {
        let is_section_label = next.parent == K::Section
            && self.text[next.token.range().end().into()..].trim_start().starts_with(':');
        match (self.open.last(), self.statement) {
            _ if next.token.kind == K::Preprocessor || is_section_label => 0,
            (Some(&(indent, _)), _) if is_closing => indent,
            (Some(&(indent, false)), _) => indent + 1,
            _ if starts == Some(K::Label) => self.block_indent().saturating_sub(1),
            (_, None | Some(K::Function | K::Section)) => self.block_indent(),
            _ => self.block_indent() + usize::from(starts.is_none()),
        }
    }

    fn finish(&mut self, ends_file: bool) {
        let range = self.gap_before(TextSize::of(self.text));
        let breaks =
            if ends_file { self.final_line_breaks(range) } else { self.line_breaks(range) };
        self.gaps.push(TextEdit { range, text: self.line_break.repeat(breaks) });
        self.remarks.retain(|remark| remark.column <= WIDEST_ALIGNED);
        for run in self.remarks.chunk_by(|above, below| below.line == above.line + 1) {
            let column = run.iter().map(|remark| remark.column).max().unwrap_or(0);
            run.iter().for_each(|remark| {
                self.gaps[remark.gap].text = " ".repeat(1 + column - remark.column)
            });
        }
    }
}

fn is_tight(binary: Node) -> bool {
    let joins = binary.children().nth(1).is_some_and(|operator| {
        matches!(operator.kind(), K::Plus | K::Minus | K::PlusEquals | K::Pipe | K::Slash)
    });
    joins
        && binary.tokens().next().is_some_and(|first| matches!(first.kind, K::Name | K::LeftBrace))
}

/// Words that touch, as in `.ptr.global`, and words that are apart, stay so.
fn has_space(previous: Placed, next: Placed, had_space: bool) -> bool {
    let is_operator = |own: Placed| {
        matches!(own.parent, K::Binary | K::Conditional | K::Initializer)
            && !matches!(own.token.kind, K::Name | K::Integer | K::Float)
    };
    match (previous.token.kind, next.token.kind) {
        (K::Comma, _) => true,
        (K::Comment, _) | (_, K::Comment) => had_space || next.token.text.starts_with("//"),
        (_, K::Comma | K::Semicolon | K::RightParen | K::RightBracket) => false,
        (K::LeftParen | K::LeftBracket | K::At, _) => false,
        (K::LeftBrace, _) if previous.parent == K::Vector => false,
        (_, K::RightBrace) if next.parent == K::Vector => false,
        (K::Minus | K::Plus | K::Bang | K::Tilde, _)
            if matches!(previous.parent, K::Unary | K::Guard) =>
        {
            false
        }
        _ if is_operator(previous) => !previous.is_tight,
        _ if is_operator(next) => !next.is_tight,
        (_, K::DotName) if previous.is_mnemonic => had_space,
        _ if previous.is_mnemonic || previous.parent == K::Guard => true,
        _ if next.parent == K::Count || previous.token.kind == K::Less => false,
        (_, K::Colon) => false,
        (K::Colon, _) => true,
        (K::Name, K::LeftParen) if previous.parent == K::Prototype => true,
        (K::Name, K::LeftParen | K::LeftBracket) | (K::RightBracket, K::LeftBracket) => false,
        (_, K::LeftBrace) => true,
        (_, K::LeftParen) if next.parent == K::Results => true,
        (K::RightParen, _) if previous.parent != K::Cast => true,
        _ => had_space,
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use rayon::prelude::*;

    use crate::ide::testing::Fixture;
    use crate::testing::{corpus, files_under, read};

    fn formatted(text: &str) -> String {
        let fixture = Fixture::new(text);
        let (old, mut new, mut end) = (fixture.text(), String::new(), 0);
        for edit in crate::ide::format(&fixture.snapshot, fixture.file, None) {
            new.extend([&old[end..edit.range.start().into()], &edit.text]);
            end = edit.range.end().into();
        }
        new + &old[end..]
    }

    /// Comments included.
    fn tokens(text: &str) -> Vec<String> {
        let tree = ptxls_syntax::ptx::parse(text);
        let tokens =
            tree.root().tokens().filter(|token| token.kind != ptxls_syntax::SyntaxKind::Whitespace);
        tokens.map(|token| token.text.to_owned()).collect()
    }

    #[test]
    fn a_module_gets_one_layout() {
        let text = "\n\n// banner\n.version 8.0 .target sm_80,debug\n\n\n.global .u32 table [2] [2]={ {1,2},\n{ -3,7 % 4 } };\n\
            .func(.param .b32 r)f (.param .b32 a) ;\n.entry k(\n.param .u64 .ptr.global p, // data\n.param .u32 count // size\n)\n.maxntid 32,1,1\n{\n\
            .reg .b32 %r < 4 >,t;\n// a comment\ntop : @ !%p1 ld.global.v2.u32{ %r1 , %r2 },[ %rd1 + -4 ] ;\t// loads\n\
            setp.eq.u32 %p1 | %p2,%r1,(1<<2)+1; // compares\n{ .reg .b32 t; mov.b32 t,/* zero */ 0; }\n\
            proto : .callprototype (.param .b32 _) _ ();\ncall.uni (r),\nf,\n(\na\n);\n  #if 0\n// last\n}\n.section .debug_str\n{\nname:\n.b8 1,2\n}";
        expect![[r#"
            // banner
            .version 8.0
            .target sm_80, debug

            .global .u32 table[2][2] = {{1, 2},
                {-3, 7 % 4}};
            .func (.param .b32 r) f(.param .b32 a);
            .entry k(
                .param .u64 .ptr.global p, // data
                .param .u32 count          // size
            )
            .maxntid 32, 1, 1
            {
                .reg .b32 %r<4>, t;
                // a comment
            top:
                @!%p1 ld.global.v2.u32 {%r1, %r2}, [%rd1+-4]; // loads
                setp.eq.u32 %p1|%p2, %r1, (1 << 2) + 1;       // compares
                {
                    .reg .b32 t;
                    mov.b32 t, /* zero */ 0;
                }
                proto: .callprototype (.param .b32 _) _ ();
                call.uni (r),
                    f,
                    (
                        a
                    );
            #if 0
                // last
            }
            .section .debug_str
            {
            name:
                .b8 1, 2
            }
        "#]]
        .assert_eq(&formatted(text));
        assert_eq!(formatted(&formatted(text)), formatted(text));
    }

    #[test]
    fn ptxplus_keeps_its_forms() {
        let text = ".version 1.4+\n.entry k() {\nl0: @$p0.ne set.lt.s32.s32 $p0 / $o127, - $r1, s [ $ofs1 += 0x4 ];\n}\n";
        expect![[r#"
            .version 1.4+
            .entry k() {
            l0:
                @$p0.ne set.lt.s32.s32 $p0/$o127, -$r1, s[$ofs1+=0x4];
            }
        "#]]
        .assert_eq(&formatted(text));
    }

    #[test]
    fn line_endings_and_broken_functions_are_kept() {
        assert_eq!(
            formatted(".version 8.0\r\n.entry k() { ret; }"),
            ".version 8.0\r\n.entry k() {\r\n    ret;\r\n}\r\n"
        );
        assert_eq!(
            formatted(".entry a() {\nret ret ret\n}\n.entry b() {\nret;\n}\n\0"),
            ".entry a() {\nret ret ret\n}\n.entry b() {\n    ret;\n}\n\0"
        );
    }

    #[test]
    #[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
    fn the_corpus_keeps_its_tokens_and_settles_at_once() {
        let corpus = corpus();
        let files: Vec<_> = ["ptx", "ptxplus", "txt"]
            .iter()
            .flat_map(|extension| files_under(&corpus, extension))
            .collect();
        let changes = |file: &&std::path::PathBuf| {
            let text = read(file).replace("//- ", "// - ");
            let once = formatted(&text);
            assert!(tokens(&text) == tokens(&once), "{} has other tokens", file.display());
            assert!(formatted(&once) == once, "{} changes again", file.display());
            once != text
        };
        let changed = files.par_iter().filter(changes).count();
        eprintln!("{changed} of {} files changed", files.len());
        assert!(changed > files.len() / 2);
    }
}
