//! Views under shuttle, which decides the order of every access to a reference count.

use super::{REFCOUNTED, Storage};
use crate::handle::{self, Handle};
use shuttle::thread;
use std::sync::atomic::Ordering::Relaxed;

/// Not from the pool, whose objects would outlive one schedule.
fn empty_storage() -> &'static Storage {
    let storage = &*Box::leak(Box::<Storage>::default());
    handle::mark_live(storage);
    storage.count.start();
    storage.flag.store(REFCOUNTED, Relaxed);
    storage
}

#[test]
fn a_view_freed_meanwhile_is_not_taken_for_the_last_holder() {
    let scenario = || {
        let (base, view) = (empty_storage(), empty_storage());
        view.become_view_of(base);
        let other = thread::spawn(move || view.release());
        assert_eq!(base.last_holder(), None);
        other.join().unwrap();
        assert_eq!((base.count.get(), base.pins.load(Relaxed)), (1, 0));
    };
    shuttle::check_dfs(scenario, None);
}
