//! Copies between memory that no storage or tensor describes.

use super::any_storage::scalar;
use crate::allocator::operand::Region;
use crate::error::{Result, require};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::allocating;
use crate::ffi::boundary::pointers::slice;
use crate::runtime;
use crate::strided::MAX_DIMS;
use crate::tensor::{Dialect, Shape, Sizes};
use crate::transfer::{self, Array};
use std::ffi::c_int;

const HOST: c_int = -2;

/// Copies each source to its target, in row-major order and converting. The two must have as many elements. Every pair
/// is checked before the first is copied. Waits, except for copies between device memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_copyArrays(
    state: *mut THCState,
    targets: *const THCArray,
    sources: *const THCArray,
    count: isize,
) {
    allocating("THC_copyArrays", state, || {
        let (targets, sources) = (slice(targets, count, "targets", 1)?, slice(sources, count, "sources", 2)?);
        let mut pairs = transfer::host_room(targets.len())?;
        for (index, (target, source)) in targets.iter().zip(sources).enumerate() {
            let ((to, target), (from, source)) = (read(target, 1)?, read(source, 2)?);
            require!(to == from, 2, "size does not match: target {index} has {to} elements and its source {from}");
            pairs.extend(target.zip(source));
        }
        transfer::copy_each(pairs)
    })
}

/// The number of elements, and where they are if there are any.
unsafe fn read(array: &THCArray, position: c_int) -> Result<(usize, Option<Array>)> {
    let (scalar, rank, address) = (scalar(array.scalar)?, array.rank, array.data as usize);
    require!((0..=MAX_DIMS as i32).contains(&rank), position, "too many dimensions: {rank} is not in [0, {MAX_DIMS}]");
    let sizes = slice(array.size, rank as isize, "array's sizes", position)?;
    let strides =
        if array.stride.is_null() { None } else { Some(slice(array.stride, rank as isize, "strides", position)?) };
    require!(sizes.iter().all(|size| *size >= 0), position, "invalid size: the array is {}", Sizes(sizes));
    if sizes.contains(&0) {
        return Ok((0, None));
    }
    if let Some(strides) = strides {
        let runs_backwards = strides.iter().zip(sizes).any(|(stride, size)| *stride < 0 && *size > 1);
        require!(!runs_backwards, position, "an array cannot have negative strides: {}", Sizes(strides));
    }
    require!(address != 0, position, "the array has a size but no data");
    let shape = Shape::default().resized(Dialect::PyTorch1x, sizes, strides)?;
    let view = shape.locate(scalar, address, isize::MAX as usize / scalar.bytes())?.expect("no size is 0");
    if array.device == HOST {
        return Ok((view.count(), Some(Array::Host(view))));
    }
    view.check_aligned(position)?;
    let context = runtime::get()?.context(array.device)?;
    Ok((view.count(), Some(Array::Device(Region { context, view, block: address }))))
}
