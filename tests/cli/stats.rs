//! `ptxls stats`: the launch, and the occupancy that follows from it.

use std::path::Path;

use expect_test::expect;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Run, ptxls_in};

/// A new folder with these files of `tests/launch`.
fn folder_with(names: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/launch");
    for name in names {
        std::fs::copy(source.join(name), folder.path().join(name)).unwrap();
    }
    folder
}

fn stats(folder: &TempDir, arguments: &str) -> Run {
    let arguments: Vec<&str> = ["stats"].into_iter().chain(arguments.split(' ')).collect();
    ptxls_in(folder.path(), &arguments, "")
}

/// An object with each kernel's report under its name.
fn reports(folder: &TempDir, arguments: &str) -> Value {
    let run = stats(folder, &format!("{arguments} --format json"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    let reports = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    reports.map(|report| (report["function"].as_str().unwrap().to_owned(), report)).collect()
}

#[test]
fn every_form_of_the_code_gives_the_same_launch_and_occupancy() {
    let forms: [&[&str]; 4] = [
        &["dump.txt"],
        &["kernels.nvdisasm"],
        &["kernels.sass", "kernels.cubin"],
        &["kernels.ptx"],
    ];
    for names in forms {
        let all = reports(&folder_with(names), names[0]);
        let (required, bounded) = (&all["required"], &all["bounded"]["launch"]);
        assert_eq!(required["launch"]["block"], json!([32, 4, 1]), "{names:?}");
        assert_eq!(required["launch"]["block_origin"], "required");
        assert_eq!((&bounded["block"], &bounded["most_threads"]), (&Value::Null, &json!(256)));
        assert_eq!(bounded["dynamic_shared_use"], "used", "{names:?}");
        if names == ["kernels.ptx"] {
            assert_eq!(required["occupancy"], Value::Null);
            assert_eq!(all["free"]["launch"]["dynamic_shared_use"], "unused");
        } else {
            // Six barriers of an SM's 64 allow ten blocks.
            assert_eq!(required["occupancy"]["blocks"], 10, "{names:?}");
            assert_eq!(required["occupancy"]["limited_by"], json!(["barriers"]));
            assert_eq!(required["static_shared"], 400);
        }
    }
}

#[test]
fn the_nearest_setting_wins_unless_the_kernel_forbids_it() {
    let folder = folder_with(&["kernels.sass", "kernels.cubin", "kernels.ptx"]);
    let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
    let launches = |flags: &str| {
        let all = reports(&folder, format!("kernels.sass {flags}").trim());
        let line = |name: &str| {
            let keys = ["block", "block_origin", "dynamic_shared", "dynamic_shared_origin"];
            format!("{name} {}\n", keys.map(|key| all[name]["launch"][key].to_string()).join(" "))
        };
        ["required", "bounded", "free"].map(line).concat() + "\n"
    };
    let everywhere = "block = [32, 16]\ndynamic-shared = 1000\n";
    write("ptxls.toml", everywhere.to_owned());
    let mut text = launches("");
    let triton = r#"{"name": "bounded", "target": {"arch": 90}, "num_warps": 4, "shared": 2000}"#;
    write("kernels.json", triton.replace("90", "80"));
    assert_eq!(launches(""), text);
    write("kernels.json", triton.to_owned());
    text += &launches("");
    write("ptxls.toml", format!("{everywhere}[kernels.bounded]\nblock = 64"));
    text += &launches("");
    text += &launches("--block 8,4,2 --dynamic-shared 3000");
    expect![[r#"
        required [32,4,1] "required" null null
        bounded null null 1000 "config"
        free [32,16,1] "config" null null

        required [32,4,1] "required" null null
        bounded [128,1,1] "triton" 2000 "triton"
        free [32,16,1] "config" null null

        required [32,4,1] "required" null null
        bounded [64,1,1] "kernel-config" 2000 "triton"
        free [32,16,1] "config" null null

        required [32,4,1] "required" 3000 "command-line"
        bounded [8,4,2] "command-line" 3000 "command-line"
        free [8,4,2] "command-line" 3000 "command-line"

    "#]]
    .assert_eq(&text);
    expect![[r#"
        note: bounded: the kernel does not allow the block of 512 from the command line; its block is 64, from ptxls.toml
        note: required: the kernel does not allow the block of 512 from the command line; its block is 32x4, from .reqntid
    "#]].assert_eq(&stats(&folder, "kernels.sass --block 512").stderr);
}

#[test]
fn many_kernels_get_a_table_and_one_its_detail() {
    let folder = folder_with(&["kernels.sass", "kernels.cubin", "kernels.ptx"]);
    let detail = stats(&folder, "kernels.sass --function bounded --dynamic-shared 60000");
    expect![[r#"
        target  instructions  registers  shared  dynamic  block  blocks/SM     limit  accesses  kernel
         sm_90            16          4       0        -      -  ~8 (100%)         -         0  free
         sm_90            16          4       0      yes  <=256  ~8 (100%)         -         1  bounded
         sm_90            24          4     400        -   32x4   10 (63%)  barriers         1  required
        bounded
          target          sm_90
          instructions    16
          registers       4
          static shared   0 bytes
          dynamic shared  60000 bytes, from the command line
          block           at most 256 threads, by its launch bounds
          occupancy       3 blocks per SM (38%) assuming 256 threads, limited by shared memory; 57344 bytes of shared memory would give 4
          accesses        the worst warp's, assuming a block of 256, the most that the launch bounds allow
                          0x50  STS  1 wavefront  pool
    "#]].assert_eq(&(stats(&folder, "kernels.sass").stdout + &detail.stdout));
}

#[test]
fn a_wrong_launch_is_refused_and_a_missing_figure_explained() {
    let folder = folder_with(&["kernels.sass"]);
    for (flags, cause) in [
        ("--block 0", "1 to 1024 threads, not 0"),
        ("--block 64,32", "not 2048"),
        ("--block 1,1,1,1", "1 to 3 dimensions"),
        ("--block 32;8", "like `256` or `32,8`"),
        ("--function absent", "no function is called `absent`"),
    ] {
        let run = stats(&folder, &format!("kernels.sass {flags}"));
        assert!(run.status == 2 && run.stderr.contains(cause), "{flags}: {}", run.stderr);
    }
    let free = &reports(&folder, "kernels.sass")["free"];
    assert_eq!((&free["registers"], &free["occupancy"]), (&Value::Null, &Value::Null));
    assert!(free["occupancy_unknown"].as_str().unwrap().contains("cuobjdump -sass -elf"));
}
