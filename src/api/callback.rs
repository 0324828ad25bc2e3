//! What a stream's callback may do. CUDA forbids every call on its thread, so calls are refused and drops are put off.

use crate::driver::process;
use crate::error::{Error, Result};
use crate::runtime::kernels;
use crate::sync::Lock;
use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// What callbacks have dropped since the last call.
static DROPPED: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());
/// Whether `DROPPED` holds anything, to be read without its lock.
static ANY_DROPPED: AtomicBool = AtomicBool::new(false);

/// Runs `callback` with this thread marked as a callback's.
pub fn run(callback: impl FnOnce()) {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_IN_CALLBACK.set(self.0);
        }
    }
    let _restore = Restore(IS_IN_CALLBACK.replace(true));
    callback();
}

/// Every call that may reach the driver starts with this.
#[inline]
pub fn admit() -> Result<()> {
    kernels::note_caller(false);
    if IS_IN_CALLBACK.get() {
        return Err(Error::state("a stream's callback may drop this library's objects, but cannot call it"));
    }
    if ANY_DROPPED.load(Relaxed) {
        finish_drops();
    }
    Ok(())
}

#[cold]
fn finish_drops() {
    // In a forked child, another thread may have held the lock for ever.
    if !process::is_running() {
        return;
    }
    let mut waiting = DROPPED.hold();
    ANY_DROPPED.store(false, Relaxed);
    let objects = std::mem::take(&mut *waiting);
    // A drop may wait for a callback, which may need the lock.
    drop(waiting);
    drop(objects);
}

#[cold]
fn put_off(object: impl Send + 'static) {
    let mut waiting = DROPPED.hold();
    waiting.push(Box::new(object));
    ANY_DROPPED.store(true, Relaxed);
}

/// An object whose drop in a callback is left to the next call. `None` only during the drop.
#[derive(Clone)]
pub struct Held<T: Send + 'static>(Option<T>);

impl<T: Send> Held<T> {
    #[inline]
    pub fn new(object: T) -> Self {
        Self(Some(object))
    }
}

impl<T: Send> Deref for Held<T> {
    type Target = T;
    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("kept until the drop")
    }
}

impl<T: Send> DerefMut for Held<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("kept until the drop")
    }
}

impl<T: Send> Drop for Held<T> {
    #[inline]
    fn drop(&mut self) {
        if IS_IN_CALLBACK.get() {
            put_off(self.0.take());
        }
    }
}
