//! Properties of the settings parser and of the trace reader.

use crate::invariants::{SETTINGS, check_setting, check_trace};
use crate::trace::{self, Step};
use flate2::{Compression, write::GzEncoder};
use proptest::prelude::*;
use std::collections::BTreeMap;
use std::io::Write;
use thc::testing::parse_settings;

pub fn gzip(contents: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(contents).unwrap();
    encoder.finish().unwrap()
}

/// Slot, bytes, stream and device. A slot that is live is freed instead.
type Request = (u64, usize, u64, usize);

fn requests() -> impl Strategy<Value = Vec<Request>> {
    let number = || prop_oneof![4 => 0u64..6, 1 => Just(u64::MAX)];
    prop::collection::vec((number(), any::<usize>(), number(), 0usize..3), 1..40)
}

/// The lines, and for each the request that it makes or frees.
fn written(requests: &[Request]) -> (Vec<String>, Vec<Request>) {
    let mut live = BTreeMap::new();
    let line = |request: &Request| match (live.remove(&request.0), *request) {
        (Some(freed), (slot, ..)) => (format!("f {slot}"), freed),
        (None, (slot, bytes, stream, device)) => {
            live.insert(slot, *request);
            (format!("a {slot} {bytes} {stream}{}", ["", " 1", " 2"][device]), *request)
        }
    };
    requests.iter().map(line).unzip()
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_setting_is_read_or_refused(
        name in prop::sample::select(&SETTINGS[..]),
        text in prop_oneof![any::<String>(), "[0-9.+-]{0,22} ?([kmgtKİ]?i?b?|%|%s|%n)", "(?i)(on|host|driver|no).?"],
    ) {
        check_setting(name, &text, |text| parse_settings(&[(name, text)]));
    }

    #[test]
    fn a_size_is_its_count_of_bytes(quarters in 1u64..1 << 24, power in 1usize..4, unit in "(|b|ib)") {
        let limit = |text: String| parse_settings(&[("THC_MEMORY_LIMIT", &text)]).unwrap();
        let bytes = quarters << (10 * power - 2);
        let read = limit(format!("{}{}{unit}", quarters as f64 / 4.0, ["k", "m", "g"][power - 1]));
        prop_assert!(read.contains(&format!("Bytes({bytes})")), "{read}");
        prop_assert_eq!(read, limit(bytes.to_string()));
    }

    #[test]
    fn a_percentage_is_above_0_and_at_most_100(tenths in -50i32..1200) {
        let read = parse_settings(&[("THC_MEMORY_LIMIT", &format!("{}%", f64::from(tenths) / 10.0))]);
        prop_assert_eq!(read.is_ok(), (1..=1000).contains(&tenths));
    }

    #[test]
    fn any_bytes_are_a_trace_or_refused(
        bytes in prop::collection::vec(any::<u8>(), 0..200),
        text in "(([af#]|# thc-trace)( -?[0-9]{1,2}){1,4}(\r?\n|\r)){0,8}",
    ) {
        check_trace(&bytes);
        check_trace(&[&[0x1f, 0x8b], &bytes[..]].concat());
        check_trace(text.as_bytes());
    }

    #[test]
    fn a_trace_reads_as_it_was_written(
        requests in requests(),
        line_end in "\n|\r\n|\n \n|\t\r\n# remark\r\n",
        compress in any::<bool>(),
    ) {
        let (lines, meant) = written(&requests);
        let text = lines.join(&line_end).into_bytes();
        let contents = if compress { gzip(&text) } else { text };
        check_trace(&contents);
        let (trace, mut slots) = (trace::parse(&contents[..]).unwrap(), BTreeMap::new());
        prop_assert_eq!(trace.steps.len(), lines.len());
        for (index, (step, request)) in trace.steps.iter().zip(meant).enumerate() {
            prop_assert_eq!(trace.lines[index], 1 + index * line_end.matches('\n').count());
            let read = match *step {
                Step::Allocate { slot, bytes, stream } => {
                    let name = trace.streams[stream];
                    *slots.entry(slot).or_insert((bytes, name.number, name.device))
                }
                Step::Free { slot } => slots.remove(&slot).unwrap(),
            };
            prop_assert_eq!(read, (request.1, request.2, request.3));
        }
    }

    #[test]
    fn a_bad_line_is_named_by_its_number(
        requests in requests(),
        place in any::<prop::sample::Index>(),
        bad in "x|a 9 1|a 9 -1 0|a 9 1\\.5 0|a 9 1 0 0 0|f|f 9|f 0 0|a 9 18446744073709551616 0",
    ) {
        let mut lines = written(&requests).0;
        let index = place.index(lines.len() + 1);
        lines.insert(index, bad);
        let message = trace::parse((lines.join("\r\n") + "\r\n").as_bytes()).unwrap_err();
        prop_assert!(message.starts_with(&format!("line {}: ", index + 1)), "{message}");
    }

    #[test]
    fn gzip_data_that_is_cut_short_is_refused(requests in requests(), place in any::<prop::sample::Index>()) {
        let whole = gzip(written(&requests).0.join("\n").as_bytes());
        prop_assert!(trace::parse(&whole[..1 + place.index(whole.len() - 1)]).is_err());
    }
}
