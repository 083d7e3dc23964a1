//! Parses the `.ptx` files under a folder that `ptx-syntax` accepts, with each parser on one thread.
//!
//! Prints `[files, bytes, our seconds, its seconds]`, each time the median of five.

use std::hint::black_box;
use std::time::Instant;

use ptxls_syntax::{ItemKind, scan};

/// As in ptxls, and the same for both.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 5;

fn parse_ours(text: &str) {
    for (kind, range) in scan::items(text, ItemKind::PtxDeclarations) {
        black_box(ptxls_syntax::parse(kind.language(), &text[range]));
    }
}

fn parse_peer(text: &str) {
    let _ = black_box(ptx_syntax::parse_ptx(text));
}

fn main() {
    let folder = std::env::args_os().nth(1).expect("a folder of PTX as the argument");
    let texts: Vec<String> = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|extension| extension == "ptx"))
        .filter_map(|entry| std::fs::read_to_string(entry.path()).ok())
        .filter(|text| ptx_syntax::parse_ptx(text).is_ok())
        .collect();
    assert!(!texts.is_empty(), "ptx-syntax accepts no file there");

    let mut seconds = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        for (parse, seconds) in [parse_ours, parse_peer].iter().zip(&mut seconds) {
            let start = Instant::now();
            texts.iter().for_each(|text| parse(text));
            seconds.push(start.elapsed().as_secs_f64());
        }
    }
    let [ours, peer] = seconds.map(|mut seconds| {
        seconds.sort_by(f64::total_cmp);
        seconds[RUNS / 2]
    });
    let bytes: usize = texts.iter().map(String::len).sum();
    println!("[{}, {bytes}, {ours}, {peer}]", texts.len());
}
