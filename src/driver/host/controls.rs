//! What tests do to the host backend in place of the CUDA runtime and of failing hardware.

use super::HostBackend;
use super::graph::{Action, Graph};
use super::queues::{Mark, QueueId};
use super::scheduler::{Pace, Schedule};
use crate::driver::{Driver, RawContext, RawStream};
use crate::sync::Lock;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// Controls over the host backend. Streams are given by their native handles.
#[derive(Clone, Copy)]
pub struct Controls(pub(crate) &'static HostBackend);

/// The work that one stream had queued at some time.
pub struct Checkpoint(Option<Mark>);

/// Numbered as `cudaStreamCaptureMode`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum CaptureMode {
    Global,
    ThreadLocal,
    Relaxed,
}

/// A graph that can be launched. It is gone once every clone is dropped, and every launch has run.
#[derive(Clone)]
pub struct Executable(Arc<Graph>);

impl Controls {
    /// From now on work runs only when waited for, polled or stepped, in an order drawn from `seed`.
    /// Call before any work is queued.
    pub fn schedule_from_seed(self, seed: u64) {
        self.0.repeat_exactly(Pace::Seeded(seed));
    }

    /// Runs one queued operation. False when there is none.
    pub fn step(self) -> bool {
        self.0.scheduler.step(self.0.scheduler.lock()).1
    }

    /// Marks the end of a stream's work, and unlike an event, queues nothing.
    pub fn checkpoint(self, device: usize, stream: usize) -> Checkpoint {
        let queues = &mut self.0.scheduler.lock().queues;
        let id = queues.resolve(RawStream(stream), Ok(device)).expect("a live stream");
        Checkpoint(queues.ends([id].into_iter()).pop())
    }

    /// Whether that work has run. Unlike a query, this lets nothing else run.
    pub fn has_passed(self, checkpoint: &Checkpoint) -> bool {
        checkpoint.0.is_none_or(|mark| self.0.scheduler.lock().queues.reached(mark))
    }

    /// Whether work that is queued on a stream from now on runs after that work.
    pub fn will_follow(self, (device, stream): (usize, usize), checkpoint: &Checkpoint) -> bool {
        let queues = &mut self.0.scheduler.lock().queues;
        let id = queues.resolve(RawStream(stream), Ok(device)).expect("a live stream");
        checkpoint.0.is_none_or(|mark| queues.will_follow(id, mark))
    }

    /// As a caller's own kernel over `words` 32-bit words: the allocator is not told, so the caller must
    /// see to it that the memory outlives the work.
    pub fn launch(
        self,
        (device, stream): (usize, usize),
        (address, words): (usize, usize),
        mut kernel: impl FnMut(&mut [i32]) + Send + 'static,
    ) {
        // SAFETY: like the layers above, a test keeps the address live until its queued work has run.
        let work = move || kernel(bytemuck::cast_slice_mut(unsafe { super::work::bytes_at(address, 4 * words) }));
        let state = &mut *self.0.scheduler.lock();
        let id = state.queues.resolve(RawStream(stream), Ok(device)).expect("a live stream");
        self.0.scheduler.submit(state, id, None, Duration::ZERO, Box::new(work)).expect("a stream that takes work");
    }

    /// As `cudaStreamCreateWithFlags`. The device must have a context.
    pub fn create_stream(self, device: usize, blocking: bool) -> usize {
        self.0.scheduler.lock().queues.create_stream(device, u32::from(!blocking), 0).0
    }

    /// As `cuCtxCreate`, once for each device. Gives the number that stands for the context wherever these controls
    /// take a device. `reset_device` destroys it.
    pub fn create_context(self, device: usize) -> usize {
        let index = self.0.device_count() + device;
        self.0.set_current_context(self.0.retain_primary_context(index).expect("a device")).expect("a context");
        index
    }

    /// As `cudaStreamDestroy`.
    pub fn destroy_stream(self, stream: usize) {
        self.0.scheduler.lock().queues.destroy_stream(RawStream(stream)).expect("a created stream");
    }

    /// Makes the driver call after `calls` more fail with `code`.
    pub fn fail_call_after(self, calls: u64, code: i32) {
        self.0.injected_code.store(code, SeqCst);
        self.0.calls_until_fault.store(calls as i64 + 1, SeqCst);
    }

    /// Withdraws the injected fault, and tells whether it had struck.
    pub fn clear_fault(self) -> bool {
        self.0.calls_until_fault.swap(0, SeqCst) <= 0
    }

    /// As a faulted kernel: every call on the device fails until it is reset.
    pub fn fault_device(self, device: usize) {
        self.0.contexts[device].faulted.store(true, SeqCst);
    }

    /// As `cudaDeviceReset`.
    pub fn reset_device(self, device: usize) {
        let state = self.0.scheduler.lock();
        let ends = state.queues.device_ends(device);
        let _ = self.0.scheduler.wait(state, &ends);
        self.0.scheduler.lock().queues.reset(device);
        self.0.memory.hold().reset(device);
        self.0.contexts[device].id.store(0, SeqCst);
        self.0.contexts[device].faulted.store(false, SeqCst);
    }

    /// As `cudaStreamBeginCapture`.
    pub fn begin_capture(self, stream: usize, mode: CaptureMode) {
        self.0.captures.fetch_add(1, SeqCst);
        let state = &mut *self.0.scheduler.lock();
        let id = self.queue_of(state, stream);
        state.queues.begin_capture(id, mode as u32);
    }

    /// As `cudaStreamEndCapture` and `cudaGraphInstantiate`. `None` if the capture is not valid.
    pub fn end_capture(self, stream: usize) -> Option<Executable> {
        let state = &mut *self.0.scheduler.lock();
        let id = self.queue_of(state, stream);
        self.0.captures.fetch_sub(1, SeqCst);
        state.queues.end_capture(id).map(Arc::new).map(Executable)
    }

    /// As `cudaGraphExecDestroy` on a busy machine: the driver reports it only after so many waits for that.
    pub fn destroy_late(self, graph: Executable, waits: usize) {
        self.0.late_graphs.hold().extend([Some(graph.0)].into_iter().chain(vec![None; waits]));
    }

    /// As `cudaGraphLaunch`. Of the nodes that may run next, `choose` picks one, by an index below its argument.
    pub fn launch_graph(self, graph: &Executable, stream: usize, choose: impl FnMut(usize) -> usize) {
        let (scheduler, state) = (self.0.scheduler, &mut *self.0.scheduler.lock());
        let id = self.queue_of(state, stream);
        for index in graph.0.order(choose) {
            let kept = graph.clone();
            let run = move || {
                if let Action::Run(work) = &kept.0.nodes[index].action {
                    work.hold()();
                }
            };
            match graph.0.nodes[index].action {
                Action::Record(event) => scheduler.record_event(state, id, event).expect("a live event"),
                Action::Wait(event) => scheduler.wait_event(state, id, event).expect("a live event"),
                Action::Run(_) => {}
            }
            scheduler.submit(state, id, None, Duration::ZERO, Box::new(run)).expect("a stream that takes work");
        }
    }

    /// The implicit streams are those of the thread's context.
    fn queue_of(self, state: &mut Schedule, stream: usize) -> QueueId {
        let device = self.0.live_context(RawContext::NONE).map(|live| live.0);
        state.queues.resolve(RawStream(stream), device).expect("a live stream")
    }

    /// Whether the device has a context.
    pub fn has_context(self, device: usize) -> bool {
        self.0.contexts[device].id.load(SeqCst) != 0
    }

    /// The device of this thread's context, if it has one.
    pub fn bound_device(self) -> Option<usize> {
        super::CURRENT.get().0.checked_sub(1)
    }

    /// The allocations and mapped pages that the driver holds, of every kind.
    pub fn live_allocations(self) -> usize {
        self.0.memory.hold().mapping_count()
    }

    /// The device memory that the driver has given out.
    pub fn used_bytes(self, device: usize) -> usize {
        self.0.capacity_bytes - self.0.memory.hold().free_bytes(device)
    }

    /// The streams that were created and not destroyed.
    pub fn live_streams(self) -> usize {
        self.0.scheduler.lock().queues.stream_count()
    }
}
