//! Helpers for 16-bit floats.

use crate::error::Result;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::call;
use crate::runtime;
use crate::runtime::device::CURRENT;
use crate::scalar::{Scalar, f16};
use crate::storage::Storage;
use std::ffi::c_int;

/// Rounds to nearest even. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_float2half(value: f32) -> THCHalf {
    THCHalf(f16::from_f32(value).to_bits())
}

/// Exact. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_half2float(value: THCHalf) -> f32 {
    f16::from_bits(value.0).to_f32()
}

/// Converts device memory on the current stream. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCFloat2Half(state: *mut THCState, to: *mut THCHalf, from: *mut f32, count: isize) {
    call("THCFloat2Half", state, || convert(to as usize, Scalar::Half, from as usize, Scalar::Float, count))
}

/// Converts device memory on the current stream. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCHalf2Float(state: *mut THCState, to: *mut f32, from: *mut THCHalf, count: isize) {
    call("THCHalf2Float", state, || convert(to as usize, Scalar::Float, from as usize, Scalar::Half, count))
}

fn convert(target: usize, to: Scalar, source: usize, from: Scalar, count: isize) -> Result<()> {
    Storage::borrowing(to, target, count)?.copy_raw(to, source, from)
}

/// Whether the current device computes with halves: compute capability 5.3 and later. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_nativeHalfInstructions(state: *mut THCState) -> c_int {
    call(
        "THC_nativeHalfInstructions",
        state,
        || Ok((runtime::get()?.device(CURRENT)?.info.capability >= (5, 3)).into()),
    )
}

/// As in THC, true only for compute capability 6.0. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_fastHalfInstructions(state: *mut THCState) -> c_int {
    call("THC_fastHalfInstructions", state, || Ok((runtime::get()?.device(CURRENT)?.info.capability == (6, 0)).into()))
}
