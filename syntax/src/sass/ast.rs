//! Typed views of a listing's lines.

use super::instruction::{Instruction, commented_number};
use super::tool_address::ToolAddress;
use crate::SyntaxKind as K;
use crate::{Element, Node, TextRange, Token, Tree};

#[derive(Clone, Debug)]
pub enum Line<'t> {
    /// The `sm_80` of `code for sm_80`.
    CodeFor(Token<'t>),
    /// The name in `Function : name`, or in another tool's heading.
    FunctionName(Token<'t>),
    Label(Token<'t>),
    Directive(Directive<'t>),
    Instruction(Instruction),
    /// A line that holds only an encoding: an instruction's second word, or a scheduling word.
    Encoding(u64, TextRange),
    /// `//## File "a.cu", line 4`, perhaps with `inlined at "b.cu", line 9`, or CUDA.jl's
    /// `; Location a.jl:4`.
    SourceLine {
        file: Token<'t>,
        line: u32,
        /// The file and line of each call, innermost first.
        inlined_at: Vec<(Token<'t>, u32)>,
    },
    /// Any other comment, such as maxas's `# Arch: sm_50`.
    Comment(Token<'t>),
    /// A line that a diff takes out.
    Removed(TextRange),
    /// A line or a margin that is not SASS.
    Other(TextRange),
}

/// `.section .text.f,"ax",@progbits`, `/*0010*/ .word 0x1` and the like.
#[derive(Clone, Copy, Debug)]
pub struct Directive<'t> {
    pub keyword: Token<'t>,
    pub node: Node<'t>,
}

pub fn lines(tree: &Tree) -> impl Iterator<Item = Line<'_>> {
    tree.root().children_with_trivia().filter_map(Line::from_element)
}

/// What a debugger or a profiler printed before the first instruction.
pub fn first_tool_address(tree: &Tree) -> Option<(ToolAddress<'_>, Token<'_>)> {
    let mut nodes = tree.root().children_with_trivia().filter_map(|element| match element {
        Element::Node(node) => Some(node),
        Element::Token(_) => None,
    });
    let first = nodes.find(|node| {
        let is_loose = node.kind() == K::LooseInstruction;
        node.kind() == K::Instruction || (is_loose && node.child_token(K::ToolAddress).is_some())
    })?;
    let token = first.child_token(K::ToolAddress)?;
    let address = ToolAddress::read(token.text)?;
    Some((address, address.function.map_or(token, |name| token.narrow(name))))
}

impl<'t> Line<'t> {
    fn from_element(element: Element<'t>) -> Option<Line<'t>> {
        let node = match element {
            Element::Node(node) => node,
            Element::Token(token) => {
                return match token.kind {
                    K::Encoding => Some(Line::Encoding(commented_number(token)?, token.range())),
                    K::Comment => {
                        Some(Self::from_marked_comment(token).unwrap_or(Line::Comment(token)))
                    }
                    K::FunctionName => Some(Line::FunctionName(token)),
                    K::Margin | K::RemovalMark => Some(Line::Other(token.range())),
                    _ => None,
                };
            }
        };
        match node.kind() {
            K::Instruction | K::LooseInstruction => {
                Some(Line::Instruction(Instruction::from_node(node)))
            }
            K::Directive => {
                Some(Line::Directive(Directive { keyword: node.child_token(K::DotName)?, node }))
            }
            K::Label => node.child_tokens().next().map(Line::Label),
            K::CodeFor => node.child_tokens().nth(2).map(Line::CodeFor),
            K::RemovedLine => Some(Line::Removed(node.range())),
            _ => Some(Line::Other(node.range())),
        }
    }

    fn from_marked_comment(comment: Token<'t>) -> Option<Line<'t>> {
        if let Some(name) = comment.text.strip_prefix("# Kernel:") {
            return Some(Line::FunctionName(comment.narrow(name.trim())));
        }
        if let Some(place) = comment.text.strip_prefix("; Location ") {
            let (file, line) = place.trim().rsplit_once(':')?;
            let (file, line) = (comment.narrow(file), line.parse().ok()?);
            return Some(Line::SourceLine { file, line, inlined_at: Vec::new() });
        }
        let places = comment.text.strip_prefix("//## File \"")?.split(" inlined at \"");
        let mut places = places.map_while(|place| {
            let (file, rest) = place.split_once("\", line ")?;
            let line = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            Some((comment.narrow(file), line))
        });
        let (file, line) = places.next()?;
        Some(Line::SourceLine { file, line, inlined_at: places.collect() })
    }
}

impl<'t> Directive<'t> {
    /// The tokens after the keyword, punctuation included.
    pub fn tokens(self) -> impl Iterator<Item = Token<'t>> + Clone {
        self.node.child_tokens().skip_while(|token| token.kind != K::DotName).skip(1)
    }

    /// The first name after the keyword, as in `.section NAME` or `.type NAME,@function`.
    pub fn subject(self) -> Option<Token<'t>> {
        self.tokens().next().filter(|token| matches!(token.kind, K::Name | K::DotName))
    }
}
