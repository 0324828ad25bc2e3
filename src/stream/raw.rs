//! Callers' native streams, which have no stream object. Among them is each thread's own, which ends with the thread.

use super::chosen;
use crate::driver::{Entered, RawStream, Status, process};
use crate::memory::{Lane, Shelf};
use crate::runtime::context::Context;
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The lanes of this thread's per-thread stream, one for each context.
struct PerThreadLanes(RefCell<Vec<(&'static Context, &'static Lane)>>);

thread_local! {
    /// Thread-locals are dropped before the destructors of pthread keys run, among which is the driver's.
    static PER_THREAD_LANES: PerThreadLanes = const { PerThreadLanes(RefCell::new(Vec::new())) };
}

impl Drop for PerThreadLanes {
    fn drop(&mut self) {
        // The main thread gets here at exit, and its exit handlers may still queue work.
        if process::is_running() && !process::is_main_thread() {
            chosen::set_home(None);
            for (context, lane) in self.0.take() {
                context.cache.lanes.end_per_thread_stream(lane);
            }
        }
    }
}

/// The lane of a native stream of the entered context. `shelf` is the calling thread's.
#[inline(always)]
pub fn lane_of_raw(
    context: &'static Context,
    entered: &Entered,
    stream: RawStream,
    shelf: Option<&Shelf>,
) -> Status<&'static Lane> {
    let lane = context.cache.lane_of(entered, stream, shelf)?;
    if stream == RawStream::PER_THREAD && lane.is_ordered() {
        end_with_thread(context, lane);
    }
    Ok(lane)
}

#[inline(never)]
fn end_with_thread(context: &'static Context, lane: &'static Lane) {
    // If the thread is too far gone for that, the lane's memory waits for a synchronise.
    let _ = PER_THREAD_LANES.try_with(|lanes| {
        let mut lanes = lanes.0.borrow_mut();
        if !lanes.iter().any(|(_, known)| std::ptr::eq(*known, lane)) {
            lanes.push((context, lane));
        }
    });
}

static PER_THREAD_DEFAULT: AtomicBool = AtomicBool::new(false);

/// Some of the program takes stream 0 for its thread's own. So from now on each thread allocates for the default stream
/// on the lane of its own. That lane covers our work on the NULL stream too, as the two wait for each other.
pub fn note_per_thread_default() {
    PER_THREAD_DEFAULT.store(true, Relaxed);
}

#[inline(always)]
pub(super) fn is_per_thread_default() -> bool {
    PER_THREAD_DEFAULT.load(Relaxed)
}

/// The lane that this thread's blocks for the default stream belong to.
pub(super) fn default_lane(context: &'static Context) -> Status<&'static Lane> {
    if is_per_thread_default() { per_thread_lane(context) } else { Ok(context.cache.lanes.default_lane()) }
}

pub(super) fn per_thread_lane(context: &'static Context) -> Status<&'static Lane> {
    lane_of_raw(context, &context.life.enter()?, RawStream::PER_THREAD, None)
}
