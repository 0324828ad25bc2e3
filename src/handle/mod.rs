//! The objects behind handles: counted, and recycled instead of freed.
//!
//! An object's memory keeps its type for the life of the process. That makes a new handle cheap,
//! and a stale one safe to look at: its tag says that it was freed. `THC_DEBUG` delays recycling,
//! so that the tag says so until [`QUARANTINED`] more objects of its type have been freed.

mod count;

pub use count::{Count, Owned};

use crate::driver::process;
use crate::runtime::is_debugging;
use crate::sync::Lock;
use crossbeam_utils::atomic::AtomicCell;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The most spare objects of a type that one thread keeps.
const MAX_SPARES: usize = 128;
/// How many freed objects of a type `THC_DEBUG` keeps from reuse.
pub const QUARANTINED: usize = 1 << 15;

pub trait Handle: Default + Sync + 'static {
    const NAME: &'static str;
    /// The tag of a live object of this type.
    const LIVE: u32;
    fn tag(&self) -> &Tag<Self>;
    fn pool() -> &'static Pool<Self>;
    /// Those of the calling thread.
    fn with_spares<R>(work: impl FnOnce(&Spares<Self>) -> R) -> R;
    fn retain(&self);
    fn release(&'static self);
    fn describe(&self) -> String;
    /// If one reference is left and it is known not to be the caller's: whose it is, in words.
    fn last_holder(&self) -> Option<&'static str> {
        None
    }
}

/// A caller may pass a handle of another type, and then that object is read at the place of this one's tag. So a tag's
/// state lies in the first 64 bytes, where each of the other types has a field and no padding.
#[repr(C)]
pub struct Tag<T: 'static> {
    state: AtomicU32,
    next_spare: AtomicCell<Option<&'static T>>,
}

impl<T> Default for Tag<T> {
    fn default() -> Self {
        Self { state: AtomicU32::new(0), next_spare: AtomicCell::new(None) }
    }
}

/// One thread's spare objects. It has no destructor, so it can be reached while the thread ends.
pub struct Spares<T: 'static> {
    first: Cell<Option<&'static T>>,
    /// How many more spares it may keep. That is 0 until the thread's end is watched, and again once it has ended.
    room: Cell<usize>,
    watched: Cell<bool>,
}

impl<T> Spares<T> {
    pub const fn new() -> Self {
        Self { first: Cell::new(None), room: Cell::new(0), watched: Cell::new(false) }
    }
}

pub struct Pool<T: 'static> {
    shared: Mutex<Vec<&'static T>>,
    /// With `THC_DEBUG`, every object ever made.
    every_object: Mutex<Vec<&'static T>>,
    /// With `THC_DEBUG`, the objects that were freed last, oldest first.
    quarantine: Mutex<VecDeque<&'static T>>,
    /// The chain of objects freed while the process exits, or in a forked child.
    last_retired: AtomicCell<Option<&'static T>>,
}

/// Gives a handle type its pool.
macro_rules! pool {
    ($type:ty) => {
        #[inline]
        fn pool() -> &'static $crate::handle::Pool<Self> {
            static POOL: $crate::handle::Pool<$type> = $crate::handle::Pool::new();
            &POOL
        }

        #[inline(always)]
        fn with_spares<R>(work: impl FnOnce(&$crate::handle::Spares<Self>) -> R) -> R {
            $crate::sync::lasting_local!(
                static SPARES: $crate::handle::Spares<$type> = $crate::handle::Spares::new();
            );
            SPARES.with(work)
        }
    };
}
pub(crate) use pool;

impl<T: Handle> Pool<T> {
    pub const fn new() -> Self {
        Self {
            shared: Mutex::new(Vec::new()),
            every_object: Mutex::new(Vec::new()),
            quarantine: Mutex::new(VecDeque::new()),
            last_retired: AtomicCell::new(None),
        }
    }

    #[cold]
    fn take_shared(&self) -> &'static T {
        // In a forked child, another thread may have held the lock for ever.
        if process::is_forked() {
            return Box::leak(Box::default());
        }
        self.shared.hold().pop().unwrap_or_else(|| {
            let object = &*Box::leak(Box::default());
            if is_debugging() {
                self.every_object.hold().push(object);
            }
            object
        })
    }

    #[cold]
    fn put_shared(&self, object: &'static T) {
        if !process::is_running() {
            // No lock may be taken, but a leak checker must still find the object.
            return object.tag().next_spare.store(self.last_retired.swap(Some(object)));
        }
        if is_debugging() {
            return self.put_in_quarantine(object);
        }
        self.shared.hold().push(object);
        T::with_spares(|spares| {
            if !spares.watched.replace(true) && crate::runtime::thread::at_end(|| T::pool().hand_back()) {
                spares.room.set(MAX_SPARES);
            }
        });
    }

    fn put_in_quarantine(&self, object: &'static T) {
        let mut quarantine = self.quarantine.hold();
        if quarantine.len() == QUARANTINED {
            self.shared.hold().extend(quarantine.pop_front());
        }
        quarantine.push_back(object);
    }

    fn hand_back(&self) {
        T::with_spares(|spares| {
            spares.room.set(0);
            self.shared
                .hold()
                .extend(std::iter::successors(spares.first.take(), |spare| spare.tag().next_spare.load()));
        });
    }

    /// With `THC_DEBUG`, a line for each live object.
    pub fn describe_live(&self) -> Vec<String> {
        let every_object = self.every_object.hold();
        let live = every_object.iter().filter(|object| is_live(**object));
        live.map(|object| format!("{} {:p}: {}", T::NAME, *object, object.describe())).collect()
    }
}

/// An object with its fields as its last user left them.
#[inline]
pub fn create<T: Handle>() -> &'static T {
    let spare = T::with_spares(|spares| {
        let spare = spares.first.get()?;
        spares.first.set(spare.tag().next_spare.load());
        spares.room.set(spares.room.get() + 1);
        Some(spare)
    });
    let object = spare.unwrap_or_else(|| T::pool().take_shared());
    mark_live(object);
    object
}

pub fn mark_live<T: Handle>(object: &T) {
    object.tag().state.store(T::LIVE, Relaxed);
}

#[inline]
pub fn recycle<T: Handle>(object: &'static T) {
    object.tag().state.store(!T::LIVE, Relaxed);
    let kept = T::with_spares(|spares| {
        let Some(room) = spares.room.get().checked_sub(1) else { return false };
        object.tag().next_spare.store(spares.first.replace(Some(object)));
        spares.room.set(room);
        true
    });
    if !kept {
        T::pool().put_shared(object);
    }
}

#[inline]
pub fn is_live<T: Handle>(object: &T) -> bool {
    object.tag().state.load(Relaxed) == T::LIVE
}

pub fn was_freed<T: Handle>(object: &T) -> bool {
    object.tag().state.load(Relaxed) == !T::LIVE
}
