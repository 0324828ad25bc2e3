//! What the host backend's streams run in place of kernels.

use crate::driver::{Operand, cpu};
use crate::scalar::{Conversion, NegativeToByte, Value};
use crate::strided::{Dim, Plan, Strided};

/// # Safety
/// The range is live, and nobody else uses it while the slice lives.
pub unsafe fn bytes_at<'a>(address: usize, count: usize) -> &'a mut [u8] {
    // SAFETY: by the contract above.
    unsafe { std::slice::from_raw_parts_mut(address as *mut u8, count) }
}

/// # Safety
/// Both ranges are live. Nobody else writes either, or reads the target.
pub unsafe fn copy_bytes(target: usize, source: usize, count: usize) {
    // SAFETY: by the contract above.
    unsafe { std::ptr::copy(source as *const u8, target as *mut u8, count) }
}

/// # Safety
/// As for [`copy_bytes`], and the two do not overlap.
pub unsafe fn copy_elements(target: &Strided, source: &Strided, negatives: NegativeToByte) {
    if target.count() == 0 {
        return;
    }
    let conversion = Conversion { to: target.scalar, from: source.scalar, negatives };
    if let Some(plan) = Plan::copy(target, source) {
        return cpu::copy(Operand::vouched_for(&plan), conversion);
    }
    // A dense view shares a shape with any other.
    let mut buffer = vec![0u8; target.count() * target.scalar.bytes()];
    let dense = Strided::dense(buffer.as_mut_ptr() as usize, target.scalar, target.count());
    // SAFETY: by the contract above, and the buffer is ours.
    unsafe {
        copy_elements(&dense, source, negatives);
        copy_elements(target, &dense, negatives);
    }
}

/// # Safety
/// As for [`bytes_at`].
pub unsafe fn fill(target: &Strided, value: Value) {
    if !target.is_dense() {
        let repeated = [Dim { size: target.count(), stride: 0 }];
        let source = Strided::new(value.bytes().as_ptr() as usize, target.scalar, &repeated);
        // SAFETY: by the contract above.
        return unsafe { copy_elements(target, &source, NegativeToByte::Wraps) };
    }
    // SAFETY: by the contract above.
    let span = unsafe { bytes_at(target.address, target.span_bytes()) };
    let pattern: [u8; 16] = bytemuck::cast(value.pattern());
    let (chunks, tail) = span.as_chunks_mut::<16>();
    chunks.fill(pattern);
    tail.copy_from_slice(&pattern[..tail.len()]);
}
