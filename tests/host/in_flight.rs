//! Memory follows the work in flight, also on streams that are another library's.

use crate::{MIB, filled, in_caching_modes};
use thc::testing::{self, Pinned};
use thc::{Device, Storage, Stream};

const WORDS: usize = MIB;

#[test]
fn a_wrapped_stream_for_each_request_needs_the_memory_of_a_few() {
    in_caching_modes(|controls| {
        let table = filled(&Stream::default_of(0).unwrap(), 1000, 1);
        // More than there are lanes for.
        for _ in 0..5000 {
            let native = controls.create_stream(0, false);
            {
                let wrapped = testing::wrap_stream(0, native).unwrap();
                let _current = wrapped.make_current().unwrap();
                testing::record_stream(testing::address_of(&table), &wrapped).unwrap();
                drop(testing::RawBlock::new(4 * WORDS, native).unwrap());
            }
            // As the program would wait, with no word to us.
            while controls.step() {}
            controls.destroy_stream(native);
        }
        let reserved = Device::memory_stats(0).unwrap().peak_reserved;
        assert!(reserved <= 32 * MIB, "{reserved}");
    });
}

#[test]
fn uploads_on_an_external_stream_reuse_their_pinned_block() {
    in_caching_modes(|controls| {
        let _current = testing::external_stream(0, controls.create_stream(0, false)).unwrap().make_current().unwrap();
        let target = Storage::<i32>::new(WORDS).unwrap();
        for _ in 0..6 {
            Pinned::new(WORDS).unwrap().copy_async(&target, true).unwrap();
            while controls.step() {}
        }
        assert_eq!(Pinned::stats().unwrap().peak_reserved, 4 * WORDS);
    });
}
