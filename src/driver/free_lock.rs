//! The mutex taken around every driver free.
//!
//! A driver free waits for running work. Callers hold this mutex while they launch a collective on
//! several devices, so that no free can wait for a half-launched one.

static mut MUTEX: libc::pthread_mutex_t = libc::PTHREAD_MUTEX_INITIALIZER;

pub fn raw() -> *mut libc::pthread_mutex_t {
    &raw mut MUTEX
}

pub fn holding<T>(free: impl FnOnce() -> T) -> T {
    struct Unlock;
    impl Drop for Unlock {
        fn drop(&mut self) {
            // SAFETY: this thread locked the mutex below.
            unsafe { libc::pthread_mutex_unlock(raw()) };
        }
    }
    // SAFETY: the mutex is static and initialised.
    unsafe { libc::pthread_mutex_lock(raw()) };
    let _unlock = Unlock;
    free()
}

/// Whether any thread, this one included, holds the mutex just now.
pub fn is_taken() -> bool {
    // SAFETY: the mutex is static and initialised, and is unlocked only if this thread has just locked it.
    unsafe { libc::pthread_mutex_trylock(raw()) != 0 || libc::pthread_mutex_unlock(raw()) != 0 }
}
