//! Copying, sharing and freeing tensors of one element type, in any dialect.

use super::*;

/// Another view of the same elements. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newWithTensor))]
pub unsafe extern "C-unwind" fn newWithTensor(state: *mut THCState, tensor: *mut THCTensor) -> *mut THCTensor {
    allocating(THCTensor_!(newWithTensor), state, || new_view(state, SCALAR, tensor, &Ok))
}

/// A contiguous copy, on the current device. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newClone))]
pub unsafe extern "C-unwind" fn newClone(state: *mut THCState, tensor: *mut THCTensor) -> *mut THCTensor {
    allocating(THCTensor_!(newClone), state, || Tensor::cloned(&view(tensor, 1)?, supply(state, SCALAR)?).map(given))
}

/// The tensor itself, retained, if it is contiguous. Otherwise a clone. The caller frees it. May wait for memory.
#[unsafe(export_name = THCTensor_!(newContiguous))]
pub unsafe extern "C-unwind" fn newContiguous(state: *mut THCState, tensor: *mut THCTensor) -> *mut THCTensor {
    if let Some(own) = quick::live::<Tensor>(tensor)
        && quick::head(tensor).and_then(quick::Head::is_contiguous) == Some(true)
    {
        own.retain();
        return tensor;
    }
    allocating(THCTensor_!(newContiguous), state, move || contiguous(state, SCALAR, tensor))
}

/// Keeps the storage alive, and from being resized, until the deleter is called. Does not wait. The caller frees it, by
/// that deleter.
#[unsafe(export_name = THCTensor_!(toDLPack))]
pub unsafe extern "C-unwind" fn toDLPack(
    state: *mut THCState,
    tensor: *mut THCTensor,
) -> *mut DLManagedTensorVersioned {
    call(THCTensor_!(toDLPack), state, || dlpack::export(view(tensor, 1)?, SCALAR))
}

/// Adds a reference. NULL is ignored. Does not wait.
#[unsafe(export_name = THCTensor_!(retain))]
pub unsafe extern "C-unwind" fn retain(state: *mut THCState, tensor: *mut THCTensor) {
    if let Some(tensor) = quick::live::<Tensor>(tensor) {
        return tensor.retain();
    }
    call(THCTensor_!(retain), state, move || add_reference(tensor))
}

/// Drops a reference. NULL is ignored. Waits only if the allocator's free does.
#[unsafe(export_name = THCTensor_!(free))]
pub unsafe extern "C-unwind" fn free(state: *mut THCState, tensor: *mut THCTensor) {
    freeing(THCTensor_!(free), state, || release(tensor))
}

/// Takes the sizes of `model`. May wait for memory.
#[unsafe(export_name = THCTensor_!(resizeAs))]
pub unsafe extern "C-unwind" fn resizeAs(state: *mut THCState, tensor: *mut THCTensor, model: *mut THCTensor) {
    if quick::has_sizes_of(tensor, SCALAR, model) {
        return;
    }
    allocating(THCTensor_!(resizeAs), state, move || resize_as(state, SCALAR, tensor, model))
}

/// Makes the tensor another view of the same elements. May wait for memory.
#[unsafe(export_name = THCTensor_!(set))]
pub unsafe extern "C-unwind" fn set(state: *mut THCState, tensor: *mut THCTensor, source: *mut THCTensor) {
    allocating(THCTensor_!(set), state, || {
        // Unlike the other views, this one takes no NULL source.
        view(source, 2)?;
        set_view(state, SCALAR, tensor, source, &Ok)
    })
}

/// Sets these bits of `flag`. Does not wait.
#[unsafe(export_name = THCTensor_!(setFlag))]
pub unsafe extern "C-unwind" fn setFlag(state: *mut THCState, tensor: *mut THCTensor, flag: c_char) {
    call(THCTensor_!(setFlag), state, || {
        object(tensor, 1)?.flag.fetch_or(flag as u8, Relaxed);
        Ok(())
    })
}

/// Clears these bits of `flag`. Does not wait.
#[unsafe(export_name = THCTensor_!(clearFlag))]
pub unsafe extern "C-unwind" fn clearFlag(state: *mut THCState, tensor: *mut THCTensor, flag: c_char) {
    call(THCTensor_!(clearFlag), state, || {
        object(tensor, 1)?.flag.fetch_and(!flag as u8, Relaxed);
        Ok(())
    })
}
