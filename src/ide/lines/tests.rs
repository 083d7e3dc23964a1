use super::*;
use crate::ide;
use crate::ide::testing::Fixture;

const DUMP: &str = include_str!("../../../tests/faults/names/inline-chain.sass");
const COMMENTED: &str = include_str!("../../../tests/faults/names/inline-chain.nvdisasm");
const CHAIN: &str = "`leaf inline-chain.cu:4` ← `middle inline-chain.cu:5` ← `k inline-chain.cu:7`";

fn source_in_hover(text: &str, needle: &str) -> String {
    let markdown = ide::hover(Fixture::before(text, needle).cursor()).unwrap().markdown;
    markdown.lines().find_map(|line| line.strip_prefix("**Source:** ")).unwrap().to_owned()
}

/// The dump's PTX alone.
fn ptx() -> &'static str {
    &DUMP[DUMP.rfind(".version").unwrap()..]
}

#[test]
fn hover_shows_the_whole_chain_from_each_kind_of_line_information() {
    assert_eq!(source_in_hover(DUMP, "LDG"), CHAIN);
    assert_eq!(source_in_hover(DUMP, "STG"), "`/src/inline-chain.cu:8`");
    assert_eq!(source_in_hover(ptx(), "ld.global"), CHAIN);
    assert_eq!(source_in_hover(ptx(), "st.global"), "`/src/inline-chain.cu:8`");
    // nvdisasm's comments name no functions.
    assert_eq!(
        source_in_hover(COMMENTED, "LDG"),
        "`inline-chain.cu:4` ← `inline-chain.cu:5` ← `k inline-chain.cu:7`"
    );
    assert_eq!(source_in_hover(COMMENTED, "STG"), "`/src/inline-chain.cu:8`");
}

#[test]
fn a_table_completes_a_comment_that_names_only_the_innermost_line() {
    let comment = "//## File \"/src/inline-chain.cu\", line 4\n/*0040*/  ";
    let (head, code) = DUMP.split_at(DUMP.find("Function :").unwrap());
    assert_eq!(
        source_in_hover(&(head.to_owned() + &code.replacen("/*0040*/", comment, 1)), "LDG"),
        CHAIN
    );
}

#[test]
fn jumps_lead_to_and_from_each_frame() {
    for (text, needle) in [(DUMP, "LDG"), (COMMENTED, "LDG"), (ptx(), "ld.global")] {
        let fixture = Fixture::before(text, needle);
        let frames = related_lines(fixture.cursor()).source;
        assert_eq!(frames.iter().map(|frame| frame.line).collect::<Vec<_>>(), [4, 5, 7]);
        for frame in &frames {
            let related = lines_of_source(&fixture.snapshot, frame, |_| true);
            if needle == "LDG" {
                assert!(fixture.show(related.sass).starts_with("/*0010*/"), "{frame}");
            }
            if text != COMMENTED {
                let expected = format!("«.loc 1 {} ", frame.line);
                assert!(fixture.show(related.ptx).starts_with(&expected), "{frame}");
            }
        }
    }
    let call = Fixture::before(COMMENTED, "cu\", line 5\n");
    assert_eq!(source_link_at(call.cursor()).unwrap().line, 5);
}

#[test]
fn a_call_is_the_latest_location_at_its_position_and_namesakes_keep_a_folder() {
    let text = r#"
        .version 8.0
        .target sm_80
        .entry k() {
        .loc 1 7 3
        .loc 2 5 1, function_name names, inlined_at 1 7 3
        .loc 1 9 3
        .loc 2 5 1, function_name names, inlined_at 1 9 3
        .loc 3 2 1, function_name names+2, inlined_at 2 5 1
        ret;
        }
        .file 1 "C:\\src\\k.cu"
        .file 2 "/lib/warp/mma.h"
        .file 3 "/lib/arch/mma.h"
        .section .debug_str { names: .b8 102,0,103,0 }
    "#;
    assert_eq!(source_in_hover(text, "ret"), "`g arch/mma.h:2` ← `f warp/mma.h:5` ← `k k.cu:9`");
}
