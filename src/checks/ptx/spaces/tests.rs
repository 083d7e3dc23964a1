//! The checks on the corpus, and on listings. The PTX fixtures are with the other checks', in `tests/fixtures`.

use std::collections::BTreeMap;
use std::path::Path;

use expect_test::expect;
use line_index::LineIndex;

use crate::checks::tests::diagnose;
use crate::testing::{corpus, files_under, read};

/// Each line that has a `space-` finding, counted from 0, with the code and the message.
fn findings(text: &str) -> Vec<(usize, &'static str, String)> {
    let index = LineIndex::new(text);
    let found =
        diagnose(text, "").into_iter().filter(|found| found.code.name().starts_with("space-"));
    found
        .map(|found| {
            (index.line_col(found.range.start()).line as usize, found.code.name(), found.message)
        })
        .collect()
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn each_marked_line_gets_its_code_and_no_other_gets_one() {
    let corpus = corpus();
    let files = files_under(&corpus.join("spaces"), "ptx");
    assert!(!files.is_empty());
    for file in files {
        let text = read(&file);
        let marked = text
            .lines()
            .enumerate()
            .filter_map(|(number, line)| Some((number, line.split_once("//~ ")?.1.trim())));
        let found = findings(&text).into_iter().map(|(line, code, _)| (line, code));
        assert_eq!(found.collect::<Vec<_>>(), marked.collect::<Vec<_>>(), "{}", file.display());
    }
}

/// Each of these has been read, and is a true fault. `tests/cli` does the same for listings and translations.
#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn the_corpus_has_only_these_faults() {
    let corpus = corpus();
    let verdicts = read(&corpus.join("ptx/VERDICTS.tsv"));
    let accepted = verdicts
        .lines()
        .filter(|row| row.contains("\taccept"))
        .map(|row| corpus.join("ptx").join(row.split('\t').next().unwrap()));
    let files = accepted
        .chain(files_under(&corpus.join("generated"), "ptx"))
        .chain(files_under(&corpus.join("tesla"), "ptx"))
        .chain(files_under(&corpus, "ptxplus"));
    let mut report = String::new();
    for file in files {
        let mut by_code: BTreeMap<_, Vec<_>> = BTreeMap::new();
        findings(&read(&file)).into_iter().for_each(|(line, code, message)| {
            by_code.entry(code).or_default().push((line + 1, message))
        });
        for (code, found) in by_code {
            let name: &Path = file.strip_prefix(&corpus).unwrap();
            report += &format!(
                "{}: {} {code}, from line {}: {}\n",
                name.display(),
                found.len(),
                found[0].0,
                found[0].1
            );
        }
    }
    expect![[r#"
        ptx/gpuocelot/simplerCUFFT_kernel.ptx: 4 space-out-of-bounds, from line 163: this accesses 4 bytes at offset 0x4 of `__cudaparm__Z23SP_c2c_radix2_sp_kernelifiPvS_i11tfStride_st_S`, which has 1 byte
        ptx/ptx-to-sass/tma_multicast_cluster_2d.ptx: 1 space-mismatch, from line 68: `ld.shared.u32` needs a `.shared` address, but this is a generic address of shared memory (in `smem_tile`)
        ptx/triton/Triton_insrt__Exist_matmul.ptx: 1 space-out-of-bounds, from line 67: this accesses 8 bytes at offset 0x0 of `matmul_kernel_param_3`, which has 4 bytes
        tesla/ispass-aes/reference.ptxplus: 17 space-out-of-bounds, from line 1027: offset 0x509c is past the 16 KiB of shared memory that sm_10 has
    "#]].assert_eq(&report);
}

#[test]
fn listings_are_checked_too() {
    let listing = "code for sm_80
        Function : _Z1kPfi
        /*0000*/ MOV R1, c[0x0][0x28] ;
        /*0010*/ IADD3 R1, R1, -0x10, RZ ;
        /*0020*/ MOV R2, c[0x0][0x168] ;
        /*0030*/ MOV R2, c[0x0][0x16c] ;
        /*0040*/ MOV R2, c[0x3][0x8] ;
        /*0050*/ STL.64 [R1+0x8], R2 ;
        /*0060*/ STL [R1+0x10], R2 ;
        /*0070*/ LDL.64 R2, [R1+0x4] ;
        /*0080*/ LDG.E.64 R3, [R4.64] ;
        /*0090*/ S2R R0, SR_TID.X ;
        /*00a0*/ LDS.128 R4, [R0.X16+0x8] ;
        /*00b0*/ LDS.64 R4, [R0.X4+0x4] ;
        /*00c0*/ STS [R0+0x30000], R4 ;
        /*00d0*/ EXIT ;
.section .nv.constant0._Z1kPfi,\"a\",@progbits
        .zero 364
.section .nv.constant3,\"a\",@progbits
        .zero 8
";
    let line = |(line, code, message): (usize, _, _)| {
        format!(
            "{} {code}: {message}\n",
            listing.lines().nth(line).unwrap().split_once("*/ ").unwrap().1
        )
    };
    expect![[r#"
        MOV R2, c[0x0][0x16c] ; space-out-of-bounds: offset 0x16c is past the parameters, which end at 0x16c
        MOV R2, c[0x3][0x8] ; space-out-of-bounds: offset 0x8 is past bank 3, which ends at 0x8
        STL [R1+0x10], R2 ; space-out-of-bounds: this access ends 4 bytes past the top of the frame
        LDL.64 R2, [R1+0x4] ; space-misaligned: this address is 4 bytes past a multiple of 8, and `LDL.64` needs a multiple of 8
        LDS.128 R4, [R0.X16+0x8] ; space-misaligned: this address is 8 bytes past a multiple of 16, and `LDS.128` needs a multiple of 16
        STS [R0+0x30000], R4 ; space-out-of-bounds: offset 0x30000 is past the 164 KiB of shared memory that sm_80 has
        LDG.E.64 R3, [R4.64] ; space-misaligned: this operand is 2 registers, so it must start at an even one
    "#]].assert_eq(&findings(listing).into_iter().map(line).collect::<String>());
}
