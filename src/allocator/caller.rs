//! Callers' own allocators, which safe code cannot call.
//!
//! # Note: the repeated call
//!
//! A caller's allocator may `longjmp`, throw, or call the library. A jump over Rust frames would skip their
//! destructors and leave locks held. So a call that needs such an allocator stops with an [`Errand`], having changed
//! nothing. The boundary runs the errand while it holds nothing, leaves the [`Grant`] here, and makes the call again.
//! Frees are noted here, and made once the call is over.
//!
//! Anything may change between the two runs, such as a file's size, the state's allocator or the current device.
//!
//! - A grant serves only a request with the same allocator, size and old block. Otherwise it goes back to its own
//!   allocator, and the new errand is run.
//! - A grant names the context that was current before the allocator ran, which is where its memory is.
//! - `realloc` cannot be undone, so the boundary records its result in the storage before the second run.
//!
//! The limits: a call may ask for one block, and must change nothing before it asks. The work up to that point is done
//! twice. A request that keeps changing fails after [`MAX_GRANTS`] grants. A call that fails after a `realloc` leaves
//! the storage at its new size.

use crate::driver::RawStream;
use crate::error::{Error, Result};
use crate::runtime::context::{Builtin, Context};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const MAX_GRANTS: u32 = 16;

/// The addresses of a `THCDeviceAllocator` and of its context.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Allocator {
    pub table: usize,
    pub context: usize,
    provider: Provider,
}

/// A whole word, for the same reason as `NullOrder`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
enum Provider {
    /// These two tables are the library's own, and need not be called.
    Cache,
    Plain,
    Caller,
}

impl Allocator {
    pub const CACHE: Self = Self { table: 0, context: 0, provider: Provider::Cache };
    #[cfg(feature = "testing")]
    pub const PLAIN: Self = Self { provider: Provider::Plain, ..Self::CACHE };

    #[inline(always)]
    pub fn new(table: usize, context: usize, builtin: Option<Builtin>) -> Self {
        let provider = match builtin {
            Some(Builtin::Cache) => Provider::Cache,
            Some(Builtin::Plain) => Provider::Plain,
            None => Provider::Caller,
        };
        Self { table, context, provider }
    }

    /// `None` for a caller's.
    #[inline(always)]
    pub fn builtin(self) -> Option<Builtin> {
        match self.provider {
            Provider::Cache => Some(Builtin::Cache),
            Provider::Plain => Some(Builtin::Plain),
            Provider::Caller => None,
        }
    }

    #[inline(always)]
    pub fn is_builtin(self) -> bool {
        self.provider != Provider::Caller
    }
}

/// A block that is to be replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OldBlock {
    pub address: usize,
    pub bytes: usize,
    /// The address of the storage that holds it.
    pub storage: usize,
}

#[derive(Clone, Copy)]
pub struct Errand {
    pub allocator: Allocator,
    pub bytes: usize,
    /// For `realloc`, if the allocator has one.
    pub old: Option<OldBlock>,
    pub context: &'static Context,
    pub stream: RawStream,
}

#[derive(Clone, Copy)]
pub struct Grant {
    pub address: usize,
    pub context: &'static Context,
}

#[derive(Clone, Copy)]
pub enum Answer {
    /// The address of a new block.
    Allocated(usize),
    /// `realloc` has dealt with the old block, and the storage has the new one.
    Reallocated,
}

pub struct Mailbox {
    /// The last one that was asked for.
    errand: Cell<Option<Errand>>,
    /// To `errand`. It is there only while a call is repeated.
    answer: Cell<Option<Answer>>,
    /// How many frees this thread has noted so far.
    pub free_count: Cell<u64>,
    /// Most calls free one block at most, and so need no queue.
    first_free: Cell<Option<(Allocator, usize)>>,
    later_frees: ManuallyDrop<RefCell<VecDeque<(Allocator, usize)>>>,
}

crate::sync::lasting_local! {
    pub static MAILBOX: Mailbox = Mailbox {
        errand: Cell::new(None),
        answer: Cell::new(None),
        free_count: Cell::new(0),
        first_free: Cell::new(None),
        later_frees: ManuallyDrop::new(RefCell::new(VecDeque::new())),
    };
}

static EVER_FREED: AtomicBool = AtomicBool::new(false);

impl Mailbox {
    /// The errand that `error` stands for. Any other error is given back.
    #[inline(always)]
    pub fn errand_behind(&self, error: Error) -> Result<Errand> {
        if error.is_errand() { self.errand.get().ok_or(error) } else { Err(error) }
    }

    /// Runs `call` with the answer at hand. A block that it does not take is noted to be freed.
    #[inline(always)]
    pub fn repeat<T>(&self, errand: Errand, answer: Answer, call: impl FnOnce() -> T) -> T {
        // The allocator may have called the library, with errands of its own.
        self.errand.set(Some(errand));
        self.answer.set(Some(answer));
        let outcome = call();
        self.give_back();
        outcome
    }

    #[inline(always)]
    fn give_back(&self) {
        if let Some(Answer::Allocated(address @ 1..)) = self.answer.take()
            && let Some(errand) = self.errand.get()
        {
            free(errand.allocator, address);
        }
    }

    #[inline(always)]
    pub fn next_free(&self) -> Option<(Allocator, usize)> {
        self.first_free.take().or_else(|| if self.later_frees.borrow().is_empty() { None } else { self.later_free() })
    }

    #[cold]
    fn later_free(&self) -> Option<(Allocator, usize)> {
        let mut frees = self.later_frees.borrow_mut();
        let next = frees.pop_front();
        if frees.is_empty() {
            // Nothing would free the queue's memory when the thread ends.
            *frees = VecDeque::new();
        }
        next
    }
}

/// The grant for this request, or else the error that has the boundary fetch one. Only that needs `place`, which gives
/// the context and the stream.
#[inline(always)]
pub fn allocate(
    allocator: Allocator,
    bytes: usize,
    old: Option<OldBlock>,
    place: impl FnOnce() -> Result<(&'static Context, RawStream)>,
) -> Result<Grant> {
    MAILBOX.with(|mailbox| {
        if let Some(Answer::Allocated(address)) = mailbox.answer.get()
            && let Some(asked) = mailbox.errand.get()
            && (asked.allocator, asked.bytes, asked.old) == (allocator, bytes, old)
        {
            mailbox.answer.set(None);
            return Ok(Grant { address, context: asked.context });
        }
        mailbox.give_back();
        let (context, stream) = place()?;
        mailbox.errand.set(Some(Errand { allocator, bytes, old, context, stream }));
        Err(Error::ERRAND)
    })
}

/// Whether this is the second run of a call for which `realloc` has given that storage this size.
pub fn was_reallocated(storage: usize, bytes: usize) -> bool {
    let is_same = |asked: Errand| asked.bytes == bytes && asked.old.is_some_and(|old| old.storage == storage);
    MAILBOX.with(|mailbox| {
        matches!(mailbox.answer.get(), Some(Answer::Reallocated)) && mailbox.errand.get().is_some_and(is_same)
    })
}

#[inline(never)]
pub fn free(allocator: Allocator, address: usize) {
    MAILBOX.with(|mailbox| {
        if mailbox.first_free.get().is_none() && mailbox.later_frees.borrow().is_empty() {
            mailbox.first_free.set(Some((allocator, address)));
        } else {
            mailbox.later_frees.borrow_mut().push_back((allocator, address));
        }
        mailbox.free_count.set(mailbox.free_count.get() + 1);
    });
    if !may_have_frees() {
        EVER_FREED.store(true, Relaxed);
    }
}

/// Most programs have no allocator of their own, and so never pay for a look at the mailbox.
#[inline(always)]
pub fn may_have_frees() -> bool {
    EVER_FREED.load(Relaxed)
}
