//! Textures and surfaces. SASS moves their texels as bits, so fetches are written with float results.

use ptxls_syntax::sass::{Address, BaseForm, OperandKind, Prefix, RegisterClass};

use super::atomic::{data_modifiers, typed};
use crate::ir::lift::modern::prelude::*;
use crate::ir::lift::modern::sources::data_register;
use crate::ir::lift::modifiers::UPDATES;
use crate::isa::sass::{geometry, texture};

/// The handle: a register, or the index of a word in a constant bank. The last `spared` operands are no part of it.
fn handle(b: &mut Builder, spared: usize) -> Option<Value> {
    let is_number = |b: &Builder| {
        b.left_over().1 > spared
            && b.peek().is_some_and(|it| matches!(it.kind, OperandKind::Hex(_)))
    };
    if b.next_is_register() {
        // A uniform handle is a pair, of which the low word names the texture.
        let is_pair = b.peek()?.register()?.class == RegisterClass::Uniform
            && !matches!(b.opcode, SULD | SUST | SURED);
        let handle = b.words(1 + u32::from(is_pair))?[0];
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

/// PTX pads three elements to four.
fn padded(mut elements: Vec<Value>) -> Vec<Value> {
    if elements.len() == 3 {
        elements.push(elements[2]);
    }
    elements
}

fn place(b: &mut Builder, handle: Value, coordinates: Vec<Value>) -> Operand {
    let wide = b.zero_extended(handle);
    let wide = if wide.number().is_some() {
        Value::Register(b.in_register(wide, Width::Pair))
    } else {
        wide
    };
    Operand::coordinates(wide, padded(coordinates))
}

/// The signed fields of a word that move each coordinate.
fn offsets(b: &mut Builder, packed: Value, dimensions: u32, is_gather: bool) -> Operand {
    let (spacing, length) = if is_gather { (8, 6) } else { (4, 4) };
    let fields = (0..dimensions as i32).map(|index| {
        let offset = b.temporary(Width::Word);
        emit!(b, (ExtractField, S32), offset, packed, index * spacing, length);
        offset
    });
    Operand::vector(padded(fields.collect()))
}

/// Takes the operands that name registers, and gives the registers of each run.
fn registers(
    b: &mut Builder,
    runs: &[(usize, u32)],
    role: Role,
) -> Option<std::vec::IntoIter<Value>> {
    let mut registers = Vec::new();
    for &(index, count) in runs {
        b.next_is_register().then(|| b.bare())??;
        let named = data_register(&b.instruction().operands[index])?;
        registers.extend(if role.writes() {
            b.write_run(named, count)
        } else {
            b.read_run(named, count)
        });
    }
    Some(registers.into_iter())
}

/// Takes the shape and the channels, which the layout has read.
fn skip_shape(b: &mut Builder) -> Option<()> {
    if b.opcode != TLD4S {
        geometry(b.bare()?.word()?)?;
        if b.peek().is_some() {
            b.bare()?;
        }
    }
    Some(())
}

/// `TEX`, `TLD`, `TLD4`, their forms with `S`, and `TXD`.
pub fn fetch(b: &mut Builder) -> Option<()> {
    let layout = texture(b.instruction(), b.generation())?;
    let (shape, has_gradients) = (layout.geometry, b.opcode == TXD);
    // Scheduling hints, and the layout's own modifier.
    b.ignore(&["SCR", "NODEP", "P", "T"]);
    if b.take("NDV") {
        b.approximate("the coordinates in the quad's other lanes pick the mipmap level, where `tex` reads the first");
    }
    b.optional_predicate_result()?.is_none().then_some(())?;
    let (mut written, mut arguments) =
        (registers(b, &layout.results, Role::Write)?, registers(b, &layout.arguments, Role::Read)?);
    let components = [("R", "tld4.r"), ("G", "tld4.g"), ("B", "tld4.b"), ("A", "tld4.a")];
    let gather = if matches!(b.opcode, TLD4 | TLD4S) { Some(b.choose(&components)?) } else { None };

    let leading_handle = if has_gradients && layout.is_bindless { arguments.next() } else { None };
    let mut coordinates: Vec<Value> =
        (0..shape.coordinates).map(|_| arguments.next()).collect::<Option<_>>()?;
    coordinates.rotate_right(usize::from(has_gradients && shape.is_array()));
    let handle = if layout.is_bindless && b.take("B") {
        (b.generation() == Generation::Volta || b.immediate()? == 0)
            .then_some(leading_handle.or_else(|| arguments.next())?)?
    } else {
        handle(b, 0)?
    };
    skip_shape(b)?;

    let mut extras: Vec<Operand> = Vec::new();
    let opcode = if let Some(gather) = gather {
        gather
    } else if has_gradients {
        let both: Vec<Value> = arguments.by_ref().collect();
        let along = |axis: usize| {
            Operand::vector(padded(both.iter().skip(axis).step_by(2).copied().collect()))
        };
        extras.extend([along(0), along(1)]);
        (both.len() as u32 == 2 * shape.dimensions()).then_some("tex.grad")?
    } else if b.take("LL") {
        // A level beyond the last is clamped, as in PTX.
        b.ignore(&["CL"]);
        extras.push(arguments.next()?.into());
        "tex.level"
    } else if b.take("LZ") {
        "tex.base"
    } else {
        "tex"
    };
    if b.take("AOFFI") {
        extras.push(offsets(b, arguments.next()?, shape.dimensions(), gather.is_some()));
    }
    let multisample = b.spell("MS", "ms");
    if !multisample.is_empty() {
        coordinates.insert(0, arguments.next().filter(|_| shape.dimensions() == 2)?);
    }
    if b.take("DC") {
        extras.push(arguments.next()?.into());
    }

    let is_half = layout.channels == 0xf
        && b.generation() == Generation::Volta
        && b.take("F16")
        && b.take("RN");
    let (result_type, count) = if is_half { ("v2.f16x2", 2) } else { ("v4.f32", 4) };
    let channel = |bit: u32| {
        let register = if layout.channels >> bit & 1 == 1 { written.next() } else { None };
        register.unwrap_or_else(|| b.temporary(Width::Word))
    };
    let results = Operand::vector((0..count).map(channel));
    let coordinate_type = if matches!(b.opcode, TLD | TLDS) { "s32" } else { "f32" };
    let operands = [results, place(b, handle, coordinates)].into_iter().chain(extras);
    b.push(
        generic(&format!("{opcode}.{}{multisample}.{result_type}.{coordinate_type}", shape.ptx)),
        operands,
    );
    Some(())
}

/// `TXQ`, for one size of a texture or a surface. Compilers read every other property from memory.
pub fn query(b: &mut Builder) -> Option<()> {
    b.ignore(&["SCR", "NODEP", "P", "T"]);
    // From Volta on, a first result would take the third and fourth values.
    if b.generation() == Generation::Volta {
        b.next_is_discarded().then(|| b.bare())??;
    }
    let (result, is_bindless) = (b.result(Width::Word)?, b.take("B"));
    let arguments = b.words(1 + u32::from(is_bindless))?;
    b.take_word("TEX_HEADER_DIMENSION").then_some(())?;
    let handle = match is_bindless {
        true => {
            (b.generation() == Generation::Volta || b.immediate()? == 0).then_some(arguments[0])?
        }
        false => handle(b, 1)?,
    };
    let size = [(1, "width"), (2, "height"), (4, "depth")];
    let (mask, texture) = (b.immediate()?, place(b, handle, Vec::new()));
    let (_, size) = size.into_iter().find(|row| row.0 == mask)?;
    emit!(
        b,
        generic(&format!("txq.level.{size}.b32")),
        result,
        texture,
        arguments[arguments.len() - 1]
    );
    Some(())
}

/// `SULD`, `SUST` and `SURED`. Without `.BA`, the first coordinate counts samples and not bytes.
pub fn surface(b: &mut Builder) -> Option<()> {
    let (is_formatted, counts_bytes) = (b.take_any(&["D", "P"])? == "P", b.take("BA"));
    match (b.opcode, is_formatted, counts_bytes) {
        (_, false, true) | (SUST, true, false) | (SURED, false, false) => {}
        _ => return None,
    }
    // PTX's surface accesses are coherent within the block too, and its reductions everywhere.
    b.ignore(&["STRONG", "CTA", "SM"]);
    let shape = b.take_with(geometry)?;
    let is_load = b.opcode == SULD;
    let (form, words) = if b.opcode == SURED {
        let update = b.choose(UPDATES)?;
        let access = typed(b, update, Space::Global);
        b.scope();
        // PTX leaves the sign of a sample to the surface's format.
        let (unit, ty) = match counts_bytes {
            true => ("b", data_modifiers(access)),
            false => ("p", format!(".b{}", 8 * access.bytes())),
        };
        (format!("sured.{unit}.{}.{}{ty}", update.word(), shape.ptx), access.bytes().div_ceil(4))
    } else if is_formatted {
        let (vector, words) = b.choose(&[("R", ("", 1)), ("RG", (".v2", 2))]).unwrap_or((".v4", 4));
        (format!("sust.p.{}{vector}.b32", shape.ptx), words)
    } else {
        let policies = [
            ("CG", ".cg"),
            ("CS", ".cs"),
            ("EF", ".cs"),
            ("CV", ".cv"),
            ("WT", ".wt"),
            ("SYS", if is_load { ".cv" } else { ".wt" }),
        ];
        let sizes = [
            ("U8", (".b8", 1)),
            ("U16", (".b16", 1)),
            ("32", (".b32", 1)),
            ("64", (".v2.b32", 2)),
            ("128", (".v4.b32", 4)),
        ];
        let (policy, (ty, words)) =
            (b.choose(&policies).unwrap_or(""), b.choose(&sizes).unwrap_or((".b32", 1)));
        (format!("{}.b.{}{policy}{ty}", if is_load { "suld" } else { "sust" }, shape.ptx), words)
    };
    let outside = b.choose(&[("TRAP", ".trap"), ("IGN", ".zero")]).unwrap_or(".clamp");
    let results = if is_load { Some(Operand::vector(b.results(words)?)) } else { None };
    let address = b
        .brackets(Prefix::None)
        .filter(|it| it.uniform.is_none() && it.offset == 0 && it.base_form == BaseForm::Plain)?;
    let mut coordinates = b.read_run(address.base?, shape.coordinates);
    // PTX puts the layer first.
    coordinates.rotate_right(usize::from(shape.is_array()));
    let data = match results {
        Some(results) => results,
        None if b.opcode == SURED => b.data(words)?,
        None => Operand::vector(b.words(words)?),
    };
    let handle = handle(b, 0)?;
    let place = place(b, handle, coordinates);
    b.push(
        generic(&format!("{form}{outside}")),
        if is_load { [data, place] } else { [place, data] },
    );
    Some(())
}
