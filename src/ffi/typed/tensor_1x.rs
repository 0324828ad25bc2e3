//! The tensor functions that PyTorch changed after cutorch, for every element type.

use super::shared::*;
use crate::error::Result;
use crate::ffi::boundary::pointers::null;
use crate::ffi::exports::any_storage::scalar;

const DIALECT: Dialect = Dialect::PyTorch1x;
/// `THC_TYPE_OF_STORAGE` of the headers.
const TYPE_OF_STORAGE: THCScalarType = 14;

unsafe fn rules(number: THCScalarType, tensor: *const THCAnyTensor) -> Result<Rules> {
    let scalar = match number {
        TYPE_OF_STORAGE => view(tensor, 1)?.storage.ok_or_else(|| null("tensor's storage", 1))?.scalar(),
        number => scalar(number)?,
    };
    Ok(Rules { scalar, dialect: DIALECT })
}

/// No sizes at all give an empty vector, while a list of none gives a scalar.
unsafe fn geometry_or_empty<'a>(
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
    phrase: &str,
    position: i32,
) -> Result<Geometry<'a>> {
    if sizes.is_null() { Ok((&[0], None)) } else { geometry(sizes, strides, phrase, position) }
}

unsafe fn new_view_1x(
    state: *mut THCState,
    number: THCScalarType,
    source: *mut THCAnyTensor,
    change: &dyn Fn(Shape) -> Result<Shape>,
) -> Result<*mut THCAnyTensor> {
    new_view(state, rules(number, source)?.scalar, source, &|shape| change(shape.seen_by(DIALECT)))
}

unsafe fn set_view_1x(
    state: *mut THCState,
    number: THCScalarType,
    target: *mut THCAnyTensor,
    source: *mut THCAnyTensor,
    change: &dyn Fn(Shape) -> Result<Shape>,
) -> Result<()> {
    let scalar = rules(number, if source.is_null() { target } else { source })?.scalar;
    set_view(state, scalar, target, source, &|shape| change(shape.seen_by(DIALECT)))
}

/// The functions whose names start so are behind the tensor functions of the 1.x dialect: call those instead. The
/// caller frees the result. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_new(
    state: *mut THCState,
    scalarType: THCScalarType,
    storage: *mut THCAnyStorage,
    offset: isize,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) -> *mut THCAnyTensor {
    allocating("THC1xTensor_new", state, || {
        let geometry = geometry_or_empty(sizes, strides, "inconsistent size", 4)?;
        new_on(state, rules(scalarType, null_mut())?, storage, offset, geometry)
    })
}

/// Makes the tensor a view of the storage, which it retains and grows if need be. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_setStorage(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    storage: *mut THCAnyStorage,
    offset: isize,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) {
    allocating("THC1xTensor_setStorage", state, || {
        let geometry = geometry_or_empty(sizes, strides, "inconsistent size/stride sizes", 5)?;
        set_on(state, rules(scalarType, tensor)?, tensor, storage, offset, geometry)
    })
}

/// Grows the storage if need be, and never shrinks it. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_resize(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    sizes: *mut THLongStorage,
    strides: *mut THLongStorage,
) {
    if let (Some(scalar), Some(sizes)) = (Scalar::from_number(scalarType), sizes.as_ref())
        && quick::has_geometry(tensor, scalar, sizes.size, sizes.data.cast(), !strides.is_null())
    {
        return;
    }
    allocating("THC1xTensor_resize", state, move || {
        required_sizes(sizes)?;
        resize_to(state, rules(scalarType, tensor)?, tensor, geometry(sizes, strides, "invalid stride", 3)?)
    })
}

/// Takes the sizes of `model`. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_resizeAs(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    model: *mut THCAnyTensor,
) {
    allocating("THC1xTensor_resizeAs", state, || resize_as(state, rules(scalarType, tensor)?.scalar, tensor, model))
}

/// Takes ownership, unless it fails. The caller frees the result. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_fromDLPack(
    state: *mut THCState,
    scalarType: THCScalarType,
    managed: *mut DLManagedTensorVersioned,
) -> *mut THCAnyTensor {
    call("THC1xTensor_fromDLPack", state, || {
        dlpack::import(DIALECT, managed, supply(state, rules(scalarType, null_mut())?.scalar)?).map(given)
    })
}

/// Makes the tensor a view of the source, over a range of one dimension. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_narrow(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    source: *mut THCAnyTensor,
    dimension: c_int,
    first: c_long,
    size: c_long,
) {
    call("THC1xTensor_narrow", state, || {
        set_view_1x(state, scalarType, tensor, source, &|shape| shape.narrowed(DIALECT, dimension, first, size))
    })
}

/// A new view of the tensor, over a range of one dimension. The caller frees it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_newNarrow(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    dimension: c_int,
    first: c_long,
    size: c_long,
) -> *mut THCAnyTensor {
    call("THC1xTensor_newNarrow", state, || {
        new_view_1x(state, scalarType, tensor, &|shape| shape.narrowed(DIALECT, dimension, first, size))
    })
}

/// Makes the tensor a view of the source, at one index of a dimension. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_select(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    source: *mut THCAnyTensor,
    dimension: c_int,
    index: c_long,
) {
    call("THC1xTensor_select", state, || {
        set_view_1x(state, scalarType, tensor, source, &|shape| shape.selected(DIALECT, dimension, index))
    })
}

/// A new view of the tensor, at one index of a dimension. The caller frees it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_newSelect(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    dimension: c_int,
    index: c_long,
) -> *mut THCAnyTensor {
    call("THC1xTensor_newSelect", state, || {
        new_view_1x(state, scalarType, tensor, &|shape| shape.selected(DIALECT, dimension, index))
    })
}

/// Makes the tensor a view of the source, as windows along a dimension. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_unfold(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    source: *mut THCAnyTensor,
    dimension: c_int,
    size: c_long,
    step: c_long,
) {
    call("THC1xTensor_unfold", state, || {
        set_view_1x(state, scalarType, tensor, source, &|shape| shape.unfolded(DIALECT, dimension, size, step))
    })
}

/// A new view of the tensor, as windows along a dimension. The caller frees it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_newUnfold(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    dimension: c_int,
    size: c_long,
    step: c_long,
) -> *mut THCAnyTensor {
    call("THC1xTensor_newUnfold", state, || {
        new_view_1x(state, scalarType, tensor, &|shape| shape.unfolded(DIALECT, dimension, size, step))
    })
}

/// Makes the tensor a view of the source, without its dimensions of size 1. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_squeeze(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    source: *mut THCAnyTensor,
) {
    call("THC1xTensor_squeeze", state, || {
        set_view_1x(state, scalarType, tensor, source, &|shape| Ok(shape.squeezed(DIALECT)))
    })
}

/// Makes the tensor a view of the source, without this dimension, if its size is 1. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_squeeze1d(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    source: *mut THCAnyTensor,
    dimension: c_int,
) {
    call("THC1xTensor_squeeze1d", state, || {
        set_view_1x(state, scalarType, tensor, source, &|shape| shape.squeezed_at(DIALECT, dimension))
    })
}

/// Makes the tensor a view of the source, with a new dimension of size 1. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_unsqueeze1d(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    source: *mut THCAnyTensor,
    dimension: c_int,
) {
    call("THC1xTensor_unsqueeze1d", state, || {
        set_view_1x(state, scalarType, tensor, source, &|shape| shape.unsqueezed_at(dimension))
    })
}

/// A new view with these sizes. The caller frees it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_newView(
    state: *mut THCState,
    scalarType: THCScalarType,
    tensor: *mut THCAnyTensor,
    sizes: *mut THLongStorage,
) -> *mut THCAnyTensor {
    call("THC1xTensor_newView", state, || {
        new_view_1x(state, scalarType, tensor, &|shape| shape.viewed(DIALECT, required_sizes(sizes)?))
    })
}

/// The number of dimensions. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_nDimension(state: *mut THCState, tensor: *const THCAnyTensor) -> c_int {
    if let Some(head) = quick::head(tensor) {
        return head.rank();
    }
    call("THC1xTensor_nDimension", state, move || Ok(view(tensor, 1)?.shape.seen_by(DIALECT).dims.len() as c_int))
}

/// The size of a dimension. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_size(
    state: *mut THCState,
    tensor: *const THCAnyTensor,
    dimension: c_int,
) -> c_long {
    if let Some(size) = quick::head(tensor).and_then(|head| head.size(dimension)) {
        return size;
    }
    call("THC1xTensor_size", state, move || Ok(dim(DIALECT, tensor, dimension)?.size as c_long))
}

/// The stride of a dimension, in elements. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_stride(
    state: *mut THCState,
    tensor: *const THCAnyTensor,
    dimension: c_int,
) -> c_long {
    if let Some(stride) = quick::head(tensor).and_then(|head| head.stride(dimension)) {
        return stride;
    }
    call("THC1xTensor_stride", state, move || Ok(dim(DIALECT, tensor, dimension)?.stride as c_long))
}

/// Behind the classic THCTensor_(newView). One size may be -1. As from PyTorch 0.4.0 on, the tensor need not be
/// contiguous, as long as no new dimension spans a gap. The caller frees the result. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCTensor_newView(
    state: *mut THCState,
    tensor: *mut THCAnyTensor,
    sizes: *mut THLongStorage,
) -> *mut THCAnyTensor {
    call("THCTensor_newView", state, || {
        // No view needs more bytes than its source, so the element type does not matter.
        new_view(state, Scalar::Byte, tensor, &|shape| shape.viewed(Dialect::Classic, required_sizes(sizes)?))
    })
}

/// On the device, converting. A negative float wraps to a Byte. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xTensor_convert(
    state: *mut THCState,
    target: *mut THCAnyTensor,
    targetType: THCScalarType,
    source: *mut THCAnyTensor,
    sourceType: THCScalarType,
) {
    allocating("THC1xTensor_convert", state, || {
        view(target, 1)?.copy(scalar(targetType)?, &view(source, 2)?, scalar(sourceType)?, NegativeToByte::Wraps)
    })
}
