//! The `thc-replay` command, as a user runs it.

use crate::parsers::gzip;
use crate::{Figures, figures, replay_command, replay_file, scratch, trace, traces};
use std::fs;
use std::path::PathBuf;

const SMALL: &str = "a 0 1000 0\na 1 3000000 1\nf 0\n";

fn file_of(contents: impl AsRef<[u8]>) -> PathBuf {
    let path = scratch().join("job.trace");
    fs::write(&path, contents).unwrap();
    path
}

fn steps_and_live(outcome: Result<Figures, String>) -> (usize, usize) {
    outcome.map(|figures| (figures.steps, figures.live_bytes)).unwrap()
}

#[test]
fn a_file_of_format_version_1_opens() {
    let outcome = replay_file(&traces().join("format_version_1.trace"), &[("THC_HOST_DEVICES", "2")]);
    assert_eq!(steps_and_live(outcome), (9, 5_001_000));
}

#[test]
fn line_ends_blank_lines_and_compression_change_nothing() {
    let plain = replay_file(&file_of(SMALL), &[]);
    let variants = [SMALL.replace('\n', "\r\n"), SMALL.replace('\n', "\n\n \t\n"), format!("\u{feff}{}", SMALL.trim())];
    let (start, rest) = SMALL.as_bytes().split_at(5);
    for contents in
        variants.map(Vec::from).into_iter().chain([gzip(SMALL.as_bytes()), [gzip(start), gzip(rest)].concat()])
    {
        assert_eq!(replay_file(&file_of(contents), &[]), plain);
    }
    assert_eq!(steps_and_live(plain), (3, 3_001_000));
    assert_eq!(steps_and_live(replay_file(&file_of("# thc-trace 1\n"), &[])), (0, 0));
}

#[test]
fn standard_input_is_read_and_a_step_is_timed() {
    let output = replay_command().arg("-").stdin(fs::File::open(file_of(SMALL)).unwrap()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(report.contains("time a step:") && report.contains("host"), "{report}");
    assert_eq!(steps_and_live(figures(output)), (3, 3_001_000));
}

#[test]
fn an_error_gives_the_file_and_the_line() {
    for (contents, words) in [
        ("a 0 1 0\r\n\r\nb 1\r\n", "line 3: expected"),
        ("# remark\nf 4\n", "line 2: slot 4 is freed, but is not allocated"),
        ("a 0 1 0\na 0 1 0\n", "line 2: slot 0 is allocated again"),
        ("a 0 %s%n 0\n", "line 1: the size, \"%s%n\""),
        ("", "line 1: the file ends with no step"),
        (&"a ".repeat(40_000), "line 1: it is longer than 64 KiB"),
        ("# thc-trace 2\n", "line 1: the trace has format version 2"),
        ("a 0 1 0\na 1 1 0 7\n", "line 2: 7 is not a device"),
        ("\na 0 18446744073709551615 0\n", "line 2: invalid size"),
        ("a 0 1 0\na 1 99000000000 0\n", "line 2: cuda runtime error (2) : out of memory"),
    ] {
        let output = replay_command().arg(file_of(contents)).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
        let message = figures(output).unwrap_err();
        assert!(message.contains(&format!("job.trace: {words}")), "{message}");
    }
}

#[test]
fn a_last_line_that_is_cut_short_is_left_out_with_a_warning() {
    for cut in ["a", "a ", "a 7", "a 7 40", "a 7 4096 ", "f", "f ", "f 2"] {
        let file = file_of(format!("{SMALL}a 25 8 0\n{cut}"));
        let mut output = replay_command().arg("--no-timing").arg(file).output().unwrap();
        let warning = String::from_utf8(std::mem::take(&mut output.stderr)).unwrap();
        assert!(warning.contains(&format!("job.trace: line 5: \"{cut}\" is cut short")), "{warning}");
        assert_eq!(steps_and_live(figures(output)), (4, 3_001_000));
    }
}

#[test]
fn a_last_line_that_no_cut_explains_is_an_error() {
    for last in ["hello", "a 7 x", "a 1 8 0", "f 9", "f 2 ", "a 7\n"] {
        let output = replay_command().arg(file_of(format!("{SMALL}a 25 8 0\n{last}"))).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{last}");
        assert!(figures(output).unwrap_err().contains("job.trace: line 5: "));
    }
}

#[test]
fn a_missing_file_damaged_data_and_a_bad_setting_are_named() {
    assert!(replay_file(&scratch().join("absent"), &[]).unwrap_err().contains("absent: No such file"));
    assert!(replay_file(&file_of(&gzip(SMALL.as_bytes())[..20]), &[]).unwrap_err().contains("damaged gzip"));
    assert!(replay_file(&file_of(SMALL), &[("THC_ALLOCATOR", "best")]).unwrap_err().contains("THC_ALLOCATOR"));
}

#[test]
fn wrong_arguments_show_the_usage() {
    for arguments in [&[][..], &["--fast", "x"], &["x", "y"], &["x", "--svg"]] {
        let output = replay_command().args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(figures(output).unwrap_err().contains("usage: thc-replay"));
    }
    let help = replay_command().arg("--help").output().unwrap();
    assert!(help.status.success() && help.stdout.starts_with(b"usage: thc-replay"));
}

#[test]
fn the_picture_shows_both_curves_and_escapes_its_title() {
    let folder = scratch();
    let (trace, picture) = (folder.join("a<b&c\u{ffff}.trace"), folder.join("memory.svg"));
    for contents in ["# thc-trace 1\n", SMALL] {
        fs::write(&trace, contents).unwrap();
        figures(replay_command().arg("--no-timing").arg("--svg").args([&picture, &trace]).output().unwrap()).unwrap();
        let svg = fs::read_to_string(&picture).unwrap();
        assert!(svg.starts_with("<svg ") && svg.ends_with("</svg>\n") && !svg.contains("NaN"), "{svg}");
        assert!(["a&lt;b&amp;c .trace", ">live<", ">reserved<"].iter().all(|words| svg.contains(words)), "{svg}");
    }
    let svg = fs::read_to_string(&picture).unwrap();
    let depths = |path: &str| -> Vec<f64> {
        path.split('V').filter_map(|column| column.split_once('H')?.0.parse().ok()).collect()
    };
    let curves: Vec<_> = svg.lines().filter(|line| line.starts_with("<path fill")).map(depths).collect();
    let [reserved, live] = &curves[..] else { panic!("{svg}") };
    assert!(live.len() == 3 && live[1] < live[0] && reserved.iter().zip(live).all(|(top, under)| top < under), "{svg}");
}

#[test]
fn an_output_never_overwrites_the_trace() {
    let trace = file_of(SMALL);
    let as_picture = figures(replay_command().arg("--svg").args([&trace, &trace]).output().unwrap());
    for outcome in [as_picture, replay_file(&trace, &[("THC_TRACE", trace.to_str().unwrap())])] {
        assert!(outcome.unwrap_err().contains("would be lost"));
    }
    assert_eq!(fs::read_to_string(&trace).unwrap(), SMALL);
}

#[test]
fn a_trace_that_the_library_wrote_replays_whole() {
    let (original, recorded) = (traces().join("resnet_serve_4_streams.trace.gz"), scratch().join("recorded.trace"));
    let first = replay_file(&original, &[("THC_TRACE", recorded.to_str().unwrap())]).unwrap();
    let [before, after] = [&original, &recorded].map(|path| trace::parse(fs::File::open(path).unwrap()).unwrap());
    assert!(fs::read(&recorded).unwrap().starts_with(b"# thc-trace 1\n"));
    assert!(after.steps.starts_with(&before.steps));
    // At its end the command frees what the trace left live.
    let allocations = after.steps.iter().filter(|step| matches!(step, trace::Step::Allocate { .. })).count();
    assert_eq!(steps_and_live(replay_file(&recorded, &[])), (2 * allocations, first.live_bytes));
}

#[test]
fn the_trace_setting_is_no_switch() {
    let trace = file_of(SMALL);
    let folder = trace.parent().unwrap();
    let replay =
        |value| figures(replay_command().current_dir(folder).env("THC_TRACE", value).arg(&trace).output().unwrap());
    for off in ["0", "Off", "false", "no", " "] {
        replay(off).unwrap();
    }
    for on in ["1", "ON"] {
        assert!(replay(on).unwrap_err().contains("the name of the file to write"));
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn memory_goes_by_the_steps_and_a_lack_of_it_is_one_line() {
    let limited = |contents: Vec<u8>| {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"ulimit -v 100000 && exec "$0" --no-timing "$1""#, env!("CARGO_BIN_EXE_thc-replay")]);
        shell.arg(file_of(contents)).env("THC_BACKEND", "host").output().unwrap()
    };
    let blank_lines = gzip(&[b'\n'; 1 << 20]).repeat(128);
    assert_eq!(steps_and_live(figures(limited([gzip(b"# thc-trace 1"), blank_lines].concat()))), (0, 0));
    let refusal = limited(gzip("a 0 1 0\nf 0\n".repeat(1 << 16).as_bytes()).repeat(64));
    assert_eq!(refusal.status.code(), Some(1));
    assert!(figures(refusal).unwrap_err().ends_with("too long for this process's memory\n"));
}
