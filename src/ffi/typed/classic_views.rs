//! The dimensions and views of tensors of one element type, by the classic rules. `tensor_1x.rs` has the later ones.

use super::*;

/// In this and the functions like it, a NULL source is the tensor itself. Does not wait.
#[unsafe(export_name = THCTensor_!(narrow))]
pub unsafe extern "C-unwind" fn narrow(
    state: *mut THCState,
    tensor: *mut THCTensor,
    source: *mut THCTensor,
    dimension: c_int,
    first: c_long,
    size: c_long,
) {
    call(THCTensor_!(narrow), state, || {
        set_view(state, SCALAR, tensor, source, &|shape| shape.narrowed(Dialect::Classic, dimension, first, size))
    })
}

/// A new view of the tensor, over a range of one dimension. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(newNarrow))]
pub unsafe extern "C-unwind" fn newNarrow(
    state: *mut THCState,
    tensor: *mut THCTensor,
    dimension: c_int,
    first: c_long,
    size: c_long,
) -> *mut THCTensor {
    call(THCTensor_!(newNarrow), state, || {
        new_view(state, SCALAR, tensor, &|shape| shape.narrowed(Dialect::Classic, dimension, first, size))
    })
}

/// Makes the tensor a view of the source, at one index of a dimension. Does not wait.
#[unsafe(export_name = THCTensor_!(select))]
pub unsafe extern "C-unwind" fn select(
    state: *mut THCState,
    tensor: *mut THCTensor,
    source: *mut THCTensor,
    dimension: c_int,
    index: c_long,
) {
    call(THCTensor_!(select), state, || {
        set_view(state, SCALAR, tensor, source, &|shape| shape.selected(Dialect::Classic, dimension, index))
    })
}

/// A new view of the tensor, at one index of a dimension. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(newSelect))]
pub unsafe extern "C-unwind" fn newSelect(
    state: *mut THCState,
    tensor: *mut THCTensor,
    dimension: c_int,
    index: c_long,
) -> *mut THCTensor {
    call(THCTensor_!(newSelect), state, || {
        new_view(state, SCALAR, tensor, &|shape| shape.selected(Dialect::Classic, dimension, index))
    })
}

/// Makes the tensor a view of the source, as windows along a dimension. Does not wait.
#[unsafe(export_name = THCTensor_!(unfold))]
pub unsafe extern "C-unwind" fn unfold(
    state: *mut THCState,
    tensor: *mut THCTensor,
    source: *mut THCTensor,
    dimension: c_int,
    size: c_long,
    step: c_long,
) {
    call(THCTensor_!(unfold), state, || {
        set_view(state, SCALAR, tensor, source, &|shape| shape.unfolded(Dialect::Classic, dimension, size, step))
    })
}

/// A new view of the tensor, as windows along a dimension. The caller frees it. Does not wait.
#[unsafe(export_name = THCTensor_!(newUnfold))]
pub unsafe extern "C-unwind" fn newUnfold(
    state: *mut THCState,
    tensor: *mut THCTensor,
    dimension: c_int,
    size: c_long,
    step: c_long,
) -> *mut THCTensor {
    call(THCTensor_!(newUnfold), state, || {
        new_view(state, SCALAR, tensor, &|shape| shape.unfolded(Dialect::Classic, dimension, size, step))
    })
}

// For built programs. In source, `THCTensor.h` makes this name `THCTensor_newView`, which takes more tensors.
/// cbindgen:ignore
#[unsafe(export_name = THCTensor_!(newView))]
pub unsafe extern "C-unwind" fn newView(
    state: *mut THCState,
    tensor: *mut THCTensor,
    sizes: *mut THLongStorage,
) -> *mut THCTensor {
    call(THCTensor_!(newView), state, || {
        new_view(state, SCALAR, tensor, &|shape| shape.viewed_if_contiguous(required_sizes(sizes)?))
    })
}

/// Makes the tensor a view of the source, without its dimensions of size 1. Does not wait.
#[unsafe(export_name = THCTensor_!(squeeze))]
pub unsafe extern "C-unwind" fn squeeze(state: *mut THCState, tensor: *mut THCTensor, source: *mut THCTensor) {
    call(THCTensor_!(squeeze), state, || {
        set_view(state, SCALAR, tensor, source, &|shape| Ok(shape.squeezed(Dialect::Classic)))
    })
}

/// Makes the tensor a view of the source, without this dimension, if its size is 1. Does not wait.
#[unsafe(export_name = THCTensor_!(squeeze1d))]
pub unsafe extern "C-unwind" fn squeeze1d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    source: *mut THCTensor,
    dimension: c_int,
) {
    call(THCTensor_!(squeeze1d), state, || {
        set_view(state, SCALAR, tensor, source, &|shape| shape.squeezed_at(Dialect::Classic, dimension))
    })
}

/// Makes the tensor a view of the source, with a new dimension of size 1. Does not wait.
#[unsafe(export_name = THCTensor_!(unsqueeze1d))]
pub unsafe extern "C-unwind" fn unsqueeze1d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    source: *mut THCTensor,
    dimension: c_int,
) {
    call(THCTensor_!(unsqueeze1d), state, || {
        set_view(state, SCALAR, tensor, source, &|shape| shape.unsqueezed_at(dimension))
    })
}

/// The number of dimensions. Does not wait.
#[unsafe(export_name = THCTensor_!(nDimension))]
pub unsafe extern "C-unwind" fn nDimension(state: *mut THCState, tensor: *const THCTensor) -> c_int {
    if let Some(tensor) = quick::live::<Tensor>(tensor) {
        return tensor.rank.load(Relaxed);
    }
    call(THCTensor_!(nDimension), state, move || Ok(object(tensor, 1)?.rank.load(Relaxed)))
}

/// The size of a dimension. Does not wait.
#[unsafe(export_name = THCTensor_!(size))]
pub unsafe extern "C-unwind" fn size(state: *mut THCState, tensor: *const THCTensor, dimension: c_int) -> c_long {
    if let Some(size) = quick::head(tensor).and_then(|head| head.size(dimension)) {
        return size;
    }
    call(THCTensor_!(size), state, move || Ok(dim(Dialect::Classic, tensor, dimension)?.size as c_long))
}

/// The stride of a dimension, in elements. Does not wait.
#[unsafe(export_name = THCTensor_!(stride))]
pub unsafe extern "C-unwind" fn stride(state: *mut THCState, tensor: *const THCTensor, dimension: c_int) -> c_long {
    if let Some(stride) = quick::head(tensor).and_then(|head| head.stride(dimension)) {
        return stride;
    }
    call(THCTensor_!(stride), state, move || Ok(dim(Dialect::Classic, tensor, dimension)?.stride as c_long))
}
