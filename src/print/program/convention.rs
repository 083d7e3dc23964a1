//! How machine code calls a function that was compiled on its own.

use smol_str::{SmolStr, format_smolstr};

use crate::ir::{File, Register};
use crate::isa::driver::{Prototype, prototype};

/// The C library's `vprintf` has another type, and hides the driver's.
pub const VPRINTF_DECLARATION: &str =
    "namespace driver { extern \"C\" __device__ int vprintf(const char *, void *); }";

pub const FIRST_ARGUMENT: Register = Register::new(File::General, 4);

/// A listing does not say what any other function takes and gives. So it gets the stack pointer and
/// this many registers, and gives back [`RESULT_WORDS`].
pub const ARGUMENT_WORDS: u32 = 12;
pub const RESULT_WORDS: u32 = 12;

/// The name under which a function that is no kernel is defined. Compilers keep `__` for their own helpers.
pub fn defined_name(symbol: SmolStr) -> SmolStr {
    if symbol.starts_with("__") { format_smolstr!("lifted{symbol}") } else { symbol }
}

/// The widths of the arguments of any function outside the listing, how many results it has, and their width.
pub fn widths_of(name: &str) -> (Vec<u32>, usize, u32) {
    match prototype(name) {
        Some(Prototype { arguments, result, .. }) => {
            (arguments.to_vec(), result.iter().count(), result.unwrap_or(0))
        }
        None => (vec![32; argument_registers().count()], RESULT_WORDS as usize, 32),
    }
}

pub fn argument_registers() -> impl Iterator<Item = Register> {
    let words = (0..ARGUMENT_WORDS).map(|word| FIRST_ARGUMENT.plus(word));
    words.chain([Register::STACK_POINTER])
}

pub fn result_registers() -> impl Iterator<Item = Register> {
    (0..RESULT_WORDS).map(|word| FIRST_ARGUMENT.plus(word))
}
