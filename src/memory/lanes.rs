//! Which lane belongs to which stream.
//!
//! The driver reuses handles, so a handle names a lane only while we hold the stream. Otherwise the
//! driver's stream id does.

use super::LaneId;
use super::lane::{Kind, Lane};
use super::table::{MAX_LANES, boxed};
use crate::driver::{Gpu, RawStream, Status};
use crate::sync::atomic::{AtomicUsize, Ordering::*};
use crate::sync::{Lock, Mutex};
use once_cell::race::OnceBox;
use std::collections::BTreeMap;

const DEFAULT: LaneId = LaneId(0);
const UNORDERED: LaneId = LaneId(1);
const CAPTURED: LaneId = LaneId(2);
/// Callers' streams may never be seen again, so they cannot have every lane.
const MAX_FOREIGN_LANES: usize = MAX_LANES / 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    /// Ours, and never destroyed.
    Immortal,
    /// Ours, and destroyed by its last holder.
    Owned,
    Foreign,
}

struct Tenancy {
    ownership: Ownership,
    holders: usize,
    blocking: bool,
    stream_id: Option<u64>,
}

#[derive(Default)]
struct Registry {
    by_handle: BTreeMap<usize, LaneId>,
    by_stream_id: BTreeMap<u64, LaneId>,
    tenancies: BTreeMap<u16, Tenancy>,
}

pub struct Lanes {
    gpu: &'static Gpu,
    slots: Box<[OnceBox<Lane>; MAX_LANES]>,
    count: AtomicUsize,
    registry: Mutex<Registry>,
}

impl Lanes {
    pub(super) fn new(gpu: &'static Gpu) -> Self {
        let lanes = Self { gpu, slots: boxed(), count: AtomicUsize::new(0), registry: Mutex::default() };
        for kind in [Kind::Ordered, Kind::Unordered, Kind::Captured] {
            lanes.add(kind, MAX_LANES);
        }
        lanes.default_lane().attach(RawStream::NULL, true);
        lanes
    }

    #[inline]
    pub(super) fn get(&self, id: LaneId) -> &Lane {
        self.slots[usize::from(id.0)].get().expect("only existing lanes are named")
    }

    #[inline]
    pub fn default_lane(&self) -> &Lane {
        self.get(DEFAULT)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Lane> {
        self.slots[..self.count.load(Acquire)].iter().filter_map(OnceBox::get)
    }

    pub fn any_capturing(&self) -> bool {
        self.all().any(|lane| lane.is_ordered() && lane.is_capturing())
    }

    pub(super) fn any_blocking(&self) -> bool {
        self.registry.hold().tenancies.values().any(|tenancy| tenancy.blocking && tenancy.holders > 0)
    }

    fn add(&self, kind: Kind, most_lanes: usize) -> Option<LaneId> {
        let index = Some(self.count.load(Acquire)).filter(|index| *index < most_lanes)?;
        let id = LaneId(index as u16);
        self.slots[index].get_or_init(|| Box::new(Lane::new(id, kind, self.gpu)));
        self.count.store(index + 1, Release);
        Some(id)
    }

    /// Whether another stream can take the lane over, memory and all.
    fn is_vacant(&self, lane: &Lane, tenancy: &Tenancy) -> bool {
        let bound_for_good = lane.raw_stream_id.load(Acquire) != u64::MAX;
        tenancy.holders == 0
            && !bound_for_good
            && lane.has_drained()
            && (tenancy.ownership == Ownership::Owned || lane.is_unused())
    }

    fn assign(&self, registry: &mut Registry, tenancy: Tenancy) -> Option<LaneId> {
        let mut known = registry.tenancies.iter().map(|(id, tenancy)| (LaneId(*id), tenancy));
        let vacant = known.find(|(id, tenancy)| self.is_vacant(self.get(*id), tenancy)).map(|found| found.0);
        let most_lanes = if tenancy.ownership == Ownership::Foreign { MAX_FOREIGN_LANES } else { MAX_LANES };
        let id = vacant.or_else(|| self.add(Kind::Ordered, most_lanes))?;
        registry.by_stream_id.extend(tenancy.stream_id.map(|stream_id| (stream_id, id)));
        if let Some(former) = registry.tenancies.insert(id.0, tenancy).and_then(|former| former.stream_id) {
            registry.by_stream_id.remove(&former);
        }
        Some(id)
    }

    /// Asking for the id of a capturing stream would break the capture.
    fn identify(&self, stream: RawStream) -> Status<Option<u64>> {
        if self.gpu.driver.is_capturing(stream)? { Ok(None) } else { self.gpu.driver.stream_id(stream).map(Some) }
    }

    /// The lane of a stream that stays alive until `release`. The context must be current.
    pub fn hold(&self, stream: RawStream, ownership: Ownership, blocking: bool) -> Status<&Lane> {
        let registry = &mut *self.registry.hold();
        let mut id = registry.by_handle.get(&stream.0).copied();
        if id.is_none() {
            let stream_id = if ownership == Ownership::Foreign { self.identify(stream)? } else { None };
            let known = stream_id.and_then(|stream_id| registry.by_stream_id.get(&stream_id).copied());
            id = known.or_else(|| self.assign(registry, Tenancy { ownership, holders: 0, blocking, stream_id }));
        }
        let Some(id) = id else { return Ok(self.get(UNORDERED)) };
        let tenancy = registry.tenancies.get_mut(&id.0).expect("assigned lanes have a tenancy");
        tenancy.holders += 1;
        if tenancy.holders == 1 {
            tenancy.blocking = blocking;
            registry.by_handle.insert(stream.0, id);
            self.get(id).attach(stream, ownership == Ownership::Immortal);
        }
        Ok(self.get(id))
    }

    /// Undoes `hold`, and tells whether the stream is now to be destroyed.
    pub fn release(&self, lane: &Lane, ownership: Ownership) -> bool {
        let registry = &mut *self.registry.hold();
        let Some(tenancy) = registry.tenancies.get_mut(&lane.id.0) else { return ownership == Ownership::Owned };
        tenancy.holders -= 1;
        if tenancy.holders > 0 {
            return false;
        }
        let owned = tenancy.ownership == Ownership::Owned;
        registry.by_handle.remove(&lane.handle().0);
        lane.detach(owned);
        owned
    }

    /// The lane of a stream that may be gone after this call. `hint` is the last answer for this
    /// handle, which saves the lock. The context must be current.
    #[inline]
    pub(super) fn find<'a>(&'a self, stream: RawStream, hint: &'a Lane) -> Status<&'a Lane> {
        match stream {
            _ if stream.is_default() => Ok(self.default_lane()),
            _ if hint.handle() == stream && stream != RawStream::PER_THREAD => Ok(hint),
            _ => self.find_unheld(stream, hint),
        }
    }

    fn find_unheld<'a>(&'a self, stream: RawStream, hint: &'a Lane) -> Status<&'a Lane> {
        let stream_id = self.identify(stream)?;
        if stream_id == Some(hint.raw_stream_id.load(Acquire)) {
            return Ok(hint);
        }
        let registry = &mut *self.registry.hold();
        if let Some(id) = registry.by_handle.get(&stream.0) {
            return Ok(self.get(*id));
        }
        let Some(known_id) = stream_id else { return Ok(self.get(CAPTURED)) };
        let tenancy = Tenancy { ownership: Ownership::Foreign, holders: 0, blocking: false, stream_id };
        let Some(id) = registry.by_stream_id.get(&known_id).copied().or_else(|| self.assign(registry, tenancy)) else {
            return Ok(self.get(UNORDERED));
        };
        let lane = self.get(id);
        if lane.raw_stream_id.swap(known_id, AcqRel) != known_id {
            // A vacant lane may have belonged to a destroyed stream, whose frees were clean at once.
            lane.detach(false);
            // This one lives as long as its thread, which can therefore record on it.
            if stream == RawStream::PER_THREAD {
                lane.attach(stream, false);
            }
        }
        Ok(lane)
    }
}
