//! What `thc-replay` needs beyond the public interface. No promise covers it.

use crate::config::Config;
use crate::error::Result;
use crate::{Element, Storage, Stream, runtime};
use std::path::PathBuf;
use std::time::Duration;

/// On the host backend, has calls and work advance a simulated clock from now on. Tells whether it does.
pub fn simulate_time() -> Result<bool> {
    let Some(backend) = runtime::get()?.host_backend else { return Ok(false) };
    backend.simulate_time();
    Ok(true)
}

/// The time since some fixed moment, real or simulated.
pub fn clock() -> Result<Duration> {
    Ok(runtime::get()?.driver.clock())
}

/// As `THC_sleep`, on a stream of the current context.
pub fn spin(stream: &Stream, cycles: u64) -> Result<()> {
    let (stream, entered) = stream.0.enter()?;
    Ok(entered.driver().spin(cycles, stream.raw)?)
}

/// The file that `THC_TRACE` names. Asking does not create it.
pub fn trace_path() -> Result<Option<PathBuf>> {
    Ok(Config::read(&|name| std::env::var_os(name))?.trace)
}

/// As `Storage::address`, but counts no stream as a user.
pub fn address<T: Element>(storage: &Storage<T>) -> usize {
    storage.inner.data()
}
