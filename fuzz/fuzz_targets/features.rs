//! The editor's features end on any text, wherever the cursor is.
#![no_main]

fn ask(text: &str) {
    let mut random = fastrand::Rng::with_seed(text.len() as u64);
    let offsets = [(); 8].map(|()| text.floor_char_boundary(random.usize(..=text.len())));
    ptxls::internals::features(text, &offsets);
}

ptxls_fuzz::text_target!(ask);
