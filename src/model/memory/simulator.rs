//! Where GPGPU-Sim puts the variables and the instructions of a PTX or PTXPlus module.

use super::declared::{Declared, DeclaredFunction, NamedVariable};
use super::parameters::parameters_of;
use super::region::{Region, RegionKind};
use crate::isa::sass::tesla;
use crate::isa::{Generation, Space};
use crate::model::ptx::{Meaning, ModuleScope};
use crate::model::{self, Db, Image};

const GLOBAL_START: u64 = 0x100;
const LARGEST_ALIGNMENT: u64 = 128;
/// Functions start at a multiple of this, too.
pub const INSTRUCTION_BYTES: u64 = 8;

/// The variables of a module, or of one function. Constant ones are among the global ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    shared: Vec<Region>,
    local: Vec<Region>,
    global: Vec<Region>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    pub scope: Scope,
    pub functions: Vec<(smol_str::SmolStr, Scope)>,
}

/// The next free address of each space.
#[derive(Clone, Copy)]
struct Free {
    shared: u64,
    local: u64,
    global: u64,
}

pub fn instruction_bytes(mnemonic: &str) -> u64 {
    if mnemonic.split('.').any(|modifier| modifier == "half") {
        INSTRUCTION_BYTES / 2
    } else {
        INSTRUCTION_BYTES
    }
}

impl Scope {
    pub fn regions(&self, space: Space) -> &[Region] {
        match space {
            Space::Shared => &self.shared,
            Space::Local => &self.local,
            Space::Global | Space::Const | Space::Bank(_) => &self.global,
            _ => &[],
        }
    }

    fn place(&mut self, variable: &NamedVariable, free: &mut Free) {
        let (space, (regions, next)) = match variable.variable.space {
            Some(space @ Space::Shared) => (space, (&mut self.shared, &mut free.shared)),
            Some(space @ Space::Local) => (space, (&mut self.local, &mut free.local)),
            Some(space @ (Space::Global | Space::Const)) => {
                (space, (&mut self.global, &mut free.global))
            }
            _ => return,
        };
        let size = variable.size();
        let alignment = if size < LARGEST_ALIGNMENT && size.count_ones() <= 1 {
            size.max(1)
        } else {
            LARGEST_ALIGNMENT
        };
        let start = next.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        *next = start.saturating_add(size);
        let region = Region::variable(
            space,
            &variable.name,
            start,
            Some(size).filter(|&size| size > 0 || space != Space::Shared),
            false,
        );
        // One that runs to the end must not hide those after it.
        regions.insert(if region.size.is_none() { 0 } else { regions.len() }, region);
    }
}

impl Module {
    pub fn new(db: &dyn Db, image: Image) -> Module {
        let names = model::module_scope(db, image);
        let (mut module, mut free) =
            (Module::default(), Free { shared: 0, local: 0, global: GLOBAL_START });
        for &item in image
            .items(db)
            .iter()
            .filter(|item| item.kind(db).language() == ptxls_syntax::Language::Ptx)
        {
            model::poll_cancellation();
            let declared = Declared::new(&model::parse(db, item));
            let mut variables = declared.variables.iter().peekable();
            for function in &declared.functions {
                while let Some(variable) = variables
                    .next_if(|variable| variable.name_range.start() < function.name_range.start())
                {
                    module.scope.place(variable, &mut free);
                }
                let (mut scope, mut own) = (Scope::default(), Free { local: 0, ..free });
                scope.shared = tesla_shared_regions(names, function);
                own.shared = own
                    .shared
                    .max(scope.shared.last().map_or(0, |last| last.start + last.size.unwrap_or(0)));
                function.variables.iter().for_each(|variable| scope.place(variable, &mut own));
                module.functions.push((function.name.clone(), scope));
            }
            variables.for_each(|variable| module.scope.place(variable, &mut free));
        }
        module.move_aliases(db, image, names);
        module
    }

    /// `.constptr` moves a variable into its bank.
    fn move_aliases(&mut self, db: &dyn Db, image: Image, names: &ModuleScope) {
        if !names.is_ptxplus {
            return;
        }
        let banks: Vec<Region> = self
            .scope
            .global
            .iter()
            .filter(|region| region.symbol.starts_with("constant"))
            .cloned()
            .collect();
        for bank in banks {
            for alias in aliases_in(db, image, &bank.symbol) {
                self.scope.global.retain(|region| region.symbol != alias.symbol);
                self.scope
                    .global
                    .push(Region { start: bank.start.saturating_add(alias.start), ..alias });
            }
        }
    }
}

/// The variables that `.constptr` puts in a bank, at their offsets there.
pub fn aliases_in(db: &dyn Db, image: Image, bank: &str) -> Vec<Region> {
    let names = model::module_scope(db, image);
    let aliases = model::constant_pointers(db, image).iter().filter(|(_, own, _)| own == bank);
    let region = |(name, _, offset): &(smol_str::SmolStr, _, u64)| {
        let size = match names.symbol(name).map(|symbol| &symbol.meaning) {
            Some(Meaning::Variable(variable)) => variable.bytes(),
            _ => None,
        };
        Region::variable(Space::Const, name, *offset, Some(size.unwrap_or(4)), false)
    };
    aliases.map(region).collect()
}

/// What Tesla's PTXPlus finds at the start of shared memory: the launch's sizes, and the parameters.
pub fn tesla_shared_regions(names: &ModuleScope, function: &DeclaredFunction) -> Vec<Region> {
    let is_tesla =
        names.platform.target.is_none_or(|target| target.generation() == Some(Generation::Tesla));
    if !(names.is_ptxplus && is_tesla && function.is_kernel) {
        return Vec::new();
    }
    let launch = (0..tesla::PARAMETER_BASE).filter_map(|start| {
        Some(Region::unnamed(
            RegionKind::Launch,
            tesla::launch_value(start as i64)?.to_owned(),
            start,
            2,
        ))
    });
    let parameters = parameters_of(&function.name, tesla::PARAMETER_BASE, None, Some(function))
        .unwrap_or_default();
    let parameters = parameters.into_iter().map(|parameter| Region {
        is_inferred: false,
        ..parameter.region(&function.name, tesla::PARAMETER_BASE)
    });
    launch.chain(parameters).collect()
}
