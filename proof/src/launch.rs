//! The launch that the fixed kernels and the random ones share: `NAME(const u32* in, u32* out, int n)`.

use anyhow::Result;

use crate::interpret::{Argument, Launch, Module};

const OUTPUT_BYTES: usize = 4096;

/// Runs 2 blocks of 64 threads with `n` = 117, and returns `out`, which starts as 1,024 zero words.
pub fn run_standard(module: &Module, kernel: &str, input: &[u8]) -> Result<Vec<u8>> {
    let mut output = vec![0; OUTPUT_BYTES];
    let mut input = input.to_vec();
    let arguments =
        &mut [Argument::Buffer(&mut input), Argument::Buffer(&mut output), Argument::Value(117)];
    module.run(kernel, Launch::new(2, 64), arguments)?;
    Ok(output)
}

/// Says how two outputs differ, if they do.
pub fn difference(expected: &[u8], actual: &[u8]) -> Option<String> {
    if expected.len() != actual.len() {
        return Some(format!("{} bytes instead of {}", actual.len(), expected.len()));
    }
    let words = |bytes: &[u8]| -> Vec<u32> {
        bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
    };
    let pairs = words(expected).into_iter().zip(words(actual)).enumerate();
    let mut differing = pairs.filter(|(_, (expected, actual))| expected != actual);
    let (index, (expected, actual)) = differing.next()?;
    let others = differing.count();
    Some(format!(
        "out[{index}] is {actual:#010x}, not {expected:#010x}; {others} more words differ"
    ))
}
