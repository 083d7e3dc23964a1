//! Which files beside a listing are used, and what the user hears of the others.

use std::fs;
use std::path::Path;
use std::process::Command;

use expect_test::expect;

use crate::{PTXLS, Run, example, examples, ptxls_in, run_command};

/// A folder with the example's listing as `dot.sass`, relabelled for `target`.
fn folder_with_listing(target: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dot.sass"), example("dot.sass").replace("sm_80", target))
        .unwrap();
    folder
}

fn copy_example(name: &str, folder: &Path, as_name: &str) {
    fs::copy(examples().join(name), folder.join(as_name)).unwrap();
}

fn translate(folder: &Path, flags: &[&str]) -> Run {
    ptxls_in(folder, &[&["translate", "dot.sass"], flags].concat(), "")
}

/// Without the note that names what is missing, and with `/` between the parts of a path.
fn refusals(run: &Run) -> String {
    let lines = run.stderr.lines().filter(|line| line.contains("is not used"));
    lines.map(|line| line.replace('\\', "/") + "\n").collect()
}

#[test]
fn an_sm_80_cubin_is_not_applied_to_an_sm_90_listing() {
    let folder = folder_with_listing("sm_90");
    let check = || ptxls_in(folder.path(), &["check", "dot.sass"], "");
    let (alone, checked_alone) = (translate(folder.path(), &[]), check());
    copy_example("dot.cubin", folder.path(), "dot.cubin");
    let (found, checked) = (translate(folder.path(), &[]), check());
    fs::rename(folder.path().join("dot.cubin"), folder.path().join("old.bin")).unwrap();
    let named = translate(folder.path(), &["--elf", "old.bin"]);
    assert_eq!([&found.stdout, &named.stdout], [&alone.stdout; 2]);
    assert_eq!(checked.stdout, checked_alone.stdout);
    expect![[r#"
        note: dot.sass: ./dot.cubin is not used as the listing's ELF: it is for sm_80, and the listing is for sm_90
        note: dot.sass: ./dot.cubin is not used as the listing's ELF: it is for sm_80, and the listing is for sm_90
        note: dot.sass: old.bin is not used as the listing's ELF: it is for sm_80, and the listing is for sm_90
    "#]].assert_eq(&[found, checked, named].each_ref().map(refusals).concat());
}

#[test]
fn a_refusal_is_told_only_of_a_file_that_could_be_expected_to_fit() {
    let folder = folder_with_listing("sm_80");
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("dot.ptx", &example("dot.ptx").replace("dot", "cross"));
    write("dot.cubin", "\x7fELF\0 cut short");
    write("dot.debug.elf", &example("dot.elf").replace("1100    300", "1100    900"));
    write("other.elf", &example("dot.elf").replace("dot", "cross"));
    write("other.ptx", "");
    let without = refusals(&translate(folder.path(), &[]));
    copy_example("dot.elf", folder.path(), "release.elf");
    expect![[r#"
        note: dot.sass: ./dot.ptx is not used as the listing's PTX: it has none of the listing's functions
        note: dot.sass: ./dot.cubin is not used as the listing's ELF: it is not an ELF file
        note: dot.sass: ./dot.debug.elf is not used as the listing's ELF: `dot` has another size there, so it comes from another build

        note: dot.sass: ./dot.ptx is not used as the listing's PTX: it has none of the listing's functions
        note: dot.sass: ./dot.cubin is not used as the listing's ELF: it is not an ELF file
    "#]].assert_eq(&format!("{without}\n{}", refusals(&translate(folder.path(), &[]))));
}

#[test]
fn each_image_of_a_listing_gets_the_elf_of_its_own_target() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("dot.sass", &(example("dot.sass") + &example("dot.sass").replace("sm_80", "sm_86")));
    write("dot.sm_86.elf", &example("dot.elf").replace("sm=80", "sm=86"));
    copy_example("dot.cubin", folder.path(), "dot.sm_80.cubin");
    copy_example("dot.ptx", folder.path(), "dot.ptx");
    assert_eq!(translate(folder.path(), &[]).stderr, "");
}

#[test]
fn a_listing_without_its_closing_nops_still_fits_its_cubin() {
    let (folder, listing) = (tempfile::tempdir().unwrap(), example("dot.sass"));
    let first_nop = listing[..listing.find("NOP").unwrap()].rfind('\n').unwrap();
    fs::write(folder.path().join("dot.sass"), &listing[..first_nop]).unwrap();
    copy_example("dot.cubin", folder.path(), "dot.cubin");
    copy_example("dot.ptx", folder.path(), "dot.ptx");
    assert_eq!(translate(folder.path(), &[]).stderr, "");
}

#[test]
fn a_dump_of_another_build_is_refused_even_if_it_has_the_listings_name() {
    let (folder, listing) = (folder_with_listing("sm_80"), example("dot.sass"));
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("dot.elf", &example("dot.elf").replace("1100    300", "1100    900"));
    assert!(refusals(&translate(folder.path(), &[])).contains("comes from another build"));
    // A listing that was cut short says only that the code is at least so long.
    write("dot.sass", &listing[..listing.find("/*0100*/").unwrap()]);
    assert_eq!(refusals(&translate(folder.path(), &[])), "");
    write("dot.elf", &example("dot.elf").replace("1100    300", "1100     80"));
    assert!(refusals(&translate(folder.path(), &[])).contains("comes from another build"));
}

#[test]
fn pasted_lines_take_only_a_companion_that_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dot.sass"), "/*0000*/ MOV R1, c[0x0][0x28] ;\n").unwrap();
    copy_example("dot.cubin", folder.path(), "dot.cubin");
    assert!(refusals(&translate(folder.path(), &[])).contains("the listing names no function"));
    assert_eq!(refusals(&translate(folder.path(), &["--elf", "dot.cubin"])), "");
}

#[test]
fn ptx_for_a_family_fits_only_that_family() {
    for (target, fits) in [("sm_100", true), ("sm_103", true), ("sm_120", false)] {
        let folder = folder_with_listing(target);
        let ptx = example("dot.ptx").replace("sm_80", "sm_100f");
        fs::write(folder.path().join("dot.ptx"), ptx).unwrap();
        assert_eq!(refusals(&translate(folder.path(), &[])).is_empty(), fits, "{target}");
    }
}

#[test]
fn the_log_says_why_a_file_was_linked() {
    let run = |level| {
        let mut command = Command::new(PTXLS);
        command.current_dir(examples()).env("PTXLS_LOG", level).args(["translate", "dot.sass"]);
        run_command(&mut command, b"")
    };
    let log = run("info").stderr;
    let link = "dot.elf is used as the listing's ELF: it has the listing's name, is for sm_80, \
        and has 1 of the listing's functions";
    assert!(log.contains(link) && log.contains("status=0 time="), "{log}");
    assert!(log.lines().all(|line| line.contains(" ptxls::")), "{log}");
    let misspelt = run("verbose");
    assert_eq!(misspelt.status, 0);
    assert!(misspelt.stderr.starts_with("warning: PTXLS_LOG is `verbose`"), "{}", misspelt.stderr);
}
