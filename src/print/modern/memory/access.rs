//! Loads and stores.

use ptxls_syntax::sass::Address;

use super::space_modifier;
use crate::isa::Generation;
use crate::isa::sass::Space;
use crate::print::modern::builder::{Argument, Builder, emit};
use crate::print::modern::constants::{Place, constant_operand};
use crate::print::modern::sources::Width;
use crate::print::modern::value::{TRUE, Value};

/// Each size's PTX type and bytes.
const SIZES: &[(&str, (&str, u32))] = &[
    ("U8", (".u8", 1)),
    ("S8", (".s8", 1)),
    ("U16", (".u16", 2)),
    ("S16", (".s16", 2)),
    ("32", (".b32", 4)),
    ("64", (".b64", 8)),
    ("128", (".v4.b32", 16)),
    ("256", (".v8.b32", 32)),
];

pub(super) fn size(b: &mut Builder) -> (&'static str, u32) {
    b.choose(SIZES).unwrap_or((".b32", 4))
}

pub(super) fn prefetch_size(b: &mut Builder) -> &'static str {
    b.choose(&[("LTC64B", ".L2::64B"), ("LTC128B", ".L2::128B"), ("LTC256B", ".L2::256B")])
        .unwrap_or("")
}

/// PTX's modifiers from the ordering to the cache hints.
fn qualifiers(b: &mut Builder, space: Space) -> Option<String> {
    let space_name = space_modifier(space);
    let ordering = if b.take("MMIO") {
        format!(".mmio.relaxed{}", b.scope()?)
    } else if b.take("STRONG") {
        format!(".relaxed{}", b.scope()?)
    } else {
        // Volta and Turing print the scope even on an access that is not ordered.
        b.scope();
        String::new()
    };
    let policies = [
        ("CA", ".ca"),
        ("CG", ".cg"),
        ("CS", ".cs"),
        ("CV", ".cv"),
        ("LU", ".lu"),
        ("WB", ".wb"),
        ("WT", ".wt"),
    ];
    let evictions = [
        ("EF", ".L1::evict_first"),
        ("EL", ".L1::evict_last"),
        ("EU", ".L1::evict_unchanged"),
        ("NA", ".L1::no_allocate"),
    ];
    let (policy, eviction) =
        (b.choose(&policies).unwrap_or(""), b.choose(&evictions).unwrap_or(""));
    // On Kepler, `LDG` is the load through the texture cache.
    let is_read_only = b.take_any(&["CONSTANT", "CI"]).is_some()
        || b.opcode() == "LDG" && b.generation() == Generation::Kepler;
    let read_only = if is_read_only && space == Space::Global { ".nc" } else { "" };
    // Outside global memory PTX has no eviction priorities; streaming is the same hint.
    let eviction =
        if space == Space::Local && eviction == ".L1::evict_first" { ".cs" } else { eviction };
    Some(format!("{ordering}{space_name}{policy}{read_only}{eviction}{}", prefetch_size(b)))
}

/// Maxwell's generic accesses take a predicate that says what the address already does: that it is not shared.
fn last_predicate(b: &mut Builder, space: Space) -> Option<()> {
    let predicate = b.optional_predicate(TRUE)?;
    (predicate == TRUE || space == Space::Generic && b.generation() == Generation::Maxwell)
        .then_some(())
}

pub fn load(b: &mut Builder) -> Option<()> {
    let (space, (ty, bytes)) = (b.space()?, size(b));
    // Hints about how lanes share addresses, and about the L2 cache.
    b.ignore(&["U", "ENL2"]);
    let qualifiers = qualifiers(b, space)?;
    let result = match bytes {
        32 => {
            Argument::Vector([b.results(4)?, b.results(4)?].into_iter().rev().flatten().collect())
        }
        _ => b.data_result(bytes.div_ceil(4))?,
    };
    let address = b.address(space)?;
    emit!(b, ("ld{qualifiers}{ty}"), result, address);
    last_predicate(b, space)
}

pub fn store(b: &mut Builder) -> Option<()> {
    let (space, (ty, bytes)) = (b.space()?, size(b));
    b.ignore(&["ENL2"]);
    let (qualifiers, address) = (qualifiers(b, space)?, b.address(space)?);
    let data = match bytes {
        32 => Argument::Vector([b.words(4)?, b.words(4)?].concat()),
        _ => b.data(bytes.div_ceil(4))?,
    };
    emit!(b, ("st{qualifiers}{ty}"), address, data);
    last_predicate(b, space)
}

/// `LDC`, `ULDC` and `LDCU`.
pub fn load_constant(b: &mut Builder) -> Option<()> {
    let (ty, bytes) = size(b);
    let width = Width::pair_if(bytes >= 8);
    let words = b.results(bytes.div_ceil(4))?;
    let (bank, address) = constant_operand(b.bare()?)?;
    let is_indexed =
        [address.base, address.uniform].iter().flatten().any(|register| register.index.is_some());
    if bytes > 8 && is_indexed {
        let place = b.constant_place(bank, address, bytes)?;
        return read(b, Argument::Vector(words), place, ty, width);
    }
    // Each pair may be a parameter or an address of its own.
    for (step, words) in (0..).zip(words.chunks(2)) {
        let result = if let [low, high] = *words { b.pair(low, high) } else { words[0] };
        let address = Address { offset: address.offset.checked_add(8 * step)?, ..address.clone() };
        let place = b.constant_place(bank, &address, bytes.min(8))?;
        read(b, result.into(), place, if bytes > 8 { ".b64" } else { ty }, width)?;
    }
    Some(())
}

fn read(b: &mut Builder, result: Argument, place: Place, ty: &str, width: Width) -> Option<()> {
    match (place, result) {
        (Place::Known(value), Argument::Value(result)) => b.copy(result, value, width),
        (Place::Known(_), _) => return None,
        (Place::Field(word, position), result) => {
            let (sign, length) = (&ty[1..2], ty[2..].parse::<i32>().ok()?);
            emit!(b, ("bfe.{sign}32"), result, word, position, length);
        }
        (Place::Parameter(address), result) => emit!(b, ("ld.param{ty}"), result, address),
        (Place::Bank(address), result) => emit!(b, ("ld.const{ty}"), result, address),
    }
    Some(())
}

/// `QSPC`.
pub fn query_space(b: &mut Builder) -> Option<()> {
    let space =
        b.choose(&[("G", "global"), ("L", "local"), ("S", "shared"), ("D", "shared::cluster")])?;
    let result = b.predicate_result()??;
    b.next_is_discarded().then(|| b.bare())??;
    let address = b.address(Space::Generic)?;
    let address: Value = b.address_value(&address, Width::Pair)?;
    emit!(b, ("isspacep.{space}"), result, address);
    Some(())
}

/// `LDGSTS`.
pub fn copy_to_shared(b: &mut Builder) -> Option<()> {
    b.space()?;
    let (bytes, level, prefetch) =
        (size(b).1 as i32, if b.take("BYPASS") { "cg" } else { "ca" }, prefetch_size(b));
    let (destination, mut source) = (b.address(Space::Shared)?, b.address(Space::Global)?);
    let reads_source = b.optional_predicate(TRUE)?;
    let mut source_size = None;
    if b.take("ZFILL") {
        // The address's low bits, which alignment leaves free, count the bytes to fill with zeros.
        let (address, aligned, size) = (
            b.address_value(&source, Width::Pair)?,
            b.temporary(Width::Pair),
            b.temporary(Width::Word),
        );
        emit!(b, "cvt.u32.u64", size, address);
        emit!(b, "and.b32", size, size, bytes - 1);
        emit!(b, "sub.s32", size, bytes, size);
        emit!(b, "and.b64", aligned, address, -bytes);
        (source, source_size) = (Argument::Address(aligned, 0), Some(size));
    }
    if reads_source != TRUE {
        let size = b.temporary(Width::Word);
        b.select(size, source_size.unwrap_or(bytes.into()), 0.into(), reads_source, Width::Word);
        source_size = Some(size);
    }
    let operands =
        [destination, source, bytes.into()].into_iter().chain(source_size.map(Into::into));
    b.push(format!("cp.async.{level}.shared.global{prefetch}").into(), operands);
    Some(())
}
