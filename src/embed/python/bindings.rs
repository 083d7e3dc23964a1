//! The names that a Python file gives one value only.

use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token, range_of, split};

/// A function or a class. The module is scope 0.
struct Scope {
    range: TextRange,
    indentation: usize,
    parent: usize,
}

pub(super) struct Bindings<'t, 'a> {
    /// In the order of their starts.
    scopes: Vec<Scope>,
    /// By scope and name. It is `None` unless one plain assignment is all that binds the name there.
    values: FxHashMap<(usize, &'a str), Option<&'t [Token<'a>]>>,
}

impl<'t, 'a> Bindings<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>]) -> Bindings<'t, 'a> {
        let module = Scope { range: TextRange::default(), indentation: 0, parent: 0 };
        let mut bindings = Bindings { scopes: vec![module], values: FxHashMap::default() };
        let mut current = 0;
        for line in tokens.chunk_by(|_, next| next.indentation.is_none()) {
            let (indentation, range) =
                (line[0].indentation.unwrap_or(0), range_of(line).unwrap_or_default());
            while current != 0 && indentation <= bindings.scopes[current].indentation {
                current = bindings.scopes[current].parent;
            }
            if matches!(line[0].text, "def" | "class" | "async") {
                bindings.scopes.push(Scope { range, indentation, parent: current });
                current = bindings.scopes.len() - 1;
            }
            let mut open = current;
            while open != 0 {
                let scope = &mut bindings.scopes[open];
                (scope.range, open) = (scope.range.cover(range), scope.parent);
            }
            bindings.read_line(line, current);
        }
        bindings
    }

    fn read_line(&mut self, line: &'t [Token<'a>], scope: usize) {
        let mut bind = |names: &[Token<'a>], value| {
            for name in names.iter().filter(|token| token.kind == Kind::Word) {
                self.values
                    .entry((scope, name.text))
                    .and_modify(|old| *old = None)
                    .or_insert(value);
            }
        };
        let sides: Vec<&[Token]> = split(line, "=").collect();
        match &sides[..] {
            _ if matches!(line[0].text, "def" | "async" | "global" | "nonlocal") => {
                return bind(line, None);
            }
            [[name], value] => bind(&[*name], Some(*value)),
            [[name, colon, ..], value] if colon.text == ":" && name.text != "else" => {
                bind(&[*name], Some(*value))
            }
            [targets @ .., _] => targets.iter().for_each(|names| bind(names, None)),
            [] => {}
        }
        for (index, token) in line.iter().enumerate() {
            let rest = &line[index + 1..];
            match token.text {
                "for" | "lambda" => bind(
                    rest.split(|it| matches!(it.text, "in" | ":")).next().unwrap_or(rest),
                    None,
                ),
                "as" => bind(rest.get(..1).unwrap_or(rest), None),
                "+=" | "-=" | "*=" | "%=" | "|=" | ":=" => {
                    bind(&line[index.saturating_sub(1)..index], None)
                }
                _ => {}
            }
        }
    }

    fn scope_at(&self, offset: TextSize) -> usize {
        let mut scope = self.scopes[1..].partition_point(|it| it.range.start() <= offset);
        while scope != 0 && !self.scopes[scope].range.contains(offset) {
            scope = self.scopes[scope].parent;
        }
        scope
    }

    /// Where the function starts that holds `offset`.
    pub fn function_at(&self, offset: TextSize) -> Option<TextSize> {
        Some(self.scope_at(offset))
            .filter(|&scope| scope != 0)
            .map(|scope| self.scopes[scope].range.start())
    }

    /// The expression that a name stands for where it is used at `offset`.
    pub fn value(&self, name: &str, offset: TextSize) -> Option<&'t [Token<'a>]> {
        let outward = |&scope: &usize| (scope != 0).then(|| self.scopes[scope].parent);
        let mut scopes = std::iter::successors(Some(self.scope_at(offset)), outward);
        scopes.find_map(|scope| self.values.get(&(scope, name)).copied())?
    }
}
