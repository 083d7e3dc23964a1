//! The checks of SASS, for listings that were written or patched by hand. Each kind has a file.

mod addresses;
mod checker;
mod gpgpu_sim;
mod item;
mod registers;

pub(super) use self::item::check_sass;
