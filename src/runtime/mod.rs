//! What the process has one of: the settings, the backend and its devices. The modules here hold what each
//! context and each thread has.

pub mod context;
pub mod device;
pub mod guests;
pub mod hook;
pub mod kernels;
mod peers;
pub mod thread;

use crate::config::{AllocatorMode, BackendChoice, Config, PROGRAMS_TARGET};
use crate::driver::host::HostBackend;
use crate::driver::{Code, Driver, cuda, process};
use crate::error::{Error, Result, warn};
use crate::memory::{BlockTable, PinnedCache, Settings, TraceWriter};
use crate::runtime::context::{Context, DeviceSlot};
use std::ffi::OsString;
use std::sync::OnceLock;

pub struct Runtime {
    pub driver: &'static dyn Driver,
    pub devices: Vec<DeviceSlot>,
    guests: guests::Guests,
    peers: peers::Peers,
    /// The host backend runs because no driver was found, and not because it was asked for.
    has_fallen_back: bool,
    pub config: Config,
    pub host_backend: Option<&'static HostBackend>,
    pub pinned: &'static PinnedCache,
    pub trace: Option<&'static TraceWriter>,
}

pub static TABLE: BlockTable = BlockTable::new();
static RUNTIME: OnceLock<Result<Runtime>> = OnceLock::new();

/// Starts the backend on first use. That creates no context.
#[inline]
pub fn get() -> Result<&'static Runtime> {
    match RUNTIME.get() {
        Some(Ok(runtime)) if !process::is_forked() => Ok(runtime),
        _ => start(&|name| std::env::var_os(name)),
    }
}

/// The runtime, if there is one and freeing may still call it.
#[inline]
pub fn for_freeing() -> Option<&'static Runtime> {
    RUNTIME.get()?.as_ref().ok().filter(|_| process::is_running())
}

pub fn is_debugging() -> bool {
    for_freeing().is_some_and(|runtime| runtime.config.debug)
}

/// Every context that we know of. Asks the driver nothing, so some may have been reset.
pub fn latest_contexts() -> impl Iterator<Item = &'static Context> {
    for_freeing().into_iter().flat_map(Runtime::latest_contexts)
}

#[cold]
pub fn start(settings: &dyn Fn(&str) -> Option<OsString>) -> Result<&'static Runtime> {
    if process::is_forked() {
        return Err(Error::state(
            "cannot use CUDA after fork: the parent process had started it. Fork before the first call, or exec",
        ));
    }
    RUNTIME.get_or_init(|| Runtime::new(Config::read(settings)?)).as_ref().map_err(Error::clone)
}

fn no_driver_for_kernels() -> Error {
    Code::INSUFFICIENT_DRIVER.because(
        "no CUDA driver is installed, and this program may have CUDA kernels, which cannot run without one. If it has \
         none, set THC_BACKEND=host",
    )
}

/// For code that is loaded after the backend was chosen.
pub fn refuse_kernels_after_fallback() -> Result<()> {
    if for_freeing().is_some_and(|runtime| runtime.has_fallen_back) { Err(no_driver_for_kernels()) } else { Ok(()) }
}

fn load_gpu_driver(choice: BackendChoice) -> Result<Option<&'static cuda::Cuda>> {
    let loaded = if choice == BackendChoice::Host { None } else { cuda::load()? };
    match choice {
        BackendChoice::Cuda if loaded.is_none() => {
            return Err(Code::INSUFFICIENT_DRIVER.because("THC_BACKEND is cuda, but libcuda.so.1 was not found"));
        }
        BackendChoice::Auto if loaded.is_none() && kernels::may_exist() => return Err(no_driver_for_kernels()),
        BackendChoice::Auto if loaded.is_none() => {
            warn(
                "no CUDA driver is installed, so the host backend runs in place of a GPU (THC_BACKEND=host hides this)",
            );
        }
        _ => {}
    }
    Ok(loaded)
}

impl Runtime {
    fn new(config: Config) -> Result<Self> {
        let gpu_driver = load_gpu_driver(config.backend)?;
        // Before the host backend, which a failure here would leak.
        let trace =
            config.trace.as_deref().map(TraceWriter::create).transpose()?.map(|trace| &*Box::leak(Box::new(trace)));
        let (driver, host_backend): (&'static dyn Driver, _) = match gpu_driver {
            Some(cuda) => (cuda, None),
            None => {
                let host = HostBackend::start(config.host_devices, config.host_memory_bytes);
                (host, Some(host))
            }
        };
        let pinned = &*Box::leak(Box::new(PinnedCache::new(are_streams_idle, notice_resets)));
        pinned.set_idle_limit(config.pinned_idle_limit_bytes);
        let device = |index| -> Result<DeviceSlot> {
            let info = driver.device_info(index)?;
            let settings = Settings {
                named_mode: config.mode,
                honours_thc_rules: config.allocator.is_none(),
                total_bytes: info.total_bytes,
                table: &TABLE,
                trace,
                poisons: config.debug,
                notice_resets,
            };
            let device =
                DeviceSlot::new(driver, index, info, settings, config.allocator == Some(AllocatorMode::Driver), pinned);
            device.set_limit(config.memory_limit.map_or(0, |limit| limit.bytes_of(info.total_bytes)));
            device.set_target(if config.memory_target > 0.0 { config.memory_target } else { PROGRAMS_TARGET.load() });
            Ok(device)
        };
        let devices = (0..driver.device_count()).map(device).collect::<Result<_>>()?;
        process::watch(at_exit);
        if driver.device_count() > 1 {
            guests::note_several_contexts();
        }
        let has_fallen_back = host_backend.is_some() && config.backend == BackendChoice::Auto;
        let (guests, peers) = Default::default();
        Ok(Self { driver, devices, guests, peers, has_fallen_back, config, host_backend, pinned, trace })
    }

    /// Does nothing during a capture.
    pub fn empty_pinned_cache(&self) {
        if !any_capturing() {
            self.pinned.empty();
        }
    }

    pub fn backend_name(&self) -> &'static std::ffi::CStr {
        if self.host_backend.is_some() { c"host" } else { c"cuda" }
    }
}

/// If so, another thread may begin a capture at any time.
pub fn has_seen_captures() -> bool {
    latest_contexts().any(|context| context.cache.lanes.has_seen_captures())
}

fn any_capturing() -> bool {
    latest_contexts().any(|context| context.cache.lanes.any_capturing())
}

fn are_streams_idle() -> bool {
    !any_capturing() && latest_contexts().all(|context| context.cache.are_streams_idle())
}

fn notice_resets() {
    let Some(runtime) = for_freeing() else { return };
    let _ = runtime.live_guests();
    for device in &runtime.devices {
        // Asking makes a cache whose context is gone forget its memory.
        let _ = device.existing();
    }
}

fn at_exit() {
    let Some(Ok(runtime)) = RUNTIME.get() else { return };
    if let Some(trace) = runtime.trace {
        trace.flush();
    }
    if let Some(backend) = runtime.host_backend {
        backend.join_idle_workers();
    }
}
