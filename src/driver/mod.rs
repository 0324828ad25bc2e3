//! One narrow interface to the hardware, with a CUDA and a host implementation.
//!
//! Nothing here is exported from the crate: handles and addresses are integers, which the layers above must keep live.
#![allow(unsafe_code)]

pub mod blas;
mod code;
mod context_life;
pub mod cpu;
pub mod cuda;
pub mod free_lock;
pub mod host;
pub mod loaded;
pub mod math_library;
mod operand;
mod pinned_memory;
pub mod process;
mod runtime_codes;

pub use code::{Code, Status};
pub use context_life::{BesideCaptures, ContextLife, Entered, NativeEvent};
pub use operand::Operand;
pub use pinned_memory::{PinnedBytes, PinnedMemory};

use crate::scalar::{NegativeToByte, Value};
use crate::strided::Strided;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// The smallest page, and the unit of all larger ones.
pub const PAGE_BYTES: usize = 2 << 20;
/// What `wait_like_free` allocates and frees. Less takes the driver a third longer.
pub const WAIT_PROBE_BYTES: usize = 512;

/// A `CUcontext`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct RawContext(pub usize);

/// A `CUstream`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct RawStream(pub usize);

/// A `CUevent`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct RawEvent(pub usize);

/// A `CUgraph`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct RawGraph(pub usize);

/// A `CUgraphNode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct RawNode(pub usize);

/// A capture that is running, and still valid.
#[derive(Clone, Copy)]
pub struct Capture {
    /// Unique for the life of the process.
    pub id: u64,
    /// Ours to use only until the capture ends.
    pub graph: RawGraph,
}

impl RawContext {
    pub const NONE: Self = Self(0);
}

impl RawStream {
    pub const NULL: Self = Self(0);
    /// A different stream in each thread.
    pub const PER_THREAD: Self = Self(2);
    /// `cudaStreamNonBlocking`.
    pub const NON_BLOCKING_FLAG: u32 = 1;

    /// Handle 1 is another name for the NULL stream.
    pub fn is_default(self) -> bool {
        self.0 <= 1
    }
}

/// How an event is created.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventOptions {
    /// The event can be timed, which makes recording it slower.
    pub timing: bool,
    /// Waiting for the event sleeps instead of spinning.
    pub blocking_sync: bool,
}

/// One allocation of the driver's. The id tells it from a later one at the same address.
#[derive(Clone, Copy)]
pub struct Allocation {
    pub address: usize,
    id: u64,
}

impl Allocation {
    pub fn at(driver: &dyn Driver, address: usize) -> Self {
        Self { address, id: driver.allocation_id(address) }
    }

    /// False once anybody has freed it, or its context has taken it along.
    pub fn exists(self, driver: &dyn Driver) -> bool {
        driver.allocation_id(self.address) == self.id
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DeviceInfo {
    pub total_bytes: usize,
    pub multiprocessors: usize,
    pub capability: (i32, i32),
}

/// Calls act on the thread's current context, as the CUDA driver's do.
/// Those that take a stream only queue work, unless they say that they wait. Those that wait for a stream
/// break no other thread's graph capture.
pub trait Driver: Send + Sync {
    fn device_count(&self) -> usize;
    fn device_info(&self, device: usize) -> Status<DeviceInfo>;
    fn can_access_peer(&self, device: usize, peer: usize) -> Status<bool>;

    /// Creates or revives the device's primary context.
    fn retain_primary_context(&self, device: usize) -> Status<RawContext>;
    /// Creates no context.
    fn is_primary_context(&self, device: usize, context: RawContext) -> Status<bool>;
    /// Unique for the life of the process, across resets. `NONE` asks about the current context.
    fn context_id(&self, context: RawContext) -> Status<u64>;
    fn current_context(&self) -> Status<RawContext>;
    fn set_current_context(&self, context: RawContext) -> Status;
    fn current_device(&self) -> Status<usize>;
    /// Readies a new context for fills and copies. May wait for its running work.
    fn prepare_context(&self) -> Status;
    /// Waits for all running work, and breaks every graph capture of the context.
    fn synchronize_context(&self) -> Status;
    /// Waits for all running work as a free does. That breaks no capture, but holds up other threads' launches.
    fn wait_like_free(&self) -> Status;
    fn enable_peer_access(&self, peer: RawContext) -> Status;
    fn disable_peer_access(&self, peer: RawContext) -> Status;
    /// Sets which calls of this thread a graph capture forbids, and returns the previous mode.
    fn exchange_capture_mode(&self, mode: u32) -> Status<u32>;

    fn free_memory_bytes(&self) -> Status<usize>;
    fn allocate(&self, bytes: usize) -> Status<usize>;
    fn allocate_managed(&self, bytes: usize) -> Status<usize>;
    /// Waits for all running work.
    fn free(&self, address: usize) -> Status;
    fn allocate_pinned(&self, bytes: usize) -> Status<usize>;
    /// Waits for all running work.
    fn free_pinned(&self, address: usize) -> Status;
    fn is_pinned(&self, address: usize) -> bool;
    /// Whether this is managed memory that the CPU must not touch while any kernel runs.
    fn is_closed_to_cpu(&self, _address: usize) -> bool {
        false
    }
    /// The device whose memory this is, if any.
    fn device_of(&self, address: usize) -> Option<usize>;
    /// Of the allocation that holds `address`, and never used again for another. 0 where there is none.
    fn allocation_id(&self, address: usize) -> u64;
    fn close_ipc_handle(&self, address: usize) -> Status;

    /// Whether the device has mapped memory, in pages of `PAGE_BYTES` and its multiples.
    fn can_map_pages(&self, device: usize) -> Status<bool>;
    fn reserve_addresses(&self, bytes: usize) -> Status<usize>;
    fn release_addresses(&self, address: usize, bytes: usize) -> Status;
    fn map_page(&self, address: usize, bytes: usize, device: usize) -> Status;
    /// Maps the page at `original` at a second address. Its memory is freed when it has none left.
    fn alias_page(&self, address: usize, original: usize, bytes: usize) -> Status;
    fn grant_access(&self, address: usize, bytes: usize, device: usize) -> Status;
    /// Makes later pages of a kind that more drivers can map. False if they are so already.
    fn make_plainer_pages(&self) -> bool {
        false
    }
    /// Does not wait: no work may still use the page.
    fn unmap_page(&self, address: usize, bytes: usize) -> Status;

    fn priority_range(&self) -> Status<(i32, i32)>;
    fn create_stream(&self, flags: u32, priority: i32) -> Status<RawStream>;
    /// Returns at once. Queued work still runs.
    fn destroy_stream(&self, stream: RawStream) -> Status;
    /// Unique where handles are reused. This and the next three break a capture on that stream.
    fn stream_id(&self, stream: RawStream) -> Status<u64>;
    fn stream_context(&self, stream: RawStream) -> Status<RawContext>;
    fn stream_flags(&self, stream: RawStream) -> Status<u32>;
    fn stream_priority(&self, stream: RawStream) -> Status<i32>;
    /// For the NULL stream: whether using it would break a capture on a blocking stream.
    fn is_capturing(&self, stream: RawStream) -> Status<bool>;
    fn query_stream(&self, stream: RawStream) -> Status<bool>;
    fn synchronize_stream(&self, stream: RawStream) -> Status;
    fn wait_event(&self, stream: RawStream, event: RawEvent) -> Status;
    fn add_callback(&self, stream: RawStream, callback: Box<dyn FnOnce() + Send>) -> Status;

    /// `None` also for a capture that is broken, and so will give no graph.
    fn capture_of(&self, stream: RawStream) -> Status<Option<Capture>>;
    /// The nodes that the stream's next work in that capture will follow. No other thread may be using the stream.
    fn capture_frontier(&self, stream: RawStream, capture_id: u64) -> Status<Vec<RawNode>>;
    /// Each comes with whether it has ended when `node` starts. Across a programmatic edge it has only begun.
    fn node_dependencies(&self, node: RawNode) -> Status<Vec<(RawNode, bool)>>;
    /// Sets `gone` once the graph and its executables are destroyed, and their launches have run.
    fn flag_when_gone(&self, graph: RawGraph, gone: Arc<AtomicBool>) -> Status;
    /// Gives the flags of graphs that have just gone the time to be set.
    fn wait_for_graph_flags(&self);
    /// In a capture: a node that records the event at each launch.
    fn capture_record(&self, event: RawEvent, stream: RawStream) -> Status;
    /// In a capture: a node that waits for the event at each launch.
    fn capture_wait(&self, stream: RawStream, event: RawEvent) -> Status;

    /// The time since some fixed moment. It is the backend's, so that a simulation repeats exactly.
    fn clock(&self) -> Duration;

    fn create_event(&self, options: EventOptions) -> Status<RawEvent>;
    fn destroy_event(&self, event: RawEvent) -> Status;
    fn record_event(&self, event: RawEvent, stream: RawStream) -> Status;
    fn query_event(&self, event: RawEvent) -> Status<bool>;
    fn synchronize_event(&self, event: RawEvent) -> Status;
    fn elapsed_ms(&self, start: RawEvent, end: RawEvent) -> Status<f32>;

    /// Waits.
    fn upload(&self, target: Operand<usize>, source: &[u8], stream: RawStream) -> Status;
    /// Waits.
    fn download(&self, target: &mut [u8], source: Operand<usize>, stream: RawStream) -> Status;
    /// Between device and pinned memory, in any direction.
    fn copy_bytes(&self, target: Operand<usize>, source: Operand<usize>, bytes: usize, stream: RawStream) -> Status;
    fn copy_peer(
        &self,
        target: (Operand<usize>, RawContext),
        source: (Operand<usize>, RawContext),
        bytes: usize,
        stream: RawStream,
    ) -> Status;
    /// Converts in row-major order on one device. The two must not overlap.
    fn copy_elements(
        &self,
        target: Operand<&Strided>,
        source: Operand<&Strided>,
        negatives: NegativeToByte,
        stream: RawStream,
    ) -> Status;
    fn fill(&self, target: Operand<&Strided>, value: Value, stream: RawStream) -> Status;
    /// A faster fill of one element, which must not be in managed memory, nor captured.
    fn store(&self, target: Operand<&Strided>, value: Value, stream: RawStream) -> Status {
        self.fill(target, value, stream)
    }
    fn spin(&self, cycles: u64, stream: RawStream) -> Status;
}
