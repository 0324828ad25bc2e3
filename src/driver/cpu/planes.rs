//! Moves and converts the elements of two axes.

use super::lines::{Line, Place, bytes, bytes_mut};
use super::vectors;
use crate::scalar::Conversion;
use crate::strided::Axis;
use std::mem::MaybeUninit;

/// A tile fits the first cache with room to spare.
pub const TILE_BYTES: usize = 16 << 10;
/// A line of fewer elements costs more to start than to move.
pub const SHORT: usize = 16;
/// The same for converting.
const SHORT_CONVERTED: usize = 128;
/// Short lines, and elements with gaps, are gathered into batches, so that the conversion works on vectors.
const BATCH_BYTES: usize = 4 << 10;

/// Two axes of a plan.
#[derive(Clone, Copy)]
pub struct Plane {
    pub target: usize,
    pub source: usize,
    pub first: Axis,
    pub second: Axis,
}

impl Plane {
    fn turned(self) -> Self {
        Self { first: self.second, second: self.first, ..self }
    }

    fn reversed(self) -> Self {
        let [first, second] =
            [self.first, self.second].map(|axis| Axis { target: axis.source, source: axis.target, ..axis });
        Self { target: self.source, source: self.target, first, second }
    }

    /// With a target whose lines follow each other from `address` on.
    fn packed_into(self, address: usize, unit: usize) -> Self {
        let (first, second) =
            (Axis { target: unit, ..self.first }, Axis { target: self.first.size * unit, ..self.second });
        Self { target: address, first, second, ..self }
    }

    /// With such a source.
    fn unpacked_from(self, address: usize, unit: usize) -> Self {
        self.reversed().packed_into(address, unit).reversed()
    }

    fn has_packed_source(self, unit: usize) -> bool {
        self.first.source == unit && (self.second.size == 1 || self.second.source == self.first.size * unit)
    }

    #[inline(always)]
    fn for_each_tile(self, width: usize, height: usize, mut take: impl FnMut(Self)) {
        let Self { first, second, .. } = self;
        for row in (0..second.size).step_by(height) {
            for column in (0..first.size).step_by(width) {
                take(Self {
                    target: self.target + column * first.target + row * second.target,
                    source: self.source + column * first.source + row * second.source,
                    first: Axis { size: width.min(first.size - column), ..first },
                    second: Axis { size: height.min(second.size - row), ..second },
                });
            }
        }
    }

    /// # Safety
    /// Its elements are live, and out of other use. Its two sides share none.
    pub unsafe fn by_lines(self, conversion: Conversion) {
        // SAFETY: by the contract above.
        unsafe {
            if conversion.to == conversion.from { self.carry(conversion.to.bytes()) } else { self.convert(conversion) }
        }
    }

    /// # Safety
    /// As for [`Self::by_lines`].
    unsafe fn carry(self, unit: usize) {
        let Self { first, second, .. } = self;
        for index in 0..second.size {
            let target = Place { address: self.target + index * second.target, stride: first.target };
            let source = Place { address: self.source + index * second.source, stride: first.source };
            // SAFETY: by the contract above.
            unsafe { Line { target, source, count: first.size }.carry(unit) };
        }
    }

    /// # Safety
    /// As for [`Self::by_lines`].
    unsafe fn convert(self, conversion: Conversion) {
        let (first, to, from) = (self.first, conversion.to.bytes(), conversion.from.bytes());
        let mut buffers = [[MaybeUninit::<u128>::uninit(); BATCH_BYTES / 16]; 2];
        let [gathered, converted] = buffers.each_mut().map(|buffer| buffer.as_mut_ptr() as usize);
        let has_long_runs = (first.target, first.source) == (to, from) && first.size >= SHORT_CONVERTED;
        let volume = if has_long_runs { first.size } else { BATCH_BYTES / to.max(from) };
        let width = first.size.min(volume);
        self.for_each_tile(width, volume / width, |batch| {
            let count = batch.first.size * batch.second.size;
            let input = if batch.has_packed_source(from) { batch.source } else { gathered };
            let output = if batch.reversed().has_packed_source(to) { batch.target } else { converted };
            // SAFETY: by the contract above. A long run needs no buffer, and any other batch fits one. A buffer is read
            // only where it was written.
            unsafe {
                if input == gathered {
                    batch.packed_into(gathered, from).carry(from);
                }
                vectors::convert(bytes_mut(output, count * to), bytes(input, count * from), conversion);
                if output == converted {
                    batch.unpacked_from(converted, to).carry(to);
                }
            }
        });
    }

    /// # Safety
    /// As for [`Self::by_lines`].
    pub unsafe fn by_tiles(self, conversion: Conversion) {
        let volume = TILE_BYTES / conversion.to.bytes().max(conversion.from.bytes());
        let width = self.first.size.min(volume / self.second.size.min(volume.isqrt()));
        // SAFETY: a tile is a part of the plane.
        self.for_each_tile(width, volume / width, |tile| unsafe { tile.as_one_tile(conversion) });
    }

    /// # Safety
    /// As for [`Self::by_lines`], and the target's elements take at most [`TILE_BYTES`].
    unsafe fn as_one_tile(self, conversion: Conversion) {
        let (Self { first, second, .. }, unit) = (self, conversion.to.bytes());
        if first.size.min(second.size) < SHORT {
            // SAFETY: by the contract above.
            return unsafe { if first.size < second.size { self.turned() } else { self }.by_lines(conversion) };
        }
        // Through a buffer, because lines that are a power of two apart would push each other out of the cache.
        let mut buffer = [MaybeUninit::<u128>::uninit(); TILE_BYTES / 16];
        let address = buffer.as_mut_ptr() as usize;
        // SAFETY: by the contract above. The second step reads only what the first has written.
        unsafe {
            self.turned().packed_into(address, unit).by_lines(conversion);
            self.turned().unpacked_from(address, unit).turned().carry(unit);
        }
    }
}
