//! Events in a capture: an ordinary one is an edge, and an external one is a node.

use crate::{assert_holds, assert_refused, capture, filled, in_caching_modes, keep_busy, replay};
use thc::{ErrorKind, Event, EventOptions, Stream};

const TIMED: EventOptions = EventOptions { timing: true, blocking_sync: false };

#[test]
fn external_events_time_each_launch() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let [start, end] = [(); 2].map(|()| Event::new_external(TIMED).unwrap());
        let untimed = Event::new_external(EventOptions::default()).unwrap();
        let (graph, ()) = capture(controls, stream.native(), || {
            // This leaves an event in the pool that stands for an edge.
            stream.wait_for(&stream).unwrap();
            untimed.record(&stream).unwrap();
            start.record(&stream).unwrap();
            drop(filled(&stream, 1000, 1));
            end.record(&stream).unwrap();
        });
        assert!(untimed.query().unwrap());
        for _ in 0..2 {
            keep_busy(controls, 0, stream.native());
            controls.launch_graph(&graph, stream.native(), |_| 0);
            assert!(!end.query().unwrap());
            end.synchronize().unwrap();
            assert!(start.elapsed_ms(&end).unwrap() > 0.0);
        }
    });
}

#[test]
fn timing_an_ordinary_event_of_a_capture_names_the_flag() {
    in_caching_modes(|controls| {
        let (stream, event) = (Stream::new(0, 0).unwrap(), Event::new(TIMED).unwrap());
        let refuses = || assert_refused(event.elapsed_ms(&event), ErrorKind::Argument, "THC_EVENT_EXTERNAL");
        let (graph, ()) = capture(controls, stream.native(), || event.record(&stream).map(|()| refuses()).unwrap());
        replay(controls, &graph, stream.native());
        refuses();
        event.record(&stream).unwrap();
        assert_eq!(event.elapsed_ms(&event).unwrap(), 0.0);
    });
}

#[test]
fn each_launch_waits_for_an_external_event() {
    in_caching_modes(|controls| {
        let [stream, producer] = [(); 2].map(|()| Stream::new(0, 0).unwrap());
        let (input, mut output) = (filled(&producer, 8, 1), filled(&stream, 8, 0));
        let ready = Event::new_external(EventOptions::default()).unwrap();
        ready.record(&producer).unwrap();
        let _current = stream.make_current().unwrap();
        let (graph, ()) = capture(controls, stream.native(), || {
            ready.block(&stream).unwrap();
            output.copy_from(&input).unwrap();
        });
        keep_busy(controls, 0, producer.native());
        controls.launch((0, producer.native()), (input.address(), 8), |words| words.fill(2));
        ready.record(&producer).unwrap();
        replay(controls, &graph, stream.native());
        assert_holds(&output, &stream, 2);
    });
}

#[test]
fn a_freed_event_stays_its_graphs() {
    in_caching_modes(|controls| {
        let (stream, event) = (Stream::new(0, 0).unwrap(), Event::new_external(EventOptions::default()).unwrap());
        let (_graph, ()) = capture(controls, stream.native(), || event.record(&stream).unwrap());
        let native = event.native();
        drop(event);
        for next in [(); 4].map(|()| Event::new(EventOptions::default()).unwrap()) {
            next.record(&stream).unwrap();
            assert_ne!(next.native(), native);
        }
    });
}
