//! Sets `cfg(corpus)` when `PTXLS_CORPUS` names the corpus, so that the tests which read it can
//! count as ignored everywhere else.

fn main() {
    println!("cargo::rerun-if-env-changed=PTXLS_CORPUS");
    println!("cargo::rustc-check-cfg=cfg(corpus)");
    if std::env::var_os("PTXLS_CORPUS").is_some_and(|path| !path.is_empty()) {
        println!("cargo::rustc-cfg=corpus");
    }
}
