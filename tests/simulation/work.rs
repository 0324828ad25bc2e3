//! Operations that read and write buffers: the program's own kernels, and the library's fills and copies.

use crate::allocation::{Buffer, Memory};
use crate::contents::{self, Contents};
use crate::order::{Clock, Moment, StreamId, Use};
use crate::world::{Flaw, World};
use std::ops::Range;
use thc::testing::{self, Pinned};
use thc::{CurrentStream, Device};

/// Fills and copies touch every word, so they keep to buffers up to this size.
const MOST_WORDS: usize = 8192;

fn is_small_storage(buffer: &Buffer) -> bool {
    buffer.is_storage() && buffer.words <= MOST_WORDS
}

impl World {
    /// With no stream, the CPU uses the memory now.
    pub fn check_use(&self, addresses: Range<usize>, writes: bool, stream: Option<StreamId>) -> Use {
        let (what, cpu) = (Use { addresses, writes, operation: self.operation }, Clock::default());
        if self.check_order {
            self.outstanding
                .check(self.controls, &what, stream.map_or(&cpu, |stream| &self.streams[stream].clock))
                .unwrap();
        }
        what
    }

    /// For work that has just been queued.
    pub fn queue_use(&mut self, addresses: Range<usize>, writes: bool, stream: StreamId) -> Moment {
        let moment = self.next_moment(stream);
        let what = self.check_use(addresses, writes, Some(stream));
        self.outstanding.add(self.controls, self.streams[stream].place(), what, moment);
        moment
    }

    pub fn queue_access(&mut self, index: usize, stream: StreamId, writes: bool) {
        let moment = self.queue_use(self.buffers[index].addresses(), writes, stream);
        let buffer = &mut self.buffers[index];
        if writes {
            (buffer.last_write, buffer.reads) = (moment, Vec::new());
        } else {
            buffer.reads.push(moment);
        }
    }

    /// Waits for the buffer's earlier uses. Readers do not wait for each other.
    pub fn prepare(&mut self, index: usize, stream: StreamId, writes: bool) {
        let buffer = &self.buffers[index];
        let earlier: Vec<_> = buffer.reads.iter().filter(|_| writes).chain([&buffer.last_write]).copied().collect();
        earlier.into_iter().for_each(|moment| self.wait_until(stream, moment));
        // A wait of the library's may have made one needless, and with it the waits for what that one followed.
        self.learn_allocators_waits(stream, &self.buffers[index].addresses());
    }

    /// Picks a stream for a call of the library, and makes it current and ready.
    fn enter(&mut self, index: usize, writes: bool, verb: &str) -> (StreamId, CurrentStream) {
        let Buffer { name, device, home, .. } = self.buffers[index];
        let stream = self.stream_on(device, home);
        self.note(format!("b{name} is {verb} on s{stream}"));
        self.prepare(index, stream, writes);
        (stream, self.streams[stream].handle().make_current().unwrap())
    }

    /// The library cannot see a kernel, and is told of it by any address in the block.
    fn record_stream(&mut self, index: usize, stream: StreamId) {
        let (addresses, home) = (self.buffers[index].addresses(), self.buffers[index].home);
        if stream != home && self.flaw != Some(Flaw::OmitsRecordStream) {
            let offset = if self.random.one_in(2) { 0 } else { self.random.below(addresses.len()) };
            testing::record_stream(addresses.start + offset, &self.streams[stream].handle()).unwrap();
        }
    }

    /// Queues a kernel that checks the buffer, and then writes `writes`.
    pub fn launch(&mut self, index: usize, stream: StreamId, writes: Vec<usize>) {
        let (writing, value, report) = (!writes.is_empty(), self.operation as i32, self.kernel_report.clone());
        self.prepare(index, stream, writing);
        // One record covers the stream's later work too.
        if !self.buffers[index].recorded.contains(&stream) {
            self.record_stream(index, stream);
            self.buffers[index].recorded.push(stream);
        }
        let buffer = &mut self.buffers[index];
        let (name, probes) = (buffer.name, buffer.contents.probes());
        writes.iter().for_each(|word| buffer.contents.set(*word, value));
        self.controls.launch(self.streams[stream].place(), (buffer.addresses().start, buffer.words), move |words| {
            if let Err(problem) = contents::compare(&probes, |word| words[word]) {
                report.lock().unwrap().get_or_insert(format!("{problem} (b{name}, the kernel of operation {value})"));
            }
            writes.iter().for_each(|word| words[*word] = value);
        });
        self.queue_access(index, stream, writing);
    }

    pub fn verify_on_own_stream(&mut self, index: usize) {
        self.launch(index, self.buffers[index].home, Vec::new());
    }

    pub fn verify_on(&mut self, index: usize, preferred: StreamId) {
        let stream = self.stream_on(self.buffers[index].device, preferred);
        self.launch(index, stream, Vec::new());
    }

    /// On any device, as with peer access.
    pub fn launch_kernel(&mut self) {
        let Some(index) = self.random.index_of(&self.buffers, |_| true) else { return };
        let index = if self.random.one_in(2) { self.buffers.len() - 1 } else { index };
        let Buffer { name, words, device, home, .. } = self.buffers[index];
        let stream = if self.random.one_in(8) { self.any_stream() } else { self.stream_on(device, home) };
        let writes = if self.random.one_in(3) { Vec::new() } else { vec![0, words / 2 / 128 * 128, words - 1] };
        self.note(format!("a kernel on s{stream} checks b{name} and writes {writes:?}"));
        self.launch(index, stream, writes);
    }

    pub fn fill(&mut self) {
        let Some(index) = self.random.index_of(&self.buffers, is_small_storage) else { return };
        let ((stream, _current), value) = (self.enter(index, true, "filled"), self.operation as i32);
        let buffer = &mut self.buffers[index];
        buffer.storage().fill(value).unwrap();
        buffer.contents = Contents::uniform(buffer.words, value);
        self.queue_access(index, stream, true);
    }

    /// Within a device or between two.
    pub fn copy(&mut self) {
        let Some(source) = self.random.index_of(&self.buffers, is_small_storage) else { return };
        let Buffer { name, words, device, .. } = self.buffers[source];
        let fits = |other: &Buffer| other.is_storage() && other.words == words && other.name != name;
        let Some(target) = self.random.index_of(&self.buffers, fits) else { return };
        let (to, _current) = self.enter(target, true, &format!("copied from b{name}"));
        let from = if self.buffers[target].device == device { to } else { self.stream_on(device, to) };
        self.prepare(source, from, false);
        let _also_current = self.streams[from].handle().make_current().unwrap();
        let [written, read] = self.buffers.get_disjoint_mut([target, source]).unwrap();
        let Memory::Storage(storage) = &read.memory else { unreachable!() };
        written.storage().copy_from(storage).unwrap();
        written.contents = read.contents.clone();
        self.join(from, to);
        self.queue_access(source, from, false);
        self.join(to, from);
        self.queue_access(target, to, true);
    }

    pub fn write(&mut self) {
        let Some(index) = self.random.index_of(&self.buffers, Buffer::is_storage) else { return };
        let ((stream, _current), value) = (self.enter(index, true, "written"), self.operation as i32);
        // Before the call, which lets other work run.
        self.queue_access(index, stream, true);
        let buffer = &mut self.buffers[index];
        let word = self.random.below(buffer.words);
        buffer.storage().write(word, &[f64::from(value)]).unwrap();
        buffer.contents.set(word, value);
    }

    pub fn read(&mut self) {
        let Some(index) = self.random.index_of(&self.buffers, Buffer::is_storage) else { return };
        let (stream, _current) = self.enter(index, false, "read");
        self.queue_access(index, stream, false);
        let buffer = &mut self.buffers[index];
        buffer.storage().get(0).unwrap();
        contents::compare(&buffer.contents.probes(), |word| buffer.storage().get(word).unwrap()).unwrap();
    }

    /// The pinned block is freed under its copy.
    pub fn copy_pinned(&mut self) {
        let Some(index) = self.random.index_of(&self.buffers, is_small_storage) else { return };
        let (to_device, value, words) = (!self.random.one_in(3), self.operation as i32, self.buffers[index].words);
        let (stream, _current) = self.enter(index, to_device, if to_device { "uploaded" } else { "downloaded" });
        Device::set_current(self.random.below(self.devices.len())).unwrap();
        let mut pinned = Pinned::new(words).unwrap();
        let addresses = pinned.address()..pinned.address() + 4 * words;
        self.check_use(addresses.clone(), true, None);
        pinned.with_words(|staged| staged.fill(value));
        pinned.copy_async(self.buffers[index].storage(), to_device).unwrap();
        if to_device {
            self.buffers[index].contents = Contents::uniform(words, value);
        }
        self.queue_use(addresses, !to_device, stream);
        self.queue_access(index, stream, to_device);
    }
}
