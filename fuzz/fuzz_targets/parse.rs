//! Any text is cut into items that cover it, and every parser keeps any text.
#![no_main]

use ptxls_syntax::{ItemKind, Language, parse, ptx, scan};

fn assert_lossless(language: Language, text: &str) {
    let tree = parse(language, text);
    assert_eq!(tree.root().text(), text);
    for error in tree.errors() {
        assert!(text.get(std::ops::Range::from(error.range)).is_some(), "{error:?}");
    }
}

fn parse_all(text: &str) {
    let mut end = 0;
    for (kind, range) in scan::items(text, ItemKind::Text) {
        assert_eq!(std::mem::replace(&mut end, range.end), range.start);
        assert_lossless(kind.language(), &text[range]);
    }
    assert_eq!(end, text.len());
    for language in [Language::Ptx, Language::Sass, Language::Elf] {
        assert_lossless(language, text);
    }
    let full = ptx::parse(text);
    for smaller in [ptx::parse_compactly(text), ptx::parse_condensed(text)] {
        assert_eq!((smaller.root().text().as_str(), smaller.errors()), (text, full.errors()));
    }
}

ptxls_fuzz::text_target!(parse_all);
