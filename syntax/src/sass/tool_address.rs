//! The column that a debugger, a profiler or a tracer prints before each instruction.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ToolAddress<'a> {
    /// Where the driver loaded the instruction, or else its offset.
    pub printed: u64,
    /// The distance from the function's start, where the tool prints that too.
    pub offset: Option<u64>,
    pub function: Option<&'a str>,
    pub(super) length: usize,
}

/// The value of the hexadecimal digits that `text` starts with, their count, and what follows.
fn hexadecimal(text: &str) -> Option<(u64, usize, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    let digits = &text[..text.len() - rest.len()];
    let is_whole = !rest.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '.'));
    is_whole.then_some((u64::from_str_radix(digits, 16).ok()?, digits.len(), rest))
}

impl<'a> ToolAddress<'a> {
    /// Reads the one that `text` starts with.
    pub fn read(text: &'a str) -> Option<ToolAddress<'a>> {
        let plain = |printed, rest: &str| ToolAddress {
            printed,
            offset: None,
            function: None,
            length: text.len() - rest.len(),
        };
        // NVBit prints `Instr 1 @ 0x10 (16) - `.
        if let Some(rest) = text.strip_prefix("Instr ") {
            let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let (offset, _, rest) = hexadecimal(rest.strip_prefix(" @ 0x")?)?;
            return Some(ToolAddress {
                offset: Some(offset),
                ..plain(offset, rest.split_once(") -")?.1)
            });
        }
        if let Some(digits) = text.strip_prefix("0x") {
            let (printed, count, rest) = hexadecimal(digits)?;
            return match Self::symbol(rest) {
                Some((function, offset, rest)) => {
                    Some(ToolAddress { offset: Some(offset), function, ..plain(printed, rest) })
                }
                None => (count >= 4).then(|| plain(printed, rest)),
            };
        }
        let (value, count, rest) = hexadecimal(text)?;
        let low_half = || hexadecimal(rest.strip_prefix(' ')?).filter(|&(_, count, _)| count == 8);
        let is_line_number = !text.starts_with('0') && text[..count].parse::<u64>().is_ok();
        match count {
            // Nsight Compute's window parts the two halves by a space.
            8 => low_half().map(|(low, _, rest)| plain(value << 32 | low, rest)),
            12..=16 => Some(plain(value, rest)),
            4 if value % 8 == 0 && !is_line_number && text.as_bytes()[0].is_ascii_digit() => {
                Some(plain(value, rest))
            }
            _ => None,
        }
    }

    /// Reads cuda-gdb's `<kernel+16>:` or `<+16>:`, and the bytes that `disassemble /r` adds.
    fn symbol(text: &str) -> Option<(Option<&str>, u64, &str)> {
        let inside = text.trim_start().strip_prefix('<')?;
        let mut ends = inside.match_indices(">:").map(|(end, _)| end);
        let end = ends.find(|&end| !inside[end + 2..].starts_with(':'))?;
        let (symbol, mut rest) = (&inside[..end], &inside[end + 2..]);
        let (name, offset) = symbol
            .rsplit_once('+')
            .and_then(|(name, offset)| Some((name, offset.parse().ok()?)))
            .unwrap_or((symbol, 0));
        if let Some((bytes, code)) = rest.trim_ascii_start().split_once('\t')
            && bytes.len() >= 16
            && bytes.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b' ')
        {
            rest = code;
        }
        Some(((!name.is_empty()).then_some(name), offset, rest))
    }
}
