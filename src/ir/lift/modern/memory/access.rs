//! Loads and stores.

use ptxls_syntax::sass::Address;

use crate::ir::lift::modern::constants::Place;
use crate::ir::lift::modern::prelude::*;

/// Each size's type and number of elements.
const SIZES: &[(&str, (Mode, u8))] = &[
    ("U8", (U8, 1)),
    ("S8", (S8, 1)),
    ("U16", (U16, 1)),
    ("S16", (S16, 1)),
    ("32", (B32, 1)),
    ("64", (B64, 1)),
    ("128", (B32, 4)),
    ("256", (B32, 8)),
];

/// Takes the size of the data.
pub(super) fn sized(b: &mut Builder, space: Space) -> Access {
    let (mode, count) = b.choose(SIZES).unwrap_or((B32, 1));
    Access { count, ..Access::new(space, mode.ty) }
}

fn prefetch_size(b: &mut Builder) -> Option<Qualifier> {
    b.choose(&[
        ("LTC64B", Qualifier::Prefetch64),
        ("LTC128B", Qualifier::Prefetch128),
        ("LTC256B", Qualifier::Prefetch256),
    ])
}

/// Takes the size, the ordering and the cache hints.
fn access(b: &mut Builder) -> Option<Access> {
    let space = b.space()?;
    let ordering = if b.take("MMIO") {
        Some(Ordering::Device)
    } else {
        b.take("STRONG").then_some(Ordering::Relaxed)
    };
    // Volta and Turing print the scope even on an access that is not ordered.
    let scope = b.scope();
    let scope = if ordering.is_some() { Some(scope?) } else { None };
    let policies = [
        ("CA", Qualifier::CacheEverywhere),
        ("CG", Qualifier::CacheInL2),
        ("CS", Qualifier::Streaming),
        ("CV", Qualifier::FetchAgain),
        ("LU", Qualifier::LastUse),
        ("WB", Qualifier::WriteBack),
        ("WT", Qualifier::WriteThrough),
    ];
    let evictions = [
        // Outside global memory PTX has no eviction priorities; streaming is the same hint.
        ("EF", if space == Space::Local { Qualifier::Streaming } else { Qualifier::EvictFirst }),
        ("EL", Qualifier::EvictLast),
        ("EU", Qualifier::EvictUnchanged),
        ("NA", Qualifier::NoAllocate),
    ];
    // On Kepler, `LDG` is the load through the texture cache.
    let is_read_only = b.take_any(&["CONSTANT", "CI"]).is_some()
        || b.opcode == LDG && b.generation() == Generation::Kepler;
    let read_only = (is_read_only && space == Space::Global).then_some(Qualifier::ReadOnly);
    let qualifiers =
        Set::from(read_only) | b.choose(&policies) | b.choose(&evictions) | prefetch_size(b);
    Some(Access { ordering, scope, qualifiers, ..sized(b, space) })
}

/// Maxwell's generic accesses take a predicate that says what the address already does: that it is not shared.
fn last_predicate(b: &mut Builder, space: Space) -> Option<()> {
    let predicate = b.optional_predicate(TRUE)?;
    (predicate == TRUE || space == Space::Generic && b.generation() == Generation::Maxwell)
        .then_some(())
}

pub fn load(b: &mut Builder) -> Option<()> {
    // These are hints about how lanes share addresses, and about the L2 cache.
    b.ignore(&["U", "ENL2"]);
    let access = access(b)?;
    let (space, bytes) = (access.space(), access.bytes());
    let result = match bytes {
        32 => Operand::vector([b.results(4)?, b.results(4)?].into_iter().rev().flatten()),
        _ => b.data_result(bytes.div_ceil(4))?,
    };
    let address = b.address(space)?;
    emit!(b, Operator::Load(access), result, address);
    last_predicate(b, space)
}

pub fn store(b: &mut Builder) -> Option<()> {
    let access = access(b)?;
    let (space, bytes) = (access.space(), access.bytes());
    b.ignore(&["ENL2"]);
    let address = b.address(space)?;
    let data = match bytes {
        32 => Operand::vector([b.words(4)?, b.words(4)?].concat()),
        _ => b.data(bytes.div_ceil(4))?,
    };
    emit!(b, Operator::Store(access), address, data);
    last_predicate(b, space)
}

/// `LDC`, `ULDC` and `LDCU`.
pub fn load_constant(b: &mut Builder) -> Option<()> {
    let access = sized(b, Space::Const);
    let bytes = access.bytes();
    b.mentions.claim_constant(bytes);
    let width = Width::pair_if(bytes >= 8);
    let words = b.results(bytes.div_ceil(4))?;
    let (bank, address) = b.bare()?.constant()?;
    let is_indexed =
        [address.base, address.uniform].iter().flatten().any(|register| register.index.is_some());
    if bytes > 8 && is_indexed {
        let place = b.constant_place(bank, address, bytes)?;
        return read(b, Operand::vector(words), place, access, width);
    }
    // Each pair may be a parameter or an address of its own.
    for (step, words) in (0..).zip(words.chunks(2)) {
        let result = if let [low, high] = *words { b.pair(low, high) } else { words[0] };
        let address = Address { offset: address.offset.checked_add(8 * step)?, ..address.clone() };
        let place = b.constant_place(bank, &address, bytes.min(8))?;
        read(
            b,
            result.into(),
            place,
            if bytes > 8 { Access::new(Space::Const, B64.ty) } else { access },
            width,
        )?;
    }
    Some(())
}

fn read(
    b: &mut Builder,
    result: Operand,
    place: Place,
    access: Access,
    width: Width,
) -> Option<()> {
    match (place, result) {
        (Place::Known(value), Operand::Value(result)) => b.copy(result, value, width),
        (Place::Known(_), _) => return None,
        (Place::Field(word, position), result) => {
            emit!(
                b,
                (ExtractField, Mode::of(access.ty).resized(32)),
                result,
                word,
                position,
                access.ty.bits() as i32
            );
        }
        (Place::Parameter(address), result) => emit!(
            b,
            Operator::Load(Access { window: Space::Param.into(), ..access }),
            result,
            address
        ),
        (Place::Bank(address), result) => emit!(b, Operator::Load(access), result, address),
    }
    Some(())
}

/// `QSPC`.
pub fn query_space(b: &mut Builder) -> Option<()> {
    let cluster = Window { space: Space::Shared, spans_cluster: true };
    let window = b.choose(&[
        ("G", Space::Global.into()),
        ("L", Space::Local.into()),
        ("S", Space::Shared.into()),
        ("D", cluster),
    ])?;
    let result = b.predicate_result()??;
    b.next_is_discarded().then(|| b.bare())??;
    let address = b.address(Space::Generic)?;
    let address: Value = b.address_value(&address, Width::Pair)?;
    emit!(b, Operator::IsIn(window), result, address);
    Some(())
}

/// `LDGSTS`.
pub fn copy_to_shared(b: &mut Builder) -> Option<()> {
    let (bytes, level, prefetch) = (
        sized(b, Space::Shared).bytes() as i32,
        if b.take("BYPASS") { "cg" } else { "ca" },
        dotted(prefetch_size(b)),
    );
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
        emit!(b, Operator::Convert(U32, U64.ty), size, address);
        emit!(b, (And, B32), size, size, bytes - 1);
        emit!(b, (Subtract, S32), size, bytes, size);
        emit!(b, (And, B64), aligned, address, -bytes);
        (source, source_size) = (Operand::Address(aligned, 0), Some(size));
    }
    if reads_source != TRUE {
        let size = b.temporary(Width::Word);
        b.select(size, source_size.unwrap_or(bytes.into()), 0.into(), reads_source, Width::Word);
        source_size = Some(size);
    }
    let operands =
        [destination, source, bytes.into()].into_iter().chain(source_size.map(Into::into));
    b.push(generic(&format!("cp.async.{level}.shared.global{prefetch}")), operands);
    Some(())
}
