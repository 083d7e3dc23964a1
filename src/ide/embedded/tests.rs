use expect_test::{Expect, expect};
use ptxls_syntax::scan::HostLanguage;
use ptxls_syntax::{ItemKind, TextRange, TextSize};

use crate::ide::{self, Cursor, InlayHintKinds};
use crate::model::Workspace;

const PRELUDE: &str = "__device__ void f() { ";

/// `feature` gets the cursor and the file's text.
fn check_in(
    language: HostLanguage,
    marked: &str,
    feature: impl Fn(Cursor, &str) -> String,
    expected: Expect,
) {
    let marked = if language == HostLanguage::Cpp {
        format!("{PRELUDE}{marked} }}")
    } else {
        marked.to_owned()
    };
    let (text, mut workspace) = (marked.replace("<CURSOR>", ""), Workspace::default());
    let file = workspace.open(&text, ItemKind::Host(language));
    let offset = TextSize::new(marked.find("<CURSOR>").unwrap_or(0) as u32);
    expected.assert_eq(&feature(Cursor::new(&workspace.snapshot(), file, offset), &text));
}

fn check(marked: &str, feature: impl Fn(Cursor, &str) -> String, expected: Expect) {
    check_in(HostLanguage::Cpp, marked, feature, expected);
}

fn hover(cursor: Cursor, text: &str) -> String {
    let first_lines = |markdown: &str| markdown.lines().take(5).collect::<Vec<_>>().join(" ");
    ide::hover(cursor).map_or("nothing".into(), |it| {
        format!("{}: {}", &text[it.range], first_lines(&it.markdown))
    })
}

fn completions(cursor: Cursor, text: &str) -> String {
    let all = ide::completions(cursor);
    let shown =
        all.iter().take(6).map(|it| format!("{}→{} {}", &text[it.range], it.label, it.detail));
    shown.map(|it| it.trim().to_owned()).collect::<Vec<_>>().join(" | ")
}

fn hints(cursor: Cursor, text: &str) -> String {
    let (item, mut text) = (cursor.item, text.to_owned());
    let whole = TextRange::up_to(TextSize::of(&text));
    for hint in
        ide::inlay_hints(item.snapshot, item.file, whole, InlayHintKinds::default()).iter().rev()
    {
        text.insert_str(hint.offset.into(), &format!("«{}»", hint.label));
    }
    text.replace(PRELUDE, "")
}

#[test]
fn hover_answers_only_inside_the_string() {
    check(
        r#"asm("mov.u32 %0, 1;" "ad<CURSOR>d.s32 %0, %0, 1;" : "=r"(a));"#,
        hover,
        expect!["add.s32: ```ptx add.s32 d, a, b ```  Adds two values."],
    );
    check(
        r#"asm("mov.u32 %0, %%lane<CURSOR>id;" : "=r"(a));"#,
        hover,
        expect![
            "%%laneid: ```ptx .sreg .u32 %laneid ```  This thread's position in its warp, from 0 to 31."
        ],
    );
    check(
        r#"asm("add.s32 %<CURSOR>0, %0, 1;" : "+r"(tile[i]));"#,
        hover,
        expect!["%0: ```cpp tile[i] ```  `%0` is an input and an output. It is a `.b32` register."],
    );
    check(r#"asm("add.s32 %0, %0, 1;" : "+r"(ti<CURSOR>le[i]));"#, hover, expect!["nothing"]);
}

#[test]
fn completion_offers_what_fits() {
    check_in(
        HostLanguage::Python,
        r#"tl.inline_asm_elementwise(f"{{ not.<CURSOR>", "=r,r", [x], t, True, 1)"#,
        completions,
        expect![".→.pred | .→.b16 | .→.b32 | .→.b64"],
    );
    check(
        r#"asm("<CURSOR>");"#,
        completions,
        expect!["→add | →sub | →mul | →mul.lo | →mul.hi | →mul.wide"],
    );
    check(
        r#"asm("ldmatrix.sync.aligned.m8n8.<CURSOR>");"#,
        completions,
        expect![".→.x1 | .→.x2 | .→.x4 | .→.trans | .→.shared | .→.shared::cta"],
    );
    let operands = r#": "=f"(sum) : "r"(count), "f"(x), "n"(N));"#;
    check(
        &format!(r#"asm("add.f32 %0, %<CURSOR>" {operands}"#),
        completions,
        expect!["%→%0 sum | %→%1 count | %→%2 x | %→%3 N"],
    );
    check(
        r#"asm("mov.u32 %0, %%lanem<CURSOR>;" : "=r"(a));"#,
        |cursor, text| {
            let all = ide::completions(cursor);
            let own = all.iter().find(|it| it.label == "%%lanemask_lt").unwrap();
            text[own.range].to_owned()
        },
        expect!["%%lanem"],
    );
    check(r#"asm("mov.u32 %0, 1;" : "=r"(a.<CURSOR>));"#, completions, expect![""]);
}

#[test]
fn only_what_may_be_written_is_offered_as_a_destination() {
    let operands = r#": "=r"(out), "+l"(both) : "r"(in), "l"(address), "n"(N));"#;
    let check_template = |template: &str, expected| {
        check(&format!(r#"asm("{template}" {operands}"#), completions, expected)
    };
    check_template("{ .reg .b32 t; add.s32 <CURSOR> }", expect!["→t .reg .b32 | →%0 out"]);
    check_template("ld.v2.u64 {%1, %<CURSOR>", expect!["%→%1 both"]);
    check_template(
        "st.global.u32 [%<CURSOR>",
        expect!["%→%0 out | %→%1 both | %→%2 in | %→%3 address | %→%4 N"],
    );
}

#[test]
fn references_have_the_declaration_only_on_request() {
    let references = |cursor: Cursor, text: &str| {
        let found = |with_declaration| {
            let all = ide::references(cursor, with_declaration);
            all.iter().map(|it| &text[it.range]).collect::<Vec<_>>().join(" ")
        };
        format!("{} | {}", found(false), found(true))
    };
    check(
        r#"asm("add.s32 %0, %<CURSOR>0, 1;" : "+r"(sum));"#,
        references,
        expect!["%0 %0 | %0 %0 sum"],
    );
    check(r#"asm("{ .reg .b32 t; mov.b32 <CURSOR>t, 1; }");"#, references, expect!["t | t t"]);
}

#[test]
fn signature_help_follows_the_operand() {
    let help = |cursor: Cursor, _: &str| {
        let help = ide::signature_help(cursor).unwrap();
        format!("{} {}", help.signatures[0].label, help.active_operand)
    };
    check(
        r#"asm("mad.lo.s32 %0, " "%1, <CURSOR>" : "=r"(a) : "r"(b));"#,
        help,
        expect!["mad.lo.s32 d, a, b, c 2"],
    );
}

#[test]
fn operands_show_their_expressions() {
    check(
        r#"asm("add.s32 %0, %1, %2;" : "=r"(d[0]) : "r"(a +
        b), "n"(a_name_that_is_much_too_long_for_a_hint));"#,
        hints,
        expect![[r#"
            asm("add.s32 %0«d[0]», %1«a + b», %2«a_name_that_is_much_too_…»;" : "=r"(d[0]) : "r"(a +
                    b), "n"(a_name_that_is_much_too_long_for_a_hint)); }"#]],
    );
    let call = r#"llvm.inline_asm(T.i32(), [x, y.value], "add.s32 $0, $1, ${2};", "=r,r,r")"#;
    check_in(
        HostLanguage::Python,
        call,
        hints,
        expect![[
            r#"llvm.inline_asm(T.i32(), [x, y.value], "add.s32 $0, $1«x», ${2}«y.value»;", "=r,r,r")"#
        ]],
    );
}

#[test]
fn an_operand_and_its_expression_lead_to_each_other() {
    let highlights = |cursor: Cursor, text: &str| {
        ide::highlights(cursor)
            .iter()
            .map(|it| format!("{} {:?}; ", &text[it.range], it.access))
            .collect()
    };
    check(
        r#"asm("add.s32 %0, %0, %1;" : "+r"(s<CURSOR>um) : "r"(x));"#,
        highlights,
        expect!["%0 Write; %0 Read; sum Mention; "],
    );
    let definition = |cursor: Cursor, text: &str| text[ide::definition(cursor)[0].range].to_owned();
    check(
        r#"asm("add.s32 %0, %0, %<CURSOR>1;" : "+r"(sum) : "r"(x[1]));"#,
        definition,
        expect!["x[1]"],
    );
}

#[test]
fn tokens_cover_only_the_string() {
    let tokens = |Cursor { item, .. }: Cursor, text: &str| {
        let all =
            ide::semantic_tokens(item.snapshot, item.file, TextRange::up_to(TextSize::of(text)));
        all.iter().map(|it| format!("{} {:?}; ", &text[it.range], it.kind)).collect()
    };
    check(
        r#"asm("mov.u32 %0, %%laneid;" : "=r"(a));"#,
        tokens,
        expect!["mov Opcode; .u32 Type; %0 Parameter; %%laneid SpecialRegister; "],
    );
}

#[test]
fn the_template_is_renumbered() {
    let renumbered = |cursor: Cursor, text: &str| {
        let (mut text, (_, edits)) = (text.to_owned(), ide::refactorings(cursor).remove(0));
        edits
            .iter()
            .rev()
            .for_each(|it| text.replace_range(std::ops::Range::<usize>::from(it.range), &it.text));
        text.split('"').nth(1).unwrap().to_owned()
    };
    check(
        r#"asm("add.s32 %0, %1, %2;" : "=r"(d), "=r"(a<CURSOR>dded) : "r"(a), "r"(b));"#,
        renumbered,
        expect!["add.s32 %0, %2, %3;"],
    );
    check(
        r#"asm("add.s32 %0, %2, %3;" : "=r"(d) : "r"(<CURSOR>a), "r"(b));"#,
        renumbered,
        expect!["add.s32 %0, %1, %2;"],
    );
}

#[test]
fn a_template_that_still_names_a_deleted_operand_is_not_renumbered() {
    check(
        r#"asm("mad.lo.s32 %0, %1, %2, %3;" : "=r"(d) : "r"(<CURSOR>b), "r"(c));"#,
        |cursor, _| ide::refactorings(cursor).len().to_string(),
        expect!["0"],
    );
}
