//! Declarations of variables and parameters.

use ptxls_syntax::ptx as ast;
use smallvec::SmallVec;

use super::checker::Checker;
use super::{availability, directives, initializers};
use crate::isa::Space;
use crate::isa::ptx::{Placement, Requirement, Type, TypeClass};
use crate::model::diagnostic::Code;
use crate::model::ptx::{Body, Linkage, Meaning, Variable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Site {
    Module,
    Body,
    KernelParameter,
    FunctionParameter,
}

/// The kinds of qualifier, in the order that they are written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Linkage,
    Space,
    Vector,
    Type,
    Pointer,
    Pointee,
}

pub(super) fn check(
    checker: &mut Checker,
    declaration: &ast::Declaration,
    site: Site,
    body: Option<&Body>,
) {
    if declaration.is_broken || !check_qualifiers(checker, declaration, site) {
        return;
    }
    for (position, syntax) in declaration.variables.iter().enumerate() {
        let variable = Variable::new(declaration, syntax);
        let problem = if checker.module.is_ptxplus {
            None
        } else {
            placement_problem(checker, &variable, site, body)
        };
        let is_unmanageable =
            variable.space != Some(Space::Global) && declaration.qualifier(".attribute").is_some();
        if let Some(problem) =
            problem.or(is_unmanageable.then_some("`.attribute` is only for `.global` variables"))
        {
            checker.report(Code::Declaration, syntax.name.range(), problem.into());
            return;
        }
        if let Some(problem) =
            size_problem(syntax, &variable, site).filter(|_| !checker.module.is_ptxplus)
        {
            checker.report(Code::Declaration, syntax.range, problem.into());
        } else if syntax.has_initializer() {
            initializers::check(checker, syntax, &variable, body);
        }
        if site == Site::Module {
            // A list of thousands would make this quadratic, and nobody writes one by hand.
            let mut before = declaration.variables[..position].iter().take(100);
            let is_repeated = before.any(|other| other.name.text == syntax.name.text);
            check_against_module(checker, syntax, &variable, is_repeated);
        }
    }
}

/// Returns whether they are right.
fn check_qualifiers(checker: &mut Checker, declaration: &ast::Declaration, site: Site) -> bool {
    let mut stages = SmallVec::<[Stage; 8]>::new();
    for qualifier in &declaration.qualifiers {
        let (keyword, reached) = (qualifier.keyword, stages.last().copied());
        let word = &keyword.text[1..];
        let space = Space::from_name(word);
        let ty = if space.is_some() { None } else { Type::from_name(word) };
        if ty.is_none()
            && !word.as_bytes().contains(&b':')
            && !directives::check_keyword(checker, keyword, Placement::Declaration)
        {
            return false;
        }
        let stage = match word {
            "align" | "attribute" | "hidden" => None,
            "v2" | "v4" => Some(Stage::Vector),
            "ptr" => Some(Stage::Pointer),
            _ if ty.is_some() => Some(Stage::Type),
            _ if space.is_none() => Some(Stage::Linkage),
            _ if reached == Some(Stage::Pointer) && word != "param" && word != "reg" => {
                Some(Stage::Pointee)
            }
            _ => Some(Stage::Space),
        };
        let is_misplaced = match stage {
            Some(_) => stage <= reached,
            None => {
                matches!(reached, Some(Stage::Vector | Stage::Type))
                    && site != Site::KernelParameter
            }
        };
        let problem = if is_misplaced && !checker.module.is_ptxplus {
            Some(format!(
                "`{}` is out of place; the order is linkage, state space, alignment, vector, type",
                keyword.text
            ))
        } else {
            qualifier_problem(checker, declaration, qualifier, ty, site).or_else(|| {
                let is_stray = stage == Some(Stage::Linkage) && site != Site::Module;
                is_stray
                    .then(|| format!("`{}` is only for variables outside functions", keyword.text))
            })
        };
        if let Some(problem) = problem {
            checker.report(Code::Declaration, qualifier.range, problem);
            return false;
        }
        stages.extend(stage);
    }
    let missing = match (stages.contains(&Stage::Space), stages.contains(&Stage::Type)) {
        (true, true) => return true,
        (true, false) => "a type, such as `.u32`",
        (false, _) => "a state space, such as `.reg` or `.global`",
    };
    let range =
        declaration.variables.first().map_or(declaration.range, |variable| variable.name.range());
    checker.report(Code::Declaration, range, format!("this declaration needs {missing}"));
    false
}

fn qualifier_problem(
    checker: &mut Checker,
    declaration: &ast::Declaration,
    qualifier: &ast::Qualifier,
    ty: Option<Type>,
    site: Site,
) -> Option<String> {
    let word = qualifier.keyword.text;
    let (requirement, subject) = match word {
        ".align" if !qualifier.number.is_some_and(u64::is_power_of_two) => {
            return Some("an alignment must be a power of two".into());
        }
        ".ptr" if site != Site::KernelParameter => {
            return Some("`.ptr` is only for a kernel's parameters".into());
        }
        ".const" if qualifier.number.is_some() => ("!2.2", "a numbered constant bank"),
        ".f16x2" => ("4.2,53", "`.f16x2`"),
        ".b128" if declaration.qualifier(".shared").is_none() => ("8.3,70", "`.b128`"),
        ".texref" | ".samplerref" | ".surfref" => ("1.5", "this type"),
        ".param" if site == Site::FunctionParameter => ("2.0,20", "a `.func` with a `.param`"),
        _ => {
            let ty = ty.filter(|ty| ty.class() == TypeClass::Format)?;
            let carrier = Type::with(TypeClass::Bits, ty.bits().max(8)).unwrap_or(Type::B32);
            return Some(format!(
                "only instructions have the type `{ty}`; declare the variable as `{carrier}`"
            ));
        }
    };
    availability::require(checker, &Requirement::parse(requirement), qualifier.range, || {
        subject.into()
    });
    None
}

fn placement_problem(
    checker: &Checker,
    variable: &Variable,
    site: Site,
    body: Option<&Body>,
) -> Option<&'static str> {
    let (module, space, ty) = (checker.module, variable.space?, variable.ty?);
    let is_handle = ty.class() == TypeClass::Handle;
    Some(match (site, space) {
        (Site::KernelParameter, _) if space != Space::Param => {
            "a kernel's parameter must be `.param`"
        }
        (Site::FunctionParameter, _) if !matches!(space, Space::Param | Space::Reg) => {
            "a parameter must be `.param` or `.reg`"
        }
        _ if ty == Type::PRED && space != Space::Reg => "a predicate must be a `.reg`",
        _ if ty == Type::PRED && variable.vector.is_some() => "there are no vectors of predicates",
        _ if variable.element_bytes() > Some(16) => "a vector has at most 128 bits",
        (_, Space::Reg) if variable.is_array() => {
            "a register cannot be an array; `name<N>` declares N registers"
        }
        (_, Space::Param) if variable.vector.is_some() && !variable.is_array() => {
            "a `.param` cannot be a vector; use an array"
        }
        (_, Space::Param) if ty == Type::F16X2 => "a `.param` cannot be `.f16x2`; use `.b32`",
        (Site::KernelParameter | Site::FunctionParameter, _)
            if variable.count.is_some() || variable.dimensions.len() > 1 =>
        {
            "a parameter is one value, or an array with one size"
        }
        (Site::Module, Space::Param) => "a `.param` belongs to a function",
        (Site::Module, Space::Reg | Space::Local) if module.is_at_least(3, 0) => {
            "since PTX 3.0, `.reg` and `.local` variables must be inside a function"
        }
        (Site::Body, Space::Param)
            if module.is_at_least(1, 4) && module.is_below(2, 0) && body.is_some() =>
        {
            "in this version of PTX, a `.param` must be in the kernel's parameter list"
        }
        (Site::Body | Site::FunctionParameter, _) if is_handle => {
            "a texture, sampler or surface is declared outside functions, or as a kernel's parameter"
        }
        (Site::Module, _) if is_handle && space != Space::Global => {
            "a texture, sampler or surface must be `.global`"
        }
        _ if ty.name() == "samplerref" && !module.has_target_option("texmode_independent") => {
            "a sampler needs `texmode_independent` in `.target`"
        }
        _ if variable.linkage == Linkage::Common && space != Space::Global => {
            "a `.common` variable must be `.global`"
        }
        _ => return None,
    })
}

fn size_problem(syntax: &ast::Variable, variable: &Variable, site: Site) -> Option<&'static str> {
    let is_invalid = |size: &Option<ast::Expr>| {
        size.as_ref().is_some_and(|size| size.integer().is_none_or(|size| size < 0))
    };
    let may_be_unsized = variable.linkage == Linkage::Extern
        || site == Site::FunctionParameter
        || syntax.has_initializer();
    Some(match &variable.dimensions[..] {
        _ if syntax.count.is_some() && (variable.is_array() || syntax.has_initializer()) => {
            "`name<N>` cannot be an array or have an initial value"
        }
        _ if syntax.dimensions.iter().any(is_invalid) => {
            "an array's size must be a constant, and not negative"
        }
        [_, rest @ ..] if rest.contains(&None) => "only an array's first size may be left out",
        [None, ..] if !may_be_unsized => {
            "this array needs a size above zero, an initial value or `.extern`"
        }
        _ => return None,
    })
}

fn check_against_module(
    checker: &mut Checker,
    syntax: &ast::Variable,
    variable: &Variable,
    is_repeated: bool,
) {
    let name = syntax.name;
    let symbol = match variable.count {
        Some(_) => checker.module.numbered(name.text),
        None => checker.module.symbol(name.text),
    };
    let Some(symbol) = symbol.filter(|symbol| symbol.declaration < checker.place || is_repeated)
    else {
        return;
    };
    let is_defined = symbol.definition.is_some_and(|place| place < checker.place || is_repeated);
    let message = match &symbol.meaning {
        Meaning::Variable(first) if first.space.is_none() => return,
        Meaning::Variable(first) if !is_defined || variable.linkage == Linkage::Extern => {
            let sizes_agree = first.dimensions.len() == variable.dimensions.len()
                && first
                    .dimensions
                    .iter()
                    .zip(&variable.dimensions)
                    .all(|(a, b)| a == b || a.is_none() || b.is_none());
            if (first.space, first.ty, first.vector)
                != (variable.space, variable.ty, variable.vector)
                || !sizes_agree
            {
                format!("`{}` was declared as `{}` before", name.text, first.describe())
            } else if variable.linkage == Linkage::Private {
                format!(
                    "`{}` was declared `.extern`, so its definition must be `.visible`",
                    name.text
                )
            } else {
                return;
            }
        }
        _ => format!("`{}` is already declared", name.text),
    };
    checker.report(Code::DuplicateName, name.range(), message);
}
