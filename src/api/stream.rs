//! Streams.

use super::callback::{self, Held, admit};
use super::number;
use crate::driver::RawStream;
use crate::error::Result;
use crate::handle::Owned;
use crate::runtime;
use crate::stream::{self, current};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

/// A queue of work on one device. A clone is the same stream, and two are equal if their device and native handle are.
#[derive(Clone)]
pub struct Stream(pub(crate) Held<Owned<stream::Stream>>);

/// While this lives, a stream is current on its device for this thread.
#[must_use]
pub struct CurrentStream(Owned<stream::Stream>, PhantomData<*const ()>);

impl Drop for CurrentStream {
    fn drop(&mut self) {
        let _ = current::exchange(self.0.object());
    }
}

impl Stream {
    pub(crate) fn holding(stream: Owned<stream::Stream>) -> Self {
        Self(Held::new(stream))
    }

    /// The caller answers for the life of the native stream.
    pub(crate) fn wrapping(device: usize, native: usize) -> Result<Self> {
        admit()?;
        stream::Stream::wrap(RawStream(native), number(device)).map(Self::holding)
    }

    /// A non-blocking stream of its own. A lower priority is more urgent, and is clamped.
    pub fn new(device: usize, priority: i32) -> Result<Self> {
        admit()?;
        stream::Stream::new(number(device), RawStream::NON_BLOCKING_FLAG, priority).map(Self::holding)
    }

    /// The next of a pool's 32 non-blocking streams.
    pub fn from_pool(device: usize, urgent: bool) -> Result<Self> {
        admit()?;
        stream::from_pool(-i32::from(urgent), number(device)).map(Owned::share).map(Self::holding)
    }

    /// A device's NULL stream.
    pub fn default_of(device: usize) -> Result<Self> {
        admit()?;
        Ok(Self::holding(Owned::share(stream::default_stream(runtime::get()?.device(number(device))?.index))))
    }

    /// This thread's stream on a device.
    pub fn current(device: usize) -> Result<Self> {
        admit()?;
        current::get(number(device)).map(Owned::share).map(Self::holding)
    }

    /// Makes this the calling thread's current stream on its device, until the guard is dropped.
    pub fn make_current(&self) -> Result<CurrentStream> {
        admit()?;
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
        admit()?;
        self.0.query()
    }

    /// Waits for all queued work.
    pub fn synchronize(&self) -> Result<()> {
        admit()?;
        self.0.synchronize()
    }

    /// Later work here waits for what is now queued on `other`.
    pub fn wait_for(&self, other: &Self) -> Result<()> {
        admit()?;
        self.0.wait_for(&other.0)
    }

    /// Runs `callback` in stream order, on another thread. It must not call CUDA.
    ///
    /// It may drop this crate's objects, which are then freed by the next call. Its own calls give an error.
    pub fn add_callback(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        admit()?;
        self.0.add_callback(Box::new(|| callback::run(callback)))
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        (self.device(), self.native()) == (other.device(), other.native())
    }
}

impl Eq for Stream {}

impl Hash for Stream {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.device(), self.native()).hash(state);
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Stream")
            .field("device", &self.device())
            .field("native", &format_args!("{:#x}", self.native()))
            .finish()
    }
}

impl fmt::Debug for CurrentStream {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("CurrentStream").finish_non_exhaustive()
    }
}
