//! Copies between storages of one element type, and plain host memory.

use super::*;

/// Does not wait. The two may overlap, or be on different devices.
#[unsafe(export_name = THCStorage_!(copy))]
pub unsafe extern "C-unwind" fn copy(state: *mut THCState, target: *mut THCStorage, source: *mut THCStorage) {
    allocating(THCStorage_!(copy), state, || copy_storage(target, SCALAR, source, SCALAR))
}

/// The same as copy. Does not wait.
#[unsafe(export_name = THCStorage_!(copyCuda))]
pub unsafe extern "C-unwind" fn copyCuda(state: *mut THCState, target: *mut THCStorage, source: *mut THCStorage) {
    allocating(THCStorage_!(copyCuda), state, || copy_storage(target, SCALAR, source, SCALAR))
}

/// From device memory. Does not wait.
#[unsafe(export_name = THCStorage_!(rawCopy))]
pub unsafe extern "C-unwind" fn rawCopy(state: *mut THCState, target: *mut THCStorage, source: *mut real) {
    allocating(THCStorage_!(rawCopy), state, || object(target, 1)?.copy_raw(SCALAR, source as usize, SCALAR))
}

/// Waits.
#[unsafe(export_name = THCStorage_!(copyCPU))]
pub unsafe extern "C-unwind" fn copyCPU(state: *mut THCState, target: *mut THCStorage, source: *mut THStorage) {
    call(THCStorage_!(copyCPU), state, || th_objects::upload_storage(target, SCALAR, source, SCALAR))
}

/// Waits.
#[unsafe(export_name = THStorage_!(copyCuda))]
pub unsafe extern "C-unwind" fn host_copyCuda(state: *mut THCState, target: *mut THStorage, source: *mut THCStorage) {
    call(THStorage_!(copyCuda), state, || th_objects::download_storage(target, SCALAR, source, SCALAR))
}

/// Waits.
#[unsafe(export_name = THCStorage_!(copyFromHost))]
pub unsafe extern "C-unwind" fn copyFromHost(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    from: *const real,
    count: isize,
) {
    call(THCStorage_!(copyFromHost), state, || {
        object(storage, 1)?.write(SCALAR, offset, th_objects::elements(from.cast(), SCALAR, count, 4)?, SCALAR)
    })
}

/// Waits.
#[unsafe(export_name = THCStorage_!(copyToHost))]
pub unsafe extern "C-unwind" fn copyToHost(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    to: *mut real,
    count: isize,
) {
    call(THCStorage_!(copyToHost), state, || {
        object(storage, 1)?.read(SCALAR, offset, th_objects::elements_mut(to.cast(), SCALAR, count, 4)?, SCALAR)
    })
}

/// With pinned memory, does not wait.
#[unsafe(export_name = THCStorage_!(copyFromHostAsync))]
pub unsafe extern "C-unwind" fn copyFromHostAsync(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    from: *const real,
    count: isize,
) {
    call(THCStorage_!(copyFromHostAsync), state, || {
        th_objects::copy_part_async(object(storage, 1)?.part(SCALAR, offset, count)?, from.cast(), Direction::Upload)
    })
}

/// With pinned memory, does not wait.
#[unsafe(export_name = THCStorage_!(copyToHostAsync))]
pub unsafe extern "C-unwind" fn copyToHostAsync(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    to: *mut real,
    count: isize,
) {
    call(THCStorage_!(copyToHostAsync), state, || {
        th_objects::copy_part_async(object(storage, 1)?.part(SCALAR, offset, count)?, to.cast(), Direction::Download)
    })
}
