//! What one statement's PTX says by itself. Its ranges are in the template, so it is kept while the
//! rest of the file is edited.

use ptxls_syntax::ptx::{self as ast, Statement};
use ptxls_syntax::{TextRange, Tree};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::program::{Program, Source, UnmatchedBraces};
use super::usage::{Usage, usages};
use crate::isa::ptx::{Effect, Platform, Requirement};
use crate::isa::{TargetSet, Version};
use crate::model::config::Config;
use crate::model::diagnostic::{Code, Diagnostic, Edit, Fix};
use crate::model::ptx::{
    Body, Clue, Instruction, ModuleScope, NameFault, OperandKind, Origin, Place, Summary,
    SymbolKind, misfits, split_numbered,
};
use crate::{checks, ir};

#[derive(Default)]
pub(super) struct Reading {
    /// The findings that no other statement has a bearing on.
    pub diagnostics: Vec<Diagnostic>,
    pub undeclared: Vec<Undeclared>,
    /// The names that are still visible after the statement.
    pub exported: Vec<Exported>,
    pub unmatched: UnmatchedBraces,
    /// For each operand. It is empty unless every instruction was understood.
    pub usages: Vec<Usage>,
    pub effects: Vec<(Effect, TextRange)>,
    /// The features that some target lacks.
    pub needs: Vec<Need>,
    pub instruction_count: usize,
    pub has_holes: bool,
}

pub(super) struct Undeclared {
    pub name: SmolStr,
    pub diagnostic: Diagnostic,
    /// Whether the statement shows that it is a slip: it has names of its own, or this is nearly one.
    pub is_slip: bool,
    /// Whether it stands where a variable or a function of the host could.
    pub may_be_symbol: bool,
}

pub(super) struct Exported {
    /// The `r` of `r<4>`.
    pub name: SmolStr,
    pub range: TextRange,
    pub is_numbered: bool,
    /// Whether no brace of the statement opens its block.
    pub is_outside_braces: bool,
}

pub(super) struct Need {
    pub targets: TargetSet,
    pub requirement: Requirement,
    pub range: TextRange,
}

impl Exported {
    pub fn declares(&self, name: &str) -> bool {
        match self.is_numbered {
            true => split_numbered(name).is_some_and(|(prefix, _)| prefix == self.name),
            false => name == self.name,
        }
    }
}

impl Reading {
    pub fn new(source: &Source, config: &Config) -> Reading {
        let program = Program::new(source);
        let tree = ast::parse(&program.ptx.text);
        let module = ModuleScope::new([&Summary::new(&tree)]);
        let body = statement_body(&tree, &module);
        let mut reader = Reader { program: &program, body: &body, reading: Reading::default() };
        reader.read_names(&module);
        reader.read_findings(checks::check_ptx(&program.ptx.text, &tree, 0, &module, None, config));
        let own = body.instructions.iter().filter(|it| program.inner.contains(it.range.start()));
        own.for_each(|instruction| reader.read_instruction(instruction));

        let is_understood = !program.has_holes
            && tree.errors().is_empty()
            && body
                .instructions
                .iter()
                .all(|it| it.is_well_formed || reader.has_unknown_integer(it.range));
        if is_understood && body.is_defined {
            let graph = ir::lower(&body, &module).graph();
            reader.reading.usages =
                usages(source, &body, &graph).into_iter().map(|it| reader.map_usage(it)).collect();
        }
        let reading = reader.reading;
        Reading { unmatched: program.unmatched, has_holes: program.has_holes, ..reading }
    }
}

/// The function that a program wraps its template in. A template that is a module has none.
fn statement_body(tree: &Tree, module: &ModuleScope) -> Body {
    let found = ast::statements(tree).zip(0..).find_map(|(syntax, statement)| match syntax {
        Statement::Function(function) if function.name?.text == "__statement" => {
            Some(Body::new(&function, module, Place { item: 0, statement }))
        }
        _ => None,
    });
    found.unwrap_or_default()
}

fn is_operand(name: &str) -> bool {
    name.strip_prefix(['%', '$']).is_some_and(|digits| digits.parse::<usize>().is_ok())
}

fn targets_meeting(is_met: impl Fn(Platform) -> bool) -> TargetSet {
    TargetSet::matching(|target| {
        is_met(Platform { version: Some(Version::LATEST), target: Some(target) })
    })
}

/// What shows that an undeclared name is a slip.
struct SlipSigns {
    near_misses: FxHashSet<TextRange>,
    /// The outermost of the statement's own blocks that declare a name, in order.
    blocks: Vec<TextRange>,
}

impl SlipSigns {
    fn new(body: &Body, inner: TextRange) -> SlipSigns {
        let near_misses = body.name_faults.iter().filter_map(|fault| match fault {
            NameFault::Undeclared { range, clue, .. } if !matches!(clue, Clue::None) => {
                Some(*range)
            }
            _ => None,
        });
        let own = body.symbols.iter().filter(|it| it.origin == Origin::Body);
        let mut blocks: Vec<_> =
            own.map(|it| it.scope).filter(|&scope| inner.contains_range(scope)).collect();
        blocks.sort_by_key(|block| (block.start(), std::cmp::Reverse(block.end())));
        blocks.dedup_by(|later, earlier| earlier.contains_range(*later));
        SlipSigns { near_misses: near_misses.collect(), blocks }
    }

    fn show_at(&self, name: TextRange) -> bool {
        let after = self.blocks.partition_point(|block| block.start() <= name.start());
        self.near_misses.contains(&name)
            || self.blocks[..after].last().is_some_and(|block| block.contains_range(name))
    }
}

struct Reader<'a> {
    program: &'a Program,
    body: &'a Body,
    reading: Reading,
}

impl Reader<'_> {
    fn origin(&self, range: TextRange) -> TextRange {
        self.program.ptx.origin(range).unwrap_or_default()
    }

    fn has_unknown_integer(&self, range: TextRange) -> bool {
        let made_up = &self.program.unknown_integers;
        let first = made_up.partition_point(|it| it.start() < range.start());
        made_up.get(first).is_some_and(|&it| range.contains_range(it))
    }

    fn map_usage(&self, usage: Usage) -> Usage {
        let map = |range| self.origin(range);
        Usage {
            written: usage.written.map(map),
            read_too_early: usage.read_too_early.map(map),
            written_too_early: usage
                .written_too_early
                .map(|(write, input, read)| (map(write), input, map(read))),
            address_in: usage.address_in.map(|(space, range)| (space, map(range))),
            ..usage
        }
    }

    fn read_names(&mut self, module: &ModuleScope) {
        let inner = self.program.inner;
        for symbol in self
            .body
            .symbols
            .iter()
            .filter(|it| it.origin == Origin::Body && it.scope.end() > inner.end())
        {
            let is_numbered = symbol.variable().is_some_and(|variable| variable.count.is_some());
            let may_repeat = matches!(symbol.kind, SymbolKind::Function(_));
            let range = self.origin(symbol.range.unwrap_or_default());
            let is_outside_braces = symbol.scope.start() < inner.start() && !may_repeat;
            self.reading.exported.push(Exported {
                name: symbol.name.clone(),
                range,
                is_numbered,
                is_outside_braces,
            });
        }
        let of_module = module.symbols().filter(|_| !self.body.is_defined);
        self.reading.exported.extend(of_module.map(|(name, _)| Exported {
            name: name.into(),
            range: TextRange::default(),
            is_numbered: false,
            is_outside_braces: false,
        }));
    }

    fn read_findings(&mut self, diagnostics: Vec<Diagnostic>) {
        let signs = SlipSigns::new(self.body, self.program.inner);
        for diagnostic in diagnostics {
            let (code, range) = (diagnostic.code, diagnostic.range);
            let is_shared = || {
                self.reading.exported.iter().any(|it| {
                    it.declares(&self.program.ptx.text[range]) || it.range == self.origin(range)
                })
            };
            let is_misleading = match code {
                // The needs of a reading say this for all targets at once.
                Code::Header | Code::NeedsTarget => true,
                Code::OperandValue | Code::SpaceMisaligned => self.has_unknown_integer(range),
                Code::UnusedLabel | Code::UnusedVariable | Code::UnwrittenRegister => {
                    self.program.has_holes || is_shared()
                }
                Code::UnreachableCode => {
                    self.program.has_holes || !self.reading.exported.is_empty()
                }
                Code::UndeclaredName => {
                    self.program.has_holes || is_operand(&self.program.ptx.text[range])
                }
                // An earlier statement may set it, which `asm-carry` looks into.
                Code::SyncCarry => true,
                _ if code.is_for_sync() => {
                    let Program { has_holes, unknown_integers, .. } = self.program;
                    *has_holes || !unknown_integers.is_empty() || !self.reading.exported.is_empty()
                }
                _ => false,
            };
            // A syntax error may be noticed only at the text that follows the template.
            let is_after = code == Code::Syntax && range.start() >= self.program.inner.end();
            let last = TextRange::empty(self.program.inner.end());
            let Some(origin) = self.program.ptx.origin(if is_after { last } else { range }) else {
                continue;
            };
            if is_misleading {
                continue;
            }
            let diagnostic = self.map_finding(diagnostic, origin);
            match code {
                Code::UndeclaredName => self.add_undeclared(diagnostic, range, &signs),
                _ => self.reading.diagnostics.push(diagnostic),
            }
        }
    }

    fn map_finding(&self, diagnostic: Diagnostic, range: TextRange) -> Diagnostic {
        let ptx = &self.program.ptx;
        let map_fix = |fix: Fix| {
            let edits = fix.edits.into_iter().map(|edit| match edit {
                Edit::Replace(range, text) => {
                    Some(Edit::Replace(ptx.editable_origin(range)?, text))
                }
                _ => None,
            });
            Some(Fix { edits: edits.collect::<Option<_>>()?, title: fix.title })
        };
        let related =
            diagnostic.related.into_iter().filter_map(|(at, text)| Some((ptx.origin(at)?, text)));
        let fixes = diagnostic.fixes.into_iter().filter_map(map_fix);
        let citations = diagnostic.citations.into_iter();
        let citations =
            citations.filter_map(|(at, cited)| Some((at, ptx.origin(cited)?))).collect();
        Diagnostic {
            range,
            citations,
            related: related.collect(),
            fixes: fixes.collect(),
            ..diagnostic
        }
    }

    fn add_undeclared(&mut self, diagnostic: Diagnostic, range: TextRange, signs: &SlipSigns) {
        let (body, name) = (self.body, &self.program.ptx.text[range]);
        let may_be_symbol = body.instruction_at(range.start()).is_none_or(|position| {
            let instruction = &body.instructions[position];
            let mut operands = body
                .specified_operands(instruction)
                .filter(|(it, _)| it.range.contains_range(range));
            instruction.opcode() == "call" || operands.any(|(_, spec)| spec.takes_symbol())
        });
        let may_be_symbol = may_be_symbol && !name.starts_with('%');
        let is_slip = signs.show_at(range) || name.starts_with('%');
        self.reading.undeclared.push(Undeclared {
            name: name.into(),
            diagnostic,
            is_slip,
            may_be_symbol,
        });
    }

    fn read_instruction(&mut self, instruction: &Instruction) {
        self.reading.instruction_count += 1;
        let (Some(mnemonic), Some(signature)) = (&instruction.mnemonic, instruction.signature())
        else {
            return;
        };
        let range = self.origin(instruction.mnemonic_range);
        self.reading
            .effects
            .extend(mnemonic.effects(signature).into_iter().map(|effect| (effect, range)));
        let fitting: Vec<_> = (mnemonic.signatures.iter())
            .filter(|other| other.operands.len() == signature.operands.len())
            .filter(|other| {
                !instruction.is_well_formed
                    || misfits(self.body, instruction, other).next().is_none()
            })
            .collect();
        if fitting.iter().all(|other| !other.needs.is_empty()) {
            let targets = targets_meeting(|platform| {
                fitting.iter().any(|other| other.is_available(platform))
            });
            self.reading.needs.push(Need { targets, requirement: signature.requirement(), range });
        }
        for operand in &self.body[instruction.operands] {
            if let OperandKind::Special(register, _) = operand.kind {
                let (range, requirement) =
                    (self.origin(operand.range), register.requirement.clone());
                self.reading
                    .effects
                    .extend(register.is_clock().then_some((Effect::ReadsClock, range)));
                let targets = targets_meeting(|platform| requirement.is_met(platform));
                self.reading.needs.push(Need { targets, requirement, range });
            }
        }
    }
}
