//! Where the elements of a view lie in memory, and in what order to move them. `docs/copies.md` has the whole story.
//!
//! A [`Strided`] is the form in which copies and fills reach a backend. Both the GPU's kernels and the CPU follow a
//! [`Plan`] that is made of it, and the GPU's transpositions a [`Matrix`].

mod matrix;
mod plan;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use matrix::Matrix;
pub(crate) use plan::{Axis, Plan, SECTOR_BYTES, Side, VECTOR_BYTES};

use crate::error::{Result, require};
use crate::scalar::Scalar;
use smallvec::{SmallVec, smallvec};

/// The most dimensions a tensor can have, as in THC.
pub(crate) const MAX_DIMS: usize = 25;

/// One dimension. The stride is in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dim {
    pub size: usize,
    pub stride: usize,
}

/// Dimensions, outermost first.
pub(crate) type Dims = SmallVec<[Dim; 4]>;

/// Elements in row-major order. There is always at least one dimension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Strided {
    pub address: usize,
    pub scalar: Scalar,
    pub dims: Dims,
}

impl Strided {
    pub fn dense(address: usize, scalar: Scalar, count: usize) -> Self {
        Self { address, scalar, dims: smallvec![Dim { size: count, stride: 1 }] }
    }

    /// Merges neighbouring dimensions that step evenly, which saves a division each per element.
    pub fn new(address: usize, scalar: Scalar, dims: &[Dim]) -> Self {
        let mut merged = Dims::new();
        for dim in dims.iter().filter(|dim| dim.size != 1) {
            match merged.last_mut() {
                Some(outer) if dim.stride.checked_mul(dim.size) == Some(outer.stride) => {
                    *outer = Dim { size: outer.size * dim.size, stride: dim.stride };
                }
                _ => merged.push(*dim),
            }
        }
        if merged.is_empty() {
            // In THC a tensor without dimensions has no elements.
            let count = if dims.is_empty() { 0 } else { 1 };
            return Self::dense(address, scalar, count);
        }
        Self { address, scalar, dims: merged }
    }

    pub fn count(&self) -> usize {
        self.dims.iter().map(|dim| dim.size).product()
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.dims[..], [Dim { stride: 1, .. }])
    }

    /// From the first byte of the first element to the last byte of the last.
    pub fn span_bytes(&self) -> usize {
        if self.count() == 0 {
            return 0;
        }
        let last_element: usize = self.dims.iter().map(|dim| (dim.size - 1) * dim.stride).sum();
        (last_element + 1) * self.scalar.bytes()
    }

    /// A misaligned access would fault a device for good. `position` is that of the caller's argument.
    pub fn check_aligned(&self, position: i32) -> Result<()> {
        let Self { address, scalar, .. } = self;
        let is_aligned = address.is_multiple_of(scalar.alignment());
        require!(is_aligned, position, "misaligned data: {address:#x} cannot hold {scalar:?} elements");
        Ok(())
    }

    /// False if they surely share no byte, as two columns or two windows of one matrix do not.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.address >= other.address + other.span_bytes() || other.address >= self.address + self.span_bytes() {
            return false;
        }
        // Counted modulo one of the strides, each view lies within one stretch. It is enough that those are apart.
        let are_apart = |period: usize| {
            let distance = (other.address % period + period - self.address % period) % period;
            self.stretch_modulo(period) <= distance && distance + other.stretch_modulo(period) <= period
        };
        !self.byte_steps().chain(other.byte_steps()).any(|(_, stride)| stride > 0 && are_apart(stride))
    }

    /// The steps along each dimension, and the bytes of one.
    fn byte_steps(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.dims.iter().map(|dim| (dim.size - 1, dim.stride * self.scalar.bytes()))
    }

    fn stretch_modulo(&self, period: usize) -> usize {
        self.scalar.bytes() + self.byte_steps().map(|(steps, stride)| steps * (stride % period)).sum::<usize>()
    }

    /// The same elements, for work whose order does not matter: sorted by stride, and without the repeats that a
    /// stride of 0 makes.
    pub fn in_any_order(&self) -> Self {
        let mut dims: Dims = self.dims.iter().filter(|dim| dim.stride != 0).copied().collect();
        dims.sort_by_key(|dim| std::cmp::Reverse(dim.stride));
        // If every stride was 0, this is the one element that is left.
        dims.push(Dim { size: 1, stride: 1 });
        Self::new(self.address, self.scalar, &dims)
    }

    /// The distance in bytes from `address` to each element in turn: the plain loop that tests compare plans with.
    #[cfg(test)]
    pub fn byte_offsets(&self) -> impl Iterator<Item = usize> + '_ {
        let mut index: SmallVec<[usize; 4]> = smallvec![0; self.dims.len()];
        let mut next = 0;
        (0..self.count()).map(move |_| {
            let offset = next;
            // Counts up like an odometer: a dimension at its end goes back to 0 and carries outwards.
            for (at, dim) in index.iter_mut().zip(&self.dims).rev() {
                if *at + 1 < dim.size {
                    *at += 1;
                    next += dim.stride;
                    break;
                }
                next -= *at * dim.stride;
                *at = 0;
            }
            offset * self.scalar.bytes()
        })
    }
}
