//! Finds a handed-out block by its address, without a lock.
//!
//! Addresses are cut into windows of 1 MiB. At most one block larger than that can start in a
//! window, so it has one slot for those, and a slot per 512 bytes, made on demand, for the rest.
//!
//! In the same way, at most one block of 2^n windows or more can start in an aligned group of 2^n. So a huge block also
//! leaves its address in the middle window of that group, and a pointer into it is looked up in a few steps for each n.

use super::{ADDRESS_LIMIT, Epoch, LaneId, MAX_LANES, NodeId, SMALL_BYTES, UNIT_BYTES, boxed};
use crate::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use once_cell::race::OnceBox;

const WINDOW_BYTES: usize = SMALL_BYTES;
const WINDOW_UNITS: usize = WINDOW_BYTES / UNIT_BYTES;
/// A block of 2^n windows is huge from this n on.
const HUGE_LEVEL: u32 = 4;
const FANOUT: usize = 512;
const ROOTS: usize = ADDRESS_LIMIT / (FANOUT * FANOUT * WINDOW_BYTES);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockState {
    Absent,
    Live,
    /// Live, and its lane lists other streams that use it.
    Shared,
    /// Freed, but not yet back in its heap.
    Freed,
}

/// From the low bits: state (2), context (6), lane (13), units (12), in the small heap (1), node (30).
/// In a window's single slot, the units give the block's offset in the window instead of its size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry(u64);

impl Entry {
    #[inline(always)]
    pub fn state(self) -> BlockState {
        match self.0 & 3 {
            0 => BlockState::Absent,
            1 => BlockState::Live,
            2 => BlockState::Shared,
            _ => BlockState::Freed,
        }
    }

    #[inline(always)]
    pub fn is_live(self) -> bool {
        matches!(self.state(), BlockState::Live | BlockState::Shared)
    }

    #[inline(always)]
    fn with(self, state: BlockState) -> Self {
        Self(self.0 & !3 | state as u64)
    }

    #[inline(always)]
    pub fn context(self) -> usize {
        (self.0 >> 2) as usize & 63
    }

    #[inline(always)]
    pub fn lane(self) -> LaneId {
        LaneId((self.0 >> 8) as u16 & (MAX_LANES as u16 - 1))
    }

    #[inline(always)]
    fn units(self) -> usize {
        (self.0 >> 21) as usize & 4095
    }

    /// The size, if the block belongs to a small heap.
    #[inline(always)]
    pub fn small_bytes(self) -> Option<usize> {
        (self.0 >> 33 & 1 == 1).then(|| self.units() * UNIT_BYTES)
    }

    #[inline(always)]
    pub fn node(self) -> NodeId {
        (self.0 >> 34) as NodeId
    }
}

/// Everything that is recorded about a block.
#[derive(Clone, Copy)]
pub struct Placement {
    pub address: usize,
    pub bytes: usize,
    pub context: usize,
    pub lane: LaneId,
    pub small: bool,
    pub node: NodeId,
    pub earlier_life: Epoch,
}

#[derive(Default)]
pub struct Slot {
    entry: AtomicU64,
    /// The epoch of its lane in which the block's earlier life ended.
    earlier_life: AtomicU64,
}

impl Slot {
    #[inline(always)]
    pub fn get(&self) -> Entry {
        Entry(self.entry.load(Ordering::Acquire))
    }

    #[inline(always)]
    pub fn earlier_life(&self) -> Epoch {
        self.earlier_life.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn set_earlier_life(&self, epoch: Epoch) {
        self.earlier_life.store(epoch, Ordering::Relaxed);
    }

    /// Only for the block's sole holder.
    #[inline(always)]
    pub fn set_state(&self, state: BlockState) {
        self.entry.store(self.get().with(state).0, Ordering::Release);
    }

    /// Changes the state of a live block, and gives the entry as it was. Of two racing frees, one fails.
    #[inline(always)]
    pub fn leave_live(&self, state: BlockState) -> Option<Entry> {
        let change = |bits| Entry(bits).is_live().then(|| Entry(bits).with(state).0);
        self.entry.fetch_update(Ordering::AcqRel, Ordering::Acquire, change).ok().map(Entry)
    }
}

#[derive(Default)]
struct Window {
    large: Slot,
    /// Of the last huge block in the group whose middle this is. It may have been freed since.
    huge_start: AtomicUsize,
    fine: OnceBox<[Slot; WINDOW_UNITS]>,
}

type Leaf = [Window; FANOUT];
type Branch = [OnceBox<Leaf>; FANOUT];

pub struct BlockTable([OnceBox<Branch>; ROOTS]);

impl BlockTable {
    pub const fn new() -> Self {
        Self([const { OnceBox::new() }; ROOTS])
    }

    #[inline(always)]
    fn window(&self, address: usize) -> Option<&Window> {
        let index = address / WINDOW_BYTES;
        Some(&self.0.get(index / FANOUT / FANOUT)?.get()?[index / FANOUT % FANOUT].get()?[index % FANOUT])
    }

    /// The slot of the block that starts exactly here.
    #[inline(always)]
    pub fn find(&self, address: usize) -> Option<&Slot> {
        let window = self.window(address).filter(|_| address.is_multiple_of(UNIT_BYTES))?;
        let unit = address % WINDOW_BYTES / UNIT_BYTES;
        let large = window.large.get();
        if large.state() != BlockState::Absent && large.units() == unit {
            return Some(&window.large);
        }
        window.fine.get().map(|fine| &fine[unit]).filter(|slot| slot.get().state() != BlockState::Absent)
    }

    /// The number of the context of the block that starts exactly here.
    #[inline(always)]
    pub fn context_of(&self, address: usize) -> Option<usize> {
        self.find(address).map(|slot| slot.get().context())
    }

    #[inline(always)]
    fn make_window(&self, index: usize) -> &Window {
        &self.0[index / FANOUT / FANOUT].get_or_init(boxed)[index / FANOUT % FANOUT].get_or_init(boxed)[index % FANOUT]
    }

    #[inline(always)]
    pub fn insert(&self, block: Placement, state: BlockState) {
        let (index, windows) = (block.address / WINDOW_BYTES, block.bytes / WINDOW_BYTES);
        if windows >> HUGE_LEVEL > 0 {
            let level = windows.ilog2();
            self.make_window(middle(index >> level, level)).huge_start.store(block.address, Ordering::Relaxed);
        }
        let window = self.make_window(index);
        let unit = block.address % WINDOW_BYTES / UNIT_BYTES;
        let (slot, units) = if block.bytes > WINDOW_BYTES {
            (&window.large, unit)
        } else {
            (&window.fine.get_or_init(boxed)[unit], block.bytes / UNIT_BYTES)
        };
        let fields = block.context << 2 | usize::from(block.lane.0) << 8 | units << 21 | usize::from(block.small) << 33;
        slot.set_earlier_life(block.earlier_life);
        slot.entry.store(state as u64 | fields as u64 | u64::from(block.node) << 34, Ordering::Release);
    }

    /// The start of the block that holds `address`. If there is none, it may be that of another one above `floor`.
    pub fn start_before(&self, address: usize, floor: usize) -> Option<usize> {
        let last = address / WINDOW_BYTES;
        let near = (last.saturating_sub(1 << HUGE_LEVEL)..=last).rev().find_map(|index| {
            let base = index * WINDOW_BYTES;
            let window = self.window(base)?;
            let last_unit = ((address - base) / UNIT_BYTES).min(WINDOW_UNITS - 1);
            let large = Some(window.large.get()).filter(|entry| entry.state() != BlockState::Absent).map(Entry::units);
            let is_block = |slot: &Slot| slot.get().state() != BlockState::Absent;
            let fine = || window.fine.get().filter(|_| last - index < 2)?[..=last_unit].iter().rposition(is_block);
            // A large block runs past the end of its window, so nothing starts after it there.
            large.filter(|unit| *unit <= last_unit).or_else(fine).map(|unit| base + unit * UNIT_BYTES)
        });
        // A block of level n is shorter than two groups.
        let levels = HUGE_LEVEL..(ADDRESS_LIMIT / WINDOW_BYTES).ilog2();
        let groups =
            levels.flat_map(|level| (0..3).map(move |back| middle((last >> level).saturating_sub(back), level)));
        let starts =
            groups.filter_map(|index| Some(self.window(index * WINDOW_BYTES)?.huge_start.load(Ordering::Relaxed)));
        let huge = || starts.filter(|start| *start <= address && self.find(*start).is_some()).max();
        near.or_else(huge).filter(|start| *start >= floor)
    }
}

/// No two groups have the same middle window, whatever their levels.
#[inline(always)]
fn middle(group: usize, level: u32) -> usize {
    (2 * group + 1) << (level - 1)
}
