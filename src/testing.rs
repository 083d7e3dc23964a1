//! What the unit tests share.

use std::path::{Path, PathBuf};

/// The corpus, or `None` after saying that the test is skipped.
pub fn corpus() -> Option<PathBuf> {
    let corpus = std::env::var_os("PTXLS_CORPUS").map(PathBuf::from);
    if corpus.is_none() {
        // The harness hides what `eprintln!` writes in a test that passes.
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped: PTXLS_CORPUS is not set\n",
        );
    }
    corpus
}

/// The files below `folder` that have `extension`, in order.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

pub fn read(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()
}

/// The same cases on every run, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed, contextualize_config};
    contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })
}
