//! Reads a function's lines into a [`Listing`], and adds what its ELF says.

use ptxls_syntax::sass::{self, Line};
use ptxls_syntax::{TextRange, TextSize, Tree};
use rustc_hash::FxHashMap;

use super::infer::infer_target;
use super::listing::{Callee, Listed, Listing};
use super::scheduling::{Evidence, Scheduling};
use super::stack::popped_targets;
use crate::isa::sass::{Flow, Opcode, Pushed, tesla};
use crate::isa::{Generation, Target};
use crate::model::elf::{Elf, FunctionInfo};
use crate::model::origin::{Frame, Origin};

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

struct Reader<'t> {
    listing: Listing,
    /// `None` until the instructions have been seen, if the target does not tell.
    generation: Option<Generation>,
    /// What the lines say about each instruction's scheduling.
    evidence: Vec<Evidence>,
    /// The last scheduling word, and how many instructions came after it.
    scheduling_word: Option<(u64, usize)>,
    origin: Option<Origin>,
    /// What the comments since the last instruction say, innermost first.
    frames: Vec<Frame>,
    /// Whether the last of those comments named a call, which the next comment then repeats.
    is_chain_open: bool,
    ptx_line: Option<u32>,
    function_symbols: Vec<&'t str>,
}

impl Listing {
    pub fn new(tree: &Tree, target: Option<Target>, elf: &Elf) -> Listing {
        let listing = Listing {
            name: None,
            name_range: TextRange::default(),
            target: Target::sm(10),
            is_target_inferred: target.is_none(),
            generation: Generation::Tesla,
            is_kernel: true,
            registers: None,
            instructions: Vec::new(),
            labels: FxHashMap::default(),
            callees: Vec::new(),
        };
        let mut reader = Reader {
            listing,
            generation: target.and_then(Target::generation),
            evidence: Vec::new(),
            scheduling_word: None,
            origin: None,
            frames: Vec::new(),
            is_chain_open: false,
            ptx_line: None,
            function_symbols: Vec::new(),
        };
        sass::lines(tree).for_each(|line| reader.read(line));
        let Reader { mut listing, generation, evidence, function_symbols, .. } = reader;

        (listing.target, listing.generation) = target.zip(generation).unwrap_or_else(|| {
            let inferred = infer_target(listing.instructions.iter().map(|listed| &listed.syntax));
            (target.unwrap_or(Target::sm(inferred.number)), inferred.generation)
        });
        listing.decode_instructions(&evidence);
        listing.read_annotations();
        listing.add_labelled_callees(&function_symbols);
        if let Some(info) = listing.name.as_ref().and_then(|name| elf.functions.get(name)) {
            listing.apply(info, !elf.symbols.is_empty() && listing.labels.is_empty());
        }
        listing.callees.sort_by_key(|callee| callee.first_instruction);
        listing.callees.dedup_by_key(|callee| callee.first_instruction);
        if listing.instructions.iter().any(|listed| matches!(listed.flow, Flow::Pop(_))) {
            let popped = popped_targets(&listing);
            listing
                .instructions
                .iter_mut()
                .zip(popped)
                .for_each(|(listed, target)| listed.popped_target = target);
        }
        listing
    }

    /// Works out what depends on the generation.
    fn decode_instructions(&mut self, evidence: &[Evidence]) {
        let generation = self.generation;
        let mut next = 0u64;
        for (listed, evidence) in self.instructions.iter_mut().zip(evidence) {
            let syntax = &listed.syntax;
            let is_scheduling_slot = match generation {
                Generation::Kepler => next.is_multiple_of(64),
                Generation::Maxwell => next.is_multiple_of(32),
                _ => false,
            };
            listed.address = syntax.address.unwrap_or(next.saturating_add(if is_scheduling_slot {
                8
            } else {
                0
            }));
            next = listed.address.saturating_add(generation.instruction_bytes());
            listed.scheduling =
                Scheduling::new(syntax.control_prefix.as_deref(), *evidence, generation);
            if generation == Generation::Tesla {
                listed.flow = tesla::flow(syntax);
                continue;
            }
            // A line with an address and nothing else holds a scheduling word.
            listed.opcode = if syntax.mnemonic.text.is_empty() {
                Some(Opcode::NOP)
            } else {
                Opcode::named(syntax.opcode())
            };
            let row = listed.opcode.map(Opcode::row);
            listed.rejoins = syntax.mnemonic.text.ends_with(".S")
                && Opcode::rejoins(listed.opcode, generation, self.is_target_inferred);
            listed.flow = if listed.rejoins {
                Flow::Pop(Pushed::Meeting)
            } else {
                row.map_or(Flow::Next, |row| row.flow)
            };
        }
    }

    fn read_annotations(&mut self) {
        for index in 0..self.instructions.len() {
            let annotations = self.instructions[index].syntax.annotations.iter();
            let lists = annotations.filter_map(|text| text.strip_prefix("BRANCH_TARGETS"));
            let labels = lists.flat_map(|list| list.split(','));
            self.instructions[index].indirect_targets =
                labels.filter_map(|label| self.address_of(label.trim())).collect();
        }
    }

    fn add_labelled_callees(&mut self, symbols: &[&str]) {
        for &symbol in symbols.iter().filter(|&&symbol| Some(symbol) != self.name.as_deref()) {
            if let Some(&(first_instruction, _)) = self.labels.get(symbol)
                && first_instruction < self.instructions.len()
            {
                self.callees.push(Callee { symbol: symbol.into(), first_instruction });
            }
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
            if let Some(first_instruction) = self.index_at(*address) {
                self.callees.push(Callee { symbol: symbol.clone(), first_instruction });
            }
        }
    }
}

impl<'t> Reader<'t> {
    fn read(&mut self, line: Line<'t>) {
        let listing = &mut self.listing;
        if listing.name.is_none()
            && let Some((name, range)) = function_name(&line)
        {
            (listing.name, listing.name_range) = (Some(name.into()), range);
        }
        match line {
            Line::Label(label) => {
                listing
                    .labels
                    .insert(label.text.into(), (listing.instructions.len(), label.range()));
            }
            Line::SourceLine { file, line, .. } if file.text.starts_with(".nv_debug_ptx_txt") => {
                self.ptx_line = Some(line)
            }
            Line::SourceLine { file, line, inlined_at } => {
                let calls = inlined_at.iter().map(|(file, line)| Frame::new(file.text, *line));
                self.read_frames(Frame::new(file.text, line), calls.collect())
            }
            Line::Directive(directive) => self.read_directive(directive),
            Line::Encoding(word, range) => self.read_encoding(word, range),
            Line::Instruction(syntax) => self.read_instruction(syntax),
            _ => {}
        }
    }

    fn read_frames(&mut self, frame: Frame, calls: Vec<Frame>) {
        if !self.is_chain_open || self.frames.last() != Some(&frame) {
            self.frames = vec![frame];
        }
        self.is_chain_open = !calls.is_empty();
        self.frames.extend(calls);
    }

    fn read_instruction(&mut self, syntax: sass::Instruction) {
        if !self.frames.is_empty() {
            self.origin = Origin::from_frames(self.frames.drain(..));
        }
        self.evidence.push(Evidence { second_word: None, word_above: self.scheduling_word });
        self.scheduling_word = self.scheduling_word.map(|(word, since)| (word, since + 1));
        self.listing.instructions.push(Listed {
            opcode: None,
            flow: Flow::Next,
            rejoins: false,
            address: 0,
            range: syntax.range,
            scheduling: None,
            encoding: syntax.encoding,
            indirect_targets: Vec::new(),
            popped_target: None,
            is_spill: syntax.annotations.iter().any(|text| text == "SpillRefill"),
            origin: self.origin.clone(),
            ptx_line: self.ptx_line,
            syntax,
        });
    }

    fn read_directive(&mut self, directive: sass::Directive<'t>) {
        let listing = &mut self.listing;
        let last = directive.tokens().last().map_or("", |token| token.text.trim_matches('"'));
        let subject = directive.subject().map(|name| name.text);
        match directive.keyword.text {
            ".type" if last == "function" => {
                // Only a kernel has the `.other` line below this one.
                listing.is_kernel &= subject != listing.name.as_deref();
                self.function_symbols.extend(subject)
            }
            ".other" if subject == listing.name.as_deref() => {
                listing.is_kernel = last.contains("ENTRY")
            }
            ".sectioninfo" => {
                listing.registers =
                    last.strip_prefix("SHI_REGISTERS=").and_then(|count| count.parse().ok())
            }
            _ => {}
        }
    }

    /// A word alone on its line ends the instruction above it, or else schedules those below.
    fn read_encoding(&mut self, word: u64, range: TextRange) {
        let has_two_words = match self.generation {
            Some(generation) => generation == Generation::Volta,
            None => self.scheduling_word.is_none(),
        };
        match self.listing.instructions.last_mut().zip(self.evidence.last_mut()) {
            Some((last, _)) if last.encoding.is_none() => {
                (last.encoding, last.range) = (Some(word), last.range.cover(range))
            }
            Some((last, evidence)) if has_two_words && evidence.second_word.is_none() => {
                (evidence.second_word, last.range) = (Some(word), last.range.cover(range))
            }
            _ => self.scheduling_word = Some((word, 0)),
        }
    }
}
