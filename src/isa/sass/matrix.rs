//! The shapes and element types of the tensor-core instructions, and so the sizes of their fragments.

use ptxls_syntax::sass::Instruction;

/// A multiply-add `D = A × B + C`, with types as PTX names them.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    pub a: &'static str,
    pub b: &'static str,
    pub c: &'static str,
    pub d: &'static str,
    /// How many registers a thread holds of A, B, C and D.
    pub registers: [u32; 4],
}

/// Each element type's modifier, PTX name, and bits in a register.
const ELEMENTS: &[(&str, &str, u32)] = &[
    ("F64", "f64", 64),
    ("F32", "f32", 32),
    ("S32", "s32", 32),
    ("TF32", "tf32", 32),
    ("F16", "f16", 16),
    ("BF16", "bf16", 16),
    ("E4M3", "e4m3", 8),
    ("E5M2", "e5m2", 8),
    ("E3M2", "e3m2", 8),
    ("E2M3", "e2m3", 8),
    ("E2M1", "e2m1", 8),
    ("S8", "s8", 8),
    ("U8", "u8", 8),
    ("S4", "s4", 4),
    ("U4", "u4", 4),
    ("B1", "b1", 1),
];

/// Reads `16816` or `64x8x16` as m, n and k.
pub fn matrix_shape(modifier: &str) -> Option<[u32; 3]> {
    let number = |text: &str| text.parse().ok().filter(|number| (1..=256).contains(number));
    if let Some((m, rest)) = modifier.split_once('x') {
        let (n, k) = rest.split_once('x')?;
        return Some([number(m)?, number(n)?, number(k)?]);
    }
    let with_rows = |prefix: &str, m: u32| Some([m, 8, number(modifier.strip_prefix(prefix)?)?]);
    with_rows("168", 16).or_else(|| with_rows("88", 8))
}

pub fn matrix(instruction: &Instruction) -> Option<Matrix> {
    let [m, n, k] = instruction.modifiers().find_map(matrix_shape)?;
    let element = |name: &str| ELEMENTS.iter().find(|row| row.0 == name).map(|row| (row.1, row.2));
    let mut named = instruction.modifiers().filter_map(element);
    let opcode = instruction.opcode();
    let is_stepped = instruction.modifiers().any(|modifier| modifier.starts_with("STEP"));
    let (d, c, a, b) = match opcode.chars().next()? {
        'H' if is_stepped => (named.next()?, named.next()?, element("F16")?, element("F16")?),
        'H' => {
            let (sum, factor) = (named.next()?, named.next().or(element("F16"))?);
            (sum, sum, factor, factor)
        }
        'Q' | 'O' => {
            let sum = named.next()?;
            (sum, sum, named.next()?, named.next()?)
        }
        'I' => (element("S32")?, element("S32")?, named.next()?, named.next()?),
        'B' => (element("S32")?, element("S32")?, element("B1")?, element("B1")?),
        _ => (element("F64")?, element("F64")?, element("F64")?, element("F64")?),
    };
    let thread_bits = if opcode.ends_with("GMMA") { 128 * 32 } else { 32 * 32 };
    let packing = if opcode == "OMMA" { 2 } else { 1 };
    let sparsity = if instruction.has_modifier("SP") { 2 } else { 1 };
    let bits = [m * k * a.1 / sparsity / packing, k * n * b.1 / packing, m * n * c.1, m * n * d.1];
    let registers =
        if is_stepped { [2; 4] } else { bits.map(|bits| (bits / thread_bits).clamp(1, 128)) };
    Some(Matrix { a: a.0, b: b.0, c: c.0, d: d.0, registers })
}
