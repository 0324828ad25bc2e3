//! Each call of the C interface on each kind of memory, which is then freed under that work.
//!
//! The program neither waits nor calls `recordStream`. So the call must follow the memory's earlier life, and its next
//! owner must follow the call.

use crate::allocation::block_bytes;
use crate::order::StreamId;
use crate::streams::Kind as StreamKind;
use crate::world::World;
use std::ops::Range;
use thc::testing::{self, CStorage, Foreign};
use thc::{CurrentStream, Device, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Cached,
    Plain,
    Pinned,
    Imported,
}

#[derive(Clone, Copy, Debug)]
enum Route {
    Whole,
    View,
    Pointer,
}

#[derive(Clone, Copy, Debug)]
enum Call {
    Fill,
    SetAsync,
    Copy {
        converts: bool,
    },
    RawCopy,
    Upload,
    Download,
    Blas,
    /// The program's own, on the pointer that an accessor of C++ or Rust gives.
    Kernel,
    /// The program's own, on a stream that is still current at the free.
    LastKernel,
}

const CALLS: [Call; 10] = [
    Call::Fill,
    Call::SetAsync,
    Call::Copy { converts: false },
    Call::Copy { converts: true },
    Call::RawCopy,
    Call::Upload,
    Call::Download,
    Call::Blas,
    Call::Kernel,
    Call::LastKernel,
];

/// Memory of one kind, with the storage through which the call reaches it.
struct Subject {
    kind: Kind,
    used: CStorage,
    whole: CStorage,
    foreign: Option<Foreign>,
    addresses: Range<usize>,
}

impl World {
    /// The producer of an import answers for the default stream of its own device.
    fn is_left_to_producer(&self, subject: &Subject, stream: StreamId) -> bool {
        let model = &self.streams[stream];
        let is_known = model.kind == StreamKind::Default;
        subject.kind == Kind::Imported && model.device == subject.whole.device() && is_known
    }

    fn stream_for_operands(&mut self, device: usize) -> Option<StreamId> {
        self.idle_stream(|stream| stream.device == device && stream.kind != StreamKind::Foreign)
    }

    /// The guards restore in order.
    fn make_current(&mut self, streams: &[StreamId]) -> Vec<CurrentStream> {
        streams.iter().map(|stream| self.streams[*stream].handle().make_current().unwrap()).collect()
    }

    fn new_subject(&mut self, kind: Kind, words: usize, live_bytes: &mut [usize]) -> Option<Subject> {
        let (home, route) = (self.any_stream(), self.random.pick(&[Route::Whole, Route::View, Route::Pointer]));
        let (device, _current) = (self.streams[home].device, self.make_current(&[home]));
        self.note(format!("{kind:?} memory of s{home} by {route:?}"));
        Device::set_current(device).unwrap();
        let offset = if let Route::Whole = route { 0 } else { self.random.pick(&[0, 1, 200]) };
        let (all, mut foreign) = (offset + words, None);
        let whole = match kind {
            Kind::Cached => CStorage::cached(all),
            Kind::Plain => CStorage::plain(all),
            Kind::Pinned => testing::allocate_pinned(4 * all).and_then(|address| CStorage::over(address, all)),
            Kind::Imported => Foreign::new(all).and_then(|new| CStorage::imported(foreign.insert(new).address(), all)),
        };
        let whole = whole.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}")).ok()?;
        let addresses = whole.address() + 4 * offset..whole.address() + 4 * all;
        self.note(format!("at {addresses:?}"));
        if let Kind::Cached | Kind::Plain = kind {
            live_bytes[device] += block_bytes(all);
            self.reach_peak(device, live_bytes[device]);
        }
        if kind != Kind::Cached {
            self.check_use(addresses.clone(), true, None);
        }
        let used = match route {
            Route::Whole | Route::View => whole.view(offset, words),
            Route::Pointer => CStorage::over(addresses.start, words),
        };
        Some(Subject { kind, used: used.unwrap(), whole, foreign, addresses })
    }

    /// `streams` has the current one of each device. Gives the uses: of which subject, on which stream, and whether
    /// they write.
    fn call(&mut self, call: Call, subjects: &[Subject], streams: &[StreamId]) -> Vec<(usize, StreamId, bool)> {
        let ([first, second], here) = ([&subjects[0].used, &subjects[1].used], streams[Device::current().unwrap()]);
        let (own, others) = (streams[first.device()], streams[second.device()]);
        // A bare pointer to pinned memory has no device of its own.
        let by_address = if subjects[1].kind == Kind::Pinned { here } else { others };
        let launch = |world: &mut Self, address| {
            world.controls.launch(world.streams[here].place(), (address, 1), |word| word[0] = -1)
        };
        match call {
            Call::Fill => first.fill(-1).map(|()| vec![(0, own, true)]),
            Call::SetAsync => first.set_async(0, -1).map(|()| vec![(0, own, true)]),
            Call::Copy { converts } => {
                first.copy_from(second, converts).map(|()| vec![(1, others, false), (0, own, true)])
            }
            Call::RawCopy => {
                first.raw_copy_from(second.address()).map(|()| vec![(1, by_address, false), (0, own, true)])
            }
            Call::Upload => first.copy_async(second.address(), true).map(|()| vec![(1, own, false), (0, own, true)]),
            Call::Download => first.copy_async(second.address(), false).map(|()| vec![(0, own, false), (1, own, true)]),
            Call::Blas => testing::update_with_blas(first.address(), second.address())
                .map(|()| vec![(1, here, false), (0, here, true)]),
            Call::Kernel => {
                first.address_for_current_stream().map(|address| launch(self, address)).map(|()| vec![(0, here, true)])
            }
            Call::LastKernel => {
                // The program answers for what came before its own kernel.
                while self.controls.step() {}
                launch(self, first.address());
                Ok(vec![(0, here, true)])
            }
        }
        .unwrap_or_else(|error| {
            assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
            Vec::new()
        })
    }

    fn free_subject(&mut self, Subject { kind, used, whole, foreign, addresses }: Subject) {
        let start = whole.address();
        drop((used, whole));
        match kind {
            Kind::Pinned => testing::free_pinned(start),
            Kind::Imported => assert_eq!(testing::returned_imports(), [start]),
            Kind::Cached | Kind::Plain => {}
        }
        if let Kind::Imported | Kind::Plain = kind {
            // Either may be anybody's from now on.
            self.check_use(addresses, true, None);
        }
        drop(foreign);
    }

    pub fn use_any_memory_and_free(&mut self) {
        let streams: Option<Vec<_>> = (0..self.devices.len()).map(|device| self.stream_for_operands(device)).collect();
        let Some(streams) = streams else { return };
        let (call, words) = (self.random.pick(&CALLS), self.random.pick(&[1, 128, 1000, 4096]));
        let kinds = [Kind::Cached, Kind::Cached, Kind::Pinned, Kind::Imported, Kind::Plain];
        let mut kinds = [(); 2].map(|()| self.random.pick(&kinds[..4 + self.plain_share.min(1)]));
        if let Call::Upload | Call::Download = call {
            kinds[1] = Kind::Pinned;
        }
        let mut live_bytes = vec![0; self.devices.len()];
        let subjects: Vec<_> =
            kinds.iter().filter_map(|kind| self.new_subject(*kind, words, &mut live_bytes)).collect();
        let mut current = self.make_current(&streams);
        let here = self.random.below(self.devices.len());
        Device::set_current(here).unwrap();
        if subjects.len() == 2 {
            self.note(format!("{call:?} on {streams:?}, from device {here}"));
            let uses = self.call(call, &subjects, &streams);
            for (subject, stream, writes) in uses {
                if self.is_left_to_producer(&subjects[subject], stream) {
                    continue;
                }
                self.learn_allocators_waits(stream, &subjects[subject].addresses);
                self.queue_use(subjects[subject].addresses.clone(), writes, stream);
            }
            self.allow_for_temporaries();
        }
        if !matches!(call, Call::LastKernel) {
            current.clear();
        }
        subjects.into_iter().for_each(|subject| self.free_subject(subject));
    }
}
