//! Cuts Nsight Compute's source page into rows of cells, whether it is CSV or aligned text.

use csv_core::{ReadRecordResult, ReaderBuilder};

pub(super) struct Row {
    /// From 1.
    pub line: usize,
    pub cells: Vec<String>,
}

pub(super) fn rows(text: &str) -> Box<dyn Iterator<Item = Row> + '_> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.starts_with("==PROF=="));
    match text.lines().any(is_ruler) {
        true => Box::new(aligned_rows(lines)),
        false => Box::new(separated_rows(lines, delimiter(text))),
    }
}

/// A spreadsheet may save with semicolons or tabs. The header row shows which.
fn delimiter(text: &str) -> u8 {
    let after_heading = text.lines().filter_map(|line| line.split_once("Address"));
    let next = after_heading.filter_map(|(_, rest)| rest.trim_start_matches('"').bytes().next());
    next.into_iter().find(|byte| b",;\t".contains(byte)).unwrap_or(b',')
}

/// Each line is read on its own, so a stray quote in a line of source spoils no other.
fn separated_rows<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
    delimiter: u8,
) -> impl Iterator<Item = Row> {
    let mut reader = ReaderBuilder::new().delimiter(delimiter).build();
    lines.filter_map(move |(line, text)| {
        let (mut bytes, mut ends) = (vec![0; text.len() + 1], vec![0; text.len() + 2]);
        reader.reset();
        let (_, _, written, ended) = reader.read_record(text.as_bytes(), &mut bytes, &mut ends);
        let (result, _, _, last) =
            reader.read_record(&[], &mut bytes[written..], &mut ends[ended..]);
        let ends = &ends[..ended + last];
        let starts = std::iter::once(&0).chain(ends);
        let cell = |(&start, &end): (&usize, &usize)| {
            String::from_utf8_lossy(&bytes[start..end]).trim().to_owned()
        };
        (result == ReadRecordResult::Record)
            .then(|| Row { line, cells: starts.zip(ends).map(cell).collect() })
    })
}

fn is_ruler(line: &str) -> bool {
    line.starts_with("-----") && line.contains("- -") && line.bytes().all(|it| b"- ".contains(&it))
}

fn word_starts(characters: &[char]) -> impl Iterator<Item = usize> {
    (0..characters.len())
        .filter(|&at| characters[at] != ' ' && (at == 0 || characters[at - 1] == ' '))
}

/// A ruler of dashes gives the columns of the lines under it. A cell that is too long goes on in the
/// next line, whose first column is blank.
fn aligned_rows<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> impl Iterator<Item = Row> {
    let (mut lines, mut starts) = (lines.peekable(), Vec::new());
    std::iter::from_fn(move || {
        let (line, text) = loop {
            let (line, text) = lines.next()?;
            if !is_ruler(text) {
                break (line, text);
            }
            starts = word_starts(&text.chars().collect::<Vec<_>>()).collect();
        };
        let mut headings = ["File Path", "File Name", "Function Name"].into_iter();
        let heading =
            headings.find_map(|it| Some([it, text.strip_prefix(it)?.strip_prefix(": ")?]));
        if let Some(cells) = heading {
            return Some(Row { line, cells: cells.map(|cell| cell.trim().to_owned()).into() });
        }
        let mut cells = vec![String::new(); starts.len()];
        add_pieces(&mut cells, text, &starts);
        let is_continuation = |(_, next): &(usize, &str)| {
            starts
                .get(1)
                .and_then(|&width| next.get(..width))
                .is_some_and(|it| it.trim().is_empty())
        };
        while let Some((_, next)) = lines.next_if(is_continuation) {
            add_pieces(&mut cells, next, &starts);
        }
        Some(Row { line, cells: cells.iter().map(|cell| cell.trim().to_owned()).collect() })
    })
}

/// One space parts two columns.
fn add_pieces(cells: &mut [String], line: &str, starts: &[usize]) {
    let mut characters = line.chars();
    for (column, cell) in cells.iter_mut().enumerate() {
        let width = starts.get(column + 1).map_or(usize::MAX, |next| next - starts[column] - 1);
        cell.extend(characters.by_ref().take(width));
        characters.next();
    }
}
