//! The elements of tensors of one element type: access, fills and copies.

use super::*;

/// The device address of the first element, or NULL. Borrowed. Does not wait.
#[unsafe(export_name = THCTensor_!(data))]
pub unsafe extern "C-unwind" fn data(state: *mut THCState, tensor: *const THCTensor) -> *mut real {
    if let Some(address) = quick::data(tensor, SCALAR) {
        return address as *mut real;
    }
    call(THCTensor_!(data), state, move || first_element(tensor, SCALAR).map(|data| data.cast()))
}

/// Only the 1.x dialect makes scalars. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(get0d))]
pub unsafe extern "C-unwind" fn get0d(state: *mut THCState, tensor: *const THCTensor) -> real {
    call(THCTensor_!(get0d), state, || get_element(tensor, SCALAR, &[]).map(from_value))
}

/// One element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(get1d))]
pub unsafe extern "C-unwind" fn get1d(state: *mut THCState, tensor: *const THCTensor, x0: c_long) -> real {
    call(THCTensor_!(get1d), state, || get_element(tensor, SCALAR, &[x0]).map(from_value))
}

/// One element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(get2d))]
pub unsafe extern "C-unwind" fn get2d(state: *mut THCState, tensor: *const THCTensor, x0: c_long, x1: c_long) -> real {
    call(THCTensor_!(get2d), state, || get_element(tensor, SCALAR, &[x0, x1]).map(from_value))
}

/// One element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(get3d))]
pub unsafe extern "C-unwind" fn get3d(
    state: *mut THCState,
    tensor: *const THCTensor,
    x0: c_long,
    x1: c_long,
    x2: c_long,
) -> real {
    call(THCTensor_!(get3d), state, || get_element(tensor, SCALAR, &[x0, x1, x2]).map(from_value))
}

/// One element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(get4d))]
pub unsafe extern "C-unwind" fn get4d(
    state: *mut THCState,
    tensor: *const THCTensor,
    x0: c_long,
    x1: c_long,
    x2: c_long,
    x3: c_long,
) -> real {
    call(THCTensor_!(get4d), state, || get_element(tensor, SCALAR, &[x0, x1, x2, x3]).map(from_value))
}

/// Writes one element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(set0d))]
pub unsafe extern "C-unwind" fn set0d(state: *mut THCState, tensor: *mut THCTensor, value: real) {
    call(THCTensor_!(set0d), state, || set_element(tensor, &[], to_value(SCALAR, value)))
}

/// Writes one element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(set1d))]
pub unsafe extern "C-unwind" fn set1d(state: *mut THCState, tensor: *mut THCTensor, x0: c_long, value: real) {
    call(THCTensor_!(set1d), state, || set_element(tensor, &[x0], to_value(SCALAR, value)))
}

/// Writes one element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(set2d))]
pub unsafe extern "C-unwind" fn set2d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    x0: c_long,
    x1: c_long,
    value: real,
) {
    call(THCTensor_!(set2d), state, || set_element(tensor, &[x0, x1], to_value(SCALAR, value)))
}

/// Writes one element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(set3d))]
pub unsafe extern "C-unwind" fn set3d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    x0: c_long,
    x1: c_long,
    x2: c_long,
    value: real,
) {
    call(THCTensor_!(set3d), state, || set_element(tensor, &[x0, x1, x2], to_value(SCALAR, value)))
}

/// Writes one element. Waits for the current stream.
#[unsafe(export_name = THCTensor_!(set4d))]
pub unsafe extern "C-unwind" fn set4d(
    state: *mut THCState,
    tensor: *mut THCTensor,
    x0: c_long,
    x1: c_long,
    x2: c_long,
    x3: c_long,
    value: real,
) {
    call(THCTensor_!(set4d), state, || set_element(tensor, &[x0, x1, x2, x3], to_value(SCALAR, value)))
}

/// Does not wait.
#[unsafe(export_name = THCTensor_!(fill))]
pub unsafe extern "C-unwind" fn fill(state: *mut THCState, tensor: *mut THCTensor, value: real) {
    call(THCTensor_!(fill), state, || fill_tensor(tensor, to_value(SCALAR, value)))
}

/// Fills with zeros. Does not wait.
#[unsafe(export_name = THCTensor_!(zero))]
pub unsafe extern "C-unwind" fn zero(state: *mut THCState, tensor: *mut THCTensor) {
    call(THCTensor_!(zero), state, || fill_tensor(tensor, crate::scalar::Value::zero(SCALAR)))
}

/// In row-major order, so the shapes may differ. The two may overlap. Does not wait.
#[unsafe(export_name = THCTensor_!(copy))]
pub unsafe extern "C-unwind" fn copy(state: *mut THCState, target: *mut THCTensor, source: *mut THCTensor) {
    allocating(THCTensor_!(copy), state, || copy_tensor(target, SCALAR, source, SCALAR))
}

/// The same as copy. Does not wait.
#[unsafe(export_name = THCTensor_!(copyCuda))]
pub unsafe extern "C-unwind" fn copyCuda(state: *mut THCState, target: *mut THCTensor, source: *mut THCTensor) {
    allocating(THCTensor_!(copyCuda), state, || copy_tensor(target, SCALAR, source, SCALAR))
}

/// The same as copy. Does not wait.
#[unsafe(export_name = THCTensor_!(copyIgnoringOverlaps))]
pub unsafe extern "C-unwind" fn copyIgnoringOverlaps(
    state: *mut THCState,
    target: *mut THCTensor,
    source: *mut THCTensor,
) {
    allocating(THCTensor_!(copyIgnoringOverlaps), state, || copy_tensor(target, SCALAR, source, SCALAR))
}

/// Copies, and then frees the source. Waits only if the allocator's free does.
#[unsafe(export_name = THCTensor_!(freeCopyTo))]
pub unsafe extern "C-unwind" fn freeCopyTo(state: *mut THCState, source: *mut THCTensor, target: *mut THCTensor) {
    allocating(THCTensor_!(freeCopyTo), state, || {
        copy_tensor(target, SCALAR, source, SCALAR)?;
        release(source)
    })
}

/// Waits.
#[unsafe(export_name = THCTensor_!(copyCPU))]
pub unsafe extern "C-unwind" fn copyCPU(state: *mut THCState, target: *mut THCTensor, source: *mut THTensor) {
    allocating(THCTensor_!(copyCPU), state, || th_objects::upload_tensor(target, SCALAR, source, SCALAR))
}

/// Waits.
#[unsafe(export_name = THTensor_!(copyCuda))]
pub unsafe extern "C-unwind" fn host_copyCuda(state: *mut THCState, target: *mut THTensor, source: *mut THCTensor) {
    allocating(THTensor_!(copyCuda), state, || th_objects::download_tensor(target, SCALAR, source, SCALAR))
}

/// Both must be contiguous. With pinned memory, does not wait.
#[unsafe(export_name = THCTensor_!(copyAsyncCPU))]
pub unsafe extern "C-unwind" fn copyAsyncCPU(state: *mut THCState, target: *mut THCTensor, source: *mut THTensor) {
    call(THCTensor_!(copyAsyncCPU), state, || th_objects::copy_tensor_async(target, source, SCALAR, Direction::Upload))
}

/// Both must be contiguous. With pinned memory, does not wait.
#[unsafe(export_name = THTensor_!(copyAsyncCuda))]
pub unsafe extern "C-unwind" fn host_copyAsyncCuda(
    state: *mut THCState,
    target: *mut THTensor,
    source: *mut THCTensor,
) {
    call(THTensor_!(copyAsyncCuda), state, || {
        th_objects::copy_tensor_async(source, target, SCALAR, Direction::Download)
    })
}
