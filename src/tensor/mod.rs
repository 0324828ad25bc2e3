//! Tensors: a shape over a storage. No arithmetic.

mod shape;
mod views;

pub use shape::{Dialect, Extent, Shape, Sizes};
pub use views::broadcast_sizes;

use crate::allocator::caller::Allocator;
use crate::allocator::operand::Region;
use crate::error::{Error, Result, require};
use crate::handle::{self, Count, Handle, Owned, Tag};
use crate::scalar::{NegativeToByte, Scalar};
use crate::storage::{REFCOUNTED, Storage, byte_count};
use crate::strided::{Dim, MAX_DIMS, Strided};
use crate::transfer;
use crossbeam_utils::atomic::AtomicCell;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicIsize, AtomicU8, AtomicUsize, Ordering::Relaxed};

/// Begins with the classic `THCTensor`. Callers write to those fields, so nothing derived from them is kept.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Tensor {
    pub(crate) size: AtomicUsize,
    pub(crate) stride: AtomicUsize,
    pub(crate) rank: AtomicI32,
    pub(crate) storage: AtomicCell<Option<&'static Storage>>,
    pub(crate) offset: AtomicIsize,
    pub(crate) count: Count,
    pub(crate) flag: AtomicU8,
    pub(crate) tag: Tag<Self>,
    /// Tells a scalar from the classic empty tensor. Both have rank 0, and with another rank it is ignored.
    pub(crate) is_scalar: AtomicBool,
    /// What `size` and `stride` point to.
    pub(crate) sizes: [AtomicI64; MAX_DIMS],
    pub(crate) strides: [AtomicI64; MAX_DIMS],
}

impl Handle for Tensor {
    const NAME: &'static str = "tensor";
    const LIVE: u32 = u32::from_be_bytes(*b"tnsr");
    handle::pool!(Tensor);

    #[inline]
    fn tag(&self) -> &Tag<Self> {
        &self.tag
    }

    #[inline]
    fn retain(&self) {
        if self.flag.load(Relaxed) & REFCOUNTED != 0 {
            self.count.increment();
        }
    }

    fn release(&'static self) {
        if self.flag.load(Relaxed) & REFCOUNTED != 0 && self.count.decrement() {
            self.replace_storage(None);
            handle::recycle(self);
        }
    }

    fn describe(&self) -> String {
        format!("{}, refcount {}", Sizes(&self.shape().unwrap_or_default().sizes()), self.count.get())
    }
}

/// A copy of a tensor's storage pointer and shape. It holds no reference.
#[derive(Clone, Default)]
pub struct View {
    pub storage: Option<&'static Storage>,
    pub shape: Shape,
}

/// How a tensor gets memory, when its storage is missing or too small.
#[derive(Clone, Copy)]
pub struct Supply {
    pub scalar: Scalar,
    pub allocator: Allocator,
}

impl Shape {
    /// Reads the fields of a device or host tensor. Callers may have written anything there.
    pub fn from_fields(rank: i32, offset: isize, dim: impl Fn(usize) -> (i64, i64)) -> Result<Self> {
        require!(
            (0..=MAX_DIMS as i32).contains(&rank),
            2,
            "invalid tensor: {rank} dimensions is not in [0, {MAX_DIMS}]"
        );
        require!(offset >= 0, 2, "invalid tensor: its storage offset is {offset}");
        let mut shape = Self { offset: offset as usize, ..Self::default() };
        for (size, stride) in (0..rank as usize).map(dim) {
            require!(size >= 0 && stride >= 0, 2, "invalid tensor: a dimension has size {size} and stride {stride}");
            shape.dims.push(Dim { size: size as usize, stride: stride as usize });
        }
        Ok(shape)
    }

    /// Where the elements lie, in a storage of `available` elements at `data`. `None` when there are none.
    pub fn locate(&self, scalar: Scalar, data: usize, available: usize) -> Result<Option<Strided>> {
        let Extent { count, needed } = self.measure()?;
        require!(
            needed <= available,
            2,
            "invalid tensor: {} needs {needed} elements, and its storage has {available}",
            Sizes(&self.sizes())
        );
        if count == 0 {
            return Ok(None);
        }
        let address = data.wrapping_add(self.offset * scalar.bytes());
        Ok(Some(if count == 1 {
            Strided::dense(address, scalar, 1)
        } else {
            Strided::new(address, scalar, &self.dims)
        }))
    }
}

impl View {
    pub fn reshaped(self, change: impl FnOnce(Shape) -> Result<Shape>) -> Result<Self> {
        Ok(Self { storage: self.storage, shape: change(self.shape)? })
    }

    /// `None` when there are no elements.
    pub fn region(&self, scalar: Scalar) -> Result<Option<Region>> {
        let (data, available) = self.storage.map_or((0, 0), |storage| (storage.data(), storage.count_of(scalar)));
        match (self.storage, self.shape.locate(scalar, data, available)?) {
            (Some(storage), Some(layout)) => storage.region_of(layout).map(Some),
            _ => Ok(None),
        }
    }

    /// Converts in row-major order. The shapes may differ.
    pub fn copy(&self, to: Scalar, source: &Self, from: Scalar, negatives: NegativeToByte) -> Result<()> {
        check_same_count(&self.shape, &source.shape)?;
        if let (Some(target), Some(source)) = (self.region(to)?, source.region(from)?) {
            transfer::copy(&target, &source, negatives)?;
        }
        Ok(())
    }
}

pub fn check_same_count(target: &Shape, source: &Shape) -> Result<()> {
    let same = target.measure()?.count == source.measure()?.count;
    require!(
        same,
        2,
        "sizes do not match: the target is {} and the source {}",
        Sizes(&target.sizes()),
        Sizes(&source.sizes())
    );
    Ok(())
}

impl Tensor {
    pub fn new(view: View, supply: Supply) -> Result<Owned<Self>> {
        let tensor = handle::create::<Self>();
        tensor.count.start();
        tensor.flag.store(REFCOUNTED, Relaxed);
        let tensor = Owned::adopt(tensor);
        tensor.assign(view, supply)?;
        Ok(tensor)
    }

    /// A contiguous copy, on the current device.
    pub fn cloned(source: &View, supply: Supply) -> Result<Owned<Self>> {
        let shape = Shape::default().resized_as(&source.shape)?;
        let clone = Self::new(View { storage: None, shape }, supply)?;
        clone.view()?.copy(supply.scalar, source, supply.scalar, NegativeToByte::Wraps)?;
        Ok(clone)
    }

    pub fn shape(&self) -> Result<Shape> {
        let dim = |axis: usize| (self.sizes[axis].load(Relaxed), self.strides[axis].load(Relaxed));
        let mut shape = Shape::from_fields(self.rank.load(Relaxed), self.offset.load(Relaxed), dim)?;
        shape.is_scalar = shape.dims.is_empty() && self.is_scalar.load(Relaxed);
        Ok(shape)
    }

    pub fn view(&self) -> Result<View> {
        let storage = self.storage.load();
        if storage.is_some_and(|storage| !handle::is_live(storage)) {
            return Err(Error::argument(2, "use after free: the tensor's storage has been freed").naming_the_function());
        }
        Ok(View { storage, shape: self.shape()? })
    }

    /// Creates or grows the storage as the shape needs. A failure changes nothing.
    pub fn assign(&self, view: View, supply: Supply) -> Result<()> {
        let View { storage, shape } = view;
        let Supply { scalar, allocator } = supply;
        let needed = shape.measure()?.needed;
        let storage = match storage {
            None if !shape.is_blank() => Some(Storage::new(scalar, needed as isize, allocator)?),
            Some(storage) if needed > storage.count_of(scalar) => {
                storage.resize(byte_count(needed as isize, scalar)?)?;
                Some(Owned::share(storage))
            }
            storage => storage.map(Owned::share),
        };
        for (axis, dim) in shape.dims.iter().enumerate() {
            self.sizes[axis].store(dim.size as i64, Relaxed);
            self.strides[axis].store(dim.stride as i64, Relaxed);
        }
        self.size.store(self.sizes.as_ptr() as usize, Relaxed);
        self.stride.store(self.strides.as_ptr() as usize, Relaxed);
        self.rank.store(shape.dims.len() as i32, Relaxed);
        self.is_scalar.store(shape.is_scalar, Relaxed);
        self.offset.store(shape.offset as isize, Relaxed);
        self.replace_storage(storage);
        Ok(())
    }

    fn replace_storage(&self, storage: Option<Owned<Storage>>) {
        // A caller may have freed the old one by hand.
        if let Some(old) = self.storage.swap(storage.map(Owned::keep))
            && handle::is_live(old)
        {
            old.release();
        }
    }
}
