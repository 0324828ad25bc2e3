//! CUDA streams, events, storages and a caching allocator.
//!
//! This crate builds `libTHC`, a drop-in replacement for the stream and storage interface of
//! Torch7's THC, and offers the same objects to Rust. With no CUDA driver it runs on a host backend.
//!
//! ```
//! use thc::{Storage, Stream};
//!
//! let stream = Stream::from_pool(0, false)?;
//! let _current = stream.make_current()?;
//! let mut values = Storage::from_slice(&[1.0f32, 2.0, 3.0])?;
//! values.set(1, 7.0)?;
//! assert_eq!(values.to_vec()?, [1.0, 7.0, 3.0]);
//! # Ok::<(), thc::Error>(())
//! ```
#![warn(missing_docs)]
// Unit tests are built without the typed exports. The ordinary build still finds what is unused.
#![cfg_attr(test, allow(unused))]

mod allocator;
mod api;
mod config;
mod driver;
mod error;
mod event;
mod ffi;
mod handle;
#[doc(hidden)]
pub mod measuring;
mod memory;
mod runtime;
mod scalar;
mod state;
mod storage;
mod stream;
mod strided;
mod sync;
mod tensor;
#[cfg(feature = "testing")]
pub mod testing;
mod transfer;

pub use api::{
    CurrentDevice, CurrentStream, Device, Event, PinnedBuffer, PinnedView, PinnedViewMut, Storage, Stream, View,
    ViewMut, backend,
};
pub use bytemuck::{Pod, Zeroable};
pub use driver::EventOptions;
pub use error::{Error, ErrorKind, Result};
pub use memory::MemoryStats;
pub use scalar::{Bool, Complex, Element, Scalar, bf16, f16};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
