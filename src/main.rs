/// Trees are many small allocations, which the system's allocator makes the slowest part of a check.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ptxls::run()
}
