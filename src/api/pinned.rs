//! Pinned host memory, and the copies that do not wait.

use super::callback::{Held, admit};
use super::uses::Uses;
use super::{View, ViewMut, signed};
use crate::allocator::operand::Region;
use crate::driver::ContextLife;
use crate::error::Result;
use crate::memory::{Access, PinnedLoan};
use crate::runtime;
use crate::scalar::Element;
use crate::storage::{byte_count, check_same_size};
use crate::stream::current;
use crate::transfer::{self, Direction};
use std::fmt;
use std::marker::PhantomData;

/// Elements in pinned host memory, which any device can copy while the CPU goes on.
///
/// A copy runs on the current stream of the storage's device. The buffer may be dropped under it.
pub struct PinnedBuffer<T: Element> {
    memory: Held<PinnedLoan>,
    life: &'static ContextLife,
    len: usize,
    uses: Uses,
    element: PhantomData<T>,
}

impl<T: Element> PinnedBuffer<T> {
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
        let (bytes, runtime) = (byte_count(signed(len)?, T::SCALAR)?, runtime::get()?);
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

    /// Copies every element to `target`, a view or a storage of the same length. Does not wait.
    pub fn copy_to<'t>(&self, target: impl Into<ViewMut<'t, T>>) -> Result<()> {
        let target = target.into().0;
        check_same_size(target.len(), self.len)?;
        target.queue(Access::Write, |region| self.queue(Access::Read, region, Direction::Upload))
    }

    /// Copies every element of `source`, a view or a storage of the same length. Does not wait.
    pub fn copy_from<'s>(&mut self, source: impl Into<View<'s, T>>) -> Result<()> {
        let source = source.into();
        check_same_size(self.len, source.len())?;
        source.queue(Access::Read, |region| self.queue(Access::Write, region, Direction::Download))
    }

    fn queue(&self, access: Access, region: &Region, direction: Direction) -> Result<()> {
        self.life.check_alive()?;
        let copy = || transfer::copy_pinned(region, self.memory.address(), direction);
        self.uses.queue(access, current::resolve(region.context)?, copy)?;
        // The CPU is to wait for the copy alone, and not for the kernels that follow it.
        self.uses.fence();
        Ok(())
    }
}

/// Leaves out the elements, which could be read only by waiting.
impl<T: Element> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("PinnedBuffer").field("scalar", &T::SCALAR).field("len", &self.len).finish_non_exhaustive()
    }
}
