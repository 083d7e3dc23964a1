//! The translator ends on any listing or dump, and what it writes stays in proportion.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for translation in ptxls::internals::translate(&String::from_utf8_lossy(bytes), &[]) {
        assert!(translation.len() < 1_000_000 + 1000 * bytes.len());
    }
});
