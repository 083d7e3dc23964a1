//! The rows that time repeated requests inside one very long function, whose facts must be cached.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tower_lsp::lsp_types::{Position, Range};

use crate::client::{Client, Document};
use crate::inputs::{self, Kind};
use crate::report::{percentile, print_row, spread};

const PLACES: usize = 100;
const LINES_ON_SCREEN: u32 = 60;
/// The operands that get a hint by default: those in SASS's first constant bank. PTX has none.
const ALWAYS_HINTED: &str = "c[0x0][";

pub fn in_ptx() -> Result<()> {
    measure("`kernel 4`", inputs::enlarged(Kind::Kernel, 4.0)?, "ld.global")
}

pub fn in_sass() -> Result<()> {
    measure("a SASS function of 100,000 instructions", inputs::long_listing(100_000)?, "LDG")
}

pub fn among_callees() -> Result<()> {
    measure("`many_callees.py 600`", inputs::many_callees(600)?, "LDG")
}

/// A register, and a position in its name.
type Place<'a> = (&'a str, Position);

struct Requests<'a> {
    client: Client,
    document: Document,
    lines: &'a [&'a str],
}

/// The cursor is on the address register of instructions whose opcode is `load`.
fn measure(title: &str, path: PathBuf, load: &str) -> Result<()> {
    let mut client = Client::start()?;
    let text = fs::read_to_string(&path)?;
    let lines: Vec<&str> = text.lines().collect();
    let places = address_registers(&lines, load)?;
    let document = client.open(&path, &text)?;
    ensure!(client.errors(&document)? == 0, "the input has errors");

    let mut requests = Requests { client, document, lines: &lines };
    let features = [Requests::hover, Requests::hints, Requests::definition];
    for (feature, ask) in ["hover", "inlayHint", "definition"].into_iter().zip(features) {
        let times = places.iter().map(|&place| ask(&mut requests, place));
        let times = times.collect::<Result<Vec<_>>>()?;
        // The first request computes the facts that the others read.
        let repeated = &times[1..];
        let is_met = percentile(repeated, 50) <= Duration::from_millis(5);
        print_row(&format!("Repeated `{feature}`, {title}"), &spread(repeated), "5 ms", is_met);
    }
    requests.client.stop().map(drop)
}

/// They are spread evenly over the file.
fn address_registers<'a>(lines: &[&'a str], load: &str) -> Result<Vec<Place<'a>>> {
    let loads = lines.iter().zip(0..).filter(|(line, _)| line.contains(load));
    let all: Vec<Place> = loads
        .filter_map(|(line, number)| {
            let start = line.rfind('[')? + 1;
            let name = line[start..].split(['.', '+', ']']).next()?;
            Some((name, Position::new(number, start as u32 + 1)))
        })
        .collect();
    ensure!(all.len() >= PLACES, "the input has too few loads");
    Ok((0..PLACES).map(|index| all[index * all.len() / PLACES]).collect())
}

impl Requests<'_> {
    fn hover(&mut self, (name, position): Place) -> Result<Duration> {
        let answer = self.client.ask("hover", &self.document, position)?;
        let elapsed = self.client.sent_at.elapsed();
        // A hover on SASS may name the register only in its translation, as `$r6`.
        let text = answer["contents"]["value"].as_str().unwrap_or_default().to_lowercase();
        let is_right = text.contains(&name.to_lowercase());
        ensure!(is_right, "the hover at {position:?} is not about {name}: {answer}");
        Ok(elapsed)
    }

    fn definition(&mut self, (name, position): Place) -> Result<Duration> {
        let answer = self.client.ask("definition", &self.document, position)?;
        let elapsed = self.client.sent_at.elapsed();
        // A register is defined where it is the first operand.
        let wanted = format!(" {name},");
        let defines = |location: &Value| {
            let line = location["range"]["start"]["line"].as_u64();
            line.is_some_and(|line| self.lines[line as usize].contains(&wanted))
        };
        let is_right = answer.as_array().is_some_and(|locations| locations.iter().any(defines));
        ensure!(is_right, "the definition at {position:?} is not that of {name}: {answer}");
        Ok(elapsed)
    }

    /// Asks for the hints of a screen that has the place in its middle.
    fn hints(&mut self, (_, position): Place) -> Result<Duration> {
        let top = position.line.saturating_sub(LINES_ON_SCREEN / 2);
        let bottom = (top + LINES_ON_SCREEN).min(self.lines.len() as u32);
        let range = Range::new(Position::new(top, 0), Position::new(bottom, 0));
        let answer =
            self.client.ask_about("inlayHint", &self.document, json!({ "range": range }))?;
        let elapsed = self.client.sent_at.elapsed();
        let hints = answer.as_array().context("the hints are no list")?;
        let is_on_screen = |hint: &Value| {
            let line = hint["position"]["line"].as_u64();
            line.is_some_and(|line| (top..=bottom).contains(&(line as u32)))
        };
        ensure!(hints.iter().all(is_on_screen), "a hint is outside {range:?}: {answer}");
        let screen = &self.lines[top as usize..bottom as usize];
        let expected = screen.iter().filter(|line| line.contains(ALWAYS_HINTED)).count();
        ensure!(hints.len() >= expected, "hints are missing in {range:?}: {answer}");
        Ok(elapsed)
    }
}
