//! Pinned and managed memory.

use crate::allocator::{live_contexts, owner};
use crate::driver::{Code, Status, free_lock};
use crate::error::Result;
use crate::runtime::{self, Runtime};
use crate::stream::{ResolvedStream, current};

/// Memory that the CPU can use too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostMemory {
    Pinned,
    CachedPinned,
    Managed,
}

impl HostMemory {
    /// NULL for 0 bytes.
    pub fn allocate(self, bytes: usize) -> Result<usize> {
        let runtime = runtime::get()?;
        if bytes == 0 {
            return Ok(0);
        }
        let life = runtime.current_context()?.life;
        let _entered = life.enter_beside_captures()?;
        let refused = |code: Code| code.because(format_args!("requested {bytes} bytes of pinned or managed memory"));
        match self {
            Self::Pinned => life.driver.allocate_pinned(bytes).map_err(refused),
            Self::Managed => life.driver.allocate_managed(bytes).map_err(refused),
            Self::CachedPinned => {
                runtime.pinned.allocate(life, bytes).inspect(|address| note_captures(runtime, *address))
            }
        }
    }

    pub fn free(self, address: usize) -> Status {
        let Some(runtime) = runtime::for_freeing().filter(|_| address != 0) else { return Ok(()) };
        note_captures(runtime, address);
        // A state's pinned allocator may have been changed since the block was allocated.
        if self != Self::Managed && runtime.pinned.free(address) {
            return Ok(());
        }
        // The driver would free a whole block or segment of our caches.
        if runtime.pinned.holds(address) || (self == Self::Managed && owner(runtime, address).is_some()) {
            return Err(Code::INVALID_VALUE);
        }
        let free =
            || if self == Self::Managed { runtime.driver.free(address) } else { runtime.driver.free_pinned(address) };
        in_any_context(runtime, || free_lock::holding(free))
    }
}

/// A cached block that is allocated or freed while a current stream is being captured belongs to that graph.
fn note_captures(runtime: &Runtime, address: usize) {
    for context in runtime.latest_contexts() {
        if let Some(branch) = context.cache.branch_of(current::lane(context)) {
            runtime.pinned.record_use(address, branch);
        }
    }
}

/// Freeing must not bind a context to the thread, nor create one on device 0.
fn in_any_context(runtime: &Runtime, work: impl FnOnce() -> Status) -> Status {
    let _entered = live_contexts(runtime).next().ok_or(Code::INVALID_VALUE)?.life.enter_beside_captures()?;
    work()
}

pub fn record_pinned(address: usize, queue: ResolvedStream) -> Result<()> {
    let lane = queue.context.cache.branch_for_work(queue.lane).unwrap_or(queue.lane);
    runtime::get().map(|runtime| runtime.pinned.record_use(address, lane))
}
