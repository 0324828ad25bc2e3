//! The locks and atomics of the library, swapped for shuttle's under `--cfg shuttle`.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

#[cfg(all(shuttle, test))]
pub(crate) use shuttle::sync::{Mutex, RwLock, atomic};
#[cfg(not(all(shuttle, test)))]
pub(crate) use std::sync::{Mutex, RwLock, atomic};

/// Locks without regard to poison: one contained panic must not fail every later call.
pub(crate) trait Lock {
    type Guard<'a>
    where
        Self: 'a;
    fn hold(&self) -> Self::Guard<'_>;
}

impl<T> Lock for std::sync::Mutex<T> {
    type Guard<'a>
        = std::sync::MutexGuard<'a, T>
    where
        T: 'a;
    #[inline]
    fn hold(&self) -> Self::Guard<'_> {
        self.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[cfg(all(shuttle, test))]
impl<T> Lock for Mutex<T> {
    type Guard<'a>
        = shuttle::sync::MutexGuard<'a, T>
    where
        T: 'a;
    fn hold(&self) -> Self::Guard<'_> {
        self.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// # Note: lock order
///
/// A thread takes the allocator's locks in the order of these ranks, and never two of one rank. That rules out a
/// deadlock among them. Debug builds check it, and under shuttle the scheduler finds deadlocks itself.
///
/// The limit: the free mutex, which callers take too, a cache's turn and the driver's own locks have no rank.
pub(crate) mod rank {
    /// Giving pinned memory back to the driver.
    pub const PINNED_RELEASE: u32 = 0;
    pub const PINNED_BLOCKS: u32 = 1;
    pub const PLAIN_BLOCKS: u32 = 2;
    /// Giving device memory back to the driver.
    pub const PRESSURE: u32 = 3;
    pub const SOURCE: u32 = 4;
    pub const SHELVES: u32 = 5;
    pub const CAPTURES: u32 = 6;
    pub const REGISTRY: u32 = 7;
    pub const ARENA: u32 = 8;
    pub const TIMELINE: u32 = 9;
    pub const BRANCH: u32 = 10;
    pub const GRAPH: u32 = 11;
    pub const IDLE_EVENTS: u32 = 12;
    pub const DONORS: u32 = 13;
}

const CHECKS_RANKS: bool = cfg!(all(debug_assertions, not(shuttle)));

thread_local! {
    /// A bit for each rank that this thread holds.
    static HELD_RANKS: Cell<u32> = const { Cell::new(0) };
}

/// A mutex with a place in the lock order.
#[derive(Default)]
pub(crate) struct Ranked<T, const RANK: u32>(Mutex<T>);

pub(crate) struct RankedGuard<'a, T: 'a, const RANK: u32>(<Mutex<T> as Lock>::Guard<'a>);

impl<T, const RANK: u32> Lock for Ranked<T, RANK> {
    type Guard<'a>
        = RankedGuard<'a, T, RANK>
    where
        T: 'a;
    #[inline]
    fn hold(&self) -> Self::Guard<'_> {
        if CHECKS_RANKS {
            let held = HELD_RANKS.get();
            assert!(held >> RANK == 0, "lock order: rank {RANK} is taken under rank {}", held.ilog2());
            HELD_RANKS.set(held | 1 << RANK);
        }
        RankedGuard(self.0.hold())
    }
}

impl<T, const RANK: u32> Drop for RankedGuard<'_, T, RANK> {
    #[inline]
    fn drop(&mut self) {
        if CHECKS_RANKS {
            HELD_RANKS.set(HELD_RANKS.get() & !(1 << RANK));
        }
    }
}

impl<T, const RANK: u32> Deref for RankedGuard<'_, T, RANK> {
    type Target = T;
    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T, const RANK: u32> DerefMut for RankedGuard<'_, T, RANK> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A thread-local with no destructor, which callers' own destructors and exit handlers can still reach.
macro_rules! lasting_local {
    ($(#[$about:meta])* $visibility:vis static $name:ident: $type:ty = $start:expr;) => {
        const _: () = assert!(!std::mem::needs_drop::<$type>());
        thread_local!($(#[$about])* $visibility static $name: $type = const { $start });
    };
}
pub(crate) use lasting_local;

/// Lets other threads and the device get on, between two polls.
pub(crate) fn pause() {
    #[cfg(all(shuttle, test))]
    shuttle::thread::yield_now();
    #[cfg(not(all(shuttle, test)))]
    std::thread::sleep(std::time::Duration::from_micros(50));
}

/// Never the same for two threads, and still there while the thread ends.
pub(crate) fn thread_number() -> u64 {
    static LAST: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    thread_local!(static NUMBER: u64 = LAST.fetch_add(1, std::sync::atomic::Ordering::Relaxed) + 1);
    NUMBER.with(|number| *number)
}

#[cfg(all(test, debug_assertions, not(shuttle)))]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "rank 1 is taken under rank 2")]
    fn locks_taken_against_the_order_are_caught() {
        let (early, late) = (Ranked::<(), 1>::default(), Ranked::<(), 2>::default());
        drop((early.hold(), late.hold()));
        drop((late.hold(), early.hold()));
    }
}
