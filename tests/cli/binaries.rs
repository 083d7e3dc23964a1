//! Libraries: listed without tools, and disassembled no further than asked.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::expect;

use crate::{PTXLS, Run, ptxls_in, run_command};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/binaries")
}

/// Runs ptxls with the stand-in for cuobjdump. Also returns the calls that this got, sorted.
fn with_stand_in(fault: &str, arguments: &[&str]) -> (Run, String) {
    let calls = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(PTXLS);
    command.current_dir(fixtures()).args(arguments).env("FAULT", fault).env("CALLS", calls.path());
    let mut run = run_command(command.env("PTXLS_CUDA_PATH", fixtures().join("stand-ins")), b"");
    run.stderr = run.stderr.replace(&format!("{}/", fixtures().display()), "");
    let calls = fs::read_to_string(calls).unwrap();
    let mut calls: Vec<&str> = calls.lines().map(str::trim).collect();
    calls.sort();
    (run, calls.join("; "))
}

#[test]
fn kernels_and_targets_are_listed_without_a_tool() {
    let mut printed = String::new();
    for options in
        [&[][..], &["--targets"], &["--arch", "sm_90", "--format", "json"], &["--arch", "sm_75"]]
    {
        let (run, calls) = with_stand_in("", &[&["list", "kernels.fatbin"], options].concat());
        assert_eq!(calls, "");
        printed += &(run.stdout + &run.stderr);
    }
    expect![[r#"
        scale  kernel  sm_80,sm_90a  void math::scale<float>(float*)
        scale  kernel  sm_80,sm_90a  void math::scale<int>(int*)
        zero   kernel  sm_80,sm_90a  zero(int*, int)
        sm_80
        sm_90a
        {"name":"scale","signature":"void math::scale<float>(float*)","symbol":"_ZN4math5scaleIfEEvPT_","isKernel":true,"targets":["sm_90a"]}
        {"name":"scale","signature":"void math::scale<int>(int*)","symbol":"_ZN4math5scaleIiEEvPT_","isKernel":true,"targets":["sm_90a"]}
        {"name":"zero","signature":"zero(int*, int)","symbol":"_Z4zeroPii","isKernel":true,"targets":["sm_90a"]}
        error: kernels.fatbin has no code for sm_75; it has sm_80, sm_90a
    "#]].assert_eq(&printed);
}

#[test]
fn a_compressed_binary_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("library"), b"\x1f\x8b\x08\0\0\0\0\0\0\x03").unwrap();
    for verb in ["list", "translate", "cfg"] {
        let run = ptxls_in(folder.path(), &[verb, "library"], "");
        assert!(run.status == 2 && run.stderr.contains("compressed with gzip"), "{}", run.stderr);
    }
}

#[test]
fn a_damaged_binary_is_listed_or_refused() {
    let (folder, whole) =
        (tempfile::tempdir().unwrap(), fs::read(fixtures().join("kernels.fatbin")).unwrap());
    let cuts = [20, 100, whole.len() - 1].map(|length| whole[..length].to_vec());
    let flips = (0..96).step_by(3).chain([200, 900]).map(|offset| {
        let mut bytes = whole.clone();
        bytes[offset] ^= 0xff;
        bytes
    });
    for bytes in cuts.into_iter().chain(flips) {
        fs::write(folder.path().join("damaged"), bytes).unwrap();
        let run = ptxls_in(folder.path(), &["list", "damaged"], "");
        let is_refused = run.status == 2 && run.stderr.starts_with("error: cannot ");
        assert!(is_refused || (run.status == 0 && run.stdout.contains("zero")), "{}", run.stderr);
    }
}

#[cfg(unix)]
#[test]
fn only_what_is_asked_for_is_disassembled() {
    let commands: [&[&str]; 7] = [
        &["translate", "--function", "zero", "--arch", "sm_80"],
        &["translate", "--function", "zero", "--image", "2"],
        &["translate", "--image", "3"],
        &["translate", "--function", "scale"],
        &["translate", "--arch", "sm_90"],
        &["cfg", "--function", "zero"],
        &["lookup", "zero+0x10", "--arch", "sm_80"],
    ];
    let report = commands.map(|command| {
        let (run, calls) =
            with_stand_in("", &[&[command[0], "kernels.fatbin"], &command[1..]].concat());
        let error = if run.status == 2 { run.stderr.as_str() } else { "" };
        format!("{}: {calls}\n{error}", run.status)
    });
    expect![[r#"
        0: sm_80 -sass --function=_Z4zeroPii
        0: sm_90a -sass --function=_Z4zeroPii
        2: 
        error: there is no image 3; those with code are:
          --image 1: sm_80, 3 function(s)
          --image 2: sm_90a, 3 function(s)
        2: 
        error: `scale` is ambiguous; it could be:
          _ZN4math5scaleIfEEvPT_  void math::scale<float>(float*)
          _ZN4math5scaleIiEEvPT_  void math::scale<int>(int*)
        0: sm_90a -elf; sm_90a -sass
        0: sm_80 -sass --function=_Z4zeroPii; sm_90a -sass --function=_Z4zeroPii
        0: sm_80 -sass --function=_Z4zeroPii
    "#]]
    .assert_eq(&report.concat());
}

#[cfg(unix)]
#[test]
fn what_goes_wrong_in_a_tool_is_passed_on() {
    let report = ["crash", "warning", "too-old"].map(|fault| {
        let (run, _) = with_stand_in(fault, &["translate", "kernels.fatbin", "--function", "zero"]);
        let stderr = run.stderr.replace(" (core dumped)", "");
        format!("{}, {} kernel(s): {stderr}", run.status, run.stdout.matches(".entry").count())
    });
    expect![[r#"
        2, 0 kernel(s): error: cannot disassemble the sm_80 code of kernels.fatbin: stand-ins/cuobjdump crashed (signal: 11 (SIGSEGV))
        0, 2 kernel(s): warning: cuobjdump warning : an odd section
        1, 1 kernel(s): warning: cannot disassemble the sm_80 code of kernels.fatbin: stand-ins/cuobjdump failed (exit status: 1): nvdisasm fatal : an unknown target
    "#]].assert_eq(&report.concat());
}

#[cfg(unix)]
#[test]
fn the_cubin_is_read_where_its_elf_cannot_be_printed() {
    let (run, _) = with_stand_in("no-elf", &["translate", "kernels.fatbin", "--arch", "sm_80"]);
    assert_eq!(run.status, 0);
    expect![[r#"
        warning: the ELF of the sm_80 code of kernels.fatbin is used, but not shown: stand-ins/cuobjdump failed (exit status: 1): cuobjdump fatal : an unknown attribute
    "#]].assert_eq(&run.stderr);
    let (run, _) =
        with_stand_in("no-elf", &["lookup", "kernels.fatbin", "c[0x3][0x4]", "--arch", "sm_80"]);
    assert!(run.stdout.starts_with("factors"), "{}", run.stdout);
}

#[cfg(unix)]
#[test]
fn source_lines_come_from_the_cubin_itself() {
    let (run, calls) =
        with_stand_in("", &["lookup", "kernels.fatbin", "zero+0x10", "--arch", "sm_80"]);
    assert!(run.stdout.contains("kernels.cu:14") && !calls.contains("-elf"), "{}", run.stdout);
}

#[cfg(unix)]
#[test]
fn a_killed_command_leaves_no_tool_and_no_file() {
    use std::io::{BufRead, BufReader, Read};

    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut command = Command::new(PTXLS);
    command.args(["cfg", "kernels.fatbin", "--function", "zero", "--arch", "sm_80"]);
    command.current_dir(fixtures()).env("PTXLS_CUDA_PATH", fixtures().join("stand-ins"));
    command.env("FAULT", "hang").env("CALLS", "/dev/null").env("PIPE", &pipe);
    let mut child = command.spawn().unwrap();
    let (mut pipe, mut files) = (BufReader::new(fs::File::open(pipe).unwrap()), String::new());
    pipe.read_line(&mut files).unwrap();
    assert!(Path::new(files.trim()).exists());
    child.kill().unwrap();
    child.wait().unwrap();
    // The pipe ends when the last process that holds it does.
    pipe.read_to_end(&mut Vec::new()).unwrap();
    assert!(!Path::new(files.trim()).exists());
}

/// A binary is translated as cuobjdump's own dump of it is, however it was packed.
#[test]
#[ignore = "needs nvcc and cuobjdump in PTXLS_CUDA_PATH"]
fn oracle_a_binary_reads_as_its_whole_dump_does() {
    let (tools, folder) = (std::env::var("PTXLS_CUDA_PATH").unwrap(), tempfile::tempdir().unwrap());
    let run = |tool: &Path, arguments: &str| {
        let mut command = Command::new(tool);
        let run = run_command(command.current_dir(&folder).args(arguments.split(' ')), b"");
        assert_eq!(run.status, 0, "{arguments}: {}", run.stderr);
        run.stdout
    };
    let [nvcc, cuobjdump] = ["nvcc", "cuobjdump"].map(|name| Path::new(&tools).join(name));
    fs::copy(fixtures().join("kernels.cu"), folder.path().join("a.cu")).unwrap();
    let namesake =
        "__constant__ int other = 7; __global__ void zero(int *to, int) { *to = other; }";
    fs::write(folder.path().join("b.cu"), namesake).unwrap();
    run(&nvcc, "-c a.cu -arch=sm_90a -lineinfo -Xfatbin=-compress-all --compress-mode=speed");
    run(&nvcc, "-c b.cu -arch=sm_100f -Xfatbin=-compress-all --compress-mode=size");
    run(&nvcc, "-c b.cu -o unlinked.o -arch=sm_90a -rdc=true --compress-mode=none");
    run(Path::new("ar"), "rc all.a a.o b.o unlinked.o");
    run(Path::new("ld"), "-r -z muldefs a.o b.o -o linked.o");
    for binary in ["all.a", "linked.o", "unlinked.o"] {
        run(Path::new(PTXLS), &format!("list {binary}"));
        let dump = run(&cuobjdump, &format!("-sass -elf -ptx {binary}"));
        fs::write(folder.path().join("dump"), dump).unwrap();
        for options in ["", " --function zero"] {
            let [direct, dumped] = [binary, "dump"]
                .map(|file| run(Path::new(PTXLS), &format!("translate {file}{options}")));
            assert_eq!(direct, dumped, "{binary}{options}");
        }
    }
}
