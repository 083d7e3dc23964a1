//! Files as people really save them give the same result as clean ones.

use std::fs;

use crate::{example, ptxls_in};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

type Saving = (&'static str, fn(&str) -> Vec<u8>);

const SAVINGS: [Saving; 6] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16", utf16),
    ("a trailing NUL", |text| format!("{text}\0").into()),
    ("spaces for tabs", |text| text.replace('\t', "    ").into()),
    ("no final newline", |text| text.trim_end().into()),
];

/// What the commands say about the example, saved in one way under an awkward path.
fn results(save: impl Fn(&str, &str) -> Vec<u8>) -> String {
    let folder = tempfile::Builder::new().prefix("mes noyaux é ").tempdir().unwrap();
    for name in ["dot.sass", "dot.elf", "dot.ptx"] {
        fs::write(folder.path().join(name), save(name, &example(name))).unwrap();
    }
    let commands: [&[&str]; 3] = [
        &["translate", "dot.sass"],
        &["check", "--format", "json", "."],
        &["lookup", "dot.sass", "shared:8"],
    ];
    commands
        .map(|command| ptxls_in(folder.path(), command, ""))
        .map(|run| format!("{}{}{}", run.status, run.stdout, run.stderr))
        .concat()
}

#[test]
fn every_way_of_saving_gives_the_same_results() {
    let clean = results(|_, text| text.into());
    assert!(clean.contains("partial+0x8"), "{clean}");
    for (way, save) in SAVINGS {
        assert_eq!(results(|_, text| save(text)), clean, "{way}");
    }
    // The character gets a hint in either encoding.
    let in_latin_1 = results(|_, text| [text.as_bytes(), b"// 5 \xb5s\n"].concat());
    assert_eq!(in_latin_1, results(|_, text| format!("{text}// 5 µs\n").into()));
    let with_prompt = |name: &str, text: &str| {
        if name == "dot.ptx" {
            text.into()
        } else {
            format!("me@gpu:~/dot$ cuobjdump dot.cubin\n{text}").into()
        }
    };
    assert_eq!(results(with_prompt), clean);
}

#[test]
fn a_truncated_listing_keeps_what_it_has() {
    let listing = example("dot.sass");
    let translate = |text: &str| {
        ptxls_in(&std::env::temp_dir(), &["translate", "-", "--annotate"], text).stdout
    };
    let cut = listing.find("/*0090*/").unwrap();
    let annotated = |translation: &str| {
        translation
            .lines()
            .filter(|line| line.contains("// 00"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let kept = annotated(&translate(&listing[..cut + 30]));
    assert_eq!(kept[..4], annotated(&translate(&listing))[..4]);
    assert!(kept.len() >= 8, "{kept:#?}");
}
