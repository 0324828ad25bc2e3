//! `thc._native`. It calls libTHC's C interface, so that the process has one copy, which `thc._library` has loaded.

mod copy;
mod error;
mod event;
mod ffi;
mod memory;
mod stream;
mod tensor;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::copy::copy;
    #[pymodule_export]
    use crate::event::Event;
    #[pymodule_export]
    use crate::memory::{
        Block, backend, empty_cache, figures, route_blocks, set_defaults, set_limit, set_target, synchronize,
    };
    #[pymodule_export]
    use crate::stream::Stream;
    #[pymodule_export]
    use crate::tensor::{Tensor, empty, from_dlpack};
}
