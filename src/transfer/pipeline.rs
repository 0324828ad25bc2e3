//! Large transfers of pageable memory.
//!
//! One core cannot copy as fast as the link. So a few threads each convert chunks through two
//! pinned buffers, and all queue their copies on the caller's stream.

use crate::driver::{EventOptions, PooledEvent, RawStream};
use crate::error::Result;
use crate::memory::PinnedLoan;
use crate::runtime;
use crate::scalar::{Scalar, convert};
use crate::stream::ResolvedStream;
use crate::strided::Strided;
use crate::sync::Lock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

const BUFFER_BYTES: usize = 2 << 20;
/// Below this, starting threads costs more than it saves.
pub const LEAST_BYTES: usize = 12 << 20;
const BYTES_PER_WORKER: usize = 4 << 20;
const MAX_WORKERS: usize = 12;
/// Workers in the whole process. This bounds the pinned memory in use.
static FREE_SEATS: AtomicUsize = AtomicUsize::new(16);
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

pub fn pays(queue: ResolvedStream, device: &Strided, host: &[u8], host_scalar: Scalar) -> bool {
    host.len().max(device.span_bytes()) >= LEAST_BYTES
        && (device.scalar != host_scalar || !queue.driver().is_pinned(host.as_ptr() as usize))
}

struct Seat;

impl Seat {
    fn take() -> Option<Self> {
        FREE_SEATS.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(1)).ok().map(|_| Self)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        FREE_SEATS.fetch_add(1, Relaxed);
    }
}

struct Buffer {
    queue: ResolvedStream,
    memory: PinnedLoan,
    copied: PooledEvent,
    in_flight: bool,
}

impl Buffer {
    fn new(queue: ResolvedStream) -> Result<Self> {
        let copied = queue.context.life.enter()?.event(EventOptions::default())?;
        Ok(Self {
            queue,
            memory: runtime::get()?.pinned.lend(queue.context.life, BUFFER_BYTES)?,
            copied,
            in_flight: false,
        })
    }

    fn start_copy(&mut self, target: usize, source: usize, bytes: usize) -> Result<()> {
        self.queue.driver().copy_bytes(target, source, bytes, self.queue.raw)?;
        self.in_flight = true;
        Ok(self.queue.driver().record_event(self.copied.raw, self.queue.raw)?)
    }

    fn finish_copy(&mut self) -> Result<()> {
        if self.in_flight {
            self.queue.driver().synchronize_event(self.copied.raw)?;
            self.in_flight = false;
        }
        Ok(())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.in_flight
            && self.queue.driver().synchronize_stream(self.queue.raw).is_err()
            && let Ok(runtime) = runtime::get()
        {
            runtime.pinned.record_use(self.memory.address(), self.queue.lane);
        }
    }
}

/// Runs `work` on this thread and a few more. False, with nothing done, when there is no pinned memory for it.
fn run(queue: ResolvedStream, bytes: usize, work: impl Fn(&mut [Buffer; 2]) -> Result<()> + Sync) -> Result<bool> {
    let equip = || Some((Seat::take()?, [Buffer::new(queue).ok()?, Buffer::new(queue).ok()?]));
    let Some((_seat, mut buffers)) = equip() else { return Ok(false) };
    // Earlier work on the stream may still use the host memory.
    queue.driver().synchronize_stream(queue.raw)?;
    let workers =
        if queue.raw == RawStream::PER_THREAD { 1 } else { (bytes / BYTES_PER_WORKER).min(MAX_WORKERS).min(*CORES) };
    let help = || match queue.context.life.enter_beside_captures() {
        Ok(_entered) => equip().map_or(Ok(()), |(_seat, mut buffers)| work(&mut buffers)),
        Err(_) => Ok(()),
    };
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().name("thc-transfer".into()).spawn_scoped(scope, help).ok();
        let helpers: Vec<_> = (1..workers).filter_map(spawn).collect();
        let own = work(&mut buffers);
        let joined =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.fold(own, Result::and).map(|()| true)
    })
}

pub fn upload(queue: ResolvedStream, target: &Strided, source: &[u8], from: Scalar) -> Result<bool> {
    let (to, count) = (target.scalar, BUFFER_BYTES / target.scalar.bytes());
    let chunks = Mutex::new(source.chunks(count * from.bytes()).enumerate());
    run(queue, source.len().max(target.span_bytes()), |buffers| {
        loop {
            let Some((index, chunk)) = chunks.hold().next() else { break };
            let (buffer, bytes) = (&mut buffers[0], chunk.len() / from.bytes() * to.bytes());
            buffer.finish_copy()?;
            convert(&mut buffer.memory.bytes_mut()[..bytes], to, chunk, from);
            buffer.start_copy(target.address + index * BUFFER_BYTES, buffer.memory.address(), bytes)?;
            buffers.swap(0, 1);
        }
        buffers.iter_mut().try_for_each(Buffer::finish_copy)
    })
}

pub fn download(queue: ResolvedStream, target: &mut [u8], to: Scalar, source: &Strided) -> Result<bool> {
    let (from, count, bytes) =
        (source.scalar, BUFFER_BYTES / source.scalar.bytes(), target.len().max(source.span_bytes()));
    let chunks = Mutex::new(target.chunks_mut(count * to.bytes()).enumerate());
    let staged_bytes = |chunk: &[u8]| chunk.len() / to.bytes() * from.bytes();
    run(queue, bytes, |buffers| {
        let mut arriving: Option<&mut [u8]> = None;
        loop {
            let next = chunks.hold().next();
            if let Some((index, chunk)) = &next {
                buffers[0].start_copy(
                    buffers[0].memory.address(),
                    source.address + index * BUFFER_BYTES,
                    staged_bytes(chunk),
                )?;
            }
            if let Some(chunk) = arriving {
                buffers[1].finish_copy()?;
                let bytes = staged_bytes(chunk);
                convert(chunk, to, &buffers[1].memory.bytes_mut()[..bytes], from);
            }
            let Some((_, chunk)) = next else { return Ok(()) };
            arriving = Some(chunk);
            buffers.swap(0, 1);
        }
    })
}
