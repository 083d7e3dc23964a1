//! A function's header, and how it agrees with other declarations of its name.

use ptxls_syntax::{SyntaxKind as K, ptx as ast};

use super::checker::Checker;
use super::declarations::{self, Site};
use super::signatures::signature_difference;
use super::{availability, directives};
use crate::isa::Version;
use crate::isa::ptx::{Placement, Requirement};
use crate::model::diagnostic::Code;
use crate::model::ptx::{Function, Linkage, Meaning};

const EXCLUSIVE_DIRECTIVES: [[&str; 2]; 2] =
    [[".maxntid", ".reqntid"], [".reqnctapercluster", ".maxclusterrank"]];

pub(super) fn check_header(checker: &mut Checker, function: &ast::Function) {
    if function.is_broken {
        return;
    }
    for qualifier in &function.qualifiers {
        directives::check_keyword(checker, qualifier.keyword, Placement::Declaration);
    }
    let mut linkages =
        function.qualifiers.iter().map(|own| own.keyword).filter(|own| own.text != ".attribute");
    if let Some(extra) =
        linkages.clone().nth(1).or_else(|| linkages.find(|own| own.text == ".common"))
    {
        let message = "a function is one of `.visible`, `.extern` and `.weak`, or none";
        checker.report(Code::Declaration, extra.range(), message.into());
    }
    if function.keyword.text == ".callprototype" {
        directives::check_keyword(checker, function.keyword, Placement::Body);
        if let Some(name) = function
            .node
            .child_tokens()
            .filter(|own| own.kind == K::Name)
            .nth(1)
            .filter(|own| own.text != "_")
        {
            checker.report(
                Code::Declaration,
                name.range(),
                "a prototype has `_` in place of a function's name".into(),
            );
        }
    }
    check_unsized_arrays(checker, function);
    let (site, placement) = match function.is_kernel() {
        true => (Site::KernelParameter, Placement::Kernel),
        false => (Site::FunctionParameter, Placement::Function),
    };
    for declaration in function.results.iter().chain(&function.parameters) {
        declarations::check(checker, declaration, site, None);
    }
    if let Some(first) = function.parameters.first().filter(|_| function.is_kernel()) {
        let requirement = Requirement { version: Version(1, 4), ..Requirement::default() };
        availability::require(checker, &requirement, first.range, || {
            "a kernel's parameter list".into()
        });
    }
    if let Some(second) = function.results.get(1)
        && function.results.iter().any(|result| result.qualifier(".param").is_some())
    {
        checker.report(
            Code::Declaration,
            second.range,
            "a function with several results must return them all in `.reg`".into(),
        );
    }
    function
        .directives
        .iter()
        .for_each(|directive| directives::check(checker, directive, placement));

    let find =
        |name: &str| function.directives.iter().find(|directive| directive.keyword.text == name);
    for [first, second] in EXCLUSIVE_DIRECTIVES {
        if let (Some(_), Some(directive)) = (find(first), find(second)) {
            checker.report(
                Code::Directive,
                directive.keyword.range(),
                format!("a kernel cannot have both `{first}` and `{second}`"),
            );
        }
    }
    if let Some(directive) = find(".noreturn").filter(|_| !function.results.is_empty()) {
        checker.report(
            Code::Directive,
            directive.range,
            "a `.noreturn` function cannot have a result".into(),
        );
    }
    if let Some(directive) = find(".blocksareclusters")
        .filter(|_| find(".reqntid").and(find(".reqnctapercluster")).is_none())
    {
        checker.report(
            Code::Directive,
            directive.range,
            "`.blocksareclusters` needs `.reqntid` and `.reqnctapercluster`".into(),
        );
    }
}

/// A kernel's are refused with the other arrays that lack a size.
fn check_unsized_arrays(checker: &mut Checker, function: &ast::Function) {
    let declarations =
        function.results.iter().chain(&function.parameters).filter(|_| !function.is_kernel());
    for declaration in declarations {
        let is_unsized = |own: &&ast::Variable| matches!(own.dimensions[..], [None]);
        let Some(array) = declaration.variables.iter().find(is_unsized) else { continue };
        if function.parameters.last().is_some_and(|last| last.range == declaration.range) {
            availability::require(checker, &Requirement::parse("6.0,30"), array.range, || {
                "a parameter without a size".into()
            });
        } else {
            checker.report(
                Code::Declaration,
                array.range,
                "only the last parameter may leave out its size".into(),
            );
        }
    }
}

pub(super) fn check_against_module(checker: &mut Checker, syntax: &ast::Function) {
    let Some(name) = syntax.name.filter(|_| !syntax.is_broken) else { return };
    let Some(symbol) = checker.module.symbol(name.text) else { return };
    let is_only_definition = symbol.declaration == checker.place && syntax.body.is_some();
    if is_only_definition && syntax.qualifiers.iter().all(|own| own.keyword.text != ".extern") {
        return;
    }
    let (own, quoted) = (Function::new(syntax), name.text);
    let (code, message) = match &symbol.meaning {
        _ if own.has_body && own.linkage == Linkage::Extern => {
            (Code::Declaration, "an `.extern` function cannot have a body".into())
        }
        Meaning::Function(_) if symbol.declaration == checker.place => {
            let is_external =
                own.linkage == Linkage::Extern || checker.config.is_external_function(name.text);
            if symbol.definition.is_some() || is_external || checker.module.is_ptxplus {
                return;
            }
            (
                Code::UndefinedFunction,
                format!(
                    "`{quoted}` has no body in this module; define it, or declare it `.extern`"
                ),
            )
        }
        Meaning::Function(_) if symbol.definition.is_some_and(|place| place < checker.place) => {
            (Code::DuplicateName, format!("`{quoted}` is already defined"))
        }
        Meaning::Function(first) if first.is_broken => return,
        Meaning::Function(first) => {
            let keeps_linkage = first.linkage == own.linkage
                || (own.linkage == Linkage::Private && first.linkage != Linkage::Extern);
            let difference = signature_difference(first, &own)
                .or((!keeps_linkage).then(|| "its linkage".into()));
            let Some(difference) = difference else { return };
            (
                Code::DuplicateName,
                format!("`{quoted}` differs from its earlier declaration in {difference}"),
            )
        }
        _ => (Code::DuplicateName, format!("`{quoted}` is already declared")),
    };
    checker.report(code, name.range(), message);
}
