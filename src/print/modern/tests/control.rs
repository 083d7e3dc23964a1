use expect_test::expect;

use super::check;

#[test]
fn branches_calls_and_convergence_barriers() {
    check(
        "sm_80",
        expect![[r#"
            /*0000*/ BSSY B0, 0x60;
                activemask.b32 $b0;
            /*0010*/ @P0 BRA P1, 0x50;
                and.pred $tp0, $p0, $p1;
                @$tp0 bra l0x00000050;
            /*0020*/ @P2 BREAK B0;
                l0x00000020:
                @$p2 break $b0;
            /*0030*/ MOV R4, 0x50;
                mov.b32 $r4, 80;
            /*0040*/ CALL.REL.NOINC 0x80;
                callp l0x00000080;
            /*0050*/ BSYNC B0;
                l0x00000050:
                bar.warp.sync $b0;
            /*0060*/ @!P0 CALL.REL.NOINC 0x0020;
                @!$p0 bra l0x00000020;
            /*0070*/ EXIT;
                exit;
            /*0080*/ BPT.TRAP 0x1;
                l0x00000080:
                trap;
            /*0090*/ RET.REL.NODEC R4 0x0;
                retp;
        "#]],
    );
}

#[test]
fn an_excerpt_may_jump_out_of_itself() {
    check(
        "sm_80",
        expect![[r#"
            @P0 BRA 0x10;
                @$p0 bra l0x00000010;
            @!P1 BRA `(.L_x_3);
                @!$p1 bra _L_x_3;
            CALL.REL.NOINC 0x580;
                callp l0x00000580;
            CALL.ABS.NOINC `(vprintf);
                callp vprintf;
            BRX R4 -0x50;
                brx $r4;
                // approximate: without the ELF the targets are unknown; the register holds one's SASS address
        "#]],
    );
}

#[test]
fn before_volta_a_stack_holds_the_targets() {
    check(
        "sm_52",
        expect![[r#"
            /*0008*/ PBK 0x50;
                ssy l0x00000050;
            /*0010*/ SSY 0x38;
                ssy l0x00000038;
            /*0018*/ @P0 SYNC;
                @$p0 bra l0x00000038;
            /*0028*/ @P1 BRK;
                @$p1 bra l0x00000050;
            /*0030*/ SYNC;
                bra l0x00000038;
            /*0038*/ CAL 0x58;
                l0x00000038:
                callp l0x00000058;
            /*0048*/ BRK;
                bra l0x00000050;
            /*0050*/ EXIT;
                l0x00000050:
                exit;
            /*0058*/ RET;
                l0x00000058:
                retp;
        "#]],
    );
}

#[test]
fn the_cases_of_an_unknown_jump_table_share_its_stack() {
    check(
        "sm_52",
        expect![[r#"
            /*0008*/ SSY 0x30;
                ssy l0x00000030;
            /*0010*/ BRX R4 -0x18;
                brx $r4;
                // approximate: without the ELF the targets are unknown; the register holds one's SASS address
            /*0018*/ SYNC;
                bra l0x00000030;
            /*0028*/ SYNC;
                bra l0x00000030;
            /*0030*/ EXIT;
                l0x00000030:
                exit;
            /*0038*/ SYNC;
                bra pushed_address;
                // approximate: this listing does not show which instruction pushed the address
        "#]],
    );
}

#[test]
fn kepler_rejoins_after_any_instruction() {
    check(
        "sm_35",
        expect![[r#"
            /*0008*/ SSY 0x20;
                ssy l0x00000020;
            /*0010*/ @P0 NOP.S;
                @$p0 bra l0x00000020;
            /*0018*/ MOV.S R0, R1;
                mov.b32 $r0, $r1;
                bra l0x00000020;
            /*0020*/ EXIT;
                l0x00000020:
                exit;
        "#]],
    );
}

#[test]
fn barriers_shuffles_and_votes() {
    check(
        "sm_90",
        expect![[r#"
            BAR.SYNC.DEFER_BLOCKING 0x0;
                bar.sync 0;
            BAR.ARV 0x1, 0x80;
                bar.arrive 1, 128;
            BAR.RED.OR.DEFER_BLOCKING 0x0, P0;
                bar.red.or.pred $tp0, 0, $p0;
                selp.b32 $br, 1, 0, $tp0;
            B2R.RESULT RZ, P1;
                setp.ne.b32 $p1, $br, 0;
            SHFL.BFLY PT, R3, R2, 0x10, 0x1f;
                activemask.b32 $t0;
                shfl.sync.bfly.b32 $r3, $r2, 16, 31, $t0;
            VOTE.ANY R3, PT, !P0;
                activemask.b32 $t0;
                vote.sync.ballot.b32 $r3, !$p0, $t0;
            VOTEU.ALL UP0, P0;
                activemask.b32 $t0;
                vote.sync.all.pred $up0, $p0, $t0;
            MATCH.ANY R5, R5;
                activemask.b32 $t0;
                match.any.sync.b32 $r5, $r5, $t0;
            REDUX.SUM.S32 UR6, R4;
                activemask.b32 $t0;
                redux.sync.add.s32 $ur6, $r4, $t0;
            ELECT P1, URZ, PT;
                activemask.b32 $t0;
                elect.sync _|$p1, $t0;
            UCGABAR_ARV;
                barrier.cluster.arrive.relaxed;
        "#]],
    );
}

#[test]
fn a_group_of_lanes_votes_alone_after_an_exclusive_warpsync() {
    check(
        "sm_120",
        expect![[r#"
            WARPSYNC.EXCLUSIVE R9;
                bar.warp.sync $r9;
            VOTE.ANY R9, PT, P0;
                vote.sync.ballot.b32 $r9, $p0, $r9;
            VOTE.ANY R8, PT, P0;
                activemask.b32 $t0;
                vote.sync.ballot.b32 $r8, $p0, $t0;
        "#]],
    );
}

#[test]
fn lanes_that_disagree_take_the_slow_path_together() {
    check(
        "sm_90",
        expect![[r#"
            R2UR UR4, R6;
                mov.b32 $ur4, $r6;
            R2UR P1, URZ, R6;
                activemask.b32 $t0;
                bfind.u32 $t1, $t0;
                shfl.sync.idx.b32 $t2, $r6, $t1, 31, $t0;
                setp.ne.b32 $p1, $r6, $t2;
            @!P1 BRA.DIV UR6, 0x540;
                activemask.b32 $t0;
                vote.sync.ballot.b32 $t1, !$p1, $t0;
                and.b32 $t2, $t1, $ur6;
                setp.ne.b32 $tp0, $t2, $ur6;
                @$tp0 bra l0x00000540;
            @P0 R2UR.OR P1, UR5, R9;
                activemask.b32 $t0;
                vote.sync.ballot.b32 $t1, $p0, $t0;
                setp.ne.b32 $tp0, $t1, 0;
                bfind.u32 $t1, $t1;
                @$tp0 shfl.sync.idx.b32 $ur5, $r9, $t1, 31, $t0;
                @$p0 setp.ne.or.b32 $p1, $r9, $ur5, $p1;
            @P0 BRA.U.ANY 0x120;
                activemask.b32 $t0;
                vote.sync.any.pred $tp0, $p0, $t0;
                @$tp0 bra l0x00000120;
        "#]],
    );
}

#[test]
fn instructions_that_steer_the_machine() {
    check(
        "sm_90",
        expect![[r#"
            NANOSLEEP.WARP R5;
                nanosleep.u32 $r5;
            YIELD;
                nop;
            PMTRIG 0x8;
                pmevent.mask 0x8;
            ACQBULK;
                griddepcontrol.wait;
            USETMAXREG.TRY_ALLOC.CTAPOOL UP0, 0xe8;
                setmaxnreg.inc.sync.aligned.u32 232;
                mov.pred $up0, 1;
            CS2R R2, SR_CLOCKLO;
                mov.u64 {$r2,$r3}, %clock64;
            BMOV.32.CLEAR R16, B6;
                mov.b32 $r16, $b6;
                mov.b32 $b6, 0;
        "#]],
    );
}

#[test]
fn early_barriers_name_their_results() {
    check(
        "sm_20",
        expect![[r#"
            BAR.RED.POPC RZ, RZ;
                bar.sync 0;
            BAR.RED.POPC R2, RZ, P1;
                bar.red.popc.u32 $r2, 0, $p1;
        "#]],
    );
    check(
        "sm_30",
        expect![[r#"
            BAR.RED.POPC R0, P0, 0x0;
                bar.sync 0;
                // approximate: old listings print a plain barrier so, and it is taken to write no result
        "#]],
    );
}
