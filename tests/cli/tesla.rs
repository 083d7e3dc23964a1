//! The Tesla corpus, against GPGPU-Sim's converter.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{corpus, ptxls_in, tokens};

fn programs() -> Vec<PathBuf> {
    let folders = fs::read_dir(corpus().join("tesla")).unwrap().map(|entry| entry.unwrap().path());
    folders.filter(|folder| folder.is_dir()).collect()
}

fn first_difference(program: &Path, translation: &str) -> Option<String> {
    let (ours, theirs) = (
        tokens(translation),
        tokens(&fs::read_to_string(program.join("reference.ptxplus")).unwrap()),
    );
    let at = ours.iter().zip(&theirs).take_while(|(ours, theirs)| ours == theirs).count();
    let around =
        |tokens: &[String]| tokens[at.saturating_sub(6)..tokens.len().min(at + 8)].join(" ");
    (ours != theirs).then(|| {
        format!("{}\n  ours:   {}\n  theirs: {}", program.display(), around(&ours), around(&theirs))
    })
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn compat_equals_the_converter() {
    let programs = programs();
    let (mut from_files, mut from_dumps, mut differences) = (0, 0, Vec::new());
    for program in programs.iter().filter(|program| program.join("reference.ptxplus").exists()) {
        differences.extend(first_difference(
            program,
            &ptxls_in(program, &["translate", "--compat", "kernel.sass"], "").stdout,
        ));
        from_files += 1;
        if program.join("complete.txt").exists() {
            let image = |number: usize| {
                ptxls_in(
                    program,
                    &["translate", "--compat", "complete.txt", "--image", &number.to_string()],
                    "",
                )
            };
            let tried: Vec<_> = (1..=12)
                .map(image)
                .filter(|run| run.status == 0)
                .map(|run| first_difference(program, &run.stdout))
                .collect();
            assert!(!tried.is_empty(), "{}", program.display());
            differences.extend(
                tried.into_iter().min().flatten().map(|difference| format!("(dump) {difference}")),
            );
            from_dumps += 1;
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert_eq!((from_files, from_dumps), (41, 35));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn every_program_translates_whole_and_checks_clean() {
    let programs = programs();
    assert_eq!(programs.len(), 53);
    for program in &programs {
        let translation = ptxls_in(program, &["translate", "kernel.sass"], "");
        let untranslated: Vec<_> =
            translation.stdout.lines().filter(|line| line.contains("untranslated")).collect();
        assert_eq!((translation.status, untranslated), (0, Vec::new()), "{}", program.display());
        let check = ptxls_in(program, &["check", "--format", "json", "-"], &translation.stdout);
        assert_eq!(check.status, 0, "{}\n{}", program.display(), check.stdout);
    }
}
