//! The shape of a view: sizes, strides and an offset, in elements. Knows no types and no memory.

use crate::error::{Error, Result, require};
use crate::strided::{Dim, MAX_DIMS};
use smallvec::SmallVec;
use std::fmt;

/// A value for each dimension. Shapes are moved often, and room for `MAX_DIMS` would make that most of a view's cost.
pub type PerDim<T> = SmallVec<[T; 5]>;

/// Whose rules a call follows. They go by the caller, so one tensor may meet both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Every size is at least 1, and a shape with no dimensions has no elements.
    Classic,
    /// PyTorch 0.4.1 to 1.10. A size may be 0, and a shape with no dimensions is a scalar.
    PyTorch1x,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub dims: PerDim<Dim>,
    pub offset: usize,
    /// It has no dimensions, and one element.
    pub is_scalar: bool,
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
pub(super) fn product(a: usize, b: usize) -> Option<usize> {
    a.checked_mul(b).filter(|product| isize::try_from(*product).is_ok())
}

/// `None` where C's signed sizes would overflow.
pub(super) fn sum(a: usize, b: usize) -> Option<usize> {
    a.checked_add(b).filter(|sum| isize::try_from(*sum).is_ok())
}

pub(super) fn overflow(sizes: &[i64]) -> Error {
    Error::argument(2, format!("invalid size: the shape {} overflows with its strides and offset", Sizes(sizes)))
}

pub(super) fn check_rank(rank: usize, position: i32) -> Result<()> {
    require!(rank <= MAX_DIMS, position, "too many dimensions: {rank} is more than {MAX_DIMS}");
    Ok(())
}

impl Shape {
    /// The classic empty shape, with no dimensions and no elements. Only it needs no storage.
    pub fn is_blank(&self) -> bool {
        self.dims.is_empty() && !self.is_scalar
    }

    /// The 1.x dialect has no blank shape, and sees a vector of no elements in its place.
    pub fn seen_by(mut self, dialect: Dialect) -> Self {
        if dialect == Dialect::PyTorch1x && self.is_blank() {
            self.dims.push(Dim { size: 0, stride: 1 });
        }
        self
    }

    fn has_elements(&self) -> bool {
        !self.is_blank() && self.dims.iter().all(|dim| dim.size > 0)
    }

    pub fn sizes(&self) -> PerDim<i64> {
        self.dims.iter().map(|dim| dim.size as i64).collect()
    }

    pub fn strides(&self) -> PerDim<i64> {
        self.dims.iter().map(|dim| dim.stride as i64).collect()
    }

    /// Fails if either figure overflows.
    pub fn measure(&self) -> Result<Extent> {
        if !self.has_elements() {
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
        if !self.has_elements() {
            return true;
        }
        let mut dense_stride = 1;
        for dim in self.dims.iter().rev() {
            if dim.size != 1 && dim.stride != dense_stride {
                return false;
            }
            dense_stride = dense_stride.saturating_mul(dim.size);
        }
        true
    }

    /// In the classic dialect, a size of 0 or less ends the shape. A missing or negative stride is computed.
    /// Where the request already describes this shape, its strides are kept.
    pub fn resized(&self, dialect: Dialect, sizes: &[i64], strides: Option<&[i64]>) -> Result<Self> {
        let sizes = match dialect {
            Dialect::Classic => &sizes[..sizes.iter().take_while(|size| **size > 0).count()],
            Dialect::PyTorch1x => sizes,
        };
        require!(sizes.iter().all(|size| *size >= 0), 2, "invalid size: {} has a negative one", Sizes(sizes));
        let is_scalar = dialect == Dialect::PyTorch1x && sizes.is_empty();
        check_rank(sizes.len(), 2)?;
        let given = |index: usize| strides.and_then(|strides| usize::try_from(strides[index]).ok());
        let keeps_stride = |(index, dim): (usize, &Dim)| given(index).is_none_or(|stride| stride == dim.stride);
        if self.sizes()[..] == *sizes && self.dims.iter().enumerate().all(keeps_stride) {
            return Ok(Self { is_scalar, ..self.clone() });
        }
        let mut dims = PerDim::new();
        // `None` after an overflow, which matters only if the next stride is not given.
        let mut dense_stride = Some(1);
        for (index, &size) in sizes.iter().enumerate().rev() {
            let stride = given(index).or(dense_stride).ok_or_else(|| overflow(sizes))?;
            dense_stride = product(size.max(1) as usize, stride);
            dims.push(Dim { size: size as usize, stride });
        }
        dims.reverse();
        Ok(Self { dims, offset: self.offset, is_scalar })
    }

    /// Takes the sizes of `model` as they are, whichever dialect made them.
    pub fn resized_as(&self, model: &Self) -> Result<Self> {
        let dialect = if model.is_blank() { Dialect::Classic } else { Dialect::PyTorch1x };
        self.resized(dialect, &model.sizes(), None)
    }

    pub fn has_sizes_of(&self, other: &Self) -> bool {
        self.sizes() == other.sizes() && self.is_scalar == other.is_scalar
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
    pub(super) fn advance(&mut self, axis: usize, index: i64, position: i32) -> Result<()> {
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
        // As in PyTorch 1.0, a scalar also passes for a vector of one element.
        if self.is_scalar && indices.len() == 1 {
            self.dims.push(Dim { size: 1, stride: 1 });
        }
        let wanted =
            ["no dimensions", "one dimension", "two dimensions", "three dimensions", "four dimensions"][indices.len()];
        require!(self.dims.len() == indices.len(), 1, "tensor must have {wanted}, but has {}", self.dims.len());
        require!(!self.is_blank(), 1, "tensor must be a scalar, but is empty");
        for (axis, index) in indices.iter().enumerate() {
            self.advance(axis, *index, 2)?;
        }
        Ok(self.offset)
    }
}
