//! The shape of a view: sizes, strides and an offset, in elements. Knows no types and no memory.
//!
//! As in THC, a shape with no dimensions has no elements, and every size is at least 1.

use crate::error::{Error, Result, require};
use crate::strided::{Dim, MAX_DIMS};
use arrayvec::ArrayVec;
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub dims: ArrayVec<Dim, MAX_DIMS>,
    pub offset: usize,
}

/// How much a shape covers, in elements.
pub struct Extent {
    pub count: usize,
    /// The size of the smallest storage that holds them.
    pub needed: usize,
}

/// Sizes as THC prints them: `[2 x 3]`.
pub struct Sizes<'a>(pub &'a [i64]);

impl fmt::Display for Sizes<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{}]", self.0.iter().map(i64::to_string).collect::<Vec<_>>().join(" x "))
    }
}

/// `None` where C's signed sizes would overflow.
fn product(a: usize, b: usize) -> Option<usize> {
    a.checked_mul(b).filter(|product| isize::try_from(*product).is_ok())
}

/// `None` where C's signed sizes would overflow.
fn sum(a: usize, b: usize) -> Option<usize> {
    a.checked_add(b).filter(|sum| isize::try_from(*sum).is_ok())
}

fn overflow(sizes: &[i64]) -> Error {
    Error::argument(2, format!("invalid size: the shape {} overflows with its strides and offset", Sizes(sizes)))
}

fn check_rank(rank: usize, position: i32) -> Result<()> {
    require!(rank <= MAX_DIMS, position, "too many dimensions: {rank} is more than {MAX_DIMS}");
    Ok(())
}

impl Shape {
    pub fn sizes(&self) -> ArrayVec<i64, MAX_DIMS> {
        self.dims.iter().map(|dim| dim.size as i64).collect()
    }

    pub fn strides(&self) -> ArrayVec<i64, MAX_DIMS> {
        self.dims.iter().map(|dim| dim.stride as i64).collect()
    }

    /// Fails if either figure overflows.
    pub fn measure(&self) -> Result<Extent> {
        if self.dims.is_empty() || self.dims.iter().any(|dim| dim.size == 0) {
            return Ok(Extent { count: 0, needed: 0 });
        }
        let checked = || {
            let (mut count, mut needed) = (1, sum(self.offset, 1)?);
            for dim in &self.dims {
                count = product(count, dim.size)?;
                needed = sum(needed, product(dim.size - 1, dim.stride)?)?;
            }
            Some(Extent { count, needed })
        };
        checked().ok_or_else(|| overflow(&self.sizes()))
    }

    pub fn is_contiguous(&self) -> bool {
        let mut dense_stride = 1;
        for dim in self.dims.iter().rev() {
            if dim.size != 1 && dim.stride != dense_stride {
                return false;
            }
            dense_stride = dense_stride.saturating_mul(dim.size);
        }
        true
    }

    /// A size of 0 or less ends the shape, and a missing or negative stride is computed. Where the
    /// request already describes this shape, its strides are kept.
    pub fn resized(&self, sizes: &[i64], strides: Option<&[i64]>) -> Result<Self> {
        let sizes = &sizes[..sizes.iter().take_while(|size| **size > 0).count()];
        check_rank(sizes.len(), 2)?;
        let given = |index: usize| strides.and_then(|strides| usize::try_from(strides[index]).ok());
        let keeps_stride = |(index, dim): (usize, &Dim)| given(index).is_none_or(|stride| stride == dim.stride);
        if self.sizes()[..] == *sizes && self.dims.iter().enumerate().all(keeps_stride) {
            return Ok(self.clone());
        }
        let mut dims = ArrayVec::new();
        // `None` after an overflow, which matters only if the next stride is not given.
        let mut dense_stride = Some(1);
        for (index, &size) in sizes.iter().enumerate().rev() {
            let stride = given(index).or(dense_stride).ok_or_else(|| overflow(sizes))?;
            dense_stride = product(size as usize, stride);
            dims.push(Dim { size: size as usize, stride });
        }
        dims.reverse();
        Ok(Self { dims, offset: self.offset })
    }

    /// Checks a caller's dimension. `phrase` and `position` are the message and the argument that THC reported.
    pub fn axis(&self, dimension: i32, phrase: &str, position: i32) -> Result<usize> {
        let rank = self.dims.len();
        require!(
            (0..rank as i32).contains(&dimension),
            position,
            "{phrase}: dimension {dimension} is not in [0, {rank})"
        );
        Ok(dimension as usize)
    }

    /// Moves the offset to `index` along `axis`.
    fn advance(&mut self, axis: usize, index: i64, position: i32) -> Result<()> {
        let Dim { size, stride } = self.dims[axis];
        require!(
            (0..size as i64).contains(&index),
            position,
            "out of range: index {index} of dimension {axis} is not in [0, {size})"
        );
        let offset = product(index as usize, stride).and_then(|step| sum(self.offset, step));
        self.offset = offset.ok_or_else(|| overflow(&self.sizes()))?;
        Ok(())
    }

    /// Where one element is in the storage.
    pub fn offset_of(mut self, indices: &[i64]) -> Result<usize> {
        let wanted = ["one dimension", "two dimensions", "three dimensions", "four dimensions"][indices.len() - 1];
        require!(self.dims.len() == indices.len(), 1, "tensor must have {wanted}, but has {}", self.dims.len());
        for (axis, index) in indices.iter().enumerate() {
            self.advance(axis, *index, 2)?;
        }
        Ok(self.offset)
    }

    pub fn narrowed(mut self, dimension: i32, first: i64, size: i64) -> Result<Self> {
        let axis = self.axis(dimension, "out of range", 3)?;
        self.advance(axis, first, 4)?;
        let most = self.dims[axis].size as i64 - first;
        require!((1..=most).contains(&size), 5, "out of range: size {size} from index {first} is not in [1, {most}]");
        self.dims[axis].size = size as usize;
        Ok(self)
    }

    pub fn selected(mut self, dimension: i32, index: i64) -> Result<Self> {
        require!(self.dims.len() > 1, 1, "cannot select on a vector: the tensor is {}", Sizes(&self.sizes()));
        let axis = self.axis(dimension, "out of range", 3)?;
        self.advance(axis, index, 4)?;
        self.dims.remove(axis);
        Ok(self)
    }

    pub fn transposed(mut self, first: i32, second: i32) -> Result<Self> {
        let axes = (self.axis(first, "out of range", 1)?, self.axis(second, "out of range", 2)?);
        self.dims.swap(axes.0, axes.1);
        Ok(self)
    }

    /// Windows of `size` elements, `step` apart, along a new last dimension.
    pub fn unfolded(mut self, dimension: i32, size: i64, step: i64) -> Result<Self> {
        require!(!self.dims.is_empty(), 1, "cannot unfold an empty tensor");
        let axis = self.axis(dimension, "out of range", 2)?;
        let old = self.dims[axis];
        require!((1..=old.size as i64).contains(&size), 3, "out of range: size {size} is not in [1, {}]", old.size);
        require!(step > 0, 4, "invalid step: {step} is not positive");
        check_rank(self.dims.len() + 1, 1)?;
        let stride = product(step as usize, old.stride).ok_or_else(|| overflow(&self.sizes()))?;
        self.dims[axis] = Dim { size: (old.size - size as usize) / step as usize + 1, stride };
        self.dims.push(Dim { size: size as usize, stride: old.stride });
        Ok(self)
    }

    pub fn squeezed(mut self) -> Self {
        let had_elements = !self.dims.is_empty();
        self.dims.retain(|dim| dim.size != 1);
        if had_elements && self.dims.is_empty() {
            self.dims.push(Dim { size: 1, stride: 1 });
        }
        self
    }

    pub fn squeezed_at(mut self, dimension: i32) -> Result<Self> {
        let axis = self.axis(dimension, "dimension out of range", 3)?;
        if self.dims[axis].size == 1 && self.dims.len() > 1 {
            self.dims.remove(axis);
        }
        Ok(self)
    }

    pub fn unsqueezed_at(mut self, dimension: i32) -> Result<Self> {
        let rank = self.dims.len();
        require!(
            (0..=rank as i32).contains(&dimension),
            3,
            "dimension out of range: {dimension} is not in [0, {rank}]"
        );
        require!(rank > 0, 3, "cannot unsqueeze empty tensor");
        check_rank(rank + 1, 3)?;
        let stride = self.dims.get(dimension as usize).map_or(Some(1), |next| product(next.size, next.stride));
        self.dims.insert(dimension as usize, Dim { size: 1, stride: stride.ok_or_else(|| overflow(&self.sizes()))? });
        Ok(self)
    }

    /// The same elements under other sizes, of which one may be -1.
    pub fn viewed(&self, sizes: &[i64]) -> Result<Self> {
        let (own, strides) = (self.sizes(), self.strides());
        require!(
            self.is_contiguous(),
            2,
            "input is not contiguous: sizes {}, strides {}",
            Sizes(&own),
            Sizes(&strides)
        );
        let count = self.measure()?.count;
        let sizes = infer_sizes(sizes, count)?;
        Self { offset: self.offset, ..Self::default() }.resized(if count == 0 { &[] } else { &sizes }, None)
    }

    /// Repeats dimensions of size 1, and new leading ones, by a stride of 0. A size of -1 keeps its dimension.
    pub fn expanded(&self, sizes: &[i64]) -> Result<Self> {
        require!(!self.dims.is_empty(), 0, "can't expand an empty tensor");
        let (given, rank) = (sizes.len(), self.dims.len());
        require!(
            given >= rank,
            1,
            "the number of sizes provided must be greater or equal to the number of dimensions in the tensor: {given} is less than {rank}"
        );
        check_rank(given, 1)?;
        let mut dims = ArrayVec::<Dim, MAX_DIMS>::new();
        for (axis, &wanted) in sizes.iter().enumerate().rev() {
            let is_new = axis < given - rank;
            let old = if is_new {
                let stride = dims.last().and_then(|next| product(next.size, next.stride));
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
        Ok(Self { dims, offset: self.offset })
    }
}

/// Replaces a size of -1 so that the sizes make `count` elements.
fn infer_sizes(sizes: &[i64], count: usize) -> Result<Vec<i64>> {
    let unknown_count = sizes.iter().filter(|size| **size == -1).count();
    require!(unknown_count <= 1, 1, "only one dimension can be inferred: {}", Sizes(sizes));
    let mismatch = || Error::argument(2, format!("size '{}' is invalid for input with {count} elements", Sizes(sizes)));
    let mut known_count = usize::from(!sizes.is_empty());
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
