//! Stages host memory that the driver cannot send as it is, or not quickly.
//!
//! One core cannot copy as fast as the link. So several threads pack chunks into pinned buffers, or unpack them, while
//! other chunks cross. Only the caller calls the driver: threads that contend for its lock sleep, for longer than a
//! chunk takes.

use super::copiers::{Copiers, LEAST_SHARED_BYTES, Ticket};
use super::{Direction, host_buffer};
use crate::driver::{NativeEvent, Operand, cpu};
use crate::error::Result;
use crate::memory::PinnedLoan;
use crate::runtime;
use crate::scalar::{Conversion, Scalar};
use crate::stream::ResolvedStream;
use crate::strided::Plan;
use crossbeam_utils::Backoff;
use std::collections::VecDeque;

/// Smaller chunks leave gaps on the link.
const BUFFER_BYTES: usize = 2 << 20;
/// Enough that the link and every thread have work.
const MOST_BUFFERS: usize = 16;
/// Below this, the driver's calls for a chunk would take longer than its bytes.
const LEAST_CHUNK_BYTES: usize = 512 << 10;
/// With this many, copying and crossing overlap for most of the time.
const CHUNKS_WANTED: usize = 8;
/// Below this, the driver's own staging is as quick, for memory that needs no packing.
pub const LEAST_BYTES: usize = 1 << 20;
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
    pub fn work_bytes(&self) -> usize {
        self.plan.count() * self.device.bytes().max(self.host.bytes())
    }

    pub fn needs_packing(&self) -> bool {
        self.device != self.host || !self.plan.is_one_run()
    }

    /// The caller of [`run`] keeps both sides.
    pub fn on_device(&self) -> Operand<usize> {
        Operand::vouched_for(self.plan.target.address)
    }

    /// The CPU's copy, to or from `buffer`.
    fn packing(&self, buffer: usize, direction: Direction) -> (Plan, Conversion) {
        let mut plan = self.plan.clone();
        plan.target.address = buffer;
        match direction {
            Direction::Upload => (plan, Conversion::wrapping(self.device, self.host)),
            Direction::Download => (plan.reversed(), Conversion::wrapping(self.host, self.device)),
        }
    }

    fn pack(&self, buffer: usize, direction: Direction) {
        let (plan, conversion) = self.packing(buffer, direction);
        cpu::copy(Operand::vouched_for(&plan), conversion);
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

/// Pinned memory, with the chunk that is passing through it.
struct Buffer {
    stream: ResolvedStream,
    memory: PinnedLoan,
    chunk: Chunk,
    packed: Ticket,
    crossed: NativeEvent,
    in_flight: bool,
}

impl Buffer {
    /// `None` when there is no pinned memory.
    fn new(stream: ResolvedStream) -> Option<Self> {
        let crossed = stream.context.life.enter().ok()?.event().ok()?;
        let memory = runtime::get().ok()?.pinned.lend(stream.context.life, BUFFER_BYTES).ok()?;
        Some(Self { stream, memory, chunk: Chunk::new(), packed: Ticket::default(), crossed, in_flight: false })
    }

    fn start_packing(&self, copiers: &Copiers, direction: Direction) {
        for (offset, piece) in &self.chunk {
            let (plan, conversion) = piece.packing(self.memory.address() + offset, direction);
            copiers.give(&plan, conversion, &self.packed);
        }
    }

    fn start_crossing(&mut self, direction: Direction) -> Result<()> {
        for (offset, piece) in &self.chunk {
            // Its copies are waited for before it is freed.
            let staged = Operand::vouched_for(self.memory.address() + offset);
            let (target, source) = direction.order(piece.on_device(), staged);
            self.stream.driver().copy_bytes(target, source, piece.bytes(), self.stream.raw)?;
            self.in_flight = true;
        }
        Ok(self.crossed.record(self.stream.raw).map(drop)?)
    }

    fn has_crossed(&mut self, may_wait: bool) -> Result<bool> {
        let (driver, event) = (self.stream.driver(), self.crossed.raw);
        self.in_flight =
            if may_wait { driver.synchronize_event(event).map(|()| false)? } else { !driver.query_event(event)? };
        Ok(!self.in_flight)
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

/// A chunk is packed and then crosses, or crosses and is then unpacked.
struct Pipeline {
    /// First, so that its threads are done before the buffers go.
    copiers: Copiers,
    stream: ResolvedStream,
    direction: Direction,
    /// The buffers, by what they wait for.
    free: Vec<Buffer>,
    packing: Vec<Buffer>,
    crossing: VecDeque<Buffer>,
}

impl Pipeline {
    fn run(mut self, chunks: Vec<Chunk>) -> Result<()> {
        let (mut chunks, backoff, is_upload) =
            (chunks.into_iter(), Backoff::new(), self.direction == Direction::Upload);
        let mut to_make = MOST_BUFFERS - self.free.len();
        while chunks.len() + self.packing.len() + self.crossing.len() > 0 {
            if chunks.len() > 0 && self.free.is_empty() && to_make > 0 {
                self.free.extend(Buffer::new(self.stream));
                to_make -= 1;
            }
            if let Some(at) = self.packing.iter_mut().position(|buffer| buffer.packed.is_done()) {
                let buffer = self.packing.remove(at);
                if is_upload { self.cross(buffer)? } else { self.free.push(buffer) }
            } else if chunks.len() > 0
                && let Some(mut buffer) = self.free.pop()
            {
                buffer.chunk = chunks.next().expect("one is left");
                if is_upload { self.pack(buffer) } else { self.cross(buffer)? }
            } else if let Some(buffer) = self.take_crossed()? {
                if is_upload { self.free.push(buffer) } else { self.pack(buffer) }
            } else {
                self.copiers.work(&backoff);
            }
        }
        self.copiers.outcome()
    }

    fn pack(&mut self, buffer: Buffer) {
        self.packing.push(buffer);
        self.packing[self.packing.len() - 1].start_packing(&self.copiers, self.direction);
    }

    fn cross(&mut self, mut buffer: Buffer) -> Result<()> {
        buffer.start_crossing(self.direction).map(|()| self.crossing.push_back(buffer))
    }

    /// Waits if the CPU has nothing to do.
    fn take_crossed(&mut self) -> Result<Option<Buffer>> {
        let Some(oldest) = self.crossing.front_mut() else { return Ok(None) };
        Ok(if oldest.has_crossed(self.packing.is_empty())? { self.crossing.pop_front() } else { None })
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
    if work_bytes < LEAST_SHARED_BYTES {
        return run_unpinned(stream, pieces, direction);
    }
    let copiers = Copiers::for_bytes(work_bytes, Some(direction));
    let Some(buffer) = Buffer::new(stream) else { return run_unpinned(stream, pieces, direction) };
    let bytes: usize = pieces.iter().map(Piece::bytes).sum();
    let chunk_bytes = (bytes / CHUNKS_WANTED).next_power_of_two().clamp(LEAST_CHUNK_BYTES, BUFFER_BYTES);
    let pipeline =
        Pipeline { copiers, stream, direction, free: vec![buffer], packing: Vec::new(), crossing: VecDeque::new() };
    pipeline.run(chunks_of(pieces, chunk_bytes))
}
