//! Whether a directive exists, may stand where it does, and has the right arguments.

use ptxls_syntax::Token;
use ptxls_syntax::ptx as ast;

use super::checker::Checker;
use super::signatures::signature_difference;
use super::{availability, header};
use crate::checks::wording::did_you_mean;
use crate::isa::ptx::{Directive, Placement, Requirement, Type};
use crate::model::diagnostic::{Code, Fix};
use crate::model::ptx::{Meaning, closest};

pub(super) fn check(checker: &mut Checker, directive: &ast::Directive, placement: Placement) {
    let keyword = directive.keyword;
    if directive.is_broken
        || !keyword.text.starts_with('.')
        || !check_keyword(checker, keyword, placement)
    {
        return;
    }
    let most_numbers = match keyword.text {
        ".maxntid" | ".reqntid" | ".reqnctapercluster" => 3,
        ".maxnreg" | ".minnctapersm" | ".maxnctapersm" | ".maxclusterrank" => 1,
        ".alias" => return check_alias(checker, directive),
        ".target" if placement == Placement::Body => {
            return header::check_target(checker, directive);
        }
        ".file" => return check_file(checker, directive),
        ".loc" => {
            if let Some(word) = directive.arguments.get(3) {
                availability::require(checker, &Requirement::parse("7.0"), word.range(), || {
                    format!("`{}`", word.text)
                });
            }
            return;
        }
        _ => return,
    };
    let count = directive.arguments.len();
    if !(1..=most_numbers).contains(&count)
        || (0..count).any(|index| directive.number(index).unwrap_or(0) == 0)
    {
        let wanted =
            if most_numbers == 1 { "one positive number" } else { "one to three positive numbers" };
        checker.report(
            Code::Directive,
            directive.range,
            format!("`{}` takes {wanted}", keyword.text),
        );
    }
}

/// Returns whether the keyword is right.
pub(super) fn check_keyword(checker: &mut Checker, keyword: Token, placement: Placement) -> bool {
    let Some(known) = Directive::named(keyword.text) else {
        let directives = Directive::all().iter().map(|directive| directive.name.to_owned());
        let names: Vec<_> = directives.chain(Type::all().map(|ty| ty.to_string())).collect();
        let similar = closest(keyword.text, names.iter().map(String::as_str));
        let message = format!("unknown directive `{}`{}", keyword.text, did_you_mean(similar));
        let fix = similar.map(|similar| Fix::change_to(keyword.range(), similar));
        checker.report(Code::Directive, keyword.range(), message).fixes.extend(fix);
        return false;
    };
    if !known.may_stand_in(placement) {
        let places = [
            (Placement::Module, "outside functions"),
            (Placement::Kernel, "between a kernel's parameters and its body"),
            (Placement::Function, "between a `.func`'s parameters and its body"),
            (Placement::Body, "in a function's body"),
        ];
        let place = places
            .iter()
            .find(|place| known.may_stand_in(place.0))
            .map_or("in a declaration", |place| place.1);
        checker.report(
            Code::Directive,
            keyword.range(),
            format!("`{}` belongs {place}", keyword.text),
        );
        return false;
    }
    availability::require(checker, &known.requirement, keyword.range(), || {
        format!("`{}`", keyword.text)
    })
}

fn check_file(checker: &mut Checker, directive: &ast::Directive) {
    let Some(number) = directive.number(0) else { return };
    if checker.module.files.get(&number).is_some_and(|first| *first < checker.place) {
        checker.report(
            Code::DuplicateName,
            directive.range,
            format!("file {number} already has a `.file`"),
        );
    } else if let Some(timestamp) =
        directive.arguments.get(2).filter(|_| directive.number(2).is_some())
    {
        availability::require(checker, &Requirement::parse("3.2"), timestamp.range(), || {
            "a file's time and size".into()
        });
    }
}

fn check_alias(checker: &mut Checker, directive: &ast::Directive) {
    let module = checker.module;
    let mut functions = Vec::new();
    for name in &directive.arguments {
        match module
            .symbol(name.text)
            .filter(|symbol| symbol.declaration < checker.place)
            .map(|symbol| (symbol, &symbol.meaning))
        {
            Some((symbol, Meaning::Function(function))) if !function.is_kernel => {
                functions.push((name, symbol, function))
            }
            Some(_) => {
                _ = checker.report(
                    Code::Directive,
                    name.range(),
                    format!("`{}` is not a `.func`", name.text),
                )
            }
            None => {
                _ = checker.report(
                    Code::UndeclaredName,
                    name.range(),
                    format!("`{}` is not declared above", name.text),
                )
            }
        }
    }
    let [(alias, symbol, first), (original, _, second)] = functions[..] else { return };
    if symbol.definition != Some(checker.place) {
        checker.report(
            Code::DuplicateName,
            alias.range(),
            format!("`{}` is already defined", alias.text),
        );
    } else if let Some(difference) = signature_difference(first, second) {
        let message = format!("`{}` and `{}` differ in {difference}", alias.text, original.text);
        checker.report(Code::Directive, directive.range, message);
    }
}
