//! Moves elements that are evenly spaced on both sides.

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
    pub unsafe fn carry(self, unit: usize) {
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
    /// As for [`Self::carry`].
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
