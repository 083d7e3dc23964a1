use std::fmt::Write;
use std::sync::Arc;

use expect_test::{Expect, expect};
use ptxls_syntax::ItemKind;

use crate::ir::{self, Fidelity};
use crate::isa::Target;
use crate::model::{self, Workspace};
use crate::print::Printer;

/// Shows each line's translation, and after `≠` what the converter writes instead.
fn check(sass: &str, expected: Expect) {
    let mut workspace = Workspace::default();
    let file = workspace.open(sass, ItemKind::SassFunction);
    workspace.configure(file, Arc::default(), Some(Target::sm(13)));
    let snapshot = workspace.snapshot();
    let (db, item) = (snapshot.db(), snapshot.document(file).items()[0].item);
    let (listing, converted) = (model::listing(db, item), ir::converted(db, item));
    let [faithful, compatible] = [ir::function_at(db, item, 0), &converted.function]
        .map(|function| Printer { listing, function });
    let mut shown = String::new();
    for index in 0..listing.instructions.len() {
        shown += &faithful.statements(index).join(" ");
        match faithful.function.fidelity(index) {
            Fidelity::Exact => {}
            Fidelity::Approximate(reason) => write!(shown, "// {reason}").unwrap(),
            Fidelity::Untranslated(reason) => write!(shown, "// {reason}").unwrap(),
        }
        if converted.faults_at(index).next().is_some() {
            write!(shown, "  ≠  {}", compatible.statements(index).join(" ")).unwrap();
        }
        shown.push('\n');
    }
    expected.assert_eq(&shown);
}

#[test]
fn most_instructions_are_the_same_in_both_styles() {
    check(
        "IMAD.U16 R3, g [0x2].U16, R0L, R1;
        ISET.S32.C0 o [0x7f], g [0xa], R124, LE;
        FADD R0 (C0.NEU), -c [0x1] [0x1], -g [A1+++0x5];
        GLD.S64 R2, global14 [R4];
        RRO R1, R1, SIN;
        BRA C1.NOT_SIGN, 0x0;",
        expect![[r#"
            mad.wide.u16 $r3, %ntid.y, $r0.lo, $r1;
            set.le.s32.s32 $p0/$o127, s[0x0028], $r124;
            @$p0.neu add.f32 $r0, -constant1kernel[0x0004], -s[$ofs1+=0x0014];
            ld.global.v2.u32 {$r2,$r3}, [$r4];
            nop;
            @$p1.nsf bra l0x00000000;
        "#]],
    );
}

#[test]
fn floats_keep_their_saturation_rounding_and_width() {
    check(
        "FMAD.SAT R8, R14, R8, R22;
        F2F.F32.F32.SAT R5, R2;
        DFMA R14, R12, R14, R10;
        DFMA.CEIL R8, R0, R2, R4;
        F2F.F64.F64 R2, |R6|;
        F2F.F64.F64.IR R16, R16;
        F2I.S32.F32.FLOOR R3, R0;
        F2I.S32.F32 R3, -|R0|;
        I2F.F64.S32 R2, R12;
        FSET R1, |R2|, R3, EQ;
        DSET.C2 o [0x7f], R14, R18, LE;
        DMIN R4, R6, R8;
        RRO R1, R4, EX2;",
        expect![[r#"
            mad.sat.f32 $r8, $r14, $r8, $r22;  ≠  mad.f32 $r8, $r14, $r8, $r22;
            cvt.sat.f32.f32 $r5, $r2;  ≠  cvt.f32.f32 $r5, $r2;
            fma.rn.ff64 {$r14,$r15}, {$r12,$r13}, {$r14,$r15}, {$r10,$r11};  ≠  fma.rz.ff64 {$r14,$r15}, {$r12,$r13}, {$r14,$r15}, {$r10,$r11};
            fma.rp.ff64 {$r8,$r9}, {$r0,$r1}, {$r2,$r3}, {$r4,$r5};  ≠  fma.rz.ff64.rp {$r8,$r9}, {$r0,$r1}, {$r2,$r3}, {$r4,$r5};
            abs.ff64 {$r2,$r3}, {$r6,$r7};  ≠  abs.f32 $r2, $r6;
            cvt.rni.ff64.ff64 {$r16,$r17}, {$r16,$r17};  ≠  cvt.f64.f64 $r16, $r16;
            cvt.rmi.s32.f32 $r3, $r0;  ≠  cvt.rm.s32.f32 $r3, $r0;
            abs.f32 $t0, $r0; cvt.rni.s32.f32 $r3, -$t0;  ≠  abs.f32 $t0, $r0; cvt.s32.f32 $r3, -$t0;
            cvt.ff64.s32 {$r2,$r3}, $r12;  ≠  cvt.ff64.s32 $r2, $r12;
            abs.f32 $t0, $r2; set.eq.u32.f32 $r1, $t0, $r3;  ≠  set.abs.eq.f32.f32 $r1, $r2, $r3;
            set.le.u32.ff64 $p2/$o127, {$r14,$r15}, {$r18,$r19};  ≠  set.le.f64.f64 $p2/$o127, $r14, $r18;
            min.ff64 {$r4,$r5}, {$r6,$r7}, {$r8,$r9};  ≠  min.f64 $r4, $r6, $r8;
            mov.f32 $r1, $r4;  ≠  nop;
        "#]],
    );
}

#[test]
fn integers_keep_their_signs_inversions_and_carries() {
    check(
        "LOP.OR R30, R28, ~R26;
        LOP.AND R3, ~R1, R2;
        LOP.AND R3, ~R1, ~R2;
        LOP.XOR R3, R1, ~R2;
        IMUL.S24.S24 R5, R4, R1;
        IMIN R3, R1, R3;
        I2I.U32.S32 R1, |R0|;
        I2I.S32.S16.BEXT R0, R0L;
        IMUL32.U24.U24 R3, R0, R3;
        IMUL32.U16.U16 R15, R0H, R3L;
        IMAD32I.U16 R0, g [0x6].U16, 0x100, R0;
        IMAD.U16 R1 (C3), R1H, R2H, R3;
        IMAD.U16 R1 (C3), R1H, R2H, -R3;
        IMAD.U16 R1 (C3), -R1H, R2H, R3;
        IMAD.U24 R0 (C2), R1, R3, R7;
        IMAD.U16 R1, R1H, R2H, c [0x1] [0x3];",
        expect![[r#"
            orn.b32 $r30, $r28, $r26;  ≠  or.b32 $r30, $r28, $r26;
            andn.b32 $r3, $r2, $r1;  ≠  and.b32 $r3, $r1, $r2;
            not.b32 $t0, $r1; andn.b32 $r3, $t0, $r2;  ≠  and.b32 $r3, $r1, $r2;
            not.b32 $t0, $r1; xor.b32 $r3, $t0, $r2;  ≠  xor.b32 $r3, $r1, $r2;
            mul24.lo.s32 $r5, $r4, $r1;  ≠  mul24.lo.u32 $r5, $r4, $r1;
            min.u32 $r3, $r1, $r3;  ≠  min.s32 $r3, $r1, $r3;
            abs.s32 $r1, $r0;  ≠  abs.u32 $r1, $r0;
            cvt.s32.s8 $r0, $r0.lo;  ≠  cvt.s32.s16 $r0, $r0.lo;
            mul24.half.lo.u32 $r3, $r0, $r3;  ≠  mul24.lo.u32 $r3, $r0, $r3;
            mul.half.wide.u16 $r15, $r0.hi, $r3.lo;  ≠  mul.half.lo.u16 $r15, $r0.hi, $r3.lo;
            mad.wide.u16 $r0, %ctaid.x, 0x00000100, $r0;  ≠  mad.lo.u16 $r0, %ctaid.x, 0x00000100, $r0;
            madp.wide.u16 $r1, $r1.hi, $r2.hi, $r3, $p0;  ≠  @$p3 mad.wide.u16 $r1, $r1.hi, $r2.hi, $r3;
            madp.wide.u16 $r1, $r1.hi, $r2.hi, $r3, $p1;
            madp.wide.u16 $r1, $r1.hi, $r2.hi, $r3, $p2;  ≠  @$p3 mad.wide.u16 $r1, -$r1.hi, $r2.hi, $r3;
            mul24.lo.u32 $t0, $r1, $r3; sub.u32 $r0, $r7, $t0;  ≠  @$p2 mad24.lo.u32 $r0, $r1, $r3, $r7;
            mad.wide.u16 $r1, $r1.hi, $r2.hi, constant1kernel[0x000c];  ≠  mad.wide.u16 $r1, $r1.hi, $r2.hi, constant1kernel[0x0006];
        "#]],
    );
}

#[test]
fn carries_take_the_forms_that_the_simulator_runs() {
    check(
        "IADD.C0 R1, R1, -R2;
        IADD.CARRY0 R3, R3, R4;
        IADD.CARRY0 R3 (C1.NE), R3, R4;
        IADD.CARRY0.C0 R3, R3, R4;
        IMAD.U24.C0 R0, R1, R2, R3;
        IMAD.U16.C0 R0, R1L, R2L, R3;
        IMAD.U24 R0 (C3), R1, R2, R3;",
        expect![[r#"
            sub.u32 $p0|$r1, $r1, $r2;  ≠  add.u32 $p0|$r1, $r1, -$r2;
            add.u32 $r3, $r3, $r4; @$p0.cf add.u32 $r3, $r3, 0x00000001;  ≠  addp.u32 $r3, $r3, $r4, $p0;
            @$p1.ne add.u32 $t0, $r3, $r4; @$p0.cf add.u32 $t0, $t0, 0x00000001; @$p1.ne mov.u32 $r3, $t0;  ≠  @$p1.ne addp.u32 $r3, $r3, $r4, $p0;
            mov.pred $tp0, $p0; mov.u32 $t0, $r3; mov.u32 $t1, $r4; add.u32 $p0|$r3, $t0, $t1; not.b32 $t1, $t1; @$tp0.cf sub.u32 $p0|$r3, $t0, $t1;  ≠  addp.u32 $p0|$r3, $r3, $r4, $p0;
            mul24.lo.u32 $t0, $r1, $r2; add.u32 $p0|$r0, $t0, $r3;  ≠  mad24.lo.u32 $p0|$r0, $r1, $r2, $r3;
            mad.wide.u16 $p0|$r0, $r1.lo, $r2.lo, $r3;
            mul24.lo.u32 $t0, $r1, $r2; add.u32 $r0, $r3, $t0; @$p0.cf add.u32 $r0, $r0, 0x00000001;  ≠  @$p3 mad24.lo.u32 $r0, $r1, $r2, $r3;
        "#]],
    );
}

#[test]
fn a_short_fetch_writes_every_channel() {
    check(
        "TEX32.NODEP R4, 0x0, 0x0, 0x1;",
        expect![[r#"
            tex.half.2d.v4.f32.f32 {$r4,$r5,$r6,$r7}, tex0, {$r4,$r5,_,_};  ≠  tex.1d.v4.f32.s32 {$r4,_,_,_}, tex0, {$r4,_,_,_};
        "#]],
    );
}

#[test]
fn memory_textures_and_loops() {
    check(
        "R2G.U16.U8 g [A1+0x1427], R6;
        TEX R4, 0x0, 0x0, 0x1, RGXA, 0x0;
        VOTE.ANY C0, C0.NE;
        PBK 0x48;
        PBK 0x30;
        BRK;
        BRK C0.NE;",
        expect![[r#"
            mov.u8 s[$ofs1+0x1427], $r3.lo;  ≠  mov.u8 s[$ofs1+0x509c], $r3.lo;
            tex.2d.v4.f32.f32 {$r4,$r5,_,$r6}, tex0, {$r4,$r5,_,_};  ≠  tex.1d.v4.f32.s32 {$r4,_,_,_}, tex0, {$r4,_,_,_};
            vote.any.pred $p0, $p0;  ≠  @$p0.ne vote.any $p0;
            nop;
            nop;
            bra l0x00000030;
            @$p0.ne bra l0x00000048;  ≠  @$p0.ne bra l0x00000030;
        "#]],
    );
}

#[test]
fn what_is_not_understood_is_untranslated() {
    check(
        "FADD.WILD R0, R1, R2;
        FROB R0, R1;
        IADD R0, |R1|, R2;
        IADD R0, R1;
        MOV R0 (C0.ODD), R1;
        BRK;
        S2R R0, SR0;",
        expect![[r#"
            // the modifier `.WILD` is unknown here
            // Tesla has no opcode `FROB` that ptxls knows
            // `|…|` and `~` are unknown on this operand
            // this form has 3 operands
            // the condition `ODD` is unknown
            // no PBK comes before it
            mov.u32 $r0, %laneid;// SR0 also holds the warp's and the processor's number, above the lane's
        "#]],
    );
}
