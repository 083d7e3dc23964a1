//! Phrases that the messages of several checks share.

/// `a`, `a or b`, `a, b or c`. A very long list is cut short.
pub fn one_of(choices: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 14;
    let mut choices: Vec<_> = choices.into_iter().collect();
    if choices.len() > MOST {
        choices.truncate(MOST - 1);
        choices.push("another".into());
    }
    match choices.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => choices.concat(),
    }
}

/// Such as `1 byte` or `2 bytes`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn did_you_mean(similar: Option<&str>) -> String {
    similar.map(|similar| format!("; did you mean `{similar}`?")).unwrap_or_default()
}

pub(super) fn bytes(count: u64) -> String {
    plural(count as usize, "byte")
}

/// `-0x10` for a negative number, which `{:#x}` would print in two's complement.
pub(super) fn signed_hex(number: i64) -> String {
    format!("{}{:#x}", if number < 0 { "-" } else { "" }, number.unsigned_abs())
}
