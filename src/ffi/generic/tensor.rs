//! Making, resizing and freeing tensors of one element type.

use super::*;

#[unsafe(export_name = THCTensor_!(new))]
pub unsafe extern "C-unwind" fn new_empty(state: *mut THCState) -> *mut THCTensor {
    call(THCTensor_!(new), || new_on(state, SCALAR, null_mut(), 0, (&[], None)))
}

#[unsafe(export_name = THCTensor_!(newWithTensor))]
pub unsafe extern "C-unwind" fn newWithTensor(state: *mut THCState, tensor: *mut THCTensor) -> *mut THCTensor {
    allocating(THCTensor_!(newWithTensor), state, || new_view(state, SCALAR, tensor, &Ok))
}

/// A size of 0 or less ends the shape. Strides that are NULL or negative are computed.
#[unsafe(export_name = THCTensor_!(newWithSize))]
pub unsafe extern "C-unwind" fn newWithSize(
    state: *mut THCState,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize), state, || {
        new_on(state, SCALAR, null_mut(), 0, geometry(sizes, strides, "inconsistent size", 4)?)
    })
}

#[unsafe(export_name = THCTensor_!(newWithSize1d))]
pub unsafe extern "C-unwind" fn newWithSize1d(state: *mut THCState, size0: c_long) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize1d), state, || new_on(state, SCALAR, null_mut(), 0, (&[size0], None)))
}

#[unsafe(export_name = THCTensor_!(newWithSize2d))]
pub unsafe extern "C-unwind" fn newWithSize2d(state: *mut THCState, size0: c_long, size1: c_long) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize2d), state, || new_on(state, SCALAR, null_mut(), 0, (&[size0, size1], None)))
}

#[unsafe(export_name = THCTensor_!(newWithSize3d))]
pub unsafe extern "C-unwind" fn newWithSize3d(
    state: *mut THCState,
    size0: c_long,
    size1: c_long,
    size2: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize3d), state, || {
        new_on(state, SCALAR, null_mut(), 0, (&[size0, size1, size2], None))
    })
}

#[unsafe(export_name = THCTensor_!(newWithSize4d))]
pub unsafe extern "C-unwind" fn newWithSize4d(
    state: *mut THCState,
    size0: c_long,
    size1: c_long,
    size2: c_long,
    size3: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize4d), state, || {
        new_on(state, SCALAR, null_mut(), 0, (&[size0, size1, size2, size3], None))
    })
}

/// Retains the storage, and grows it if the shape needs more.
#[unsafe(export_name = THCTensor_!(newWithStorage))]
pub unsafe extern "C-unwind" fn newWithStorage(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithStorage), state, || {
        new_on(state, SCALAR, storage, offset, geometry(sizes, strides, "inconsistent size", 4)?)
    })
}

#[unsafe(export_name = THCTensor_!(newWithStorage1d))]
pub unsafe extern "C-unwind" fn newWithStorage1d(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithStorage1d), state, || {
        new_on(state, SCALAR, storage, offset, (&[size0], Some(&[stride0])))
    })
}

#[unsafe(export_name = THCTensor_!(newWithStorage2d))]
pub unsafe extern "C-unwind" fn newWithStorage2d(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
    size1: c_long,
    stride1: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithStorage2d), state, || {
        new_on(state, SCALAR, storage, offset, (&[size0, size1], Some(&[stride0, stride1])))
    })
}

#[unsafe(export_name = THCTensor_!(newWithStorage3d))]
pub unsafe extern "C-unwind" fn newWithStorage3d(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
    size1: c_long,
    stride1: c_long,
    size2: c_long,
    stride2: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithStorage3d), state, || {
        new_on(state, SCALAR, storage, offset, (&[size0, size1, size2], Some(&[stride0, stride1, stride2])))
    })
}

#[unsafe(export_name = THCTensor_!(newWithStorage4d))]
pub unsafe extern "C-unwind" fn newWithStorage4d(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
    size1: c_long,
    stride1: c_long,
    size2: c_long,
    stride2: c_long,
    size3: c_long,
    stride3: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithStorage4d), state, || {
        new_on(
            state,
            SCALAR,
            storage,
            offset,
            (&[size0, size1, size2, size3], Some(&[stride0, stride1, stride2, stride3])),
        )
    })
}

/// A contiguous copy, on the current device.
#[unsafe(export_name = THCTensor_!(newClone))]
pub unsafe extern "C-unwind" fn newClone(state: *mut THCState, tensor: *mut THCTensor) -> *mut THCTensor {
    allocating(THCTensor_!(newClone), state, || Tensor::cloned(&view(tensor, 1)?, supply(state, SCALAR)?).map(given))
}

/// The tensor itself, retained, if it is contiguous. Otherwise a clone.
#[unsafe(export_name = THCTensor_!(newContiguous))]
pub unsafe extern "C-unwind" fn newContiguous(state: *mut THCState, tensor: *mut THCTensor) -> *mut THCTensor {
    allocating(THCTensor_!(newContiguous), state, || contiguous(state, SCALAR, tensor))
}

/// Takes ownership, unless it fails. The deleter is called when the storage is freed.
#[unsafe(export_name = THCTensor_!(fromDLPack))]
pub unsafe extern "C-unwind" fn fromDLPack(
    state: *mut THCState,
    managed: *mut DLManagedTensorVersioned,
) -> *mut THCTensor {
    call(THCTensor_!(fromDLPack), || dlpack::import(managed, supply(state, SCALAR)?).map(given))
}

/// Keeps the storage alive, and from being resized, until the deleter is called. Does not wait.
#[unsafe(export_name = THCTensor_!(toDLPack))]
pub unsafe extern "C-unwind" fn toDLPack(
    _state: *mut THCState,
    tensor: *mut THCTensor,
) -> *mut DLManagedTensorVersioned {
    call(THCTensor_!(toDLPack), || dlpack::export(view(tensor, 1)?, SCALAR))
}

#[unsafe(export_name = THCTensor_!(retain))]
pub unsafe extern "C-unwind" fn retain(_state: *mut THCState, tensor: *mut THCTensor) {
    call(THCTensor_!(retain), || add_reference(tensor))
}

#[unsafe(export_name = THCTensor_!(free))]
pub unsafe extern "C-unwind" fn free(_state: *mut THCState, tensor: *mut THCTensor) {
    freeing(THCTensor_!(free), || release(tensor))
}

/// Grows the storage if need be, and never shrinks it.
#[unsafe(export_name = THCTensor_!(resize))]
pub unsafe extern "C-unwind" fn resize(
    state: *mut THCState,
    tensor: *mut THCTensor,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) {
    allocating(THCTensor_!(resize), state, || {
        required_sizes(sizes)?;
        resize_to(state, SCALAR, tensor, geometry(sizes, strides, "invalid stride", 3)?)
    })
}

#[unsafe(export_name = THCTensor_!(resizeAs))]
pub unsafe extern "C-unwind" fn resizeAs(state: *mut THCState, tensor: *mut THCTensor, model: *mut THCTensor) {
    allocating(THCTensor_!(resizeAs), state, || {
        resize_to(state, SCALAR, tensor, (&view(model, 2)?.shape.sizes(), None))
    })
}

#[unsafe(export_name = THCTensor_!(resize1d))]
pub unsafe extern "C-unwind" fn resize1d(state: *mut THCState, tensor: *mut THCTensor, size0: c_long) {
    allocating(THCTensor_!(resize1d), state, || resize_to(state, SCALAR, tensor, (&[size0], None)))
}

#[unsafe(export_name = THCTensor_!(resize2d))]
pub unsafe extern "C-unwind" fn resize2d(state: *mut THCState, tensor: *mut THCTensor, size0: c_long, size1: c_long) {
    allocating(THCTensor_!(resize2d), state, || resize_to(state, SCALAR, tensor, (&[size0, size1], None)))
}

#[unsafe(export_name = THCTensor_!(resize3d))]
pub unsafe extern "C-unwind" fn resize3d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    size0: c_long,
    size1: c_long,
    size2: c_long,
) {
    allocating(THCTensor_!(resize3d), state, || resize_to(state, SCALAR, tensor, (&[size0, size1, size2], None)))
}

#[unsafe(export_name = THCTensor_!(resize4d))]
pub unsafe extern "C-unwind" fn resize4d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    size0: c_long,
    size1: c_long,
    size2: c_long,
    size3: c_long,
) {
    allocating(THCTensor_!(resize4d), state, || resize_to(state, SCALAR, tensor, (&[size0, size1, size2, size3], None)))
}

#[unsafe(export_name = THCTensor_!(resize5d))]
pub unsafe extern "C-unwind" fn resize5d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    size0: c_long,
    size1: c_long,
    size2: c_long,
    size3: c_long,
    size4: c_long,
) {
    allocating(THCTensor_!(resize5d), state, || {
        resize_to(state, SCALAR, tensor, (&[size0, size1, size2, size3, size4], None))
    })
}

#[unsafe(export_name = THCTensor_!(resizeNd))]
pub unsafe extern "C-unwind" fn resizeNd(
    state: *mut THCState,
    tensor: *mut THCTensor,
    rank: c_int,
    sizes: *mut c_long,
    strides: *mut c_long,
) {
    allocating(THCTensor_!(resizeNd), state, || {
        resize_to(state, SCALAR, tensor, geometry_of_arrays(rank, sizes, strides)?)
    })
}

/// Makes the tensor another view of the same elements.
#[unsafe(export_name = THCTensor_!(set))]
pub unsafe extern "C-unwind" fn set(state: *mut THCState, tensor: *mut THCTensor, source: *mut THCTensor) {
    allocating(THCTensor_!(set), state, || {
        // Unlike the other views, this one takes no NULL source.
        view(source, 2)?;
        set_view(state, SCALAR, tensor, source, &Ok)
    })
}

#[unsafe(export_name = THCTensor_!(setStorage))]
pub unsafe extern "C-unwind" fn setStorage(
    state: *mut THCState,
    tensor: *mut THCTensor,
    storage: *mut THCStorage,
    offset: isize,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) {
    allocating(THCTensor_!(setStorage), state, || {
        set_on(state, SCALAR, tensor, storage, offset, geometry(sizes, strides, "inconsistent size/stride sizes", 5)?)
    })
}

#[unsafe(export_name = THCTensor_!(setStorageNd))]
pub unsafe extern "C-unwind" fn setStorageNd(
    state: *mut THCState,
    tensor: *mut THCTensor,
    storage: *mut THCStorage,
    offset: isize,
    rank: c_int,
    sizes: *mut c_long,
    strides: *mut c_long,
) {
    allocating(THCTensor_!(setStorageNd), state, || {
        set_on(state, SCALAR, tensor, storage, offset, geometry_of_arrays(rank, sizes, strides)?)
    })
}

#[unsafe(export_name = THCTensor_!(setStorage1d))]
pub unsafe extern "C-unwind" fn setStorage1d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
) {
    allocating(THCTensor_!(setStorage1d), state, || {
        set_on(state, SCALAR, tensor, storage, offset, (&[size0], Some(&[stride0])))
    })
}

#[unsafe(export_name = THCTensor_!(setStorage2d))]
pub unsafe extern "C-unwind" fn setStorage2d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
    size1: c_long,
    stride1: c_long,
) {
    allocating(THCTensor_!(setStorage2d), state, || {
        set_on(state, SCALAR, tensor, storage, offset, (&[size0, size1], Some(&[stride0, stride1])))
    })
}

#[unsafe(export_name = THCTensor_!(setStorage3d))]
pub unsafe extern "C-unwind" fn setStorage3d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
    size1: c_long,
    stride1: c_long,
    size2: c_long,
    stride2: c_long,
) {
    allocating(THCTensor_!(setStorage3d), state, || {
        set_on(state, SCALAR, tensor, storage, offset, (&[size0, size1, size2], Some(&[stride0, stride1, stride2])))
    })
}

#[unsafe(export_name = THCTensor_!(setStorage4d))]
pub unsafe extern "C-unwind" fn setStorage4d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
    size1: c_long,
    stride1: c_long,
    size2: c_long,
    stride2: c_long,
    size3: c_long,
    stride3: c_long,
) {
    allocating(THCTensor_!(setStorage4d), state, || {
        set_on(
            state,
            SCALAR,
            tensor,
            storage,
            offset,
            (&[size0, size1, size2, size3], Some(&[stride0, stride1, stride2, stride3])),
        )
    })
}

#[unsafe(export_name = THCTensor_!(setFlag))]
pub unsafe extern "C-unwind" fn setFlag(_state: *mut THCState, tensor: *mut THCTensor, flag: c_char) {
    call(THCTensor_!(setFlag), || {
        object(tensor, 1)?.flag.fetch_or(flag as u8, Relaxed);
        Ok(())
    })
}

#[unsafe(export_name = THCTensor_!(clearFlag))]
pub unsafe extern "C-unwind" fn clearFlag(_state: *mut THCState, tensor: *mut THCTensor, flag: c_char) {
    call(THCTensor_!(clearFlag), || {
        object(tensor, 1)?.flag.fetch_and(!flag as u8, Relaxed);
        Ok(())
    })
}
