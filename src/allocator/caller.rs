//! Callers' own allocators, which safe code cannot call: they may `longjmp` or throw.
//!
//! A call that needs one stops with an [`Errand`], having changed nothing. The boundary runs the
//! errand while it holds nothing, leaves the result here, and makes the call again. Frees are noted
//! here, and made once the call is over.

use crate::driver::RawStream;
use crate::error::{Error, Result};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The addresses of a `THCDeviceAllocator` and of its context.
#[derive(Clone, Copy, Default)]
pub struct Allocator {
    pub table: usize,
    pub context: usize,
    /// The table is the library's own, and need not be called.
    pub builtin: bool,
}

impl Allocator {
    pub const BUILTIN: Self = Self { table: 0, context: 0, builtin: true };
}

#[derive(Clone, Copy)]
pub struct Errand {
    pub allocator: Allocator,
    pub bytes: usize,
    pub stream: RawStream,
    /// The address and size to pass to `realloc`, if the allocator has one.
    pub old: Option<(usize, usize)>,
}

#[derive(Clone, Copy)]
pub struct Grant {
    pub address: usize,
    /// By `realloc`, which has dealt with the old block.
    pub moved: bool,
}

pub struct Mailbox {
    pub errand: Cell<Option<Errand>>,
    pub grant: Cell<Option<Grant>>,
    /// How many frees this thread has noted so far.
    pub free_count: Cell<u64>,
    frees: ManuallyDrop<RefCell<VecDeque<(Allocator, usize)>>>,
}

crate::sync::lasting_local! {
    pub static MAILBOX: Mailbox = Mailbox {
        errand: Cell::new(None),
        grant: Cell::new(None),
        free_count: Cell::new(0),
        frees: ManuallyDrop::new(RefCell::new(VecDeque::new())),
    };
}

static EVER_FREED: AtomicBool = AtomicBool::new(false);

/// A call may ask once.
#[cold]
pub fn allocate(errand: Errand) -> Result<Grant> {
    MAILBOX.with(|mailbox| {
        mailbox.grant.take().ok_or_else(|| {
            mailbox.errand.set(Some(errand));
            Error::state("a caller's allocator can be used only through the C interface")
        })
    })
}

#[cold]
pub fn free(allocator: Allocator, address: usize) {
    MAILBOX.with(|mailbox| {
        mailbox.frees.borrow_mut().push_back((allocator, address));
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

pub fn next_free() -> Option<(Allocator, usize)> {
    MAILBOX.with(|mailbox| {
        let next = mailbox.frees.borrow_mut().pop_front();
        if mailbox.frees.borrow().is_empty() {
            mailbox.frees.take();
        }
        next
    })
}
