//! Says which element of a matrix each lane's registers hold.

use std::collections::BTreeMap;

use crate::ide::markdown::{Markdown, code};
use crate::isa::WARP_SIZE;
use crate::isa::ptx::Mnemonic;
use crate::isa::ptx::fragments::{Fragment, Part, WARP_ROWS};

/// A longer operand only repeats these further along its rows.
const MOST_REGISTERS: usize = 4;

/// A fragment, with the names of its registers.
pub struct Held {
    pub fragment: Fragment,
    names: Vec<String>,
}

impl Held {
    /// `names` gives the registers of the vector operand at a position.
    pub fn all_of(mnemonic: &Mnemonic, names: impl Fn(usize) -> Option<Vec<String>>) -> Vec<Held> {
        let fragments = Fragment::all_of(mnemonic, |at| Some(names(at)?.len() as u32)).into_iter();
        fragments.filter_map(|it| Some(Held { fragment: it, names: names(it.operand)? })).collect()
    }

    fn title(&self) -> String {
        let size = format!("{}×{}", self.fragment.rows, self.fragment.columns);
        match self.fragment.part {
            Part::Named(name) => format!("{name} ({size})"),
            Part::StoredA => format!("A without its gaps ({size})"),
            Part::Moved { count: 1 } => format!("M0 ({size})"),
            Part::Moved { count } => format!("M0 to M{} ({size} each)", count - 1),
        }
    }

    fn shown(&self) -> impl Iterator<Item = (u32, &String)> {
        (0..).zip(self.names.iter().take(MOST_REGISTERS))
    }

    /// Such as `A[g+8][2t..2t+1]`.
    fn formula(&self, register: u32) -> String {
        let (fragment, corner) = (&self.fragment, self.fragment.corner(register));
        let plus = |term: &str, constant: u32| match constant {
            0 => term.to_owned(),
            _ => format!("{term}+{constant}"),
        };
        let line = if fragment.spans_warps { format!("{WARP_ROWS}w+g") } else { "g".to_owned() };
        let run = if fragment.run == 1 { "t".to_owned() } else { format!("{}t", fragment.run) };
        let (line, mut place) = (plus(&line, corner.line), plus(&run, corner.place));
        if fragment.packed > 1 {
            place += &format!("..{}", plus(&run, corner.place + fragment.packed - 1));
        }
        let (row, column) = if fragment.is_transposed { (place, line) } else { (line, place) };
        match fragment.part {
            Part::Named(name) => format!("{name}[{row}][{column}]"),
            Part::StoredA => format!("A[{row}][{column}]"),
            Part::Moved { .. } => format!("M{}[{row}][{column}]", corner.matrix),
        }
    }

    /// What the registers that are not shown hold.
    fn rest(&self) -> Option<String> {
        let is_longer = self.names.len() > MOST_REGISTERS;
        let distance = is_longer.then(|| self.fragment.corner(MOST_REGISTERS as u32).place)?;
        Some(format!("each further {MOST_REGISTERS} registers lie {distance} columns on"))
    }

    fn addressing(&self) -> Option<String> {
        let rows = self.fragment.rows;
        matches!(self.fragment.part, Part::Moved { .. })
            .then(|| format!("Lane `{rows}i+r` gives the address of row `r` of `Mi`."))
    }

    /// A table for each register, with the lane that holds each element.
    pub fn add_picture(&self, markdown: &mut Markdown) {
        let warp = match self.fragment.spans_warps {
            true => format!(", in the first warp; each next warp is {WARP_ROWS} rows lower"),
            false => String::new(),
        };
        markdown
            .paragraph(format!("**{}:** the lane that holds each element{warp}.", self.title()));
        let tables: Vec<String> = self.shown().map(|(at, name)| self.table(at, name)).collect();
        markdown.block("text", &tables.join("\n"));
        let rest = self.rest().map(|rest| format!("After these, {rest}."));
        rest.into_iter().chain(self.addressing()).for_each(|text| markdown.paragraph(text));
    }

    /// Its lines are the places along a group's line, which keeps it four lines high.
    fn table(&self, register: u32, name: &str) -> String {
        let fragment = &self.fragment;
        let mut places: BTreeMap<u32, Vec<(u32, u32)>> = BTreeMap::new();
        for lane in 0..WARP_SIZE {
            let [row, column] = fragment.element(register, lane);
            let (place, line) = if fragment.is_transposed { (row, column) } else { (column, row) };
            places.entry(place).or_default().push((line, lane));
        }
        let (place_word, line_word) =
            if fragment.is_transposed { ("row", "column") } else { ("column", "row") };
        let cells = |numbers: &mut dyn Iterator<Item = u32>| -> String {
            numbers.map(|number| format!("{number:>3}")).collect()
        };
        let matrix = match fragment.part {
            Part::Moved { .. } => format!(" (M{})", fragment.corner(register).matrix),
            _ => String::new(),
        };
        let lines = cells(&mut places.values().take(1).flatten().map(|it| it.0));
        let mut text = format!("{:<16} {line_word:>6}{lines}\n", format!("{name}{matrix}"));
        for (place, lanes) in &places {
            let label = match fragment.packed {
                1 => format!("{place_word} {place}"),
                packed => format!("{place_word}s {place}..{}", place + packed - 1),
            };
            text += &format!("  {label:<21}{}\n", cells(&mut lanes.iter().map(|it| it.1)));
        }
        text
    }
}

/// A line for each operand, with a formula for each of its registers.
pub fn add_summary(markdown: &mut Markdown, all: &[Held]) {
    let Some(first) = all.first() else { return };
    let warp = if first.fragment.spans_warps { "`w` = warp % 4, " } else { "" };
    markdown.paragraph(format!("**Fragments**, with {warp}`g` = lane / 4 and `t` = lane % 4:"));
    // An addend that is also the result, or is zero, needs no line.
    let is_needless = |own: &Held| {
        own.fragment.part == Part::Named('C')
            && (all.last().is_some_and(|sum| sum.names == own.names) || own.names[0] == "RZ")
    };
    markdown.list(all.iter().filter(|own| !is_needless(own)).map(|own| {
        let shown = own.shown().map(|(at, name)| code(&format!("{name} = {}", own.formula(at))));
        let rest = own.rest().map(|rest| format!("; {rest}")).unwrap_or_default();
        format!("{}: {}{rest}", own.title(), shown.collect::<Vec<_>>().join(", "))
    }));
    first.addressing().into_iter().for_each(|text| markdown.paragraph(text));
}
