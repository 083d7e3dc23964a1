//! The instructions whose operands are spread over the 32 lanes of a warp.

use anyhow::Result;

use super::float::{Format, NEAREST};
use super::memory::value_of;
use super::program::{Address, Matrix, MatrixOperation, WARP_SIZE};
use super::thread::{Spaces, Thread};

/// Each lane's words.
type Fragments = Vec<Vec<u64>>;

/// `threads` are a whole warp, all at this instruction.
pub(super) fn run(matrix: &Matrix, threads: &mut [Thread], spaces: &mut Spaces) -> Result<()> {
    let results = match matrix.operation {
        MatrixOperation::Load { ref address, is_transposed } => {
            load(address, is_transposed, matrix.destinations.len(), threads, spaces)?
        }
        MatrixOperation::Product { ref sources, factors, sums, depth } => {
            let read =
                |thread: &mut Thread| sources.iter().map(|it| thread.read(it, spaces)).collect();
            product(
                &threads.iter_mut().map(read).collect::<Result<Fragments>>()?,
                factors,
                sums,
                depth,
            )
        }
    };
    for (thread, words) in threads.iter_mut().zip(results) {
        matrix
            .destinations
            .iter()
            .zip(words)
            .for_each(|(destination, word)| thread.write(destination, word));
        thread.resume();
    }
    Ok(())
}

/// Eight lanes name the rows of each 8 by 8 matrix, and every lane gets two neighbours in one row.
fn load(
    address: &Address,
    is_transposed: bool,
    count: usize,
    threads: &mut [Thread],
    spaces: &mut Spaces,
) -> Result<Fragments> {
    let mut rows = Vec::new();
    for thread in &mut threads[..8 * count] {
        rows.push(
            thread.access(address, 16, false, spaces)?.chunks(2).map(value_of).collect::<Vec<_>>(),
        );
    }
    let word = |lane: usize, matrix: usize| {
        let (row, column) = (lane / 4, lane % 4 * 2);
        let element = |column: usize| {
            if is_transposed {
                rows[8 * matrix + column][row]
            } else {
                rows[8 * matrix + row][column]
            }
        };
        element(column) | element(column + 1) << 16
    };
    Ok((0..WARP_SIZE).map(|lane| (0..count).map(|matrix| word(lane, matrix)).collect()).collect())
}

/// `D = A × B + C` for 16 rows and 8 columns. Each sum is taken in double precision and rounded once.
fn product(lanes: &Fragments, factors: Format, sums: Format, depth: usize) -> Fragments {
    let half = |format: Format, word: u64, index: usize| {
        format.to_f64(word >> (16 * (index % 2)) & 0xffff)
    };
    let (b_start, c_start) = (depth / 4, depth / 4 + depth / 8);
    let a = |row: usize, k: usize| {
        half(factors, lanes[row % 8 * 4 + k % 8 / 2][row / 8 + k / 8 * 2], k)
    };
    let b =
        |k: usize, column: usize| half(factors, lanes[column * 4 + k % 8 / 2][b_start + k / 8], k);
    let results = |(lane, own): (usize, &Vec<u64>)| {
        let element = |index: usize| {
            let (row, column) = (lane / 4 + index / 2 * 8, lane % 4 * 2 + index % 2);
            let c = if sums == Format::F32 {
                sums.to_f64(own[c_start + index])
            } else {
                half(sums, own[c_start + index / 2], index)
            };
            sums.round_f64((0..depth).fold(c, |sum, k| sum + a(row, k) * b(k, column)), NEAREST)
        };
        match sums {
            Format::F32 => (0..4).map(element).collect(),
            _ => [0, 2].map(|index| element(index) | element(index + 1) << 16).to_vec(),
        }
    };
    lanes.iter().enumerate().map(results).collect()
}
