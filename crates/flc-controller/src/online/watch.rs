//! Telling a glitch from a lasting change.

use super::{Learning, Rejection, Update};

/// How much of a contradiction an agreement cancels, so that more than one in five adds up.
const FORGIVENESS: f64 = 0.25;

#[derive(Debug, Default)]
pub(super) struct Watch {
    suspicion: f64,
    contradicted: bool,
    retry: bool,
    last_measured: Option<f64>,
}

impl Watch {
    pub(super) fn is_contradicted(&self) -> bool {
        self.contradicted
    }

    /// Whether the last measurement needs a second opinion.
    pub(super) fn wants_retry(&self) -> bool {
        self.retry && !self.contradicted
    }

    /// Whether a waypoint's time has passed since the last measurement.
    pub(super) fn is_due(&self, t: f64, learning: &Learning) -> bool {
        self.last_measured.is_none_or(|last| (t - last).abs() >= learning.spacing())
    }

    pub(super) fn record(&mut self, t: f64, update: Update, learning: &Learning) {
        self.last_measured = Some(t);
        self.retry = false;
        match update {
            Update::Kept | Update::Redundant => {
                self.suspicion = (self.suspicion - FORGIVENESS).max(0.0);
            }
            Update::Rejected(Rejection::Outlier { .. } | Rejection::Singular { .. }) => {
                self.suspicion += 1.0;
                self.retry = true;
                self.contradicted |= self.suspicion >= f64::from(learning.patience);
            }
            Update::Rejected(Rejection::NotFinite | Rejection::InputTooLarge) => {}
        }
    }
}
