//! The host backend: devices in ordinary memory, with the CUDA driver's ordering and error codes.
#![cfg_attr(not(feature = "testing"), allow(dead_code))]

#[cfg(feature = "testing")]
mod controls;
mod costs;
mod events;
mod graph;
mod memory;
mod placement;
mod queues;
mod scheduler;
mod work;

#[cfg(feature = "testing")]
pub use controls::{CaptureMode, Checkpoint, Controls, Executable};

use super::{Capture, Code, DeviceInfo, Driver, EventOptions, Operand, Status};
use super::{RawContext, RawEvent, RawGraph, RawNode, RawStream};
use crate::scalar::{NegativeToByte, Value};
use crate::strided::Strided;
use crate::sync::Lock;
use graph::Action;
use memory::{MappingKind, Memory};
use queues::{QueueId, QueuedEvent};
use scheduler::{Locked, Pace, Scheduler};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const GREATEST_PRIORITY: i32 = -5;

thread_local! {
    /// A context's handle is its index plus one.
    static CURRENT: Cell<RawContext> = const { Cell::new(RawContext::NONE) };
    static CAPTURE_MODE: Cell<u32> = const { Cell::new(0) };
}

#[derive(Default)]
struct DeviceContext {
    /// 0 before the first use and after a reset.
    id: AtomicU64,
    faulted: AtomicBool,
}

pub struct HostBackend {
    capacity_bytes: usize,
    /// Each device's primary context, and then one more of each device for a caller to create. Queues and mappings
    /// know their context by this index, and call it their device.
    contexts: Vec<DeviceContext>,
    last_context_id: AtomicU64,
    memory: Mutex<Memory>,
    scheduler: &'static Scheduler,
    /// Lets calls skip the scheduler's lock while nothing is captured.
    captures: AtomicUsize,
    calls_until_fault: AtomicI64,
    injected_code: AtomicI32,
    /// What a wait for flags lets go of, one at a time.
    late_graphs: Mutex<Vec<Option<Arc<graph::Graph>>>>,
}

impl HostBackend {
    pub fn start(devices: usize, capacity_bytes: Option<usize>) -> &'static Self {
        let capacity_bytes = capacity_bytes.unwrap_or_else(memory::machine_bytes);
        Box::leak(Box::new(Self {
            capacity_bytes,
            contexts: (0..2 * devices).map(|_| DeviceContext::default()).collect(),
            last_context_id: AtomicU64::new(0),
            memory: Mutex::new(Memory::new(2 * devices, capacity_bytes)),
            scheduler: Box::leak(Box::default()),
            captures: AtomicUsize::new(0),
            calls_until_fault: AtomicI64::new(0),
            injected_code: AtomicI32::new(0),
            late_graphs: Mutex::default(),
        }))
    }

    pub fn join_idle_workers(&self) {
        self.scheduler.join_idle_workers();
    }

    /// From now on nothing takes real time: calls and work advance a clock as they would on a GPU. For programs with
    /// one thread. Call before any work is queued.
    pub fn simulate_time(&self) {
        self.repeat_exactly(Pace::Simulated);
    }

    fn repeat_exactly(&self, pace: Pace) {
        self.scheduler.set_pace(pace);
        self.memory.hold().placement.make_repeatable();
    }

    /// Every call that can fail on a GPU passes here. Calls that only undo another do not.
    fn injected_fault(&self) -> Status {
        let strikes = self.calls_until_fault.load(SeqCst) > 0 && self.calls_until_fault.fetch_sub(1, SeqCst) == 1;
        if strikes { Err(Code(self.injected_code.load(SeqCst))) } else { Ok(()) }
    }

    fn live_context(&self, context: RawContext) -> Status<(usize, u64)> {
        let context = if context == RawContext::NONE { CURRENT.get() } else { context };
        let device = context.0.checked_sub(1).ok_or(Code::NO_CONTEXT)?;
        match self.contexts[device].id.load(SeqCst) {
            0 => Err(Code::CONTEXT_DESTROYED),
            id => Ok((device, id)),
        }
    }

    fn check_healthy(&self, device: usize) -> Status {
        self.injected_fault()?;
        if self.contexts[device].faulted.load(SeqCst) { Err(Code::ILLEGAL_ADDRESS) } else { Ok(()) }
    }

    /// Starts a call that needs a current context, and gives its device.
    fn begin(&self) -> Status<usize> {
        let (device, _) = self.live_context(RawContext::NONE)?;
        self.check_healthy(device).map(|()| device)
    }

    /// Starts a call that a capture may forbid.
    fn begin_unsafe_for_captures(&self) -> Status<usize> {
        let device = self.begin()?;
        if self.captures.load(SeqCst) > 0 {
            let queues = &mut self.scheduler.lock().queues;
            queues.break_captures(queues.captures_forbidding(CAPTURE_MODE.get()), Code::CAPTURE_UNSUPPORTED)?;
        }
        Ok(device)
    }

    fn stream(&self, stream: RawStream) -> Status<(Locked<'_>, QueueId)> {
        let mut state = self.scheduler.lock();
        let id = state.queues.resolve(stream, self.live_context(RawContext::NONE).map(|live| live.0))?;
        self.check_healthy(state.queues.queue(id).device)?;
        Ok((state, id))
    }

    /// For calls that cannot be captured.
    fn uncaptured_stream(&self, stream: RawStream) -> Status<(Locked<'_>, QueueId)> {
        let (mut state, id) = self.stream(stream)?;
        let captures = state.queues.captures_touching(id);
        state.queues.break_captures(captures, Code::CAPTURE_UNSUPPORTED).map(|()| (state, id))
    }

    fn uncaptured_event(&self, event: RawEvent) -> Status<(Locked<'_>, QueuedEvent)> {
        self.begin_unsafe_for_captures()?;
        let mut state = self.scheduler.lock();
        let event = state.queues.event(event)?.clone();
        let captures = event.position.iter().map(|position| position.capture).collect();
        state.queues.break_captures(captures, Code::CAPTURE_UNSUPPORTED).map(|()| (state, event))
    }

    fn launch(&self, stream: RawStream, work: impl FnMut() + Send + 'static) -> Status {
        self.launch_lasting(stream, Duration::ZERO, work)
    }

    /// Like a kernel, work needs the context of its stream to be current.
    fn launch_lasting(&self, stream: RawStream, lasts: Duration, work: impl FnMut() + Send + 'static) -> Status {
        self.scheduler.spend(costs::LAUNCH);
        let (state, id) = self.stream(stream)?;
        let mut state = self.scheduler.wait_for_room(state, id);
        if state.queues.find(id).ok_or(Code::INVALID_HANDLE)?.device != self.live_context(RawContext::NONE)?.0 {
            return Err(Code::INVALID_HANDLE);
        }
        self.scheduler.submit(&mut state, id, None, lasts, Box::new(work)).map(drop)
    }

    fn wait_and_copy(&self, target: usize, source: usize, bytes: usize, stream: RawStream) -> Status {
        self.synchronize_stream(stream)?;
        // SAFETY: the layers above keep this memory live, and out of other use.
        unsafe { work::copy_bytes(target, source, bytes) };
        Ok(())
    }

    fn allocate_as(&self, bytes: usize, kind: MappingKind) -> Status<usize> {
        let device = self.begin_unsafe_for_captures()?;
        self.scheduler.spend(costs::ALLOCATE);
        self.memory.hold().allocate(bytes, kind, device)
    }

    fn wait_and_free(&self, address: usize, kinds: &[MappingKind]) -> Status {
        self.begin_unsafe_for_captures()?;
        if !self.memory.hold().starts_mapping(address, kinds) {
            return Err(Code::INVALID_VALUE);
        }
        let mapping = self.memory.hold().find(address).ok_or(Code::INVALID_VALUE)?;
        let state = self.scheduler.lock();
        let devices =
            (0..self.contexts.len()).filter(|device| mapping.kind != MappingKind::Device || *device == mapping.device);
        let ends: Vec<_> = devices.flat_map(|device| state.queues.device_ends(device)).collect();
        self.scheduler.wait(state, &ends)?;
        self.scheduler.spend(costs::FREE);
        self.memory.hold().free(address, kinds)
    }
}

impl Driver for HostBackend {
    fn device_count(&self) -> usize {
        self.contexts.len() / 2
    }

    fn device_info(&self, _device: usize) -> Status<DeviceInfo> {
        self.injected_fault().map(|()| DeviceInfo {
            total_bytes: self.capacity_bytes,
            multiprocessors: 1,
            capability: (0, 0),
        })
    }

    fn can_access_peer(&self, device: usize, peer: usize) -> Status<bool> {
        self.injected_fault().map(|()| device != peer)
    }

    fn retain_primary_context(&self, device: usize) -> Status<RawContext> {
        self.injected_fault()?;
        let id = &self.contexts.get(device).ok_or(Code::INVALID_DEVICE)?.id;
        let _ = id.compare_exchange(0, self.last_context_id.fetch_add(1, SeqCst) + 1, SeqCst, SeqCst);
        Ok(RawContext(device + 1))
    }

    fn is_primary_context(&self, device: usize, context: RawContext) -> Status<bool> {
        self.injected_fault().map(|()| context.0 == device + 1)
    }

    fn context_id(&self, context: RawContext) -> Status<u64> {
        self.injected_fault()?;
        self.live_context(context).map(|live| live.1)
    }

    fn current_context(&self) -> Status<RawContext> {
        self.injected_fault().map(|()| CURRENT.get())
    }

    fn set_current_context(&self, context: RawContext) -> Status {
        CURRENT.set(context);
        Ok(())
    }

    fn current_device(&self) -> Status<usize> {
        self.injected_fault()?;
        self.live_context(RawContext::NONE).map(|live| live.0 % self.device_count())
    }

    fn prepare_context(&self) -> Status {
        self.begin().map(drop)
    }

    fn synchronize_context(&self) -> Status {
        let device = self.begin()?;
        let mut state = self.scheduler.lock();
        let captures = state.queues.captures(|_, queue| queue.device == device);
        state.queues.break_captures(captures, Code::CAPTURE_UNSUPPORTED)?;
        let ends = state.queues.device_ends(device);
        self.scheduler.wait(state, &ends)
    }

    fn wait_like_free(&self) -> Status {
        let device = self.begin()?;
        let state = self.scheduler.lock();
        let ends = state.queues.device_ends(device);
        self.scheduler.wait(state, &ends)
    }

    fn disable_peer_access(&self, peer: RawContext) -> Status {
        self.enable_peer_access(peer)
    }

    fn enable_peer_access(&self, peer: RawContext) -> Status {
        if self.begin()? == self.live_context(peer)?.0 { Err(Code::INVALID_DEVICE) } else { Ok(()) }
    }

    fn exchange_capture_mode(&self, mode: u32) -> Status<u32> {
        Ok(CAPTURE_MODE.replace(mode))
    }

    fn free_memory_bytes(&self) -> Status<usize> {
        self.begin().map(|device| self.memory.hold().free_bytes(device))
    }

    fn allocate(&self, bytes: usize) -> Status<usize> {
        self.allocate_as(bytes, MappingKind::Device)
    }

    fn allocate_managed(&self, bytes: usize) -> Status<usize> {
        self.allocate_as(bytes, MappingKind::Managed)
    }

    fn free(&self, address: usize) -> Status {
        self.wait_and_free(address, &[MappingKind::Device, MappingKind::Managed])
    }

    fn allocate_pinned(&self, bytes: usize) -> Status<usize> {
        self.allocate_as(bytes, MappingKind::Pinned)
    }

    fn free_pinned(&self, address: usize) -> Status {
        self.wait_and_free(address, &[MappingKind::Pinned])
    }

    fn is_pinned(&self, address: usize) -> bool {
        self.memory.hold().find(address).is_some_and(|mapping| mapping.kind == MappingKind::Pinned)
    }

    fn device_of(&self, address: usize) -> Option<usize> {
        self.memory
            .hold()
            .find(address)
            .filter(|mapping| mapping.kind != MappingKind::Pinned)
            .map(|mapping| mapping.device % self.device_count())
    }

    fn allocation_id(&self, address: usize) -> u64 {
        self.memory.hold().find(address).map_or(0, |mapping| mapping.id)
    }

    /// Nothing can open a handle on this backend, so no address is one.
    fn close_ipc_handle(&self, _address: usize) -> Status {
        self.begin().and(Err(Code::INVALID_VALUE))
    }

    fn can_map_pages(&self, _device: usize) -> Status<bool> {
        self.injected_fault().map(|()| true)
    }

    fn reserve_addresses(&self, bytes: usize) -> Status<usize> {
        self.injected_fault()?;
        self.memory.hold().reserve(bytes)
    }

    fn release_addresses(&self, address: usize, bytes: usize) -> Status {
        // SAFETY: the layers above keep this memory live, and out of other use.
        unsafe { self.memory.hold().release(address, bytes) };
        Ok(())
    }

    fn map_page(&self, address: usize, bytes: usize, device: usize) -> Status {
        self.injected_fault()?;
        self.scheduler.spend(costs::MAP_PAGE);
        self.memory.hold().map_page(address, bytes, device)
    }

    fn alias_page(&self, address: usize, original: usize, bytes: usize) -> Status {
        self.injected_fault()?;
        self.scheduler.spend(costs::MAP_PAGE);
        self.memory.hold().alias_page(address, original, bytes)
    }

    fn grant_access(&self, address: usize, bytes: usize, _device: usize) -> Status {
        self.injected_fault()?;
        self.memory.hold().grant_access(address, bytes)
    }

    fn unmap_page(&self, address: usize, bytes: usize) -> Status {
        if self.memory.hold().find(address).is_none_or(|page| page.bytes != bytes) {
            return Err(Code::INVALID_VALUE);
        }
        self.injected_fault()?;
        self.scheduler.spend(costs::UNMAP_PAGE);
        self.memory.hold().free(address, &[MappingKind::Page])
    }

    fn priority_range(&self) -> Status<(i32, i32)> {
        self.begin().map(|_| (0, GREATEST_PRIORITY))
    }

    fn create_stream(&self, flags: u32, priority: i32) -> Status<RawStream> {
        let device = self.begin()?;
        if flags > RawStream::NON_BLOCKING_FLAG {
            return Err(Code::INVALID_VALUE);
        }
        Ok(self.scheduler.lock().queues.create_stream(device, flags, priority.clamp(GREATEST_PRIORITY, 0)))
    }

    fn destroy_stream(&self, stream: RawStream) -> Status {
        self.scheduler.lock().queues.destroy_stream(stream)
    }

    fn stream_id(&self, stream: RawStream) -> Status<u64> {
        self.uncaptured_stream(stream).map(|(_, id)| id)
    }

    fn stream_context(&self, stream: RawStream) -> Status<RawContext> {
        self.uncaptured_stream(stream).map(|(mut state, id)| RawContext(state.queues.queue(id).device + 1))
    }

    fn stream_flags(&self, stream: RawStream) -> Status<u32> {
        self.uncaptured_stream(stream).map(|(mut state, id)| state.queues.queue(id).flags)
    }

    fn stream_priority(&self, stream: RawStream) -> Status<i32> {
        self.uncaptured_stream(stream).map(|(mut state, id)| state.queues.queue(id).priority)
    }

    fn is_capturing(&self, stream: RawStream) -> Status<bool> {
        if self.captures.load(SeqCst) == 0 {
            return self.injected_fault().map(|()| false);
        }
        self.stream(stream).map(|(state, id)| !state.queues.captures_touching(id).is_empty())
    }

    fn query_stream(&self, stream: RawStream) -> Status<bool> {
        self.begin_unsafe_for_captures()?;
        let (state, id) = self.uncaptured_stream(stream)?;
        let ends = state.queues.predecessors(id);
        Ok(self.scheduler.poll(state, &ends))
    }

    fn synchronize_stream(&self, stream: RawStream) -> Status {
        let (state, id) = self.uncaptured_stream(stream)?;
        let ends = state.queues.predecessors(id);
        self.scheduler.wait(state, &ends)
    }

    fn wait_event(&self, stream: RawStream, event: RawEvent) -> Status {
        let (mut state, id) = self.stream(stream)?;
        self.scheduler.wait_event(&mut state, id, event)
    }

    fn add_callback(&self, stream: RawStream, callback: Box<dyn FnOnce() + Send>) -> Status {
        let mut callback = Some(callback);
        self.launch(stream, move || callback.take().map_or((), |callback| callback()))
    }

    fn capture_of(&self, stream: RawStream) -> Status<Option<Capture>> {
        let (mut state, id) = self.stream(stream)?;
        let capture = state.queues.queue(id).position.as_ref().map(|position| position.capture);
        let valid = capture.filter(|capture| state.queues.graph(*capture).is_ok());
        Ok(valid.map(|id| Capture { id, graph: RawGraph(id as usize) }))
    }

    fn capture_frontier(&self, stream: RawStream, capture_id: u64) -> Status<Vec<RawNode>> {
        let (mut state, id) = self.stream(stream)?;
        let position = state.queues.queue(id).position.as_ref().filter(|position| position.capture == capture_id);
        position.map(|position| position.nodes()).ok_or(Code::CAPTURE_INVALIDATED)
    }

    fn node_dependencies(&self, node: RawNode) -> Status<Vec<(RawNode, bool)>> {
        self.injected_fault()?;
        Ok(self.scheduler.lock().queues.dependencies(node)?.into_iter().map(|earlier| (earlier, true)).collect())
    }

    fn flag_when_gone(&self, graph: RawGraph, gone: Arc<AtomicBool>) -> Status {
        self.injected_fault()?;
        self.scheduler.lock().queues.graph(graph.0 as u64).map(|graph| graph.flags.push(gone))
    }

    fn wait_for_graph_flags(&self) {
        self.late_graphs.hold().pop();
    }

    fn capture_record(&self, event: RawEvent, stream: RawStream) -> Status {
        let (mut state, id) = self.stream(stream)?;
        state.queues.add_node(id, Action::Record(event))
    }

    fn capture_wait(&self, stream: RawStream, event: RawEvent) -> Status {
        let (mut state, id) = self.stream(stream)?;
        state.queues.add_node(id, Action::Wait(event))
    }

    fn clock(&self) -> Duration {
        self.scheduler.lock().clock()
    }

    fn create_event(&self, options: EventOptions) -> Status<RawEvent> {
        self.begin().map(|device| self.scheduler.lock().queues.create_event(device, options))
    }

    fn destroy_event(&self, event: RawEvent) -> Status {
        self.scheduler.lock().queues.destroy_event(event)
    }

    fn record_event(&self, event: RawEvent, stream: RawStream) -> Status {
        self.scheduler.spend(costs::RECORD);
        let (mut state, id) = self.stream(stream)?;
        self.scheduler.record_event(&mut state, id, event)
    }

    fn query_event(&self, event: RawEvent) -> Status<bool> {
        self.uncaptured_event(event).map(|(state, event)| self.scheduler.poll(state, &[event.mark]))
    }

    fn synchronize_event(&self, event: RawEvent) -> Status {
        let (state, event) = self.uncaptured_event(event)?;
        self.scheduler.wait(state, &[event.mark])
    }

    fn elapsed_ms(&self, start: RawEvent, end: RawEvent) -> Status<f32> {
        let time = |event| {
            let event = self.uncaptured_event(event)?.1;
            let stamp = event.reached_at.filter(|_| event.options.timing).ok_or(Code::INVALID_HANDLE)?;
            stamp.get().copied().ok_or(Code::NOT_READY)
        };
        let (start, end) = (time(start)?, time(end)?);
        Ok((1e3 * (end.as_secs_f64() - start.as_secs_f64())) as f32)
    }

    fn upload(&self, target: Operand<usize>, source: &[u8], stream: RawStream) -> Status {
        self.wait_and_copy(*target, source.as_ptr() as usize, source.len(), stream)
    }

    fn download(&self, target: &mut [u8], source: Operand<usize>, stream: RawStream) -> Status {
        self.wait_and_copy(target.as_mut_ptr() as usize, *source, target.len(), stream)
    }

    fn copy_bytes(&self, target: Operand<usize>, source: Operand<usize>, bytes: usize, stream: RawStream) -> Status {
        let (target, source) = (*target, *source);
        // As on a GPU, pageable memory is no longer needed once the call returns.
        if [target, source].iter().any(|address| self.memory.hold().find(*address).is_none()) {
            return self.wait_and_copy(target, source, bytes, stream);
        }
        // SAFETY: the layers above keep this memory live, and out of other use.
        self.launch(stream, move || unsafe { work::copy_bytes(target, source, bytes) })
    }

    fn copy_peer(
        &self,
        target: (Operand<usize>, RawContext),
        source: (Operand<usize>, RawContext),
        bytes: usize,
        stream: RawStream,
    ) -> Status {
        self.copy_bytes(target.0, source.0, bytes, stream)
    }

    fn copy_elements(
        &self,
        target: Operand<&Strided>,
        source: Operand<&Strided>,
        negatives: NegativeToByte,
        stream: RawStream,
    ) -> Status {
        let (target, source) = (target.get().clone(), source.get().clone());
        // SAFETY: the layers above keep this memory live, and out of other use.
        self.launch(stream, move || unsafe { work::copy_elements(&target, &source, negatives) })
    }

    fn fill(&self, target: Operand<&Strided>, value: Value, stream: RawStream) -> Status {
        let target = target.get().clone();
        // SAFETY: the layers above keep this memory live, and out of other use.
        self.launch(stream, move || unsafe { work::fill(&target, value) })
    }

    /// A cycle is a nanosecond here.
    fn spin(&self, cycles: u64, stream: RawStream) -> Status {
        let lasts = Duration::from_nanos(cycles);
        if self.scheduler.simulates_time() {
            return self.launch_lasting(stream, lasts, || ());
        }
        self.launch(stream, move || std::thread::sleep(lasts))
    }
}
