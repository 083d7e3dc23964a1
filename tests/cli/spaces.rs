//! The memory model against real listings, and against ptxas.

use std::fmt::Write;
use std::process::Command;

use expect_test::expect;
use serde_json::Value;

use crate::{corpus, ptxls_in};

/// The first `space-` finding or error of `ptxls check`'s output, with their number.
fn first_finding(name: &str, json: &str) -> String {
    let findings: Vec<Value> = json
        .lines()
        .filter(|line| line.contains("\"code\":\"space-") || line.contains("\"severity\":\"error"))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    findings
        .first()
        .map(|first| {
            format!(
                "{name}: {} from line {}: {}\n",
                findings.len(),
                first["line"],
                first["message"]
            )
        })
        .unwrap_or_default()
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn listings_and_their_translations_have_no_errors_and_no_space_faults() {
    let corpus = corpus();
    let (mut report, mut count) = (String::new(), 0);
    for folder in ["tesla", "generated", "sass-public"] {
        for entry in walkdir::WalkDir::new(corpus.join(folder)).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
            if !path.is_file() || !["sass", "nvdisasm", "cuasm", "dsass"].contains(&extension) {
                continue;
            }
            let name = path.strip_prefix(&corpus).unwrap().to_str().unwrap();
            report += &first_finding(
                name,
                &ptxls_in(&corpus, &["check", "--format", "json", name], "").stdout,
            );
            let translation = ptxls_in(&corpus, &["translate", name], "").stdout;
            report += &first_finding(
                &format!("{name}, translated"),
                &ptxls_in(&corpus, &["check", "--format", "json", "-"], &translation).stdout,
            );
            count += 1;
        }
    }
    expect![[r#"
        168 listings
    "#]]
    .assert_eq(&format!("{report}{count} listings\n"));
}

#[test]
#[ignore = "needs ptxas and cuobjdump on PATH"]
fn shared_variables_are_inferred_where_ptxas_puts_them() {
    const KERNELS: u64 = 100;
    const VARIABLES: u64 = 6;
    let folder = tempfile::tempdir().unwrap();
    let mut state = 1u64;
    let mut pick = |count: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % count
    };
    let mut wrong = Vec::new();
    for kernel in 0..KERNELS {
        let (mut module, mut own, mut stores) = (String::new(), String::new(), String::new());
        for variable in 0..VARIABLES {
            let alignment = 1 << pick(5);
            let declaration = format!(
                ".shared .align {alignment} .b8 v{variable}[{}];\n",
                alignment * (1 + pick(40))
            );
            match pick(4) {
                0 => module += &declaration,
                1 => module += &format!(".visible {declaration}"),
                _ => own += &declaration,
            }
            writeln!(stores, "st.volatile.shared.u8 [v{variable}], r;").unwrap();
        }
        let target = ["sm_75", "sm_80", "sm_90", "sm_120"][(kernel % 4) as usize];
        let linkage = [".visible", ".weak", ""][pick(3) as usize];
        let ptx = format!(
            ".version 8.8\n.target {target}\n.address_size 64\n{module}{linkage} .entry k() {{\n.reg .b32 r;\n{own}mov.u32 r, %tid.x;\n{stores}}}\n"
        );
        std::fs::write(folder.path().join("k.ptx"), &ptx).unwrap();
        assert!(
            Command::new("ptxas")
                .current_dir(&folder)
                .args(["-arch", target, "k.ptx", "-o", "k.cubin"])
                .status()
                .unwrap()
                .success()
        );
        let dump = Command::new("cuobjdump")
            .current_dir(&folder)
            .args(["-sass", "-elf", "k.cubin"])
            .output()
            .unwrap();
        let listing = String::from_utf8(dump.stdout).unwrap();
        for (variable, store) in listing.split("STS.U8 [").skip(1).enumerate() {
            let address = store.split(']').next().unwrap();
            let offset = address
                .split_once("0x")
                .map_or(0, |(_, digits)| u64::from_str_radix(digits, 16).unwrap());
            let start = if kernel % 4 >= 2 { 0x400 } else { 0 };
            let found = ptxls_in(
                folder.path(),
                &["lookup", "-", "--ptx", "k.ptx", &format!("shared:{}", start + offset)],
                &listing,
            )
            .stdout;
            wrong.extend(
                (!found.starts_with(&format!("v{variable}:")))
                    .then(|| format!("{ptx}v{variable} is not {found}")),
            );
        }
        assert_eq!(listing.matches("STS.U8").count() as u64, VARIABLES);
    }
    assert!(wrong.is_empty(), "{} wrong, such as:\n{}", wrong.len(), wrong[0]);
}
