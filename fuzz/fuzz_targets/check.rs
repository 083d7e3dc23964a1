//! The checks end on any text, and point only at whole characters of it.
#![no_main]

fn check(text: &str) {
    for range in ptxls::internals::check(text) {
        assert!(text.get(std::ops::Range::from(range)).is_some(), "{range:?}");
    }
}

ptxls_fuzz::text_target!(check);
