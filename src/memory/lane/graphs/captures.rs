//! Which branch belongs to which capture and stream, and how the branches of one capture are ordered.

use super::graph::Graph;
use crate::driver::{BesideCaptures, Capture, Entered, RawNode, RawStream, Status};
use crate::memory::Epoch;
use crate::memory::lane::{Lane, LanePoint, Lanes};
use crate::sync::atomic::{AtomicBool, Ordering::Relaxed};
use crate::sync::{Lock, Ranked, rank, thread_number};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// A handle, and the thread if it is the per-thread one. A stream's id cannot be asked during its capture.
type StreamName = (usize, u64);

fn name_of(stream: RawStream) -> StreamName {
    (stream.0, if stream == RawStream::PER_THREAD { thread_number() } else { 0 })
}

/// The capture's id, and the stream.
type Key = (u64, StreamName);

fn keys_of(capture_id: u64) -> RangeInclusive<Key> {
    (capture_id, (0, 0))..=(capture_id, (usize::MAX, u64::MAX))
}

struct Tenancy {
    lane: &'static Lane,
    /// The last to allocate on the stream. Only that one may ask for its frontier.
    thread: u64,
    /// What stands for fences in a capture: an epoch, and the stream's frontier when it ended.
    marks: Vec<(Epoch, Vec<RawNode>)>,
    /// The nodes that are known to start before the stream's later work, and whether they also end before it.
    earlier_nodes: BTreeMap<RawNode, bool>,
}

#[derive(Default)]
struct Registry {
    /// One stays until another capture takes its lane.
    tenancies: BTreeMap<Key, Tenancy>,
    /// The branches whose captures are watched, and were running when last asked.
    running: Vec<(Key, &'static Lane)>,
}

#[derive(Default)]
pub struct Captures {
    registry: Ranked<Registry, { rank::CAPTURES }>,
    /// Lets programs with no capture skip the lock.
    any_running: AtomicBool,
}

impl Captures {
    pub fn find(&self, capture: Capture, stream: RawStream) -> Option<&'static Lane> {
        self.registry.hold().tenancies.get(&(capture.id, name_of(stream))).map(|tenancy| tenancy.lane)
    }

    /// With no lane left, it gives the branch of unknown graphs.
    pub fn find_or_add(
        &self,
        entered: &BesideCaptures,
        lanes: &'static Lanes,
        (capture, stream): (Capture, RawStream),
        origin: &'static Lane,
    ) -> Status<&'static Lane> {
        let (registry, key) = (&mut *self.registry.hold(), (capture.id, name_of(stream)));
        if let Some(tenancy) = registry.tenancies.get(&key) {
            return Ok(tenancy.lane);
        }
        let graph = match registry.tenancies.range(keys_of(capture.id)).next() {
            Some((_, sibling)) => sibling.lane.graph(),
            None => Arc::new(Graph::of(entered, capture)?),
        };
        self.drop_ended(registry);
        let is_listed = |lane: &Lane| registry.running.iter().any(|(_, running)| running.is(lane));
        let mut tenancies = registry.tenancies.iter();
        let vacant = tenancies.find(|(_, old)| old.lane.is_vacant_branch() && !is_listed(old.lane)).map(|old| *old.0);
        let reused = vacant.and_then(|old| registry.tenancies.remove(&old)).map(|old| old.lane);
        let Some(lane) = reused.or_else(|| lanes.add_branch()) else { return Ok(lanes.of_unknown_graphs()) };
        lane.become_branch(Some(graph), origin, stream);
        let tenancy = Tenancy { lane, thread: thread_number(), marks: Vec::new(), earlier_nodes: BTreeMap::new() };
        registry.tenancies.insert(key, tenancy);
        Ok(lane)
    }

    /// For the thread that is working on the branch's stream. From now on the end of the capture can be noticed.
    pub fn watch(&self, entered: &BesideCaptures, lanes: &Lanes, (capture, stream): (Capture, RawStream)) -> Status {
        let (registry, key) = (&mut *self.registry.hold(), (capture.id, name_of(stream)));
        let Some(tenancy) = registry.tenancies.get_mut(&key) else { return Ok(()) };
        tenancy.thread = thread_number();
        if registry.running.iter().any(|(known, _)| *known == key) {
            return Ok(());
        }
        registry.running.push((key, tenancy.lane));
        self.any_running.store(true, Relaxed);
        lanes.alert_lanes_of(stream);
        let watched = tenancy.lane.graph().watch(entered, stream);
        if watched.is_err() {
            self.drop_ended(registry);
        }
        watched
    }

    fn drop_ended(&self, registry: &mut Registry) {
        let Registry { tenancies, running } = registry;
        for (key, _) in running.extract_if(.., |(_, lane)| !lane.is_capturing()) {
            if let Some(ended) = tenancies.get_mut(&key) {
                (ended.marks, ended.earlier_nodes) = Default::default();
            }
        }
        self.any_running.store(!running.is_empty(), Relaxed);
    }

    fn running_in(&self, registry: &mut Registry, stream: RawStream) -> Option<&'static Lane> {
        self.drop_ended(registry);
        registry.running.iter().find(|((_, name), _)| *name == name_of(stream)).map(|(_, lane)| *lane)
    }

    /// The branch of a handle that may dangle, and so cannot be asked. It is known only if its capture is watched.
    pub fn running_on(&self, stream: RawStream) -> Option<&'static Lane> {
        if self.any_running.load(Relaxed) { self.running_in(&mut self.registry.hold(), stream) } else { None }
    }

    /// Lets the lane of such a handle skip the search from now on, unless a capture of it is known.
    pub fn clear_capture_hint(&self, lanes: &Lanes, lane: &Lane) {
        let registry = &mut *self.registry.hold();
        if lanes.last_handle(lane).and_then(|stream| self.running_in(registry, stream)).is_none() {
            lanes.clear_capture_hint(lane);
        }
    }

    /// Reads from the graph's edges how far `branch` has come to follow the other branches of its capture. What
    /// cannot be read counts as not ordered.
    pub fn learn_order(&self, entered: &Entered, branch: &Lane) {
        let registry = &mut *self.registry.hold();
        let Some(key) = registry.key_of(branch) else { return };
        let (capture_id, (handle, _)) = key;
        if registry.tenancies.range(keys_of(capture_id)).count() == 1 {
            return;
        }
        let epoch = branch.end_epoch();
        let Ok(frontier) = entered.driver().capture_frontier(RawStream(handle), capture_id) else { return };
        let own = registry.tenancies.get_mut(&key).expect("it was just found");
        own.mark(epoch, frontier.clone());
        let mut earlier_nodes = std::mem::take(&mut own.earlier_nodes);
        add_with_ancestors(entered, &mut earlier_nodes, frontier);
        for (_, sibling) in registry.tenancies.range_mut(keys_of(capture_id)).filter(|(other, _)| **other != key) {
            sibling.mark_if_reachable(entered, capture_id);
            let is_earlier = |nodes: &[RawNode]| nodes.iter().all(|node| earlier_nodes.get(node) == Some(&true));
            let count = sibling.marks.partition_point(|(_, nodes)| is_earlier(nodes));
            if let Some((epoch, _)) = sibling.marks[..count].last().filter(|(_, nodes)| is_earlier(nodes)) {
                branch.note_that_it_follows(LanePoint { lane: sibling.lane, epoch: *epoch });
            }
        }
        registry.tenancies.get_mut(&key).expect("it was just found").earlier_nodes = earlier_nodes;
    }
}

impl Registry {
    fn key_of(&self, running_branch: &Lane) -> Option<Key> {
        self.running.iter().find(|(_, lane)| lane.is(running_branch)).map(|(key, _)| *key)
    }
}

impl Tenancy {
    /// As with a fence, the epoch must have ended before the frontier was read.
    fn mark(&mut self, epoch: Epoch, frontier: Vec<RawNode>) {
        self.marks.pop_if(|(_, nodes)| *nodes == frontier);
        self.marks.push((epoch, frontier));
    }

    fn mark_if_reachable(&mut self, entered: &Entered, capture_id: u64) {
        if self.thread != thread_number() {
            return;
        }
        let epoch = self.lane.end_epoch();
        let ask = |stream| entered.driver().capture_frontier(stream, capture_id);
        if let Some(Ok(frontier)) = self.lane.origin().with_stream(ask) {
            self.mark(epoch, frontier);
        }
    }
}

/// Stops at the nodes that are known, so each is visited once in a whole capture.
fn add_with_ancestors(entered: &Entered, known: &mut BTreeMap<RawNode, bool>, frontier: Vec<RawNode>) {
    let mut open: Vec<_> = frontier.into_iter().map(|node| (node, true)).collect();
    while let Some((node, has_ended)) = open.pop() {
        if !known.contains_key(&node) {
            open.extend(entered.driver().node_dependencies(node).unwrap_or_default());
        }
        *known.entry(node).or_default() |= has_ended;
    }
}
