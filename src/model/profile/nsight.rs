//! Reads Nsight Compute's source page. Its columns vary, so they are found by name.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::counts::{Counter, Counts, is_heading, parse_count};
use super::table::{self, Row};
use crate::model::origin::Frame;

/// One launch of one kernel.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Launch {
    /// A symbol or a signature. An export from the tool's window has none.
    pub name: Option<String>,
    /// Whether the page groups its instructions by source line, which leaves out any that have none.
    pub is_grouped: bool,
    /// In the order of their addresses.
    pub instructions: Vec<Sampled>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Sampled {
    pub address: u64,
    pub code: String,
    pub counts: Counts,
    pub source: Option<Frame>,
}

struct Columns {
    headings: Vec<String>,
    address: usize,
    code: usize,
    line: Option<usize>,
    counters: Vec<(usize, Counter)>,
    stalls: Vec<(usize, Box<str>)>,
}

impl Columns {
    fn of(cells: &[String]) -> Option<Columns> {
        let is = |name: &'static str| move |cell: &String| is_heading(cell, name);
        let address = cells.iter().position(is("Address"))?;
        let numbered = || cells.iter().enumerate();
        let mut counters: Vec<_> =
            numbered().filter_map(|(at, cell)| Some((at, Counter::of_column(cell)?))).collect();
        counters.sort_by_key(|&(_, counter)| counter);
        counters.dedup_by_key(|&mut (_, counter)| counter);
        // The columns marked `(Not Issued)` count some of the same samples again.
        let stalls = numbered().filter_map(|(at, cell)| {
            let key = cell.replace(' ', "").strip_prefix("stall_")?.into();
            (!cell.contains('(')).then_some((at, key))
        });
        Some(Columns {
            headings: cells.to_vec(),
            address,
            // The grouped page has another `Source` before, for the lines.
            code: cells.iter().rposition(is("Source"))?,
            line: cells.iter().position(is("Line No")),
            counters,
            stalls: stalls.collect(),
        })
    }

    fn counts(&self, cells: &[String]) -> Result<Counts, String> {
        let count = |at: usize| {
            let heading = &self.headings[at];
            let cell = cells.get(at).ok_or_else(|| format!("the row ends before `{heading}`"))?;
            parse_count(cell).ok_or_else(|| match cell.ends_with('%') {
                true => format!("`{heading}` is a percentage; export absolute values"),
                false => format!("`{heading}` is `{cell:.40}`, which is no count"),
            })
        };
        let mut counts = Counts::default();
        for (at, key) in &self.stalls {
            counts.stalls.extend(Some((key.clone(), count(*at)?)).filter(|(_, count)| *count > 0));
        }
        let stalled = counts.stalls.values().fold(0, |sum, &count| count.saturating_add(sum));
        counts.set(Counter::Samples, stalled);
        for &(at, counter) in &self.counters {
            counts.set(counter, count(at)?);
        }
        Ok(counts)
    }
}

#[derive(Default)]
struct Reader {
    launches: Vec<Launch>,
    current: Option<usize>,
    /// For each kernel's name, its latest launch and the source files that this has had.
    latest: FxHashMap<String, (usize, FxHashSet<SmolStr>)>,
    columns: Option<Columns>,
    file: Option<SmolStr>,
    line: Option<u32>,
}

/// The result is `None` for a text that is no source page.
pub(super) fn read(text: &str) -> Option<Result<Vec<Launch>, String>> {
    let mut reader = Reader::default();
    for Row { line, cells } in table::rows(text) {
        if let Err(cause) = reader.take(&cells) {
            return Some(Err(format!("line {line}: {cause}")));
        }
    }
    reader.columns?;
    let launches = reader.launches.into_iter().map(in_order).collect::<Result<Vec<_>, _>>();
    Some(launches.map(|launches| launches.into_iter().flat_map(split_at_gaps).collect()))
}

impl Reader {
    fn take(&mut self, cells: &[String]) -> Result<(), String> {
        match cells {
            [heading, path, ..] if heading == "File Path" || heading == "File Name" => {
                (self.file, self.line) = (Some(path.into()), None);
            }
            [heading, name, ..] if heading == "Kernel Name" || heading == "Function Name" => {
                self.enter(name);
            }
            _ if let Some(columns) = Columns::of(cells) => {
                let current = self.current.map(|at| &self.launches[at]);
                if current.is_none_or(|it| !it.is_grouped && !it.instructions.is_empty()) {
                    self.start(current.and_then(|launch| launch.name.clone()));
                }
                self.columns = Some(columns);
            }
            _ => return self.take_figures(cells),
        }
        Ok(())
    }

    fn start(&mut self, name: Option<String>) {
        self.current = Some(self.launches.len());
        self.launches.push(Launch { name, is_grouped: self.file.is_some(), ..Launch::default() });
    }

    /// The grouped page names the kernel again over each source file. Only a repeated file starts another launch.
    fn enter(&mut self, name: &str) {
        let file = self.file.clone().unwrap_or_default();
        if let Some((launch, files)) = self.latest.get_mut(name)
            && files.insert(file.clone())
        {
            self.current = Some(*launch);
            return;
        }
        self.latest.insert(name.to_owned(), (self.launches.len(), FxHashSet::from_iter([file])));
        self.start(Some(name.to_owned()));
    }

    fn take_figures(&mut self, cells: &[String]) -> Result<(), String> {
        let (Some(columns), Some(current)) = (&self.columns, self.current) else { return Ok(()) };
        let launch = &mut self.launches[current];
        launch.is_grouped |= columns.line.is_some();
        let cell = |at: usize| cells.get(at).map_or("", String::as_str);
        if launch.is_grouped
            && let Ok(line) = cell(columns.line.unwrap_or(columns.address)).parse()
        {
            self.line = Some(line);
            return Ok(());
        }
        // What has no address is the program's own output, or the `...` between two runs.
        let Some(address) = parse_address(cell(columns.address)) else { return Ok(()) };
        launch.instructions.push(Sampled {
            address,
            code: cell(columns.code).split_whitespace().collect::<Vec<_>>().join(" "),
            counts: columns.counts(cells)?,
            source: self.file.clone().zip(self.line).map(|(file, line)| Frame::new(file, line)),
        });
        Ok(())
    }
}

/// The tool's window writes `00007f5c 12a3b400`, or an offset as `/*01a0*/`.
fn parse_address(cell: &str) -> Option<u64> {
    let bare = cell.trim_matches(['/', '*']).replace(' ', "");
    let digits =
        bare.strip_prefix("0x").or((bare.len() == 16 || bare.len() < cell.len()).then_some(&bare));
    u64::from_str_radix(digits?, 16).ok()
}

fn in_order(mut launch: Launch) -> Result<Launch, String> {
    launch.instructions.sort_by_key(|sampled| sampled.address);
    // Inlined code stands under its own line and under that of each call, with the same figures.
    if launch.is_grouped {
        launch.instructions.dedup_by_key(|sampled| sampled.address);
    }
    match launch.instructions.windows(2).find(|pair| pair[0].address == pair[1].address) {
        Some(pair) => Err(format!("one kernel has two rows for {:#x}", pair[0].address)),
        None => Ok(launch),
    }
}

/// A callee that was compiled separately lies elsewhere on the device, and is a function of its own.
fn split_at_gaps(launch: Launch) -> Vec<Launch> {
    let longest_step = if launch.is_grouped { 1 << 16 } else { 16 };
    let mut pieces: Vec<Launch> = Vec::new();
    let mut previous = None;
    for sampled in launch.instructions {
        if previous.replace(sampled.address).is_none_or(|it| sampled.address - it > longest_step) {
            pieces.push(Launch { is_grouped: launch.is_grouped, ..Launch::default() });
        }
        let last = pieces.len() - 1;
        pieces[last].instructions.push(sampled);
    }
    // Nothing says which of several pieces the name belongs to, so their code alone must tell.
    if let [only] = &mut pieces[..] {
        only.name = launch.name;
    }
    pieces
}
