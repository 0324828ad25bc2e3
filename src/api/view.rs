//! Borrowed parts of a storage.

use super::callback::admit;
use super::plain::{unit, unit_beside, units};
use super::{Storage, within};
use crate::allocator::operand::Region;
use crate::error::Result;
use crate::memory::Access;
use crate::scalar::{NegativeToByte, Value};
use crate::storage::check_same_size;
use crate::stream::current;
use crate::strided::{Dim, Strided};
use crate::transfer;
use bytemuck::Pod;
use std::ops::RangeBounds;

/// Elements of a storage, borrowed to be read. Its uses are ordered as uses of the whole storage.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T: Pod> {
    storage: &'a Storage<T>,
    start: usize,
    len: usize,
}

/// Elements of a storage, borrowed to be written. Its uses are ordered as uses of the whole storage.
#[derive(Debug)]
pub struct ViewMut<'a, T: Pod>(pub(super) View<'a, T>);

impl<'a, T: Pod> From<&'a Storage<T>> for View<'a, T> {
    fn from(storage: &'a Storage<T>) -> Self {
        Self { storage, start: 0, len: storage.len() }
    }
}

impl<'a, T: Pod> From<&'a mut Storage<T>> for ViewMut<'a, T> {
    fn from(storage: &'a mut Storage<T>) -> Self {
        Self(View::from(&*storage))
    }
}

/// What a storage does through a view of itself.
impl<T: Pod> Storage<T> {
    /// Borrows some elements, to read them.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::of(self, range)
    }

    /// Borrows some elements, to write them.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        View::of(self, range).map(ViewMut)
    }

    /// Sets every element. Does not wait.
    pub fn fill(&mut self, value: T) -> Result<()> {
        ViewMut::from(self).fill(value)
    }

    /// Converts every element of `source`, which may be on another device. Does not wait.
    pub fn copy_from<U: Pod>(&mut self, source: &Storage<U>) -> Result<()> {
        ViewMut::from(self).copy_from(source)
    }

    /// Every element.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        View::from(self).to_vec()
    }
}

impl<'a, T: Pod> View<'a, T> {
    fn of(storage: &'a Storage<T>, range: impl RangeBounds<usize>) -> Result<Self> {
        within(range, storage.len()).map(|range| Self { storage, start: range.start, len: range.len() })
    }

    /// Has `work` queue a use of the elements on the current stream, if there are any.
    pub(super) fn queue(&self, access: Access, work: impl FnOnce(&Region) -> Result<()>) -> Result<()> {
        admit()?;
        let Some(region) = self.storage.inner.part(unit::<T>(), units::<T>(self.start)?, units::<T>(self.len)?)? else {
            return Ok(());
        };
        self.storage.uses.queue(access, current::resolve(region.context)?, || work(&region))
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// As [`Storage::address`].
    pub fn address(&self) -> usize {
        self.storage.address() + self.start * size_of::<T>()
    }

    /// Every element. Waits.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = transfer::host_buffer(self.len)?;
        self.storage.read(self.start, &mut values).map(|()| values)
    }
}

impl<T: Pod> ViewMut<'_, T> {
    /// The same elements, to be read.
    pub fn as_view(&self) -> View<'_, T> {
        self.0
    }

    /// Sets every element. Does not wait.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let (scalar, stride) = (unit::<T>(), units::<T>(1)? as usize);
        self.0.queue(Access::Write, |whole| {
            for (at, part) in bytemuck::bytes_of(&value).chunks(scalar.bytes()).enumerate() {
                let view =
                    Strided::new(whole.view.address + at * scalar.bytes(), scalar, &[Dim { size: self.0.len, stride }]);
                transfer::fill(&Region { view, ..*whole }, Value::new(scalar, part))?;
            }
            Ok(())
        })
    }

    /// Converts every element of `source`, a view or a storage, which may be on another device. Does not wait.
    pub fn copy_from<'s, U: Pod>(&mut self, source: impl Into<View<'s, U>>) -> Result<()> {
        let source = source.into();
        unit_beside::<U, T>()?;
        check_same_size(self.0.len, source.len)?;
        self.0.queue(Access::Write, |target| {
            source.queue(Access::Read, |source| transfer::copy(target, source, NegativeToByte::Wraps))
        })
    }
}
