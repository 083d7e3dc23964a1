//! One function of a listing, with what its neighbouring lines and its ELF say about each instruction.

use ptxls_syntax::sass::{self, Instruction, Line, OperandKind};
use ptxls_syntax::{TextRange, TextSize, Token, Tree};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::infer::infer_target;
use crate::isa::{Generation, Target};
use crate::model::elf::{Elf, FunctionInfo};

pub struct Listing<'t> {
    /// Pasted lines have none.
    pub name: Option<&'t str>,
    pub name_range: TextRange,
    pub target: Target,
    /// Whether the target was guessed from the instructions.
    pub is_target_inferred: bool,
    /// Whether it is a kernel, as far as anything says otherwise.
    pub is_kernel: bool,
    pub registers: Option<u64>,
    pub instructions: Vec<Listed<'t>>,
    /// Each label, with the index of the instruction after it.
    pub labels: FxHashMap<&'t str, (usize, TextRange)>,
    /// The functions that lie inside this one's listing, in order.
    pub callees: Vec<Callee>,
}

pub struct Listed<'t> {
    pub syntax: Instruction<'t>,
    /// As printed, or else counted from the instruction before.
    pub address: u64,
    /// Its own line, and the line of its second word.
    pub range: TextRange,
    /// Its words, as far as they are printed.
    pub encoding: [Option<u64>; 2],
    /// Before Volta: the last scheduling word, and how many instructions came after it.
    pub scheduling_word: Option<(u64, usize)>,
    /// Where an indirect branch or a `SYNC` can go, by the ELF or by nvdisasm's annotation.
    pub indirect_targets: Vec<u64>,
    pub is_spill: bool,
    /// The file and line that it was compiled from.
    pub source_line: Option<(&'t str, u32)>,
    /// Its line in the PTX that the cubin embeds.
    pub ptx_line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    /// As the ELF has it: `$kernel$callee`.
    pub symbol: SmolStr,
    pub first_instruction: usize,
}

impl Callee {
    /// The symbol without its kernel.
    pub fn name(&self) -> &str {
        self.symbol.rsplit('$').next().unwrap_or(&self.symbol)
    }
}

/// The function that a line starts.
pub fn function_name<'t>(line: &Line<'t>) -> Option<(&'t str, TextRange)> {
    match line {
        Line::FunctionName(name) => Some((name.text, name.range())),
        Line::Directive(directive) if directive.keyword.text == ".section" => {
            let section = directive.subject()?;
            let name = section.text.strip_prefix(".text.")?;
            Some((
                name,
                TextRange::new(section.range().end() - TextSize::of(name), section.range().end()),
            ))
        }
        _ => None,
    }
}

/// What the lines above say about the next instruction.
#[derive(Default)]
struct Reader<'t> {
    scheduling_word: Option<(u64, usize)>,
    source_line: Option<(&'t str, u32)>,
    ptx_line: Option<u32>,
    function_symbols: Vec<Token<'t>>,
}

impl<'t> Listing<'t> {
    pub fn new(tree: &'t Tree, target: Option<Target>, elf: &Elf) -> Listing<'t> {
        let mut listing = Listing {
            name: None,
            name_range: TextRange::default(),
            target: target.unwrap_or(Target::sm(10)),
            is_target_inferred: target.is_none(),
            is_kernel: true,
            registers: None,
            instructions: Vec::new(),
            labels: FxHashMap::default(),
            callees: Vec::new(),
        };
        let mut reader = Reader::default();
        sass::lines(tree).for_each(|line| listing.read(line, &mut reader));
        if target.is_none() {
            listing.target = infer_target(listing.instructions.iter().map(|listed| &listed.syntax));
        }
        listing.count_addresses();
        listing.read_annotations();
        for symbol in
            reader.function_symbols.iter().filter(|symbol| Some(symbol.text) != listing.name)
        {
            let first = listing
                .labels
                .get(symbol.text)
                .filter(|(first, _)| *first < listing.instructions.len());
            listing.callees.extend(first.map(|&(first_instruction, _)| Callee {
                symbol: symbol.text.into(),
                first_instruction,
            }));
        }
        if let Some(info) = listing.name.and_then(|name| elf.functions.get(name)) {
            listing.apply(info, !elf.symbols.is_empty() && listing.labels.is_empty());
        }
        listing.callees.sort_by_key(|callee| callee.first_instruction);
        listing.callees.dedup_by_key(|callee| callee.first_instruction);
        listing
    }

    fn read(&mut self, line: Line<'t>, reader: &mut Reader<'t>) {
        if let Some((name, range)) = function_name(&line).filter(|_| self.name.is_none()) {
            (self.name, self.name_range) = (Some(name), range);
        }
        match line {
            Line::Label(label) => {
                self.labels.insert(label.text, (self.instructions.len(), label.range()));
            }
            Line::SourceLine { file, line } if file.text.starts_with(".nv_debug_ptx_txt") => {
                reader.ptx_line = Some(line)
            }
            Line::SourceLine { file, line } => reader.source_line = Some((file.text, line)),
            Line::Directive(directive) => self.read_directive(directive, reader),
            Line::Encoding(word, range) => self.read_encoding(word, range, reader),
            Line::Instruction(syntax) => {
                self.instructions.push(Listed {
                    address: syntax.address.unwrap_or(0),
                    range: syntax.node.range(),
                    encoding: [syntax.encoding, None],
                    scheduling_word: reader.scheduling_word,
                    indirect_targets: Vec::new(),
                    is_spill: syntax.annotations.contains(&"SpillRefill"),
                    source_line: reader.source_line,
                    ptx_line: reader.ptx_line,
                    syntax,
                });
                reader.scheduling_word =
                    reader.scheduling_word.map(|(word, since)| (word, since + 1));
            }
            _ => {}
        }
    }

    fn read_directive(&mut self, directive: sass::Directive<'t>, reader: &mut Reader<'t>) {
        let last = directive.tokens().last().map_or("", |token| token.text.trim_matches('"'));
        match directive.keyword.text {
            ".type" if last == "function" => {
                // Only a kernel has the `.other` line below this one.
                self.is_kernel &= directive.subject().map(|name| name.text) != self.name;
                reader.function_symbols.extend(directive.subject())
            }
            ".other" if directive.subject().map(|name| name.text) == self.name => {
                self.is_kernel = last.contains("ENTRY")
            }
            ".sectioninfo" => {
                self.registers =
                    last.strip_prefix("SHI_REGISTERS=").and_then(|count| count.parse().ok())
            }
            _ => {}
        }
    }

    /// A word alone on its line ends the instruction above it, or else schedules those below.
    fn read_encoding(&mut self, word: u64, range: TextRange, reader: &mut Reader) {
        let has_two_words = match self.is_target_inferred {
            true => reader.scheduling_word.is_none(),
            false => self.target.generation() == Generation::Volta,
        };
        let words = if has_two_words { 2 } else { 1 };
        if let Some(last) = self.instructions.last_mut()
            && let Some(slot) = last.encoding[..words].iter_mut().find(|slot| slot.is_none())
        {
            *slot = Some(word);
            last.range = last.range.cover(range);
        } else {
            reader.scheduling_word = Some((word, 0));
        }
    }

    fn count_addresses(&mut self) {
        let generation = self.target.generation();
        let mut next = 0u64;
        for listed in &mut self.instructions {
            let is_scheduling_slot = match generation {
                Generation::Kepler => next.is_multiple_of(64),
                Generation::Maxwell => next.is_multiple_of(32),
                _ => false,
            };
            listed.address = listed
                .syntax
                .address
                .unwrap_or(next.saturating_add(if is_scheduling_slot { 8 } else { 0 }));
            next = listed.address.saturating_add(generation.instruction_bytes());
        }
    }

    fn read_annotations(&mut self) {
        for index in 0..self.instructions.len() {
            let lists = self.instructions[index]
                .syntax
                .annotations
                .iter()
                .filter_map(|text| text.strip_prefix("BRANCH_TARGETS"));
            let targets = lists
                .flat_map(|list| list.split(','))
                .filter_map(|label| self.address_of(label.trim()))
                .collect();
            self.instructions[index].indirect_targets = targets;
        }
    }

    fn apply(&mut self, info: &FunctionInfo, says_if_kernel: bool) {
        self.registers = info.registers.or(self.registers);
        self.is_kernel = if says_if_kernel { info.is_kernel } else { self.is_kernel };
        for (address, targets) in &info.indirect_branches {
            if let Some(index) = self.index_at(*address) {
                self.instructions[index].indirect_targets = targets.clone();
            }
        }
        for &address in &info.spills {
            if let Some(index) = self.index_at(address) {
                self.instructions[index].is_spill = true;
            }
        }
        for (address, symbol) in &info.callees {
            self.callees.extend(
                self.index_at(*address)
                    .map(|first_instruction| Callee { symbol: symbol.clone(), first_instruction }),
            );
        }
    }

    /// The instruction that runs first on a jump to `address`, which may be a scheduling word's.
    pub fn index_at(&self, address: u64) -> Option<usize> {
        let index = self.instructions.partition_point(|listed| listed.address < address);
        let skipped = self.instructions.get(index)?.address.checked_sub(address)?;
        let has_scheduling_words =
            matches!(self.target.generation(), Generation::Kepler | Generation::Maxwell);
        (skipped == 0 || (skipped == 8 && has_scheduling_words)).then_some(index)
    }

    pub fn address_of(&self, label: &str) -> Option<u64> {
        Some(self.instructions.get(self.labels.get(label)?.0)?.address)
    }

    /// The instruction that an operand names as a branch target, by address or by label.
    pub fn index_of_target(&self, operand: &OperandKind) -> Option<usize> {
        let label = match *operand {
            OperandKind::Hex(address) => return self.index_at(address as u64),
            OperandKind::Symbol(Token { text, .. }) | OperandKind::Word(text) => text,
            _ => return None,
        };
        Some(self.labels.get(label)?.0).filter(|&index| index < self.instructions.len())
    }

    /// The instruction whose text holds `offset`.
    pub fn index_at_offset(&self, offset: TextSize) -> Option<usize> {
        let index = self.instructions.partition_point(|listed| listed.range.end() < offset);
        self.instructions.get(index)?.range.contains_inclusive(offset).then_some(index)
    }

    /// The callee that an instruction belongs to, if it is not the function's own.
    pub fn callee_of(&self, index: usize) -> Option<&Callee> {
        self.callees[..self.callees.partition_point(|callee| callee.first_instruction <= index)]
            .last()
    }
}
