//! Peak reserved over peak live memory. A replay's streams are idle, so no GPU is needed to measure it.

use crate::{Figures, replay_file, traces};
use std::path::{Path, PathBuf};

/// What the original THC reserves over what is live, on an H200.
const THC_RATIOS: [(&str, f64); 4] =
    [("resnet50_train", 1.23), ("gpt2_varlen_train", 1.21), ("llama_generate", 1.82), ("gnn_varsize_train", 2.26)];

pub fn name(trace: &Path) -> &str {
    trace.file_name().and_then(|name| name.to_str()?.split('.').next()).unwrap()
}

fn has_four_streams(trace: &Path) -> bool {
    name(trace).ends_with("_4_streams")
}

pub fn every_trace() -> Vec<PathBuf> {
    let folders = [traces(), traces().join("own")].map(|folder| folder.read_dir().unwrap());
    let files = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "gz")).collect();
    found.sort();
    assert!(THC_RATIOS.iter().all(|known| found.iter().any(|trace| name(trace) == known.0)));
    found
}

/// Measures every trace that has a bar before it fails, so that one run gives the whole table.
fn hold_to_bars(bar: impl Fn(&Path) -> Option<f64>, replay: impl Fn(&Path, f64) -> Result<Figures, String>) {
    let mut misses = Vec::new();
    for trace in every_trace() {
        let Some(bar) = bar(&trace) else { continue };
        let ratio = replay(&trace, bar).map(|figures| figures.reserved_bytes as f64 / figures.live_bytes as f64);
        let shown = ratio.as_ref().map_or_else(String::clone, |ratio| format!("{ratio:.3}"));
        let line = format!("{}: {shown} (at most {bar:.3})", name(&trace));
        println!("{line}");
        misses.extend((!ratio.is_ok_and(|ratio| ratio <= bar)).then_some(line));
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn caching_is_within_5_percent_of_thc_and_far_tighter_on_four_streams() {
    let bar = |trace: &Path| match THC_RATIOS.iter().find(|known| known.0 == name(trace)) {
        Some((_, ratio)) => Some(1.05 * ratio),
        None => has_four_streams(trace).then_some(2.5),
    };
    hold_to_bars(bar, |trace, _| replay_file(trace, &[("THC_ALLOCATOR", "caching")]));
}

#[test]
fn expandable_reserves_little_more_than_is_live() {
    let bar = |trace: &Path| match name(trace) {
        // PyTorch's expandable mode needs as much. It must not get worse.
        "unet_train" => Some(1.091),
        _ => Some(if has_four_streams(trace) { 1.70 } else { 1.08 }),
    };
    hold_to_bars(bar, |trace, _| replay_file(trace, &[("THC_ALLOCATOR", "expandable")]));
}

#[test]
fn expandable_completes_under_a_limit_3_percent_above_peak_live() {
    let replay = |trace: &Path, bar: f64| {
        let limit_bytes = (replay_file(trace, &[])?.live_bytes as f64 * bar) as usize;
        replay_file(trace, &[("THC_ALLOCATOR", "expandable"), ("THC_MEMORY_LIMIT", &limit_bytes.to_string())])
    };
    hold_to_bars(|_| Some(1.03), replay);
}
