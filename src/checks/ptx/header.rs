//! `.version`, `.target` and `.address_size`, which open a module in that order.

use ptxls_syntax::ptx::{self as ast, Directive, Statement};
use ptxls_syntax::{TextRange, TextSize, Tree};

use super::availability;
use super::checker::Checker;
use crate::checks::wording::did_you_mean;
use crate::isa::ptx::{Opcode, Platform, Requirement, known_targets, lowest_version_for};
use crate::isa::{Target, Version};
use crate::model::diagnostic::{Code, Diagnostic, Fix, Severity};
use crate::model::ptx::closest;

const OPTIONS: [(&str, &str); 4] = [
    ("texmode_unified", "1.5"),
    ("texmode_independent", "1.5"),
    ("debug", "3.0"),
    ("map_f64_to_f32", ""),
];

/// The one error for lines that were cut out of a function. Their declarations are missing too, so
/// any other finding would be noise.
pub(super) fn fragment(checker: &Checker, tree: &Tree) -> Option<Diagnostic> {
    let module = checker.module;
    if module.version_place.or(module.target_place).is_some() || checker.place.item > 0 {
        return None;
    }
    let is_code = |statement: Statement| match statement {
        Statement::Instruction(own) => !own.is_broken && Opcode::split(&own.mnemonic()).is_some(),
        _ => false,
    };
    let first = ast::statements(tree).next().filter(|_| ast::statements(tree).any(is_code))?;
    let message =
        "these lines have no `.version` and no function around them, so they are not checked";
    Some(Diagnostic::new(Code::Header, first.head_range(), message.into()))
}

pub(super) fn check(checker: &mut Checker, statement: &Statement) {
    let module = checker.module;
    let rank = module.opening.iter().position(|place| *place == checker.place);
    let is_sound = !matches!(statement, Statement::Error(_));
    let range = statement.head_range();
    if rank == Some(0) && module.version_place != Some(checker.place) && is_sound {
        let diagnostic =
            checker.report(Code::Header, range, "a module must start with `.version`".into());
        if module.version_place.is_none() && module.target_place.is_none() {
            let header = ".version 8.0\n.target sm_75\n.address_size 64\n\n".to_owned();
            diagnostic.fixes.push(Fix::replace(
                "Add a header".into(),
                TextRange::empty(start_of(statement)),
                header,
            ));
        }
    }
    let lacks_target = module.target_place.is_none() && module.platform.version.is_some();
    if lacks_target
        && rank == Some(module.opening.len().min(2) - 1)
        && module.version_place.as_ref() == module.opening.first()
    {
        report_missing_target(checker, statement);
    }
    let Statement::Directive(directive) = statement else { return };
    match directive.keyword.text {
        _ if directive.is_broken => {}
        ".version" if module.version_place != Some(checker.place) => {
            checker.report(Code::Header, range, "the module already has a `.version`".into());
        }
        ".version" => check_version(checker, directive),
        ".target" => {
            let follows_header = module.target_place == Some(checker.place)
                || rank.is_some_and(|rank| {
                    rank > 0 && Some(module.opening[rank - 1]) == module.target_place
                });
            let latest = if module.target_place == Some(checker.place) { 1 } else { 2 };
            if !follows_header
                || (rank.is_none_or(|rank| rank > latest) && module.version_place.is_some())
            {
                checker.report(
                    Code::Header,
                    range,
                    "`.target` must come right after `.version`".into(),
                );
            }
            check_target(checker, directive);
        }
        ".address_size" => {
            let previous = rank.and_then(|rank| module.opening.get(rank.checked_sub(1)?));
            if module.target_place.is_some()
                && previous.copied() != module.last_target_place
                && !module.is_ptxplus
            {
                checker.report(
                    Code::Header,
                    range,
                    "`.address_size` must come right after `.target`".into(),
                );
            } else if !matches!(directive.number(0), Some(32 | 64)) {
                checker.report(
                    Code::Header,
                    directive.range,
                    "an address has 32 or 64 bits".into(),
                );
            } else if let Some(target) = module.platform.target
                && target.refuses_32_bit_addresses()
                && directive.number(0) == Some(32)
            {
                let message = format!("{target} has no 32-bit mode; an address has 64 bits");
                let range = directive.arguments[0].range();
                checker
                    .report(Code::Header, range, message)
                    .fixes
                    .push(Fix::change_to(range, "64"));
            }
        }
        _ => {}
    }
}

fn check_version(checker: &mut Checker, directive: &Directive) {
    let Some(version) = directive.arguments.first() else { return };
    if checker.module.platform.version.is_none() {
        let message =
            format!("there is no PTX {}; the latest version is {}", version.text, Version::LATEST);
        checker.report(Code::Header, version.range(), message);
    }
}

/// At the statement after `.version`, or at `.version` if it is the only one.
fn report_missing_target(checker: &mut Checker, statement: &Statement) {
    let line = format!(".target {}", newest_plain_target(checker));
    let (offset, text) = match statement {
        Statement::Directive(version) if version.keyword.text == ".version" => {
            (version.range.end(), format!("\n{line}"))
        }
        _ => (start_of(statement), format!("{line}\n")),
    };
    let fix = Fix::replace("Add a `.target`".into(), TextRange::empty(offset), text);
    checker
        .report(Code::Header, statement.head_range(), "a `.target` must follow `.version`".into())
        .fixes
        .push(fix);
}

fn start_of(statement: &Statement) -> TextSize {
    match statement {
        Statement::Function(function) => function.node.range().start(),
        Statement::Section(section) => section.node.range().start(),
        _ => statement.head_range().start(),
    }
}

fn newest_plain_target(checker: &Checker) -> Target {
    let usable = known_targets().filter(|target| {
        target.number <= 75 && lowest_version_for(*target) <= checker.module.platform.version
    });
    usable.last().unwrap_or(Target::sm(75))
}

pub(super) fn check_target(checker: &mut Checker, directive: &Directive) {
    let module = checker.module;
    for word in &directive.arguments {
        let target = word.text.parse::<Target>().ok();
        if let Some((target, lowest)) = target.zip(target.and_then(lowest_version_for)) {
            if let Some(written) =
                module.platform.version.filter(|written| *written < lowest && !module.is_ptxplus)
            {
                let fix = availability::header_fix(
                    Platform { version: Some(written), target: Some(target) },
                    &[],
                );
                let message =
                    format!("{target} needs `.version {lowest}`; this module has {written}");
                let diagnostic = checker.report(Code::NeedsVersion, word.range(), message);
                diagnostic.fixes.extend(fix);
                // ptxas minds only once the module declares something.
                if module.symbols().next().is_none() {
                    diagnostic.severity = Severity::Warning;
                }
            }
            continue;
        }
        let Some((_, requirement)) = OPTIONS.iter().find(|option| option.0 == word.text) else {
            let names: Vec<_> = known_targets().map(|target| target.to_string()).collect();
            let similar = closest(
                word.text,
                names.iter().map(String::as_str).chain(OPTIONS.map(|option| option.0)),
            );
            // One that is newer than any known is no misspelling of an old one.
            let is_newer = |own: Target| known_targets().all(|known| known.number < own.number);
            let similar = similar.filter(|_| !target.is_some_and(is_newer));
            let message = format!("`{}` is not a target{}", word.text, did_you_mean(similar));
            let fix = similar.map(|similar| Fix::change_to(word.range(), similar));
            checker.report(Code::Header, word.range(), message).fixes.extend(fix);
            return;
        };
        availability::require(checker, &Requirement::parse(requirement), word.range(), || {
            format!("`{}`", word.text)
        });
        let problem = match (word.text, module.platform.target) {
            _ if module.is_ptxplus => continue,
            (_, None) => "`.target` must name an architecture, such as `sm_80`",
            ("map_f64_to_f32", Some(target)) if target.number >= 13 => {
                "`map_f64_to_f32` is only for targets below sm_13"
            }
            ("texmode_independent", _) if module.has_target_option("texmode_unified") => {
                "a module has one texture mode"
            }
            ("debug", _) if module.sections.is_empty() => {
                "`debug` needs debug information, and the module has no `.section`"
            }
            _ => continue,
        };
        checker.report(Code::Header, word.range(), problem.into());
    }
}
