//! When inputs are computed, and when they act.

/// Time as a row of *holds*, during each of which one input acts.
///
/// Hold k contains sample k, at t = k·`period`. The input computed there acts in hold
/// k + 1 + `queued`. Hold 0 is cut short by the start of the task, and the holds before the first
/// input arrives are *cold*.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Clock {
    pub(crate) period: f64,
    /// The whole periods in the delay.
    pub(crate) queued: usize,
    /// The rest of the delay: how long a hold lasts after its sample.
    pub(crate) remainder: f64,
}

impl Clock {
    pub(crate) fn new(rate: f64, delay: f64) -> Self {
        let (period, samples) = (rate.recip(), delay * rate);
        Self { period, queued: samples as usize, remainder: samples.fract() * period }
    }

    pub(crate) fn delay(&self) -> f64 {
        self.queued as f64 * self.period + self.remainder
    }

    /// When a hold starts. That of hold 0 is before the task.
    pub(crate) fn start(&self, hold: usize) -> f64 {
        self.remainder + (hold as f64 - 1.0) * self.period
    }

    /// How many holds it takes to cover a task.
    pub(crate) fn holds(&self, duration: f64) -> usize {
        ((duration - self.remainder) / self.period).ceil().max(0.0) as usize + 1
    }

    /// How many samples are taken within a task, at its end too.
    pub(crate) fn samples(&self, duration: f64) -> usize {
        ((duration / self.period * (1.0 + 1e-12)) as usize).saturating_add(1)
    }

    /// How many holds pass with no input.
    pub(crate) fn cold_holds(&self) -> usize {
        if self.delay() > 0.0 { self.queued + 1 } else { 0 }
    }
}
