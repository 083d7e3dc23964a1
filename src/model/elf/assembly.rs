//! Reads a data section of nvdisasm's or CuAssembler's output, by assembling its directives.

use ptxls_syntax::elf::SymbolKind;
use ptxls_syntax::sass::{self, Directive, Line};
use ptxls_syntax::{SyntaxKind, Token};
use rustc_hash::FxHashMap;

use super::builder::{ElfBuilder, holds_data};
use super::contents::{AddressPart, Relocation, Section, Symbol};

/// `.zero` may name any size, so bytes past this are dropped. A bank has 64 KiB.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Default)]
struct Assembler<'t> {
    section: Section,
    position: u64,
    labels: FxHashMap<&'t str, u64>,
    /// Each `.size`, with the label where the symbol ends.
    sizes: Vec<(&'t str, Token<'t>)>,
    /// How many bytes may be kept, in proportion to the text.
    budget: u64,
}

impl ElfBuilder {
    pub fn read_assembly(&mut self, text: &str) {
        let heading = text.lines().next().unwrap_or("");
        if heading.contains("debug") {
            return;
        }
        let tree = sass::parse(text);
        // The first pass places the labels, for the differences that the second needs.
        let budget = MAX_BYTES.min((64 << 10) + 64 * text.len() as u64);
        let mut first = Assembler { budget: 0, ..Assembler::default() };
        sass::lines(&tree).for_each(|line| first.read(line));
        let mut assembler = Assembler { labels: first.labels, budget, ..Assembler::default() };
        sass::lines(&tree).for_each(|line| assembler.read(line));

        let Assembler { mut section, position, labels, sizes, .. } = assembler;
        for (name, end) in sizes {
            let Some(&offset) = labels.get(name) else { continue };
            let size = labels
                .get(end.text)
                .map(|end| end.saturating_sub(offset))
                .or(sass::integer(&end).map(|size| size as u64));
            let symbol = Symbol {
                name: name.into(),
                kind: SymbolKind::Object,
                section: section.name.clone(),
                offset,
                size: size.unwrap_or(0),
            };
            self.elf.symbols.push(symbol);
        }
        if let Some(owner) = section.name.strip_prefix(".nv.info") {
            let owner = owner.trim_start_matches('.');
            self.read_info(owner, &section.bytes, |offset, _| {
                Some(section.relocation_at(offset as u64)?.symbol.clone())
            });
            // These are labels here. The listing's annotations say the same.
            if let Some(function) = self.elf.functions.get_mut(owner) {
                (function.spills, function.indirect_branches) = Default::default();
            }
        }
        if !holds_data(&section.name) {
            (section.bytes, section.relocations) = Default::default();
        }
        let name = section.name.clone();
        *self.section(&name) = Section { size: Some(position), ..section };
    }
}

impl<'t> Assembler<'t> {
    fn read(&mut self, line: Line<'t>) {
        match line {
            Line::Label(label) => {
                self.labels.insert(label.text, self.position);
            }
            Line::Directive(directive) => self.read_directive(directive),
            _ => {}
        }
    }

    fn read_directive(&mut self, directive: Directive<'t>) {
        let tokens: Vec<Token> = directive.tokens().collect();
        let number = || tokens.first().and_then(sass::integer).unwrap_or(0) as u64;
        let width = match directive.keyword.text {
            ".byte" => 1,
            ".short" => 2,
            ".word" => 4,
            ".dword" => 8,
            keyword => {
                match (keyword, directive.subject()) {
                    (".section", Some(name)) => self.section.name = name.text.into(),
                    (".size", Some(name)) => self.sizes.extend(
                        tokens[1..]
                            .iter()
                            .find(|token| is_term(token))
                            .map(|&end| (name.text, end)),
                    ),
                    (".zero", _) => self.position = self.position.saturating_add(number()),
                    (".align", _) => {
                        self.position = self
                            .position
                            .checked_next_multiple_of(number())
                            .unwrap_or(self.position)
                    }
                    _ => {}
                }
                return;
            }
        };
        for value in tokens.split(|token| token.kind == SyntaxKind::Comma) {
            let value = self.evaluate(value, width);
            if self.position < self.budget {
                self.section.bytes.resize(self.position as usize, 0);
                self.section.bytes.extend(&value.to_le_bytes()[..width]);
            }
            self.position = self.position.saturating_add(width as u64);
        }
    }

    /// A number, a difference of labels, or an address, which becomes a relocation and reads as 0.
    fn evaluate(&mut self, tokens: &[Token<'t>], width: usize) -> u64 {
        let is_operator = |index: usize| {
            tokens[index].text == "srel"
                || tokens.get(index + 1).is_some_and(|next| {
                    next.kind == SyntaxKind::At
                        && tokens.get(index + 2).is_none_or(|word| word.text != "srel")
                })
        };
        let terms = (0..tokens.len())
            .filter(|&index| is_term(&tokens[index]) && !is_operator(index))
            .map(|index| tokens[index]);
        let (numbers, names): (Vec<Token>, Vec<Token>) =
            terms.partition(|term| term.kind == SyntaxKind::Integer);
        let number = numbers.first().and_then(sass::integer).unwrap_or(0) as u64;
        let label = |name: &Token| self.labels.get(name.text).copied().unwrap_or(0);
        match &names[..] {
            [] => number,
            [end, start] if tokens.iter().any(|token| token.kind == SyntaxKind::Minus) => {
                label(end).wrapping_sub(label(start))
            }
            // In `(function + label@srel)` the label says it all.
            [.., symbol] => {
                let named = names.iter().find(|name| name.text.starts_with("R_CUDA_"));
                let part = match (width, named) {
                    (8, _) => AddressPart::Whole64,
                    (_, Some(name)) => AddressPart::from_name(name.text),
                    _ => AddressPart::Whole32,
                };
                self.section.relocations.push(Relocation {
                    offset: self.position,
                    symbol: symbol.text.into(),
                    addend: number,
                    part,
                });
                0
            }
        }
    }
}

fn is_term(token: &Token) -> bool {
    matches!(token.kind, SyntaxKind::Name | SyntaxKind::DotName | SyntaxKind::Integer)
}
