//! Storages.

use super::Stream;
use super::callback::{Held, admit};
use super::plain::{self, unit, unit_beside, units};
use super::uses::Uses;
use crate::allocator::caller::Allocator;
use crate::error::{Result, require};
use crate::handle::Owned;
use crate::memory::Access;
use crate::storage;
use crate::stream::ResolvedStream;
use crate::stream::{Home, current};
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;

/// Elements in device memory, of any plain type. Only THC's twelve convert to each other.
///
/// Operations run on the current stream of the storage's device.
///
/// They take effect in the order of the calls, whichever streams and threads make them: a stream first waits for the
/// storage's earlier work on other streams.
pub struct Storage<T: Pod> {
    pub(crate) inner: Held<Owned<storage::Storage>>,
    pub(super) uses: Uses,
    element: PhantomData<T>,
}

impl<T: Pod> Storage<T> {
    /// On the current device and stream. The contents are arbitrary.
    pub fn new(len: usize) -> Result<Self> {
        admit()?;
        if len == 0 {
            // It needs no context.
            let inner = Held::new(storage::Storage::new(unit::<T>(), 0, Allocator::CACHE)?);
            return Ok(Self { inner, uses: Uses::default(), element: PhantomData });
        }
        let bytes = plain::bytes::<T>(len)?;
        Self::on(current::home()?, bytes, Allocator::CACHE)
    }

    /// As [`Self::new`], for use on `stream`.
    pub fn new_on(stream: &Stream, len: usize) -> Result<Self> {
        admit()?;
        let bytes = plain::bytes::<T>(len)?;
        let stream = stream.0.enter()?.0;
        Self::on(stream.home(), bytes, Allocator::CACHE)
    }

    #[inline(always)]
    pub(crate) fn on(home: Home, bytes: usize, allocator: Allocator) -> Result<Self> {
        let inner = Held::new(storage::Storage::on(home, unit::<T>(), bytes, allocator)?);
        Ok(Self { inner, uses: Uses::allocated_on(home.stream.lane), element: PhantomData })
    }

    /// The stream that an operation runs on.
    fn current_stream(&self) -> Result<ResolvedStream> {
        current::resolve(self.inner.live_context()?)
    }

    /// For `copy`, which waits for `count` elements. With none it does not wait, and so proves nothing.
    fn waiting<R>(&self, access: Access, count: usize, copy: impl FnOnce() -> Result<R>) -> Result<R> {
        admit()?;
        if count == 0 || self.is_empty() { copy() } else { self.uses.run(access, self.current_stream()?, copy) }
    }

    /// A copy of `values`.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        let mut storage = Self::new(values.len())?;
        storage.write(0, values).map(|()| storage)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.inner.bytes() / size_of::<T>()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device's number.
    pub fn device(&self) -> usize {
        self.inner.device() as usize
    }

    /// The device address of the first element, for a kernel, whose order is the caller's to keep. The current stream
    /// counts as a user of the memory from now on. A resize may change the address.
    pub fn address(&self) -> usize {
        // Where that fails, as after a reset, no kernel can run either.
        admit().and_then(|()| self.inner.data_for_current_stream()).unwrap_or_else(|_| self.inner.data())
    }

    /// Reads one element, and waits.
    pub fn get(&self, index: usize) -> Result<T> {
        let mut value = [T::zeroed()];
        self.check_index(index)?;
        self.read(index, &mut value).map(|()| value[0])
    }

    /// Writes one element, and waits.
    pub fn set(&mut self, index: usize, value: T) -> Result<()> {
        self.check_index(index)?;
        self.write(index, &[value])
    }

    fn check_index(&self, index: usize) -> Result<()> {
        require!(index < self.len(), 2, "index out of bounds: {index} is not in [0, {})", self.len());
        Ok(())
    }

    /// Keeps the elements that both lengths have. The memory is then on the current device.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        admit()?;
        let (bytes, home) = (plain::bytes::<T>(len)?, current::home()?);
        if len == 0 || self.is_empty() {
            self.inner.resize(bytes)?;
        } else {
            self.uses.queue(Access::Write, self.current_stream()?, || self.inner.resize(bytes))?;
        }
        self.uses.note(Access::Write, home.stream.lane);
        Ok(())
    }

    /// Converts `values` into the elements from `offset` on, and waits.
    pub fn write<U: Pod>(&mut self, offset: usize, values: &[U]) -> Result<()> {
        plain::check_range(offset, values.len(), self.len())?;
        self.waiting(Access::Write, values.len(), || {
            self.inner.write(unit::<T>(), units::<T>(offset)?, bytemuck::cast_slice(values), unit_beside::<U, T>()?)
        })
    }

    /// Converts the elements from `offset` on into `values`, and waits.
    pub fn read<U: Pod>(&self, offset: usize, values: &mut [U]) -> Result<()> {
        plain::check_range(offset, values.len(), self.len())?;
        self.waiting(Access::Read, values.len(), || {
            self.inner.read(unit::<T>(), units::<T>(offset)?, bytemuck::cast_slice_mut(values), unit_beside::<U, T>()?)
        })
    }

    /// Says that the caller's own work on `stream` uses the memory, which is then not reused under it.
    pub fn record_stream(&self, stream: &Stream) -> Result<()> {
        admit()?;
        self.inner.record_stream(&stream.0)
    }
}

/// Leaves out the elements, which could be read only by waiting.
impl<T: Pod> fmt::Debug for Storage<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Storage");
        fields.field("scalar", &unit::<T>()).field("len", &self.len()).field("device", &self.device());
        fields.finish_non_exhaustive()
    }
}
