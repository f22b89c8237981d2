//! The Python package beside its peers, and each feature through the crate, the command and Python.

mod features;
mod inputs;

use anyhow::Result;

use crate::data::{self, Case};
use crate::page::Outcome;
use crate::product;
use crate::python::{Argument, Python};
use crate::table::{Row, comparison};

pub fn run(python: &mut Python) -> Outcome {
    let built = product::build(&["rhogap", "rhogap-python"])?;
    let package = product::package(&built)?;
    python
        .time("with_rhogap.load", &[("folder", Argument::Value(package.path().to_str().into()))])?;
    let (peers, features) =
        (beside_peers(python)?, features::table(python, &built.join("rhogap"))?);
    Ok(Some(format!("{peers}\n\n{features}").into()))
}

fn beside_peers(python: &mut Python) -> Result<String> {
    let (case, x) = (Case::paper()?, [0.3, -0.2]);
    let single = case.one_kernel()?;
    let of_f = data::moments(single.posterior()?.predict(&x)?.iter());
    let point = python.time("with_rhogap.predict", &case.arguments_at(&x))?;
    let both = Row::new("One point, with variances, smooth", point.clone())
        .peer("SciPy", python.time("with_scipy.predict", &case.arguments_at(&x))?)?;
    let point = Row::new("The same, against GPy", point).goal(20.0).peer_on_other_model(
        "GPy¹",
        python.time("with_gpy.predict", &single.arguments_at(&x))?,
        &of_f,
    )?;
    let rows = case.row_arguments();
    let fit =
        Row::new("Fit, f and g, with held-out checks", python.time("with_rhogap.fit", &rows)?)
            .peer_fit("GPy", python.time("with_gpy.fit", &rows)?)?;
    Ok(comparison(&[both, point, fit.goal(20.0)]))
}
