//! What names stand for while a kernel is decoded, and where its variables are placed.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use ptxls_syntax::ptx::{Declaration, Expr, ExprKind, Function, Variable};

use super::memory::set_value;
use super::operand::literal;
use super::program::{FUNCTION_ADDRESSES, Operand, Slot};
use super::thread::Spaces;
use super::types::{Space, Type};

const LARGEST_VARIABLE: u64 = 1 << 26;
const MOST_REGISTERS: u64 = 1 << 20;
const GLOBAL_VARIABLES: u64 = 0x12_8000_0000;

#[derive(Clone)]
pub(super) enum Symbol {
    Register {
        index: usize,
        bits: u32,
    },
    /// A `.local` or `.param` variable of a call's frame has the space `Local`, and its offset as `address`.
    Variable {
        space: Space,
        address: u64,
        size: u64,
    },
    Label(usize),
    BranchTargets(Vec<usize>),
}

#[derive(Default)]
pub(super) struct Scope<'t> {
    /// The module's names, then those of each enclosing block.
    pub blocks: Vec<HashMap<String, Symbol>>,
    pub definitions: HashMap<&'t str, Box<Function<'t>>>,
    /// The functions named so far, in the order of their addresses.
    pub needed: Vec<&'t str>,
    pub spaces: Spaces,
    pub shared_bytes: u64,
    pub parameter_bytes: u64,
    pub register_count: usize,
    pub frame_bytes: u64,
    pub multiplies_matrices: bool,
    /// Where dynamic shared memory starts, once every other shared variable is known.
    pub dynamic_shared: u64,
}

impl Scope<'_> {
    pub(super) fn find(&self, name: &str) -> Option<&Symbol> {
        self.blocks.iter().rev().find_map(|names| names.get(name))
    }

    pub(super) fn define(&mut self, name: &str, symbol: Symbol) {
        if let Some(names) = self.blocks.last_mut() {
            names.insert(name.to_owned(), symbol);
        }
    }

    pub(super) fn function_address(&mut self, name: &str) -> Option<u64> {
        let (&name, _) = self.definitions.get_key_value(name)?;
        let index = self.needed.iter().position(|it| *it == name).unwrap_or_else(|| {
            self.needed.push(name);
            self.needed.len() - 1
        });
        Some(FUNCTION_ADDRESSES + index as u64)
    }

    pub(super) fn label(&self, expr: &Expr) -> Result<usize> {
        self.label_named(expr.name().context("expected a label")?.text)
    }

    pub(super) fn label_named(&self, name: &str) -> Result<usize> {
        match self.find(name) {
            Some(Symbol::Label(target)) => Ok(*target),
            _ => bail!("there is no label `{name}`"),
        }
    }

    pub(super) fn branch_targets(&self, expr: &Expr) -> Result<Vec<usize>> {
        match expr.name().and_then(|name| self.find(name.text)) {
            Some(Symbol::BranchTargets(targets)) => Ok(targets.clone()),
            _ => bail!("expected the label of a `.branchtargets` list"),
        }
    }

    pub(super) fn slot_named(&self, name: &str) -> Result<Slot> {
        match self.find(name) {
            Some(&Symbol::Register { index, bits }) => {
                Ok(Slot::Value(Operand::Register { index, bits }))
            }
            Some(&Symbol::Variable { space: Space::Local | Space::Parameter, address, size }) => {
                Ok(Slot::Bytes { offset: address, size })
            }
            _ => bail!("`{name}` cannot be passed in a call"),
        }
    }

    pub(super) fn slot(&self, expr: &Expr) -> Result<Slot> {
        match (expr.name(), expr.integer()) {
            (Some(name), _) => self.slot_named(name.text),
            (_, Some(value)) => Ok(Slot::Value(Operand::Immediate(value as u64))),
            _ => bail!("an argument must be a name or an integer"),
        }
    }

    /// `.param` variables go to `parameter_space`: `Parameter` for a kernel's own, and otherwise `Local`.
    pub(super) fn declare(
        &mut self,
        declaration: &Declaration,
        parameter_space: Space,
    ) -> Result<()> {
        let words = || declaration.qualifiers.iter().map(|it| &it.keyword.text[1..]);
        let ty = words().find_map(Type::parse).context("the type is unknown")?;
        let lanes = words().find_map(|it| it.strip_prefix('v')?.parse().ok()).unwrap_or(1);
        if declaration.qualifier(".reg").is_some() {
            ensure!(lanes == 1, "vector registers are unknown");
            return declaration.variables.iter().try_for_each(|it| self.declare_registers(it, ty));
        }
        let space = match words().find_map(Space::parse).context("the space is unknown")? {
            Space::Parameter => parameter_space,
            space => space,
        };
        // After `.ptr`, an alignment is that of what is pointed at.
        let own = declaration.qualifiers.iter().take_while(|it| it.keyword.text != ".ptr");
        let stated = own.filter(|it| it.keyword.text == ".align").find_map(|it| it.number);
        let alignment = stated.unwrap_or(ty.bytes() * lanes).clamp(1, 4096);
        for variable in &declaration.variables {
            let bytes = self.initial_bytes(variable, ty, lanes)?;
            let size = bytes.len() as u64;
            let append = |end: &mut u64| {
                *end = end.next_multiple_of(alignment) + size;
                *end - size
            };
            let address = match space {
                Space::Shared if declaration.qualifier(".extern").is_some() => self.dynamic_shared,
                Space::Shared => append(&mut self.shared_bytes),
                Space::Local => append(&mut self.frame_bytes),
                Space::Parameter => append(&mut self.parameter_bytes),
                Space::Constant => self.spaces.constant.allocate(0, bytes),
                _ => self.spaces.global.allocate(GLOBAL_VARIABLES, bytes),
            };
            self.define(variable.name.text, Symbol::Variable { space, address, size });
        }
        Ok(())
    }

    fn declare_registers(&mut self, variable: &Variable, ty: Type) -> Result<()> {
        let stem = variable.name.text;
        let names = match variable.count {
            None => vec![stem.to_owned()],
            Some((count, _)) if count > MOST_REGISTERS => bail!("`{stem}` is too many registers"),
            Some((count, _)) => (0..count).map(|number| format!("{stem}{number}")).collect(),
        };
        for name in names {
            self.define(&name, Symbol::Register { index: self.register_count, bits: ty.bits() });
            self.register_count += 1;
        }
        Ok(())
    }

    fn initial_bytes(&mut self, variable: &Variable, ty: Type, lanes: u64) -> Result<Vec<u8>> {
        let mut values = Vec::new();
        if let Some(initializer) = variable.initializer() {
            self.flatten(&initializer, ty, &mut values)?;
        }
        let length = |dimension: &Option<Expr>| match dimension {
            Some(length) => length.integer().map_or(u64::MAX, |it| it as u64),
            None => values.len() as u64,
        };
        let size =
            variable.dimensions.iter().map(length).fold(ty.bytes() * lanes, u64::saturating_mul);
        ensure!(size <= LARGEST_VARIABLE, "`{}` is too large", variable.name.text);
        let is_complete = values.is_empty() || values.len() as u64 * ty.bytes() == size;
        ensure!(is_complete || variable.dimensions.len() < 2, "partial rows are unknown");
        let mut bytes = vec![0; size as usize];
        for (element, value) in bytes.chunks_mut(ty.bytes() as usize).zip(values) {
            set_value(element, value);
        }
        Ok(bytes)
    }

    fn flatten(&mut self, expr: &Expr, ty: Type, values: &mut Vec<u64>) -> Result<()> {
        match &expr.kind {
            ExprKind::Vector(items) => {
                items.iter().try_for_each(|it| self.flatten(it, ty, values))?
            }
            _ => values.push(self.initial_value(expr, ty)?),
        }
        Ok(())
    }

    fn initial_value(&mut self, expr: &Expr, ty: Type) -> Result<u64> {
        if let Some(constant) = expr.constant() {
            return Ok(literal(constant, ty));
        }
        let (base, offset) = expr.base_and_offset();
        let (name, is_generic) = match base.map(|it| &it.kind) {
            Some(ExprKind::Name(name)) => (Some(*name), false),
            Some(ExprKind::Apply(call)) if call.0.text == "generic" => (call.1.name(), true),
            _ => (None, false),
        };
        let name = name.context("the initial value is unknown")?.text;
        let address = match self.find(name) {
            Some(Symbol::Variable { space, address, .. }) if is_generic => {
                self.spaces.windows.start(*space) + address
            }
            Some(Symbol::Variable { address, .. }) => *address,
            _ => self.function_address(name).with_context(|| format!("`{name}` is not defined"))?,
        };
        Ok(address.wrapping_add_signed(offset))
    }
}
