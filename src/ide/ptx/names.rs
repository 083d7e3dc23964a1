//! Every name in an item, with what it refers to.

use ptxls_syntax::ptx::{self as ast, Statement};
use ptxls_syntax::{Language, Node, SyntaxKind as K, TextRange, TextSize, Token, Tree};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::ide::{Access, Cursor, Part};
use crate::isa::ptx::SpecialRegister;
use crate::model::ptx::{
    Body, ModuleScope, Operand, OperandKind, Origin, Symbol, SymbolId, SymbolKind, split_numbered,
};
use crate::model::{self, Db, Item};

/// An item's functions, together with the index of its names.
#[derive(Clone, Copy)]
pub(in crate::ide) struct Names<'a> {
    pub bodies: &'a [Body],
    index: &'a Index,
}

#[derive(Default)]
struct Index {
    /// In the order of the text.
    uses: Vec<Use>,
    referents: Vec<Referent>,
}

/// One appearance of a name, without any suffix such as `.x`.
#[derive(Clone, Copy)]
pub(in crate::ide) struct Use {
    pub range: TextRange,
    pub access: Access,
    pub is_declaration: bool,
    referent: u32,
}

/// All members of `%r<N>` share one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::ide) enum Referent {
    Local { function: usize, symbol: SymbolId },
    Module { name: SmolStr, is_numbered: bool },
    Special(&'static str),
}

/// The name at a cursor.
pub(super) struct Named<'a> {
    pub part: Part<'a>,
    pub names: Names<'a>,
    pub range: TextRange,
    pub referent: &'a Referent,
    /// The 5 of `%r5`, if `%r<N>` declares it.
    pub member: Option<u64>,
}

#[salsa::tracked(returns(ref), lru = 4, no_eq)]
fn kept_index(db: &dyn Db, item: Item) -> Index {
    Index::new(db, item, model::tree(db, item), model::ptx::bodies(db, item))
}

impl Index {
    fn new(db: &dyn Db, item: Item, tree: &Tree, bodies: &[Body]) -> Index {
        let mut collector = Collector {
            text: item.text(db),
            module: model::module_scope(db, item.image(db)),
            index: Index::default(),
            numbers: FxHashMap::default(),
        };
        let mut bodies = bodies.iter().enumerate();
        for node in tree.root().child_nodes() {
            match Statement::from_node(node) {
                Statement::Function(syntax) if let Some((position, body)) = bodies.next() => {
                    collector.function(&syntax, position, body)
                }
                statement => collector.statement(statement, node),
            }
        }
        let mut index = collector.index;
        // Of two uses at one place, the one that says more is kept.
        index.uses.sort_unstable_by_key(|own| {
            (own.range.start(), !own.is_declaration, own.access == Access::Mention, own.referent)
        });
        index.uses.dedup_by_key(|own| own.range);
        index
    }
}

impl<'a> Names<'a> {
    /// They are kept for the next request. A pass over many items calls [`Names::lend`] instead.
    pub fn of(Part { db, entry, .. }: Part<'a>) -> Names<'a> {
        Names { bodies: model::ptx::bodies(db, entry.item), index: kept_index(db, entry.item) }
    }

    /// Gives `read` the names in the item's `tree`, and drops them afterwards.
    pub fn lend<T>(part: Part, tree: &Tree, read: impl FnOnce(Names) -> T) -> T {
        let bodies = &model::ptx::resolve_bodies(part.db, part.entry.item, tree);
        read(Names { bodies, index: &Index::new(part.db, part.entry.item, tree, bodies) })
    }

    pub fn referent(self, name: &Use) -> &'a Referent {
        &self.index.referents[name.referent as usize]
    }

    pub fn uses_of(self, referent: &Referent) -> impl Iterator<Item = &'a Use> + use<'a> {
        let number = self.index.referents.iter().position(|own| own == referent);
        self.index.uses.iter().filter(move |own| Some(own.referent as usize) == number)
    }

    /// The uses that lie in `range`, or touch it.
    pub fn uses_in(self, range: TextRange) -> &'a [Use] {
        let uses = &self.index.uses;
        let rest = &uses[uses.partition_point(|own| own.range.end() < range.start())..];
        &rest[..rest.partition_point(|own| own.range.start() <= range.end())]
    }

    pub fn body_at(self, offset: TextSize) -> Option<&'a Body> {
        Some(&self.bodies[model::ptx::body_position(self.bodies, offset)?])
    }

    pub fn symbol(self, referent: &Referent) -> Option<&'a Symbol> {
        match referent {
            Referent::Local { function, symbol } => Some(&self.bodies[*function][*symbol]),
            _ => None,
        }
    }

    /// `None` for a special register.
    pub fn kind(self, referent: &Referent, module: &ModuleScope) -> Option<SymbolKind> {
        match referent {
            Referent::Module { .. } => Some(referent.in_module(module)?.meaning.clone().into()),
            _ => Some(self.symbol(referent)?.kind.clone()),
        }
    }
}

impl Referent {
    pub fn in_module<'m>(&self, module: &'m ModuleScope) -> Option<&'m model::ptx::ModuleSymbol> {
        match self {
            Referent::Module { name, is_numbered: true } => module.numbered(name),
            Referent::Module { name, .. } => module.symbol(name),
            _ => None,
        }
    }

    fn of_module(name: &str, module: &ModuleScope) -> Option<Referent> {
        let is_numbered = count_of(&module.symbol(name)?.meaning.clone().into()).is_some();
        let name = if is_numbered { split_numbered(name)?.0 } else { name };
        Some(Referent::Module { name: name.into(), is_numbered })
    }
}

/// The N of `name<N>`.
pub(super) fn count_of(kind: &SymbolKind) -> Option<u64> {
    match kind {
        SymbolKind::Variable(variable) => variable.count,
        _ => None,
    }
}

/// Whether `symbol` declares `name`, alone or among its members.
pub(super) fn declares(symbol: &Symbol, name: &str) -> bool {
    match count_of(&symbol.kind) {
        Some(count) => split_numbered(name)
            .is_some_and(|(prefix, number)| prefix == symbol.name && number < count),
        None => symbol.name == name,
    }
}

/// Whether a function's own symbol can be named at `offset`. Only a label can before its place.
pub(super) fn is_visible(symbol: &Symbol, offset: TextSize) -> bool {
    let is_declared =
        |range: TextRange| range.start() <= offset || matches!(symbol.kind, SymbolKind::Label(_));
    symbol.scope.contains(offset) && symbol.range.is_some_and(is_declared)
}

impl<'a> Named<'a> {
    pub fn at(Cursor { part, offset }: Cursor<'a>) -> Option<Named<'a>> {
        let names = Names::of(part);
        let name = names.uses_in(TextRange::empty(offset)).last()?;
        let mut named =
            Named { part, names, range: name.range, referent: names.referent(name), member: None };
        if named.count().is_some() && !name.is_declaration {
            named.member = split_numbered(named.text()).map(|(_, number)| number);
        }
        Some(named)
    }

    pub fn text(&self) -> &'a str {
        &self.part.text()[self.range]
    }

    pub fn kind(&self) -> Option<SymbolKind> {
        self.names.kind(self.referent, self.part.module())
    }

    pub fn count(&self) -> Option<u64> {
        count_of(&self.kind()?)
    }

    /// Its declarations and uses in one item: of all members, unless the cursor is on one.
    pub fn uses_in(&self, names: Names, text: &str) -> Vec<Use> {
        let is_same = |other: &&Use| {
            self.member.is_none()
                || other.is_declaration
                || split_numbered(&text[other.range]).map(|own| own.1) == self.member
        };
        names.uses_of(self.referent).filter(is_same).copied().collect()
    }

    /// Calls `visit` for each item that may have a use, in order.
    pub fn for_each_item(&self, mut visit: impl FnMut(Part<'a>, Names)) {
        match self.referent {
            Referent::Local { .. } => visit(self.part, self.names),
            Referent::Module { name, .. } => for_each_mention(self.part, name, visit),
            Referent::Special(name) => for_each_mention(self.part, name, visit),
        }
    }
}

/// Resolves only those items of `part`'s module whose text has `word`.
pub(super) fn for_each_mention<'a>(
    part: Part<'a>,
    word: &str,
    mut visit: impl FnMut(Part<'a>, Names),
) {
    let finder = memchr::memmem::Finder::new(word);
    for other in Part::all(part.snapshot, part.file, None) {
        if other.entry.item == part.entry.item {
            visit(part, Names::of(part));
        } else if other.image() == part.image()
            && other.language() == Language::Ptx
            && finder.find(other.text().as_bytes()).is_some()
        {
            Names::lend(other, &other.parse(), |names| visit(other, names));
        }
    }
}

struct Collector<'a> {
    text: &'a str,
    module: &'a ModuleScope,
    index: Index,
    numbers: FxHashMap<Referent, u32>,
}

impl Collector<'_> {
    fn number(&mut self, referent: Referent) -> u32 {
        *self.numbers.entry(referent).or_insert_with_key(|referent| {
            self.index.referents.push(referent.clone());
            self.index.referents.len() as u32 - 1
        })
    }

    fn mention(&mut self, range: TextRange, referent: Referent, is_declaration: bool) {
        let referent = self.number(referent);
        self.index.uses.push(Use { range, access: Access::Mention, is_declaration, referent });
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

    fn function(&mut self, syntax: &ast::Function, function: usize, body: &Body) {
        syntax.name.into_iter().for_each(|name| self.declare_in_module(name, false));
        self.index.uses.reserve(body.symbols.len() + body.all_operands().len());
        let mut numbers = Vec::with_capacity(body.symbols.len());
        for (symbol, id) in body.symbols.iter().zip(0..) {
            let in_module = (symbol.origin == Origin::Module)
                .then(|| Referent::of_module(&symbol.name, self.module));
            let referent =
                in_module.flatten().unwrap_or(Referent::Local { function, symbol: SymbolId(id) });
            symbol.range.into_iter().for_each(|range| self.mention(range, referent.clone(), true));
            numbers.push(self.number(referent));
        }
        for (position, instruction) in body.instructions.iter().enumerate() {
            if position % 4096 == 4095 {
                model::poll_cancellation();
            }
            body.visit_registers(instruction, &mut |operand, _, role| {
                self.operand(
                    body,
                    &numbers,
                    operand,
                    if role.writes() { Access::Write } else { Access::Read },
                );
            });
            for (operand, spec) in
                body.specified_operands(instruction).filter(|(_, spec)| spec.access().is_some())
            {
                let access = if spec.role.writes() { Access::Write } else { Access::Read };
                let variable =
                    body[operand.parts].first().filter(|base| body.symbol_of(base).is_some());
                variable.into_iter().for_each(|base| self.operand(body, &numbers, base, access));
            }
        }
        for operand in body.all_operands() {
            match operand.kind {
                OperandKind::Symbol(_) => self.operand(body, &numbers, operand, Access::Mention),
                OperandKind::Special(..) => self.operand(body, &numbers, operand, Access::Read),
                _ => {}
            }
        }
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

    fn operand(&mut self, body: &Body, numbers: &[u32], operand: &Operand, access: Access) {
        let referent = match operand.kind {
            OperandKind::Register(register, _) => numbers[body[register].symbol.0 as usize],
            OperandKind::Symbol(symbol) => numbers[symbol.0 as usize],
            OperandKind::Special(SpecialRegister { name, .. }, _) => {
                self.number(Referent::Special(name))
            }
            _ => return,
        };
        let text = &self.text[operand.range];
        let name = &text[..text.find('.').unwrap_or(text.len())];
        let range = TextRange::at(operand.range.start(), TextSize::of(name));
        self.index.uses.push(Use { range, access, is_declaration: false, referent });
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
