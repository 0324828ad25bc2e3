//! A block that grows by moving its pages, as there is no room for a copy.

use crate::{MIB, assert_holds, assert_no_memory_is_left, in_modes};
use thc::{Device, Storage, Stream};

const MIB_WORDS: usize = MIB / 4;

/// The host backend also asserts the order of Note: moved pages.
#[test]
fn a_move_that_fails_at_any_call_keeps_the_contents_and_loses_no_memory() {
    in_modes(&["expandable"], |controls| {
        for calls_before_fault in 0.. {
            Device::set_memory_limit(0, Some(24 * MIB)).unwrap();
            let [before, mut block, behind] =
                [3, 12, 3].map(|mebibytes| Storage::<i32>::new(mebibytes * MIB_WORDS).unwrap());
            block.fill(7).unwrap();
            controls.fail_call_after(calls_before_fault, 999);
            let has_grown = block.resize(14 * MIB_WORDS).is_ok();
            let has_failed = controls.clear_fault();
            assert!(has_grown || has_failed);
            assert_eq!(block.len(), if has_grown { 14 } else { 12 } * MIB_WORDS);
            block.resize(12 * MIB_WORDS).unwrap();
            assert_holds(&block, &Stream::default_of(0).unwrap(), 7);
            drop((before, block, behind));
            assert_no_memory_is_left(controls);
            if !has_failed {
                break;
            }
        }
    });
}
