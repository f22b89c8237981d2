//! One chain's posterior, with a noise that its held-out residuals confirm.

use gp_core::{FitOptions, Guards, Posterior, Progress, Rows};

use super::held_out::CrossValidation;
use crate::data::Data;
use crate::error::{Argument, Error};
use crate::outcome::Outcome;
use crate::screen::columns::speed_index;
use crate::settings::{Settings, Variant};

/// How often the search is run. The noise has nearly always settled by the second time.
const PASSES: usize = 3;
/// The noise is confirmed if the residuals call for between these multiples of it.
const CONFIRMED: (f64, f64) = (0.8, 1.1);
/// About how much of what is left of a chain's time goes to each pass.
const PASS_SHARE: f64 = 0.7;

pub(super) struct ChainFit {
    pub(super) posterior: Posterior,
    /// All the rows, with any that the posterior omitted.
    pub(super) rows: Rows,
    /// `None` if there are too few rows.
    pub(super) validation: Option<CrossValidation>,
}

impl ChainFit {
    /// The inputs are counted from their `origins`.
    pub(super) fn new(
        data: &Data,
        settings: &Settings,
        chain: usize,
        origins: &[f64],
        progress: Progress,
    ) -> Result<Self, Error> {
        let (order, means) = (data.names.order(), settings.means.get(chain).cloned());
        let screened = match &data.screening {
            Outcome::Accepted(found) if settings.variant == Variant::Guarded => {
                Some(&found.chains[chain])
            }
            _ => None,
        };
        let friction = screened.and_then(|found| found.friction);
        let rows = data.rows(chain, friction.unwrap_or(0.0), origins)?;
        let velocity = (order > 1).then_some(chain * order + 1);
        let checked = |posterior: Posterior| {
            let validation = CrossValidation::new(&posterior, &rows, velocity)?;
            Ok::<_, Error>((posterior, validation))
        };
        let search = |mode: FitOptions, progress: Progress| {
            let options = mode
                .with_profile(settings.kernel)
                .with_periods(data.periods.clone())
                .with_means(means.clone().unwrap_or_default())
                .with_seed(settings.seed);
            checked(gp_core::fit(rows.clone(), &options, progress)?)
        };

        let (posterior, validation) = match &settings.variant {
            Variant::Given(given) => {
                Argument::Hyperparameters.require_count(
                    given.len(),
                    data.samples.chains,
                    "chain",
                )?;
                let mut prior =
                    given[chain].prior(settings.kernel, &data.periods, rows.inputs())?;
                if let Some(means) = means.clone() {
                    prior = prior.with_means(means)?;
                }
                checked(Posterior::new(prior, rows.clone())?)?
            }
            Variant::Plain => search(FitOptions::plain(), &|share| progress(PASS_SHARE * share))?,
            Variant::Guarded => {
                let rubbing = friction.map(|_| chain * order + speed_index(order));
                let guards = Guards::default().with_friction_states(rubbing.into_iter().collect());
                // The quick regression's residual keeps the noise from being fitted away at first.
                let (mut floor, mut pass) = (screened.map_or(0.0, |found| found.noise_floor), 1);
                loop {
                    let left = (1.0 - PASS_SHARE).powi(pass as i32 - 1);
                    let overall = |share: f64| progress(1.0 - left * (1.0 - PASS_SHARE * share));
                    let mode = FitOptions::guarded(guards.clone().with_noise_floor(floor));
                    let (posterior, validation) = search(mode, &overall)?;
                    let wanted = validation.as_ref().map(|found| found.equivalent_noise);
                    match wanted.filter(|&wanted| !is_confirmed(&posterior, floor, wanted)) {
                        Some(wanted) if pass < PASSES => (floor, pass) = (wanted, pass + 1),
                        _ => break (posterior, validation),
                    }
                }
            }
        };
        Ok(Self { posterior, rows, validation })
    }
}

/// A noise above the `wanted` one stands if the likelihood chose it, and not the `floor`.
fn is_confirmed(posterior: &Posterior, floor: f64, wanted: f64) -> bool {
    let noise = posterior.prior().noise_sd();
    let is_floored = noise < floor * CONFIRMED.1;
    wanted <= CONFIRMED.1 * noise && (wanted >= CONFIRMED.0 * noise || !is_floored)
}
