//! Textures and surfaces. SASS moves their texels as bits, so every fetch is written with `.f32` results.

use ptxls_syntax::sass::{Address, OperandKind};

use crate::isa::Generation;
use crate::isa::sass::{geometry, texture};
use crate::translate::modern::builder::{Argument, Builder, emit};
use crate::translate::modern::sources::{Width, consecutive, data_register};
use crate::translate::modern::value::{Value, ZERO};

/// The handle: a register, or the index of a word in a constant bank.
fn handle(b: &mut Builder) -> Option<Value> {
    let is_number =
        |b: &Builder| b.peek().is_some_and(|operand| matches!(operand.kind, OperandKind::Hex(_)));
    if b.next_is_register() {
        let handle = b.word()?;
        return (!is_number(b) || b.immediate()? == 0).then_some(handle);
    }
    let (first, second) = (b.immediate()?, if is_number(b) { Some(b.immediate()?) } else { None });
    let (bank, index) = match (b.generation(), second) {
        (Generation::Volta, Some(index)) => (first.try_into().ok()?, index),
        (Generation::Maxwell, None) => (0, first),
        _ => {
            b.approximate(
                "the number is a slot that the driver binds, which stands in for the handle",
            );
            return Some(Value::Integer(first));
        }
    };
    b.constant(bank, &Address { offset: index.checked_mul(4)?, ..Address::default() }, 4)
}

/// PTX pads three coordinates to four.
fn place(b: &mut Builder, handle: Value, mut coordinates: Vec<Value>) -> Argument {
    if coordinates.len() == 3 {
        coordinates.push(coordinates[2]);
    }
    let wide = b.temporary(Width::Pair);
    emit!(b, "cvt.u64.u32", wide, handle);
    Argument::Coordinates(wide, coordinates)
}

/// `TEX`, `TLD`, `TLD4`, and their forms with `S`.
pub fn fetch(b: &mut Builder) -> Option<()> {
    let layout = texture(b.instruction(), b.function.listing.target)?;
    // Scheduling hints, and the layout's own modifier.
    b.ignore(&["SCR", "NODEP", "P", "T"]);
    let is_resident = b.optional_predicate_result()?;
    let operands = &b.instruction().operands;
    let registers = |runs: &[(usize, u32)]| -> Option<Vec<Value>> {
        let runs = runs
            .iter()
            .map(|&(index, count)| Some(consecutive(data_register(&operands[index])?, count)));
        Some(runs.collect::<Option<Vec<_>>>()?.concat())
    };
    let (mut written, mut arguments) =
        (registers(&layout.results)?.into_iter(), registers(&layout.arguments)?.into_iter());
    for _ in 0..layout.results.len() + layout.arguments.len() {
        b.bare()?;
    }
    let coordinates: Vec<Value> =
        (0..layout.geometry.coordinates).map(|_| arguments.next()).collect::<Option<_>>()?;
    let is_gather = b.opcode().starts_with("TLD4");
    let handle = if !is_gather && b.take("B") {
        (b.generation() == Generation::Volta || b.immediate()? == 0).then_some(arguments.next()?)?
    } else {
        handle(b)?
    };
    // The shape and the channels, which the layout has read.
    for _ in 0..2 {
        b.peek().is_none().then_some(()).or_else(|| b.bare().map(drop))?;
    }
    let mut channel = |bit: u32| {
        let register = if layout.channels >> bit & 1 == 1 { written.next() } else { None };
        register.filter(|register| *register != ZERO).unwrap_or_else(|| b.temporary(Width::Word))
    };
    let results = Argument::Vector([0, 1, 2, 3].map(&mut channel).to_vec());
    let coordinate_type = if b.opcode().starts_with("TLD") && !is_gather { "s32" } else { "f32" };
    let mut operands = vec![results, place(b, handle, coordinates)];
    let opcode = if is_gather {
        b.choose(&[("R", "tld4.r"), ("G", "tld4.g"), ("B", "tld4.b"), ("A", "tld4.a")])?
    } else if b.take("LL") {
        operands.push(arguments.next()?.into());
        "tex.level"
    } else if b.take("LZ") {
        "tex.base"
    } else {
        "tex"
    };
    b.push(format!("{opcode}.{}.v4.f32.{coordinate_type}", layout.geometry.ptx).into(), operands);
    is_resident.is_none().then_some(())
}

/// `SULD` and `SUST`, on raw data.
pub fn surface(b: &mut Builder) -> Option<()> {
    (b.take("D") && b.take("BA")).then_some(())?;
    // PTX's surface accesses are coherent within the block too.
    b.ignore(&["STRONG", "CTA", "SM"]);
    let shape = b.take_with(geometry)?;
    let sizes = [
        ("U8", (".b8", 1)),
        ("U16", (".b16", 1)),
        ("32", (".b32", 1)),
        ("64", (".v2.b32", 2)),
        ("128", (".v4.b32", 4)),
    ];
    let (ty, words) = b.choose(&sizes).unwrap_or((".b32", 1));
    let outside = b.choose(&[("TRAP", ".trap"), ("IGN", ".zero")]).unwrap_or(".clamp");
    let results = if b.opcode() == "SULD" { Some(b.results(words)?) } else { None };
    let address = b
        .brackets("")
        .filter(|it| it.uniform.is_none() && it.offset == 0 && it.base_suffixes.is_empty())?;
    let mut coordinates = consecutive(address.base?, shape.coordinates);
    // PTX puts the layer first.
    coordinates.rotate_right(usize::from(shape.ptx.starts_with('a')));
    let data = Argument::Vector(match &results {
        Some(results) => results.clone(),
        None => b.words(words)?,
    });
    let handle = handle(b)?;
    let place = place(b, handle, coordinates);
    match results {
        Some(_) => emit!(b, ("suld.b.{}{ty}{outside}", shape.ptx), data, place),
        None => emit!(b, ("sust.b.{}{ty}{outside}", shape.ptx), place, data),
    }
    Some(())
}
