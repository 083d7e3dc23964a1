//! The macros that a file has defined so far, and their expansion.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Lexer, Token, group_length, split};
use crate::isa::TargetSet;

/// Expansion stops at these limits, and what is left becomes a hole.
const DEEPEST: usize = 32;
const MOST_TOKENS: usize = 1 << 14;

pub(super) struct Macro<'a> {
    /// `None` for a macro that takes no arguments.
    pub parameters: Option<Vec<&'a str>>,
    /// Whether its last parameter takes all the arguments that are left.
    is_variadic: bool,
    pub body: Lexer<'a>,
    /// The targets for which it is surely defined.
    pub certain: TargetSet,
    /// Whether another branch of an `#if` defines it otherwise.
    pub is_ambiguous: bool,
    /// Whether it has an `asm` statement, or uses a macro that leads to one.
    pub leads_to_statement: bool,
}

/// The parameters of the macro that some text stands in. Each has its argument, if that is known.
pub(super) type Arguments<'a> = Vec<(&'a str, Option<Vec<Token<'a>>>)>;

#[derive(Default)]
pub(super) struct Macros<'a> {
    by_name: FxHashMap<&'a str, Macro<'a>>,
    /// It spares most files a lookup for every word.
    has_statements: bool,
    /// How often a macro has been defined or undefined.
    pub change_count: usize,
}

impl<'a> Macro<'a> {
    /// Pairs each parameter with its part of `list`, which is what a use has in its parentheses.
    pub fn arguments<'t>(&self, mut list: &'t [Token<'a>]) -> Vec<(&'a str, &'t [Token<'a>])> {
        let parameters = self.parameters.as_deref().unwrap_or_default();
        let take = |(index, &name)| {
            let takes_all = self.is_variadic && index + 1 == parameters.len();
            let own = split(list, b',').next().filter(|_| !takes_all).unwrap_or(list);
            list = list.get(own.len() + 1..).unwrap_or_default();
            (name, own)
        };
        parameters.iter().enumerate().map(take).collect()
    }
}

impl<'a> Macros<'a> {
    /// `rest` is what follows the name.
    pub fn define(&mut self, name: Token<'a>, rest: Lexer<'a>, certain: TargetSet) -> &Macro<'a> {
        let mut body = rest.clone();
        let has_parameters =
            body.next().is_some_and(|open| open.is(b'(') && open.range.start() == name.range.end());
        let mut is_variadic = false;
        let parameters = has_parameters.then(|| {
            let list: Vec<Token> = body.by_ref().take_while(|token| !token.is(b')')).collect();
            is_variadic = list.last().is_some_and(|last| last.is(b'.'));
            let name = |part: &[Token<'a>]| {
                Some(if part.first()?.is(b'.') { "__VA_ARGS__" } else { part[0].text })
            };
            split(&list, b',').filter_map(name).collect()
        });
        let leads_to_statement =
            rest.clone().any(|token| token.is_asm() || self.leading_to_statement(token).is_some());
        let mut new = Macro {
            parameters,
            is_variadic,
            body: if has_parameters { body } else { rest },
            certain,
            is_ambiguous: false,
            leads_to_statement,
        };
        if let Some(old) = self.by_name.get(name.text) {
            let is_same = old.body.clone().map(|it| it.text).eq(new.body.clone().map(|it| it.text));
            (new.is_ambiguous, new.certain) = (old.is_ambiguous || !is_same, old.certain | certain);
        }
        self.has_statements |= leads_to_statement;
        self.change_count += 1;
        self.by_name.entry(name.text).insert_entry(new).into_mut()
    }

    #[inline]
    pub fn leading_to_statement(&self, token: Token) -> Option<&Macro<'a>> {
        let may_be_one = self.has_statements && token.kind == Kind::Word;
        may_be_one.then(|| self.by_name.get(token.text))?.filter(|it| it.leads_to_statement)
    }

    /// The macro that a word names, if that is only another way to write `asm`, such as `asm volatile`.
    #[inline]
    pub fn keyword(&self, token: Token) -> Option<&Macro<'a>> {
        self.leading_to_statement(token).filter(|it| {
            it.parameters.is_none()
                && it.body.clone().next().is_some_and(|first| first.is_asm())
                && it.body.clone().all(|word| word.kind == Kind::Word)
        })
    }

    #[inline]
    pub fn starts_statement(&self, token: Token) -> bool {
        token.is_asm() || self.keyword(token).is_some()
    }

    pub fn undefine(&mut self, name: &str) {
        self.by_name.remove(name);
        self.change_count += 1;
    }

    pub fn get(&self, name: &str) -> Option<&Macro<'a>> {
        self.by_name.get(name)
    }

    /// Expands the macros in a statement, but for those in its operands' expressions.
    pub fn expand(&self, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        let mut expanded = Vec::with_capacity(tokens.len());
        self.expand_into(tokens, 0, &mut (MOST_TOKENS + tokens.len()), &mut expanded);
        expanded
    }

    fn expand_into(
        &self,
        mut tokens: &[Token<'a>],
        depth: usize,
        budget: &mut usize,
        expanded: &mut Vec<Token<'a>>,
    ) {
        while let [first, rest @ ..] = tokens {
            let definition = self.by_name.get(first.text).filter(|_| first.kind == Kind::Word);
            let is_call = rest.first().is_some_and(|next| next.is(b'('));
            let length = match definition {
                Some(Macro { parameters: Some(_), .. }) if is_call => 1 + group_length(rest),
                None if first.is(b'(') => group_length(tokens),
                _ => 1,
            };
            let (used, after) = tokens.split_at(length);
            tokens = after;
            let Some(definition) = definition.filter(|it| it.parameters.is_none() || is_call)
            else {
                expanded.extend_from_slice(used);
                continue;
            };
            let is_settled = !definition.is_ambiguous && depth < DEEPEST && *budget > 0;
            match is_settled.then(|| self.substitute(definition, used, depth, budget)).flatten() {
                Some(body) => self.expand_into(&body, depth + 1, budget, expanded),
                None => expanded.push(Token {
                    kind: Kind::Unknown,
                    range: first.range.cover(used[length - 1].range),
                    ..*first
                }),
            }
        }
    }

    /// A macro's body with its arguments in place. It is `None` if it pastes tokens together.
    fn substitute(
        &self,
        definition: &Macro<'a>,
        used: &[Token<'a>],
        depth: usize,
        budget: &mut usize,
    ) -> Option<Vec<Token<'a>>> {
        let range = used[0].range.cover(used.last()?.range);
        let arguments = definition.arguments(used.get(2..used.len() - 1).unwrap_or_default());
        let argument = |name: &str| Some(arguments.iter().find(|it| it.0 == name)?.1);
        let (mut result, mut body) = (Vec::new(), definition.body.clone());
        while let Some(token) = body.next() {
            let before = result.len();
            if token.is(b'#') {
                result.extend(stringified(argument(body.next()?.text)?));
            } else if let Some(argument) = argument(token.text) {
                self.expand_into(argument, depth + 1, budget, &mut result);
                // A name in capitals is likely a macro from another file.
                let is_foreign = |it: &&mut Token| {
                    it.kind == Kind::Word && !it.text.contains(char::is_lowercase)
                };
                result[before..]
                    .iter_mut()
                    .filter(is_foreign)
                    .for_each(|it| it.kind = Kind::Unknown);
            } else {
                result.push(Token { range, is_from_macro: true, ..token });
            }
            *budget = budget.checked_sub(1 + result.len() - before)?;
        }
        Some(result)
    }
}

fn stringified<'a>(argument: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut pieces = Vec::new();
    for (index, &token) in argument.iter().enumerate() {
        let is_apart = index > 0
            && argument[index - 1].text.as_bytes().as_ptr_range().end != token.text.as_ptr();
        pieces.extend(is_apart.then_some(Token {
            kind: Kind::Stringified,
            text: " ",
            is_from_macro: true,
            ..token
        }));
        pieces.push(if token.kind == Kind::Unknown {
            token
        } else {
            Token { kind: Kind::Stringified, ..token }
        });
    }
    pieces
}

/// Puts the arguments in a part of a macro's body. Each takes the place of its parameter in the file,
/// but one that is a whole template keeps its own, so that a finding shows which use has the fault.
pub(super) fn with_arguments<'a>(
    tokens: Vec<Token<'a>>,
    arguments: &Arguments<'a>,
) -> Vec<Token<'a>> {
    if arguments.is_empty() {
        return tokens;
    }
    let mut result: Vec<Token> = Vec::with_capacity(tokens.len());
    for (index, &token) in tokens.iter().enumerate() {
        let Some((_, argument)) = arguments.iter().find(|(name, _)| *name == token.text) else {
            result.push(token);
            continue;
        };
        let is_hash =
            |at: Option<usize>| at.and_then(|at| tokens.get(at)).is_some_and(|it| it.is(b'#'));
        let is_pasted =
            [[index.checked_sub(2), index.checked_sub(1)], [Some(index + 1), Some(index + 2)]]
                .iter()
                .any(|pair| pair.iter().all(|&at| is_hash(at)));
        let hash = result.pop_if(|last| last.is(b'#') && !is_pasted);
        let range = hash.map_or(token.range, |hash| hash.range.cover(token.range));
        let placed = |it: Token<'a>| Token { range, is_from_macro: true, ..it };
        let is_template = index == 0 && tokens.get(1).is_none_or(|next| next.is(b':'));
        match argument {
            Some(argument) if is_template && argument.iter().all(|it| it.kind == Kind::String) => {
                result.extend(argument)
            }
            Some(argument) if hash.is_some() => {
                result.extend(stringified(argument).into_iter().map(placed))
            }
            Some(argument) if !is_pasted => result.extend(argument.iter().copied().map(placed)),
            _ => result.push(Token { kind: Kind::Unknown, range, ..token }),
        }
    }
    result
}
