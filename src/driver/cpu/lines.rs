//! Moves elements that are evenly spaced on both sides.

use super::vectors;
use crate::scalar::Conversion;
use std::mem::MaybeUninit;

/// Elements with gaps are converted in batches of this many, so that the conversion itself works on vectors.
const BATCH: usize = 256;

#[derive(Clone, Copy)]
pub struct Place {
    pub address: usize,
    /// In bytes.
    pub stride: usize,
}

impl Place {
    fn after(self, count: usize) -> Self {
        Self { address: self.address + count * self.stride, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Line {
    pub target: Place,
    pub source: Place,
    pub count: usize,
}

/// # Safety
/// The range is live, and nobody writes it while the slice lives.
pub unsafe fn bytes<'a>(address: usize, count: usize) -> &'a [u8] {
    // SAFETY: by the contract above.
    unsafe { std::slice::from_raw_parts(address as *const u8, count) }
}

/// # Safety
/// The range is live, and nobody else uses it while the slice lives.
pub unsafe fn bytes_mut<'a>(address: usize, count: usize) -> &'a mut [u8] {
    // SAFETY: by the contract above.
    unsafe { std::slice::from_raw_parts_mut(address as *mut u8, count) }
}

impl Line {
    /// # Safety
    /// Its elements are live, and out of other use. Its two sides share none.
    #[inline]
    pub unsafe fn copy(self, conversion: Conversion) {
        // SAFETY: by the contract above.
        unsafe {
            if conversion.to == conversion.from { self.carry(conversion.to.bytes()) } else { self.convert(conversion) }
        }
    }

    /// # Safety
    /// As for [`Self::copy`].
    unsafe fn convert(self, conversion: Conversion) {
        let Conversion { to, from, .. } = conversion;
        let mut buffers = [[MaybeUninit::<u128>::uninit(); BATCH]; 2];
        let [gathered, converted] = buffers.each_mut().map(|buffer| buffer.as_mut_ptr() as usize);
        let or_buffer =
            |place: Place, address, stride| if place.stride == stride { place } else { Place { address, stride } };
        let is_dense = (self.target.stride, self.source.stride) == (to.bytes(), from.bytes());
        let batch = if is_dense { self.count } else { BATCH };
        for start in (0..self.count).step_by(batch) {
            let (target, source, count) =
                (self.target.after(start), self.source.after(start), batch.min(self.count - start));
            let (output, input) = (or_buffer(target, converted, to.bytes()), or_buffer(source, gathered, from.bytes()));
            // SAFETY: by the contract above. A buffer holds a batch of any type, and is read only where it was written.
            unsafe {
                if input.address != source.address {
                    Self { target: input, source, count }.carry(from.bytes());
                }
                let read = bytes(input.address, count * from.bytes());
                vectors::convert(bytes_mut(output.address, count * to.bytes()), read, conversion);
                if output.address != target.address {
                    Self { target, source: output, count }.carry(to.bytes());
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::copy`].
    #[inline]
    unsafe fn carry(self, unit: usize) {
        // SAFETY: by the contract above.
        unsafe {
            match unit {
                _ if (self.target.stride, self.source.stride) == (unit, unit) => {
                    bytes_mut(self.target.address, self.count * unit)
                        .copy_from_slice(bytes(self.source.address, self.count * unit));
                }
                1 => self.carry_each::<u8>(),
                2 => self.carry_each::<u16>(),
                4 => self.carry_each::<u32>(),
                8 => self.carry_each::<u64>(),
                _ => self.carry_each::<u128>(),
            }
        }
    }

    /// # Safety
    /// As for [`Self::copy`].
    #[inline(always)]
    unsafe fn carry_each<T>(self) {
        for index in 0..self.count {
            let (target, source) =
                (self.target.after(index).address as *mut T, self.source.after(index).address as *const T);
            // SAFETY: by the contract above.
            unsafe { target.write_unaligned(source.read_unaligned()) };
        }
    }
}
