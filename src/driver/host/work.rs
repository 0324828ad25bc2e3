//! What the host backend's streams run in place of kernels.

use crate::scalar::{NegativeToByte, Value, convert_with};
use crate::strided::Strided;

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
    let (to, from) = (target.scalar, source.scalar);
    // SAFETY: by the contract above.
    let written = unsafe { bytes_at(target.address, target.span_bytes()) };
    // SAFETY: by the contract above.
    let read = unsafe { std::slice::from_raw_parts(source.address as *const u8, source.span_bytes()) };
    if target.is_dense() && source.is_dense() {
        return convert_with(written, to, read, from, negatives);
    }
    for (slot, element) in target.byte_offsets().zip(source.byte_offsets()) {
        convert_with(
            &mut written[slot..slot + to.bytes()],
            to,
            &read[element..element + from.bytes()],
            from,
            negatives,
        );
    }
}

/// # Safety
/// As for [`bytes_at`].
pub unsafe fn fill(target: &Strided, value: Value) {
    // SAFETY: by the contract above.
    let span = unsafe { bytes_at(target.address, target.span_bytes()) };
    if !target.is_dense() {
        return target.scatter(span, std::iter::repeat(value.bytes()));
    }
    let pattern: [u8; 16] = bytemuck::cast(value.pattern());
    let (chunks, tail) = span.as_chunks_mut::<16>();
    chunks.fill(pattern);
    tail.copy_from_slice(&pattern[..tail.len()]);
}
