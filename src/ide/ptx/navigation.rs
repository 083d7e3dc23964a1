//! Definitions, references and highlights.

use std::borrow::Cow;

use ptxls_syntax::ptx::{self as ast, Statement};
use ptxls_syntax::{ItemKind, Tree};

use super::names::Named;
use super::referent::Referent;
use crate::ide::{Cursor, Highlight, ItemInFile, Location};
use crate::model::ptx::Place;
use crate::{ir, model};

/// A register is defined by the writes that reach it, and any other name where it is declared.
pub fn definition(cursor: Cursor) -> Vec<Location> {
    writes(cursor).filter(|writes| !writes.is_empty()).unwrap_or_else(|| declaration(cursor))
}

fn writes(Cursor { item, offset }: Cursor) -> Option<Vec<Location>> {
    let bodies = model::ptx::bodies(item.db, item.id());
    let function = model::ptx::body_position(bodies, offset)?;
    let body = &bodies[function];
    let position = body.instruction_at(offset)?;
    let mut found = None;
    body.visit_registers(&body.instructions[position], &mut |operand, register, role| {
        if operand.range.contains_inclusive(offset) {
            found = Some((register, role));
        }
    });
    let (register, role) = found?;
    let writers = match ir::ssa(item.db, item.id(), function) {
        _ if !role.reads() => vec![position],
        Some(ssa) => {
            ir::function_at(item.db, item.id(), function).writes_reaching(ssa, position, register.0)
        }
        None => (0..body.instructions.len()).collect(),
    };
    let mut locations = Vec::new();
    for writer in writers {
        body.visit_registers(&body.instructions[writer], &mut |operand, own, role| {
            if own == register && role.writes() {
                locations.push(item.location(operand.range));
            }
        });
    }
    Some(locations)
}

pub fn declaration(cursor: Cursor) -> Vec<Location> {
    let locate = |named: Named| match &named.referent {
        Referent::Module { name, .. } => {
            let symbol = named.referent.in_module(named.item.module())?;
            let place = symbol.definition.unwrap_or(symbol.declaration);
            let (item, tree) = item_at(named.item, place)?;
            let names = match Statement::from_node(
                tree.root().child_nodes().nth(place.statement as usize)?,
            ) {
                Statement::Function(function) => function.name.into_iter().collect(),
                Statement::Declaration(declaration) => {
                    declaration.variables.iter().map(|own| own.name).collect()
                }
                Statement::Directive(directive) => directive.arguments,
                _ => Vec::new(),
            };
            Some(item.location(names.iter().find(|own| own.text == name)?.range()))
        }
        local => Some(named.item.location(named.names.symbol(local)?.range?)),
    };
    Named::at(cursor).and_then(locate).into_iter().collect()
}

/// The item that holds a place in `part`'s module, and its tree without the bodies.
pub(super) fn item_at(
    item: ItemInFile<'_>,
    place: Place,
) -> Option<(ItemInFile<'_>, Cow<'_, Tree>)> {
    let home = item.of(*item.image().items(item.db).get(place.item as usize)?)?;
    let tree = match home.placed.kind {
        ItemKind::PtxFunction => Cow::Owned(ast::parse_without_bodies(home.text())),
        _ => Cow::Borrowed(home.tree()),
    };
    Some((home, tree))
}

pub fn references(cursor: Cursor, with_declaration: bool) -> Vec<Location> {
    let Some(named) = Named::at(cursor) else { return Vec::new() };
    let mut locations = Vec::new();
    named.for_each_item(|item, names| {
        let uses = named.uses_in(names).into_iter();
        locations.extend(
            uses.filter(|own| with_declaration || !own.is_declaration)
                .map(|own| item.location(own.range)),
        );
    });
    locations
}

/// Only in the item at the cursor.
pub fn highlights(cursor: Cursor) -> Vec<Highlight> {
    let Some(named) = Named::at(cursor) else { return Vec::new() };
    let uses = named.uses_in(named.names).into_iter();
    uses.map(|own| Highlight { range: named.item.absolute(own.range), access: own.access })
        .collect()
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::super::tests::kernel;
    use super::*;
    use crate::ide::testing::Fixture;

    /// The declaration, a rule, then the references.
    fn check(fixture: Fixture, expected: Expect) {
        let (declaration, references) =
            (declaration(fixture.cursor()), references(fixture.cursor(), false));
        expected.assert_eq(&format!(
            "{}--\n{}",
            fixture.show(declaration),
            fixture.show(references)
        ));
    }

    #[test]
    fn a_member_is_not_its_siblings_nor_what_hides_it() {
        let body =
            "mov.b32 %r<CURSOR>1, %r2;\n{ .reg .b32 %r1;\nmov.b32 %r1, 0; }\nadd.u32 %r2, %r1, 1;";
        check(
            kernel(body),
            expect![[r#"
            .reg .b32 «%r»<3>;
            --
            mov.b32 «%r1», %r2;
            add.u32 %r2, «%r1», 1;
        "#]],
        );
    }

    #[test]
    fn a_register_is_defined_by_the_writes_that_reach_it() {
        let show = |body: &str| {
            let fixture = kernel(body);
            fixture.show(definition(fixture.cursor()))
        };
        let body = "mov.b32 %r1, 0;\nmov.b32 %r1, 1;\nsetp.eq.u32 %p1, %r1, 0;\n@%p1 mov.b32 %r1, 2;\n\
            add.u32 %r2, <CURSOR>%r1, 1;\nmov.b32 %r1, 3;";
        assert_eq!(show(body), "mov.b32 «%r1», 1;\n@%p1 mov.b32 «%r1», 2;\n");
        assert_eq!(show("add.u32 %r2, <CURSOR>%r1, 1;"), ".reg .b32 «%r»<3>;\n");
    }

    #[test]
    fn a_label_is_found_before_its_place() {
        check(
            kernel("bra done<CURSOR>;\nlist: .branchtargets done;\ndone: ret;"),
            expect![[r#"
            «done»: ret;
            --
            bra «done»;
            list: .branchtargets «done»;
        "#]],
        );
    }

    #[test]
    fn a_function_is_defined_by_its_body() {
        let text = ".version 8.0\n.target sm_80\n.func f();\n.func g();\n.global .u64 table[] = {f};\n\
            .entry k() { call <CURSOR>f; }\n.func f() { ret; }\n.alias g, f;\n.entry other() { .reg .u32 f; mov.u32 f, 0; }";
        check(
            Fixture::new(text),
            expect![[r#"
            .func «f»() { ret; }
            --
            .global .u64 table[] = {«f»};
            .entry k() { call «f»; }
            .alias g, «f»;
        "#]],
        );
    }

    #[test]
    fn half_typed_code_keeps_its_names() {
        check(
            kernel("add.f32 sum, <CURSOR>sum,\nmov.f32 sum 1.0 sum;"),
            expect![[r#"
            .reg .f32 «sum»;
            --
            add.f32 «sum», sum,
            add.f32 sum, «sum»,
            mov.f32 «sum» 1.0 sum;
            mov.f32 sum 1.0 «sum»;
        "#]],
        );
    }

    #[test]
    fn each_module_of_a_translation_has_its_own_names() {
        let module = ".version 1.4+\n.target sm_13\n.const .u32 constant0[4];\n.constptr scale, constant0, 4;\n\
            .entry k() { .reg .u32 $r<2>;\nadd.u32 $r1, -$r1.lo, constant0[0x4]; }\n";
        check(
            Fixture::new(&(module.to_owned() + &module.replace("0[0x4", "<CURSOR>0[0x8"))),
            expect![[r#"
                .const .u32 «constant0»[4];
                --
                .constptr scale, «constant0», 4;
                add.u32 $r1, -$r1.lo, «constant0»[0x8]; }
            "#]],
        );
    }

    #[test]
    fn reads_and_writes_are_told_apart() {
        let show = |body: &str| {
            let fixture = kernel(body);
            let line = |Highlight { range, access }| {
                format!("{access:?} {}", fixture.show([Location { file: fixture.file, range }]))
            };
            highlights(fixture.cursor()).into_iter().map(line).collect::<String>()
        };
        let register = show("ld.global.u64 <CURSOR>%rd1, [%rd1];\nst.global.u32 [%rd1], 0;");
        let variable = show(
            "ld.shared.u32 %r1, [<CURSOR>tile];\nst.shared.u32 [tile+4], 0;\nmov.u32 %r1, tile;",
        );
        expect![[r#"
            Mention .reg .u64 «%rd»<2>;
            Write ld.global.u64 «%rd1», [%rd1];
            Read ld.global.u64 %rd1, [«%rd1»];
            Read st.global.u32 [«%rd1»], 0;
            Read ld.shared.u32 %r1, [«tile»];
            Write st.shared.u32 [«tile»+4], 0;
            Mention mov.u32 %r1, «tile»;
        "#]]
        .assert_eq(&(register + &variable));
    }
}
