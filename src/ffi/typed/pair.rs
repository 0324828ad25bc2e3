//! Copies into one element type from another.

use super::*;

/// From the host, converting. Waits for the current stream.
#[unsafe(export_name = concat!(THCStorage_!(copy), Other!()))]
pub unsafe extern "C-unwind" fn upload_storage(
    state: *mut THCState,
    target: *mut THCStorage,
    source: *mut THOtherStorage,
) {
    call(concat!(THCStorage_!(copy), Other!()), state, || th_objects::upload_storage(target, SCALAR, source, OTHER))
}

/// On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
#[unsafe(export_name = concat!(THCStorage_!(copyCuda), Other!()))]
pub unsafe extern "C-unwind" fn convert_storage(
    state: *mut THCState,
    target: *mut THCStorage,
    source: *mut THCOtherStorage,
) {
    allocating(concat!(THCStorage_!(copyCuda), Other!()), state, || copy_storage(target, SCALAR, source, OTHER))
}

/// To the host, converting. Waits for the current stream.
#[unsafe(export_name = concat!(THStorage_!(copyCuda), Other!()))]
pub unsafe extern "C-unwind" fn download_storage(
    state: *mut THCState,
    target: *mut THStorage,
    source: *mut THCOtherStorage,
) {
    call(concat!(THStorage_!(copyCuda), Other!()), state, || {
        th_objects::download_storage(target, SCALAR, source, OTHER)
    })
}

/// From the host, converting. Waits for the current stream.
#[unsafe(export_name = concat!(THCTensor_!(copy), Other!()))]
pub unsafe extern "C-unwind" fn upload_tensor(
    state: *mut THCState,
    target: *mut THCTensor,
    source: *mut THOtherTensor,
) {
    allocating(concat!(THCTensor_!(copy), Other!()), state, || th_objects::upload_tensor(target, SCALAR, source, OTHER))
}

/// On the device, converting. In the classic dialect a negative float gives the Byte 0. Does not wait.
#[unsafe(export_name = concat!(THCTensor_!(copyCuda), Other!()))]
pub unsafe extern "C-unwind" fn convert_tensor(
    state: *mut THCState,
    target: *mut THCTensor,
    source: *mut THCOtherTensor,
) {
    allocating(concat!(THCTensor_!(copyCuda), Other!()), state, || copy_tensor(target, SCALAR, source, OTHER))
}

/// To the host, converting. Waits for the current stream.
#[unsafe(export_name = concat!(THTensor_!(copyCuda), Other!()))]
pub unsafe extern "C-unwind" fn download_tensor(
    state: *mut THCState,
    target: *mut THTensor,
    source: *mut THCOtherTensor,
) {
    allocating(concat!(THTensor_!(copyCuda), Other!()), state, || {
        th_objects::download_tensor(target, SCALAR, source, OTHER)
    })
}
