//! Which lane holds which element of a matrix that a warp keeps in its registers.
//!
//! A lane's share is its *fragment*. Every layout here repeats one tile: 8 groups of 4 lanes, in
//! which a group has a line of the matrix and each of its lanes a few neighbouring elements of that.

use super::matcher::Mnemonic;
use crate::isa::WARP_SIZE;

pub const GROUP_LANES: u32 = 4;
const GROUPS: u32 = WARP_SIZE / GROUP_LANES;
/// Each warp of a `wgmma` has this many rows.
pub const WARP_ROWS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// `A`, `B`, `C` or `D` of `D = A * B + C`.
    Named(char),
    /// The elements of a sparse `A` that are stored, without the gaps between them.
    StoredA,
    /// The matrices of `ldmatrix` and `stmatrix`, whose rows lie in shared memory.
    Moved { count: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment {
    pub part: Part,
    /// The position of its operand.
    pub operand: usize,
    pub rows: u32,
    pub columns: u32,
    pub registers: u32,
    /// The elements in a register, from its low bits up.
    pub packed: u32,
    /// The neighbouring elements that one lane has, in one register or two.
    pub run: u32,
    /// Whether a group's line is a column, and else a row.
    pub is_transposed: bool,
    /// Whether four warps share the matrix, each with [`WARP_ROWS`] of its rows.
    pub spans_warps: bool,
}

/// Where one register's first element lies, for lane 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corner {
    /// Which of several moved matrices it is in.
    pub matrix: u32,
    /// The line, to which a lane adds its group's number.
    pub line: u32,
    /// The place in the line, to which a lane adds a run for each lane before it in its group.
    pub place: u32,
}

impl Fragment {
    /// `registers` counts those of the vector operand at a position. The result is empty for a form
    /// whose layout is not of this kind, such as Volta's.
    pub fn all_of(mnemonic: &Mnemonic, registers: impl Fn(usize) -> Option<u32>) -> Vec<Fragment> {
        let Some(shape) = mnemonic.text.split('.').find_map(shape) else { return Vec::new() };
        let is_sparse = mnemonic.has("sp") || mnemonic.has("sp::ordered_metadata");
        let operands: &[(usize, char)] = match (mnemonic.opcode.name, shape) {
            ("mma", (8, 8, Some(4))) if mnemonic.has("f16") => &[],
            ("mma", _) => &[(1, 'A'), (2, 'B'), (3, 'C'), (0, 'D')],
            ("wgmma.mma_async", _) => &[(1, 'A'), (0, 'D')],
            (name @ ("ldmatrix" | "stmatrix"), (m, n, None)) => {
                let operand = usize::from(name == "stmatrix");
                let moved = registers(operand).and_then(|it| moved(mnemonic, [m, n], operand, it));
                return moved.into_iter().collect();
            }
            _ => &[],
        };
        let fragment = |&(operand, name): &(usize, char)| {
            let (m, n, k) = (shape.0, shape.1, shape.2?);
            let (part, rows, columns) = match name {
                'A' if is_sparse => (Part::StoredA, m, k / 2),
                'A' => (Part::Named(name), m, k),
                'B' => (Part::Named(name), k, n),
                _ => (Part::Named(name), m, n),
            };
            let (registers, spans_warps) = (registers(operand)?, m > WARP_ROWS);
            let elements = if spans_warps { WARP_ROWS } else { rows } * columns / WARP_SIZE;
            let packed = elements.checked_div(registers).filter(|it| it * registers == elements)?;
            let run = if matches!(name, 'A' | 'B') { packed } else { 2 };
            let is_transposed = name == 'B';
            (packed > 0 && run.is_multiple_of(packed)).then_some(Fragment {
                part,
                operand,
                rows,
                columns,
                registers,
                packed,
                run,
                is_transposed,
                spans_warps,
            })
        };
        operands.iter().filter_map(fragment).collect()
    }

    /// Tiles follow each other across the lines first, and then along them.
    pub fn corner(&self, register: u32) -> Corner {
        let lines = if self.is_transposed { self.columns } else { self.rows };
        let tiles_across = (lines.min(WARP_ROWS) / GROUPS).max(1);
        let for_each_run = self.run / self.packed;
        let (tile, within) = (register / for_each_run, register % for_each_run * self.packed);
        let (line, along) = (tile % tiles_across * GROUPS, tile / tiles_across);
        match self.part {
            Part::Moved { .. } => Corner { matrix: along, line, place: within },
            _ => Corner { matrix: 0, line, place: along * GROUP_LANES * self.run + within },
        }
    }

    /// The row and the column of the first element in a lane's register. The others follow along its line.
    pub fn element(&self, register: u32, lane: u32) -> [u32; 2] {
        let corner = self.corner(register);
        let line = corner.line + lane / GROUP_LANES;
        let place = corner.place + lane % GROUP_LANES * self.run;
        if self.is_transposed { [place, line] } else { [line, place] }
    }
}

fn moved(mnemonic: &Mnemonic, shape: [u32; 2], operand: usize, registers: u32) -> Option<Fragment> {
    let [rows, columns] = shape;
    let packed = match shape {
        [8, 8] => 2,
        [8 | 16, 16] if !mnemonic.has("s4") => 4,
        _ => return None,
    };
    Some(Fragment {
        part: Part::Moved { count: registers * packed * WARP_SIZE / (rows * columns) },
        operand,
        rows,
        columns,
        registers,
        packed,
        run: packed,
        is_transposed: mnemonic.has("trans"),
        spans_warps: false,
    })
}

/// Reads `m16n8k16` or `m8n8`.
fn shape(word: &str) -> Option<(u32, u32, Option<u32>)> {
    let size = |text: &str| text.parse().ok().filter(|size| (1..=256).contains(size));
    let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
    Some(match rest.split_once('k') {
        Some((n, k)) => (size(m)?, size(n)?, Some(size(k)?)),
        None => (size(m)?, size(rest)?, None),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A layout as CUTLASS states it: the digits of a number, lowest first, each with its base and its weight.
    fn weigh(mut number: u32, digits: &[(u32, u32)]) -> u32 {
        let mut sum = 0;
        for &(base, weight) in digits {
            (sum, number) = (sum + number % base * weight, number / base);
        }
        sum
    }

    /// CUTLASS numbers the elements down the columns, and keeps `B` transposed.
    #[test]
    fn products_agree_with_the_layouts_of_cutlass() {
        type Case = (&'static str, usize, u32, u32, &'static [(u32, u32)]);
        #[rustfmt::skip]
        let cases: [Case; 20] = [
            // The form, the operand, its registers, the weight of `lane % 4`, and the digits of an element's number.
            ("m16n8k16.row.col.f32.f16.f16.f32", 1, 4, 32, &[(2, 16), (2, 8), (2, 128)]),
            ("m16n8k16.row.col.f32.f16.f16.f32", 2, 2, 16, &[(2, 8), (2, 64)]),
            ("m16n8k16.row.col.f32.f16.f16.f32", 0, 4, 32, &[(2, 16), (2, 8)]),
            ("m16n8k16.row.col.f16.f16.f16.f16", 3, 2, 32, &[(2, 16), (2, 8)]),
            ("m16n8k8.row.col.f32.tf32.tf32.f32", 1, 4, 16, &[(2, 8), (2, 64)]),
            ("m16n8k8.row.col.f32.tf32.tf32.f32", 2, 2, 8, &[(2, 32)]),
            ("m8n8k4.row.col.f64.f64.f64.f64", 1, 1, 8, &[]),
            ("m8n8k4.row.col.f64.f64.f64.f64", 0, 2, 16, &[(2, 8)]),
            ("m16n8k16.row.col.f64.f64.f64.f64", 1, 8, 16, &[(2, 8), (4, 64)]),
            ("m16n8k16.row.col.f64.f64.f64.f64", 2, 4, 8, &[(4, 32)]),
            ("m16n8k32.row.col.s32.s8.s8.s32", 1, 4, 64, &[(4, 16), (2, 8), (2, 256)]),
            ("m16n8k32.row.col.s32.s8.s8.s32", 2, 2, 32, &[(4, 8), (2, 128)]),
            ("m16n8k64.row.col.s32.s4.s4.s32", 1, 4, 128, &[(8, 16), (2, 8), (2, 512)]),
            ("m16n8k256.row.col.s32.b1.b1.s32.xor.popc", 1, 4, 512, &[(32, 16), (2, 8), (2, 2048)]),
            ("m16n8k256.row.col.s32.b1.b1.s32.xor.popc", 2, 2, 256, &[(32, 8), (2, 1024)]),
            ("m16n8k64.row.col.s32.s8.s8.s32.sp", 2, 4, 32, &[(4, 8), (4, 128)]),
            ("m64n32k16.f32.f16.f16", 0, 16, 128, &[(2, 64), (2, 8), (4, 512)]),
            ("m64n32k16.f16.f16.f16", 0, 8, 128, &[(2, 64), (2, 8), (4, 512)]),
            ("m64n32k16.f32.f16.f16", 1, 4, 128, &[(2, 64), (2, 8), (2, 512)]),
            ("m64n32k8.f32.tf32.tf32", 1, 4, 64, &[(2, 8), (2, 256)]),
        ];
        for (form, operand, registers, lane_weight, digits) in cases {
            let name = if form.starts_with("m64") { "wgmma.mma_async" } else { "mma" };
            let mnemonic = Mnemonic::get(&format!("{name}.sync.aligned.{form}"), false).unwrap();
            let own = Fragment::all_of(&mnemonic, |at| (at == operand).then_some(registers))[0];
            assert_eq!(digits.iter().map(|it| it.0).product::<u32>(), registers * own.packed);
            for (lane, value) in
                (0..32).flat_map(|it| (0..registers * own.packed).map(move |v| (it, v)))
            {
                let [row, column] = own.element(value / own.packed, lane);
                let within = value % own.packed;
                let ours = match own.is_transposed {
                    true => (row + within) * own.columns + column,
                    false => (column + within) * own.rows + row,
                };
                let theirs = weigh(lane, &[(4, lane_weight), (8, 1)]) + weigh(value, digits);
                assert_eq!(ours, theirs, "{form}, operand {operand}, lane {lane}, value {value}");
            }
        }
    }
}
