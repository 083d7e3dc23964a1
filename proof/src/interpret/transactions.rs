//! The state of an `mbarrier`, which lies in its 8 bytes of shared memory.

const FIELD: u64 = (1 << 20) - 1;

#[derive(Clone, Copy)]
pub(super) struct TransactionBarrier {
    expected: u64,
    pending: u64,
    /// The bytes that have been announced and have not arrived, modulo 2²⁰.
    bytes: u64,
    pub phase: u64,
}

impl TransactionBarrier {
    pub fn new(count: u64) -> TransactionBarrier {
        TransactionBarrier { expected: count, pending: count, bytes: 0, phase: 0 }
    }

    pub fn from_bits(bits: u64) -> TransactionBarrier {
        TransactionBarrier {
            expected: bits & FIELD,
            pending: bits >> 20 & FIELD,
            bytes: bits >> 40 & FIELD,
            phase: bits >> 63,
        }
    }

    pub fn to_bits(self) -> u64 {
        self.expected & FIELD
            | (self.pending & FIELD) << 20
            | (self.bytes & FIELD) << 40
            | self.phase << 63
    }

    /// Announces bytes, or with a negative number delivers them, and then counts arrivals.
    pub fn updated(self, bytes: i64, arrivals: u64) -> TransactionBarrier {
        let (bytes, pending) = (
            self.bytes.wrapping_add_signed(bytes) & FIELD,
            self.pending.wrapping_sub(arrivals) & FIELD,
        );
        match (bytes, pending) {
            (0, 0) => TransactionBarrier {
                phase: self.phase ^ 1,
                ..TransactionBarrier::new(self.expected)
            },
            _ => TransactionBarrier { bytes, pending, ..self },
        }
    }
}
