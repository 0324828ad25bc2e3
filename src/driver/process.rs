//! The life of the process: a forked child and an exiting process must leave the driver alone.

use super::loaded::SymbolScope;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const RUNNING: u8 = 0;
const FORKED: u8 = 1;
const EXITING: u8 = 2;

static PHASE: AtomicU8 = AtomicU8::new(RUNNING);
static AT_EXIT: OnceLock<fn()> = OnceLock::new();

/// False once freeing must do nothing: the driver, and locks held by other threads, are unusable.
#[inline]
pub fn is_running() -> bool {
    PHASE.load(Relaxed) == RUNNING
}

#[inline]
pub fn is_forked() -> bool {
    PHASE.load(Relaxed) == FORKED
}

pub fn is_main_thread() -> bool {
    // SAFETY: neither call has preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() }
}

/// Has `at_end` run when this thread ends, but not when the process exits: exit handlers still need
/// the current stream. Every thread must give the same function. False if that cannot be arranged.
///
/// It uses a pthread key, because a key that is first set inside another key's destructor still gets its own
/// destructor run. A thread-local would not.
pub fn watch_thread(at_end: fn()) -> bool {
    type Watch = (libc::pthread_key_t, fn());
    static KEY: OnceLock<Option<Watch>> = OnceLock::new();
    extern "C" fn on_end(_: *mut c_void) {
        // In a forked child, other threads' locks are held for ever.
        if let Some(Some((_, at_end))) = KEY.get().filter(|_| is_running()) {
            let _ = std::panic::catch_unwind(at_end);
        }
    }
    let key = KEY.get_or_init(|| {
        // A plug-in that has linked us statically lacks our `nodelete` flag.
        SymbolScope::keep_loaded(on_end as *const () as usize);
        let mut key = 0;
        // SAFETY: the destructor stays mapped.
        (unsafe { libc::pthread_key_create(&mut key, Some(on_end)) } == 0).then_some((key, at_end))
    });
    // SAFETY: the key is never deleted, and the value only has to be other than NULL.
    key.is_some_and(|(key, _)| unsafe { libc::pthread_setspecific(key, std::ptr::dangling::<u8>().cast()) } == 0)
}

/// Call after the driver has started, so that `at_exit` runs before the driver's own teardown.
pub fn watch(at_exit: fn()) {
    extern "C" fn in_child() {
        PHASE.store(FORKED, Relaxed);
    }
    extern "C" fn on_exit() {
        if PHASE.compare_exchange(RUNNING, EXITING, Relaxed, Relaxed).is_ok() {
            let _ = std::panic::catch_unwind(|| AT_EXIT.get().map(|hook| hook()));
        }
    }
    if AT_EXIT.set(at_exit).is_ok() {
        // SAFETY: both functions live as long as the process: the library is linked `nodelete`.
        unsafe {
            libc::pthread_atfork(None, None, Some(in_child));
            libc::atexit(on_exit);
        }
    }
}
