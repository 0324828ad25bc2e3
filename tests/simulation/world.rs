//! The program's objects beside the model's, and the choice of the next operation.

use crate::allocation::{Buffer, DeviceModel};
use crate::graphs::{GraphModel, RunningCapture};
use crate::order::Outstanding;
use crate::random::Random;
use crate::streams::{RecordedEvent, StreamModel};
use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use thc::testing::{self, Controls};

/// The values of `THC_ALLOCATOR`. Unset, the program is a legacy one, for which the cache keeps THC's two rules.
const MODES: [&str; 4] = ["caching", "expandable", "driver", ""];
const HISTORY_LINES: usize = 60;

/// A mistake that the program makes on purpose, for the checkers to find.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    OmitsWaits,
    OmitsRecordStream,
}

/// With its weight, and whether it may run while a stream is captured.
type Operation = (fn(&mut World), usize, bool);

const OPERATIONS: [Operation; 31] = [
    (World::allocate, 400, true),
    (World::free, 380, true),
    (World::use_and_free, 40, false),
    (World::resize, 50, false),
    (World::set_limit, 6, true),
    (World::set_target, 3, true),
    (World::reserve_or_trim, 6, false),
    (World::repeat_a_program, 3, false),
    (World::empty_caches, 4, true),
    (World::check_statistics, 30, true),
    (World::launch_kernel, 400, false),
    (World::fill, 80, false),
    (World::copy, 80, false),
    (World::write, 10, false),
    (World::read, 15, false),
    (World::copy_pinned, 50, false),
    (World::use_any_memory_and_free, 120, false),
    (World::capture_kernel, 300, true),
    (World::fork_or_join, 150, true),
    (World::create_stream, 25, true),
    (World::destroy_stream, 20, true),
    (World::unwrap_stream, 30, true),
    (World::record_event, 30, false),
    (World::use_event, 30, false),
    (World::synchronize, 8, false),
    (World::begin_capture, 8, false),
    (World::end_capture, 60, true),
    (World::launch_graph, 15, false),
    (World::destroy_graph, 10, true),
    (World::reset_device, 1, false),
    (World::advance_streams, 150, true),
];

pub struct World {
    pub random: Random,
    pub controls: Controls,
    pub mode: &'static str,
    pub flaw: Option<Flaw>,
    pub check_order: bool,
    pub operation: u64,
    pub devices: Vec<DeviceModel>,
    pub streams: Vec<StreamModel>,
    pub events: Vec<RecordedEvent>,
    pub buffers: Vec<Buffer>,
    pub outstanding: Outstanding,
    pub capture: Option<RunningCapture>,
    /// The last is that of the running capture, if there is one.
    pub graphs: Vec<GraphModel>,
    /// Objects from before a reset, which can only be freed.
    pub stale: Vec<Box<dyn Any>>,
    /// What a kernel found wrong.
    pub kernel_report: Arc<Mutex<Option<String>>>,
    pub refusals: u64,
    /// How many storages in four are a plain state's.
    pub plain_share: usize,
    /// Depends on the addresses and figures that the library reported.
    digest: u64,
    /// Each seed leaves some operations out and stresses others.
    weights: Vec<usize>,
    most_steps: usize,
    history: VecDeque<String>,
    settings: String,
    /// A crash leaves no history, so a seed that runs alone prints each step at once.
    narrates: bool,
}

impl World {
    pub fn new(seed: u64, flaw: Option<Flaw>, check_order: bool) -> Self {
        let mut random = Random(seed);
        let (mode, devices, mebibytes) =
            (MODES[seed as usize % MODES.len()], 1 + random.below(3), random.pick(&[24, 64, 1024]));
        let (count, memory) = (devices.to_string(), format!("{mebibytes}m"));
        let settings = [("THC_ALLOCATOR", mode), ("THC_HOST_DEVICES", &count), ("THC_HOST_MEMORY", &memory)];
        let controls = testing::start_host(&settings);
        controls.schedule_from_seed(random.word());
        if mode.is_empty() {
            testing::note_legacy_program();
        }
        let weight = |(_, weight, _): &Operation| weight * random.pick(&[usize::from(*weight >= 60), 1, 1, 2]);
        Self {
            weights: OPERATIONS.iter().map(weight).collect(),
            plain_share: random.pick(&[0, 0, 1, 4]),
            most_steps: random.pick(&[2, 8, 32]),
            random,
            controls,
            mode,
            flaw,
            check_order,
            operation: 0,
            devices: (0..devices).map(|_| DeviceModel::new(mebibytes << 20)).collect(),
            streams: (0..devices).map(StreamModel::default_of).collect(),
            events: Vec::new(),
            buffers: Vec::new(),
            outstanding: Outstanding::default(),
            capture: None,
            graphs: Vec::new(),
            stale: Vec::new(),
            kernel_report: Arc::default(),
            refusals: 0,
            digest: 0,
            history: VecDeque::new(),
            settings: format!("{settings:?}"),
            narrates: std::env::var("THC_SIM_SEEDS").is_ok_and(|count| count == "1"),
        }
    }

    /// Draws until an operation finds something to act on, so that none of those counted is empty.
    pub fn operate(&mut self) {
        self.operation += 1;
        self.history.push_back(String::new());
        while self.history.back().is_some_and(String::is_empty) {
            let mut draw = self.random.below(self.weights.iter().sum());
            let passes = |weight: &usize| draw.checked_sub(*weight).map(|rest| draw = rest).is_none();
            let (run, _, beside_captures) = OPERATIONS[self.weights.iter().position(passes).unwrap()];
            if beside_captures || self.capture.is_none() {
                run(self);
            }
        }
        if self.history.len() > HISTORY_LINES {
            self.history.pop_front();
        }
        if self.operation.is_multiple_of(16) {
            self.outstanding.forget_finished(self.controls);
        }
        self.check_kernels();
    }

    /// Adds to the present operation's line in the report of a failure.
    pub fn note(&mut self, text: String) {
        if self.narrates {
            println!("{}: {text}", self.operation);
        }
        let line = self.history.back_mut().expect("an operation is running");
        *line += &if line.is_empty() { format!("{}: {text}", self.operation) } else { format!("; {text}") };
    }

    pub fn add_to_digest(&mut self, figure: u64) {
        self.digest = (self.digest ^ figure).wrapping_mul(0x100_0000_01b3);
    }

    fn check_kernels(&self) {
        let report = self.kernel_report.lock().unwrap().take();
        report.map_or(Ok(()), Err).unwrap();
    }

    fn advance_streams(&mut self) {
        let steps = 1 + self.random.below(self.most_steps);
        let run = (0..steps).take_while(|_| self.controls.step()).count();
        if run > 0 {
            self.note(format!("{run} queued operations run"));
        }
    }

    /// Frees everything, after which the driver must hold nothing.
    pub fn finish(mut self) -> String {
        self.end_capture();
        (0..self.buffers.len()).for_each(|index| self.verify_on(index, self.buffers[index].home));
        self.buffers.clear();
        self.graphs.clear();
        self.stale.clear();
        self.events.clear();
        let pooled = self.close_streams();
        // A graph keeps memory of other devices until its launch has run.
        while self.controls.step() {}
        self.empty_caches();
        (0..self.devices.len()).for_each(|device| self.check_device(device));
        self.check_kernels();
        assert_eq!(self.controls.live_allocations(), 0, "memory leaked");
        assert_eq!(self.controls.live_streams(), pooled, "streams leaked");
        format!(
            "{}, {} streams, {} refusals, digest {:016x}",
            self.mode,
            self.streams.len(),
            self.refusals,
            self.digest
        )
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("with {}, after:", self.settings);
            self.history.iter().for_each(|line| eprintln!("  {line}"));
        }
    }
}
