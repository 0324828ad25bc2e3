//! Keeps data that only passes through a core out of its caches.

use std::ops::Range;

/// Copies with stores that bypass the caches. An ordinary store first reads the line that it is about to overwrite,
/// which halves the speed of a core. The C library avoids that only for one copy far larger than ours.
#[cfg(target_arch = "x86_64")]
pub fn copy_uncached(target: &mut [u8], source: &[u8]) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

    /// A cache line. Only whole ones can be written without reading them.
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C, align(64))]
    struct Line([__m128i; 4]);

    assert_eq!(target.len(), source.len());
    let (head, lines, tail) = bytemuck::pod_align_to_mut::<u8, Line>(target);
    let (source_head, rest) = source.split_at(head.len());
    let (source_lines, source_tail) = rest.split_at(size_of_val(lines));
    head.copy_from_slice(source_head);
    tail.copy_from_slice(source_tail);
    for (line, bytes) in lines.iter_mut().zip(source_lines.chunks_exact(size_of::<Line>())) {
        for (slot, value) in line.0.iter_mut().zip(bytemuck::pod_read_unaligned::<[__m128i; 4]>(bytes)) {
            // SAFETY: the slot is aligned and ours, and nothing touches it again before the fence below.
            unsafe { _mm_stream_si128(slot, value) };
        }
    }
    // SAFETY: every x86-64 processor has this instruction.
    unsafe { _mm_sfence() };
}

/// Other processors notice a run of stores by themselves.
#[cfg(not(target_arch = "x86_64"))]
pub fn copy_uncached(target: &mut [u8], source: &[u8]) {
    target.copy_from_slice(source);
}

/// Moves these addresses from the core's own caches to the shared one. A device writes to lines that cores hold at half
/// its speed.
#[cfg(target_arch = "x86_64")]
pub fn demote(addresses: Range<usize>) {
    for line in addresses.step_by(64) {
        // SAFETY: this is only a hint, which never faults. Processors that lack it read it as a no-op.
        unsafe { std::arch::asm!("cldemote [{}]", in(reg) line, options(nostack, readonly, preserves_flags)) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn demote(_addresses: Range<usize>) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_alignment_and_length_is_copied_exactly() {
        let source: Vec<u8> = (1..=255).collect();
        for start in 0..64 {
            for length in 0..200 {
                let mut target = vec![0; 300];
                copy_uncached(&mut target[start..start + length], &source[3..3 + length]);
                let expected = [&[0; 64][..start], &source[3..3 + length], &[0; 300][start + length..]].concat();
                assert_eq!(target, expected);
            }
        }
    }
}
