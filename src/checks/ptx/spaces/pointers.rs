//! Each address that a PTX instruction uses or converts, against what it is known to point to.

use ptxls_syntax::TextRange;

use super::fixes::Mender;
use super::ptxplus;
use crate::analysis::pointers::{Base, Fact, Pointer, Pointers};
use crate::checks::ptx::checker::Checker;
use crate::checks::wording::{bytes, signed_hex};
use crate::ir::Function;
use crate::ir::flow::Ssa;
use crate::isa::ptx::{Access, AccessSize, Mnemonic, OperandSpec, Role, Shape};
use crate::isa::{Space, Target};
use crate::model::diagnostic::{Code, Diagnostic, Severity};
use crate::model::ptx::{Body, Instruction, Operand, OperandKind, Origin, Symbol, SymbolId};

/// One address of one instruction.
struct Use<'a> {
    body: &'a Body,
    function: &'a Function,
    mender: Mender<'a>,
    instruction: &'a Instruction,
    mnemonic: &'a Mnemonic,
    operand: &'a Operand,
    value: Fact,
    /// Whether the function asks `isspacep` about it, and so may never get here.
    is_tested: bool,
}

/// Whether an instruction makes or takes anything but a whole global address. Half of all kernels have none that does.
pub fn may_go_wrong(body: &Body, instruction: &Instruction) -> bool {
    let Some(mnemonic) = &instruction.mnemonic else { return false };
    let is_variable = |operand: &Operand| {
        body.symbol_of(operand).is_some_and(|symbol| symbol.variable().is_some())
    };
    let is_odd_address = |(operand, spec): (&Operand, &OperandSpec)| match spec.access() {
        Some(access) => match operand.kind {
            OperandKind::Address(_) => {
                access.space != Space::Global
                    && !body[operand.parts].first().is_some_and(is_variable)
            }
            _ => true,
        },
        None => {
            is_variable(operand)
                || matches!(operand.kind, OperandKind::Offset(_) | OperandKind::Element { .. })
        }
    };
    match (mnemonic.opcode.name, &mnemonic.types[..]) {
        ("cvt", [to, from]) => to.bits() == 32 && from.bits() == 64,
        ("and", [ty]) => ty.bits() == 64,
        ("cvta" | "cvta.to", _) if mnemonic.spaces[..] != [Space::Global] => true,
        ("mapa", _) => true,
        _ => body.specified_operands(instruction).any(is_odd_address),
    }
}

pub fn check(checker: &mut Checker, body: &Body, function: &Function, ssa: &Ssa) {
    let is_tracked = checker.module.is_ptxplus
        || body.instructions.iter().any(|instruction| may_go_wrong(body, instruction));
    Pointers::with(function, is_tracked.then_some(ssa), |pointers| {
        check_addresses(checker, body, pointers, ssa)
    });
}

/// The space that a `cvta` or a `mapa` names.
fn window(mnemonic: &Mnemonic) -> Space {
    mnemonic.spaces.first().copied().unwrap_or(Space::Generic)
}

fn check_addresses(checker: &mut Checker, body: &Body, pointers: Pointers, ssa: &Ssa) {
    let (function, is_ptxplus) = (pointers.function, checker.module.is_ptxplus);
    let tests = body
        .instructions
        .iter()
        .enumerate()
        .filter(|(_, instruction)| instruction.opcode() == "isspacep");
    let tested: rustc_hash::FxHashSet<Space> = tests
        .filter_map(|(position, _)| Some(pointers.operand(position, 1)?.pointer()?.space))
        .collect();
    let mut hints = Vec::new();
    for (position, instruction) in body.instructions.iter().enumerate() {
        let Some(mnemonic) = instruction.mnemonic.as_deref().filter(|_| instruction.is_well_formed)
        else {
            continue;
        };
        let converts = matches!(mnemonic.opcode.name, "cvta" | "cvta.to" | "mapa");
        let is_address = |(_, spec): (&Operand, &OperandSpec)| spec.access().is_some();
        if !(converts || is_ptxplus || body.specified_operands(instruction).any(is_address)) {
            continue;
        }
        let in_use = |nth: usize| {
            let operand = &body[instruction.operands][nth];
            let value = pointers.operand(position, nth).unwrap_or(Fact::Unknown);
            let is_tested = value
                .pointer()
                .is_some_and(|pointer| pointer.is_generic && tested.contains(&pointer.space));
            let mender = Mender {
                body,
                text: checker.text,
                platform: checker.module.platform,
                instruction,
                mnemonic,
                operand,
            };
            Use { body, function, mender, instruction, mnemonic, operand, value, is_tested }
        };
        let mut addresses =
            body.specified_operands(instruction).enumerate().filter_map(|(nth, (_, spec))| {
                match spec.shape {
                    Shape::Address(access) => Some((nth, spec, access)),
                    _ => None,
                }
            });
        let fault = match &body[instruction.operands] {
            [_, _, ..] if converts => in_use(1).conversion_fault(),
            _ => addresses.find_map(|(nth, spec, access)| {
                let used = in_use(nth);
                let access = used.effective(access);
                if !checker.module.is_generated && !is_ptxplus {
                    hints.extend(used.hint(access));
                }
                used.access_fault(spec, access)
            }),
        };
        let fault = fault.or_else(|| {
            is_ptxplus.then(|| {
                ptxplus::fault(checker.module, body, instruction, &|nth| {
                    pointers.address(position, nth)
                })
            })?
        });
        // ptxas's own complaint about the instruction comes first.
        let is_reported = |earlier: &Diagnostic| {
            earlier.severity == Severity::Error
                && instruction.range.contains_range(earlier.range)
                && !checker.config.is_off(earlier.code)
        };
        match fault {
            _ if (fault.is_some() || !hints.is_empty())
                && !ssa.is_reachable(function.first_operation(position)) => {}
            Some(fault) if !checker.diagnostics.iter().take(1000).any(is_reported) => {
                checker.diagnostics.push(fault)
            }
            Some(_) => {}
            None => checker.diagnostics.append(&mut hints),
        }
        hints.clear();
    }
}

impl Use<'_> {
    fn is_ptxplus(&self) -> bool {
        self.function.source.is_machine_code()
    }

    fn variable_of(&self, pointer: Pointer) -> Option<&Symbol> {
        if let Base::Variable(symbol) = pointer.base {
            Some(&self.body[SymbolId(symbol.0)])
        } else {
            None
        }
    }

    /// The register that holds the address, unless a variable is named in its place.
    fn register(&self) -> Option<&Operand> {
        let inner = self.body[self.operand.parts].first().unwrap_or(self.operand);
        matches!(inner.kind, OperandKind::Register(..) | OperandKind::Vector).then_some(inner)
    }

    /// What is known well enough to judge its space. SASS, and so PTXPlus, builds generic addresses by hand.
    fn judged(&self) -> Option<Pointer> {
        let is_known = |pointer: &Pointer| {
            pointer.is_certain() && (!self.is_ptxplus() || self.variable_of(*pointer).is_some())
        };
        self.value
            .pointer()
            .filter(is_known)
            .filter(|_| self.register().is_some() && !self.is_tested)
    }

    /// Such as ``a generic address of shared memory (`tile`)``.
    fn describe(&self, pointer: Pointer) -> String {
        let what = pointer.kind();
        match pointer.base {
            Base::Variable(symbol) => {
                format!("{what} (in `{}`)", self.body[SymbolId(symbol.0)].name)
            }
            Base::Parameter(symbol, _) => {
                format!("{what} (from `{}`)", self.body[SymbolId(symbol.0)].name)
            }
            _ => what,
        }
    }

    fn report(&self, code: Code, message: String) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(code, self.operand.range, message);
        let origin = self
            .value
            .pointer()
            .map(|pointer| (self.body.instructions[pointer.origin as usize].range, pointer.is_cut));
        let explain = |(range, is_cut): (TextRange, bool)| {
            (
                range,
                if is_cut { "the address is cut here" } else { "the address comes from here" }
                    .to_owned(),
            )
        };
        diagnostic
            .related
            .extend(origin.filter(|&(range, _)| range != self.instruction.range).map(explain));
        diagnostic
    }

    fn mismatch(&self, pointer: Pointer, wanted: Space) -> Diagnostic {
        let wanted = if wanted == Space::Generic {
            "a generic address".to_owned()
        } else {
            format!("a `.{}` address", wanted.name())
        };
        self.report(
            Code::SpaceMismatch,
            format!(
                "`{}` needs {wanted}, but this is {}",
                self.mnemonic.text,
                self.describe(pointer)
            ),
        )
    }

    fn conversion_fault(&self) -> Option<Diagnostic> {
        let (pointer, window) = (self.judged()?, window(self.mnemonic));
        let (window, takes_generic) = match self.mnemonic.opcode.name {
            "mapa" => (Space::Shared, window == Space::Generic),
            name => (window, name == "cvta.to"),
        };
        if !pointer.is_unfit_for(window, !takes_generic) || self.is_function_parameter(pointer) {
            return None;
        }
        let mut diagnostic = match pointer.space == window || !takes_generic {
            true => self.mismatch(pointer, if takes_generic { Space::Generic } else { window }),
            false => self.report(
                Code::SpaceMismatch,
                format!(
                    "`{}` needs a generic address of {} memory, but this is {}",
                    self.mnemonic.text,
                    window.name(),
                    self.describe(pointer)
                ),
            ),
        };
        diagnostic.fixes.extend(match pointer.space == window {
            true => self.mender.remove_conversion(self.instruction),
            false => self
                .mender
                .name_space(pointer.space)
                .filter(|_| pointer.is_generic == takes_generic || pointer.space == Space::Global),
        });
        Some(diagnostic)
    }

    /// A function's parameter is copied to local memory when its address is taken.
    fn is_function_parameter(&self, pointer: Pointer) -> bool {
        pointer.space == Space::Param
            && self
                .variable_of(pointer)
                .is_some_and(|symbol| !self.body.is_kernel || symbol.origin != Origin::Parameter)
    }

    /// ptxas takes a 32-bit address of these instructions for a shared one, whatever the modifiers say.
    fn effective(&self, access: Access) -> Access {
        let is_narrow = |register: &Operand| matches!(register.kind, OperandKind::Register(id, _) if self.body[id].ty.is_some_and(|ty| ty.bits() == 32));
        let is_shared = matches!(
            self.mnemonic.opcode.name,
            "ldmatrix" | "stmatrix" | "cp.async.mbarrier.arrive"
        ) && self.function.address_bits == 64
            && self.register().is_some_and(is_narrow);
        if is_shared { Access { space: Space::Shared, ..access } } else { access }
    }

    fn access_fault(&self, spec: &OperandSpec, access: Access) -> Option<Diagnostic> {
        self.width_fault(access)
            .or_else(|| self.space_fault(access))
            .or_else(|| self.destination_fault(spec, access))
            .or_else(|| self.place_fault(spec, access))
    }

    fn width_fault(&self, access: Access) -> Option<Diagnostic> {
        if !matches!(access.space, Space::Generic | Space::Global)
            || self.function.address_bits != 64
            || self.is_ptxplus()
        {
            return None;
        }
        let kind = access.space.name();
        let OperandKind::Register(register, _) = self.register()?.kind else { return None };
        let message = match self.body[register].ty?.bits() {
            64 if self.value.pointer()?.is_cut => {
                format!("this {kind} address has been cut to 32 bits, and needs all 64")
            }
            64.. => return None,
            bits => format!(
                "`{}` has {bits} bits, and a {kind} address needs 64",
                self.body.register_name(register)
            ),
        };
        let mut diagnostic = self.report(Code::SpaceAddressWidth, message);
        let is_refused = self.mender.platform.target.is_some_and(Target::refuses_32_bit_addresses)
            && self.body[register].ty?.bits() == 32
            && self.mnemonic.opcode.sets_address_width()
            && !self.mnemonic.has("tensormap");
        if is_refused {
            diagnostic.severity = Severity::Error;
        }
        let in_window = self.value.pointer().filter(|pointer| !pointer.is_generic);
        diagnostic
            .fixes
            .extend(in_window.and_then(|pointer| self.mender.name_space(pointer.space)));
        Some(diagnostic)
    }

    fn space_fault(&self, access: Access) -> Option<Diagnostic> {
        let pointer = self.judged()?;
        let is_right = match access.space {
            Space::Generic => pointer.is_generic,
            Space::Local if self.is_function_parameter(pointer) => true,
            space => pointer.space == space && (!pointer.is_generic || space == Space::Global),
        };
        if is_right || access.space == Space::Tensor {
            return None;
        }
        let mut diagnostic = self.mismatch(pointer, access.space);
        let is_window = pointer.is_generic && pointer.space != Space::Global;
        let only_form_is_wrong = access.space == Space::Generic || access.space == pointer.space;
        let origin = &self.body.instructions[pointer.origin as usize];
        let fixes = [
            self.mender.name_space(if is_window { Space::Generic } else { pointer.space }),
            self.mender.insert_conversion(pointer.space, !is_window).filter(|_| only_form_is_wrong),
            self.mender
                .remove_conversion(origin)
                .filter(|_| only_form_is_wrong && is_window == (origin.opcode() == "cvta")),
        ];
        diagnostic.fixes.extend(fixes.into_iter().flatten());
        Some(diagnostic)
    }

    /// Memory that the instruction cannot work on, however it is addressed.
    fn destination_fault(&self, spec: &OperandSpec, access: Access) -> Option<Diagnostic> {
        let pointer = self.value.pointer().filter(|pointer| {
            pointer.is_certain() && !self.is_tested && !self.is_function_parameter(*pointer)
        })?;
        let (opcode, found) = (self.mnemonic.opcode.name, || self.describe(pointer));
        match pointer.space {
            Space::Const if spec.role.writes() => Some(self.report(
                Code::SpaceReadOnly,
                format!("constant memory cannot be written, and this is {}", found()),
            )),
            Space::Param if spec.role.writes() => Some(self.report(
                Code::SpaceReadOnly,
                format!("a kernel's parameter cannot be written, and this is {}", found()),
            )),
            Space::Local if matches!(opcode, "atom" | "red") => Some(self.report(
                Code::SpaceMismatch,
                format!("`{opcode}` works on global or shared memory, but this is {}", found()),
            )),
            space => {
                let wanted = access.destination.filter(|&wanted| wanted != space)?;
                Some(self.report(
                    Code::SpaceMismatch,
                    format!(
                        "`{opcode}` works on {} memory, but this is {}",
                        wanted.name(),
                        found()
                    ),
                ))
            }
        }
    }

    fn place_fault(&self, spec: &OperandSpec, access: Access) -> Option<Diagnostic> {
        const BULK_ALIGNMENT: u32 = 4;
        let (size, alignment) = match access.size {
            _ if spec.role == Role::Mention => return None,
            AccessSize::Bytes(size) => (self.without_discarded_elements(size), u64::from(size)),
            AccessSize::SizeOperand => {
                let (operand, _) = self
                    .body
                    .specified_operands(self.instruction)
                    .find(|(_, spec)| spec.name == "size")?;
                match operand.kind {
                    // A later operand of `cp.async` may say that less is read.
                    OperandKind::Constant(ptxls_syntax::ptx::Constant::Integer {
                        bits, ..
                    }) => (
                        if spec.role.writes() || self.mnemonic.opcode.name != "cp.async" {
                            bits
                        } else {
                            0
                        },
                        1 << bits.trailing_zeros().min(BULK_ALIGNMENT),
                    ),
                    _ => (1, 1 << BULK_ALIGNMENT),
                }
            }
            AccessSize::Unknown => (1, 1),
        };
        let pointer = self.value.pointer()?;
        let symbol = self.variable_of(pointer)?;
        let (variable, name) = (symbol.variable()?, &symbol.name);
        let length = variable.certain_bytes();
        // A translation's parameters lie one after another, and a load may span two.
        let is_bounded = size > 0 && !(self.is_ptxplus() && pointer.space == Space::Param);
        if let (Some(offset), Some(length), true) = (pointer.offset.exact(), length, is_bounded)
            && u64::try_from(offset).ok().is_none_or(|offset| offset.saturating_add(size) > length)
        {
            let mut diagnostic = self.report(
                Code::SpaceOutOfBounds,
                format!(
                    "this accesses {} at offset {} of `{name}`, which has {}",
                    bytes(size),
                    signed_hex(offset),
                    bytes(length)
                ),
            );
            diagnostic
                .related
                .extend(symbol.range.map(|range| (range, "it is declared here".to_owned())));
            return Some(diagnostic);
        }
        // Parameters of calls live in registers, where alignment means nothing.
        let is_in_memory = pointer.space != Space::Param
            || (!self.is_function_parameter(pointer) && !self.is_ptxplus());
        let (modulus, remainder) = pointer
            .offset
            .misalignment(alignment.min(variable.alignment()))
            .filter(|_| is_in_memory)?;
        Some(self.report(Code::SpaceMisaligned, format!("this address in `{name}` is {} past a multiple of {modulus}, and `{}` needs a multiple of {alignment}", bytes(remainder), self.mnemonic.text)))
    }

    /// Compilers load three elements as a vector of four, and drop the last.
    fn without_discarded_elements(&self, size: u32) -> u64 {
        let result = self.body[self.instruction.operands]
            .first()
            .filter(|result| result.kind == OperandKind::Vector);
        let elements = result.map_or(&[][..], |result| &self.body[result.parts]);
        let discarded =
            elements.iter().rev().take_while(|element| element.kind == OperandKind::Sink).count();
        u64::from(size) - u64::from(size) * discarded as u64 / elements.len().max(1) as u64
    }

    fn hint(&self, access: Access) -> Option<Diagnostic> {
        let pointer = self.value.pointer().filter(|pointer| {
            access.space == Space::Generic && pointer.is_certain() && !self.is_tested
        })?;
        let direct = self.mender.name_space(pointer.space)?;
        let mut hint = self.report(Code::KnownSpace, format!("this generic access always reaches {0} memory; `.{0}` would spare the hardware from finding that out", pointer.space.name()));
        hint.fixes.extend(
            (pointer.space == Space::Global || self.register().is_none()).then_some(direct),
        );
        Some(hint)
    }
}
