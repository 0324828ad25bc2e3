//! Random programs over several devices and streams, checked against a plain model.
//!
//! A seed decides the settings, the program, the addresses and the order in which the streams advance.
//! `THC_SIM_SEED` is the first seed and `THC_SIM_SEEDS` their number.

mod allocation;
mod contents;
mod graphs;
mod operands;
mod order;
mod random;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod work;
mod world;

use world::{Flaw, World};

const OPERATIONS_A_SEED: u64 = 2500;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// True in a child process, once it has run its seed.
fn ran_own_seed(flaw: Option<Flaw>, check_order: bool) -> bool {
    let Some(seed) = support::own_case() else { return false };
    let mut world = World::new(seed.parse().unwrap(), flaw, check_order);
    (0..OPERATIONS_A_SEED).for_each(|_| world.operate());
    println!("\nsummary: {}", world.finish());
    true
}

fn summary(seed: u64) -> Result<String, String> {
    let printed = support::run_case(&seed.to_string())?;
    Ok(printed.lines().find_map(|line| line.strip_prefix("summary: ")).expect("a summary").into())
}

#[test]
fn random_programs_agree_with_the_model() {
    if ran_own_seed(None, true) {
        return;
    }
    let (first, count) = (setting("THC_SIM_SEED", 0), setting("THC_SIM_SEEDS", 48));
    for (done, seed) in (1..).zip(first..first + count) {
        match summary(seed) {
            Ok(summary) if done % 100 == 0 || done == count => {
                println!("{} operations passed; seed {seed}: {summary}", done * OPERATIONS_A_SEED);
            }
            Ok(_) => {}
            Err(report) => panic!("{report}\nTo replay it: make simulate SEED={seed} SEEDS=1"),
        }
    }
}

#[test]
fn a_seed_replays_the_same_run() {
    if !ran_own_seed(None, true) {
        (0..6).for_each(|seed| assert_eq!(summary(seed).unwrap(), summary(seed).unwrap()));
    }
}

fn must_find(flaw: Flaw, check_order: bool, complaint: &str) {
    if !ran_own_seed(Some(flaw), check_order) {
        let found = (0..400).any(|seed| summary(seed).is_err_and(|report| report.contains(complaint)));
        assert!(found, "no seed reported \"{complaint}\"");
    }
}

#[test]
fn the_clocks_find_an_omitted_wait() {
    must_find(Flaw::OmitsWaits, true, order::COMPLAINT);
}

#[test]
fn the_data_shows_an_omitted_wait() {
    must_find(Flaw::OmitsWaits, false, contents::COMPLAINT);
}

#[test]
fn the_clocks_find_an_omitted_record_stream() {
    must_find(Flaw::OmitsRecordStream, true, order::COMPLAINT);
}

#[test]
fn the_data_shows_an_omitted_record_stream() {
    must_find(Flaw::OmitsRecordStream, false, contents::COMPLAINT);
}
