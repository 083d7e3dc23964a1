//! Blackwell's tensor memory, and the matrix instructions that work in it.

use ptxls_syntax::sass::{OperandKind, Prefix};

use crate::ir::lift::modern::prelude::*;

fn group(b: &mut Builder) -> &'static str {
    if b.take("2CTA") { ".cta_group::2" } else { ".cta_group::1" }
}

fn address(b: &mut Builder) -> Option<Operand> {
    let address = b.brackets(Prefix::TensorMemory)?;
    let (base, offset) = b.address_parts(address, Width::Word)?;
    Some(Operand::Address(base, offset))
}

fn next_is(b: &Builder, wanted: Prefix) -> bool {
    b.peek().is_some_and(
        |operand| matches!(operand.kind, OperandKind::Memory { prefix, .. } if prefix == wanted),
    )
}

/// A factor's descriptor or its address in tensor memory, with its suffixes.
fn factor<'a>(b: &mut Builder<'a, '_>) -> Option<(Operand, &'a str)> {
    let operand = b.next().filter(|it| !it.has_sign())?;
    let argument = match &operand.kind {
        OperandKind::Memory { prefix, descriptor: None, address } if address.base.is_none() => {
            match prefix {
                Prefix::MatrixDescriptor if address.offset == 0 => {
                    b.read(address.uniform?, Width::Pair).into()
                }
                Prefix::TensorMemory => {
                    Operand::Address(b.read(address.uniform?, Width::Word), address.offset)
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((argument, operand.suffix()))
}

/// How a factor uses the buffer that keeps it between instructions.
fn collector(suffixes: &str, letter: char) -> Option<String> {
    let mut buffer = if letter == 'A' { "a".to_owned() } else { "b0".to_owned() };
    let (mut reuses, mut keeps) = (false, false);
    for suffix in suffixes.split_terminator('.') {
        match (suffix.strip_prefix(letter), suffix.strip_prefix("BUFFER")) {
            (Some("_REUSE"), _) => reuses = true,
            (Some("_KEEP"), _) => keeps = true,
            (_, Some(number @ ("1" | "2" | "3"))) if letter == 'B' => buffer = format!("b{number}"),
            _ => return None,
        }
    }
    let usage = [["discard", "fill"], ["lastuse", "use"]][usize::from(reuses)][usize::from(keeps)];
    Some(if suffixes.is_empty() { String::new() } else { format!(".collector::{buffer}::{usage}") })
}

/// `UTCHMMA`, `UTCIMMA`, `UTCQMMA` and `UTCOMMA`.
pub fn multiply_add(b: &mut Builder) -> Option<()> {
    b.approximate("the element types and sparsity are in the instruction descriptor, so this shows the dense form of one kind");
    let (is_pair, stationary, shift) =
        (b.instruction().has_modifier("2CTA"), b.spell("WS", ".ws"), b.spell("ASHIFT", ".ashift"));
    let (group, (first, first_use), (second, second_use)) = (group(b), factor(b)?, factor(b)?);
    // The sparsity metadata comes between the sum and the descriptor.
    let (sum, _, descriptor) =
        (address(b)?, address(b)?, b.uniform_run(Prefix::InstructionDescriptor, 1)?[0]);
    let mut operands = vec![sum, first, second, descriptor.into()];
    let is_scaled = next_is(b, Prefix::TensorMemory);
    let mut zero_columns = None;
    if is_scaled {
        operands.extend(
            b.uniform_run(Prefix::TensorMemory, 2)?
                .into_iter()
                .map(|scales| Operand::Address(scales, 0)),
        );
    } else if b.next_is_register() && stationary.is_empty() {
        operands.push(Operand::vector(b.words(if is_pair { 8 } else { 4 })?));
    } else if b.next_is_register() {
        zero_columns = Some(b.integer(Width::Pair)?.into());
    }
    operands.push(b.predicate()?.into());
    operands.extend(zero_columns);
    if b.peek().is_some() {
        operands.push(Value::Integer(b.immediate()?).into());
    }
    let kind = match (b.opcode, is_scaled) {
        (UTCHMMA, false) => "f16",
        (UTCIMMA, false) => "i8",
        (UTCQMMA, false) => "f8f6f4",
        (UTCQMMA, true) => "mxf8f6f4.block_scale",
        (UTCOMMA, true) => {
            let blocks = [
                ("4X", "mxf4nvf4.block_scale.scale_vec::4X"),
                ("BLOCK16", "mxf4nvf4.block_scale.block16"),
            ];
            b.choose(&blocks).unwrap_or("mxf4.block_scale")
        }
        _ => return None,
    };
    let collectors = collector(first_use, 'A')? + &collector(second_use, 'B')?;
    b.push_once(
        format!("tcgen05.mma{stationary}{group}.kind::{kind}{shift}{collectors}"),
        operands,
    );
    Some(())
}

/// `UTCBAR`.
pub fn commit(b: &mut Builder) -> Option<()> {
    let (group, multicast) = (group(b), b.spell("MULTICAST", ".multicast::cluster"));
    let mut operands = vec![b.address_of_width(Width::Word)?];
    b.word().filter(|unused| unused.is_zero())?;
    if !multicast.is_empty() {
        let blocks = b.word()?;
        operands.push(b.half(blocks, Word::Low).into());
    }
    b.push_once(
        format!("tcgen05.commit{group}.mbarrier::arrive::one.shared::cluster{multicast}.b64"),
        operands,
    );
    Some(())
}

/// `UTCCP`.
pub fn copy(b: &mut Builder) -> Option<()> {
    let group = (b.take("T") && b.take("S")).then(|| group(b))?;
    let shapes = [
        ("4dp256bit", ".4x256b"),
        ("128dp128bit", ".128x128b"),
        ("2x64dp128bit_lw02_lw13", ".64x128b.warpx2::02_13"),
        ("2x64dp128bit_lw01_lw23", ".64x128b.warpx2::01_23"),
        ("4x32dp128bit", ".32x128b.warpx4"),
    ];
    let shape = b.choose(&shapes).unwrap_or(".128x256b");
    let formats = b
        .choose(&[("U6x16P32", ".b8x16.b6x16_p32"), ("U4x16P64", ".b8x16.b4x16_p64")])
        .unwrap_or("");
    let operands = vec![address(b)?, factor(b).filter(|(_, suffixes)| suffixes.is_empty())?.0];
    b.push_once(format!("tcgen05.cp{group}{shape}{formats}"), operands);
    Some(())
}

/// `UTCSHIFT`.
pub fn shift(b: &mut Builder) -> Option<()> {
    let (group, operands) = (group(b), vec![address(b).filter(|_| b.take("DOWN"))?]);
    b.push_once(format!("tcgen05.shift{group}.down"), operands);
    Some(())
}

/// `LDTM` and `STTM`.
pub fn load_or_store(b: &mut Builder) -> Option<()> {
    let is_load = b.opcode == LDTM;
    // Each shape has the number of registers that a thread holds of it.
    let shapes = [
        ("16dp64bit", ("16x64b", 1)),
        ("16dp128bit", ("16x128b", 2)),
        ("16dp256bit", ("16x256b", 4)),
    ];
    let is_split = b.take_any(&["16dp32bit_t0_t15", "16dp32bit_t16_t31"]).is_some();
    let (shape, each) =
        if is_split { ("16x32bx2", 1) } else { b.choose(&shapes).unwrap_or(("32x32b", 1)) };
    let repeats =
        b.take_with(|modifier| modifier.strip_prefix('x')?.parse::<u8>().ok()).unwrap_or(1);
    let registers = (u32::from(repeats) * each).clamp(1, 128);
    let halves = is_split.then(|| {
        b.approximate("this moves the data of half the lanes, where PTX moves both halves at once");
        Operand::from(0)
    });
    let size = format!("sync.aligned.{shape}.x{repeats}");
    if is_load && let Some(order) = b.choose(ORDERS) {
        return load_and_compare(b, &format!("{size}{order}"), registers, halves);
    }
    let packing =
        b.choose(&[("PACK16BIT", ".pack::16b"), ("EXPAND16BIT", ".unpack::16b")]).unwrap_or("");
    let mut operands = match is_load {
        true => vec![Operand::vector(b.results(registers)?), address(b)?],
        false => vec![address(b)?, Operand::vector(b.words(registers)?)],
    };
    operands.splice(if is_load { 2..2 } else { 1..1 }, halves);
    let direction = if is_load { "ld" } else { "st" };
    b.push(generic(&format!("tcgen05.{direction}.{size}{packing}.b32")), operands);
    Some(())
}

const ORDERS: &[(&str, &str)] =
    &[("MIN", ".min"), ("MAX", ".max"), ("MINABS", ".min.abs"), ("MAXABS", ".max.abs")];

/// An `LDTM` that also finds the extreme of its values, or keeps only two of every four, or both.
/// Its first result holds the indexes of those that are kept, and then the extreme.
fn load_and_compare(
    b: &mut Builder,
    form: &str,
    columns: u32,
    halves: Option<Operand>,
) -> Option<()> {
    let (reduces, thins) = (b.take("STAT"), b.take("SPARSIFY") && b.take("U2") && b.take("2TO4"));
    let (ty, nan) =
        (b.choose(&[("F32", "f32"), ("S32", "s32")]).unwrap_or("u32"), b.spell("NAN", ".NaN"));
    let index_words = if thins { columns.div_ceil(32) } else { 0 };
    let mut indexes = b.results(index_words + u32::from(reduces)).filter(|it| !it.is_empty())?;
    let extreme = reduces.then(|| indexes.pop()).flatten();
    let values = Operand::vector(b.results(if thins { columns.div_ceil(2) } else { columns })?);
    let operands = (thins.then(|| Operand::vector(indexes)).into_iter())
        .chain([values])
        .chain(extreme.map(Into::into))
        .chain([address(b)?])
        .chain(halves);
    let reduction = if reduces { ".red" } else { "" };
    let mnemonic = match thins {
        true => format!("tcgen05.ld{reduction}.spcompress.{form}.sp::2:4{nan}.{ty}.b2"),
        false => format!("tcgen05.ld.red.{form}{nan}.{ty}"),
    };
    b.push(generic(&mnemonic), operands);
    Some(())
}

/// `UTCATOMSWS`, the step of `tcgen05.alloc` and `tcgen05.dealloc` that touches the map of columns.
/// Each bit of the map stands for 32 columns.
pub fn allocate(b: &mut Builder) -> Option<()> {
    b.approximate("PTX allocates and frees tensor memory only whole, with the bookkeeping that surrounds this step");
    let (group, [columns, start]) = (group(b), [(); 2].map(|()| b.temporary(Width::Word)));
    if b.take("FIND_AND_SET") && b.take("ALIGN") {
        let (succeeded, first, units) = (b.predicate_result()??, b.result(Width::Word)?, b.word()?);
        // PTX delivers the address through shared memory; the system reserves its first word.
        emit!(b, (ShiftLeft, B32), columns, units, 5);
        emit!(
            b,
            generic(&format!("tcgen05.alloc{group}.sync.aligned.shared::cta.b32")),
            Operand::Address(0.into(), 0),
            columns
        );
        emit!(
            b,
            Operator::Load(Access::new(Space::Shared, B32.ty)),
            start,
            Operand::Address(0.into(), 0)
        );
        emit!(b, (ShiftRight, U32), first, start, 5);
        b.copy_predicate(succeeded, TRUE);
        return Some(());
    }
    (b.take("AND") && b.next_is_discarded()).then(|| b.bare())??;
    emit!(b, (Not, B32), start, b.word()?);
    emit!(b, (And, B32), start, start, Value::Bits(0xffff));
    emit!(b, (CountOnes, B32), columns, start);
    emit!(b, (ShiftLeft, B32), columns, columns, 5);
    emit!(b, (ReverseBits, B32), start, start);
    emit!(b, (CountLeadingZeros, B32), start, start);
    emit!(b, (ShiftLeft, B32), start, start, 5);
    emit!(b, generic(&format!("tcgen05.dealloc{group}.sync.aligned.b32")), start, columns);
    Some(())
}

/// `UVIRTCOUNT`.
pub fn relinquish(b: &mut Builder) -> Option<()> {
    b.immediate().filter(|_| b.take("DEALLOC") && b.take("SMPOOL"))?;
    emit!(b, generic("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned"));
    Some(())
}
