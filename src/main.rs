use std::process::ExitCode;

/// Decoding a large cluster is mostly small allocations on several threads, which old C libraries make slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Loading frees large buffers as fast as it makes them. Handing those back at once saves a fifth of the peak.
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_immediate_size, 2048);
    kubedrift::cli::run()
}
