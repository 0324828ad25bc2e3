//! The CUDA backend: the driver API, loaded at run time.

mod entry_points;
mod graphs;
mod kernels;
mod launches;
pub mod ptx;

use super::context_life::RELAXED_CAPTURE_MODE;
use super::{Capture, Code, DeviceInfo, Driver, EventOptions, Operand, PAGE_BYTES, Status};
use super::{RawContext, RawEvent, RawGraph, RawNode, RawStream};
use crate::config::MAX_DEVICES;
use crate::error::Result;
use crate::scalar::{NegativeToByte, Value};
use crate::strided::Strided;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUmemorytype, CUpointer_attribute};
use entry_points::{EntryPoints, Library, call};
use kernels::Kernels;
use once_cell::sync::OnceCell;
use std::ffi::{c_int, c_uint, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The driver has no way to wait for a user object's destructor, so this is a guess at how late that can be.
const GRAPH_FLAG_DELAY: Duration = Duration::from_millis(5);

pub struct Cuda {
    entry_points: EntryPoints,
    device_count: usize,
    kernels: Kernels,
    /// Whether every device lets the CPU use managed memory beside its kernels.
    shares_managed_memory: OnceCell<bool>,
    /// For pages that RDMA and other processes can use. WSL2 offers such on some cards, and then cannot give access.
    asks_for_exportable: AtomicBool,
    started: Instant,
}

static CUDA: OnceCell<Cuda> = OnceCell::new();

/// Starts the driver, which creates no context. `None` when no driver is installed.
pub fn load() -> Result<Option<&'static Cuda>> {
    let Some(library) = Library::open()? else { return Ok(None) };
    library.initialise()?.map_err(|code| match code {
        Code::NO_DEVICE => code.because("check CUDA_VISIBLE_DEVICES, or set THC_BACKEND=host to run without a GPU"),
        Code::STUB_LIBRARY => code.because("take its folder off the library path, or set THC_BACKEND=host"),
        _ => code.because("the CUDA driver did not start"),
    })?;
    CUDA.get_or_try_init(|| {
        let entry_points = EntryPoints::resolve(&library)?;
        let count: c_int = call!(entry_points, cuDeviceGetCount(&mut count) => count)?;
        if count <= 0 {
            return Err(Code::NO_DEVICE.into());
        }
        Ok(Cuda {
            entry_points,
            device_count: (count as usize).min(MAX_DEVICES),
            kernels: Kernels::default(),
            shares_managed_memory: OnceCell::new(),
            asks_for_exportable: AtomicBool::new(true),
            started: Instant::now(),
        })
    })
    .map(Some)
}

fn readiness(status: Status) -> Status<bool> {
    match status {
        Err(Code::NOT_READY) => Ok(false),
        other => other.map(|()| true),
    }
}

fn location(device: usize) -> sys::CUmemLocation {
    sys::CUmemLocation { type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, id: device as c_int }
}

impl Cuda {
    /// In its usual mode, a thread that waits breaks the global captures of all others.
    fn beside_captures<T>(&self, work: impl FnOnce() -> Status<T>) -> Status<T> {
        let mode = self.exchange_capture_mode(RELAXED_CAPTURE_MODE)?;
        let outcome = work();
        self.exchange_capture_mode(mode).and(outcome)
    }

    /// Unlike its singular form, this call accepts any address. `answer` has the attribute's type.
    fn pointer_attribute<T: Default>(&self, mut name: CUpointer_attribute, address: usize) -> T {
        let mut answer = T::default();
        let _ = call!(self.entry_points, cuPointerGetAttributes(1, &mut name, &mut (&raw mut answer).cast(), address));
        answer
    }

    fn attribute(&self, name: Attribute, device: usize) -> Status<c_int> {
        call!(self.entry_points, cuDeviceGetAttribute(&mut value, name, device as c_int) => value)
    }

    /// Where the device allows, pages can be registered with a network card, as `cuMemAlloc`'s memory can.
    fn page_properties(&self, device: usize) -> Status<sys::CUmemAllocationProp> {
        // SAFETY: zero is a valid value of every field: "invalid", "none" or NULL.
        let mut properties: sys::CUmemAllocationProp = unsafe { std::mem::zeroed() };
        properties.type_ = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location = location(device);
        let asks = self.asks_for_exportable.load(Relaxed);
        let offers = |attribute| self.attribute(attribute, device).map(|value| asks && value != 0);
        properties.allocFlags.gpuDirectRDMACapable =
            offers(Attribute::CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED)?.into();
        if offers(Attribute::CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED)? {
            properties.requestedHandleTypes = sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
        }
        Ok(properties)
    }

    /// The mapping keeps the page alive, so unmapping alone frees it.
    fn map_and_release(&self, address: usize, bytes: usize, page: u64) -> Status {
        let mapped = call!(self.entry_points, cuMemMap(address, bytes, 0, page, 0));
        let _ = call!(self.entry_points, cuMemRelease(page));
        mapped
    }

    /// The memory type and the device. Unlike its singular form, this call accepts any address.
    fn describe_pointer(&self, address: usize) -> Option<(c_uint, c_int)> {
        let (mut kind, mut device): (c_uint, c_int) = (0, -1);
        let mut names = [
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        ];
        let mut answers = [(&raw mut kind).cast::<c_void>(), (&raw mut device).cast()];
        call!(self.entry_points, cuPointerGetAttributes(2, names.as_mut_ptr(), answers.as_mut_ptr(), address)).ok()?;
        Some((kind, device))
    }
}

impl Driver for Cuda {
    fn device_count(&self) -> usize {
        self.device_count
    }

    fn device_info(&self, device: usize) -> Status<DeviceInfo> {
        let attribute = |name| self.attribute(name, device);
        Ok(DeviceInfo {
            total_bytes: call!(self.entry_points, cuDeviceTotalMem_v2(&mut bytes, device as c_int) => bytes)?,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            capability: (
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
        })
    }

    fn can_access_peer(&self, device: usize, peer: usize) -> Status<bool> {
        let can: c_int =
            call!(self.entry_points, cuDeviceCanAccessPeer(&mut can, device as c_int, peer as c_int) => can)?;
        Ok(can != 0)
    }

    fn retain_primary_context(&self, device: usize) -> Status<RawContext> {
        call!(self.entry_points, cuDevicePrimaryCtxRetain(&mut context, device as c_int) => context)
    }

    fn is_primary_context(&self, device: usize, context: RawContext) -> Status<bool> {
        let is_active: c_int =
            call!(self.entry_points, cuDevicePrimaryCtxGetState(device as c_int, &mut 0, &mut active) => active)?;
        if is_active == 0 {
            return Ok(false);
        }
        let primary = self.retain_primary_context(device)?;
        call!(self.entry_points, cuDevicePrimaryCtxRelease_v2(device as c_int))?;
        Ok(primary == context)
    }

    fn context_id(&self, context: RawContext) -> Status<u64> {
        call!(self.entry_points, cuCtxGetId(context, &mut id) => id)
    }

    fn current_context(&self) -> Status<RawContext> {
        call!(self.entry_points, cuCtxGetCurrent(&mut context) => context)
    }

    fn set_current_context(&self, context: RawContext) -> Status {
        call!(self.entry_points, cuCtxSetCurrent(context))
    }

    fn current_device(&self) -> Status<usize> {
        let device: c_int = call!(self.entry_points, cuCtxGetDevice(&mut device) => device)?;
        Ok(device as usize)
    }

    fn prepare_context(&self) -> Status {
        self.load_resident_kernels()
    }

    fn synchronize_context(&self) -> Status {
        call!(self.entry_points, cuCtxSynchronize())
    }

    fn wait_like_free(&self) -> Status {
        self.beside_captures(|| match self.allocate(super::WAIT_PROBE_BYTES) {
            // Freeing pinned memory waits too, but is far slower.
            Err(Code::OUT_OF_MEMORY) => self.free_pinned(self.allocate_pinned(1)?),
            allocated => self.free(allocated?),
        })
    }

    fn disable_peer_access(&self, peer: RawContext) -> Status {
        call!(self.entry_points, cuCtxDisablePeerAccess(peer))
    }

    fn enable_peer_access(&self, peer: RawContext) -> Status {
        call!(self.entry_points, cuCtxEnablePeerAccess(peer, 0))
    }

    fn exchange_capture_mode(&self, mut mode: u32) -> Status<u32> {
        call!(self.entry_points, cuThreadExchangeStreamCaptureMode(&mut mode)).map(|()| mode)
    }

    fn free_memory_bytes(&self) -> Status<usize> {
        call!(self.entry_points, cuMemGetInfo_v2(&mut free, &mut 0) => free)
    }

    fn allocate(&self, bytes: usize) -> Status<usize> {
        call!(self.entry_points, cuMemAlloc_v2(&mut address, bytes) => address)
    }

    fn allocate_managed(&self, bytes: usize) -> Status<usize> {
        let global = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as c_uint;
        call!(self.entry_points, cuMemAllocManaged(&mut address, bytes, global) => address)
    }

    fn free(&self, address: usize) -> Status {
        call!(self.entry_points, cuMemFree_v2(address))
    }

    fn allocate_pinned(&self, bytes: usize) -> Status<usize> {
        call!(self.entry_points, cuMemHostAlloc(&mut address, bytes, sys::CU_MEMHOSTALLOC_PORTABLE) => address)
    }

    fn free_pinned(&self, address: usize) -> Status {
        call!(self.entry_points, cuMemFreeHost(address))
    }

    fn is_pinned(&self, address: usize) -> bool {
        self.describe_pointer(address).is_some_and(|(kind, _)| kind == CUmemorytype::CU_MEMORYTYPE_HOST as c_uint)
    }

    fn is_closed_to_cpu(&self, address: usize) -> bool {
        let concurrent = Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS;
        let shares = |device| self.attribute(concurrent, device).is_ok_and(|value| value != 0);
        if *self.shares_managed_memory.get_or_init(|| (0..self.device_count).all(shares)) {
            return false;
        }
        self.pointer_attribute::<c_uint>(CUpointer_attribute::CU_POINTER_ATTRIBUTE_IS_MANAGED, address) != 0
    }

    fn device_of(&self, address: usize) -> Option<usize> {
        let (kind, device) = self.describe_pointer(address)?;
        usize::try_from(device).ok().filter(|_| kind == CUmemorytype::CU_MEMORYTYPE_DEVICE as c_uint)
    }

    fn allocation_id(&self, address: usize) -> u64 {
        self.pointer_attribute(CUpointer_attribute::CU_POINTER_ATTRIBUTE_BUFFER_ID, address)
    }

    fn close_ipc_handle(&self, address: usize) -> Status {
        call!(self.entry_points, cuIpcCloseMemHandle(address))
    }

    fn can_map_pages(&self, device: usize) -> Status<bool> {
        if self.attribute(Attribute::CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED, device)? == 0 {
            return Ok(false);
        }
        let (properties, minimum) = (self.page_properties(device)?, 0);
        let unit = call!(self.entry_points, cuMemGetAllocationGranularity(&mut unit, &properties, minimum) => unit)?;
        Ok(PAGE_BYTES.is_multiple_of(unit))
    }

    fn reserve_addresses(&self, bytes: usize) -> Status<usize> {
        call!(self.entry_points, cuMemAddressReserve(&mut address, bytes, PAGE_BYTES, 0, 0) => address)
    }

    fn release_addresses(&self, address: usize, bytes: usize) -> Status {
        call!(self.entry_points, cuMemAddressFree(address, bytes))
    }

    fn map_page(&self, address: usize, bytes: usize, device: usize) -> Status {
        let properties = self.page_properties(device)?;
        let page = call!(self.entry_points, cuMemCreate(&mut page, bytes, &properties, 0) => page)?;
        self.map_and_release(address, bytes, page)
    }

    fn alias_page(&self, address: usize, original: usize, bytes: usize) -> Status {
        let page = call!(self.entry_points, cuMemRetainAllocationHandle(&mut page, original) => page)?;
        self.map_and_release(address, bytes, page)
    }

    fn grant_access(&self, address: usize, bytes: usize, device: usize) -> Status {
        let flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        let access = sys::CUmemAccessDesc { location: location(device), flags };
        call!(self.entry_points, cuMemSetAccess(address, bytes, &access, 1))
    }

    fn make_plainer_pages(&self) -> bool {
        self.asks_for_exportable.swap(false, Relaxed)
    }

    fn unmap_page(&self, address: usize, bytes: usize) -> Status {
        call!(self.entry_points, cuMemUnmap(address, bytes))
    }

    fn priority_range(&self) -> Status<(i32, i32)> {
        let (mut least, mut greatest) = (0, 0);
        call!(self.entry_points, cuCtxGetStreamPriorityRange(&mut least, &mut greatest)).map(|()| (least, greatest))
    }

    fn create_stream(&self, flags: u32, priority: i32) -> Status<RawStream> {
        call!(self.entry_points, cuStreamCreateWithPriority(&mut stream, flags, priority) => stream)
    }

    fn destroy_stream(&self, stream: RawStream) -> Status {
        call!(self.entry_points, cuStreamDestroy_v2(stream))
    }

    fn stream_id(&self, stream: RawStream) -> Status<u64> {
        call!(self.entry_points, cuStreamGetId(stream, &mut id) => id)
    }

    fn stream_context(&self, stream: RawStream) -> Status<RawContext> {
        call!(self.entry_points, cuStreamGetCtx(stream, &mut context) => context)
    }

    fn stream_flags(&self, stream: RawStream) -> Status<u32> {
        call!(self.entry_points, cuStreamGetFlags(stream, &mut flags) => flags)
    }

    fn stream_priority(&self, stream: RawStream) -> Status<i32> {
        call!(self.entry_points, cuStreamGetPriority(stream, &mut priority) => priority)
    }

    fn is_capturing(&self, stream: RawStream) -> Status<bool> {
        let mut state = 0;
        match call!(self.entry_points, cuStreamIsCapturing(stream, &mut state)) {
            Err(Code::CAPTURE_IMPLICIT) => Ok(true),
            other => other.map(|()| state != 0),
        }
    }

    fn query_stream(&self, stream: RawStream) -> Status<bool> {
        readiness(call!(self.entry_points, cuStreamQuery(stream)))
    }

    fn synchronize_stream(&self, stream: RawStream) -> Status {
        self.beside_captures(|| call!(self.entry_points, cuStreamSynchronize(stream)))
    }

    fn wait_event(&self, stream: RawStream, event: RawEvent) -> Status {
        call!(self.entry_points, cuStreamWaitEvent(stream, event, 0))
    }

    fn add_callback(&self, stream: RawStream, callback: Box<dyn FnOnce() + Send>) -> Status {
        type Callback = Box<dyn FnOnce() + Send>;
        extern "C" fn run(callback: *mut c_void) {
            // SAFETY: the pointer is the box leaked below, and outside a graph the driver calls once.
            let callback = unsafe { Box::from_raw(callback.cast::<Callback>()) };
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(callback));
        }
        let callback = Box::into_raw(Box::new(callback));
        call!(self.entry_points, cuLaunchHostFunc(stream, run, callback.cast())).inspect_err(|_| {
            // SAFETY: the launch failed, so the driver did not keep the pointer.
            drop(unsafe { Box::from_raw(callback) });
        })
    }

    fn capture_of(&self, stream: RawStream) -> Status<Option<Capture>> {
        graphs::capture_of(&self.entry_points, stream)
    }

    fn capture_frontier(&self, stream: RawStream, capture_id: u64) -> Status<Vec<RawNode>> {
        graphs::frontier(&self.entry_points, stream, capture_id)
    }

    fn node_dependencies(&self, node: RawNode) -> Status<Vec<(RawNode, bool)>> {
        graphs::dependencies(&self.entry_points, node)
    }

    fn flag_when_gone(&self, graph: RawGraph, gone: Arc<AtomicBool>) -> Status {
        graphs::flag_when_gone(&self.entry_points, graph, gone)
    }

    fn wait_for_graph_flags(&self) {
        std::thread::sleep(GRAPH_FLAG_DELAY);
    }

    fn capture_record(&self, event: RawEvent, stream: RawStream) -> Status {
        let external = sys::CUevent_record_flags::CU_EVENT_RECORD_EXTERNAL as c_uint;
        call!(self.entry_points, cuEventRecordWithFlags(event, stream, external))
    }

    fn capture_wait(&self, stream: RawStream, event: RawEvent) -> Status {
        let external = sys::CUevent_wait_flags::CU_EVENT_WAIT_EXTERNAL as c_uint;
        call!(self.entry_points, cuStreamWaitEvent(stream, event, external))
    }

    fn clock(&self) -> Duration {
        self.started.elapsed()
    }

    fn create_event(&self, options: EventOptions) -> Status<RawEvent> {
        let blocking = if options.blocking_sync { sys::CUevent_flags::CU_EVENT_BLOCKING_SYNC as c_uint } else { 0 };
        let untimed = if options.timing { 0 } else { sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as c_uint };
        call!(self.entry_points, cuEventCreate(&mut event, blocking | untimed) => event)
    }

    fn destroy_event(&self, event: RawEvent) -> Status {
        call!(self.entry_points, cuEventDestroy_v2(event))
    }

    fn record_event(&self, event: RawEvent, stream: RawStream) -> Status {
        call!(self.entry_points, cuEventRecord(event, stream))
    }

    fn query_event(&self, event: RawEvent) -> Status<bool> {
        readiness(call!(self.entry_points, cuEventQuery(event)))
    }

    fn synchronize_event(&self, event: RawEvent) -> Status {
        self.beside_captures(|| call!(self.entry_points, cuEventSynchronize(event)))
    }

    fn elapsed_ms(&self, start: RawEvent, end: RawEvent) -> Status<f32> {
        call!(self.entry_points, cuEventElapsedTime(&mut ms, start, end) => ms)
    }

    fn upload(&self, target: Operand<usize>, source: &[u8], stream: RawStream) -> Status {
        self.beside_captures(|| {
            call!(self.entry_points, cuMemcpyHtoDAsync_v2(*target, source.as_ptr(), source.len(), stream))?;
            call!(self.entry_points, cuStreamSynchronize(stream))
        })
    }

    fn download(&self, target: &mut [u8], source: Operand<usize>, stream: RawStream) -> Status {
        self.beside_captures(|| {
            call!(self.entry_points, cuMemcpyDtoHAsync_v2(target.as_mut_ptr(), *source, target.len(), stream))?;
            call!(self.entry_points, cuStreamSynchronize(stream))
        })
    }

    fn copy_bytes(&self, target: Operand<usize>, source: Operand<usize>, bytes: usize, stream: RawStream) -> Status {
        call!(self.entry_points, cuMemcpyAsync(*target, *source, bytes, stream))
    }

    fn copy_peer(
        &self,
        target: (Operand<usize>, RawContext),
        source: (Operand<usize>, RawContext),
        bytes: usize,
        stream: RawStream,
    ) -> Status {
        call!(self.entry_points, cuMemcpyPeerAsync(*target.0, target.1, *source.0, source.1, bytes, stream))
    }

    fn copy_elements(
        &self,
        target: Operand<&Strided>,
        source: Operand<&Strided>,
        negatives: NegativeToByte,
        stream: RawStream,
    ) -> Status {
        self.launch_copy(&target, &source, negatives, stream)
    }

    fn fill(&self, target: Operand<&Strided>, value: Value, stream: RawStream) -> Status {
        self.launch_fill(&target, value, stream)
    }

    fn store(&self, target: Operand<&Strided>, value: Value, stream: RawStream) -> Status {
        let written = self.write_value(target.address, value.scalar.bytes(), value.pattern(), stream);
        written.or_else(|_| self.launch_fill(&target, value, stream))
    }

    fn spin(&self, cycles: u64, stream: RawStream) -> Status {
        self.launch_spin(cycles, stream)
    }
}
