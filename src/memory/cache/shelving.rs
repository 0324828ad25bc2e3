//! A cache's shelves: lending them to threads, and returning their blocks to the arenas.

use super::Cache;
use crate::memory::Shelf;
use crate::sync::Lock;

impl Cache {
    /// Empties the calling thread's shelf.
    #[inline(never)]
    pub fn flush(&self, shelf: &Shelf) {
        if shelf.start_flush() {
            self.drain(shelf);
        }
    }

    fn drain(&self, shelf: &Shelf) {
        for address in shelf.drain() {
            // The table forgets the blocks of a context that was reset.
            let Some(slot) = self.settings.table.find(address) else { continue };
            let lane = self.lanes.get(slot.get().lane());
            Self::put_back_from_slot(lane, &mut lane.arena.hold(), slot.get().into(), slot);
        }
    }

    pub(super) fn drain_every_shelf(&self) {
        let shelves: Vec<_> = self.shelves.hold().iter().collect();
        for shelf in shelves {
            self.drain(shelf);
        }
    }

    /// A shelf for the calling thread alone, until it is returned.
    pub fn lend_shelf(&self) -> &'static Shelf {
        self.shelves.hold().lend()
    }

    pub fn return_shelf(&self, shelf: &'static Shelf) {
        self.flush(shelf);
        self.counters.publish(&shelf.tally);
        self.shelves.hold().take_back(shelf);
    }
}
