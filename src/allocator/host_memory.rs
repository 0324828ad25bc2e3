//! Pinned and managed memory.

use super::is_in_our_memory;
use crate::driver::{Code, Status};
use crate::error::Result;
use crate::runtime::{self, Runtime};
use crate::stream::{Stream, current};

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

    pub fn free(self, address: usize, counts_current_stream: bool) -> Status {
        let Some(runtime) = runtime::for_freeing().filter(|_| address != 0) else { return Ok(()) };
        // A state's pinned allocator may have been changed since the block was allocated.
        if self != Self::Managed && runtime.pinned.holds(address) {
            note_captures(runtime, address);
            if counts_current_stream {
                note_current_stream(runtime, address);
            }
            if runtime.pinned.free(address) {
                return Ok(());
            }
        }
        // The driver would free a whole block or segment of our caches.
        if runtime.pinned.holds(address) || (self == Self::Managed && is_in_our_memory(runtime, address)) {
            return Err(Code::INVALID_VALUE);
        }
        let free =
            || if self == Self::Managed { runtime.driver.free(address) } else { runtime.driver.free_pinned(address) };
        in_any_context(runtime, free)
    }
}

/// A cached block that is allocated or freed while a current stream is being captured belongs to that graph.
fn note_captures(runtime: &Runtime, address: usize) {
    for context in runtime.latest_contexts() {
        if let Some(branch) = current::lane(context).branch_now() {
            runtime.pinned.add_user_of(address, branch);
        }
    }
}

fn note_current_stream(runtime: &Runtime, address: usize) {
    let Some(context) = current::bound_context() else { return };
    let lane = current::lane(context);
    // A stream that we do not hold may be gone, so no fence can follow its work.
    if lane.is_ordered() && !lane.is_raw() {
        runtime.pinned.add_user_of(address, lane);
    }
}

/// Freeing must not bind a context to the thread, nor create one on device 0.
fn in_any_context(runtime: &Runtime, work: impl FnOnce() -> Status) -> Status {
    let _entered = runtime.live_contexts().next().ok_or(Code::INVALID_VALUE)?.life.enter_beside_captures()?;
    work()
}

/// For the caller's own work on `stream`. Other pointers than the pinned cache's are ignored.
pub fn record_stream(address: usize, stream: &Stream) -> Result<()> {
    let (stream, _entered) = stream.enter()?;
    let lane = stream.lane.branch_for_work().unwrap_or(stream.lane);
    runtime::get()?.pinned.add_user_of(address, lane);
    Ok(())
}
