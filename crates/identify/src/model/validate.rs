//! A model beside a log: its own, on a held-out stretch, or another.

use gp_core::{Posterior, Rows};

use super::chain::ChainFit;
use super::replay::{Driver, Means};
use super::spectrum::spectrum;
use crate::error::Error;
use crate::findings::LogFindings;
use crate::scalar::evenly;
use crate::validation::Validation;

/// More rows than this would change the held-out model's mean too little to see.
const MOST_ROWS: usize = 20_000;
/// With fewer instants than this, a simulation says nothing.
const FEWEST_INSTANTS: usize = 8;

pub(super) fn validate(
    chains: &[ChainFit],
    log: &LogFindings,
    origins: &[f64],
) -> Result<Validation, Error> {
    let mut spectra = Vec::new();
    for ChainFit { posterior, rows, validation } in chains {
        let Some(found) = validation else { continue };
        spectra.extend(spectrum(posterior, rows, &found.disturbances, log)?);
    }
    let long_enough = log.excerpt.as_ref().filter(|(_, hidden)| hidden.len() >= FEWEST_INSTANTS);
    let Some((excerpt, hidden)) = long_enough else {
        return Ok(Validation { simulation: None, spectra });
    };
    let without = |ChainFit { posterior, rows, .. }: &ChainFit| {
        let kept = evenly(rows.len() - hidden.len(), posterior.rows().len().min(MOST_ROWS));
        let past = |row: usize| if row < hidden.start { row } else { row + hidden.len() };
        let kept: Rows = rows.select(kept.into_iter().map(past));
        Posterior::new(posterior.prior().clone(), kept)
    };
    let posteriors = &chains.iter().map(without).collect::<Result<Vec<_>, _>>()?;
    Ok(Validation {
        simulation: Some(
            Driver { model: &Means { posteriors, origins }, excerpt }.longest_telling(),
        ),
        spectra,
    })
}
