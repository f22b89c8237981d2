//! The model that has passed its checks.

use std::ops::Deref;

use gp_core::Progress;

use super::fitted::Fitted;
use crate::data::Data;
use crate::error::Error;
use crate::outcome::Outcome;
use crate::settings::Settings;

/// A model that the data supports: a posterior for each chain, and the evidence that goes with it.
///
/// It can be read as a [`Fitted`], and has all of that type's getters.
#[derive(Clone, Debug)]
pub struct Identified(pub(super) Fitted);

/// Fits a model to the data, and checks it.
///
/// The default [`Variant`](crate::Variant) refuses data that doesn't identify g, and a plant that is
/// not of the form f(x) + G(x) u. The others only note that among the model's warnings.
pub fn identify(
    data: &Data,
    settings: &Settings,
    progress: Progress,
) -> Result<Outcome<Identified>, Error> {
    Ok(match Fitted::new(data, settings, progress)? {
        Outcome::Accepted(fitted) => fitted.accept(),
        Outcome::Refused(refusal) => Outcome::Refused(refusal),
    })
}

impl Fitted {
    /// The checked model, unless there is a [`refusal`](Self::refusal).
    pub fn accept(self) -> Outcome<Identified> {
        match self.refusal {
            Some(refusal) => Outcome::Refused(refusal),
            None => Outcome::Accepted(Identified(self)),
        }
    }
}

impl Deref for Identified {
    type Target = Fitted;

    fn deref(&self) -> &Fitted {
        &self.0
    }
}
