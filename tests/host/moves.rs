//! Idle pages that lie apart, mapped side by side for a request.

use crate::{MIB, assert_holds, assert_no_memory_is_left, in_modes};
use std::sync::Barrier;
use thc::{Device, Storage, Stream};

const PAGE_WORDS: usize = 2 * MIB / 4;
const SHARE_PAGES: usize = 8;
const HALF_SHARE_WORDS: usize = SHARE_PAGES / 2 * PAGE_WORDS;

fn fill_share(pages: &mut Vec<Storage<i32>>, stream: &Stream) {
    pages.resize_with(SHARE_PAGES, || Storage::new_on(stream, PAGE_WORDS).unwrap());
}

fn free_every_other(pages: &mut Vec<Storage<i32>>) {
    pages.sort_by_key(Storage::address);
    *pages = pages.drain(..).skip(1).step_by(2).collect();
}

/// The host backend asserts the rule of Note: moves and unmaps.
#[test]
fn no_page_is_unmapped_in_the_middle_of_its_move() {
    const THREADS: usize = 4;
    const ROUNDS: usize = 5000;
    in_modes(&["expandable"], |controls| {
        Device::set_memory_limit(0, Some(THREADS * SHARE_PAGES * 4 * PAGE_WORDS)).unwrap();
        // A thread that panics would leave the others at the barrier.
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            std::process::exit(1);
        }));
        let all_hold_their_share = Barrier::new(THREADS);
        let move_pages = || {
            let (stream, mut pages) = (Stream::new(0, 0).unwrap(), Vec::new());
            let _current = stream.make_current().unwrap();
            for _ in 0..ROUNDS {
                fill_share(&mut pages, &stream);
                all_hold_their_share.wait();
                free_every_other(&mut pages);
                Storage::<i32>::new(HALF_SHARE_WORDS).unwrap();
            }
        };
        std::thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(move_pages)));
        assert!(Device::memory_stats(0).unwrap().driver_allocations > ROUNDS as u64);
        assert_no_memory_is_left(controls);
    });
}

#[test]
fn fresh_pages_serve_a_request_whose_move_fails() {
    in_modes(&["expandable"], |controls| {
        let mut served = Vec::new();
        for calls_before_fault in 0.. {
            Device::set_memory_limit(0, Some(SHARE_PAGES * 4 * PAGE_WORDS)).unwrap();
            let (stream, mut pages) = (Stream::default_of(0).unwrap(), Vec::new());
            fill_share(&mut pages, &stream);
            free_every_other(&mut pages);
            controls.fail_call_after(calls_before_fault, 999);
            let half = Storage::<i32>::new(HALF_SHARE_WORDS);
            if !controls.clear_fault() {
                break;
            }
            served.push(half.is_ok());
            if let Ok(mut half) = half {
                half.fill(7).unwrap();
                assert_holds(&half, &stream, 7);
            }
            drop(pages);
            assert_no_memory_is_left(controls);
        }
        // A move ends with a call for each page, and one that grants access.
        assert!(served.ends_with(&[true; SHARE_PAGES / 2 + 1]), "{served:?}");
    });
}
