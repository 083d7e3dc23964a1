//! The functions and variables of a PTX item.

use ptxls_syntax::ptx::{self, Block, Declaration, Function, Statement};

use crate::ide::{ItemInFile, Symbol, SymbolKind};
use crate::isa::Space;
use crate::model::demangle;
use crate::model::ptx::Variable;

pub fn outline(item: ItemInFile) -> Vec<Symbol> {
    let tree =
        if item.is_in_large_file() { ptx::parse_without_bodies(item.text()) } else { item.parse() };
    let symbols = ptx::statements(&tree).flat_map(|statement| match statement {
        Statement::Function(function) => function_symbol(item, &function).into_iter().collect(),
        Statement::Declaration(declaration) => variables(item, &declaration),
        _ => Vec::new(),
    });
    symbols.collect()
}

pub(super) fn function_symbol(item: ItemInFile, function: &Function) -> Option<Symbol> {
    let name = function.name?;
    let mut children: Vec<Symbol> =
        function.parameters.iter().flat_map(|parameter| variables(item, parameter)).collect();
    function.body.into_iter().for_each(|body| add_members(item, body, &mut children));
    Some(Symbol {
        name: demangle::heading(name.text),
        detail: format!(
            "{}{}",
            function.keyword.text,
            if function.body.is_some() { "" } else { " (declaration)" }
        ),
        kind: if function.is_kernel() { SymbolKind::Kernel } else { SymbolKind::Function },
        range: item.absolute(function.node.range()),
        name_range: item.absolute(name.range()),
        children,
    })
}

/// Labels, and variables in memory. Registers and a call's parameters would drown them.
fn add_members(item: ItemInFile, block: Block, members: &mut Vec<Symbol>) {
    for statement in block.statements_but_instructions() {
        match statement {
            Statement::Block(inner) => add_members(item, inner, members),
            Statement::Declaration(declaration)
                if [".reg", ".param"]
                    .iter()
                    .all(|space| declaration.qualifier(space).is_none()) =>
            {
                members.extend(variables(item, &declaration));
            }
            Statement::Label(label) => {
                let range = item.absolute(label.range());
                let (name, kind) = (label.text.to_owned(), SymbolKind::Label);
                members.push(Symbol {
                    name,
                    detail: String::new(),
                    kind,
                    range,
                    name_range: range,
                    children: Vec::new(),
                });
            }
            _ => {}
        }
    }
}

fn variables(item: ItemInFile, declaration: &Declaration) -> Vec<Symbol> {
    let symbol = |syntax: &ptx::Variable| {
        let variable = Variable::new(declaration, syntax);
        Symbol {
            name: demangle::signature(syntax.name.text),
            detail: variable.describe(),
            kind: match variable.space {
                Some(Space::Const) => SymbolKind::Constant,
                Some(Space::Param) => SymbolKind::Parameter,
                _ => SymbolKind::Variable,
            },
            range: item.absolute(declaration.range),
            name_range: item.absolute(syntax.name.range()),
            children: Vec::new(),
        }
    };
    declaration.variables.iter().map(symbol).collect()
}
