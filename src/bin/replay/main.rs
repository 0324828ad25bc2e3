//! `thc-replay`: plays an allocation trace and reports its memory and time.

mod picture;
mod run;
mod trace;

use lexopt::Arg::{Long, Short, Value};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Duration;
use trace::Step;

const USAGE: &str = "\
usage: thc-replay [--busy GB_PER_S] [--passes N] [--svg PICTURE] [--no-timing] TRACE

Plays an allocation trace (plain or gzip; - is standard input), and prints peak live memory,
peak reserved memory and the time. THC_ALLOCATOR, THC_MEMORY_TARGET, THC_MEMORY_LIMIT and
THC_BACKEND apply.

  --busy GB_PER_S  follow each allocation with work on its stream, which lasts as long as moving
                   its bytes at this rate would; on the host backend, in simulated time
  --passes N       play N times over one cache, and print a line for each pass
  --svg PICTURE    also draw live and reserved memory over the first pass
  --no-timing      play no further passes for the sake of timing
";

struct Options {
    trace: PathBuf,
    picture: Option<PathBuf>,
    timing: bool,
    gigabytes_a_second: Option<f64>,
    passes: usize,
}

fn number<T: FromStr>(value: OsString, is_valid: fn(&T) -> bool, complaint: &str) -> Result<T, String> {
    let text = value.to_string_lossy();
    text.trim().parse().ok().filter(is_valid).ok_or_else(|| format!("{complaint}, not {text:?}"))
}

/// `None` asks for help.
fn read_options() -> Result<Option<Options>, lexopt::Error> {
    let (mut trace, mut picture, mut timing, mut gigabytes_a_second, mut passes) = (None, None, true, None, 1);
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(None),
            Long("svg") => picture = Some(parser.value()?.into()),
            Long("no-timing") => timing = false,
            Long("busy") => {
                let complaint = "--busy needs gigabytes a second as a plain number from 0.001 on, such as 2000";
                let is_rate = |rate: &f64| (1e-3..f64::INFINITY).contains(rate);
                gigabytes_a_second = Some(number(parser.value()?, is_rate, complaint)?);
            }
            Long("passes") => {
                passes = number(parser.value()?, |count| *count > 0, "--passes needs a whole number from 1 on")?;
            }
            Value(_) if trace.is_some() => return Err("give one trace at a time".into()),
            Value(path) => trace = Some(path.into()),
            other => return Err(other.unexpected()),
        }
    }
    Ok(Some(Options { trace: trace.ok_or("no trace was given")?, picture, timing, gigabytes_a_second, passes }))
}

fn read_trace(path: &Path) -> Result<trace::Trace, String> {
    if path == Path::new("-") {
        return trace::parse(std::io::stdin());
    }
    trace::parse(std::fs::File::open(path).map_err(|cause| cause.to_string())?)
}

fn refuse_to_overwrite(options: &Options) -> Result<(), String> {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let outputs = [
        ("--svg", options.picture.clone()),
        ("THC_TRACE", thc::measuring::trace_path().map_err(|cause| cause.to_string())?),
    ];
    for (name, path) in outputs {
        if let Some(file) = path.as_deref().and_then(identity)
            && Some(file) == identity(&options.trace)
        {
            return Err(format!("{name} names the trace itself, which would be lost"));
        }
    }
    Ok(())
}

fn mebibytes(bytes: usize) -> String {
    format!("{:.1} MiB ({bytes} bytes)", bytes as f64 / f64::from(1 << 20))
}

fn milliseconds(time: Duration) -> String {
    format!("{:.2} ms", 1e3 * time.as_secs_f64())
}

/// Gives the report, and the samples of the first pass.
fn play(trace: &trace::Trace, options: &Options, backend: &str) -> run::Outcome<(String, Vec<run::Sample>)> {
    let is_busy = options.gigabytes_a_second.is_some();
    let is_simulated = is_busy && thc::measuring::simulate_time()?;
    let mut player = run::Player::new(trace, options.gigabytes_a_second)?;
    let (first_time, samples) = player.checked_pass()?;
    let live = samples.iter().map(|sample| sample.live).max().unwrap_or(0);
    let mut passes = String::new();
    for pass in 1..=options.passes {
        let time = milliseconds(if pass == 1 { first_time } else { player.pass()? });
        let ratio = player.total(|stats| stats.peak_reserved)? as f64 / live.max(1) as f64;
        passes += &format!("{:18}{time}, reserved / live {ratio:.3}\n", format!("pass {pass}:"));
    }
    let reserved = player.total(|stats| stats.peak_reserved)?;
    let mut report = format!("backend:          {backend}{}\n", if is_simulated { ", in simulated time" } else { "" });
    report += &format!("steps:            {}\n", samples.len());
    report += &format!("peak live:        {}\npeak reserved:    {}\n", mebibytes(live), mebibytes(reserved));
    if live > 0 {
        report += &format!("reserved / live:  {:.3}\n", reserved as f64 / live as f64);
    }
    if is_busy || options.passes > 1 {
        let requests = options.passes * trace.steps.iter().filter(|step| matches!(step, Step::Allocate { .. })).count();
        let (host, stream) =
            (player.total(|stats| stats.host_waits as usize)?, player.total(|stats| stats.stream_waits as usize)?);
        report += &format!(
            "host waits:       {host} of {requests} requests\nstream waits:     {stream} of {requests} requests\n"
        );
        report += &passes;
    }
    if options.timing && is_busy {
        report += &format!("no allocator:     {}\n", milliseconds(player.pass_without_allocator()?));
    } else if options.timing && !samples.is_empty() {
        report += &format!("time a step:      {:.0} ns, warm, with idle streams\n", player.nanoseconds_a_step()?);
    }
    Ok((report, samples))
}

fn replay(options: &Options) -> Result<String, String> {
    refuse_to_overwrite(options)?;
    let name = options.trace.display();
    let trace = read_trace(&options.trace).map_err(|problem| format!("{name}: {problem}"))?;
    if let Some(warning) = &trace.warning {
        eprintln!("thc-replay: warning: {name}: {warning}");
    }
    let backend = thc::backend().map_err(|cause| cause.to_string())?;
    let (report, samples) = play(&trace, options, backend).map_err(|problem| format!("{name}: {problem}"))?;
    if let Some(path) = &options.picture {
        let picture = picture::draw(&format!("{name}, {backend} backend"), &samples);
        std::fs::write(path, picture).map_err(|cause| format!("{}: {cause}", path.display()))?;
    }
    Ok(report)
}

fn main() -> ExitCode {
    let outcome = match read_options() {
        Ok(Some(options)) => replay(&options).map_err(|problem| (problem, 1)),
        Ok(None) => Ok(USAGE.into()),
        Err(problem) => Err((format!("{problem}\n\n{USAGE}"), 2)),
    };
    match outcome
        .and_then(|report| std::io::stdout().write_all(report.as_bytes()).map_err(|cause| (cause.to_string(), 1)))
    {
        Ok(()) => ExitCode::SUCCESS,
        Err((problem, status)) => {
            eprintln!("thc-replay: {}", problem.trim_end());
            ExitCode::from(status)
        }
    }
}
