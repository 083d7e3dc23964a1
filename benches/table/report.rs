//! Prints rows, and the figures in them.

use std::time::Duration;

pub fn print_row(work: &str, measured: &str, target: &str, is_met: bool) {
    println!("| {work} | {measured} | {target} | {} |", if is_met { "yes" } else { "**no**" });
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() * 1e3 {
        milliseconds @ ..10.0 => format!("{milliseconds:.2} ms"),
        milliseconds @ ..1000.0 => format!("{milliseconds:.0} ms"),
        milliseconds => format!("{:.2} s", milliseconds / 1e3),
    }
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}

pub fn percentile<T: Copy + Ord>(values: &[T], percent: usize) -> T {
    let mut sorted = values.to_vec();
    sorted.sort();
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

pub fn spread(times: &[Duration]) -> String {
    format!(
        "median {}, 95th percentile {}",
        time(percentile(times, 50)),
        time(percentile(times, 95))
    )
}
