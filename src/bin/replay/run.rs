//! Plays a trace on the allocator, on idle streams or with work on them.

use crate::trace::{Step, StreamName, TOO_LONG, Trace};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use thc::{CurrentStream, Device, MemoryStats, Storage, Stream, measuring};

const LEAST_TIMED_PASSES: usize = 3;
const LEAST_TIMED_DURATION: Duration = Duration::from_millis(50);
/// Work on a block of this size or less would be shorter than its launch, and is left out.
const NO_WORK_BYTES: usize = 4096;
const CALIBRATION_CYCLES: u64 = 50_000_000;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// In bytes, after one step. Live bytes are as they were asked for.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub live: usize,
    pub reserved: usize,
}

pub struct Player<'a> {
    trace: &'a Trace,
    streams: Vec<Stream>,
    devices: Vec<usize>,
    /// Each live block, with the index of its stream.
    slots: Vec<Option<(Storage<u8>, usize)>>,
    /// The index of the stream that is current, and its guard.
    current: Option<(usize, CurrentStream)>,
    /// How long the work on a new block lasts. `None` for idle streams.
    cycles_a_byte: Option<f64>,
}

fn open_stream(name: &StreamName) -> thc::Result<Stream> {
    if name.number == 0 { Stream::default_of(name.device) } else { Stream::new(name.device, 0) }
}

/// How fast the device's clock runs. The first spin wakes it up.
fn cycles_a_second(stream: &Stream) -> Outcome<f64> {
    let mut time = Duration::ZERO;
    for _ in 0..2 {
        let start = measuring::clock()?;
        measuring::spin(stream, CALIBRATION_CYCLES)?;
        stream.synchronize()?;
        time = measuring::clock()? - start;
    }
    Ok(CALIBRATION_CYCLES as f64 / time.as_secs_f64())
}

impl<'a> Player<'a> {
    /// With a `gigabytes_a_second`, each allocation is followed by work that lasts as long as moving its bytes would.
    pub fn new(trace: &'a Trace, gigabytes_a_second: Option<f64>) -> Outcome<Self> {
        let mut streams = Vec::new();
        for (step, line) in trace.steps.iter().zip(&trace.lines) {
            // Streams are numbered in the order of their first use.
            if matches!(step, Step::Allocate { stream, .. } if *stream == streams.len()) {
                streams
                    .push(open_stream(&trace.streams[streams.len()]).map_err(|cause| format!("line {line}: {cause}"))?);
            }
        }
        let mut devices: Vec<usize> = streams.iter().map(Stream::device).collect();
        devices.sort_unstable();
        devices.dedup();
        if let Some(device) = devices.first() {
            Device::set_current(*device)?;
        }
        let cycles_a_byte = match (gigabytes_a_second, streams.first()) {
            (Some(rate), Some(stream)) => Some(cycles_a_second(stream)? / (rate * 1e9)),
            _ => None,
        };
        let slots = std::iter::repeat_with(|| None).take(trace.slots).collect();
        Ok(Self { trace, streams, devices, slots, current: None, cycles_a_byte })
    }

    fn make_current(&mut self, stream: usize) -> thc::Result<()> {
        if self.current.as_ref().is_none_or(|(current, _)| *current != stream) {
            self.current = None;
            self.current = Some((stream, self.streams[stream].make_current()?));
        }
        Ok(())
    }

    fn work(&self, bytes: usize, stream: usize) -> thc::Result<()> {
        match self.cycles_a_byte {
            Some(cycles) if bytes > NO_WORK_BYTES => {
                measuring::spin(&self.streams[stream], (cycles * bytes as f64) as u64)
            }
            _ => Ok(()),
        }
    }

    /// On the block's own stream. A free on another would count that one as a user, which the trace does not say.
    fn free(&mut self, slot: usize) -> thc::Result<()> {
        if let Some((_freed_after_the_switch, stream)) = self.slots[slot].take() {
            self.make_current(stream)?;
        }
        Ok(())
    }

    fn play(&mut self, index: usize) -> Outcome<()> {
        let played = match self.trace.steps[index] {
            Step::Allocate { slot, bytes, stream } => Storage::new_on(&self.streams[stream], bytes).and_then(|block| {
                self.slots[slot] = Some((block, stream));
                self.work(bytes, stream)
            }),
            Step::Free { slot } => self.free(slot),
        };
        Ok(played.map_err(|cause| format!("line {}: {cause}", self.trace.lines[index]))?)
    }

    fn free_all(&mut self) -> thc::Result<()> {
        (0..self.slots.len()).try_for_each(|slot| self.free(slot))
    }

    /// The sum of a figure over the trace's devices.
    pub fn total(&self, figure: fn(MemoryStats) -> usize) -> Outcome<usize> {
        Ok(self.devices.iter().map(|device| Device::memory_stats(*device).map(figure)).sum::<thc::Result<_>>()?)
    }

    /// From idle devices until they are idle again.
    fn timed<T>(&mut self, pass: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(Duration, T)> {
        let idle_at = |devices: &[usize]| {
            devices.iter().try_for_each(|device| Device::synchronize(*device))?;
            measuring::clock()
        };
        self.free_all()?;
        let start = idle_at(&self.devices)?;
        let outcome = pass(self)?;
        Ok((idle_at(&self.devices)? - start, outcome))
    }

    /// A pass that takes a sample after each step, and checks that no two live blocks overlap.
    pub fn checked_pass(&mut self) -> Outcome<(Duration, Vec<Sample>)> {
        self.timed(|player| {
            let (mut ends, mut live, mut samples) = (BTreeMap::new(), 0, Vec::new());
            samples.try_reserve_exact(player.trace.steps.len()).map_err(|_| TOO_LONG)?;
            for (index, step) in player.trace.steps.iter().enumerate() {
                let (Step::Allocate { slot, .. } | Step::Free { slot }) = *step;
                if let Some((freed, _)) = &player.slots[slot] {
                    ends.remove(&measuring::address(freed));
                    live -= freed.len();
                }
                player.play(index)?;
                if let Some((block, _)) = &player.slots[slot]
                    && !block.is_empty()
                {
                    let (start, end) = (measuring::address(block), measuring::address(block) + block.len());
                    if ends.range(..end).next_back().is_some_and(|(_, other_end)| *other_end > start) {
                        let line = player.trace.lines[index];
                        return Err(format!("line {line}: the block at {start:#x} overlaps a live one").into());
                    }
                    ends.insert(start, end);
                    live += block.len();
                }
                samples.push(Sample { live, reserved: player.total(|stats| stats.reserved)? });
            }
            Ok(samples)
        })
    }

    pub fn pass(&mut self) -> Outcome<Duration> {
        let (time, ()) = self.timed(|player| (0..player.trace.steps.len()).try_for_each(|index| player.play(index)))?;
        Ok(time)
    }

    /// The work alone, with no allocation.
    pub fn pass_without_allocator(&mut self) -> Outcome<Duration> {
        let (time, ()) = self.timed(|player| {
            for step in &player.trace.steps {
                if let Step::Allocate { bytes, stream, .. } = *step {
                    player.work(bytes, stream)?;
                }
            }
            Ok(())
        })?;
        Ok(time)
    }

    /// The median of further passes over the warm cache, in real time.
    pub fn nanoseconds_a_step(&mut self) -> Outcome<f64> {
        let (started, mut passes) = (Instant::now(), Vec::new());
        while passes.len() < LEAST_TIMED_PASSES || started.elapsed() < LEAST_TIMED_DURATION {
            self.free_all()?;
            let start = Instant::now();
            (0..self.trace.steps.len()).try_for_each(|index| self.play(index))?;
            passes.push(start.elapsed());
        }
        passes.sort_unstable();
        Ok(passes[passes.len() / 2].as_nanos() as f64 / self.trace.steps.len() as f64)
    }
}
