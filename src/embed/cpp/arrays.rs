//! The arrays that a file defines, whose text a `"C"` operand pastes in.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Token};

#[derive(Default)]
pub(super) struct Arrays<'a> {
    host: &'a str,
    /// What follows each `name[]`, or `None` if there are several. Few files need it.
    declarations: OnceCell<FxHashMap<&'a str, Option<&'a str>>>,
}

impl<'a> Arrays<'a> {
    pub fn new(host: &'a str) -> Arrays<'a> {
        Arrays { host, declarations: OnceCell::new() }
    }

    /// The initialiser of an array that the file defines once.
    pub fn value(&self, name: &str) -> Option<Vec<Token<'a>>> {
        let rest = (*self.declarations.get_or_init(|| self.index()).get(name)?)?;
        let value = Lexer::new(rest.trim_start().strip_prefix('=')?);
        Some(value.take_while(|token| !token.is(b';')).collect())
    }

    fn index(&self) -> FxHashMap<&'a str, Option<&'a str>> {
        let mut declarations = FxHashMap::default();
        for (at, brackets) in self.host.match_indices("[]") {
            let mut words = self.host[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_');
            declarations
                .entry(words.next().unwrap_or_default())
                .and_modify(|rest| *rest = None)
                .or_insert(Some(&self.host[at + brackets.len()..]));
        }
        declarations
    }
}
