//! What belongs to one `THCState`: indexed streams, scratch space, handles, generators and which peers it may use.
//!
//! Each is made on first use, so that a state creates no context on a device that it never uses.

mod blas;
mod handles;

use crate::driver::math_library::MathLibrary;
use crate::error::{Error, Result};
use crate::handle::Owned;
use crate::memory::CurrentLane;
use crate::runtime::context::{Builtin, Context};
use crate::runtime::device;
use crate::stream::chosen::{self, ClassicState};
use crate::stream::{Stream, current, default_stream};
use crate::sync::Lock;
use crate::{allocator, runtime};
use handles::Handles;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

const MAX_INDEXED_STREAMS: usize = 1 << 16;

#[derive(Default)]
struct Contents {
    /// The flags of streams 1, 2 and so on.
    flags: Vec<u32>,
    /// By device and index.
    streams: BTreeMap<(usize, usize), Owned<Stream>>,
    /// By device and stream index: the address, and the context that it is valid in.
    scratch: BTreeMap<(usize, usize), (&'static Context, usize)>,
}

pub struct Resources {
    key: usize,
    /// A classic state has current streams of its own. See Note: streams and states.
    is_classic: bool,
    lifetime: Arc<()>,
    contents: Mutex<Contents>,
    pub blas_handles: Handles,
    pub sparse_handles: Handles,
    /// The address of the original THC's random generators, or 0 before their first use.
    pub generators: AtomicUsize,
}

/// As in THC: room for a reduction's partial results.
pub fn scratch_bytes(device: i32) -> Result<usize> {
    Ok((16 * runtime::get()?.device(device)?.info.multiprocessors).max(128 << 10))
}

impl Resources {
    pub fn new(key: usize, is_classic: bool) -> Self {
        Self {
            key,
            is_classic,
            lifetime: Arc::new(()),
            contents: Mutex::default(),
            blas_handles: Handles::new(MathLibrary::Blas),
            sparse_handles: Handles::new(MathLibrary::Sparse),
            generators: AtomicUsize::new(0),
        }
    }

    fn as_classic(&self) -> Option<ClassicState> {
        self.is_classic.then(|| ClassicState { key: self.key, lifetime: Arc::downgrade(&self.lifetime) })
    }

    /// Makes `stream` this thread's current one on its device.
    pub fn set_current(&self, stream: &'static Stream) -> Result<()> {
        match self.as_classic() {
            Some(state) => chosen::choose_for(&state, stream),
            None => current::exchange(stream).map(drop),
        }
    }

    pub fn stream_count(&self) -> usize {
        self.contents.hold().flags.len()
    }

    /// Never lowers the count.
    pub fn reserve_streams(&self, count: i32, non_blocking: bool) -> Result<()> {
        let Some(count) = usize::try_from(count).ok().filter(|count| *count <= MAX_INDEXED_STREAMS) else {
            return Err(Error::argument(
                2,
                format!("invalid number of streams: {count} is not in [0, {MAX_INDEXED_STREAMS}]"),
            ));
        };
        let flags = &mut self.contents.hold().flags;
        flags.resize(count.max(flags.len()), non_blocking.into());
        Ok(())
    }

    fn checked_index(&self, index: i32, phrase: &str) -> Result<usize> {
        let count = self.stream_count();
        let valid = usize::try_from(index).ok().filter(|index| *index <= count);
        valid.ok_or_else(|| Error::invalid(format!("{index} is not a {phrase}, valid range is: (0, {count})")))
    }

    pub fn stream(&self, device: i32, index: i32) -> Result<Owned<Stream>> {
        let (device, index) = (runtime::get()?.device(device)?.index, self.checked_index(index, "stream")?);
        if index == 0 {
            return Ok(Owned::share(default_stream(device)));
        }
        let mut contents = self.contents.hold();
        if let Some(stream) = contents.streams.get(&(device, index)).filter(|stream| !stream.is_stale()) {
            return Ok(stream.clone());
        }
        let stream = Stream::new_indexed(device as i32, contents.flags.get(index - 1).copied().unwrap_or(0))?;
        contents.streams.insert((device, index), stream.clone());
        Ok(stream)
    }

    /// Makes the indexed stream this thread's current one on every device.
    pub fn set_current_index(self: &Arc<Self>, index: i32) -> Result<()> {
        self.checked_index(index, "valid stream")?;
        // The current device's stream is made now, so that a failure changes nothing.
        self.stream(device::CURRENT, index)?;
        let weak = Arc::downgrade(self);
        let chooser = Rc::new(move |device| match weak.upgrade() {
            Some(resources) => resources.stream(device as i32, index),
            None => Ok(Owned::share(default_stream(device))),
        });
        chosen::choose_everywhere(Some(chooser), self.as_classic().as_ref(), runtime::get()?.devices.len());
        Ok(())
    }

    /// `None` when the current stream is not one of this state's.
    pub fn current_index(&self) -> Result<Option<usize>> {
        let stream = current::get(device::CURRENT)?;
        if stream.raw().is_default() {
            return Ok(Some(0));
        }
        let contents = self.contents.hold();
        let found = contents.streams.iter().find(|(_, indexed)| std::ptr::eq(indexed.object(), stream));
        Ok(found.map(|((_device, index), _)| *index))
    }

    pub fn scratch(&self, device: i32, index: i32, from: Builtin) -> Result<usize> {
        let stream = self.stream(device, index)?.enter()?.0;
        let key = (stream.context.device(), index as usize);
        let mut contents = self.contents.hold();
        if let Some((context, address)) = contents.scratch.get(&key)
            && context.is(stream.context)
        {
            return Ok(*address);
        }
        let address = stream.context.allocate(from, scratch_bytes(key.0 as i32)?, stream.home().requester())?;
        contents.scratch.insert(key, (stream.context, address));
        Ok(address)
    }

    /// As in THC, asking turns the access on where it is possible and was not refused.
    pub fn peer_access(&self, device: i32, peer: i32) -> Result<bool> {
        let runtime = runtime::get()?;
        let (device, peer) = (runtime.device(device)?.index, runtime.device(peer)?.index);
        if device == peer {
            return Ok(true);
        }
        if runtime.is_peer_refused(device, peer) || !runtime.driver.can_access_peer(device, peer)? {
            return Ok(false);
        }
        Ok(runtime.enable_peer(runtime.context(device as i32)?, runtime.context(peer as i32)?)?)
    }

    /// As in THC, a refusal turns the access off for the whole process. It ends with this state.
    pub fn set_peer_access(&self, device: i32, peer: i32, allowed: bool) -> Result<()> {
        let runtime = runtime::get()?;
        let (device, peer) = (runtime.device(device)?.index, runtime.device(peer)?.index);
        if device == peer {
            if !allowed {
                return Err(Error::invalid(format!(
                    "cannot enable or disable p2p access for the same device, {device}"
                )));
            }
        } else if !allowed {
            runtime.refuse_peer(device, peer, self.key)?;
        } else {
            runtime.allow_peer(device, peer);
            if !self.peer_access(device as i32, peer as i32)? {
                return Err(Error::state(format!("p2p access not supported for {device} accessing {peer}")));
            }
        }
        Ok(())
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        let Some(runtime) = runtime::for_freeing() else { return };
        runtime.end_refusals_of(self.key);
        chosen::end_choices_of(self.key);
        let contents = self.contents.hold();
        for (context, address) in contents.scratch.values() {
            if context.life.was_reset() {
                allocator::free_after_context(context, *address);
            } else {
                let _ = allocator::free(*address, CurrentLane::MayUseBlock);
            }
        }
        for stream in contents.streams.values() {
            chosen::abandon(stream);
        }
    }
}
