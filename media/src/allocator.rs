//! Makes glibc give freed memory back. It has no safe binding, so this is the only `unsafe` code of the project.
//!
//! Left alone, it keeps up to 64 MiB at the end of each thread's heap, and any amount before a block that is in use.
//! A large picture on another thread would come on top of that.
//!
//! mimalloc and jemalloc are no faster for this work, and mimalloc keeps more.

#![cfg_attr(all(target_os = "linux", target_env = "gnu"), expect(unsafe_code))]

/// From now on, a block of 4 MiB goes back when it is freed, and so does a heap's free end once it has 8 MiB.
pub(crate) fn keep_little() {
    // SAFETY: `mallopt` takes only numbers, and sets them under the allocator's lock.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}

/// Gives back the free pages between the blocks that are in use.
pub fn release_free_pages() {
    // SAFETY: `malloc_trim` takes only a number, and locks each heap while it works on it.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
