//! Reads a function's lines into a [`Listing`], and adds what its ELF says.

use ptxls_syntax::hidden::visible;
use ptxls_syntax::sass::{self, Line};
use ptxls_syntax::{TextRange, TextSize, Tree};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::infer::infer_target;
use super::listing::{Callee, Listed, Listing};
use super::placement::numbered_target;
use super::remarks::{Remark, RemarkKind, is_opcode};
use super::resources::Resources;
use super::scheduling::{Evidence, Scheduling};
use super::stack::popped_targets;
use crate::isa::sass::{Flow, Opcode, Pushed, tesla};
use crate::isa::{Generation, Target};
use crate::model::elf::{Elf, FunctionInfo};
use crate::model::origin::{Frame, Origin};

/// What the rest of the file says about a function.
pub struct Context<'a> {
    pub target: Option<Target>,
    /// Where no target is named, the one that a neighbouring function's first instruction shows.
    pub likely_target: Option<Target>,
    pub elf: &'a Elf,
    pub resources: Resources,
}

/// The name in a function's heading, or else the one that a debugger prints on each line.
pub fn function_name(tree: &Tree) -> Option<(SmolStr, TextRange)> {
    let is_code = |line: &Line| matches!(line, Line::Instruction(it) if !it.is_doubtful);
    let in_heading =
        sass::lines(tree).take_while(|line| !is_code(line)).find_map(|line| match line {
            Line::FunctionName(name) => Some((name.text, name.range())),
            Line::Directive(directive) if directive.keyword.text == ".section" => {
                let section = directive.subject()?;
                let (name, end) = (section.text.strip_prefix(".text.")?, section.range().end());
                Some((name, TextRange::new(end - TextSize::of(name), end)))
            }
            _ => None,
        });
    let (name, range) = in_heading.or_else(|| {
        let (address, token) = sass::first_tool_address(tree)?;
        Some((address.function?, token.range()))
    })?;
    Some((SmolStr::new(visible(name)), range))
}

struct Reader<'t> {
    source: &'t str,
    listing: Listing,
    /// Where the last instruction in a later column ends. It keeps a long line from being searched again and again.
    later_column_end: TextSize,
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
    /// `source` is the text of `tree`.
    pub(in crate::model) fn new(source: &str, tree: &Tree, context: Context) -> Listing {
        let Context { target, likely_target, elf, resources } = context;
        let (name, name_range) = function_name(tree).unzip();
        let listing = Listing {
            name,
            name_range: name_range.unwrap_or_default(),
            target: Target::sm(10),
            is_target_inferred: target.is_none(),
            generation: Generation::Tesla,
            is_kernel: true,
            registers: resources.registers,
            shared_size: resources.shared_size,
            is_placed: true,
            loaded_at: None,
            remarks: Vec::new(),
            instructions: Vec::new(),
            labels: FxHashMap::default(),
            callees: Vec::new(),
        };
        let mut reader = Reader {
            source,
            listing,
            later_column_end: TextSize::default(),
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
            let inferred = infer_target(
                listing.instructions.iter().map(|listed| &listed.syntax),
                likely_target,
            );
            (target.unwrap_or(Target::sm(inferred.number)), inferred.generation)
        });
        listing.decode_instructions(&evidence);
        listing.place(sass::first_tool_address(tree).map(|(address, _)| address));
        listing.remark_on_order(sass::first_tool_address(tree).is_some());
        listing.finish_remarks(source);
        listing.read_annotations();
        listing.add_labelled_callees(&function_symbols);
        // Only a function that was compiled on its own returns to an absolute address.
        listing.is_kernel &= !listing
            .instructions
            .iter()
            .any(|listed| listed.opcode == Some(Opcode::RET) && listed.syntax.has_modifier("ABS"));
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

    fn finish_remarks(&mut self, source: &str) {
        let mut unplaced = self.instructions.iter().filter(|_| !self.is_placed);
        let jump = unplaced.find(|listed| numbered_target(listed).is_some());
        let unresolved =
            jump.map(|it| Remark { kind: RemarkKind::Unplaced, range: it.syntax.code_range });
        self.remarks.extend(unresolved.into_iter().chain(Remark::on_invisible(source)));
        self.remarks.sort_by_key(|remark| remark.range.start());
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
        self.shared_size = Some(info.shared_size.unwrap_or(0));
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
        match line {
            Line::Label(label) => {
                // A branch spells a demangled name without its spaces.
                let name = visible(label.text).split(' ').collect();
                self.listing.labels.insert(name, (self.listing.instructions.len(), label.range()));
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
            Line::Instruction(syntax) if self.is_mere_text(&syntax) => {
                self.skip(RemarkKind::Unread, syntax.range)
            }
            Line::Instruction(syntax) if self.is_in_later_column(&syntax) => {
                self.later_column_end = syntax.range.end();
                self.skip(RemarkKind::Unread, syntax.range)
            }
            Line::Instruction(syntax) => self.read_instruction(syntax),
            Line::Removed(range) => self.skip(RemarkKind::Removed, range),
            Line::Other(range) => self.skip(RemarkKind::Unread, range),
            // A quotation or a block comment that is never closed takes the rest of its line.
            Line::Comment(comment) if is_unclosed(comment.text) => {
                self.skip(RemarkKind::Unread, comment.range())
            }
            Line::Comment(_) | Line::CodeFor(_) | Line::FunctionName(_) => {}
        }
    }

    /// Whether it only has an instruction's shape, or lacks the address and the semicolon that the
    /// listing's instructions have.
    fn is_mere_text(&self, syntax: &sass::Instruction) -> bool {
        let is_closed = |it: &sass::Instruction| it.end > it.code_range.end();
        let is_full = |last: &Listed| last.syntax.address.is_some() && is_closed(&last.syntax);
        let is_bare = syntax.address.is_none() && !is_closed(syntax);
        (is_bare && self.listing.instructions.last().is_some_and(is_full))
            || (syntax.is_doubtful && !is_opcode(syntax.opcode()))
    }

    /// Whether it repeats the address of the instruction to its left, as in a side-by-side diff.
    fn is_in_later_column(&self, syntax: &sass::Instruction) -> bool {
        let is_beside = |last: &Listed| {
            let start = last.syntax.range.start().max(self.later_column_end);
            last.syntax.address == syntax.address
                && !self.source[syntax.range.cover_offset(start)].contains('\n')
        };
        syntax.address.is_some() && self.listing.instructions.last().is_some_and(is_beside)
    }

    fn skip(&mut self, kind: RemarkKind, range: TextRange) {
        self.listing.remarks.extend(Remark::on_skipped(kind, self.source, range));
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
                let stated =
                    last.strip_prefix("SHI_REGISTERS=").and_then(|count| count.parse().ok());
                listing.registers = stated.or(listing.registers);
            }
            _ => self.skip(RemarkKind::Unread, directive.node.range()),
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
            // Where a scheduling word parts two instructions that issue together, old releases
            // print it in the place of the second's encoding, and that below.
            Some((last, evidence))
                if last.syntax.address.is_some_and(|address| address % 32 == 8)
                    && evidence.word_above.is_some_and(|(_, since)| since == 3) =>
            {
                evidence.word_above = last.encoding.replace(word).map(|it| (it, 0));
                self.scheduling_word = evidence.word_above.map(|(it, _)| (it, 1));
            }
            _ => self.scheduling_word = Some((word, 0)),
        }
    }
}

fn is_unclosed(comment: &str) -> bool {
    let comment = visible(comment);
    comment.starts_with(['"', '(']) || (comment.starts_with("/*") && !comment.ends_with("*/"))
}
