//! `ptxls check` and `ptxls fmt` on PTX and PTXPlus.

use std::fs;

use super::ptxls_in;

const KERNEL: &str = ".version 8.0\n.target sm_80\n.entry k()\n{\nstart:\n    trap;\n}\n";

#[test]
fn gpgpu_sim_is_opt_in() {
    let folder = tempfile::tempdir().unwrap();
    let plain = ptxls_in(folder.path(), &["check", "-"], KERNEL);
    let simulated = ptxls_in(folder.path(), &["check", "--gpgpu-sim", "-"], KERNEL);
    assert!(!plain.stdout.contains("gpgpu-sim"), "{}", plain.stdout);
    assert!(simulated.stdout.contains("GPGPU-Sim parses `trap`"), "{}", simulated.stdout);
    assert_eq!((plain.status, simulated.status), (0, 0));
}

#[test]
fn the_nearest_configuration_governs_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir_all(root.join("a/b")).unwrap();
    fs::write(root.join("a/b/k.ptx"), KERNEL).unwrap();
    let check = || ptxls_in(root, &["check", "a/b/k.ptx"], "");
    fs::write(root.join("ptxls.toml"), "[levels]\nunused-label = 'error'").unwrap();
    assert_eq!(check().status, 1);
    fs::write(root.join("a/ptxls.toml"), "[levels]\nunused-label = 'off'").unwrap();
    assert_eq!((check().status, check().stdout), (0, String::new()));
    fs::write(root.join("a/ptxls.toml"), "version = 2").unwrap();
    assert_eq!(check().status, 2);
    assert!(check().stderr.contains("ptxls.toml: line 1"), "{}", check().stderr);
}

const UNFORMATTED: &str = ".version 8.0\r\n// 5 µs\r\n.entry k() { ret ; }\r\n";
const FORMATTED: &str = ".version 8.0\r\n// 5 µs\r\n.entry k() {\r\n    ret;\r\n}\r\n";

#[test]
fn fmt_keeps_each_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| text.chars().map(|character| character as u8).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for encode in encodings {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("k.ptx");
        fs::write(&file, encode(UNFORMATTED)).unwrap();
        let check = ptxls_in(folder.path(), &["fmt", "--check", "k.ptx"], "");
        assert_eq!((check.status, check.stdout.as_str()), (1, "k.ptx\n"));
        assert_eq!(fs::read(&file).unwrap(), encode(UNFORMATTED));
        assert_eq!(ptxls_in(folder.path(), &["fmt", "."], "").status, 0);
        assert_eq!(fs::read(&file).unwrap(), encode(FORMATTED));
        assert_eq!(ptxls_in(folder.path(), &["fmt", "--check", "."], "").status, 0);
    }
}

#[test]
fn fmt_is_a_filter_and_names_what_it_cannot_do() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(ptxls_in(folder.path(), &["fmt", "-"], UNFORMATTED).stdout, FORMATTED);
    let broken = ".version 8.0\n.entry k() {\nret ret ret\n}\n";
    let run = ptxls_in(folder.path(), &["fmt", "-"], broken);
    assert!(
        run.stdout == broken && run.stderr.contains("-:3: the code around a syntax error"),
        "{}",
        run.stderr
    );
    fs::write(folder.path().join("notes.md"), "hello").unwrap();
    let run = ptxls_in(folder.path(), &["fmt", "notes.md", "missing.ptx"], "");
    assert!(
        run.status == 2 && run.stderr.contains("has no PTX") && run.stderr.contains("cannot read"),
        "{}",
        run.stderr
    );
}
