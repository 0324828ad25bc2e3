//! Where the host backend asks for its next mapping.
//!
//! The allocator breaks ties by address, and the system's own choice of addresses differs from one run to the next.
//! So a run that must repeat exactly chooses them itself.

use std::collections::BTreeMap;

/// Far from the program, its heap and its libraries, in a 47-bit address space.
const TOP: usize = 0x3000_0000_0000;

#[derive(Default)]
pub struct Placement {
    repeats: bool,
    /// The end of each mapping, by its start. Empty unless the run repeats.
    taken: BTreeMap<usize, usize>,
}

impl Placement {
    pub fn make_repeatable(&mut self) {
        self.repeats = true;
    }

    /// The highest gap that fits, so that a freed address soon comes back, as it does on a GPU. `None` leaves the
    /// choice to the system. `bytes` is a multiple of the system's page size.
    pub fn choose(&self, bytes: usize) -> Option<usize> {
        if !self.repeats {
            return None;
        }
        let mut gap_end = TOP;
        for (start, end) in self.taken.range(..TOP).rev() {
            if gap_end.saturating_sub(*end) >= bytes {
                break;
            }
            gap_end = *start;
        }
        gap_end.checked_sub(bytes)
    }

    pub fn take(&mut self, address: usize, bytes: usize) {
        if self.repeats {
            self.taken.insert(address, address + bytes);
        }
    }

    pub fn give_back(&mut self, address: usize) {
        self.taken.remove(&address);
    }
}
