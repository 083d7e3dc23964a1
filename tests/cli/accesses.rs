//! `ptxls stats`: the formula and the cost of each access.

use std::path::Path;
use std::process::Command;

use expect_test::expect;
use serde_json::Value;

use super::{corpus, ptxls_in};

const TRANSPOSE: &str = "\
.version 8.0
.target sm_80
.address_size 64
.entry transpose(.param .u64 in, .param .u32 width) {
    .reg .b32 x, y, w, i, v;
    .reg .b64 a;
    .shared .align 16 .b8 tile[4096];
    mov.u32 x, %tid.x; mov.u32 y, %tid.y;
    ld.param.u64 a, [in]; ld.param.u32 w, [width];
    mad.lo.u32 i, x, w, y; mad.wide.u32 a, i, 4, a;
    ld.global.u32 v, [a];
    mov.u32 w, tile; mad.lo.u32 i, x, 32, y; mad.lo.u32 i, i, 4, w;
    st.shared.u32 [i], v;
}
";

fn accesses(folder: &Path, arguments: &[&str], input: &str) -> Vec<Value> {
    let run = ptxls_in(folder, &[&["stats", "--format=json"], arguments].concat(), input);
    assert_eq!(run.status, 0, "{}", run.stderr);
    serde_json::from_str::<Value>(&run.stdout).unwrap()["accesses"].as_array().unwrap().clone()
}

#[test]
fn the_detail_has_formulas_reasons_and_remedies() {
    let run = ptxls_in(Path::new("."), &["stats", "-"], TRANSPOSE);
    let lines = run.stdout[run.stdout.find("  accesses").unwrap()..].lines();
    expect![[r#"
        accesses        the worst warp's, assuming a block of 32x8
                        line 11  ld.global.u32  up to 32 sectors (ideal 4)  in + 4 * (tid.y + tid.x * width)
                                   the distance between lanes depends on `width`
                        line 13  st.shared.u32  32 wavefronts (ideal 1)     tile + 4 * (32 * tid.x + tid.y)
                                   Padding each row of 128 bytes to 132 gives 1 wavefront.
                                   Swizzling gives 1 wavefront: in rows of 128 bytes, put piece `p` of 4 bytes at `p ^ (row % 32)`.
    "#]]
    .assert_eq(&lines.map(|line| line[2..].to_owned() + "\n").collect::<String>());
}

#[test]
fn an_argument_settles_a_cost_that_depends_on_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.ptx"), TRANSPOSE).unwrap();
    let load = |more: &[&str]| accesses(folder.path(), &[&["k.ptx"], more].concat(), "").remove(0);
    assert_eq!(load(&[])["sectors"], Value::Null);
    assert_eq!(load(&["--argument=width=1"])["sectors"], 4);
    assert_eq!(load(&["--argument=width=1"])["worst"]["sectors"], 5);

    let config = "[kernels.transpose]\narguments = { width = 1024 }\n";
    std::fs::write(folder.path().join("ptxls.toml"), config).unwrap();
    assert_eq!(load(&[])["sectors"], 32);
    assert_eq!(load(&["--argument=width=2"])["sectors"], 8);

    let run = ptxls_in(folder.path(), &["stats", "k.ptx", "--argument=height=1"], "");
    assert!(run.status == 2 && run.stderr.contains("`height`"), "{}", run.stderr);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn each_case_costs_what_its_index_says() {
    let folder = corpus().join("../cases/access");
    let expected = std::fs::read_to_string(folder.join("EXPECTED.tsv")).unwrap();
    let rows: Vec<Vec<&str>> =
        expected.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 16);
    for file in ["sm_80.txt", "sm_90.txt", "sm_120.txt"] {
        for row in &rows {
            let [kernel, block, opcode, measure, value] = row[..] else { panic!("{row:?}") };
            let all = accesses(&folder, &[file, "--function", kernel, "--block", block], "");
            let access = all.iter().find(|access| access["opcode"] == opcode).unwrap();
            assert_eq!(access[measure].to_string(), value, "{file}, {kernel}");
        }
    }
}

#[test]
#[ignore = "needs nvcc on PATH, and PTXLS_CORPUS"]
fn oracle_a_gemm_has_conflicts_only_without_its_swizzle() {
    let (source, folder) =
        (corpus().join("../cases/kernels/gemm80.cu"), tempfile::tempdir().unwrap());
    for (flag, wavefronts) in [("-DNOSWZ", 16), ("-DSWIZZLED", 4)] {
        let mut nvcc = Command::new("nvcc");
        nvcc.current_dir(&folder)
            .args(["-arch=sm_80", "-cubin", "-o", "gemm.cubin", flag])
            .arg(&source);
        assert!(nvcc.status().unwrap().success());
        let mut loads = accesses(folder.path(), &["gemm.cubin"], "");
        loads.retain(|access| access["opcode"] == "LDSM");
        assert_eq!(loads.len(), 16);
        assert!(
            loads.iter().all(|it| it["worst"]["wavefronts"] == wavefronts && it["ideal"] == 4),
            "{flag}"
        );
    }
}

#[test]
fn a_slip_in_a_kernels_settings_is_noted() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.ptx"), TRANSPOSE).unwrap();
    let config = "kernels.transpose.arguments.with = 8\nkernels.tranpsose.block = 64\nkernels.scan.block = 32";
    std::fs::write(folder.path().join("ptxls.toml"), config).unwrap();
    expect![[r#"
        note: ptxls.toml has `kernels.tranpsose`, but the kernel here is `transpose`
        note: ptxls.toml gives `transpose` an argument `with`, which it does not read
    "#]]
    .assert_eq(&ptxls_in(folder.path(), &["stats", "k.ptx"], "").stderr);
}

#[test]
fn machine_codes_division_by_a_parameter_is_followed() {
    // This is `out[threadIdx.x % width * 8]`.
    let code = "I2F.U32.RP R0, c[0x0][0x168]; S2R R4, SR_TID.X; MUFU.RCP R0, R0; IADD3 R2, R0, 0xffffffe, RZ;
        F2I.FTZ.U32.TRUNC.NTZ R3, R2; MOV R2, RZ; IMAD.MOV R5, RZ, RZ, -R3; IMAD R5, R5, c[0x0][0x168], RZ;
        IMAD.HI.U32 R3, R3, R5, R2; MOV R2, 0x20; IMAD.HI.U32 R3, R3, R4, RZ; IMAD.MOV R3, RZ, RZ, -R3;
        IMAD R3, R3, c[0x0][0x168], R4; ISETP.GE.U32.AND P0, PT, R3, c[0x0][0x168], PT;
        @P0 IADD3 R3, R3, -c[0x0][0x168], RZ; ISETP.GE.U32.AND P0, PT, R3, c[0x0][0x168], PT;
        @P0 IADD3 R3, R3, -c[0x0][0x168], RZ; IMAD.WIDE.U32 R2, R3, R2, c[0x0][0x160]; STG.E [R2.64], RZ; EXIT";
    let lines = code
        .split(';')
        .zip((0..).step_by(16))
        .map(|(it, at)| format!("/*{at:04x}*/ {} ;\n", it.trim()));
    let listing = format!("code for sm_80\nFunction : _Z1kPfj\n{}", lines.collect::<String>());
    for (width, sectors) in [("1", 1), ("7", 7), ("0x10", 16), ("1000", 32)] {
        let store =
            accesses(Path::new("."), &["-", &format!("--argument=param1={width}")], &listing);
        assert_eq!(store[0]["sectors"], sectors, "{width}");
    }
}
