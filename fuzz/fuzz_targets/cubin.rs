//! Any bytes may lie beside a listing as its cubin.
#![no_main]

libfuzzer_sys::fuzz_target!(|cubin: &[u8]| {
    ptxls::internals::translate(include_str!("../../examples/dot.sass"), cubin);
});
