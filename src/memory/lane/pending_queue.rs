//! Freed blocks that wait for streams to pass them. The device caches and the pinned cache each keep theirs here.

use super::{LanePoint, Points};
use std::collections::VecDeque;

struct Waiter<T> {
    item: T,
    /// Those still to pass. Never empty.
    points: Points,
}

impl<T> Waiter<T> {
    /// The point that decides which line it stands in.
    fn next_point(&self) -> LanePoint {
        self.points[self.points.len() - 1]
    }
}

/// One line for each lane that is waited for, so that a slow stream delays only the blocks that it uses.
pub struct PendingQueue<T> {
    /// None is empty.
    lines: Vec<VecDeque<Waiter<T>>>,
}

impl<T> Default for PendingQueue<T> {
    fn default() -> Self {
        Self { lines: Vec::new() }
    }
}

impl<T> PendingQueue<T> {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// `points` must not be empty. Gives the length of the line that the item has joined.
    pub fn push(&mut self, item: T, points: Points) -> usize {
        let waiter = Waiter { item, points };
        let known = self.lines.iter().position(|line| line[0].next_point().is_on_lane_of(waiter.next_point()));
        let index = known.unwrap_or_else(|| {
            self.lines.push(VecDeque::new());
            self.lines.len() - 1
        });
        self.lines[index].push_back(waiter);
        self.lines[index].len()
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

    /// The points that up to `count` lines wait for next. The lines take turns.
    pub fn next_points(&mut self, count: usize) -> Vec<LanePoint> {
        let points: Vec<_> = self.lines.iter().take(count).map(|line| line[0].next_point()).collect();
        self.lines.rotate_left(points.len());
        points
    }

    pub fn iter(&self) -> impl Iterator<Item = (&T, &[LanePoint])> {
        self.lines.iter().flatten().map(|waiter| (&waiter.item, &waiter.points[..]))
    }

    /// Takes out the first item that `wanted` picks, ready or not.
    pub fn take(&mut self, wanted: impl Fn(&T) -> bool) -> Option<(T, Points)> {
        let place_in = |line: &VecDeque<Waiter<T>>| line.iter().position(|waiter| wanted(&waiter.item));
        let (index, place) = self.lines.iter().enumerate().find_map(|(index, line)| Some((index, place_in(line)?)))?;
        self.remove(index, place)
    }

    fn remove(&mut self, index: usize, place: usize) -> Option<(T, Points)> {
        let Waiter { item, points } = self.lines[index].remove(place)?;
        if self.lines[index].is_empty() {
            self.lines.remove(index);
        }
        Some((item, points))
    }
}
