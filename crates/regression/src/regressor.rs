//! A posterior for each output: fitting them, and adding rows.

use gp_core::{GpError, Posterior, Rows};
use kernels::MAX_STATES;
use numerics::{Progress, check};
use uniform_bounds::{BoxBand, Region};

use crate::error::Error;
use crate::options::{Hyperparameters, Options};

/// A batch is added row by row if it has at most this many rows, and the model this many times more.
/// For any other, factorising again is quicker.
const SMALL_BATCH: usize = 16;

/// Independent Gaussian processes, one for each output, on the same features.
///
/// Tables are flat slices, row by row. A regressor never changes, so threads may share it.
#[derive(Clone, Debug)]
pub struct Regressor {
    pub(crate) options: Options,
    /// Never empty.
    pub(crate) posteriors: Vec<Posterior>,
    /// The number of rows that the hyperparameters were chosen on.
    pub(crate) fitted_rows: usize,
}

impl Regressor {
    /// Fits rows with `features` entries of `x` and `outputs` entries of `y` each.
    ///
    /// Unless they are [given](Options::given), each output gets hyperparameters of its own, from the
    /// default [`gp_core::fit`]. There may be 16 features.
    pub fn fit(
        (x, features): (&[f64], usize),
        (y, outputs): (&[f64], usize),
        options: Options,
        progress: Progress,
    ) -> Result<Self, Error> {
        let fitted_rows = count_rows((x, features), (y, outputs))?;
        let posteriors = (0..outputs).map(|output| {
            let rows =
                Rows::new(features, 0, x.to_vec(), vec![], column(y, outputs, output).collect())?;
            options.posterior(rows, &|share| progress((output as f64 + share) / outputs as f64))
        });
        Self::new(posteriors.collect::<Result<_, _>>()?, options, fitted_rows)
    }

    /// The regressor that has these rows as well. The hyperparameters are held, unless its options
    /// say that it [`refits`](Options::refits).
    pub fn with_rows(&self, x: &[f64], y: &[f64], progress: Progress) -> Result<Self, Error> {
        let (features, outputs) = (self.features(), self.outputs());
        let added = count_rows((x, features), (y, outputs))?;
        let (options, total) = (&self.options, self.rows() + added);
        let refits = options.refits && options.given.is_none() && total / 2 >= self.fitted_rows;
        let grown = self.posteriors.iter().enumerate().map(|(output, posterior)| {
            let report = |share| progress((output as f64 + share) / outputs as f64);
            if report(0.0).is_break() {
                return Err(GpError::Interrupted.into());
            }
            let (held, targets) = (posterior.rows(), column(y, outputs, output));
            if !refits && added <= SMALL_BATCH.min(held.len() / SMALL_BATCH) {
                let mut grown = posterior.clone();
                x.chunks_exact(features)
                    .zip(targets)
                    .try_for_each(|(x, y)| grown.add(x, &[], y))?;
                return Ok(grown);
            }
            let targets = held.y().iter().copied().chain(targets).collect();
            let rows = Rows::new(features, 0, [held.x(), x].concat(), vec![], targets)?;
            match refits {
                true => options.posterior(rows, &report),
                false => Ok(Posterior::new(posterior.prior().clone(), rows)?),
            }
        });
        let fitted_rows = if refits { total } else { self.fitted_rows };
        Self::new(grown.collect::<Result<_, Error>>()?, options.clone(), fitted_rows)
    }

    pub(crate) fn new(
        posteriors: Vec<Posterior>,
        options: Options,
        fitted_rows: usize,
    ) -> Result<Self, Error> {
        check::require(!posteriors.is_empty(), "the number of outputs", 0.0, "at least 1")?;
        // This checks each posterior's shape. It also has it work out its weights now, which it
        // would otherwise do under a lock while threads predict.
        let origin = vec![0.0; posteriors[0].prior().states()];
        posteriors.iter().try_for_each(|posterior| posterior.means(&origin, &mut [0.0]))?;
        Ok(Self { options, posteriors, fitted_rows })
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.posteriors[0].prior().states()
    }

    /// The number of targets in a row.
    pub fn outputs(&self) -> usize {
        self.posteriors.len()
    }

    /// The number of rows that the model holds.
    pub fn rows(&self) -> usize {
        self.posteriors[0].rows().len()
    }

    /// The posterior of each output.
    pub fn posteriors(&self) -> &[Posterior] {
        &self.posteriors
    }

    /// The hyperparameters of each output.
    pub fn hyperparameters(&self) -> Vec<Hyperparameters> {
        let priors = self.posteriors.iter().map(Posterior::prior);
        let read = priors.map(|prior| Hyperparameters {
            signal_sd: prior.kernel().f().sd(),
            length_scale: prior.kernel().f().lengthscales().to_vec(),
            noise_sd: prior.noise_sd(),
        });
        read.collect()
    }

    /// log p(y), summed over the outputs.
    pub fn log_marginal_likelihood(&self) -> f64 {
        self.posteriors.iter().map(Posterior::log_marginal_likelihood).sum()
    }

    /// Bounds on every output, without its noise, that hold at every point of a box at once.
    pub fn band(&self, region: &Region) -> Result<BoxBand<'_>, Error> {
        Ok(BoxBand::new(&self.posteriors, region)?)
    }
}

pub(crate) fn count_rows(x: (&[f64], usize), y: (&[f64], usize)) -> Result<usize, Error> {
    check::limit("features", x.1 as f64, MAX_STATES as f64)?;
    let rows = check::table("X", x.0, x.1)?;
    check::count("rows of y", rows, check::table("y", y.0, y.1)?)?;
    Ok(rows)
}

pub(crate) fn column(table: &[f64], width: usize, at: usize) -> impl Iterator<Item = f64> + Clone {
    table.iter().skip(at).step_by(width).copied()
}
