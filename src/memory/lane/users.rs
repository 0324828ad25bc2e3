//! The streams that use a block, and so must pass it before it is used again.

use super::{Lane, LanePoint, Points};
use crate::driver::{ContextLife, Entered, RawStream, Status};
use crate::sync::Lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::*};

/// A block with this many users forgets those whose streams we have let go.
const MANY_USERS: usize = 8;

/// A lane that uses a block of another. While one exists, the lane stays with its stream.
pub struct LaneUse(&'static Lane);

impl LaneUse {
    pub fn new(lane: &'static Lane) -> Self {
        lane.users.fetch_add(1, Relaxed);
        Self(lane)
    }

    pub fn lane(&self) -> &'static Lane {
        self.0
    }
}

impl Clone for LaneUse {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl std::ops::Deref for LaneUse {
    type Target = Lane;
    fn deref(&self) -> &Lane {
        self.0
    }
}

impl Drop for LaneUse {
    fn drop(&mut self) {
        self.0.users.fetch_sub(1, Release);
    }
}

pub type LaneUses = smallvec::SmallVec<[LaneUse; 2]>;

/// A long-lived block would keep a lane for each stream that has ever been wrapped for it. So the lane of all unknown
/// streams comes to stand for those.
#[inline]
pub fn replace_let_go(users: &mut LaneUses) {
    if users.len() >= MANY_USERS
        && let Some(index) = users.iter().position(|user| user.was_let_go() && !user.is_closed())
    {
        let unknown = users.swap_remove(index).lanes.unordered();
        add_use(users, unknown);
    }
}

#[inline]
pub fn add_use(users: &mut LaneUses, user: &'static Lane) {
    if !users.iter().any(|known| known.is(user)) {
        users.push(LaneUse::new(user));
    }
}

/// For memory that is in no device cache: a pinned block, a plain one or an import. One record covers all work on a
/// stream until the memory is freed.
#[derive(Default)]
pub struct Users(LaneUses);

/// The work that freed memory must outlive.
pub struct LastUses(pub(in crate::memory) Points);

impl Users {
    /// `lane` is a stream's, or its branch in a capture.
    pub fn add(&mut self, lane: &'static Lane) {
        if self.0.iter().any(|known| known.is(lane)) {
            return;
        }
        // The branch of a raw stream is all that we know of that stream, until another has its handle.
        let is_replaced =
            |known: &Lane| known.unidentified_handle().is_none_or(|own| lane.unidentified_handle() == Some(own));
        self.0.retain(|known| !(known.has_gone_graph() && is_replaced(known)));
        replace_let_go(&mut self.0);
        add_use(&mut self.0, lane);
        // After the capture, the program works on the stream itself.
        if lane.is_branch() && lane.origin().is_ordered() {
            self.add(lane.origin());
        }
    }

    pub fn add_all(&mut self, others: &Self) {
        others.0.iter().for_each(|other| self.add(other.lane()));
    }

    /// At the free. Leaves out the streams of a context that the caller will wait for anyway.
    pub fn finish(&self, waited_for: Option<&ContextLife>) -> LastUses {
        let is_covered =
            |lane: &Lane| !lane.is_branch() && waited_for.is_some_and(|life| std::ptr::eq(lane.life, life));
        let lanes = self.0.iter().map(LaneUse::lane).flat_map(|lane| [Some(lane), lane.latest_branch()]).flatten();
        LastUses(lanes.filter(|lane| !is_covered(lane)).map(Lane::last_point).chain(unseen_uses()).collect())
    }
}

impl LastUses {
    /// Whether a graph that can still run is among them.
    pub fn are_held(&self) -> bool {
        self.0.iter().any(|point| point.is_held())
    }

    /// Waits on the host, and tells whether they are over. They are not while they are held, nor after a failure.
    pub fn wait(&self) -> bool {
        let has_run = |point: &LanePoint| point.wait() || point.lane.wait_for_context().is_ok();
        !self.are_held() && self.0.iter().all(has_run)
    }
}

static UNSEEN: Mutex<Vec<LanePoint>> = Mutex::new(Vec::new());
static ANY_UNSEEN: AtomicBool = AtomicBool::new(false);

/// For work that has just been queued on `stream`, and that finds its memory through pointers on the device. Until it
/// has run, it counts as a user of all that is freed.
pub fn note_unseen_operands(entered: &Entered, lane: &'static Lane, stream: RawStream) -> Status {
    let point = lane.fenced_point(entered, stream)?;
    let mut unseen = UNSEEN.hold();
    // Another thread may have noted a later point of the same lane meanwhile.
    *unseen = LanePoint::latest_of(unseen.iter().copied().chain([point]));
    ANY_UNSEEN.store(true, Relaxed);
    Ok(())
}

#[inline(always)]
pub fn any_unseen_operands() -> bool {
    ANY_UNSEEN.load(Relaxed)
}

pub(in crate::memory) fn unseen_uses() -> Vec<LanePoint> {
    if !any_unseen_operands() {
        return Vec::new();
    }
    let mut unseen = UNSEEN.hold();
    unseen.retain(|point| !point.poll());
    ANY_UNSEEN.store(!unseen.is_empty(), Relaxed);
    unseen.clone()
}
