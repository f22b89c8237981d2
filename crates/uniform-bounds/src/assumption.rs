//! What a band rests on.

use std::fmt;

/// One thing that a [`BoxBand`](crate::BoxBand) rests on. Its `Display` is a sentence or two.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Assumption {
    /// The true function is a draw from the prior.
    Drawn {
        /// The chance that the band then fails anywhere.
        delta: f64,
    },
    /// The rows' noise is independent and Gaussian, with the model's deviation.
    Noise,
    /// The hyperparameters were fitted, and the band allows for that by a measured factor.
    Fitted {
        /// The largest of the priors' [widenings](gp_core::Prior::widening).
        widening: f64,
    },
    /// The hyperparameters are right.
    Known,
    /// Any effect of the states that the fit ignored is linear.
    Sloped {
        /// Those states, counted from 0.
        states: Vec<usize>,
    },
    /// The function doesn't depend on some states, whose length scales dwarf the box.
    Flat {
        /// Those states, counted from 0.
        states: Vec<usize>,
    },
    /// The prior still holds well outside the rows.
    Extrapolated {
        /// The states in which the box reaches there, counted from 0.
        states: Vec<usize>,
    },
    /// No exact posterior could hold all the rows, so the band is from some of them.
    Selected {
        /// How many it is from.
        rows: usize,
    },
    /// A warning of the fit, which puts the other assumptions in doubt.
    Doubt(String),
}

impl fmt::Display for Assumption {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Drawn { delta } => write!(
                out,
                "The true function is a draw from the model's prior. The band then fails anywhere on \
                 the box with probability at most {delta}. A jump, a kink or a bump that is narrow \
                 against the length scales is no such draw."
            ),
            Self::Noise => out.write_str(
                "The rows' noise is independent and Gaussian, with the same deviation everywhere. The \
                 band is on the function, so noisy measurements of it may lie outside.",
            ),
            Self::Fitted { widening } => write!(
                out,
                "The hyperparameters were fitted. To allow for others that the rows don't rule out, the \
                 band is {widening:.2} times as wide as for known ones. That factor is an estimate, \
                 not a proof."
            ),
            Self::Known => out.write_str(
                "The hyperparameters are right. If they were chosen to suit these rows, the band may \
                 be too narrow.",
            ),
            Self::Sloped { states } => write!(
                out,
                "The fit found next to no effect of {}. The band allows for any slope there that the \
                 rows can hide, but not for a bend.",
                columns(states)
            ),
            Self::Flat { states } => write!(
                out,
                "The function doesn't depend on {}. The band allows for next to no effect there.",
                columns(states)
            ),
            Self::Extrapolated { states } => write!(
                out,
                "The function goes on outside the rows as it does among them. The box reaches well \
                 past them in {}, where no row can show otherwise.",
                columns(states)
            ),
            Self::Selected { rows } => write!(
                out,
                "The band is from {rows} selected rows, since an exact posterior can't hold them all. \
                 That makes it wider, but no less sure. Predictions use every row, so they aren't at \
                 its centre."
            ),
            Self::Doubt(warning) => write!(out, "The fit warned: {warning}"),
        }
    }
}

fn columns(states: &[usize]) -> String {
    let numbers: Vec<String> = states.iter().map(|state| (state + 1).to_string()).collect();
    format!("column{} {}", if states.len() == 1 { "" } else { "s" }, numbers.join(", "))
}
