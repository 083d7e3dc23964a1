//! Runs the features of PTX on a statement, by opening its program as a file of its own.

use ptxls_syntax::{ItemKind, TextRange, TextSize};

use crate::embed::{self, Access, Dialect, Program, Source, Statement, Value};
use crate::ide::{
    Completion, CompletionKind, Cursor, Highlight, Hover, ItemInFile, SemanticToken, SignatureHelp,
    ptx,
};
use crate::isa::TargetSet;
use crate::model::{FileId, Snapshot, Workspace};

pub(super) struct Opened<'a> {
    item: ItemInFile<'a>,
    statement: &'a Statement,
    program: Program,
    snapshot: Snapshot,
    file: FileId,
    /// In the program.
    offset: TextSize,
}

impl<'a> Opened<'a> {
    pub fn at(Cursor { item, offset }: Cursor<'a>) -> Option<Opened<'a>> {
        let mut statements = embed::statements(item.db, item.id()).iter();
        Opened::new(item, statements.find(|it| it.template.offset_of(offset).is_some())?, offset)
    }

    pub fn new(
        item: ItemInFile<'a>,
        statement: &'a Statement,
        offset: TextSize,
    ) -> Option<Opened<'a>> {
        let opened = Opened::in_workspace(&mut Workspace::default(), item, statement);
        Some(Opened { offset: opened.program.offset_of_host(statement, offset)?, ..opened })
    }

    fn in_workspace(
        workspace: &mut Workspace,
        item: ItemInFile<'a>,
        statement: &'a Statement,
    ) -> Opened<'a> {
        let built = item.image().config(item.db).targets().unwrap_or(TargetSet::all());
        let mut targets = (built & statement.targets.possible).iter();
        // With several targets, whatever one of them has is offered.
        let only = targets.next().filter(|_| targets.next().is_none());
        let program = Program::new(&Source::new(statement, true).for_target(only));
        let file = workspace.open(&program.ptx.text, ItemKind::PtxDeclarations);
        Opened {
            item,
            statement,
            program,
            snapshot: workspace.snapshot(),
            file,
            offset: TextSize::default(),
        }
    }

    fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.snapshot, self.file, self.offset)
    }

    fn in_host(&self, range: TextRange) -> Option<TextRange> {
        self.program.range_in_host(self.statement, range)
    }

    /// Only a range that the host file spells out, in one literal.
    fn spelt_in_host(&self, range: TextRange) -> Option<TextRange> {
        self.statement.template.editable_origin(self.program.ptx.editable_origin(range)?)
    }

    pub fn hover(&self) -> Option<Hover> {
        let hover = ptx::hover(self.cursor()).filter(|_| self.statement.is_ptx)?;
        Some(Hover { range: self.in_host(hover.range)?, ..hover })
    }

    pub fn definition(&self) -> Vec<TextRange> {
        ptx::definition(self.cursor()).into_iter().filter_map(|it| self.in_host(it.range)).collect()
    }

    pub fn references(&self, with_declaration: bool) -> Vec<TextRange> {
        let found = ptx::references(self.cursor(), with_declaration).into_iter();
        found.filter_map(|it| self.in_host(it.range)).collect()
    }

    pub fn highlights(&self) -> Vec<Highlight> {
        let highlights = ptx::highlights(self.cursor()).into_iter();
        highlights
            .filter_map(|it| Some(Highlight { range: self.in_host(it.range)?, ..it }))
            .collect()
    }

    pub fn signature_help(&self) -> Option<SignatureHelp> {
        ptx::signature_help(self.cursor()).filter(|_| self.statement.is_ptx)
    }

    pub fn completions(&self) -> Vec<Completion> {
        let in_program = ptx::completions(self.cursor()).into_iter();
        let mut all: Vec<_> = in_program.filter_map(|it| self.complete_in_host(it)).collect();
        if ptx::is_at_destination(self.cursor()) {
            all.retain(|it| !self.is_input(&it.label));
        } else if let Some(register) = all.iter().find(|it| it.kind == CompletionKind::Register) {
            // A constant is no register of the program, but it may stand for most that are read.
            all.extend(self.constants(register.range));
        }
        all
    }

    /// The completions for the `"n"` operands and their like, each of which replaces `range`.
    fn constants(&self, range: TextRange) -> impl Iterator<Item = Completion> {
        let operands = self.statement.operands.iter().enumerate();
        let constants =
            operands.filter(|(_, it)| matches!(it.value, Value::UnknownInteger | Value::Text(_)));
        constants.map(move |(number, _)| Completion {
            label: format!("{}{number}", self.statement.dialect.sigil()),
            kind: CompletionKind::Register,
            detail: self.expression(number).unwrap_or_default(),
            documentation: String::new(),
            range,
            snippet: None,
        })
    }

    /// The 3 of `%3`.
    fn operand_number(&self, name: &str) -> Option<usize> {
        name.strip_prefix(self.statement.dialect.sigil())?.parse().ok()
    }

    fn is_input(&self, name: &str) -> bool {
        let operand = self.operand_number(name).and_then(|it| self.statement.operands.get(it));
        operand.is_some_and(|it| it.access == Access::Input)
    }

    fn expression(&self, number: usize) -> Option<String> {
        self.statement.operands.get(number)?.expression_in(self.item.text())
    }

    fn complete_in_host(&self, completion: Completion) -> Option<Completion> {
        let dialect = self.statement.dialect;
        let label = dialect.escape(&completion.label);
        let number = self.operand_number(&label);
        // The program's own function is no name of the user's, and a string cannot hold a snippet's lines.
        let is_foreign =
            matches!(completion.kind, CompletionKind::Function | CompletionKind::Snippet);
        let snippet = completion.snippet.filter(|it| !it.contains('\n'));
        Some(Completion {
            range: self.spelt_in_host(completion.range).filter(|_| !is_foreign)?,
            detail: number.and_then(|number| self.expression(number)).unwrap_or(completion.detail),
            // In a snippet, `$` marks a tab stop.
            snippet: snippet
                .map(|it| if dialect == Dialect::Dollar { it } else { dialect.escape(&it) }),
            label,
            ..completion
        })
    }
}

pub(in crate::ide) fn semantic_tokens(item: ItemInFile, range: TextRange) -> Vec<SemanticToken> {
    let (mut workspace, mut tokens) = (Workspace::default(), Vec::new());
    let statements = embed::statements(item.db, item.id()).iter();
    for statement in statements.filter(|it| it.is_ptx && it.extent().intersect(range).is_some()) {
        item.db.unwind_if_revision_cancelled();
        let opened = Opened::in_workspace(&mut workspace, item, statement);
        let parts = ItemInFile::all(&opened.snapshot, opened.file, None);
        let own = parts
            .flat_map(|part| ptx::semantic_tokens(part, TextRange::up_to(part.placed.range.len())));
        tokens.extend(own.filter_map(|token| {
            Some(SemanticToken { range: opened.spelt_in_host(token.range)?, ..token })
        }));
        let file = opened.file;
        drop(opened);
        workspace.close(file);
    }
    tokens.retain(|token| !item.text()[token.range].contains('\n'));
    tokens.sort_by_key(|token| token.range.start());
    tokens.dedup_by_key(|token| token.range.start());
    tokens
}
