//! Which operands an instruction reads and writes, and how many registers each spans.

use ptxls_syntax::TextRange;
use ptxls_syntax::sass::{Address, Instruction, Operand, OperandKind, Register, RegisterClass};
use smallvec::SmallVec;

use super::effects::data_size;
use super::opcode::Widths;
use super::{Opcode, Space, geometry, matrix, opcode, texture};
use crate::isa::{Generation, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Role {
    pub is_written: bool,
    /// How many consecutive registers it stands for. For an address, how many its base does.
    pub registers: u32,
}

/// One role for each operand. An unknown opcode is taken to write its first register, and to use no pairs.
pub fn operand_roles(instruction: &Instruction, target: Target) -> SmallVec<[Role; 8]> {
    let row = opcode(instruction.opcode());
    let results = match (row, target.generation()) {
        // These generations put results where later ones have none, or fewer.
        (Some(Opcode { name: "BAR", .. }), Generation::Fermi | Generation::Kepler)
            if instruction.has_modifier("RED") =>
        {
            "rp"
        }
        (Some(Opcode { name: "TXQ", .. }), Generation::Volta) => "rr",
        _ => row.map_or("pr", |row| row.results),
    };
    let written = count_results(results, &instruction.operands);
    let mut roles: SmallVec<[Role; 8]> = (0..instruction.operands.len())
        .map(|index| Role { is_written: index < written, registers: 1 })
        .collect();
    if let Some(row) = row {
        widen(instruction, row, target, &mut roles);
    }
    roles
}

pub fn is_predicate(operand: &Operand) -> bool {
    operand.register().is_some_and(|it| {
        matches!(it.class, RegisterClass::Predicate | RegisterClass::UniformPredicate)
    })
}

fn is_predicate_file(operand: &Operand) -> bool {
    matches!(operand.kind, OperandKind::Word("PR" | "UPR"))
}

fn count_results(pattern: &str, operands: &[Operand]) -> usize {
    let fits = |letter: char, operand: &Operand| match operand.kind {
        OperandKind::Register(_) => is_predicate(operand) == (letter == 'p'),
        OperandKind::Word(word) => {
            letter == 'r' && (matches!(word, "PR" | "UPR" | "CC") || word.starts_with("Rpc"))
        }
        _ => false,
    };
    pattern.chars().fold(0, |count, letter| {
        count + usize::from(operands.get(count).is_some_and(|it| fits(letter, it)))
    })
}

/// The result's and the source's type of a conversion, with the defaults that listings leave out.
pub fn conversion_types<'t>(instruction: &Instruction<'t>) -> (&'t str, &'t str) {
    let is_float = |name: &&str| matches!(*name, "F16" | "BF16" | "F32" | "F64");
    let is_integer =
        |name: &&str| matches!(*name, "U8" | "S8" | "U16" | "S16" | "U32" | "S32" | "U64" | "S64");
    let mut floats = instruction.modifiers().filter(is_float);
    let mut integers = instruction.modifiers().filter(is_integer);
    let (mut float, mut integer) =
        (|| floats.next().unwrap_or("F32"), || integers.next().unwrap_or("S32"));
    match instruction.opcode().trim_start_matches('U') {
        "F2I" | "F2IP" => (integer(), float()),
        "I2F" | "I2FP" => (float(), integer()),
        "I2I" | "I2IP" => (integer(), integer()),
        "FRND" => {
            let both = float();
            (both, both)
        }
        _ => (float(), float()),
    }
}

fn widen(instruction: &Instruction, row: &Opcode, target: Target, roles: &mut [Role]) {
    let operands = &instruction.operands;
    let has = |modifier: &str| instruction.has_modifier(modifier);
    let is_volta = target.generation() == Generation::Volta;
    let typed = || pair_or_single(data_size(instruction) == 8);
    let (results, sources) = match row.widths {
        Widths::Double => (2, 2),
        Widths::DoubleSources => (1, 2),
        Widths::Typed => (typed(), typed()),
        Widths::TypedSources => (1, typed()),
        Widths::MultiplyAdd => (pair_or_single(has("WIDE")), 1),
        Widths::SpecialPair => (pair_or_single(is_volta && !has("32")), 1),
        Widths::FloatPairs => (2, 2),
        Widths::CodeAddress => (1, pair_or_single(is_volta)),
        Widths::Conversion => {
            let (result, source) = conversion_types(instruction);
            (pair_or_single(result.ends_with("64")), pair_or_single(source.ends_with("64")))
        }
        Widths::Data | Widths::Surface => {
            let words = data_size(instruction).div_ceil(4).min(4);
            (words, words)
        }
        Widths::MatrixCount => {
            let count = instruction
                .modifiers()
                .last()
                .and_then(|count| count.parse().ok())
                .unwrap_or(1)
                .clamp(1, 4);
            let registers = count * pair_or_single(has("MT1616"));
            (registers, registers)
        }
        Widths::TransactionBarrier => (2, pair_or_single(has("EXCH"))),
        Widths::TensorMemory => {
            (tensor_memory_registers(instruction), tensor_memory_registers(instruction))
        }
        Widths::TextureQuery => (1, pair_or_single(has("B"))),
        Widths::Single
        | Widths::Texture
        | Widths::Bulk
        | Widths::Matrix
        | Widths::TensorProduct => (1, 1),
    };
    for (role, operand) in roles.iter_mut().zip(operands) {
        role.registers = match &operand.kind {
            OperandKind::Memory { space: "gdesc", .. } => 2,
            OperandKind::Memory { space: "desc", descriptor: None, .. } => 2,
            OperandKind::Memory { address, .. } => address_registers(instruction, row, address),
            _ if is_predicate(operand) || operand.has_suffix("F32") => 1,
            _ if role.is_written => results,
            _ => sources,
        };
    }
    widen_by_position(instruction, row, target, roles);
}

/// Corrects the operands whose width depends on their place in the instruction.
fn widen_by_position(instruction: &Instruction, row: &Opcode, target: Target, roles: &mut [Role]) {
    let operands = &instruction.operands;
    let has = |modifier: &str| instruction.has_modifier(modifier);
    let first_source = roles.iter().take_while(|role| role.is_written).count();
    let mut set = |index: usize, registers: u32| {
        if let Some(role) = roles.get_mut(index) {
            role.registers = registers;
        }
    };
    match row.widths {
        Widths::MultiplyAdd
            if has("WIDE") || has("HI") && target.generation() == Generation::Volta =>
        {
            set(first_source + 2, 2);
        }
        Widths::Matrix => {
            let Some([a, b, c, d]) = matrix(instruction).map(|matrix| matrix.registers) else {
                return;
            };
            let has_only_descriptors =
                operands.get(1).is_some_and(|operand| operand.address().is_some());
            let sizes: &[u32] = match (row.name.ends_with("GMMA"), has_only_descriptors) {
                (true, true) => &[d, 4, c],
                (true, false) => &[d, a, 4, c],
                (false, _) => &[d, a, b, c],
            };
            sizes.iter().enumerate().for_each(|(index, &registers)| set(index, registers));
            if has("SF") && has("SP") {
                set(4, 2);
            }
        }
        Widths::Texture => {
            let Some(texture) = texture(instruction, target) else { return };
            for &(index, registers) in texture.results.iter().chain(&texture.arguments) {
                set(index, registers);
            }
            let is_uniform = |operand: &Operand| {
                operand.register().is_some_and(|it| it.class == RegisterClass::Uniform)
            };
            if let Some(handle) = operands.iter().position(is_uniform) {
                set(handle, 2);
            }
            texture.arguments.iter().for_each(|&(index, _)| roles[index].is_written = false);
        }
        Widths::Surface => {
            let Some(address) = operands.iter().position(|operand| operand.address().is_some())
            else {
                return;
            };
            set(address, instruction.modifiers().find_map(geometry).map_or(1, |it| it.coordinates));
            set(address + if row.name == "SULD" { 1 } else { 2 }, 1);
            if has("P") {
                let channels = instruction.modifiers().find(|it| matches!(*it, "R" | "RG" | "RGB"));
                set(
                    if row.name == "SULD" { 0 } else { 1 },
                    channels.map_or(4, |it| it.len() as u32),
                );
            }
        }
        Widths::Bulk if row.name.starts_with("UTMA") => {
            let dimensions =
                instruction.modifiers().find_map(|it| it.strip_suffix('D')?.parse::<u8>().ok());
            // One column and four rows.
            let dimensions = if has("GATHER4") || has("SCATTER4") { Some(5) } else { dimensions };
            // The tile's shared address and its barrier come before the coordinates.
            let leading = match row.name {
                "UTMALDG" => 2,
                "UTMAPF" => 0,
                _ => 1,
            };
            set(0, dimensions.map_or(2, |dimensions| leading + u32::from(dimensions)));
            set(1, 2);
        }
        Widths::Bulk => {
            set(0, 2);
            set(1, pair_or_single(instruction.mnemonic.text.contains(".S.G")));
        }
        // After the descriptor: two addresses of scales, a descriptor of zero columns, or a mask of lanes.
        Widths::TensorProduct => match operands.get(5) {
            Some(operand) if is_predicate(operand) => {}
            Some(operand) if operand.address().is_some() || has("WS") => set(5, 2),
            _ => set(5, if has("2CTA") { 8 } else { 4 }),
        },
        Widths::Single if row.name == "LDGSTS" => set(0, 1),
        _ => {}
    }
}

fn pair_or_single(is_pair: bool) -> u32 {
    1 + u32::from(is_pair)
}

fn address_registers(instruction: &Instruction, row: &Opcode, address: &Address) -> u32 {
    let is_narrow_space = matches!(row.memory, Some((Space::Local | Space::Constant, _)));
    let is_wide = instruction.has_modifier("E")
        && !is_narrow_space
        && !address.base_suffixes.contains(&"U32");
    pair_or_single(is_wide || address.base_suffixes.contains(&"64"))
}

fn tensor_memory_registers(instruction: &Instruction) -> u32 {
    let repeats = instruction
        .modifiers()
        .find_map(|it| it.strip_prefix('x')?.parse::<u8>().ok())
        .unwrap_or(1);
    let each = instruction.modifiers().find_map(|modifier| match modifier {
        "16dp128bit" => Some(2),
        "16dp256bit" => Some(4),
        _ => None,
    });
    (u32::from(repeats) * each.unwrap_or(1)).clamp(1, 128)
}

/// Consecutive registers that an instruction reads or writes. `RZ` and `PT` are never listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterUse {
    pub class: RegisterClass,
    pub first: u16,
    pub count: u16,
    pub is_written: bool,
    /// The operand or guard that names them.
    pub range: TextRange,
}

/// Every register that an instruction names, its guard too. A guarded write may leave the old value:
/// see [`super::is_conditional`].
pub fn register_uses(instruction: &Instruction, target: Target) -> SmallVec<[RegisterUse; 6]> {
    let mut uses = SmallVec::new();
    let mut add = |register: Option<Register>, count: u32, is_written: bool, range: TextRange| {
        if let Some(Register { class, index: Some(first) }) = register
            && count > 0
        {
            uses.push(RegisterUse { class, first, count: count as u16, is_written, range });
        }
    };
    if let Some(guard) = instruction.guard {
        add(guard.register, 1, false, guard.range);
    }
    for (operand, role) in instruction.operands.iter().zip(operand_roles(instruction, target)) {
        let range = operand.range;
        match &operand.kind {
            OperandKind::Register(register) => {
                add(Some(*register), role.registers, role.is_written, range)
            }
            OperandKind::Constant { address, .. } => {
                add(address.base.or(address.uniform), 1, false, range)
            }
            OperandKind::Memory { descriptor, address, .. } => {
                add(*descriptor, 2, false, range);
                add(address.base, role.registers, false, range);
                let is_offset = address.base_suffixes.contains(&"U32");
                add(address.uniform, if is_offset { 2 } else { role.registers }, false, range);
            }
            OperandKind::Word(file) if is_predicate_file(operand) => {
                let class = if *file == "PR" {
                    RegisterClass::Predicate
                } else {
                    RegisterClass::UniformPredicate
                };
                let mask = instruction.operands.last().and_then(Operand::integer).unwrap_or(0x7f);
                for index in (0..7).filter(|index| mask >> index & 1 == 1) {
                    add(Some(Register { class, index: Some(index) }), 1, role.is_written, range);
                }
            }
            _ => {}
        }
    }
    uses
}
