//! The CPU's clock, and a count of the bytes in use.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

/// The CPU seconds of the process, and how often this thread has slept or blocked.
#[cfg(target_os = "linux")]
pub fn read_cpu() -> (f64, libc::c_long) {
    // SAFETY: both structs are plain numbers, and the calls only fill them in.
    let (time, usage) = unsafe {
        let (mut time, mut usage): (libc::timespec, libc::rusage) = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time);
        (time, usage)
    };
    (time.tv_sec as f64 + time.tv_nsec as f64 / 1e9, usage.ru_nvcsw)
}

/// Elapsed time, which sees every wait: these systems do not count a thread's.
#[cfg(not(target_os = "linux"))]
pub fn read_cpu() -> (f64, i64) {
    static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    (START.get_or_init(std::time::Instant::now).elapsed().as_secs_f64(), 0)
}

static COUNTING: AtomicBool = AtomicBool::new(false);
static IN_USE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// Wrap the server's allocator in this to have memory measured. It counts only in untimed passes.
pub struct Counted<A>(pub A);

// SAFETY: every call is passed on unchanged.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counted<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        add(layout.size() as isize);
        self.0.alloc(layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        add(layout.size() as isize);
        self.0.alloc_zeroed(layout)
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        add(size as isize - layout.size() as isize);
        self.0.realloc(block, layout, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        add(-(layout.size() as isize));
        self.0.dealloc(block, layout)
    }
}

#[inline(always)]
fn add(bytes: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(IN_USE.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

/// The bytes that the action leaves allocated.
pub fn count_allocations(action: impl FnOnce()) -> isize {
    IN_USE.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    action();
    COUNTING.store(false, Relaxed);
    IN_USE.load(Relaxed).max(0)
}

/// The most bytes in use since the last call.
pub fn take_peak() -> isize {
    PEAK.swap(IN_USE.load(Relaxed), Relaxed).max(0)
}

pub fn counts_allocations() -> bool {
    let mut block = Vec::<u8>::new();
    count_allocations(|| std::hint::black_box(&mut block).reserve(1)) > 0
}
