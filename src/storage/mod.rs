//! Storages: who owns their memory, and how they are made, resized and freed.

mod access;
mod file;
#[cfg(all(shuttle, test))]
mod interleavings;
mod owner;
mod resize;

pub use access::check_same_size;

use crate::allocator::caller::{Allocator, Grant};
use crate::allocator::imports::Import;
use crate::allocator::operand;
use crate::error::{Error, Result};
use crate::handle::{self, Count, Handle, Owned, Tag};
use crate::runtime::context::{Builtin, Context};
use crate::scalar::Scalar;
use crate::stream::{Home, Stream};
use crate::{allocator, runtime};
use crossbeam_utils::atomic::AtomicCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicIsize, AtomicU8, AtomicUsize, Ordering::Relaxed};

pub const REFCOUNTED: u8 = 1;
pub const RESIZABLE: u8 = 2;
pub const FREEMEM: u8 = 4;
pub const VIEW: u8 = 8;
const MAX_VIEW_DEPTH: usize = 16;

/// Begins with the classic `THCStorage`, which callers write to. So that part is always read afresh.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Storage {
    pub(crate) data: AtomicUsize,
    pub(crate) size: AtomicIsize,
    pub(crate) count: Count,
    pub(crate) flag: AtomicU8,
    pub(crate) allocator: AtomicUsize,
    pub(crate) allocator_context: AtomicUsize,
    pub(crate) view: AtomicCell<Option<&'static Storage>>,
    pub(crate) device: AtomicI32,
    pub(crate) tag: Tag<Self>,
    /// The address of the library's own allocator table, if the storage was made with it. Otherwise 0.
    builtin_table: AtomicUsize,
    /// The context that `known_data` belongs to. After a reset, it tells that the memory is gone.
    context: AtomicCell<Option<&'static Context>>,
    /// What we last stored in `data`. If the two differ, the caller has put other memory there.
    known_data: AtomicUsize,
    /// The size in bytes, which may end inside an element. Ignored once the caller has changed `size`.
    exact_bytes: AtomicUsize,
    /// Views and exports that point into the memory.
    pins: AtomicUsize,
    pins_its_base: AtomicBool,
    /// Whether `builtin_table` is the plain allocator's.
    is_plain: AtomicBool,
    /// Whether either of the next two is in use. They are empty in a recycled storage.
    has_outside_memory: AtomicBool,
    /// What it adds to the collector's count.
    counted_bytes: AtomicUsize,
    import: Mutex<Option<Import>>,
    scalar: AtomicCell<Scalar>,
}

impl Handle for Storage {
    const NAME: &'static str = "storage";
    const LIVE: u32 = u32::from_be_bytes(*b"stor");
    handle::pool!(Storage);

    #[inline]
    fn tag(&self) -> &Tag<Self> {
        &self.tag
    }

    #[inline]
    fn retain(&self) {
        if self.has(REFCOUNTED) {
            self.count.increment();
        }
    }

    #[inline(never)]
    fn release(&'static self) {
        // A loop, as a chain of views can be longer than the stack is deep.
        let mut next = Some(self);
        while let Some(storage) = next.filter(|storage| storage.has(REFCOUNTED) && storage.count.decrement()) {
            if storage.has(FREEMEM) {
                storage.free_data();
            }
            if storage.has_outside_memory.load(Relaxed) {
                storage.forget_outside_memory();
            }
            next = storage.view.load().filter(|base| storage.has(VIEW) && handle::is_live(*base));
            if let Some(base) = next
                && storage.pins_its_base.load(Relaxed)
            {
                base.unpin();
            }
            handle::recycle(storage);
        }
    }

    #[inline]
    fn last_holder(&self) -> Option<&'static str> {
        // The count is read first. A view that another thread is freeing drops its pin before its reference, so the
        // other order could see that pin together with a count of one.
        let pinned = self.count.is_one() && self.pins.load(Relaxed) > 0 && self.has(REFCOUNTED);
        pinned.then_some("a view or an export")
    }

    fn describe(&self) -> String {
        let (size, scalar, device) = (self.size.load(Relaxed), self.scalar(), self.device());
        format!("{size} {scalar:?} elements on device {device}, refcount {}", self.count.get())
    }
}

/// The bytes of `count` elements.
#[inline(always)]
pub fn byte_count(count: isize, scalar: Scalar) -> Result<usize> {
    match count.checked_mul(scalar.bytes() as isize) {
        Some(bytes @ 0..) => Ok(bytes as usize),
        _ => Err(invalid_size(count, scalar)),
    }
}

#[cold]
fn invalid_size(count: isize, scalar: Scalar) -> Error {
    match count {
        ..0 => Error::argument(2, format!("invalid size: {count} is negative")),
        _ => Error::argument(2, format!("invalid size: {count} elements of {} bytes overflow", scalar.bytes())),
    }
}

impl Storage {
    /// On the current device and stream.
    #[inline(never)]
    pub fn new(scalar: Scalar, count: isize, allocator: Allocator) -> Result<Owned<Self>> {
        let bytes = byte_count(count, scalar)?;
        if bytes == 0 {
            return Ok(Self::describing(scalar, 0, 0, allocator, runtime::get()?.current_device()?.0, None));
        }
        let Grant { address, context } = allocator::obtain_here(allocator, bytes)?;
        let storage = Self::describing(scalar, address, bytes, allocator, context.device(), Some(context));
        if !allocator.is_builtin() {
            storage.count_for_collector();
        }
        Ok(storage)
    }

    #[inline(always)]
    pub fn on(home: Home, scalar: Scalar, bytes: usize, allocator: Allocator) -> Result<Owned<Self>> {
        let Grant { address, context } = allocator::obtain(allocator, bytes, home, None)?;
        Ok(Self::describing(scalar, address, bytes, allocator, context.device(), Some(context)))
    }

    /// Takes over `data`. `device` is looked up unless given.
    pub fn adopting(
        scalar: Scalar,
        data: usize,
        count: isize,
        allocator: Allocator,
        device: Option<usize>,
    ) -> Result<Owned<Self>> {
        Self::over(scalar, data, count, allocator, device).inspect(|storage| storage.count_for_collector())
    }

    fn over(
        scalar: Scalar,
        data: usize,
        count: isize,
        allocator: Allocator,
        device: Option<usize>,
    ) -> Result<Owned<Self>> {
        let (bytes, runtime) = (byte_count(count, scalar)?, runtime::get()?);
        if (data == 0 && bytes > 0) || data.checked_add(bytes).is_none() {
            return Err(Error::argument(2, format!("invalid data: {count} elements cannot be at {data:#x}")));
        }
        let device = match device {
            None if bytes > 0 => allocator::device_of(data)?,
            given => given,
        };
        let device = device.map_or_else(|| runtime.current_device().map(|current| current.0), Ok)?;
        let context = match allocator::owner(runtime, data) {
            _ if data == 0 => None,
            Some((owner, _)) => Some(owner),
            None => Some(runtime.context(device as i32)?),
        };
        Ok(Self::describing(scalar, data, bytes, allocator, device, context))
    }

    /// Device memory that stays the caller's.
    pub fn borrowing(scalar: Scalar, data: usize, count: isize) -> Result<Owned<Self>> {
        let storage = Self::over(scalar, data, count, Allocator::CACHE, None)?;
        storage.flag.store(REFCOUNTED, Relaxed);
        Ok(storage)
    }

    #[inline(always)]
    fn describing(
        scalar: Scalar,
        data: usize,
        bytes: usize,
        allocator: Allocator,
        device: usize,
        context: Option<&'static Context>,
    ) -> Owned<Self> {
        let storage = handle::create::<Self>();
        storage.scalar.store(scalar);
        storage.point_at(data, bytes, device, context);
        storage.count.start();
        storage.flag.store(REFCOUNTED | RESIZABLE | FREEMEM, Relaxed);
        storage.allocator.store(allocator.table, Relaxed);
        storage.allocator_context.store(allocator.context, Relaxed);
        storage.builtin_table.store(if allocator.is_builtin() { allocator.table } else { 0 }, Relaxed);
        storage.view.store(None);
        storage.pins.store(0, Relaxed);
        storage.pins_its_base.store(false, Relaxed);
        storage.is_plain.store(allocator.builtin() == Some(Builtin::Plain), Relaxed);
        Owned::adopt(storage)
    }

    #[inline]
    fn point_at(&self, data: usize, bytes: usize, device: usize, context: Option<&'static Context>) {
        self.data.store(data, Relaxed);
        self.size.store((bytes >> self.scalar().bytes().trailing_zeros()) as isize, Relaxed);
        self.device.store(device as i32, Relaxed);
        self.context.store(context);
        self.known_data.store(data, Relaxed);
        self.exact_bytes.store(bytes, Relaxed);
    }

    /// A part of this storage, which keeps it alive and in place.
    pub fn new_view(&'static self, scalar: Scalar, offset: isize, count: isize) -> Result<Owned<Self>> {
        let (data, bytes) = self.span(scalar, offset, count, 3)?;
        let context = if bytes == 0 { None } else { Some(self.live_context()?) };
        let view = Self::describing(scalar, data, bytes, self.allocator(), self.device() as usize, context);
        view.become_view_of(self);
        Ok(view)
    }

    fn become_view_of(&self, base: &'static Self) {
        self.flag.store(REFCOUNTED | VIEW, Relaxed);
        self.view.store(Some(Owned::share(base).keep()));
        self.pins_its_base.store(true, Relaxed);
        base.pin();
    }

    /// The storage whose memory this is.
    fn owner(&self) -> &Self {
        fn base<'a>(view: &&'a Storage) -> Option<&'a Storage> {
            let holds =
                |base: &&Storage| handle::is_live(*base) && view.data().wrapping_sub(base.data()) < base.bytes();
            view.view.load().filter(|_| view.has(VIEW)).filter(holds)
        }
        // The depth is bounded because callers write `view` themselves, and could make a loop.
        std::iter::successors(Some(self), base).take(MAX_VIEW_DEPTH).last().unwrap_or(self)
    }

    /// Once freed, the memory is not reused until `stream` has caught up.
    pub fn record_stream(&self, stream: &Stream) -> Result<()> {
        operand::record_stream(self.owner().data(), self.data(), stream)
    }

    /// Until `unpin`, resizing is an error.
    pub fn pin(&self) {
        self.pins.fetch_add(1, Relaxed);
    }

    pub fn unpin(&self) {
        self.pins.fetch_sub(1, Relaxed);
    }

    #[inline]
    fn has(&self, flag: u8) -> bool {
        self.flag.load(Relaxed) & flag != 0
    }

    #[inline]
    pub fn scalar(&self) -> Scalar {
        self.scalar.load()
    }

    #[inline]
    pub fn data(&self) -> usize {
        self.data.load(Relaxed)
    }

    pub fn device(&self) -> i32 {
        self.device.load(Relaxed)
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        let (size, exact, element) =
            (self.size.load(Relaxed).max(0) as usize, self.exact_bytes.load(Relaxed), self.scalar().bytes());
        if exact >> element.trailing_zeros() == size {
            exact
        } else {
            size.saturating_mul(element).min(isize::MAX as usize)
        }
    }

    /// How many elements of a type fit.
    #[inline]
    pub fn count_of(&self, scalar: Scalar) -> usize {
        self.bytes() >> scalar.bytes().trailing_zeros()
    }

    #[inline]
    fn allocator(&self) -> Allocator {
        let table = self.allocator.load(Relaxed);
        let is_builtin = table == 0 || table == self.builtin_table.load(Relaxed);
        let builtin = is_builtin.then(|| if self.is_plain.load(Relaxed) { Builtin::Plain } else { Builtin::Cache });
        Allocator::new(table, self.allocator_context.load(Relaxed), builtin)
    }

    #[inline]
    fn known_context(&self) -> Option<&'static Context> {
        self.context.load().filter(|_| self.data() == self.known_data.load(Relaxed))
    }

    /// The context that the memory belongs to. Fails if it went with a reset.
    pub fn live_context(&self) -> Result<&'static Context> {
        let context = runtime::get()?.context(self.device())?;
        match self.known_context() {
            Some(own) if self.data() != 0 && !own.is(context) => {
                own.life.check_alive().map(|()| own).map_err(Error::from)
            }
            _ => Ok(context),
        }
    }
}
