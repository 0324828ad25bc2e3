//! The caching allocators. Addresses are integers here, so none of this needs a GPU to be tested.
//!
//! - A **cache** holds all memory of one context.
//! - A **lane** stands for one stream. A block freed on a lane can be used again on it at once,
//!   because the stream runs its work in order.
//! - An **arena** holds a lane's blocks, in one **heap** for small ones and one for large.
//! - A **shelf** is one thread's store of small blocks, which needs no lock.
//! - A free block is **clean** once its stream has run past its last use. Only then may it change lanes.
//! - A freed block is **pending** while another stream may use it, and **held** if a graph may.
//! - The **source** gets memory from the driver: whole **segments**, or pages of an address **range**.

mod arena;
mod bins;
mod cache;
mod heap;
#[cfg(all(shuttle, test))]
mod interleavings;
mod lane;
mod lanes;
mod pinned;
mod pressure;
mod range;
mod refill;
mod release;
mod resize;
mod sharing;
mod shelf;
mod shelves;
mod source;
mod stats;
mod table;
mod timeline;
mod trace;

pub use cache::{Cache, Settings};
pub use lane::Lane;
pub use lanes::Ownership;
pub use pinned::PinnedCache;
pub use shelf::Shelf;
pub use stats::MemoryStats;
pub use table::Table;
pub use trace::Trace;

/// Every block's size and address are a multiple of this.
const UNIT_BYTES: usize = 512;
/// The largest request that the small heap serves.
const SMALL_BYTES: usize = 1 << 20;

/// A period in a lane's life. 0 is before any work.
type Epoch = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneId(u16);
