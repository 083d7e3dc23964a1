//! One row for each opcode from Fermi to Blackwell.
//!
//! A row gives the name, the leading operands that are written, a sentence for hover, and any of
//! the methods of [`Row`]. What the instruction computes is in its rule, in `ir/lift/modern`.
//! A row has the kind in brackets above it, unless it accesses memory or names another.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::row::Clue::{Chip, Era};
use super::row::Flow::{Call, Exit, IndirectJump, Jump, Pop, Push, Return};
use super::row::Widths::{Pairs, Surface, TextureQuery};
use super::row::{Pushed, Row};
use crate::isa::Space::{Const, Generic, Global, Local, Shared};
use crate::isa::{Generation, InstructionKind as Kind};

macro_rules! opcodes {
    ($([$kind:ident] $($name:ident: $results:literal, $summary:literal $(, $method:ident($($argument:expr)?))*;)*)*) => {
        /// A uniform twin, such as `UIADD3`, has the opcode of its ordinary form.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "listings spell them so")]
        pub enum Opcode {
            $($($name,)*)*
        }

        /// In the order of [`Opcode`].
        static ROWS: &[(Opcode, Row)] = &[
            $($((Opcode::$name, Row::new(stringify!($name), Kind::$kind, $results, $summary)$(.$method($($argument)?))*),)*)*
        ];
    };
}

impl Opcode {
    /// `name` has no modifiers.
    pub fn named(name: &str) -> Option<Opcode> {
        static BY_NAME: LazyLock<FxHashMap<String, Opcode>> = LazyLock::new(|| {
            let twins = ROWS.iter().filter(|(_, row)| row.has_uniform_twin);
            let twins = twins.map(|(opcode, row)| (format!("U{}", row.name), *opcode));
            ROWS.iter().map(|(opcode, row)| (row.name.to_owned(), *opcode)).chain(twins).collect()
        });
        BY_NAME.get(name).copied()
    }

    pub fn row(self) -> &'static Row {
        &ROWS[self as usize].1
    }

    /// Whether a last modifier `.S` adds a `SYNC`, as it did before Maxwell. A guessed generation rules out nothing.
    pub fn rejoins(opcode: Option<Opcode>, generation: Generation, is_guessed: bool) -> bool {
        let is_early = generation < Generation::Maxwell;
        opcode.map_or(is_early, |it| !it.row().names_spaces && (is_early || is_guessed))
    }
}

opcodes! {
    // Integer arithmetic
    [Integer]
    IADD: "rp", "Adds two integers.";
    IADD32I: "r", "Adds a 32-bit immediate to an integer.", suggests(Era(52));
    ISUB: "r", "Subtracts one integer from another.";
    IADD3: "rpp", "Adds three integers. Predicates after the result take the carries.", uniform_twin();
    VIADD: "r", "Adds two integers, or their packed halves or bytes.", uniform_twin(), suggests(Chip(90));
    ISCADD: "r", "Shifts the first source left by the last operand, and adds the second.", suggests(Era(52));
    ISCADD32I: "r", "Shifts the first source left by the last operand, and adds a 32-bit immediate.";
    LEA: "prp", "Shifts an index left and adds a base, as address arithmetic does.", uniform_twin();
    CLEA: "rp", "Computes an address in constant memory from a base and an index.", uniform_twin();
    IMAD: "rp", "Multiplies two integers and adds a third. Compilers also use it to move, add and shift.", uniform_twin();
    IMAD32I: "r", "Multiplies an integer by a 32-bit immediate and adds another.";
    IMADSP: "r", "Multiplies parts of two integers and adds part of a third.";
    IMUL: "r", "Multiplies two integers.";
    IMUL32I: "r", "Multiplies an integer by a 32-bit immediate.";
    CLMAD: "r", "Multiplies two 64-bit values without carries, and XORs one half of the product with a third.", widths(Pairs);
    XMAD: "r", "Multiplies two 16-bit halves and adds a 32-bit value. Three of them make a 32-bit multiply.", suggests(Chip(52));
    IDP: "r", "Adds a dot product of packed bytes or halves to an integer.";
    IDP4A: "r", "Adds the dot product of two sets of four bytes to an integer.";
    IABS: "r", "Takes the absolute value of an integer.", uniform_twin();
    IMNMX: "ppr", "Takes the smaller of two integers if the predicate is true, else the larger.", uniform_twin();
    VIMNMX: "rpp", "Takes the smaller of two integers, or packed ones, if the predicate is true, else the larger.", uniform_twin(), suggests(Chip(90));
    VIMNMX3: "r", "Takes the smallest of three integers if the predicate is true, else the largest.";
    VIADDMNMX: "r", "Adds two integers, then takes the smaller of that and a third if the predicate is true, else the larger.";
    ISAD: "r", "Adds the absolute difference of two integers to a third.";
    VABSDIFF: "r", "Adds the absolute difference of two integers to a third.";
    VABSDIFF2: "r", "Takes the absolute differences of two pairs of halves.";
    VABSDIFF4: "r", "Takes the absolute differences of two sets of four bytes.";
    VADD: "r", "Adds selected bytes, halves or words, then combines the sum with a third value.";
    VMAD: "r", "Multiplies selected bytes, halves or words, and adds a third value.";
    VMNMX: "r", "Takes the minimum or maximum of selected bytes, halves or words, then combines it with a third value.";
    VSET: "r", "Compares selected bytes, halves or words, then combines the result with a third value.";
    VSETP: "pp", "Compares selected bytes, halves or words, and sets predicates.";
    VSHL: "r", "Shifts a selected byte, half or word left, then combines it with a third value.";
    VSHR: "r", "Shifts a selected byte, half or word right, then combines it with a third value.";

    // Bits
    LOP: "pr", "Combines two values bit by bit.", uniform_twin(), suggests(Era(52));
    LOP32I: "pr", "Combines a value with a 32-bit immediate, bit by bit.", uniform_twin(), suggests(Era(52));
    LOP3: "pr", "Combines three values bit by bit, by the truth table in the immediate.", uniform_twin();
    SHL: "r", "Shifts left.", uniform_twin(), suggests(Era(52));
    SHR: "r", "Shifts right, copying the sign unless it is unsigned.", uniform_twin(), suggests(Era(52));
    SHF: "r", "Shifts the 64 bits made of the last source (high) and the first (low), and keeps one word.", uniform_twin();
    BFE: "r", "Extracts a bit field. The second source has its position in byte 0 and its length in byte 1.", suggests(Era(52));
    BFI: "r", "Inserts a bit field into the last source. The second has its position in byte 0 and its length in byte 1.";
    BMSK: "r", "Makes a mask of ones from a position and a length.", uniform_twin();
    SGXT: "r", "Keeps the low bits of a value, and extends them to 32.", uniform_twin();
    BREV: "r", "Reverses the order of the bits.", uniform_twin();
    FLO: "rp", "Finds the highest set bit, or gives -1.", uniform_twin();
    POPC: "r", "Counts the set bits.", uniform_twin();
    PRMT: "r", "Picks four of the eight bytes of the first and last sources, by the nibbles of the second.", uniform_twin();

    // Moves, comparisons and predicates
    [Move]
    MOV: "r", "Copies a value.", uniform_twin();
    MOV32I: "r", "Loads a 32-bit immediate.", suggests(Era(52));
    SEL: "r", "Takes the first source if the predicate is true, else the second.", uniform_twin();
    FSEL: "r", "Takes the first float if the predicate is true, else the second.", uniform_twin();
    ICMP: "r", "Takes the first source if the third compares as stated with zero, else the second.";
    FCMP: "r", "Takes the first source if the third, a float, compares as stated with zero, else the second.";
    [Integer]
    ISET: "r", "Compares two integers, and writes all ones or zero.";
    VISET: "r", "Compares packed halves or bytes, and writes all ones in each that passes, else zero.";
    ISETP: "pp", "Compares two integers, combines the result with a predicate, and sets predicates.", uniform_twin();
    PSET: "r", "Combines three predicates, and writes all ones or zero.";
    PSETP: "pp", "Combines three predicates.", uniform_twin();
    PLOP3: "pp", "Combines three predicates by the truth tables in the immediates, one for each result.", uniform_twin(), suggests(Era(80));
    CSET: "r", "Tests the condition code, and writes all ones or zero.";
    CSETP: "pp", "Tests the condition code, and sets predicates.";
    [Move]
    P2R: "r", "Packs the predicates that the mask selects into bits of a register.";
    R2P: "r", "Sets the predicates that the mask selects from bits of a register.";
    UP2UR: "r", "Packs the uniform predicates that the mask selects into bits of a uniform register.";
    UR2UP: "r", "Sets uniform predicates from bits of a uniform register.";
    R2UR: "pr", "Copies a value that the warp's active lanes agree on into a uniform register.";
    S2R: "r", "Reads a special register.";
    S2UR: "r", "Reads a special register into a uniform register.", suggests(Era(80));
    CS2R: "r", "Reads a special register with fixed latency. With `SRZ`, it clears registers.";
    CS2UR: "r", "Reads a special register into uniform registers, with fixed latency.";
    RPCMOV: "r", "Moves a word to or from the return-address register, which compilers use as spare storage.";
    LEPC: "r", "Loads a code address, usually the one that a call returns to.", widths(Pairs);
    ULEPC: "r", "Loads a code address into uniform registers.", widths(Pairs);

    // Floating point
    [Float]
    FADD: "r", "Adds two floats.", uniform_twin();
    FADD32I: "r", "Adds a 32-bit immediate to a float.";
    FMUL: "r", "Multiplies two floats.", uniform_twin();
    FMUL32I: "r", "Multiplies a float by a 32-bit immediate.";
    FFMA: "r", "Multiplies two floats and adds a third, rounding once.", uniform_twin();
    FFMA32I: "r", "Multiplies a float by a 32-bit immediate and adds another, rounding once.";
    FADD2: "r", "Adds two pairs of floats.";
    FMUL2: "r", "Multiplies two pairs of floats.";
    FFMA2: "r", "Multiplies two pairs of floats and adds a third pair.";
    FHADD: "r", "Adds a 16-bit float to a 32-bit one.", uniform_twin();
    FHFMA: "r", "Multiplies two 16-bit floats and adds a 32-bit one.", uniform_twin();
    FHADD2: "r", "Adds two pairs of floats, of the formats that follow the result's.";
    FHMUL2: "r", "Multiplies two pairs of floats, and narrows the products.";
    FHFMA2: "r", "Multiplies a pair of 16-bit floats by a pair of 32-bit ones, and adds a third pair.";
    FMNMX: "r", "Takes the smaller of two floats if the predicate is true, else the larger.", uniform_twin();
    FMNMX3: "r", "Takes the smallest of three floats if the predicate is true, else the largest.";
    FSET: "r", "Compares two floats, and writes all ones (or 1.0) or zero.", uniform_twin();
    FSETP: "pp", "Compares two floats, combines the result with a predicate, and sets predicates.", uniform_twin();
    FCHK: "p", "Says whether a division's operands are too large, small or special for the short sequence.";
    FRND: "r", "Rounds a float to a whole number.", uniform_twin(), kind(Kind::Conversion);
    FSWZ: "r", "Combines floats from the four lanes of a quad.";
    FSWZADD: "r", "Adds or subtracts floats in a way that depends on the lane's place in its quad.";
    MUFU: "r", "Approximates a function on the special-function unit.", kind(Kind::Transcendental);
    RRO: "r", "Reduces the range of an argument for the `MUFU` sine, cosine or exponential that follows.", suggests(Era(52)), kind(Kind::Transcendental);
    [Double]
    DADD: "r", "Adds two doubles.", widths(Pairs);
    DMUL: "r", "Multiplies two doubles.", widths(Pairs);
    DFMA: "r", "Multiplies two doubles and adds a third, rounding once.", widths(Pairs);
    DMNMX: "r", "Takes the smaller of two doubles if the predicate is true, else the larger.", widths(Pairs);
    DSET: "r", "Compares two doubles, and writes all ones (or 1.0) or zero.";
    DSETP: "pp", "Compares two doubles, combines the result with a predicate, and sets predicates.", widths(Pairs);
    [Float]
    HADD2: "r", "Adds two pairs of 16-bit floats.";
    HADD2_32I: "r", "Adds a pair of immediates to a pair of 16-bit floats.", suggests(Chip(52));
    HMUL2: "r", "Multiplies two pairs of 16-bit floats.";
    HMUL2_32I: "r", "Multiplies a pair of 16-bit floats by a pair of immediates.";
    HFMA2: "r", "Multiplies two pairs of 16-bit floats and adds a third. With `-RZ, RZ` it loads a constant.";
    HFMA2_32I: "r", "Multiplies a pair of 16-bit floats by a pair of immediates, and adds another pair.";
    HMNMX2: "r", "Takes the smaller of each pair of 16-bit floats if the predicate is true, else the larger.";
    VHMNMX: "r", "Takes the smallest of three pairs of 16-bit floats if the predicate is true, else the largest.";
    QADD4: "r", "Adds two sets of four 8-bit floats.";
    QMUL4: "r", "Multiplies two sets of four 8-bit floats.";
    QFMA4: "r", "Multiplies two sets of four 8-bit floats, and adds a third.";
    HSET2: "r", "Compares two pairs of 16-bit floats, and writes all ones (or 1.0) or zero to each half.";
    HSETP2: "pp", "Compares two pairs of 16-bit floats, and sets a predicate for each half.";

    // Conversions
    [Conversion]
    F2F: "r", "Converts between float formats, or rounds to a whole number.", uniform_twin();
    F2I: "r", "Converts a float to an integer, clamping to its range.", uniform_twin();
    I2F: "r", "Converts an integer to a float.", uniform_twin();
    I2I: "r", "Converts between integer widths.", uniform_twin();
    I2FP: "r", "Converts a 32-bit integer to a float, on the fast pipe.", uniform_twin();
    F2FP: "r", "Converts floats to a narrower format and packs them, or unpacks them.", uniform_twin();
    F2IP: "r", "Converts two floats to bytes and packs them under the last source.", uniform_twin();
    I2IP: "r", "Clamps two integers to a narrow type and packs them under the last source.", uniform_twin();

    // Memory
    [Other]
    LD: "r", "Loads from a generic address, which may point to global, shared or local memory.", loads(Generic);
    LDU: "r", "Loads from a generic address that is the same in every lane.", loads(Generic);
    LDG: "prr", "Loads from global memory.", loads(Global);
    LDS: "r", "Loads from shared memory.", loads(Shared);
    LDL: "r", "Loads from the thread's local memory: its stack frame or a spill.", loads(Local);
    LDC: "r", "Loads from a constant bank.", loads(Const), uniform_twin();
    LDCU: "r", "Loads from a constant bank into uniform registers.", loads(Const), suggests(Chip(100));
    LDLK: "pr", "Loads from a generic address and tries to lock it.", loads(Generic);
    LDSLK: "pr", "Loads from shared memory and tries to lock the address.", loads(Shared);
    LDGMC: "r", "Loads from every GPU behind a multicast address, and reduces the values.", loads(Global);
    ST: "", "Stores to a generic address, which may point to global, shared or local memory.", stores(Generic);
    STG: "", "Stores to global memory.", stores(Global);
    STS: "", "Stores to shared memory.", stores(Shared);
    STL: "", "Stores to the thread's local memory: its stack frame or a spill.", stores(Local);
    STUL: "", "Stores to a generic address and unlocks it.", stores(Generic);
    STSUL: "", "Stores to shared memory and unlocks the address.", stores(Shared);
    STSCUL: "p", "Stores to shared memory if the lock is held, and unlocks the address.", stores(Shared);
    ATOM: "pr", "Updates a value at a generic address atomically, and returns the old one.", updates(Generic);
    ATOMG: "pr", "Updates a value in global memory atomically, and returns the old one.", updates(Global);
    ATOMS: "pr", "Updates a value in shared memory atomically, and returns the old one.", updates(Shared);
    RED: "", "Updates a value in global memory atomically, and returns nothing.", updates(Global);
    REDG: "", "Updates a value in global memory atomically, and returns nothing.", updates(Global);
    USTGR: "", "Starts a store to global memory that releases earlier accesses, once for the warp.", stores(Global);
    UREDGR: "", "Starts an atomic update of global memory that releases earlier accesses, once for the warp.", updates(Global);
    QSPC: "pr", "Tests which memory space a generic address points to.", names_spaces(), kind(Kind::Integer);
    MEMBAR: "", "Orders this thread's memory accesses, as seen by the threads in a scope.", kind(Kind::Sync);
    FENCE: "", "Orders ordinary memory accesses with those of the asynchronous units.", names_spaces(), kind(Kind::Sync);
    ERRBAR: "", "Waits until earlier memory accesses can no longer report a fault.", kind(Kind::Sync);
    CGAERRBAR: "", "Waits until earlier accesses to the cluster's shared memory can no longer report a fault.", kind(Kind::Sync);
    CCTL: "", "Prefetches, invalidates or writes back cache lines.";
    CCTLL: "", "Prefetches, invalidates or writes back cache lines of local memory.";
    CCTLT: "", "Invalidates the texture cache.";
    UCCTL: "", "Prefetches or invalidates cache lines at a uniform address.";
    GETLMEMBASE: "r", "Reads the base address of local memory.", widths(Pairs);
    SETLMEMBASE: "", "Sets the base address of local memory.", widths(Pairs);

    // Textures and surfaces
    [Texture]
    TEX: "prr", "Samples a texture.", takes_odd_registers();
    TEXS: "rr", "Samples a texture, with operands in separate registers.", takes_odd_registers();
    TLD: "prr", "Fetches a texel by integer coordinates, without filtering.", takes_odd_registers();
    TLDS: "rr", "Fetches a texel by integer coordinates, with operands in separate registers.", takes_odd_registers();
    TLD4: "prr", "Gathers one channel of the four texels that filtering would blend.", takes_odd_registers();
    TLD4S: "rr", "Gathers one channel of four texels, with operands in separate registers.", takes_odd_registers();
    TXD: "prr", "Samples a texture with explicit gradients.", takes_odd_registers();
    TMML: "r", "Computes the mipmap level that a sample would use.";
    TXQ: "r", "Reads a property of a texture, such as its size.", widths(TextureQuery);
    TEXDEPBAR: "", "Waits until no more than the given number of texture fetches are pending.", kind(Kind::Sync);
    SULD: "pr", "Loads from a surface.", takes_odd_registers();
    SUST: "", "Stores to a surface.", takes_odd_registers();
    SUATOM: "pr", "Updates a value in a surface atomically, and returns the old one.", widths(Surface);
    SURED: "", "Updates a value in a surface atomically, and returns nothing.", takes_odd_registers();
    SUQ: "r", "Reads a property of a surface, such as its size.";
    SUQUERY: "r", "Reads a property of a surface, such as its size.";
    SULEA: "pr", "Computes the address of an element of a surface.";
    SUCLAMP: "pr", "Clamps a surface coordinate to its range.";
    SUBFM: "pr", "Merges the bit fields of surface coordinates into an offset.";
    SUEAU: "r", "Computes the upper part of a surface address.";
    SULDGA: "r", "Loads from a surface by its computed address.";
    SUSTGA: "", "Stores to a surface by its computed address.";

    // Control flow
    [Control]
    BRA: "", "Jumps to an address in this function.", flow(Jump);
    JMP: "", "Jumps to an absolute address.", flow(Jump);
    BRX: "", "Jumps to an offset held in a register, as a jump table does.", flow(IndirectJump);
    BRXU: "", "Jumps to an offset held in a uniform register.", flow(IndirectJump);
    JMX: "", "Jumps to an absolute address held in a register.", flow(IndirectJump);
    JMXU: "", "Jumps to an absolute address held in a uniform register.", flow(IndirectJump);
    CALL: "", "Calls a function. The caller has put the return address in registers.", flow(Call), suggests(Era(80));
    CAL: "", "Calls a function in this listing, pushing the return address on the warp's stack.", flow(Call), suggests(Era(52));
    JCAL: "", "Calls a function at an absolute address, pushing the return address on the warp's stack.", flow(Call);
    RET: "", "Returns to the caller.", flow(Return);
    RTT: "", "Returns from a trap handler.", flow(Exit);
    EXIT: "", "Ends the thread.", flow(Exit);
    KILL: "", "Discards the thread.", flow(Exit);
    KIL: "", "Discards the thread.", flow(Exit);
    BPT: "", "Traps, or stops at a breakpoint.";
    SSY: "", "Pushes the address where the warp's lanes meet again after they diverge.", flow(Push(Pushed::Meeting)), suggests(Era(52));
    SYNC: "", "Waits for the other lanes, and continues at the address of the matching `SSY`.", flow(Pop(Pushed::Meeting)), suggests(Chip(52));
    PBK: "", "Pushes the address that `BRK` leaves a loop for.", flow(Push(Pushed::Break)), suggests(Era(52));
    BRK: "", "Leaves a loop, and waits for the other lanes at the address of the matching `PBK`.", flow(Pop(Pushed::Break)), suggests(Era(52));
    PCNT: "", "Pushes the address that `CONT` goes on from.", flow(Push(Pushed::Continue));
    CONT: "", "Starts a loop's next round, at the address of the matching `PCNT`.", flow(Pop(Pushed::Continue));
    PRET: "", "Pushes a return address, which makes the jump that follows a call.", flow(Push(Pushed::Return));
    PLONGJMP: "", "Pushes the address that `LONGJMP` goes to.", flow(Push(Pushed::LongJump));
    LONGJMP: "", "Jumps to the address of the matching `PLONGJMP`.", flow(Pop(Pushed::LongJump));
    PEXIT: "", "Pushes an address for threads to pass through when they exit.";
    BSSY: "r", "Records the active lanes in a convergence barrier, so that they can meet again at its `BSYNC`.", suggests(Era(80));
    BSYNC: "", "Waits for all the lanes that the convergence barrier records.", suggests(Era(80));
    BREAK: "", "Takes the active lanes out of a convergence barrier.";
    BMOV: "r", "Saves or restores a convergence barrier.";
    WARPSYNC: "", "Waits for all the lanes in the mask.", suggests(Era(80)), kind(Kind::Sync);
    ENDCOLLECTIVE: "", "Ends a region that the lanes of a `WARPSYNC.COLLECTIVE` run together.";
    SAM: "", "Saves the mask of active lanes, and turns on the rest of their quads.";
    RAM: "", "Restores the mask of active lanes that `SAM` saved.";
    YIELD: "", "Lets other diverged lanes of the warp run.";
    NANOSLEEP: "", "Suspends the thread for about that many nanoseconds.";
    NOP: "", "Does nothing.";
    DEPBAR: "", "Waits until no more than the given number of operations are pending on a scoreboard.", kind(Kind::Sync);
    PMTRIG: "", "Signals a performance-monitor event.", kind(Kind::Other);
    SETCTAID: "", "Sets the block's index.", kind(Kind::Other);
    PREEXIT: "", "Lets kernels that depend on this one start.", kind(Kind::Sync);
    ACQBULK: "", "Waits for the kernels that this one depends on.", kind(Kind::Sync);
    ACQSHMINIT: "", "Waits until shared memory has been initialised.", kind(Kind::Sync);
    USETMAXREG: "p", "Changes how many registers each thread of the warp owns.", kind(Kind::Other);
    USETSHMSZ: "", "Gives back part of the block's shared memory.", kind(Kind::Other);
    UGETNEXTWORKID: "", "Tries to cancel a cluster that has not started, to take over its work.", kind(Kind::Other);

    // Between threads
    [Warp]
    BAR: "", "Waits for, or signals, the other threads of the block at a numbered barrier.", kind(Kind::Sync);
    B2R: "rp", "Reads the result of the last reducing barrier.", kind(Kind::Sync);
    R2B: "", "Restores the state of a barrier.", kind(Kind::Sync);
    SHFL: "pr", "Reads a register of another lane in the warp.";
    VOTE: "rp", "Combines a predicate over the warp's active lanes. The register takes one bit from each lane.";
    VOTEU: "rp", "Combines a predicate over the warp's active lanes, into uniform registers.";
    MATCH: "pr", "Finds the lanes that hold the same value.";
    REDUX: "r", "Reduces an integer over the warp's active lanes, into a uniform register.";
    CREDUX: "r", "Takes the minimum or maximum over the warp's active lanes, into a uniform register.";
    ELECT: "pr", "Picks one of the active lanes as leader.";
    UCGABAR_ARV: "", "Signals arrival at the cluster's barrier.", kind(Kind::Sync);
    UCGABAR_WAIT: "", "Waits for every thread of the cluster to arrive at its barrier.", kind(Kind::Sync);

    // Asynchronous copies and their barriers
    [Async]
    LDGSTS: "", "Starts a copy from global to shared memory that bypasses the registers.", stores(Shared), suggests(Era(80)), kind(Kind::Async);
    LDGDEPBAR: "", "Closes a group of `LDGSTS` copies, which a `DEPBAR` can wait for.", kind(Kind::Sync);
    ARRIVES: "", "Makes a barrier in shared memory see an arrival when this thread's `LDGSTS` copies finish.", kind(Kind::Sync);
    SYNCS: "pr", "Sets up, arrives at or tests a transaction barrier in shared memory.", uniform_twin(), suggests(Chip(90)), kind(Kind::Sync);
    STAS: "", "Stores to the shared memory of a block in the cluster, and tells a barrier there.";
    REDAS: "", "Updates the shared memory of a block in the cluster, and tells a barrier there.";
    UBLKCP: "", "Starts a bulk copy between global and shared memory.", names_spaces(), suggests(Chip(90));
    UBLKRED: "", "Starts a bulk reduction from shared memory into other memory.", names_spaces();
    UBLKPF: "", "Starts a bulk prefetch into the L2 cache.";
    UMEMSETS: "", "Clears a range of shared memory.";
    UTMALDG: "", "Starts a copy of a tensor's tile from global to shared memory.", suggests(Chip(90));
    UTMASTG: "", "Starts a copy of a tensor's tile from shared to global memory.", suggests(Chip(90));
    UTMAREDG: "", "Starts a reduction of a tile in shared memory into a tensor.";
    UTMAPF: "", "Starts a prefetch of a tensor's tile into the L2 cache.";
    UTMACCTL: "", "Prefetches or invalidates a cached tensor map.";
    UTMACMDFLUSH: "", "Closes a group of bulk copies, which a `DEPBAR` can wait for.", kind(Kind::Sync);

    // Tensor cores
    [Tensor]
    HMMA: "r", "Multiplies two matrices of 16-bit or TF32 floats spread over the warp, and adds a third.";
    IMMA: "r", "Multiplies two matrices of small integers spread over the warp, and adds a third.";
    BMMA: "r", "Multiplies two matrices of bits spread over the warp, and adds a third.";
    DMMA: "r", "Multiplies two matrices of doubles spread over the warp, and adds a third.";
    QMMA: "r", "Multiplies two matrices of 8-bit floats spread over the warp, and adds a third.";
    OMMA: "r", "Multiplies two matrices of 4-bit floats spread over the warp, and adds a third.";
    LDSM: "r", "Loads 8 by 8 matrices from shared memory, in the layout that the tensor cores take.", loads(Shared);
    STSM: "", "Stores 8 by 8 matrices to shared memory.", stores(Shared);
    MOVM: "r", "Transposes or widens a matrix spread over the warp.";
    HGMMA: "r", "Starts a matrix multiply-add of 16-bit or TF32 floats over four warps.", suggests(Chip(90));
    IGMMA: "r", "Starts a matrix multiply-add of 8-bit integers over four warps.", suggests(Chip(90));
    QGMMA: "r", "Starts a matrix multiply-add of 8-bit floats over four warps.", suggests(Chip(90));
    BGMMA: "r", "Starts a matrix multiply-add of bits over four warps.";
    WARPGROUP: "", "Orders register accesses with, or waits for, the warp group's matrix operations.", kind(Kind::Sync);
    WARPGROUPSET: "", "Sets the warp group's counters.", kind(Kind::Sync);
    UTCHMMA: "", "Starts a matrix multiply-add of 16-bit or TF32 floats into tensor memory.", suggests(Chip(100));
    UTCIMMA: "", "Starts a matrix multiply-add of 8-bit integers into tensor memory.", suggests(Chip(100));
    UTCQMMA: "", "Starts a matrix multiply-add of 8-, 6- or 4-bit floats into tensor memory.", suggests(Chip(100));
    UTCOMMA: "", "Starts a matrix multiply-add of scaled 4-bit floats into tensor memory.";
    UTCBAR: "", "Makes a barrier in shared memory see an arrival when earlier tensor-memory operations finish.", suggests(Chip(100)), kind(Kind::Sync);
    UTCCP: "", "Starts a copy from shared memory to tensor memory.", names_spaces();
    UTCSHIFT: "", "Shifts the rows of a matrix in tensor memory down by one.";
    UTCATOMSWS: "pr", "Claims or releases columns of tensor memory, in the multiprocessor's map of them.";
    UVIRTCOUNT: "", "Gives up the block's right to allocate tensor memory.";
    LDTM: "r", "Loads from tensor memory.", suggests(Chip(100));
    STTM: "", "Stores to tensor memory.", suggests(Chip(100));
}
