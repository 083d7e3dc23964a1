//! What the readers of the files in `tables/` share.

/// The page that the anchors in the tables lead into.
pub(super) const MANUAL: &str = "https://docs.nvidia.com/cuda/parallel-thread-execution/index.html";

/// The lines of a table, without comments and blank lines.
pub(super) fn rows(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The columns of a row; missing ones are empty.
pub(super) fn columns<const COUNT: usize>(row: &'static str) -> [&'static str; COUNT] {
    let mut columns = row.splitn(COUNT, ';').map(str::trim);
    std::array::from_fn(|_| columns.next().unwrap_or(""))
}
