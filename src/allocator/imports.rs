//! Memory that another library has lent us through DLPack.
//!
//! A producer orders the reuse of its memory only by the streams that it knows. So before the memory goes back, the host
//! waits for its users on any other stream. While a graph may use it, it does not go back at all.

use super::caller::{self, Allocator};
use super::current_lanes;
use crate::memory::{Lane, LastUses, Users};
use crate::runtime;
use crate::runtime::context::Context;
use crate::sync::Lock;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Names one import. Several may cover the same memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    /// It has fewer than 2^(class + 1) bytes. That bounds the search for those around an address.
    class: u32,
    start: usize,
    /// The address of its storage.
    storage: usize,
}

struct Lent {
    end: usize,
    /// The device whose streams the producer knows. `None` if it takes the memory for the CPU's, as on the host backend.
    producers_device: Option<usize>,
    users: Users,
}

static LIVE: Mutex<BTreeMap<Import, Lent>> = Mutex::new(BTreeMap::new());
/// A bit for each class that has a live import.
static CLASSES: AtomicU64 = AtomicU64::new(0);
/// Freed ones that a graph holds, with the allocator and the address by which each goes back.
static HELD: Mutex<Vec<(LastUses, Allocator, usize)>> = Mutex::new(Vec::new());

impl Import {
    pub fn start(start: usize, bytes: usize, storage: usize, producers_device: Option<usize>) -> Self {
        let (import, live) = (Self { class: bytes.max(1).ilog2(), start, storage }, &mut *LIVE.hold());
        live.insert(import, Lent { end: start + bytes, producers_device, users: Users::default() });
        CLASSES.fetch_or(1 << import.class, Relaxed);
        import
    }

    /// For a storage whose memory is no longer the import's to give back.
    pub fn abandon(self) {
        self.take();
    }

    fn take(self) -> Option<Lent> {
        let live = &mut *LIVE.hold();
        let lent = live.remove(&self);
        let first_of_class = live.range(Self { start: 0, storage: 0, ..self }..).next();
        if first_of_class.is_none_or(|(other, _)| other.class != self.class) {
            CLASSES.fetch_and(!(1 << self.class), Relaxed);
        }
        lent
    }

    /// `context` is the one that the memory was last known to be in.
    pub fn give_back(self, context: Option<&'static Context>, allocator: Allocator) {
        let Some(mut lent) = self.take() else { return };
        if let Some(context) = context.filter(|context| !context.life.was_reset()) {
            let (on_own_device, on_current_device) = current_lanes(context);
            for lane in [Some(on_own_device), on_current_device].into_iter().flatten() {
                lent.add_user(runtime::branch_of(lane).unwrap_or(lane));
            }
            if lent.producers_device.is_none() {
                let _ = context.life.wait_like_free();
            }
        }
        let uses = lent.users.finish(runtime::branch_of);
        if uses.are_held() {
            HELD.hold().push((uses, allocator, self.start));
        } else {
            wait_and_give_back(&uses, allocator, self.start);
        }
        give_back_unheld();
    }
}

impl Lent {
    fn add_user(&mut self, lane: &'static Lane) {
        let is_known = || runtime::cache_of(lane.life()).is_some_and(|cache| cache.lanes().is_known_elsewhere(lane));
        if !(self.producers_device == Some(lane.life().device) && is_known()) {
            self.users.add(lane);
        }
    }
}

#[inline(always)]
pub(super) fn are_any_live() -> bool {
    CLASSES.load(Relaxed) != 0
}

#[inline(always)]
pub(super) fn add_user_of(address: usize, lane: &'static Lane) {
    if are_any_live() {
        add_user_to_each(address, lane);
    }
}

#[inline(never)]
fn add_user_to_each(address: usize, lane: &'static Lane) {
    let (live, classes) = (&mut *LIVE.hold(), CLASSES.load(Relaxed));
    for class in (0..u64::BITS).filter(|class| classes >> class & 1 == 1) {
        let lowest = Import { class, start: address.saturating_sub(2 << class), storage: 0 };
        for (_, lent) in live.range_mut(lowest..=Import { class, start: address, storage: usize::MAX }) {
            if address < lent.end {
                lent.add_user(lane);
            }
        }
    }
}

/// Waits for the work on the freed imports that no graph holds, and has the boundary call their deleters.
pub(super) fn give_back_unheld() {
    let unheld: Vec<_> = HELD.hold().extract_if(.., |(uses, ..)| !uses.are_held()).collect();
    for (uses, allocator, address) in unheld {
        wait_and_give_back(&uses, allocator, address);
    }
}

fn wait_and_give_back(uses: &LastUses, allocator: Allocator, address: usize) {
    // A wait fails twice only on a device that has faulted, and that runs nothing any more.
    let _ = uses.wait() || uses.wait();
    caller::free(allocator, address);
}
