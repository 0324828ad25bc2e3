//! The shapes of views on the same storage. Each takes a shape as its dialect sees it.

use super::shape::{Dialect, PerDim, Shape, Sizes, check_rank, overflow, product};
use crate::error::{Error, Result, require};
use crate::strided::Dim;

impl Dialect {
    fn least_size(self) -> i64 {
        match self {
            Self::Classic => 1,
            Self::PyTorch1x => 0,
        }
    }
}

impl Shape {
    pub fn narrowed(mut self, dialect: Dialect, dimension: i32, first: i64, size: i64) -> Result<Self> {
        let axis = self.axis(dimension, "out of range", 3)?;
        let (least, old_size) = (dialect.least_size(), self.dims[axis].size as i64);
        // An empty part may start at the end, where there is no element to move to.
        if least > 0 || first != old_size {
            self.advance(axis, first, 4)?;
        }
        let most = old_size - first;
        require!(
            (least..=most).contains(&size),
            5,
            "out of range: size {size} from index {first} is not in [{least}, {most}]"
        );
        self.dims[axis].size = size as usize;
        Ok(self)
    }

    pub fn selected(mut self, dialect: Dialect, dimension: i32, index: i64) -> Result<Self> {
        if dialect == Dialect::Classic {
            require!(self.dims.len() > 1, 1, "cannot select on a vector: the tensor is {}", Sizes(&self.sizes()));
        }
        require!(!self.is_scalar, 1, "cannot select on a 0-dim tensor");
        let axis = self.axis(dimension, "out of range", 3)?;
        self.advance(axis, index, 4)?;
        self.dims.remove(axis);
        self.is_scalar = self.dims.is_empty();
        Ok(self)
    }

    pub fn transposed(mut self, first: i32, second: i32) -> Result<Self> {
        let axes = (self.axis(first, "out of range", 1)?, self.axis(second, "out of range", 2)?);
        self.dims.swap(axes.0, axes.1);
        Ok(self)
    }

    /// Windows of `size` elements, `step` apart, along a new last dimension.
    pub fn unfolded(mut self, dialect: Dialect, dimension: i32, size: i64, step: i64) -> Result<Self> {
        require!(!self.is_blank(), 1, "cannot unfold an empty tensor");
        if self.is_scalar {
            // A scalar is one window on itself, and has no dimension that counts the windows.
            let vector = self.unsqueezed_at(0)?;
            return vector.unfolded(dialect, dimension, size, step)?.selected(dialect, 0, 0);
        }
        let axis = self.axis(dimension, "out of range", 2)?;
        let (least, old) = (dialect.least_size(), self.dims[axis]);
        require!(
            (least..=old.size as i64).contains(&size),
            3,
            "out of range: size {size} is not in [{least}, {}]",
            old.size
        );
        require!(step > 0, 4, "invalid step: {step} is not positive");
        check_rank(self.dims.len() + 1, 1)?;
        let stride = product(step as usize, old.stride).ok_or_else(|| overflow(&self.sizes()))?;
        self.dims[axis] = Dim { size: (old.size - size as usize) / step as usize + 1, stride };
        self.dims.push(Dim { size: size as usize, stride: old.stride });
        Ok(self)
    }

    pub fn squeezed(mut self, dialect: Dialect) -> Self {
        if self.dims.is_empty() {
            return self;
        }
        self.dims.retain(|dim| dim.size != 1);
        if self.dims.is_empty() && dialect == Dialect::Classic {
            self.dims.push(Dim { size: 1, stride: 1 });
        }
        self.is_scalar = self.dims.is_empty();
        self
    }

    pub fn squeezed_at(mut self, dialect: Dialect, dimension: i32) -> Result<Self> {
        let axis = self.axis(dimension, "dimension out of range", 3)?;
        if self.dims[axis].size == 1 && (self.dims.len() > 1 || dialect == Dialect::PyTorch1x) {
            self.dims.remove(axis);
        }
        self.is_scalar = self.dims.is_empty();
        Ok(self)
    }

    pub fn unsqueezed_at(mut self, dimension: i32) -> Result<Self> {
        let rank = self.dims.len();
        require!(
            (0..=rank as i32).contains(&dimension),
            3,
            "dimension out of range: {dimension} is not in [0, {rank}]"
        );
        require!(!self.is_blank(), 3, "cannot unsqueeze empty tensor");
        check_rank(rank + 1, 3)?;
        let stride = self.dims.get(dimension as usize).map_or(Some(1), |next| product(next.size, next.stride));
        self.dims.insert(dimension as usize, Dim { size: 1, stride: stride.ok_or_else(|| overflow(&self.sizes()))? });
        self.is_scalar = false;
        Ok(self)
    }

    fn not_contiguous(&self) -> Error {
        let (sizes, strides) = (self.sizes(), self.strides());
        Error::argument(2, format!("input is not contiguous: sizes {}, strides {}", Sizes(&sizes), Sizes(&strides)))
    }

    /// As [`Self::viewed`], for cutorch, which takes only a contiguous tensor.
    pub fn viewed_if_contiguous(&self, sizes: &[i64]) -> Result<Self> {
        if self.is_contiguous() { self.viewed(Dialect::Classic, sizes) } else { Err(self.not_contiguous()) }
    }

    /// The same elements in the same order under other sizes, of which one may be -1.
    pub fn viewed(&self, dialect: Dialect, sizes: &[i64]) -> Result<Self> {
        check_rank(sizes.len(), 2)?;
        let count = self.measure()?.count;
        let mut sizes = infer_sizes(dialect, sizes, count)?;
        if count == 0 && dialect == Dialect::Classic {
            sizes.clear();
        }
        let blank = Self { offset: self.offset, ..Self::default() };
        if self.is_contiguous() {
            return blank.resized(dialect, &sizes, None);
        }
        let strides = self.strides_for(&sizes).ok_or_else(|| self.not_contiguous())?;
        blank.resized(dialect, &sizes, Some(&strides))
    }

    /// The elements lie in runs with an even step. `None` if one of the new dimensions would span two runs.
    fn strides_for(&self, sizes: &[i64]) -> Option<Vec<i64>> {
        let mut old_dims = self.dims.iter().rev().filter(|dim| dim.size != 1);
        let mut strides = vec![0; sizes.len()];
        // The part of the current run that the new dimensions have not yet covered.
        let mut run = Dim { size: 1, stride: 1 };
        for (axis, &size) in sizes.iter().enumerate().rev() {
            while !run.size.is_multiple_of(size as usize) {
                let next = old_dims.next()?;
                if run.size == 1 {
                    run = *next;
                } else if product(run.size, run.stride)? == next.stride {
                    run.size *= next.size;
                } else {
                    return None;
                }
            }
            strides[axis] = run.stride as i64;
            run = Dim { size: run.size / size as usize, stride: product(run.stride, size as usize)? };
        }
        Some(strides)
    }

    /// The first two dimensions as one.
    pub fn with_batch_folded(&self) -> Result<Self> {
        let mut sizes = self.sizes();
        require!(sizes.len() >= 2, 1, "Tensor needs to have at least two dimensions, but is {}", Sizes(&sizes));
        require!(self.is_contiguous(), 1, "Tensor must be contiguous, but its strides are {}", Sizes(&self.strides()));
        let batch = sizes.remove(0);
        sizes[0] = sizes[0].checked_mul(batch).ok_or_else(|| overflow(&self.sizes()))?;
        // Only the 1.x dialect's sizes can be 0, and for other sizes the two agree.
        self.viewed(Dialect::PyTorch1x, &sizes)
    }

    /// Repeats dimensions of size 1, and new leading ones, by a stride of 0. A size of -1 keeps its dimension.
    pub fn expanded(&self, sizes: &[i64]) -> Result<Self> {
        require!(!self.is_blank(), 0, "can't expand an empty tensor");
        let (given, rank) = (sizes.len(), self.dims.len());
        require!(
            given >= rank,
            1,
            "the number of sizes provided must be greater or equal to the number of dimensions in the tensor: {given} is less than {rank}"
        );
        check_rank(given, 1)?;
        let mut dims = PerDim::<Dim>::new();
        for (axis, &wanted) in sizes.iter().enumerate().rev() {
            let is_new = axis < given - rank;
            let old = if is_new {
                let stride = dims.last().map_or(Some(1), |next| product(next.size, next.stride));
                Dim { size: 1, stride: stride.ok_or_else(|| overflow(sizes))? }
            } else {
                self.dims[axis - (given - rank)]
            };
            let refusal =
                |reason: String| Error::invalid(format!("The expanded size of the tensor ({wanted}) {reason}"));
            if wanted == -1 && is_new {
                return Err(refusal(format!("isn't allowed in a leading, non-existing dimension {axis}.")));
            }
            if wanted == -1 || wanted == old.size as i64 {
                dims.push(old);
            } else if old.size != 1 {
                let size = old.size;
                return Err(refusal(format!(
                    "must match the existing size ({size}) at non-singleton dimension {axis}."
                )));
            } else if wanted < 1 {
                return Err(refusal(format!("must be positive at dimension {axis}.")));
            } else {
                dims.push(Dim { size: wanted as usize, stride: 0 });
            }
        }
        dims.reverse();
        Ok(Self { is_scalar: dims.is_empty(), dims, offset: self.offset })
    }
}

/// Replaces a size of -1 so that the sizes make `count` elements.
fn infer_sizes(dialect: Dialect, sizes: &[i64], count: usize) -> Result<Vec<i64>> {
    let unknown_count = sizes.iter().filter(|size| **size == -1).count();
    require!(unknown_count <= 1, 1, "only one dimension can be inferred: {}", Sizes(sizes));
    let mismatch = || Error::argument(2, format!("size '{}' is invalid for input with {count} elements", Sizes(sizes)));
    let mut known_count = usize::from(!sizes.is_empty() || dialect == Dialect::PyTorch1x);
    for size in sizes.iter().filter(|size| **size != -1) {
        known_count = usize::try_from(*size).ok().and_then(|size| product(known_count, size)).ok_or_else(mismatch)?;
    }
    let fits = if unknown_count == 0 { known_count == count } else { count.checked_rem(known_count) == Some(0) };
    if !fits {
        return Err(mismatch());
    }
    Ok(sizes.iter().map(|size| if *size == -1 { (count / known_count) as i64 } else { *size }).collect())
}

/// The sizes that all of `shapes` would expand to, aligned at their last dimensions.
pub fn broadcast_sizes(shapes: &[Shape]) -> Vec<i64> {
    let rank = shapes.iter().map(|shape| shape.dims.len()).max().unwrap_or(0);
    let largest =
        |from_end| shapes.iter().filter_map(|shape| shape.dims.iter().nth_back(from_end)).map(|dim| dim.size).max();
    (0..rank).rev().map(|from_end| largest(from_end).unwrap_or(1) as i64).collect()
}
