//! Replays on busy streams, in the host backend's simulated time. They repeat exactly, and are no GPU's figures.

use crate::{replay_command, scratch, traces};
use std::path::Path;

/// With what the peers reserve over live at 2,000 GB/s on an H200: `cudaMallocAsync`, and PyTorch.
const RESNET: (&str, f64, f64) = ("resnet_serve_4_streams", 4.49, 7.46);
const SEVERAL_STREAMS: [&str; 2] = [RESNET.0, "own/vit_serve_4_streams"];

struct Report(String);

impl Report {
    fn of(trace: &str, rate: u32, passes: usize, settings: &[(&str, &str)]) -> Self {
        Self::of_file(&traces().join(format!("{trace}.trace.gz")), rate, passes, settings)
    }

    /// Streams take turns at a block of 8 MB, which each works on for `microseconds`.
    fn of_laps(streams: usize, microseconds: u32, mode: &str) -> Self {
        let path = scratch().join(format!("laps_{streams}_{microseconds}.trace"));
        let steps = (0..2400).map(|step| format!("a 0 8000000 {}\nf 0\n", 1 + step % streams));
        std::fs::write(&path, String::from_iter(steps)).unwrap();
        Self::of_file(&path, 8000 / microseconds, 3, &[("THC_ALLOCATOR", mode)])
    }

    fn of_file(trace: &Path, rate: u32, passes: usize, settings: &[(&str, &str)]) -> Self {
        let mut command = replay_command();
        command.envs(settings.iter().copied()).args(["--busy", &rate.to_string(), &format!("--passes={passes}")]);
        let output = command.arg(trace).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self(String::from_utf8(output.stdout).unwrap())
    }

    /// The numbers on the line that starts with `label`.
    fn numbers(&self, label: &str) -> Vec<f64> {
        let line = self.0.lines().find_map(|line| line.strip_prefix(label)).expect(label);
        line.split([' ', '(']).filter_map(|word| word.parse().ok()).collect()
    }

    fn milliseconds(&self, pass: usize) -> f64 {
        self.numbers(&format!("pass {pass}:"))[0]
    }

    fn reserved_over_live(&self, pass: usize) -> f64 {
        self.numbers(&format!("pass {pass}:"))[1]
    }
}

#[test]
fn streams_overlap_and_reserved_memory_settles() {
    for (trace, rate) in [(SEVERAL_STREAMS[0], 2000), (SEVERAL_STREAMS[1], 700), ("gnn_varsize_train", 2000)] {
        for mode in ["caching", "expandable"] {
            let report = Report::of(trace, rate, 16, &[("THC_ALLOCATOR", mode)]);
            assert!(report.milliseconds(16) <= 1.05 * report.numbers("no allocator:")[0], "{mode}\n{}", report.0);
            assert!(report.reserved_over_live(16) <= 1.02 * report.reserved_over_live(4), "{mode}\n{}", report.0);
        }
    }
}

#[test]
fn many_streams_of_short_kernels_stop_passing_memory_round() {
    for (streams, microseconds) in [(8, 1), (12, 4), (32, 10)] {
        for mode in ["caching", "expandable"] {
            let report = Report::of_laps(streams, microseconds, mode);
            assert!(report.milliseconds(3) <= 1.05 * report.numbers("no allocator:")[0], "{mode}\n{}", report.0);
        }
    }
}

#[test]
fn four_busy_streams_need_about_what_the_drivers_pool_does_and_less_than_pytorch() {
    let (trace, malloc_async, pytorch) = RESNET;
    for (mode, bar) in [("expandable", 1.03 * malloc_async), ("caching", 0.9 * pytorch)] {
        let report = Report::of(trace, 2000, 4, &[("THC_ALLOCATOR", mode)]);
        assert!(report.reserved_over_live(4) <= bar, "{mode}\n{}", report.0);
    }
}

#[test]
fn under_a_limit_of_twice_live_the_host_seldom_waits() {
    for trace in SEVERAL_STREAMS {
        let limit = (2.0 * Report::of(trace, 2000, 1, &[]).numbers("peak live:")[1]).to_string();
        let report = Report::of(trace, 2000, 2, &[("THC_ALLOCATOR", "expandable"), ("THC_MEMORY_LIMIT", &limit)]);
        let [waits, requests] = report.numbers("host waits:")[..] else { panic!("{}", report.0) };
        assert!(waits < requests / 100.0 && report.reserved_over_live(2) <= 2.0, "{}", report.0);
    }
}

#[test]
fn a_target_is_kept_by_streams_that_wait_and_never_by_the_host() {
    for trace in SEVERAL_STREAMS {
        for (mode, bar) in [("expandable", 1.65), ("caching", 2.1)] {
            let report = Report::of(trace, 2000, 4, &[("THC_ALLOCATOR", mode), ("THC_MEMORY_TARGET", "1.5")]);
            assert!(report.reserved_over_live(4) <= bar, "{mode}\n{}", report.0);
            assert!(
                report.numbers("host waits:")[0] == 0.0 && report.numbers("stream waits:")[0] > 0.0,
                "{}",
                report.0
            );
        }
    }
}

#[test]
fn simulated_time_repeats_exactly() {
    let [first, second] = [(); 2].map(|()| Report::of(RESNET.0, 6000, 2, &[]).0);
    assert!(first == second && first.contains("in simulated time"), "{first}\n{second}");
}

#[test]
fn a_rate_or_a_count_that_cannot_be_read_is_refused_by_name() {
    for (option, value) in
        [("--busy", "fast"), ("--busy", "0"), ("--busy", "inf"), ("--passes", "0"), ("--passes", "1.5")]
    {
        let output = replay_command().args([option, value, "-"]).output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && complaint.contains(&format!("{option} needs")), "{complaint}");
    }
}
