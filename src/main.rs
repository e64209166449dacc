use std::process::ExitCode;

/// Decoding a large cluster is mostly small allocations on several threads, which old C libraries make slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    kubedrift::cli::run()
}
