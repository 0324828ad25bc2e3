//! Where the elements of a view lie in memory, and in what order to move them. `docs/copies.md` has the whole story.
//!
//! A [`Strided`] is the form in which copies and fills reach a backend. The CUDA backend makes a [`Plan`] of it, and
//! for a transposition a [`Matrix`]. The host backend walks the views themselves, and so checks the plans.

mod matrix;
mod plan;
#[cfg(test)]
mod tests;

pub(crate) use matrix::Matrix;
pub(crate) use plan::{Axis, Plan, VECTOR_BYTES};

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

    pub fn may_overlap(&self, other: &Self) -> bool {
        self.address < other.address + other.span_bytes() && other.address < self.address + self.span_bytes()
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

    /// The distance in bytes from `address` to each element in turn.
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

    /// Packs the elements of `span`, the bytes from `address` on, into `packed`.
    pub fn gather(&self, span: &[u8], packed: &mut [u8]) {
        let bytes = self.scalar.bytes();
        for (slot, offset) in packed.chunks_exact_mut(bytes).zip(self.byte_offsets()) {
            slot.copy_from_slice(&span[offset..offset + bytes]);
        }
    }

    /// The reverse of [`Self::gather`].
    pub fn scatter<'a>(&self, span: &mut [u8], elements: impl Iterator<Item = &'a [u8]>) {
        for (element, offset) in elements.zip(self.byte_offsets()) {
            span[offset..offset + element.len()].copy_from_slice(element);
        }
    }
}
