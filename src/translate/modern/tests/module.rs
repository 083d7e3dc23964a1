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
    expect![[r#""#]].assert_eq(&text.replace('\t', "    "));
}
