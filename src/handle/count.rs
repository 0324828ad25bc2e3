//! Reference counts.

use super::Handle;
use crate::sync::atomic::{AtomicI32, fence};
use std::ops::Deref;
use std::sync::atomic::Ordering::*;

/// A reference count, as C sees it.
#[derive(Default)]
#[repr(transparent)]
pub struct Count(AtomicI32);

impl Count {
    #[inline]
    pub fn start(&self) {
        self.0.store(1, Relaxed);
    }

    pub fn get(&self) -> i32 {
        self.0.load(Relaxed)
    }

    /// Whether one reference is left. If so, what the others' holders wrote can be seen.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.0.load(Acquire) == 1
    }

    #[cfg(feature = "testing")]
    pub fn set(&self, count: i32) {
        self.0.store(count, Relaxed);
    }

    /// Aborts where the count would wrap, because the object could then be freed under its holders.
    #[inline]
    pub fn increment(&self) {
        if self.0.fetch_add(1, Relaxed) == i32::MAX {
            crate::error::warn("a reference count has overflowed");
            std::process::abort();
        }
    }

    /// True for the last reference, whose holder then sees what all the others wrote.
    #[inline]
    pub fn decrement(&self) -> bool {
        // A sole holder cannot race with anybody.
        let last = self.is_one() || self.0.fetch_sub(1, Release) == 1;
        fence(Acquire);
        last
    }
}

/// One counted reference.
pub struct Owned<T: Handle>(&'static T);

impl<T: Handle> Owned<T> {
    /// Takes over a reference that is already counted.
    #[inline]
    pub fn adopt(object: &'static T) -> Self {
        Self(object)
    }

    #[inline]
    pub fn share(object: &'static T) -> Self {
        object.retain();
        Self(object)
    }

    #[inline]
    pub fn object(&self) -> &'static T {
        self.0
    }

    /// Passes the reference to whoever will release it by hand.
    #[inline]
    pub fn keep(self) -> &'static T {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl<T: Handle> Clone for Owned<T> {
    fn clone(&self) -> Self {
        Self::share(self.0)
    }
}

impl<T: Handle> Deref for Owned<T> {
    type Target = T;
    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: Handle> Drop for Owned<T> {
    #[inline]
    fn drop(&mut self) {
        self.0.release();
    }
}

#[cfg(all(shuttle, test))]
mod interleavings {
    use super::Count;
    use shuttle::thread;
    use std::sync::Arc;

    #[test]
    fn exactly_one_holder_releases_the_last_reference() {
        let scenario = || {
            let count = Arc::new(Count::default());
            count.start();
            count.increment();
            let shared = count.clone();
            let other = thread::spawn(move || {
                shared.increment();
                assert!(!shared.decrement(), "this thread has another reference");
                shared.decrement()
            });
            assert_ne!(count.decrement(), other.join().unwrap());
        };
        shuttle::check_dfs(scenario, None);
    }
}
