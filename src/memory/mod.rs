//! The caching allocators, and the plain one. Addresses are integers here, so none of this needs a GPU to be tested.
//!
//! # Glossary
//!
//! - A **cache** has all memory of one context.
//! - The **source** gets memory from the driver: whole **segments**, or **pages** mapped into an address **range**.
//! - An **extent** is a run of addresses. A **block** is an extent that is handed out, or free to be.
//! - A **lane** stands for one stream. A block freed on a lane can be used again on it at once, because the stream
//!   runs its work in order.
//! - An **arena** has a lane's blocks, in one **heap** for each **class**: small and large. A heap's **bins** find
//!   its free blocks by size.
//! - A **shelf** is one thread's store of small free blocks, which needs no lock. The thread's **tally** is its part
//!   of the count of allocated bytes.
//! - The **table** finds a block by its address.
//! - A block is **live** from its allocation to its free. Other lanes that work on it are its **users**.
//! - A block's **earlier life** is the work that used its memory before it was allocated.
//! - A freed block is **pending** while a user may still work on it, and **held** if a graph may.
//! - A **branch** is a lane for one stream's part in one graph capture. Its **origin** is that stream's own lane. A
//!   graph is **gone** once it and its executables are destroyed, and their launches have run.
//! - Free memory is **clean** once its stream has run past its last use, and **dirty** until then.
//! - A lane **borrows** idle memory from another, the **donor**, and keeps it. The **spare** lane has no stream, and
//!   only gives.
//! - A **hit** is a request that the shelf or the lane's own heap serves. Any other request is a **miss**.
//! - A **survey** lists idle memory as **pieces**, and a **sample** is a survey of a few lanes' largest blocks.
//!   Neighbouring pieces make a **run**. A **claim** takes a part of a run out of its lanes.
//! - A segment is **outgrown** when it is idle, and too small for the request at hand.
//! - A request is **starved** when memory has run out, and only a wait on the host can help.
//!
//! # Note: epochs
//!
//! An event for each free would cost more than the free. So each lane counts **epochs**, and a free only notes the
//! current one. A **point** is a lane and an epoch. When somebody needs to know that a point has passed, a **fence**
//! is recorded: an event that ends the epoch. Once the fence is complete, that epoch and all before it are clean.
//!
//! The epoch ends before the event is recorded. A free that read the old number had therefore queued its work first.
//!
//! The limit: a fence also waits for whatever was queued between the free and the fence, so memory turns clean later
//! than it could.

mod cache;
mod counters;
mod extent;
mod heap;
mod lane;
mod pinned;
mod plain;
mod shelf;
mod source;
mod table;
mod trace;

pub use cache::{Cache, CurrentLane, Requester, Settings, is_legacy_program, note_legacy_program};
pub use counters::MemoryStats;
pub use lane::Lane;
pub use lane::history::{Access, History};
pub use lane::order::{EarlierLife, Mark};
pub use lane::registry::Ownership;
pub use lane::users::{LastUses, Users, note_unseen_operands};
pub use pinned::{PinnedCache, PinnedLoan, PinnedUse};
pub use plain::{Plain, PlainBlocks};
pub use shelf::Shelf;
pub use table::BlockTable;
pub use trace::TraceWriter;

/// Every block's size and address are a multiple of this.
const UNIT_BYTES: usize = 512;
/// The largest request that the small heap serves.
const SMALL_BYTES: usize = 1 << 20;
/// No block may end above this address. This limit and the next two are what the table has room for.
const ADDRESS_LIMIT: usize = 1 << 48;
const MAX_LANES: usize = 1 << 13;
/// In one heap.
const MAX_NODES: usize = 1 << 30;

/// See Note: epochs. 0 is before any work.
type Epoch = u64;

/// A block's place in its heap.
type NodeId = u32;
const NO_NODE: NodeId = NodeId::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneId(u16);

/// Which of a lane's two heaps. Kept apart, small long-lived blocks do not pin large segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Large,
    Small,
}

impl Class {
    const BOTH: [Self; 2] = [Self::Large, Self::Small];

    #[inline]
    fn for_request(bytes: usize) -> Self {
        if bytes <= SMALL_BYTES { Self::Small } else { Self::Large }
    }
}

/// An array built on the heap, because callers' threads may have small stacks.
#[cold]
fn boxed<T: Default, const N: usize>() -> Box<[T; N]> {
    let items: Box<[T]> = std::iter::repeat_with(T::default).take(N).collect();
    items.try_into().unwrap_or_else(|_| unreachable!("N items were collected"))
}
