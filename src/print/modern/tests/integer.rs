use expect_test::expect;

use super::check;

#[test]
fn compiler_idioms_read_as_what_they_mean() {
    check(
        "sm_80",
        expect![[r#"
            IMAD.MOV.U32 R5, RZ, RZ, 0x4;
                mov.b32 $r5, 4;
            HFMA2.MMA R7, -RZ, RZ, 0, 2.384185791015625e-07;
                mov.b32 $r7, 4;
            LOP3.LUT R4, R6, 0x1, RZ, 0xc0, !PT;
                and.b32 $r4, $r6, 1;
            IMAD R0, R0, c[0x0][0x0], R3;
                mad.lo.s32 $r0, $r0, %ntid.x, $r3;
            IMAD.SHL.U32 R3, R4, 0x4, RZ;
                shl.b32 $r3, $r4, 2;
            IMAD.IADD R16, R16, 0x1, -R17;
                sub.s32 $r16, $r16, $r17;
            IMAD.MOV R2, RZ, RZ, -R3;
                neg.s32 $r2, $r3;
            SHF.R.S32.HI R7, RZ, 0x1f, R0;
                shr.s32 $r7, $r0, 31;
            PRMT R6, R6, 0x9910, RZ;
                cvt.s32.s16 $r6, $r6;
            CS2R R10, SRZ;
                mov.b64 {$r10,$r11}, 0;
        "#]],
    );
}

#[test]
fn carries_are_predicates() {
    check(
        "sm_80",
        expect![[r#"
            IADD3 R2, P0, R0, R4, RZ;
                add.u32 $r2, $r0, $r4;
                setp.lt.u32 $p0, $r2, $r0;
            IADD3.X R3, R1, R5, RZ, P0, !PT;
                add.s32 $r3, $r1, $r5;
                @$p0 add.s32 $r3, $r3, 1;
            IADD3 R20, P2, R3, -R14, RZ;
                setp.ge.u32 $p2, $r3, $r14;
                sub.u32 $r20, $r3, $r14;
            IADD3 R11, P1, P3, R6, R11, R4;
                add.s64 $td0, {$r6,0}, {$r11,0};
                add.s64 $td1, $td0, {$r4,0};
                cvt.u32.u64 $r11, $td1;
                setp.ge.u64 $p1, $td1, 0x100000000;
                setp.ge.u64 $p3, $td1, 0x200000000;
            @!P0 IADD3.X R4, P0, RZ, ~R4, RZ, P1, !PT;
                @!$p0 sub.s64 $td0, 0xffffffff, {$r4,0};
                @$p1 add.s64 $td0, $td0, 1;
                @!$p0 mov.b64 $td1, $td0;
                @!$p0 cvt.u32.u64 $r4, $td1;
                @!$p0 setp.ge.u64 $p0, $td1, 0x100000000;
            LEA R2, P0, R0, UR6, 0x3;
                shl.b32 $t0, $r0, 3;
                add.u32 $r2, $t0, $ur6;
                setp.lt.u32 $p0, $r2, $t0;
            LEA.HI.X R3, R0, UR7, R7, 0x3, P0;
                shf.l.clamp.b32 $t0, $r0, $r7, 3;
                add.s32 $r3, $t0, $ur7;
                @$p0 add.s32 $r3, $r3, 1;
            LEA.HI.X.SX32 R3, R5, R3, 0x1, P1;
                shr.s32 $t0, $r5, 31;
                add.s32 $r3, $t0, $r3;
                @$p1 add.s32 $r3, $r3, 1;
            UIADD3 UR4, UP0, UR4, 0x3bc, URZ;
                add.u32 $ur4, $ur4, 0x3bc;
                setp.lt.u32 $up0, $ur4, 0x3bc;
        "#]],
    );
}

#[test]
fn products() {
    check(
        "sm_90",
        expect![[r#"
            IMAD.WIDE R2, R0, 0x4, R2;
                mad.wide.s32 {$r2,$r3}, $r0, 4, {$r2,$r3};
            IMAD.WIDE.U32 R18, P1, R17, R4, R18;
                mul.wide.u32 $td0, $r17, $r4;
                add.u64 {$r18,$r19}, $td0, {$r18,$r19};
                setp.lt.u64 $p1, {$r18,$r19}, $td0;
            IMAD.HI.U32 R14, R23, R12, RZ;
                mul.hi.u32 $r14, $r23, $r12;
            IMAD.HI.U32 R17, R17, R19, R16;
                mul.wide.u32 $td0, $r17, $r19;
                add.s64 {$t0,$r17}, $td0, {$r16,$r17};
            IDP.4A.S8.U8 R6, R6, R7, R8;
                dp4a.s32.u32 $r6, $r6, $r7, $r8;
            CLMAD.HI R4, R4, R6, R8;
                clmad.hi.u64 {$r4,$r5}, {$r4,$r5}, {$r6,$r7}, {$r8,$r9};
        "#]],
    );
}

#[test]
fn truth_tables_become_their_shortest_formula() {
    check(
        "sm_80",
        expect![[r#"
            LOP3.LUT R0, R1, R2, R3, 0xe8, !PT;
                or.b32 $t0, $r1, $r2;
                and.b32 $t1, $r1, $r2;
                or.b32 $t2, $t1, $r3;
                and.b32 $r0, $t0, $t2;
            LOP3.LUT R0, R1, R2, R3, 0x96, !PT;
                xor.b32 $t0, $r1, $r3;
                xor.b32 $r0, $r2, $t0;
            LOP3.LUT R0, RZ, R2, RZ, 0x33, !PT;
                not.b32 $r0, $r2;
            LOP3.LUT P0, RZ, R5, 0x1, RZ, 0xc0, !PT;
                and.b32 $t0, $r5, 1;
                setp.ne.b32 $p0, $t0, 0;
            PLOP3.LUT P0, PT, P1, P2, PT, 0xa8, 0x0;
                or.pred $p0, $p1, $p2;
            PLOP3.LUT P0, PT, PT, PT, PT, 0x8, 0x0;
                mov.pred $p0, 0;
        "#]],
    );
}

#[test]
fn shifts_and_fields() {
    check(
        "sm_80",
        expect![[r#"
            SHF.L.U64.HI R2, R4, 0x2, R5;
                shl.b64 {$t0,$r2}, {$r4,$r5}, 2;
            SHF.R.W.U32 R4, R21, R6, R19;
                shf.r.wrap.b32 $r4, $r21, $r19, $r6;
            SHF.L.U32 R6, R7, R6, RZ;
                shl.b32 $r6, $r7, $r6;
            SGXT.U32 R0, R1, 0x5;
                and.b32 $r0, $r1, 31;
            BMSK R0, R1, R2;
                bmsk.clamp.b32 $r0, $r1, $r2;
            FLO.U32.SH R0, R1;
                bfind.shiftamt.u32 $r0, $r1;
            POPC R0, R1;
                popc.b32 $r0, $r1;
            PRMT R4, R13, 0x4321, R9;
                prmt.b32 $r4, $r13, $r9, 0x4321;
        "#]],
    );
}

#[test]
fn comparisons_and_selections() {
    check(
        "sm_90",
        expect![[r#"
            ISETP.GE.AND P0, PT, R0, 0x1, PT;
                setp.ge.s32 $p0, $r0, 1;
            ISETP.LT.U32.OR P0, P1, R0, R2, !P3;
                setp.lt.u32 $tp0, $r0, $r2;
                or.pred $tp1, !$p3, !$tp0;
                or.pred $p0, $tp0, !$p3;
                mov.pred $p1, $tp1;
            ISETP.GE.U32.AND.EX P0, PT, R3, R5, PT, P0;
                setp.eq.and.u32 $tp0, $r3, $r5, $p0;
                setp.gt.or.u32 $p0, $r3, $r5, $tp0;
            ISETP.NE.U32.AND.EX P2, PT, R6, 0x26444a2e, PT;
                mov.pred $p2, 1;
            SEL R5, R2, R3, !P0;
                selp.b32 $r5, $r3, $r2, $p0;
            VIMNMX.U32 R3, R18, 0x5ffe, PT;
                min.u32 $r3, $r18, 0x5ffe;
            VIADDMNMX R0, R1, -R2, RZ, !PT;
                add.s32 $t0, $r1, -$r2;
                max.s32 $r0, $t0, 0;
            IABS R0, R1;
                abs.s32 $r0, $r1;
            P2R R0, PR, RZ, 0x5;
                mov.b32 $t0, 0;
                @$p0 or.b32 $t0, $t0, 1;
                @$p2 or.b32 $t0, $t0, 4;
                mov.b32 $r0, $t0;
            R2P PR, R0.B1, 0x2;
                and.b32 $t0, $r0, 0x200;
                setp.ne.b32 $p1, $t0, 0;
        "#]],
    );
}

#[test]
fn blackwell_has_64_bit_and_saturating_forms() {
    check(
        "sm_120",
        expect![[r#"
            IADD.64 R4, R4, -UR10;
                sub.s64 {$r4,$r5}, {$r4,$r5}, {$ur10,$ur11};
            ISETP.GT.S64.AND P0, PT, R2, R4, PT;
                setp.gt.s64 $p0, {$r2,$r3}, {$r4,$r5};
            SEL.64 R2, R4, R6, P0;
                selp.b64 {$r2,$r3}, {$r4,$r5}, {$r6,$r7}, $p0;
            VIADD.16x2.ISAT R7, R0, R7;
                add.sat.u16x2 $r7, $r0, $r7;
            VIADD.32.ISAT R7, R0, R7;
                add.sat.u32 $r7, $r0, $r7;
            VIADD.S32.ISAT R7, R0, -R7;
                sub.sat.s32 $r7, $r0, $r7;
        "#]],
    );
}

#[test]
fn maxwell_multiplies_halves() {
    check(
        "sm_61",
        expect![[r#"
            XMAD R2, R0, R1, R3;
                mad.wide.u16 $r2, $r0.lo, $r1.lo, $r3;
            XMAD.MRG R3, R0, R1.H1, RZ;
                mul.wide.u16 $t0, $r0.lo, $r1.hi;
                mov.b32 $r3, {$t0.lo,$r1.lo};
            XMAD.PSL.CBCC R0, R0.H1, R3.H1, R2;
                mad.lo.s32 $t0, $r3, 0x10000, $r2;
                mul.wide.u16 $t1, $r0.hi, $r3.hi;
                shl.b32 $t1, $t1, 16;
                add.s32 $r0, $t1, $t0;
            IADD3 R3, R3, R5, R4.H0;
                and.b32 $t0, $r4, 0xffff;
                add.s32 $t1, $r3, $r5;
                add.s32 $r3, $t1, $t0;
            IADD3.RS R3, R4, R5, R6;
                add.u64 $td0, {$r4,0}, {$r5,0};
                shr.u64 $td0, $td0, 16;
                cvt.u32.u64 $t0, $td0;
                add.s32 $r3, $t0, $r6;
            IADD.SAT R11, -R13, R11;
                sub.sat.s32 $r11, $r11, $r13;
            BFE.U32 R0, R1, 0x804;
                bfe.u32 $r0, $r1, 4, 8;
            BFI R0, R1, 0x1010, R2;
                bfi.b32 $r0, $r1, $r2, 16, 16;
        "#]],
    );
}

#[test]
fn only_the_flags_that_are_read_are_computed() {
    check(
        "sm_52",
        expect![[r#"
            IADD R2.CC, R2, R4;
                add.u32 $r2, $r2, $r4;
                setp.lt.u32 $cf, $r2, $r4;
            IADD.X R3, R0, R5;
                add.s32 $r3, $r0, $r5;
                @$cf add.s32 $r3, $r3, 1;
            IADD RZ.CC, R2, -R4;
                setp.ge.u32 $cf, $r2, $r4;
                sub.u32 $t0, $r2, $r4;
                setp.eq.s32 $zf, $t0, 0;
            ISETP.LT.X.AND P0, PT, R3, R5, PT;
                setp.eq.and.s32 $tp0, $r3, $r5, !$cf;
                setp.lt.or.s32 $p0, $r3, $r5, $tp0;
            IMNMX.XHI R5.CC, R3, R7, PT;
                setp.lt.s32 $sf, $r3, $r7;
                setp.eq.s32 $zf, $r3, $r7;
                selp.b32 $r5, $r3, $r7, $sf;
            IMNMX.U32.XLO R4, R2, R6, PT;
                @$zf setp.lt.u32 $sf, $r2, $r6;
                selp.b32 $r4, $r2, $r6, $sf;
            IMNMX.XHI R4, R5, R2, PT;
                min.s32 $r4, $r5, $r2;
        "#]],
    );
}

#[test]
fn video_instructions_read_as_arithmetic_where_they_can() {
    check(
        "sm_61",
        expect![[r#"
            VADD.U16.U16 R0, R1, R2.H1, RZ;
                cvt.u32.u16 $t0, $r1;
                cvt.u32.u16 $t1, $r2.hi;
                add.s32 $r0, $t0, $t1;
            VMNMX.MX.MAX R0, R1, R2, R3;
                max.s32 $t0, $r1, $r2;
                max.s32 $r0, $t0, $r3;
            VADD.U8.S16.MRG_16H R0, R4.B1, R5.H1, R6;
                vadd.s32.u32.s32 $r0.h1, $r4.b1, $r5.h1, $r6;
            VADD.UD.U32.S32.SAT R6, R6, -R7, RZ;
                vsub.u32.u32.s32.sat $r6, $r6, $r7;
            VMAD.S8.U16.SHR_7.SAT R3, -R4.B2, R5, R6;
                vmad.s32.s32.u32.sat.shr7 $r3, -$r4.b2, $r5.h0, $r6;
            VSET.LT.S8.U32.MAX R7, R4.B3, R5, R6;
                vset.s32.u32.lt.max $r7, $r4.b3, $r5, $r6;
            VSHR.UD.U32.U32.W R6, R6, R7, RZ;
                vshr.u32.u32.u32.wrap $r6, $r6, $r7;
            VABSDIFF.SD.SAT R3, R4, R5, RZ;
                vabsdiff.s32.s32.s32.sat $r3, $r4, $r5;
            VABSDIFF4.U8.U8.ACC R3, R4, R5, R6;
                vabsdiff4.u32.u32.u32.add $r3, $r4, $r5, $r6;
        "#]],
    );
}

#[test]
fn fermi() {
    check(
        "sm_20",
        expect![[r#"
            S2R R0, SR_Tid_X;
                mov.u32 $r0, %tid.x;
            IMAD.U32.U32 R0, R2, c [0x0] [0x8], R0;
                mad.lo.s32 $r0, $r2, %ntid.x, $r0;
            IMUL.HI R3, R0, 0x4;
                mul.hi.s32 $r3, $r0, 4;
            ISCADD R2, R0, R3, 0x2;
                shl.b32 $t0, $r0, 2;
                add.s32 $r2, $t0, $r3;
            IADD R4, R4, 0xfffff;
                add.s32 $r4, $r4, -1;
            ISETP.GT.AND P0, pt, R0, 0x7f, pt;
                setp.gt.s32 $p0, $r0, 127;
            ICMP.EQ R0, R1, R2, R3;
                setp.eq.s32 $tp0, $r3, 0;
                selp.b32 $r0, $r1, $r2, $tp0;
            SHL.W R3, R2, R4;
                and.b32 $t0, $r4, 31;
                shl.b32 $r3, $r2, $t0;
        "#]],
    );
}

#[test]
fn packed_comparisons() {
    check(
        "sm_107a",
        expect![[r#"
            VISET.BM.GT.S16x2 R15, R0.reuse, R5.reuse;
                set.gt.s16x2 $r15, $r0, $r5;
            VISET.BM.LT.S8x4 R21, R0, 0x1020384;
                mov.b32 $t0, 0x1020384;
                set.lt.s8x4 $r21, $r0, $t0;
            VISET.EQ.U8x4 R7, R0, R5;
                // untranslated: this form of `VISET` is not understood
        "#]],
    );
}

#[test]
fn what_is_not_understood_is_named() {
    check(
        "sm_80",
        expect![[r#"
            FROB R0, R1;
                // untranslated: there is no rule for `FROB`
            IADD3.TWICE R0, R1, R2, R3;
                // untranslated: `.TWICE` is not understood here
            IABS R0, R1, R2;
                // untranslated: operand 3 is not understood
            IABS R0, P0;
                // untranslated: this form of `IABS` is not understood
        "#]],
    );
}
