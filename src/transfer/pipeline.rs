//! Large transfers of pageable memory.
//!
//! One core cannot copy as fast as the link. So a few threads each convert chunks through two
//! pinned buffers, and all queue their copies on the caller's stream.

use crate::driver::{NativeEvent, Operand, RawStream, copy_uncached};
use crate::error::Result;
use crate::memory::PinnedLoan;
use crate::runtime;
use crate::scalar::{Scalar, convert};
use crate::stream::ResolvedStream;
use crate::strided::Strided;
use crate::sync::Lock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

/// Smaller chunks leave gaps on the link, and larger ones fall out of a core's cache.
const BUFFER_BYTES: usize = 2 << 20;
/// Below this, starting threads costs more than it saves.
pub const LEAST_BYTES: usize = 12 << 20;
const BYTES_PER_WORKER: usize = 4 << 20;
/// Enough to fill the link when each core manages only about 3 GB/s, as on a server whose memory is busy.
const MAX_WORKERS: usize = 16;
/// Workers in the whole process. This bounds the pinned memory in use, and leaves a few for a second transfer.
static FREE_SEATS: AtomicUsize = AtomicUsize::new(MAX_WORKERS + 4);
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Whether the pipeline is faster than the driver, which is at its best with pinned memory that needs no conversion.
pub fn pays(stream: ResolvedStream, device: &Strided, host: &[u8], host_scalar: Scalar) -> bool {
    host.len().max(device.span_bytes()) >= LEAST_BYTES
        && (device.scalar != host_scalar || !stream.driver().is_pinned(host.as_ptr() as usize))
}

/// The right to be one of the process's workers.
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

/// Pinned memory for one chunk.
struct Buffer {
    stream: ResolvedStream,
    memory: PinnedLoan,
    copied: NativeEvent,
    in_flight: bool,
}

impl Buffer {
    fn new(stream: ResolvedStream) -> Result<Self> {
        let copied = stream.context.life.enter()?.event()?;
        Ok(Self {
            stream,
            memory: runtime::get()?.pinned.lend(stream.context.life, BUFFER_BYTES)?,
            copied,
            in_flight: false,
        })
    }

    /// Its copies are waited for before it is freed.
    fn operand(&self) -> Operand<usize> {
        Operand::vouched_for(self.memory.address())
    }

    fn start_copy(&mut self, target: Operand<usize>, source: Operand<usize>, bytes: usize) -> Result<()> {
        self.stream.driver().copy_bytes(target, source, bytes, self.stream.raw)?;
        self.in_flight = true;
        Ok(self.copied.record(self.stream.raw).map(drop)?)
    }

    fn finish_copy(&mut self) -> Result<()> {
        if self.in_flight {
            self.stream.driver().synchronize_event(self.copied.raw)?;
            self.in_flight = false;
        }
        Ok(())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // After an error a copy may still be running. If it cannot be waited for, the cache must hold the block back.
        if self.in_flight
            && self.stream.driver().synchronize_stream(self.stream.raw).is_err()
            && let Ok(runtime) = runtime::get()
        {
            runtime.pinned.add_user_of(self.memory.address(), self.stream.lane);
        }
    }
}

/// What one thread needs. The device copies one buffer while the thread works on the other.
struct Worker {
    buffers: [Buffer; 2],
    _seat: Seat,
}

impl Worker {
    /// `None` when there is no seat or no pinned memory.
    fn new(stream: ResolvedStream) -> Option<Self> {
        let seat = Seat::take()?;
        Some(Self { buffers: [Buffer::new(stream).ok()?, Buffer::new(stream).ok()?], _seat: seat })
    }
}

fn worker_count(stream: ResolvedStream, bytes: usize) -> usize {
    if stream.raw == RawStream::PER_THREAD {
        // In any other thread, this handle names another stream.
        return 1;
    }
    (bytes / BYTES_PER_WORKER).min(MAX_WORKERS).min(*CORES)
}

/// Runs `work` on this thread and a few more. False, with nothing done, when this thread cannot be a [`Worker`].
fn run(stream: ResolvedStream, bytes: usize, work: impl Fn(&mut [Buffer; 2]) -> Result<()> + Sync) -> Result<bool> {
    let Some(mut own) = Worker::new(stream) else { return Ok(false) };
    // Earlier work on the stream may still use the host memory.
    stream.driver().synchronize_stream(stream.raw)?;
    // A helper that cannot start leaves its share to the others.
    let help = || {
        let Ok(_entered) = stream.context.life.enter_beside_captures() else { return Ok(()) };
        let Some(mut worker) = Worker::new(stream) else { return Ok(()) };
        work(&mut worker.buffers)
    };
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().name("thc-transfer".into()).spawn_scoped(scope, help).ok();
        let helpers: Vec<_> = (1..worker_count(stream, bytes)).filter_map(spawn).collect();
        let mut outcome = work(&mut own.buffers);
        for helper in helpers {
            let helped = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome = outcome.and(helped);
        }
        outcome.map(|()| true)
    })
}

/// False, with nothing done, when the pipeline is not available.
pub fn upload(stream: ResolvedStream, target: Operand<&Strided>, source: &[u8], from: Scalar) -> Result<bool> {
    let to = target.scalar;
    let chunk_elements = BUFFER_BYTES / to.bytes();
    let chunks = Mutex::new(source.chunks(chunk_elements * from.bytes()).enumerate());
    run(stream, source.len().max(target.span_bytes()), |[buffer, other]| {
        loop {
            // Not `while let`, which would keep the lock for the whole body.
            let Some((index, chunk)) = chunks.hold().next() else { break };
            let bytes = chunk.len() / from.bytes() * to.bytes();
            buffer.finish_copy()?;
            convert(&mut buffer.memory.bytes_mut()[..bytes], to, chunk, from);
            buffer.start_copy(target.start().offset(index * BUFFER_BYTES), buffer.operand(), bytes)?;
            std::mem::swap(buffer, other);
        }
        buffer.finish_copy()?;
        other.finish_copy()
    })
}

/// False, with nothing done, when the pipeline is not available.
pub fn download(stream: ResolvedStream, target: &mut [u8], to: Scalar, source: Operand<&Strided>) -> Result<bool> {
    let from = source.scalar;
    let chunk_elements = BUFFER_BYTES / from.bytes();
    let bytes = target.len().max(source.span_bytes());
    let chunks = Mutex::new(target.chunks_mut(chunk_elements * to.bytes()).enumerate());
    let staged_bytes = |chunk: &[u8]| chunk.len() / to.bytes() * from.bytes();
    run(stream, bytes, |[free, arriving]| {
        // The part of the target whose data is on its way into `arriving`.
        let mut awaited: Option<&mut [u8]> = None;
        loop {
            let next = chunks.hold().next();
            if let Some((index, chunk)) = &next {
                free.start_copy(free.operand(), source.start().offset(index * BUFFER_BYTES), staged_bytes(chunk))?;
            }
            if let Some(chunk) = awaited {
                arriving.finish_copy()?;
                let staged = &arriving.memory.bytes_mut()[..staged_bytes(chunk)];
                if to == from {
                    copy_uncached(chunk, staged);
                } else {
                    convert(chunk, to, staged, from);
                }
            }
            let Some((_, chunk)) = next else { return Ok(()) };
            awaited = Some(chunk);
            std::mem::swap(free, arriving);
        }
    })
}
