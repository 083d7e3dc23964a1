//! Addresses of data: by the compiler's layout for SASS, and by the simulator's for PTX and PTXPlus.

use ptxls_syntax::{ItemKind, Language};

use super::address::Address;
use super::found::{Candidates, Match};
use crate::ide::ItemInFile;
use crate::ide::addresses::{declaration, describe_value};
use crate::isa::Space;
use crate::model;
use crate::model::memory::{Layout, Region, RegionKind, parameters_of, region_at, simulator};

pub(super) fn search(
    items: &[ItemInFile],
    function: Option<&str>,
    address: &Address,
) -> Candidates {
    let images = items.chunk_by(|left, right| left.image() == right.image());
    let found = images.flat_map(|items| match items[0].language() {
        Language::Ptx => simulated(items, function, address),
        _ => items.iter().flat_map(|&item| compiled(item, function, address)).collect(),
    });
    found.collect()
}

fn describe(
    item: ItemInFile,
    function: &str,
    is_functions_own: bool,
    region: &Region,
    address: u64,
) -> Match {
    let name =
        if region.contains(address) { region.name_of(address) } else { region.label.clone() };
    Match {
        symbol: region.symbol.to_string(),
        inferred: region.is_inferred,
        location: declaration(item, function, region),
        ..Match::in_function(item, is_functions_own.then_some(function), name, region.to_string())
    }
}

/// The region that ends last below the address and the one that starts first above it, with their distances.
fn neighbours(regions: &[Region], address: u64) -> impl Iterator<Item = (u64, &Region)> {
    let sized = || regions.iter().filter(|region| region.size != Some(0));
    let below = sized().filter(|region| region.start <= address).filter_map(|region| {
        Some((
            address.checked_sub(region.start.checked_add(region.size?)?)?.saturating_add(1),
            region,
        ))
    });
    let above = sized()
        .filter(|region| region.start > address)
        .map(|region| (region.start - address, region));
    below
        .min_by_key(|(distance, _)| *distance)
        .into_iter()
        .chain(above.min_by_key(|(distance, _)| *distance))
}

/// The region that holds the address, at distance 0, and its neighbours.
fn around(regions: &[Region], address: u64) -> impl Iterator<Item = (u64, &Region)> {
    region_at(regions, address)
        .map(|region| (0, region))
        .into_iter()
        .chain(neighbours(regions, address))
}

fn compiled(item: ItemInFile, wanted: Option<&str>, address: &Address) -> Candidates {
    let db = item.db;
    let name = item.id().summary(db).functions.first().map_or("", |name| name.as_str());
    let is_code = item.placed.kind == ItemKind::SassFunction || !name.is_empty();
    if !is_code || wanted.is_some_and(|wanted| wanted != name) {
        return Vec::new();
    }
    let stated = item.image().target(db).and_then(|target| Some((target, target.generation()?)));
    let (target, generation) = stated.unwrap_or_else(|| {
        let listing = model::decode(db, item.id());
        (listing.target, listing.generation)
    });
    let is_kernel = model::elf(db, item.image())
        .functions
        .get(name)
        .is_none_or(|info| info.is_kernel || !info.parameters.is_empty());
    let layout = Layout::new(db, item.image(), name, target, generation, is_kernel);
    let (space, at) = match *address {
        Address::Constant { bank, offset, unit } => {
            (Space::Bank(bank), offset.saturating_mul(if layout.is_tesla() { unit } else { 1 }))
        }
        Address::InBank { ref name, offset } => {
            let digits = name["constant".len()..].split(|c: char| !c.is_ascii_digit()).next();
            (Space::Bank(digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)), offset)
        }
        Address::UserConstant(offset) => (Space::Bank(generation.user_bank()), offset),
        Address::Parameter(offset) => {
            let Some((space, start)) = layout.parameter_start() else { return Vec::new() };
            (space, start.saturating_add(offset))
        }
        Address::Data(space, offset) => (space, offset),
        Address::Faulting(_) | Address::Code(_) | Address::ProgramCounter { .. } => {
            return Vec::new();
        }
    };
    let convert = |region: &Region| {
        let is_modules = matches!(
            region.kind,
            RegionKind::Launch
                | RegionKind::AddressOf
                | RegionKind::Variable(Space::Const | Space::Global)
        );
        describe(item, name, !is_modules, region, at)
    };
    let regions = layout.regions(space);
    // Initialised globals and the others lie in two sections, each of which starts at 0.
    let hits = if space == Space::Global {
        regions.iter().filter(|region| region.contains(at)).cloned().collect()
    } else {
        Vec::from_iter(layout.region(space, at))
    };
    if hits.is_empty() {
        return neighbours(&regions, at)
            .map(|(distance, region)| (distance, convert(region)))
            .collect();
    }
    let value = if let Space::Bank(bank) = space { layout.constant(bank, at, 4) } else { None };
    let value = value.map(|bits| format!("; {}", describe_value((bits, 4)))).unwrap_or_default();
    hits.iter()
        .map(convert)
        .map(|found| (0, Match { description: format!("{}{value}", found.description), ..found }))
        .collect()
}

fn simulated(items: &[ItemInFile], wanted: Option<&str>, address: &Address) -> Candidates {
    let (item, db) = (items[0], items[0].db);
    let in_bank = |bank: &str, at: u64| {
        let aliases = simulator::aliases_in(db, item.image(), bank);
        around(&aliases, at)
            .map(|(distance, region)| (distance, describe(item, "", false, region, at)))
            .collect()
    };
    let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted == name);
    let functions: rustc_hash::FxHashSet<&str> = items
        .iter()
        .flat_map(|item| &item.id().summary(db).functions)
        .map(|name| name.as_str())
        .filter(|name| is_wanted(name))
        .collect();
    let (space, at) = match *address {
        Address::InBank { ref name, offset } => return in_bank(name, offset),
        Address::Constant { bank, offset, .. } => {
            return in_bank(&format!("constant{bank}"), offset);
        }
        Address::Parameter(at) => {
            let mut functions = Vec::from_iter(functions);
            functions.sort_unstable();
            return functions
                .into_iter()
                .flat_map(|function| parameter(item, function, at))
                .collect();
        }
        Address::UserConstant(at) => (Space::Global, at),
        Address::Data(space, at) => (space, at),
        Address::Faulting(_) | Address::Code(_) | Address::ProgramCounter { .. } => {
            return Vec::new();
        }
    };
    let module = simulator::Module::new(db, item.image());
    let search = |function: &str, regions: &[Region]| -> Candidates {
        around(regions, at)
            .map(|(distance, region)| {
                (distance, describe(item, function, region.kind != RegionKind::Launch, region, at))
            })
            .collect()
    };
    let scopes = module.functions.iter().filter(|(name, _)| functions.contains(name.as_str()));
    let inner: Vec<Candidates> =
        scopes.map(|(name, scope)| search(name, scope.regions(space))).collect();
    let is_hidden = !inner.is_empty()
        && inner.iter().all(|found| found.iter().any(|(distance, _)| *distance == 0));
    inner
        .into_iter()
        .flatten()
        .chain(if is_hidden { Vec::new() } else { search("", module.scope.regions(space)) })
        .collect()
}

fn parameter(item: ItemInFile, function: &str, at: u64) -> Candidates {
    let parameters =
        parameters_of(function, 0, None, model::declared_function(item.db, item.image(), function))
            .unwrap_or_default();
    let regions: Vec<Region> = parameters
        .iter()
        .map(|parameter| Region { is_inferred: false, ..parameter.region(function, 0) })
        .collect();
    around(&regions, at)
        .map(|(distance, region)| (distance, describe(item, function, true, region, at)))
        .collect()
}
