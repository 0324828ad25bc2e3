//! Pinned host memory, and the copies that do not wait.

use super::callback::{Held, admit};
use super::uses::Uses;
use super::{View, ViewMut, plain, within};
use crate::allocator::operand::Region;
use crate::driver::ContextLife;
use crate::error::Result;
use crate::memory::{Access, PinnedLoan};
use crate::runtime;
use crate::storage::check_same_size;
use crate::stream::current;
use crate::transfer::{self, Direction};
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};

/// Elements in pinned host memory, which any device can copy while the CPU goes on.
///
/// A copy runs on the current stream of the storage's device. The buffer may be dropped under it.
pub struct PinnedBuffer<T: Pod> {
    memory: Held<PinnedLoan>,
    life: &'static ContextLife,
    len: usize,
    uses: Uses,
    element: PhantomData<T>,
}

impl<T: Pod> PinnedBuffer<T> {
    /// Filled with zeros.
    pub fn new(len: usize) -> Result<Self> {
        let mut buffer = Self::unwritten(len)?;
        buffer.as_mut_slice()?.fill(T::zeroed());
        Ok(buffer)
    }

    /// A copy of `values`.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        let mut buffer = Self::unwritten(values.len())?;
        buffer.as_mut_slice()?.copy_from_slice(values);
        Ok(buffer)
    }

    fn unwritten(len: usize) -> Result<Self> {
        admit()?;
        let (bytes, runtime) = (plain::bytes::<T>(len)?, runtime::get()?);
        let life = runtime.current_context()?.life;
        let memory = Held::new(runtime.pinned.lend(life, bytes.max(1))?);
        Ok(Self { memory, life, len, uses: Uses::default(), element: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the copies into the buffer.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.wait(Access::Read)?;
        Ok(bytemuck::cast_slice(&self.memory.bytes()[..self.len * size_of::<T>()]))
    }

    /// Waits for the copies into the buffer and out of it.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.wait(Access::Write)?;
        Ok(bytemuck::cast_slice_mut(&mut self.memory.bytes_mut()[..self.len * size_of::<T>()]))
    }

    fn wait(&self, access: Access) -> Result<()> {
        admit()?;
        // Fails in a forked child, which has no pinned memory.
        runtime::get()?;
        self.life.check_alive()?;
        self.uses.wait(access)
    }

    /// Borrows some elements, to copy from them.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<PinnedView<'_, T>> {
        Ok(PinnedView { buffer: self, range: within(range, self.len)? })
    }

    /// Borrows some elements, to copy into them.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<PinnedViewMut<'_, T>> {
        self.view(range).map(PinnedViewMut)
    }

    /// Copies every element to `target`, a view or a storage of the same length. Does not wait.
    pub fn copy_to<'t>(&self, target: impl Into<ViewMut<'t, T>>) -> Result<()> {
        self.view(..)?.copy_to(target)
    }

    /// Copies every element of `source`, a view or a storage of the same length. Does not wait.
    pub fn copy_from<'s>(&mut self, source: impl Into<View<'s, T>>) -> Result<()> {
        self.view_mut(..)?.copy_from(source)
    }
}

/// Elements of a pinned buffer, borrowed to be read. Its uses are ordered as uses of the whole buffer.
#[derive(Clone, Debug)]
pub struct PinnedView<'a, T: Pod> {
    buffer: &'a PinnedBuffer<T>,
    range: Range<usize>,
}

/// Elements of a pinned buffer, borrowed to be written. Its uses are ordered as uses of the whole buffer.
#[derive(Debug)]
pub struct PinnedViewMut<'a, T: Pod>(PinnedView<'a, T>);

impl<T: Pod> PinnedView<'_, T> {
    /// As [`PinnedBuffer::copy_to`].
    pub fn copy_to<'t>(&self, target: impl Into<ViewMut<'t, T>>) -> Result<()> {
        let target = target.into().0;
        check_same_size(target.len(), self.range.len())?;
        target.queue(Access::Write, |region| self.queue(Access::Read, region, Direction::Upload))
    }

    fn queue(&self, access: Access, region: &Region, direction: Direction) -> Result<()> {
        let PinnedBuffer { life, memory, uses, .. } = self.buffer;
        life.check_alive()?;
        let copy = || transfer::copy_pinned(region, memory.address() + self.range.start * size_of::<T>(), direction);
        uses.queue(access, current::resolve(region.context)?, copy)?;
        // The CPU is to wait for the copy alone, and not for the kernels that follow it.
        uses.fence();
        Ok(())
    }
}

impl<T: Pod> PinnedViewMut<'_, T> {
    /// As [`PinnedBuffer::copy_from`].
    pub fn copy_from<'s>(&mut self, source: impl Into<View<'s, T>>) -> Result<()> {
        let source = source.into();
        check_same_size(self.0.range.len(), source.len())?;
        source.queue(Access::Read, |region| self.0.queue(Access::Write, region, Direction::Download))
    }
}

/// Leaves out the elements, which could be read only by waiting.
impl<T: Pod> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("PinnedBuffer")
            .field("scalar", &plain::unit::<T>())
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}
