//! What `ptxls diff` makes of the data and the calls that a kernel's text does not show.

use serde_json::Value;

use crate::ptxls_in;

/// A listing of these instructions, which semicolons part.
fn listing(code: &str) -> String {
    let lines = (0..).step_by(16).zip(code.split("; "));
    let lines = lines.map(|(address, text)| format!("/*{address:04x}*/ {text} ;\n"));
    format!("code for sm_80\nFunction : k\n{}", lines.collect::<String>())
}

/// A dump of kernel `k` with its ELF. A symbol is a name, a section, an offset and a size.
fn with_elf(code: &str, symbols: &[(&str, &str, u32, u32)], sections: &str) -> String {
    let mut table = String::new();
    for (number, (name, section, offset, size)) in
        (1..).zip([("k", ".text.k", 0, 0)].iter().chain(symbols))
    {
        let (first, second) = (2 * number, 2 * number + 1);
        table += &format!("{first:#x} 0 0 SECTION LOCAL DEFAULT - {number:#x} {section}\n");
        table += &format!(
            "{second:#x} {offset:#x} {size:#x} OBJECT LOCAL DEFAULT - {number:#x} {name}\n"
        );
    }
    format!(
        "64-bit ELF: type=ET_EXEC, ABI=8, sm=80, toolkit=13.0, flags=0x6005004\n\n\
         .section .symtab\nNum Value Size Type Bind Vis Other Ndx Name\n{table}\n\
         {sections}\n\n{}",
        listing(code)
    )
}

/// The only kernel's verdict and notes, after `from` becomes `to`.
#[track_caller]
fn after_edit(old: &str, from: &str, to: &str) -> String {
    assert!(old.contains(from));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("new.sass"), old.replace(from, to)).unwrap();
    let run = ptxls_in(folder.path(), &["diff", "-", "new.sass", "--format=json"], old);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_ne!(run.status, 2);
    format!("{} {}", report["verdict"].as_str().unwrap(), report["notes"])
}

#[test]
fn the_constant_that_a_relocation_names_is_compared() {
    let symbols = [("own", ".nv.constant2.k", 0, 8), ("other", ".nv.constant2.k", 8, 4)];
    let data = ".nv.constant2.k\n0x9999999a 0x3fb99999 0x00000007\n\n";
    let patch = ".section .rel.text.k\tREL\n0x0    own    R_CUDA_CONST_FIELD19_40";
    let relocated = with_elf("DMUL R4, R4, c[0x0][0x0]; EXIT", &symbols, &format!("{data}{patch}"));
    for old in [&relocated, &with_elf("DMUL R4, R4, c[`(own)]; EXIT", &symbols, data)] {
        assert!(after_edit(old, "0x3fb99999", "0x400921f9").starts_with("changed"));
        assert_eq!(after_edit(old, "0x00000007", "0x00000008"), "identical []");
    }
    assert!(after_edit(&relocated, patch, "").starts_with("changed"));
}

#[test]
fn addresses_in_initial_data_are_followed() {
    let init = ".nv.global.init";
    let symbols = [("first", init, 0, 8), ("second", init, 8, 12), ("other", init, 20, 4)];
    let sections = ".nv.global.init\n0x00000000 0x00000000 0x00000000 0x00000000 0x00000005 0x00000007\n\n\
        .section .rel.nv.global.init\tREL\n0x0    second    R_CUDA_G64\n0x8    first    R_CUDA_G64\n\n\
        .section .rel.text.k\tREL\n0x0    first    R_CUDA_ABS32_LO_32";
    let old = with_elf("MOV R2, 0x0; EXIT", &symbols, sections);
    for (from, to) in
        [("0x8    first", "0x8    other"), ("0x00000005", "0x00000006"), ("_LO_", "_HI_")]
    {
        assert!(after_edit(&old, from, to).starts_with("changed"), "{from}");
    }
    assert_eq!(after_edit(&old, "0x00000007", "0x00000008"), "identical []");
}

#[test]
fn a_whole_bank_counts_only_where_the_index_is_unknown() {
    let edited = |before: &str, word| {
        let code = format!("{before}; LDC R8, c[0x3][R3]; @P0 BRA 0x0; EXIT");
        let old = with_elf(&code, &[], ".nv.constant3\n0x00000005 0x00000007");
        after_edit(&old, word, "0x00000009")
    };
    let fixed = "MOV R3, 0x4; MOV R2, R3";
    assert_eq!(edited(fixed, "0x00000005"), "identical []");
    assert!(edited(fixed, "0x00000007").starts_with("changed"));
    let bank = ".nv.constant3\n0x00000005 0x00000005";
    let old = with_elf("MOV R3, 0x4; LDC R8, c[0x3][R3]; EXIT", &[], bank);
    assert!(after_edit(&old, "R3, 0x4", "R3, 0x0").starts_with("changed [\"it reads the same"));
    for unknown in [
        "S2R R3, SR_TID.X",
        "@P0 MOV R3, 0x4",
        "MOV R3, 0x4; LDS.64 R2, [RZ]",
        "@P0 BRA 0x20; MOV R3, 0x4",
    ] {
        let outcome = edited(unknown, "0x00000005");
        assert!(outcome.starts_with("changed [\"it indexes a constant bank"), "{outcome}");
    }
}

#[test]
fn a_fixed_index_is_followed_in_nvdisasm_output_too() {
    let old = ".target sm_80\n.section .nv.constant3,\"a\",@progbits\n/*0000*/ .byte 0x05, 0x00, 0x00, 0x00, 0x07, 0x00, 0x00, 0x00\n\
        .section .text.k,\"ax\",@progbits\nk:\n.text.k:\n\
        /*0000*/ MOV R3, 0x4 ;\n/*0010*/ LDC R8, c[0x3][R3] ;\n/*0020*/ EXIT ;\n";
    assert_eq!(after_edit(old, "0x05", "0x06"), "identical []");
    assert!(after_edit(old, "0x07", "0x06").starts_with("changed"));
}

#[test]
fn a_call_outside_the_listing_gets_a_note() {
    let old = listing("CALL.ABS.NOINC 0x0; EXIT");
    assert!(after_edit(&old, "EXIT", "EXIT").starts_with("identical [\"it calls code outside"));
}
