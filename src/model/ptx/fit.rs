//! Whether operands fit a signature, by ptxas's rules on kinds, types and sizes.
//!
//! This runs for every instruction, so it allocates and formats nothing; `checks` words the faults.

use ptxls_syntax::ptx::Constant;

use super::{
    Body, Instruction, ModuleScope, Operand, OperandKind as Kind, Origin, Suffix, SymbolKind,
};
use crate::isa::Space;
use crate::isa::ptx::{Access, Flag, OperandSpec, Shape, Signature, Type, TypeClass};

#[derive(Clone, Copy, Debug)]
pub struct Misfit<'a> {
    /// The innermost part that is wrong.
    pub operand: &'a Operand,
    pub spec: &'a OperandSpec,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Not the sort of thing that may stand here.
    Kind,
    /// A register of this type, or a constant.
    Type(Option<Type>),
    /// A vector with this many elements.
    Length(usize),
    /// An element that differs in size or class from the others.
    MixedElements,
    Value,
    Suffix,
    /// The second half of `a|p`.
    NotPredicate,
    /// A variable in the first space, where the instruction wants the second.
    Space(Space, Space),
    /// An address whose register is not an integer.
    AddressType(Type),
    /// A number as an address, outside local memory.
    AbsoluteAddress,
}

type Fitted<'a> = Result<(), Misfit<'a>>;

/// Picks the signature that the operands fit, one that the module may use if there is a choice.
pub(super) fn choose_signature(body: &Body, module: &ModuleScope, instruction: &mut Instruction) {
    let Some(mnemonic) = &instruction.mnemonic else { return };
    let operands = &body[instruction.operands];
    let mut best = None;
    for (index, signature) in mnemonic.signatures.iter().enumerate() {
        if signature.operands.len() != operands.len() {
            continue;
        }
        let score = match fit_operands(body, instruction, signature) {
            Ok(()) if module.is_ptxplus || signature.is_available(module.platform) => u64::MAX,
            Ok(()) => u64::MAX - 1,
            // PTXPlus's forms are in order of likelihood, and its operands are not typed.
            Err(_) if module.is_ptxplus => u64::MAX,
            // The form that fits for longest is the one that was meant.
            Err(misfit) => {
                u64::from(u32::from(misfit.operand.range.start())) * 2
                    + u64::from(misfit.problem != Problem::Kind)
            }
        };
        if best.is_none_or(|(best, _)| score > best) {
            best = Some((score, index));
        }
        if score == u64::MAX {
            break;
        }
    }
    instruction.signature = best.and_then(|(_, index)| u16::try_from(index).ok());
    instruction.is_well_formed =
        !instruction.is_broken && best.is_some_and(|(score, _)| score >= u64::MAX - 1);
    instruction.is_available =
        instruction.is_well_formed && best.is_some_and(|(score, _)| score == u64::MAX);
}

fn fit_operands<'a>(
    body: &'a Body,
    instruction: &Instruction,
    signature: &'a Signature,
) -> Fitted<'a> {
    misfits(body, instruction, signature).next().map_or(Ok(()), Err)
}

/// The first fault of each operand that has one.
#[inline]
pub fn misfits<'a>(
    body: &'a Body,
    instruction: &Instruction,
    signature: &'a Signature,
) -> impl Iterator<Item = Misfit<'a>> + use<'a> {
    let window =
        instruction.mnemonic.as_ref().and_then(|mnemonic| mnemonic.spaces.first().copied());
    let operands = body[instruction.operands].iter().zip(&signature.operands);
    operands.filter_map(move |(operand, spec)| match is_plain_match(body, operand, spec) {
        true => None,
        false => Fitter { body, spec, window }.operand(operand).err(),
    })
}

/// A whole register of a fitting type, as most operands are.
#[inline(always)]
fn is_plain_match(body: &Body, operand: &Operand, spec: &OperandSpec) -> bool {
    let Kind::Register(register, Suffix::None) = operand.kind else { return false };
    matches!(spec.shape, Shape::Scalar)
        && !spec.has(Flag::Paired)
        && body[register].vector.is_none()
        && body[register].ty.is_some_and(|ty| spec.ty.accepts(ty, false))
}

#[derive(Clone, Copy)]
struct Fitter<'a> {
    body: &'a Body,
    spec: &'a OperandSpec,
    /// The instruction's state space, which a variable given to `cvta` must be in.
    window: Option<Space>,
}

impl<'a> Fitter<'a> {
    fn require(self, condition: bool, operand: &'a Operand, problem: Problem) -> Fitted<'a> {
        if condition { Ok(()) } else { Err(Misfit { operand, spec: self.spec, problem }) }
    }

    fn refuse(self, operand: &'a Operand, problem: Problem) -> Fitted<'a> {
        self.require(false, operand, problem)
    }

    fn operand(self, operand: &'a Operand) -> Fitted<'a> {
        let spec = self.spec;
        match (operand.kind, &self.body[operand.parts]) {
            (Kind::Unresolved, _) => Ok(()),
            (Kind::Pair, [first, second]) if spec.has(Flag::Pair) || spec.has(Flag::Paired) => {
                self.require(
                    first.kind != Kind::Sink || second.kind != Kind::Sink,
                    operand,
                    Problem::Kind,
                )?;
                self.unpaired(first)?;
                let is_dropped = second.kind == Kind::Sink && !spec.has(Flag::Paired);
                self.require(is_dropped || self.is_predicate(second), second, Problem::NotPredicate)
            }
            _ if spec.has(Flag::Paired) => self.refuse(operand, Problem::Kind),
            _ => self.unpaired(operand),
        }
    }

    fn is_predicate(self, operand: &Operand) -> bool {
        match operand.kind {
            Kind::Register(register, suffix) => {
                suffix == Suffix::None && self.body[register].ty.is_none_or(|ty| ty == Type::PRED)
            }
            kind => kind == Kind::Unresolved,
        }
    }

    fn unpaired(self, operand: &'a Operand) -> Fitted<'a> {
        let parts = &self.body[operand.parts];
        match (&self.spec.shape, operand.kind) {
            (_, Kind::Unresolved) | (Shape::Sink, Kind::Sink) => Ok(()),
            (_, Kind::Sink) => self.require(self.spec.has(Flag::Sink), operand, Problem::Kind),
            (Shape::Scalar, _) => self.scalar(operand),
            (Shape::Constant, Kind::Constant(constant)) => self.constant(operand, constant),
            (Shape::Vector(length), _) => self.vector(operand, *length as usize),
            (Shape::Address(access), Kind::Address(_)) => match parts.first() {
                Some(base) => self.base(base, *access),
                None => {
                    self.require(access.space == Space::Local, operand, Problem::AbsoluteAddress)
                }
            },
            (Shape::Address(access), Kind::Element { .. }) => self.element(operand, *access),
            (Shape::Tuple(specs), Kind::Tuple) if specs.len() == parts.len() => parts
                .iter()
                .zip(specs)
                .try_for_each(|(part, spec)| Fitter { spec, ..self }.operand(part)),
            (Shape::Tuple(specs), Kind::Address(_)) if specs.len() == 1 && parts.len() == 1 => {
                Fitter { spec: &specs[0], ..self }.operand(&parts[0])
            }
            (Shape::TensorMap, Kind::Offset(_)) => {
                parts.iter().try_for_each(|base| self.unpaired(base))
            }
            (Shape::TensorMap, Kind::Symbol(_)) => Ok(()),
            (Shape::TensorMap, Kind::Register(..)) => self.address_register(operand),
            (Shape::Label, Kind::Symbol(symbol)) => {
                let is_list = self.spec.name == "targets";
                let fits = match self.body[symbol].kind {
                    SymbolKind::Label(_) => !is_list,
                    SymbolKind::BranchTargets(_) => is_list,
                    _ => false,
                };
                self.require(fits, operand, Problem::Kind)
            }
            // Of a call's operands, only the results are written, and they are a list.
            (Shape::Any, kind) => {
                self.require(!self.spec.role.writes() || kind == Kind::List, operand, Problem::Kind)
            }
            _ => self.refuse(operand, Problem::Kind),
        }
    }

    fn scalar(self, operand: &'a Operand) -> Fitted<'a> {
        let (spec, parts) = (self.spec, &self.body[operand.parts]);
        let is_source = !spec.role.writes();
        match operand.kind {
            Kind::Unresolved => Ok(()),
            Kind::Register(..) => match self.register(operand)? {
                (Some(ty), None) => self.require(
                    spec.ty.accepts(ty, spec.has(Flag::Wider)),
                    operand,
                    Problem::Type(Some(ty)),
                ),
                (Some(ty), Some(length)) => {
                    let fills =
                        spec.has(Flag::Packed) && ty.bits() * u32::from(length) == spec.ty.bits();
                    self.require(fills, operand, Problem::Kind)
                }
                (None, _) => Ok(()),
            },
            Kind::Constant(constant) if is_source && !spec.has(Flag::Register) => {
                self.constant(operand, constant)
            }
            Kind::Special(register, _) if spec.has(Flag::Special) => {
                let (_, length) = self.register(operand)?;
                self.require(length.is_none(), operand, Problem::Suffix)?;
                let is_narrowed = spec.has(Flag::Wider) || register.may_be_narrowed;
                let fits = spec.ty.class() != TypeClass::Float
                    && spec.ty.accepts(register.ty, is_narrowed);
                self.require(fits, operand, Problem::Type(Some(register.ty)))
            }
            Kind::Symbol(_) if is_source => self.symbol(operand, false),
            Kind::Offset(_) | Kind::Element { .. } if is_source => match parts.first() {
                Some(base @ Operand { kind: Kind::Symbol(_), .. }) => {
                    self.symbol(base, matches!(operand.kind, Kind::Offset(_)))
                }
                // The sum has no size of its own.
                Some(base @ Operand { kind: Kind::Register(..), .. }) => {
                    let ty = self.register(base)?.0;
                    let fits = ty.is_none_or(|ty| {
                        ty.class() == TypeClass::Bits
                            || (ty.is_integer() && spec.ty.is_integer_or_bits())
                            || (ty.class() == TypeClass::Float
                                && spec.ty.class() == TypeClass::Float)
                    });
                    self.require(
                        fits && matches!(operand.kind, Kind::Offset(_)),
                        operand,
                        Problem::Kind,
                    )
                }
                base => base.map_or(Ok(()), |base| self.scalar(base)),
            },
            Kind::Not if is_source && spec.ty == Type::PRED => {
                parts.iter().try_for_each(|inner| self.scalar(inner))
            }
            Kind::Negated if spec.has(Flag::Negate) => {
                parts.iter().try_for_each(|inner| self.scalar(inner))
            }
            Kind::Vector if spec.has(Flag::Packed) => self.packed(operand),
            Kind::Vector if spec.has(Flag::Bare) => self.vector(operand, 1),
            _ => self.refuse(operand, Problem::Kind),
        }
    }

    /// A register's type and vector length, once its suffix is applied.
    fn register(self, operand: &'a Operand) -> Result<(Option<Type>, Option<u8>), Misfit<'a>> {
        let (ty, length, suffix) = match operand.kind {
            Kind::Register(register, suffix) => {
                (self.body[register].ty, self.body[register].vector, suffix)
            }
            Kind::Special(register, suffix) => {
                (Some(register.ty), register.is_vector.then_some(4), suffix)
            }
            _ => (None, None, Suffix::None),
        };
        match suffix {
            Suffix::None => Ok((ty, length)),
            Suffix::Component(_) if length.is_some() => Ok((ty, None)),
            Suffix::Selector(..) if self.spec.has(Flag::Select) => Ok((ty, length)),
            _ => Err(Misfit { operand, spec: self.spec, problem: Problem::Suffix }),
        }
    }

    fn constant(self, operand: &'a Operand, constant: Constant) -> Fitted<'a> {
        self.require(takes_constant(self.spec.ty, constant), operand, Problem::Type(None))?;
        match (constant, self.spec.values) {
            (Constant::Integer { bits, .. }, Some(values)) => {
                self.require(values.contains(bits as i64), operand, Problem::Value)
            }
            _ => Ok(()),
        }
    }

    /// A name that stands for its address. With an offset, it is an integer wherever it stands.
    fn symbol(self, operand: &'a Operand, has_offset: bool) -> Fitted<'a> {
        let Some(symbol) = self.body.symbol_of(operand) else { return Ok(()) };
        let spec = self.spec;
        let Some(variable) = symbol.variable() else {
            let is_address =
                matches!(symbol.kind, SymbolKind::Function(_) | SymbolKind::ConstantPointer { .. });
            return self.require(is_address && !spec.has(Flag::Register), operand, Problem::Kind);
        };
        let is_handle = variable.space == Some(Space::Tex)
            || variable.ty.is_some_and(|ty| ty.class() == TypeClass::Handle);
        if spec.ty.class() == TypeClass::Handle {
            return self.require(
                variable.space == Some(Space::Tex) || variable.ty == Some(spec.ty),
                operand,
                Problem::Kind,
            );
        }
        let is_argument = variable.space == Some(Space::Param) && symbol.origin == Origin::Body;
        let is_allowed = (has_offset || spec.has(Flag::Variable))
            && spec.ty.is_integer_or_bits()
            && !is_argument;
        self.require(is_allowed && (!is_handle || spec.ty.bits() >= 32), operand, Problem::Kind)?;
        match (variable.space, self.window) {
            (Some(own), Some(window)) if spec.has(Flag::Variable) => {
                self.require(own == window, operand, Problem::Space(own, window))
            }
            _ => Ok(()),
        }
    }

    fn vector(self, operand: &'a Operand, length: usize) -> Fitted<'a> {
        let spec = self.spec;
        let (ty, found) = match operand.kind {
            Kind::Vector => (self.element_type(operand)?, self.body[operand.parts].len()),
            Kind::Register(..) | Kind::Special(..) => match self.register(operand)? {
                (None, _) => return Ok(()),
                (ty, Some(found)) => (ty, usize::from(found)),
                _ if length == 1 && spec.has(Flag::Bare) => return self.scalar(operand),
                _ => return self.refuse(operand, Problem::Kind),
            },
            _ if length == 1 && spec.has(Flag::Bare) => return self.scalar(operand),
            _ => return self.refuse(operand, Problem::Kind),
        };
        let is_padded = spec.has(Flag::Padded) && found > length && matches!(found, 2 | 4);
        self.require(found == length || is_padded, operand, Problem::Length(found))?;
        let elements = &self.body[operand.parts];
        let Some(ty) = ty else {
            let constants = elements.iter().filter_map(|element| match element.kind {
                Kind::Constant(constant) => Some((element, constant)),
                _ => None,
            });
            return constants
                .take(1)
                .try_for_each(|(element, constant)| self.constant(element, constant));
        };
        // In a vector that is moved whole, ptxas lets integers stand for floats.
        let is_moved = spec.has(Flag::Wider) || spec.has(Flag::Holes);
        let is_reinterpreted = is_moved && ty.is_integer() && ty.bits() == spec.ty.bits();
        let fits = spec.ty.accepts(ty, spec.has(Flag::Wider)) || is_reinterpreted;
        let first = elements.iter().find(|element| self.type_of(element).is_some());
        self.require(fits, first.unwrap_or(operand), Problem::Type(Some(ty)))
    }

    /// `{low, high}` for one wide value.
    fn packed(self, operand: &'a Operand) -> Fitted<'a> {
        let length = self.body[operand.parts].len();
        let ty = self.element_type(operand)?;
        let fills = matches!(length, 1 | 2 | 4)
            && ty.is_none_or(|ty| ty.bits() * length as u32 == self.spec.ty.bits());
        self.require(fills, operand, Problem::Length(length))
    }

    fn type_of(self, element: &Operand) -> Option<Type> {
        match element.kind {
            Kind::Register(register, _) => self.body[register].ty,
            Kind::Special(register, _) if register.ty == Type::U32 => Some(Type::B32),
            Kind::Special(register, _) => Some(register.ty),
            Kind::Symbol(symbol) => self.body[symbol].variable()?.ty,
            _ => None,
        }
    }

    /// The type that a vector's elements share: untyped bits if any has none of its own.
    fn element_type(self, vector: &'a Operand) -> Result<Option<Type>, Misfit<'a>> {
        // A predicate takes the room of a word.
        let size = |ty: Type| if ty == Type::PRED { 32 } else { ty.bits() };
        let elements = &self.body[vector.parts];
        let (mut shared, mut previous) = (None::<Type>, None::<Type>);
        for element in elements {
            let is_allowed = match element.kind {
                Kind::Register(..) | Kind::Special(..) => self.register(element)?.1.is_none(),
                Kind::Symbol(symbol) => {
                    self.body[symbol].variable().is_some_and(|variable| !variable.is_array())
                }
                Kind::Constant(_) => !self.spec.role.writes(),
                Kind::Sink => self.spec.has(Flag::Holes),
                kind => kind == Kind::Unresolved,
            };
            self.require(is_allowed, element, Problem::Kind)?;
            let ty = self.type_of(element);
            let agrees = match (previous, ty, element.kind) {
                (Some(a), Some(b), _) => {
                    let has_bits = a.class() == TypeClass::Bits || b.class() == TypeClass::Bits;
                    size(a) == size(b) && (a == b || has_bits || (a.is_integer() && b.is_integer()))
                }
                (Some(a), _, Kind::Constant(constant)) => {
                    a.class() == TypeClass::Bits || takes_constant(a, constant)
                }
                _ => true,
            };
            self.require(agrees, element, Problem::MixedElements)?;
            previous = ty.or(previous);
            if shared.is_none_or(|shared| shared.class() != TypeClass::Bits) {
                shared = ty.or(shared);
            }
        }
        self.require(
            elements.iter().any(|element| element.kind != Kind::Sink),
            vector,
            Problem::Kind,
        )?;
        Ok(shared)
    }

    fn element(self, operand: &'a Operand, access: Access) -> Fitted<'a> {
        let Some((array, index)) = self.body[operand.parts].split_first() else { return Ok(()) };
        let is_array = self
            .body
            .symbol_of(array)
            .and_then(|symbol| symbol.variable())
            .is_some_and(|own| own.is_array());
        self.require(is_array || array.kind == Kind::Unresolved, operand, Problem::Kind)?;
        index.iter().try_for_each(|index| self.address_register(index))?;
        self.base(array, access)
    }

    fn base(self, base: &'a Operand, access: Access) -> Fitted<'a> {
        if access.space == Space::Tensor {
            let ty = self.register(base)?.0;
            let fits = ty.is_none_or(|ty| Type::U32.accepts(ty, false))
                && !matches!(base.kind, Kind::Symbol(_) | Kind::Special(..));
            return self.require(fits, base, ty.map_or(Problem::Kind, Problem::AddressType));
        }
        let Some(symbol) = self.body.symbol_of(base) else { return self.address_register(base) };
        let own = match &symbol.kind {
            SymbolKind::Variable(variable) => variable.space.unwrap_or(access.space),
            SymbolKind::ConstantPointer { .. } => Space::Const,
            _ => return self.refuse(base, Problem::Kind),
        };
        match (access.space, access.destination) {
            (Space::Generic, Some(wanted)) => {
                self.require(own == wanted, base, Problem::Space(own, wanted))
            }
            (Space::Generic, None) => {
                let has_window = matches!(own, Space::Global | Space::Shared | Space::Local);
                self.require(has_window, base, Problem::Space(own, Space::Generic))
            }
            (wanted, _) => self.require(own == wanted, base, Problem::Space(own, wanted)),
        }
    }

    fn address_register(self, operand: &'a Operand) -> Fitted<'a> {
        self.require(operand.kind != Kind::Sink, operand, Problem::Kind)?;
        let (ty, length) = self.register(operand)?;
        self.require(length.is_none(), operand, Problem::Kind)?;
        let is_component = matches!(
            operand.kind,
            Kind::Register(_, Suffix::Component(_)) | Kind::Special(_, Suffix::Component(_))
        );
        self.require(!is_component, operand, Problem::Suffix)?;
        ty.map_or(Ok(()), |ty| {
            self.require(
                ty.is_integer_or_bits() && ty.bits() <= 64,
                operand,
                Problem::AddressType(ty),
            )
        })
    }
}

pub fn takes_constant(ty: Type, constant: Constant) -> bool {
    match (ty.class(), constant) {
        (TypeClass::Float, Constant::Integer { .. })
        | (TypeClass::Format | TypeClass::Handle, _) => false,
        (TypeClass::Float, _) => ty != Type::F16 && ty != Type::F16X2,
        (_, Constant::Integer { .. }) => true,
        (TypeClass::Bits, Constant::Single(_)) => ty.bits() == 32,
        (TypeClass::Bits, Constant::Double(_)) => ty.bits() == 64,
        _ => false,
    }
}
