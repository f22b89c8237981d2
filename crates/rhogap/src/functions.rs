//! What a model believes of f and g as functions: their sum under an input, draws, and a band.

use numerics::{Progress, check, dot};
use regression::{BoxBand, Region};

use crate::error::Error;
use crate::fit::Fit;

/// The posterior of one chain's highest derivative, f + Σⱼ gⱼ uⱼ, at one state and input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Response {
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation, without the noise and without a band's widening.
    pub sd: f64,
}

impl Fit {
    /// The posterior of f + Σⱼ gⱼ uⱼ, point by point and then chain by chain.
    ///
    /// `inputs` has a row for each of the `points`, in the units and from the zero of the log.
    pub fn responses(&self, points: &[f64], inputs: &[f64]) -> Result<Vec<Response>, Error> {
        let (states, width) = (self.names().states.len(), self.names().inputs.len());
        let rows = || {
            check::count(
                "rows of u",
                check::table("x", points, states)?,
                check::table("u", inputs, width)?,
            )
        };
        rows().map_err(gp_core::GpError::from)?;
        let (path, mut responses) = (&self.identified.evidence().input_path, Vec::new());
        if let Some(arm) = self.identified.arm() {
            for (x, u) in points.chunks_exact(states).zip(inputs.chunks_exact(width)) {
                let weights = [&[1.0], u].concat();
                responses.extend(arm.predict(x)?.iter().map(|at| {
                    let rows = at.covariances.chunks_exact(width + 1).zip(&weights);
                    let variance: f64 = rows.map(|(row, weight)| weight * dot(row, &weights)).sum();
                    Response { mean: dot(&at.means, &weights), sd: variance.max(0.0).sqrt() }
                }));
            }
            return Ok(responses);
        }
        let chains =
            self.posteriors().iter().map(|posterior| posterior.on_every_row()?.predict(points));
        let (chains, mut counted) = (chains.collect::<Result<Vec<_>, _>>()?, Vec::new());
        for (point, u) in inputs.chunks_exact(width).enumerate() {
            counted.clear();
            counted.extend(u.iter().enumerate().map(|(input, u)| u - path.origin(input)));
            let each = chains.iter().map(|chain| chain.at(point));
            responses.extend(
                each.map(|at| Response { mean: at.mean_at(&counted), sd: at.sd_at(&counted) }),
            );
        }
        Ok(responses)
    }

    /// `count` joint draws of f and g at `points`, for inputs as they were logged.
    ///
    /// They are laid out as [`regression::draw`] says, with a posterior for each chain.
    pub fn draw(
        &self,
        points: &[f64],
        count: usize,
        seed: u64,
        progress: Progress,
    ) -> Result<Vec<f64>, Error> {
        self.refuse_an_arm("draw f and g as functions")?;
        let mut draws = regression::draw(self.posteriors(), points, count, seed, progress)?;
        let origins = &self.identified.evidence().input_path.origins;
        for values in draws.chunks_exact_mut(1 + self.names().inputs.len()) {
            values[0] -= dot(origins, &values[1..]);
        }
        Ok(draws)
    }

    /// Bounds on every chain's f + g·u that hold on a whole box of states, for all inputs as they were logged.
    pub fn band(&self, region: &Region) -> Result<BoxBand<'_>, Error> {
        self.refuse_an_arm("give a band on a box of states")?;
        let band = BoxBand::new(self.posteriors(), region).map_err(regression::Error::Band)?;
        let origins = &self.identified.evidence().input_path.origins;
        Ok(band.with_inputs_counted_from(origins).with_doubts(self.identified.warnings()))
    }

    fn refuse_an_arm(&self, job: &'static str) -> Result<(), Error> {
        self.identified.arm().map_or(Ok(()), |_| Err(identify::Error::NotForArm { job }.into()))
    }
}
