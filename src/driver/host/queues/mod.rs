//! The host backend's streams and events, as plain data: what is queued, and what it waits for.

mod captures;
mod handles;

use super::costs::QUEUE_DEPTH;
use super::graph::Work;
use crate::driver::{EventOptions, RawEvent, RawStream, Status};
use crate::sync::thread_number;
use captures::{CaptureId, Position, Recording};
use handles::Handles;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Condvar, OnceLock};
use std::time::Duration;

pub type QueueId = u64;

/// A point in a queue: reached once that many of its operations have run.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    queue: QueueId,
    operations: u64,
    /// When that will be, in simulated time.
    pub due: Duration,
}

struct Operation {
    after: Vec<Mark>,
    work: Work,
    due: Duration,
}

#[derive(Default)]
pub struct Queue {
    pub device: usize,
    pub flags: u32,
    pub priority: i32,
    /// While it is being captured.
    pub position: Option<Position>,
    /// Wakes its thread, if it has one, when that has nothing to do.
    pub worker: Option<Arc<Condvar>>,
    /// Whether it has made no room for a long time, as when the program holds it back.
    pub is_stalled: bool,
    is_null_stream: bool,
    destroyed: bool,
    waiting: VecDeque<Operation>,
    submitted: u64,
    completed: u64,
    /// When the last operation will have run, in simulated time.
    due: Duration,
}

#[derive(Clone, Default)]
pub struct QueuedEvent {
    pub device: usize,
    pub options: EventOptions,
    pub mark: Mark,
    /// If it was last recorded in a capture.
    pub position: Option<Position>,
    pub reached_at: Option<Arc<OnceLock<Duration>>>,
}

#[derive(Default)]
pub struct Queues {
    queues: BTreeMap<QueueId, Queue>,
    recordings: BTreeMap<CaptureId, Recording>,
    /// Of a queue or a capture.
    last_id: u64,
    /// Those that have work.
    busy: BTreeSet<QueueId>,
    streams: Handles<QueueId>,
    events: Handles<QueuedEvent>,
    /// By device and thread. Thread 0 stands for the NULL stream.
    implicit: BTreeMap<(usize, u64), QueueId>,
}

impl Queue {
    fn is_blocking(&self) -> bool {
        self.flags & RawStream::NON_BLOCKING_FLAG == 0
    }

    fn is_idle(&self) -> bool {
        self.completed == self.submitted
    }
}

impl Queues {
    fn add_queue(&mut self, queue: Queue) -> QueueId {
        self.last_id += 1;
        self.queues.insert(self.last_id, queue);
        self.last_id
    }

    pub fn create_stream(&mut self, device: usize, flags: u32, priority: i32) -> RawStream {
        let id = self.add_queue(Queue { device, flags, priority, ..Queue::default() });
        RawStream(self.streams.insert(id))
    }

    pub fn destroy_stream(&mut self, stream: RawStream) -> Status {
        let id = self.streams.remove(stream.0)?;
        self.queue(id).destroyed = true;
        self.queue(id).worker.iter().for_each(|worker| worker.notify_one());
        self.drop_if_finished(id);
        Ok(())
    }

    fn drop_if_finished(&mut self, id: QueueId) {
        if self.queues.get(&id).is_some_and(|queue| queue.destroyed && queue.is_idle()) {
            self.queues.remove(&id);
        }
    }

    /// The implicit streams need the current device; the others do not.
    pub fn resolve(&mut self, stream: RawStream, current_device: Status<usize>) -> Status<QueueId> {
        if !stream.is_default() && stream != RawStream::PER_THREAD {
            return self.streams.get(stream.0).copied();
        }
        let (device, is_null_stream) = (current_device?, stream.is_default());
        let key = (device, if is_null_stream { 0 } else { thread_number() });
        if !self.implicit.contains_key(&key) {
            let id = self.add_queue(Queue { device, is_null_stream, ..Queue::default() });
            self.implicit.insert(key, id);
        }
        Ok(self.implicit[&key])
    }

    pub fn queue(&mut self, id: QueueId) -> &mut Queue {
        self.queues.get_mut(&id).expect("a resolved queue")
    }

    pub fn find(&mut self, id: QueueId) -> Option<&mut Queue> {
        self.queues.get_mut(&id)
    }

    pub fn create_event(&mut self, device: usize, options: EventOptions) -> RawEvent {
        RawEvent(self.events.insert(QueuedEvent { device, options, ..QueuedEvent::default() }))
    }

    pub fn destroy_event(&mut self, event: RawEvent) -> Status {
        self.events.remove(event.0).map(drop)
    }

    pub fn event(&mut self, event: RawEvent) -> Status<&mut QueuedEvent> {
        self.events.get(event.0)
    }

    pub fn reached(&self, mark: Mark) -> bool {
        self.queues.get(&mark.queue).is_none_or(|queue| queue.completed >= mark.operations)
    }

    fn busy(&self) -> impl Iterator<Item = (QueueId, &Queue)> {
        self.busy.iter().map(|id| (*id, &self.queues[id]))
    }

    /// Of those that have work.
    pub fn ends(&self, ids: impl Iterator<Item = QueueId>) -> Vec<Mark> {
        let busy = ids.map(|id| (id, &self.queues[&id])).filter(|(_, queue)| !queue.is_idle());
        busy.map(|(id, queue)| Mark { queue: id, operations: queue.submitted, due: queue.due }).collect()
    }

    pub fn device_ends(&self, device: usize) -> Vec<Mark> {
        self.ends(self.busy().filter(|(_, queue)| queue.device == device).map(|(id, _)| id))
    }

    /// What new work on a queue comes after: its own, and that of the NULL stream's implicit order.
    pub fn predecessors(&self, id: QueueId) -> Vec<Mark> {
        let own = &self.queues[&id];
        if own.is_null_stream {
            let blocking = self.busy().filter(|(_, other)| other.is_blocking() && other.device == own.device);
            return self.ends(blocking.map(|(id, _)| id));
        }
        let null_stream = self.implicit.get(&(own.device, 0)).filter(|_| own.is_blocking());
        self.ends(null_stream.copied().into_iter().chain([id]))
    }

    pub fn push(&mut self, id: QueueId, after: Vec<Mark>, work: Work, due: Duration) -> Mark {
        self.busy.insert(id);
        let queue = self.queue(id);
        queue.waiting.push_back(Operation { after, work, due });
        queue.due = due;
        queue.submitted += 1;
        Mark { queue: id, operations: queue.submitted, due }
    }

    fn is_ready(&self, queue: &Queue) -> bool {
        let running = queue.completed + (queue.waiting.len() as u64) < queue.submitted;
        !running && queue.waiting.front().is_some_and(|next| next.after.iter().all(|mark| self.reached(*mark)))
    }

    pub fn ready(&self) -> Vec<QueueId> {
        self.busy().filter(|entry| self.is_ready(entry.1)).map(|entry| entry.0).collect()
    }

    /// The queue whose next operation can run and is due first, and when that is.
    pub fn first_due(&self) -> Option<(QueueId, Duration)> {
        let ready = self.busy().filter(|(_, queue)| self.is_ready(queue));
        ready.map(|(id, queue)| (id, queue.waiting[0].due)).min_by_key(|(_, due)| *due)
    }

    pub fn is_full_and_moving(&self, id: QueueId) -> bool {
        self.queues.get(&id).is_some_and(|queue| queue.waiting.len() >= QUEUE_DEPTH && !queue.is_stalled)
    }

    /// If the queue is full: when it will have room.
    pub fn full_until(&self, id: QueueId) -> Option<Duration> {
        let waiting = &self.queues[&id].waiting;
        waiting.len().checked_sub(QUEUE_DEPTH).map(|index| waiting[index].due)
    }

    /// Whether work that is queued on `id` from now on runs after `mark`.
    pub fn will_follow(&self, id: QueueId, mark: Mark) -> bool {
        let (mut open, mut seen) = (self.predecessors(id), BTreeMap::new());
        while let Some(earlier) = open.pop() {
            let Some(queue) = self.queues.get(&earlier.queue) else { continue };
            let looked_at = seen.entry(earlier.queue).or_insert(queue.completed);
            for number in *looked_at..earlier.operations {
                let index = queue.waiting.len().checked_sub((queue.submitted - number) as usize);
                open.extend(index.into_iter().flat_map(|index| &queue.waiting[index].after));
            }
            *looked_at = earlier.operations.max(*looked_at);
        }
        self.reached(mark) || seen.get(&mark.queue).is_some_and(|operations| *operations >= mark.operations)
    }

    pub fn is_idle(&self, id: QueueId) -> bool {
        self.queues.get(&id).is_none_or(Queue::is_idle)
    }

    pub fn start_next(&mut self, id: QueueId) -> Option<Work> {
        let ready = self.is_ready(self.queues.get(&id)?);
        ready.then(|| self.queue(id).waiting.pop_front())?.map(|operation| operation.work)
    }

    pub fn finish(&mut self, id: QueueId) {
        let queue = self.queue(id);
        (queue.completed, queue.is_stalled) = (queue.completed + 1, false);
        if self.is_idle(id) {
            self.busy.remove(&id);
        }
        self.drop_if_finished(id);
    }

    pub fn stream_count(&self) -> usize {
        self.streams.count()
    }

    /// Drops the device's streams and events. Its work must have finished.
    pub fn reset(&mut self, device: usize) {
        self.queues.retain(|_, queue| queue.device != device);
        self.implicit.retain(|key, _| key.0 != device);
        self.busy.retain(|id| self.queues.contains_key(id));
        self.streams.retain(|id| self.queues.contains_key(id));
        self.events.retain(|event| event.device != device);
    }
}
