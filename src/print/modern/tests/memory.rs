use expect_test::expect;

use super::check;

#[test]
fn loads_and_stores() {
    check(
        "sm_90",
        expect![[r#"
            @!P0 LDG.E R7, desc[UR4][R2.64+0x200];
                @!$p0 ld.global.b32 $r7, [{$r2,$r3}+0x200];
            LDG.E.128.CONSTANT R4, desc[UR4][R2.64];
                ld.global.nc.v4.b32 {$r4,$r5,$r6,$r7}, [{$r2,$r3}];
            LDG.E.S16.STRONG.GPU R4, desc[UR4][R2.64+-0x2];
                ld.relaxed.gpu.global.s16 $r4, [{$r2,$r3}+-0x2];
            STG.E.EF.64 desc[UR4][R2.64], R4;
                st.global.L1::evict_first.b64 [{$r2,$r3}], {$r4,$r5};
            LD.E R5, desc[UR4][R4.64];
                ld.b32 $r5, [{$r4,$r5}];
            LDS.64 R2, [R9+UR4+0x90];
                add.s32 $t0, $r9, $ur4;
                ld.shared.b64 {$r2,$r3}, [$t0+0x90];
            STS.U8 [0x88], RZ;
                st.shared.u8 [0x88], 0;
            STL.128 [R1+0x10], R4;
                st.local.v4.b32 [$r1+0x10], {$r4,$r5,$r6,$r7};
            LDL.LU R0, [R1];
                ld.local.lu.b32 $r0, [$r1];
            QSPC.E.S P0, RZ, [R2];
                isspacep.shared $p0, {$r2,$r3};
            @!PT LDS RZ, [RZ];
                nop;
        "#]],
    );
}

#[test]
fn addresses_of_older_generations() {
    check(
        "sm_75",
        expect![[r#"
            LDG.E.SYS R4, [R18.U32+UR4+0x8];
                add.s64 $td0, {$r18,0}, {$ur4,$ur5};
                ld.global.b32 $r4, [$td0+0x8];
            LDG.E.SYS R4, [UR4];
                ld.global.b32 $r4, [{$ur4,$ur5}];
            LDS.U R0, [R3.X4+0x10];
                mul.lo.s32 $t0, $r3, 4;
                ld.shared.b32 $r0, [$t0+0x10];
        "#]],
    );
}

#[test]
fn bank_0_becomes_launch_sizes_and_parameters() {
    check(
        "sm_80",
        expect![[r#"
            MOV R1, c[0x0][0x28];
                mov.b32 $r1, 0x1000;
            MOV R0, c[0x0][0x10];
                mov.u32 $r0, %nctaid.y;
            LDC.U16 R2, c[0x0][0xc];
                bfe.u32 $r2, %nctaid.x, 0, 16;
            ULDC.S8 UR4, c[0x0][0x1];
                bfe.s32 $ur4, %ntid.x, 8, 8;
            IADD3 R0, R0, c[0x0][0x170], RZ;
                ld.param.b32 $t0, [pasted_params+16];
                add.s32 $r0, $r0, $t0;
            ULDC.64 UR4, c[0x0][0x160];
                ld.param.b64 {$ur4,$ur5}, [pasted_params];
            LDC R0, c[0x0][R2+0x164];
                mov.u32 $t0, pasted_params;
                add.s32 $t0, $t0, $r2;
                ld.param.b32 $r0, [$t0+0x4];
            ULDC.64 UR4, c[0x0][0x118];
                ld.const.b64 {$ur4,$ur5}, constant0[0x0118];
            LDC.64 R2, c[0x3][R8+0x10];
                ld.const.b64 {$r2,$r3}, constant3[$r8+0x0010];
            MOV R0, c[0x0][0x1c];
                cvta.shared.u64 {$t0,$r0}, 0;
            MOV R0, c[0x0][0xf0];
                mov.b32 $r0, constant0[0x00f0];
                // approximate: the driver supplies this part of bank 0, and PTX has no name for it
            S2R R0, SR_LMEMHIOFF;
                mov.b32 $r0, 0;
        "#]],
    );
}

#[test]
fn atomics() {
    check(
        "sm_90",
        expect![[r#"
            ATOMG.E.ADD.STRONG.GPU PT, R0, desc[UR4][R2.64], R5;
                atom.global.add.u32 $r0, [{$r2,$r3}], $r5;
            ATOMG.E.CAS.64.STRONG.SYS PT, R4, [R2], R4, R6;
                atom.sys.global.cas.b64 {$r4,$r5}, [{$r2,$r3}], {$r4,$r5}, {$r6,$r7};
            REDG.E.ADD.F32.FTZ.RN.STRONG.GPU desc[UR4][R2.64], R5;
                red.global.add.f32 [{$r2,$r3}], $r5;
            REDG.E.ADD.F32.RN.STRONG.GPU desc[UR4][R2.64], R5;
                red.global.add.noftz.f32 [{$r2,$r3}], $r5;
            ATOM.E.ADD.F16x2.RN.STRONG.GPU P0, RZ, desc[UR4][R2.64], R5;
                isspacep.global $tp0, {$r2,$r3};
                @$tp0 red.add.noftz.f16x2 [{$r2,$r3}], $r5;
                mov.pred $p0, $tp0;
            ATOMS.POPC.INC.32 RZ, [R0+URZ];
                red.shared.add.u32 [$r0], 1;
            ATOMS.CAST.SPIN R5, [R0], R4, R5;
                atom.shared.cas.b32 $t0, [$r0], $r4, $r5;
                setp.eq.b32 $tp0, $t0, $r4;
                selp.b32 $r5, 1, 0, $tp0;
            LDGMC.E.F32ADD.BF16x8.RN.STRONG.SYS R4, [R2.64+URZ];
                multimem.ld_reduce.relaxed.sys.global.add.acc::f32.v4.bf16x2 {$r4,$r5,$r6,$r7}, [{$r2,$r3}];
        "#]],
    );
}

#[test]
fn fences_and_caches() {
    check(
        "sm_100",
        expect![[r#"
            MEMBAR.SC.GPU;
                fence.sc.gpu;
            MEMBAR.ALL.CTA;
                fence.acq_rel.cta;
            FENCE.VIEW.ASYNC.S;
                fence.proxy.async.shared::cta;
            CCTL.IVALL;
                fence.acquire.gpu;
            CCTL.E.PF2 [R2];
                prefetch.L2 [{$r2,$r3}];
            CCTL.E.PML2 [R2];
                prefetch.L2::evict_last [{$r2,$r3}];
            CCTLL.PF1 [R2];
                prefetch.local.L1 [$r2];
            CCTL.E.C.LDCU.IV.DEEP [UR8];
                fence.proxy.tensormap::generic.acquire.gpu [{$ur8,$ur9}], 128;
            ERRBAR;
                nop;
        "#]],
    );
}

#[test]
fn asynchronous_copies() {
    check(
        "sm_90",
        expect![[r#"
            LDGSTS.E.BYPASS.LTC128B.128 [R15], desc[UR4][R12.64], P0;
                selp.b32 $t0, 16, 0, $p0;
                cp.async.cg.shared.global.L2::128B [$r15], [{$r12,$r13}], 16, $t0;
            LDGSTS.E.64.ZFILL [R15], desc[UR4][R12.64];
                cvt.u32.u64 $t0, {$r12,$r13};
                and.b32 $t0, $t0, 7;
                sub.s32 $t0, 8, $t0;
                and.b64 $td0, {$r12,$r13}, -8;
                cp.async.ca.shared.global [$r15], [$td0], 8, $t0;
            LDGDEPBAR;
                cp.async.commit_group;
            DEPBAR.LE SB0, 0x1;
                cp.async.wait_group 1;
            ARRIVES.LDGSTSBAR.64.TRANSCNT [UR4];
                cp.async.mbarrier.arrive.shared.b64 [$ur4];
            STAS.64 [R2.64], R4;
                st.async.shared::cluster.mbarrier::complete_tx::bytes.b64 [$r2], {$r4,$r5}, [$r3];
        "#]],
    );
}

#[test]
fn transaction_barriers() {
    check(
        "sm_90",
        expect![[r#"
            SYNCS.EXCH.64 URZ, [UR6], UR4;
                bfe.u32 $t0, $ur4, 1, 20;
                sub.s32 $t0, 0x100000, $t0;
                mbarrier.init.shared.b64 [$ur6], $t0;
            SYNCS.ARRIVE.TRANS64.A1T0 R2, [UR4], RZ;
                mbarrier.arrive.shared.b64 {$r2,$r3}, [$ur4];
            SYNCS.ARRIVE.TRANS64 RZ, [UR4], R0;
                mbarrier.arrive.expect_tx.shared.b64 _, [$ur4], $r0;
            SYNCS.ARRIVE.TRANS64.TMASK.ART0 R2, [R0+URZ], R5;
                mbarrier.arrive.noComplete.shared.b64 {$r2,$r3}, [$r0], $r5;
            SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR4], R3;
                shr.u32 $t0, $r3, 31;
                mbarrier.try_wait.parity.shared.b64 $p0, [$ur4], $t0;
            SYNCS.PHASECHK.TRANS64.TRYWAIT PT, [UR6], R3;
                shr.u32 $t0, $r3, 31;
                mbarrier.try_wait.parity.shared.b64 $tp0, [$ur6], $t0;
        "#]],
    );
}

#[test]
fn bulk_copies_are_issued_by_one_lane() {
    check(
        "sm_100a",
        expect![[r#"
            UBLKCP.S.G [UR4], [UR6], UR8;
                mul.wide.u16 $t0, $ur8.lo, 16;
                activemask.b32 $t1;
                elect.sync _|$tp0, $t1;
                @$tp0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$ur4], [{$ur6,$ur7}], $t0, [$ur5];
            UBLKRED.G.S.ADD.S32.STRONG.SYS [UR8], [UR7], UR6;
                mul.wide.u16 $t0, $ur6.lo, 16;
                activemask.b32 $t1;
                elect.sync _|$tp0, $t1;
                @$tp0 cp.reduce.async.bulk.relaxed.sys.global.shared::cta.bulk_group.add.s32 [{$ur8,$ur9}], [$ur7], $t0;
            UTMALDG.2D.MULTICAST [UR8], [UR4], UR6, desc[UR14];
                activemask.b32 $t0;
                elect.sync _|$tp0, $t0;
                @$tp0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint [$ur8], [{$ur4,$ur5}, {$ur10,$ur11}], [$ur9], $ur6.hi, {$ur14,$ur15};
            UTMALDG.4D.IM2COL [UR8], [UR4], UR6;
                bfe.u32 $t0, $ur6, 0, 8;
                bfe.u32 $t1, $ur6, 8, 8;
                activemask.b32 $t2;
                elect.sync _|$tp0, $t2;
                @$tp0 cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [$ur8], [{$ur4,$ur5}, {$ur10,$ur11,$ur12,$ur13}], [$ur9], {$t0.lo,$t1.lo};
            UTMASTG.2D.SCATTER4 [UR8], [UR6];
                activemask.b32 $t0;
                elect.sync _|$tp0, $t0;
                @$tp0 cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group [{$ur6,$ur7}, {$ur9,$ur10,$ur11,$ur12,$ur13}], [$ur8];
            UTMACCTL.PF [UR4];
                prefetch.tensormap [{$ur4,$ur5}];
            UTMACMDFLUSH;
                cp.async.bulk.commit_group;
            UGETNEXTWORKID.BROADCAST [UR6], [UR7];
                activemask.b32 $t0;
                elect.sync _|$tp0, $t0;
                @$tp0 clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [$ur6], [$ur7];
        "#]],
    );
}

#[test]
fn textures() {
    check(
        "sm_75",
        expect![[r#"
            TEX.SCR.B.LL RZ, R0, R4, R6, 2D, 0x1;
                tex.level.2d.v4.f32.f32 {$r0,$t0,$t1,$t2}, [{$r6,0}, {$r4,$r5}], $r7;
            TEX.B.LL.AOFFI.DC R6, R4, R32, R8, ARRAY_2D;
                bfe.s32 $t0, $r10, 0, 4;
                bfe.s32 $t1, $r10, 4, 4;
                tex.level.a2d.v4.f32.f32 {$r4,$r5,$r6,$r7}, [{$r8,0}, {$r32,$r33,$r34,$r34}], $r9, {$t0,$t1}, $r11;
            TLD.SCR.LZ RZ, R0, R2, 0x0, 0x5a, 1D, 0x1;
                ld.param.b32 $t0, [pasted_params+8];
                tex.base.1d.v4.f32.s32 {$r0,$t1,$t2,$t3}, [{$t0,0}, {$r2}];
            TLD.B.LZ.MS R16, R2, R16, R2, ARRAY_2D, 0xd;
                tex.base.a2dms.v4.f32.s32 {$r2,$t0,$r3,$r16}, [{$r2,0}, {$r3,$r16,$r17,$r18}];
            TLD.SCR.B.F16.RN.LZ R4, R0, R4, R9, 1D;
                tex.base.1d.v2.f16x2.s32 {$r0,$r4}, [{$r9,0}, {$r4}];
            TLD4.B.B R6, R4, R10, R12, 2D;
                tld4.b.2d.v4.f32.f32 {$r4,$r5,$r6,$r7}, [{$r12,0}, {$r10,$r11}];
            TXD.B R6, R4, R8, R32, ARRAY_2D;
                tex.grad.a2d.v4.f32.f32 {$r4,$r5,$r6,$r7}, [{$r8,0}, {$r11,$r9,$r10,$r10}], {$r32,$r34}, {$r33,$r35};
            TEX.SCR.B.LL RZ, R0, R4, R6, 5D, 0x1;
                // untranslated: this form of `TEX` is not understood
        "#]],
    );
}

#[test]
fn textures_of_maxwell() {
    check(
        "sm_52",
        expect![[r#"
            TEXS.T R2, R0, R4, R5, 0x52, 2D, RGB;
                ld.param.b32 $t0, [pasted_params+8];
                tex.2d.v4.f32.f32 {$r0,$r1,$r2,$t1}, [{$t0,0}, {$r4,$r5}];
            TLDS.LZ.T RZ, R0, R2, 0x50, 1D, R;
                ld.param.b32 $t0, [pasted_params];
                tex.base.1d.v4.f32.s32 {$r0,$t1,$t2,$t3}, [{$t0,0}, {$r2}];
            TLD.B.LZ.P R4, R10, R8, 0x0, 1D, 0xf;
                tex.base.1d.v4.f32.s32 {$r4,$r5,$r6,$r7}, [{$r8,0}, {$r10}];
        "#]],
    );
}

#[test]
fn surfaces() {
    check(
        "sm_90",
        expect![[r#"
            SULD.D.BA.2D.64.STRONG.SM.TRAP R2, [R4], UR8, 0x0;
                suld.b.2d.v2.b32.trap {$r2,$r3}, [{$ur8,0}, {$r4,$r5}];
            SUST.D.BA.2D_ARRAY.EF.STRONG.SM.IGN [R4], R9, UR8, 0x0;
                sust.b.a2d.cs.b32.zero [{$ur8,0}, {$r6,$r4,$r5,$r5}], {$r9};
            SURED.D.BA.2D.MIN.U64.STRONG.SYS.TRAP [R8], R4, UR8, 0x0;
                sured.b.min.2d.u64.trap [{$ur8,0}, {$r8,$r9}], {$r4,$r5};
        "#]],
    );
}

#[test]
fn queries_and_formatted_surfaces() {
    check(
        "sm_80",
        expect![[r#"
            TXQ.B RZ, R5, R4, TEX_HEADER_DIMENSION, 0x2;
                txq.level.height.b32 $r5, [{$r4,0}], $r5;
            SUST.P.2D.STRONG.SM.RG.TRAP [R4], R6, R0;
                sust.p.2d.v2.b32.trap [{$r0,0}, {$r4,$r5}], {$r6,$r7};
            SUST.P.1D.STRONG.SM [R5], R8, R0;
                sust.p.1d.v4.b32.clamp [{$r0,0}, {$r5}], {$r8,$r9,$r10,$r11};
            SURED.D.1D.ADD.STRONG.SYS.TRAP [R5], R4, R0;
                sured.p.add.1d.b32.trap [{$r0,0}, {$r5}], $r4;
        "#]],
    );
    check(
        "sm_120",
        expect![[r#"
            TXQ RZ, R5, R0, TEX_HEADER_DIMENSION, UR4, 0x0, 0x4;
                txq.level.depth.b32 $r5, [{$ur4,0}], $r0;
        "#]],
    );
}

#[test]
fn a_quad_samples_with_gradients() {
    check(
        "sm_80",
        expect![[r#"
            BMOV.32 B15, MACTIVE;
                activemask.b32 $b15;
            BMOV.32.PQUAD MACTIVE, B15;
                nop;
                // approximate: this turns the idle lanes of each quad on or off, which PTX cannot do
            FSWZADD.NDV R20, R21, R20, ZPPPZPPP;
                and.b32 $t0, %lanemask_eq, 0x55555555;
                setp.ne.b32 $tp0, $t0, 0;
                selp.f32 $t1, 0.0, $r21, $tp0;
                add.rn.f32 $r20, $t1, $r20;
            TEX.SCR.B.NDV R20, R18, R20, R18, 3D;
                tex.3d.v4.f32.f32 {$r18,$r19,$r20,$r21}, [{$r19,0}, {$r20,$r21,$r18,$r18}];
                // approximate: the coordinates in the quad's other lanes pick the mipmap level, where `tex` reads the first
            MOV R11, R18, 0x1;
                and.b32 $t0, %lanemask_eq, 0x11111111;
                setp.ne.b32 $tp0, $t0, 0;
                @$tp0 mov.b32 $r11, $r18;
        "#]],
    );
}

#[test]
fn a_copy_to_the_fabric_counts_its_bytes() {
    check(
        "sm_103a",
        expect![[r#"
            UBLKRED.G.S.ADD.COUNTED.STRONG.SYS [UR4], [UR8], UR10;
                mul.wide.u16 $t0, $ur10.lo, 16;
                activemask.b32 $t1;
                elect.sync _|$tp0, $t1;
                @$tp0 cp.reduce.async.bulk.relaxed.sys.global.shared::cta.bulk_group.add.u32 [{$ur4,$ur5}], [$ur8], $t0;
                activemask.b32 $t2;
                elect.sync _|$tp1, $t2;
                @$tp1 red.global.add.u64 [{$ur6,$ur7}], {$t0,0};
                // approximate: the counter grows as the bytes arrive, which PTX says only of a fabric's endpoint, not of an address
        "#]],
    );
}
