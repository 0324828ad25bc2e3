//! The C layouts: our own types, TH's objects and DLPack's.

pub mod dlpack;
#[cfg(not(all(shuttle, test)))]
mod layout;
pub mod long_storage;
pub mod th_objects;
pub mod types;
