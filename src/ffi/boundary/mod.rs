//! What every export goes through: the checks of its pointers, the panic guard, and the way to an error handler.

pub mod call;
pub mod collector;
pub mod pointers;
pub mod quick;
pub mod raise;
