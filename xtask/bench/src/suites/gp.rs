//! Gaussian processes on 1,000 rows with two states and one input.

use std::hint::black_box;

use anyhow::{Result, ensure};
use gp_core::{Posterior, Rows};

use crate::data::{self, Case, moments};
use crate::page::Outcome;
use crate::peers::{self, egobox, gprx};
use crate::python::Python;
use crate::table::{Row, comparison};
use crate::timing::{Timed, time, time_from};

pub fn paper(python: &mut Python) -> Outcome {
    run(python, &Case::paper()?, [2.5, 2.5])
}

pub fn pendulum(python: &mut Python) -> Outcome {
    let case = Case::pendulum()?;
    let reach = |state| case.rows.iter().map(|(x, ..)| x[state]).map(f64::abs).fold(0.0, f64::max);
    run(python, &case, [0, 1].map(|state: usize| 1.25 * reach(state)))
}

/// `reach` gives the half-widths of the grid.
fn run(python: &mut Python, smooth: &Case, reach: [f64; 2]) -> Outcome {
    let (rough, axes) = (smooth.rough(), reach.map(|reach| data::axis(200, reach)));
    ensure!(rough.posterior()?.rank().is_none(), "the rough case has a low rank");
    let grid = data::grid([&axes[0], &axes[1]]);
    // Next to a row, so that even the rough kernel isn't zero there.
    let x = [0, 1].map(|state| smooth.rows.x()[1000 + state] + 0.01 * rough.kernels[0][1]);

    let mut rows = Vec::from(fits(python, smooth)?);
    rows.extend(factor_and_point(python, smooth, &x)?);
    rows.extend(grids(python, smooth, &rough, &grid)?);
    rows.push(means(python, &rough, x)?);
    rows.push(add("Add one row, smooth", smooth, &x, false)?.goal(10.0));
    rows.push(add("Add one row and predict, smooth", smooth, &x, true)?);
    rows.push(add("Add one row, rough", &rough, &x, false)?.goal(1.0));
    rows.push(add("Add one row and predict, rough", &rough, &x, true)?);
    let factor = data::factor(&smooth.posterior()?);
    Ok(Some(format!("{}\n\nThe smooth factor: {factor}.", comparison(&rows)).into()))
}

pub fn likelihood(posterior: Posterior) -> Vec<f64> {
    vec![posterior.log_marginal_likelihood()]
}

pub fn our_factor(case: &Case) -> Result<Timed<Posterior>> {
    let prior = case.prior()?;
    time(|| {
        let posterior = Posterior::new(prior.clone(), case.rows.clone())?;
        // The dense factor solves for its weights on first use, and the peers do so at once.
        posterior.mean_norm();
        Ok(posterior)
    })
}

pub fn our_batch(posterior: &Posterior, points: &[f64]) -> Result<Timed> {
    Ok(time(|| Ok(posterior.predict_refined(points)?))?.map(|all| moments(all.iter())))
}

pub fn our_point(posterior: &Posterior, x: &[f64]) -> Result<Timed> {
    let mut workspace = posterior.workspace();
    let timed = time(|| Ok(posterior.predict_into(black_box(x), &mut workspace)?.sd(0)))?;
    let answer = moments([posterior.predict_into(x, &mut workspace)?]);
    Ok(timed.map(|_| answer))
}

fn fits(python: &mut Python, case: &Case) -> Result<[Row; 2]> {
    let single = case.one_kernel()?;
    let ours = |case: &Case| time(|| data::fit_plain(&case.rows)).map(|t| t.map(likelihood));
    Ok([
        Row::new("Fit, f and g", ours(case)?)
            .goal(20.0)
            .peer_fit("GPy", python.time("with_gpy.fit", &case.row_arguments())?)?,
        Row::new("Fit, one kernel", ours(&single)?)
            .goal(5.0)
            .peer_fit("gprx", gprx::fit(&single.rows)?)?
            .peer_fit("scikit-learn", python.time("with_sklearn.fit", &single.row_arguments())?)?,
    ])
}

fn factor_and_point(python: &mut Python, case: &Case, x: &[f64]) -> Result<[Row; 2]> {
    let (single, ours) = (case.one_kernel()?, our_factor(case)?);
    let (at_x, arguments) =
        (moments(single.posterior()?.predict_refined(x)?.iter()), single.arguments_at(x));
    let kriged = [single.kriging()?.predict_refined(x)?.at(0).mean(0)];
    let [egobox_factor, egobox_point] = egobox::factorise_and_predict(&single, x)?;
    let point = Row::new("One point, with variances, smooth", our_point(&ours.answer, x)?)
        .goal(30.0)
        .peer("SciPy", python.time("with_scipy.predict", &case.arguments_at(x))?)?
        .peer_on_other_model("gprx¹", gprx::predict(&single, x)?, &at_x)?
        .peer_on_other_model("GPy¹", python.time("with_gpy.predict", &arguments)?, &at_x)?
        .peer_on_other_model(
            "scikit-learn¹",
            python.time("with_sklearn.predict", &arguments)?,
            &at_x,
        )?
        .peer_on_other_model("egobox-gp¹", egobox_point, &kriged)?;
    let factor = Row::new("Factorise, smooth", ours.map(likelihood))
        .goal(10.0)
        .peer("SciPy", python.time("with_scipy.factorise", &case.arguments())?)?
        .peer_on_other_model("gprx¹", gprx::factorise(&single)?, &likelihood(single.posterior()?))?
        .peer_on_other_model("egobox-gp¹", egobox_factor, &kriged)?;
    Ok([factor, point])
}

fn grids(python: &mut Python, smooth: &Case, rough: &Case, grid: &[f64]) -> Result<[Row; 3]> {
    let single = smooth.one_kernel()?;
    let (of_f, arguments) =
        (moments(single.posterior()?.predict_refined(grid)?.iter()), single.arguments_at(grid));
    let work = "Means and variances on 200 × 200";
    let smooth = Row::new(format!("{work}, smooth"), our_batch(&smooth.posterior()?, grid)?)
        .goal(30.0)
        .peer_on_other_model("gprx¹", gprx::predict(&single, grid)?, &of_f)?
        .peer_on_other_model("GPyTorch¹", python.time("with_gpytorch.predict", &arguments)?, &of_f)?
        .peer_on_other_model("GPy¹", python.time("with_gpy.predict", &arguments)?, &of_f)?
        .peer("SciPy", python.time("with_scipy.predict", &smooth.arguments_at(grid))?)?;

    let (size, columns) = (rough.rows.len(), grid.len() / 2 * rough.kernels.len());
    let ours = our_batch(&rough.posterior()?, grid)?;
    let solve = peers::triangular_solve(size, columns)?;
    let rate = (size * size * columns) as f64 / solve / 1e9;
    Ok([
        smooth,
        Row::new(format!("{work}, rough"), ours.clone())
            .goal(2.0)
            .peer("SciPy", python.time("with_scipy.predict", &rough.arguments_at(grid))?)?,
        Row::new(
            format!("The same, against its triangular solve alone at {rate:.0} GFLOP/s"),
            ours,
        )
        .goal(0.85)
        .yardstick("faer", solve),
    ])
}

fn means(python: &mut Python, dense: &Case, x: [f64; 2]) -> Result<Row> {
    let (posterior, mut out) = (dense.posterior()?, [0.0; 2]);
    let ours = time(|| Ok(posterior.means(black_box(&x), &mut out).map(|()| out)?))?;
    Row::new("One point, means only, rough", ours.map(Vec::from))
        .goal(1.0 / 1.5)
        .peer("hand-vectorised loop", peers::hand_vectorised_means(dense, x)?)?
        .peer("SciPy", python.time("with_scipy.means", &dense.arguments_at(&x))?)
}

/// Every twentieth row is added to the others.
fn add(work: &str, case: &Case, x: &[f64], predicting: bool) -> Result<Row> {
    let split = |case: &Case| -> (Case, Rows) {
        let rows = |later: bool| (0..case.rows.len()).filter(move |row| (row % 20 == 10) == later);
        (Case { rows: case.rows.select(rows(false)), ..case.clone() }, case.rows.select(rows(true)))
    };
    let (earlier, later) = split(case);
    let mut workspace = earlier.posterior()?.workspace();
    let prepare = || {
        let mut model = earlier.posterior()?;
        later.iter().take(1).try_for_each(|(x, u, y)| model.add(x, u, y))?;
        Ok(model)
    };
    let mut add_all = |model: &mut Posterior| {
        for (state, u, y) in later.iter().skip(1) {
            model.add(state, u, y)?;
            if predicting {
                black_box(model.predict_into(x, &mut workspace)?);
            }
        }
        Ok(())
    };
    let timed = time_from(prepare, &mut add_all)?.each_of(later.len() - 1);

    // gprx can't check f and g, so our additions are checked on its model.
    let (earlier, later) = split(&case.one_kernel()?);
    let mut single = earlier.posterior()?;
    later.iter().try_for_each(|(x, u, y)| single.add(x, u, y))?;
    Row::new(work, timed.map(|()| Vec::new())).peer_on_other_model(
        "gprx¹",
        gprx::add(&earlier, &later, x, predicting)?,
        &moments(single.predict_refined(x)?.iter()),
    )
}
