//! The sections of a `cuobjdump -elf` dump, old and new.
//!
//! A dump is a report, not a language: its tree is a list of lines, and nothing in it is an error.

use crate::lexeme::{Lexeme, end_of};
use crate::parser::{self, Detail};
use crate::{SyntaxKind, Token, Tree};

pub fn parse(text: &str) -> Tree {
    parser::run(text, lex_line, |_| {}, Detail::Full)
}

fn lex_line(text: &str, lexemes: &mut Vec<Lexeme>) {
    let start = end_of(lexemes);
    let line = text[start..].split_inclusive('\n').next().unwrap_or_default();
    lexemes.push((SyntaxKind::Text, (start + line.len()) as u32));
}

/// One item of a dump: a section, or the header with its table of sections.
#[derive(Clone, Copy)]
pub struct Section<'t> {
    tree: &'t Tree,
}

/// A row of the header's table.
#[derive(Clone, Copy, Debug)]
pub struct SectionRow<'t> {
    pub index: u64,
    pub size: u64,
    pub name: Token<'t>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Object,
    Function,
    Section,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct SymbolRow<'t> {
    pub index: u64,
    pub value: u64,
    pub size: u64,
    pub kind: SymbolKind,
    pub is_kernel: bool,
    pub section_index: u64,
    pub name: Token<'t>,
}

#[derive(Clone, Copy, Debug)]
pub struct RelocationRow<'t> {
    pub offset: u64,
    pub symbol: Token<'t>,
    pub kind: &'t str,
    pub addend: u64,
}

/// An entry of an `.nv.info` section.
#[derive(Clone, Debug)]
pub struct Attribute<'t> {
    pub name: Token<'t>,
    /// The words of its value, which may run over several lines, without colons.
    pub words: Vec<&'t str>,
}

impl SymbolKind {
    /// From the low half of ELF's `st_info`.
    pub fn from_info(info: u64) -> SymbolKind {
        match info & 0xf {
            // 13 is CUDA's own type for variables.
            1 | 13 => SymbolKind::Object,
            2 => SymbolKind::Function,
            3 => SymbolKind::Section,
            _ => SymbolKind::Other,
        }
    }
}

/// A number with `0x`, or a decimal one.
pub fn number(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x").unwrap_or(word), 16).ok()
}

fn words(line: Token<'_>) -> impl Iterator<Item = Token<'_>> {
    let pieces = line.text.split(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
    pieces.filter(|word| !word.is_empty()).map(move |word| line.narrow(word))
}

impl<'t> Section<'t> {
    pub fn new(tree: &'t Tree) -> Section<'t> {
        Section { tree }
    }

    pub fn lines(self) -> impl Iterator<Item = Token<'t>> {
        self.tree.root().child_tokens()
    }

    fn rows(self) -> impl Iterator<Item = Vec<Token<'t>>> {
        self.lines().map(|line| words(line).collect())
    }

    /// `None` for the header.
    pub fn name(self) -> Option<Token<'t>> {
        let mut heading = self.lines().flat_map(words).filter(|word| word.text != ".section");
        heading.next().filter(|name| name.text.starts_with('.'))
    }

    /// The value of `key = value` or `key=value` in the first lines: `sm`, `smem`, `reg`, `arch`.
    pub fn setting(self, key: &str) -> Option<&'t str> {
        const HEADING_LINES: usize = 12;
        self.lines().take(HEADING_LINES).filter(|line| line.text.contains('=')).find_map(|line| {
            let pieces = line.text.split(|c: char| c.is_whitespace() || c == '=' || c == ',');
            pieces.filter(|piece| !piece.is_empty()).skip_while(|&piece| piece != key).nth(1)
        })
    }

    pub fn section_rows(self) -> impl Iterator<Item = SectionRow<'t>> {
        self.rows().filter_map(|row| match row[..] {
            [index, _, size, _, _, _, .., name] if name.text.starts_with('.') => Some(SectionRow {
                index: hexadecimal(index.text)?,
                size: hexadecimal(size.text)?,
                name,
            }),
            _ => None,
        })
    }

    pub fn symbol_rows(self) -> impl Iterator<Item = SymbolRow<'t>> {
        self.rows().filter_map(|row| {
            let (kind, is_kernel) = match row.get(3..)? {
                // The oldest dumps print `info` and `other` in hexadecimal, and the rest in decimal.
                [info, other, _, _] => (
                    SymbolKind::from_info(hexadecimal(info.text)?),
                    hexadecimal(other.text)? & 0x10 != 0,
                ),
                [kind, _, _, other @ .., _, _] => {
                    let kind = match kind.text {
                        "OBJECT" | "CUDA_OBJECT" => SymbolKind::Object,
                        "FUNC" => SymbolKind::Function,
                        "SECTION" => SymbolKind::Section,
                        _ => SymbolKind::Other,
                    };
                    (kind, other.iter().any(|flag| flag.text.contains("ENTRY")))
                }
                _ => return None,
            };
            let [index, value, size, .., section_index, name] = row[..] else { return None };
            Some(SymbolRow {
                index: number(index.text)?,
                value: number(value.text)?,
                size: number(size.text)?,
                kind,
                is_kernel,
                section_index: number(section_index.text).unwrap_or(0),
                name,
            })
        })
    }

    pub fn relocation_rows(self) -> impl Iterator<Item = RelocationRow<'t>> {
        self.rows().filter_map(|row| match &row[..] {
            [offset, symbol, kind, addend @ ..] if kind.text.starts_with("R_") => {
                Some(RelocationRow {
                    offset: number(offset.text)?,
                    symbol: *symbol,
                    kind: kind.text,
                    addend: addend.first().and_then(|addend| number(addend.text)).unwrap_or(0),
                })
            }
            _ => None,
        })
    }

    /// The bytes of a data section, which prints little-endian words and then the odd bytes.
    pub fn bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for word in
            self.lines().filter(|line| line.text.trim_start().starts_with("0x")).flat_map(words)
        {
            let width = word.text.len().saturating_sub(2) / 2;
            match number(word.text) {
                Some(value) if matches!(width, 1 | 4) => {
                    bytes.extend(&value.to_le_bytes()[..width])
                }
                _ => break,
            }
        }
        bytes
    }

    pub fn attributes(self) -> Vec<Attribute<'t>> {
        let mut attributes: Vec<Attribute> = Vec::new();
        for line in self.lines() {
            let mut row = words(line).peekable();
            match row.peek().map(|first| first.text) {
                Some("Attribute:") => {
                    attributes.extend(row.nth(1).map(|name| Attribute { name, words: Vec::new() }))
                }
                Some(first) if first == "Format:" || first.starts_with('<') => {}
                _ => {
                    let value = row
                        .map(|word| word.text.trim_matches(':'))
                        .filter(|word| !matches!(*word, "" | "Value"));
                    if let Some(attribute) = attributes.last_mut() {
                        attribute.words.extend(value);
                    }
                }
            }
        }
        attributes
    }
}

impl Attribute<'_> {
    /// The numbers that follow the word `key`, as in `Offset : 0x8`.
    pub fn numbers_after(&self, key: &str) -> impl Iterator<Item = u64> {
        self.words.windows(2).filter(move |pair| pair[0] == key).filter_map(|pair| number(pair[1]))
    }
}
