//! A copy or a fill, reduced to few axes and wide units.

use super::{Dim, Dims, MAX_DIMS, Strided};
use crate::scalar::Scalar;
use smallvec::{SmallVec, smallvec};

/// The most that a GPU thread loads or stores with one instruction.
pub(crate) const VECTOR_BYTES: usize = 16;
/// The least that a GPU moves to or from its memory.
pub(crate) const SECTOR_BYTES: usize = 32;

/// One dimension of a shape that both sides share. Its strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Axis {
    pub size: usize,
    pub target: usize,
    pub source: usize,
}

/// Axes, innermost first.
pub(crate) type Axes = SmallVec<[Axis; 6]>;

/// Where one side starts, and how many bytes move together there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Side {
    pub address: usize,
    pub unit: usize,
}

/// Moves one unit for each combination of indices along the axes, in any order.
///
/// The source of a fill has a unit of 0 bytes. No axis has size 1, so a single unit has no axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    pub target: Side,
    pub source: Side,
    pub axes: Axes,
}

impl Plan {
    /// The views must have the same number of elements, and at least one.
    ///
    /// `None` when they share no shape of at most [`MAX_DIMS`] axes, such as 4 x 6 and 6 x 4 with gaps in both.
    pub fn copy(target: &Strided, source: &Strided) -> Option<Self> {
        let plan = Self::paired(target, source)?.simplified();
        (plan.axes.len() <= MAX_DIMS).then_some(plan)
    }

    /// As [`Self::copy`], but with the axes in the views' order, and with those along which the target repeats.
    pub fn paired(target: &Strided, source: &Strided) -> Option<Self> {
        let side = |view: &Strided| Side { address: view.address, unit: view.scalar.bytes() };
        let mut axes = shared_axes(target, source)?;
        axes.retain(|axis| axis.size > 1);
        Some(Self { target: side(target), source: side(source), axes })
    }

    /// The reverse of [`Self::paired`], for a plan whose units are elements of these types.
    pub fn views(&self, to: Scalar, from: Scalar) -> (Strided, Strided) {
        let view = |side: Side, scalar, stride: fn(&Axis) -> usize| {
            let dims = self.axes.iter().rev().map(|axis| Dim { size: axis.size, stride: stride(axis) / side.unit });
            Strided::new(side.address, scalar, &dims.chain([Dim { size: 1, stride: 1 }]).collect::<Dims>())
        };
        (view(self.target, to, |axis| axis.target), view(self.source, from, |axis| axis.source))
    }

    /// The copy in the other direction.
    pub fn reversed(&self) -> Self {
        let axes = self.axes.iter().map(|axis| Axis { target: axis.source, source: axis.target, ..*axis }).collect();
        Self { target: self.source, source: self.target, axes }.simplified()
    }

    pub fn in_source_order(mut self) -> Self {
        self.axes.sort_by_key(|axis| (axis.source == 0, axis.source));
        self
    }

    /// Not counting the axes along which the source repeats.
    pub fn is_in_source_order(&self) -> bool {
        self.axes.iter().filter(|axis| axis.source != 0).is_sorted_by_key(|axis| axis.source)
    }

    /// Simplified, if the target has neither gaps nor repeats.
    pub fn with_dense_target(&self) -> Option<Self> {
        let plan = self.clone().simplified();
        let end =
            plan.axes.iter().try_fold(plan.target.unit, |next, axis| (axis.target == next).then(|| next * axis.size));
        (end == Some(self.count() * self.target.unit)).then_some(plan)
    }

    /// The view must have at least one element.
    pub fn fill(target: &Strided) -> Self {
        let unit = target.scalar.bytes();
        let axes =
            target.dims.iter().map(|dim| Axis { size: dim.size, target: dim.stride * unit, source: 0 }).collect();
        Self { target: Side { address: target.address, unit }, source: Side { address: 0, unit: 0 }, axes }.simplified()
    }

    /// Sorts the axes by the target's stride, and merges those that are contiguous on both sides.
    fn simplified(mut self) -> Self {
        let mut axes = std::mem::take(&mut self.axes);
        axes.sort_by_key(|axis| axis.target);
        for axis in axes {
            if axis.size == 1 || axis.target == 0 {
                // Every index writes the same place. The last one wins, as in a loop.
                self.source.address += (axis.size - 1) * axis.source;
            } else if let Some(inner) = self.axes.last_mut()
                && inner.target * inner.size == axis.target
                && inner.source * inner.size == axis.source
            {
                inner.size *= axis.size;
            } else {
                self.axes.push(axis);
            }
        }
        self
    }

    /// The number of units.
    pub fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.size).product()
    }

    pub fn target_span(&self) -> usize {
        self.target.unit + self.axes.iter().map(|axis| (axis.size - 1) * axis.target).sum::<usize>()
    }

    pub fn source_span(&self) -> usize {
        self.source.unit + self.axes.iter().map(|axis| (axis.size - 1) * axis.source).sum::<usize>()
    }

    /// The length in units of a run, which is contiguous on both sides, and the axes that lead from run to run.
    pub fn runs(&self) -> (usize, &[Axis]) {
        match &self.axes[..] {
            [inner, outer @ ..] if inner.target == self.target.unit && inner.source == self.source.unit => {
                (inner.size, outer)
            }
            axes => (1, axes),
        }
    }

    /// Whether both sides are contiguous as a whole.
    pub fn is_one_run(&self) -> bool {
        self.runs().1.is_empty()
    }

    /// Whether the target has gaps between its runs that start or end inside a sector.
    pub fn leaves_partial_sectors(&self) -> bool {
        let (run_units, outer) = self.runs();
        let run_bytes = run_units * self.target.unit;
        let has_gaps = outer.first().is_some_and(|next| next.target > run_bytes);
        let edge_bits = outer.iter().fold(self.target.address | run_bytes, |bits, axis| bits | axis.target);
        has_gaps && !edge_bits.is_multiple_of(SECTOR_BYTES)
    }

    /// Whether each unit lies at a multiple of its size, as the GPU requires. C aligns a complex number to only half.
    pub fn is_aligned(&self) -> bool {
        let target_bits = self.axes.iter().fold(self.target.address, |bits, axis| bits | axis.target);
        let source_bits = self.axes.iter().fold(self.source.address, |bits, axis| bits | axis.source);
        target_bits.is_multiple_of(self.target.unit) && source_bits.is_multiple_of(self.source.unit)
    }

    /// Joins `factor` neighbours along the innermost axis into one unit, if they are contiguous and aligned.
    ///
    /// Where the source repeats along that axis its unit stays as it is, and must be repeated to fill the target's.
    pub fn widened(&self, factor: usize) -> Option<Self> {
        let inner = *self.axes.first()?;
        let repeats = inner.source == 0;
        let contiguous = inner.target == self.target.unit && (repeats || inner.source == self.source.unit);
        if !contiguous || !inner.size.is_multiple_of(factor) {
            return None;
        }
        let mut wide = self.clone();
        wide.axes[0] = Axis { size: inner.size / factor, target: inner.target * factor, source: inner.source * factor };
        wide.axes.retain(|axis| axis.size > 1);
        wide.target.unit *= factor;
        if !repeats {
            wide.source.unit *= factor;
        }
        wide.is_aligned().then_some(wide)
    }

    /// For a copy or a fill that converts nothing: the same work in the widest units that are aligned.
    pub fn in_widest_units(&self) -> Self {
        if !self.is_aligned() {
            return self.in_halves();
        }
        let mut factors = [16, 8, 4, 2].into_iter().filter(|factor| factor * self.target.unit <= VECTOR_BYTES);
        factors.find_map(|factor| self.widened(factor)).unwrap_or_else(|| self.clone())
    }

    fn in_halves(&self) -> Self {
        let mut halves = self.clone();
        halves.target.unit /= 2;
        halves.source.unit /= 2;
        halves.axes.insert(0, Axis { size: 2, target: halves.target.unit, source: halves.source.unit });
        halves.simplified()
    }

    /// For one run: the longest part that can be [`Self::widened`], and the few units before and after it.
    pub fn widened_middle(&self, factor: usize) -> Option<(Self, impl Iterator<Item = Self>)> {
        let count = self.count();
        if !self.is_one_run() || count < 2 * factor {
            return None;
        }
        (0..factor).find_map(|start| {
            let end = count - (count - start) % factor;
            let middle = self.slice(0, start, end).widened(factor)?;
            let ends = [(0, start), (end, count)].into_iter().filter(|(start, end)| start < end);
            Some((middle, ends.map(|(start, end)| self.slice(0, start, end))))
        })
    }

    /// The indices from `start` up to `end` along one axis.
    fn slice(&self, axis: usize, start: usize, end: usize) -> Self {
        let mut part = self.clone();
        part.target.address += start * self.axes[axis].target;
        part.source.address += start * self.axes[axis].source;
        part.axes[axis].size = end - start;
        part.axes.retain(|axis| axis.size > 1);
        part
    }

    /// Cuts the work into pieces in which the count and both spans are at most `limit`, which is at least one unit.
    pub fn pieces(self, limit: usize) -> SmallVec<[Self; 1]> {
        let longest = |length: fn(&Axis) -> usize| (0..self.axes.len()).max_by_key(|at| length(&self.axes[*at]));
        let too_long = if self.target_span() > limit {
            longest(|axis| (axis.size - 1) * axis.target)
        } else if self.source_span() > limit {
            longest(|axis| (axis.size - 1) * axis.source)
        } else if self.count() > limit {
            longest(|axis| axis.size)
        } else {
            None
        };
        let Some(axis) = too_long else { return smallvec![self] };
        // A cut at a power of two keeps the second piece as well aligned as the first.
        let size = self.axes[axis].size;
        let cut = size.next_power_of_two() / 2;
        let mut pieces = self.slice(axis, 0, cut).pieces(limit);
        pieces.extend(self.slice(axis, cut, size).pieces(limit));
        pieces
    }

    /// Cuts the work along its outer axes, and gives `take` each part in turn. None has more than `limit` units.
    pub fn for_each_part(&self, limit: usize, take: &mut impl FnMut(Self)) {
        let Some(outer) = self.axes.last().filter(|_| self.count() > limit) else { return take(self.clone()) };
        let most = (limit / (self.count() / outer.size)).max(1);
        // Cuts at multiples of a cache line keep the parts as well aligned as the whole.
        let step = if most > 64 { most / 64 * 64 } else { most };
        for start in (0..outer.size).step_by(step) {
            self.slice(self.axes.len() - 1, start, outer.size.min(start + step)).for_each_part(limit, take);
        }
    }

    /// A transposition of bytes, as one of blocks of four by four. Also gives the axis whose strides lead from line to
    /// line of a block. `None` unless each such line is an aligned word.
    pub fn in_byte_blocks(&self) -> Option<(Self, Axis)> {
        let (down, across) = (0, self.transposed_axis()?);
        let lines = Axis { size: 4, target: self.axes[across].target, source: self.axes[down].source };
        let mut blocks = self.clone();
        for at in [down, across] {
            let Axis { size, target, source } = self.axes[at];
            blocks.axes[at] = Axis { size: size / 4, target: 4 * target, source: 4 * source };
        }
        (blocks.target.unit, blocks.source.unit) = (4, 4);
        let is_of_bytes =
            [self.target.unit, self.source.unit, self.axes[down].target, self.axes[across].source] == [1; 4];
        let has_words = (self.axes[down].size | self.axes[across].size | lines.target | lines.source).is_multiple_of(4);
        let has_several = blocks.axes.iter().all(|axis| axis.size > 1);
        (is_of_bytes && has_words && has_several && blocks.is_aligned()).then_some((blocks, lines))
    }

    /// The position of the axis along which the source is densest, if that is not the target's innermost one.
    pub fn transposed_axis(&self) -> Option<usize> {
        let moving = (0..self.axes.len()).filter(|at| self.axes[*at].source != 0);
        let densest = moving.min_by_key(|at| self.axes[*at].source)?;
        (self.axes[densest].source < self.axes[0].source).then_some(densest)
    }

    /// The units in a sector of the target, if its innermost axis is a whole number of those and more than one.
    pub fn strip_width(&self) -> Option<usize> {
        let (size, width) = (self.axes.first()?.size, SECTOR_BYTES / self.target.unit);
        (size > width && size.is_multiple_of(width)).then_some(width)
    }

    /// Reorders a transposition so that neighbouring threads read and write whole sectors: one sector of the target's
    /// innermost axis comes first, and then the source's innermost axis. Other plans stay as they are.
    pub fn in_strips(mut self) -> Self {
        if let (Some(transposed), Some(width)) = (self.transposed_axis(), self.strip_width()) {
            let inner = self.axes[0];
            let strips = Axis { size: inner.size / width, target: inner.target * width, source: inner.source * width };
            let along_source = self.axes.remove(transposed);
            self.axes[0].size = width;
            self.axes.insert_from_slice(1, &[along_source, strips]);
        }
        self
    }
}

/// Splits dimensions until both sides have the same sizes.
fn shared_axes(target: &Strided, source: &Strided) -> Option<Axes> {
    let (mut target_dims, mut source_dims) = (target.dims.clone(), source.dims.clone());
    let mut axes = Axes::new();
    while let (Some(to), Some(from)) = (target_dims.pop(), source_dims.pop()) {
        let size = to.size.min(from.size);
        if !to.size.is_multiple_of(size) || !from.size.is_multiple_of(size) {
            return None;
        }
        axes.push(Axis {
            size,
            target: to.stride * target.scalar.bytes(),
            source: from.stride * source.scalar.bytes(),
        });
        for (dims, dim) in [(&mut target_dims, to), (&mut source_dims, from)] {
            if dim.size > size {
                dims.push(Dim { size: dim.size / size, stride: dim.stride * size });
            }
        }
    }
    Some(axes)
}
