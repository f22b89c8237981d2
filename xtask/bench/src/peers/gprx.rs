//! gprx's exact regression, with one kernel.

use std::hint::black_box;

use anyhow::Result;
use gp_core::Rows;
use gprx::kernel::{ConstantKernel, KernelSpec, RbfArdKernel, RbfKernel};
use gprx::{FittedGpr, Fixed, GaussianLikelihood, Gpr, PredictOptions, Prediction, VarianceKind};

use crate::data::Case;
use crate::timing::{Timed, time, time_from};

const LATENT: PredictOptions = PredictOptions { variance_kind: VarianceKind::Latent };

fn trainer([sd, length]: [f64; 2], noise: f64) -> Result<Gpr> {
    let kernel =
        KernelSpec::from(ConstantKernel::new(sd * sd)?) * KernelSpec::from(RbfKernel::new(length)?);
    Ok(Gpr::new(kernel, GaussianLikelihood::new(noise * noise)?))
}

fn by_column(points: &[f64], states: usize) -> Vec<f64> {
    (0..states).flat_map(|state| points[state..].iter().step_by(states).copied()).collect()
}

fn factor(Case { rows, kernels, noise }: &Case) -> Result<FittedGpr<Fixed>> {
    let x = by_column(rows.x(), rows.states());
    let trainer = trainer(kernels[0], *noise)?.with_optimizer(Fixed);
    Ok(trainer.factor(&x, rows.len(), rows.states(), rows.y()).map_err(|(_, error)| error)?)
}

/// From unit hyperparameters, as in scikit-learn and GPy.
pub fn fit(rows: &Rows) -> Result<Timed> {
    fit_from(rows, || trainer([1.0, 1.0], 1.0))
}

/// The same, with a length scale for each state.
pub fn fit_each(rows: &Rows) -> Result<Timed> {
    fit_from(rows, || {
        let shape = KernelSpec::from(RbfArdKernel::new(&vec![1.0; rows.states()])?);
        let kernel = KernelSpec::from(ConstantKernel::new(1.0)?) * shape;
        Ok(Gpr::new(kernel, GaussianLikelihood::new(1.0)?))
    })
}

fn fit_from(rows: &Rows, start: impl Fn() -> Result<Gpr>) -> Result<Timed> {
    let x = by_column(rows.x(), rows.states());
    time(|| {
        let model = start()?.fit(&x, rows.len(), rows.states(), rows.y());
        Ok(vec![-model.map_err(|(_, error)| error)?.neg_log_marginal_likelihood()?])
    })
}

pub fn factorise(case: &Case) -> Result<Timed> {
    time(|| Ok(vec![-factor(case)?.neg_log_marginal_likelihood()?]))
}

pub fn predict(case: &Case, points: &[f64]) -> Result<Timed> {
    let (mut model, states, mut out) = (factor(case)?, case.rows.states(), Prediction::default());
    let (x, count) = (by_column(points, states), points.len() / states);
    let timed = time(|| Ok(model.predict_with_into(&x, count, states, LATENT, &mut out)?))?;
    Ok(timed.map(|()| [out.mean, out.variance].concat()))
}

/// Adds the rows of `later`, predicting at `x` after each if `predicting`. The first, which makes
/// room, isn't timed. The answer is the prediction after the last.
pub fn add(case: &Case, later: &Rows, x: &[f64], predicting: bool) -> Result<Timed> {
    let (mut out, base) = (Prediction::default(), factor(case)?);
    let prepare = || {
        let mut model = base.clone().into_online()?;
        model.insert(&later.x()[..x.len()], later.y()[0])?;
        Ok(model)
    };
    let mut add_all = |model: &mut gprx::OnlineGpr<Fixed>| {
        for (state, _, y) in later.iter().skip(1) {
            model.insert(state, y)?;
            if predicting {
                model.predict_with_into(x, 1, x.len(), LATENT, black_box(&mut out))?;
            }
        }
        Ok(())
    };
    let timed = time_from(prepare, &mut add_all)?.each_of(later.len() - 1);
    let mut model = prepare()?;
    add_all(&mut model)?;
    let last = model.predict_with(x, 1, x.len(), LATENT)?;
    Ok(timed.map(|()| [last.mean, last.variance].concat()))
}
