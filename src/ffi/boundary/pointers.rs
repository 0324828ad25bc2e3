//! Every cast between a C handle and its Rust object, and the checks of other pointers.

use crate::error::{Error, Result, require};
use crate::event::Event;
use crate::ffi::abi::types::{THCAnyStorage, THCAnyTensor, THCEvent, THCStream};
use crate::handle::{self, Handle, Owned};
use crate::runtime;
use crate::runtime::device;
use crate::storage::Storage;
use crate::stream::{Stream, current};
use crate::strided::MAX_DIMS;
use crate::tensor::{Tensor, View};
use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

/// Ties a C type to one Rust type.
pub trait Opaque {
    type Object: Handle;
}

macro_rules! opaque {
    ($($c:ty: $rust:ty),+) => {$(
        impl Opaque for $c {
            type Object = $rust;
        }
    )+};
}
// The untyped storage functions take `void *`, so that any typed handle fits.
opaque!(THCStream: Stream, THCEvent: Event, THCAnyStorage: Storage, c_void: Storage, THCAnyTensor: Tensor);

#[cold]
pub fn null(what: &str, position: i32) -> Error {
    Error::argument(position, format!("invalid argument: the {what} is NULL")).naming_the_function()
}

#[cold]
fn not_live<T: Handle>(object: *const T, freed: bool, position: i32) -> Error {
    let message = if freed {
        format!("use after free: the {} {object:p} has been freed", T::NAME)
    } else {
        let article = if T::NAME.starts_with('e') { "an" } else { "a" };
        format!("invalid argument: {object:p} is not {article} {}", T::NAME)
    };
    Error::argument(position, message).naming_the_function()
}

/// `position` is the argument's number in error reports.
#[inline]
pub unsafe fn optional<C: Opaque>(handle: *const C, position: i32) -> Result<Option<&'static C::Object>> {
    let pointer = handle.cast::<C::Object>();
    if !pointer.is_aligned() {
        return Err(not_live(pointer, false, position));
    }
    // SAFETY: a handle's memory keeps its type for ever, also once it is freed.
    match unsafe { pointer.as_ref() } {
        Some(object) if !handle::is_live(object) => Err(not_live(pointer, handle::was_freed(object), position)),
        object => Ok(object),
    }
}

#[inline]
pub unsafe fn object<C: Opaque>(handle: *const C, position: i32) -> Result<&'static C::Object> {
    optional(handle, position)?.ok_or_else(|| null(C::Object::NAME, position))
}

#[inline]
pub fn borrowed<C: Opaque>(object: &C::Object) -> *mut C {
    std::ptr::from_ref(object).cast_mut().cast()
}

/// Passes the reference to the caller.
#[inline]
pub fn given<C: Opaque>(object: Owned<C::Object>) -> *mut C {
    borrowed(object.keep())
}

/// NULL is ignored.
#[inline]
pub unsafe fn retain<C: Opaque>(handle: *const C) -> Result<()> {
    if let Some(object) = optional(handle, 1)? {
        object.retain();
    }
    Ok(())
}

/// NULL is ignored.
#[inline]
pub unsafe fn release<C: Opaque>(handle: *const C) -> Result<()> {
    let Some(object) = optional(handle, 1)? else { return Ok(()) };
    if let Some(holder) = object.last_holder() {
        refuse_when_debugging(object, holder)?;
    }
    object.release();
    Ok(())
}

#[cold]
fn refuse_when_debugging<T: Handle>(object: &T, holder: &str) -> Result<()> {
    if !runtime::is_debugging() {
        return Ok(());
    }
    let message = format!("the {} {object:p} is freed once too often: its last reference belongs to {holder}", T::NAME);
    Err(Error::argument(1, message).naming_the_function())
}

#[inline]
pub unsafe fn stream_or_current(handle: *const THCStream, position: i32) -> Result<&'static Stream> {
    optional(handle, position)?.map_or_else(|| current::get(device::CURRENT), Ok)
}

/// Some callers point `size` or `stride` at an array of their own. Its values are then copied into the tensor's.
pub unsafe fn tensor(handle: *const THCAnyTensor, position: i32) -> Result<&'static Tensor> {
    let tensor = object(handle, position)?;
    let rank = tensor.rank.load(Relaxed).clamp(0, MAX_DIMS as i32) as isize;
    for (pointer, own) in [(&tensor.size, &tensor.sizes), (&tensor.stride, &tensor.strides)] {
        if pointer.load(Relaxed) != own.as_ptr() as usize {
            let values = slice(pointer.load(Relaxed) as *const i64, rank, "tensor's shape", position)?;
            for (slot, value) in own.iter().zip(values) {
                slot.store(*value, Relaxed);
            }
        }
    }
    Ok(tensor)
}

pub unsafe fn view(handle: *const THCAnyTensor, position: i32) -> Result<View> {
    tensor(handle, position)?.view()
}

fn checked_length<T>(start: *const T, count: isize, what: &str, position: i32) -> Result<usize> {
    let fits = |bytes: isize| bytes >= 0 && (start as usize).checked_add(bytes as usize).is_some();
    if !count.checked_mul(size_of::<T>() as isize).is_some_and(fits) {
        return Err(Error::argument(position, format!("invalid size: the {what} cannot have {count} elements")));
    }
    if count > 0 && start.is_null() {
        return Err(null(what, position));
    }
    require!(start.is_aligned(), position, "invalid argument: the {what} is misaligned");
    Ok(count as usize)
}

/// The pointer may be NULL where `count` is 0.
pub unsafe fn slice<'a, T>(start: *const T, count: isize, what: &str, position: i32) -> Result<&'a [T]> {
    match checked_length(start, count, what, position)? {
        0 => Ok(&[]),
        // SAFETY: the pointer was checked above. That the memory is this long is the caller's promise.
        count => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

/// The pointer may be NULL where `count` is 0.
pub unsafe fn slice_mut<'a, T>(start: *mut T, count: isize, what: &str, position: i32) -> Result<&'a mut [T]> {
    match checked_length(start, count, what, position)? {
        0 => Ok(&mut []),
        // SAFETY: the pointer was checked above. That the memory is this long is the caller's promise.
        count => Ok(unsafe { std::slice::from_raw_parts_mut(start, count) }),
    }
}

/// A place for a result.
#[inline]
pub unsafe fn output<'a, T>(place: *mut T, position: i32) -> Result<&'a mut std::mem::MaybeUninit<T>> {
    // SAFETY: by the exports' contract, it is NULL or points to a `T`.
    unsafe { place.cast::<std::mem::MaybeUninit<T>>().as_mut() }.ok_or_else(|| null("pointer for the result", position))
}
