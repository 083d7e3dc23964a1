//! Renames, and refuses wherever a name would come to mean something else.

use ptxls_syntax::{SyntaxKind as K, TextRange, TextSize};

use super::names::{Named, Names, for_each_mention};
use super::referent::{Referent, count_of};
use crate::ide::{Cursor, ItemInFile, TextEdit};
use crate::isa::Space;
use crate::isa::ptx::SpecialRegister;
use crate::model::ptx::{Linkage, NameFault, Symbol, SymbolKind, split_numbered};

pub fn prepare_rename(cursor: Cursor) -> Result<TextRange, String> {
    let named = renamable(cursor)?;
    Ok(named.item.absolute(named.range))
}

/// At `%r<N>` this renames all members. At `%r5` it renames that one, and declares it beside the rest.
pub fn rename(cursor: Cursor, name: &str) -> Result<Vec<TextEdit>, String> {
    let named = renamable(cursor)?;
    if name == named.text() {
        return Ok(Vec::new());
    }
    let new = Claim { name, count: named.count().filter(|_| named.member.is_none()) };
    new.check_spelling(named.item.module().is_ptxplus)?;
    let mut edits = Vec::new();
    let mut problem = is_taken_in_module(&named, new).then(|| new.clash());
    named.for_each_item(|item, names| {
        let uses = named.uses_in(names);
        if is_taken_in_item(
            &named,
            new,
            item,
            names,
            &uses.iter().map(|own| own.range).collect::<Vec<_>>(),
        ) {
            problem = Some(new.clash());
        }
        for own in uses {
            let text = &item.text()[own.range];
            let (range, text) = match named.member {
                Some(_) if own.is_declaration => {
                    (TextRange::empty(end_of_variable(item, own.range)), format!(", {name}"))
                }
                None if new.count.is_some() => {
                    (TextRange::at(own.range.start(), TextSize::of(named.text())), name.to_owned())
                }
                None if text != named.text() => {
                    problem = Some(format!("`{text}` lists `{}` by its number", named.text()));
                    continue;
                }
                _ => (own.range, name.to_owned()),
            };
            edits.push(TextEdit { range: item.absolute(range), text });
        }
    });
    problem.map_or(Ok(edits), Err)
}

fn renamable(cursor: Cursor) -> Result<Named, String> {
    let named = Named::at(cursor).ok_or("there is no declared name here")?;
    let is_linked = match named.kind() {
        None => return Err(format!("`{}` is a special register", named.text())),
        Some(SymbolKind::Function(function)) => function.linkage == Linkage::Extern,
        Some(SymbolKind::Variable(variable)) => {
            variable.linkage == Linkage::Extern && variable.space != Some(Space::Shared)
        }
        _ => false,
    };
    let is_defined = named
        .referent
        .in_module(named.item.module())
        .is_some_and(|symbol| symbol.definition.is_some());
    if is_linked && !is_defined {
        return Err(format!("`{}` is defined in another module", named.text()));
    }
    if is_in_debug_section(&named) {
        return Err(format!("a debug section refers to `{}`", named.text()));
    }
    Ok(named)
}

/// Such a section names a function's labels and variables from outside it.
fn is_in_debug_section(named: &Named) -> bool {
    if !matches!(named.referent, Referent::Local { .. }) || named.item.module().sections.is_empty()
    {
        return false;
    }
    let mut items = ItemInFile::all(named.item.snapshot, named.item.file, None)
        .filter(|item| item.image() == named.item.image());
    items.any(|item| {
        item.text().contains(".section") && item.text().contains(named.text()) && {
            let tree = item.parse();
            let mut sections = tree.root().child_nodes().filter(|node| node.kind() == K::Section);
            sections.any(|section| section.child_tokens().any(|token| token.text == named.text()))
        }
    })
}

fn end_of_variable(item: ItemInFile, name: TextRange) -> TextSize {
    let mut path = item.tree().root().path_to(name.start());
    path.find(|element| element.kind() == K::Variable)
        .map_or(name.end(), |variable| variable.range().end())
}

/// The names that a declaration takes: one, or the members of `name<count>`.
#[derive(Clone, Copy)]
struct Claim<'a> {
    name: &'a str,
    count: Option<u64>,
}

impl Claim<'_> {
    fn of(symbol: &Symbol) -> Claim<'_> {
        Claim { name: &symbol.name, count: count_of(&symbol.kind) }
    }

    fn covers(self, name: &str) -> bool {
        match self.count {
            Some(count) => split_numbered(name)
                .is_some_and(|(prefix, number)| prefix == self.name && number < count),
            None => self.name == name,
        }
    }

    fn overlaps(self, other: Claim) -> bool {
        match (self.count, other.count) {
            (Some(_), Some(_)) => self.name == other.name,
            (_, Some(_)) => other.covers(self.name),
            (_, None) => self.covers(other.name),
        }
    }

    fn clash(self) -> String {
        format!("`{}` would clash with a name that is already in use", self.name)
    }

    fn check_spelling(self, is_ptxplus: bool) -> Result<(), String> {
        let is_word = |rest: &[u8]| {
            rest.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(byte))
        };
        let is_name = match self.name.as_bytes() {
            [b'%' | b'_' | b'$', rest @ ..] => !rest.is_empty() && is_word(rest),
            [first, rest @ ..] => first.is_ascii_alphabetic() && is_word(rest),
            [] => false,
        };
        let is_reserved = matches!(self.name, "WARP_SZ" | "function_name" | "inlined_at")
            || (is_ptxplus && matches!(self.name, "s" | "l" | "g"))
            || SpecialRegister::all().iter().any(|register| self.covers(&register.name));
        let problem = match () {
            () if !is_name => "is not a name in PTX",
            () if is_reserved => "is reserved",
            () if self.count.is_some() && self.name.ends_with(|c: char| c.is_ascii_digit()) => {
                "ends in a digit, which would run into each member's number"
            }
            () => return Ok(()),
        };
        Err(format!("`{}` {problem}", self.name))
    }
}

fn is_taken_in_module(named: &Named, new: Claim) -> bool {
    let module = named.item.module();
    if !matches!(named.referent, Referent::Module { .. }) {
        return false;
    }
    let mut is_taken = match new.count {
        Some(_) => {
            module.numbered(new.name).is_some()
                || module.symbols().any(|(name, _)| new.covers(name))
        }
        None => module.symbol(new.name).is_some(),
    };
    // A use that nothing declares would silently come to mean this.
    for_each_mention(named.item, new.name, |_, names| is_taken |= has_undeclared(names, new, None));
    is_taken
}

fn has_undeclared(names: Names, new: Claim, scope: Option<TextRange>) -> bool {
    let mut faults = names.bodies.iter().flat_map(|body| &body.name_faults);
    faults.any(|fault| {
        matches!(fault, NameFault::Undeclared { name, range, .. }
            if new.covers(name) && scope.is_none_or(|scope| scope.contains_range(*range)))
    })
}

/// Whether another declaration would hide a renamed use, or the new one would hide another's use.
fn is_taken_in_item(
    named: &Named,
    new: Claim,
    item: ItemInFile,
    names: Names,
    uses: &[TextRange],
) -> bool {
    let scope = matches!(named.referent, Referent::Local { .. })
        .then(|| Some(names.symbol(&named.referent)?.scope))
        .flatten();
    let hides_a_use = |other: &Symbol| {
        scope.is_none_or(|scope| scope.contains_range(other.scope))
            && uses.iter().any(|own| other.scope.contains_range(*own))
    };
    let symbols = names.bodies.iter().flat_map(|body| &body.symbols);
    let is_hidden = symbols
        .filter(|other| other.range.is_some() && new.overlaps(Claim::of(other)))
        .any(hides_a_use);
    let captures = |scope: TextRange| {
        let is_outer = |other: &Referent| {
            names.symbol(other).is_none_or(|symbol| symbol.scope.contains_range(scope))
        };
        let mut others = names.uses_in(scope).into_iter().filter(|other| is_outer(&other.referent));
        others.any(|other| new.covers(&item.text()[other.range]))
            || has_undeclared(names, new, Some(scope))
    };
    is_hidden || scope.is_some_and(captures)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::super::tests::kernel;
    use super::*;
    use crate::ide::testing::Fixture;

    /// The lines that change, or the refusal.
    fn outcome(fixture: Fixture, name: &str) -> String {
        let (old, edits) = (fixture.text(), rename(fixture.cursor(), name));
        match edits.map(|edits| fixture.apply(edits)) {
            Ok(new) => new
                .lines()
                .zip(old.lines())
                .filter(|(new, old)| new != old)
                .map(|(new, _)| format!("{new}\n"))
                .collect(),
            Err(message) => format!("refused: {message}\n"),
        }
    }

    fn check(body: &str, name: &str, expected: Expect) {
        expected.assert_eq(&outcome(kernel(body), name));
    }

    #[test]
    fn a_member_gets_a_declaration_of_its_own() {
        check(
            "mov.b32 %r<CURSOR>1, %r2;\n{ .reg .b32 %r1; mov.b32 %r1, 0; }\nadd.u32 %r2, %r1, 1;",
            "index",
            expect![[r#"
                .reg .b32 %r<3>, index;
                mov.b32 index, %r2;
                add.u32 %r2, index, 1;
            "#]],
        );
    }

    #[test]
    fn a_range_renames_all_its_members() {
        check(
            ".reg .v2 .u32 <CURSOR>%v<12>;\nmov.u32 %v11.x, %v0.y;",
            "pair",
            expect![[r#"
            .reg .v2 .u32 pair<12>;
            mov.u32 pair11.x, pair0.y;
        "#]],
        );
    }

    #[test]
    fn a_name_of_the_module_is_renamed_in_every_item() {
        check(
            "ld.global.u32 %r1, [<CURSOR>counter];\n{ .reg .u32 counter; mov.u32 counter, 0; }",
            "total",
            expect![[r#"
                .global .u32 total;
                ld.global.u32 %r1, [total];
            "#]],
        );
    }

    #[test]
    fn an_outer_name_that_is_not_used_may_be_hidden() {
        check(
            "{ .reg .u32 <CURSOR>t; mov.u32 t, 0; }\nmov.b32 %r1, 0;",
            "%r1",
            expect![[r#"
            { .reg .u32 %r1; mov.u32 %r1, 0; }
        "#]],
        );
    }

    #[test]
    fn capture_and_bad_names_are_refused() {
        let cases = [
            ("mov.f32 <CURSOR>sum, 0.0;", "%r2"),
            ("mov.f32 <CURSOR>sum, 0.0;", "data"),
            ("ld.global.f32 <CURSOR>sum, [counter];", "counter"),
            ("{ .reg .u32 t; mov.f32 <CURSOR>sum, 0.0; }", "t"),
            ("{ .reg .u32 <CURSOR>t; mov.u32 t, %r1; }", "%r1"),
            ("mov.f32 <CURSOR>sum, typo;", "typo"),
            ("ld.global.f32 sum, [<CURSOR>counter];", "sum"),
            ("ld.global.f32 sum, [<CURSOR>counter];", "tile"),
            (".reg .u32 <CURSOR>t<4>, u3;", "u"),
            (".reg .u32 <CURSOR>t<4>;", "u1"),
            (".reg .u32 <CURSOR>t<4>;", "%pm"),
            ("mov.f32 <CURSOR>sum, 0.0;", "%tid"),
            ("mov.f32 <CURSOR>sum, 0.0;", "a.b"),
            ("mov.u32 %r1, <CURSOR>%tid.x;", "thread"),
            ("list: .branchtargets L<2>;\n<CURSOR>L0: L1: ret;", "first"),
            (".extern .func <CURSOR>outside();", "inside"),
            ("<CURSOR>begin: ret; }\n.section .debug_info { .b64 begin", "start"),
            ("<CURSOR>ret;", "x"),
        ];
        expect![[r#"
            refused: `%r2` would clash with a name that is already in use
            refused: `data` would clash with a name that is already in use
            refused: `counter` would clash with a name that is already in use
            refused: `t` would clash with a name that is already in use
            refused: `%r1` would clash with a name that is already in use
            refused: `typo` would clash with a name that is already in use
            refused: `sum` would clash with a name that is already in use
            refused: `tile` would clash with a name that is already in use
            refused: `u` would clash with a name that is already in use
            refused: `u1` ends in a digit, which would run into each member's number
            refused: `%pm` is reserved
            refused: `%tid` is reserved
            refused: `a.b` is not a name in PTX
            refused: `%tid` is a special register
            refused: `L<2>` lists `L0` by its number
            refused: `outside` is defined in another module
            refused: a debug section refers to `begin`
            refused: there is no declared name here
        "#]]
        .assert_eq(&cases.map(|(body, name)| outcome(kernel(body), name)).concat());
    }

    #[test]
    fn the_range_leaves_out_a_suffix() {
        let fixture = kernel(".reg .v2 .u32 v; mov.u32 <CURSOR>v.x, 0;");
        assert_eq!(&fixture.text()[prepare_rename(fixture.cursor()).unwrap()], "v");
    }
}
