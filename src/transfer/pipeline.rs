//! Stages host memory that the driver cannot send as it is, or not quickly.
//!
//! One core cannot copy as fast as the link. So a few threads each pack chunks into two pinned buffers in turn, or
//! unpack them, and all queue their copies on the caller's stream.

use super::helpers::{self, Queue};
use super::{Direction, host_buffer};
use crate::driver::{NativeEvent, Operand, RawStream, cpu};
use crate::error::Result;
use crate::memory::PinnedLoan;
use crate::runtime;
use crate::scalar::{Conversion, Scalar};
use crate::stream::ResolvedStream;
use crate::strided::Plan;

/// Smaller chunks leave gaps on the link, and larger ones fall out of a core's cache.
const BUFFER_BYTES: usize = 2 << 20;
/// Below this, the driver's calls for a chunk would take longer than its bytes.
const LEAST_CHUNK_BYTES: usize = 256 << 10;
/// With this many, all threads end at about the same time.
const CHUNKS_WANTED: usize = 64;
const BYTES_PER_THREAD: usize = 512 << 10;
/// Below this, waking threads costs more than it saves.
pub const LEAST_BYTES: usize = 2 << 20;
/// The same, for memory that must be packed in any case.
const LEAST_PACKED_BYTES: usize = 512 << 10;
/// Of each piece in a buffer.
const ALIGNMENT: usize = 64;

/// Elements that are dense on the device.
pub struct Piece {
    /// Its target is the device's side, whichever way the elements go.
    pub plan: Plan,
    pub device: Scalar,
    pub host: Scalar,
}

impl Piece {
    pub fn bytes(&self) -> usize {
        self.plan.count() * self.device.bytes()
    }

    /// What the CPU reads or writes, whichever is more.
    fn work_bytes(&self) -> usize {
        self.plan.count() * self.device.bytes().max(self.host.bytes())
    }

    pub fn needs_packing(&self) -> bool {
        self.device != self.host || !self.plan.is_one_run()
    }

    /// The caller of [`run`] keeps both sides.
    pub fn on_device(&self) -> Operand<usize> {
        Operand::vouched_for(self.plan.target.address)
    }

    fn pack(&self, buffer: usize, direction: Direction) {
        let mut plan = self.plan.clone();
        plan.target.address = buffer;
        match direction {
            Direction::Upload => cpu::copy(Operand::vouched_for(&plan), Conversion::wrapping(self.device, self.host)),
            Direction::Download => {
                cpu::copy_far(Operand::vouched_for(&plan.reversed()), Conversion::wrapping(self.host, self.device));
            }
        }
    }
}

/// What fills one buffer: pieces, each with its offset there.
type Chunk = Vec<(usize, Piece)>;

fn chunks_of(pieces: &[Piece], chunk_bytes: usize) -> Vec<Chunk> {
    let (mut chunks, mut used) = (Vec::<Chunk>::new(), chunk_bytes);
    for &Piece { ref plan, device, host } in pieces {
        plan.for_each_part(chunk_bytes / device.bytes(), &mut |plan| {
            let piece = Piece { plan, device, host };
            if used + piece.bytes() > chunk_bytes {
                chunks.push(Chunk::new());
                used = 0;
            }
            let start = used;
            used += piece.bytes().next_multiple_of(ALIGNMENT);
            chunks.last_mut().expect("the first piece adds one").push((start, piece));
        });
    }
    chunks
}

/// Pinned memory for one chunk.
struct Buffer {
    stream: ResolvedStream,
    memory: PinnedLoan,
    copied: NativeEvent,
    in_flight: bool,
}

impl Buffer {
    /// The device copies one while the thread works on the other. `None` when there is no pinned memory.
    fn pair(stream: ResolvedStream) -> Option<[Self; 2]> {
        let one = || -> Result<Self> {
            let copied = stream.context.life.enter()?.event()?;
            let memory = runtime::get()?.pinned.lend(stream.context.life, BUFFER_BYTES)?;
            Ok(Self { stream, memory, copied, in_flight: false })
        };
        Some([one().ok()?, one().ok()?])
    }

    fn pack(&self, chunk: &Chunk, direction: Direction) {
        chunk.iter().for_each(|(offset, piece)| piece.pack(self.memory.address() + offset, direction));
    }

    fn start_copy(&mut self, chunk: &Chunk, direction: Direction) -> Result<()> {
        for (offset, piece) in chunk {
            // Its copies are waited for before it is freed.
            let staged = Operand::vouched_for(self.memory.address() + offset);
            let (target, source) = direction.order(piece.on_device(), staged);
            self.stream.driver().copy_bytes(target, source, piece.bytes(), self.stream.raw)?;
            self.in_flight = true;
        }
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

fn upload([buffer, other]: &mut [Buffer; 2], queue: &Queue<Chunk>) -> Result<()> {
    while let Some(chunk) = queue.take() {
        buffer.pack(chunk, Direction::Upload);
        buffer.start_copy(chunk, Direction::Upload)?;
        std::mem::swap(buffer, other);
        buffer.finish_copy()?;
    }
    other.finish_copy()
}

fn download([free, arriving]: &mut [Buffer; 2], queue: &Queue<Chunk>) -> Result<()> {
    let mut awaited = None;
    loop {
        let next = queue.take();
        if let Some(chunk) = next {
            free.start_copy(chunk, Direction::Download)?;
        }
        if let Some(chunk) = awaited {
            arriving.finish_copy()?;
            arriving.pack(chunk, Direction::Download);
        }
        let Some(chunk) = next else { return Ok(()) };
        awaited = Some(chunk);
        std::mem::swap(free, arriving);
    }
}

/// On the caller's thread, and through the driver's own staging.
fn run_unpinned(stream: ResolvedStream, pieces: &[Piece], direction: Direction) -> Result<()> {
    let mut buffer = host_buffer::<u8>(pieces.iter().map(Piece::bytes).max().unwrap_or(0).min(LEAST_CHUNK_BYTES))?;
    for (_, piece) in chunks_of(pieces, LEAST_CHUNK_BYTES).iter().flatten() {
        let staged = &mut buffer[..piece.bytes()];
        if direction == Direction::Upload {
            piece.pack(staged.as_mut_ptr() as usize, direction);
            stream.driver().upload(piece.on_device(), staged, stream.raw)?;
        } else {
            stream.driver().download(staged, piece.on_device(), stream.raw)?;
            piece.pack(staged.as_ptr() as usize, direction);
        }
    }
    Ok(())
}

/// Waits.
pub fn run(stream: ResolvedStream, pieces: &[Piece], direction: Direction) -> Result<()> {
    // Earlier work on the stream may still use the host memory.
    stream.driver().synchronize_stream(stream.raw)?;
    let work_bytes: usize = pieces.iter().map(Piece::work_bytes).sum();
    let Some(mut buffers) = (work_bytes >= LEAST_PACKED_BYTES).then(|| Buffer::pair(stream)).flatten() else {
        return run_unpinned(stream, pieces, direction);
    };
    let bytes: usize = pieces.iter().map(Piece::bytes).sum();
    let chunk_bytes = (bytes / CHUNKS_WANTED).next_power_of_two().clamp(LEAST_CHUNK_BYTES, BUFFER_BYTES);
    // In any other thread, the per-thread handle names another stream.
    let helpers = if stream.raw == RawStream::PER_THREAD { 0 } else { work_bytes / BYTES_PER_THREAD };
    let work = if direction == Direction::Upload { upload } else { download };
    // A helper that cannot start leaves its share to the others.
    let help = move |queue: &Queue<Chunk>| {
        let Ok(_entered) = stream.context.life.enter_beside_captures() else { return Ok(()) };
        Buffer::pair(stream).map_or(Ok(()), |mut buffers| work(&mut buffers, queue))
    };
    helpers::share(chunks_of(pieces, chunk_bytes), helpers, |queue| work(&mut buffers, queue), help)
}
