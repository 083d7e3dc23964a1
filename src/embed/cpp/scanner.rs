//! One pass over a C++ file, which stops at each `asm` and each directive.

use std::hash::BuildHasher;

use ptxls_syntax::TextRange;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::arrays::Arrays;
use super::conditions::{Branching, Conditions};
use super::lexer::{Kind, Lexer, Token};
use super::macros::{Arguments, Macros, with_arguments};
use super::parts::Parts;
use super::scopes::Scopes;
use super::variants::{MOST_VARIANTS, Variant};
use crate::embed::marks::HOLE;
use crate::embed::program::Source;
use crate::embed::scan::Scan;
use crate::embed::statement::{Qualifier, Site, Statement, Truth, Value};
use crate::model::poll_cancellation;

/// How many uses of macros are followed to the statements in them, for each use in the file's own code.
const MOST_NESTED_USES: usize = 256;

/// A use with more tokens than this in its arguments is not followed, since uses may nest.
const MOST_ARGUMENT_TOKENS: usize = 512;

#[derive(Default)]
struct Scanner<'a> {
    arrays: Arrays<'a>,
    macros: Macros<'a>,
    conditions: Conditions,
    scopes: Scopes,
    /// The scopes at each open `#if`, since each branch may open the same brace.
    scopes_at_branches: Vec<Scopes>,
    /// The name that the last directive tested, if that was an `#ifndef`.
    tested: Option<&'a str>,
    statements: Vec<Statement>,
}

/// `earlier` only saves time: the result is the same with any scan.
pub(in crate::embed) fn statements(host: &str, earlier: &Scan) -> Vec<Statement> {
    let mut scanner = Scanner { arrays: Arrays::new(host), ..Scanner::default() };
    let (mut lexer, mut directives) = (Lexer::new(host), 0);
    while let Some(token) = lexer.next() {
        match token.kind {
            Kind::Directive => {
                directives = FxBuildHasher.hash_one((directives, token.text));
                scanner.directive(lexer.inside(token));
            }
            Kind::Word if scanner.macros.starts_statement(token) => {
                let site = scanner.scopes.site();
                let doubt = if scanner.scopes.may_be_left_out() {
                    Truth::unknown()
                } else {
                    Truth::always()
                };
                if let Some(known) = earlier.unchanged(host, token.range.start(), directives) {
                    lexer.skip_to(known.range.end());
                    let targets = scanner.conditions.current().and(doubt);
                    scanner.statements.push(Statement { site, targets, ..known });
                    continue;
                }
                let count = scanner.statements.len();
                scanner.statement(token, &mut lexer, site, doubt, &Vec::new());
                if let [new] = &mut scanner.statements[count..]
                    && is_self_contained(new)
                {
                    new.directives = Some(directives);
                }
            }
            _ => {
                scanner.follow_use(token, &lexer, &Vec::new(), &mut { MOST_NESTED_USES });
                scanner.scopes.read(token);
            }
        }
    }
    without_repeats(scanner.statements)
}

/// Whether no text after a statement bears on its parts, and no code before it.
fn is_self_contained(statement: &Statement) -> bool {
    // A `"C"` operand may name an array anywhere in the file.
    let may_name_array = |value: &Value| matches!(value, Value::Text(_) | Value::UnknownText);
    !statement.is_variant
        && !statement.operands.iter().any(|operand| may_name_array(&operand.value))
}

/// A statement in a macro has been read once by itself, and once for each use. The readings with the fewest holes are kept.
fn without_repeats(mut all: Vec<Statement>) -> Vec<Statement> {
    let holes = |it: &Statement| {
        it.template.text.matches(HOLE).count() + usize::from(it.has_unknown_operands)
    };
    all.sort_by_cached_key(|it| (it.range.start(), holes(it)));
    let mut seen = FxHashSet::default();
    all.dedup_by(|later, earlier| {
        let key = |it: &Statement| (it.range.start(), Source::new(it, true), it.targets.possible);
        later.range.start() == earlier.range.start() && {
            seen.insert(key(earlier));
            (!later.is_variant && holes(later) > holes(earlier)) || !seen.insert(key(later))
        }
    });
    all
}

impl<'a> Scanner<'a> {
    fn directive(&mut self, mut rest: Lexer<'a>) {
        let Some(keyword) = rest.next().map(|token| token.text) else { return };
        let mut after_name = rest.clone();
        let name = after_name.next();
        let tested = std::mem::replace(
            &mut self.tested,
            name.filter(|_| keyword == "ifndef").map(|it| it.text),
        );
        match (Branching::of(keyword), name) {
            (Some(Branching::Open), _) => self.scopes_at_branches.push(self.scopes),
            (Some(Branching::Next), _) => {
                self.scopes = self.scopes_at_branches.last().copied().unwrap_or(self.scopes)
            }
            (Some(Branching::Close), _) => _ = self.scopes_at_branches.pop(),
            (None, Some(name)) if keyword == "undef" => self.macros.undefine(name.text),
            (None, Some(name)) if keyword == "define" => {
                if tested == Some(name.text) && after_name.clone().next().is_none() {
                    self.conditions.assume_innermost();
                }
                self.define(name, after_name);
            }
            (None, _) => {}
        }
        self.conditions.read(keyword, rest, &self.macros);
    }

    fn define(&mut self, name: Token<'a>, rest: Lexer<'a>) {
        let Truth { possible, certain } = self.conditions.current();
        if possible.is_empty() {
            return;
        }
        let definition = self.macros.define(name, rest, certain);
        let unknown = definition.parameters.iter().flatten().map(|&name| (name, None)).collect();
        if definition.leads_to_statement {
            let body = definition.body.clone();
            self.read_body(body, &unknown, &mut 0);
        }
    }

    /// Reads the statements in a macro's body, and in up to `uses_left` macros that it uses.
    fn read_body(&mut self, mut body: Lexer<'a>, arguments: &Arguments<'a>, uses_left: &mut usize) {
        let site = Site {
            function: body.clone().next().map(|first| first.range.start()),
            ..Site::default()
        };
        while let Some(token) = body.next() {
            match self.macros.starts_statement(token) {
                true => self.statement(token, &mut body, site, Truth::unknown(), arguments),
                false => self.follow_use(token, &body, arguments, uses_left),
            }
        }
    }

    /// If `name` starts a use of a macro with statements, reads those with the arguments in `rest`.
    #[inline]
    fn follow_use(
        &mut self,
        name: Token,
        rest: &Lexer<'a>,
        outer: &Arguments<'a>,
        uses_left: &mut usize,
    ) {
        let Some(definition) = self.macros.leading_to_statement(name).filter(|_| *uses_left > 0)
        else {
            return;
        };
        *uses_left -= 1;
        let (mut rest, mut arguments) = (rest.clone(), Arguments::new());
        if definition.parameters.is_some() {
            let is_call = rest.next().is_some_and(|open| open.is(b'('));
            let read = || {
                Variant::read(&mut rest, 0, MOST_ARGUMENT_TOKENS, &self.conditions, &self.macros)
            };
            let Some(list) = is_call.then(read).flatten().filter(|it| it.closing.is(b')')) else {
                return;
            };
            let list = with_arguments(list.tokens, outer);
            // An unknown argument may be the `__VA_ARGS__` of another macro, and fill several parameters.
            let is_short = |given: &[Token]| {
                given.is_empty() && list.iter().any(|it| it.kind == Kind::Unknown)
            };
            let given = definition.arguments(&list).into_iter();
            arguments.extend(given.map(|(name, it)| (name, (!is_short(it)).then(|| it.to_vec()))));
        }
        self.read_body(definition.body.clone(), &arguments, uses_left);
    }

    /// Reads what follows an `asm`. `arguments` are those of the macro that it stands in.
    fn statement(
        &mut self,
        keyword: Token,
        lexer: &mut Lexer<'a>,
        site: Site,
        doubt: Truth,
        arguments: &Arguments<'a>,
    ) {
        poll_cancellation();
        let mut inside = lexer.clone();
        let mut volatile = Qualifier::Absent(Some((
            TextRange::empty(keyword.range.end()),
            " volatile".to_owned(),
        )));
        // Code with long chains of carries often has `#define asm asm volatile`.
        if self
            .macros
            .keyword(keyword)
            .is_some_and(|it| it.is_ambiguous || it.body.clone().count() > 1)
        {
            volatile = Qualifier::Unknown;
        }
        let mut has_macro = false;
        loop {
            match inside.next() {
                Some(token) if token.is(b'(') => break,
                Some(token) if token.text.trim_matches('_') == "volatile" => {
                    volatile = Qualifier::Present
                }
                Some(token) if token.text.trim_matches('_') == "inline" => {}
                // A macro may stand for `volatile`.
                Some(Token { kind: Kind::Word, text, .. })
                    if text != "goto" && !has_macro && !matches!(volatile, Qualifier::Present) =>
                {
                    (volatile, has_macro) = (Qualifier::Unknown, true);
                }
                _ => return,
            }
        }
        let mut count = 1;
        for choice in 0..MOST_VARIANTS {
            let mut after = inside.clone();
            let Some(variant) = (choice < count)
                .then(|| {
                    Variant::read(&mut after, choice, usize::MAX, &self.conditions, &self.macros)
                })
                .flatten()
            else {
                return;
            };
            count = count.max(variant.branch_count);
            // The scan must still meet the directives inside a statement.
            if variant.branch_count == 0 {
                *lexer = after;
            }
            if variant.targets.possible.is_empty() {
                continue;
            }
            let tokens = self.macros.expand(&with_arguments(variant.tokens, arguments));
            let Parts {
                template,
                dialect,
                operands,
                has_unknown_operands,
                memory_clobber,
                refusals,
            } = Parts::read(&self.arrays, &tokens, &self.macros);
            self.statements.push(Statement {
                range: keyword.range.cover(variant.closing.range),
                template,
                dialect,
                operands,
                has_unknown_operands,
                volatile: volatile.clone(),
                memory_clobber,
                site,
                targets: variant.targets.and(doubt),
                is_variant: variant.branch_count > 0,
                directives: None,
                refusals,
                is_ptx: false,
            });
        }
    }
}
