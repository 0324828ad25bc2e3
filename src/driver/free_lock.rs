//! The mutex taken to give the device cache back to the driver.
//!
//! A driver free waits for running work. Callers hold this mutex while they launch a collective on
//! several devices, so that no such free can wait for a half-launched one.

/// Of the kind that knows its holder.
static mut MUTEX: libc::pthread_mutex_t = libc::PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

pub fn raw() -> *mut libc::pthread_mutex_t {
    &raw mut MUTEX
}

/// A thread that holds the mutex already goes on under that hold.
pub fn holding<T>(free: impl FnOnce() -> T) -> T {
    struct Unlock;
    impl Drop for Unlock {
        fn drop(&mut self) {
            // SAFETY: this thread locked the mutex below.
            unsafe { libc::pthread_mutex_unlock(raw()) };
        }
    }
    // SAFETY: the mutex is static and initialised.
    let _unlock = (unsafe { libc::pthread_mutex_lock(raw()) } == 0).then(|| Unlock);
    free()
}

/// 0 if the mutex was free, and else why it could not be had at once.
fn probe() -> i32 {
    // SAFETY: the mutex is static and initialised, and is unlocked only if this thread has just locked it.
    unsafe {
        match libc::pthread_mutex_timedlock(raw(), &libc::timespec { tv_sec: 0, tv_nsec: 0 }) {
            0 => libc::pthread_mutex_unlock(raw()),
            reason => reason,
        }
    }
}

/// Whether any thread, this one included, holds the mutex just now.
pub fn is_taken() -> bool {
    probe() != 0
}

pub fn is_held_by_this_thread() -> bool {
    probe() == libc::EDEADLK
}
