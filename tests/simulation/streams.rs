//! Operations on streams, events and devices.

use crate::allocation::Memory;
use crate::order::{Clock, Moment, StreamId};
use crate::world::{Flaw, World};
use thc::{Device, Event, EventOptions, Stream, testing};

const MOST_OPEN_STREAMS: usize = 10;
const MOST_EVENTS: usize = 6;
/// Beyond these, the pool would give a stream that the model already has.
const POOL_STREAMS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Default,
    Owned,
    Pooled,
    /// The program's own, which it wraps when a call needs that.
    Foreign,
}

pub struct StreamModel {
    pub kind: Kind,
    pub device: usize,
    pub native: usize,
    pub open: bool,
    pub clock: Clock,
    blocking: bool,
    handle: Option<Stream>,
    /// Follows all work of a stream that is closed. `None` once the device was reset.
    last_event: Option<Event>,
}

pub struct RecordedEvent {
    event: Event,
    device: usize,
    clock: Clock,
}

impl StreamModel {
    fn new(kind: Kind, device: usize, blocking: bool, native: usize, handle: Option<Stream>) -> Self {
        Self { kind, device, native, open: true, clock: Clock::default(), blocking, handle, last_event: None }
    }

    pub fn default_of(device: usize) -> Self {
        Self::new(Kind::Default, device, true, 0, Some(Stream::default_of(device).unwrap()))
    }

    pub fn place(&self) -> (usize, usize) {
        (self.device, self.native)
    }

    pub fn is_held(&self) -> bool {
        self.handle.is_some()
    }

    pub fn handle(&mut self) -> Stream {
        self.handle.get_or_insert_with(|| testing::wrap_stream(self.device, self.native).unwrap()).clone()
    }
}

impl World {
    pub fn any_stream(&mut self) -> StreamId {
        self.random.index_of(&self.streams, |stream| stream.open).expect("default streams stay open")
    }

    /// Most often `preferred`, where that is open and on the device.
    pub fn stream_on(&mut self, device: usize, preferred: StreamId) -> StreamId {
        let suits = |stream: &StreamModel| stream.open && stream.device == device;
        if suits(&self.streams[preferred]) && !self.random.one_in(3) {
            return preferred;
        }
        self.random.index_of(&self.streams, suits).expect("default streams stay open")
    }

    pub fn join(&mut self, stream: StreamId, other: StreamId) {
        let clock = self.streams[other].clock.clone();
        self.streams[stream].clock.join(&clock);
    }

    /// New work on a stream. The default stream and the blocking ones wait for each other.
    pub fn next_moment(&mut self, stream: StreamId) -> Moment {
        let StreamModel { kind, device, blocking, .. } = self.streams[stream];
        for other in 0..self.streams.len() {
            let theirs = &self.streams[other];
            let one_is_default = kind == Kind::Default || theirs.kind == Kind::Default;
            if one_is_default && blocking && theirs.blocking && theirs.device == device {
                self.join(stream, other);
            }
        }
        self.streams[stream].clock.advance(stream)
    }

    /// Orders later work on `stream` after `moment`, as a correct program must.
    pub fn wait_until(&mut self, stream: StreamId, moment: Moment) {
        if self.streams[stream].clock.covers(moment) || self.flaw == Some(Flaw::OmitsWaits) {
            return;
        }
        self.note(format!("s{stream} waits for s{}", moment.stream));
        let (handle, other) = (self.streams[stream].handle(), &mut self.streams[moment.stream]);
        if other.open {
            handle.wait_for(&other.handle()).unwrap();
        } else if let Some(event) = &other.last_event {
            event.block(&handle).unwrap();
        }
        self.join(stream, moment.stream);
    }

    pub fn create_stream(&mut self) {
        let (device, blocking) = (self.random.below(self.devices.len()), self.random.one_in(3));
        let kind = self.random.pick(&[Kind::Owned, Kind::Owned, Kind::Pooled, Kind::Foreign, Kind::Foreign]);
        let pool_is_spent = kind == Kind::Pooled && self.devices[device].pooled_streams == POOL_STREAMS;
        if pool_is_spent || self.streams.iter().filter(|stream| stream.open).count() == MOST_OPEN_STREAMS {
            return;
        }
        let blocking = blocking && kind != Kind::Pooled;
        self.note(format!("s{} is new on device {device}: {kind:?}, blocking {blocking}", self.streams.len()));
        self.devices[device].pooled_streams += usize::from(kind == Kind::Pooled);
        let handle = match kind {
            Kind::Foreign => Device::set_current(device).map(|()| None),
            Kind::Pooled => Stream::from_pool(device, false).map(Some),
            _ if blocking => testing::blocking_stream(device).map(Some),
            _ => Stream::new(device, 0).map(Some),
        };
        let handle = handle.unwrap();
        let native = handle.as_ref().map_or_else(|| self.controls.create_stream(device, blocking), Stream::native);
        self.streams.push(StreamModel::new(kind, device, blocking, native, handle));
    }

    /// One that is not being captured.
    pub fn idle_stream(&mut self, wanted: impl Fn(&StreamModel) -> bool) -> Option<StreamId> {
        self.random.index_of(&self.streams, |stream| stream.open && wanted(stream)).filter(|id| !self.is_captured(*id))
    }

    pub fn destroy_stream(&mut self) {
        let Some(id) = self.idle_stream(|stream| stream.kind != Kind::Default) else { return };
        self.note(format!("s{id} is destroyed"));
        let event = Event::new(EventOptions::default()).unwrap();
        event.record(&self.streams[id].handle()).unwrap();
        self.streams[id].last_event = Some(event);
        self.close(id);
    }

    fn close(&mut self, id: StreamId) {
        let stream = &mut self.streams[id];
        stream.handle = None;
        if std::mem::take(&mut stream.open) && stream.kind == Kind::Foreign {
            self.controls.destroy_stream(stream.native);
        }
    }

    /// Gives the number of streams that the pools keep.
    pub fn close_streams(&mut self) -> usize {
        (0..self.streams.len()).for_each(|id| self.close(id));
        self.devices.iter().map(|device| device.pooled_streams).sum()
    }

    /// The program goes on using its stream, but the library no longer holds it.
    pub fn unwrap_stream(&mut self) {
        if let Some(id) = self.idle_stream(|stream| stream.kind == Kind::Foreign && stream.handle.is_some()) {
            self.note(format!("s{id} is unwrapped"));
            self.streams[id].handle = None;
        }
    }

    pub fn record_event(&mut self) {
        let id = self.any_stream();
        self.note(format!("an event is recorded on s{id}"));
        let device = self.streams[id].device;
        let old = (self.events.len() == MOST_EVENTS).then(|| self.events.swap_remove(self.random.below(MOST_EVENTS)));
        let options = EventOptions { timing: self.random.one_in(2), blocking_sync: self.random.one_in(2) };
        let event =
            old.filter(|old| old.device == device).map_or_else(|| Event::new(options).unwrap(), |old| old.event);
        event.record(&self.streams[id].handle()).unwrap();
        self.events.push(RecordedEvent { event, device, clock: self.streams[id].clock.clone() });
    }

    pub fn use_event(&mut self) {
        let Some(index) = self.random.index_of(&self.events, |_| true) else { return };
        let (id, way) = (self.any_stream(), self.random.pick(&["wait", "wait", "query", "synchronize"]));
        self.note(format!("s{id} follows an event by a {way}"));
        let RecordedEvent { event, clock, .. } = &self.events[index];
        let follows = match way {
            "wait" => event.block(&self.streams[id].handle()).map(|()| true),
            "query" => event.query(),
            _ => event.synchronize().map(|()| true),
        };
        if follows.unwrap() {
            self.streams[id].clock.join(clock);
        }
    }

    /// Afterwards every stream counts as following that work, so the data shows a wait that ended early.
    pub fn synchronize(&mut self) {
        let (id, whole_device) = (self.any_stream(), self.random.one_in(3));
        self.note(format!("s{id} is synchronized; its whole device: {whole_device}"));
        let stream = &mut self.streams[id];
        if whole_device { Device::synchronize(stream.device) } else { stream.handle().synchronize() }.unwrap();
        (0..self.streams.len()).for_each(|other| self.join(other, id));
    }

    pub fn reset_device(&mut self) {
        let device = self.random.below(self.devices.len());
        self.note(format!("device {device} is reset"));
        // Other devices' work may use this one's memory, or memory that it pinned.
        while self.controls.step() {}
        for buffer in self.buffers.extract_if(.., |buffer| buffer.device == device) {
            // A bare address from before a reset may be somebody else's afterwards.
            if let Memory::Storage(storage) = buffer.memory {
                self.stale.push(Box::new(storage));
            }
        }
        self.destroy_graphs_of(device);
        self.controls.reset_device(device);
        // The default stream is a new one now, which earlier records do not cover.
        self.buffers.iter_mut().for_each(|buffer| buffer.recorded.clear());
        for stream in self.streams.iter_mut().filter(|stream| stream.device == device && stream.kind != Kind::Default) {
            stream.open = false;
            self.stale.push(Box::new((stream.handle.take(), stream.last_event.take())));
        }
        self.events.retain(|event| event.device != device);
        self.devices[device].reset();
    }
}
