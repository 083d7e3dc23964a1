//! Builds a [`Body`] from a function's tree, in one pass.

use std::sync::Arc;

use ptxls_syntax::ptx::{self as ast, Constant, Expr, ExprKind, Statement};
use ptxls_syntax::{SyntaxKind as K, TextRange, Token, Tree};

use super::scopes::{Binding, Scopes};
use super::summary::{constant_pointer, skipped_names};
use super::{
    Body, Function, Instruction, Malformation, ModuleScope, Operand, OperandKind, Operands, Origin,
    Place, Suffix, SymbolKind, Variable, fit,
};
use crate::isa::Space;
use crate::isa::ptx::Mnemonic;
use crate::model::poll_cancellation;

struct Resolver<'t> {
    module: &'t ModuleScope,
    scopes: Scopes<'t>,
    body: Body,
    /// Names in a broken statement are resolved if they can be, and never reported.
    is_quiet: bool,
}

impl Body {
    /// `place` is where the function stands in its module.
    pub fn new(function: &ast::Function, module: &ModuleScope, place: Place) -> Body {
        // About what a compiler's output has, so that these lists rarely move.
        let instructions = usize::from(function.node.range().len()) / 32;
        let body = Body {
            name: function.name.map(|name| name.text.into()).unwrap_or_default(),
            range: function.node.range(),
            is_kernel: function.is_kernel(),
            is_defined: function.body.is_some(),
            symbols: Vec::with_capacity(16),
            registers: Vec::with_capacity(instructions),
            instructions: Vec::with_capacity(instructions),
            operands: Vec::with_capacity(instructions * 7 / 2),
            name_faults: Vec::new(),
        };
        let mut resolver =
            Resolver { module, scopes: Scopes::new(module, place), body, is_quiet: false };
        resolver.function(function);
        resolver.body
    }

    /// Reads the statements at the top of an item as if a function held them. Pasted lines have none.
    pub fn of_fragment(tree: &Tree, module: &ModuleScope, place: Place) -> Body {
        let node = tree.root();
        let body = Body { range: node.range(), ..Body::default() };
        let mut resolver =
            Resolver { module, scopes: Scopes::new(module, place), body, is_quiet: false };
        resolver.scopes.enter(node.range());
        resolver.statements(ast::Block { node });
        resolver.body
    }
}

impl<'t> Resolver<'t> {
    fn function(&mut self, function: &ast::Function<'t>) {
        // The parameters share the scope of the outermost block.
        self.scopes.enter(function.node.range());
        for (list, origin) in
            [(&function.results, Origin::Result), (&function.parameters, Origin::Parameter)]
        {
            list.iter().for_each(|declaration| self.declaration(declaration, origin));
        }
        if function.is_broken
            && let Some(error) = function.node.child_node(K::Error)
        {
            error
                .tokens()
                .filter(|token| token.kind == K::Name)
                .for_each(|name| self.assume_declared(name));
        }
        if let Some(block) = function.body {
            self.statements(block);
        }
    }

    fn statements(&mut self, block: ast::Block<'t>) {
        let labels = block.node.child_nodes().filter(|node| node.kind() == K::Label);
        let first_label = self.body.symbols.len();
        for name in labels.filter_map(|label| label.child_token(K::Name)) {
            self.declare(name, SymbolKind::Label(0));
        }
        let mut labels = first_label..self.body.symbols.len();
        block.visit_statements(|statement| match statement {
            Statement::Instruction(instruction) => self.instruction(instruction),
            Statement::Label(_) => {
                if let Some(label) = labels.next() {
                    self.body.symbols[label].kind =
                        SymbolKind::Label(self.body.instructions.len() as u32);
                }
            }
            Statement::Declaration(declaration) => {
                self.declaration(declaration, Origin::Body);
                skipped_names(declaration).for_each(|name| self.assume_declared(name));
            }
            Statement::Block(inner) => {
                self.scopes.enter(inner.node.range());
                self.statements(*inner);
                self.scopes.leave();
            }
            Statement::Function(function) => self.signature(function, SymbolKind::Function),
            Statement::Prototype(function) => self.signature(function, SymbolKind::Prototype),
            Statement::TargetList(list) => self.target_list(list),
            Statement::Directive(directive) if directive.keyword.text == ".constptr" => {
                if let (Some(name), Some(meaning)) =
                    (directive.arguments.first(), constant_pointer(directive))
                {
                    self.declare(*name, meaning.into());
                }
            }
            Statement::Directive(_) | Statement::Section(_) | Statement::Error(_) => {}
        });
    }

    fn declare(&mut self, name: Token<'t>, kind: SymbolKind) {
        self.scopes.declare(&mut self.body, name, None, kind, Origin::Body);
    }

    fn declaration(&mut self, declaration: &ast::Declaration<'t>, origin: Origin) {
        for variable in &declaration.variables {
            let mut declared = Variable::new(declaration, variable);
            let mut count = variable.count;
            if declaration.is_broken {
                declared.space = None;
                // The count may be the broken part.
                if count.is_none() && variable.range != variable.name.range() {
                    count = Some((u64::MAX, variable.range));
                }
            }
            // Before PTX 1.4, a kernel declared its parameters in its body.
            let is_old_parameter = declared.space == Some(Space::Param)
                && self.body.is_kernel
                && self.module.is_below(2, 0);
            let origin = if is_old_parameter { Origin::Parameter } else { origin };
            let kind = SymbolKind::Variable(Arc::new(declared));
            self.scopes.declare(&mut self.body, variable.name, count, kind, origin);
        }
    }

    /// Declares a name from skipped text as something that fits every use.
    fn assume_declared(&mut self, name: Token<'t>) {
        let faults = self.body.name_faults.len();
        for count in [None, Some((u64::MAX, name.range()))] {
            self.scopes.declare(
                &mut self.body,
                name,
                count,
                SymbolKind::Variable(Arc::default()),
                Origin::Body,
            );
        }
        self.body.name_faults.truncate(faults);
    }

    fn signature(&mut self, function: &ast::Function<'t>, kind: fn(Arc<Function>) -> SymbolKind) {
        if let Some(name) = function.name {
            self.declare(name, kind(Arc::new(Function::new(function))));
        }
    }

    fn target_list(&mut self, list: &ast::TargetList<'t>) {
        self.is_quiet = list.is_broken;
        let start = self.body.operands.len() as u32;
        for target in &list.targets {
            let members = match target.count {
                None => vec![self.name(target.name)],
                Some((count, _)) => {
                    let labels = (0..count).map_while(|number| {
                        self.scopes.declared_here(&format!("{}{number}", target.name.text))
                    });
                    labels.map(OperandKind::Symbol).collect()
                }
            };
            for kind in members {
                if let OperandKind::Symbol(symbol) = kind {
                    self.body.symbols[symbol.0 as usize].is_used = true;
                }
                self.body.operands.push(Operand {
                    kind,
                    range: target.range,
                    parts: Operands::default(),
                });
            }
        }
        let targets = Operands { start, len: self.body.operands.len() as u32 - start };
        let is_branch = list.keyword.text == ".branchtargets";
        self.declare(
            list.label,
            if is_branch {
                SymbolKind::BranchTargets(targets)
            } else {
                SymbolKind::CallTargets(targets)
            },
        );
    }

    fn instruction(&mut self, syntax: &ast::Instruction<'t>) {
        let mnemonic = Mnemonic::get(&syntax.mnemonic(), self.module.is_ptxplus);
        self.is_quiet = syntax.is_broken;
        let guard = syntax.guard.map_or_else(Operands::default, |guard| self.guard(guard));
        // The operands of an unknown opcode may be anything.
        self.is_quiet |= mnemonic.is_none();
        let is_call = mnemonic.as_ref().is_some_and(|mnemonic| mnemonic.opcode.name == "call");
        let operands = self.each(&syntax.operands, |resolver, expr| match &expr.kind {
            ExprKind::List(parts) if is_call => {
                resolver.compound(OperandKind::List, expr.range, parts)
            }
            _ => resolver.operand(expr),
        });
        let mut instruction = Instruction {
            range: syntax.range(),
            mnemonic_range: syntax.mnemonic_range(),
            unknown: mnemonic.is_none().then(|| Box::new(syntax.mnemonic().into())),
            mnemonic,
            guard,
            operands,
            is_broken: syntax.is_broken,
            is_well_formed: false,
            is_available: false,
            signature: None,
        };
        fit::choose_signature(&self.body, self.module, &mut instruction);
        self.body.instructions.push(instruction);
        if self.body.instructions.len().is_multiple_of(4096) {
            poll_cancellation();
        }
    }

    fn guard(&mut self, guard: ast::Guard<'t>) -> Operands {
        let mut predicate = leaf(self.name(guard.predicate), guard.predicate.range());
        if let (Some(condition), OperandKind::Register(_, suffix)) =
            (guard.condition, &mut predicate.kind)
        {
            *suffix =
                if is_condition(condition.text) { Suffix::Condition } else { Suffix::Unknown };
            predicate.range = predicate.range.cover(condition.range());
        }
        let parts = self.store(&[predicate]);
        if guard.is_negated {
            self.store(&[Operand { kind: OperandKind::Not, range: guard.range, parts }])
        } else {
            parts
        }
    }

    fn store(&mut self, operands: &[Operand]) -> Operands {
        let start = self.body.operands.len() as u32;
        self.body.operands.extend_from_slice(operands);
        Operands { start, len: operands.len() as u32 }
    }

    /// Resolves expressions into adjacent operands; their own parts go after them.
    fn each(
        &mut self,
        exprs: &[Expr<'t>],
        resolve: impl Fn(&mut Self, &Expr<'t>) -> Operand,
    ) -> Operands {
        let start = self.body.operands.len();
        self.body.operands.extend(exprs.iter().map(|own| leaf(OperandKind::Unresolved, own.range)));
        for (position, expr) in (start..).zip(exprs) {
            // Most operands are a register such as `%r1`.
            let register =
                expr.name().and_then(|name| self.scopes.member(&mut self.body, name.text));
            match register {
                Some(register) => {
                    self.body.operands[position].kind =
                        OperandKind::Register(register, Suffix::None)
                }
                None => self.body.operands[position] = resolve(self, expr),
            }
        }
        Operands { start: start as u32, len: exprs.len() as u32 }
    }

    fn compound(&mut self, kind: OperandKind, range: TextRange, parts: &[Expr<'t>]) -> Operand {
        Operand { kind, range, parts: self.each(parts, Self::operand) }
    }

    fn operand(&mut self, expr: &Expr<'t>) -> Operand {
        let range = expr.range;
        if let Some(name) = expr.name().filter(|name| name.text != "WARP_SZ") {
            return leaf(self.name(name), range);
        }
        if let Some(constant) = expr.constant() {
            let is_mixed = !matches!(expr.kind, ExprKind::Literal(_)) && mixes_constants(expr);
            return leaf(
                if is_mixed {
                    OperandKind::Malformed(Malformation::MixedConstants)
                } else {
                    OperandKind::Constant(constant)
                },
                range,
            );
        }
        let one = std::slice::from_ref;
        match &expr.kind {
            ExprKind::Vector(parts) => self.compound(OperandKind::Vector, range, parts),
            ExprKind::Unary(K::Bang, inner) => self.compound(OperandKind::Not, range, one(inner)),
            ExprKind::Unary(K::Minus, inner) => {
                self.compound(OperandKind::Negated, range, one(inner))
            }
            ExprKind::Binary(K::Pipe, sides) => self.compound(OperandKind::Pair, range, &sides[..]),
            ExprKind::Binary(K::Slash, sides) if self.module.is_ptxplus => {
                self.compound(OperandKind::Pair, range, &sides[..])
            }
            ExprKind::Binary(K::Plus | K::Minus, _) => {
                self.based(expr, range, |offset, _| OperandKind::Offset(offset), None)
            }
            ExprKind::Address { elements, .. } => match &elements[..] {
                [address] => {
                    self.based(address, range, |offset, _| OperandKind::Address(offset), None)
                }
                _ => self.compound(OperandKind::Tuple, range, elements),
            },
            ExprKind::Index(parts) => self.indexed(parts.0, &parts.1, range),
            ExprKind::Invalid => leaf(OperandKind::Unresolved, range),
            _ => self.malformed(expr, range),
        }
    }

    fn indexed(&mut self, array: Token<'t>, index: &Expr<'t>, range: TextRange) -> Operand {
        let window = match array.text {
            "s" => Some(Space::Shared),
            "l" => Some(Space::Local),
            "g" => Some(Space::Global),
            _ => None,
        };
        if let Some(space) = window.filter(|_| {
            self.module.is_ptxplus || self.scopes.find(&mut self.body, array.text).is_none()
        }) {
            return self.based(
                index,
                range,
                |offset, increments| OperandKind::Memory { space, offset, increments },
                None,
            );
        }
        let array = leaf(self.name(array), array.range());
        self.based(
            index,
            range,
            |offset, increments| OperandKind::Element { offset, increments },
            Some(array),
        )
    }

    /// Resolves `base+offset`, where either may be missing.
    fn based(
        &mut self,
        expr: &Expr<'t>,
        range: TextRange,
        kind: impl Fn(i64, bool) -> OperandKind,
        array: Option<Operand>,
    ) -> Operand {
        let (base, offset, increments) = match &expr.kind {
            ExprKind::Binary(K::PlusEquals, sides)
                if self.module.is_ptxplus && sides[1].integer().is_some() =>
            {
                (Some(&sides[0]), sides[1].integer().unwrap_or(0), true)
            }
            _ => {
                let (base, offset) = expr.base_and_offset();
                (base, offset, false)
            }
        };
        let base = match base.map(|base| (base, &base.kind)) {
            None => None,
            Some((base, ExprKind::Name(name)))
                if self.module.is_ptxplus || !subtracts_from(expr, base) =>
            {
                Some(leaf(self.name(*name), base.range))
            }
            Some((base, ExprKind::Vector(_))) if self.module.is_ptxplus => Some(self.operand(base)),
            Some(_) => return self.malformed(expr, range),
        };
        let parts = match (array, base) {
            (Some(array), Some(base)) => self.store(&[array, base]),
            (array, base) => self.store(array.or(base).as_slice()),
        };
        Operand { kind: kind(offset, increments), range, parts }
    }

    fn malformed(&mut self, expr: &Expr<'t>, range: TextRange) -> Operand {
        let mut names = Vec::new();
        let mut reason = Malformation::NotConstant;
        walk(expr, &mut |part| match &part.kind {
            ExprKind::Name(name) if part.constant().is_none() => names.push(*name),
            ExprKind::List(inner) if matches!(&inner[..], [only] if only.name().is_some() && only.constant().is_none()) =>
            {
                reason = Malformation::Parenthesised(part.range);
            }
            ExprKind::Binary(K::Slash | K::Percent, sides) if sides[1].integer() == Some(0) => {
                reason = Malformation::DivisionByZero;
            }
            _ => {}
        });
        if expr
            .base_and_offset()
            .0
            .is_some_and(|base| base.name().is_some() && subtracts_from(expr, base))
        {
            reason = Malformation::Subtraction;
        }
        let names: Vec<_> =
            names.into_iter().map(|name| leaf(self.name(name), name.range())).collect();
        Operand { kind: OperandKind::Malformed(reason), range, parts: self.store(&names) }
    }

    fn name(&mut self, token: Token<'t>) -> OperandKind {
        if token.text == "_" {
            return OperandKind::Sink;
        }
        if let Some(register) = self.scopes.member(&mut self.body, token.text) {
            return OperandKind::Register(register, Suffix::None);
        }
        let (name, suffix) = token.split_at_dot();
        // A name with a dot has its error where it is declared.
        if !suffix.text.is_empty() && self.scopes.find(&mut self.body, token.text).is_some() {
            return OperandKind::Unresolved;
        }
        let binding = if self.is_quiet {
            self.scopes.find(&mut self.body, name.text)
        } else {
            self.scopes.resolve(&mut self.body, name)
        };
        match binding {
            Some(Binding::Register(register)) => {
                OperandKind::Register(register, parse_suffix(suffix.text))
            }
            Some(Binding::Special(register)) => {
                OperandKind::Special(register, parse_suffix(suffix.text))
            }
            // A variable whose declaration is wrong fits every use.
            Some(Binding::Symbol(symbol))
                if self.body[symbol].variable().is_none_or(|variable| variable.space.is_some()) =>
            {
                OperandKind::Symbol(symbol)
            }
            _ => OperandKind::Unresolved,
        }
    }
}

fn leaf(kind: OperandKind, range: TextRange) -> Operand {
    Operand { kind, range, parts: Operands::default() }
}

fn parse_suffix(suffix: &str) -> Suffix {
    match suffix.as_bytes() {
        [] => Suffix::None,
        b".x" | b".r" => Suffix::Component(0),
        b".y" | b".g" => Suffix::Component(1),
        b".z" | b".b" => Suffix::Component(2),
        b".w" | b".a" => Suffix::Component(3),
        b".lo" => Suffix::Low,
        b".hi" => Suffix::High,
        [b'.', letter @ (b'b' | b'h'), digits @ ..]
            if digits.len() <= 4 && digits.iter().all(|digit| (b'0'..=b'7').contains(digit)) =>
        {
            Suffix::Selector(*letter, digits.len() as u8)
        }
        _ => Suffix::Unknown,
    }
}

fn is_condition(suffix: &str) -> bool {
    let conditions = "eq ne lt le gt ge equ neu ltu leu gtu geu num nan lo ls hi hs cf sf nsf";
    conditions.split(' ').any(|condition| suffix.strip_prefix('.') == Some(condition))
}

/// Whether the operator that follows `base` in `expr` is a minus.
fn subtracts_from(expr: &Expr, base: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(operator, sides) if sides[0].range == base.range => *operator == K::Minus,
        ExprKind::Binary(_, sides) => subtracts_from(&sides[0], base),
        _ => false,
    }
}

/// Whether an operator has an integer on one side and a float on the other.
fn mixes_constants(expr: &Expr) -> bool {
    let is_integer = |side: &Expr| matches!(side.constant(), Some(Constant::Integer { .. }));
    let mut is_mixed = false;
    walk(expr, &mut |part| {
        is_mixed |= matches!(&part.kind, ExprKind::Binary(_, sides) if is_integer(&sides[0]) != is_integer(&sides[1]));
    });
    is_mixed
}

/// Visits an expression and everything in it.
pub fn walk<'t>(expr: &Expr<'t>, visit: &mut impl FnMut(&Expr<'t>)) {
    visit(expr);
    let parts: &[Expr] = match &expr.kind {
        ExprKind::Unary(_, inner) | ExprKind::Cast(_, inner) => std::slice::from_ref(inner),
        ExprKind::Binary(_, sides) => &sides[..],
        ExprKind::Conditional(parts) => &parts[..],
        ExprKind::List(parts)
        | ExprKind::Vector(parts)
        | ExprKind::Address { elements: parts, .. } => parts,
        ExprKind::Index(parts) | ExprKind::Apply(parts) => std::slice::from_ref(&parts.1),
        ExprKind::Name(_) | ExprKind::Literal(_) | ExprKind::Invalid => &[],
    };
    parts.iter().for_each(|part| walk(part, visit));
}
