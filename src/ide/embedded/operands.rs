//! Joins each `%3` to the expression that it stands for.

use ptxls_syntax::TextRange;
use rustc_hash::FxHashMap;

use super::ptx::Opened;
use crate::embed::{self, Dialect, Operand, Statement, Value};
use crate::ide::markdown::{Markdown, code};
use crate::ide::{Access, Cursor, Highlight, Hover, InlayHint, ItemInFile};

/// A longer expression is cut short in a hint.
const LONGEST_HINT: usize = 24;

pub(super) struct OperandAt<'a> {
    item: ItemInFile<'a>,
    statement: &'a Statement,
    number: usize,
    /// What the cursor is on.
    range: TextRange,
}

/// The operands that a template names, each with where the host file spells that.
fn mentions(statement: &Statement) -> impl Iterator<Item = (usize, TextRange)> {
    let references = embed::references(&statement.template.text, statement.dialect);
    let known = references.filter(|&(number, _)| number < statement.operands.len());
    known.filter_map(|(number, range)| Some((number, statement.template.editable_origin(range)?)))
}

fn ptx_statements(item: ItemInFile<'_>) -> impl Iterator<Item = &Statement> {
    embed::statements(item.db, item.id()).iter().filter(|statement| statement.is_ptx)
}

impl<'a> OperandAt<'a> {
    pub fn in_template(Cursor { item, offset }: Cursor<'a>) -> Option<OperandAt<'a>> {
        let statement = ptx_statements(item).find(|it| it.template.offset_of(offset).is_some())?;
        let (number, range) =
            mentions(statement).find(|(_, range)| range.contains_inclusive(offset))?;
        Some(OperandAt { item, statement, number, range })
    }

    pub fn in_list(Cursor { item, offset }: Cursor<'a>) -> Option<OperandAt<'a>> {
        ptx_statements(item).filter(|it| it.range.contains_inclusive(offset)).find_map(
            |statement| {
                statement.operands.iter().enumerate().find_map(|(number, operand)| {
                    let mut ranges = operand.expression.into_iter().chain([operand.constraint]);
                    let range = ranges.find(|range| range.contains_inclusive(offset))?;
                    Some(OperandAt { item, statement, number, range })
                })
            },
        )
    }

    fn operand(&self) -> &'a Operand {
        &self.statement.operands[self.number]
    }

    pub fn declaration(&self) -> TextRange {
        self.operand().expression.unwrap_or(self.operand().constraint)
    }

    /// Where the template names it.
    pub fn uses(&self) -> impl Iterator<Item = TextRange> {
        mentions(self.statement).filter(|&(number, _)| number == self.number).map(|(_, it)| it)
    }

    pub fn hover(&self) -> Hover {
        let (operand, sigil) = (self.operand(), self.statement.dialect.sigil());
        let role = match operand.access {
            embed::Access::Input => "an input",
            embed::Access::Output => "an output, with no value until the template writes it",
            embed::Access::InOut => "an input and an output",
        };
        let value = match &operand.value {
            Value::Register(ty) => format!(" It is a `{ty}` register."),
            Value::Text(text) => format!(" It stands for {}.", code(text)),
            Value::UnknownInteger => " It is a constant.".to_owned(),
            Value::UnknownText => " It is text that the compiler pastes in.".to_owned(),
            Value::Tied(output) => format!(" It is the first value of `{sigil}{output}`."),
            Value::Unknown => String::new(),
        };
        let mut markdown = Markdown::default();
        if let Some(expression) = operand.expression_in(self.item.text()) {
            let language = match self.statement.dialect {
                Dialect::Dollar => "python",
                Dialect::Percent | Dialect::Literal => "cpp",
            };
            markdown.block(language, &expression);
        }
        markdown.paragraph(format!("`{sigil}{}` is {role}.{value}", self.number));
        Hover { range: self.range, markdown: markdown.finish() }
    }

    pub fn highlights(&self) -> Vec<Highlight> {
        // Only the PTX tells which mentions are writes.
        let opened =
            self.uses().next().and_then(|it| Opened::new(self.item, self.statement, it.start()));
        let known = opened.map(|opened| opened.highlights()).unwrap_or_default();
        let accesses: FxHashMap<_, _> = known.iter().map(|it| (it.range, it.access)).collect();
        let uses = self.uses().map(|range| Highlight {
            range,
            access: accesses.get(&range).copied().unwrap_or(Access::Read),
        });
        uses.chain([Highlight { range: self.declaration(), access: Access::Mention }]).collect()
    }
}

pub(in crate::ide) fn inlay_hints(item: ItemInFile, range: TextRange) -> Vec<InlayHint> {
    let statements = ptx_statements(item).filter(|it| it.extent().intersect(range).is_some());
    let hints = statements.flat_map(|statement| {
        mentions(statement).filter(|(_, at)| range.contains_inclusive(at.end())).filter_map(
            |(number, at)| {
                let mut label = statement.operands[number].expression_in(item.text())?;
                if let Some((cut, _)) = label.char_indices().nth(LONGEST_HINT) {
                    label.replace_range(cut.., "…");
                }
                Some(InlayHint { offset: at.end(), label })
            },
        )
    });
    let mut hints: Vec<InlayHint> = hints.collect();
    hints.sort_by_key(|hint| hint.offset);
    hints.dedup_by_key(|hint| hint.offset);
    hints
}
