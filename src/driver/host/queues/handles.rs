//! The handles of streams or events. The lowest free one is used again at once, as on a GPU.

use crate::driver::{Code, Status};
use std::collections::{BTreeMap, BTreeSet};

/// Handles start above the three that CUDA gives a meaning.
const STEP: usize = 16;

#[derive(Default)]
pub struct Handles<T> {
    live: BTreeMap<usize, T>,
    free: BTreeSet<usize>,
}

impl<T> Handles<T> {
    pub fn insert(&mut self, value: T) -> usize {
        let handle = self.free.pop_first().unwrap_or(STEP * (self.live.len() + 1));
        self.live.insert(handle, value);
        handle
    }

    pub fn get(&mut self, handle: usize) -> Status<&mut T> {
        self.live.get_mut(&handle).ok_or(Code::INVALID_HANDLE)
    }

    pub fn remove(&mut self, handle: usize) -> Status<T> {
        let value = self.live.remove(&handle).ok_or(Code::INVALID_HANDLE)?;
        self.free.insert(handle);
        Ok(value)
    }

    pub fn retain(&mut self, keeps: impl Fn(&T) -> bool) {
        self.live.retain(|handle, value| keeps(value) || !self.free.insert(*handle));
    }

    pub fn count(&self) -> usize {
        self.live.len()
    }
}
