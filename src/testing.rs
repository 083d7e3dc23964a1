//! What the unit tests share.

use std::path::{Path, PathBuf};

/// The folder of real inputs. Only a test that is ignored without `cfg(corpus)` may ask for it.
pub fn corpus() -> PathBuf {
    let corpus = std::env::var_os("PTXLS_CORPUS").expect("PTXLS_CORPUS names the corpus");
    std::path::absolute(corpus).unwrap()
}

/// The files below `folder` that have `extension`, in order.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|placed| placed.unwrap().into_path());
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
