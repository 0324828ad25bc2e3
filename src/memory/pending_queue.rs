//! Freed blocks that wait for streams to pass them. The device caches and the pinned cache each keep theirs here.

use smallvec::SmallVec;
use std::collections::VecDeque;

/// A point in the time of one lane.
pub trait Awaited: Copy {
    fn has_passed(self) -> bool;
    fn is_on_lane_of(self, other: Self) -> bool;
}

pub type Points<P> = SmallVec<[P; 1]>;

struct Waiter<T, P> {
    item: T,
    /// Those still to pass. Never empty.
    points: Points<P>,
}

impl<T, P: Awaited> Waiter<T, P> {
    /// The point that decides which line it stands in.
    fn next_point(&self) -> P {
        self.points[self.points.len() - 1]
    }
}

/// One line for each lane that is waited for, so that a slow stream delays only the blocks that it uses.
pub struct PendingQueue<T, P> {
    /// None is empty.
    lines: Vec<VecDeque<Waiter<T, P>>>,
}

impl<T, P> Default for PendingQueue<T, P> {
    fn default() -> Self {
        Self { lines: Vec::new() }
    }
}

impl<T, P: Awaited> PendingQueue<T, P> {
    /// `points` must not be empty. Gives the length of the line that the item has joined.
    pub fn push(&mut self, item: T, points: Points<P>) -> usize {
        let waiter = Waiter { item, points };
        let point = waiter.next_point();
        match self.lines.iter_mut().find(|line| line[0].next_point().is_on_lane_of(point)) {
            Some(line) => {
                line.push_back(waiter);
                line.len()
            }
            None => {
                self.lines.push(VecDeque::from([waiter]));
                1
            }
        }
    }

    /// Takes out an item whose points have all passed.
    pub fn pop_ready(&mut self) -> Option<T> {
        loop {
            let index = self.lines.iter().position(|line| line[0].next_point().has_passed())?;
            let (item, mut points) = self.remove(index, 0)?;
            points.retain(|point| !point.has_passed());
            if points.is_empty() {
                return Some(item);
            }
            self.push(item, points);
        }
    }

    /// The points that the first item of each line waits for.
    pub fn front_points(&self) -> impl Iterator<Item = P> + '_ {
        self.lines.iter().flat_map(|line| line[0].points.iter().copied())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&T, &[P])> {
        self.lines.iter().flatten().map(|waiter| (&waiter.item, &waiter.points[..]))
    }

    /// Takes out the first item that `wanted` picks, ready or not.
    pub fn take(&mut self, wanted: impl Fn(&T) -> bool) -> Option<(T, Points<P>)> {
        let find = |(index, line): (usize, &VecDeque<Waiter<T, P>>)| {
            Some((index, line.iter().position(|waiter| wanted(&waiter.item))?))
        };
        let (index, place) = self.lines.iter().enumerate().find_map(find)?;
        self.remove(index, place)
    }

    fn remove(&mut self, index: usize, place: usize) -> Option<(T, Points<P>)> {
        let Waiter { item, points } = self.lines[index].remove(place)?;
        if self.lines[index].is_empty() {
            self.lines.remove(index);
        }
        Some((item, points))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    /// A lane's clock, and a time on it.
    impl Awaited for (&Cell<u32>, u32) {
        fn has_passed(self) -> bool {
            self.1 <= self.0.get()
        }

        fn is_on_lane_of(self, other: Self) -> bool {
            std::ptr::eq(self.0, other.0)
        }
    }

    #[test]
    fn an_item_waits_for_all_its_lanes_and_for_no_other() {
        let (slow, quick) = (Cell::new(0), Cell::new(0));
        let mut queue = PendingQueue::default();
        queue.push("both", [(&slow, 1), (&quick, 1)].into_iter().collect());
        queue.push("slow", [(&slow, 1)].into());
        queue.push("quick", [(&quick, 2)].into());
        assert_eq!(queue.pop_ready(), None);
        quick.set(2);
        assert_eq!([queue.pop_ready(), queue.pop_ready()], [Some("quick"), None]);
        slow.set(1);
        assert_eq!([queue.pop_ready(), queue.pop_ready(), queue.pop_ready()], [Some("slow"), Some("both"), None]);
    }
}
