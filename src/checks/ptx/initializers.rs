//! The initial values of variables.

use ptxls_syntax::ptx::{self as ast, Constant, Expr, ExprKind, InitialValue};
use ptxls_syntax::{SyntaxKind as K, TextRange, Token};

use super::availability;
use super::checker::Checker;
use crate::checks::wording::plural;
use crate::isa::Space;
use crate::isa::ptx::{Requirement, Type, TypeClass};
use crate::model::diagnostic::Code;
use crate::model::ptx::{Body, Linkage, Meaning, SymbolKind, Variable};

/// A fault ends the check of its variable, so that a table costs one message.
type Checked = Result<(), (Code, TextRange, String)>;

pub(super) fn check(
    checker: &mut Checker,
    syntax: &ast::Variable,
    variable: &Variable,
    body: Option<&Body>,
) {
    let (Some(ty), Some(space)) = (variable.ty, variable.space) else { return };
    if ty.class() == TypeClass::Handle || checker.module.is_ptxplus {
        return;
    }
    let refuse = |message: String| Err((Code::Initializer, syntax.name.range(), message));
    let checked = match syntax.initial_value() {
        _ if !matches!(space, Space::Global | Space::Const) => {
            refuse(format!("a `.{}` variable cannot have an initial value", space.name()))
        }
        _ if variable.linkage == Linkage::Extern => {
            refuse("an `.extern` variable cannot have an initial value".into())
        }
        _ if ty == Type::F16 || ty == Type::F16X2 => refuse(format!(
            "an `{ty}` variable cannot have an initial value; declare it as `.b{}`",
            ty.bits()
        )),
        Some(value) => Values { checker, body, ty, vector: variable.vector }
            .nested(value, &variable.dimensions),
        None => Ok(()),
    };
    if let Err((code, range, message)) = checked {
        checker.report(code, range, message);
    }
}

struct Values<'a, 'c> {
    checker: &'a mut Checker<'c>,
    body: Option<&'a Body>,
    ty: Type,
    vector: Option<u8>,
}

fn fault(value: &Expr, message: String) -> Checked {
    Err((Code::Initializer, value.range, message))
}

/// Points at the first of a list's `count` elements that an array of `size` has no room for.
fn refuse_extra(list: InitialValue, size: usize, count: usize) -> Checked {
    let mut room = 0..size;
    list.try_for_each(|element| match room.next() {
        Some(_) => Ok(()),
        None => {
            let message = format!("the array has room for {}, not {count}", plural(size, "value"));
            Err((Code::Initializer, element.range(), message))
        }
    })
}

impl Values<'_, '_> {
    fn nested(&mut self, value: InitialValue, dimensions: &[Option<u64>]) -> Checked {
        let range = value.range();
        let refuse = |message: String| Err((Code::Initializer, range, message));
        if value.single().is_some_and(|single| matches!(single.kind, ExprKind::Invalid)) {
            return Ok(());
        }
        match (dimensions.split_first(), self.vector) {
            (Some((&size, inner)), _) => {
                let Some(count) = value.count() else {
                    return refuse("expected the array's values in braces".into());
                };
                match size.and_then(|size| usize::try_from(size).ok()) {
                    Some(size) if size < count => refuse_extra(value, size, count),
                    _ => value.try_for_each(|element| self.nested(element, inner)),
                }
            }
            (None, Some(length)) if value.count() == Some(usize::from(length)) => {
                value.try_for_each(|element| self.single(&element))
            }
            (None, Some(length)) => refuse(format!("expected {length} values in braces")),
            (None, None) => self.single(&value),
        }
    }

    fn single(&mut self, value: &InitialValue) -> Checked {
        match value.single() {
            Some(single) => self.scalar(single),
            None => {
                Err((Code::Initializer, value.range(), "expected one value, without braces".into()))
            }
        }
    }

    fn scalar(&mut self, value: &Expr) -> Checked {
        let ty = self.ty;
        match (value.constant(), &value.kind) {
            (Some(Constant::Integer { .. }), _) if ty.class() == TypeClass::Float => fault(
                value,
                format!("an `{ty}` variable needs a floating-point value, such as `1.0`"),
            ),
            (Some(Constant::Single(_) | Constant::Double(_)), _) if ty.is_integer() => {
                fault(value, format!("a `{ty}` variable needs an integer"))
            }
            (Some(_), _) | (_, ExprKind::Invalid) => Ok(()),
            (_, ExprKind::Apply(parts)) if parts.0.kind == K::Integer => {
                let is_constant = parts.1.constant().is_some();
                let requirement = Requirement::parse(if is_constant { "7.3" } else { "7.1" });
                availability::require(self.checker, &requirement, parts.0.range(), || {
                    "a mask".into()
                });
                if is_constant { Ok(()) } else { self.address(&parts.1) }
            }
            _ => {
                self.address(value)?;
                if ty == Type::U32 || ty == Type::U64 {
                    Ok(())
                } else {
                    fault(
                        value,
                        format!("an address needs a `.u32` or `.u64` variable, not `{ty}`"),
                    )
                }
            }
        }
    }

    fn address(&mut self, value: &Expr) -> Checked {
        match value.base_and_offset().0.map(|base| &base.kind) {
            Some(ExprKind::Name(name)) => self.name(*name),
            Some(ExprKind::Index(parts)) => self.name(parts.0),
            Some(ExprKind::Apply(parts)) if parts.0.text == "generic" => {
                availability::require(
                    self.checker,
                    &Requirement::parse("3.1"),
                    parts.0.range(),
                    || "`generic()`".into(),
                );
                self.address(&parts.1)
            }
            _ => fault(value, "expected a constant, or an address with a constant offset".into()),
        }
    }

    fn name(&mut self, name: Token) -> Checked {
        let module = self.checker.module;
        let in_module =
            module.symbol(name.text).filter(|symbol| symbol.declaration <= self.checker.place);
        let in_body = || {
            let symbols = self.body?.symbols.iter();
            symbols.take(10_000).find(|symbol| symbol.name == name.text).map(|symbol| &symbol.kind)
        };
        let space = match in_module.map(|symbol| &symbol.meaning) {
            Some(Meaning::Variable(variable)) => variable.space,
            Some(_) => None,
            None => match in_body() {
                Some(SymbolKind::Variable(variable)) => variable.space,
                Some(_) => None,
                None if self.body.is_some_and(|body| body.symbols.len() > 10_000) => None,
                None => {
                    return Err((
                        Code::UndeclaredName,
                        name.range(),
                        format!("`{}` is not declared above", name.text),
                    ));
                }
            },
        };
        match space {
            None | Some(Space::Global | Space::Const) => Ok(()),
            Some(space) => {
                let message = format!(
                    "`{}` is `.{}`; only the address of a `.global` or `.const` variable is known this early",
                    name.text,
                    space.name()
                );
                Err((Code::Initializer, name.range(), message))
            }
        }
    }
}
