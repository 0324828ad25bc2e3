//! What calls cost the calling thread in simulated time. Measured on an H200 with driver 580, and rounded.

use std::time::Duration;

/// How much work a stream holds before a launch has to wait.
pub const QUEUE_DEPTH: usize = 1024;
/// From a launch until an idle stream starts on it, and from the end of work until an event shows that.
pub const LATENCY: Duration = Duration::from_micros(2);

pub const LAUNCH: Duration = Duration::from_micros(3);
pub const RECORD: Duration = Duration::from_nanos(300);
pub const QUERY_IN_VAIN: Duration = Duration::from_nanos(300);
/// The query that first finds work complete is far slower than one that does not.
pub const QUERY_WITH_SUCCESS: Duration = Duration::from_micros(3);
pub const ALLOCATE: Duration = Duration::from_micros(150);
pub const FREE: Duration = Duration::from_micros(250);
/// Whatever the page's size.
pub const MAP_PAGE: Duration = Duration::from_micros(70);
pub const UNMAP_PAGE: Duration = Duration::from_micros(35);
