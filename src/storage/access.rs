//! Reading and writing a storage's elements, as any element type.

use super::Storage;
use crate::allocator::operand::{Region, Work};
use crate::driver::{Operand, Status, process};
use crate::error::{Result, require};
use crate::runtime::guests;
use crate::scalar::{NegativeToByte, Scalar, Value};
use crate::stream::current;
use crate::strided::Strided;
use crate::transfer::{self, Direction, Transfer};

pub fn check_same_size(target: usize, source: usize) -> Result<()> {
    require!(target == source, 2, "size does not match: the target has {target} elements and the source {source}");
    Ok(())
}

impl Storage {
    /// The address and bytes of a run of elements. `position` is the offset's argument number.
    pub(super) fn span(&self, scalar: Scalar, offset: isize, count: isize, position: i32) -> Result<(usize, usize)> {
        let size = self.count_of(scalar) as isize;
        let fits = (0..=size).contains(&offset) && (0..=size - offset).contains(&count);
        require!(fits, position, "index out of bounds: {count} elements from {offset} are not in [0, {size})");
        Ok((self.data().wrapping_add(offset as usize * scalar.bytes()), count as usize * scalar.bytes()))
    }

    /// The elements of `view`, whose address is in this storage.
    pub fn region_of(&self, view: Strided) -> Result<Region> {
        require!(self.data() != 0, 2, "the storage has a size but no data");
        view.check_aligned(2)?;
        Ok(Region { context: self.live_context()?, view, block: self.owner().data() })
    }

    pub(super) fn region(&self, scalar: Scalar, offset: isize, count: isize, position: i32) -> Result<Region> {
        let (address, _) = self.span(scalar, offset, count, position)?;
        self.region_of(Strided::dense(address, scalar, count as usize))
    }

    /// `None` for no elements.
    pub fn part(&self, scalar: Scalar, offset: isize, count: isize) -> Result<Option<Region>> {
        let (_, bytes) = self.span(scalar, offset, count, 3)?;
        if bytes == 0 { Ok(None) } else { self.region(scalar, offset, count, 3).map(Some) }
    }

    /// `None` for no elements.
    pub fn whole(&self, scalar: Scalar) -> Result<Option<Region>> {
        self.part(scalar, 0, self.count_of(scalar) as isize)
    }

    /// The address of the first element, for the caller's own work on the current stream of its device or of
    /// the current one.
    pub fn data_for_current_stream(&self) -> Result<usize> {
        if self.data() != 0 && process::is_running() {
            let own = self.live_context()?;
            let bound = guests::may_be_several_contexts().then(current::bound_context).flatten();
            for context in [Some(own), bound.filter(|bound| bound.device() != own.device())].into_iter().flatten() {
                Work::on(current::resolve(context)?)?.operand_in(self.owner().data(), self.data())?;
            }
        }
        Ok(self.data())
    }

    /// A short cut for a small copy between the host and a storage of the current context. Such a copy takes a few
    /// microseconds, so the general path's work would show. `None`, with nothing done, for any other.
    #[inline(always)]
    fn copy_quickly(
        &self,
        (scalar, offset, bytes): (Scalar, isize, usize),
        copy: impl FnOnce(&Work, Operand<usize>) -> Status,
    ) -> Option<Result<()>> {
        let start = usize::try_from(offset).ok()?.checked_mul(scalar.bytes())?;
        let fits = (1..transfer::PIPELINE_BYTES).contains(&bytes) && start <= self.bytes().checked_sub(bytes)?;
        let own = self.known_context().filter(|own| fits && own.device() as i32 == self.device())?;
        let (home, entered) = current::home_if_bound()?;
        let usable = home.stream.context.is(own) && self.data() != 0 && self.data().is_multiple_of(scalar.alignment());
        let run = |work: &Work| Ok(copy(work, work.operand_in(self.owner().data(), self.data() + start)?)?);
        usable.then(|| Work::waiting(home.stream.follow_null_stream()?, entered, run))
    }

    #[inline(always)]
    fn check_index(&self, scalar: Scalar, index: isize) -> Result<()> {
        let size = self.count_of(scalar);
        require!((0..size as isize).contains(&index), 2, "index out of bounds: {index} is not in [0, {size})");
        Ok(())
    }

    pub fn get(&self, scalar: Scalar, index: isize) -> Result<Value> {
        let mut value = Value::zero(scalar);
        self.check_index(scalar, index)?;
        self.read(scalar, index, value.bytes_mut(), scalar).map(|()| value)
    }

    pub fn set(&self, index: isize, value: Value) -> Result<()> {
        self.check_index(value.scalar, index)?;
        self.write(value.scalar, index, value.bytes(), value.scalar)
    }

    pub fn set_async(&self, index: isize, value: Value) -> Result<()> {
        self.check_index(value.scalar, index)?;
        transfer::fill(&self.region(value.scalar, index, 1, 2)?, value)
    }

    pub fn fill(&self, value: Value) -> Result<()> {
        self.whole(value.scalar)?.map_or(Ok(()), |region| transfer::fill(&region, value))
    }

    pub fn copy(&self, to: Scalar, source: &Self, from: Scalar, negatives: NegativeToByte) -> Result<()> {
        check_same_size(self.count_of(to), source.count_of(from))?;
        let (Some(target), Some(source)) = (self.whole(to)?, source.whole(from)?) else { return Ok(()) };
        transfer::copy(&target, &source, negatives)
    }

    /// From as many elements at a device address.
    pub fn copy_raw(&self, to: Scalar, source: usize, from: Scalar) -> Result<()> {
        let source = Self::borrowing(from, source, self.count_of(to) as isize)?;
        let copy = || self.copy(to, &source, from, NegativeToByte::Wraps);
        if source.bytes() == 0 { Ok(()) } else { transfer::in_order_of_current_device(self.live_context()?, copy) }
    }

    /// Writes `source`, which holds elements of `from`, at `offset`.
    pub fn write(&self, to: Scalar, offset: isize, source: &[u8], from: Scalar) -> Result<()> {
        let upload = |work: &Work, target| work.driver().upload(target, source, work.raw());
        if to == from
            && let Some(outcome) = self.copy_quickly((to, offset, source.len()), upload)
        {
            return outcome;
        }
        let host = Strided::dense(source.as_ptr() as usize, from, source.len() / from.bytes());
        self.transfer(to, offset, host, Direction::Upload)
    }

    fn transfer(&self, scalar: Scalar, offset: isize, host: Strided, direction: Direction) -> Result<()> {
        let Some(device) = self.part(scalar, offset, host.count() as isize)? else { return Ok(()) };
        transfer::transfer(&[Transfer { device, host }], direction)
    }

    /// Fills `target` with elements of `to`, read from `offset` on.
    pub fn read(&self, from: Scalar, offset: isize, target: &mut [u8], to: Scalar) -> Result<()> {
        let part = (from, offset, target.len());
        if to == from
            && let Some(outcome) =
                self.copy_quickly(part, |work, source| work.driver().download(target, source, work.raw()))
        {
            return outcome;
        }
        let host = Strided::dense(target.as_mut_ptr() as usize, to, target.len() / to.bytes());
        self.transfer(from, offset, host, Direction::Download)
    }

    pub fn write_all(&self, to: Scalar, source: &[u8], from: Scalar) -> Result<()> {
        check_same_size(self.count_of(to), source.len() / from.bytes())?;
        self.write(to, 0, source, from)
    }

    pub fn read_all(&self, from: Scalar, target: &mut [u8], to: Scalar) -> Result<()> {
        check_same_size(target.len() / to.bytes(), self.count_of(from))?;
        self.read(from, 0, target, to)
    }
}
