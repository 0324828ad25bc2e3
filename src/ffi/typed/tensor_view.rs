//! The shapes of tensors of one element type, and the views on which the dialects agree.

use super::*;

/// Makes the tensor a view of the source, with two dimensions exchanged. Does not wait.
#[unsafe(export_name = THCTensor_!(transpose))]
pub unsafe extern "C-unwind" fn transpose(
    state: *mut THCState,
    tensor: *mut THCTensor,
    source: *mut THCTensor,
    first: c_int,
    second: c_int,
) {
    call(THCTensor_!(transpose), state, || {
        set_view(state, SCALAR, tensor, source, &|shape| shape.transposed(first, second))
    })
}

/// A new view of the tensor, with two dimensions exchanged. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(newTranspose))]
pub unsafe extern "C-unwind" fn newTranspose(
    state: *mut THCState,
    tensor: *mut THCTensor,
    first: c_int,
    second: c_int,
) -> *mut THCTensor {
    call(THCTensor_!(newTranspose), state, || new_view(state, SCALAR, tensor, &|shape| shape.transposed(first, second)))
}

/// Makes the tensor a view of the source, repeated along its dimensions of size 1. Does not wait.
#[unsafe(export_name = THCTensor_!(expand))]
pub unsafe extern "C-unwind" fn expand(
    state: *mut THCState,
    tensor: *mut THCTensor,
    source: *mut THCTensor,
    sizes: *mut THLongStorage,
) {
    call(THCTensor_!(expand), state, || {
        set_view(state, SCALAR, tensor, source, &|shape| shape.expanded(required_sizes(sizes)?))
    })
}

/// A new view of the tensor, repeated along its dimensions of size 1. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(newExpand))]
pub unsafe extern "C-unwind" fn newExpand(
    state: *mut THCState,
    tensor: *mut THCTensor,
    sizes: *mut THLongStorage,
) -> *mut THCTensor {
    call(THCTensor_!(newExpand), state, || {
        new_view(state, SCALAR, tensor, &|shape| shape.expanded(required_sizes(sizes)?))
    })
}

/// Expands all to one shape. Does not wait.
#[unsafe(export_name = THCTensor_!(expandNd))]
pub unsafe extern "C-unwind" fn expandNd(
    state: *mut THCState,
    results: *mut *mut THCTensor,
    sources: *mut *mut THCTensor,
    count: c_int,
) {
    call(THCTensor_!(expandNd), state, || broadcast(state, SCALAR, results, sources, count))
}

/// A view of a contiguous tensor, with its first two dimensions as one. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(newFoldBatchDim))]
pub unsafe extern "C-unwind" fn newFoldBatchDim(state: *mut THCState, tensor: *mut THCTensor) -> *mut THCTensor {
    call(THCTensor_!(newFoldBatchDim), state, || new_view(state, SCALAR, tensor, &|shape| shape.with_batch_folded()))
}

/// Borrowed. For a classic tensor, NULL until it has had elements. Does not wait.
#[unsafe(export_name = THCTensor_!(storage))]
pub unsafe extern "C-unwind" fn storage(state: *mut THCState, tensor: *const THCTensor) -> *mut THCStorage {
    if let Some((_, storage)) = quick::with_storage(tensor) {
        return borrowed(storage);
    }
    call(THCTensor_!(storage), state, move || Ok(view(tensor, 1)?.storage.map_or(null_mut(), borrowed)))
}

/// Where the first element is in the storage. Does not wait.
#[unsafe(export_name = THCTensor_!(storageOffset))]
pub unsafe extern "C-unwind" fn storageOffset(state: *mut THCState, tensor: *const THCTensor) -> isize {
    if let Some(tensor) = quick::live::<Tensor>(tensor) {
        return tensor.offset.load(Relaxed);
    }
    call(THCTensor_!(storageOffset), state, move || Ok(object(tensor, 1)?.offset.load(Relaxed)))
}

/// The number of elements. Does not wait.
#[unsafe(export_name = THCTensor_!(nElement))]
pub unsafe extern "C-unwind" fn nElement(state: *mut THCState, tensor: *const THCTensor) -> isize {
    if let Some(count) = quick::head(tensor).and_then(quick::Head::count) {
        return count as isize;
    }
    call(THCTensor_!(nElement), state, move || Ok(view(tensor, 1)?.shape.measure()?.count as isize))
}

/// The number of references. Does not wait.
#[unsafe(export_name = THCTensor_!(refcount))]
pub unsafe extern "C-unwind" fn refcount(state: *mut THCState, tensor: *const THCTensor) -> c_int {
    call(THCTensor_!(refcount), state, || Ok(object(tensor, 1)?.count.get()))
}

/// Its TH_STORAGE_ or TH_TENSOR_ bits. Does not wait.
#[unsafe(export_name = THCTensor_!(flag))]
pub unsafe extern "C-unwind" fn flag(state: *mut THCState, tensor: *const THCTensor) -> c_char {
    call(THCTensor_!(flag), state, || Ok(object(tensor, 1)?.flag.load(Relaxed) as c_char))
}

/// For THLongStorage_free. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(newSizeOf))]
pub unsafe extern "C-unwind" fn newSizeOf(state: *mut THCState, tensor: *mut THCTensor) -> *mut THLongStorage {
    call(THCTensor_!(newSizeOf), state, || long_storage::new(&view(tensor, 1)?.shape.sizes()))
}

/// For THLongStorage_free. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(newStrideOf))]
pub unsafe extern "C-unwind" fn newStrideOf(state: *mut THCState, tensor: *mut THCTensor) -> *mut THLongStorage {
    call(THCTensor_!(newStrideOf), state, || long_storage::new(&view(tensor, 1)?.shape.strides()))
}

/// The sizes as text, such as "[2 x 3]". Does not wait.
#[unsafe(export_name = THCTensor_!(sizeDesc))]
pub unsafe extern "C-unwind" fn sizeDesc(state: *mut THCState, tensor: *const THCTensor) -> THCDescBuff {
    call(THCTensor_!(sizeDesc), state, || size_description(tensor))
}

/// Whether the elements are dense and in row-major order. Does not wait.
#[unsafe(export_name = THCTensor_!(isContiguous))]
pub unsafe extern "C-unwind" fn isContiguous(state: *mut THCState, tensor: *const THCTensor) -> c_int {
    if let Some(is_contiguous) = quick::head(tensor).and_then(quick::Head::is_contiguous) {
        return is_contiguous.into();
    }
    call(THCTensor_!(isContiguous), state, move || Ok(view(tensor, 1)?.shape.is_contiguous().into()))
}

/// Whether the two have the same sizes. Does not wait.
#[unsafe(export_name = THCTensor_!(isSameSizeAs))]
pub unsafe extern "C-unwind" fn isSameSizeAs(
    state: *mut THCState,
    tensor: *const THCTensor,
    other: *const THCTensor,
) -> c_int {
    if let Some((own, other)) = quick::head(tensor).zip(quick::head(other)) {
        return own.has_sizes_of(other).into();
    }
    call(THCTensor_!(isSameSizeAs), state, move || {
        Ok(view(tensor, 1)?.shape.has_sizes_of(&view(other, 2)?.shape).into())
    })
}

/// Whether the two are the same view of one storage. Does not wait.
#[unsafe(export_name = THCTensor_!(isSetTo))]
pub unsafe extern "C-unwind" fn isSetTo(
    state: *mut THCState,
    tensor: *const THCTensor,
    other: *const THCTensor,
) -> c_int {
    call(THCTensor_!(isSetTo), state, || same_view(tensor, other).map(c_int::from))
}

/// Whether it has these sizes. Does not wait.
#[unsafe(export_name = THCTensor_!(isSize))]
pub unsafe extern "C-unwind" fn isSize(
    state: *mut THCState,
    tensor: *const THCTensor,
    sizes: *const THLongStorage,
) -> c_int {
    call(THCTensor_!(isSize), state, || Ok((view(tensor, 1)?.shape.sizes()[..] == *required_sizes(sizes)?).into()))
}

/// -1 without a storage. Does not wait.
#[unsafe(export_name = THCTensor_!(getDevice))]
pub unsafe extern "C-unwind" fn getDevice(state: *mut THCState, tensor: *const THCTensor) -> c_int {
    if let Some((_, storage)) = quick::with_storage(tensor) {
        return storage.device();
    }
    call(THCTensor_!(getDevice), state, move || Ok(view(tensor, 1)?.storage.map_or(-1, Storage::device)))
}

// Variadic, so `THCTensor.h` declares it.
/// cbindgen:ignore
#[unsafe(naked)]
#[unsafe(export_name = THCTensor_!(checkGPU))]
unsafe extern "C-unwind" fn checkGPU() {
    std::arch::naked_asm!(crate::ffi::typed::check_gpu::jump!(), sym crate::ffi::typed::check_gpu::thc_check_gpu)
}
