//! A digest that ties a certificate to its model.

use gp_core::{Posterior, Shape};
use kernels::{MAX_STATES, Profile};
use sha2::{Digest, Sha256};

use super::identified::Identified;
use crate::evidence::{Evidence, InputPath};

impl Identified {
    /// The SHA-256 digest of the rows, the priors and the evidence, as 64 hexadecimal digits.
    ///
    /// It is the same on every machine, and after storing and restoring. Names and warnings don't count.
    pub fn identity(&self) -> String {
        let mut digest = Encoder(Sha256::new());
        digest.list(self.posteriors(), Encoder::posterior);
        self.arm().iter().for_each(|arm| digest.list(&arm.numbers(), |all, own| all.numbers(own)));
        digest.evidence(self.evidence());
        digest.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// Every list starts with its length, so that no two models give the same bytes.
struct Encoder(Sha256);

impl Encoder {
    fn count(&mut self, count: usize) {
        self.0.update((count as u64).to_le_bytes());
    }

    fn list<T>(&mut self, items: &[T], mut each: impl FnMut(&mut Self, &T)) {
        self.count(items.len());
        items.iter().for_each(|item| each(self, item));
    }

    fn numbers(&mut self, values: &[f64]) {
        self.list(values, |digest, value| digest.0.update(value.to_le_bytes()));
    }

    fn text(&mut self, text: &str) {
        self.count(text.len());
        self.0.update(text);
    }

    fn posterior(&mut self, posterior: &Posterior) {
        let (prior, rows) = (posterior.prior(), posterior.rows());
        [rows.x(), rows.u(), rows.y()].into_iter().for_each(|values| self.numbers(values));
        self.numbers(&[prior.noise_sd()]);
        self.count(usize::from(prior.is_fitted()));
        self.list(prior.kernel().components(), |digest, kernel| {
            digest.count(match kernel.profile() {
                Profile::SquaredExponential => 0,
                Profile::Matern32 => 1,
                Profile::Matern52 => 2,
            });
            digest.numbers(&[kernel.sd()]);
            digest.numbers(kernel.lengthscales());
            digest.list(kernel.periods(), |digest, period| digest.numbers(period.as_slice()));
        });
        self.list(prior.trends(), |digest, trend| {
            digest.count(trend.component);
            let (kind, centre) = match trend.shape {
                Shape::Constant => (0, None),
                Shape::Sign(state) => (1 + state, None),
                Shape::Linear { state, centre } => (1 + MAX_STATES + state, Some(centre)),
            };
            digest.count(kind);
            digest.numbers(&[&[trend.sd], centre.as_slice()].concat());
        });
        // Only since there are linear trends does a widening depend on the model.
        if prior.trends().iter().any(|trend| trend.shape.sloping_state().is_some()) {
            self.numbers(&[prior.widening()]);
        }
        self.list(prior.means(), |digest, mean| {
            let formula = mean.formula();
            let (text, values) = match formula.as_deref().map(|text| (text, text.parse())) {
                // A constant is restored as a number, however it was spelled.
                Some((_, Ok(constant))) => ("", vec![constant]),
                Some((text, Err(_))) => (text, Vec::new()),
                None => ("", rows.iter().map(|(x, ..)| mean.value(x)).collect()),
            };
            digest.text(text);
            digest.numbers(&values);
        });
    }

    fn evidence(&mut self, evidence: &Evidence) {
        let Evidence { log, chains, resonance, prior_given, input_path } = evidence;
        self.list(log.as_slice(), |digest, log| {
            digest.numbers(&[log.rate_hz, log.cutoff_hz, log.input_delay_s]);
        });
        self.list(chains, |digest, chain| {
            digest.numbers(&[chain.largest_residual]);
            digest.list(chain.residuals.as_slice(), |digest, residuals| {
                digest.numbers(&[residuals.period_s]);
                digest.list(&residuals.runs, |digest, run| digest.numbers(run));
            });
            digest.list(chain.sensor.as_slice(), |digest, sensor| {
                digest.numbers(&[sensor.step, sensor.noise_sd]);
            });
        });
        self.list(resonance.as_slice(), |digest, resonance| {
            digest.numbers(&[resonance.ruled_out_below_hz]);
            digest.numbers(resonance.seen_hz.as_slice());
        });
        self.count(usize::from(*prior_given));
        // A model from before version 3 has none, and stored certificates name it by its digest.
        if *input_path != InputPath::default() {
            let InputPath { delay_doubt, lag, origins, .. } = input_path;
            self.count(usize::from(delay_doubt.is_some()));
            self.count(usize::from(lag.is_some_and(|lag| lag.is_state)));
            self.count(usize::from(input_path.incomplete_chain().is_some()));
            self.numbers(lag.map(|lag| lag.time_constant_s).as_slice());
            self.numbers(origins);
        }
    }
}
