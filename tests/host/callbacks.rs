//! A stream's callback may drop objects, and makes no driver call.

use crate::{assert_no_memory_is_left, assert_refused, filled, in_every_mode};
use std::sync::mpsc;
use thc::{Device, ErrorKind, Event, EventOptions, PinnedBuffer, Storage, Stream};

#[test]
fn what_a_callback_drops_is_freed_by_the_next_call() {
    in_every_mode(|controls| {
        let [stream, other] = [(); 2].map(|()| Stream::new(0, 0).unwrap());
        let event = Event::new(EventOptions::default()).unwrap();
        event.record(&other).unwrap();
        let objects = (filled(&stream, 1000, 1), PinnedBuffer::<u8>::new(8).unwrap(), event, other);
        let (sender, receiver) = mpsc::channel();
        let callback = move || {
            controls.fail_call_after(0, 999);
            drop(objects);
            sender.send(controls.clear_fault()).unwrap();
        };
        stream.add_callback(callback).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(receiver.try_recv(), Ok(false), "the drop called the driver");
        assert_eq!((Device::memory_stats(0).unwrap().allocated, controls.live_streams()), (0, 1));
        assert_no_memory_is_left(controls);
    });
}

#[test]
fn a_call_from_a_callback_is_refused() {
    in_every_mode(|_| {
        let (stream, (sender, receiver)) = (Stream::new(0, 0).unwrap(), mpsc::channel());
        let (mut storage, own) = (filled(&stream, 8, 1), stream.clone());
        let callback = move || {
            let made = Storage::<u8>::new(1).map(drop);
            sender
                .send([made, storage.fill(2), storage.get(0).map(drop), own.synchronize(), Device::empty_caches()])
                .unwrap();
        };
        stream.add_callback(callback).unwrap();
        stream.synchronize().unwrap();
        for outcome in receiver.try_recv().unwrap() {
            assert_refused(outcome, ErrorKind::State, "callback");
        }
        assert!(stream.query().unwrap());
    });
}
