//! Memory that queued work may use.
//!
//! The driver's copies, fills, kernels and BLAS routines take only an [`Operand`]. `allocator::operand` makes one, and
//! has the memory's owner keep it until the work has run. So an operation cannot forget that.

use crate::strided::Strided;

/// An address, a layout or a BLAS routine, whose memory stays live until the work that is queued next has run.
#[derive(Clone, Copy)]
pub struct Operand<T>(T);

impl<T> Operand<T> {
    /// For memory that the caller itself keeps from reuse. `tests/layers` lists who may say so.
    #[inline(always)]
    pub fn vouched_for(memory: T) -> Self {
        Self(memory)
    }

    #[inline(always)]
    pub fn get(self) -> T {
        self.0
    }
}

impl<T> std::ops::Deref for Operand<T> {
    type Target = T;
    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl Operand<usize> {
    /// A later address in the same block.
    pub fn offset(self, bytes: usize) -> Self {
        Self(self.0 + bytes)
    }
}

impl Operand<&Strided> {
    pub fn start(self) -> Operand<usize> {
        Operand(self.0.address)
    }

    /// Another layout of the same elements.
    pub fn laid_out_as(self, view: &Strided) -> Operand<&Strided> {
        debug_assert_eq!(view.address, self.0.address);
        Operand(view)
    }
}
