//! Capturing graphs over several streams, launching and destroying them, and which memory they must then own.

use crate::allocation::Buffer;
use crate::contents::Contents;
use crate::order::{Clock, Moment, StreamId, overlap};
use crate::streams::Kind;
use crate::world::World;
use std::collections::BTreeMap;
use std::ops::Range;
use thc::Device;
use thc::testing::{CaptureMode, Checkpoint, Executable, RawBlock};

const MOST_GRAPHS: usize = 4;
const MOST_BRANCHES: usize = 3;

/// The operation in which its capture began.
pub type GraphName = u64;

pub struct RunningCapture {
    name: GraphName,
    /// The one on which it began.
    pub stream: StreamId,
    /// For each stream in it: the captured work that its next work follows.
    clocks: BTreeMap<StreamId, Clock>,
    /// The captured work so far.
    uses: Vec<(Range<usize>, Moment)>,
}

pub struct GraphModel {
    name: GraphName,
    device: usize,
    /// `None` during the capture, and once it is destroyed.
    executable: Option<Executable>,
    last_launch: Option<Checkpoint>,
    /// Freed memory that it uses, and whether that was allocated in its capture.
    held: Vec<(Range<usize>, bool)>,
}

impl World {
    pub fn is_captured(&self, stream: StreamId) -> bool {
        self.capture.as_ref().is_some_and(|capture| capture.clocks.contains_key(&stream))
    }

    pub fn any_captured_stream(&mut self) -> Option<StreamId> {
        let streams: Vec<_> = self.capture.as_ref()?.clocks.keys().copied().collect();
        Some(self.random.pick(&streams))
    }

    /// The graph that work on the stream goes into.
    pub fn graph_of(&self, stream: StreamId) -> Option<GraphName> {
        self.capture.as_ref().filter(|_| self.is_captured(stream)).map(|capture| capture.name)
    }

    pub fn begin_capture(&mut self) {
        let Some(stream) = self.idle_stream(|stream| stream.kind != Kind::Default) else { return };
        if self.graphs.len() == MOST_GRAPHS {
            return;
        }
        let mode = self.random.pick(&[CaptureMode::Global, CaptureMode::ThreadLocal, CaptureMode::Relaxed]);
        self.note(format!("a capture begins on s{stream}: {mode:?}"));
        let ((device, native), name) = (self.streams[stream].place(), self.operation);
        let clocks = [(stream, Clock::default())].into();
        self.controls.begin_capture(native, mode);
        self.capture = Some(RunningCapture { name, stream, clocks, uses: Vec::new() });
        self.graphs.push(GraphModel { name, device, executable: None, last_launch: None, held: Vec::new() });
        if !self.streams[stream].is_held() {
            // The capture of a raw stream is known only once a call has been given that stream.
            Device::set_current(device).and_then(|()| RawBlock::new(0, native)).unwrap();
        }
    }

    /// A stream that is not in the capture joins it.
    fn wait_in_capture(&mut self, stream: StreamId, other: StreamId) {
        self.note(format!("in the capture, s{stream} waits for s{other}"));
        self.streams[stream].handle().wait_for(&self.streams[other].handle()).unwrap();
        let clocks = &mut self.capture.as_mut().expect("a capture").clocks;
        let theirs = clocks[&other].clone();
        clocks.entry(stream).or_default().join(&theirs);
    }

    pub fn fork_or_join(&mut self) {
        let Some(other) = self.any_captured_stream() else { return };
        let device = self.streams[other].device;
        let stream = self.stream_on(device, other);
        let has_room = self.capture.as_ref().is_some_and(|capture| capture.clocks.len() < MOST_BRANCHES);
        if self.is_captured(stream) || (has_room && self.streams[stream].kind != Kind::Default) {
            self.wait_in_capture(stream, other);
        }
    }

    /// Launches write the capture's own buffers, and only read the others, whose contents the model goes on knowing.
    pub fn capture_kernel(&mut self) {
        let Some(stream) = self.any_captured_stream() else { return };
        let (device, name) = (self.streams[stream].device, self.graph_of(stream).expect("a capture"));
        let prefers_own = !self.random.one_in(4);
        let suits = |buffer: &Buffer| buffer.device == device && (!prefers_own || buffer.born_in == Some(name));
        let Some(index) = self.random.index_of(&self.buffers, suits) else { return };
        self.note(format!("work on b{} is captured on s{stream}", self.buffers[index].name));
        let Buffer { words, home, born_in, .. } = self.buffers[index];
        let (addresses, writes) = (self.buffers[index].addresses(), born_in == Some(name));
        if writes {
            // As any first use on another stream, it must follow the block's own.
            self.wait_in_capture(stream, home);
        }
        if !writes || stream != home {
            thc::testing::record_stream(addresses.start, &self.streams[stream].handle()).unwrap();
        }
        self.controls.launch(self.streams[stream].place(), (addresses.start, words), move |all| {
            for word in [0, words - 1] {
                if writes { all[word] = -1 } else { _ = std::hint::black_box(all[word]) }
            }
        });
        let capture = self.capture.as_mut().expect("a capture");
        capture.uses.push((addresses, capture.clocks.get_mut(&stream).expect("it is captured").advance(stream)));
        self.buffers[index].graphs.push(name);
    }

    pub fn end_capture(&mut self) {
        let Some(RunningCapture { stream, clocks, .. }) = &self.capture else { return };
        let (stream, branches) = (*stream, clocks.keys().copied().collect::<Vec<_>>());
        branches.into_iter().for_each(|branch| self.wait_in_capture(stream, branch));
        self.note("the capture ends".into());
        self.capture = None;
        let executable = self.controls.end_capture(self.streams[stream].native).expect("the capture was broken");
        self.graphs.last_mut().expect("its graph").executable = Some(executable);
    }

    /// On any stream of its device.
    pub fn launch_graph(&mut self) {
        let Some(index) = self.random.index_of(&self.graphs, |graph| graph.executable.is_some()) else { return };
        let GraphModel { name, device, .. } = self.graphs[index];
        let stream = self.stream_on(device, device);
        self.note(format!("g{name} is launched on s{stream}"));
        // The program may have had work on the graph's buffers, even on those that it has freed since.
        while self.controls.step() {}
        Device::set_current(device).unwrap();
        let graph = &mut self.graphs[index];
        let (executable, native) = (graph.executable.as_ref().expect("picked for that"), self.streams[stream].native);
        self.controls.launch_graph(executable, native, |ready| self.random.below(ready));
        graph.last_launch = Some(self.controls.checkpoint(device, native));
        for (addresses, is_written) in graph.held.clone() {
            self.queue_use(addresses, is_written, stream);
        }
        for index in 0..self.buffers.len() {
            if self.buffers[index].born_in == Some(name) {
                self.buffers[index].contents = Contents::default();
                self.queue_access(index, stream, true);
            }
        }
    }

    pub fn destroy_graph(&mut self) {
        let Some(index) = self.random.index_of(&self.graphs, |graph| graph.executable.is_some()) else { return };
        self.note(format!("g{} is destroyed", self.graphs[index].name));
        self.graphs[index].executable = None;
    }

    pub fn destroy_graphs_of(&mut self, device: usize) {
        self.graphs.retain(|graph| graph.device != device);
    }

    pub fn forget_gone_graphs(&mut self) {
        let running = self.capture.as_ref().map(|capture| capture.name);
        self.graphs.retain(|graph| {
            let is_launched = graph.last_launch.as_ref().is_some_and(|launch| !self.controls.has_passed(launch));
            graph.executable.is_some() || is_launched || running == Some(graph.name)
        });
    }

    /// For memory of a buffer that is being given up.
    pub fn leave_to_graphs(&mut self, index: usize, addresses: Range<usize>) {
        let (buffer, freed_in) = (&self.buffers[index], self.graph_of(self.buffers[index].home));
        for graph in self.graphs.iter_mut().filter(|_| !addresses.is_empty()) {
            let is_own = buffer.born_in == Some(graph.name);
            if is_own || buffer.graphs.contains(&graph.name) || freed_in == Some(graph.name) {
                graph.held.push((addresses.clone(), is_own));
            }
        }
    }

    /// Only a capture's own temporaries may be given out again, and only to it.
    pub fn check_that_no_graph_holds(&mut self, addresses: &Range<usize>, stream: StreamId) {
        self.forget_gone_graphs();
        for graph in &self.graphs {
            let is_same_capture = self.graph_of(stream) == Some(graph.name);
            let mut forbidden = graph.held.iter().filter(|(_, is_own)| !(*is_own && is_same_capture));
            assert!(!forbidden.any(|(held, _)| overlap(addresses, held)), "memory of g{} was given out", graph.name);
        }
    }

    /// For a block that a stream in the capture has just been given.
    pub fn check_order_in_capture(&self, addresses: &Range<usize>, stream: StreamId) {
        let capture = self.capture.as_ref().expect("a capture");
        for (_, moment) in capture.uses.iter().filter(|(used, _)| overlap(addresses, used)) {
            assert!(capture.clocks[&stream].covers(*moment), "a branch got memory that s{} may use", moment.stream);
        }
        // The graph may be launched on any stream.
        self.check_use(addresses.clone(), true, None);
    }

    /// The least that the `graphs` statistic can be, or `None` if it must be 0.
    pub fn least_held_bytes(&mut self, device: usize) -> Option<usize> {
        self.forget_gone_graphs();
        let of_device = self.graphs.iter().filter(|graph| graph.device == device);
        let older_bytes = |graph: &GraphModel| graph.held.iter().filter(|held| !held.1).map(|held| held.0.len()).sum();
        (!self.graphs.is_empty()).then(|| of_device.map(older_bytes).max().unwrap_or(0))
    }
}
