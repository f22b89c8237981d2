//! The user's choices for a raw log.

use super::cutoff;
use super::grid::Grid;
use crate::error::{Argument, Error};

/// Each further derivative multiplies the sensor's noise, and no log has enough signal for a fifth.
pub(crate) const HIGHEST_ORDER: usize = 4;

/// How raw logs are turned into rows. The default is order 2, with all else found from the data.
#[derive(Debug, Clone, PartialEq)]
pub struct LogOptions {
    /// The derivative of each position that the inputs drive, from 1 to 4. A [`Lag`](crate::Lag) that
    /// matters adds one to it, unless the data is [kept at its order](crate::Data::at_given_order).
    pub order: usize,
    /// Empty, or for each position its period if it is an angle.
    pub periods: Vec<Option<f64>>,
    /// The cutoff of the filter through which derivatives are estimated, at most a quarter of the
    /// log's rate. `None` chooses it from the data.
    pub cutoff_hz: Option<f64>,
    /// The input's delay, including the half sample that its hold adds. `None` finds it from the data.
    pub delay_s: Option<f64>,
}

impl Default for LogOptions {
    fn default() -> Self {
        Self { order: 2, periods: Vec::new(), cutoff_hz: None, delay_s: None }
    }
}

impl LogOptions {
    pub(super) fn checked_order(&self) -> Result<usize, Error> {
        Argument::Order.require_up_to(HIGHEST_ORDER, self.order).map(|()| self.order)
    }

    /// The user's cutoff as a stride, and the user's delay in samples.
    pub(super) fn overrides(&self, grid: &Grid) -> Result<(Option<f64>, Option<f64>), Error> {
        let (period, longest) = (grid.period_s, grid.longest() as f64);
        let stride = self.cutoff_hz.map(|cutoff| 0.5 / (cutoff * period));
        if let (Some(cutoff), Some(stride)) = (self.cutoff_hz, stride) {
            let valid = (0.99 * cutoff::SHORTEST_STRIDE..=longest).contains(&stride);
            let (lowest, highest) = (0.5 / (longest * period), 0.25 / period);
            let allowed =
                format!("from {lowest:.3e} Hz to a quarter of the log's rate, {highest:.4} Hz");
            Argument::Cutoff.require(valid, cutoff, allowed)?;
        }
        if let Some(delay) = self.delay_s {
            Argument::Delay.require(
                delay.abs() < longest * period,
                delay,
                "shorter than the log",
            )?;
        }
        Ok((stride, self.delay_s.map(|delay| delay / period)))
    }
}
