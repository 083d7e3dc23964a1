//! The memory that PTXPlus's operands name, and what the registers of PTX point to.

use std::cell::RefCell;
use std::rc::Rc;

use ptxls_syntax::ptx::{ExprKind, Statement};
use ptxls_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::declarations::declaration;
use super::named::{Named, describe_pointer};
use crate::analysis::pointers::{Base, Pointers};
use crate::ide::item::touching;
use crate::ide::markdown::code;
use crate::ide::{Cursor, Hover, InlayHint, ItemInFile, Location};
use crate::ir::{File, Register};
use crate::isa::Space;
use crate::isa::ptx::Type;
use crate::model;
use crate::model::memory::{Region, RegionKind, region_at, simulator};
use crate::model::ptx::{Body, Instruction, Operand, OperandKind, Symbol};

/// What is known of the addresses in one function.
struct BodyAddresses<'a> {
    item: ItemInFile<'a>,
    /// The function's position in its item.
    position: usize,
    body: &'a Body,
    shared: Vec<Region>,
    banks: RefCell<FxHashMap<SmolStr, Rc<Bank>>>,
}

struct Bank {
    aliases: Vec<Region>,
    /// What its initialiser gives.
    bytes: Vec<u8>,
}

/// The item's functions that `range` touches.
fn functions(item: ItemInFile<'_>, range: TextRange) -> impl Iterator<Item = BodyAddresses<'_>> {
    let bodies = model::ptx::bodies(item.db, item.id()).iter().enumerate();
    bodies.filter(move |(_, body)| body.range.intersect(range).is_some()).map(
        move |(position, body)| {
            let declared = is_ptxplus(item)
                .then(|| model::declared_function(item.db, item.image(), &body.name))
                .flatten();
            let shared =
                declared.map(|declared| simulator::tesla_shared_regions(item.module(), declared));
            BodyAddresses {
                item,
                position,
                body,
                shared: shared.unwrap_or_default(),
                banks: RefCell::default(),
            }
        },
    )
}

fn is_ptxplus(item: ItemInFile) -> bool {
    item.module().is_ptxplus
}

/// The initial bytes of a module's array of integers.
fn initial_bytes(item: ItemInFile, symbol: &Symbol) -> Option<Vec<u8>> {
    let place = item.module().symbol(&symbol.name)?.definition?;
    let tree = model::tree(item.db, item.image().items(item.db)[place.item as usize]);
    let Statement::Declaration(declaration) =
        Statement::from_node(tree.root().child_nodes().nth(place.statement as usize)?)
    else {
        return None;
    };
    let variable =
        declaration.variables.iter().find(|variable| variable.name.text == symbol.name)?;
    let ExprKind::Vector(elements) = variable.initializer()?.kind else { return None };
    let width = symbol.variable()?.element_bytes()?.min(8) as usize;
    Some(
        elements
            .iter()
            .map_while(|element| element.integer())
            .flat_map(|value| value.to_le_bytes().into_iter().take(width))
            .collect(),
    )
}

impl BodyAddresses<'_> {
    fn bank(&self, symbol: &Symbol) -> Rc<Bank> {
        let read = || {
            Rc::new(Bank {
                aliases: simulator::aliases_in(self.item.db, self.item.image(), &symbol.name),
                bytes: initial_bytes(self.item, symbol).unwrap_or_default(),
            })
        };
        self.banks.borrow_mut().entry(symbol.name.clone()).or_insert_with(read).clone()
    }

    fn name(&self, instruction: &Instruction, operand: &Operand) -> Option<Named> {
        let (range, parts) = (operand.range, &self.body[operand.parts]);
        match operand.kind {
            OperandKind::Negated => self.name(instruction, parts.first()?),
            OperandKind::Memory { space: Space::Shared, offset, increments: false } => {
                let region = region_at(&self.shared, offset as u64)
                    .filter(|region| parts.is_empty() || region.size > Some(8))?;
                Some(Named {
                    range,
                    region: region.clone(),
                    address: offset as u64,
                    is_indexed: !parts.is_empty(),
                    value: None,
                    rival: None,
                })
            }
            OperandKind::Element { offset, increments: false } => {
                let symbol = self
                    .body
                    .symbol_of(parts.first()?)
                    .filter(|symbol| symbol.name.starts_with("constant"))?;
                let (bank, address, is_indexed) =
                    (self.bank(symbol), u64::try_from(offset).ok()?, parts.len() > 1);
                let size = instruction
                    .mnemonic
                    .as_ref()?
                    .types
                    .last()
                    .copied()
                    .unwrap_or(Type::B32)
                    .bytes()
                    .clamp(1, 8) as usize;
                let bytes = bank
                    .bytes
                    .get(address as usize..)
                    .and_then(|rest| rest.get(..size))
                    .filter(|_| !is_indexed);
                let value = bytes.map(|bytes| {
                    (
                        bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
                        size as u64,
                    )
                });
                let literal = || {
                    value.map(|_| {
                        Region::unnamed(
                            RegionKind::Literal,
                            symbol.name.to_string(),
                            0,
                            bank.bytes.len() as u64,
                        )
                    })
                };
                Some(Named {
                    range,
                    region: region_at(&bank.aliases, address).cloned().or_else(literal)?,
                    address,
                    is_indexed,
                    value,
                    rival: None,
                })
            }
            _ => None,
        }
    }

    fn all(&self, range: TextRange) -> impl Iterator<Item = Named> {
        touching(&self.body.instructions, range, |it| it.range).iter().flat_map(|instruction| {
            self.body[instruction.operands]
                .iter()
                .filter_map(|operand| self.name(instruction, operand))
        })
    }

    fn at(&self, offset: TextSize) -> Option<Named> {
        is_ptxplus(self.item).then(|| {
            self.all(TextRange::empty(offset)).find(|named| named.range.contains_inclusive(offset))
        })?
    }

    /// Markdown for what the register at `offset` points to.
    fn pointer_at(&self, offset: TextSize) -> Option<(TextRange, String)> {
        let (body, position) = (self.body, self.body.instruction_at(offset)?);
        let found = body.register_at(&body.instructions[position], offset);
        let (range, register, role) = found.filter(|&(_, register, _)| {
            body[register].ty.is_none_or(|ty| ty.is_integer_or_bits() && ty.bits() >= 32)
        })?;
        let pointers = Pointers::of(self.item.db, self.item.id(), self.position);
        let register = Register::new(File::Virtual, register.0);
        let fact = if role.reads() {
            pointers.before(position, register)
        } else {
            pointers.after(position, register)
        };
        let (pointer, function) = (fact?.pointer()?, pointers.function);
        let base = match pointer.base {
            Base::Variable(symbol) => Some(code(&function[symbol].name)),
            Base::Parameter(symbol, 0) => {
                Some(format!("the value of {}", code(&function[symbol].name)))
            }
            Base::Parameter(symbol, offset) => Some(format!(
                "the value at {}",
                code(&format!("{}+{offset}", function[symbol].name))
            )),
            _ => None,
        };
        Some((
            range,
            format!("Here {} {}.", code(&self.item.text()[range]), describe_pointer(pointer, base)),
        ))
    }
}

/// Adds to what the language's own hover says.
pub fn extend_hover(Cursor { item, offset }: Cursor, hover: Option<Hover>) -> Option<Hover> {
    let addresses = functions(item, TextRange::empty(offset)).next();
    let addition = addresses.and_then(|addresses| {
        addresses
            .at(offset)
            .map(|named| (named.range, named.explain(item) + "."))
            .or_else(|| addresses.pointer_at(offset))
    });
    Hover::joined(
        hover,
        addition.map(|(range, markdown)| Hover { range: item.absolute(range), markdown }),
    )
}

pub fn inlay_hints(item: ItemInFile, range: TextRange) -> Vec<InlayHint> {
    let functions = is_ptxplus(item).then(|| functions(item, range)).into_iter().flatten();
    functions
        .flat_map(|addresses| {
            addresses.all(range).map(|named| named.hint(item)).collect::<Vec<_>>()
        })
        .collect()
}

/// The symbol of the memory at the cursor, and its declaration.
pub(super) fn subject(Cursor { item, offset }: Cursor) -> Option<(SmolStr, Location)> {
    let before = item.text()[..offset.into()]
        .trim_end_matches(|it: char| it.is_ascii_alphanumeric() || it == '.');
    let is_on_register = before.ends_with('$') || item.text()[offset.into()..].starts_with('$');
    let addresses = (is_ptxplus(item) && !is_on_register)
        .then(|| functions(item, TextRange::empty(offset)).next())??;
    let region = addresses.at(offset)?.region;
    Some((region.symbol.clone(), declaration(item, &addresses.body.name, &region)?))
}

pub(super) fn definition(cursor: Cursor) -> Option<Vec<Location>> {
    Some(vec![subject(cursor)?.1])
}

pub(super) fn uses(item: ItemInFile, is_wanted: impl Fn(&Region) -> bool) -> Vec<Location> {
    let whole = TextRange::up_to(item.placed.range.len());
    let functions = is_ptxplus(item).then(|| functions(item, whole)).into_iter().flatten();
    functions
        .flat_map(|addresses| {
            addresses
                .all(whole)
                .filter(|named| is_wanted(&named.region))
                .map(|named| item.location(named.range))
                .collect::<Vec<_>>()
        })
        .collect()
}
