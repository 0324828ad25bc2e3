//! Quick answers to what a kernel's launch asks of its tensors, many times over.
//!
//! They read the head in place, with no panic guard and no copy of the shape. Each gives `None`, or false, for anything
//! unusual. The export then takes its checked path. `typed/quick_tests.rs` holds the two to the same answers.

use crate::ffi::abi::types::THCAnyTensor;
use crate::handle::{Handle, is_live};
use crate::scalar::Scalar;
use crate::storage::Storage;
use crate::strided::MAX_DIMS;
use crate::tensor::Tensor;
use std::ffi::c_int;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};

#[inline(always)]
pub unsafe fn live<T: Handle>(handle: *const impl Sized) -> Option<&'static T> {
    let pointer = handle.cast::<T>();
    if !pointer.is_aligned() {
        return None;
    }
    // SAFETY: a handle's memory keeps its type for ever, also once it is freed.
    unsafe { pointer.as_ref() }.filter(|object| is_live(*object))
}

/// A live tensor and its live storage.
#[inline(always)]
pub unsafe fn with_storage(handle: *const THCAnyTensor) -> Option<(&'static Tensor, &'static Storage)> {
    let tensor = live::<Tensor>(handle)?;
    Some((tensor, tensor.storage.load().filter(|storage| is_live(*storage))?))
}

#[inline(always)]
pub unsafe fn data(handle: *const THCAnyTensor, scalar: Scalar) -> Option<usize> {
    let (tensor, storage) = with_storage(handle)?;
    let offset = usize::try_from(tensor.offset.load(Relaxed)).ok()?;
    Some(storage.data().wrapping_add(offset.wrapping_mul(scalar.bytes())))
}

/// A tensor with a live storage and at least one dimension.
#[derive(Clone, Copy)]
pub struct Head {
    tensor: &'static Tensor,
    storage: &'static Storage,
    sizes: &'static [AtomicI64],
    strides: &'static [AtomicI64],
}

/// Through the tensor's pointer, because `torch.load` points that at an array of its own.
#[inline(always)]
unsafe fn array(pointer: &AtomicUsize, rank: i32) -> Option<&'static [AtomicI64]> {
    let start = pointer.load(Relaxed) as *const AtomicI64;
    if !(1..=MAX_DIMS as i32).contains(&rank) || start.is_null() || !start.is_aligned() {
        return None;
    }
    // SAFETY: by the exports' contract, the array has an element for each dimension.
    Some(unsafe { std::slice::from_raw_parts(start, rank as usize) })
}

#[inline(always)]
pub unsafe fn head(handle: *const THCAnyTensor) -> Option<Head> {
    let (tensor, storage) = with_storage(handle)?;
    let rank = tensor.rank.load(Relaxed);
    Some(Head { tensor, storage, sizes: array(&tensor.size, rank)?, strides: array(&tensor.stride, rank)? })
}

#[inline(always)]
fn not_negative(value: &AtomicI64) -> Option<i64> {
    Some(value.load(Relaxed)).filter(|value| *value >= 0)
}

impl Head {
    #[inline(always)]
    pub fn rank(self) -> c_int {
        self.sizes.len() as c_int
    }

    #[inline(always)]
    pub fn size(self, dimension: c_int) -> Option<i64> {
        not_negative(self.sizes.get(dimension as usize)?)
    }

    #[inline(always)]
    pub fn stride(self, dimension: c_int) -> Option<i64> {
        not_negative(self.strides.get(dimension as usize)?)
    }

    #[inline(always)]
    pub fn count(self) -> Option<i64> {
        self.sizes.iter().try_fold(1, |count: i64, size| count.checked_mul(not_negative(size)?))
    }

    #[inline(always)]
    pub fn is_contiguous(self) -> Option<bool> {
        let (mut dense_stride, mut is_dense) = (1_i64, true);
        for (size, stride) in self.sizes.iter().zip(self.strides).rev() {
            let size = Some(size.load(Relaxed)).filter(|size| *size > 0)?;
            is_dense &= size == 1 || stride.load(Relaxed) == dense_stride;
            dense_stride = dense_stride.checked_mul(size)?;
        }
        Some(is_dense)
    }

    #[inline(always)]
    pub fn has_sizes_of(self, other: Self) -> bool {
        let is_same = |(own, other): (&AtomicI64, &AtomicI64)| own.load(Relaxed) == other.load(Relaxed);
        self.sizes.len() == other.sizes.len() && self.sizes.iter().zip(other.sizes).all(is_same)
    }

    /// Whether it has these sizes, none of them 0, and its storage is of this type and holds all its elements.
    #[inline(always)]
    fn needs_no_resize(self, scalar: Scalar, sizes: impl ExactSizeIterator<Item = i64>) -> bool {
        if sizes.len() != self.sizes.len() {
            return false;
        }
        // With sizes and strides below 2^29, and an offset below 2^58, the sum stays below 2^63. One test covers all.
        let mut last = self.tensor.offset.load(Relaxed) as u64;
        let mut all_bits = last >> 29;
        for ((size, stride), wanted) in self.sizes.iter().zip(self.strides).zip(sizes) {
            if size.load(Relaxed) != wanted {
                return false;
            }
            let (steps, stride) = ((wanted as u64).wrapping_sub(1), stride.load(Relaxed) as u64);
            all_bits |= steps | stride;
            last = last.wrapping_add(steps.wrapping_mul(stride));
        }
        all_bits < 1 << 29 && self.storage.scalar() == scalar && (last as isize) < self.storage.size.load(Relaxed)
    }
}

/// Whether resizing to these sizes, with no strides given, would change nothing. The dialects agree on that.
#[inline(always)]
pub unsafe fn has_sizes(handle: *const THCAnyTensor, scalar: Scalar, sizes: &[i64]) -> bool {
    head(handle).is_some_and(|head| head.needs_no_resize(scalar, sizes.iter().copied()))
}

/// As [`has_sizes`], for a caller's arrays.
#[inline(always)]
pub unsafe fn has_geometry(
    handle: *const THCAnyTensor,
    scalar: Scalar,
    rank: isize,
    sizes: *const i64,
    has_strides: bool,
) -> bool {
    let is_plain = !has_strides && rank > 0 && rank <= MAX_DIMS as isize && !sizes.is_null() && sizes.is_aligned();
    // SAFETY: the pointer was checked. That the array is this long is the caller's promise.
    is_plain && has_sizes(handle, scalar, unsafe { std::slice::from_raw_parts(sizes, rank as usize) })
}

/// As [`has_sizes`], for the sizes of another tensor.
#[inline(always)]
pub unsafe fn has_sizes_of(handle: *const THCAnyTensor, scalar: Scalar, model: *const THCAnyTensor) -> bool {
    let Some(own) = head(handle) else { return false };
    let Some(model) = live::<Tensor>(model) else { return false };
    let rank = own.rank();
    if model.rank.load(Relaxed) != rank {
        return false;
    }
    let Some(sizes) = array(&model.size, rank) else { return false };
    own.needs_no_resize(scalar, sizes.iter().map(|size| size.load(Relaxed)))
}
