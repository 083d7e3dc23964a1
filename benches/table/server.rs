//! The rows that time the server. Each answer is checked, so an empty one cannot pass for a fast one.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tower_lsp::lsp_types::Position;

use crate::client::{Client, Document};
use crate::inputs::{self, Kind, Table, enlarged};
use crate::report::{megabytes, percentile, print_row, spread, time};

/// Growth below this is the allocator's noise.
const FLAT_BYTES: u64 = 5_000_000;

/// A server with one large file just opened.
struct Session {
    client: Client,
    document: Document,
    /// Operands, spread evenly over the file.
    places: Vec<Position>,
}

impl Session {
    fn open(kind: Kind, megabytes: f64, place_count: usize) -> Result<Session> {
        let mut client = Client::start()?;
        let path = enlarged(kind, megabytes)?;
        let text = fs::read_to_string(&path)?;
        let places = operands(&text, kind, place_count);
        Ok(Session { document: client.open(&path, &text)?, client, places })
    }

    /// At each place, breaks the register's name with one key and mends it with another.
    fn type_everywhere(&mut self) -> Result<Vec<Duration>> {
        let Session { client, document, places } = self;
        ensure!(client.errors(document)? == 0, "the input has errors");
        let mut times = Vec::new();
        for &place in places.iter() {
            for (length, text) in [(0, "q"), (1, "")] {
                client.edit(document, place, length, text)?;
                let errors = client.errors(document)?;
                times.push(client.sent_at.elapsed());
                ensure!((errors == 0) == text.is_empty(), "stale diagnostics at {place:?}");
            }
        }
        Ok(times)
    }

    fn ask(&mut self, feature: &str, place: Position) -> Result<Duration> {
        let answer = self.client.ask(feature, &self.document, place)?;
        let elapsed = self.client.sent_at.elapsed();
        let is_empty = |list: &Value| list.as_array().is_some_and(Vec::is_empty);
        let is_answered = !answer.is_null() && !is_empty(&answer) && !is_empty(&answer["items"]);
        ensure!(is_answered, "no {feature} at {place:?}");
        Ok(elapsed)
    }
}

/// Inside the name of the register that a store writes out, which an earlier line has computed.
fn operands(text: &str, kind: Kind, count: usize) -> Vec<Position> {
    let (store, register) = if kind.is_ptx() { ("st.global", "], %") } else { ("ST", "], R") };
    let stores = text.lines().zip(0..).filter(|(line, _)| line.contains(store));
    let all: Vec<Position> = stores
        .filter(|(line, _)| !line.contains("], RZ"))
        .filter_map(|(line, number)| {
            Some(Position::new(number, (line.find(register)? + register.len()) as u32))
        })
        .collect();
    (0..count).map(|index| all[index * all.len() / count]).collect()
}

pub fn typing_in_ptx() -> Result<()> {
    let measure = |megabytes| -> Result<_> {
        let mut session = Session::open(Kind::Ptx, megabytes, 200)?;
        let times = session.type_everywhere()?;
        session.client.stop()?;
        Ok(times)
    };
    let (small, large) = (measure(0.5)?, measure(50.0)?);
    let ratio = percentile(&large, 50).div_duration_f64(percentile(&small, 50));
    print_row(
        "Keystroke to fresh diagnostics, `ptx 50`",
        &format!("{}; {ratio:.1}× the median in `ptx 0.5`", spread(&large)),
        "at most 2×; 95th percentile 20 ms",
        ratio <= 2.0 && percentile(&large, 95) <= Duration::from_millis(20),
    );
    Ok(())
}

pub fn typing_in_kernel() -> Result<()> {
    let mut session = Session::open(Kind::Kernel, 4.0, 20)?;
    let times = session.type_everywhere()?;
    let is_met = percentile(&times, 50) <= Duration::from_millis(200);
    print_row("Keystroke to fresh diagnostics, `kernel 4`", &spread(&times), "200 ms", is_met);

    // Messages keep their order, so a hover in another file is answered only once the edit is in.
    let Session { mut client, mut document, places } = session;
    let path = enlarged(Kind::Ptx, 0.5)?;
    let text = fs::read_to_string(&path)?;
    let (other, other_place) = (client.open(&path, &text)?, operands(&text, Kind::Ptx, 1)[0]);
    client.errors(&other)?;
    let mut times = Vec::new();
    for _ in 0..40 {
        client.edit(&mut document, places[places.len() / 2], 0, "q")?;
        let typed_at = client.sent_at;
        client.ask("hover", &other, other_place)?;
        times.push(typed_at.elapsed());
        // A fast typist's pace, at which each key meets a check in progress.
        std::thread::sleep(Duration::from_millis(60));
    }
    let is_met = percentile(&times, 95) <= Duration::from_millis(50);
    let work = "Keystroke taken in while `kernel 4` is being checked";
    print_row(work, &spread(&times), "no wait: under 50 ms", is_met);
    client.stop().map(drop)
}

pub fn requests(kind: Kind) -> Result<()> {
    let mut session = Session::open(kind, 50.0, 200)?;
    let (opened_at, places) = (session.client.sent_at, session.places.clone());
    session.ask("hover", places[places.len() / 2])?;
    let first_hover = opened_at.elapsed();
    session.client.errors(&session.document)?;
    print_row(
        &format!("First hover after opening `{kind} 50`"),
        &format!("{}; diagnostics after {}", time(first_hover), time(opened_at.elapsed())),
        "1 s",
        first_hover <= Duration::from_secs(1),
    );

    // Only PTX is completed. Each request falls in another function, whose tree is not kept.
    let features = if kind.is_ptx() { 3 } else { 2 };
    for feature in &["hover", "definition", "completion"][..features] {
        let times = places.iter().map(|&place| session.ask(feature, place));
        let times = times.collect::<Result<Vec<_>>>()?;
        let is_met = percentile(&times, 50) <= Duration::from_millis(5);
        print_row(&format!("`{feature}`, `{kind} 50`"), &spread(&times), "5 ms", is_met);
    }
    session.client.stop().map(drop)
}

pub fn memory_of_open_files() -> Result<()> {
    // The smallest first, since a server's peak starts at this process's own.
    for (kind, size) in [(Kind::Kernel, 4.0), (Kind::Ptx, 50.0), (Kind::Sass, 50.0)] {
        let mut session = Session::open(kind, size, 50)?;
        session.client.errors(&session.document)?;
        for place in session.places.clone() {
            session.ask("hover", place)?;
        }
        // Only a register that may hold an address makes the server follow pointers.
        let text = fs::read_to_string(enlarged(kind, size)?)?;
        let address = text.lines().zip(0..).find_map(|(own, line)| Some((line, own.find("[%rd")?)));
        drop(text);
        if let Some((line, column)) = address {
            session.ask("hover", Position::new(line, column as u32 + 2))?;
        }
        let (resident, limit) = (session.client.resident_bytes()?, (6e6 * size + 50e6) as u64);
        let peak = session.client.stop()?;
        print_row(
            &format!("Server memory, `{kind} {size}` checked and hovered over"),
            &format!("{}, at most {}", megabytes(resident), megabytes(peak)),
            &megabytes(limit),
            peak <= limit,
        );
    }
    Ok(())
}

pub fn memory_of_table() -> Result<()> {
    /// What ptxas 13.5 takes for such a file. The rows of `check` measure it anew.
    const LIMIT: u64 = 446_000_000;
    let (mut client, path) = (Client::start()?, inputs::table(Table::Bytes)?);
    let text = fs::read_to_string(&path)?;
    let document = client.open(&path, &text)?;
    ensure!(client.errors(&document)? == 0, "the input has errors");
    let declaration = text
        .lines()
        .zip(0..)
        .find_map(|(line, number)| Some(Position::new(number, line.find("table[")? as u32)));
    let hover = client.ask("hover", &document, declaration.context("the input has no table")?)?;
    ensure!(hover.to_string().contains(".b8 table["), "the table has no hover");
    let (resident, peak) = (client.resident_bytes()?, client.stop()?);
    print_row(
        "Server memory, a 23 MB initialiser checked and hovered over",
        &format!("{}, at most {}", megabytes(resident), megabytes(peak)),
        &megabytes(LIMIT),
        peak <= LIMIT,
    );
    Ok(())
}

pub fn memory_over_time() -> Result<()> {
    let print_growth = |work: &str, resident: &[u64]| {
        let [early, late] = [resident[0], resident[resident.len() - 1]];
        let measured =
            format!("{} after the first tenth, {} at the end", megabytes(early), megabytes(late));
        print_row(work, &measured, "flat: within 5 MB", late <= early + FLAT_BYTES);
    };
    let mut session = Session::open(Kind::Ptx, 0.5, 500)?;
    let mut resident = Vec::new();
    for _ in 0..10 {
        session.type_everywhere()?;
        resident.push(session.client.resident_bytes()?);
    }
    print_growth("Server memory over 10,000 edits in `ptx 0.5`", &resident);

    let mut client = session.client;
    client.close(session.document)?;
    let paths = [enlarged(Kind::Ptx, 0.5)?, enlarged(Kind::Sass, 0.5)?];
    let texts = [fs::read_to_string(&paths[0])?, fs::read_to_string(&paths[1])?];
    resident.clear();
    for count in 1..=1000 {
        let (path, text) = (&paths[count % 2], &texts[count % 2]);
        // A new name each time, so that whatever the server keeps by name shows.
        let document = client.open(&path.with_file_name(format!("{count}")), text)?;
        client.errors(&document)?;
        client.close(document)?;
        if count % 100 == 0 {
            resident.push(client.resident_bytes()?);
        }
    }
    print_growth(
        "Server memory over 1,000 opens and closes of `ptx 0.5` and `sass 0.5`",
        &resident,
    );
    client.stop().map(drop)
}
