//! What the driver tells of a running capture, and of the end of its graph.

use super::entry_points::{EdgeData, EntryPoints, call, check};
use crate::driver::{Capture, Code, RawGraph, RawNode, RawStream, Status};
use cudarc::driver::sys;
use std::ffi::{c_uint, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Release};

const ACTIVE: c_uint = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE as c_uint;
const ORDINARY_EDGE: EdgeData = [0; 8];

pub fn capture_of(driver: &EntryPoints, stream: RawStream) -> Status<Option<Capture>> {
    let (mut state, mut id, mut graph) = Default::default();
    call!(driver, cuStreamGetCaptureInfo_v2(stream, &mut state, &mut id, &mut graph, null_mut(), null_mut()))?;
    Ok((state == ACTIVE).then_some(Capture { id, graph }))
}

pub fn frontier(driver: &EntryPoints, stream: RawStream, capture_id: u64) -> Status<Vec<RawNode>> {
    let (mut state, mut id, mut nodes, mut count) = (0, 0, null(), 0);
    call!(driver, cuStreamGetCaptureInfo_v2(stream, &mut state, &mut id, null_mut(), &mut nodes, &mut count))?;
    if state != ACTIVE || id != capture_id {
        return Err(Code::CAPTURE_INVALIDATED);
    }
    if count == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: the driver keeps the array until the next call on the stream, and no other thread is using that.
    Ok(unsafe { std::slice::from_raw_parts(nodes, count) }.to_vec())
}

pub fn dependencies(driver: &EntryPoints, node: RawNode) -> Status<Vec<(RawNode, bool)>> {
    let ask = |nodes: *mut RawNode, edges: *mut EdgeData, count: &mut usize| match driver.cuGraphNodeGetDependencies_v2
    {
        // SAFETY: both arrays are NULL, or have room for `count`.
        Some(with_edges) => check(unsafe { with_edges(node, nodes, edges, count) }),
        None => call!(driver, cuGraphNodeGetDependencies(node, nodes, count)),
    };
    let mut count = 0;
    ask(null_mut(), null_mut(), &mut count)?;
    let (mut nodes, mut edges) = (vec![RawNode::default(); count], vec![ORDINARY_EDGE; count]);
    if count > 0 {
        ask(nodes.as_mut_ptr(), edges.as_mut_ptr(), &mut count)?;
    }
    Ok(nodes.into_iter().zip(edges).take(count).map(|(node, edge)| (node, edge == ORDINARY_EDGE)).collect())
}

/// The graph gets a user object, which its executables inherit. The destructor of that runs on a thread of the driver,
/// and may make no CUDA call.
pub fn flag_when_gone(driver: &EntryPoints, graph: RawGraph, gone: Arc<AtomicBool>) -> Status {
    extern "C" fn destructor(gone: *mut c_void) {
        // SAFETY: the pointer is the reference leaked below, and this is called once.
        unsafe { Arc::from_raw(gone.cast::<AtomicBool>()) }.store(true, Release);
    }
    let gone = Arc::into_raw(gone).cast_mut().cast();
    let unwaited = sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as c_uint;
    let object: usize = call!(driver, cuUserObjectCreate(&mut object, gone, destructor, 1, unwaited) => object)
        .inspect_err(|_| destructor(gone))?;
    let moves_our_reference = sys::CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as c_uint;
    call!(driver, cuGraphRetainUserObject(graph, object, 1, moves_our_reference))
        .inspect_err(|_| _ = call!(driver, cuUserObjectRelease(object, 1)))
}
