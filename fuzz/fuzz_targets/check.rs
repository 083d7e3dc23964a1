//! The checks end on any text, and point only at whole characters of it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    for range in ptxls::internals::check(&text) {
        assert!(text.get(std::ops::Range::from(range)).is_some(), "{range:?}");
    }
});
