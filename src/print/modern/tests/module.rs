use expect_test::expect;

use super::{assert_no_errors, translate_module};

#[test]
fn a_module_declares_what_its_code_and_its_elf_name() {
    let listing = r#"
	.target	sm_80
	.section	.nv.constant3,"a",@progbits
	.type		scale,@object
	.size		scale,(.L_1 - scale)
scale:
        /*0000*/ 	.byte	0x00, 0x00, 0x80, 0x3f
.L_1:
	.section	.nv.constant4,"a",@progbits
        /*0000*/ 	.dword	table
	.section	.nv.global.init,"aw",@progbits
	.type		table,@object
	.size		table,(.L_0 - table)
table:
        /*0000*/ 	.byte	0x0a, 0x00, 0x00, 0x00, 0x14, 0x00, 0x00, 0x00
.L_0:
	.section	.text.lookup,"ax",@progbits
        .other          lookup,@"STO_CUDA_ENTRY STV_DEFAULT"
lookup:
        /*0000*/                   MOV R2, c[0x4][0x0] ;
        /*0010*/                   MOV R3, c[0x4][0x4] ;
        /*0020*/                   LDG.E R0, [R2.64] ;
        /*0030*/                   FMUL R0, R0, c[0x3][0x0] ;
        /*0040*/                   ISETP.GE.AND P0, PT, R0, c[0x0][0x168], PT ;
        /*0050*/               @P0 BRA `(.L_x_9) ;
        /*0060*/                   STS [RZ], R0 ;
        /*0070*/                   EXIT ;
"#;
    let text = translate_module(listing, None, None).text;
    assert_no_errors(&text);
    expect![[r#"
        // Note: no PTX was found for this listing, so parameters lack their declared names and types; `cuobjdump -sass -elf -ptx PROGRAM` gives all three.
        .version 9.5+
        .target sm_80
        .address_size 64

        .global .align 16 .b8 table[8] = {10, 0, 0, 0, 20};
        .const .align 16 .b8 constant3[4] = {0, 0, 128, 63};
        .const .b8 scale[4];
        .constptr scale, constant3, 0;

        .entry lookup(
            .param .align 8 .b8 lookup_params[12]
        )
        {
            .reg .b32 $r<4>;
            .reg .pred $p<1>;
            .reg .b32 $t<1>;
            .shared .align 16 .b8 __shared[49152];

            mov.u64 {$r2,$t0}, table;
            mov.u64 {$t0,$r3}, table;
            ld.global.b32 $r0, [{$r2,$r3}];
            mul.rn.f32 $r0, $r0, constant3[0x0000];
            ld.param.b32 $t0, [lookup_params+8];
            setp.ge.s32 $p0, $r0, $t0;
            @$p0 bra _L_x_9;
            st.shared.b32 [0x0], $r0;
            exit;
        _L_x_9:
            trap; // not in this listing
        }
    "#]].assert_eq(&text.replace('\t', "    "));
}

#[test]
fn nvdisasm_marks_kernels_and_not_other_functions() {
    let listing = r#"
	.section	.text.half,"ax",@progbits
        .type           half,@function
half:
        /*0000*/                   RET.ABS.NODEC R20 0x0 ;
"#;
    assert!(translate_module(listing, None, Some("sm_80")).text.contains(".func half()"));
}

#[test]
fn code_that_is_not_linked_yet_names_its_variables_and_literals() {
    let listing = r#"
	.section	.nv.shared.copy,"aw",@nobits
	.type		tile,@object
	.size		tile,64
tile:
	.zero		64
	.section	.nv.constant2.copy,"a",@progbits
	.type		copy.literal,@object
	.size		copy.literal,4
copy.literal:
        /*0000*/ 	.byte	0x07, 0x00, 0x00, 0x00
	.section	.text.copy,"ax",@progbits
        /*0000*/                   LDS R0, [R2+`((tile + 0xc))] ;
        /*0010*/                   STS [`(tile)], R0 ;
        /*0020*/                   MOV R0, c[`(copy.literal)] ;
"#;
    let text = translate_module(listing, None, Some("sm_80")).text;
    assert_no_errors(&text);
    let lines: Vec<_> = text
        .lines()
        .filter(|line| line.contains("tile") || line.contains("$r0") || line.contains("$r2"))
        .map(str::trim)
        .collect();
    expect![[r#"
        .shared .align 16 .b8 tile[64];
        mov.u64 {$t0,$t1}, tile;
        add.s32 $t2, $t0, $r2;
        ld.shared.b32 $r0, [$t2+0xc];
        mov.u64 {$t0,$t1}, tile;
        st.shared.b32 [$t0], $r0;
        mov.b32 $r0, 7;
    "#]]
    .assert_eq(&(lines.join("\n") + "\n"));
}
