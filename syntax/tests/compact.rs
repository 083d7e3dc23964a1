//! A compact tree shows the same instructions, values and errors as the full one.

use std::path::Path;

use ptxls_syntax::ptx::{self, Declaration, InitialValue, Instruction, Statement, Variable};
use ptxls_syntax::{MAX_NESTING, SyntaxKind, TextSize, Token, Tree};

fn describe(statements: Vec<Statement>, lines: &mut Vec<String>) {
    for statement in statements {
        match statement {
            Statement::Function(function) | Statement::Prototype(function) => {
                let declarations = function.results.into_iter().chain(function.parameters);
                describe(declarations.map(Statement::Declaration).collect(), lines);
                function
                    .body
                    .into_iter()
                    .for_each(|body| describe(body.statements().collect(), lines))
            }
            Statement::Block(block) => describe(block.statements().collect(), lines),
            Statement::Instruction(instruction) => {
                let Instruction { guard, operands, is_broken, .. } = &instruction;
                let (mnemonic, ranges) =
                    (instruction.mnemonic(), [instruction.range(), instruction.mnemonic_range()]);
                lines.push(format!("{guard:?} {mnemonic} {operands:?} {ranges:?} {is_broken}"))
            }
            Statement::Declaration(declaration) => {
                let Declaration { qualifiers, range, is_broken, .. } = &declaration;
                lines.push(format!("{qualifiers:?} {range:?} {is_broken}"));
                for variable @ Variable { name, count, dimensions, range, .. } in
                    &declaration.variables
                {
                    lines.push(format!(
                        "{name:?} {:?} {count:?} {dimensions:?} {range:?}",
                        name.start
                    ));
                    lines.push(format!("{:?}", variable.initializer()));
                    variable.initial_value().into_iter().for_each(|own| describe_value(own, lines));
                }
            }
            other => lines.push(format!("{:?}", std::mem::discriminant(&other))),
        }
    }
}

fn describe_value(value: InitialValue, lines: &mut Vec<String>) {
    lines.push(format!("{:?} {:?} {:?}", value.range(), value.count(), value.single()));
    let (count, mut visited) = (value.count(), 0);
    let Ok(()) = value.try_for_each(|element| {
        visited += 1;
        describe_value(element, lines);
        Ok::<_, std::convert::Infallible>(())
    });
    assert_eq!(count.unwrap_or(0), visited);
}

/// Returns whether the compact tree has fewer tokens.
fn compare(text: &str) -> bool {
    let view = |tree: &Tree| {
        let mut lines = vec![tree.root().text(), format!("{:?}", tree.errors())];
        let tokens = tree.root().tokens().flat_map(Token::unfold);
        lines.extend(tokens.map(|token| format!("{:?} {:?}", token.kind, token.range())));
        describe(ptx::statements(tree).collect(), &mut lines);
        lines
    };
    let (full, compact) = (ptx::parse(text), ptx::parse_compactly(text));
    let expected = view(&full);
    assert!(expected == view(&compact), "{text}");
    assert!(expected == view(&ptx::parse_condensed(text)), "{text}");
    compact.root().tokens().count() < full.root().tokens().count()
}

#[test]
fn every_change_of_one_character_is_read_alike() {
    let text = ".entry k() {\n.loc 1 2 3\n@!%p1.ne ld.shared::cta.v2.u32 {%r1, _}, [$a+-0x1f];\nl: setp.eq p|q, 0f3F800000, -12;\n\
        mov.f64 d, 0d3FF0000000000000 ; a.b {c}; e 1; ret;\n}";
    assert!(compare(text) && compare(&text.replace(".loc", "?")));
    compare_every_change(text);
}

#[test]
fn every_change_of_one_character_in_a_table_is_read_alike() {
    let text = ".global .f32 t[][2] = {{1, -0x2U}, {1.5e3,\n0f3F800000}, {generic(a), 09}, -{3}};\n.const .u8 u[2] = {1, 2};";
    assert!(compare(text));
    compare_every_change(text);
}

#[test]
fn every_change_of_one_character_in_a_declaration_is_read_alike() {
    let text = ".func (.reg .u32 r) f(.param .align 8 .b8 a[16],\n.param .u64 .ptr .global p\n) {\n\
        .reg .v2 .f32 %v<3>;\n.local .b8 $d[010];\nret;\n}";
    let count = |tree: Tree| {
        tree.root().tokens().filter(|own| own.kind == SyntaxKind::PlainDeclaration).count()
    };
    assert_eq!(count(ptx::parse_condensed(text)), 5);
    compare_every_change(text);
}

#[test]
fn long_and_deep_runs_are_read_alike() {
    let row = format!("{{{}1}},\n", "-2, ".repeat(1500));
    assert!(compare(&format!(".global .s8 t[][1501] = {{{}{{0}}}};", row.repeat(3))));
    assert!(compare(&format!(".entry k() {{\n{}ret", "add.u32 %r1, %r1, 1;\n".repeat(1000))));
    for depth in (1..12).chain(MAX_NESTING - 12..MAX_NESTING + 2) {
        compare(&format!(".global .s8 t = {}-1, 2{};", "{".repeat(depth), "}".repeat(depth)));
    }
}

#[test]
fn a_token_is_found_inside_a_run() {
    let text = ".global .u8 t[] = {1, {2}};\n.entry k() { @p add.u32 a, b, 1; ret; }";
    let (full, compact) = (ptx::parse(text), ptx::parse_compactly(text));
    for offset in (0..=text.len() as u32).map(TextSize::new) {
        let expected = full.root().tokens().find(|token| token.range().contains(offset));
        assert_eq!(compact.root().token_at(offset), expected);
    }
}

fn compare_every_change(text: &str) {
    for at in 0..text.len() {
        for other in " \n.:;,%$_-+|=!@[]{}()<>/0xU9eµ".split("") {
            compare(&format!("{}{other}{}", &text[..at], &text[at..]));
            compare(&format!("{}{other}{}", &text[..at], &text[at + 1..]));
        }
    }
}

fn compare_under(path: &Path) -> usize {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| compare_under(&entry.unwrap().path())).sum(),
        Err(_) if path.extension().is_some_and(|own| own == "ptx" || own == "ptxplus") => {
            usize::from(compare(&String::from_utf8_lossy(&std::fs::read(path).unwrap())))
        }
        Err(_) => 0,
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn the_corpus_is_read_alike() {
    let corpus = std::env::var_os("PTXLS_CORPUS").unwrap();
    assert!(compare_under(corpus.as_ref()) > 400);
}
