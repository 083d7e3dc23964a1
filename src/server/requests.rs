//! The answers that take more than one conversion.

use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::*;

use super::command_name::CommandName;
use super::convert;
use super::results::to_json;
use super::view::View;
use crate::ide::{self, Cursor};

const SHOW_TRANSLATION: &str = "Show PTXPlus translation";
const SHOW_GRAPH: &str = "Show control-flow graph";
const GO_TO_PEAK: &str = "Go to the peak of register pressure";

/// What a lens needs to get its title later.
#[derive(Serialize, Deserialize)]
pub(super) struct UnresolvedLens {
    pub uri: Url,
}

fn command_at(view: &View, title: &str, command: CommandName, position: Position) -> Command {
    Command::new(
        title.to_owned(),
        command.as_str().to_owned(),
        Some(vec![to_json(view.uri()), to_json(position)]),
    )
}

/// On a `.loc` or a line-information comment, the source line.
pub(super) fn definition(view: &View, position: Position) -> Vec<Location> {
    let cursor = view.cursor(position);
    match ide::source_link_at(cursor) {
        Some(source) => view.source_location(&source).into_iter().collect(),
        None => view.locations(ide::definition(cursor)),
    }
}

pub(super) fn outline(view: &View) -> DocumentSymbolResponse {
    let symbols = ide::outline(&view.snapshot, view.file).into_iter();
    if view.abilities.nested_symbols {
        return DocumentSymbolResponse::Nested(
            symbols.map(|symbol| convert::document_symbol(view, symbol)).collect(),
        );
    }
    let mut flat = Vec::new();
    let mut pending: Vec<_> = symbols.rev().map(|symbol| (symbol, None)).collect();
    while let Some((symbol, container)) = pending.pop() {
        flat.push(convert::symbol_information(view, view.file, &symbol, container));
        pending.extend(
            symbol.children.into_iter().rev().map(|child| (child, Some(symbol.name.clone()))),
        );
    }
    DocumentSymbolResponse::Flat(flat)
}

pub(super) fn open_symbols<'a>(
    view: &'a View,
    query: &'a str,
) -> impl Iterator<Item = SymbolInformation> {
    ide::workspace_symbols(&view.snapshot, query)
        .map(|(file, symbol)| convert::symbol_information(view, file, &symbol, None))
}

pub(super) fn code_actions(
    view: &View,
    range: Range,
    only: Option<&[CodeActionKind]>,
) -> CodeActionResponse {
    let fixes = ide::diagnostics::quick_fixes(&view.snapshot, view.file, view.text_range(range))
        .into_iter()
        .map(|fix| CodeAction {
            title: fix.title.to_owned(),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![convert::diagnostic(view, fix.diagnostic.0, fix.diagnostic.1)]),
            edit: Some(convert::workspace_edit(view, fix.edits)),
            ..CodeAction::default()
        });
    let is_in_sass = view.cursor(range.start).is_in_sass_function();
    let views = [
        (SHOW_TRANSLATION, CommandName::ShowPtxPlus),
        (SHOW_GRAPH, CommandName::ControlFlowGraph),
        (GO_TO_PEAK, CommandName::GoToRegisterPeak),
        ("Show as plain PTX", CommandName::ShowPtx),
        ("Show as CUDA C++", CommandName::ShowCuda),
    ];
    let views =
        views.into_iter().filter(|_| is_in_sass && only.is_none()).map(|(title, command)| {
            CodeAction {
                title: title.to_owned(),
                command: Some(command_at(view, title, command, range.start)),
                ..CodeAction::default()
            }
        });
    let rewrites =
        ide::refactorings(view.cursor(range.start)).into_iter().map(|(title, edits)| CodeAction {
            title,
            kind: Some(CodeActionKind::REFACTOR_REWRITE),
            edit: Some(convert::workspace_edit(view, edits)),
            ..CodeAction::default()
        });
    // A kind such as `refactor` stands for all that extend it.
    let is_wanted = |action: &CodeAction| {
        let own = action.kind.as_ref().map_or("", CodeActionKind::as_str);
        only.is_none_or(|kinds| kinds.iter().any(|kind| own.starts_with(kind.as_str())))
    };
    fixes
        .chain(rewrites)
        .filter(is_wanted)
        .chain(views)
        .filter_map(|action| as_offered(view, action))
        .collect()
}

/// A client without literals can take a fix only as a command, which then asks it to apply the edit.
fn as_offered(view: &View, action: CodeAction) -> Option<CodeActionOrCommand> {
    if view.abilities.code_action_literals {
        return Some(action.into());
    }
    let fix = action.edit.filter(|_| view.abilities.applies_edits).map(|edit| {
        let arguments = vec![to_json(view.uri()), to_json(edit)];
        Command::new(action.title, CommandName::ApplyFix.as_str().to_owned(), Some(arguments))
    });
    fix.or(action.command).map(Into::into)
}

pub(super) fn code_lenses(view: &View) -> Vec<CodeLens> {
    let is_resolved_later = view.end() > ide::LARGE_FILE;
    let lenses = |function: TextRange| {
        let range = view.range(function);
        let translation = command_at(view, SHOW_TRANSLATION, CommandName::ShowPtxPlus, range.start);
        let figures = CodeLens {
            range,
            command: None,
            data: Some(to_json(UnresolvedLens { uri: view.uri().clone() })),
        };
        [
            CodeLens { range, command: Some(translation), data: None },
            if is_resolved_later { figures } else { resolve_lens(view, figures) },
        ]
    };
    let of_loop = |(start, title): (TextRange, String)| {
        let range = view.range(start);
        let command = command_at(view, &title, CommandName::ControlFlowGraph, range.start);
        CodeLens { range, command: Some(command), data: None }
    };
    let loops = ide::tuning::loop_lenses(&view.snapshot, view.file).into_iter().map(of_loop);
    ide::sass_functions(&view.snapshot, view.file)
        .into_iter()
        .flat_map(lenses)
        .chain(loops)
        .collect()
}

pub(super) fn resolve_lens(view: &View, lens: CodeLens) -> CodeLens {
    let figures = ide::function_figures(view.cursor(lens.range.start)).unwrap_or_default();
    CodeLens {
        command: Some(command_at(view, &figures, CommandName::ControlFlowGraph, lens.range.start)),
        ..lens
    }
}

pub(super) fn document_links(view: &View) -> Vec<DocumentLink> {
    let mut files: FxHashMap<String, Option<Url>> = FxHashMap::default();
    let link = |(range, source): (TextRange, ide::SourceLine)| {
        let mut target =
            files.entry(source.path).or_insert_with_key(|path| view.source_file(path)).clone()?;
        target.set_fragment(Some(&format!("L{}", source.line.max(1))));
        Some(DocumentLink {
            range: view.range(range),
            target: Some(target),
            tooltip: None,
            data: None,
        })
    };
    ide::source_links(&view.snapshot, view.file).into_iter().filter_map(link).collect()
}

pub(super) fn folding_ranges(view: &View) -> Vec<FoldingRange> {
    let fold = |range: TextRange| {
        let Range { start, end } = view.range(range);
        let end_line = end.line - u32::from(end.character == 0 && end.line > start.line);
        (end_line > start.line).then(|| FoldingRange {
            start_line: start.line,
            end_line,
            ..FoldingRange::default()
        })
    };
    ide::folding_ranges(&view.snapshot, view.file).into_iter().filter_map(fold).collect()
}

pub(super) fn selection_range(view: &View, position: Position) -> SelectionRange {
    let widest_first = ide::selection_ranges(view.cursor(position)).into_iter();
    let innermost = widest_first.fold(None, |parent: Option<SelectionRange>, range| {
        Some(SelectionRange { range: view.range(range), parent: parent.map(Box::new) })
    });
    innermost.unwrap_or(SelectionRange { range: Range::new(position, position), parent: None })
}

/// The function of a call-hierarchy item, with the ranges of its calls.
pub(super) fn calls(
    view: &View,
    item: &CallHierarchyItem,
    find: fn(Cursor) -> Vec<ide::Calls>,
) -> Vec<(CallHierarchyItem, Vec<Range>)> {
    let convert = |calls: ide::Calls| {
        let sites = calls.sites.iter().map(|&site| view.range(site)).collect();
        (convert::call_item(view, calls.file, calls.function), sites)
    };
    find(view.cursor(item.selection_range.start)).into_iter().map(convert).collect()
}

pub(super) fn semantic_tokens(view: &View, range: Option<Range>) -> SemanticTokens {
    let range =
        range.map_or(TextRange::new(TextSize::new(0), view.end()), |range| view.text_range(range));
    convert::semantic_tokens(view, ide::semantic_tokens(&view.snapshot, view.file, range))
}
