//! Writes each allocation and free to the file that `THC_TRACE` names.

use super::LaneId;
use crate::driver::process;
use crate::error::{Error, ErrorKind, Result, warn};
use crate::sync::Lock;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Only whole lines are written, so that the trace of a process that crashed still opens.
const BUFFER_BYTES: usize = 16 << 10;

pub struct TraceWriter(Mutex<Output>);

struct Output {
    path: PathBuf,
    /// `None` after a write has failed.
    file: Option<File>,
    lines: Vec<u8>,
    /// By address.
    slots: BTreeMap<usize, usize>,
    free_slots: Vec<usize>,
    /// Streams are numbered in the order of their first use, after the default stream.
    streams: BTreeMap<u16, usize>,
}

impl TraceWriter {
    pub fn create(path: &Path) -> Result<Self> {
        let file =
            File::create(path).and_then(|mut file| write_whole_lines(&mut file, b"# thc-trace 1\n").map(|()| file));
        let file = file.map_err(|cause| {
            Error::new(ErrorKind::Io, format!("THC_TRACE: cannot write {}: {cause}", path.display()))
        })?;
        let (lines, slots, free_slots) = Default::default();
        Ok(Self(Mutex::new(Output {
            path: path.into(),
            file: Some(file),
            lines,
            slots,
            free_slots,
            streams: [(0, 0)].into(),
        })))
    }

    #[cold]
    pub(super) fn allocated(&self, address: usize, bytes: usize, lane: LaneId, device: usize) {
        let writer = &mut *self.0.hold();
        let slot = writer.free_slots.pop().unwrap_or(writer.slots.len());
        writer.slots.insert(address, slot);
        let next_stream = writer.streams.len();
        let stream = *writer.streams.entry(lane.0).or_insert(next_stream);
        match device {
            0 => writer.add(format_args!("a {slot} {bytes} {stream}")),
            _ => writer.add(format_args!("a {slot} {bytes} {stream} {device}")),
        }
    }

    #[cold]
    pub(super) fn freed(&self, address: usize) {
        let writer = &mut *self.0.hold();
        if let Some(slot) = writer.slots.remove(&address) {
            writer.free_slots.push(slot);
            writer.add(format_args!("f {slot}"));
        }
    }

    pub fn flush(&self) {
        self.0.hold().flush();
    }
}

impl Output {
    fn add(&mut self, line: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.lines, "{line}");
        if self.lines.len() >= BUFFER_BYTES || !process::is_running() {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if let Some(file) = &mut self.file
            && let Err(cause) = write_whole_lines(file, &self.lines)
        {
            warn(format_args!("THC_TRACE: cannot write {}: {cause}; the trace ends here", self.path.display()));
            self.file = None;
        }
        self.lines.clear();
    }
}

/// A full disk takes part of a write. The line that it cuts is removed, as its start could read as another line.
fn write_whole_lines(file: &mut File, lines: &[u8]) -> std::io::Result<()> {
    let start = file.stream_position();
    file.write_all(lines).inspect_err(|_| {
        // A pipe has no position, and cannot be shortened.
        if let (Ok(start), Ok(end)) = (start, file.stream_position()) {
            let written = lines.get(..end.saturating_sub(start) as usize).unwrap_or_default();
            let whole_bytes = written.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
            let _ = file.set_len(start + whole_bytes as u64);
        }
    })
}
