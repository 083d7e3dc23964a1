//! How much memory each target has. The static limits are ptxas's.

use super::{Target, TargetSuffix};

const KIB: u64 = 1 << 10;

/// Of a constant bank, and so of a module's `.const` variables.
pub const CONSTANT_BYTES: u64 = 64 * KIB;

/// The most shared memory that one block can address, dynamic and reserved parts included.
pub fn shared_bytes(target: Target) -> u64 {
    KIB * match target.number {
        ..20 => 16,
        20..70 => 48,
        70..75 => 96,
        75 => 64,
        80 | 87 => 164,
        76..90 | 120..130 => 100,
        _ => 228,
    }
}

/// The most that a kernel can declare.
pub fn static_shared_bytes(target: Target) -> u64 {
    match target.suffix {
        TargetSuffix::Specific => shared_bytes(target) - reserved_shared_bytes(target),
        _ => shared_bytes(target).min(48 * KIB),
    }
}

/// What the system keeps at the start of shared memory, below a kernel's variables.
pub fn reserved_shared_bytes(target: Target) -> u64 {
    if target.number >= 90 { KIB } else { 0 }
}

/// Of a kernel's parameters. PTX 8.1 raised the limit.
pub fn parameter_bytes(target: Target, is_before_8_1: bool) -> u64 {
    match target.number {
        ..20 => 256,
        70.. if !is_before_8_1 => 32764,
        _ => 4352,
    }
}
