//! Storages of one element type.

use super::*;

/// An empty storage. The caller frees it. Does not wait.
#[unsafe(export_name = THCStorage_!(new))]
pub unsafe extern "C-unwind" fn new_empty(state: *mut THCState) -> *mut THCStorage {
    call(THCStorage_!(new), state, || Storage::new(SCALAR, 0, allocator_of(state)?).map(given))
}

/// On the current device, for the current stream. The contents are arbitrary. The caller frees it. May wait for memory.
#[unsafe(export_name = THCStorage_!(newWithSize))]
pub unsafe extern "C-unwind" fn newWithSize(state: *mut THCState, size: isize) -> *mut THCStorage {
    allocating(THCStorage_!(newWithSize), state, || Storage::new(SCALAR, size, allocator_of(state)?).map(given))
}

/// A storage of these elements. The caller frees it. Waits for the current stream.
#[unsafe(export_name = THCStorage_!(newWithSize1))]
pub unsafe extern "C-unwind" fn newWithSize1(state: *mut THCState, a: real) -> *mut THCStorage {
    allocating(THCStorage_!(newWithSize1), state, || storage_of(state, SCALAR, bytemuck::cast_slice(&[a])))
}

/// A storage of these elements. The caller frees it. Waits for the current stream.
#[unsafe(export_name = THCStorage_!(newWithSize2))]
pub unsafe extern "C-unwind" fn newWithSize2(state: *mut THCState, a: real, b: real) -> *mut THCStorage {
    allocating(THCStorage_!(newWithSize2), state, || storage_of(state, SCALAR, bytemuck::cast_slice(&[a, b])))
}

/// A storage of these elements. The caller frees it. Waits for the current stream.
#[unsafe(export_name = THCStorage_!(newWithSize3))]
pub unsafe extern "C-unwind" fn newWithSize3(state: *mut THCState, a: real, b: real, c: real) -> *mut THCStorage {
    allocating(THCStorage_!(newWithSize3), state, || storage_of(state, SCALAR, bytemuck::cast_slice(&[a, b, c])))
}

/// A storage of these elements. The caller frees it. Waits for the current stream.
#[unsafe(export_name = THCStorage_!(newWithSize4))]
pub unsafe extern "C-unwind" fn newWithSize4(
    state: *mut THCState,
    a: real,
    b: real,
    c: real,
    d: real,
) -> *mut THCStorage {
    allocating(THCStorage_!(newWithSize4), state, || storage_of(state, SCALAR, bytemuck::cast_slice(&[a, b, c, d])))
}

/// Reads a file into device memory. Size 0 is the whole file. `shared` must be 0. The caller frees it. Waits for the
/// current stream.
#[unsafe(export_name = THCStorage_!(newWithMapping))]
pub unsafe extern "C-unwind" fn newWithMapping(
    state: *mut THCState,
    path: *const c_char,
    size: isize,
    shared: c_int,
) -> *mut THCStorage {
    allocating(THCStorage_!(newWithMapping), state, || storage_of_file(state, SCALAR, path, size, shared))
}

/// Takes over `data`, from THCudaMalloc or cudaMalloc, unless TH_STORAGE_FREEMEM is then cleared. The caller frees the
/// result. Does not wait.
#[unsafe(export_name = THCStorage_!(newWithData))]
pub unsafe extern "C-unwind" fn newWithData(state: *mut THCState, data: *mut real, size: isize) -> *mut THCStorage {
    call(THCStorage_!(newWithData), state, || {
        Storage::adopting(SCALAR, data as usize, size, allocator_of(state)?, None).map(given)
    })
}

/// As newWithSize, from this allocator. The caller frees it. May wait for memory.
#[unsafe(export_name = THCStorage_!(newWithAllocator))]
pub unsafe extern "C-unwind" fn newWithAllocator(
    state: *mut THCState,
    size: isize,
    allocator: *mut THCDeviceAllocator,
    context: *mut c_void,
) -> *mut THCStorage {
    allocating(THCStorage_!(newWithAllocator), state, || {
        Storage::new(SCALAR, size, chosen_allocator(state, allocator, context)?).map(given)
    })
}

/// As newWithData, and this allocator frees `data`. The caller frees the result. Does not wait.
#[unsafe(export_name = THCStorage_!(newWithDataAndAllocator))]
pub unsafe extern "C-unwind" fn newWithDataAndAllocator(
    state: *mut THCState,
    data: *mut real,
    size: isize,
    allocator: *mut THCDeviceAllocator,
    context: *mut c_void,
) -> *mut THCStorage {
    call(THCStorage_!(newWithDataAndAllocator), state, || {
        Storage::adopting(SCALAR, data as usize, size, chosen_allocator(state, allocator, context)?, None).map(given)
    })
}

/// Keeps the base alive. While the view lives, resizing either is an error. The caller frees the result. Does not wait.
#[unsafe(export_name = THCStorage_!(newView))]
pub unsafe extern "C-unwind" fn newView(
    state: *mut THCState,
    storage: *mut THCStorage,
    offset: isize,
    size: isize,
) -> *mut THCStorage {
    call(THCStorage_!(newView), state, || object(storage, 1)?.new_view(SCALAR, offset, size).map(given))
}

/// Adds a reference. NULL is ignored. Does not wait.
#[unsafe(export_name = THCStorage_!(retain))]
pub unsafe extern "C-unwind" fn retain(state: *mut THCState, storage: *mut THCStorage) {
    call(THCStorage_!(retain), state, || add_reference(storage))
}

/// Drops a reference. NULL is ignored. Waits only if the allocator's free does.
#[unsafe(export_name = THCStorage_!(free))]
pub unsafe extern "C-unwind" fn free(state: *mut THCState, storage: *mut THCStorage) {
    freeing(THCStorage_!(free), state, || release(storage))
}

/// The device address of the first element, or NULL. Borrowed. Does not wait.
#[unsafe(export_name = THCStorage_!(data))]
pub unsafe extern "C-unwind" fn data(state: *mut THCState, storage: *const THCStorage) -> *mut real {
    if let Some(storage) = quick::live::<Storage>(storage) {
        return storage.data() as *mut real;
    }
    call(THCStorage_!(data), state, move || Ok(object(storage, 1)?.data() as *mut real))
}

/// The number of elements. Does not wait.
#[unsafe(export_name = THCStorage_!(size))]
pub unsafe extern "C-unwind" fn size(state: *mut THCState, storage: *const THCStorage) -> isize {
    if let Some(storage) = quick::live::<Storage>(storage) {
        return storage.count_of(SCALAR) as isize;
    }
    call(THCStorage_!(size), state, move || Ok(object(storage, 1)?.count_of(SCALAR) as isize))
}

/// The bytes of an element. Does not wait.
#[unsafe(export_name = THCStorage_!(elementSize))]
pub extern "C" fn elementSize(_state: *mut THCState) -> c_int {
    size_of::<real>() as c_int
}

/// The device of its memory. Does not wait.
#[unsafe(export_name = THCStorage_!(getDevice))]
pub unsafe extern "C-unwind" fn getDevice(state: *mut THCState, storage: *const THCStorage) -> c_int {
    if let Some(storage) = quick::live::<Storage>(storage) {
        return storage.device();
    }
    call(THCStorage_!(getDevice), state, move || Ok(object(storage, 1)?.device()))
}

/// Sets these bits of `flag`. Does not wait.
#[unsafe(export_name = THCStorage_!(setFlag))]
pub unsafe extern "C-unwind" fn setFlag(state: *mut THCState, storage: *mut THCStorage, flag: c_char) {
    call(THCStorage_!(setFlag), state, || {
        object(storage, 1)?.flag.fetch_or(flag as u8, Relaxed);
        Ok(())
    })
}

/// Clears these bits of `flag`. Does not wait.
#[unsafe(export_name = THCStorage_!(clearFlag))]
pub unsafe extern "C-unwind" fn clearFlag(state: *mut THCState, storage: *mut THCStorage, flag: c_char) {
    call(THCStorage_!(clearFlag), state, || {
        object(storage, 1)?.flag.fetch_and(!flag as u8, Relaxed);
        Ok(())
    })
}

/// Keeps the common prefix. The memory is then on the current device, and `data` may have changed. May wait for memory,
/// or in the allocator's free.
#[unsafe(export_name = THCStorage_!(resize))]
pub unsafe extern "C-unwind" fn resize(state: *mut THCState, storage: *mut THCStorage, size: isize) {
    allocating(THCStorage_!(resize), state, || object(storage, 1)?.resize(byte_count(size, SCALAR)?))
}

/// Keeps the common prefix. The memory is then on the current device, and `data` may have changed. May wait for memory,
/// or in the allocator's free.
#[unsafe(export_name = THCStorage_!(resizeBytes))]
pub unsafe extern "C-unwind" fn resizeBytes(state: *mut THCState, storage: *mut THCStorage, bytes: isize) {
    allocating(THCStorage_!(resizeBytes), state, || object(storage, 1)?.resize(byte_count(bytes, Scalar::Byte)?))
}

/// Waits for the current stream.
#[unsafe(export_name = THCStorage_!(get))]
pub unsafe extern "C-unwind" fn get(state: *mut THCState, storage: *const THCStorage, index: isize) -> real {
    call(THCStorage_!(get), state, || object(storage, 1)?.get(SCALAR, index).map(from_value))
}

/// Waits for the current stream.
#[unsafe(export_name = THCStorage_!(set))]
pub unsafe extern "C-unwind" fn set(state: *mut THCState, storage: *mut THCStorage, index: isize, value: real) {
    call(THCStorage_!(set), state, || object(storage, 1)?.set(index, to_value(SCALAR, value)))
}

/// Does not wait.
#[unsafe(export_name = THCStorage_!(setAsync))]
pub unsafe extern "C-unwind" fn setAsync(state: *mut THCState, storage: *mut THCStorage, index: isize, value: real) {
    call(THCStorage_!(setAsync), state, || object(storage, 1)?.set_async(index, to_value(SCALAR, value)))
}

/// Does not wait.
#[unsafe(export_name = THCStorage_!(fill))]
pub unsafe extern "C-unwind" fn fill(state: *mut THCState, storage: *mut THCStorage, value: real) {
    call(THCStorage_!(fill), state, || object(storage, 1)?.fill(to_value(SCALAR, value)))
}

/// Once freed, the memory is not reused until the stream has caught up. Does not wait.
#[unsafe(export_name = THCStorage_!(recordStream))]
pub unsafe extern "C-unwind" fn recordStream(state: *mut THCState, storage: *mut THCStorage, stream: *mut THCStream) {
    call(THCStorage_!(recordStream), state, || object(storage, 1)?.record_stream(stream_or_current(stream, 2)?))
}
