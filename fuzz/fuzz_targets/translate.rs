//! The translator ends on any listing or dump, and what it writes stays in proportion.
#![no_main]

fn translate(text: &str) {
    for translation in ptxls::internals::translate(text, &[]) {
        assert!(translation.len() < 1_000_000 + 1000 * text.len());
    }
}

ptxls_fuzz::text_target!(translate);
