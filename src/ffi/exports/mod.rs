//! The exports that exist once, a file for each subject. `build.rs` has cbindgen read every file of this folder.

mod announcements;
pub mod any_storage;
mod arrays;
mod blas;
mod collection;
mod device;
pub mod device_allocators;
mod device_properties;
mod errors;
mod event;
mod generators;
mod half;
mod host_allocators;
mod math_handles;
mod memory;
pub mod state;
mod state_resources;
mod statistics;
mod stream;
