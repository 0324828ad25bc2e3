//! Memory that another library has lent us through DLPack.
//!
//! A producer orders the reuse of its memory only by the streams that it knows. So before the memory goes back, the host
//! waits for its users on any other stream. While a graph may use it, it does not go back at all.

use super::caller::{self, Allocator};
use super::current_lanes;
use crate::memory::{Lane, LastUses, Users};
use crate::runtime::context::Context;
use crate::sync::Lock;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The memory of an import.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    /// It has fewer than 2^(class + 1) bytes. That bounds the search for those around an address.
    class: u32,
    start: usize,
    end: usize,
    /// The device whose streams the producer knows. `None` if it takes the memory for the CPU's, as on the host backend.
    producers_device: Option<usize>,
}

/// Names one import. A tensor that goes back and forth between libraries makes a chain of them with one span.
pub struct Import {
    span: Span,
    /// Counts the imports of the span.
    number: u64,
}

/// With more sets of users than this, a span merges its two oldest.
const MOST_USER_SETS: usize = 8;

/// The imports of one span.
#[derive(Default)]
struct Chain {
    live_imports: usize,
    last_number: u64,
    /// Each set counts for the imports up to its number. The numbers rise.
    users: Vec<(u64, Users)>,
}

impl Chain {
    fn latest_users(&mut self) -> &mut Users {
        if self.users.last().is_none_or(|(number, _)| *number != self.last_number) {
            self.users.push((self.last_number, Users::default()));
        }
        if self.users.len() > MOST_USER_SETS {
            let (_, oldest) = self.users.remove(0);
            self.users[0].1.add_all(&oldest);
        }
        &mut self.users.last_mut().expect("one was added").1
    }
}

static LIVE: Mutex<BTreeMap<Span, Chain>> = Mutex::new(BTreeMap::new());
/// A bit for each class that has a live import.
static CLASSES: AtomicU64 = AtomicU64::new(0);
/// Freed ones that a graph holds, with the allocator and the address by which each goes back.
static HELD: Mutex<Vec<(LastUses, Allocator, usize)>> = Mutex::new(Vec::new());

impl Import {
    pub fn start(start: usize, bytes: usize, producers_device: Option<usize>) -> Self {
        let (span, live) =
            (Span { class: bytes.max(1).ilog2(), start, end: start + bytes, producers_device }, &mut *LIVE.hold());
        let chain = live.entry(span).or_default();
        (chain.live_imports, chain.last_number) = (chain.live_imports + 1, chain.last_number + 1);
        CLASSES.fetch_or(1 << span.class, Relaxed);
        Self { span, number: chain.last_number }
    }

    /// For a storage whose memory is no longer the import's to give back.
    pub fn abandon(self) {
        self.take();
    }

    fn take(&self) -> Users {
        let (live, class) = (&mut *LIVE.hold(), self.span.class);
        let (chain, mut users) = (live.get_mut(&self.span).expect("an import ends once"), Users::default());
        chain.users.iter().filter(|(number, _)| *number >= self.number).for_each(|(_, set)| users.add_all(set));
        chain.live_imports -= 1;
        if chain.live_imports == 0 {
            live.remove(&self.span);
        }
        let first_of_class = live.range(Span { class, ..Span::default() }..).next();
        if first_of_class.is_none_or(|(other, _)| other.class != class) {
            CLASSES.fetch_and(!(1 << class), Relaxed);
        }
        users
    }

    /// `context` is the one that the memory was last known to be in.
    pub fn give_back(self, context: Option<&'static Context>, allocator: Allocator) {
        let mut users = self.take();
        if let Some(context) = context.filter(|context| !context.life.was_reset()) {
            let (on_own_device, on_current_device) = current_lanes(context);
            for lane in [Some(on_own_device), on_current_device].into_iter().flatten() {
                self.span.add_user(&mut users, lane.latest_branch().unwrap_or(lane));
            }
            if self.span.producers_device.is_none() {
                let _ = context.life.wait_like_free();
            }
        }
        let uses = users.finish(None);
        if uses.are_held() {
            HELD.hold().push((uses, allocator, self.span.start));
        } else {
            wait_and_give_back(&uses, allocator, self.span.start);
        }
        give_back_unheld();
    }
}

impl Span {
    fn add_user(self, users: &mut Users, lane: &'static Lane) {
        if !(self.producers_device == Some(lane.life().device) && lane.is_known_elsewhere()) {
            users.add(lane);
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
        let from = |start| Span { class, start, ..Span::default() };
        for (span, chain) in live.range_mut(from(address.saturating_sub(2 << class))..from(address.saturating_add(1))) {
            if address < span.end {
                span.add_user(chain.latest_users(), lane);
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
