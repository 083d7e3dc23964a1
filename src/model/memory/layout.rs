//! What lies where, as one compiled function sees memory.

use std::cell::RefCell;
use std::rc::Rc;

use ptxls_syntax::ItemKind;
use ptxls_syntax::elf::SymbolKind;
use rustc_hash::FxHashMap;

use super::declared::{DeclaredFunction, NamedVariable};
use super::parameters::{Parameter, parameters_of};
use super::region::{Region, RegionKind, region_at};
use super::shared;
use crate::isa::sass::tesla;
use crate::isa::{DriverWord, Generation, Space, Target};
use crate::model::elf::{Elf, FunctionInfo, Relocation, Section};
use crate::model::sass::Listing;
use crate::model::{self, Db, Image};

const GLOBAL_SECTIONS: [&str; 2] = [".nv.global", ".nv.global.init"];

pub struct Layout<'a> {
    pub target: Target,
    pub generation: Generation,
    /// It is empty for pasted lines.
    pub function: &'a str,
    pub is_kernel: bool,
    pub elf: &'a Elf,
    pub info: Option<&'a FunctionInfo>,
    /// `None` if nothing describes them.
    pub parameters: Option<Vec<Parameter>>,
    db: &'a dyn Db,
    image: Image,
    code: Option<&'a Section>,
    ptx: Option<(Image, &'a DeclaredFunction)>,
    regions: RefCell<FxHashMap<Space, Rc<[Region]>>>,
}

impl<'a> Layout<'a> {
    pub fn of_listing(db: &'a dyn Db, image: Image, listing: &'a Listing) -> Layout<'a> {
        Layout::new(
            db,
            image,
            listing.name.as_deref().unwrap_or_default(),
            listing.target,
            listing.generation,
            listing.is_kernel,
        )
    }

    pub fn new(
        db: &'a dyn Db,
        image: Image,
        function: &'a str,
        target: Target,
        generation: Generation,
        is_kernel: bool,
    ) -> Layout<'a> {
        let elf = model::elf(db, image);
        let info = elf.functions.get(function);
        let ptx = image
            .sources(db)
            .ptx
            .and_then(|ptx| Some((ptx, model::declared_function(db, ptx, function)?)));
        let is_kernel = is_kernel && ptx.is_none_or(|(_, declared)| declared.is_kernel);
        // Before Maxwell, programs with 32-bit pointers were common, and a mangled name does not tell.
        let is_described = info.is_some() || ptx.is_some() || generation >= Generation::Maxwell;
        let base = parameter_start(target, generation, info).map_or(0, |(_, base)| base);
        let parameters = match is_kernel {
            true => is_described
                .then(|| parameters_of(function, base, info, ptx.map(|(_, declared)| declared)))
                .flatten(),
            false => Some(Vec::new()),
        };
        Layout {
            target,
            generation,
            image,
            code: elf.code(function),
            function,
            is_kernel,
            elf,
            info,
            parameters,
            db,
            ptx,
            regions: RefCell::default(),
        }
    }

    pub fn is_tesla(&self) -> bool {
        self.generation == Generation::Tesla
    }

    /// Where the parameters start. On an unknown target only the ELF can say.
    pub fn parameter_start(&self) -> Option<(Space, u64)> {
        parameter_start(self.target, self.generation, self.info)
    }

    /// Where they end, if the ELF or the PTX says.
    pub fn parameter_end(&self) -> Option<u64> {
        let last =
            self.parameters.as_ref().filter(|_| self.info.is_some() || self.ptx.is_some())?.last();
        let size = last.map_or(0, |last| last.offset.saturating_add(last.size));
        Some(self.parameter_start()?.1.saturating_add(size))
    }

    pub fn driver_word(&self, bank: u8, offset: u32) -> Option<DriverWord> {
        self.target.bank0()?.word(bank, offset)
    }

    pub fn has_global(&self, symbol: &str) -> bool {
        let sections = GLOBAL_SECTIONS.iter().filter_map(|name| self.elf.section(name));
        sections.flat_map(|section| self.elf.symbols_in(section)).any(|own| own.name == symbol)
    }

    pub fn ptx_function(&self) -> Option<&'a DeclaredFunction> {
        Some(self.ptx?.1)
    }

    /// The variables that the PTX declares between this function and the next.
    pub fn variables_below_ptx_function(
        &self,
    ) -> impl Iterator<Item = &'a NamedVariable> + use<'a> {
        let db = self.db;
        let own =
            self.ptx.and_then(|(ptx, _)| model::functions_by_name(db, ptx).get(self.function));
        let later = own.map_or(&[][..], |&item| {
            &item.image(db).items(db)[model::position_in_image(db, item) + 1..]
        });
        let runs = later.iter().take_while(move |item| item.kind(db) == ItemKind::PtxDeclarations);
        runs.flat_map(move |&item| &model::declared(db, item).variables)
    }

    /// The textures that the module's PTX declares, in order.
    pub fn textures(&self) -> impl Iterator<Item = &'a NamedVariable> + use<'a> {
        let variables = model::ptx_declarations(self.db, self.image).flat_map(|run| &run.variables);
        variables.filter(|named| named.is_in(Space::Tex))
    }

    /// What the loader patches into the instruction at `address`.
    pub fn relocation_in_code(&self, address: u64) -> Option<&'a Relocation> {
        self.code?.relocation_at(address)
    }

    pub fn bank(&self, bank: u8) -> Option<&'a Section> {
        self.elf.bank(bank.into(), self.function)
    }

    /// The bytes at a constant address, where the file fixes them.
    pub fn constant(&self, bank: u8, address: u64, size: u64) -> Option<u64> {
        let is_drivers = bank == 0 && !self.is_tesla();
        self.bank(bank)
            .filter(|section| !is_drivers && !section.bytes.is_empty())?
            .read(address, size)
    }

    pub fn region(&self, space: Space, address: u64) -> Option<Region> {
        let launch = |label: String, size: u64| {
            Region::unnamed(RegionKind::Launch, label, address - address % size, size)
        };
        let by_driver = match space {
            Space::Shared if self.is_tesla() => {
                tesla::launch_value((address & !1) as i64).map(|name| launch(name.to_owned(), 2))
            }
            Space::Bank(bank) if !self.is_tesla() => u32::try_from(address & !3)
                .ok()
                .and_then(|word| self.driver_word(bank, word))
                .map(|word| launch(word.describe(), 4)),
            _ => None,
        };
        by_driver.or_else(|| region_at(&self.regions(space), address).cloned())
    }

    pub fn regions(&self, space: Space) -> Rc<[Region]> {
        let regions = || {
            let mut regions = match space {
                Space::Bank(bank) => self.bank_regions(bank),
                Space::Shared => self.shared_regions(),
                Space::Local => self.local_regions(),
                Space::Global => GLOBAL_SECTIONS
                    .iter()
                    .flat_map(|name| self.variables(Space::Global, self.elf.section(name)))
                    .collect(),
                _ => Vec::new(),
            };
            if let Some((_, base)) = self.parameter_start().filter(|start| start.0 == space) {
                regions.extend(self.parameter_regions(base));
            }
            regions.into()
        };
        self.regions.borrow_mut().entry(space).or_insert_with(regions).clone()
    }

    fn parameter_regions(&self, base: u64) -> Vec<Region> {
        let mut regions: Vec<Region> = self
            .parameters
            .iter()
            .flatten()
            .map(|parameter| parameter.region(self.function, base))
            .collect();
        // On Tesla, variables follow the parameters, so nothing can be said of an address that may be either.
        if self.parameter_end().is_none()
            && self.is_kernel
            && !self.is_tesla()
            && let Some(limits) = self.target.limits()
        {
            let size = limits.parameters;
            regions.insert(
                0,
                Region {
                    is_inferred: true,
                    ..Region::unnamed(
                        RegionKind::Parameter(None, None),
                        "params".to_owned(),
                        base,
                        size,
                    )
                },
            );
        }
        regions
    }

    fn variables(&self, space: Space, section: Option<&Section>) -> Vec<Region> {
        let symbols = section.into_iter().flat_map(|section| self.elf.symbols_in(section));
        let variables = symbols.filter(|symbol| {
            symbol.kind == SymbolKind::Object && (symbol.size > 0 || space == Space::Shared)
        });
        variables
            .map(|symbol| {
                Region::variable(
                    space,
                    &symbol.name,
                    symbol.offset,
                    Some(symbol.size).filter(|&size| size > 0),
                    false,
                )
            })
            .collect()
    }

    fn bank_regions(&self, bank: u8) -> Vec<Region> {
        let Some(section) = self.bank(bank).filter(|_| bank != 0 || self.is_tesla()) else {
            return Vec::new();
        };
        let is_functions_own = section.name != format!(".nv.constant{bank}");
        let literals = section
            .size
            .filter(|_| is_functions_own)
            .map(|size| Region::unnamed(RegionKind::Literal, "literals".to_owned(), 0, size));
        let addresses = section.relocations.iter().map(Region::address_of);
        literals
            .into_iter()
            .chain(self.variables(Space::Const, Some(section)))
            .chain(addresses)
            .collect()
    }

    fn shared_regions(&self) -> Vec<Region> {
        let start = if self.is_tesla() {
            self.parameter_end().unwrap_or(0)
        } else {
            let Some(limits) = self.target.limits() else { return Vec::new() };
            limits.reserved_shared
        };
        let mut named = self
            .variables(Space::Shared, self.elf.section(&format!(".nv.shared.{}", self.function)));
        if !self.is_tesla() && named.first().is_some_and(|first| first.start < start) {
            named.iter_mut().for_each(|region| region.start = region.start.saturating_add(start));
        }
        if named.is_empty() { self.inferred_shared_regions(start) } else { named }
    }

    pub fn inferred_shared_regions(&self, start: u64) -> Vec<Region> {
        let stated_end = self.info.map(|info| info.shared_size.unwrap_or(0));
        self.ptx
            .map(|(ptx, kernel)| shared::infer(self.db, ptx, kernel, start, stated_end))
            .unwrap_or_default()
    }

    /// Addresses count from the frame's lowest byte. A lone variable that fills the frame names it.
    fn local_regions(&self) -> Vec<Region> {
        let size = self
            .info
            .and_then(|info| if self.is_tesla() { info.local_size } else { info.frame_size });
        let frame = Region::frame("frame", Some(size.unwrap_or(0)));
        let declared = self.ptx.iter().flat_map(|(_, function)| &function.variables);
        match declared.filter(|variable| variable.is_in(Space::Local)).collect::<Vec<_>>()[..] {
            [only]
                if size.is_some_and(|size| size >= only.size() && size - only.size() < 16)
                    && self.info.is_some_and(|info| info.spills.is_empty()) =>
            {
                vec![frame, Region::variable(Space::Local, &only.name, 0, Some(only.size()), true)]
            }
            _ => vec![frame],
        }
    }
}

fn parameter_start(
    target: Target,
    generation: Generation,
    info: Option<&FunctionInfo>,
) -> Option<(Space, u64)> {
    Some(match info.and_then(|info| info.parameter_area) {
        _ if generation == Generation::Tesla => (Space::Shared, tesla::PARAMETER_BASE),
        Some((base, _)) => (Space::Bank(0), base),
        None => (Space::Bank(0), target.bank0()?.parameters.into()),
    })
}
