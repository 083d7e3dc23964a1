//! Shares short tokens, and short nodes of tokens, between trees.
//!
//! Assembly repeats itself, so most of a tree need not be allocated. Unlike rowan's cache this one
//! has a fixed size and never probes: a new entry replaces whatever had its slot.

use rowan::{GreenNode, GreenToken, GreenTokenData};

use crate::SyntaxKind;

const INDEX_BITS: u32 = 12;
const LONGEST_TOKEN: usize = 128;
/// Longer nodes hardly repeat, and would only push the others out.
pub(crate) const LONGEST_NODE: usize = 24;

pub(crate) struct Cache {
    tokens: Vec<Option<GreenToken>>,
    nodes: Vec<Option<GreenNode>>,
}

impl Cache {
    pub(crate) fn new() -> Cache {
        Cache { tokens: vec![None; 1 << INDEX_BITS], nodes: vec![None; 1 << INDEX_BITS] }
    }

    #[inline]
    pub(crate) fn token(&mut self, kind: SyntaxKind, text: &str) -> GreenToken {
        // Encodings hardly repeat either, and nor do whole statements and parameters.
        let is_rare = matches!(
            kind,
            SyntaxKind::Encoding | SyntaxKind::PlainInstructions | SyntaxKind::PlainDeclaration
        );
        if text.len() > LONGEST_TOKEN || is_rare {
            return GreenToken::new(kind.raw(), text);
        }
        match &mut self.tokens[slot_of(text)] {
            Some(token) if is_same(token, kind, text) => token.clone(),
            slot => slot.insert(GreenToken::new(kind.raw(), text)).clone(),
        }
    }

    /// A node of `kind` whose children are `tokens`, which spell `text`.
    pub(crate) fn node<'a>(
        &mut self,
        kind: SyntaxKind,
        text: &str,
        tokens: impl ExactSizeIterator<Item = (SyntaxKind, &'a str)> + Clone,
    ) -> GreenNode {
        let slot = slot_of(text);
        if let Some(node) = &self.nodes[slot]
            && node.kind() == kind.raw()
            && node.children().len() == tokens.len()
            && node.children().zip(tokens.clone()).all(|(child, (kind, text))| {
                child.as_token().is_some_and(|child| is_same(child, kind, text))
            })
        {
            return node.clone();
        }
        let children = tokens.map(|(kind, text)| self.token(kind, text).into());
        let node = GreenNode::new(kind.raw(), children);
        self.nodes[slot].insert(node).clone()
    }
}

#[inline]
fn is_same(token: &GreenTokenData, kind: SyntaxKind, text: &str) -> bool {
    token.kind() == kind.raw()
        && match (token.text().as_bytes(), text.as_bytes()) {
            // Half of all tokens are one byte, which is not worth a call of `memcmp`.
            ([own], [other]) => own == other,
            (own, other) => own == other,
        }
}

/// Hashes a few of the bytes, which is enough to spread real tokens.
#[inline]
fn slot_of(text: &str) -> usize {
    let bytes = text.as_bytes();
    let ends = if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from_le_bytes(first).rotate_left(29).wrapping_add(u64::from_be_bytes(last))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last))
    } else {
        let byte = |byte: Option<&u8>| byte.map_or(0, |&byte| u64::from(byte));
        byte(bytes.first()) << 8 | byte(bytes.last())
    };
    let middle = u64::from(bytes.get(bytes.len() / 2).copied().unwrap_or(0)) << 8;
    let folded = ends ^ (middle | bytes.len() as u64) << 40;
    (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - INDEX_BITS)) as usize
}
