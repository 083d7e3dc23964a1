//! Every name in an item, with what it refers to.

use ptxls_syntax::{Language, TextRange, TextSize, Tree};

use super::mentions::Mentions;
use super::referent::{Referent, Use, count_of, in_order};
use crate::ide::item::touching;
use crate::ide::{Access, Cursor, ItemInFile};
use crate::isa::ptx::Role;
use crate::model::ptx::{
    Body, Instruction, ModuleScope, Operand, OperandKind, Register, Symbol, SymbolKind,
    split_numbered,
};
use crate::model::{self, Db, Item};

#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub bodies: &'a [Body],
    mentions: &'a Mentions,
    text: &'a str,
}

/// The name at a cursor.
pub(super) struct Named<'a> {
    pub item: ItemInFile<'a>,
    pub names: Names<'a>,
    pub range: TextRange,
    pub referent: Referent,
    /// The 5 of `%r5`, if `%r<N>` declares it.
    pub member: Option<u64>,
}

#[salsa::tracked(returns(ref), lru = 4, no_eq)]
fn kept_mentions(db: &dyn Db, item: Item) -> Mentions {
    let module = model::module_scope(db, item.image(db));
    Mentions::new(model::tree(db, item), model::ptx::bodies(db, item), module)
}

impl<'a> Names<'a> {
    /// They are kept for the next request. A pass over many items calls [`Names::lend`] instead.
    pub fn of(item: ItemInFile<'a>) -> Names<'a> {
        let (db, id) = (item.db, item.id());
        Names {
            bodies: model::ptx::bodies(db, id),
            mentions: kept_mentions(db, id),
            text: item.text(),
        }
    }

    /// Gives `read` the names in the item's `tree`, and drops them afterwards.
    pub fn lend<T>(item: ItemInFile, tree: &Tree, read: impl FnOnce(Names) -> T) -> T {
        let bodies = &model::ptx::resolve_bodies(item.db, item.id(), tree);
        let mentions = &Mentions::new(tree, bodies, item.module());
        read(Names { bodies, mentions, text: item.text() })
    }

    /// The uses that lie in `range` or touch it, in the order of the text.
    pub fn uses_in(self, range: TextRange) -> Vec<Use> {
        let mut uses = touching(&self.mentions.uses, range, |own| own.range).to_vec();
        for (function, body) in self.bodies.iter().enumerate() {
            for instruction in touching(&body.instructions, range, |own| own.range) {
                self.add_operands(function, instruction, &mut uses);
            }
        }
        uses.retain(|own| own.range.intersect(range).is_some());
        in_order(uses)
    }

    /// The declarations and uses of `referent`, in the order of the text. Of the members of a
    /// `%r<N>`, only `member` counts if there is one.
    pub fn uses_of(self, referent: &Referent, member: Option<u64>) -> Vec<Use> {
        let mut uses: Vec<_> =
            self.mentions.uses.iter().filter(|own| own.referent == *referent).cloned().collect();
        for (function, body) in self.bodies.iter().enumerate() {
            for position in self.users_of(function, referent, member) {
                self.add_operands(function, &body.instructions[position], &mut uses);
            }
        }
        let number = |own: &Use| split_numbered(&self.text[own.range]).map(|(_, number)| number);
        let is_member = |own: &Use| member.is_none() || own.is_declaration || number(own) == member;
        uses.retain(|own| own.referent == *referent && is_member(own));
        in_order(uses)
    }

    /// The positions of a function's instructions that may name `member` of `referent`.
    fn users_of(self, function: usize, referent: &Referent, member: Option<u64>) -> Vec<usize> {
        let body = &self.bodies[function];
        let is_wanted: Vec<bool> =
            self.mentions.referents[function].iter().map(|own| own == referent).collect();
        let operands = body.all_operands().iter().filter(|operand| match operand.kind {
            OperandKind::Register(register, _) => {
                let Register { symbol, number, .. } = body[register];
                is_wanted[symbol.0 as usize]
                    && (member.is_none() || number.is_none() || number == member)
            }
            OperandKind::Symbol(symbol) => is_wanted[symbol.0 as usize],
            OperandKind::Special(special, _) => *referent == Referent::Special(&special.name),
            _ => false,
        });
        let mut positions: Vec<_> =
            operands.filter_map(|operand| body.instruction_at(operand.range.start())).collect();
        positions.dedup();
        positions
    }

    /// A name may be added twice, and then the first says more.
    fn add_operands(self, function: usize, instruction: &Instruction, uses: &mut Vec<Use>) {
        let body = &self.bodies[function];
        let access = |role: Role| if role.writes() { Access::Write } else { Access::Read };
        let mut add =
            |operand: &Operand, access| uses.extend(self.operand(function, operand, access));
        body.visit_registers(instruction, &mut |operand, _, role| add(operand, access(role)));
        for (operand, spec) in body.specified_operands(instruction) {
            if let Some(base) = body[operand.parts].first()
                && spec.access().is_some()
                && body.symbol_of(base).is_some()
            {
                add(base, access(spec.role));
            }
        }
        let mut pending: Vec<_> =
            body[instruction.guard].iter().chain(&body[instruction.operands]).collect();
        while let Some(operand) = pending.pop() {
            match operand.kind {
                OperandKind::Symbol(_) => add(operand, Access::Mention),
                OperandKind::Special(..) => add(operand, Access::Read),
                _ => pending.extend(&body[operand.parts]),
            }
        }
    }

    fn operand(self, function: usize, operand: &Operand, access: Access) -> Option<Use> {
        let (body, referents) = (&self.bodies[function], &self.mentions.referents[function]);
        let referent = match operand.kind {
            OperandKind::Register(register, _) => {
                referents[body[register].symbol.0 as usize].clone()
            }
            OperandKind::Symbol(symbol) => referents[symbol.0 as usize].clone(),
            OperandKind::Special(special, _) => Referent::Special(&special.name),
            _ => return None,
        };
        let name = self.text[operand.range].split('.').next()?;
        let range = TextRange::at(operand.range.start(), TextSize::of(name));
        Some(Use { range, access, is_declaration: false, referent })
    }

    pub fn symbol(self, referent: &Referent) -> Option<&'a Symbol> {
        match referent {
            Referent::Local { function, symbol } => Some(&self.bodies[*function][*symbol]),
            _ => None,
        }
    }

    /// `None` for a special register.
    pub fn kind(self, referent: &Referent, module: &ModuleScope) -> Option<SymbolKind> {
        match referent {
            Referent::Module { .. } => Some(referent.in_module(module)?.meaning.clone().into()),
            _ => Some(self.symbol(referent)?.kind.clone()),
        }
    }
}

impl<'a> Named<'a> {
    pub fn at(Cursor { item, offset }: Cursor<'a>) -> Option<Named<'a>> {
        let names = Names::of(item);
        let name = names.uses_in(TextRange::empty(offset)).pop()?;
        let mut named =
            Named { item, names, range: name.range, referent: name.referent, member: None };
        if named.count().is_some() && !name.is_declaration {
            named.member = split_numbered(named.text()).map(|(_, number)| number);
        }
        Some(named)
    }

    pub fn text(&self) -> &'a str {
        &self.item.text()[self.range]
    }

    pub fn kind(&self) -> Option<SymbolKind> {
        self.names.kind(&self.referent, self.item.module())
    }

    pub fn count(&self) -> Option<u64> {
        count_of(&self.kind()?)
    }

    /// Its declarations and uses in one item: of all members, unless the cursor is on one.
    pub fn uses_in(&self, names: Names) -> Vec<Use> {
        names.uses_of(&self.referent, self.member)
    }

    /// Calls `visit` for each item that may have a use, in order.
    pub fn for_each_item(&self, mut visit: impl FnMut(ItemInFile<'a>, Names)) {
        match &self.referent {
            Referent::Local { .. } => visit(self.item, self.names),
            Referent::Module { name, .. } => for_each_mention(self.item, name, visit),
            Referent::Special(name) => for_each_mention(self.item, name, visit),
        }
    }
}

/// Resolves only those items of `part`'s module whose text has `word`.
pub(super) fn for_each_mention<'a>(
    item: ItemInFile<'a>,
    word: &str,
    mut visit: impl FnMut(ItemInFile<'a>, Names),
) {
    let finder = memchr::memmem::Finder::new(word);
    for other in ItemInFile::all(item.snapshot, item.file, None) {
        if other.id() == item.id() {
            visit(item, Names::of(item));
        } else if other.image() == item.image()
            && other.language() == Language::Ptx
            && finder.find(other.text().as_bytes()).is_some()
        {
            Names::lend(other, &other.parse(), |names| visit(other, names));
        }
    }
}
