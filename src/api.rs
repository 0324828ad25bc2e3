//! The safe interface for Rust programs.

use crate::allocator::caller::Allocator;
use crate::driver::{EventOptions, RawStream};
use crate::error::{Error, Result};
use crate::handle::Owned;
use crate::memory::MemoryStats;
use crate::runtime::device;
use crate::scalar::{Element, Value};
use crate::stream::{self, current};
use crate::{allocator, event, runtime, storage};
use std::marker::PhantomData;

/// `"cuda"`, or `"host"` where ordinary memory stands in for a GPU.
pub fn backend() -> Result<&'static str> {
    Ok(runtime::get()?.backend_name().to_str().unwrap_or_default())
}

/// The devices and their memory, by number.
pub struct Device;

fn number(device: usize) -> i32 {
    i32::try_from(device).unwrap_or(i32::MAX)
}

fn signed(count: usize) -> Result<isize> {
    isize::try_from(count).map_err(|_| Error::argument(2, format!("invalid size: {count} overflows")))
}

impl Device {
    /// How many there are.
    pub fn count() -> Result<usize> {
        Ok(runtime::get()?.devices.len())
    }

    /// This thread's device, shared with the CUDA runtime.
    pub fn current() -> Result<usize> {
        Ok(runtime::get()?.current_device()?.0)
    }

    /// Makes a device this thread's.
    pub fn set_current(device: usize) -> Result<()> {
        device::set(number(device))
    }

    /// Waits for all work on a device.
    pub fn synchronize(device: usize) -> Result<()> {
        device::synchronize(number(device))
    }

    /// What the allocator holds on a device.
    pub fn memory_stats(device: usize) -> Result<MemoryStats> {
        allocator::stats(number(device))
    }

    /// Starts the peaks of [`MemoryStats`] afresh.
    pub fn reset_peaks(device: usize) -> Result<()> {
        allocator::reset_peaks(number(device))
    }

    /// Grows the cache to `bytes` now, for any stream to use.
    pub fn reserve_memory(device: usize, bytes: usize) -> Result<()> {
        allocator::reserve(number(device), bytes)
    }

    /// Gives idle memory back until at most `keep_bytes` are reserved, and tells how much. May wait for running work.
    pub fn trim_memory(device: usize, keep_bytes: usize) -> Result<usize> {
        allocator::trim(number(device), keep_bytes)
    }

    /// Limits the reserved bytes, and gives back idle memory above that. `None` lifts the limit.
    pub fn set_memory_limit(device: usize, bytes: Option<usize>) -> Result<()> {
        allocator::set_limit(number(device), bytes.map_or(0, |bytes| bytes.max(1)))
    }

    /// Gives the driver the idle memory of every device.
    pub fn empty_caches() -> Result<()> {
        allocator::empty_cache()
    }
}

/// A queue of work on one device. A clone is the same stream.
#[derive(Clone)]
pub struct Stream(pub(crate) Owned<stream::Stream>);

/// While this lives, a stream is current on its device for this thread.
#[must_use]
pub struct CurrentStream(Owned<stream::Stream>, PhantomData<*const ()>);

impl Drop for CurrentStream {
    fn drop(&mut self) {
        let _ = current::exchange(self.0.object());
    }
}

impl Stream {
    /// A non-blocking stream of its own. A lower priority is more urgent, and is clamped.
    pub fn new(device: usize, priority: i32) -> Result<Self> {
        stream::Stream::new(number(device), RawStream::NON_BLOCKING_FLAG, priority).map(Self)
    }

    /// The next of a pool's 32 non-blocking streams.
    pub fn from_pool(device: usize, urgent: bool) -> Result<Self> {
        stream::from_pool(-i32::from(urgent), number(device)).map(Owned::share).map(Self)
    }

    /// A device's NULL stream.
    pub fn default_of(device: usize) -> Result<Self> {
        Ok(Self(Owned::share(stream::default_stream(runtime::get()?.device(number(device))?.index))))
    }

    /// This thread's stream on a device.
    pub fn current(device: usize) -> Result<Self> {
        current::get(number(device)).map(Owned::share).map(Self)
    }

    /// Makes this the calling thread's current stream on its device, until the guard is dropped.
    pub fn make_current(&self) -> Result<CurrentStream> {
        current::exchange(self.0.object()).map(|previous| CurrentStream(previous, PhantomData))
    }

    /// The device's number.
    pub fn device(&self) -> usize {
        self.0.device()
    }

    /// The `cudaStream_t`.
    pub fn native(&self) -> usize {
        self.0.raw().0
    }

    /// Whether all queued work is complete.
    pub fn query(&self) -> Result<bool> {
        self.0.query()
    }

    /// Waits for all queued work.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// Later work here waits for what is now queued on `other`.
    pub fn wait_for(&self, other: &Self) -> Result<()> {
        self.0.wait_for(&other.0)
    }

    /// Runs `callback` in stream order, on another thread. It must not call CUDA or this library.
    pub fn add_callback(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        self.0.add_callback(Box::new(callback))
    }
}

/// A point in a stream. It belongs to the device of its first record.
#[derive(Clone)]
pub struct Event(Owned<event::Event>);

impl Event {
    /// An event that is not yet recorded, and so counts as complete.
    pub fn new(options: EventOptions) -> Result<Self> {
        event::Event::new(options).map(Self)
    }

    /// Marks the work now queued on `stream`.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        self.0.record(&stream.0)
    }

    /// Later work on `stream` waits for the marked work.
    pub fn block(&self, stream: &Stream) -> Result<()> {
        self.0.block(&stream.0)
    }

    /// Whether the marked work is complete.
    pub fn query(&self) -> Result<bool> {
        self.0.query()
    }

    /// Waits for the marked work.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// The milliseconds from this event to `end`. Both must be timed and complete.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f64> {
        self.0.elapsed_ms(&end.0)
    }
}

/// Elements in device memory. Operations run on the current stream of the storage's device.
pub struct Storage<T: Element>(Owned<storage::Storage>, PhantomData<T>);

impl<T: Element> Storage<T> {
    /// On the current device and stream. The contents are arbitrary.
    pub fn new(len: usize) -> Result<Self> {
        storage::Storage::new(T::SCALAR, signed(len)?, Allocator::BUILTIN).map(|inner| Self(inner, PhantomData))
    }

    /// As [`Self::new`], for use on `stream`.
    pub fn new_on(stream: &Stream, len: usize) -> Result<Self> {
        let bytes = storage::byte_count(signed(len)?, T::SCALAR)?;
        let queue = stream.0.enter()?.0;
        storage::Storage::on(
            current::Home { queue, shelf: crate::runtime::thread::shelf(queue.context) },
            T::SCALAR,
            bytes,
            Allocator::BUILTIN,
        )
        .map(|inner| Self(inner, PhantomData))
    }

    /// A copy of `values`.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        let mut storage = Self::new(values.len())?;
        storage.write(0, values).map(|()| storage)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.count_of(T::SCALAR)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device's number.
    pub fn device(&self) -> usize {
        self.0.device() as usize
    }

    /// The device address of the first element, for a kernel. A resize may change it.
    pub fn address(&self) -> usize {
        self.0.data()
    }

    /// Reads one element, and waits.
    pub fn get(&self, index: usize) -> Result<T> {
        Ok(bytemuck::pod_read_unaligned(self.0.get(T::SCALAR, signed(index)?)?.bytes()))
    }

    /// Writes one element, and waits.
    pub fn set(&mut self, index: usize, value: T) -> Result<()> {
        self.0.set(signed(index)?, Value::new(T::SCALAR, bytemuck::bytes_of(&value)))
    }

    /// Sets every element. Does not wait.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.0.fill(Value::new(T::SCALAR, bytemuck::bytes_of(&value)))
    }

    /// Keeps the elements that both lengths have. The memory is then on the current device.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        self.0.resize(storage::byte_count(signed(len)?, T::SCALAR)?)
    }

    /// Converts every element of `source`, which may be on another device. Does not wait.
    pub fn copy_from<U: Element>(&mut self, source: &Storage<U>) -> Result<()> {
        self.0.copy(T::SCALAR, &source.0, U::SCALAR)
    }

    /// Converts `values` into the elements from `offset` on, and waits.
    pub fn write<U: Element>(&mut self, offset: usize, values: &[U]) -> Result<()> {
        self.0.write(T::SCALAR, signed(offset)?, bytemuck::cast_slice(values), U::SCALAR)
    }

    /// Converts the elements from `offset` on into `values`, and waits.
    pub fn read<U: Element>(&self, offset: usize, values: &mut [U]) -> Result<()> {
        self.0.read(T::SCALAR, signed(offset)?, bytemuck::cast_slice_mut(values), U::SCALAR)
    }

    /// Every element.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = crate::transfer::host_buffer(self.len())?;
        self.read(0, &mut values).map(|()| values)
    }

    /// Says that the caller's own work on `stream` uses the memory, which is then not reused under it.
    pub fn record_stream(&self, stream: &Stream) -> Result<()> {
        allocator::record_stream(self.address(), &stream.0)
    }
}
