//! Snapshots of the rules. In each, the lines at the margin are the SASS, and the indented ones what it becomes.

mod control;
mod corpus;
mod float;
mod integer;
mod memory;
mod module;
mod tensor;

use std::fmt::Write;
use std::sync::Arc;

use expect_test::Expect;
use ptxls_syntax::{ItemKind, sass};

use crate::ir::{self, Fidelity, Operator};
use crate::model::diagnostic::Severity;
use crate::model::links::Role;
use crate::model::{self, Companion, Content, Snapshot, Workspace};
use crate::print::module::Translation;
use crate::print::needs::Needs;
use crate::print::{self, Options, Printer};

/// Operands that no compiler would put in most places.
const ODD_OPERANDS: &[&str] = &[
    "RZ",
    "R254",
    "-R2",
    "~R2",
    "-|R2|",
    "R2.H1",
    "R2.CC",
    "UR63",
    "P0",
    "!PT",
    "B0",
    "PR",
    "CC.NE",
    "0x0",
    "-0x1",
    "0xffffffffffffffff",
    "0x8000000000000000",
    "1.5",
    "-QNAN",
    "c[0x0][0x0]",
    "-c[0x3][R2+-0x4]",
    "c[0x0][0xfffe]",
    "[RZ]",
    "[R2.64+UR4+-0x8]",
    "[UR4]",
    "desc[URZ][R2.64]",
    "`(label)",
    "32@hi(name)",
    "SR_TID.X",
    "3D",
    "{1}",
];

fn open(sass: &str, elf: Option<&str>, target: Option<&str>) -> (Snapshot, model::FileId) {
    let mut workspace = Workspace::default();
    let file = workspace.open(sass, ItemKind::SassFunction);
    workspace.configure(file, Arc::default(), target.map(|target| target.parse().unwrap()));
    let elf = elf.map(|text| workspace.open(text, ItemKind::Text));
    let elf = elf.map(|elf| Companion::named(Role::Elf, "elf", Content::Text(elf)));
    workspace.set_companions(file, Vec::from_iter(elf));
    (workspace.snapshot(), file)
}

fn translate_module(sass: &str, elf: Option<&str>, target: Option<&str>) -> Translation {
    let (snapshot, file) = open(sass, elf, target);
    let images = print::sass_images(snapshot.db(), snapshot.document(file));
    print::translate(&snapshot, &images, Options::default())
}

/// What one instruction becomes.
struct Translated {
    /// Its label comes first, if anything jumps to it.
    statements: Vec<String>,
    fidelity: Fidelity,
}

fn translate_lines(sass: &str, target: &str) -> Vec<Translated> {
    let (snapshot, file) = open(sass, None, Some(target));
    let (db, item) = (snapshot.db(), snapshot.document(file).items()[0].item);
    let printer =
        Printer { listing: model::listing(db, item), function: ir::function_at(db, item, 0) };
    assert_generic_only_where_needed(printer.function);
    let labels = Needs::of(printer).labels;
    let translated = |index| {
        let label = labels.contains(&index).then(|| format!("{}:", printer.label(index)));
        let statements = label.into_iter().chain(printer.statements(index)).collect();
        Translated { statements, fidelity: printer.function.fidelity(index).clone() }
    };
    (0..printer.listing.instructions.len()).map(translated).collect()
}

/// An analysis must find the same operator in SASS as in PTX that means the same.
fn assert_generic_only_where_needed(function: &ir::Function) {
    for operation in function.operations() {
        if let Operator::Generic(mnemonic) = &operation.operator {
            assert!(
                matches!(ir::operator_of(mnemonic), Operator::Generic(_)),
                "`{}` has an operator of its own",
                mnemonic.text
            );
        }
    }
}

/// What `ptxls check` would refuse in a translation, each with its line.
fn errors(ptxplus: &str) -> Vec<String> {
    let mut workspace = Workspace::default();
    let file = workspace.open(ptxplus, ItemKind::PtxDeclarations);
    let snapshot = workspace.snapshot();
    let mut errors = Vec::new();
    for placed in snapshot.document(file).items() {
        let diagnostics = crate::checks::diagnostics(snapshot.db(), placed.item);
        for error in diagnostics.iter().filter(|it| it.severity == Severity::Error) {
            let (before, after) = ptxplus.split_at(placed.absolute(error.range).start().into());
            let [start, end] =
                [before.lines().last(), after.lines().next()].map(Option::unwrap_or_default);
            errors.push(format!("{}{end}  {}", start.trim_start(), error.message));
        }
    }
    errors
}

#[track_caller]
fn assert_no_errors(ptxplus: &str) {
    let errors = errors(ptxplus);
    assert!(
        errors.is_empty(),
        "{} errors:\n{}",
        errors.len(),
        errors[..errors.len().min(12)].join("\n")
    );
}

/// Compares the translation with the snapshot, and then damages each instruction in many ways.
#[track_caller]
fn check(target: &str, expected: Expect) {
    let lines = || expected.data().lines().filter(|line| !line.trim().is_empty());
    let indent = |line: &str| line.len() - line.trim_start().len();
    let margin = lines().map(indent).min().unwrap();
    let lines: Vec<&str> = lines().filter(|line| indent(line) == margin).map(str::trim).collect();
    let sass = lines.join("\n");

    let mut shown = String::new();
    let translations = translate_lines(&sass, target);
    assert_eq!(translations.len(), lines.len(), "each line must be an instruction");
    for (line, translated) in lines.iter().zip(&translations) {
        writeln!(shown, "{line}").unwrap();
        for statement in &translated.statements {
            writeln!(shown, "    {statement}").unwrap();
        }
        match &translated.fidelity {
            Fidelity::Exact => {}
            Fidelity::Approximate(reason) => {
                writeln!(shown, "    // approximate: {reason}").unwrap()
            }
            Fidelity::Untranslated(reason) => {
                writeln!(shown, "    // untranslated: {reason}").unwrap()
            }
        }
    }
    expected.assert_eq(&shown);
    assert_no_errors(&translate_module(&sass, None, Some(target)).text);

    let instructions: Vec<Parts> =
        lines.iter().filter(|line| !line.contains("@!PT")).map(|line| Parts::new(line)).collect();
    check_unknown_words(&instructions, target);
    check_odd_operands(&instructions, target);
}

#[derive(Clone)]
struct Parts {
    /// Up to the end of the mnemonic.
    head: String,
    operands: Vec<String>,
}

impl Parts {
    fn new(line: &str) -> Parts {
        let tree = sass::parse(line);
        let Some(sass::Line::Instruction(instruction)) = sass::lines(&tree).next() else {
            panic!("{line}")
        };
        let head = line[..instruction.mnemonic.range().end().into()].to_owned();
        Parts {
            head,
            operands: instruction.operands.iter().map(|it| line[it.range].to_owned()).collect(),
        }
    }

    fn changed(&self, change: impl FnOnce(&mut Parts)) -> String {
        let mut parts = self.clone();
        change(&mut parts);
        format!("{} {};", parts.head, parts.operands.join(", "))
    }
}

/// An unknown modifier, suffix or operand must never be dropped.
#[track_caller]
fn check_unknown_words(instructions: &[Parts], target: &str) {
    let mut lines = Vec::new();
    for parts in instructions {
        lines.push(parts.changed(|it| it.head += ".UNKNOWN"));
        lines.push(parts.changed(|it| it.operands.push("unknown[R9]".to_owned())));
        for index in 0..parts.operands.len() {
            lines.push(parts.changed(|it| it.operands[index] = "unknown[R9]".to_owned()));
            lines.push(parts.changed(|it| it.operands[index] += ".UNKNOWN"));
        }
    }
    let translations = translate_lines(&lines.join("\n"), target);
    let is_accepted =
        |(_, it): &(&String, Translated)| !matches!(it.fidelity, Fidelity::Untranslated(_));
    let accepted: Vec<_> =
        lines.iter().zip(translations).filter(is_accepted).map(|it| it.0).collect();
    assert!(accepted.is_empty(), "something unknown is dropped from {accepted:#?}");
}

/// Whatever the operands are, no rule may panic or write something that is not PTXPlus.
#[track_caller]
fn check_odd_operands(instructions: &[Parts], target: &str) {
    let mut lines = Vec::new();
    for parts in instructions {
        for index in 0..parts.operands.len() {
            lines.push(parts.changed(|it| it.operands.truncate(index)));
            lines.push(parts.changed(|it| drop(it.operands.remove(index))));
            lines.extend(
                ODD_OPERANDS
                    .iter()
                    .map(|odd| parts.changed(|it| it.operands[index] = odd.to_string())),
            );
        }
    }
    assert_no_errors(&translate_module(&lines.join("\n"), None, Some(target)).text);
}
