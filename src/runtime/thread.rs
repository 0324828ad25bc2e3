//! What the library keeps for each thread: its shelves, and the clean-up when it ends.

use crate::config::MAX_DEVICES;
use crate::driver::process;
use crate::memory::Shelf;
use crate::runtime::context::Context;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

struct BorrowedShelves {
    by_context: [Cell<Option<(&'static Context, &'static Shelf)>>; MAX_DEVICES],
    watched: Cell<bool>,
    ended: Cell<bool>,
}

crate::sync::lasting_local! {
    static SHELVES: BorrowedShelves = BorrowedShelves {
        by_context: [const { Cell::new(None) }; MAX_DEVICES],
        watched: Cell::new(false),
        ended: Cell::new(false),
    };
}

/// `None` while the thread ends, and for a context that was reset.
#[inline]
pub fn shelf(context: &'static Context) -> Option<&'static Shelf> {
    SHELVES.with(|shelves| match shelves.by_context[context.life.number % MAX_DEVICES].get() {
        Some((owner, shelf)) if owner.is(context) => Some(shelf),
        _ => borrow_shelf(shelves, context),
    })
}

#[cold]
fn borrow_shelf(shelves: &BorrowedShelves, context: &'static Context) -> Option<&'static Shelf> {
    if !shelves.watched.replace(true) {
        shelves.ended.set(!at_end(return_shelves));
    }
    if shelves.ended.get() || context.cache.is_forgotten() {
        return None;
    }
    let shelf = context.cache.occupy_shelf();
    shelves.by_context[context.life.number].set(Some((context, shelf)));
    Some(shelf)
}

fn return_shelves() {
    SHELVES.with(|shelves| {
        shelves.ended.set(true);
        for (context, shelf) in shelves.by_context.iter().filter_map(Cell::take) {
            context.cache.vacate_shelf(shelf);
        }
    });
}

type Cleanup = fn();

crate::sync::lasting_local! {
    /// `None` once the thread has begun to end.
    static CLEANUPS: ManuallyDrop<RefCell<Option<Vec<Cleanup>>>> = ManuallyDrop::new(RefCell::new(Some(Vec::new())));
}

/// Has `cleanup` run when this thread ends, the latest first. False if it is already ending.
pub fn at_end(cleanup: Cleanup) -> bool {
    fn run_all() {
        let cleanups = CLEANUPS.with(|cleanups| cleanups.take()).unwrap_or_default();
        for cleanup in cleanups.into_iter().rev() {
            cleanup();
        }
    }
    CLEANUPS.with(|cleanups| match &mut *cleanups.borrow_mut() {
        Some(list) if process::watch_thread(run_all) => {
            list.push(cleanup);
            true
        }
        _ => false,
    })
}
