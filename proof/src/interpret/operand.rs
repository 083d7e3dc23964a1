//! Resolves operands. A register that is too narrow for its use is an error, as it would hide a missing half.

use anyhow::{Context, Result, bail, ensure};
use ptxls_syntax::SyntaxKind as K;
use ptxls_syntax::ptx::{Constant, Expr, ExprKind};

use super::float::{Format, NEAREST};
use super::program::{Address, Operand, Position, WARP_SIZE};
use super::scope::{Scope, Symbol};
use super::types::{Space, Type, U32, U64, low_bits};

impl Scope<'_> {
    pub(super) fn source(&mut self, expr: &Expr, ty: Type) -> Result<Operand> {
        if let Some(constant) = expr.constant() {
            return Ok(Operand::Immediate(literal(constant, ty)));
        }
        Ok(match &expr.kind {
            ExprKind::Name(name) => self.named(name.text, ty)?,
            ExprKind::Unary(K::Minus, inner) => {
                Operand::Negated(Box::new(self.source(inner, ty)?), ty)
            }
            ExprKind::Unary(K::Bang, inner) => {
                Operand::Inverted(Box::new(self.source(inner, Type::Predicate)?))
            }
            ExprKind::Binary(operator @ (K::Plus | K::Minus), terms) => {
                let (first, second) = (self.source(&terms[0], ty)?, self.source(&terms[1], ty)?);
                let is_sum = *operator == K::Plus;
                let second = if is_sum { second } else { Operand::Negated(Box::new(second), ty) };
                Operand::Sum(Box::new([first, second]))
            }
            ExprKind::Vector(parts) => self.packed(parts, ty, Scope::source)?,
            ExprKind::Index(_) => {
                Operand::Memory(Box::new(self.address(expr, Space::Constant)?), ty)
            }
            _ => bail!("an operand has an unknown form"),
        })
    }

    pub(super) fn destination(&mut self, expr: &Expr, ty: Type) -> Result<Operand> {
        match &expr.kind {
            ExprKind::Name(name) if name.text == "_" => Ok(Operand::Discard),
            ExprKind::Name(name) => match self.named(name.text, ty)? {
                register @ (Operand::Register { .. } | Operand::Half { .. }) => Ok(register),
                _ => bail!("`{}` cannot be written", name.text),
            },
            ExprKind::Vector(parts) => self.packed(parts, ty, Scope::destination),
            _ => bail!("a destination has an unknown form"),
        }
    }

    fn packed(
        &mut self,
        parts: &[Expr],
        ty: Type,
        resolve: fn(&mut Self, &Expr, Type) -> Result<Operand>,
    ) -> Result<Operand> {
        let bits = ty.bits().checked_div(parts.len() as u32).unwrap_or(0);
        ensure!(matches!(bits, 8 | 16 | 32 | 64), "the braces do not fit the type");
        let parts = parts.iter().map(|part| resolve(self, part, Type::Unsigned(bits)));
        Ok(Operand::Packed { parts: parts.collect::<Result<_>>()?, bits })
    }

    pub(super) fn named(&mut self, name: &str, ty: Type) -> Result<Operand> {
        let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
        let (operand, bits) = match (self.find(stem), suffix) {
            (Some(&Symbol::Register { index, bits }), "") => {
                (Operand::Register { index, bits }, bits)
            }
            (Some(&Symbol::Register { index, .. }), "lo") => {
                (Operand::Half { index, shift: 0 }, 16)
            }
            (Some(&Symbol::Register { index, .. }), "hi") => {
                (Operand::Half { index, shift: 16 }, 16)
            }
            (Some(&Symbol::Variable { space: Space::Local, address, .. }), "") => {
                (Operand::InFrame(address), 64)
            }
            (Some(&Symbol::Variable { address, .. }), "") => (Operand::Immediate(address), 64),
            _ => {
                let function = self.function_address(name).map(Operand::Immediate);
                let operand = function.or_else(|| special_register(name).map(Operand::Special));
                (operand.with_context(|| format!("`{name}` is not defined"))?, 64)
            }
        };
        ensure!(bits >= ty.bits(), "`{name}` has fewer than {} bits", ty.bits());
        ensure!(bits == 1 || ty != Type::Predicate, "`{name}` is not a predicate");
        Ok(operand)
    }

    /// `[base+offset]`, or PTXPlus's `bank[base+offset]`.
    pub(super) fn address(&mut self, expr: &Expr, space: Space) -> Result<Address> {
        match &expr.kind {
            ExprKind::Address { elements, .. } if elements.len() == 1 => {
                self.pointer(&elements[0], space)
            }
            ExprKind::Index(indexed) if space == Space::Constant => {
                let (bank, offset) = &**indexed;
                let Some(&Symbol::Variable { space: Space::Constant, address, .. }) =
                    self.find(bank.text)
                else {
                    bail!("`{}` is not a constant bank", bank.text);
                };
                let terms = [Operand::Immediate(address), self.source(offset, U32)?];
                Ok(Address { space, value: Operand::Sum(Box::new(terms)) })
            }
            _ => bail!("expected an address"),
        }
    }

    fn pointer(&mut self, expr: &Expr, space: Space) -> Result<Address> {
        let base = expr.base_and_offset().0.and_then(Expr::name);
        let space = match (space, base.and_then(|name| self.find(name.text))) {
            // The parameters of a call lie in its frame.
            (Space::Generic | Space::Parameter, Some(Symbol::Variable { space, .. })) => *space,
            _ => space,
        };
        let ty = if matches!(space, Space::Generic | Space::Global) { U64 } else { U32 };
        Ok(Address { space, value: self.source(expr, ty)? })
    }
}

/// An integer literal gives its bits whatever the type; a float literal is converted to a float type.
pub(super) fn literal(constant: Constant, ty: Type) -> u64 {
    match (constant, ty) {
        (Constant::Integer { bits, .. }, Type::Predicate) => u64::from(bits != 0),
        (Constant::Integer { bits, .. }, _) => bits,
        (Constant::Single(bits), Type::Float(Format::F32)) => bits.into(),
        (Constant::Double(bits), Type::Float(Format::F64)) => bits,
        (_, Type::Float(format)) => format.round_f64(constant.as_f64(), NEAREST),
        (_, Type::FloatPair(format)) => {
            format.round_f64(constant.as_f64(), NEAREST) * (1 << format.bits() | 1)
        }
        (Constant::Single(bits), _) => bits.into(),
        (Constant::Double(bits), _) if ty.bits() == 64 => bits,
        (Constant::Double(_), _) => Format::F32.round_f64(constant.as_f64(), NEAREST),
    }
}

/// Clocks and the like are missing, as they would make a run unrepeatable. Each block is its own cluster.
fn special_register(name: &str) -> Option<fn(&Position) -> u64> {
    Some(match name.strip_prefix('%')? {
        "tid.x" => |it| it.thread % it.width,
        "tid.y" => |it| it.thread / it.width,
        "ntid.x" => |it| it.width,
        "ntid.y" => |it| it.threads / it.width,
        "ctaid.x" | "clusterid.x" => |it| it.block,
        "nctaid.x" | "nclusterid.x" => |it| it.blocks,
        "tid.z" | "ctaid.y" | "ctaid.z" | "clusterid.y" | "clusterid.z" => |_| 0,
        "cluster_ctarank" | "cluster_ctaid.x" | "cluster_ctaid.y" | "cluster_ctaid.z" => |_| 0,
        "dynamic_smem_size" => |it| it.dynamic_shared_bytes,
        "ntid.z" | "nctaid.y" | "nctaid.z" | "nclusterid.y" | "nclusterid.z" => |_| 1,
        "cluster_nctarank" | "cluster_nctaid.x" | "cluster_nctaid.y" | "cluster_nctaid.z" => |_| 1,
        "warpid" => |it| it.thread / WARP_SIZE as u64,
        "laneid" => Position::lane,
        "lanemask_eq" => |it| 1 << it.lane(),
        "lanemask_lt" => |it| low_bits(it.lane() as u32),
        "lanemask_le" => |it| low_bits(it.lane() as u32 + 1),
        "lanemask_ge" => |it| low_bits(32) << it.lane() & low_bits(32),
        "lanemask_gt" => |it| low_bits(32) << (it.lane() + 1) & low_bits(32),
        _ => return None,
    })
}
