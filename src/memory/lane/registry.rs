//! Which lane belongs to which stream.
//!
//! The driver reuses handles, so a handle names a lane only while we hold the stream. Otherwise the
//! driver's stream id does.

use super::{Lane, LaneKind, Lanes, NO_STREAM_ID};
use crate::driver::{ContextLife, Entered, RawStream, Status};
use crate::memory::counters::Counters;
use crate::memory::{BlockTable, LaneId, MAX_LANES, boxed};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::*;
use once_cell::race::OnceBox;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

const DEFAULT: LaneId = LaneId(0);
const UNORDERED: LaneId = LaneId(1);
const UNKNOWN_GRAPHS: LaneId = LaneId(2);
const SPARE: LaneId = LaneId(3);
/// Callers' streams may never be seen again, so they cannot have every lane.
const MAX_FOREIGN_LANES: usize = MAX_LANES / 2;
/// Nor can graphs.
const MAX_BRANCH_LANES: usize = MAX_LANES / 4 * 3;
/// While there is room for another lane, a new stream looks at so many that were let go.
const VACANCY_LOOKS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    /// Ours, and never destroyed.
    Immortal,
    /// Ours, and destroyed by its last holder.
    Owned,
    Foreign,
}

/// The stream that has a lane, or had it last.
struct Tenancy {
    ownership: Ownership,
    /// The stream objects that keep the stream alive.
    holders: usize,
    blocking: bool,
    stream_id: Option<u64>,
    handle: RawStream,
    /// Whether it is in the queue of those that were let go.
    is_queued: bool,
}

#[derive(Default)]
pub struct Registry {
    by_handle: BTreeMap<usize, LaneId>,
    by_stream_id: BTreeMap<u64, LaneId>,
    tenancies: BTreeMap<u16, Tenancy>,
    /// The last handle of each caller's stream, with its lane.
    foreign: BTreeSet<(usize, u16)>,
    /// The lanes whose streams were let go, the earliest first.
    let_go: VecDeque<LaneId>,
    /// How many of the streams that we hold are blocking.
    blocking: usize,
}

impl Registry {
    fn queue_as_let_go(&mut self, id: LaneId) {
        if self.tenancies.get_mut(&id.0).is_some_and(|tenancy| !std::mem::replace(&mut tenancy.is_queued, true)) {
            self.let_go.push_back(id);
        }
    }
}

impl Lanes {
    pub(in crate::memory) fn new(
        life: &'static ContextLife,
        table: &'static BlockTable,
        counters: &'static Counters,
    ) -> &'static Self {
        let (slots, (count, registry, donors, captures)) = (Box::leak(boxed()), Default::default());
        let has_captured_blocking_stream = false.into();
        let lanes =
            Self { life, table, counters, slots, count, registry, donors, captures, has_captured_blocking_stream };
        let lanes = &*Box::leak(Box::new(lanes));
        for kind in [LaneKind::Ordered, LaneKind::Unordered, LaneKind::Branch, LaneKind::Spare] {
            lanes.add(kind, MAX_LANES);
        }
        lanes.default_lane().attach(RawStream::NULL, true, true);
        lanes.of_unknown_graphs().become_branch(None, lanes.unordered(), RawStream::NULL);
        lanes
    }

    pub(super) fn count(&self) -> usize {
        self.count.load(Acquire)
    }

    #[inline(always)]
    pub(in crate::memory) fn get(&self, id: LaneId) -> &'static Lane {
        self.slots[usize::from(id.0)].get().expect("only existing lanes are named")
    }

    #[inline]
    pub fn default_lane(&self) -> &'static Lane {
        self.get(DEFAULT)
    }

    /// For a stream that cannot be identified.
    pub fn unordered(&self) -> &'static Lane {
        self.get(UNORDERED)
    }

    pub(in crate::memory) fn spare(&self) -> &'static Lane {
        self.get(SPARE)
    }

    /// The branch for graphs that could not be given one of their own. Nothing is allocated on it.
    pub(in crate::memory) fn of_unknown_graphs(&self) -> &'static Lane {
        self.get(UNKNOWN_GRAPHS)
    }

    pub(in crate::memory) fn all(&self) -> impl Iterator<Item = &'static Lane> + Clone + use<> {
        self.slots[..self.count()].iter().filter_map(OnceBox::get)
    }

    pub fn knows_only_default_stream(&self) -> bool {
        self.count() == usize::from(SPARE.0) + 1
    }

    pub fn any_capturing(&self) -> bool {
        self.all().any(Lane::is_capturing)
    }

    /// If so, another thread may begin a capture at any time.
    pub fn has_seen_captures(&self) -> bool {
        self.any_capturing() || self.all().any(Lane::has_been_captured)
    }

    /// Whether a caller has used a stream that we cannot ask about its capture.
    pub(in crate::memory) fn any_raw(&self) -> bool {
        self.all().any(|lane| lane.raw_stream_id.load(Acquire) != NO_STREAM_ID)
    }

    pub fn any_blocking(&self) -> bool {
        self.registry.hold().blocking > 0
    }

    fn add(&'static self, kind: LaneKind, most_lanes: usize) -> Option<LaneId> {
        let index = Some(self.count()).filter(|index| *index < most_lanes)?;
        let id = LaneId(index as u16);
        self.slots[index].get_or_init(|| Box::new(Lane::new(id, kind, self)));
        self.count.store(index + 1, Release);
        Some(id)
    }

    pub(super) fn add_branch(&'static self) -> Option<&'static Lane> {
        let _registry = self.registry.hold();
        self.add(LaneKind::Branch, MAX_BRANCH_LANES).map(|id| self.get(id))
    }

    /// The handle that a caller's stream had. It may dangle.
    pub(in crate::memory) fn last_handle(&self, lane: &Lane) -> Option<RawStream> {
        let registry = self.registry.hold();
        let tenancy = registry.tenancies.get(&lane.id.0)?;
        (tenancy.ownership == Ownership::Foreign).then_some(tenancy.handle)
    }

    /// The lane of the stream with this handle, if we hold that.
    pub(in crate::memory) fn holding(&self, stream: RawStream) -> Option<&'static Lane> {
        self.registry.hold().by_handle.get(&stream.0).map(|id| self.get(*id))
    }

    /// From now on, a capture on this handle can be known. The lanes that had it last must then look for one.
    pub(super) fn alert_lanes_of(&self, stream: RawStream) {
        self.alert_in(&self.registry.hold(), stream);
    }

    fn alert_in(&self, registry: &Registry, stream: RawStream) {
        for (_, id) in registry.foreign.range((stream.0, 0)..=(stream.0, u16::MAX)) {
            self.get(LaneId(*id)).near_capture.store(true, Relaxed);
        }
    }

    /// Lets a lane stop looking for a capture, unless its stream is held under another.
    pub(super) fn clear_capture_hint(&self, lane: &Lane) {
        let registry = self.registry.hold();
        let is_held = |tenancy: &Tenancy| registry.by_handle.contains_key(&tenancy.handle.0);
        if !registry.tenancies.get(&lane.id.0).is_some_and(is_held) {
            lane.near_capture.store(false, Relaxed);
        }
    }

    /// A lane that another stream can take over, memory and all.
    fn find_vacant(&self, registry: &mut Registry, looks: usize) -> Option<LaneId> {
        for _ in 0..looks.min(registry.let_go.len()) {
            let id = registry.let_go.pop_front()?;
            let (lane, tenancy) = (self.get(id), registry.tenancies.get_mut(&id.0)?);
            if tenancy.holders > 0 || lane.raw_stream_id.load(Acquire) != NO_STREAM_ID {
                tenancy.is_queued = false;
            } else if lane.has_drained() && (tenancy.ownership == Ownership::Owned || lane.is_unused()) {
                return Some(id);
            } else {
                registry.let_go.push_back(id);
            }
        }
        None
    }

    fn assign(&'static self, registry: &mut Registry, tenancy: Tenancy) -> Option<LaneId> {
        let is_foreign = tenancy.ownership == Ownership::Foreign;
        let add = || self.add(LaneKind::Ordered, if is_foreign { MAX_FOREIGN_LANES } else { MAX_LANES });
        let id =
            self.find_vacant(registry, VACANCY_LOOKS).or_else(add).or_else(|| self.find_vacant(registry, MAX_LANES))?;
        if let Some(former) = registry.tenancies.remove(&id.0) {
            registry.foreign.remove(&(former.handle.0, id.0));
            former.stream_id.map(|stream_id| registry.by_stream_id.remove(&stream_id));
        }
        registry.foreign.extend(is_foreign.then_some((tenancy.handle.0, id.0)));
        registry.by_stream_id.extend(tenancy.stream_id.map(|stream_id| (stream_id, id)));
        registry.tenancies.insert(id.0, tenancy);
        Some(id)
    }

    /// The lane of a stream that stays alive until `remove_stream`.
    pub fn add_stream(
        &'static self,
        entered: &Entered,
        stream: RawStream,
        ownership: Ownership,
        blocking: bool,
    ) -> Status<&'static Lane> {
        let registry = &mut *self.registry.hold();
        let mut id = registry.by_handle.get(&stream.0).copied();
        if id.is_none() {
            let stream_id = if ownership == Ownership::Foreign { identify(entered, stream)? } else { None };
            let known = stream_id.and_then(|stream_id| registry.by_stream_id.get(&stream_id).copied());
            let tenancy = Tenancy { ownership, holders: 0, blocking, stream_id, handle: stream, is_queued: false };
            id = known.or_else(|| self.assign(registry, tenancy));
        }
        let Some(id) = id else { return Ok(self.get(UNORDERED)) };
        let tenancy = registry.tenancies.get_mut(&id.0).expect("assigned lanes have a tenancy");
        tenancy.holders += 1;
        if tenancy.holders == 1 {
            tenancy.blocking = blocking;
            registry.blocking += usize::from(blocking);
            registry.by_handle.insert(stream.0, id);
            self.get(id).attach(stream, ownership == Ownership::Immortal, blocking);
            // A stream that is wrapped during a capture cannot be identified, and so may have two lanes.
            self.alert_in(registry, stream);
        }
        Ok(self.get(id))
    }

    /// Undoes `add_stream`, and tells whether the stream is now to be destroyed.
    pub fn remove_stream(&self, lane: &Lane, ownership: Ownership) -> bool {
        let registry = &mut *self.registry.hold();
        let Some(tenancy) = registry.tenancies.get_mut(&lane.id.0) else { return ownership == Ownership::Owned };
        tenancy.holders -= 1;
        if tenancy.holders > 0 {
            return false;
        }
        let owned = tenancy.ownership == Ownership::Owned;
        registry.by_handle.remove(&lane.handle().0);
        registry.blocking -= usize::from(tenancy.blocking);
        registry.queue_as_let_go(lane.id);
        lane.detach(owned);
        owned
    }

    /// For the lane of this thread's per-thread stream, which ends with the thread.
    pub fn end_per_thread_stream(&self, lane: &Lane) {
        let Ok(entered) = self.life.enter_beside_captures() else { return };
        let registry = &mut *self.registry.hold();
        // If the driver has cleaned up first, the handle now means a new stream, and a fence there proves nothing.
        let stream_id = lane.raw_stream_id.load(Acquire);
        if identify(&entered, RawStream::PER_THREAD) == Ok(Some(stream_id))
            && let Some(tenancy) = registry.tenancies.get_mut(&lane.id.0)
        {
            lane.detach(true);
            lane.raw_stream_id.store(NO_STREAM_ID, Release);
            (tenancy.ownership, tenancy.stream_id) = (Ownership::Owned, None);
            registry.by_stream_id.remove(&stream_id);
            registry.foreign.remove(&(tenancy.handle.0, lane.id.0));
            registry.queue_as_let_go(lane.id);
        }
    }

    /// The lane of a stream that may be gone after this call. `hint` is the last answer for this handle, which saves
    /// the lock. `None` where the stream cannot be identified, because it is being captured.
    #[inline]
    pub(in crate::memory) fn find(
        &'static self,
        entered: &Entered,
        stream: RawStream,
        hint: &'static Lane,
    ) -> Status<Option<&'static Lane>> {
        match stream {
            _ if stream.is_default() => Ok(Some(self.default_lane())),
            _ if hint.handle() == stream && stream != RawStream::PER_THREAD => Ok(Some(hint)),
            _ => self.find_unheld(entered, stream, hint),
        }
    }

    fn find_unheld(
        &'static self,
        entered: &Entered,
        stream: RawStream,
        hint: &'static Lane,
    ) -> Status<Option<&'static Lane>> {
        let stream_id = identify(entered, stream)?;
        if stream_id == Some(hint.raw_stream_id.load(Acquire)) {
            return Ok(Some(hint));
        }
        let registry = &mut *self.registry.hold();
        if let Some(id) = registry.by_handle.get(&stream.0) {
            return Ok(Some(self.get(*id)));
        }
        let Some(known_id) = stream_id else { return Ok(None) };
        let tenancy = Tenancy {
            ownership: Ownership::Foreign,
            holders: 0,
            blocking: false,
            stream_id,
            handle: stream,
            is_queued: false,
        };
        let Some(id) = registry.by_stream_id.get(&known_id).copied().or_else(|| self.assign(registry, tenancy)) else {
            return Ok(Some(self.get(UNORDERED)));
        };
        let lane = self.get(id);
        if lane.raw_stream_id.swap(known_id, AcqRel) != known_id {
            // A vacant lane may have belonged to a destroyed stream, whose frees were clean at once.
            lane.detach(false);
            // This one lives as long as its thread, which can therefore record on it.
            if stream == RawStream::PER_THREAD {
                lane.attach(stream, false, true);
            }
        }
        Ok(Some(lane))
    }
}

impl Lane {
    /// Whether the stream is the default one or another library's, by which other libraries order their work too.
    pub fn is_known_elsewhere(&self) -> bool {
        self.is_null_stream() || self.lanes.last_handle(self).is_some()
    }
}

/// The driver's id of a stream. `None` during its capture, which asking would break.
fn identify(entered: &Entered, stream: RawStream) -> Status<Option<u64>> {
    let driver = entered.driver();
    if driver.is_capturing(stream)? { Ok(None) } else { driver.stream_id(stream).map(Some) }
}
