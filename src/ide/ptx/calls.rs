//! The call hierarchy. A call through `.calltargets` counts for each function listed.

use ptxls_syntax::TextRange;
use ptxls_syntax::ptx::Statement;

use super::names::Named;
use super::navigation::item_at;
use super::outline::function_symbol;
use crate::ide::{Calls, Cursor, ItemInFile, Symbol};
use crate::model::ptx::{Body, Place, SymbolKind};

pub fn called_function(cursor: Cursor) -> Option<Symbol> {
    let named =
        Named::at(cursor).filter(|named| matches!(named.kind(), Some(SymbolKind::Function(_))))?;
    function_called(named.item, named.text())
}

pub fn incoming_calls(cursor: Cursor) -> Vec<Calls> {
    let Some(named) = Named::at(cursor) else { return Vec::new() };
    let mut calls = Vec::new();
    named.for_each_item(|item, names| {
        for body in names.bodies {
            let sites = call_sites(body).filter(|(callee, _)| *callee == named.text());
            let sites: Vec<_> = sites.map(|(_, site)| item.absolute(site)).collect();
            let caller = (!sites.is_empty()).then(|| function_called(item, &body.name)).flatten();
            calls.extend(caller.map(|function| Calls { file: item.file, function, sites }));
        }
    });
    calls
}

pub fn outgoing_calls(Cursor { item, offset }: Cursor) -> Vec<Calls> {
    let mut sites: Vec<_> = item.body_at(offset).into_iter().flat_map(call_sites).collect();
    sites.sort_by_key(|(callee, _)| *callee);
    let calls = sites.chunk_by(|a, b| a.0 == b.0).filter_map(|group| {
        let sites = group.iter().map(|(_, site)| item.absolute(*site)).collect();
        Some(Calls { file: item.file, function: function_called(item, group[0].0)?, sites })
    });
    calls.collect()
}

/// Each callee, with the operand that leads to it.
fn call_sites(body: &Body) -> impl Iterator<Item = (&str, TextRange)> {
    let calls = body.instructions.iter().filter_map(|instruction| body.call(instruction));
    calls.flat_map(move |call| {
        let callees =
            match call.prototype.and_then(|list| body.symbol_of(list)).map(|list| &list.kind) {
                Some(SymbolKind::CallTargets(targets)) => &body[*targets],
                _ => std::slice::from_ref(call.function),
            };
        let symbols = callees.iter().filter_map(|callee| body.symbol_of(callee));
        let functions = symbols.filter(|symbol| matches!(symbol.kind, SymbolKind::Function(_)));
        functions.map(move |symbol| (symbol.name.as_str(), call.function.range))
    })
}

fn function_called(item: ItemInFile, name: &str) -> Option<Symbol> {
    let symbol = item.module().symbol(name)?;
    let find = |place: Place| {
        let (home, tree) = item_at(item, place)?;
        match Statement::from_node(tree.root().child_nodes().nth(place.statement as usize)?) {
            Statement::Function(function) => function_symbol(home, &function),
            _ => None,
        }
    };
    // What `.alias` defines has only a declaration to show.
    symbol.definition.and_then(find).or_else(|| find(symbol.declaration))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::ide::Location;
    use crate::ide::testing::Fixture;

    #[test]
    fn calls_are_followed_both_ways() {
        let fixture = Fixture::new(
            ".version 8.0\n.target sm_80\n.extern .func log();\n.func _Z4stepv();\n\
             .entry direct() {\ncall _Z4stepv;\ncall.uni _Z4stepv, ();\n}\n\
             .entry indirect() { .reg .u64 f;\nmov.u64 f, _Z4stepv;\nlist: .calltargets _Z4stepv;\ncall f, (), list;\n}\n\
             .func <CURSOR>_Z4stepv() {\ncall log;\n}\n",
        );
        let show = |Calls { file, function, sites }| {
            format!(
                "{}\n{}",
                function.name,
                fixture.show(sites.into_iter().map(|range| Location { file, range }))
            )
        };
        assert_eq!(called_function(fixture.cursor()).unwrap().name, "step()");
        expect![[r#"
            direct
            call «_Z4stepv»;
            call.uni «_Z4stepv», ();
            indirect
            call «f», (), list;
        "#]]
        .assert_eq(&incoming_calls(fixture.cursor()).into_iter().map(show).collect::<String>());
        expect![[r#"
            log
            call «log»;
        "#]]
        .assert_eq(&outgoing_calls(fixture.cursor()).into_iter().map(show).collect::<String>());
    }
}
