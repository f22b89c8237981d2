//! Leaving out the parts of a fitted prior that held-out rows don't support.
//!
//! The likelihood takes the noise to be independent and the same everywhere. Real noise is neither, so
//! a kernel always finds something in it. Blocks of rows that the model hasn't seen can tell.

use numerics::quantile;

use super::space::Space;
use super::stage::Report;
use crate::error::GpError;
use crate::holdout::{BLOCKS, held_out};
use crate::posterior::Conditioning;
use crate::prediction::{Prediction, Predictions};
use crate::prior::Prior;
use crate::rows::Rows;
use crate::spread::{representative, spaced};

/// The parts are judged on as many rows as the search could afford, and on at least these.
const JUDGED_ROWS: usize = 1000;
/// With fewer rows, every part stays.
const FEWEST_ROWS: usize = 2 * BLOCKS;
/// A rise in the held-out squares is slight below the first share. From the second on, a part always stays.
const SLIGHT: f64 = 0.03;
const LARGE: f64 = 0.1;
/// A rise of this many standard errors is real.
const SIGNIFICANT: f64 = 2.0;
/// A part also stays if the deviation of a g would fall by this factor, from over this share of g. The
/// rows then can't tell that g from the part, as under feedback, and the part is what says so.
const CONFOUNDED: f64 = 2.0;
const UNSURE: f64 = 0.05;
/// If a g's deviation is over this share of it, every part stays: a simpler model would claim to know it.
const HARDLY_SHOWN: f64 = 0.5;
/// A function peaks at about three times its root mean square, and a band is over four deviations wide.
const DEVIATIONS_PER_MISFIT: f64 = 0.7;
/// The rows at which deviations are compared.
const COMPARED_ROWS: usize = 200;

/// The simplest prior that predicts as well as the fitted one.
pub(super) struct Simplified {
    pub(super) prior: Prior,
    /// Whether f, and the gⱼ, keep their kernels as they were fitted.
    pub(super) keeps_kernels: [bool; 2],
    /// How much wider the fitted prior's posterior is at a typical row.
    pub(super) widening: f64,
    /// What covers a part that is slight but real, in deviations of the posterior on all the rows.
    pub(super) allowance: f64,
}

/// Tries without the kernels of g, then without each of g's slopes, and last without the kernel of f. A
/// kernel that stays is tried without its ripples. The parameters `best` were found on `searched` of the `rows`.
pub(super) fn simplify(
    space: &Space,
    best: &[f64],
    rows: &Rows,
    searched: usize,
    report: Report,
) -> Result<Simplified, GpError> {
    let mut kept = Simplified {
        prior: space.prior(best)?,
        keeps_kernels: [true; 2],
        widening: 1.0,
        allowance: 0.0,
    };
    if rows.len() < FEWEST_ROWS {
        return Ok(kept);
    }
    let count = searched.max(JUDGED_ROWS).min(rows.len());
    let judged = rows.select(spaced(rows.len(), count));
    let compared = representative(&judged, COMPARED_ROWS);
    let fitted = Trial::new(&kept.prior, &judged, &compared)?;
    if fitted.hardly_shows_g() {
        return Ok(kept);
    }
    let mut latest = fitted.clone();
    let mut adopt = |kept: &mut Simplified, prior: Prior, is_negligible: fn(&Rise) -> bool| {
        report()?;
        let trial = Trial::new(&prior, &judged, &compared)?;
        let is_enough =
            is_negligible(&Rise::new(&trial, &latest)) && trial.is_as_unsure_of_g(&fitted);
        if is_enough {
            let typical = |trial: &Trial| quantile(trial.deviations(&compared), 0.5);
            let misfit = (Rise::new(&trial, &fitted).if_real() / count as f64).sqrt();
            let on_all_rows = typical(&trial) * (count as f64 / rows.len() as f64).sqrt();
            kept.allowance = DEVIATIONS_PER_MISFIT * misfit / on_all_rows.max(f64::MIN_POSITIVE);
            (kept.prior, kept.widening) = (prior, (typical(&fitted) / typical(&trial)).max(1.0));
            latest = trial;
        }
        Ok::<_, GpError>(is_enough)
    };

    let mut parameters = best.to_vec();
    for (group, components) in space.groups().into_iter().enumerate().rev() {
        let with = |kept: &Simplified, parameters: &[f64]| {
            space.prior(parameters)?.with_trends(kept.prior.trends().to_vec())
        };
        let smooth = space.smoothed(&parameters, components.clone());
        let faded = space.faded(&smooth, components.clone());
        let (without, smoother) = (with(&kept, &faded)?, with(&kept, &smooth)?);
        let goes = components.is_empty() || adopt(&mut kept, without, Rise::is_chance)?;
        if goes {
            (parameters, kept.keeps_kernels[group]) = (faded, false);
        } else if smooth != parameters && adopt(&mut kept, smoother, Rise::is_slight)? {
            (parameters, kept.keeps_kernels[group]) = (smooth, false);
        }
        // A kernel of g that stays would only take over from its slopes.
        for state in (0..rows.states()).rev().filter(|_| goes && components.start > 0) {
            let mut trends = kept.prior.trends().to_vec();
            trends.retain(|own| own.component == 0 || own.shape.sloping_state() != Some(state));
            if trends.len() < kept.prior.trends().len() {
                let level = kept.prior.clone().with_trends(trends)?;
                adopt(&mut kept, level, Rise::is_chance)?;
            }
        }
    }
    Ok(kept)
}

/// What one prior makes of the judged rows.
#[derive(Clone)]
struct Trial {
    /// The sum of the squared held-out residuals in each block.
    squares: Vec<f64>,
    at_compared: Predictions,
}

impl Trial {
    fn new(prior: &Prior, judged: &Rows, compared: &Rows) -> Result<Self, GpError> {
        let mut squares = vec![0.0; BLOCKS];
        for (row, residual) in held_out(prior, judged)?.0.into_iter().enumerate() {
            squares[row * BLOCKS / judged.len()] += residual * residual;
        }
        let at_compared =
            Conditioning::new(prior.clone(), judged.clone())?.predict_roughly(compared.x())?;
        Ok(Self { squares, at_compared })
    }

    /// The deviation of f + g·u at each of the `compared` rows.
    fn deviations<'a>(&'a self, compared: &'a Rows) -> impl Iterator<Item = f64> + 'a {
        self.at_compared.iter().zip(compared.iter()).map(|(at, (_, u, _))| at.sd_at(u))
    }

    /// Whether that holds for all the gⱼ together, since one input of several may have no effect.
    fn hardly_shows_g(&self) -> bool {
        let doubt = |at: Prediction| {
            let doubts = (1..at.components()).map(|gain| at.sd(gain) / at.mean(gain).abs());
            doubts.reduce(f64::min).unwrap_or(0.0)
        };
        quantile(self.at_compared.iter().map(doubt), 0.5) > HARDLY_SHOWN
    }

    fn is_as_unsure_of_g(&self, fitted: &Self) -> bool {
        let pairs = || fitted.at_compared.iter().zip(self.at_compared.iter());
        let fall = |gain| {
            let sure =
                |own: &Prediction| (CONFOUNDED * own.sd(gain)).max(UNSURE * own.mean(gain).abs());
            quantile(pairs().map(|(wide, own)| wide.sd(gain) / sure(&own)), 0.5)
        };
        (1..self.at_compared.at(0).components()).all(|gain| fall(gain) < 1.0)
    }
}

/// By how much the held-out squares of a simpler prior exceed those of a richer one.
struct Rise {
    size: f64,
    standard_error: f64,
    /// The richer prior's squares.
    base: f64,
}

impl Rise {
    fn new(simpler: &Trial, richer: &Trial) -> Self {
        let rises = || simpler.squares.iter().zip(&richer.squares).map(|(own, other)| own - other);
        let size: f64 = rises().sum();
        let scatter: f64 = rises().map(|own| (own - size / BLOCKS as f64).powi(2)).sum();
        Self { size, standard_error: scatter.sqrt(), base: richer.squares.iter().sum() }
    }

    /// The size, or zero if chance explains it.
    fn if_real(&self) -> f64 {
        if self.size > SIGNIFICANT * self.standard_error { self.size } else { 0.0 }
    }

    /// Within one standard error (Breiman et al., 1984), or slight.
    fn is_slight(&self) -> bool {
        self.size < self.standard_error.max(SLIGHT * self.base).min(LARGE * self.base)
    }

    /// A smooth part costs little time, so it stays however slight it is, if it is real.
    fn is_chance(&self) -> bool {
        self.is_slight() && self.if_real() == 0.0
    }
}
