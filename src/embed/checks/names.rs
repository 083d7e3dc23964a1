//! Names and braces, which the statements of a file may share.

use std::cell::LazyCell;

use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{Read, Report};
use crate::embed::marks::{Dialect, Mark, marks};
use crate::embed::program::UnmatchedBraces;
use crate::embed::reading::{Exported, Undeclared};
use crate::model::diagnostic::{Code, Edit, Fix, Severity};
use crate::model::ptx::split_numbered;

pub(super) fn check(report: &mut Report, all: &[Read]) {
    let declared: FxHashSet<&str> =
        all.iter().flat_map(|it| &it.reading.exported).map(|it| it.name.as_str()).collect();
    let used: FxHashSet<&str> = all
        .iter()
        .flat_map(|it| &it.reading.undeclared)
        .flat_map(|it| spellings(&it.name))
        .collect();
    let may_hide_names = all
        .iter()
        .any(|read| read.reading.has_holes && read.statement.template.text.contains(".reg"));
    let host = report.host;
    let in_host = LazyCell::new(|| words_outside(host, all));
    for &read in all {
        for name in &read.reading.undeclared {
            // Only a compiler's symbols start with an underscore.
            let is_hosts = name.may_be_symbol
                && (name.name.starts_with('_') || in_host.contains(name.name.as_str()));
            if !is_hosts && !spellings(&name.name).any(|it| declared.contains(it)) {
                report_undeclared(report, read, name, may_hide_names);
            }
        }
    }
    let balance = |read: &Read| {
        read.reading.unmatched.opening.len() as isize
            - read.reading.unmatched.closing.len() as isize
    };
    let is_file_balanced = all.iter().map(balance).sum::<isize>() == 0;
    for function in all.chunk_by(|a, b| a.statement.site.function == b.statement.site.function) {
        check_scopes(report, function, &used);
        let mut uneven = function.iter().filter(|read| balance(read) != 0);
        if let (Some(&only), None, false) = (uneven.next(), uneven.next(), is_file_balanced) {
            report_brace(report, only);
        }
    }
}

/// A name, and the prefix under which `r<4>` would declare it.
fn spellings(name: &str) -> impl Iterator<Item = &str> {
    [name].into_iter().chain(split_numbered(name).map(|(prefix, _)| prefix))
}

/// The words of the host's own code.
fn words_outside<'a>(host: &'a str, all: &[Read]) -> FxHashSet<&'a str> {
    let ranges = all.iter().map(|read| read.statement.range);
    let (mut words, mut from) = (FxHashSet::default(), TextSize::default());
    for range in ranges.chain([TextRange::empty(TextSize::of(host))]) {
        let between = &host[TextRange::new(from, range.start().max(from))];
        words.extend(between.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '$')));
        from = from.max(range.end());
    }
    words
}

fn report_undeclared(report: &mut Report, read: Read, name: &Undeclared, may_hide_names: bool) {
    let diagnostic = report.add_from_template(read, &name.diagnostic);
    if may_hide_names || !name.is_slip {
        diagnostic.severity = Severity::Warning;
        diagnostic.message =
            format!("no statement of this file is seen to declare `{}`", name.name);
    }
}

fn report_brace(report: &mut Report, read: Read) {
    let UnmatchedBraces { closing, opening } = &read.reading.unmatched;
    let (range, message) = match (opening.last(), closing.first()) {
        _ if read.reading.has_holes || read.statement.is_variant => return,
        (Some(&range), _) => (range, "no statement closes this `{`"),
        (None, Some(&range)) => (range, "no statement opens this `}`"),
        (None, None) => return,
    };
    report.add(Code::Syntax, read.place(range), message.to_owned());
}

/// Finds the names that clash when a statement is emitted twice. `used` are those that a statement takes from another.
fn check_scopes(report: &mut Report, function: &[Read], used: &FxHashSet<&str>) {
    let (mut depth, mut seen) = (0usize, FxHashMap::default());
    for &read in function {
        depth = depth.saturating_sub(read.reading.unmatched.closing.len());
        let is_exposed =
            depth == 0 && !read.reading.has_holes && !read.statement.site.is_file_scope;
        depth += read.reading.unmatched.opening.len();
        let mut exposed = read
            .reading
            .exported
            .iter()
            .filter(|it| is_exposed && it.is_outside_braces && !is_unique(read, it));
        let is_always = !read.statement.targets.certain.is_empty() && !read.statement.is_variant;
        let repeated =
            exposed.clone().find_map(|it| Some((it, *seen.get(&it.name).filter(|_| is_always)?)));
        seen.extend(
            exposed.clone().filter(|_| is_always).map(|it| (&it.name, read.place(it.range))),
        );
        let is_shared = read.reading.instruction_count == 0
            || exposed.clone().any(|it| used.contains(it.name.as_str()));
        let diagnostic = match (repeated, exposed.next()) {
            (Some((name, earlier)), _) if read.statement.site.is_kernel => {
                let message = format!(
                    "`{}` is outside braces, and an earlier statement declares it too",
                    name.name
                );
                let diagnostic = report.add(Code::AsmUnscopedName, read.place(name.range), message);
                diagnostic.related.push((earlier, "first declared here".to_owned()));
                diagnostic
            }
            (_, Some(name)) if !read.statement.site.is_kernel => {
                let message = format!(
                    "`{}` is outside braces, so it clashes if this code is inlined twice",
                    name.name
                );
                report.add(Code::AsmUnscopedName, read.place(name.range), message)
            }
            _ => continue,
        };
        match is_shared {
            true => diagnostic.severity = Severity::Hint,
            false => diagnostic.fixes.extend(bracing(read)),
        }
    }
}

/// Whether a `%=` makes the name differ each time.
fn is_unique(read: Read, name: &Exported) -> bool {
    marks(read.quote(name.range), read.statement.dialect).any(|(mark, _)| mark == Mark::Unique)
}

fn bracing(read: Read) -> Option<Fix> {
    let template = &read.statement.template;
    let code = template.text.trim_end();
    let first = code.find(|c: char| !c.is_whitespace())?;
    let edge = |start: usize| {
        template.editable_origin(TextRange::at(TextSize::new(start as u32), TextSize::new(1)))
    };
    let (first, last) = (edge(first)?, edge(code.len() - 1)?);
    // A comment would swallow the brace, and Python's f-strings would need it doubled.
    // Under an `#if`, the other branches could get only one of the two.
    let is_safe = !code.lines().next_back()?.contains("//")
        && read.statement.dialect != Dialect::Dollar
        && !read.statement.is_variant;
    let edits = vec![
        Edit::Replace(TextRange::empty(first.start()), "{ ".to_owned()),
        Edit::Replace(TextRange::empty(last.end()), " }".to_owned()),
    ];
    is_safe.then(|| Fix { title: "Put the template in braces".to_owned(), edits })
}
