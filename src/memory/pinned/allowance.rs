//! How much idle pinned memory is kept. Pinning costs about half a millisecond a MiB, so what the program keeps
//! coming back for must stay.

use std::time::Duration;

/// Kept whatever the program does, unless a limit is set.
const ALWAYS_KEPT_BYTES: usize = 1 << 30;
/// A peak counts for between one and two periods.
const FIRST_PERIOD: Duration = Duration::from_secs(10);
const LONGEST_PERIOD: Duration = Duration::from_secs(600);

pub struct Allowance {
    /// 0 follows the recent peak.
    pub limit_bytes: usize,
    period: Duration,
    period_start: Duration,
    /// The most in use at once: in the last period, and in this one.
    peaks: [usize; 2],
    /// Whether memory was given back since the cache last had to grow.
    has_trimmed: bool,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { limit_bytes: 0, period: FIRST_PERIOD, period_start: Duration::ZERO, peaks: [0; 2], has_trimmed: false }
    }
}

impl Allowance {
    pub fn note_use(&mut self, bytes: usize) {
        self.peaks[1] = self.peaks[1].max(bytes);
    }

    pub fn age(&mut self, now: Duration) {
        if now >= self.period_start + self.period {
            (self.period_start, self.peaks) = (now, [self.peaks[1], 0]);
        }
    }

    pub fn note_trimmed(&mut self) {
        self.has_trimmed = true;
    }

    /// Pinning anew after a trim means that the program's steps are longer than the period.
    pub fn note_growth(&mut self) {
        if std::mem::take(&mut self.has_trimmed) {
            self.period = LONGEST_PERIOD.min(2 * self.period);
        }
    }

    /// What would be kept if the program never came back.
    pub fn lasting_bytes(&self) -> usize {
        if self.limit_bytes > 0 { self.limit_bytes } else { ALWAYS_KEPT_BYTES }
    }

    /// Twice the peak, because two phases of a step may need different sizes.
    pub fn bytes(&self) -> usize {
        let for_peak = if self.limit_bytes > 0 { 0 } else { 2 * self.peaks[0].max(self.peaks[1]) };
        self.lasting_bytes().max(for_peak)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PEAK: usize = 3 << 30;

    #[test]
    fn a_peak_is_forgotten_and_then_remembered_for_longer() {
        let mut allowance = Allowance::default();
        let mut kept_after = |periods: u32, use_now: bool| {
            allowance.age(periods * FIRST_PERIOD);
            if use_now {
                allowance.has_trimmed = periods > 0;
                allowance.note_growth();
                allowance.note_use(PEAK);
            }
            allowance.bytes()
        };
        assert_eq!([kept_after(0, true), kept_after(1, false)], [2 * PEAK; 2]);
        assert_eq!(kept_after(2, false), ALWAYS_KEPT_BYTES);
        assert_eq!([kept_after(3, true), kept_after(4, false), kept_after(5, false)], [2 * PEAK; 3]);
        assert_eq!(kept_after(7, false), ALWAYS_KEPT_BYTES);
    }
}
