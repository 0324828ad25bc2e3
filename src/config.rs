//! The settings, read once from the environment.

use crate::error::{Error, Result};
use crossbeam_utils::atomic::AtomicCell;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The most devices that the allocator's address table can tell apart.
pub(crate) const MAX_DEVICES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BackendChoice {
    Auto,
    Cuda,
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AllocatorMode {
    Cache(CacheMode),
    /// The plain allocator, keeping no block.
    Driver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CacheMode {
    Caching,
    Expandable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    Bytes(usize),
    Percent(f64),
}

impl Limit {
    pub fn bytes_of(self, total_bytes: usize) -> usize {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Percent(percent) => ((total_bytes as f64 * percent / 100.0) as usize).max(1),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub backend: BackendChoice,
    pub host_devices: usize,
    pub host_memory_bytes: Option<usize>,
    /// `None` leaves it to the program.
    pub allocator: Option<AllocatorMode>,
    /// Only if the user named it.
    pub mode: Option<CacheMode>,
    pub memory_limit: Option<Limit>,
    /// A ratio to the peak of live memory, or 0.
    pub memory_target: f64,
    /// 0 follows the recent peak.
    pub pinned_idle_limit_bytes: usize,
    pub debug: bool,
    pub trace: Option<PathBuf>,
}

/// What the program has asked for, where the user has not. The mode changes only while no cache has memory.
pub(crate) static PROGRAMS_MODE: AtomicCell<CacheMode> = AtomicCell::new(CacheMode::Caching);
pub(crate) static PROGRAMS_TARGET: AtomicCell<f64> = AtomicCell::new(0.0);

const SIZE: &str = "a size such as 2GiB, 1.5 gb or 512m";
const RATIO: &str = "a ratio of 1 or more to the peak of live memory, such as 1.5, 1.5x or 150%, or off";
const SWITCH: &str = "on, off, true, false, yes, no, 1 or 0";

impl Config {
    pub fn cache_mode(&self) -> CacheMode {
        self.mode.unwrap_or_else(|| PROGRAMS_MODE.load())
    }

    pub fn read(lookup: &dyn Fn(&str) -> Option<OsString>) -> Result<Self> {
        let legacy_mode = setting(lookup, "THC_CACHING_ALLOCATOR", SWITCH, switch)?
            .and_then(|caching| (!caching).then_some(AllocatorMode::Driver));
        let devices = format!("a number from 1 to {MAX_DEVICES}");
        let limits = format!("{SIZE}, or a percentage such as 80%");
        let memory_target = setting(lookup, "THC_MEMORY_TARGET", RATIO, target)?.unwrap_or(0.0);
        // Only the cache can keep a target.
        let implied_mode = legacy_mode.or((memory_target > 0.0).then_some(AllocatorMode::Cache(CacheMode::Caching)));
        let named = setting(lookup, "THC_ALLOCATOR", "caching, expandable or driver", allocator)?;
        Ok(Self {
            backend: setting(lookup, "THC_BACKEND", "auto, cuda or host", backend)?.unwrap_or(BackendChoice::Auto),
            host_devices: setting(lookup, "THC_HOST_DEVICES", &devices, device_count)?.unwrap_or(1),
            host_memory_bytes: setting(lookup, "THC_HOST_MEMORY", SIZE, |text| size(text).filter(|bytes| *bytes > 0))?,
            allocator: named.or(implied_mode),
            mode: if let Some(AllocatorMode::Cache(mode)) = named { Some(mode) } else { None },
            memory_target,
            memory_limit: setting(lookup, "THC_MEMORY_LIMIT", &limits, limit)?,
            pinned_idle_limit_bytes: setting(lookup, "THC_PINNED_IDLE_LIMIT", SIZE, size)?.unwrap_or(0),
            debug: setting(lookup, "THC_DEBUG", SWITCH, switch)?.unwrap_or(false),
            trace: trace_path(lookup("THC_TRACE").unwrap_or_default())?,
        })
    }
}

fn setting<T>(
    lookup: &dyn Fn(&str) -> Option<OsString>,
    name: &str,
    accepted: &str,
    parse: fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let typed = lookup(name).unwrap_or_default();
    let typed = typed.to_string_lossy();
    match typed.trim() {
        "" => Ok(None),
        text => parse(&text.to_lowercase())
            .map(Some)
            .ok_or_else(|| Error::invalid(format!("{name}={typed:?} cannot be read: it accepts {accepted}"))),
    }
}

/// People take this setting for a switch too. So "off" is none, and "on" is no name for a file.
fn trace_path(typed: OsString) -> Result<Option<PathBuf>> {
    let path = OsStr::from_bytes(typed.as_bytes().trim_ascii());
    match switch(&path.to_string_lossy().to_lowercase()) {
        None => Ok((!path.is_empty()).then(|| path.into())),
        Some(false) => Ok(None),
        Some(true) => Err(Error::invalid(format!(
            "THC_TRACE={typed:?} cannot be read: it accepts the name of the file to write, such as job.trace, or off"
        ))),
    }
}

fn backend(text: &str) -> Option<BackendChoice> {
    match text {
        "auto" => Some(BackendChoice::Auto),
        "cuda" => Some(BackendChoice::Cuda),
        "host" => Some(BackendChoice::Host),
        _ => None,
    }
}

fn allocator(text: &str) -> Option<AllocatorMode> {
    match text {
        "caching" => Some(AllocatorMode::Cache(CacheMode::Caching)),
        "expandable" => Some(AllocatorMode::Cache(CacheMode::Expandable)),
        "driver" => Some(AllocatorMode::Driver),
        _ => None,
    }
}

fn switch(text: &str) -> Option<bool> {
    match text {
        "1" | "on" | "true" | "yes" => Some(true),
        "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    }
}

fn device_count(text: &str) -> Option<usize> {
    text.parse().ok().filter(|count| (1..=MAX_DEVICES).contains(count))
}

/// Digits with at most one point: `str::parse` alone would take "inf", "-1" and "1e9".
fn decimal(text: &str) -> Option<f64> {
    text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then(|| text.parse().ok())?
}

/// Every unit is a power of 1024, as GPU memory is quoted.
fn size(text: &str) -> Option<usize> {
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let shift = match &text[number.len()..] {
        "" | "b" | "byte" | "bytes" => 0,
        "k" | "kb" | "ki" | "kib" => 10,
        "m" | "mb" | "mi" | "mib" => 20,
        "g" | "gb" | "gi" | "gib" => 30,
        "t" | "tb" | "ti" | "tib" => 40,
        _ => return None,
    };
    let bytes = decimal(number.trim_end())? * (1u64 << shift) as f64;
    (bytes < isize::MAX as f64 && (bytes == 0.0 || bytes >= 1.0)).then_some(bytes as usize)
}

fn limit(text: &str) -> Option<Limit> {
    match text.strip_suffix('%') {
        Some(percent) => decimal(percent.trim_end()).filter(|p| *p > 0.0 && *p <= 100.0).map(Limit::Percent),
        None => size(text).map(Limit::Bytes),
    }
}

pub(crate) fn is_target(ratio: f64) -> bool {
    ratio == 0.0 || (1.0..f64::INFINITY).contains(&ratio)
}

fn target(text: &str) -> Option<f64> {
    let ratio = match text.strip_suffix('%') {
        _ if switch(text) == Some(false) => 0.0,
        Some(percent) => decimal(percent.trim_end())? / 100.0,
        None => decimal(text.strip_suffix(['x', '×']).unwrap_or(text).trim_end())?,
    };
    is_target(ratio).then_some(ratio)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn read(pairs: &[(&str, &str)]) -> Result<Config> {
        Config::read(&|name| pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        let config = read(&[
            ("THC_BACKEND", " HOST "),
            ("THC_HOST_MEMORY", "1.5 gb"),
            ("THC_MEMORY_LIMIT", "80 %"),
            ("THC_DEBUG", "True"),
            ("THC_ALLOCATOR", ""),
            ("THC_CACHING_ALLOCATOR", "0"),
        ])
        .unwrap();
        assert_eq!(config.backend, BackendChoice::Host);
        assert_eq!(config.host_memory_bytes, Some(3 << 29));
        assert_eq!(config.memory_limit, Some(Limit::Percent(80.0)));
        assert_eq!(config.allocator, Some(AllocatorMode::Driver));
        assert!(config.debug);
    }

    #[test]
    fn a_target_is_a_ratio_of_one_or_more() {
        for (text, ratio) in
            [("1.5", 1.5), (" 1.5X", 1.5), ("2 ×", 2.0), ("150 %", 1.5), ("1", 1.0), ("off", 0.0), ("0", 0.0)]
        {
            assert_eq!(read(&[("THC_MEMORY_TARGET", text)]).unwrap().memory_target, ratio, "{text}");
        }
        for bad in ["0.5", "50%", "-2", "inf", "2GiB", "on", "x"] {
            let message = read(&[("THC_MEMORY_TARGET", bad)]).unwrap_err().to_string();
            assert!(message.contains("THC_MEMORY_TARGET") && message.contains("1.5x"), "{message}");
        }
    }

    #[test]
    fn a_bad_value_names_the_variable_and_what_it_accepts() {
        for bad in ["lots", "-1", "1e9", "inf", "101%", "0%", "0.8", "99999999999t", "1.2.3"] {
            let message = read(&[("THC_MEMORY_LIMIT", bad)]).unwrap_err().to_string();
            assert!(message.contains("THC_MEMORY_LIMIT") && message.contains("80%"), "{message}");
        }
    }

    proptest! {
        #[test]
        fn sizes_round_trip(count in 1usize..1 << 20, power in 1usize..5, style in 0usize..3, gap in " {0,2}") {
            let text = format!("{count}{gap}{}{}", ["K", "m", "G", "t"][power - 1], ["", "B", "iB"][style]);
            let config = read(&[("THC_HOST_MEMORY", &text)]).unwrap();
            prop_assert_eq!(config.host_memory_bytes, Some(count << (10 * power)));
        }

        #[test]
        fn any_text_is_read_or_refused_by_name(text in "\\PC*", which in 0usize..7) {
            let name = ["THC_BACKEND", "THC_HOST_DEVICES", "THC_HOST_MEMORY", "THC_ALLOCATOR", "THC_MEMORY_LIMIT", "THC_MEMORY_TARGET", "THC_DEBUG"][which];
            if let Err(error) = read(&[(name, &text)]) {
                prop_assert!(error.to_string().starts_with(name));
            }
        }
    }
}
