//! What this project's own tests need beyond the public interface. No promise covers it.
#![allow(missing_docs)]

mod operands;

pub use operands::{CStorage, Foreign, returned_imports, update_with_blas};

pub use crate::driver::cuda::ptx::every_module as ptx_modules;
pub use crate::driver::host::{CaptureMode, Checkpoint, Controls, Executable};

use crate::allocator;
use crate::allocator::caller::Allocator;
use crate::allocator::host_memory::HostMemory;
use crate::config::Config;
use crate::driver::RawStream;
use crate::error::Result;
use crate::handle::Owned;
use crate::memory::{CurrentLane, PinnedLoan};
use crate::runtime::context::Builtin;
use crate::runtime::device;
use crate::transfer::Direction;
use crate::{MemoryStats, Scalar, Storage, Stream, runtime, storage, stream, transfer};
use std::ffi::OsString;

fn lookup<'a>(settings: &'a [(&str, &str)]) -> impl Fn(&str) -> Option<OsString> + 'a {
    move |name| settings.iter().find(|setting| setting.0 == name).map(|setting| setting.1.into())
}

/// Starts the host backend with these settings in place of the environment. The first call wins.
pub fn start_host(settings: &[(&str, &str)]) -> Controls {
    let runtime = runtime::start(&lookup(&[&[("THC_BACKEND", "host")], settings].concat())).expect("valid settings");
    Controls(runtime.host_backend.expect("the host backend"))
}

/// The settings as they were understood.
pub fn parse_settings(settings: &[(&str, &str)]) -> Result<String> {
    Config::read(&lookup(settings)).map(|config| format!("{config:?}"))
}

/// As a state from `THCudaInit` does.
pub fn note_legacy_program() {
    crate::memory::note_legacy_program();
}

/// As a storage of a classic state that chose no allocator.
pub fn plain_storage(stream: &Stream, words: usize) -> Result<Storage<i32>> {
    let stream = stream.0.enter()?.0;
    Storage::on(stream.home(), 4 * words, Allocator::PLAIN)
}

/// Unlike `Storage::address`, this counts no stream as a user.
pub fn address_of(storage: &Storage<i32>) -> usize {
    storage.inner.data()
}

/// A stream that is ordered with the default stream.
pub fn blocking_stream(device: usize) -> Result<Stream> {
    stream::Stream::new(device as i32, 0, 0).map(Stream::holding)
}

/// As `Stream::from_native`, for tests that have no `unsafe`.
pub fn wrap_stream(device: usize, native: usize) -> Result<Stream> {
    Stream::wrapping(device, native)
}

/// As `THCStream_fromExternal`.
pub fn external_stream(device: usize, native: usize) -> Result<Stream> {
    stream::from_external(RawStream(native), device as i32).map(Owned::share).map(Stream::holding)
}

/// As if that many references had been made.
pub fn set_reference_count(stream: &Stream, count: i32) {
    stream.0.count.set(count);
}

/// As `THCCachingAllocator_recordStream`.
pub fn record_stream(address: usize, stream: &Stream) -> Result<()> {
    allocator::operand::record_stream(address, address, &stream.0)
}

/// Runs `work` inside a device guard.
pub fn on_device<T>(index: usize, work: impl FnOnce() -> T) -> Result<T> {
    let previous = device::exchange(index as i32)?;
    let outcome = work();
    device::restore(previous).map(|()| outcome)
}

/// A block from the device allocator's table, which takes a native stream.
pub struct RawBlock(usize);

impl RawBlock {
    /// On the current device.
    pub fn new(bytes: usize, native_stream: usize) -> Result<Self> {
        allocator::allocate(Builtin::Cache, bytes, RawStream(native_stream)).map(Self)
    }

    pub fn address(&self) -> usize {
        self.0
    }
}

impl Drop for RawBlock {
    fn drop(&mut self) {
        let freed = allocator::free(self.0, CurrentLane::DoesNotUseBlock);
        assert!(freed.is_ok() || std::thread::panicking(), "a live block could not be freed: {freed:?}");
    }
}

/// As `THCCachingHostAllocator.malloc`.
pub fn allocate_pinned(bytes: usize) -> Result<usize> {
    HostMemory::CachedPinned.allocate(bytes)
}

pub fn free_pinned(address: usize) {
    HostMemory::CachedPinned.free(address, true).expect("a live block");
}

/// Words from the caching pinned allocator.
pub struct Pinned {
    memory: PinnedLoan,
    words: usize,
}

impl Pinned {
    pub fn new(words: usize) -> Result<Self> {
        let runtime = runtime::get()?;
        Ok(Self { memory: runtime.pinned.lend(runtime.current_context()?.life, 4 * words)?, words })
    }

    pub fn address(&self) -> usize {
        self.memory.address()
    }

    /// No copy may be running.
    pub fn with_words<T>(&mut self, work: impl FnOnce(&mut [i32]) -> T) -> T {
        work(bytemuck::cast_slice_mut(&mut self.memory.bytes_mut()[..4 * self.words]))
    }

    /// Queues a copy on the current stream, to or from a storage of the same length.
    pub fn copy_async(&self, storage: &Storage<i32>, to_device: bool) -> Result<()> {
        assert_eq!(storage.len(), self.words);
        let elements = storage::Storage::borrowing(Scalar::Int, storage.inner.data(), self.words as isize)?;
        let direction = if to_device { Direction::Upload } else { Direction::Download };
        elements.whole(Scalar::Int)?.map_or(Ok(()), |region| transfer::copy_pinned(&region, self.address(), direction))
    }

    pub fn stats() -> Result<MemoryStats> {
        Ok(runtime::get()?.pinned.stats())
    }

    pub fn empty_cache() -> Result<()> {
        runtime::get().map(|runtime| runtime.empty_pinned_cache())
    }
}
