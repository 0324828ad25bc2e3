//! Which way a transfer goes.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Upload,
    Download,
}

impl Direction {
    /// Turns the device's and the host's into the target's and the source's, and back.
    pub fn order<T>(self, device: T, host: T) -> (T, T) {
        match self {
            Self::Upload => (device, host),
            Self::Download => (host, device),
        }
    }
}
