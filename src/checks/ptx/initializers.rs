//! The initial values of variables.

use ptxls_syntax::ptx::{self as ast, Constant, Expr, ExprKind};
use ptxls_syntax::{SyntaxKind as K, TextRange, Token};

use super::availability;
use super::checker::Checker;
use crate::checks::wording::plural;
use crate::isa::ptx::{Requirement, Space, Type, TypeClass};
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
    let checked = match syntax.initializer() {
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
            .nested(&value, &variable.dimensions),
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

impl Values<'_, '_> {
    fn nested(&mut self, value: &Expr, dimensions: &[Option<u64>]) -> Checked {
        match (&value.kind, dimensions.split_first(), self.vector) {
            (ExprKind::Invalid, ..) => Ok(()),
            (ExprKind::Vector(values), Some((size, inner)), _) => {
                if let Some(size) = size.and_then(|size| usize::try_from(size).ok())
                    && let Some(extra) = values.get(size)
                {
                    return fault(
                        extra,
                        format!(
                            "the array has room for {}, not {}",
                            plural(size, "value"),
                            values.len()
                        ),
                    );
                }
                values.iter().try_for_each(|value| self.nested(value, inner))
            }
            (ExprKind::Vector(values), None, Some(length))
                if values.len() == usize::from(length) =>
            {
                values.iter().try_for_each(|value| self.scalar(value))
            }
            (_, Some(_), _) => fault(value, "expected the array's values in braces".into()),
            (_, None, Some(length)) => fault(value, format!("expected {length} values in braces")),
            (_, None, None) => self.scalar(value),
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
            (_, ExprKind::Vector(_)) => fault(value, "expected one value, without braces".into()),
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
