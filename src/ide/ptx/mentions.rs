//! The names of an item that are no instruction's operands: declarations, the members of lists of
//! targets, and names in initial values and in broken text. Operands, which are nearly all of the
//! names, need no such list, since a body has them.

use ptxls_syntax::ptx::{self as ast, Statement};
use ptxls_syntax::{Node, SyntaxKind as K, TextRange, Token, Tree};
use rustc_hash::FxHashMap;

use super::referent::{Referent, Use, declares, in_order, is_visible};
use crate::ide::Access;
use crate::model::ptx::{
    Body, ModuleScope, OperandKind, Origin, SymbolId, SymbolKind, split_numbered,
};

#[derive(Default)]
pub(super) struct Mentions {
    /// In the order of the text.
    pub uses: Vec<Use>,
    /// For each function, what each of its symbols refers to.
    pub referents: Vec<Vec<Referent>>,
}

impl Mentions {
    pub fn new(tree: &Tree, bodies: &[Body], module: &ModuleScope) -> Mentions {
        let mut collector = Collector { module, mentions: Mentions::default() };
        let mut bodies = bodies.iter();
        for node in tree.root().child_nodes() {
            match Statement::from_node(node) {
                Statement::Function(syntax) if let Some(body) = bodies.next() => {
                    collector.function(&syntax, body)
                }
                statement => collector.statement(statement, node),
            }
        }
        Mentions { uses: in_order(collector.mentions.uses), ..collector.mentions }
    }
}

struct Collector<'a> {
    module: &'a ModuleScope,
    mentions: Mentions,
}

impl Collector<'_> {
    fn mention(&mut self, range: TextRange, referent: Referent, is_declaration: bool) {
        self.mentions.uses.push(Use { range, access: Access::Mention, is_declaration, referent });
    }

    fn declare_in_module(&mut self, name: Token, is_numbered: bool) {
        self.mention(name.range(), Referent::Module { name: name.text.into(), is_numbered }, true);
    }

    fn statement(&mut self, statement: Statement, node: Node) {
        match statement {
            Statement::Declaration(declaration) => {
                declaration
                    .variables
                    .iter()
                    .for_each(|own| self.declare_in_module(own.name, own.count.is_some()));
            }
            Statement::Directive(directive) if directive.keyword.text == ".constptr" => {
                directive
                    .arguments
                    .first()
                    .into_iter()
                    .for_each(|name| self.declare_in_module(*name, false));
            }
            _ => {}
        }
        for name in loose_names(node) {
            if let Some(referent) = Referent::of_module(name.text, self.module) {
                self.mention(name.range(), referent, false);
            }
        }
    }

    fn function(&mut self, syntax: &ast::Function, body: &Body) {
        syntax.name.into_iter().for_each(|name| self.declare_in_module(name, false));
        let function = self.mentions.referents.len();
        let mut referents = Vec::with_capacity(body.symbols.len());
        for (symbol, id) in body.symbols.iter().zip(0..) {
            let in_module = (symbol.origin == Origin::Module)
                .then(|| Referent::of_module(&symbol.name, self.module));
            let referent =
                in_module.flatten().unwrap_or(Referent::Local { function, symbol: SymbolId(id) });
            symbol.range.into_iter().for_each(|range| self.mention(range, referent.clone(), true));
            referents.push(referent);
        }
        let targets = body.symbols.iter().flat_map(|symbol| match symbol.kind {
            SymbolKind::BranchTargets(list) | SymbolKind::CallTargets(list) => &body[list],
            _ => &[],
        });
        for target in targets {
            if let OperandKind::Symbol(symbol) = target.kind {
                self.mention(target.range, referents[symbol.0 as usize].clone(), false);
            }
        }
        self.loose_names_in_function(syntax, function, body);
        self.mentions.referents.push(referents);
    }

    fn loose_names_in_function(&mut self, syntax: &ast::Function, function: usize, body: &Body) {
        let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for name in loose_names(syntax.node) {
            if by_name.is_empty() {
                body.symbols
                    .iter()
                    .enumerate()
                    .for_each(|(id, own)| by_name.entry(&own.name).or_default().push(id));
            }
            let keys = [Some(name.text), split_numbered(name.text).map(|(prefix, _)| prefix)];
            let candidates = keys.into_iter().filter_map(|key| by_name.get(key?)).flatten();
            let visible = candidates.filter(|&&id| {
                declares(&body.symbols[id], name.text) && is_visible(&body.symbols[id], name.start)
            });
            let local = visible.min_by_key(|&&id| body.symbols[id].scope.len());
            let local = local.map(|&id| Referent::Local { function, symbol: SymbolId(id as u32) });
            if let Some(referent) = local.or_else(|| Referent::of_module(name.text, self.module)) {
                self.mention(name.range(), referent, false);
            }
        }
    }
}

/// The names that are neither operands nor being declared: in initial values, `.alias`, debug
/// sections and text that a syntax error cut off.
fn loose_names(node: Node) -> Vec<Token> {
    let names = |skipped: usize| {
        node.tokens()
            .filter(|token| token.kind == K::Name)
            .skip(skipped)
            .map(|name| name.split_at_dot().0)
            .collect()
    };
    match node.kind() {
        K::Initializer | K::Error | K::Section => names(0),
        K::Directive => match node.child_token(K::DotName).map(|keyword| keyword.text) {
            Some(".alias") => names(0),
            Some(".constptr") => names(1),
            _ => Vec::new(),
        },
        K::Function | K::Block | K::Instruction | K::Declaration | K::Variable => {
            node.child_nodes().flat_map(loose_names).collect()
        }
        _ => Vec::new(),
    }
}
