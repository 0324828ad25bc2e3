//! The calls of the C interface on each kind of memory. Unlike the Rust interface, they order no two uses of a storage.

use crate::allocator::caller::{Allocator, MAILBOX};
use crate::driver::blas::{Matrix, Routine, Vector};
use crate::error::Result;
use crate::handle::Owned;
use crate::runtime;
use crate::runtime::context::Context;
use crate::scalar::{NegativeToByte, Scalar, Value};
use crate::state::Resources;
use crate::storage::Storage;
use crate::transfer::{self, Direction};

/// Of words.
pub struct CStorage(Owned<Storage>);

impl CStorage {
    pub fn cached(words: usize) -> Result<Self> {
        Storage::new(Scalar::Int, words as isize, Allocator::CACHE).map(Self)
    }

    pub fn plain(words: usize) -> Result<Self> {
        Storage::new(Scalar::Int, words as isize, Allocator::PLAIN).map(Self)
    }

    /// The memory stays the caller's.
    pub fn over(address: usize, words: usize) -> Result<Self> {
        Storage::borrowing(Scalar::Int, address, words as isize).map(Self)
    }

    /// As from DLPack. [`returned_imports`] stands for the producer's deleter.
    pub fn imported(address: usize, words: usize) -> Result<Self> {
        let storage = Storage::adopting(Scalar::Int, address, words as isize, Allocator::new(1, 0, None), None)?;
        storage.start_import(true);
        Ok(Self(storage))
    }

    pub fn view(&self, offset: usize, words: usize) -> Result<Self> {
        self.0.object().new_view(Scalar::Int, offset as isize, words as isize).map(Self)
    }

    pub fn device(&self) -> usize {
        self.0.device() as usize
    }

    pub fn address(&self) -> usize {
        self.0.data()
    }

    pub fn address_for_current_stream(&self) -> Result<usize> {
        self.0.data_for_current_stream()
    }

    pub fn fill(&self, value: i32) -> Result<()> {
        self.0.fill(Value::new(Scalar::Int, &value.to_ne_bytes()))
    }

    pub fn set_async(&self, index: usize, value: i32) -> Result<()> {
        self.0.set_async(index as isize, Value::new(Scalar::Int, &value.to_ne_bytes()))
    }

    /// With `converts`, the source's words are taken for floats.
    pub fn copy_from(&self, source: &Self, converts: bool) -> Result<()> {
        self.0.copy(Scalar::Int, &source.0, if converts { Scalar::Float } else { Scalar::Int }, NegativeToByte::Wraps)
    }

    pub fn raw_copy_from(&self, address: usize) -> Result<()> {
        self.0.copy_raw(Scalar::Int, address, Scalar::Int)
    }

    pub fn copy_async(&self, pinned_address: usize, to_device: bool) -> Result<()> {
        let direction = if to_device { Direction::Upload } else { Direction::Download };
        self.0.whole(Scalar::Int)?.map_or(Ok(()), |region| transfer::copy_pinned(&region, pinned_address, direction))
    }
}

/// The addresses of the imports that this thread has given back since it last asked.
pub fn returned_imports() -> Vec<usize> {
    MAILBOX.with(|mailbox| std::iter::from_fn(|| mailbox.next_free()).map(|(_, address)| address).collect())
}

/// Queues `ger` on the current stream. It reads the first word at `read`, and changes the first at `written`.
pub fn update_with_blas(written: usize, read: usize) -> Result<()> {
    let (x, a) = (Vector { address: read, step: 1 }, Matrix { address: written, leading: 1, is_transposed: false });
    Resources::new(0, false).queue_routine(Routine::Ger { m: 1, n: 1, alpha: 1.0_f32, x, y: x, a })
}

/// Device memory of another library.
pub struct Foreign(&'static Context, usize);

impl Foreign {
    /// On the current device.
    pub fn new(words: usize) -> Result<Self> {
        let context = runtime::get()?.current_context()?;
        Ok(Self(context, context.life.enter_beside_captures()?.driver().allocate(4 * words)?))
    }

    pub fn address(&self) -> usize {
        self.1
    }
}

impl Drop for Foreign {
    fn drop(&mut self) {
        let _ = self.0.life.enter_beside_captures().and_then(|entered| entered.driver().free(self.1));
    }
}
