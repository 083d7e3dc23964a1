use expect_test::expect;

use super::check;

#[test]
fn arithmetic_names_its_rounding() {
    check(
        "sm_80",
        expect![[r#"
            FADD R0, R1, -R2;
                sub.rn.f32 $r0, $r1, $r2;
            FADD.FTZ R2, -R5, -RZ;
                neg.ftz.f32 $r2, $r5;
            FADD R2, |R5|, -RZ;
                abs.f32 $r2, $r5;
            FADD.SAT R2, R5, -RZ;
                cvt.sat.f32.f32 $r2, $r5;
            FMUL.RZ R0, R1, 0.5;
                mul.rz.f32 $r0, $r1, 0.5;
            FFMA.RM.FTZ.SAT R0, -|R1|, R2, 1.175494350822287508e-38;
                abs.f32 $t0, $r1;
                fma.rm.ftz.sat.f32 $r0, -$t0, $r2, 1.1754944e-38;
            FMNMX.NAN R0, R1, R2, !PT;
                max.NaN.f32 $r0, $r1, $r2;
            DFMA.RP R4, -R4, R6, -1;
                fma.rp.f64 {$r4,$r5}, -{$r4,$r5}, {$r6,$r7}, -1.0;
            DADD R2, R4, -R6;
                sub.rn.f64 {$r2,$r3}, {$r4,$r5}, {$r6,$r7};
            FMUL.D2 R0, R1, R2;
                mul.rn.f32 $t0, $r1, 0.5;
                mul.rn.f32 $r0, $t0, $r2;
                // approximate: the scaled factor is rounded here, which matters only if it is subnormal or overflows
        "#]],
    );
}

#[test]
fn comparisons() {
    check(
        "sm_80",
        expect![[r#"
            FSETP.GTU.FTZ.AND P1, PT, |R0|, +INF , PT;
                abs.f32 $t0, $r0;
                setp.gtu.ftz.f32 $p1, $t0, 0f7F800000;
            FSET.BF.GEU.AND R0, R15, R14, PT;
                setp.geu.f32 $tp0, $r15, $r14;
                selp.f32 $r0, 1.0, 0.0, $tp0;
            FSEL R5, R9, 1, !P1;
                selp.f32 $r5, 1.0, $r9, $p1;
            DSETP.NEU.AND P0, PT, R2, RZ, PT;
                setp.neu.f64 $p0, {$r2,$r3}, 0.0;
            DSETP.MIN.AND P0, P1, R2, R4, PT;
                min.f64 $td0, {$r2,$r3}, {$r4,$r5};
                mov.f64 $td1, {$r2,$r3};
                setp.eq.b64 $p0, $td0, $td1;
                setp.nan.f64 $p1, {$r2,$r3}, {$r2,$r3};
                setp.nan.and.f64 $p1, {$r4,$r5}, {$r4,$r5}, $p1;
        "#]],
    );
}

#[test]
fn special_functions() {
    check(
        "sm_80",
        expect![[r#"
            MUFU.RCP R0, R1;
                rcp.approx.ftz.f32 $r0, $r1;
            MUFU.RSQ R2, |R3|;
                abs.f32 $t0, $r3;
                rsqrt.approx.ftz.f32 $r2, $t0;
            MUFU.RCP64H R3, R5;
                rcp.approx.ftz.f64 {$t0,$r3}, {0,$r5};
            MUFU.EX2.F16 R0, R1.H1;
                ex2.approx.f16 $t0.lo, $r1.hi;
                cvt.u32.u16 $r0, $t0.lo;
            MUFU.SIN R0, R1;
                mul.rn.f32 $t0, $r1, 6.2831855;
                sin.approx.ftz.f32 $r0, $t0;
                // approximate: the hardware takes the angle in turns, and converting it to radians rounds
            FCHK P0, R2, R3;
                abs.f32 $t0, $r2;
                setp.ltu.f32 $p0, $t0, 1e-15;
                setp.gtu.or.f32 $p0, $t0, 1000000000000000.0, $p0;
                abs.f32 $t0, $r3;
                setp.ltu.or.f32 $p0, $t0, 1e-15, $p0;
                setp.gtu.or.f32 $p0, $t0, 1000000000000000.0, $p0;
                // approximate: PTX has no such test; this one picks the long division more often, which gives the same quotient
        "#]],
    );
}

#[test]
fn conversions() {
    check(
        "sm_100a",
        expect![[r#"
            F2I.FTZ.U32.TRUNC.NTZ R17, R16;
                cvt.rzi.ftz.u32.f32 $r17, $r16;
            F2I.S64.F64.FLOOR R2, R4;
                cvt.rmi.s64.f64 {$r2,$r3}, {$r4,$r5};
            I2F.U64.RP R15, R2;
                cvt.rp.f32.u64 $r15, {$r2,$r3};
            I2F.S8 R0, R1.B2;
                shr.u32 $t0, $r1, 16;
                cvt.rn.f32.s8 $r0, $t0;
            I2FP.F32.S32 R5, R6;
                cvt.rn.f32.s32 $r5, $r6;
            F2F.F64.F32 R2, -R4;
                cvt.f64.f32 {$r2,$r3}, -$r4;
            FRND.CEIL R0, R1;
                cvt.rpi.f32.f32 $r0, $r1;
            F2FP.BF16.F32.PACK_AB R0, R1, R2;
                cvt.rn.bf16x2.f32 $r0, $r1, $r2;
            F2FP.SATFINITE.E4M3.F32.PACK_AB_MERGE_C R0, R1, R2, RZ;
                cvt.rn.satfinite.e4m3x2.f32 $t0.lo, $r1, $r2;
                cvt.u32.u16 $r0, $t0.lo;
            F2FP.F16.E4M3.UNPACK_B R0, R1.H1;
                cvt.rn.f16x2.e4m3x2 $r0, $r1.hi;
            F2FP.SATFINITE.F16.F32.MERGE_C R4, R4, RZ;
                cvt.rn.satfinite.f16.f32 $r4, $r4;
            F2FP.F16.F32.PACK_AB.RS R4, R4, R5, R6;
                cvt.rs.f16x2.f32 $r4, $r4, $r5, $r6;
            I2IP.U8.S32.SAT R18, R15, R18, R2;
                cvt.pack.sat.u8.s32.b32 $r18, $r15, $r18, $r2;
            I2IP.U4.S32.SAT R4, R4, R5, R6.24;
                cvt.pack.sat.u4.s32.b32 $r4, $r4, $r5, $r6;
        "#]],
    );
}

#[test]
fn signs_wrap_in_conversions_and_narrow_results_are_not_extended() {
    check(
        "sm_61",
        expect![[r#"
            I2F.F32.S32 R2, -R2;
                neg.s32 $t0, $r2;
                cvt.rn.f32.s32 $r2, $t0;
            I2F.F32.S32.RP R7, |R5|;
                abs.s32 $t0, $r5;
                cvt.rp.f32.s32 $r7, $t0;
            I2I.S32.S32 R13, -|R5|;
                abs.s32 $t0, $r5;
                neg.s32 $r13, $t0;
            I2I.U32.S16 R6, |R2|;
                cvt.s32.s16 $t0, $r2;
                abs.s32 $t1, $t0;
                cvt.u32.s32 $r6, $t1;
            I2I.S16.S8 R5, R4;
                cvt.s16.s8 $r5, $r4;
                and.b32 $r5, $r5, 0xffff;
        "#]],
    );
}

#[test]
fn pairs_of_halves() {
    check(
        "sm_90",
        expect![[r#"
            HADD2 R0, R1, -R2;
                add.rn.f16x2 $r0, $r1, -$r2;
            HFMA2.BF16_V2 R0, R1.H0_H0, R2, R3;
                mov.b32 $t0, {$r1.lo,$r1.lo};
                fma.rn.bf16x2 $r0, $t0, $r2, $r3;
            HMUL2 R0, R1, 0.5, 2;
                mov.b32 $t0, 0x38004000;
                mul.rn.f16x2 $r0, $r1, $t0;
            HADD2.F32 R0, -RZ, R1.H1_H1;
                cvt.f32.f16 $r0, $r1.hi;
            HFMA2.OOB.RELU R7, R6, R7, R8;
                fma.rn.oob.relu.f16x2 $r7, $r6, $r7, $r8;
            HMNMX2.XORSIGN R5, |R4|.H0_H0, |R5|, !PT;
                mov.b32 $t0, {$r4.lo,$r4.lo};
                max.xorsign.abs.f16x2 $r5, $t0, $r5;
            HSETP2.GT.AND P0, P1, R4, R5, PT;
                setp.gt.f16x2 $p0|$p1, $r4, $r5;
            HSET2.BF.EQ.AND R6, R6, R7, PT;
                set.eq.f16x2.f16x2 $r6, $r6, $r7;
        "#]],
    );
}

#[test]
fn pascal_widens_halves_and_reads_constants_as_floats() {
    check(
        "sm_61",
        expect![[r#"
            HMUL2.F32.FTZ R5, R5, R18;
                mul.rn.ftz.f16x2 $t0, $r5, $r18;
                cvt.f32.f16 $r5, $t0.lo;
            HADD2 R6, R6, c[0x2][0x14];
                cvt.rz.f16x2.f32 $t0, constant2pasted[0x0014], constant2pasted[0x0014];
                add.rn.f16x2 $r6, $r6, $t0;
            FFMA R13, RZ, +INF .NEG, R13;
                fma.rn.f32 $r13, 0.0, 0fFF800000, $r13;
            HADD2.MRG_H1 R0, R1, R2;
                add.rn.f16x2 $t0, $r1, $r2;
                mov.b16 $r0.hi, $t0.hi;
        "#]],
    );
}

#[test]
fn blackwell_has_pairs_of_floats() {
    check(
        "sm_100",
        expect![[r#"
            FFMA2 R2, R4.F32x2.HI_LO, R6.F32, R2.F32x2.HI_LO;
                fma.rn.f32 $r2, $r4, $r6, $r2;
                fma.rn.f32 $r3, $r5, $r6, $r3;
            FMNMX3 R0, R1, R2, R3, PT;
                min.f32 $t0, $r1, $r2;
                min.f32 $r0, $t0, $r3;
            FHADD.BF16 R0, R1.H1, R2;
                cvt.f32.bf16 $t0, $r1.hi;
                add.rn.f32 $r0, $t0, $r2;
        "#]],
    );
}

#[test]
fn old_listings_print_the_bits_of_floats() {
    check(
        "sm_20",
        expect![[r#"
            FMUL R0, R1, 0x3f000;
                mul.rn.f32 $r0, $r1, 0.5;
            FADD32I R0, R1, 0x3fc00000;
                add.rn.f32 $r0, $r1, 1.5;
            DMUL R2, R4, 0x40000;
                mul.rn.f64 {$r2,$r3}, {$r4,$r5}, 2.0;
            RRO.EX2 R0, R1;
                mov.f32 $r0, $r1;
                // approximate: the argument is passed on as it is, and the `MUFU` that follows reduces it; the two together are exact
            F2F.F32.F32.TRUNC R5, R4;
                cvt.rzi.f32.f32 $r5, $r4;
        "#]],
    );
}

#[test]
fn sets_of_four_narrow_floats() {
    check(
        "sm_103a",
        expect![[r#"
            QADD4.E4M3x4.E5M2x4 R5, R0.B3210, R5.B3210;
                add.e4m3x4.e5m2x4 $r5, $r0, $r5;
            QADD4.E5M2x4.E2M1x4.SATFINITE R5, R0.N3210, -R5.B3210;
                sub.satfinite.e5m2x4.e2m1x4 $r5, $r0.lo, $r5;
            QMUL4.E4M3x4.E2M1x4.E8x4 R5, R0.N6420, R5.B3210;
                mul.e4m3x4.e2m1p4x4.ue8m0x4 $r5, $r0, $r5;
            QFMA4.E4M3x4.E3M2x4.E2M3x4 R5, R0.B3210, R5.B3210, R4.B3210;
                fma.e4m3x4.e3m2x4.e2m3x4 $r5, $r0, $r5, $r4;
        "#]],
    );
}

#[test]
fn conversions_that_scale_or_round_at_random() {
    check(
        "sm_103a",
        expect![[r#"
            F2FP.SATFINITE.E4M3.F32.PACK_AB_MERGE_C.RS R0, R0, R5, R6;
                cvt.rs.satfinite.e4m3x4.f32 $t0, {$r0,$r5,$r0,$r5}, $r6;
                shr.u32 $t0, $t0, 16;
                shl.b32 $t1, $r6, 16;
                bfi.b32 $r0, $t0, $t1, 0, 16;
            F2FP.SATFINITE.RELU.E2M1.F32.PACK_AB_MERGE_C.RS R7, R4, R7, R0;
                cvt.rs.relu.satfinite.e2m1x4.f32 $t0, {$r4,$r7,$r4,$r7}, $r0;
                shr.u32 $t0, $t0, 8;
                shl.b32 $t1, $r0, 8;
                bfi.b32 $r7, $t0, $t1, 0, 8;
            F2FP.BF16.E4M3.UNPACK_B R5, R0, R5.H0;
                cvt.rn.scaled::n2::ue8m0.bf16x2.e4m3x2 $r5, $r0, $r5.lo;
            F2FP.BF16.E4M3.UNPACK_B R5, R0, 4.5736980577097704378e-41.H0;
                cvt.rn.bf16x2.e4m3x2 $r5, $r0;
            F2FP.SATFINITE.S2_6.F32.PACK_AB_MERGE_C R5, R4, R5, R0;
                cvt.rn.satfinite.scaled::n2::ue8m0.s2f6x2.f32 $t0.lo, $r4, $r5, $r0.hi;
                shl.b32 $t1, $r0, 16;
                bfi.b32 $r5, $t0, $t1, 0, 16;
            F2FP.SATFINITE.S2_6.BF16.UNPACK_B_MERGE_C R5, R0, 3.38953138925153547590e+38;
                cvt.rn.satfinite.s2f6x2.bf16x2 $t0.lo, $r0;
                cvt.u32.u16 $r5, $t0.lo;
        "#]],
    );
    check(
        "sm_107a",
        expect![[r#"
            F2FP.SATFINITE.E4M3.F32.PACK_AB_MERGE_C.SCALE_BY_C.RZ.PZO R5, R4, R5, R0;
                shr.u32 $t0, $r0, 24;
                cvt.rz.satfinite.pzo.scaled::n1::ue8m0.e4m3x2.f32 $t1.lo, $r4, $r5, $t0;
                shl.b32 $t2, $r0, 16;
                bfi.b32 $r5, $t1, $t2, 0, 16;
            F2FP.UE5M3.F32.PACK_AB_MERGE_C.RP R5, R0, R5, RZ;
                cvt.rp.ue5m3x2.f32 $t0.lo, $r0, $r5;
                cvt.u32.u16 $r5, $t0.lo;
            F2FP.F16.UE5M3.UNPACK_B R5, R0;
                cvt.rn.f16x2.ue5m3x2 $r5, $r0;
        "#]],
    );
}

#[test]
fn pairs_of_mixed_formats() {
    check(
        "sm_107a",
        expect![[r#"
            FHADD2.F32x2.BF16x2.F32x2.RM R2, R7, R2.F32x2.HI_LO;
                add.rm.f32x2.bf16x2.f32x2 {$r2,$r3}, $r7, {$r2,$r3};
            FHADD2.BF16x2.F32x2.F32x2.RZ R3, R2.F32x2.HI_LO, -R4.F32x2.HI_LO;
                neg.f32 $t0, $r4;
                neg.f32 $t1, $r5;
                add.rz.bf16x2.f32x2.f32x2 $r3, {$r2,$r3}, {$t0,$t1};
            FHMUL2.BF16x2.F32x2.F32x2.RZ R3, R2.F32x2.HI_LO, R4.F32x2.HI_LO;
                mul.rz.bf16x2.f32x2.f32x2 $r3, {$r2,$r3}, {$r4,$r5};
            HMUL2.BF16x2.BF16x2.F16x2 R5, R0, R5;
                mul.bf16x2.bf16x2.f16x2 $r5, $r0, $r5;
            FHFMA2.F32x2.F16x2.F32x2.F32x2 R2, R9, R2.F32x2.HI_LO, R4.F32x2.HI_LO;
                fma.rn.f32x2.f16x2.f32x2.f32x2 {$r2,$r3}, $r9, {$r2,$r3}, {$r4,$r5};
        "#]],
    );
}

#[test]
fn magnitudes_against_an_immediate() {
    check(
        "sm_103a",
        expect![[r#"
            HMNMX2.XORSIGN R5, |R0|, 448, 448, PT;
                mov.b32 $t0, 0x5f005f00;
                min.xorsign.abs.f16x2 $r5, $r0, $t0;
            FMNMX.XORSIGN R5, |R0|, 448, PT;
                min.xorsign.abs.f32 $r5, $r0, 448.0;
        "#]],
    );
}
