use expect_test::expect;
use ptxls_syntax::{ItemKind, TextRange, TextSize};

use super::{Role, refusals};
use crate::model::{Companion, Content, FileId, Workspace};

fn listing(target: &str, functions: &[&str]) -> String {
    let functions = functions.iter().map(|name| format!("Function : {name}\n/*0000*/ EXIT ;\n"));
    format!("code for {target}\n{}", functions.collect::<String>())
}

fn ptx(target: &str, functions: &[&str]) -> String {
    let functions = functions.iter().map(|name| format!(".entry {name}()\n{{\nret;\n}}\n"));
    format!(".version 8.0\n.target {target}\n{}", functions.collect::<String>())
}

fn elf(number: u16, functions: &[&str]) -> String {
    let functions = functions.iter().map(|name| format!(".section .text.{name}\n"));
    format!("64-bit ELF: type=ET_EXEC, ABI=8, sm={number}\n{}", functions.collect::<String>())
}

/// Returns the listing's file and its companion's.
fn open(workspace: &mut Workspace, listing: &str, role: Role, text: &str) -> (FileId, FileId) {
    let [listing, companion] = [listing, text].map(|text| workspace.open(text, ItemKind::Text));
    workspace
        .set_companions(listing, vec![Companion::named(role, "given", Content::Text(companion))]);
    (listing, companion)
}

/// For each image of SASS, whether it is linked, and its refusals.
fn describe(workspace: &Workspace, file: FileId) -> String {
    let snapshot = workspace.snapshot();
    let db = snapshot.db();
    let images = snapshot.document(file).images().iter();
    let listings = images.filter(|it| it.items_of_kind(db, ItemKind::SassFunction).count() > 0);
    let outcome = |&image: &crate::model::Image| {
        let sources = image.sources(db);
        let linked = sources.ptx.or(sources.elf).map(|_| "linked".to_owned());
        linked.into_iter().chain(refusals(db, [image])).collect::<Vec<_>>().join("; ")
    };
    listings.map(outcome).collect::<Vec<_>>().join(" | ") + "\n"
}

fn verdict(listing: &str, role: Role, text: &str) -> String {
    let mut workspace = Workspace::default();
    let (file, _) = open(&mut workspace, listing, role, text);
    describe(&workspace, file)
}

#[test]
fn ptx_fits_its_own_target_and_later_ones() {
    let sass = listing("sm_90", &["k"]);
    let verdicts = [
        verdict(&sass, Role::Ptx, &ptx("sm_90", &["k"])),
        verdict(&sass, Role::Ptx, &ptx("sm_75", &["k", "inlined"])),
        verdict(&sass, Role::Ptx, &ptx("sm_100", &["k"])),
        verdict(&listing("sm_100", &["k"]), Role::Ptx, &ptx("sm_90a", &["k"])),
        verdict(&sass, Role::Ptx, &ptx("sm_90", &["other"])),
        verdict(&sass, Role::Ptx, ""),
    ];
    expect![[r#"
        linked
        linked
        given is not used as the listing's PTX: it is for sm_100, and the listing is for sm_90
        given is not used as the listing's PTX: it is for sm_90a, and the listing is for sm_100
        given is not used as the listing's PTX: it has none of the listing's functions
        given is not used as the listing's PTX: it holds no PTX
    "#]]
    .assert_eq(&verdicts.concat());
}

#[test]
fn an_elf_fits_only_its_own_target_and_needs_every_function() {
    let sass = listing("sm_90", &["a", "b"]);
    let two_targets = listing("sm_80", &["a"]) + &listing("sm_90", &["a"]);
    let verdicts = [
        verdict(&sass, Role::Elf, &elf(90, &["a", "b", "c"])),
        verdict(&sass, Role::Elf, &elf(80, &["a", "b"])),
        verdict(&sass, Role::Elf, &elf(90, &["a"])),
        verdict(&two_targets, Role::Elf, &elf(90, &["a"])),
    ];
    expect![[r#"
        linked
        given is not used as the listing's ELF: it is for sm_80, and the listing is for sm_90
        given is not used as the listing's ELF: it lacks the function `b`
        given is not used as the listing's ELF: it is for sm_90, and the listing is for sm_80 | linked
    "#]].assert_eq(&verdicts.concat());
}

#[test]
fn the_ptx_of_a_dump_serves_each_target_that_has_its_functions() {
    let listings =
        listing("sm_75", &["other"]) + &listing("sm_80", &["k"]) + &listing("sm_90", &["k"]);
    let mut workspace = Workspace::default();
    let file = workspace.open(&(listings + &ptx("sm_90", &["k"])), ItemKind::Text);
    assert_eq!(describe(&workspace, file), " | linked | linked\n");
}

#[test]
fn a_link_follows_the_edits_of_its_companion_and_ends_when_that_closes() {
    let mut workspace = Workspace::default();
    let text = ptx("sm_90", &["k"]);
    let (file, companion) = open(&mut workspace, &listing("sm_80", &["k"]), Role::Ptx, &text);
    assert!(describe(&workspace, file).contains("it is for sm_90"));
    let digit = TextRange::at(TextSize::new(text.find("90").unwrap() as u32), 1.into());
    workspace.edit(companion, digit, "8");
    assert_eq!(describe(&workspace, file), "linked\n");
    workspace.close(companion);
    // This reuses the closed file's inputs.
    workspace.open(&ptx("sm_80", &["k"]), ItemKind::Text);
    assert_eq!(describe(&workspace, file), "\n");
}
