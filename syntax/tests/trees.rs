//! Trees are lossless, a broken statement costs one error, and items are cut where they should be.

use expect_test::expect;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, contextualize_config};
use ptxls_syntax::{ItemKind, Language, MAX_NESTING, parse, ptx, sass, scan};

const PIECES: &[&str] = &[
    " ",
    "\n",
    "\r\n",
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    ";",
    ",",
    ":",
    "=",
    "+",
    "-",
    "|",
    "@",
    "!",
    "<",
    ">",
    "`",
    "\"",
    "/*",
    "*/",
    "//",
    "#",
    "\\",
    "é",
    "🚀",
    "\0",
    "\u{feff}",
    ".entry",
    ".func",
    ".reg",
    ".b32",
    ".section",
    ".version",
    "@@DWARF",
    "%r1",
    "ld.u32",
    "0x10",
    "1.5e",
    "0f3F800000",
    "R1",
    "IMAD.X",
    "/*0010*/",
    "c[0x0]",
    "Function : ",
    "code for sm_80\n",
    "Fatbin ptx code:\n",
    ".nv.info\n",
    "--:-:-:-:1",
];

fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![9 => prop::sample::select(PIECES).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(contextualize_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }))]

    #[test]
    fn any_text_round_trips(text in text()) {
        for language in [Language::Ptx, Language::Sass, Language::Elf] {
            prop_assert_eq!(&parse(language, &text).root().text(), &text);
        }
        prop_assert_eq!(&ptx::parse_without_bodies(&text).root().text(), &text);
        let items = scan::items(&text, ItemKind::PtxDeclarations).map(|(_, range)| &text[range]);
        prop_assert_eq!(&items.collect::<String>(), &text);
    }
}

#[test]
fn a_broken_ptx_statement_costs_one_error_and_spares_the_next() {
    let broken = [
        "add.s32 %r1, , %r2;",
        "ld.u32 %r1, [%rd1;",
        "mov.b64 {%r1, %r2, %rd1;",
        ".reg .b32 ;",
        "@! ;",
        "mov.u32 %r1, 1",
        "%r1 = 5;",
        "call (a), f, (b;",
    ];
    for statement in broken {
        let tree = ptx::parse(&format!(".entry k()\n{{\n{statement}\nexit;\n}}\n"));
        assert_eq!(tree.errors().len(), 1, "{statement}: {:?}", tree.errors());
        assert!(
            format!("{:?}", tree.root()).ends_with("Instruction(exit ;) })))"),
            "{:?}",
            tree.root()
        );
    }
}

#[test]
fn a_broken_sass_line_costs_one_error_and_spares_the_next() {
    for line in ["/*0000*/ MOV R1, c[0x0][0x28 ;", "/*0000*/ MOV R1, , R2 ;"] {
        let tree = sass::parse(&format!("{line}\n/*0010*/ EXIT ;\n"));
        assert_eq!(tree.errors().len(), 1, "{line}: {:?}", tree.errors());
        assert!(
            matches!(sass::lines(&tree).last(), Some(sass::Line::Instruction(last)) if last.opcode() == "EXIT" && !last.is_broken)
        );
    }
}

#[test]
fn nesting_past_the_limit_is_one_clear_error() {
    let nested = |depth: usize, open: &str, close: &str| {
        format!("{}1{}", open.repeat(depth), close.repeat(depth))
    };
    assert_eq!(
        ptx::parse(&format!(".global .u32 x = {};", nested(MAX_NESTING / 2, "(", ")"))).errors(),
        []
    );
    let texts = [
        format!(".global .u32 x = {};", nested(100_000, "(", ")")),
        format!(".entry k() {}", nested(100_000, "{", "}").replace('1', "")),
    ];
    let messages = texts.map(|text| {
        ptx::parse(&text)
            .errors()
            .iter()
            .map(|error| format!("{}\n", error.message))
            .collect::<String>()
    });
    expect![[r#"
        this expression is nested more than 256 deep
        blocks are nested more than 256 deep
    "#]]
    .assert_eq(&messages.concat());
}

#[test]
fn a_dump_is_cut_into_items_of_one_language_each() {
    let dump = "$ cuobjdump -sass -elf -ptx app
Fatbin elf code:
arch = sm_80
64bit elf: type=2, abi=7, sm=80
.section .symtab
.nv.constant3
0x00000001
	code for sm_80
		Function : k
        /*0000*/ EXIT ;
Fatbin ptx code:
.version 8.0
.entry k()
{ ret; }
.global .u32 after;
";
    let items = scan::items(dump, ItemKind::Text)
        .map(|(kind, range)| format!("{kind:?}: {}\n", dump[range].lines().next().unwrap().trim()));
    expect![[r#"
        Text: $ cuobjdump -sass -elf -ptx app
        DumpHeader: Fatbin elf code:
        ElfHeader: 64bit elf: type=2, abi=7, sm=80
        ElfSection: .section .symtab
        ElfSection: .nv.constant3
        SassHeader: code for sm_80
        SassFunction: Function : k
        PtxDumpHeader: Fatbin ptx code:
        PtxDeclarations: .version 8.0
        PtxFunction: .entry k()
        PtxDeclarations: .global .u32 after;
    "#]]
    .assert_eq(&items.collect::<String>());
}
