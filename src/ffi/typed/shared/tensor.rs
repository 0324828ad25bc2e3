//! The bodies of the tensor exports that take more than a line.

use super::*;
use crate::error::{Error, Result};
use crate::ffi::boundary::pointers::{null, tensor};
use crate::handle::Owned;
use crate::scalar::Value;
use crate::strided::Dim;
use crate::tensor::{Sizes, Supply, broadcast_sizes};
use crate::transfer;

/// The sizes, and the strides if the caller gave any.
pub type Geometry<'a> = (&'a [i64], Option<&'a [i64]>);

/// What a call that sets sizes must know of its caller.
#[derive(Clone, Copy)]
pub struct Rules {
    pub scalar: Scalar,
    pub dialect: Dialect,
}

/// In the classic dialect.
pub unsafe fn copy_tensor(target: *mut THCTensor, to: Scalar, source: *mut THCTensor, from: Scalar) -> Result<()> {
    view(target, 1)?.copy(to, &view(source, 2)?, from, NegativeToByte::GivesZero)
}

pub unsafe fn supply(state: *mut THCState, scalar: Scalar) -> Result<Supply> {
    Ok(Supply { scalar, allocator: allocator_of(state)? })
}

/// A new tensor on the storage of `source`.
pub unsafe fn new_view(
    state: *mut THCState,
    scalar: Scalar,
    source: *mut THCTensor,
    change: &dyn Fn(Shape) -> Result<Shape>,
) -> Result<*mut THCTensor> {
    Tensor::new(view(source, 1)?.reshaped(change)?, supply(state, scalar)?).map(given)
}

/// Makes `target` a view of `source`, or with NULL, of itself.
pub unsafe fn set_view(
    state: *mut THCState,
    scalar: Scalar,
    target: *mut THCTensor,
    source: *mut THCTensor,
    change: &dyn Fn(Shape) -> Result<Shape>,
) -> Result<()> {
    let source = if source.is_null() { target } else { source };
    tensor(target, 1)?.assign(view(source, 2)?.reshaped(change)?, supply(state, scalar)?)
}

pub unsafe fn resize_to(
    state: *mut THCState,
    rules: Rules,
    target: *mut THCTensor,
    (sizes, strides): Geometry<'_>,
) -> Result<()> {
    set_view(state, rules.scalar, target, target, &|shape| shape.resized(rules.dialect, sizes, strides))
}

pub unsafe fn resize_as(
    state: *mut THCState,
    scalar: Scalar,
    target: *mut THCTensor,
    model: *mut THCTensor,
) -> Result<()> {
    let model = view(model, 2)?.shape;
    set_view(state, scalar, target, target, &|shape| shape.resized_as(&model))
}

unsafe fn placed(
    dialect: Dialect,
    old: Shape,
    storage: *mut THCStorage,
    offset: isize,
    (sizes, strides): Geometry<'_>,
) -> Result<View> {
    let offset = usize::try_from(offset)
        .map_err(|_| Error::invalid(format!("Tensor: invalid storage offset: {offset} is negative")))?;
    Ok(View { storage: optional(storage, 2)?, shape: Shape { offset, ..old }.resized(dialect, sizes, strides)? })
}

/// With no storage, a new one is made.
pub unsafe fn new_on(
    state: *mut THCState,
    rules: Rules,
    storage: *mut THCStorage,
    offset: isize,
    geometry: Geometry<'_>,
) -> Result<*mut THCTensor> {
    let view = placed(rules.dialect, Shape::default(), storage, offset, geometry)?;
    Tensor::new(view, supply(state, rules.scalar)?).map(given)
}

pub unsafe fn set_on(
    state: *mut THCState,
    rules: Rules,
    target: *mut THCTensor,
    storage: *mut THCStorage,
    offset: isize,
    geometry: Geometry<'_>,
) -> Result<()> {
    let target = tensor(target, 1)?;
    target.assign(placed(rules.dialect, target.shape()?, storage, offset, geometry)?, supply(state, rules.scalar)?)
}

/// `phrase` and `position` are what THC reported when the two had different lengths.
pub unsafe fn geometry<'a>(
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
    phrase: &str,
    position: i32,
) -> Result<Geometry<'a>> {
    match (long_storage::read(sizes, 2)?, long_storage::read(strides, 3)?) {
        (Some(sizes), Some(strides)) if sizes.len() != strides.len() => {
            Err(Error::argument(position, format!("{phrase}: {} sizes and {} strides", sizes.len(), strides.len())))
        }
        (sizes, strides) => Ok((sizes.unwrap_or_default(), strides)),
    }
}

pub unsafe fn geometry_of_arrays<'a>(rank: c_int, sizes: *mut c_long, strides: *mut c_long) -> Result<Geometry<'a>> {
    let array = |start: *mut c_long| slice(start, rank as isize, "array of sizes", 3);
    let sizes = array(sizes)?;
    Ok((sizes, if strides.is_null() { None } else { Some(array(strides)?) }))
}

pub unsafe fn required_sizes<'a>(sizes: *const THLongStorage) -> Result<&'a [i64]> {
    long_storage::read(sizes, 2)?
        .ok_or_else(|| Error::argument(2, "invalid size: the sizes are NULL").naming_the_function())
}

pub unsafe fn dim(dialect: Dialect, handle: *const THCTensor, dimension: c_int) -> Result<Dim> {
    let shape = view(handle, 1)?.shape.seen_by(dialect);
    Ok(shape.dims[shape.axis(dimension, "out of range", 2)?])
}

pub unsafe fn first_element(handle: *const THCTensor, scalar: Scalar) -> Result<*mut c_void> {
    let View { storage, shape } = view(handle, 1)?;
    let Some(storage) = storage else { return Ok(null_mut()) };
    Ok(storage.data().wrapping_add(shape.offset.wrapping_mul(scalar.bytes())) as *mut c_void)
}

pub unsafe fn contiguous(state: *mut THCState, scalar: Scalar, handle: *mut THCTensor) -> Result<*mut THCTensor> {
    let source = view(handle, 1)?;
    if source.shape.is_contiguous() {
        return Ok(given(Owned::share(tensor(handle, 1)?)));
    }
    Tensor::cloned(&source, supply(state, scalar)?).map(given)
}

/// As `collect`, but a lack of memory is an error.
fn listed<T>(items: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut list = transfer::host_room(items.len())?;
    for item in items {
        list.push(item?);
    }
    Ok(list)
}

/// Every shape is worked out before the first result is changed.
pub unsafe fn broadcast(
    state: *mut THCState,
    scalar: Scalar,
    results: *mut *mut THCTensor,
    sources: *mut *mut THCTensor,
    count: c_int,
) -> Result<()> {
    let all = |handles: *mut *mut THCTensor, position| -> Result<Vec<_>> {
        listed(
            slice(handles, count as isize, "array of tensors", position)?
                .iter()
                .map(|handle| tensor(*handle, position)),
        )
    };
    let (results, supply) = (all(results, 1)?, supply(state, scalar)?);
    let views = listed(all(sources, 2)?.into_iter().map(Tensor::view))?;
    if let Some(index) = views.iter().position(|view| view.shape.is_blank()) {
        return Err(Error::argument(index as i32, format!("can't expand empty tensor {index}")));
    }
    let sizes = broadcast_sizes(&listed(views.iter().map(|view| Ok(view.shape.clone())))?);
    // A result may also be a source, and hold the last reference to a storage that a later result needs.
    let _kept_alive = listed(views.iter().map(|view| Ok(view.storage.map(Owned::share))))?;
    let mut expanded = transfer::host_room(views.len())?;
    for view in views {
        let view = view.reshaped(|shape| shape.expanded(&sizes))?;
        // A view that fits its storage is assigned without a failure.
        view.region(scalar)?;
        expanded.push(view);
    }
    for (result, view) in results.into_iter().zip(expanded) {
        result.assign(view, supply)?;
    }
    Ok(())
}

unsafe fn element(handle: *const THCTensor, indices: &[i64]) -> Result<(&'static Storage, isize)> {
    let View { storage, shape } = view(handle, 1)?;
    let offset = shape.offset_of(indices)? as isize;
    Ok((storage.ok_or_else(|| null("tensor's storage", 1))?, offset))
}

pub unsafe fn get_element(handle: *const THCTensor, scalar: Scalar, indices: &[i64]) -> Result<Value> {
    let (storage, offset) = element(handle, indices)?;
    storage.get(scalar, offset)
}

pub unsafe fn set_element(handle: *const THCTensor, indices: &[i64], value: Value) -> Result<()> {
    let (storage, offset) = element(handle, indices)?;
    storage.set(offset, value)
}

pub unsafe fn fill_tensor(handle: *const THCTensor, value: Value) -> Result<()> {
    if let Some(region) = view(handle, 1)?.region(value.scalar)? {
        transfer::fill(&region, value)?;
    }
    Ok(())
}

pub unsafe fn same_view(first: *const THCTensor, second: *const THCTensor) -> Result<bool> {
    let (first, second) = (view(first, 1)?, view(second, 2)?);
    Ok(first.shape == second.shape && first.storage.map(std::ptr::from_ref) == second.storage.map(std::ptr::from_ref))
}

/// As in THC, a description that is too long ends in `...]`.
pub unsafe fn size_description(handle: *const THCTensor) -> Result<THCDescBuff> {
    let mut buffer = THCDescBuff { text: [0; 64] };
    let mut text = Sizes(&view(handle, 1)?.shape.sizes()).to_string();
    if text.len() >= buffer.text.len() {
        text.replace_range(buffer.text.len() - 5.., "...]");
    }
    buffer.text[..text.len()].copy_from_slice(text.as_bytes());
    Ok(buffer)
}
