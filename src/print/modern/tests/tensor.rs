use expect_test::expect;

use super::check;

#[test]
fn products_over_a_warp() {
    check(
        "sm_90",
        expect![[r#"
            HMMA.16816.F32.BF16 R8, R4, R2, RZ;
                mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {$r8,$r9,$r10,$r11}, {$r4,$r5,$r6,$r7}, {$r2,$r3}, {0.0,0.0,0.0,0.0};
            HMMA.SP.16832.F16 R8, R4, R12, R8, R0, 0x1;
                mma.sp.sync.aligned.m16n8k32.row.col.f16.f16.f16.f16 {$r8,$r9}, {$r4,$r5,$r6,$r7}, {$r12,$r13,$r14,$r15}, {$r8,$r9}, $r0, 1;
            IMMA.16832.S8.U8.SAT R8, R4.ROW, R2.COL, R8;
                mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.u8.s32 {$r8,$r9,$r10,$r11}, {$r4,$r5,$r6,$r7}, {$r2,$r3}, {$r8,$r9,$r10,$r11};
            BMMA.168128.AND.POPC R8, R4.ROW, R2.COL, R8;
                mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.and.popc {$r8,$r9,$r10,$r11}, {$r4,$r5}, {$r2}, {$r8,$r9,$r10,$r11};
            DMMA.8x8x4.RZ R4, R2, R12, R8;
                mma.sync.aligned.m8n8k4.row.col.rz.f64.f64.f64.f64 {{$r4,$r5},{$r6,$r7}}, {{$r2,$r3}}, {{$r12,$r13}}, {{$r8,$r9},{$r10,$r11}};
        "#]],
    );
}

#[test]
fn volta_computes_a_part_at_each_step() {
    check(
        "sm_70",
        expect![[r#"
            HMMA.884.F32.F32.STEP1 R10, R4.ROW, R6.COL, R10;
                mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {$t0,$t1,$r10,$r11,$t2,$t3,$t4,$t5}, {$r4,$r5}, {$r6,$r7}, {0.0,0.0,$r10,$r11,0.0,0.0,0.0,0.0};
        "#]],
    );
}

#[test]
fn products_with_scaled_blocks() {
    check(
        "sm_120a",
        expect![[r#"
            QMMA.16832.F32.E4M3.E2M1 R4, R4, R12, R8;
                mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e4m3.e2m1.f32 {$r4,$r5,$r6,$r7}, {$r4,$r5,$r6,$r7}, {$r12,$r13}, {$r8,$r9,$r10,$r11};
            QMMA.SF.16832.F32.E4M3.E2M1.E8 R4, R4, R12, R8, R14, R15, UR4;
                bfe.u32 $t0, $ur4, 0, 2;
                bfe.u32 $t1, $ur4, 2, 1;
                bfe.u32 $t2, $ur4, 3, 2;
                bfe.u32 $t3, $ur4, 5, 2;
                mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e2m1.f32.ue8m0 {$r4,$r5,$r6,$r7}, {$r4,$r5,$r6,$r7}, {$r12,$r13}, {$r8,$r9,$r10,$r11}, $r14, {$t0.lo,$t1.lo}, $r15, {$t2.lo,$t3.lo};
            OMMA.SF.16864.F32.E2M1.E2M1.UE4M3.4X R4, R4, R12, R8, R14, R15, URZ;
                mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3 {$r4,$r5,$r6,$r7}, {$r4,$r5,$r6,$r7}, {$r12,$r13}, {$r8,$r9,$r10,$r11}, $r14, {0,0}, $r15, {0,0};
            OMMA.SF.SP.168128.F32.E2M1.E2M1.E8 R4, R8, R12, RZ, R4, R6, URZ, 0x0;
                mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0 {$r4,$r5,$r6,$r7}, {$r8,$r9,$r10,$r11}, {$r12,$r13,$r14,$r15}, {0.0,0.0,0.0,0.0}, $r4, 0, $r5, {0,0}, $r6, {0,0};
        "#]],
    );
}

#[test]
fn fragments_in_shared_memory() {
    check(
        "sm_100a",
        expect![[r#"
            LDSM.16.MT88.4 R4, [R15+0x800];
                ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {$r4,$r5,$r6,$r7}, [$r15+0x800];
            LDSM.U4x16P64TO8.MT1616 R4, [R4];
                ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8x16.b4x16_p64 {$r4,$r5}, [$r4];
            STSM.16.M88.2 [R0], R4;
                stmatrix.sync.aligned.m8n8.x2.shared.b16 [$r0], {$r4,$r5};
            MOVM.16.MT88 R0, R1;
                movmatrix.sync.aligned.m8n8.trans.b16 $r0, $r1;
        "#]],
    );
}

#[test]
fn products_over_four_warps() {
    check(
        "sm_90a",
        expect![[r#"
            WARPGROUP.ARRIVE;
                wgmma.fence.sync.aligned;
            HGMMA.64x8x16.F32.BF16 R24, gdesc[UR4].tnspB, RZ, !UPT;
                wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {$r24,$r25,$r26,$r27}, {$ur4,$ur5}, {$ur6,$ur7}, 0, 1, 1, 0, 1;
            HGMMA.SP.64x8x32.F32 R24, -R28, gdesc[UR4], R24, UP0, R32, 0x1;
                wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 {$r24,$r25,$r26,$r27}, {$r28,$r29,$r30,$r31}, {$ur6,$ur7}, $r32, 1, $up0, -1, 1, 0;
            IGMMA.64x8x32.S8.U8 R24, gdesc[UR8], R24, gsb0;
                wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.u8 {$r24,$r25,$r26,$r27}, {$ur8,$ur9}, {$ur10,$ur11}, 1;
                wgmma.commit_group.sync.aligned;
            WARPGROUP.DEPBAR.LE gsb0, 0x0;
                wgmma.wait_group.sync.aligned 0;
        "#]],
    );
}

#[test]
fn tensor_memory() {
    check(
        "sm_100a",
        expect![[r#"
            UTCHMMA gdesc[UR8], gdesc[UR10], tmem[UR6], tmem[UR4], idesc[UR5], UP0;
                activemask.b32 $t0;
                elect.sync _|$tp0, $t0;
                @$tp0 tcgen05.mma.cta_group::1.kind::f16 [$ur6], {$ur8,$ur9}, {$ur10,$ur11}, $ur5, $up0;
                // approximate: the element types and sparsity are in the instruction descriptor, so this shows the dense form of one kind
            UTCBAR [UR4], URZ;
                activemask.b32 $t0;
                elect.sync _|$tp0, $t0;
                @$tp0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [$ur4];
            UTCCP.T.S.4x32dp128bit tmem[UR4], gdesc[UR6];
                activemask.b32 $t0;
                elect.sync _|$tp0, $t0;
                @$tp0 tcgen05.cp.cta_group::1.32x128b.warpx4 [$ur4], {$ur6,$ur7};
            LDTM.x4 R4, tmem[UR4+0x10];
                tcgen05.ld.sync.aligned.32x32b.x4.b32 {$r4,$r5,$r6,$r7}, [$ur4+0x10];
            STTM.16dp128bit tmem[UR4], R2;
                tcgen05.st.sync.aligned.16x128b.x1.b32 [$ur4], {$r2,$r3};
        "#]],
    );
}

#[test]
fn tensor_memory_loads_that_compare() {
    check(
        "sm_107a",
        expect![[r#"
            LDTM.STAT.x2.MINABS.F32.NAN R7, R4, tmem[UR4];
                tcgen05.ld.red.sync.aligned.32x32b.x2.min.abs.NaN.f32 {$r4,$r5}, $r7, [$ur4];
            LDTM.STAT.16dp32bit_t16_t31.x2.MIN.S32 R7, R4, tmem[UR4+0x2];
                tcgen05.ld.red.sync.aligned.16x32bx2.x2.min.s32 {$r4,$r5}, $r7, [$ur4+0x2], 0;
                // approximate: this moves the data of half the lanes, where PTX moves both halves at once
            LDTM.STAT.x2.MAX R7, R4, tmem[UR4];
                tcgen05.ld.red.sync.aligned.32x32b.x2.max.u32 {$r4,$r5}, $r7, [$ur4];
            LDTM.SPARSIFY.U2.2TO4.x4.MAX.F32 R7, R4, tmem[UR4];
                tcgen05.ld.spcompress.sync.aligned.32x32b.x4.max.sp::2:4.f32.b2 {$r7}, {$r4,$r5}, [$ur4];
            LDTM.STAT.SPARSIFY.U2.2TO4.x4.MAX.F32 R6, R4, tmem[UR4];
                tcgen05.ld.red.spcompress.sync.aligned.32x32b.x4.max.sp::2:4.f32.b2 {$r6}, {$r4,$r5}, $r7, [$ur4];
        "#]],
    );
}

#[test]
fn nibbles_widen_across_a_quad() {
    check(
        "sm_90",
        expect![[r#"
            MOVM.U4TO8.M832 R4, R2;
                activemask.b32 $t0;
                bfe.u32 $t1, %laneid, 1, 1;
                shfl.sync.idx.b32 $t2, $r2, $t1, 0x1c03, $t0;
                add.s32 $t1, $t1, 2;
                shfl.sync.idx.b32 $t3, $r2, $t1, 0x1c03, $t0;
                bfi.b32 $t4, %laneid, 0, 4, 1;
                shr.u32 $t2, $t2, $t4;
                shr.u32 $t5, $t2, 4;
                prmt.b32 $t2, $t2, $t5, 0x5140;
                and.b32 $r4, $t2, 0xf0f0f0f;
                shr.u32 $t3, $t3, $t4;
                shr.u32 $t5, $t3, 4;
                prmt.b32 $t3, $t3, $t5, 0x5140;
                and.b32 $r5, $t3, 0xf0f0f0f;
                // approximate: only products use this, and they do not show the order of the columns, so that of `mma` is assumed
        "#]],
    );
}
