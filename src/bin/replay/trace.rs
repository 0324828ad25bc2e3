//! Reads an allocation trace. `docs/memory.md` gives the format.

use flate2::read::MultiGzDecoder;
use std::collections::BTreeMap;
use std::io::Read;

const VERSION: u64 = 1;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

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
    live: BTreeMap<u64, usize>,
    free_slots: Vec<usize>,
    streams: BTreeMap<StreamName, usize>,
}

/// Takes plain or gzip-compressed text. An error about a line starts with its number.
pub fn parse(contents: &[u8]) -> Result<Trace, String> {
    let mut inflated = Vec::new();
    if contents.starts_with(&GZIP_MAGIC) {
        MultiGzDecoder::new(contents)
            .read_to_end(&mut inflated)
            .map_err(|cause| format!("damaged gzip data: {cause}"))?;
    }
    let text = if contents.starts_with(&GZIP_MAGIC) { &inflated } else { contents };
    if text.starts_with(&[0xff, 0xfe]) || text.starts_with(&[0xfe, 0xff]) {
        return Err("line 1: the file is UTF-16; save it as UTF-8".into());
    }
    // Comments may be in any encoding.
    let text = String::from_utf8_lossy(text);
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut reader = Reader::default();
    let mut lines = (1..).zip(text.split(['\n', '\r'])).peekable();
    while let Some((number, line)) = lines.next() {
        match reader.read_line(line.trim(), number) {
            Ok(()) => {}
            Err(_) if lines.peek().is_none() && reader.could_begin_a_step(line) => {
                reader.trace.warning = Some(format!("line {number}: {} is cut short, and is left out", shown(line)));
            }
            Err(problem) => return Err(format!("line {number}: {problem}")),
        }
    }
    Ok(reader.trace)
}

fn shown(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("\"{}{}\"", start.escape_debug(), if start.len() < text.len() { "..." } else { "" })
}

fn number<T: std::str::FromStr>(word: &str, what: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("the {what}, {}, is not a whole number from 0 to 2^64 - 1", shown(word)))
}

impl Reader {
    fn read_line(&mut self, line: &str, line_number: usize) -> Result<(), String> {
        if let Some(comment) = line.strip_prefix('#') {
            return if self.trace.steps.is_empty() { check_version(comment) } else { Ok(()) };
        }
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
}

fn check_version(comment: &str) -> Result<(), String> {
    match comment.split_whitespace().collect::<Vec<_>>()[..] {
        ["thc-trace", version] if number::<u64>(version, "format version")? != VERSION => {
            Err(format!("the trace has format version {version}, and this release reads version {VERSION}"))
        }
        _ => Ok(()),
    }
}
