//! Each command's flags, output and exit statuses, on the example.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use expect_test::expect;
use serde_json::Value;

use crate::{PTXLS, Run, example, examples, ptxls_in, run_command};

const TESLA: &str = "code for sm_13\nFunction : _Z1fi\n/*0000*/ FMAD.SAT R0, R1, R2, R3;\nFunction : _Z1ff\n/*0000*/ FROB R0;\n";

fn ptxls(arguments: &[&str], input: &str) -> Run {
    ptxls_in(&examples(), arguments, input)
}

fn summary(run: &Run) -> String {
    format!("{}: {}", run.status, run.stderr)
}

#[test]
fn a_listing_is_translated_with_the_files_beside_it() {
    let run = ptxls(&["translate", "dot.sass", "--annotate"], "");
    assert_eq!(summary(&run), "0: ");
    assert!(
        run.stdout.contains("[dot_param_3]") && run.stdout.contains("// 0000  "),
        "{}",
        run.stdout
    );
}

#[test]
fn companions_are_found_by_their_kernels_under_other_names() {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in [
        ("dot.sass", "_cuobjdump_1.sass"),
        ("dot.ptx", "dot.compute_80.ptx"),
        ("dot.cubin", "dot.sm_80.cubin"),
    ] {
        fs::copy(examples().join(from), folder.path().join(to)).unwrap();
    }
    fs::write(folder.path().join("_cuobjdump_2.ptx"), ".version 8.0\n.entry other() { ret; }")
        .unwrap();
    assert_eq!(
        ptxls_in(folder.path(), &["translate", "_cuobjdump_1.sass"], "").stdout,
        ptxls(&["translate", "dot.sass"], "").stdout
    );
}

#[test]
fn what_cannot_be_translated_is_named() {
    let dump = format!("{TESLA}{}", example("dot.sass"));
    let runs = [
        ptxls(&["translate", "-"], TESLA),
        ptxls(&["translate", "-", "--function", "f"], TESLA),
        ptxls(&["translate", "-", "--arch", "sm_52"], &dump),
        ptxls(&["translate", "dot.sass", "--compat"], ""),
        ptxls(&["translate", "dot.ptx"], ""),
        ptxls(&["translate", "-"], "architecture {sm_10}\n"),
    ];
    expect![[r#"
        1: note: no PTX or ELF was found for this listing, so parameters, constant data and the names of globals are missing; `cuobjdump -sass -elf -ptx PROGRAM` gives all three
        warning: 1 instruction has no translation; see `// untranslated:`
        2: error: `f` is ambiguous; it could be:
          _Z1ff  f(float)
          _Z1fi  f(int)
        2: error: no image with code is for sm_52; there are:
          --image 1: sm_13, 2 function(s)
          --image 2: sm_80, 1 function(s)
        2: error: GPGPU-Sim's converter, which --compat follows, reads only Tesla (sm_10 to sm_13); the images are:
          --image 1: sm_80, 1 function(s)
        2: error: dot.ptx has PTX but no SASS; `cuobjdump -sass -elf -ptx PROGRAM` writes a listing
        2: error: -: this is a text cubin or a decuda listing; ptxls needs a `cuobjdump` listing, which `cuobjdump -sass -elf -ptx PROGRAM` writes
    "#]].assert_eq(&runs.each_ref().map(summary).concat());
    assert!(runs[0].stdout.contains("\t// untranslated: FROB R0;\n"));
    let chosen = ptxls(&["translate", "-", "--image", "1", "--function", "f(int)"], &dump);
    assert_eq!((chosen.status, chosen.stdout.matches(".entry").count()), (0, 1));
}

#[test]
fn under_the_converters_name_it_takes_the_converters_arguments() {
    // Not in the system's folder: a hard link needs the same file system, and no copy is then open for writing.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let converter =
        folder.path().join(format!("cuobjdump_to_ptxplus{}", std::env::consts::EXE_SUFFIX));
    fs::hard_link(PTXLS, &converter).unwrap();
    for (name, text) in
        [("p", ""), ("s", TESLA.split("Function : _Z1ff").next().unwrap()), ("e", "")]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    for (is_faithful, expected) in [("", "mad.f32"), ("1", "mad.sat.f32")] {
        let run = run_command(
            Command::new(&converter)
                .current_dir(&folder)
                .args(["p", "s", "e", "out"])
                .env("PTXLS_FAITHFUL", is_faithful),
            b"",
        );
        assert_eq!(run.status, 0, "{}", run.stderr);
        assert!(fs::read_to_string(folder.path().join("out")).unwrap().contains(expected));
    }
}

#[test]
fn a_failed_command_leaves_the_output_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out"), "kept").unwrap();
    assert_eq!(ptxls_in(folder.path(), &["translate", "missing.sass", "-o", "out"], "").status, 2);
    assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap(), "kept");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(PTXLS)
        .current_dir(examples())
        .args(["translate", "dot.sass"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn check_skips_stylesheets_and_pretext_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("theme.sass"), ".visible\n  color: red\n.param .name\n  top: 0\n")
        .unwrap();
    fs::write(folder.path().join("book.ptx"), "<pretext>\n</pretext>\n").unwrap();
    fs::write(
        folder.path().join("_ptxplus_Qw9Er1"),
        ".version 1.4+\n.target sm_10\n.entry k { frob; }\n",
    )
    .unwrap();
    let run = ptxls_in(folder.path(), &["check", "--format", "json", "."], "");
    let files: Vec<Value> = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["file"].take())
        .collect();
    assert_eq!(files, [Path::new(".").join("_ptxplus_Qw9Er1").to_str().unwrap()]);
    assert_eq!(run.status, 1);
}

#[test]
fn a_file_over_the_limit_is_refused_without_being_read() {
    let folder = tempfile::tempdir().unwrap();
    fs::File::create(folder.path().join("huge.ptx")).unwrap().set_len((1 << 30) + 1).unwrap();
    let run = ptxls_in(folder.path(), &["check", "huge.ptx"], "");
    assert!(run.status == 2 && run.stderr.contains("over the limit of 1 GiB"), "{}", run.stderr);
}

#[test]
fn lookup_names_an_address_or_its_neighbours() {
    let runs = [
        ptxls(&["lookup", "dot.sass", "c[0x3][0x4]"], ""),
        ptxls(&["lookup", "dot.sass", "param:8", "--function", "dot", "--format", "json"], ""),
        ptxls(&["lookup", "dot.sass", "dot+0x90"], ""),
        ptxls(&["lookup", "dot.elf", "const:0x40"], ""),
        ptxls(&["lookup", "dot.ptx", "PC=0x008"], ""),
        ptxls(&["lookup", "dot.sass", "there"], ""),
    ];
    expect![[r#"
        0:
        weights+0x4: constant variable, 16 bytes at 0x0; holds 0x0: as an integer 0, as a float 0.0
          symbol weights
          target sm_80
          at     ./dot.ptx:14
        0:
        {"description":"parameter 1, .u64, 8 bytes at 0x168","file":"./dot.ptx","function":"dot","inferred":false,"line":19,"match":true,"name":"param 1","symbol":"dot_param_1","target":"sm_80"}
        0:
        dot+0x90: @!P1 LDG.E R4, [R4.64];
          symbol dot
          in     dot
          target sm_80
          source dot.cu:12
          at     dot.sass:25
        1: note: nothing is at const:0x40; the nearest are:
        weights: constant variable, 16 bytes at 0x0
          target sm_80
          at     dot.elf:39
        0:
        dot+0x8: ld.param.u64 %rd2, [dot_param_1];
          symbol dot
          in     dot
          target sm_80
          source dot.cu:5
          at     dot.ptx:33
        2: error: `there` is not an address; write one like `c[0x0][0x168]`, `shared:0x40` (or `local:`, `const:`, `global:`, `param:`), `0x1a0`, `kernel+0x1a0` or `PC=0x018`
    "#]].assert_eq(&runs.map(|run| format!("{}\n{}", summary(&run).trim_end(), run.stdout)).concat());
}

#[test]
fn cfg_prints_one_graph_for_each_function() {
    for file in ["dot.sass", "dot.ptx"] {
        let dot = ptxls(&["cfg", file], "").stdout;
        assert!(dot.starts_with("digraph \"dot\" {") && dot.contains("b0 -> b1"), "{dot}");
    }
    assert_eq!(ptxls(&["cfg", "-"], TESLA).stdout.matches("digraph").count(), 2);
    assert_eq!(
        ptxls(&["cfg", "-", "--function", "f(float)"], TESLA).stdout.matches("digraph").count(),
        1
    );
}

#[test]
fn without_nvidias_tools_a_cubin_has_its_data_named_but_no_code() {
    let home = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        run_command(
            Command::new(PTXLS)
                .current_dir(examples())
                .env_clear()
                .env("HOME", home.path())
                .args(arguments),
            b"",
        )
    };
    assert!(run(&["lookup", "dot.cubin", "c[0x3][0x4]"]).stdout.starts_with("weights+0x4"));
    assert!(run(&["lookup", "dot.cubin", "shared:8"]).stdout.starts_with("partial+0x8"));
    for refused in [run(&["translate", "dot.cubin"]), run(&["lookup", "dot.cubin", "0x10"])] {
        assert!(
            refused.status == 2 && refused.stderr.contains("pip install nvidia-cuda-cuobjdump"),
            "{}",
            refused.stderr
        );
    }
}

#[cfg(unix)]
#[test]
fn a_binary_is_given_to_the_users_cuobjdump_as_one_argument() {
    let folder = tempfile::tempdir().unwrap();
    // `echo` stands in for both tools, so the listing is the arguments.
    for tool in ["cuobjdump", "nvdisasm"] {
        std::os::unix::fs::symlink("/bin/echo", folder.path().join(tool)).unwrap();
    }
    let name = "-a $(b);\ncode for sm_80\nFunction : k\nEXIT ;";
    fs::copy(examples().join("dot.cubin"), folder.path().join(name)).unwrap();
    let run = run_command(
        Command::new(PTXLS).current_dir(&folder).env("PTXLS_CUDA_PATH", folder.path()).args([
            "translate",
            "--",
            name,
        ]),
        b"",
    );
    assert!(run.stdout.contains(".entry k(") && run.stdout.contains("exit;"), "{}", run.stderr);
}
