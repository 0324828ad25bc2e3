//! The caller's host storages and tensors, and copies to and from them.

use super::types::*;
use crate::allocator::operand::Region;
use crate::error::{Result, require};
use crate::ffi::boundary::pointers::{null, object, slice, slice_mut, view};
use crate::scalar::Scalar;
use crate::storage::byte_count;
use crate::strided::{MAX_DIMS, Strided};
use crate::tensor::{Shape, Sizes, check_same_count};
use crate::transfer::{self, Direction, Transfer};
use std::ffi::c_void;

pub unsafe fn elements<'a>(start: *const c_void, scalar: Scalar, count: isize, position: i32) -> Result<&'a [u8]> {
    slice(start.cast(), byte_count(count, scalar)? as isize, "host memory", position)
}

pub unsafe fn elements_mut<'a>(
    start: *mut c_void,
    scalar: Scalar,
    count: isize,
    position: i32,
) -> Result<&'a mut [u8]> {
    slice_mut(start.cast(), byte_count(count, scalar)? as isize, "host memory", position)
}

unsafe fn storage<'a>(storage: *const THStorage, position: i32) -> Result<&'a THStorage> {
    storage.as_ref().ok_or_else(|| null("host storage", position))
}

pub unsafe fn upload_storage(
    target: *mut THCAnyStorage,
    to: Scalar,
    source: *const THStorage,
    from: Scalar,
) -> Result<()> {
    let (target, source) = (object(target, 1)?, storage(source, 2)?);
    target.write_all(to, elements(source.data, from, source.size, 2)?, from)
}

pub unsafe fn download_storage(
    target: *const THStorage,
    to: Scalar,
    source: *mut THCAnyStorage,
    from: Scalar,
) -> Result<()> {
    let target = storage(target, 1)?;
    object(source, 2)?.read_all(from, elements_mut(target.data, to, target.size, 1)?, to)
}

/// The shape of a host tensor, and where its elements lie.
unsafe fn tensor(tensor: *const THTensor, scalar: Scalar, position: i32) -> Result<(Shape, Option<Strided>)> {
    let tensor = tensor.as_ref().ok_or_else(|| null("host tensor", position))?;
    let array = |start| slice(start, tensor.rank.clamp(0, MAX_DIMS as i32) as isize, "host tensor's shape", position);
    let (sizes, strides) = (array(tensor.size)?, array(tensor.stride)?);
    let shape = Shape::from_fields(tensor.rank, tensor.offset, |axis| (sizes[axis], strides[axis]))?;
    let memory = match tensor.storage.as_ref() {
        Some(storage) => elements(storage.data, scalar, storage.size, position)?,
        None => &[],
    };
    let layout = shape.locate(scalar, memory.as_ptr() as usize, memory.len() / scalar.bytes())?;
    Ok((shape, layout))
}

pub unsafe fn upload_tensor(
    target: *mut THCAnyTensor,
    to: Scalar,
    source: *const THTensor,
    from: Scalar,
) -> Result<()> {
    let target = view(target, 1)?;
    let (shape, layout) = tensor(source, from, 2)?;
    check_same_count(&target.shape, &shape)?;
    let Some((device, host)) = target.region(to)?.zip(layout) else { return Ok(()) };
    transfer::transfer(&[Transfer { device, host }], Direction::Upload)
}

pub unsafe fn download_tensor(
    target: *const THTensor,
    to: Scalar,
    source: *mut THCAnyTensor,
    from: Scalar,
) -> Result<()> {
    let (shape, layout) = tensor(target, to, 1)?;
    let source = view(source, 2)?;
    check_same_count(&shape, &source.shape)?;
    let Some((device, host)) = source.region(from)?.zip(layout) else { return Ok(()) };
    transfer::transfer(&[Transfer { device, host }], Direction::Download)
}

/// Both must be contiguous.
pub unsafe fn copy_tensor_async(
    device: *mut THCAnyTensor,
    host: *const THTensor,
    scalar: Scalar,
    direction: Direction,
) -> Result<()> {
    let (device_position, host_position) = direction.order(1, 2);
    let device = view(device, device_position)?;
    let (host, layout) = tensor(host, scalar, host_position)?;
    let (target, source) = direction.order(&device.shape, &host);
    check_same_count(target, source)?;
    require!(
        target.is_contiguous(),
        2,
        "Target tensor must be contiguous: its strides are {}",
        Sizes(&target.strides())
    );
    require!(
        source.is_contiguous(),
        3,
        "Source tensor must be contiguous: its strides are {}",
        Sizes(&source.strides())
    );
    let Some((region, layout)) = device.region(scalar)?.zip(layout) else { return Ok(()) };
    transfer::copy_pinned(&region, layout.address, direction)
}

/// `part` is `None` when there is nothing to copy.
pub fn copy_part_async(part: Option<Region>, host: *const c_void, direction: Direction) -> Result<()> {
    let Some(region) = part else { return Ok(()) };
    if host.is_null() {
        return Err(null("host memory", 4));
    }
    transfer::copy_pinned(&region, host as usize, direction)
}
