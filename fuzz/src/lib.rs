//! Mutates text word by word. A changed byte mostly ends in a syntax error, short of the code behind it.

use std::ops::Range;

/// Where arithmetic on sizes, offsets and register numbers goes wrong.
const NUMBERS: &str = "0 1 3 31 32 63 64 127 254 255 256 65535 65536 2147483647 2147483648 4000000000 \
    4294967295 4294967296 9223372036854775807 9223372036854775808 18446744073709551615 -1 \
    0x0 0x3 0x20 0x40 0xffff 0x7fffffff 0x80000000 0xfffffff8 0xffffffff -0x80000000 \
    0x7fffffffffffffff 0x8000000000000000 0xfffffffffffffff8 0xffffffffffffffff";

const FRAGMENTS: [&str; 16] =
    ["é", "😀", "\r", "\n", "-", "~", "!", "|", "{", "}", "[", "]", ".64", ".128", ".v4", ", "];

fn runs(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let chunks = bytes.chunk_by(|&left, &right| belongs(left) == belongs(right));
    let ranges = chunks.map(|chunk| {
        end += chunk.len();
        end - chunk.len()..end
    });
    ranges.filter(|range| belongs(bytes[range.start])).collect()
}

fn change(bytes: &[u8], random: &mut fastrand::Rng) -> Option<(Range<usize>, Vec<u8>)> {
    let words = runs(bytes, |byte| byte.is_ascii_alphanumeric() || b"_%$".contains(&byte));
    let word = random.choice(&words)?.clone();
    Some(match random.u8(..8) {
        0..3 => {
            let digit_at =
                |word: &Range<usize>| word.clone().find(|&at| bytes[at].is_ascii_digit());
            let numbers = words.iter().filter_map(|word| Some(digit_at(word)?..word.end));
            let place = random.choice(numbers.collect::<Vec<_>>())?;
            (place, random.choice(NUMBERS.split(' ').collect::<Vec<_>>())?.into())
        }
        3 | 4 => (word, bytes[random.choice(&words)?.clone()].into()),
        // With the dot or the space before it.
        5 => (word.start.saturating_sub(1)..word.end, Vec::new()),
        6 => {
            let at = if random.bool() { word.start } else { word.end };
            (at..at, random.choice(FRAGMENTS)?.into())
        }
        _ => {
            let operands = runs(bytes, |byte| !b", ;\n".contains(&byte));
            (random.choice(&operands)?.clone(), bytes[random.choice(&operands)?.clone()].into())
        }
    })
}

/// Has the arguments and the result of libFuzzer's own mutator, which takes one turn in four.
pub fn mutate(buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut bytes = buffer[..size].to_vec();
    for _ in 0..random.u8(1..=8) {
        if let Some((place, replacement)) = change(&bytes, &mut random) {
            bytes.splice(place, replacement);
        }
    }
    if random.u8(..4) == 0 || bytes.len() > max_size.min(buffer.len()) {
        return libfuzzer_sys::fuzzer_mutate(buffer, size, max_size);
    }
    buffer[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
}

/// Declares a target that takes text.
#[macro_export]
macro_rules! text_target {
    ($run:ident) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $run(&String::from_utf8_lossy(bytes)));
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8],
                                      size: usize,
                                      max_size: usize,
                                      seed: u32| {
            $crate::mutate(buffer, size, max_size, seed)
        });
    };
}
