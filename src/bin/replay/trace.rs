//! Reads an allocation trace. `docs/memory.md` gives the format.

use flate2::read::MultiGzDecoder;
use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read};

const VERSION: u64 = 1;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const LONGEST_LINE_BYTES: usize = 64 << 10;
pub const TOO_LONG: &str = "the trace is too long for this process's memory";

/// Slots and streams are renumbered from 0 without gaps, whatever numbers the file used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Allocate { slot: usize, bytes: usize, stream: usize },
    Free { slot: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamName {
    pub device: usize,
    /// 0 is the default stream.
    pub number: u64,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// The line number of each step.
    pub lines: Vec<usize>,
    pub slots: usize,
    pub streams: Vec<StreamName>,
    /// About a last line that was cut short, and is left out.
    pub warning: Option<String>,
}

#[derive(Default)]
struct Reader {
    trace: Trace,
    /// By the file's slot number.
    live: HashMap<u64, usize>,
    free_slots: Vec<usize>,
    streams: BTreeMap<StreamName, usize>,
    has_version: bool,
}

/// Takes plain or gzip-compressed text, and keeps only its steps. An error about a line starts with its number.
pub fn parse(mut input: impl Read) -> Result<Trace, String> {
    let mut start = Vec::new();
    input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start).map_err(|cause| cause.to_string())?;
    let input = start.as_slice().chain(input);
    if start == GZIP_MAGIC {
        parse_text(BufReader::new(MultiGzDecoder::new(input)), "damaged gzip data: ")
    } else {
        parse_text(BufReader::new(input), "")
    }
}

fn parse_text(mut input: impl BufRead, failure_means: &str) -> Result<Trace, String> {
    let (mut reader, mut line, mut number, mut last_byte) = (Reader::default(), Vec::new(), 1, 0);
    loop {
        let chunk = input.fill_buf().map_err(|cause| format!("{failure_means}{cause}"))?;
        if chunk.is_empty() {
            return reader.finish(&line, number);
        }
        for &byte in chunk {
            match byte {
                b'\n' if last_byte == b'\r' => {}
                b'\n' | b'\r' => {
                    if !line.is_empty() {
                        reader.read_line(&line, number).map_err(|problem| format!("line {number}: {problem}"))?;
                        line.clear();
                    }
                    number += 1;
                }
                _ if line.len() == LONGEST_LINE_BYTES => {
                    return Err(format!("line {number}: it is longer than 64 KiB"));
                }
                _ => line.push(byte),
            }
            last_byte = byte;
        }
        let bytes = chunk.len();
        input.consume(bytes);
    }
}

fn shown(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("\"{}{}\"", start.escape_debug(), if start.len() < text.len() { "..." } else { "" })
}

fn number<T: std::str::FromStr>(word: &str, what: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("the {what}, {}, is not a whole number from 0 to 2^64 - 1", shown(word)))
}

impl Reader {
    /// `last_line` has no line end, as when the writer was stopped in the middle of it.
    fn finish(mut self, last_line: &[u8], number: usize) -> Result<Trace, String> {
        if let Err(problem) = self.read_line(last_line, number) {
            let line = String::from_utf8_lossy(last_line);
            if !self.could_begin_a_step(&line) {
                return Err(format!("line {number}: {problem}"));
            }
            self.trace.warning = Some(format!("line {number}: {} is cut short, and is left out", shown(&line)));
        }
        if self.trace.steps.is_empty() && !self.has_version {
            return Err(format!("line {number}: the file ends with no step, and has no \"# thc-trace\" line"));
        }
        Ok(self.trace)
    }

    fn read_line(&mut self, line: &[u8], line_number: usize) -> Result<(), String> {
        if line_number == 1 && matches!(line, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Err("the file is UTF-16; save it as UTF-8".into());
        }
        // Comments may be in any encoding.
        let line = String::from_utf8_lossy(line);
        let line = line.trim_start_matches('\u{feff}').trim();
        if let Some(comment) = line.strip_prefix('#') {
            return if self.trace.steps.is_empty() { self.check_version(comment) } else { Ok(()) };
        }
        let Trace { steps, lines, .. } = &mut self.trace;
        steps.try_reserve(1).and(lines.try_reserve(1)).and(self.live.try_reserve(1)).map_err(|_| TOO_LONG)?;
        let step = match line.split_whitespace().take_while(|word| !word.starts_with('#')).collect::<Vec<_>>()[..] {
            [] => return Ok(()),
            ["a", slot, bytes, stream] => self.allocation(slot, bytes, stream, "0")?,
            ["a", slot, bytes, stream, device] => self.allocation(slot, bytes, stream, device)?,
            ["f", name] => {
                let slot = self
                    .live
                    .remove(&number(name, "slot")?)
                    .ok_or_else(|| format!("slot {name} is freed, but is not allocated"))?;
                self.free_slots.push(slot);
                Step::Free { slot }
            }
            _ => return Err(format!("expected \"a SLOT BYTES STREAM [DEVICE]\" or \"f SLOT\", found {}", shown(line))),
        };
        self.trace.steps.push(step);
        self.trace.lines.push(line_number);
        Ok(())
    }

    /// Whether more characters could make a step of a line that is none.
    fn could_begin_a_step(&self, line: &str) -> bool {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["a", ref numbers @ ..] => numbers.len() < 3 && numbers.iter().all(|word| word.parse::<u64>().is_ok()),
            ["f"] => true,
            ["f", digits] => line.ends_with(digits) && self.live.keys().any(|key| key.to_string().starts_with(digits)),
            _ => false,
        }
    }

    fn allocation(&mut self, name: &str, bytes: &str, stream: &str, device: &str) -> Result<Step, String> {
        let (key, bytes) = (number(name, "slot")?, number(bytes, "size")?);
        let stream_name = StreamName { number: number(stream, "stream")?, device: number(device, "device")? };
        let slot = self.free_slots.pop().unwrap_or(self.trace.slots);
        if self.live.insert(key, slot).is_some() {
            return Err(format!("slot {name} is allocated again before it is freed"));
        }
        self.trace.slots = self.trace.slots.max(slot + 1);
        let stream = *self.streams.entry(stream_name).or_insert_with(|| {
            self.trace.streams.push(stream_name);
            self.trace.streams.len() - 1
        });
        Ok(Step::Allocate { slot, bytes, stream })
    }

    fn check_version(&mut self, comment: &str) -> Result<(), String> {
        let ["thc-trace", version] = comment.split_whitespace().collect::<Vec<_>>()[..] else { return Ok(()) };
        if number::<u64>(version, "format version")? != VERSION {
            return Err(format!("the trace has format version {version}, and this release reads version {VERSION}"));
        }
        self.has_version = true;
        Ok(())
    }
}
