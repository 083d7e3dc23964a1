//! Commands lose nothing when they write a file or a pipe.

use std::fs;
use std::process::{Command, Stdio};

use crate::{PTXLS, example, examples, ptxls_in};

const UNTIDY: &str = ".version 8.0\n.target sm_80\n.entry k() {\nret  ;\n}\n";

#[test]
fn a_translation_replaces_no_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let inputs = ["dot.sass", "dot.ptx", "dot.elf", "dot.cubin"];
    for name in inputs {
        fs::copy(examples().join(name), path(name)).unwrap();
    }
    fs::hard_link(path("dot.ptx"), path("alias")).unwrap();
    for output in inputs.into_iter().chain(["./dot.ptx", "alias"]) {
        let run = ptxls_in(folder.path(), &["translate", "dot.sass", "-o", output], "");
        assert!(
            run.status == 2 && run.stderr.contains("would replace"),
            "{output}: {}",
            run.stderr
        );
    }
    let mut redirected = Command::new(PTXLS);
    redirected.args(["translate", "-", "-o"]).arg(path("dot.sass"));
    let output = redirected.stdin(fs::File::open(path("dot.sass")).unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    for name in inputs {
        assert_eq!(fs::read(path(name)).unwrap(), fs::read(examples().join(name)).unwrap());
    }

    // An earlier translation is no input, whatever it is called.
    fs::remove_file(path("dot.ptx")).unwrap();
    for _ in 0..2 {
        assert_eq!(
            ptxls_in(folder.path(), &["translate", "dot.sass", "-o", "dot.ptx"], "").status,
            0
        );
    }
}

#[cfg(unix)]
#[test]
fn output_goes_through_a_link_to_a_missing_file() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link");
    std::os::unix::fs::symlink("new.ptxplus", &link).unwrap();
    let run = ptxls_in(folder.path(), &["translate", "-", "-o", "link"], "MOV R1, R2 ;\n");
    assert!(run.status == 0 && link.is_symlink(), "{}", run.stderr);
    assert!(fs::read_to_string(folder.path().join("new.ptxplus")).unwrap().contains("mov."));
}

#[cfg(unix)]
#[test]
fn fmt_changes_only_the_content() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let identity = |name: &str| {
        let metadata = fs::metadata(path(name)).unwrap();
        let attribute = xattr::get(path(name), "user.origin").ok().flatten();
        (metadata.uid(), metadata.gid(), metadata.mode(), metadata.nlink(), attribute)
    };
    for name in ["lone.ptx", "linked.ptx"] {
        fs::write(path(name), UNTIDY).unwrap();
        fs::set_permissions(path(name), PermissionsExt::from_mode(0o640)).unwrap();
        // Only the superuser may give a file away, and some file systems have no attributes.
        let _ = (
            chown(path(name), Some(4321), Some(4321)),
            xattr::set(path(name), "user.origin", b"here"),
        );
    }
    fs::hard_link(path("linked.ptx"), path("alias")).unwrap();
    let before = ["lone.ptx", "linked.ptx"].map(identity);
    assert_eq!(ptxls_in(folder.path(), &["fmt", "lone.ptx", "linked.ptx"], "").status, 0);
    assert_eq!(["lone.ptx", "linked.ptx"].map(identity), before);
    for name in ["lone.ptx", "alias"] {
        assert!(fs::read_to_string(path(name)).unwrap().contains("ret;"));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn fmt_refuses_a_read_only_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.ptx");
    fs::write(&path, UNTIDY).unwrap();
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let run = ptxls_in(folder.path(), &["fmt", "k.ptx"], "");
    assert!(run.status == 2 && run.stderr.contains("read-only"), "{}", run.stderr);
    assert_eq!(fs::read_to_string(&path).unwrap(), UNTIDY);
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let folder = tempfile::tempdir().unwrap();
    let faulty = UNTIDY.replace("ret  ;\n", &"rte;\n".repeat(2000));
    fs::write(folder.path().join("bad.ptx"), faulty).unwrap();
    fs::write(folder.path().join("bad.sass"), example("dot.sass").replace("FADD", "FOO")).unwrap();
    for arguments in [["check", "bad.ptx"], ["translate", "bad.sass"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(PTXLS);
        command.current_dir(folder.path()).args(arguments).stdout(writer).stderr(Stdio::null());
        assert_eq!(command.status().unwrap().code(), Some(1), "{arguments:?}");
    }
}

#[test]
fn a_compressed_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dot.sass"), b"\x1f\x8b\x08\0\0\0\0\0\0\x03").unwrap();
    for command in ["translate", "check", "fmt", "cfg"] {
        let run = ptxls_in(folder.path(), &[command, "dot.sass"], "");
        assert!(run.status == 2 && run.stderr.contains("gzip"), "{command}: {}", run.stderr);
    }
}
