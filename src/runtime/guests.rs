//! Contexts that the caller made, such as PyCUDA's or a green one. Each has a cache of its own, as a primary one does.

use super::Runtime;
use super::context::{Context, DeviceSlot};
use crate::config::MAX_DEVICES;
use crate::driver::{Allocation, RawContext, Status};
use crate::error::{Error, Result};
use crate::sync::Lock;
use crossbeam_utils::atomic::AtomicCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

static ANY_SEEN: AtomicBool = AtomicBool::new(false);
static ARE_SEVERAL: AtomicBool = AtomicBool::new(false);

/// Most programs have no such context, and so never pay for a look at which one is current.
#[inline(always)]
pub fn have_been_seen() -> bool {
    ANY_SEEN.load(Relaxed)
}

pub(super) fn note_several_contexts() {
    ARE_SEVERAL.store(true, Relaxed);
}

/// False with one device and no such context.
#[inline(always)]
pub fn may_be_several_contexts() -> bool {
    ARE_SEVERAL.load(Relaxed)
}

pub struct Guests {
    /// By number. The numbers of the devices stay empty.
    by_number: [AtomicCell<Option<&'static Context>>; MAX_DEVICES],
    /// No number from here on has been used, so a program with no such context looks at none.
    numbers_end: AtomicUsize,
    /// All there have been. Also taken while one is added or forgotten.
    lives: Mutex<Vec<&'static Context>>,
}

impl Default for Guests {
    fn default() -> Self {
        Self {
            by_number: [const { AtomicCell::new(None) }; MAX_DEVICES],
            numbers_end: 0.into(),
            lives: Mutex::default(),
        }
    }
}

impl Guests {
    /// Some may have been destroyed.
    pub fn latest(&self) -> impl Iterator<Item = &'static Context> + '_ {
        self.by_number[..self.numbers_end.load(Acquire)].iter().filter_map(AtomicCell::load)
    }
}

impl Runtime {
    /// The last known context of each device, and the callers' own. Asks the driver nothing.
    pub fn latest_contexts(&self) -> impl Iterator<Item = &'static Context> + '_ {
        self.devices.iter().filter_map(DeviceSlot::latest).chain(self.guests.latest())
    }

    pub fn context_numbered(&self, number: usize) -> Option<&'static Context> {
        self.devices.get(number).map_or_else(|| self.guests.by_number[number].load(), DeviceSlot::latest)
    }

    /// The callers' contexts that still live. The caches of the others forget their memory.
    pub fn live_guests(&self) -> impl Iterator<Item = &'static Context> + '_ {
        for guest in self.guests.latest().filter(|guest| guest.life.was_reset()) {
            let lives = self.guests.lives.hold();
            if !guest.cache.is_forgotten() {
                let (on_device, pinned) = guest.forget(self.pinned);
                self.guests.by_number[guest.life.number].store(None);
                drop(lives);
                self.free_leftovers(guest.device(), &on_device, &pinned);
            }
        }
        self.guests.latest()
    }

    /// Asks the driver which of them still live.
    pub fn live_contexts(&self) -> impl Iterator<Item = &'static Context> + '_ {
        let primaries = self.devices.iter().filter_map(|device| device.existing().unwrap_or_else(|_| device.latest()));
        primaries.chain(self.live_guests())
    }

    /// What a green context allocated belongs to the device's primary context, and so outlives it.
    pub fn free_leftovers(&self, device: usize, on_device: &[Allocation], pinned: &[Allocation]) {
        let exists = |allocation: &&Allocation| allocation.exists(self.driver);
        if on_device.iter().chain(pinned).any(|allocation| exists(&allocation))
            && let Ok(primary) = self.context_of(device)
            && let Ok(entered) = primary.life.enter_beside_captures()
        {
            for allocation in on_device.iter().filter(exists) {
                let _ = entered.driver().free(allocation.address);
            }
            for allocation in pinned.iter().filter(exists) {
                let _ = entered.driver().free_pinned(allocation.address);
            }
        }
    }

    /// What we have for a live context, whether it is a primary one or not.
    #[cold]
    pub fn context_with_handle(&self, raw: RawContext) -> Result<&'static Context> {
        let id = self.driver.context_id(raw)?;
        if let Some(known) = self.latest_contexts().find(|context| context.life.id == id) {
            return Ok(known);
        }
        let device = self.device(self.device_of_context(raw)? as i32)?;
        if self.driver.is_primary_context(device.index, raw)? {
            return self.context_of(device.index);
        }
        let live_count = self.live_guests().count();
        let mut lives = self.guests.lives.hold();
        if let Some(added_meanwhile) = self.guests.latest().find(|guest| guest.life.id == id) {
            return Ok(added_meanwhile);
        }
        let Some(number) =
            (self.devices.len()..MAX_DEVICES).find(|number| self.guests.by_number[*number].load().is_none())
        else {
            return Err(Error::state(format!(
                "too many CUDA contexts: {live_count} of the caller's own are in use already"
            )));
        };
        let guest = device.new_context(raw, number)?;
        lives.push(guest);
        ANY_SEEN.store(true, Relaxed);
        note_several_contexts();
        self.guests.by_number[number].store(Some(guest));
        self.guests.numbers_end.fetch_max(number + 1, Release);
        Ok(guest)
    }

    fn device_of_context(&self, raw: RawContext) -> Status<usize> {
        let previous = self.driver.current_context()?;
        self.driver.set_current_context(raw)?;
        let device = self.driver.current_device();
        self.driver.set_current_context(previous).and(device)
    }
}
