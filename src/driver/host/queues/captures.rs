//! Captures on the host backend's streams, with the driver's rules for what joins one and what breaks one.

use super::{Queue, QueueId, Queues};
use crate::driver::context_life::RELAXED_CAPTURE_MODE;
use crate::driver::host::graph::{Action, Graph, Node};
use crate::driver::{Code, RawNode, Status};
use crate::sync::thread_number;

pub type CaptureId = u64;

/// `CU_STREAM_CAPTURE_MODE_GLOBAL`.
const GLOBAL_MODE: u32 = 0;
/// A node's handle is its capture's id, followed by this many bits of its index.
const INDEX_BITS: u32 = 32;

pub struct Recording {
    graph: Graph,
    is_broken: bool,
    mode: u32,
    thread: u64,
}

/// Where a stream, or an event, stands in a capture.
#[derive(Clone)]
pub struct Position {
    pub capture: CaptureId,
    /// Indices of the nodes that later work follows.
    frontier: Vec<usize>,
}

impl Position {
    pub fn nodes(&self) -> Vec<RawNode> {
        handles(self.capture, &self.frontier)
    }
}

fn handles(capture: CaptureId, indices: &[usize]) -> Vec<RawNode> {
    indices.iter().map(|index| RawNode((capture as usize) << INDEX_BITS | index)).collect()
}

impl Queues {
    pub fn begin_capture(&mut self, id: QueueId, mode: u32) {
        self.last_id += 1;
        let recording = Recording { graph: Graph::default(), is_broken: false, mode, thread: thread_number() };
        self.recordings.insert(self.last_id, recording);
        self.queue(id).position = Some(Position { capture: self.last_id, frontier: Vec::new() });
    }

    /// `None` if the capture was broken, or a stream with work in it was not joined back.
    pub fn end_capture(&mut self, id: QueueId) -> Option<Graph> {
        let end = self.queue(id).position.clone().expect("a stream that is being captured");
        for queue in self.queues.values_mut() {
            queue.position.take_if(|position| position.capture == end.capture);
        }
        let Recording { graph, is_broken, .. } = self.recordings.remove(&end.capture)?;
        (!is_broken && graph.ends_in(&end.frontier)).then_some(graph)
    }

    /// The graph so far, unless the capture is broken or over.
    pub fn graph(&mut self, capture: CaptureId) -> Status<&mut Graph> {
        let valid = self.recordings.get_mut(&capture).filter(|recording| !recording.is_broken);
        valid.map(|recording| &mut recording.graph).ok_or(Code::CAPTURE_INVALIDATED)
    }

    pub fn dependencies(&mut self, node: RawNode) -> Status<Vec<RawNode>> {
        let capture = (node.0 >> INDEX_BITS) as CaptureId;
        Ok(handles(capture, &self.graph(capture)?.nodes[node.0 % (1 << INDEX_BITS)].after))
    }

    pub fn add_node(&mut self, id: QueueId, action: Action) -> Status {
        let Position { capture, frontier } = self.queue(id).position.clone().ok_or(Code::INVALID_VALUE)?;
        let nodes = &mut self.graph(capture)?.nodes;
        nodes.push(Node { after: frontier, action });
        let frontier = vec![nodes.len() - 1];
        self.queue(id).position = Some(Position { capture, frontier });
        Ok(())
    }

    /// A stream waits for an event, and one of the two is in a capture. The stream joins the event's.
    pub fn follow(&mut self, id: QueueId, event: Option<Position>) -> Status {
        let queue = self.queue(id);
        let (own, is_null_stream) = (queue.position.clone(), queue.is_null_stream);
        let mut joined = match (event, own) {
            (Some(event), None) if !is_null_stream => event,
            (Some(event), Some(own)) if event.capture == own.capture => {
                Position { frontier: [event.frontier, own.frontier].concat(), ..own }
            }
            (event, own) => {
                let captures = event.into_iter().chain(own).map(|position| position.capture).collect();
                return self.break_captures(captures, Code::CAPTURE_ISOLATION);
            }
        };
        self.graph(joined.capture)?;
        joined.frontier.sort_unstable();
        joined.frontier.dedup();
        self.queue(id).position = Some(joined);
        Ok(())
    }

    /// The captures that work on `id` would join or collide with.
    pub fn captures_touching(&self, id: QueueId) -> Vec<CaptureId> {
        if self.recordings.is_empty() {
            return Vec::new();
        }
        let own = &self.queues[&id];
        self.captures(|other_id, other| {
            other_id == id || (own.is_null_stream && other.is_blocking() && own.device == other.device)
        })
    }

    pub fn captures(&self, wanted: impl Fn(QueueId, &Queue) -> bool) -> Vec<CaptureId> {
        let queues = self.queues.iter().filter(|(id, queue)| wanted(**id, queue));
        queues.filter_map(|(_, queue)| Some(queue.position.as_ref()?.capture)).collect()
    }

    /// The captures that forbid this thread, which is in `thread_mode`, calls such as an allocation.
    pub fn captures_forbidding(&self, thread_mode: u32) -> Vec<CaptureId> {
        let forbids = |recording: &Recording| {
            let is_own = recording.thread == thread_number() && recording.mode != RELAXED_CAPTURE_MODE;
            (is_own && thread_mode != RELAXED_CAPTURE_MODE)
                || (recording.mode, thread_mode) == (GLOBAL_MODE, GLOBAL_MODE)
        };
        self.recordings.iter().filter(|(_, recording)| forbids(recording)).map(|(capture, _)| *capture).collect()
    }

    /// Fails with `code`, and breaks those of these captures that still run, unless there are none.
    pub fn break_captures(&mut self, captures: Vec<CaptureId>, code: Code) -> Status {
        for (_, recording) in self.recordings.iter_mut().filter(|(capture, _)| captures.contains(capture)) {
            recording.is_broken = true;
        }
        if captures.is_empty() { Ok(()) } else { Err(code) }
    }
}
