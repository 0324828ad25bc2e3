//! Making and resizing tensors of one element type, by the classic rules. `tensor_1x.rs` has the later ones.

use super::*;

/// A tensor with no dimensions and no storage. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(new))]
pub unsafe extern "C-unwind" fn new_empty(state: *mut THCState) -> *mut THCTensor {
    call(THCTensor_!(new), state, || Tensor::new(View::default(), supply(state, SCALAR)?).map(given))
}

/// A size of 0 or less ends the shape. Strides that are NULL or negative are computed. The caller frees it. May wait
/// for memory.
#[unsafe(export_name = THCTensor_!(newWithSize))]
pub unsafe extern "C-unwind" fn newWithSize(
    state: *mut THCState,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize), state, || {
        new_on(state, RULES, null_mut(), 0, geometry(sizes, strides, "inconsistent size", 4)?)
    })
}

/// As newWithSize. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newWithSize1d))]
pub unsafe extern "C-unwind" fn newWithSize1d(state: *mut THCState, size0: c_long) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize1d), state, || new_on(state, RULES, null_mut(), 0, (&[size0], None)))
}

/// As newWithSize. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newWithSize2d))]
pub unsafe extern "C-unwind" fn newWithSize2d(state: *mut THCState, size0: c_long, size1: c_long) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize2d), state, || new_on(state, RULES, null_mut(), 0, (&[size0, size1], None)))
}

/// As newWithSize. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newWithSize3d))]
pub unsafe extern "C-unwind" fn newWithSize3d(
    state: *mut THCState,
    size0: c_long,
    size1: c_long,
    size2: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize3d), state, || {
        new_on(state, RULES, null_mut(), 0, (&[size0, size1, size2], None))
    })
}

/// As newWithSize. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newWithSize4d))]
pub unsafe extern "C-unwind" fn newWithSize4d(
    state: *mut THCState,
    size0: c_long,
    size1: c_long,
    size2: c_long,
    size3: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithSize4d), state, || {
        new_on(state, RULES, null_mut(), 0, (&[size0, size1, size2, size3], None))
    })
}

/// Retains the storage, and grows it if the shape needs more. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newWithStorage))]
pub unsafe extern "C-unwind" fn newWithStorage(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithStorage), state, || {
        new_on(state, RULES, storage, offset, geometry(sizes, strides, "inconsistent size", 4)?)
    })
}

/// As newWithStorage. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newWithStorage1d))]
pub unsafe extern "C-unwind" fn newWithStorage1d(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    size0: c_long,
    stride0: c_long,
) -> *mut THCTensor {
    allocating(THCTensor_!(newWithStorage1d), state, || {
        new_on(state, RULES, storage, offset, (&[size0], Some(&[stride0])))
    })
}

/// As newWithStorage. The caller frees it. May wait for memory.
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
        new_on(state, RULES, storage, offset, (&[size0, size1], Some(&[stride0, stride1])))
    })
}

/// As newWithStorage. The caller frees it. May wait for memory.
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
        new_on(state, RULES, storage, offset, (&[size0, size1, size2], Some(&[stride0, stride1, stride2])))
    })
}

/// As newWithStorage. The caller frees it. May wait for memory.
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
            RULES,
            storage,
            offset,
            (&[size0, size1, size2, size3], Some(&[stride0, stride1, stride2, stride3])),
        )
    })
}

/// Takes ownership, unless it fails. The deleter is called when the storage is freed. The caller frees the result. Does
/// not wait.
#[unsafe(export_name = THCTensor_!(fromDLPack))]
pub unsafe extern "C-unwind" fn fromDLPack(
    state: *mut THCState,
    managed: *mut DLManagedTensorVersioned,
) -> *mut THCTensor {
    call(THCTensor_!(fromDLPack), state, || {
        dlpack::import(Dialect::Classic, managed, supply(state, SCALAR)?).map(given)
    })
}

/// Grows the storage if need be, and never shrinks it. May wait for memory.
#[unsafe(export_name = THCTensor_!(resize))]
pub unsafe extern "C-unwind" fn resize(
    state: *mut THCState,
    tensor: *mut THCTensor,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) {
    if sizes
        .as_ref()
        .is_some_and(|sizes| quick::has_geometry(tensor, SCALAR, sizes.size, sizes.data.cast(), !strides.is_null()))
    {
        return;
    }
    allocating(THCTensor_!(resize), state, move || {
        required_sizes(sizes)?;
        resize_to(state, RULES, tensor, geometry(sizes, strides, "invalid stride", 3)?)
    })
}

/// As resize. May wait for memory.
#[unsafe(export_name = THCTensor_!(resize1d))]
pub unsafe extern "C-unwind" fn resize1d(state: *mut THCState, tensor: *mut THCTensor, size0: c_long) {
    if quick::has_sizes(tensor, SCALAR, &[size0]) {
        return;
    }
    allocating(THCTensor_!(resize1d), state, move || resize_to(state, RULES, tensor, (&[size0], None)))
}

/// As resize. May wait for memory.
#[unsafe(export_name = THCTensor_!(resize2d))]
pub unsafe extern "C-unwind" fn resize2d(state: *mut THCState, tensor: *mut THCTensor, size0: c_long, size1: c_long) {
    if quick::has_sizes(tensor, SCALAR, &[size0, size1]) {
        return;
    }
    allocating(THCTensor_!(resize2d), state, move || resize_to(state, RULES, tensor, (&[size0, size1], None)))
}

/// As resize. May wait for memory.
#[unsafe(export_name = THCTensor_!(resize3d))]
pub unsafe extern "C-unwind" fn resize3d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    size0: c_long,
    size1: c_long,
    size2: c_long,
) {
    if quick::has_sizes(tensor, SCALAR, &[size0, size1, size2]) {
        return;
    }
    allocating(THCTensor_!(resize3d), state, move || resize_to(state, RULES, tensor, (&[size0, size1, size2], None)))
}

/// As resize. May wait for memory.
#[unsafe(export_name = THCTensor_!(resize4d))]
pub unsafe extern "C-unwind" fn resize4d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    size0: c_long,
    size1: c_long,
    size2: c_long,
    size3: c_long,
) {
    if quick::has_sizes(tensor, SCALAR, &[size0, size1, size2, size3]) {
        return;
    }
    allocating(THCTensor_!(resize4d), state, move || {
        resize_to(state, RULES, tensor, (&[size0, size1, size2, size3], None))
    })
}

/// As resize. May wait for memory.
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
    if quick::has_sizes(tensor, SCALAR, &[size0, size1, size2, size3, size4]) {
        return;
    }
    allocating(THCTensor_!(resize5d), state, move || {
        resize_to(state, RULES, tensor, (&[size0, size1, size2, size3, size4], None))
    })
}

/// As resize. May wait for memory.
#[unsafe(export_name = THCTensor_!(resizeNd))]
pub unsafe extern "C-unwind" fn resizeNd(
    state: *mut THCState,
    tensor: *mut THCTensor,
    rank: c_int,
    sizes: *mut c_long,
    strides: *mut c_long,
) {
    if quick::has_geometry(tensor, SCALAR, rank as isize, sizes, !strides.is_null()) {
        return;
    }
    allocating(THCTensor_!(resizeNd), state, move || {
        resize_to(state, RULES, tensor, geometry_of_arrays(rank, sizes, strides)?)
    })
}

/// Makes the tensor a view of the storage, which it retains and grows if need be. May wait for memory.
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
        set_on(state, RULES, tensor, storage, offset, geometry(sizes, strides, "inconsistent size/stride sizes", 5)?)
    })
}

/// As setStorage. May wait for memory.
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
        set_on(state, RULES, tensor, storage, offset, geometry_of_arrays(rank, sizes, strides)?)
    })
}

/// As setStorage. May wait for memory.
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
        set_on(state, RULES, tensor, storage, offset, (&[size0], Some(&[stride0])))
    })
}

/// As setStorage. May wait for memory.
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
        set_on(state, RULES, tensor, storage, offset, (&[size0, size1], Some(&[stride0, stride1])))
    })
}

/// As setStorage. May wait for memory.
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
        set_on(state, RULES, tensor, storage, offset, (&[size0, size1, size2], Some(&[stride0, stride1, stride2])))
    })
}

/// As setStorage. May wait for memory.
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
            RULES,
            tensor,
            storage,
            offset,
            (&[size0, size1, size2, size3], Some(&[stride0, stride1, stride2, stride3])),
        )
    })
}
