//! The user's choices for a fit.

use std::sync::Arc;

use formulas::{FormulaError, StateFormula};
use identify::{Names, Settings, Variant};
use kernels::Profile;
use numerics::{Constant, StateFunction};

use crate::error::{Error, one_each, require_count};

type Function = Arc<dyn StateFunction>;

/// How [`Fit::new`](crate::Fit::new) chooses a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FitSettings {
    /// Formulas in `x1..xn` for the prior mean of f: none for zero, one for all chains, or one each.
    pub prior_f: Vec<String>,
    /// The same for G, row by row. With as many inputs as chains, a single formula is its diagonal.
    pub prior_g: Vec<String>,
    /// The profile of every kernel.
    pub kernel: Profile,
    /// How the hyperparameters are chosen.
    pub variant: Variant,
    /// Fixes the starting points of the search.
    pub seed: u64,
}

impl FitSettings {
    /// The same choices, with the formulas parsed for data with these names.
    pub(super) fn parsed(&self, names: &Names) -> Result<Settings, Error> {
        let mut settings = Settings::default();
        settings.means = functions(names, ("prior_f", &self.prior_f), ("prior_g", &self.prior_g))?;
        settings.kernel = self.kernel;
        settings.variant = self.variant.clone();
        settings.seed = self.seed;
        Ok(settings)
    }
}

/// For each chain, f and then each gⱼ, from the formulas in two named settings.
pub(crate) fn functions(
    names: &Names,
    (f_name, f): (&'static str, &[String]),
    (g_name, g): (&'static str, &[String]),
) -> Result<Vec<Vec<Function>>, Error> {
    let (chains, inputs) = (names.targets.len(), names.inputs.len());
    let parse = |name, texts: &[String]| -> Result<Vec<Function>, Error> {
        let parsed = texts.iter().map(|text| state_formula(text, names.states.len()));
        parsed.collect::<Result<_, _>>().map_err(|cause| Error::setting(name, cause))
    };
    let zero: Function = Arc::new(Constant(0.0));
    let drifts = match parse(f_name, f)?.as_slice() {
        [] => vec![zero.clone(); chains],
        given => one_each(f_name, given, chains, "chain")?,
    };
    let mut gains = vec![zero; chains * inputs];
    match parse(g_name, g)?.as_slice() {
        [] => {}
        [diagonal] if inputs == chains => {
            gains.iter_mut().step_by(inputs + 1).for_each(|entry| *entry = diagonal.clone());
        }
        given => {
            require_count(g_name, given.len(), gains.len(), "entry of G, row by row")?;
            gains = given.to_vec();
        }
    }
    let rows = drifts.into_iter().zip(gains.chunks(inputs));
    Ok(rows.map(|(drift, gains)| [&[drift], gains].concat()).collect())
}

pub(crate) fn state_formula(text: &str, states: usize) -> Result<Function, FormulaError> {
    Ok(match text.trim().parse::<f64>() {
        Ok(value) if value.is_finite() => Arc::new(Constant(value)),
        _ => Arc::new(StateFormula::parse(text, states)?),
    })
}
