//! A place in the tokens, and the findings so far.

use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashSet;

use super::tokens::{Kind, Token, Tokens};
use crate::model::config::Config;
use crate::model::ptx::ModuleScope;

pub(super) struct Finding {
    pub range: TextRange,
    pub message: String,
}

/// The error ends the reading of a statement.
pub(super) type Read<T = ()> = Result<T, Finding>;

pub(super) struct Reader<'t> {
    pub text: &'t str,
    pub module: &'t ModuleScope,
    pub config: &'t Config,
    /// The token that has not been taken yet.
    pub next: Token<'t>,
    /// Where the token before it ends.
    pub last_end: TextSize,
    pub findings: Vec<Finding>,
    /// The item's labels that neither a definition nor a branch has named so far.
    pub labels_ahead: FxHashSet<&'t str>,
    tokens: Tokens<'t>,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str, module: &'t ModuleScope, config: &'t Config) -> Reader<'t> {
        let mut tokens = Tokens::new(text);
        let next = tokens.read();
        let (mut labels_ahead, mut ahead, mut last) = (FxHashSet::default(), tokens.clone(), next);
        while last.kind != Kind::End {
            let token = ahead.read();
            labels_ahead.extend((token.text == ":").then_some(last.text));
            last = token;
        }
        Reader {
            text,
            module,
            config,
            next,
            last_end: 0.into(),
            findings: Vec::new(),
            labels_ahead,
            tokens,
        }
    }

    pub fn take(&mut self) -> Token<'t> {
        self.last_end = self.next.range.end();
        std::mem::replace(&mut self.next, self.tokens.read())
    }

    /// The text from a token that has been taken to the last such.
    pub fn text_from(&self, first: Token) -> &'t str {
        &self.text[TextRange::new(first.range.start(), self.last_end)]
    }

    /// The token that follows the next one.
    pub fn second(&self) -> Token<'t> {
        self.tokens.clone().read()
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.next.text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.eat_any(&[text])
    }

    pub fn eat_any(&mut self, texts: &[&str]) -> bool {
        texts.contains(&self.next.text).then(|| self.take()).is_some()
    }

    /// `rule` says what the simulator allows in this place.
    pub fn expect(&mut self, text: &str, rule: &str) -> Read {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(rule)) }
    }

    pub fn expect_kind(&mut self, kind: Kind, rule: &str) -> Read<Token<'t>> {
        if self.next.kind == kind { Ok(self.take()) } else { Err(self.unexpected(rule)) }
    }

    /// The finding for a next token that breaks `rule`, unless the token is wrong wherever it stands.
    pub fn unexpected(&self, rule: &str) -> Finding {
        let rule = match self.next.kind {
            Kind::Opcode => "an opcode is a reserved word there",
            Kind::OtherNumber => "its numbers are written as 12, -12, 0xc, 1.5 or a float's bits",
            Kind::Comment => {
                let message = "GPGPU-Sim cannot parse a `/* */` in a call, a `tex` or a `.func`'s \
                    header, or one that holds only an opcode";
                return Finding { range: self.next.range, message: message.into() };
            }
            _ => rule,
        };
        unparsed(self.next, rule)
    }

    pub fn report(&mut self, token: Token, message: String) {
        self.findings.push(Finding { range: token.range, message });
    }

    pub fn report_unparsed(&mut self, token: Token, rule: &str) {
        self.findings.push(unparsed(token, rule));
    }

    pub fn report_abort(&mut self, token: Token, form: &str) {
        self.report(token, format!("GPGPU-Sim parses `{form}`, but aborts when a thread runs it"));
    }

    pub fn skip_until(&mut self, is_end: impl Fn(Token) -> bool) {
        while self.next.kind != Kind::End && !is_end(self.next) {
            self.take();
        }
    }
}

/// An empty `rule` means that the simulator has no such word at all.
pub(super) fn unparsed(token: Token, rule: &str) -> Finding {
    let subject = match token.kind {
        Kind::End => "an unfinished statement".to_owned(),
        Kind::String => "this string".to_owned(),
        _ => format!("`{}`", token.text),
    };
    let separator = if rule.is_empty() { "" } else { ": " };
    Finding {
        range: token.range,
        message: format!("GPGPU-Sim cannot parse {subject}{separator}{rule}"),
    }
}
